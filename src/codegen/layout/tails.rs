//! Trades jumps against size: tail merging keeps equal ends of basic blocks once, and tail duplication puts a short
//! basic block in place of a jump to it.

use super::skip_empty_blocks;
use crate::codegen::context::Context;
use crate::codegen::frame::Frame;
use crate::codegen::mir::{BasicBlock, Encoding, Exit, Function, InstId, LINE_BYTES, estimated_bytes};
use crate::ir::Block;
use crate::support::arena::{Arena, Map, OrderedMap};

/// What a byte costs, against a jump that runs once for each call of the function.
const BYTE_COST: f32 = 0.06;
/// A copy has to earn more, since the estimate of a frequency is less sure than that of a size.
const COPY_BYTE_COST: f32 = 0.3;
const JUMP_BYTES: u32 = 3;
/// How many hotter basic blocks with the same last instruction one is compared with.
const COMPARED: usize = 24;
/// An interpreter's dispatch is copied into every case if it is no longer than this, so that each is predicted alone.
const DISPATCH_BYTES: u32 = 48;

pub(super) struct Tails<'a> {
    context: &'a Context<'a>,
    epilogue_bytes: u32,
}

/// The instructions of a basic block whose size does not depend on where its successors are.
fn fixed(block: &BasicBlock) -> &[InstId] {
    if matches!(block.exit, Exit::Unreachable | Exit::Jump | Exit::Branch) { block.body() } else { &block.insts }
}

impl<'a> Tails<'a> {
    pub fn new(context: &'a Context<'a>, frame: &Frame<'_>) -> Self {
        Self { context, epilogue_bytes: frame.epilogue_statements() * LINE_BYTES }
    }

    /// The size of the last `count` of a basic block's [`fixed`] instructions.
    fn bytes(&self, code: &Function, block: &BasicBlock, count: usize) -> u32 {
        let own = fixed(block).iter().rev().take(count).map(|&id| estimated_bytes(self.context, &code.insts[id]));
        own.sum::<u32>() + if block.exit == Exit::Leave && block.has_frame.1 { self.epilogue_bytes } else { 0 }
    }

    /// Inline assembly may define labels, so it is neither merged nor copied.
    fn is_unique(&self, code: &Function, id: InstId) -> bool {
        self.context.assembly(&code.insts[id]).is_some_and(|assembly| assembly.is_unique)
    }

    /// Makes basic blocks that end alike jump into the hottest of them.
    pub fn merge(&self, code: &mut Function) {
        for (holder, mut joiners) in self.joins(code) {
            joiners.sort_unstable();
            let (mut cut, mut tails) = (0, Vec::new());
            for (shared, block) in joiners {
                if shared > cut {
                    let data = &mut code.blocks[holder];
                    let insts = data.insts.split_off(fixed(data).len() - (shared - cut));
                    let (successors, phis, floating) = (std::mem::take(&mut data.successors), Vec::new(), Vec::new());
                    let tail = BasicBlock { insts, successors, phis, floating, ..*data };
                    tails.push(code.blocks.push(tail));
                    code.jump(holder, tails[tails.len() - 1]);
                    cut = shared;
                }
                let data = &mut code.blocks[block];
                let (dropped, frequency) = (data.insts.split_off(fixed(data).len() - shared), data.frequency);
                let kept = tails.iter().rev().flat_map(|&tail| match tail == tails[0] {
                    true => &code.blocks[tail].insts[..],
                    false => code.blocks[tail].body(),
                });
                for (&kept, dropped) in kept.zip(dropped) {
                    code.insts[kept].source =
                        self.context.merged_source(code.insts[kept].source, code.insts[dropped].source);
                }
                code.jump(block, tails[tails.len() - 1]);
                tails.iter().for_each(|&tail| code.blocks[tail].frequency += frequency);
            }
        }
        skip_empty_blocks(code);
    }

