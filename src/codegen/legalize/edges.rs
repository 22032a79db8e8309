//! Completes the control flow of a draft: drops dead blocks, splits critical edges and fills the phis.

use super::builder::Draft;
use crate::ir::{Block, BlockData, Body, Constant, Inst, Opcode, Type, Value};
use crate::support::arena::{Arena, Key, Map};

/// Gives the new number of each block that stays.
pub(super) fn finish(draft: &mut Draft, word: u32) -> Arena<Block, Option<Block>> {
    let Draft { legal, origin, edge_args, allocas, outgoing, .. } = draft;
    let body = &mut legal.body;
    let entry = body.entry();
    body.blocks[entry].insts.splice(..0, allocas.drain(..));

    let predecessors = count_predecessors(body);
    let mut renumbered = Arena::filled(None, body.blocks.len());
    let mut kept = Vec::new();
    for (block, data) in std::mem::take(&mut body.blocks).values_mut().enumerate() {
        let block = Block::new(block);
        if predecessors[block] > 0 {
            renumbered[block] =
                Some(body.blocks.push(BlockData { name: None, insts: std::mem::take(&mut data.insts) }));
            kept.push(block);
        }
    }

    let mut routes = Map::default();
    for (from, &old_from) in body.blocks.keys().zip(&kept) {
        let terminator = body.terminator(from);
        let forks = !matches!(body.inst(terminator).opcode, Opcode::Jump);
        let mut targets = std::mem::take(&mut body.inst_mut(terminator).blocks);
        if routes.len() > 2 {
            routes = Map::default();
        }
        routes.clear();
        for target in &mut targets {
            let old_to = *target;
            *target = *routes.entry(old_to).or_insert_with(|| {
                let to = renumbered[old_to].expect("a successor is reached");
                let args = edge_args.get(&(origin[old_from], old_to)).map_or(&[][..], Vec::as_slice);
                connect(body, from, to, args, forks && (predecessors[old_to] > 1 || !args.is_empty()))
            });
        }
        body.inst_mut(terminator).blocks = targets;
    }

    legal.weights = legal.weights.drain().filter_map(|(block, weights)| Some((renumbered[block]?, weights))).collect();
    legal.addressed = legal.addressed.drain(..).filter_map(|(name, block)| Some((name, renumbered[block]?))).collect();
    legal.cold = legal.cold.iter().filter_map(|&block| renumbered[block]).collect();
    legal.cold.sort_unstable();
    legal.cold.dedup();
    if let Some(placeholder) = *outgoing {
        let bytes = body.constant(Type::Int(word), Constant::Bits(legal.outgoing_bytes.into()));
        let insts: Vec<_> = body.blocks.values().flat_map(|block| &block.insts).copied().collect();
        for inst in insts {
            body.inst_mut(inst).args.iter_mut().filter(|arg| **arg == placeholder).for_each(|arg| *arg = bytes);
        }
    }
    renumbered
}

/// How many blocks that are reached lead to each block. The entry counts one.
fn count_predecessors(body: &Body) -> Arena<Block, u32> {
    let mut counts = Arena::filled(0, body.blocks.len());
    let mut latest = Arena::filled(None, body.blocks.len());
    counts[body.entry()] = 1;
    let mut pending = vec![body.entry()];
    while let Some(from) = pending.pop() {
        for &to in body.successors(from) {
            if latest[to].replace(from) != Some(from) {
                counts[to] += 1;
                if counts[to] == 1 {
                    pending.push(to);
                }
            }
        }
    }
    counts
}

/// Gives the phis of `to` their arguments for one edge, and returns the block that `from` is to name.
fn connect(body: &mut Body, from: Block, to: Block, args: &[Value], is_critical: bool) -> Block {
    let last = if is_critical { body.add_block() } else { from };
    for (index, &arg) in args.iter().enumerate() {
        let phi = body.inst_mut(body.blocks[to].insts[index]);
        debug_assert_eq!(phi.opcode, Opcode::Phi);
        phi.args.push(arg);
        phi.blocks.push(last);
    }
    if !is_critical {
        return to;
    }
    body.append(last, Type::Void, Inst::new(Opcode::Jump, []).with_blocks([to]));
    last
}
