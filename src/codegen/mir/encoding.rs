//! Compares allocated instructions by what the machine does, and not by the values that they stand for.

use std::hash::{Hash, Hasher};

use super::{Arg, Inst, InstId, Location};
use crate::codegen::context::Context;
use crate::ir::MachineCall;

/// Two instructions with equal encodings can stand for each other.
#[derive(Clone, Copy)]
pub(crate) struct Encoding<'a> {
    inst: &'a Inst,
    call: Option<&'a MachineCall>,
}

#[derive(PartialEq, Eq, Hash)]
enum Field {
    Place(Location),
    Other(Arg),
}

impl<'a> Encoding<'a> {
    pub fn of(context: &Context<'a>, inst: &'a Inst) -> Self {
        Self { inst, call: context.call(inst) }
    }

    /// A fixed register is part of the instruction or of the calling convention, and is left out.
    fn fields(self) -> impl Iterator<Item = Field> + 'a {
        let registers = self.inst.args.iter().filter(|arg| arg.register().is_some());
        let is_fixed = registers.map(|arg| matches!(arg, Arg::Fixed(..))).chain(std::iter::repeat(false));
        let places = self.inst.places.iter().zip(is_fixed).filter(|(_, is_fixed)| !is_fixed);
        let others = self.inst.args.iter().filter_map(|&arg| match arg {
            Arg::Value(_) | Arg::Fixed(..) => None,
            Arg::Glue(_, condition) => Some(Arg::Glue(InstId::default(), condition)),
            _ => Some(arg),
        });
        places.map(|(&place, _)| Field::Place(place)).chain(others.map(Field::Other))
    }
}

impl PartialEq for Encoding<'_> {
    fn eq(&self, other: &Self) -> bool {
        let head = |it: &Self| {
            (
                it.inst.action,
                it.inst.variant,
                it.call.map(|call| (&call.assembly, call.returns_twice, call.may_unwind, call.popped_bytes)),
            )
        };
        head(self) == head(other) && self.fields().eq(other.fields())
    }
}

impl Eq for Encoding<'_> {}

impl Hash for Encoding<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.inst.action.hash(state);
        self.fields().for_each(|field| field.hash(state));
    }
}
