//! The instructions of a description, and the operands that they are written in.

use std::ops::RangeInclusive;

use super::{AlternativeId, ConditionId, FormId, InstructionId, OperandId, Reach, RegClassId, Template};
use crate::ir::Reg;
use crate::rewrite::node::summary::Kinds;
use crate::rewrite::node::{Address, Binding};
use crate::rewrite::rules::{Pattern, Term};

/// A pattern with its text and its price: an instruction, or one alternative of an operand.
///
/// Its fields are the pattern's variables and then its values.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub pattern: Pattern,
    /// Which of the target's sources the pattern's spans are in.
    pub source: usize,
    /// One for each of the pattern's variables.
    pub roles: Vec<Role>,
    /// What its `where` clause computes.
    pub values: Vec<Term>,
    pub text: Template,
    /// In units of one simple instruction.
    pub cost: f32,
    pub bytes: u32,
    pub latency: u32,
    /// The register fields that a spill slot may stand in.
    pub spillable: Vec<usize>,
    /// The offsets that its text can hold for a slot.
    pub reach: Reach,
    /// For an alternative that is a condition, the one whose text has the opposite sense. No operand lists that.
    pub negation: Option<AlternativeId>,
}

impl Entry {
    /// The role of the variable that is all of its pattern.
    pub fn sole_role(&self) -> Option<Role> {
        self.pattern.root.var().map(|var| self.roles[var])
    }
}

/// What a pattern's variable stands for in the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Form(FormId),
    Operand(OperandId),
    Constant,
    Address(AddressRole),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressRole {
    Local,
    Symbol,
    Slot,
    StaticTls,
    DynamicTls,
}

impl AddressRole {
    pub const NAMED: [(&str, Self); 5] = [
        ("local", Self::Local),
        ("symbol", Self::Symbol),
        ("slot", Self::Slot),
        ("static_tls", Self::StaticTls),
        ("dynamic_tls", Self::DynamicTls),
    ];

    pub fn of(address: Address) -> Self {
        match address {
            Address::Symbol(_, Binding::Local) | Address::Table(_) => Self::Local,
            Address::Symbol(_, Binding::Preemptible) => Self::Symbol,
            Address::Symbol(_, Binding::StaticTls) => Self::StaticTls,
            Address::Symbol(_, Binding::DynamicTls) => Self::DynamicTls,
            Address::Slot(_) | Address::Arguments(_) => Self::Slot,
        }
    }
}

/// A named choice of patterns, such as an addressing mode. It may use operands that come before it, to any depth.
#[derive(Clone, Debug, Default)]
pub(crate) struct Operand {
    pub name: String,
    pub alternatives: Vec<AlternativeId>,
    /// The form of its first alternative that is just a register, and the kinds of e-node that the others can match.
    pub register: Option<FormId>,
    pub others: Kinds,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub name: String,
    pub entry: Entry,
    /// How many bits the widest vector in a match may have. Without this, it matches scalars only.
    pub widest: Option<RangeInclusive<u32>>,
    /// An effect has none.
    pub result: Option<FormId>,
    /// If its pattern is an `also`, the form of the second part. In a register, that is its first temporary.
    pub second: Option<FormId>,
    /// It emits nothing: the register of this field already holds the result.
    pub alias: Option<usize>,
    /// The register class of the register that its text calls `out`. That is its result, unless the result is glue or
    /// an effect.
    pub out: Option<RegClassId>,
    pub fixed_out: Option<Reg>,
    /// `out` is the register of this field.
    pub tied: Option<usize>,
    /// The text to use where `out` need not be the tied field's register. It writes no glue.
    pub untied: Option<Template>,
    /// The field that may trade places with the tied one. A select then negates its condition.
    pub swaps: Option<usize>,
    /// It may overwrite its tied operand in a spill slot.
    pub updates_spill: bool,
    /// The text to use when an operand is a spill slot, if that is another.
    pub spilled: Option<Template>,
    pub fixed: Vec<(usize, Reg)>,
    pub temps: Vec<RegClassId>,
    pub clobbers: Vec<Reg>,
    /// It writes registers before it has read all its operands.
    pub is_early: bool,
    /// It is shorter if `out` is the register of its first operand.
    pub is_compressible: bool,
    /// It changes every register that the convention does not preserve, and needs an aligned stack.
    pub calls: bool,
    /// One bit for each glue register that it writes.
    pub writes: u32,
    /// The condition under which the `i1` that it leaves in glue is true.
    pub gives: Option<ConditionId>,
    /// It does nothing but compare this field with zero.
    pub tests: Option<usize>,
    /// The conditions that it leaves as an instruction that `tests` its result would.
    pub sets: Vec<ConditionId>,
    /// For a branch, the text that jumps if its condition is false.
    pub inverse: Option<Template>,
    /// If it writes glue and another instruction has the same text, the first that has it.
    pub twins: Option<InstructionId>,
    /// The operations at the roots of those with which it can become one.
    pub twin_roots: Kinds,
    /// For a select that branches, what it costs when the branch goes the less likely way.
    pub mispredict: u32,
    /// How many bytes away a branch's target may be.
    pub range: Option<u32>,
}

impl Instruction {
    /// Whether it does all that `other` does beside its result: set conditions, or come free with a twin, in a function
    /// that has these operations.
    pub fn also_serves(&self, other: &Self, operations: Kinds) -> bool {
        (other.twin_roots & operations == 0 || self.twins == other.twins)
            && other.sets.iter().all(|it| self.sets.contains(it))
    }
}
