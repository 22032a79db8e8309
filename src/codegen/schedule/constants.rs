//! Makes each constant just before its use, so that none holds a register for long or across a call.

use super::{glue_read_by, glue_written_by};
use crate::codegen::mir::{Action, Arg, Inst, InstId, Insts, Pin};
use crate::support::arena::Map;
use crate::target::Target;

/// A copy serves later users for this many instructions.
const REACH: usize = 12;

pub(super) fn materialize(target: &Target, insts: &mut Insts, order: Vec<InstId>) -> Vec<InstId> {
    // For each instruction, the last place up to it before which no glue is live.
    let mut last_reader = Map::default();
    for (index, &id) in order.iter().enumerate() {
        last_reader.extend(glue_read_by(insts, id).map(|producer| (producer, index)));
    }
    let (mut free, mut live_until) = (0, 0);
    let mut recent: Map<InstId, (InstId, usize)> = Map::default();
    let mut inserted = Vec::new();
    for (index, &id) in order.iter().enumerate() {
        if live_until < index {
            free = index;
        }
        live_until = live_until.max(last_reader.get(&id).copied().unwrap_or(0));
        let instruction = insts[id].described(target);
        for field in 0..insts[id].args.len() {
            let arg = insts[id].args[field];
            let Some(constant) = arg.register().filter(|&value| insts[value].pin == Pin::Constant) else { continue };
            // A register that is overwritten, or that has to be a certain one, is better loaded than copied into.
            let is_consumed = matches!(arg, Arg::Fixed(..))
                || insts[id].action == Action::Jump
                || instruction.is_some_and(|instruction| instruction.tied == Some(field));
            let copy = match recent.get(&constant) {
                Some(&(copy, at)) if !is_consumed && index <= at + REACH => copy,
                _ => {
                    let copy = insts.push(Inst { source: insts[id].source, ..insts[constant].clone() });
                    inserted.push((if glue_written_by(target, insts, copy) == 0 { index } else { free }, copy));
                    copy
                }
            };
            if !is_consumed {
                recent.insert(constant, (copy, index));
            }
            *insts[id].args[field].value_mut().expect("it reads a register") = copy;
        }
        if instruction.is_some_and(|instruction| instruction.calls) {
            recent.clear();
        }
    }
    if inserted.is_empty() {
        return order;
    }
    inserted.extend(order.into_iter().enumerate());
    inserted.sort_by_key(|&(index, _)| index);
    inserted.into_iter().map(|(_, id)| id).collect()
}
