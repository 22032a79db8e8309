//! Calls of LLVM's intrinsics, and the pure ones among them that are an [`Op`].

use super::{
    Attributes, Body, CallSite, Constant, Flags, FloatKind, Function, FunctionType, Global, GlobalId, GlobalKind, Inst,
    Module, Op, Opcode, Signature, Tail, Type, Value,
};
use crate::support::arena::Map;

/// The pure operations that LLVM spells as a call, each with its intrinsic's base name.
const SPELLED_AS_CALLS: &[(Op, &str)] = &[
    (Op::SMin, "smin"),
    (Op::SMax, "smax"),
    (Op::UMin, "umin"),
    (Op::UMax, "umax"),
    (Op::SAddSat, "sadd.sat"),
    (Op::UAddSat, "uadd.sat"),
    (Op::SSubSat, "ssub.sat"),
    (Op::USubSat, "usub.sat"),
    (Op::Abs, "abs"),
    (Op::CtPop, "ctpop"),
    (Op::Ctlz, "ctlz"),
    (Op::Cttz, "cttz"),
    (Op::BSwap, "bswap"),
    (Op::BitReverse, "bitreverse"),
    (Op::FShl, "fshl"),
    (Op::FShr, "fshr"),
    (Op::SCmp, "scmp"),
    (Op::UCmp, "ucmp"),
    (Op::FAbs, "fabs"),
    (Op::Sqrt, "sqrt"),
    (Op::CopySign, "copysign"),
    (Op::MinNum, "minnum"),
    (Op::MaxNum, "maxnum"),
    (Op::Fma, "fma"),
    (Op::ThreadLocal, "threadlocal.address"),
    (Op::PtrMask, "ptrmask"),
    (Op::SShlSat, "sshl.sat"),
    (Op::UShlSat, "ushl.sat"),
    (Op::Floor, "floor"),
    (Op::Ceil, "ceil"),
    (Op::FTrunc, "trunc"),
    (Op::Round, "round"),
    (Op::RoundEven, "roundeven"),
    (Op::Rint, "rint"),
    (Op::NearbyInt, "nearbyint"),
    (Op::Minimum, "minimum"),
    (Op::Maximum, "maximum"),
    (Op::FpToSiSat, "fptosi.sat"),
    (Op::FpToUiSat, "fptoui.sat"),
    (Op::IsFpClass, "is.fpclass"),
    (Op::ReduceAdd, "vector.reduce.add"),
    (Op::ReduceMul, "vector.reduce.mul"),
    (Op::ReduceAnd, "vector.reduce.and"),
    (Op::ReduceOr, "vector.reduce.or"),
    (Op::ReduceXor, "vector.reduce.xor"),
    (Op::ReduceSMin, "vector.reduce.smin"),
    (Op::ReduceSMax, "vector.reduce.smax"),
    (Op::ReduceUMin, "vector.reduce.umin"),
    (Op::ReduceUMax, "vector.reduce.umax"),
];

/// The intrinsics that give a wrapped result and whether it overflowed, with the operation for each of the two.
const WITH_OVERFLOW: &[(&str, Op, Op)] = &[
    ("uadd.with.overflow", Op::Add, Op::UAddOverflow),
    ("sadd.with.overflow", Op::Add, Op::SAddOverflow),
    ("usub.with.overflow", Op::Sub, Op::USubOverflow),
    ("ssub.with.overflow", Op::Sub, Op::SSubOverflow),
    ("umul.with.overflow", Op::Mul, Op::UMulOverflow),
    ("smul.with.overflow", Op::Mul, Op::SMulOverflow),
];

