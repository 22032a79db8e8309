//! The worklist itself: which nodes are still to be visited, and in what order.

use crate::rewrite::node::Id;

/// The order in which the worklist engine visits a function. Its result may depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Order {
    /// From the first instruction to the last, as InstCombine does
    #[default]
    OperandsFirst,
    /// From the last instruction to the first, as DAGCombiner does
    UsersFirst,
}

/// A stack without repeats. What a rewrite changes is visited next, so a cycle runs with nothing else in between.
pub(super) struct Queue {
    order: Order,
    stack: Vec<Id>,
    /// For each node that waits, how many levels of users are to be visited after it.
    reach: Vec<Option<u8>>,
}

impl Queue {
    pub fn new(order: Order) -> Self {
        Self { order, stack: Vec::new(), reach: Vec::new() }
    }

    /// Adds nodes that are given with operands before their users. One that already waits keeps its place.
    pub fn extend(&mut self, nodes: impl IntoIterator<Item = Id>, reach: u8) {
        let start = self.stack.len();
        for id in nodes {
            let index = usize::from(id);
            self.reach.resize(self.reach.len().max(index + 1), None);
            if self.reach[index].is_none() {
                self.stack.push(id);
            }
            self.reach[index] = self.reach[index].max(Some(reach));
        }
        if self.order == Order::OperandsFirst {
            self.stack[start..].reverse();
        }
    }

    pub fn holds_all(&self, nodes: &[Id]) -> bool {
        nodes.iter().all(|&id| self.reach.get(usize::from(id)).is_some_and(Option::is_some))
    }

    pub fn pop(&mut self) -> Option<(Id, u8)> {
        let id = self.stack.pop()?;
        Some((id, self.reach[usize::from(id)].take().expect("a node on the stack waits")))
    }
}
