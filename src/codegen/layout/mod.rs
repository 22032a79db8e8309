//! Takes a [`Function`] with a frame and gives it a `layout`: the order of its basic blocks.
//!
//! Afterwards a branch goes to its first successor and falls through to its second, and a jump to the next basic block
//! is silent. On a structured target the function becomes one sequence of instructions and clauses.

mod nested;
mod order;
mod relax;
mod tails;

pub(crate) use relax::relax;

use crate::codegen::context::Context;
use crate::codegen::frame::Frame;
use crate::codegen::mir::{Action, Exit, Function, Variant};
use crate::ir::Block;
use crate::support::arena::Arena;
use crate::support::diagnostic::Result;

/// A loop is aligned if it runs at least this often for each call.
const ALIGNED_LOOP: f32 = 8.0;

pub(crate) fn arrange(context: &Context<'_>, frame: &Frame<'_>, code: &mut Function) -> Result<()> {
    if context.target.is_structured {
        return nested::flatten(context, code);
    }
    skip_empty_blocks(code);
    let tails = (!context.legal.settings.keeps_calls_apart).then(|| tails::Tails::new(context, frame));
    tails.iter().for_each(|tails| tails.merge(code));
    code.layout = order::order(context, code);
    tails.iter().for_each(|tails| tails.duplicate(code));
    if context.wants_speed() {
        align_loops(context, code);
    }
    fall_through(context, code);
    Ok(())
}

/// Where a jump to a basic block ends up, past all that only jump on.
fn destination(code: &Function, mut block: Block) -> Block {
    while let Some(next) = code.blocks[block].forwards().filter(|&next| next != block) {
        block = next;
    }
    block
}

/// Makes every edge go straight to its destination.
fn skip_empty_blocks(code: &mut Function) {
    // A cycle of empty basic blocks is an endless loop. Cutting it down to one keeps `destination` from following it.
    let mut walk = Arena::filled(None, code.blocks.len());
    for first in code.blocks.keys() {
        let (mut block, mut path) = (first, Vec::new());
        while let Some(next) = code.blocks[block].forwards().filter(|_| walk[block].is_none()) {
            walk[block] = Some(first);
            path.push(std::mem::replace(&mut block, next));
        }
        let end = if walk[block] == Some(first) { block } else { destination(code, block) };
        path.into_iter().for_each(|block| code.blocks[block].successors[0].to = end);
    }
    for block in code.blocks.keys() {
        for edge in 0..code.blocks[block].successors.len() {
            code.blocks[block].successors[edge].to = destination(code, code.blocks[block].successors[edge].to);
        }
        if let (Exit::Branch, &[yes, no]) = (code.blocks[block].exit, &code.blocks[block].successors[..])
            && yes.to == no.to
        {
            code.blocks[block].insts.pop();
            code.jump(block, yes.to);
        }
    }
    // A branch may just have become a jump, in a basic block that has nothing else.
    let (mut tables, mut addressed) = (std::mem::take(&mut code.tables), std::mem::take(&mut code.addressed));
    let named = tables.iter_mut().flat_map(|table| &mut table.1).chain(addressed.iter_mut().map(|entry| &mut entry.1));
    named.for_each(|block| *block = destination(code, *block));
    (code.tables, code.addressed) = (tables, addressed);
    for block in code.blocks.keys() {
        let data = &code.blocks[block];
        if matches!(data.exit, Exit::Table | Exit::Indirect) {
            for edge in 0..data.successors.len() {
                code.blocks[block].successors[edge].to = destination(code, code.blocks[block].successors[edge].to);
            }
        }
    }
}

/// Marks the first basic block of each hot loop that holds no other loop.
fn align_loops(context: &Context<'_>, code: &mut Function) {
    let mut may_align = Arena::filled(true, code.blocks.len());
    context.loops.outer.values().flatten().for_each(|&outer| may_align[outer] = false);
    for &block in &code.layout {
        let block = &mut code.blocks[block];
        let is_first =
            context.loops.innermost[block.origin].is_some_and(|header| std::mem::take(&mut may_align[header]));
        block.is_aligned = is_first && block.frequency >= ALIGNED_LOOP;
    }
}

fn invert(code: &mut Function, block: Block) {
    code.blocks[block].successors.swap(0, 1);
    let branch = &mut code.insts[code.blocks[block].terminator()];
    branch.variant = if branch.variant == Variant::Inverse { Variant::Plain } else { Variant::Inverse };
}

/// Turns branches so that they fall through, and adds a jump where that does not lead to the right basic block.
fn fall_through(context: &Context<'_>, code: &mut Function) {
    let order = std::mem::take(&mut code.layout);
    for (index, &block) in order.iter().enumerate() {
        let next = order.get(index + 1).copied();
        code.layout.push(block);
        // If neither successor comes next, the branch takes the likelier one and a jump the other.
        if let (Exit::Branch, &[yes, no]) = (code.blocks[block].exit, &code.blocks[block].successors[..])
            && (Some(yes.to) == next || Some(no.to) != next && no.probability > yes.probability)
        {
            invert(code, block);
        }
        let data = &code.blocks[block];
        let Some((edge, to)) = data.fall_through().map(|edge| (edge, data.successors[edge].to)) else { continue };
        // What has to follow a call goes into a basic block that nothing else leads to.
        let has_sequel =
            context.call(code.terminator(block)).is_some_and(|call| call.returns_twice || call.popped_bytes != 0);
        match (data.exit, Some(to) == next && !has_sequel) {
            (Exit::Jump, true) => code.insts[data.terminator()].variant = Variant::Silent,
            (Exit::Jump, false) | (_, true) => {}
            (exit, false) => {
                let never_returns =
                    exit == Exit::Invoke && code.insts[code.blocks[to].insts[0]].action == Action::Unreachable;
                let jump = code.add_jump_block(block, to);
                if never_returns {
                    code.insts[code.blocks[jump].terminator()].action = Action::Unreachable;
                    (code.blocks[jump].exit, code.blocks[jump].successors) = Default::default();
                }
                code.blocks[block].successors[edge].to = jump;
                code.layout.push(jump);
            }
        }
    }
}
