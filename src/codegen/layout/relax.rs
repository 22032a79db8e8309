//! Branch relaxation: replaces each branch or jump whose target may be out of its range by one that goes anywhere.

use super::invert;
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Exit, Function, Inst, Pin, Variant, most_bytes};
use crate::ir::Block;
use crate::support::arena::Arena;

/// Distances are measured as if every branch were far and every statement had its greatest size, so one pass is enough.
pub(crate) fn relax(context: &Context<'_>, code: &mut Function) {
    let target = context.target;
    // A description that has a range states this.
    if target.line_bytes == 0 || target.is_structured {
        return;
    }
    let range = |code: &Function, block: Block| match (code.blocks[block].exit, code.terminator(block)) {
        (Exit::Jump, jump) if jump.variant != Variant::Silent => target.jump_range,
        (Exit::Branch, branch) => branch.described(target)?.range.or(target.jump_range),
        _ => None,
    };
    let far_jump = most_bytes(context, &Inst { variant: Variant::Far, ..Inst::new(Action::Jump, Pin::Constant) });
    let padding = target.text("align_loop").map_or(0, |_| u64::from(target.line_bytes));
    // Where each basic block starts, where its terminator does, and where it ends.
    let (mut spans, mut address) = (Arena::filled([0; 3], code.blocks.len()), 0);
    for &block in &code.layout {
        let data = &code.blocks[block];
        let start = address + if data.is_aligned { padding } else { 0 };
        let site = start + data.body().iter().map(|&id| most_bytes(context, &code.insts[id])).sum::<u64>();
        let own = most_bytes(context, code.terminator(block));
        address = match (range(code, block), data.exit) {
            (None, _) => site + own,
            (_, Exit::Jump) => site + far_jump,
            _ => site + own + far_jump,
        };
        spans[block] = [start, site, address];
    }
    for block in std::mem::take(&mut code.layout) {
        code.layout.push(block);
        let Some(range) = range(code, block) else { continue };
        let to = code.blocks[block].successors[0].to;
        if spans[block][1..].iter().all(|end| end.abs_diff(spans[to][0]) < range.into()) {
            continue;
        }
        let mut jump = block;
        if code.blocks[block].exit == Exit::Branch {
            jump = code.add_jump_block(block, to);
            code.blocks[block].successors[0].to = jump;
            invert(code, block);
            code.layout.push(jump);
        }
        code.insts[code.blocks[jump].terminator()].variant = Variant::Far;
    }
}