/// The base names that LLVM has retired and still reads, each after the name that now has the same operands.
#[rustfmt::skip]
const RENAMED: &[(&str, &[&str])] = &[
    ("get.rounding", &["flt.rounds"]),
    ("launder.invariant.group", &["invariant.group.barrier"]),
    ("thread.pointer", &["aarch64.thread.pointer", "arm.thread.pointer"]),
    ("stepvector", &["experimental.stepvector"]),
    ("bitreverse", &["aarch64.rbit", "aarch64.neon.rbit"]),
    ("roundeven", &["aarch64.neon.frintn"]),
    ("sqrt", &["x86.sse.sqrt.ps", "x86.sse2.sqrt.pd"]),
    ("sadd.sat", &["x86.sse2.padds.b", "x86.sse2.padds.w"]),
    ("uadd.sat", &["x86.sse2.paddus.b", "x86.sse2.paddus.w"]),
    ("ssub.sat", &["x86.sse2.psubs.b", "x86.sse2.psubs.w"]),
    ("usub.sat", &["x86.sse2.psubus.b", "x86.sse2.psubus.w"]),
    ("smax", &["x86.sse2.pmaxs.w", "x86.sse41.pmaxsb", "x86.sse41.pmaxsd"]),
    ("smin", &["x86.sse2.pmins.w", "x86.sse41.pminsb", "x86.sse41.pminsd"]),
    ("umax", &["x86.sse2.pmaxu.b", "x86.sse41.pmaxuw", "x86.sse41.pmaxud"]),
    ("umin", &["x86.sse2.pminu.b", "x86.sse41.pminuw", "x86.sse41.pminud"]),
];

impl Op {
    /// The base name of the intrinsic that is this operation.
    pub fn intrinsic(self) -> Option<&'static str> {
        SPELLED_AS_CALLS.iter().find(|entry| entry.0 == self).map(|entry| entry.1)
    }

    pub fn from_intrinsic(name: &str) -> Option<Self> {
        SPELLED_AS_CALLS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The whole name of the intrinsic that gives a `result` from these operands.
    pub fn intrinsic_name(self, result: &Type, params: &[&Type]) -> String {
        let base = self.intrinsic().or(self.overflow_intrinsic()).expect("the operation is spelled as a call");
        let overloaded = match self.signature() {
            Signature::ThreeWay | Signature::Convert(..) => &[result, params[0]],
            Signature::Address(_) => params,
            _ => &params[..1],
        };
        overloaded.iter().fold(format!("llvm.{base}"), |name, ty| format!("{name}.{}", mangled(ty)))
    }

    /// The base name of the intrinsic whose second result is this operation.
    pub fn overflow_intrinsic(self) -> Option<&'static str> {
        WITH_OVERFLOW.iter().find(|entry| entry.2 == self).map(|entry| entry.0)
    }

    /// The operations that give the two results of a `with.overflow` intrinsic.
    pub fn from_overflow_intrinsic(name: &str) -> Option<(Self, Self)> {
        WITH_OVERFLOW.iter().find(|entry| entry.0 == name).map(|entry| (entry.1, entry.2))
    }

    /// The operation that a `vector.reduce` intrinsic folds its arguments' lanes with.
    pub fn from_reduction(name: &str) -> Option<Self> {
        match name.strip_prefix("vector.reduce.")? {
            "fmax" => Some(Self::MaxNum),
            "fmin" => Some(Self::MinNum),
            name @ ("add" | "mul" | "and" | "or" | "xor" | "smax" | "smin" | "umax" | "umin" | "fadd" | "fmul") => {
                Self::from_name(name)
            }
            _ => None,
        }
    }

    /// Whether the intrinsic has a last argument of type `i1`, for which [`Flags::EDGE_POISON`] stands.
    pub fn has_edge_argument(self) -> bool {
        matches!(self, Self::Abs | Self::Ctlz | Self::Cttz)
    }
}

impl Global {
    /// An intrinsic's name without `llvm.` and without the types at its end, such as `vector.reduce.add`.
    pub fn intrinsic(&self) -> Option<&str> {
        let name = str::from_utf8(self.name.strip_prefix(b"llvm.")?).ok()?;
        self.as_function()?;
        // LLVM still reads the names that the vector intrinsics had while they were new.
        let name = name.strip_prefix("experimental.").filter(|rest| rest.starts_with("vector.")).unwrap_or(name);
        if let Some(rest) = name.strip_prefix("vector.reduce.v2.") {
            return Some(if rest.starts_with("fadd") { "vector.reduce.fadd" } else { "vector.reduce.fmul" });
        }
        // The first type ends the name: a struct's name in a later one may hold dots of its own.
        let end = name.match_indices('.').map(|(at, _)| at).find(|&at| starts_with_mangled_type(&name[at + 1..]));
        let name = &name[..end.unwrap_or(name.len())];
        let renamed = RENAMED.iter().find(|(_, old)| old.contains(&name));
        Some(renamed.map_or(name, |(new, _)| new))
    }
}

