//! Checks the shape of blocks, phis against edges, and that definitions dominate their uses.

use super::{Check, Fault, require};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Def, Inst, Opcode, Value};
use crate::support::arena::{Arena, Key};

/// After this, every index in the body is in range and every block has a terminator.
pub(super) fn check_blocks(body: &Body) -> Result<(), Fault> {
    require!(!body.blocks.is_empty(), "a function has no block");
    let mut listed = Arena::filled(false, body.values.len());
    for (block, data) in body.blocks.iter() {
        require!(!data.insts.is_empty(), "block {} is empty", block.index());
        for &value in &data.insts {
            let inst = (value.index() < body.values.len()).then(|| body.as_inst(value)).flatten();
            let is_in_range = |inst: &Inst| {
                inst.args.iter().all(|arg| arg.index() < body.values.len())
                    && inst.blocks.iter().all(|block| block.index() < body.blocks.len())
            };
            require!(inst.is_some_and(is_in_range), "block {} lists a malformed instruction", block.index());
            require!(!std::mem::replace(&mut listed[value], true), "value {} is listed twice", value.index());
        }
    }
    let first = |block: Block| {
        let mut insts = body.blocks[block].insts.iter().copied().filter(|_| block != body.entry());
        insts.find(|&value| !matches!(body.inst(value).opcode, Opcode::Phi | Opcode::Debug(_)))
    };
    let landing_pad = |block| first(block).filter(|&it| matches!(body.inst(it).opcode, Opcode::LandingPad { .. }));
    let pads: Arena<Block, Option<Value>> = body.blocks.keys().map(landing_pad).collect();
    let is_pad =
        |to| pads[to].is_some() || first(to).is_some_and(|it| matches!(body.inst(it).opcode, Opcode::Other(_)));
    let unwinds = |inst: &Inst, edge| matches!(inst.opcode, Opcode::Invoke(_)) && edge == 1;
    for (block, data) in body.blocks.iter() {
        let phis = body.phis(block).count();
        for (index, &value) in data.insts.iter().enumerate() {
            let inst = body.inst(value);
            let message = match (inst.is_terminator(), index + 1 == data.insts.len()) {
                (true, false) => "a terminator must end its block",
                (false, true) => "a block must end in a terminator",
                (true, _) if inst.blocks.contains(&body.entry()) => "nothing may jump to the entry block",
                _ if index >= phis && matches!(inst.opcode, Opcode::Phi) => "phis must come first in their block",
                _ if matches!(inst.opcode, Opcode::LandingPad { .. }) && pads[block] != Some(value) => {
                    "a `landingpad` must come first in its block, which is not the entry"
                }
                (true, _)
                    if inst.blocks.iter().enumerate().any(|(edge, &to)| pads[to].is_some() && !unwinds(inst, edge)) =>
                {
                    "only an `invoke` that unwinds may lead to a `landingpad`"
                }
                (true, _) if unwinds(inst, 1) && inst.blocks.get(1).is_some_and(|&to| !is_pad(to)) => {
                    "an `invoke` must unwind to a pad"
                }
                _ => continue,
            };
            return Err(Fault { value: Some(value), message: message.into() });
        }
    }
    Ok(())
}

struct Uses<'a> {
    body: &'a Body,
    cfg: Cfg,
    /// The block of each listed instruction and its place there, from 1. A parameter's is 0.
    places: Arena<Value, Option<(Block, usize)>>,
}

pub(super) fn check_uses(body: &Body) -> Result<(), Fault> {
    let mut uses = Uses { body, cfg: Cfg::new(body), places: Arena::filled(None, body.values.len()) };
    // One entry for each edge, in the order of the blocks.
    let mut edges = Arena::<Block, Vec<Block>>::filled(Vec::new(), body.blocks.len());
    body.params.iter().for_each(|&param| uses.places[param] = Some((body.entry(), 0)));
    for (block, data) in body.blocks.iter() {
        data.insts.iter().zip(1..).for_each(|(&value, place)| uses.places[value] = Some((block, place)));
        body.successors(block).iter().for_each(|&next| edges[next].push(block));
    }
    for (block, data) in body.blocks.iter() {
        for (&value, place) in data.insts.iter().zip(1..) {
            let inst = body.inst(value);
            let check = match inst.opcode {
                Opcode::Debug(_) => Ok(()),
                Opcode::Phi => uses.phi(inst, block, &edges[block]),
                _ => inst.args.iter().try_for_each(|&arg| uses.available(arg, block, place)),
            };
            check.map_err(|message| Fault { value: Some(value), message })?;
        }
    }
    Ok(())
}

impl Uses<'_> {
    fn phi(&self, inst: &Inst, block: Block, edges: &[Block]) -> Check {
        let mut incoming: Vec<_> = inst.blocks.iter().copied().zip(inst.args.iter().copied()).collect();
        incoming.sort_unstable();
        require!(
            incoming.iter().map(|entry| &entry.0).eq(edges),
            "a phi needs one entry for each edge into its block, and no other"
        );
        for pair in incoming.windows(2) {
            require!(pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1, "a phi has two values for one predecessor");
        }
        let is_result_on_edge =
            |from, arg| self.body.terminator(from) == arg && self.result_edges(arg).contains(&block);
        let mut rest = incoming.into_iter().filter(|&(from, arg)| !is_result_on_edge(from, arg));
        rest.try_for_each(|(from, arg)| self.available(arg, from, usize::MAX))
    }

    /// The successors that see a terminator's result: an `invoke` has none when it unwinds.
    fn result_edges(&self, terminator: Value) -> &[Block] {
        let inst = self.body.inst(terminator);
        if matches!(inst.opcode, Opcode::Invoke(_)) { &inst.blocks[..1] } else { &inst.blocks }
    }

    fn available(&self, arg: Value, block: Block, place: usize) -> Check {
        let data = &self.body.values[arg];
        if matches!(data.def, Def::Constant(_)) {
            return Ok(());
        }
        let Some((home, own_place)) = self.places[arg] else { return Err("an operand is in no block".into()) };
        let dominates = match &data.def {
            _ if !self.cfg.is_reachable(block) => true,
            Def::Inst(inst) if matches!(inst.opcode, Opcode::Invoke(_)) => {
                let next = inst.blocks[0];
                let mut others = self.cfg.predecessors[next].iter().filter(|&&from| from != home);
                self.cfg.dominates(next, block) && others.all(|&from| self.cfg.dominates(next, from))
            }
            _ if home == block => own_place < place,
            _ => self.cfg.dominates(home, block),
        };
        let name = || data.name.as_ref().map_or("an operand".into(), |name| format!("`%{name}`"));
        require!(dominates, "the definition of {} does not dominate this use", name());
        Ok(())
    }
}
