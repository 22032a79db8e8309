//! Memory states: two loads from one address in one state give the same value.

use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Value};
use crate::support::arena::Arena;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum State {
    /// At the start of the function, or of a block that paths in different states reach.
    Join(Block),
    After(Value),
}

/// The state in which each reachable block starts.
pub(super) fn entry_states(body: &Body, cfg: &Cfg, writes: impl Fn(Value) -> bool) -> Arena<Block, Option<State>> {
    let mut last_write = Arena::filled(None, body.blocks.len());
    for &block in &cfg.order {
        last_write[block] = body.blocks[block].insts.iter().copied().rfind(|&inst| writes(inst)).map(State::After);
    }
    // A back edge counts only once its source has a state, so a loop that never writes keeps the state from before it.
    let mut states = Arena::filled(None, body.blocks.len());
    states[body.entry()] = Some(State::Join(body.entry()));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let join = Some(State::Join(block));
            if states[block] != join {
                let mut incoming = cfg.predecessors[block].iter().filter_map(|&from| last_write[from].or(states[from]));
                let state = incoming.next().filter(|&first| incoming.all(|other| other == first)).or(join);
                changed |= std::mem::replace(&mut states[block], state) != state;
            }
        }
    }
    states
}
