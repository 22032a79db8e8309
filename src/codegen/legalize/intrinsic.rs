//! Calls of LLVM's intrinsics.

use smallvec::smallvec;

use super::abi::Passing;
use super::atomic::combiner;
use super::convert::saturate;
use super::float::{Routine, extremum, is_in_class, math, name_for, soft};
use super::function::{Lowering, Outcome};
use super::lanes::{Addresses, lane_of_each};
use super::memory::{Place, Transfer};
use super::scalar::{Fill, Kind, Scalar, Scalars, signed};
use super::shape::{Member, kinds, unsupported};
use crate::ir::{Constant, Flags, FloatKind, Inst, Op, Opcode, Tail, Type, Value};
use crate::support::diagnostic::Result;
use crate::target::Abi;

/// How far up the stack `frameaddress` and `returnaddress` look. Each level is a load.
const MAX_FRAME_DEPTH: u64 = 1024;

/// These only inform an optimizer or a debugger.
const WITHOUT_EFFECT: &[&str] = &[
    "assume",
    "codeview.annotation",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "invariant.end",
    "invariant.start",
    "lifetime.end",
    "lifetime.start",
    "pseudoprobe",
    "sideeffect",
    "stackprotectorcheck",
    "va_end",
    "var.annotation",
];

/// These give their first argument.
const IDENTITIES: &[&str] = &[
    "annotation",
    "arithmetic.fence",
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "ptr.annotation",
    "ssa.copy",
    "strip.invariant.group",
];

macro_rules! math_functions {
    ($($name:literal),*) => { &[$(($name, math!($name))),*] };
}

/// The intrinsics that are the function of `<math.h>` of their name, and whose operands and result have one format.
const MATH: &[(&str, Routine)] = math_functions!(
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "exp10",
    "exp2",
    "floor",
    "log",
    "log10",
    "log2",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "roundeven",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "trunc"
);

/// Those that round a float to an integer.
const TO_INTEGER: &[(&str, Routine)] = &[
    ("lrint", math!("llrint")),
    ("llrint", math!("llrint")),
    ("lround", math!("llround")),
    ("llround", math!("llround")),
];

