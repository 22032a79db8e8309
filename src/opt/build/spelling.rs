//! How an instruction that only computes is spelled as an e-node.

use super::Builder;
use crate::ir::{Args, Constant, Effect, Flags, Op, Opcode, Tail, Type, Value};
use crate::opt::context::{Operation, constant_of};
use crate::opt::metadata;
use crate::rewrite::analysis::alias::{Step, gep_steps};
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Scalar, Ty, mask};

/// An e-node whose operands are values.
pub(in crate::opt) struct Spelling {
    pub kind: Kind,
    pub flags: Flags,
    pub args: Args,
    /// It may make poison or have undefined behaviour beyond what the e-node says, so that is anchored to it.
    pub is_unique: bool,
    /// It is no e-node at all, and only gives its first operand.
    pub is_copy: bool,
}

impl Spelling {
    pub fn new(op: Op, flags: Flags, args: impl IntoIterator<Item = Value>) -> Self {
        Self { kind: Kind::Op(op), flags, args: args.into_iter().collect(), is_unique: false, is_copy: false }
    }

    pub fn copy(of: Value) -> Self {
        Self { is_copy: true, ..Self::new(Op::BitCast, Flags::empty(), [of]) }
    }

    pub fn node(&self, ty: Ty, args: impl IntoIterator<Item = Id>) -> Node {
        match self.kind {
            Kind::Op(op) => Node::op(op, self.flags, ty, args),
            kind => Node { flags: self.flags, args: args.into_iter().collect(), ..Node::new(kind, ty) },
        }
    }
}

