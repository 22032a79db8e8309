//! Machine instructions and their operands.

use smallvec::SmallVec;

use crate::ir::{Block, MetadataId, Reg, Value};
use crate::rewrite::node::Position;
use crate::rewrite::node::{Address, Ty, signed};
use crate::support::arena::{Arena, key};
use crate::target::{AlternativeId, ConditionId, Instruction, InstructionId, RegClassId, Target, Template, TextId};

key!(
    /// An instruction, and the virtual register that it defines.
    pub(crate) InstId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Described(InstructionId),
    /// The start of the function, or of a successor of a call. Its extra results are what arrives there in registers.
    Entry,
    /// One of this instruction's extra results. No block lists it.
    ResultOf(InstId),
    Phi,
    /// A register whose contents do not matter.
    Undefined,
    /// Its arguments are for the successor's phis.
    Jump,
    Return,
    Unreachable,
    /// From its first place to its second, of which at least one is a register. It writes no glue.
    Move(TextId),
    /// Sets up the frame. Where there is one, a return or a tail call stands for the epilogue too.
    Prologue,
    /// The variant with this index of a text that the description names. Its places are `from`, `to` and `high`, and
    /// its argument is `base` and `offset`.
    Text(TextId, u32),
    Cfi(Cfi),
}

/// A row of the unwind table, as the assembler's directive of the same name states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cfi {
    DefCfa(Reg, i32),
    DefCfaOffset(i32),
    Offset(Reg, i32),
    Restore(Reg),
    RememberState,
    RestoreState,
}

/// Which of an instruction's texts is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    #[default]
    Plain,
    /// Its result need not be in its tied operand's register.
    Untied,
    /// A branch that is taken if its condition is false.
    Inverse,
    /// A jump that goes anywhere.
    Far,
    /// A jump or a return that gets there by going on.
    Silent,
    /// Only what it says to the unwind table.
    UnwindOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    Register(Reg),
    /// At this offset in the frame's spill area.
    Spill(u32),
}

impl Location {
    pub fn register(self) -> Option<Reg> {
        match self {
            Self::Register(register) => Some(register),
            Self::Spill(_) => None,
        }
    }
}

/// One field of an instruction or of an operand in it. `V` names a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arg<V = InstId> {
    Value(V),
    Fixed(V, Reg),
    /// What the producer leaves in glue, and the condition under which that is true.
    Glue(V, Option<ConditionId>),
    /// The halves of a constant, and its width.
    Number([u64; 2], u8),
    /// A constant vector, by its place among the function's.
    Pooled(u32),
    Address(Address),
    /// A stack slot that has its place, as a register and an offset.
    Frame(Reg, i64),
    /// An operand's alternative. Its fields start at this index among the same arguments.
    Nested(AlternativeId, u8),
}

impl<V: Copy> Arg<V> {
    /// The value that it reads from a register.
    pub fn register(&self) -> Option<V> {
        match *self {
            Self::Value(value) | Self::Fixed(value, _) => Some(value),
            _ => None,
        }
    }

    /// The value that it reads, from a register or from glue.
    pub fn value(&self) -> Option<V> {
        match *self {
            Self::Glue(value, _) => Some(value),
            _ => self.register(),
        }
    }

    pub fn value_mut(&mut self) -> Option<&mut V> {
        match self {
            Self::Value(value) | Self::Fixed(value, _) | Self::Glue(value, _) => Some(value),
            _ => None,
        }
    }
}

/// Where an instruction may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pin {
    /// Anywhere that this position reaches and that has its operands. It may be repeated.
    After(Position),
    /// It reads memory, so it runs once, at this position.
    At(Position),
    /// In the skeleton of this block.
    Skeleton(Block),
    /// It reads nothing, so each user may have a copy of its own.
    Constant,
}

