//! Hands on what attributes and metadata say of a value, so that selection can use it.

use super::function::Lowering;
use super::scalar::Scalar;
use crate::ir::{Constant, Def, Inst, Op, Opcode, Promises, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::Ty;
use crate::support::arena::Key;

impl Lowering<'_> {
    /// `first` is the index of the first legal value that was made for the instruction.
    pub fn keep_promises(&self, value: Value, inst: &Inst, scalars: &[Scalar], first: usize) {
        let (ty, &[scalar]) = (self.source.ty(value), scalars) else { return };
        if scalar.is_wide() || scalar.value().index() < first {
            return;
        }
        let own = || Promises::default().with_metadata(self.module, inst, ty);
        match &inst.opcode {
            Opcode::Load(_) if !inst.metadata.is_empty() => self.promise(scalar, ty, &own()),
            Opcode::Call(site) => {
                let mut promises = own().with_attributes(&site.result_attributes, ty);
                if let Some(&Constant::Global(id)) = self.source.as_constant(inst.args[0])
                    && let Some(callee) = self.module.globals[id].as_function().filter(|it| it.signature.result == *ty)
                {
                    promises = promises.with_attributes(&callee.result_attributes, ty);
                }
                self.promise(scalar, ty, &promises);
            }
            Opcode::Op(Op::Select) => {
                if let Some(&[yes, no]) = self.weights(inst, 2).as_deref().filter(|it| it[0] + it[1] > 0.0) {
                    self.builder.draft().legal.rarities.insert(scalar.value(), yes.min(no) / (yes + no));
                }
            }
            _ => {}
        }
    }

    /// Only a value that comes from outside the graph takes a promise, since equal operations become one.
    pub fn promise(&self, scalar: Scalar, ty: &Type, promises: &Promises) {
        if !matches!(ty, Type::Int(_) | Type::Ptr(0)) || !self.builder.is_native(scalar.kind) {
            return;
        }
        let (legal, value) = (&mut self.builder.draft().legal, scalar.value());
        let has_arrived = |value: Value| match &legal.body.values[value].def {
            Def::Inst(inst) => matches!(inst.opcode, Opcode::CallResult(_)),
            def => matches!(def, Def::Param),
        };
        let is_its_own = has_arrived(value)
            || legal.body.as_inst(value).is_some_and(|inst| match inst.opcode {
                Opcode::Op(Op::Trunc) => has_arrived(inst.args[0]),
                ref opcode => matches!(opcode, Opcode::Load(_)),
            });
        let unknown = Facts::unknown(Ty::of(legal.body.ty(value)));
        let mut facts = unknown;
        facts.learn_promises(promises);
        facts.restrict_bits((promises.align.unwrap_or(1) - 1).into(), 0);
        if is_its_own && facts != unknown {
            legal.promises.insert(value, facts);
        }
    }
}