fn find(table: &[(&str, Routine)], name: &str) -> Option<Routine> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl<'a> Lowering<'a> {
    pub fn intrinsic(&mut self, name: &str, value: Value, operands: &[Value], tail: Tail) -> Result<Outcome<'a>> {
        let (inst, ty) = (self.source.inst(value), self.source.ty(value));
        if let Some((op, flags, operands)) = self.module.as_op(self.source, inst) {
            return self.operation(op, flags, ty, &self.get_all(operands)?).map(Outcome::Gives);
        }
        if WITHOUT_EFFECT.contains(&name) || name.starts_with("dbg.") {
            return self.constant(ty, &Constant::Undef).map(Outcome::Gives);
        }
        let unknown = || {
            let callee = self.module.callee(self.source, inst).expect("an intrinsic is called by name");
            unsupported(format_args!("the intrinsic {}", callee.display_name()))
        };
        if let Some(operation) = name.strip_prefix("experimental.constrained.") {
            return self.constrained(operation, operands, ty)?.map(Outcome::Gives).ok_or_else(unknown);
        }
        if let ("eh.typeid.for", &[operand], Type::Int(32)) = (name, operands, ty) {
            let index = self.type_index(self.source.as_constant(operand).ok_or_else(unknown)?)?;
            return Ok(Outcome::Gives(smallvec![self.builder.int(32, index.into())]));
        }
        if let Some(&first) = operands.first().filter(|_| IDENTITIES.contains(&name)) {
            return self.get(first).map(Outcome::Gives);
        }
        if matches!(name, "read_register" | "read_volatile_register" | "write_register") {
            return self.named_register(operands, ty).map(Outcome::Gives);
        }
        let args = self.get_all(operands)?;
        if args.iter().any(|arg| arg.is_empty()) {
            return Err(unknown());
        }
        if let Some(outcome) = self.transfer(name, value, &args, tail) {
            return Ok(outcome);
        }
        if let Some(outcome) = self.trap_function(name, inst, &args) {
            return Ok(outcome);
        }
        if let ("returnaddress", [depth]) = (name, &args[..]) {
            let depth = depth[0].known().filter(|&depth| depth <= MAX_FRAME_DEPTH).ok_or_else(unknown)?;
            let fits = self.builder.kind(ty)? == self.builder.address();
            return Ok(Outcome::Gives(smallvec![
                self.builder.return_address(fits.then_some(depth).ok_or_else(unknown)?)?
            ]));
        }
        let full_name = self.module.callee(self.source, inst).map(|callee| callee.display_name()).unwrap_or_default();
        if let Some(width) =
            name.strip_prefix("x86.").and_then(|name| name.rsplit_once(".u")).filter(|it| it.1.parse::<u8>().is_ok())
        {
            return self.carry_through_memory(width, &args).map(Outcome::Gives).ok_or_else(unknown);
        }
        let base_name = format!("llvm.{name}");
        if let Some(builtin) = [&*full_name, &base_name].into_iter().find(|name| self.builder.has_builtin(name)) {
            return self.builder.builtin(builtin, &args, &self.builder.members(ty)?).map(Outcome::Gives);
        }
        let results: Vec<Kind> = kinds(&self.builder.members(ty)?).collect();
        let scalars = self
            .machine_state(name, &args)
            .or_else(|| self.query(name, operands, &args, *results.first()?))
            .or_else(|| {
                (name == "stepvector")
                    .then(|| (0..).zip(&results).map(|(lane, kind)| self.builder.int(kind.bits(), lane)).collect())
            })
            .or_else(|| across_lanes(name, &args, &results))
            .or_else(|| by_lanes(name, &args, &results));
        // A declaration may give a known name a type that the intrinsic does not have.
        let fits = |scalars: &Scalars| scalars.iter().map(|scalar| scalar.kind).eq(results.iter().copied());
        scalars.filter(fits).map(Outcome::Gives).ok_or_else(unknown)
    }

    fn transfer(&self, name: &str, call: Value, args: &[Scalars<'a>], tail: Tail) -> Option<Outcome<'a>> {
        let how = match name {
            "memcpy" | "memcpy.inline" => Transfer::Copy,
            "memmove" => Transfer::Move,
            "memset" | "memset.inline" => Transfer::Fill,
            _ => return None,
        };
        let ([_, _, size, volatile], Opcode::Call(site)) = (args, &self.source.inst(call).opcode) else { return None };
        let place = |index: usize| {
            let align = site.arg_attributes[index].align().unwrap_or(1);
            Place::new(args[index][0], align, volatile[0].known() != Some(0))
        };
        let (to, from) = (place(0), place(1));
        let forced = size[0].known().filter(|_| name.ends_with(".inline"));
        let stays = match forced {
            Some(size) => self.builder.transfer_inline(how, to, from, size, true).then_some(true)?,
            None => self.builder.transfer(how, to, from, size[0], tail).is_some(),
        };
        Some(if stays { Outcome::Gives(Scalars::new()) } else { Outcome::Left })
    }

    /// The old forms of x86's carry chains, which store their sum.
    fn carry_through_memory(&self, (name, width): (&str, &str), args: &[Scalars<'a>]) -> Option<Scalars<'a>> {
        let ([_, a, _, address], name) = (args, format!("llvm.x86.{}.{width}", name.trim_end_matches('x'))) else {
            return None;
        };
        let results = [Kind::Int(8), a[0].kind].map(Member::scalar);
        let results = self.builder.builtin(&name, &args[..3], &results).ok()?;
        Place::new(address[0], 1, false).store(results[1]);
        Some(smallvec![results[0]])
    }

    /// A trap that names a function to call in its place.
    fn trap_function(&self, name: &str, inst: &Inst, args: &[Scalars<'a>]) -> Option<Outcome<'a>> {
        let ("trap" | "debugtrap" | "ubsantrap", Opcode::Call(site)) = (name, &inst.opcode) else { return None };
        let (_, function) = self.module.pairs(&site.attributes).find(|pair| pair.0 == "trap-func-name")?;
        let args: Scalars = args.iter().map(|arg| arg[0].zext(32)).collect();
        self.builder.tail_call_library(function.to_owned(), &Passing::void(), &args, Tail::Never).map(Outcome::Gives)
    }

    /// The intrinsics for the stack, the frame, variadic arguments and traps.
    fn machine_state(&self, name: &str, args: &[Scalars<'a>]) -> Option<Scalars<'a>> {
        let builder = self.builder;
        let args: Scalars = args.iter().map(|arg| arg[0]).collect();
        match (name, &args[..]) {
            ("trap" | "ubsantrap", _) => builder.perform(Op::Trap, Flags::empty(), &[]),
            ("debugtrap", []) => builder.perform(Op::DebugTrap, Flags::empty(), &[]),
            ("prefetch", &[address, ..]) => {
                if builder.target.selects(Op::Prefetch, &Type::Void, Some(&builder.part_type(address.kind))) {
                    builder.perform(Op::Prefetch, Flags::empty(), &[address]);
                }
            }
            ("eh.unwind.init", []) => builder.draft().legal.saves_all = true,
            ("clear_cache", &[start, end]) => match builder.abi() {
                // Such machines keep their caches coherent.
                Abi::SystemV => {}
                Abi::Aapcs64 => _ = builder.tail_call_library("__clear_cache", &Passing::void(), &args, Tail::Never),
                Abi::RiscV => {
                    let args = [start, end, builder.int(builder.word, 0)];
                    builder.tail_call_library("__riscv_flush_icache", &Passing::void(), &args, Tail::Never);
                }
            },
            ("stacksave", []) => return Some(smallvec![builder.stack_pointer()]),
            ("stackrestore", &[address]) => builder.set_stack_pointer(address),
            ("frameaddress", [depth]) => {
                return Some(smallvec![
                    builder.frame_address(depth.known().filter(|&depth| depth <= MAX_FRAME_DEPTH)?)
                ]);
            }
            ("va_start", &[list]) => builder.va_start(self.variadics?, list),
            ("va_copy", &[to, from]) => builder.va_copy(to, from),
            _ => return None,
        }
        Some(Scalars::new())
    }

    /// The intrinsics that ask what an optimizer could prove, and by now has not.
    fn query(&self, name: &str, operands: &[Value], args: &[Scalars<'a>], kind: Kind) -> Option<Scalars<'a>> {
        let answer = match (name, args) {
            ("objectsize", [_, wants_least, ..]) => i128::from(wants_least[0].known()?) - 1,
            ("is.constant", [_]) => {
                let constant = self.source.as_constant(operands[0]);
                matches!(constant, Some(Constant::Bits(_) | Constant::Wide(_) | Constant::Zero)).into()
            }
            _ => return None,
        };
        Some(smallvec![self.builder.int(kind.bits(), answer)])
    }
}

/// Reductions, masked accesses and the others whose lanes depend on each other.
fn across_lanes<'a>(name: &str, args: &[Scalars<'a>], results: &[Kind]) -> Option<Scalars<'a>> {
    let name = name.strip_prefix("experimental.").unwrap_or(name);
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        // The float sum and product have a start value, and keep their order.
        return Some(smallvec![args.iter().flatten().copied().reduce(combiner(operation)?)?]);
    }
    if let Some(operation) = name.strip_prefix("masked.") {
        return masked(operation, args);
    }
    Some(match (name, args) {
        ("cttz.elts", [lanes, _]) if !lanes[0].kind.is_float() => {
            let number = |index: usize| Some(lanes[0].builder.int(results.first()?.bits(), index as i128));
            let first =
                |later, (index, lane): (_, &Scalar<'a>)| Some(lane.test(Op::Ne, 0).select(number(index)?, later));
            smallvec![lanes.iter().enumerate().rev().try_fold(number(lanes.len())?, first)?]
        }
        ("vector.splice", [first, second, offset]) => {
            let start = signed(offset[0].known()?, offset[0].bits());
            let start = usize::try_from(if start < 0 { first.len() as i64 + start } else { start }).ok()?;
            first.iter().chain(second).skip(start).take(first.len()).copied().collect()
        }
        ("vector.reverse", [lanes]) => lanes.iter().rev().copied().collect(),
        ("vector.extract", [lanes, start]) => lanes.get(start[0].known()? as usize..)?.get(..results.len())?.into(),
        ("vector.insert", [lanes, part, start]) => {
            let mut lanes = lanes.clone();
            lanes.get_mut(start[0].known()? as usize..)?.get_mut(..part.len())?.copy_from_slice(part);
            lanes
        }
        ("vector.interleave2", [even, odd]) => even.iter().zip(odd).flat_map(|(&even, &odd)| [even, odd]).collect(),
        ("vector.deinterleave2", [lanes]) => {
            lanes.iter().step_by(2).chain(lanes[1..].iter().step_by(2)).copied().collect()
        }
        _ => return None,
    })
}

/// Up to LLVM 21 an alignment follows the address, so the other arguments are counted from the end.
fn masked<'a>(operation: &str, args: &[Scalars<'a>]) -> Option<Scalars<'a>> {
    let is_load = matches!(operation, "load" | "gather" | "expandload");
    let (pointers, mask, lanes) = match args {
        [pointers, .., mask, otherwise] if is_load => (pointers, mask, otherwise),
        [lanes, pointers, .., mask] => (pointers, mask, lanes),
        _ => return None,
    };
    let addresses = match operation {
        "load" | "store" => Addresses::Contiguous(pointers[0]),
        "gather" | "scatter" if pointers.len() == mask.len() => Addresses::Each(pointers),
        "expandload" | "compressstore" => Addresses::Compressed(pointers[0]),
        _ => return None,
    };
    if lanes[0].bits() % 8 != 0 && !matches!(addresses, Addresses::Each(_)) {
        return None;
    }
    if is_load {
        return Some(addresses.load(mask, lanes));
    }
    addresses.store(mask, lanes);
    Some(Scalars::new())
}

/// The intrinsics that work on each lane alone. With two results, all lanes of the first come first.
pub(super) fn by_lanes<'a>(name: &str, args: &[Scalars<'a>], results: &[Kind]) -> Option<Scalars<'a>> {
    let count = args.first()?.len();
    if args.iter().any(|arg| arg.len() != 1 && arg.len() != count) {
        return None;
    }
    let lane = |lane| {
        let args = lane_of_each(args, lane);
        let args: Scalars = args.iter().map(|arg| arg.defined()).collect();
        match args[0].kind {
            Kind::Int(16) if name == "convert.from.fp16" && results.last()?.is_float() => {
                Some(smallvec![args[0].reinterpret(Kind::Float(FloatKind::Half)).to_format(*results.last()?)])
            }
            Kind::Int(_) => on_integers(name, &args),
            _ => on_floats(name, &args, *results.last()?),
        }
    };
    let lanes = (0..count).map(lane).collect::<Option<Vec<_>>>()?;
    Some((0..lanes[0].len()).flat_map(|result| lanes.iter().map(move |lane| lane[result])).collect())
}

