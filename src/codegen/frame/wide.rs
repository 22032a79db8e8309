//! Finds where a function has to clear the upper parts of its vector registers: before it hands control to code that
//! may not know of them, once it has used them.

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Function, Inst, InstId};
use crate::ir::{Op, Opcode, Value};
use crate::rewrite::node::Ty;
use crate::support::arena::{Arena, Set};
use crate::target::Instruction;

/// The text that clears them.
pub(super) const CLEAR: &str = "clear_wide";

/// The calls and returns before which the text goes.
pub(super) fn exits(context: &Context<'_>, code: &Function) -> Set<InstId> {
    let (target, mut exits) = (context.target, Set::default());
    let Some(vectors) = target.vectors.as_ref().filter(|_| target.text(CLEAR).is_some()) else { return exits };
    let narrow = 8 * target.reg_classes[vectors.reg_class].bytes;
    let is_wide = |inst: &Inst| inst.ty.is_vector() && inst.ty.total_bits() > narrow;
    let gives_wide = |inst: &Inst| inst.other_results().any(|result| is_wide(&code.insts[result]));
    let uses = |inst: &Inst| {
        let widest = inst.described(target).and_then(|instruction| instruction.widest.as_ref());
        is_wide(inst) || gives_wide(inst) || widest.is_some_and(|widest| *widest.start() > narrow)
    };
    let leaves = |inst: &Inst| {
        let is_call = |it: &Instruction| it.calls || it.entry.pattern.root.op() == Some(Op::TailCall);
        inst.action == Action::Return || inst.described(target).is_some_and(is_call)
    };
    // What is passed may be a narrower part of the value that its register holds, so the body is asked.
    let body = &context.legal.body;
    let has_wide = |values: &[Value]| values.iter().any(|&value| Ty::of(body.ty(value)).total_bits() > narrow);
    let returns_wide = body
        .blocks
        .keys()
        .map(|block| body.inst(body.terminator(block)))
        .any(|inst| inst.opcode == Opcode::Ret && has_wide(&inst.args));
    let passes_wide = |inst: &Inst| {
        inst.call.map_or(inst.action == Action::Return && returns_wide, |call| has_wide(&body.inst(call).args))
    };
    // What arrives in a register is defined by no instruction that is left.
    let arrives = has_wide(&body.params)
        || body.blocks.values().any(|block| {
            block.insts.first().is_some_and(|&first| {
                matches!(body.inst(first).opcode, Opcode::CallResult(_)) && has_wide(&block.insts)
            })
        });
    let mut starts = Arena::filled(None, code.blocks.len());
    let mut pending = vec![(code.layout[0], arrives)];
    while let Some((block, mut is_dirty)) = pending.pop() {
        if starts[block] >= Some(is_dirty) {
            continue;
        }
        starts[block] = Some(is_dirty);
        for &id in &code.blocks[block].insts {
            let inst = &code.insts[id];
            if is_dirty && leaves(inst) && !passes_wide(inst) {
                exits.insert(id);
                is_dirty = false;
            }
            is_dirty |= uses(inst);
        }
        pending.extend(code.blocks[block].targets().map(|to| (to, is_dirty)));
    }
    exits
}
