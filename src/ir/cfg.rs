//! The control-flow graph of a body, with its dominator tree and its natural loops.

use smallvec::SmallVec;

use super::{Block, Body};
use crate::support::arena::{Arena, Key};

pub(crate) type Blocks = SmallVec<[Block; 2]>;

/// Covers the blocks that the entry reaches; the others have no edges here.
#[derive(Clone, Debug)]
pub(crate) struct Cfg {
    /// Reverse postorder: a block follows its dominators.
    pub order: Vec<Block>,
    /// Each successor once.
    pub successors: Arena<Block, Blocks>,
    /// Each predecessor once, in reverse postorder.
    pub predecessors: Arena<Block, Blocks>,
    /// The blocks that a block immediately dominates, in reverse postorder.
    pub children: Arena<Block, Blocks>,
    rank: Arena<Block, u32>,
    parent: Arena<Block, Block>,
    /// A block's number in a preorder walk of the dominator tree, and the number after its last descendant's.
    interval: Arena<Block, (u32, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn new(body: &Body) -> Self {
        Self::from_edges(body.blocks.len(), |block| body.successors(block))
    }

    /// The graph of `count` blocks with block 0 as its entry.
    pub fn from_edges<'a>(count: usize, edges: impl Fn(Block) -> &'a [Block]) -> Self {
        let entry = Block::default();
        let mut cfg = Self {
            order: Vec::with_capacity(count),
            successors: Arena::filled(Blocks::new(), count),
            predecessors: Arena::filled(Blocks::new(), count),
            children: Arena::filled(Blocks::new(), count),
            rank: Arena::filled(UNREACHED, count),
            parent: Arena::filled(entry, count),
            interval: Arena::filled((UNREACHED, UNREACHED), count),
        };
        // Visiting the last successor first puts the first one first in the order.
        let mut stack = vec![(entry, edges(entry).iter())];
        cfg.rank[entry] = 0;
        while let Some((block, rest)) = stack.last_mut() {
            match rest.next_back() {
                Some(&next) if cfg.rank[next] == UNREACHED => {
                    cfg.rank[next] = 0;
                    stack.push((next, edges(next).iter()));
                }
                Some(_) => {}
                None => {
                    cfg.order.push(*block);
                    stack.pop();
                }
            }
        }
        cfg.order.reverse();
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block] = rank as u32;
            for &next in edges(block) {
                if cfg.predecessors[next].last() != Some(&block) {
                    cfg.predecessors[next].push(block);
                    cfg.successors[block].push(next);
                }
            }
        }
        cfg.find_dominators();
        cfg
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let mut first_pass = true;
        loop {
            let mut changed = false;
            for &block in &self.order[1..] {
                // Latest first, so that the walks up the tree add up to its depth and not to the square of that.
                let known = self.predecessors[block].iter().rev().copied();
                let known = known.filter(|&from| !first_pass || self.rank[from] < self.rank[block]);
                let parent = known.reduce(|a, b| self.common_dominator(a, b)).expect("a reached block has an edge in");
                changed |= self.parent[block] != parent;
                self.parent[block] = parent;
            }
            if !changed && !first_pass {
                break;
            }
            first_pass = false;
        }
        let mut sizes = Arena::<Block, u32>::filled(1, self.rank.len());
        for &block in self.order[1..].iter().rev() {
            sizes[self.parent[block]] += sizes[block];
        }
        for &block in &self.order[1..] {
            self.children[self.parent[block]].push(block);
        }
        self.interval[self.order[0]] = (0, sizes[self.order[0]]);
        for &block in &self.order {
            let mut next = self.interval[block].0 + 1;
            for &child in &self.children[block] {
                self.interval[child] = (next, next + sizes[child]);
                next += sizes[child];
            }
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// The block's place in `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        (block.index() != 0 && self.is_reachable(block)).then(|| self.parent[block])
    }

    /// A reachable block dominates itself. An unreachable one dominates nothing, and nothing dominates it.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.interval[above];
        (start..end).contains(&self.interval[below].0)
    }

    /// The predecessors of a loop's header that are in the loop.
    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors[header].iter().copied().filter(move |&from| self.dominates(header, from))
    }

    /// The block's number in a preorder walk of the dominator tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.interval[block].0
    }

    /// The places in that order of the blocks that this one dominates: the first, and the one after the last.
    pub fn dominated(&self, block: Block) -> (u32, u32) {
        self.interval[block]
    }

    /// Those of `blocks` that no other dominates, in preorder.
    pub fn topmost(&self, blocks: impl Iterator<Item = Block>) -> SmallVec<[Block; 2]> {
        let mut blocks: SmallVec<[Block; 2]> = blocks.collect();
        blocks.sort_unstable_by_key(|&block| self.preorder(block));
        blocks.dedup_by(|later, earlier| self.dominates(*earlier, *later));
        blocks
    }

    /// Which of some [`topmost`](Self::topmost) blocks dominates `block`.
    pub fn dominator_among(&self, topmost: &[Block], block: Block) -> Option<Block> {
        let before = topmost.partition_point(|&top| self.preorder(top) <= self.preorder(block));
        topmost[..before].last().copied().filter(|&top| self.dominates(top, block))
    }

    /// The deepest block that dominates both.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank[a] > self.rank[b] { a = self.parent[a] } else { b = self.parent[b] }
        }
        a
    }
}

/// The natural loops, each known by its header. A cycle with several entries is no loop.
#[derive(Clone, Debug)]
pub(crate) struct Loops {
    /// The innermost loop that holds a block. A header is in its own loop.
    pub innermost: Arena<Block, Option<Block>>,
    /// For a header, the loop around its loop.
    pub outer: Arena<Block, Option<Block>>,
    pub depth: Arena<Block, u32>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let count = cfg.rank.len();
        let (mut innermost, mut outer) = (Arena::filled(None, count), Arena::filled(None, count));
        let mut pending = Vec::new();
        for &header in cfg.order.iter().rev() {
            pending.extend(cfg.latches(header));
            if !pending.is_empty() {
                innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(header);
                    pending.extend(&cfg.predecessors[block]);
                    continue;
                };
                while let Some(next) = outer[inner] {
                    inner = next;
                }
                if inner != header {
                    outer[inner] = Some(header);
                    pending.extend(&cfg.predecessors[inner]);
                }
            }
        }
        let mut depth = Arena::filled(0, count);
        for &block in &cfg.order {
            depth[block] = match innermost[block] {
                Some(header) if header == block => 1 + outer[header].map_or(0, |outer| depth[outer]),
                Some(header) => depth[header],
                None => 0,
            };
        }
        Self { innermost, outer, depth }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The headers of the loops that hold a block, the innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block], |&inner| self.outer[inner])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).take_while(|&inner| self.depth[inner] >= self.depth[header]).any(|inner| inner == header)
    }
}
