//! What a description says about inline assembly.

use crate::ir::Reg;
use crate::support::arena::{Arena, Map};

/// A target that has no constraints has no inline assembly.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assembler {
    pub registers: Arena<Reg, RegisterTraits>,
    /// Every name that a constraint may give a register, in lower case.
    pub names: Map<String, Reg>,
    pub constraints: Map<String, Vec<Choice>>,
    /// How an operand is written under each modifier. The first spelling that is wide enough counts.
    pub spellings: Map<(Option<char>, Spelled), Vec<Spelling>>,
    pub second_dialect: Option<Dialect>,
    /// The text and the constraints that stand for an intrinsic, or for an operation on `x86_fp80`.
    pub builtins: Map<String, (String, String)>,
    /// Where the caller's frame pointer is saved, from this function's. The return address is in the next word.
    pub frame_record: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterTraits {
    pub is_float: bool,
    pub bits: u32,
    pub duty: Duty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Volatile,
    CalleeSaved,
    /// Like a callee-saved register, in the functions that have no frame pointer.
    FramePointer,
    Link,
    /// No value is ever allocated to it.
    Reserved,
}

/// One thing that a constraint allows.
#[derive(Clone, Debug)]
pub(crate) enum Choice {
    Registers(Vec<Reg>),
    /// An output that this text takes from the flags into one of the registers, as `$0`.
    Flag(Vec<Reg>, String),
    /// At this depth of the floating-point stack, or at any.
    Stacked(Option<usize>),
    /// In memory, at a register plus an offset between these.
    Memory(i128, i128),
    Between(i128, i128),
    /// A number that only the assembler can judge, so any other choice goes first.
    Encodable,
    Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spelled {
    Register(Reg),
    Stacked,
    Number,
    /// The number 0, where it is not written like the others.
    Zero,
    Symbol,
    /// At the address in a register.
    Memory,
    /// At a register plus an offset.
    Displaced,
    /// In a global that is near the code. Without this spelling, the address goes into a register.
    Global,
    /// In the frame. Without this spelling, the address goes into a register.
    Slot,
}

#[derive(Clone, Debug)]
pub(crate) struct Spelling {
    pub most_bits: u32,
    /// For each dialect. The holes are `{value}`, `{negated}`, `{base}` and `{offset}`.
    pub texts: [String; 2],
}

impl Assembler {
    pub fn spelling(&self, what: Spelled, modifier: Option<char>, bits: u32) -> Option<&Spelling> {
        self.spellings.get(&(modifier, what))?.iter().find(|it| bits <= it.most_bits)
    }
}

/// What LLVM calls `inteldialect`.
#[derive(Clone, Debug)]
pub(crate) struct Dialect {
    pub enter: String,
    pub leave: String,
}
