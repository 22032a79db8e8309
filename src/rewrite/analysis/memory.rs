//! Which access last had the bytes at each address, as long as nothing since may have written them.
//!
//! The caller walks the basic blocks with each after its predecessors, back edges aside, and tells each block's
//! [`Contents`] of its accesses. What is found dominates the place where it is asked for. Under `opt` a load takes the
//! state of memory that such an access left, as in memory SSA. Under `compile` it takes that access's e-class.

use smallvec::SmallVec;

use super::alias::Location;
use crate::ir::cfg::{Cfg, Loops};
use crate::ir::{Block, Body, Inst, Value};
use crate::support::arena::Arena;

/// How many locations are remembered at a time, and how many writes of a loop are told apart.
pub(crate) const MOST_LOCATIONS: usize = 48;

/// Memory that holds a value.
#[derive(Clone, Copy)]
pub(crate) struct Content {
    pub location: Location,
    /// What the caller knows the access by.
    pub value: Value,
    /// A write since is elsewhere only if it keeps to its type. Memory may have another type by now, so this is of use
    /// only to an access of the same type as that one.
    rests_on_type: bool,
}

impl Content {
    /// Returns whether it outlasts a write.
    fn outlast(&mut self, written: &Location) -> bool {
        self.rests_on_type |= written.may_overlap_untyped(&self.location);
        !written.may_overlap(&self.location)
    }
}

/// What an instruction or a loop may write.
#[derive(Clone, Default)]
pub(crate) struct Writes {
    pub locations: SmallVec<[Location; 2]>,
    /// Anything but the stack slots whose address does not escape; and any of those.
    pub all_shared: bool,
    pub all_private: bool,
}

impl Writes {
    fn add(&mut self, other: &Self) {
        self.all_shared |= other.all_shared;
        self.all_private |= other.all_private;
        for location in &other.locations {
            if self.locations.len() == MOST_LOCATIONS {
                *if location.is_private() { &mut self.all_private } else { &mut self.all_shared } = true;
            } else if !self.locations.contains(location) {
                self.locations.push(*location);
            }
        }
    }
}

/// What is known of memory at one point.
#[derive(Clone, Default)]
pub(crate) struct Contents(Vec<Content>);

impl Contents {
    /// The accesses that had just these bytes, the latest first.
    pub fn at(&self, location: Location) -> impl Iterator<Item = &Content> {
        self.covering(location).filter(move |content| content.location.is_same(&location))
    }

    /// Those that had these bytes, and perhaps others.
    pub fn covering(&self, location: Location) -> impl Iterator<Item = &Content> {
        self.0.iter().rev().filter(move |content| {
            content.location.covers(&location)
                && (!content.rests_on_type || content.location.access_type == location.access_type)
        })
    }

    pub fn load(&mut self, location: Location, value: Value) {
        self.remember(Content { location, value, rests_on_type: false });
    }

    pub fn store(&mut self, location: Location, value: Value) {
        self.0.retain_mut(|content| content.outlast(&location));
        self.load(location, value);
    }

    pub fn clobber(&mut self, writes: &Writes) {
        self.0.retain_mut(|content| {
            !if content.location.is_private() { writes.all_private } else { writes.all_shared }
                && writes.locations.iter().all(|written| content.outlast(written))
        });
    }

    fn remember(&mut self, content: Content) {
        self.0.drain(..self.0.len().saturating_sub(MOST_LOCATIONS - 1));
        self.0.push(content);
    }
}

/// Carries the contents from block to block.
pub(crate) struct Memory<'a> {
    cfg: &'a Cfg,
    /// For each loop's header, what the loop may write.
    in_loops: Arena<Block, Writes>,
    at_end: Arena<Block, Contents>,
}

impl<'a> Memory<'a> {
    pub fn new(body: &Body, cfg: &'a Cfg, writes: impl Fn(&Inst) -> Option<Writes>) -> Self {
        let loops = Loops::new(cfg);
        let mut in_loops = Arena::filled(Writes::default(), body.blocks.len());
        for &block in cfg.order.iter().rev() {
            let Some(header) = loops.innermost[block] else { continue };
            let own = body.blocks[block].insts.iter().filter_map(|&value| writes(body.inst(value)));
            own.for_each(|writes| in_loops[header].add(&writes));
            if let Some(outer) = loops.outer[block].filter(|_| header == block) {
                let inner = in_loops[block].clone();
                in_loops[outer].add(&inner);
            }
        }
        Self { cfg, in_loops, at_end: Arena::filled(Contents::default(), body.blocks.len()) }
    }

    /// What holds on every way into a block. Its predecessors have been left, but for those on back edges.
    pub fn enter(&self, block: Block) -> Contents {
        let (cfg, at_end) = (self.cfg, &self.at_end);
        let (earlier, later): (SmallVec<[Block; 4]>, SmallVec<[Block; 4]>) =
            cfg.predecessors[block].iter().copied().partition(|&from| cfg.rank(from) < cfg.rank(block));
        let is_irreducible = later.iter().any(|&from| !cfg.dominates(block, from));
        let Some((&first, others)) = earlier.split_first().filter(|_| !is_irreducible) else {
            return Contents::default();
        };
        let mut contents = at_end[first].clone();
        contents.0.retain_mut(|content| {
            others.iter().all(|&from| {
                let mut theirs = at_end[from].0.iter();
                let same = theirs.find(|other| (other.value, other.location) == (content.value, content.location));
                same.inspect(|other| content.rests_on_type |= other.rests_on_type).is_some()
            })
        });
        if !later.is_empty() {
            contents.clobber(&self.in_loops[block]);
        }
        contents
    }

    pub fn leave(&mut self, block: Block, contents: Contents) {
        self.at_end[block] = contents;
    }
}
