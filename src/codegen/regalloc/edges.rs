//! Empties the blocks that split edges. A few moves cost less before the branch than behind it with a jump of their
//! own.

use super::{Allocated, Registers, Step, clobbers};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Exit};
use crate::ir::Block;
use crate::support::arena::Arena;

/// A jump's size, in the units of frequency.
const JUMP_BYTES: f32 = 0.12;
/// Some of the edges that have moves can fall through, and then need no jump.
const JUMP_PROBABILITY: f32 = 0.6;
const MOST_STEPS: usize = 4;

pub(super) fn hoist(context: &Context<'_>, allocated: &mut Allocated) {
    let cfg = &context.cfg;
    let mut live_in = live_registers(context, allocated);
    for &block in &cfg.order {
        let (Exit::Branch, &[first, second]) = (allocated.code.blocks[block].exit, &cfg.successors[block][..]) else {
            continue;
        };
        for (edge, other) in [(first, second), (second, first)] {
            let steps = &allocated.steps[edge];
            let Some((&Step::Inst(last, _), moves)) = steps.split_last() else { continue };
            let is_worth_it = moves.len() as f32 * context.frequency(other)
                <= JUMP_PROBABILITY * context.frequency(edge) + JUMP_BYTES;
            if allocated.code.insts[last].action != Action::Jump
                || !(1..=MOST_STEPS).contains(&moves.len())
                || edge == allocated.code.frame_start
                || !is_worth_it
            {
                continue;
            }
            if let Some(hoisted) = with_steps(context, allocated, block, moves, live_in[other]) {
                allocated.steps[block] = hoisted;
                allocated.steps[edge] = allocated.steps[edge].pop().into_iter().collect();
                live_in[edge] = live_in[cfg.successors[edge][0]];
            }
        }
    }
}

/// The steps of `block` with `moves` before its branch, if that changes nothing that is `live` on the other edge.
fn with_steps(
    context: &Context<'_>,
    allocated: &Allocated,
    block: Block,
    moves: &[Step],
    live: Registers,
) -> Option<Vec<Step>> {
    let code = &allocated.code;
    let mut steps = allocated.steps[block].clone();
    for step in moves {
        let mut at = steps.len() - 1;
        match step {
            Step::Move { from, to, .. } => drop(from.register().zip(to.register())?),
            Step::Inst(id, places) => {
                let inst = &code.insts[*id];
                if inst.operands().next().is_some()
                    || places.len() > 1
                    || places.first()?.register().is_none()
                    || !inst.is_repeatable()
                {
                    return None;
                }
                // A constant that writes glue goes before all that the branch's glue depends on.
                let mut reader = at;
                while inst.described(context.target).is_some_and(|instruction| instruction.writes != 0) && reader >= at
                {
                    if let Step::Inst(id, _) = steps[reader] {
                        for arg in &code.insts[id].args {
                            if let Arg::Glue(producer, _) = arg {
                                at = at.min(
                                    steps
                                        .iter()
                                        .rposition(|step| matches!(step, Step::Inst(id, _) if id == producer))?,
                                );
                            }
                        }
                    }
                    reader = reader.checked_sub(1).filter(|_| at > 0)?;
                }
            }
        }
        let written = effects(context, allocated, step).1;
        let touched = steps[at..].iter().map(|step| effects(context, allocated, step));
        if written.meets(touched.fold(live, |all, (reads, writes)| all.with(reads).with(writes))) {
            return None;
        }
        steps.insert(at, step.clone());
    }
    Some(steps)
}

/// The registers that a step reads, and those that it changes.
fn effects(context: &Context<'_>, allocated: &Allocated, step: &Step) -> (Registers, Registers) {
    let (reads, writes) = step.places(&allocated.code);
    let [reads, writes] =
        [reads, writes].map(|places| places.into_iter().filter_map(|place| place.register()).collect::<Registers>());
    match step {
        Step::Inst(id, _) => (reads, writes.with(clobbers(context, &allocated.code.insts[*id]).collect())),
        Step::Move { .. } => (reads, writes),
    }
}

fn live_registers(context: &Context<'_>, allocated: &Allocated) -> Arena<Block, Registers> {
    let summary = |steps: &Vec<Step>| {
        let effects = steps.iter().rev().map(|step| effects(context, allocated, step));
        effects.fold(Default::default(), |(live, dead): (Registers, Registers), (reads, writes)| {
            (live.without(writes).with(reads), dead.with(writes))
        })
    };
    let summaries: Arena<Block, (Registers, Registers)> = allocated.steps.values().map(summary).collect();
    let mut live_in = Arena::filled(Registers::default(), summaries.len());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in context.cfg.order.iter().rev() {
            let live_out =
                context.cfg.successors[block].iter().fold(Registers::default(), |live, &next| live.with(live_in[next]));
            let live = live_out.without(summaries[block].1).with(summaries[block].0);
            changed |= std::mem::replace(&mut live_in[block], live) != live;
        }
    }
    live_in
}
