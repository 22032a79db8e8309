//! Checks an allocation by running it on names in place of numbers: each operand has to hold the value that it means.

use smallvec::{SmallVec, smallvec};

use super::liveness::Liveness;
use super::{Allocated, Location, Step, clobbers};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, InstId};
use crate::ir::Block;
use crate::support::arena::{Arena, Map};
use crate::support::diagnostic::{Error, Result};

/// The values that each place holds on every path so far.
type State = Map<Location, SmallVec<[InstId; 2]>>;

pub(super) fn check(context: &Context<'_>, allocated: &Allocated, liveness: &Liveness) -> Result<()> {
    let (cfg, code) = (&context.cfg, &allocated.code);
    let mut states: Arena<Block, Option<State>> = Arena::filled(None, code.blocks.len());
    let mut is_stale = Arena::filled(false, code.blocks.len());
    (states[cfg.order[0]], is_stale[cfg.order[0]]) = (Some(State::default()), true);
    while is_stale.values().any(|&is_stale| is_stale) {
        for &block in &cfg.order {
            if !std::mem::take(&mut is_stale[block]) {
                continue;
            }
            let mut state = states[block].clone().unwrap_or_default();
            arrivals_are_intact(allocated, block)?;
            allocated.steps[block].iter().try_for_each(|step| run(context, allocated, step, &mut state))?;
            let terminator = code.terminator(block);
            for &next in &cfg.successors[block] {
                let phis = terminator.operands().zip(&code.blocks[next].phis);
                let mut incoming = state.clone();
                incoming.retain(|_, values| {
                    let renamed: Vec<_> =
                        phis.clone().filter(|(arg, _)| values.contains(arg)).map(|(_, &phi)| phi).collect();
                    values.retain(|value| {
                        let is_redefined = code.blocks[next].phis.contains(value);
                        liveness.live_in[next].binary_search(value).is_ok()
                            || liveness.is_resident(*value) && !is_redefined
                    });
                    values.extend(renamed);
                    !values.is_empty()
                });
                let mut met = states[next].clone().unwrap_or_else(|| incoming.clone());
                met.retain(|place, values| {
                    values.retain(|value| incoming.get(place).is_some_and(|other| other.contains(value)));
                    !values.is_empty()
                });
                is_stale[next] |= states[next].replace(met) != states[next];
            }
        }
    }
    Ok(())
}

/// No move on an edge overwrites what a call has left in a register.
fn arrivals_are_intact(allocated: &Allocated, block: Block) -> Result<()> {
    let (code, steps) = (&allocated.code, &allocated.steps[block]);
    let is_entry = |step: &Step| matches!(step, Step::Inst(id, _) if code.insts[*id].action == Action::Entry);
    let Some(entry) = steps.iter().position(is_entry) else { return Ok(()) };
    let arrivals = steps[entry].places(code).1;
    match steps[..entry].iter().flat_map(|step| step.places(code).1).find(|place| arrivals.contains(place)) {
        Some(place) => Err(Error::new(format!("register allocation is wrong: a move overwrites {place:?}"))),
        None => Ok(()),
    }
}

fn run(context: &Context<'_>, allocated: &Allocated, step: &Step, state: &mut State) -> Result<()> {
    let (reads, writes) = step.places(&allocated.code);
    let &Step::Inst(id, _) = step else {
        state.insert(writes[0], state.get(&reads[0]).cloned().unwrap_or_default());
        return Ok(());
    };
    let inst = &allocated.code.insts[id];
    let instruction = inst.described(context.target);
    let clobbered: Vec<Location> = clobbers(context, inst).map(Location::Register).collect();
    let temps = &writes[usize::from(inst.reg_class.is_some())..]
        [..instruction.map_or(0, |instruction| instruction.temps.len())];
    let args = inst.args.iter().enumerate().filter(|(_, arg)| arg.register().is_some() && inst.action != Action::Jump);
    for ((field, arg), place) in args.zip(&reads) {
        let is_tied = instruction.is_some_and(|instruction| instruction.tied == Some(field));
        let is_read_late =
            matches!(arg, Arg::Value(_)) && !is_tied && instruction.is_some_and(|instruction| instruction.is_early);
        let is_right =
            state.get(place).is_some_and(|values| arg.register().is_some_and(|value| values.contains(&value)))
                && !matches!(*arg, Arg::Fixed(_, register) if *place != Location::Register(register))
                && (!is_tied || *place == writes[0])
                && !(temps[usize::from(inst.second.is_some())..].contains(place)
                    || is_read_late && (writes.contains(place) || clobbered.contains(place)));
        if !is_right {
            let name = instruction.map_or("an exit", |instruction| &instruction.name);
            return Err(Error::new(format!(
                "register allocation is wrong: {name} ({id:?}) lacks {arg:?} in {place:?}"
            )));
        }
    }
    clobbered.iter().chain(temps).for_each(|place| drop(state.remove(place)));
    if inst.second.is_some() && temps[0] == writes[0] {
        return Err(Error::new(format!("register allocation is wrong: both results of {id:?} are in {:?}", temps[0])));
    }
    state.extend(inst.second.map(|second| (temps[0], smallvec![second])));
    state.extend(inst.reg_class.map(|_| (writes[0], smallvec![id])));
    state
        .extend(inst.extra_results.iter().map(|&(result, register)| (Location::Register(register), smallvec![result])));
    Ok(())
}
