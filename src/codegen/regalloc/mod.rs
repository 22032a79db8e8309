//! Takes [`Code`] and returns it [`Allocated`]: every operand has a place, and moves bring the values there.
//!
//! A move never writes glue, so it may stand between a producer and its readers.

mod check;
mod edges;
mod external;
mod greedy;
mod liveness;
mod redundant;
mod ties;

use smallvec::SmallVec;

use crate::codegen::isel::{Action, Arg, Context, Inst, InstId};
use crate::codegen::schedule::Code;
use crate::driver::Allocator;
use crate::ir::{Block, Reg};
use crate::support::arena::{Arena, Key};
use crate::support::diagnostic::Result;
use crate::target::{BankId, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Register(Reg),
    /// At this offset in the frame's spill area.
    Spill(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The places are those of its register arguments in order, then `out`, then its temporaries. A jump has none.
    Inst(InstId, SmallVec<[Location; 4]>),
    /// At least one end is a register. If the value is known, only the bits that it has need to move.
    Move { bank: BankId, value: Option<InstId>, from: Location, to: Location },
}

pub(crate) struct Allocated {
    pub code: Code,
    pub steps: Arena<Block, Vec<Step>>,
    pub spill_bytes: u32,
    /// The block that sets up the frame. It is in no cycle, and no block that can run without it needs a frame.
    pub frame_start: Block,
}

/// `check` has the result checked by code that shares nothing with the allocator.
pub(crate) fn allocate(context: &Context<'_>, mut code: Code, allocator: Allocator, check: bool) -> Result<Allocated> {
    let live_in = liveness::live_in(context, &code);
    ties::choose(context, &mut code, &live_in);
    let mut allocated = match allocator {
        Allocator::Greedy => greedy::allocate(context, code, &live_in)?,
        Allocator::Regalloc2 => external::allocate(context, code, check)?,
    };
    if check && allocator == Allocator::Greedy {
        check::check(context, &allocated, &live_in)?;
    }
    edges::hoist(context, &mut allocated);
    redundant::remove(context, &mut allocated);
    Ok(allocated)
}

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Registers([u64; 3]);

impl Registers {
    fn contains(self, register: Reg) -> bool {
        self.0[register.index() / 64] >> (register.index() % 64) & 1 == 1
    }

    fn meets(self, other: Self) -> bool {
        (0..3).any(|word| self.0[word] & other.0[word] != 0)
    }

    fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl FromIterator<Reg> for Registers {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|register| set.0[register.index() / 64] |= 1 << (register.index() % 64));
        set
    }
}

/// The registers that an instruction changes, beside those of its results and temporaries.
fn clobbers<'a>(target: &'a Target, inst: &Inst) -> impl Iterator<Item = Reg> + use<'a> {
    let instruction = inst.described(target);
    let volatile = instruction.is_some_and(|instruction| instruction.calls).then_some(&target.volatile);
    instruction.map(|instruction| &instruction.clobbers).into_iter().chain(volatile).flatten().copied()
}

impl Step {
    /// The places that it reads, and those that it writes with a value.
    pub fn places(&self, code: &Code) -> (SmallVec<[Location; 4]>, SmallVec<[Location; 4]>) {
        match self {
            &Self::Move { from, to, .. } => (smallvec::smallvec![from], smallvec::smallvec![to]),
            Self::Inst(id, places) => {
                let inst = &code.insts[*id];
                let args =
                    if inst.action == Action::Jump { 0 } else { inst.args.iter().filter_map(Arg::register).count() };
                let extra = inst.extra_results.iter().map(|&(_, register)| Location::Register(register));
                (places[..args].into(), places[args..].iter().copied().chain(extra).collect())
            }
        }
    }
}

impl Location {
    pub fn register(self) -> Option<Reg> {
        match self {
            Self::Register(register) => Some(register),
            Self::Spill(_) => None,
        }
    }
}
