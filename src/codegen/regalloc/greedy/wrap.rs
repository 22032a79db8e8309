//! Shrink-wrapping: finds the last block before which the function can do without its frame.
//!
//! The allocator then keeps callee-saved registers out of the blocks that this one does not dominate, so early exits
//! save and restore nothing.

use super::lifetimes::{Lifetimes, STEP};
use crate::codegen::context::Context;
use crate::codegen::mir::{Arg, Exit, Function, InstId};
use crate::codegen::regalloc::{Allocated, Location};
use crate::ir::Block;
use crate::rewrite::node::Address;
use crate::support::arena::Arena;

/// The frame has to be skipped at least this often.
const LEAST_GAIN: f32 = 0.1;
/// Blocks that run both with and without the frame are written twice. They may have this many instructions in all.
const MOST_SHARED: usize = 8;

pub(super) fn frame_start(context: &Context<'_>, code: &Function, lifetimes: &Lifetimes) -> Block {
    let (cfg, entry) = (&context.cfg, Block::default());
    let is_always_needed = context.has_frame_pointer
        || context.legal.settings.signs_leaves
        || context.legal.saves_all
        || !context.target.stack.also_callee_saved.is_empty();
    if is_always_needed || context.target.is_structured || !code.addressed.is_empty() {
        return entry;
    }
    let is_crowded = crowded_blocks(context, code, lifetimes);
    let needy = cfg.order.iter().copied().filter(|&block| {
        is_crowded[block] || code.blocks[block].insts.iter().any(|&id| needs_frame(context, code, id))
    });
    let latest = needy.reduce(|a, b| if cfg.dominates(a, b) { a } else { cfg.common_dominator(a, b) });
    let options = std::iter::successors(latest, |&block| cfg.immediate_dominator(block));
    let mut options = options.filter(|&block| context.loops.depth[block] == 0).take(4);
    options
        .find(|&block| context.frequency(block) < 1.0 - LEAST_GAIN && shares_little(context, code, block))
        .unwrap_or(entry)
}

fn needs_frame(context: &Context<'_>, code: &Function, id: InstId) -> bool {
    let (inst, target) = (&code.insts[id], context.target);
    let is_callee_saved = |register| target.stack.callee_saved.contains(register);
    inst.described(target).is_some_and(|instruction| {
        instruction.calls || instruction.clobbers.iter().chain(&instruction.fixed_out).any(is_callee_saved)
    }) || inst.extra_results.iter().any(|(_, register)| is_callee_saved(register))
        || inst.args.iter().any(|arg| match arg {
            Arg::Fixed(_, register) => is_callee_saved(register),
            _ => matches!(arg, Arg::Address(Address::Slot(_) | Address::Arguments(_))),
        })
}

/// The blocks in which the live values of some register class would fill its volatile registers.
fn crowded_blocks(context: &Context<'_>, code: &Function, lifetimes: &Lifetimes) -> Arena<Block, bool> {
    let target = context.target;
    let mut is_crowded = Arena::filled(false, code.blocks.len());
    for reg_class in target.reg_classes.keys() {
        let room = target
            .allocatable(reg_class, context.legal.settings.reserves_frame_pointer)
            .iter()
            .filter(|register| !target.stack.callee_saved.contains(register))
            .count();
        let mut changes = vec![0i32; lifetimes.end() as usize + 1];
        for segment in lifetimes
            .values
            .iter()
            .filter(|&(id, _)| code.insts[id].reg_class == Some(reg_class))
            .flat_map(|(_, life)| &life.segments)
        {
            changes[segment.start as usize] += 1;
            changes[segment.end as usize] -= 1;
        }
        let mut live = 0;
        for (changes, &(block, _)) in changes.chunks(STEP as usize).zip(&lifetimes.steps) {
            live += changes.iter().sum::<i32>();
            is_crowded[block] |= live > 0 && live >= room as i32;
        }
    }
    is_crowded
}

/// Whether little code follows the blocks that `start` dominates, and none of it leads back to them.
fn shares_little(context: &Context<'_>, code: &Function, start: Block) -> bool {
    let cfg = &context.cfg;
    let (mut pending, mut size) = (vec![start], 0);
    let mut is_seen = Arena::filled(false, code.blocks.len());
    while let Some(block) = pending.pop() {
        if !cfg.dominates(start, block) {
            size += code.blocks[block].insts.len();
            let is_unique = |&id: &InstId| context.assembly(&code.insts[id]).is_some_and(|assembly| assembly.is_unique);
            if size > MOST_SHARED
                || code.blocks[block].insts.iter().any(is_unique)
                || code.blocks[block].exit == Exit::Table
            {
                return false;
            }
        }
        pending.extend(cfg.successors[block].iter().filter(|&&next| !std::mem::replace(&mut is_seen[next], true)));
    }
    !is_seen[start]
}

/// Whether a block that runs without the frame has come to need it after all.
pub(super) fn spills_outside(context: &Context<'_>, allocated: &Allocated) -> bool {
    let outside = context.cfg.order.iter().filter(|&&block| !context.cfg.dominates(allocated.code.frame_start, block));
    let places = outside.flat_map(|&block| &allocated.steps[block]).map(|step| step.places(&allocated.code));
    places.flat_map(|(reads, writes)| reads.into_iter().chain(writes)).any(|place| match place {
        Location::Register(register) => context.target.stack.callee_saved.contains(&register),
        Location::Spill(_) => true,
    })
}
