//! Drops moves and constants whose register already holds the value, and takes from a register what need not be loaded.
//!
//! What a block knows passes on to the blocks that have no other predecessor.

use smallvec::SmallVec;

use super::{Allocated, Location, Step, clobbers};
use crate::codegen::context::Context;
use crate::codegen::mir::{Function, InstId};
use crate::ir::Reg;
use crate::support::arena::Arena;

/// A register, a value that it holds, and whether it has that straight from the value's instruction. A copy may have
/// left out the bits that this value does not need.
type Held = SmallVec<[(Reg, InstId, bool); 12]>;

pub(super) fn remove(context: &Context<'_>, allocated: &mut Allocated) {
    let (cfg, code) = (&context.cfg, &allocated.code);
    let mut at_end = Arena::filled(Held::new(), code.blocks.len());
    for &block in &cfg.order {
        // A prologue may use registers that hold nothing live.
        let mut held = match cfg.predecessors[block][..] {
            [only] if block != allocated.code.frame_start || context.target.stack.link.is_none() => {
                at_end[only].clone()
            }
            _ => Held::new(),
        };
        allocated.steps[block].retain_mut(|step| is_needed(context, code, step, &mut held));
        at_end[block] = held;
    }
}

fn is_needed(context: &Context<'_>, code: &Function, step: &mut Step, held: &mut Held) -> bool {
    match step {
        Step::Move { value, from, to, .. } => {
            let holder = |wanted: Option<Reg>| {
                held.iter().find(|it| Some(it.1) == *value && wanted.is_none_or(|wanted| it.0 == wanted))
            };
            let Some(target) = to.register() else { return true };
            if holder(Some(target)).is_some() {
                return false;
            }
            if let (Location::Spill(_), Some(&(register, ..))) = (*from, holder(None)) {
                *from = Location::Register(register);
            }
            held.retain(|it| it.0 != target);
            for register in from.register().into_iter().chain([target]) {
                let is_known = held.iter().any(|it| it.0 == register && Some(it.1) == *value);
                held.extend(value.filter(|_| !is_known).map(|value| (register, value, false)));
            }
        }
        Step::Inst(id, places) => {
            let (id, inst) = (*id, &code.insts[*id]);
            let is_constant = inst.is_repeatable() && inst.operands().next().is_none() && !code.producers.contains(&id);
            if let (true, &[Location::Register(register)]) = (is_constant, &places[..]) {
                let is_same =
                    |other: InstId| code.insts[other].action == inst.action && code.insts[other].args == inst.args;
                if let Some(same) = held.iter_mut().find(|it| it.0 == register && it.2 && is_same(it.1)) {
                    same.1 = id;
                    return false;
                }
            }
            let writes = step.places(code).1;
            let clobbered: super::Registers = clobbers(context, inst).collect();
            held.retain(|it| !writes.contains(&Location::Register(it.0)) && !clobbered.contains(it.0));
            held.extend(inst.reg_class.and_then(|_| Some((writes[0].register()?, id, true))));
            held.extend(inst.extra_results.iter().map(|&(result, register)| (register, result, false)));
        }
    }
    true
}
