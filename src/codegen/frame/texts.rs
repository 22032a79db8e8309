//! Makes instructions of the texts that a description names, for what no pattern selects.

use crate::codegen::mir::{Action, Arg, Cfi, Inst, Location, Pin};
use crate::ir::Reg;
use crate::target::{Reach, Target, TextId};

/// A list of instructions that grows.
pub(super) struct Texts<'a> {
    target: &'a Target,
    pub insts: Vec<Inst>,
}

impl<'a> Texts<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, insts: Vec::new() }
    }

    /// `registers` fill the holes `from`, `to` and `high`. An offset that is out of reach goes into the scratch
    /// register.
    pub fn push(&mut self, text: Option<TextId>, registers: &[Reg], address: Option<(Reg, i64)>) {
        let Some(text) = text else { return };
        let variants = &self.target.texts[text];
        let variant = address.and_then(|(_, offset)| variants.iter().position(|(_, reach)| reach.holds(offset)));
        let (template, reach) = &variants[variant.unwrap_or(0)];
        let address = address.map(|address| self.rebase(address, reach));
        if !template.parts.is_empty() {
            self.insts.push(Inst {
                places: registers.iter().copied().map(Location::Register).collect(),
                args: address.map(|(base, offset)| Arg::Frame(base, offset)).into_iter().collect(),
                ..Inst::new(Action::Text(text, variant.unwrap_or(0) as u32), Pin::Constant)
            });
        }
    }

    /// The same address with an offset that is in reach.
    pub fn rebase(&mut self, (base, offset): (Reg, i64), reach: &Reach) -> (Reg, i64) {
        if reach.holds(offset) {
            return (base, offset);
        }
        let (scratch, excess) =
            (self.target.stack.scratch.expect("a reach comes with a scratch"), reach.excess(offset));
        self.add(scratch, base, excess);
        (scratch, offset - excess)
    }

    pub fn cfi(&mut self, cfi: Cfi) {
        self.insts.push(Inst::new(Action::Cfi(cfi), Pin::Constant));
    }

    pub fn plain(&mut self, name: &str) {
        self.push(self.target.text(name), &[], None);
    }

    pub fn copy(&mut self, from: Reg, to: Reg) {
        self.push(self.target.text_for("move", to), &[from, to], None);
    }

    pub fn spill(&mut self, from: Reg, address: (Reg, i64)) {
        self.push(self.target.text_for("spill", from), &[from], Some(address));
    }

    pub fn reload(&mut self, address: (Reg, i64), to: Reg) {
        self.push(self.target.text_for("reload", to), &[to, to], Some(address));
    }

    /// It may write glue.
    pub fn add(&mut self, to: Reg, base: Reg, offset: i64) {
        let in_place = self.target.text("add_in_place").filter(|_| to == base);
        self.push(in_place.or_else(|| self.target.text("add")), &[to, to], Some((base, offset)));
    }

    pub fn move_stack_pointer(&mut self, bytes: i64) {
        if bytes != 0 {
            self.add(self.target.stack.pointer, self.target.stack.pointer, bytes);
        }
    }

    /// The text `push` or `pop`, or that for a pair if there is a `high` register.
    pub fn stack(&mut self, kind: &str, low: Reg, high: Option<Reg>) {
        let text = self.target.text_for(&[kind, if high.is_some() { "_pair" } else { "" }].concat(), low);
        self.push(text, &[low, low, high.unwrap_or(low)], None);
    }
}
