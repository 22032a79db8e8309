//! What a function's surroundings say about its values: attributes, metadata, and the effects of calls.

use super::metadata;
use crate::ir::{
    Args, Attributes, Body, Constant, Def, Effect, Flags, Function, Inst, Linkage, Module, Op, Opcode, Promises, Type,
    Value,
};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::BuilderHooks;
use crate::rewrite::node::{Lanes, Node, Scalar, Ty};

/// The function that is being optimized, and its module.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

/// An instruction, seen as an operation on values.
pub(crate) struct Operation {
    pub op: Op,
    pub flags: Flags,
    pub args: Args,
    /// Its attributes or metadata may make poison, so it must not stand for an equal operation without them.
    pub is_unique: bool,
}

/// What an instruction may do besides giving its result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// Of the memory that the module can reach, it writes only what its arguments point into, or not even that.
    pub through_arguments: bool,
    pub spares_arguments: bool,
    /// It has to run even if it writes nothing and its result is unused.
    pub must_run: bool,
}

impl Effects {
    const ANY: Self =
        Self { reads: true, writes: true, through_arguments: false, spares_arguments: false, must_run: true };

    pub fn is_removable(self) -> bool {
        !self.writes && !self.must_run
    }
}

/// Intrinsics that only compute, besides those that are an [`Op`]. A module need not spell out their attributes.
const COMPUTING: &[&str] = &[
    "canonicalize",
    "cos",
    "exp",
    "exp2",
    "fmuladd",
    "ldexp",
    "log",
    "log10",
    "log2",
    "pow",
    "powi",
    "sin",
    "vector.extract",
    "vector.insert",
    "vector.reverse",
    "vscale",
];

/// The lanes of a constant that is made of numbers and poison.
pub(crate) fn constant_lanes(body: &Body, value: Value) -> Option<Lanes> {
    let lane = |constant: &Constant| match constant {
        Constant::Bits(bits) => Some(Some(*bits)),
        Constant::Zero => Some(Some(0)),
        Constant::Poison => Some(None),
        _ => None,
    };
    match body.as_constant(value).filter(|_| Ty::of(body.ty(value)).scalar != Scalar::Opaque)? {
        Constant::Aggregate(lanes) => lanes.iter().map(lane).collect(),
        Constant::Splat(each) => Some(Lanes::from_slice(&[lane(each)?])),
        whole => Some(Lanes::from_slice(&[lane(whole)?])),
    }
}

/// The constant with these lanes, or with this one in all its lanes.
pub(crate) fn constant_of(body: &mut Body, ty: &Type, lanes: &[Option<u128>]) -> Value {
    let lane = |lane: &Option<u128>| lane.map_or(Constant::Poison, Constant::Bits);
    let constant = match (ty, lanes[0]) {
        _ if lanes.iter().any(|other| *other != lanes[0]) => Constant::Aggregate(lanes.iter().map(lane).collect()),
        (Type::Vector(_), Some(0)) => Constant::Zero,
        (Type::Vector(_), Some(bits)) => Constant::Splat(Constant::Bits(bits).into()),
        _ => lane(&lanes[0]),
    };
    body.constant(ty.clone(), constant)
}

impl<'a> Context<'a> {
    /// A value as a pure or trapping operation, be it an instruction, a call or one result of a `with.overflow` call.
    pub fn operation(&self, body: &Body, value: Value) -> Option<Operation> {
        let inst = body.as_inst(value)?;
        if let Opcode::ExtractValue(path) = &inst.opcode {
            let (result, overflow, args) = self.with_overflow(body, inst.args[0])?;
            let op = if **path == [0] { result } else { overflow };
            return Some(Operation { op, flags: Flags::empty(), args: args.into(), is_unique: false });
        }
        let (op, flags, args) = self.module.as_any_op(body, inst)?;
        let has_attributes = matches!(&inst.opcode, Opcode::Call(site)
            if site.arg_attributes.iter().chain([&site.result_attributes]).any(|attributes| !attributes.0.is_empty()));
        let is_unique = has_attributes || metadata::may_change_result(inst);
        let is_understood = op != Op::ThreadLocal && !flags.contains(Flags::ADDRESS_ONLY);
        is_understood.then(|| Operation { op, flags, args: args.into(), is_unique })
    }

