//! Trades jumps against size: equal ends of blocks are written once, and a short block is written in place of a jump.

use super::graph::{Exit, Graph, Line, Node, bytes};
use crate::codegen::isel::Context;
use crate::ir::{Block, Opcode};
use crate::support::arena::{Arena, OrderedMap};

/// What a byte costs, against a jump that runs once for each call of the function.
const BYTE_COST: f32 = 0.06;
/// A copy has to earn more, since the estimate of a frequency is less sure than that of a size.
const COPY_BYTE_COST: f32 = 0.3;
const JUMP_BYTES: u32 = 3;
/// How many hotter blocks with the same last line a block is compared with.
const COMPARED: usize = 24;
/// An interpreter's dispatch is copied into every case if it is no longer than this, so that each is predicted alone.
const DISPATCH_BYTES: u32 = 48;

/// Makes blocks that end alike jump into the hottest of them.
pub(super) fn merge(graph: &mut Graph) {
    let is_reached = graph.reachable();
    let mut blocks: Vec<Block> = graph.nodes.keys().filter(|&block| is_reached[block]).collect();
    blocks.sort_by(|&a, &b| graph.nodes[b].frequency.total_cmp(&graph.nodes[a].frequency));
    let mut hottest_into = Arena::filled(None, graph.nodes.len());
    let mut holders: OrderedMap<_, Vec<Block>> = OrderedMap::default();
    // For each holder, the blocks that join it, with how many lines they share.
    let mut joins: OrderedMap<Block, Vec<(usize, Block)>> = OrderedMap::default();
    for block in blocks {
        let node = &graph.nodes[block];
        let (exit, exit_bytes) = match node.exit {
            Exit::End => (None, 0),
            Exit::Jump(to) => (Some((to, to, "")), JUMP_BYTES),
            Exit::Branch([yes, no]) => (Some((yes.0, no.0, graph.line(yes.1))), yes.1.bytes + JUMP_BYTES),
            Exit::Indirect(_) => continue,
        };
        let falls_through =
            if let Exit::Jump(to) = node.exit { Some(*hottest_into[to].get_or_insert(block)) } else { None };
        let Some(&last) = node.lines.last().filter(|last| !last.is_unique && node.has_frame.0 == node.has_frame.1)
        else {
            continue;
        };
        let rivals = holders.entry((exit, node.has_frame, graph.line(last))).or_default();
        let offers = rivals.iter().map(|&holder| {
            let pairs = node.lines.iter().rev().zip(graph.nodes[holder].lines.iter().rev());
            let shared =
                pairs.take_while(|&(&a, &b)| !a.is_unique && !b.is_unique && graph.line(a) == graph.line(b)).count();
            let is_whole = shared == node.lines.len();
            let saved = bytes(&node.lines[node.lines.len() - shared..]) + exit_bytes;
            let saved = saved as f32 - if is_whole { 0.0 } else { JUMP_BYTES as f32 };
            let is_free = is_whole || falls_through == Some(holder);
            (saved * BYTE_COST - if is_free { 0.0 } else { node.frequency }, shared, holder)
        });
        match offers.filter(|offer| offer.0 > 0.0).reduce(|a, b| if b.0 > a.0 { b } else { a }) {
            Some((_, shared, holder)) => joins.entry(holder).or_default().push((shared, block)),
            None if rivals.len() < COMPARED => rivals.push(block),
            None => {}
        }
    }
    for (holder, mut joiners) in joins {
        joiners.sort_unstable();
        let (mut cut, mut tails) = (0, Vec::new());
        for (shared, block) in joiners {
            if shared > cut {
                let node = &mut graph.nodes[holder];
                let lines = node.lines.split_off(node.lines.len() - (shared - cut));
                let tail = Node { lines, exit: std::mem::take(&mut node.exit), ..*node };
                tails.push(graph.nodes.push(tail));
                (graph.nodes[holder].exit, cut) = (Exit::Jump(tails[tails.len() - 1]), shared);
            }
            let node = &mut graph.nodes[block];
            node.lines.truncate(node.lines.len() - shared);
            node.exit = Exit::Jump(tails[tails.len() - 1]);
            let frequency = node.frequency;
            tails.iter().for_each(|&tail| graph.nodes[tail].frequency += frequency);
        }
    }
    graph.skip_empty_nodes();
}

/// Replaces jumps that the `order` leaves by copies of their targets, and drops what nothing reaches any more.
pub(super) fn duplicate(context: &Context<'_>, graph: &mut Graph, order: &mut Vec<Block>) {
    let body = &context.legal.body;
    let mut next = Arena::filled(None, graph.nodes.len());
    order.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
    for &block in order.iter() {
        let Exit::Jump(to) = graph.nodes[block].exit else { continue };
        let target = &graph.nodes[to];
        if next[block] == Some(to)
            || to == block
            || target.has_frame.0 != target.has_frame.1
            || target.lines.iter().any(|line| line.is_unique)
        {
            continue;
        }
        // The jumps that the target's exit takes when it stands before `follower`, and the bytes that it has.
        let exit = |follower: Option<Block>| match target.exit {
            Exit::Jump(to) if follower != Some(to) => (1.0, JUMP_BYTES),
            Exit::Branch([yes, no]) if follower == Some(yes.0) || follower == Some(no.0) => (0.0, yes.1.bytes),
            Exit::Branch([yes, no]) => (yes.2.min(no.2), yes.1.bytes + JUMP_BYTES),
            _ => (0.0, 0),
        };
        let ((jumps_there, _), (jumps_here, exit_bytes)) = (exit(next[to]), exit(next[block]));
        let size = bytes(&target.lines) + exit_bytes;
        let gain = graph.nodes[block].frequency.min(32.0) * (1.0 + jumps_there - jumps_here);
        let is_dispatch = matches!(target.exit, Exit::Indirect(_))
            && body.inst(body.terminator(target.origin)).opcode == Opcode::IndirectBr;
        if size <= DISPATCH_BYTES && (is_dispatch || gain > COPY_BYTE_COST * (size as f32 - JUMP_BYTES as f32)) {
            let (lines, exit): (Vec<Line>, _) = (target.lines.clone(), target.exit.clone());
            graph.nodes[block].lines.extend(lines);
            graph.nodes[block].exit = exit;
        }
    }
    let is_reached = graph.reachable();
    order.retain(|&block| is_reached[block]);
}
