//! Arranges the blocks as a tree of loops, and each loop's inside as a tree by dominance.
//!
//! The loops are those of Sreedhar, Gao and Lee. A natural loop has one header. An irreducible one has several, which
//! are siblings in the dominator tree and lie on a cycle with each other. Either way, every edge into a loop and every
//! edge that goes round it ends at a header.

use crate::ir::Block;
use crate::ir::cfg::{Blocks, Cfg};
use crate::support::arena::{Arena, Key, key};

key!(
    /// A block, which has the block's own number, or a loop.
    pub(super) Item
);

#[derive(Default)]
pub(super) struct ItemData {
    /// The blocks at which it is entered, in reverse postorder.
    pub headers: Blocks,
    /// For a loop, the items directly inside it that its headers start.
    pub roots: Vec<Item>,
    /// The items of the same loop that it immediately dominates. No edge leads from one to an earlier one.
    pub children: Vec<Item>,
    /// The loop directly around it.
    pub outer: Option<Item>,
    /// How many edges enter it.
    pub entries: usize,
    /// How many edges go round this very loop.
    pub latches: usize,
}

pub(super) struct Nest {
    pub items: Arena<Item, ItemData>,
    /// A number for each block. Those of a loop's headers are consecutive.
    pub labels: Arena<Block, u32>,
}

pub(super) fn item_of(block: Block) -> Item {
    Item::new(block.index())
}

struct Builder<'a> {
    cfg: &'a Cfg,
    items: Arena<Item, ItemData>,
    /// Leads from an item towards the outermost loop found around it so far.
    leaders: Arena<Item, Item>,
}

impl Nest {
    /// Every block must be reachable.
    pub fn of(cfg: &Cfg) -> Self {
        let single = |(block, from): (Block, &Blocks)| ItemData {
            headers: [block].into_iter().collect(),
            entries: from.len(),
            ..ItemData::default()
        };
        let items: Arena<Item, _> = cfg.predecessors.iter().map(single).collect();
        let mut builder = Builder { cfg, leaders: items.keys().collect(), items };
        let mut labels = Arena::filled(0, cfg.order.len());
        let mut groups = Arena::filled(None, cfg.order.len());
        let mut next_label = 0;
        for &block in cfg.order.iter().rev() {
            for &child in &cfg.children[block] {
                if groups[child].is_some() {
                    continue;
                }
                let (headers, latches) = cycle_of_siblings(cfg, child, &mut groups);
                for &header in &headers {
                    labels[header] = next_label;
                    next_label += 1;
                }
                builder.add_loop(headers, latches);
            }
            let latches = cfg.latches(block);
            builder.add_loop([block].into_iter().collect(), latches.collect());
        }
        let outermost = builder.items.iter().filter(|&(item, data)| data.outer.is_none() && item.index() != 0);
        builder.attach(outermost.map(|(item, _)| item).collect());
        Self { items: builder.items, labels }
    }
}

/// The siblings that share a cycle with `first`, and the sources of the edges between their subtrees. This is the
/// second pass of Kosaraju's algorithm, so siblings must come in reverse postorder.
fn cycle_of_siblings(cfg: &Cfg, first: Block, groups: &mut Arena<Block, Option<Block>>) -> (Blocks, Vec<Block>) {
    let parent = cfg.immediate_dominator(first).expect("a child has a parent");
    let siblings = &cfg.children[parent];
    let (mut headers, mut latches, mut next) = (Blocks::from_slice(&[first]), Vec::new(), 0);
    groups[first] = Some(first);
    while let Some(&header) = headers.get(next) {
        for &from in cfg.predecessors[header].iter().filter(|&&from| from != parent) {
            let sibling = siblings[siblings.partition_point(|&other| cfg.preorder(other) <= cfg.preorder(from)) - 1];
            if groups[sibling].is_none() {
                groups[sibling] = Some(first);
                headers.push(sibling);
            }
            if sibling != header && groups[sibling] == Some(first) {
                latches.push(from);
            }
        }
        next += 1;
    }
    headers.sort_unstable_by_key(|&header| cfg.rank(header));
    (headers, latches)
}

impl Builder<'_> {
    fn outermost(&mut self, block: Block) -> Item {
        let mut item = item_of(block);
        while self.leaders[item] != item {
            self.leaders[item] = self.leaders[self.leaders[item]];
            item = self.leaders[item];
        }
        item
    }

    /// Gathers all that lies between `headers` and `latches`, if there are any. Inner loops must have been added.
    fn add_loop(&mut self, headers: Blocks, latches: Vec<Block>) {
        if latches.is_empty() {
            return;
        }
        let roots: Vec<_> = headers.iter().map(|&header| self.outermost(header)).collect();
        let entries = roots.iter().map(|&root| self.items[root].entries).sum::<usize>() - latches.len();
        let this = self.items.push(ItemData { headers, entries, latches: latches.len(), ..ItemData::default() });
        self.leaders.push(this);
        roots.iter().for_each(|&root| self.items[root].outer = Some(this));
        let (mut pending, mut members) = (latches, Vec::new());
        while let Some(block) = pending.pop() {
            let member = self.outermost(block);
            if self.items[member].outer.replace(this).is_none() {
                members.push(member);
                pending.extend(self.items[member].headers.iter().flat_map(|&header| &self.cfg.predecessors[header]));
            }
        }
        self.attach(members.clone());
        members.iter().chain(&roots).for_each(|&member| self.leaders[member] = this);
        self.items[this].roots = roots;
    }

    /// Hangs each of one loop's `members` below the one that holds its immediate dominator.
    fn attach(&mut self, mut members: Vec<Item>) {
        members.sort_unstable_by_key(|&member| self.cfg.rank(self.items[member].headers[0]));
        for member in members {
            let dominator = self.cfg.immediate_dominator(self.items[member].headers[0]);
            let parent = self.outermost(dominator.expect("only the entry has no dominator"));
            self.items[parent].children.push(member);
        }
    }
}
