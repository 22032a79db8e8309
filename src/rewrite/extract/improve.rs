//! Local search. Reference counts give the exact effect of changing one need's node, shared work included.

use super::graph::{Answer, Graph, Node, Picks};
use super::order::Order;
use super::{Access, Budget, Need};
use crate::support::arena::Arena;

/// Acyclic picks, and what the roots use of them.
pub(super) struct Cover<'a> {
    graph: &'a Graph,
    order: &'a Order,
    picks: Picks,
    references: Arena<Need, u32>,
    makers: Arena<Access, u32>,
    /// How many times an access is made after its first.
    clashes: u32,
    /// The nodes that the current trial has counted, each with its step, so that it can be undone.
    trail: Vec<(Node, i32)>,
    pending: Vec<Node>,
    visits: Arena<Need, u64>,
    visit: u64,
}

impl<'a> Cover<'a> {
    /// Each root must have a pick.
    pub fn new(graph: &'a Graph, order: &'a Order, picks: Picks) -> Self {
        let mut cover = Self {
            graph,
            order,
            picks,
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
                cover.spread(cover.pick(root), 1, usize::MAX);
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

    /// Takes every change of one node that removes a clash or lowers the cost.
    pub fn improve(mut self, budget: &Budget) -> Picks {
        for _ in 0..budget.passes {
            let mut changed = false;
            for need in self.order.needs().rev() {
                if self.references[need] > 0 {
                    self.graph.nodes(need).for_each(|node| changed |= self.try_switch(node, budget.reach));
                }
            }
            if !changed {
                break;
            }
        }
        self.picks
    }

    fn pick(&self, need: Need) -> Node {
        self.picks[need].expect("the operands of a pick have picks")
    }

    fn try_switch(&mut self, node: Node, reach: usize) -> bool {
        let need = self.graph.need[node];
        let (old, clashes) = (self.pick(need), self.clashes);
        if node == old || self.graph.operands[node].iter().any(|&operand| self.picks[operand].is_none()) {
            return false;
        }
        if self.order.on_cycle(need) && self.may_close_cycle(node, reach) {
            return false;
        }
        // Adding first keeps the walk out of whatever both nodes use.
        let costs = self.spread(node, 1, reach).and_then(|added| Some((added, self.spread(old, -1, reach)?)));
        let better = costs.is_some_and(|(added, freed)| {
            self.clashes < clashes || self.clashes == clashes && added < freed * (1.0 - Answer::TOLERANCE)
        });
        if better {
            self.picks[need] = Some(node);
            self.trail.clear();
        }
        while let Some((node, step)) = self.trail.pop() {
            self.count(node, -step, |_, _| {});
        }
        better
    }

    /// Adds or removes `node` and all that only it uses, and returns their cost. Gives up after `reach` nodes.
    fn spread(&mut self, node: Node, step: i32, reach: usize) -> Option<f64> {
        let mut cost = 0.0;
        self.pending.clear();
        self.pending.push(node);
        for _ in 0..reach {
            let Some(node) = self.pending.pop() else { return Some(cost) };
            cost += self.graph.cost(node);
            self.trail.push((node, step));
            self.count(node, step, |cover, operand| cover.pending.push(cover.pick(operand)));
        }
        None
    }

    /// Counts one node's edges, and reports each operand that gains its first use or loses its last.
    fn count(&mut self, node: Node, step: i32, mut flipped: impl FnMut(&mut Self, Need)) {
        let graph = self.graph;
        for &access in &graph.accesses[node] {
            self.clashes -= self.makers[access].saturating_sub(1);
            self.makers[access] = self.makers[access].wrapping_add_signed(step);
            self.clashes += self.makers[access].saturating_sub(1);
        }
        for &operand in &graph.operands[node] {
            let before = self.references[operand];
            self.references[operand] = before.wrapping_add_signed(step);
            if before == 0 || self.references[operand] == 0 {
                flipped(self, operand);
            }
        }
    }

    fn may_close_cycle(&mut self, node: Node, reach: usize) -> bool {
        let (graph, need) = (self.graph, self.graph.need[node]);
        self.visit += 1;
        self.pending.clear();
        self.pending.push(node);
        for _ in 0..reach {
            let Some(node) = self.pending.pop() else { return false };
            for &operand in &graph.operands[node] {
                if operand == need {
                    return true;
                }
                if self.order.together(operand, need) && self.visits[operand] != self.visit {
                    self.visits[operand] = self.visit;
                    self.pending.push(self.pick(operand));
                }
            }
        }
        true
    }
}
