//! Finds the vectors of which only the sum of all lanes matters, as that of a vectorized loop's accumulator.
//!
//! What is added to one may come in any lanes. So an instruction that adds neighbouring lanes can compute it.

use super::{Operand, Vector};
use crate::codegen::legalize::function::{Lowering, Survey};
use crate::codegen::legalize::shape::lanes;
use crate::ir::cfg::Cfg;
use crate::ir::{Body, Flags, Module, Op, Opcode, Value};
use crate::support::arena::{Map, Set};

/// The sums and phis whose only users are others of them and `llvm.vector.reduce.add`.
pub(in crate::codegen::legalize) fn summed(module: &Module, body: &Body, cfg: &Cfg, survey: &Survey) -> Set<Value> {
    // The survey has counted no use that is never reached, and so none may be counted here.
    if cfg.order.len() != body.blocks.len() {
        return Set::default();
    }
    let insts = body.blocks.values().flat_map(|block| &block.insts).map(|&value| body.inst(value));
    let reductions = insts.filter(|inst| module.intrinsic(body, inst) == Some("vector.reduce.add"));
    let mut pending: Vec<Value> = reductions.flat_map(|inst| inst.args.get(1).copied()).collect();
    let adds =
        |value: Value| body.as_inst(value).filter(|inst| matches!(inst.opcode, Opcode::Phi | Opcode::Op(Op::Add)));
    let mut uses = Map::<Value, u32>::default();
    while let Some(value) = pending.pop() {
        if let Some(inst) = adds(value).filter(|_| lanes(body.ty(value)).is_power_of_two()) {
            let count = uses.entry(value).or_default();
            *count += 1;
            pending.extend(inst.args.iter().filter(|_| *count == 1));
        }
    }
    pending.extend(uses.iter().filter(|&(&value, &count)| count != survey.uses[value]).map(|it| it.0));
    while let Some(value) = pending.pop() {
        if uses.remove(&value).is_some() {
            pending.extend(&body.inst(value).args);
        }
    }
    uses.into_keys().collect()
}

impl<'a> Lowering<'a> {
    /// An operand of such a sum.
    pub(super) fn summand(&self, value: Value, vector: &Vector<'a>) -> Vector<'a> {
        let op = self.source.as_inst(value).and_then(|inst| self.module.as_op(self.source, inst));
        let is_widened = matches!(op, Some((Op::Mul | Op::ZExt | Op::SExt | Op::Abs, ..))) && vector.kind.bits() > 8;
        if !is_widened || !vector.lanes.len().is_power_of_two() {
            return vector.clone();
        }
        let spread =
            self.builder.lanewise((Op::Summand, Flags::empty()), vector.kind, &[Operand::Vector(vector)], &|_| None);
        spread.unwrap_or_else(|| vector.clone())
    }
}
