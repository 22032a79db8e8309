//! Places in the skeleton, and the earliest one at which each e-class can be computed.

use super::Dataflow;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Value};
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::Id;
use crate::support::arena::Arena;

/// The stretch of a basic block that follows `epoch` of its skeleton's instructions. Nothing in it has an effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub block: Block,
    pub epoch: u32,
}

impl Position {
    pub fn start(block: Block) -> Self {
        Self { block, epoch: 0 }
    }

    /// Whether every path to `other` comes through here, or `other` is here.
    pub fn reaches(self, other: Self, cfg: &Cfg) -> bool {
        if self.block == other.block { self.epoch <= other.epoch } else { cfg.dominates(self.block, other.block) }
    }

    /// An order in which a position comes after all that reach it.
    pub fn rank(self, cfg: &Cfg) -> (u32, u32) {
        (cfg.preorder(self.block), self.epoch)
    }
}

/// For each e-class, the first position at which it has all its operands.
///
/// That is the same for all members of an e-class, since saturation merges no e-classes that differ in it. So whichever
/// member is extracted serves every user, and the input's own e-nodes always stay a solution.
#[derive(Default)]
pub(crate) struct Earliest(Vec<Position>);

impl Earliest {
    pub fn new(flow: &Dataflow, cfg: &Cfg) -> Self {
        let mut earliest = Self::default();
        earliest.catch_up(&flow.graph, &flow.available, cfg);
        earliest
    }

    /// Takes in the e-nodes that the graph has gained since.
    pub fn catch_up(&mut self, graph: &Graph, available: &Arena<Value, Position>, cfg: &Cfg) {
        for node in (self.0.len()..graph.ids()).map(|id| graph.original(id.into())) {
            let needs = node.args.iter().map(|&arg| self.of(arg)).chain(node.anchor.map(|anchor| available[anchor]));
            self.0.push(needs.max_by_key(|position| position.rank(cfg)).unwrap_or_default());
        }
    }

    pub fn of(&self, class: Id) -> Position {
        self.0[usize::from(class)]
    }
}
