//! What a function's surroundings say about its values: attributes, metadata, and the effects of calls.

use crate::ir::{
    Access, Attributes, Body, Constant, Def, Effect, Flags, Function, Inst, Linkage, Module, Op, Opcode, Type, Value,
};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::{Lanes, Scalar, Ty};

/// The function that is being optimized, and its module.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

/// What an instruction may do besides giving its result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// It reaches only the memory that its arguments point into.
    pub through_arguments: bool,
    /// It has to run even if it writes nothing and its result is unused.
    pub must_run: bool,
}

impl Effects {
    const ANY: Self = Self { reads: true, writes: true, through_arguments: false, must_run: true };

    pub fn is_removable(self) -> bool {
        !self.writes && !self.must_run
    }
}

/// Intrinsics that only compute, besides those that are an [`Op`]. A module need not spell out their attributes.
const COMPUTING: &[&str] = &[
    "canonicalize",
    "ceil",
    "cos",
    "exp",
    "exp2",
    "floor",
    "fmuladd",
    "fptosi.sat",
    "fptoui.sat",
    "is.fpclass",
    "ldexp",
    "log",
    "log10",
    "log2",
    "maximum",
    "minimum",
    "nearbyint",
    "pow",
    "powi",
    "ptrmask",
    "rint",
    "round",
    "roundeven",
    "sin",
    "sshl.sat",
    "trunc",
    "ushl.sat",
    "vector.extract",
    "vector.insert",
    "vector.reverse",
    "vscale",
];

/// The attachments that make a result poison, or less exact, where it would not be without them.
pub(crate) const RESTRICTING: [&str; 4] = ["!range", "!nonnull", "!align", "!fpmath"];

pub(crate) fn is_plain(access: &Access) -> bool {
    !access.volatile && access.ordering.is_none()
}

/// Each attachment's name and node, as written.
pub(crate) fn attachments(inst: &Inst) -> impl Iterator<Item = (&str, &str)> {
    let mut depth = 0;
    let separates = move |character| {
        depth += i32::from(matches!(character, '{' | '(')) - i32::from(matches!(character, '}' | ')'));
        character == ',' && depth == 0
    };
    let parts = inst.metadata.as_deref().unwrap_or_default().split(separates);
    parts.filter_map(|part| part.trim().split_once(char::is_whitespace))
}

pub(crate) fn attachment<'a>(inst: &'a Inst, name: &str) -> Option<&'a str> {
    attachments(inst).find(|&(key, _)| key == name).map(|(_, node)| node.trim())
}

/// The instruction's metadata with only some of its attachments.
pub(crate) fn attachments_where(inst: &Inst, keep: impl Fn(&str, &str) -> bool) -> Option<Box<str>> {
    let kept = attachments(inst).filter(|(name, node)| keep(name, node.trim()));
    let kept: Vec<_> = kept.map(|(name, node)| format!("{name} {node}")).collect();
    (!kept.is_empty()).then(|| kept.join(", ").into())
}

