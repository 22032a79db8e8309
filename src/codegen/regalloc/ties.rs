//! Chooses which operand a commutative instruction overwrites: if it can, one that nothing needs afterwards.

use super::liveness::Liveness;
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, InstId};
use crate::support::arena::Arena;

pub(super) fn choose(context: &Context<'_>, code: &mut Function, liveness: &Liveness) {
    let target = context.target;
    // The block in which each value was last seen to be live.
    let mut live = Arena::<InstId, _>::filled(None, code.insts.len());
    // The phi that each value goes into, perhaps by way of instructions that overwrite it.
    let mut feeds = Arena::<InstId, _>::filled(None, code.insts.len());
    for &block in context.cfg.order.iter().rev() {
        liveness.live_out(context, block).for_each(|value| live[value] = Some(block));
        for &id in code.blocks[block].insts.iter().rev() {
            let inst = &code.insts[id];
            if inst.action == Action::Jump {
                let phis = &code.blocks[context.cfg.successors[block][0]].phis;
                inst.operands().zip(phis).for_each(|(arg, &phi)| feeds[arg] = feeds[phi].or(Some(phi)));
            }
            let instruction = inst.described(target);
            if let Some((tied, other)) = instruction.and_then(|instruction| instruction.tied.zip(instruction.swaps)) {
                let merit = |field: usize| {
                    let value = inst.args[field].value()?;
                    let mut overwritten = std::iter::successors(Some(value), |&value| {
                        code.insts[value].args[code.insts[value].described(target)?.tied?].value()
                    });
                    Some((
                        live[value] != Some(block),
                        overwritten.by_ref().take(4).any(|value| feeds[id] == Some(value)),
                    ))
                };
                if merit(other) > merit(tied) {
                    let args = &mut code.insts[id].args;
                    args.swap(tied, other);
                    for arg in args {
                        match arg {
                            Arg::Glue(_, Some(condition)) => *condition = target.conditions[*condition].1,
                            Arg::Nested(id, _) => *id = target.alternatives[*id].negation.unwrap_or(*id),
                            _ => {}
                        }
                    }
                }
            }
            let inst = &code.insts[id];
            if let Some(source) = instruction.and_then(|instruction| inst.args[instruction.tied?].value()) {
                feeds[source] = feeds[source].or(feeds[id]);
            }
            inst.operands().for_each(|operand| live[operand] = Some(block));
        }
    }
}
