//! Makes one instruction of those that extraction has paid for once: a quotient and a remainder, a sum and its flags, two
//! conditions. That waits until here, since it takes their final basic block and order.

use super::glue_written_by;
use crate::codegen::mir::{Action, Arg, InstId, Insts, Pin};
use crate::ir::Block;
use crate::rewrite::node::Position;
use crate::support::arena::Map;
use crate::target::{Instruction, Target};

/// Merges instructions that have the same text and operands, and differ in which of its results they stand for.
pub(super) fn merge_twins(
    target: &Target,
    insts: &mut Insts,
    block: Block,
    skeleton: &[InstId],
    floating: &mut Vec<InstId>,
) {
    let is_special = |instruction: &Instruction| target.fixes_result(instruction);
    if floating.len() < 2 || !floating.iter().any(|&id| insts[id].described(target).is_some_and(is_special)) {
        return;
    }
    let (mut kept, mut merged) = (Map::default(), Map::default());
    // Those with a result in a register come first and are kept, since other blocks may use that result.
    for wants_glue in [false, true] {
        for &id in floating.iter() {
            let (Some(instruction), Pin::After(guard)) = (insts[id].described(target), insts[id].pin) else { continue };
            if instruction.writes == 0 || target.gives_glue(instruction) != wants_glue {
                continue;
            }
            let twin = *kept.entry((&instruction.entry.text, insts[id].args.clone())).or_insert(id);
            let (Some(other), Pin::After(other_guard)) = (insts[twin].described(target), insts[twin].pin) else {
                continue;
            };
            match instruction.fixed_out {
                _ if twin == id => continue,
                // A copy of glue holds one condition. Crossing glue can force a copy, and so can a second result.
                _ if wants_glue
                    && (target.glue.len() > 1 && instruction.gives != other.gives || !insts[twin].is_repeatable()) =>
                {
                    continue;
                }
                _ if wants_glue => {}
                Some(register)
                    if other.fixed_out.is_some_and(|taken| taken != register)
                        && insts[twin].extra_results.is_empty() =>
                {
                    insts[id].action = Action::ResultOf(twin);
                    insts[twin].extra_results.push((id, register));
                }
                _ => continue,
            }
            merged.insert(id, twin);
            // If either is safe to run, both are.
            let epoch = |guard: Position| if guard.block == block { guard.epoch } else { 0 };
            insts[twin].pin = Pin::After(Position { block, epoch: epoch(guard).min(epoch(other_guard)) });
        }
    }
    floating.retain(|id| !merged.contains_key(id));
    for &id in floating.iter().chain(skeleton).filter(|_| !merged.is_empty()) {
        for arg in &mut insts[id].args {
            if let Arg::Glue(producer, _) = arg {
                *producer = merged.get(producer).copied().unwrap_or(*producer);
            }
        }
    }
}

/// Drops each comparison with zero whose answer is still in glue from the instruction that computed the value.
pub(super) fn drop_redundant_tests(target: &Target, insts: &mut Insts, order: &mut Vec<InstId>) {
    let mut conditions: Map<InstId, smallvec::SmallVec<[_; 2]>> = Map::default();
    for arg in order.iter().flat_map(|&id| &insts[id].args) {
        if let &Arg::Glue(producer, condition) = arg {
            conditions.entry(producer).or_default().push(condition);
        }
    }
    let (mut last_writer, mut dropped) = (None, None);
    order.retain(|&id| {
        if let Some((test, writer)) = dropped {
            insts[id].replace_glue(test, writer);
        }
        let tested = insts[id].described(target).and_then(|test| insts[id].args[test.tests?].value());
        if let Some(writer) = tested.filter(|&tested| Some(tested) == last_writer)
            && let Some(instruction) = insts[writer].described(target)
            && insts[writer].ty == insts[id].ty
            && conditions
                .get(&id)
                .is_some_and(|read| read.iter().all(|read| read.is_some_and(|read| instruction.sets.contains(&read))))
        {
            dropped = Some((id, writer));
            return false;
        }
        if glue_written_by(target, insts, id) != 0 {
            last_writer = Some(id);
        }
        true
    });
}
