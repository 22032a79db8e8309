//! Local search. Reference counts give the exact effect of changing one need's candidate, shared work included.

use super::graph::{Answer, Candidate, Graph, Selected};
use super::order::Order;
use super::{Access, Budget, Need};
use crate::support::arena::Arena;

/// Selected candidates that form no cycle, and what the roots use of them.
pub(super) struct Cover<'a> {
    graph: &'a Graph,
    order: &'a Order,
    selected: Selected,
    references: Arena<Need, u32>,
    makers: Arena<Access, u32>,
    /// How many times an access is made after its first.
    clashes: u32,
    /// The candidates that the current trial has counted, each with its step, so that it can be undone.
    trail: Vec<(Candidate, i32)>,
    pending: Vec<Candidate>,
    visits: Arena<Need, u64>,
    visit: u64,
}

impl<'a> Cover<'a> {
    /// Each root must have a selected candidate.
    pub fn new(graph: &'a Graph, order: &'a Order, selected: Selected) -> Self {
        let mut cover = Self {
            graph,
            order,
            selected,
            references: graph.per_need(0),
            makers: graph.per_access(0),
            clashes: 0,
            trail: Vec::new(),
            pending: Vec::new(),
            visits: graph.per_need(0),
            visit: 0,
        };
        for &root in &graph.roots {
            cover.references[root] += 1;
            if cover.references[root] == 1 {
                cover.spread(cover.candidate(root), 1, usize::MAX);
                cover.trail.clear();
            }
        }
        cover
    }

    pub fn clashes(&self) -> u32 {
        self.clashes
    }

    pub fn makes_twice(&self, access: Access) -> bool {
        self.makers[access] > 1
    }

    pub fn references(&self, need: Need) -> u32 {
        self.references[need]
    }

    /// Takes every change of one candidate that removes a clash or lowers the cost.
    pub fn improve(mut self, budget: &Budget) -> Selected {
        for _ in 0..budget.passes {
            let mut changed = false;
            for need in self.order.needs().rev() {
                if self.references[need] > 0 {
                    self.graph
                        .candidates(need)
                        .for_each(|candidate| changed |= self.try_switch(candidate, budget.reach));
                }
            }
            if !changed {
                break;
            }
        }
        self.selected
    }

    fn candidate(&self, need: Need) -> Candidate {
        self.selected[need].expect("the operands of a selected candidate are met")
    }

    fn try_switch(&mut self, candidate: Candidate, reach: usize) -> bool {
        let need = self.graph.need[candidate];
        let (old, clashes) = (self.candidate(need), self.clashes);
        if candidate == old || self.graph.operands[candidate].iter().any(|&operand| self.selected[operand].is_none()) {
            return false;
        }
        if self.order.on_cycle(need) && self.may_close_cycle(candidate, reach) {
            return false;
        }
        // Adding first keeps the walk out of whatever both candidates use.
        let costs = self.spread(candidate, 1, reach).and_then(|added| Some((added, self.spread(old, -1, reach)?)));
        let better = costs.is_some_and(|(added, freed)| {
            self.clashes < clashes || self.clashes == clashes && added < freed * (1.0 - Answer::TOLERANCE)
        });
        if better {
            self.selected[need] = Some(candidate);
            self.trail.clear();
        }
        while let Some((candidate, step)) = self.trail.pop() {
            self.count(candidate, -step, |_, _| {});
        }
        better
    }

    /// Adds or removes `candidate` and all that only it uses, and returns their cost. Gives up after `reach`
    /// candidates.
    fn spread(&mut self, candidate: Candidate, step: i32, reach: usize) -> Option<f64> {
        let mut cost = 0.0;
        self.pending.clear();
        self.pending.push(candidate);
        for _ in 0..reach {
            let Some(candidate) = self.pending.pop() else { return Some(cost) };
            cost += self.graph.cost(candidate);
            self.trail.push((candidate, step));
            self.count(candidate, step, |cover, operand| cover.pending.push(cover.candidate(operand)));
        }
        None
    }

    /// Counts one candidate's edges, and reports each operand that gains its first use or loses its last.
    fn count(&mut self, candidate: Candidate, step: i32, mut flipped: impl FnMut(&mut Self, Need)) {
        let graph = self.graph;
        for &access in &graph.accesses[candidate] {
            self.clashes -= self.makers[access].saturating_sub(1);
            self.makers[access] = self.makers[access].wrapping_add_signed(step);
            self.clashes += self.makers[access].saturating_sub(1);
        }
        for &operand in &graph.operands[candidate] {
            let before = self.references[operand];
            self.references[operand] = before.wrapping_add_signed(step);
            if before == 0 || self.references[operand] == 0 {
                flipped(self, operand);
            }
        }
    }

    fn may_close_cycle(&mut self, candidate: Candidate, reach: usize) -> bool {
        let (graph, need) = (self.graph, self.graph.need[candidate]);
        self.visit += 1;
        self.pending.clear();
        self.pending.push(candidate);
        for _ in 0..reach {
            let Some(candidate) = self.pending.pop() else { return false };
            for &operand in &graph.operands[candidate] {
                if operand == need {
                    return true;
                }
                if self.order.together(operand, need) && self.visits[operand] != self.visit {
                    self.visits[operand] = self.visit;
                    self.pending.push(self.candidate(operand));
                }
            }
        }
        true
    }
}
