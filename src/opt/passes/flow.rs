//! Simplifies branches, and removes the basic blocks that no path reaches.

use super::editor::Editor;
use crate::ir::{Block, Body, Constant, Inst, Op, Opcode, Value};
use crate::rewrite::node::mask;
use crate::support::arena::{Arena, Key, Set};

/// Branches on what a condition negates, and switches on what a value extends or offsets.
pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    match inst.opcode {
        // Weights are in the order of the successors.
        Opcode::Branch if !inst.metadata.has("prof") => {
            let [negated, ones] = editor.operands(inst.args[0], Op::Xor)?;
            if editor.number(ones) == Some(1) {
                let branch = editor.change();
                branch.args[0] = negated;
                branch.blocks.swap(0, 1);
            }
        }
        Opcode::Switch => {
            let tested = editor.operation(inst.args[0])?;
            let (inner, ty) = (tested.args[0], editor.ty(tested.args[0]));
            let case = |&case: &Value| match tested.op {
                Op::Add => Some(editor.number(case)?.wrapping_sub(editor.number(tested.args[1])?)),
                Op::ZExt => editor.number(case).filter(|&case| case <= mask(ty.bits())),
                Op::SExt => editor
                    .signed_number(case)
                    .filter(|case| matches!(case >> (ty.bits() - 1), 0 | -1))
                    .map(|case| case as u128),
                _ => None,
            };
            let cases =
                inst.args[1..].iter().map(case).collect::<Option<Vec<_>>>().filter(|cases| !cases.is_empty())?;
            let args = std::iter::once(inner).chain(cases.into_iter().map(|case| editor.constant(ty, case))).collect();
            editor.change().args = args;
        }
        _ => {}
    }
    None
}

/// Turns a branch that can go only one way into a jump, and removes the unreachable blocks. Returns whether it did.
pub(super) fn prune(body: &mut Body) -> bool {
    let mut is_reached = Arena::filled(false, body.blocks.len());
    let (mut pending, mut has_folded) = (vec![body.entry()], false);
    let mut jumps: Set<Block> = Set::default();
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_reached[block], true) {
            continue;
        }
        let terminator = body.terminator(block);
        if let Some(target) = only_target(body, body.inst(terminator)) {
            let metadata = body.inst(terminator).metadata.location();
            *body.inst_mut(terminator) = Inst { metadata, ..Inst::new(Opcode::Jump, []).with_blocks([target]) };
            jumps.insert(block);
            has_folded = true;
        }
        pending.extend(body.successors(block));
    }
    if !has_folded && is_reached.values().all(|&is_reached| is_reached) {
        return false;
    }
    let mut kept = 0..;
    let renamed: Arena<Block, Option<Block>> =
        is_reached.values().map(|&is_reached| is_reached.then(|| kept.next().map(Block::new)).flatten()).collect();
    for block in body.blocks.keys().filter(|&block| is_reached[block]) {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let mut seen = Set::default();
            let inst = body.inst(phi);
            let edges = inst.args.iter().copied().zip(inst.blocks.iter().copied()).filter(|&(_, from)| {
                is_reached[from] && (!jumps.contains(&from) || body.successors(from) == [block] && seen.insert(from))
            });
            let (args, blocks) = edges.unzip();
            let inst = body.inst_mut(phi);
            (inst.args, inst.blocks) = (args, blocks);
        }
    }
    let blocks = std::mem::take(&mut body.blocks);
    for (_, data) in blocks.iter().filter(|&(block, _)| is_reached[block]) {
        for &value in &data.insts {
            let rename = |block: &mut Block| *block = renamed[*block].expect("edges join reached blocks");
            body.inst_mut(value).blocks.iter_mut().for_each(rename);
        }
        body.blocks.push(data.clone());
    }
    true
}

fn only_target(body: &Body, inst: &Inst) -> Option<Block> {
    if !matches!(inst.opcode, Opcode::Branch | Opcode::Switch) {
        return None;
    }
    match body.as_constant(inst.args[0]) {
        _ if inst.blocks.iter().all(|&block| block == inst.blocks[0]) => Some(inst.blocks[0]),
        Some(&Constant::Bits(bits)) if inst.opcode == Opcode::Branch => Some(inst.blocks[usize::from(bits == 0)]),
        Some(Constant::Bits(_)) => {
            Some(inst.blocks[inst.args[1..].iter().position(|&case| case == inst.args[0]).map_or(0, |case| case + 1)])
        }
        _ => None,
    }
}
