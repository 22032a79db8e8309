//! Picks a register for each operand of a statement, so that the allocator sees it as a call.

use crate::ir::Reg;
use crate::support::diagnostic::{Error, Result};
use crate::target::assembler::{Assembler, Duty};

/// When an operand occupies its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Span {
    Input,
    Output,
    /// An early clobber, or an output with an input tied to it.
    Whole,
}

pub(super) struct Picker<'a> {
    assembler: &'a Assembler,
    clobbered: &'a [Reg],
    taken: Vec<(Reg, Span)>,
}

impl<'a> Picker<'a> {
    pub fn new(assembler: &'a Assembler, clobbered: &'a [Reg]) -> Self {
        Self { assembler, clobbered, taken: Vec::new() }
    }

    /// Operands with fewer choices have to ask first. An input and an output share a register only if they must.
    pub fn pick(&mut self, choices: &[Reg], span: Span) -> Result<Reg> {
        let duty = |register: Reg| self.assembler.registers[register].duty;
        let holders = |register: Reg| self.taken.iter().filter(move |taken| taken.0 == register).map(|taken| taken.1);
        let is_free = |&register: &Reg| {
            matches!(duty(register), Duty::Volatile | Duty::CalleeSaved)
                && !self.clobbered.contains(&register)
                && holders(register).all(|other| other != span && other != Span::Whole && span != Span::Whole)
        };
        let price = |&register: &Reg| (holders(register).count(), duty(register) == Duty::CalleeSaved);
        let register = match choices {
            &[named] => named,
            _ => choices.iter().copied().filter(is_free).min_by_key(price).ok_or_else(exhausted)?,
        };
        self.taken.push((register, span));
        Ok(register)
    }

    /// The register in which the allocator hands over what the text has in `register`.
    pub fn proxy(&mut self, register: Reg) -> Result<Reg> {
        let registers = &self.assembler.registers;
        if !matches!(registers[register].duty, Duty::Link | Duty::Reserved) {
            return Ok(register);
        }
        let alike = registers.keys().filter(|&other| registers[other].is_float == registers[register].is_float);
        self.pick(&alike.collect::<Vec<_>>(), Span::Whole)
    }
}

pub(super) fn exhausted() -> Error {
    Error::new("inline assembly needs more registers than there are, or one register for two operands")
}
