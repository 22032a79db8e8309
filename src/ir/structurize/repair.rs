//! Makes definitions dominate their uses again.
//!
//! A thread that reaches a use has passed the definition, and has since gone round no loop that holds it. So it is
//! enough to merge the value with poison at the joins that lie between the two, and back edges play no part.

use std::collections::BTreeSet;

use super::{Allowance, Obstacle, is_token};
use crate::ir::cfg::{Blocks, Cfg};
use crate::ir::{Block, Body, Constant, Inst, Opcode, Value};
use crate::support::arena::{Arena, OrderedMap};

/// An argument of an instruction.
pub(super) struct Use {
    pub user: Value,
    pub index: usize,
    /// For a phi, the block that the argument comes from.
    pub block: Block,
}

/// The instructions, each with its block, that have uses for which `is_cut_off(definition's block, use's block)`.
pub(super) fn cut_off_uses(
    body: &Body,
    is_cut_off: impl Fn(Block, Block) -> bool,
) -> OrderedMap<(Value, Block), Vec<Use>> {
    let listed = || body.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |&value| (value, block)));
    let mut homes = Arena::filled(None, body.values.len());
    listed().for_each(|(value, block)| homes[value] = Some(block));
    let mut uses = OrderedMap::<_, Vec<_>>::default();
    for (user, block) in listed().filter(|&(user, _)| !matches!(body.inst(user).opcode, Opcode::Debug(_))) {
        let inst = body.inst(user);
        for (index, &arg) in inst.args.iter().enumerate() {
            let block = if inst.opcode == Opcode::Phi { inst.blocks[index] } else { block };
            if let Some(home) = homes[arg].filter(|&home| is_cut_off(home, block)) {
                uses.entry((arg, home)).or_default().push(Use { user, index, block });
            }
        }
    }
    uses
}

pub(super) fn repair(body: &mut Body, allowance: &mut Allowance) -> Result<(), Obstacle> {
    let cfg = Cfg::new(body);
    let frontiers = forward_frontiers(&cfg);
    let mut new_phis = Arena::filled(Vec::new(), body.blocks.len());
    for ((value, home), uses) in cut_off_uses(body, |home, block| !cfg.dominates(home, block)) {
        let ty = body.ty(value).clone();
        if is_token(&ty) {
            return Err(Obstacle::Token);
        }
        // The versions of the value, in reverse postorder.
        let mut versions = vec![(home, value)];
        let last = uses.iter().map(|used| cfg.rank(used.block)).max().unwrap_or(0);
        let mut joins: BTreeSet<_> = frontiers[home].iter().map(|&join| (cfg.rank(join), join)).collect();
        while let Some((_, join)) = joins.pop_first().filter(|&(rank, _)| rank <= last) {
            allowance.spend(cfg.predecessors[join].len())?;
            let phi = body.create(ty.clone(), Inst::new(Opcode::Phi, []).with_blocks(cfg.predecessors[join].clone()));
            versions.push((join, phi));
            new_phis[join].push(phi);
            joins.extend(frontiers[join].iter().map(|&next| (cfg.rank(next), next)));
        }
        let poison = body.constant(ty, Constant::Poison);
        let version_at = |block: Block| {
            let earlier = &versions[..versions.partition_point(|&(home, _)| cfg.rank(home) <= cfg.rank(block))];
            earlier.iter().rev().find(|&&(home, _)| cfg.dominates(home, block)).map_or(poison, |&(_, value)| value)
        };
        for &(join, phi) in &versions[1..] {
            body.inst_mut(phi).args = cfg.predecessors[join].iter().map(|&from| version_at(from)).collect();
        }
        for Use { user, index, block } in uses {
            body.inst_mut(user).args[index] = version_at(block);
        }
    }
    for (block, phis) in body.blocks.values_mut().zip(new_phis.values()) {
        block.insts.splice(..0, phis.iter().copied());
    }
    Ok(())
}

/// Each block's dominance frontier in the graph without its back edges.
fn forward_frontiers(cfg: &Cfg) -> Arena<Block, Blocks> {
    let mut frontiers = Arena::filled(Blocks::new(), cfg.order.len());
    for &join in &cfg.order {
        for &from in cfg.predecessors[join].iter().filter(|&&from| cfg.rank(from) < cfg.rank(join)) {
            let mut block = from;
            while Some(block) != cfg.immediate_dominator(join) && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = cfg.immediate_dominator(block).expect("the walk ends at the join's dominator");
            }
        }
    }
    frontiers
}
