//! glair's own allocator: priority-based colouring with eviction, in the manner of LLVM's greedy allocator.
//!
//! Values that phis and tied operands connect are merged into webs. A web starts as one live range. A live range that
//! gets no register is split along a minimum cut, weighed by block frequency, into a part that fits a register and a
//! rest; what is left in the end lives in the web's spill slot. Moves are added last, wherever a value changes its
//! place.

mod assign;
mod cut;
mod lifetimes;
mod live_ranges;
mod matrix;
mod moves;
mod resolve;
mod split;
mod wrap;

use super::Allocated;
use super::liveness::Liveness;
use crate::codegen::context::Context;
use crate::codegen::mir::Function;
use crate::ir::Block;
use crate::support::diagnostic::Result;

pub(super) fn allocate(context: &Context<'_>, mut code: Function, liveness: &Liveness) -> Result<Allocated> {
    let mut lifetimes = lifetimes::Lifetimes::new(context, &mut code, liveness);
    let frame_start = wrap::frame_start(context, &code, &lifetimes);
    let (webs, live_ranges) = live_ranges::coalesce(context, &code, liveness, &mut lifetimes);
    let mut assignment = assign::Assignment::new(context, &lifetimes, frame_start, webs, live_ranges);
    assignment.run()?;
    let (steps, spill_bytes) = resolve::resolve(&code, liveness, &assignment);
    let mut allocated = Allocated { code: Function { spill_bytes, frame_start, ..code }, steps };
    if wrap::spills_outside(context, &allocated) {
        allocated.code.frame_start = Block::default();
    }
    Ok(allocated)
}