fn on_integers<'a>(name: &str, args: &[Scalar<'a>]) -> Option<Scalars<'a>> {
    if let (Some((op, overflow)), &[a, b]) = (Op::from_overflow_intrinsic(name), args) {
        return Some(smallvec![a.with(op, b), a.test(overflow, b)]);
    }
    let (builder, bits) = (args[0].builder, args[0].bits());
    let result = match (name, args) {
        ("ptrmask", &[pointer, mask]) => pointer & mask.sext(bits),
        ("load.relative", &[base, offset]) => {
            base + Place::new(base + offset.sext(bits), 4, false).load(Kind::Int(32)).sext(bits)
        }
        ("ushl.sat", &[x, amount]) => ((x << amount) >> amount).test(Op::Eq, x).select(x << amount, -1),
        ("sshl.sat", &[x, amount]) => {
            let limit = x.ashr(bits - 1) ^ builder.low_bits(bits, bits - 1);
            (x << amount).ashr(amount).test(Op::Eq, x).select(x << amount, limit)
        }
        ("smul.fix" | "smul.fix.sat", &[a, b, scale]) => fixed_product(name, Fill::Sign, a, b, scale.known()?),
        ("umul.fix" | "umul.fix.sat", &[a, b, scale]) => fixed_product(name, Fill::Zero, a, b, scale.known()?),
        _ => return None,
    };
    Some(smallvec![result])
}