impl<G: GraphBuilder> Builder<'_, G> {
    /// Nothing, if the instruction has to keep its order.
    pub(super) fn spell(&mut self, value: Value) -> Option<Spelling> {
        let is_unique = metadata::may_change_result(self.body.inst(value));
        let named =
            self.named(value).filter(|named| named.args.iter().chain([&value]).all(|&it| self.ty(it) != Ty::OPAQUE));
        let spelling = named.or_else(|| self.unnamed(value))?;
        Some(Spelling { is_unique: spelling.is_unique || is_unique, ..spelling })
    }

    pub(super) fn integer(&mut self, ty: &Type, number: i64) -> Value {
        constant_of(self.body, ty, &[Some(number as u128 & mask(Ty::of(ty).bits()))])
    }

    /// As an operation of the rule language.
    fn named(&mut self, value: Value) -> Option<Spelling> {
        if let Some(Operation { op, flags, mut args, is_unique }) = self.context.operation(self.body, value) {
            // A mask's `undef` lane means poison.
            if let (Op::ShuffleVector, Some(picks)) = (op, self.body.as_constant(args[args.len() - 1])) {
                let tidy = |pick: &Constant| if *pick == Constant::Undef { Constant::Poison } else { pick.clone() };
                let picks = if let Constant::Aggregate(picks) = picks {
                    Constant::Aggregate(picks.iter().map(tidy).collect())
                } else {
                    tidy(picks)
                };
                args[2] = self.body.constant(self.body.ty(args[2]).clone(), picks);
            }
            let is_copy = op == Op::BitCast && self.body.ty(args[0]) == self.body.ty(value);
            let fits = op != Op::PtrMask || self.index_type(value).as_ref() == Some(self.body.ty(args[1]));
            return fits.then(|| Spelling { is_unique, is_copy, ..Spelling::new(op, flags, args) });
        }
        let inst = self.body.inst(value);
        let (flags, mut args) = (inst.flags, inst.args.clone());
        let (op, index) = match &inst.opcode {
            Opcode::ExtractValue(path) if path.len() == 1 => (Op::ExtractValue, path[0]),
            Opcode::InsertValue(path) if path.len() == 1 => (Op::InsertValue, path[0]),
            Opcode::Gep(_) => {
                let ty = self.index_type(value).filter(|_| self.body.ty(args[0]) == self.body.ty(value))?;
                let (index, stride) = match gep_steps(&self.context.module.layout, self.body, value)?[..] {
                    [] => return Some(Spelling::copy(args[0])),
                    [Step::Bytes(bytes)] => {
                        // It is written in bytes, so that later turns need not lay out its type again.
                        let (offset, inst) = (self.integer(&ty, bytes), self.body.inst_mut(value));
                        (inst.opcode, inst.args) = (Opcode::Gep(Type::Int(8)), [args[0], offset].into_iter().collect());
                        (offset, 1)
                    }
                    [Step::Scaled(index, stride)] if *self.body.ty(index) == ty => (index, stride),
                    _ => return None,
                };
                return Some(Spelling::new(Op::Gep, flags, [args[0], index, self.integer(&ty, stride)]));
            }
            _ => return self.settled_hint(value).map(Spelling::copy),
        };
        args.push(self.integer(&Type::Int(32), index.into()));
        Some(Spelling::new(op, flags, args))
    }

    /// As whatever the instruction does.
    fn unnamed(&mut self, value: Value) -> Option<Spelling> {
        let (context, inst) = (self.context, self.body.inst(value));
        let effects = context.effects(self.body, inst);
        let has_identity = matches!(inst.opcode, Opcode::Alloca { .. })
            || matches!(&inst.opcode, Opcode::Call(site) if site.tail == Tail::Must)
            || matches!(self.body.ty(value), Type::Other(_) | Type::Void)
            || context.module.as_op(self.body, inst).is_some_and(|found| found.0 == Op::ThreadLocal)
            || context.with_overflow(self.body, value).is_some()
            || inst.flags.contains(Flags::ADDRESS_ONLY);
        if effects.reads || !effects.is_removable() || has_identity || context.is_never_merged(self.body, inst) {
            return None;
        }
        let is_unique = match inst.opcode {
            Opcode::Op(op) => op == Op::Freeze || op.effect() == Effect::Traps,
            ref opcode => matches!(opcode, Opcode::Call(_)),
        };
        let (flags, args) = (inst.flags, inst.args.clone());
        Some(Spelling { kind: Kind::Instruction(self.template(value)), flags, args, is_unique, is_copy: false })
    }

    /// The type of an offset from a pointer, if that has all of the pointer's bits.
    pub(super) fn index_type(&mut self, pointer: Value) -> Option<Type> {
        let Scalar::Ptr(space) = self.ty(pointer).scalar else { return None };
        let layout = &self.context.module.layout;
        let bits = layout.index_bits(space.into());
        (bits == layout.pointer_bits(space.into())).then(|| self.body.ty(pointer).with_scalar(Type::Int(bits)))
    }

    /// Offers a `getelementptr` that is no one `gep` as several, which rules can take apart.
    pub(super) fn offer_steps(&mut self, value: Value, class: Id) -> Option<()> {
        let (steps, ty) = (gep_steps(&self.context.module.layout, self.body, value)?, self.ty(value));
        let (offset, inst) = (Ty::of(&self.index_type(value)?), self.body.inst(value));
        let (flags, mut pointer) = (inst.flags, self.operand(inst.args[0]));
        (self.flow.graph.facts(pointer).ty == ty).then_some(())?;
        for step in steps {
            let (mut index, stride) = match step {
                Step::Bytes(bytes) => (self.flow.graph.add(Node::constant(offset, bytes as u128)), 1),
                Step::Scaled(index, stride) => (self.operand(index), stride),
            };
            let graph = &mut self.flow.graph;
            let own = Some(graph.facts(index).ty).filter(|own| own.lanes == ty.lanes && own.scalar.has_bits())?;
            if own != offset {
                let op = if own.bits() < offset.bits() { Op::SExt } else { Op::Trunc };
                index = graph.add(Node::op(op, Flags::empty(), offset, [index]));
            }
            let stride = graph.add(Node::constant(offset, stride as u128));
            pointer = graph.add(Node::op(Op::Gep, flags, ty, [pointer, index, stride]));
        }
        self.flow.graph.refine(class, pointer).then_some(())
    }
}