/// The source location of an instruction, as the metadata of one that takes its place.
pub(crate) fn location(inst: &Inst) -> Option<Box<str>> {
    attachments_where(inst, |name, _| name == "!dbg")
}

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
    /// The text of the node that an attachment names.
    pub fn metadata<'t>(&self, node: &'t str) -> &'t str
    where
        'a: 't,
    {
        node.strip_prefix('!').and_then(|name| self.module.metadata.get(name)).map_or(node, |text| text)
    }

    /// A value as a pure or trapping operation, be it an instruction, a call or an intrinsic's overflow bit.
    pub fn operation(&self, body: &Body, value: Value) -> Option<Operation> {
        let inst = body.as_inst(value)?;
        if let Opcode::ExtractValue(path) = &inst.opcode {
            let (_, op, args) = self.with_overflow(body, inst.args[0]).filter(|_| **path == [1])?;
            return Some(Operation { op, flags: Flags::empty(), args: args.into(), is_unique: false });
        }
        let (op, flags, args) = self.module.as_op(body, inst)?;
        let has_attributes = matches!(&inst.opcode, Opcode::Call(site)
            if site.arg_attributes.iter().chain([&site.result_attributes]).any(|attributes| !attributes.0.is_empty()));
        let is_unique = has_attributes || attachments(inst).any(|(name, _)| RESTRICTING.contains(&name));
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
            Opcode::Load(access) if is_plain(access) => Effects { reads: true, ..none },
            Opcode::Store(access) if is_plain(access) => Effects { writes: true, ..none },
            Opcode::Call(site) if site.asm.is_none() => match self.module.intrinsic(body, inst) {
                Some("assume") => Effects { must_run: true, ..none },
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
        let Opcode::Call(site) = &inst.opcode else { return None };
        self.module.callee(body, inst)?.as_function().filter(|callee| callee.signature == site.signature)
    }

    /// A function attribute of a call, or of its callee.
    fn call_attribute<'b>(&'b self, body: &Body, inst: &'b Inst, name: &str) -> Option<&'b str> {
        let Opcode::Call(site) = &inst.opcode else { return None };
        let declared = || self.module.attribute(&self.callee(body, inst)?.attributes, name);
        self.module.attribute(&site.attributes, name).or_else(declared)
    }

    /// Whether control may come back from this instruction a second time. What glair cannot read may do anything.
    pub fn returns_twice(&self, body: &Body, inst: &Inst) -> bool {
        matches!(inst.opcode, Opcode::Other(_)) || self.call_attribute(body, inst, "returns_twice").is_some()
    }

    fn declared_effects(&self, body: &Body, inst: &Inst) -> Effects {
        let attribute = |name| self.call_attribute(body, inst, name);
        let Some(memory) = attribute("memory") else { return Effects::ANY };
        let has = |name| attribute(name).is_some();
        let parts = || memory.trim_matches(['(', ')']).split(',').map(str::trim);
        Effects {
            reads: parts().any(|part| !part.ends_with("none")),
            writes: parts().any(|part| part.ends_with("write")),
            through_arguments: has("nosync")
                && parts().all(|part| part.starts_with("argmem") || part.ends_with("none")),
            must_run: !has("nounwind") || !has("willreturn") || has("convergent") || has("strictfp"),
        }
    }

    /// Whether no object can be at address zero, for pointers of this type.
    pub fn null_is_invalid(&self, ty: &Type) -> bool {
        *ty == Type::PTR && self.module.attribute(&self.function.attributes, "null_pointer_is_valid").is_none()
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
                global.linkage != Linkage::ExternWeak
                    && global.details.metadata.iter().all(|text| !text.contains("absolute"))
            }
            Def::Constant(_) => {
                return constant_lanes(body, value).map_or(facts, |lanes| facts_of_lanes(facts.ty, &lanes));
            }
            Def::Param => {
                let index = body.params.binary_search(&value).ok();
                index
                    .and_then(|index| self.function.param_attributes.get(index))
                    .is_some_and(|attributes| read_attributes(attributes, &mut facts))
            }
            Def::Inst(inst) => self.read_instruction(body, inst, &mut facts),
        };
        if is_object {
            (facts.never_poison, facts.never_undef) = (true, true);
            if self.null_is_invalid(body.ty(value)) {
                facts.restrict(1, facts.all());
            }
        }
        facts
    }

    /// Returns whether the result points to an object.
    fn read_instruction(&self, body: &Body, inst: &Inst, facts: &mut Facts) -> bool {
        for (name, node) in attachments(inst) {
            match name {
                "!range" => read_ranges(self.metadata(node.trim()), facts),
                "!nonnull" => facts.restrict(1, facts.all()),
                "!noundef" => (facts.never_poison, facts.never_undef) = (true, true),
                _ => {}
            }
        }
        match &inst.opcode {
            Opcode::Call(site) => {
                let declared = self.callee(body, inst).map(|callee| &callee.result_attributes);
                declared.is_some_and(|attributes| read_attributes(attributes, facts))
                    | read_attributes(&site.result_attributes, facts)
            }
            opcode => matches!(opcode, Opcode::Alloca { .. }),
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
fn read_attributes(attributes: &Attributes, facts: &mut Facts) -> bool {
    if attributes.has("noundef") {
        (facts.never_poison, facts.never_undef) = (true, true);
    }
    if attributes.has("nonnull") {
        facts.restrict(1, facts.all());
    }
    if let Some(range) = attributes.get("range") {
        read_ranges(range, facts);
    }
    attributes.has("dereferenceable")
}

/// Reads `(i8 0, 2)` or `!{i8 0, i8 2, i8 5, i8 7}`: pairs of a first value and the one after the last.
fn read_ranges(text: &str, facts: &mut Facts) {
    let number = |item: &str| match item.split_whitespace().last()? {
        "true" => Some(1),
        "false" => Some(0),
        digits => digits.parse::<i128>().ok().map(|value| value as u128),
    };
    let ends: Option<Vec<u128>> = text.trim_end_matches([')', '}', ' ']).split(',').map(number).collect();
    let ends = ends.unwrap_or_default();
    let each = ends.chunks_exact(2).map(|pair| {
        let mut within = Facts::unknown(facts.ty);
        within.restrict(pair[0], pair[1].wrapping_sub(1));
        within
    });
    if let Some(joined) = each.reduce(|a, b| a.either(&b)) {
        facts.learn(&joined);
    }
}