fn fixed_product<'a>(name: &str, fill: Fill, a: Scalar<'a>, b: Scalar<'a>, scale: u64) -> Scalar<'a> {
    let (bits, width) = (a.bits(), a.builder.padded_bits(2 * a.bits()));
    let product = a.resize(width, fill) * b.resize(width, fill);
    let greatest = a.builder.low_bits(width, bits - u32::from(fill == Fill::Sign));
    match (fill, name.ends_with(".sat")) {
        (Fill::Sign, true) => product.ashr(scale).with(Op::SMin, greatest).with(Op::SMax, !greatest),
        (_, true) => (product >> scale).with(Op::UMin, greatest),
        (_, false) => product >> scale,
    }
    .trunc(bits)
}

/// `result` is the kind of the last result.
fn on_floats<'a>(name: &str, args: &[Scalar<'a>], result: Kind) -> Option<Scalars<'a>> {
    let builder = args[0].builder;
    if let Some(routine) = find(MATH, name) {
        return Some(smallvec![builder.call_math(routine, args)]);
    }
    if let (Some(routine), [x]) = (find(TO_INTEGER, name), args) {
        let rounded = builder.call_library(name_for(routine, x.kind), Kind::Int(64), &[x.computable()]);
        return Some(smallvec![rounded.sext(result.bits())]);
    }
    let result = match (name, args) {
        ("fmuladd", &[a, b, c]) if a.builder.selects(Op::Fma, a.kind, a.kind) => {
            a.builder.apply(Op::Fma, Flags::empty(), a.kind, &[a, b, c])
        }
        ("fmuladd", &[a, b, c]) => a.with(Op::FMul, b).with(Op::FAdd, c),
        ("minimum" | "minimumnum", &[a, b]) => extremum(Op::FOLt, name == "minimum", a, b),
        ("maximum" | "maximumnum", &[a, b]) => extremum(Op::FOGt, name == "maximum", a, b),
        ("convert.to.fp16", &[x]) => x.to_format(Kind::Float(FloatKind::Half)).to_bits(),
        ("canonicalize", &[x]) => x.is_nan().select(x.with(Op::FAdd, x), x),
        ("is.fpclass", &[x, classes]) => is_in_class(x, classes.known()?),
        ("fptosi.sat", &[x]) => saturate(Op::FpToSi, x, result.bits()),
        ("fptoui.sat", &[x]) => saturate(Op::FpToUi, x, result.bits()),
        ("powi", &[x, power]) if power.bits() <= 32 => builder.call_math(soft!("__powi", "2"), &[x, power.sext(32)]),
        ("ldexp", &[x, power]) if power.bits() <= 32 => builder.call_math(math!("ldexp"), &[x, power.sext(32)]),
        ("sincos", [_]) => return Some([math!("sin"), math!("cos")].map(|sine| builder.call_math(sine, args)).into()),
        ("frexp" | "modf", &[x]) => {
            let slot = builder.slot(16, 16);
            let first = builder.call_math(if name == "modf" { math!("modf") } else { math!("frexp") }, &[x, slot]);
            let second = match result {
                Kind::Int(bits) => builder.read(Kind::Int(32), slot, 0).sext(bits),
                _ => builder.read(x.computable().kind, slot, 0).to_format(result),
            };
            return Some(smallvec![first, second]);
        }
        _ => return None,
    };
    Some(smallvec![result])
}