    /// For a call of a `with.overflow` intrinsic, the operations that give its two results, and their operands.
    pub fn with_overflow<'b>(&self, body: &'b Body, value: Value) -> Option<(Op, Op, &'b [Value])> {
        let call = body.as_inst(value)?;
        let (result, overflow) = Op::from_overflow_intrinsic(self.module.intrinsic(body, call)?)?;
        Some((result, overflow, call.args.get(1..3)?))
    }

    pub fn effects(&self, body: &Body, inst: &Inst) -> Effects {
        let none = Effects { through_arguments: true, ..Effects::default() };
        match &inst.opcode {
            Opcode::Op(op) if op.effect() != Effect::Ordered => none,
            Opcode::Gep(_) | Opcode::AddrSpaceCast | Opcode::ExtractValue(_) | Opcode::InsertValue(_) => none,
            Opcode::Phi | Opcode::Alloca { .. } | Opcode::Debug(_) => none,
            Opcode::Jump | Opcode::Branch | Opcode::Switch | Opcode::IndirectBr => Effects { must_run: true, ..none },
            Opcode::Load(access) if access.is_plain() => Effects { reads: true, ..none },
            Opcode::Store(access) if access.is_plain() => Effects { writes: true, ..none },
            Opcode::Call(site) if site.asm.is_none() => match self.module.intrinsic(body, inst) {
                Some("assume") => {
                    let is_idle = site.bundles.is_empty() && body.as_constant(inst.args[1]) == Some(&Constant::Bits(1));
                    Effects { must_run: !is_idle, ..none }
                }
                _ if !site.bundles.is_empty() => Effects::ANY,
                Some(name) if only_computes(name) => none,
                Some("lifetime.start" | "lifetime.end") => Effects { writes: true, ..none },
                Some(name @ ("memcpy" | "memmove" | "memset")) => {
                    match inst.args.last().map(|&arg| body.as_constant(arg)) {
                        Some(Some(Constant::Bits(0))) => Effects { reads: name != "memset", writes: true, ..none },
                        _ => Effects::ANY,
                    }
                }
                _ => self.declared_effects(body, inst),
            },
            _ => Effects::ANY,
        }
    }

    /// The function that a call names, if the two agree on its type.
    fn callee(&self, body: &Body, inst: &Inst) -> Option<&'a Function> {
        let site = inst.opcode.call_site()?;
        self.module.callee(body, inst)?.as_function().filter(|callee| callee.signature == site.signature)
    }

    /// A function attribute of a call, or of its callee.
    fn call_attribute<'b>(&'b self, body: &Body, inst: &'b Inst, name: &str) -> Option<&'b str> {
        let site = inst.opcode.call_site()?;
        let declared = || self.module.attribute(&self.callee(body, inst)?.attributes, name);
        self.module.attribute(&site.attributes, name).or_else(declared)
    }

    /// Whether control may come back from this instruction a second time. What glair cannot read may do anything.
    pub fn returns_twice(&self, body: &Body, inst: &Inst) -> bool {
        matches!(inst.opcode, Opcode::Other(_)) || self.call_attribute(body, inst, "returns_twice").is_some()
    }

    /// Whether a call that touches no memory has to be made again all the same. A coroutine may resume on another
    /// thread, where `pthread_self` or the address of `errno` is another.
    pub fn is_never_merged(&self, body: &Body, inst: &Inst) -> bool {
        let is_in_coroutine = || {
            let names = ["presplitcoroutine", "\"coroutine.presplit\""];
            names.iter().any(|name| self.module.attribute(&self.function.attributes, name).is_some())
        };
        matches!(inst.opcode, Opcode::Call(_))
            && (self.call_attribute(body, inst, "nomerge").is_some()
                || !self.module.intrinsic(body, inst).is_some_and(only_computes) && is_in_coroutine())
    }

    fn declared_effects(&self, body: &Body, inst: &Inst) -> Effects {
        let attribute = |name| self.call_attribute(body, inst, name);
        let Some(memory) = attribute("memory") else { return Effects::ANY };
        let has = |name| attribute(name).is_some();
        let parts = || memory.trim_matches(['(', ')']).split(',').map(str::trim);
        let written = || parts().filter(|part| part.ends_with("write"));
        Effects {
            reads: parts().any(|part| !part.ends_with("none")),
            writes: written().next().is_some(),
            through_arguments: has("nosync")
                && written().all(|part| part.starts_with("argmem") || part.starts_with("inaccessiblemem")),
            spares_arguments: has("nosync") && written().all(|part| part.starts_with("inaccessiblemem")),
            must_run: !has("nounwind") || !has("willreturn") || has("convergent") || has("strictfp"),
        }
    }

    /// Whether an object can be at address zero of address space 0.
    pub fn null_is_valid(&self) -> bool {
        self.module.attribute(&self.function.attributes, "null_pointer_is_valid").is_some()
    }

    /// What a constant is, or what attributes and metadata promise of any other value.
    pub fn promised_facts(&self, body: &Body, value: Value) -> Facts {
        let mut facts = Facts::unknown(Ty::of(body.ty(value)));
        if facts.ty.scalar == Scalar::Opaque {
            return facts;
        }
        let is_object = match &body.values[value].def {
            Def::Constant(Constant::Global(id)) => {
                let global = &self.module.globals[*id];
                // The low bits of a function's address may say which instruction set it is in.
                facts.learn_alignment(global.align.filter(|_| global.as_function().is_none()).unwrap_or(1));
                global.linkage != Linkage::ExternWeak && !global.details.metadata.has("absolute_symbol")
            }
            Def::Constant(_) => {
                return constant_lanes(body, value).map_or(facts, |lanes| facts_of_lanes(facts.ty, &lanes));
            }
            Def::Param => {
                let index = body.params.binary_search(&value).ok();
                index
                    .and_then(|index| self.function.param_attributes.get(index))
                    .is_some_and(|attributes| read_attributes(attributes, body.ty(value), &mut facts))
            }
            Def::Inst(inst) => self.read_instruction(body, inst, body.ty(value), &mut facts),
        };
        if is_object {
            (facts.never_poison, facts.never_undef) = (true, true);
            if *body.ty(value) == Type::PTR && !self.null_is_valid() {
                facts.restrict(1, facts.all());
            }
        }
        facts
    }

    /// Returns whether the result points to an object.
    fn read_instruction(&self, body: &Body, inst: &Inst, ty: &Type, facts: &mut Facts) -> bool {
        if !inst.metadata.is_empty() {
            facts.learn_promises(&Promises::default().with_metadata(self.module, inst, ty));
        }
        match &inst.opcode {
            Opcode::Call(site) | Opcode::Invoke(site) => {
                let declared = self.callee(body, inst).map(|callee| &callee.result_attributes);
                declared.is_some_and(|attributes| read_attributes(attributes, ty, facts))
                    | read_attributes(&site.result_attributes, ty, facts)
            }
            Opcode::Alloca { align, .. } => {
                facts.learn_alignment(align.unwrap_or(1));
                true
            }
            _ => false,
        }
    }
}

