//! Machine instructions in SSA form. Selection makes them, and placement and scheduling arrange them.

use smallvec::SmallVec;

use crate::ir::{Block, Reg};
use crate::rewrite::dataflow::Position;
use crate::rewrite::node::{Address, Scalar};
use crate::support::arena::{Arena, key};
use crate::support::diagnostic::{Error, Result};
use crate::target::{AlternativeId, BankId, ConditionId, Instruction, InstructionId, Target};

key!(
    /// An instruction, and the virtual register that it defines.
    pub(crate) InstId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Described(InstructionId),
    /// The start of the function. Its extra results are the parameters.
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
    Address(Address),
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
    /// The bank of the register that it defines.
    pub bank: Option<BankId>,
    /// The type of its result, or for an instruction that `tests`, of what it tests.
    pub scalar: Scalar,
    /// Some user counts on the bits above its type.
    pub is_extended: bool,
    pub reads_memory: bool,
    pub extra_results: Vec<(InstId, Reg)>,
    pub pin: Pin,
    pub origins: SmallVec<[Origin; 1]>,
}

impl Inst {
    pub fn new(action: Action, pin: Pin) -> Self {
        let (args, origins) = Default::default();
        Self {
            action,
            args,
            bank: None,
            scalar: Scalar::Opaque,
            is_extended: false,
            reads_memory: false,
            extra_results: Vec::new(),
            pin,
            origins,
        }
    }

    pub fn described<'t>(&self, target: &'t Target) -> Option<&'t Instruction> {
        match self.action {
            Action::Described(id) => Some(&target.instructions[id]),
            _ => None,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = InstId> + Clone + '_ {
        self.args.iter().filter_map(Arg::value)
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

/// The instructions that extraction chose. One that is not in a skeleton comes after its operands in `insts`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cover {
    pub insts: Insts,
    pub phis: Arena<Block, Vec<InstId>>,
    /// Each ends in a terminator. A position's epoch counts these.
    pub skeleton: Arena<Block, Vec<InstId>>,
    pub entry: InstId,
}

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
        let form = insts[producer].described(target).and_then(|instruction| instruction.result);
        let scalar = if condition.is_some() { Scalar::BOOL } else { insts[producer].scalar };
        let Some((save, restore)) = form.and_then(|form| target.glue_copies(form, scalar)) else {
            return Err(Error::new(format!(
                "glue has to be kept in a register here, but {} has no way to save and restore it",
                target.name
            )));
        };
        let inst = |id: InstructionId, arg| Inst {
            args: smallvec::smallvec![arg],
            bank: target.instructions[id].out,
            scalar,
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
