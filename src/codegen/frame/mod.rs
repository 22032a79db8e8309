//! Takes an allocated [`Function`] and gives it a stack frame, in two steps around the layout of its basic blocks.
//!
//! [`insert`] marks where the frame is set up. Prologue and epilogue then count as single instructions, so that tail
//! merging keeps them whole. [`expand()`] spells them out, with an unwind table that is exact at each instruction.

mod expand;
mod prologue;
mod shape;
mod texts;
mod wide;

pub(crate) use expand::expand;
pub(crate) use shape::Frame;

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, BasicBlock, Function, Inst, Pin};
use crate::ir::Block;
use crate::support::arena::{Key, Map};
use crate::support::diagnostic::Result;

pub(crate) fn insert<'a>(context: &'a Context<'a>, code: &mut Function) -> Result<Frame<'a>> {
    let frame = Frame::new(context, code)?;
    code.spill_area = frame.spill_area();
    let start = if frame.is_empty() { Block::default() } else { code.frame_start };
    let has_frame = |block| context.cfg.dominates(start, block);
    for block in code.blocks.keys() {
        code.blocks[block].has_frame = (has_frame(block) && block != start, has_frame(block));
    }
    if !frame.is_empty() {
        code.blocks[start].insts.insert(0, code.insts.push(Inst::new(Action::Prologue, Pin::Skeleton(start))));
    }

    // What runs both with the frame and without it is there twice.
    let mut twins = Map::default();
    let mut next = 0;
    while next < code.blocks.len() && start != Block::default() {
        let block = Block::new(next);
        next += 1;
        for index in 0..code.blocks[block].successors.len() {
            let (edge, frequency) = (code.blocks[block].successors[index], code.blocks[block].frequency);
            if !code.blocks[block].has_frame.1 || has_frame(edge.to) {
                continue;
            }
            let twin = *twins.entry(edge.to).or_insert_with(|| {
                let original = code.blocks[edge.to].clone();
                let insts = code.copies(&original.insts);
                code.blocks.push(BasicBlock { insts, frequency: 0.0, has_frame: (true, true), ..original })
            });
            code.blocks[twin].frequency += frequency * edge.probability;
            code.blocks[edge.to].frequency = (code.blocks[edge.to].frequency - frequency * edge.probability).max(0.0);
            code.blocks[block].successors[index].to = twin;
        }
    }
    Ok(frame)
}