/// A place where the input computed a value: a block, and an index into its instructions.
pub(crate) type Origin = (Block, u32);

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub action: Action,
    /// A described instruction's own fields, then those of its nested operands, then a call's arguments.
    pub args: SmallVec<[Arg; 3]>,
    /// The register class of the register that it defines.
    pub reg_class: Option<RegClassId>,
    /// The type of its result, or for an instruction that `tests`, of what it tests.
    pub ty: Ty,
    /// Some user counts on the bits above its type.
    pub is_extended: bool,
    pub reads_memory: bool,
    pub extra_results: Vec<(InstId, Reg)>,
    /// A further result, which is in the register of its first temporary.
    pub second: Option<InstId>,
    pub pin: Pin,
    pub origins: SmallVec<[Origin; 1]>,
    /// Where in the user's source it comes from.
    pub source: SourceLocation,
    /// The call or the inline assembly of the legalized function that it carries out. Its copies have the same.
    pub call: Option<Value>,
    /// After register allocation: the places of its register arguments in order, then `out`, then its temporaries.
    pub places: SmallVec<[Location; 4]>,
    pub variant: Variant,
}

/// A `DILocation`, if the input has one.
pub(crate) type SourceLocation = Option<MetadataId>;

impl Inst {
    pub fn new(action: Action, pin: Pin) -> Self {
        let (args, origins, source, call, places, variant) = Default::default();
        Self {
            action,
            args,
            reg_class: None,
            ty: Ty::OPAQUE,
            is_extended: false,
            reads_memory: false,
            extra_results: Vec::new(),
            second: None,
            pin,
            origins,
            source,
            call,
            places,
            variant,
        }
    }

    pub fn described<'t>(&self, target: &'t Target) -> Option<&'t Instruction> {
        match self.action {
            Action::Described(id) => Some(&target.instructions[id]),
            _ => None,
        }
    }

    /// The text that it prints, unless it is inline assembly. For a move, that is the text for a near spill slot.
    pub fn template<'t>(&self, target: &'t Target) -> Option<&'t Template> {
        let named = |name| target.text(name).map(|text| &target.texts[text][0].0);
        match (self.action, self.variant) {
            (_, Variant::Silent) => None,
            (Action::Described(id), Variant::Untied) => target.instructions[id].untied.as_ref(),
            (Action::Described(id), Variant::Inverse) => target.instructions[id].inverse.as_ref(),
            (Action::Described(id), _) => {
                let is_spilled = |_: &_| self.places.iter().any(|place| place.register().is_none());
                target.instructions[id]
                    .spilled
                    .as_ref()
                    .filter(is_spilled)
                    .or(Some(&target.instructions[id].entry.text))
            }
            (Action::Jump, Variant::Far) => named("far_jump").or_else(|| named("jump")),
            (Action::Jump, _) => named("jump"),
            (Action::Return, _) => named("return"),
            (Action::Move(text), _) => Some(&target.texts[text][0].0),
            (Action::Text(text, variant), _) => Some(&target.texts[text][variant as usize].0),
            _ => None,
        }
    }

    /// The constant in the field that a hole of its text adds.
    pub fn addend(&self, field: Option<usize>) -> i64 {
        match field.map(|field| self.args[field]) {
            Some(Arg::Number([low, _], width)) => signed(low.into(), width.into()) as i64,
            _ => 0,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = InstId> + Clone + '_ {
        self.args.iter().filter_map(Arg::value)
    }

    /// Its results beside its own.
    pub fn other_results(&self) -> impl Iterator<Item = InstId> + '_ {
        self.extra_results.iter().map(|result| result.0).chain(self.second)
    }

    /// Whether it reads a field from the register that it overwrites. Any field with the tied one's value can.
    pub fn reads_from_out(&self, instruction: &Instruction, field: usize) -> bool {
        let may_share = !instruction.is_early && !instruction.updates_spill && instruction.temps.is_empty();
        instruction.tied.is_some_and(|tied| tied == field || may_share && self.args[tied] == self.args[field])
    }

    pub fn is_repeatable(&self) -> bool {
        matches!(self.pin, Pin::After(_) | Pin::Constant) && self.extra_results.is_empty()
    }

    /// Makes it take from `new` the glue that it takes from `old`.
    pub fn replace_glue(&mut self, old: InstId, new: InstId) {
        for arg in &mut self.args {
            if let Arg::Glue(producer, _) = arg
                && *producer == old
            {
                *producer = new;
            }
        }
    }

    /// Makes it read `new` wherever it reads `old`.
    pub fn replace(&mut self, old: InstId, new: InstId) {
        self.args.iter_mut().filter_map(Arg::value_mut).filter(|value| **value == old).for_each(|value| *value = new);
    }
}

pub(crate) type Insts = Arena<InstId, Inst>;
