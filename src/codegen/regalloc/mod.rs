//! Register allocation: gives each operand of a scheduled [`Function`] a place, and adds the moves that bring values
//! there.
//!
//! A move never writes glue, so it may stand between a producer and its readers.

mod check;
mod edges;
mod external;
mod greedy;
mod liveness;
mod redundant;
mod rewrite;
mod ties;

use smallvec::SmallVec;

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, Inst, InstId, Location};
use crate::driver::Allocator;
use crate::ir::{Block, Reg};
use crate::support::arena::{Arena, Key};
use crate::support::diagnostic::Result;
use crate::target::RegClassId;

/// An instruction or a move that still knows which values it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    /// The places are those of its register arguments in order, then `out`, then its temporaries. A jump has none.
    Inst(InstId, SmallVec<[Location; 4]>),
    /// At least one end is a register. If the value is known, only the bits that it has need to move.
    Move { reg_class: RegClassId, value: Option<InstId>, from: Location, to: Location },
}

/// What an allocator returns. [`rewrite`] puts the steps into the function.
struct Allocated {
    code: Function,
    steps: Arena<Block, Vec<Step>>,
}

/// `check` has the result checked by code that shares nothing with the allocator.
pub(crate) fn allocate(
    context: &Context<'_>,
    mut code: Function,
    allocator: Allocator,
    check: bool,
) -> Result<Function> {
    let liveness = liveness::Liveness::new(context, &code);
    ties::choose(context, &mut code, &liveness);
    let mut allocated = match allocator {
        Allocator::Greedy => greedy::allocate(context, code, &liveness)?,
        Allocator::Regalloc2 => external::allocate(context, code, check)?,
    };
    if check && allocator == Allocator::Greedy {
        check::check(context, &allocated, &liveness)?;
    }
    edges::hoist(context, &mut allocated);
    redundant::remove(context, &mut allocated);
    Ok(rewrite::rewrite(context, allocated))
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
fn clobbers<'a>(context: &'a Context<'a>, inst: &Inst) -> impl Iterator<Item = Reg> + use<'a> {
    let instruction = inst.described(context.target);
    let volatile = instruction.is_some_and(|instruction| instruction.calls).then_some(&context.volatile);
    instruction.map(|instruction| &instruction.clobbers).into_iter().chain(volatile).flatten().copied()
}

impl Step {
    /// The places that it reads, and those that it writes with a value.
    pub fn places(&self, code: &Function) -> (SmallVec<[Location; 4]>, SmallVec<[Location; 4]>) {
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