impl BuilderHooks for Context<'_> {
    fn node(&self, _: &Body, _: Value) -> Option<Node> {
        None
    }

    fn describe(&self, body: &Body, value: Value, facts: &mut Facts) {
        if facts.ty.scalar.has_bits() {
            facts.learn(&self.promised_facts(body, value));
        }
    }
}

fn only_computes(intrinsic: &str) -> bool {
    Op::from_intrinsic(intrinsic).is_some_and(|op| op != Op::ThreadLocal)
        || Op::from_overflow_intrinsic(intrinsic).is_some()
        || intrinsic.starts_with("vector.reduce.")
        || COMPUTING.contains(&intrinsic)
}

fn facts_of_lanes(ty: Ty, lanes: &[Option<u128>]) -> Facts {
    if let [Some(bits)] = *lanes {
        return Facts::of_constant(ty, bits);
    }
    let mut facts = Facts::of_lanes(ty, lanes.iter().flatten().map(|&bits| Facts::of_constant(ty, bits)));
    (facts.never_poison, facts.never_undef) = (!lanes.contains(&None), true);
    facts
}

/// Returns whether the value points to an object.
fn read_attributes(attributes: &Attributes, ty: &Type, facts: &mut Facts) -> bool {
    let promises = Promises::default().with_attributes(attributes, ty);
    facts.learn_promises(&promises);
    promises.dereferenceable > 0
}