/// How a type is spelled in an intrinsic's name.
fn mangled(ty: &Type) -> String {
    match ty {
        Type::Vector(vector) => {
            format!("{}v{}{}", if vector.scalable { "nx" } else { "" }, vector.lanes, mangled(&vector.element))
        }
        Type::Float(FloatKind::BFloat) => "bf16".into(),
        Type::Float(FloatKind::PpcFp128) => "ppcf128".into(),
        Type::Float(kind) => format!("f{}", kind.bits()),
        Type::Ptr(space) => format!("p{space}"),
        _ => ty.to_string(),
    }
}

fn starts_with_mangled_type(text: &str) -> bool {
    let numbered = |prefix: &&str| text.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
    ["i", "f", "p", "v", "a", "bf", "nxv", "ppcf"].iter().any(numbered)
        || ["s_", "sl_", "f_", "isVoid", "Metadata"].iter().any(|prefix| text.starts_with(prefix))
}

impl Module {
    /// The global that a call names as its callee.
    pub(crate) fn callee(&self, body: &Body, inst: &Inst) -> Option<&Global> {
        match (&inst.opcode, body.as_constant(*inst.args.first()?)?) {
            (Opcode::Call(_) | Opcode::Invoke(_), Constant::Global(id)) => Some(&self.globals[*id]),
            _ => None,
        }
    }

    /// The base name of the intrinsic that `inst` calls, such as `memcpy`.
    pub(crate) fn intrinsic(&self, body: &Body, inst: &Inst) -> Option<&str> {
        self.callee(body, inst)?.intrinsic()
    }

    /// Sees an `Opcode::Op` and a call of a pure intrinsic alike: as an operation, its flags and its operands.
    /// A call's attributes, such as `range`, are left out, so the operation may be more defined than the call.
    pub(crate) fn as_op<'a>(&self, body: &Body, inst: &'a Inst) -> Option<(Op, Flags, &'a [Value])> {
        self.as_any_op(body, inst).filter(|(op, ..)| !op.is_for_opt())
    }

    /// Spells as calls the operations that only `opt` knows as such, and declares their intrinsics.
    pub(crate) fn call_intrinsics(&mut self, body: &mut Body, declared: &mut Map<String, GlobalId>) {
        for value in body.blocks.values().flat_map(|block| block.insts.clone()).collect::<Vec<_>>() {
            let (inst, result) = (body.inst(value), body.ty(value).clone());
            let Opcode::Op(op) = inst.opcode else { continue };
            if !op.is_for_opt() {
                continue;
            }
            let params: Vec<_> = inst.args.iter().map(|&arg| body.ty(arg)).collect();
            let name = op.intrinsic_name(&result, &params);
            let signature = FunctionType { result, params: params.into_iter().cloned().collect(), variadic: false };
            let callee = *declared.entry(name).or_insert_with_key(|name| {
                let known = self.globals.iter().find(|(_, global)| global.name == name.as_bytes()).map(|found| found.0);
                let declaration = GlobalKind::Function(Function::declaration(signature.clone()).into());
                known.unwrap_or_else(|| self.globals.push(Global::new(name.as_str(), declaration)))
            });
            let site = CallSite {
                arg_attributes: vec![Attributes::default(); signature.params.len()],
                signature,
                tail: Tail::Unmarked,
                convention: None,
                result_attributes: Attributes::default(),
                attributes: Attributes::default(),
                bundles: Vec::new(),
                asm: None,
            };
            let callee = body.constant(Type::Ptr(self.layout.program_space), Constant::Global(callee));
            let inst = body.inst_mut(value);
            inst.opcode = Opcode::Call(site.into());
            inst.args.insert(0, callee);
        }
    }

    /// Like [`as_op`](Self::as_op), with the intrinsics that only `opt` and the prover take for operations.
    pub(crate) fn as_any_op<'a>(&self, body: &Body, inst: &'a Inst) -> Option<(Op, Flags, &'a [Value])> {
        match &inst.opcode {
            Opcode::Op(op) => Some((*op, inst.flags, &inst.args)),
            Opcode::Call(call) if call.bundles.is_empty() => {
                let op = Op::from_intrinsic(self.intrinsic(body, inst)?)?;
                let (operands, rest) = inst.args[1..].split_at_checked(op.arity())?;
                let mut flags = inst.flags;
                flags.set(
                    Flags::EDGE_POISON,
                    rest.iter().any(|&edge| body.as_constant(edge) == Some(&Constant::Bits(1))),
                );
                Some((op, flags, operands))
            }
            _ => None,
        }
    }
}
