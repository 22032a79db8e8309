//! Keeps glue in a register.

use super::{Action, Arg, Inst, InstId, Insts, Pin};
use crate::rewrite::node::Position;
use crate::rewrite::node::{Scalar, Ty};
use crate::support::diagnostic::{Error, Result};
use crate::target::{ConditionId, InstructionId, Target};

/// A glue value that is kept in a register, because its producer cannot be repeated.
pub(crate) struct GlueCopy {
    /// Reads the glue.
    pub saved: InstId,
    /// Writes it anew. Each copy of this one serves the readers that [`GlueCopy::redirect`] hands to it.
    pub restore: Inst,
    condition: Option<ConditionId>,
}

impl GlueCopy {
    /// Adds the instruction that saves what `reader` takes from `producer`.
    pub fn new(insts: &mut Insts, target: &Target, producer: InstId, reader: InstId) -> Result<Self> {
        let condition = insts[reader].args.iter().find_map(|arg| match *arg {
            Arg::Glue(from, condition) if from == producer => condition,
            _ => None,
        });
        let form = insts[producer].described(target).and_then(|instruction| instruction.second.or(instruction.result));
        let ty = if condition.is_some() { Ty::scalar(Scalar::BOOL) } else { insts[producer].ty };
        let Some((save, restore)) = form.and_then(|form| target.glue_copies(form, ty)) else {
            return Err(Error::new(format!(
                "glue has to be kept in a register here, but {} has no way to save and restore it",
                target.name
            )));
        };
        let source = insts[reader].source;
        let inst = |id: InstructionId, arg| Inst {
            args: smallvec::smallvec![arg],
            reg_class: target.instructions[id].out,
            ty,
            source,
            ..Inst::new(Action::Described(id), Pin::After(Position::default()))
        };
        let saved = insts.push(inst(save, Arg::Glue(producer, condition)));
        Ok(Self { saved, restore: inst(restore, Arg::Value(saved)), condition: target.instructions[restore].gives })
    }

    /// Makes a reader take from `restored` what it took from `producer`.
    pub fn redirect(&self, reader: &mut Inst, producer: InstId, restored: InstId) {
        for arg in reader.args.iter_mut().filter(|arg| matches!(arg, Arg::Glue(from, _) if *from == producer)) {
            *arg = Arg::Glue(restored, self.condition);
        }
    }
}
