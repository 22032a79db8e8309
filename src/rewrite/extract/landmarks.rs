//! A lower bound from landmarks: sets of candidates of which every solution uses at least one.
//!
//! Without its accesses, extraction is delete-free planning, and this is that field's landmark-cut heuristic. Each
//! landmark is charged the cost of its cheapest candidate, which is then taken off all of its candidates. A solution
//! costs at least the sum of the charges plus the reduced costs of its own candidates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Need;
use super::graph::{Candidate, Graph, Lists};
use crate::support::arena::{Arena, Key};

pub(super) struct Landmarks<'a> {
    graph: &'a Graph,
    users: Lists<Candidate>,
    pub sets: Lists<Candidate>,
    pub bound: f64,
    pub reduced: Arena<Candidate, f64>,
    /// For each need, the reduced cost of the dearest chain in the way of meeting it where that is least.
    heights: Arena<Need, f64>,
    /// For each candidate, its highest operand.
    supporters: Arena<Candidate, Option<Need>>,
    /// Breaks ties between operands.
    seed: u64,
    queue: BinaryHeap<Reverse<(u64, Need)>>,
}

impl<'a> Landmarks<'a> {
    /// Finds landmarks until none is left or `work` is spent. Each `seed` gives another set.
    pub fn of(graph: &'a Graph, seed: u64, work: &mut usize) -> Self {
        let mut this = Self {
            graph,
            users: graph.users(|_, _| true),
            sets: Lists::default(),
            bound: 0.0,
            reduced: graph.costs(),
            heights: graph.per_need(f64::INFINITY),
            supporters: graph.per_node(None),
            seed,
            queue: BinaryHeap::new(),
        };
        let mut spent =
            this.lower(graph.labels.keys().filter(|&candidate| graph.operands[candidate].is_empty())) + graph.size();
        let mut in_zone = graph.per_need(false);
        while let Some(goal) = this.highest(&graph.roots).filter(|&root| this.heights[root] > 0.0 && spent < *work) {
            if this.heights[goal] == f64::INFINITY {
                this.bound = f64::INFINITY;
                break;
            }
            let cut = this.cut(goal, &mut in_zone, &mut spent);
            let charge = cut.iter().map(|&candidate| this.reduced[candidate]).fold(f64::INFINITY, f64::min);
            this.bound += charge;
            cut.iter().for_each(|&candidate| this.reduced[candidate] -= charge);
            spent += this.lower(cut.iter().copied()) + graph.roots.len();
            this.sets.push(cut);
        }
        *work = work.saturating_sub(spent);
        this
    }

    fn highest(&self, needs: &[Need]) -> Option<Need> {
        let shuffled =
            |need: Need| (need.index() as u64 + 1).wrapping_mul(self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1);
        needs.iter().copied().max_by_key(|&need| (self.heights[need].to_bits(), shuffled(need)))
    }

    /// Brings the heights up to date after `candidates` became cheaper. Returns the work done.
    fn lower(&mut self, candidates: impl Iterator<Item = Candidate>) -> usize {
        let mut work = candidates.map(|candidate| self.relax(candidate)).sum();
        while let Some(Reverse((height, need))) = self.queue.pop() {
            if height == self.heights[need].to_bits() {
                work += self.users[need].len();
                for index in 0..self.users[need].len() {
                    let user = self.users[need][index];
                    if self.supporters[user].is_none_or(|supporter| supporter == need) {
                        work += self.relax(user);
                    }
                }
            }
        }
        work
    }

    fn relax(&mut self, candidate: Candidate) -> usize {
        let (need, operands) = (self.graph.need[candidate], &self.graph.operands[candidate]);
        self.supporters[candidate] = self.highest(operands);
        let height = self.height(candidate);
        if height < self.heights[need] {
            self.heights[need] = height;
            self.queue.push(Reverse((height.to_bits(), need)));
        }
        1 + operands.len()
    }

    fn height(&self, candidate: Candidate) -> f64 {
        let below = self.graph.operands[candidate].iter().map(|&operand| self.heights[operand]).fold(0.0, f64::max);
        self.reduced[candidate] + below
    }

    /// The zone holds `goal` and the supporters of its own free candidates. The first of its needs that a solution
    /// meets has no operand in it, so the candidates that enter the zone from outside are a landmark. None of them is
    /// free.
    fn cut(&self, goal: Need, in_zone: &mut Arena<Need, bool>, spent: &mut usize) -> Vec<Candidate> {
        let graph = self.graph;
        let (mut zone, mut next) = (vec![goal], 0);
        in_zone[goal] = true;
        while let Some(&need) = zone.get(next) {
            for candidate in graph.candidates(need).filter(|&candidate| self.reduced[candidate] == 0.0) {
                if !graph.operands[candidate].iter().any(|&operand| in_zone[operand]) {
                    let supporter = self.highest(&graph.operands[candidate]).expect("a need with a height is not free");
                    in_zone[supporter] = true;
                    zone.push(supporter);
                }
            }
            *spent += graph.candidates(need).len() + graph.all_operands(need).len();
            next += 1;
        }
        let enters = |&candidate: &Candidate| {
            graph.operands[candidate].iter().all(|&used| !in_zone[used] && self.heights[used].is_finite())
        };
        let cut = zone.iter().flat_map(|&need| graph.candidates(need)).filter(enters).collect();
        zone.iter().for_each(|&need| in_zone[need] = false);
        cut
    }

    /// For each candidate, a lower bound on the solutions that use it: they hold a chain from a root through it to a
    /// leaf.
    pub fn bounds_with(&self) -> Arena<Candidate, f64> {
        let graph = self.graph;
        let mut bounds = graph.per_node(f64::INFINITY);
        let mut reached = graph.per_need(false);
        let mut queue: BinaryHeap<_> = graph.roots.iter().map(|&root| Reverse((0, root))).collect();
        while let Some(Reverse((depth, need))) = queue.pop() {
            if std::mem::replace(&mut reached[need], true) {
                continue;
            }
            let depth = f64::from_bits(depth);
            for candidate in graph.candidates(need) {
                bounds[candidate] = self.bound + depth + self.height(candidate);
                let below = (depth + self.reduced[candidate]).to_bits();
                let operands = graph.operands[candidate].iter().filter(|&&operand| !reached[operand]);
                queue.extend(operands.map(|&operand| Reverse((below, operand))));
            }
        }
        bounds
    }
}