    /// For each basic block that keeps its tail, those that join it, with how many instructions they share.
    fn joins(&self, code: &Function) -> OrderedMap<Block, Vec<(usize, Block)>> {
        let encoding = |id: InstId| Encoding::of(self.context, &code.insts[id]);
        let is_reached = code.reachable();
        let mut blocks: Vec<Block> = code.blocks.keys().filter(|&block| is_reached[block]).collect();
        blocks.sort_by(|&a, &b| code.blocks[b].frequency.total_cmp(&code.blocks[a].frequency));
        let mut hottest_into = Arena::filled(None, code.blocks.len());
        let mut holders: Map<_, Vec<Block>> = Map::default();
        let mut joins: OrderedMap<Block, Vec<(usize, Block)>> = OrderedMap::default();
        for block in blocks {
            let data = &code.blocks[block];
            let (branch, exit_bytes) = match data.exit {
                Exit::Unreachable | Exit::Leave => (None, 0),
                Exit::Jump => (None, JUMP_BYTES),
                Exit::Branch => (
                    Some(encoding(data.terminator())),
                    estimated_bytes(self.context, code.terminator(block)) + JUMP_BYTES,
                ),
                Exit::Table | Exit::Indirect | Exit::Invoke | Exit::AsmGoto => continue,
            };
            let targets = [0, 1].map(|edge| data.targets().nth(edge));
            let falls_through =
                targets[0].filter(|_| data.exit == Exit::Jump).map(|to| *hottest_into[to].get_or_insert(block));
            let is_steady = data.has_frame.0 == data.has_frame.1;
            let Some(&last) = fixed(data).last().filter(|&&last| is_steady && !self.is_unique(code, last)) else {
                continue;
            };
            let rivals = holders.entry((data.exit, targets, branch, data.has_frame, encoding(last))).or_default();
            let gains = rivals.iter().map(|&holder| {
                let pairs = fixed(data).iter().rev().zip(fixed(&code.blocks[holder]).iter().rev());
                let shared =
                    pairs.take_while(|&(&a, &b)| encoding(a) == encoding(b) && !self.is_unique(code, a)).count();
                let is_whole = shared == fixed(data).len();
                let saved = (self.bytes(code, data, shared) + exit_bytes) as f32;
                let saved = saved - if is_whole { 0.0 } else { JUMP_BYTES as f32 };
                let is_free = is_whole || falls_through == Some(holder);
                let time = if is_free || !self.context.wants_speed() { 0.0 } else { data.frequency };
                (saved * BYTE_COST - time, shared, holder)
            });
            match gains.filter(|gain| gain.0 > 0.0).reduce(|a, b| if b.0 > a.0 { b } else { a }) {
                Some((_, shared, holder)) => joins.entry(holder).or_default().push((shared, block)),
                None if rivals.len() < COMPARED => rivals.push(block),
                None => {}
            }
        }
        joins
    }

    /// Replaces jumps that the layout leaves by copies of their targets, and drops what nothing reaches any more.
    pub fn duplicate(&self, code: &mut Function) {
        let mut next = Arena::filled(None, code.blocks.len());
        code.layout.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
        for block in code.layout.clone() {
            let Some(to) = code.blocks[block].targets().next().filter(|_| code.blocks[block].exit == Exit::Jump) else {
                continue;
            };
            let target = &code.blocks[to];
            if next[block] == Some(to)
                || to == block
                || target.has_frame.0 != target.has_frame.1
                || target.insts.len() > DISPATCH_BYTES as usize
                || target.exit == Exit::Invoke
                || target.insts.iter().any(|&id| self.is_unique(code, id))
            {
                continue;
            }
            // The jumps that the target's exit takes when it stands before `follower`, and the bytes that it has.
            let branch_bytes = || estimated_bytes(self.context, code.terminator(to));
            let exit = |follower: Option<Block>| match (target.exit, &target.successors[..]) {
                (Exit::Jump, [edge]) if follower != Some(edge.to) => (1.0, JUMP_BYTES),
                (Exit::Branch, [yes, no]) if follower == Some(yes.to) || follower == Some(no.to) => {
                    (0.0, branch_bytes())
                }
                (Exit::Branch, [yes, no]) => (yes.probability.min(no.probability), branch_bytes() + JUMP_BYTES),
                _ => (0.0, 0),
            };
            let ((jumps_there, _), (jumps_here, exit_bytes)) = (exit(next[to]), exit(next[block]));
            let size = self.bytes(code, target, usize::MAX) + exit_bytes;
            let gain = code.blocks[block].frequency.min(32.0) * (1.0 + jumps_there - jumps_here);
            let is_dispatch = target.exit == Exit::Indirect && code.blocks[target.origin].origin == to;
            let pays = match self.context.wants_speed() {
                true => is_dispatch || gain > COPY_BYTE_COST * (size as f32 - JUMP_BYTES as f32),
                false => size < JUMP_BYTES,
            };
            if size <= DISPATCH_BYTES && pays {
                let BasicBlock { insts, exit, successors, .. } = target.clone();
                let copies = code.copies(&insts);
                let data = &mut code.blocks[block];
                data.insts.pop();
                data.insts.extend(copies);
                (data.exit, data.successors) = (exit, successors);
            }
        }
        let is_reached = code.reachable();
        code.layout.retain(|&block| is_reached[block]);
    }
}
