//! What every way of meeting a need has to meet first.

use std::collections::VecDeque;

use super::Need;
use super::graph::{Candidate, Graph};
use super::order::Order;
use crate::support::arena::Arena;

/// For each need, some of the needs that lie below it in every acyclic solution, nearest first.
pub(super) struct Implied<'a> {
    graph: &'a Graph,
    /// How many are kept beyond a candidate's own operands. Whole sets would take quadratic space.
    depth: usize,
    /// Where each set lies in `items`. A need without one cannot be met.
    sets: Arena<Need, Option<(u32, u32)>>,
    items: Vec<Need>,
    marks: Arena<Need, u64>,
    mark: u64,
}

impl<'a> Implied<'a> {
    /// Finds the greatest fixed point: a set starts as everything, and shrinks with each candidate that can be met.
    pub fn of(graph: &'a Graph, order: &Order, depth: usize) -> Self {
        let mut implied =
            Self { graph, depth, sets: graph.per_need(None), items: Vec::new(), marks: graph.per_need(0), mark: 0 };
        let mut queue = VecDeque::new();
        for component in order.components.iter() {
            if let &[need] = component {
                graph.candidates(need).for_each(|candidate| _ = implied.meet(candidate));
                continue;
            }
            queue.extend(component.iter().flat_map(|&need| graph.candidates(need)));
            while let Some(candidate) = queue.pop_front() {
                if implied.meet(candidate) {
                    queue.extend(&order.inner_users[graph.need[candidate]]);
                }
            }
        }
        implied
    }

    pub fn can_meet(&self, need: Need) -> bool {
        self.sets[need].is_some()
    }

    pub fn below(&self, need: Need) -> &[Need] {
        self.sets[need].map_or(&[], |(start, end)| &self.items[start as usize..end as usize])
    }

    /// The needs that every solution meets.
    pub fn required(&self) -> Arena<Need, bool> {
        let mut required = self.graph.per_need(false);
        let mut pending = self.graph.roots.clone();
        while let Some(need) = pending.pop() {
            if !std::mem::replace(&mut required[need], true) {
                pending.extend(self.below(need).iter().filter(|&&implied| !required[implied]));
            }
        }
        required
    }

    /// Narrows the set of a candidate's need to what the candidate implies. Returns whether it changed.
    fn meet(&mut self, candidate: Candidate) -> bool {
        let (need, operands) = (self.graph.need[candidate], &self.graph.operands[candidate]);
        if self.sets[need].is_some_and(|(start, end)| start == end) || !operands.iter().all(|&used| self.can_meet(used))
        {
            return false;
        }
        self.mark += 1;
        operands.iter().for_each(|&operand| self.marks[operand] = self.mark);
        let Some((start, end)) = self.sets[need] else {
            self.sets[need] = Some(self.first_set(operands));
            return true;
        };
        for (from, to) in operands.iter().filter_map(|&operand| self.sets[operand]) {
            self.items[from as usize..to as usize].iter().for_each(|&implied| self.marks[implied] = self.mark);
        }
        // A candidate that needs its own need is no way to meet it. It comes up again if that ceases to be so.
        if self.marks[need] == self.mark {
            return false;
        }
        let mut kept = start;
        for index in start..end {
            let implied = self.items[index as usize];
            self.items[kept as usize] = implied;
            kept += u32::from(self.marks[implied] == self.mark);
        }
        self.sets[need] = Some((start, kept));
        kept < end
    }

    /// The operands, which are marked, and then from each of their sets in turn.
    fn first_set(&mut self, operands: &[Need]) -> (u32, u32) {
        let start = self.items.len();
        self.items.extend(operands);
        let limit = self.items.len() + self.depth;
        for rank in 0..self.depth {
            let mut exhausted = true;
            for &operand in operands {
                let Some(&implied) = self.below(operand).get(rank) else { continue };
                exhausted = false;
                if self.items.len() < limit && std::mem::replace(&mut self.marks[implied], self.mark) != self.mark {
                    self.items.push(implied);
                }
            }
            if exhausted || self.items.len() == limit {
                break;
            }
        }
        (start as u32, self.items.len() as u32)
    }
}
