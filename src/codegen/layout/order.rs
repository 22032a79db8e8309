//! Puts basic blocks in an order in which the likely edges fall through, after Pettis and Hansen.

use crate::codegen::context::Context;
use crate::codegen::mir::{Edge, Exit, Function};
use crate::ir::Block;
use crate::support::arena::Arena;

/// Falling through saves a whole instruction after a jump, but after a branch only the time to take it. A branch back
/// to a loop's start is best left taken, so that the loop is entered and left without a jump.
const JUMP: f32 = 1.5;
const BRANCH_BACK: f32 = 0.2;
/// Blocks that run less often than this go last.
const COLD: f32 = 0.005;

pub(super) fn order(context: &Context<'_>, code: &Function) -> Vec<Block> {
    let (cfg, nodes, is_reached) = (&context.cfg, &code.blocks, code.reachable());
    let blocks = || nodes.keys().filter(|&block| is_reached[block]);
    let mut edges = Vec::new();
    for from in blocks() {
        let node = &nodes[from];
        // Any jump takes the same bytes.
        let frequency = if context.wants_speed() { node.frequency } else { 1.0 };
        match node.exit {
            Exit::Jump | Exit::Invoke | Exit::AsmGoto => edges.push((frequency * JUMP, from, node.successors[0].to)),
            Exit::Branch => edges.extend(node.successors.iter().map(|&Edge { to, probability }| {
                let gain = if cfg.dominates(nodes[to].origin, node.origin) { BRANCH_BACK } else { 1.0 };
                (frequency * probability * gain, from, to)
            })),
            Exit::Unreachable | Exit::Leave | Exit::Table | Exit::Indirect => {}
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut next, mut has_previous) = (Arena::filled(None, nodes.len()), Arena::filled(false, nodes.len()));
    // For a block at one end of a chain, the block at the other.
    let mut far_end: Arena<Block, Block> = nodes.keys().collect();
    for (_, from, to) in edges {
        if next[from].is_none() && !has_previous[to] && far_end[from] != to && to != Block::default() {
            let (head, tail) = (far_end[from], far_end[to]);
            (next[from], has_previous[to], far_end[head], far_end[tail]) = (Some(to), true, tail, head);
        }
    }
    let chain = |head| std::iter::successors(Some(head), |&block| next[block]);
    let mut heads: Vec<Block> = blocks().filter(|&block| !has_previous[block]).collect();
    heads[1..].sort_by_cached_key(|&head| {
        let is_cold = chain(head).all(|block| nodes[block].frequency < COLD);
        (is_cold, chain(head).map(|block| cfg.rank(nodes[block].origin)).min())
    });
    heads.into_iter().flat_map(chain).collect()
}
