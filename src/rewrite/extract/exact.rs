//! The exact extractor: presolve, split, and give each part to the cheapest method that can prove its optimum.

use super::graph::{Answer, Candidate, Graph, sorted_set};
use super::greedy::greedy;
use super::landmarks::Landmarks;
use super::order::Order;
use super::presolve::presolve;
use super::{Budget, Stats, frontier, ilp, parts};

/// How often a part may be pruned and presolved again.
const DEPTH: usize = 24;
/// A solver's arithmetic cannot tell apart costs that differ by less than this share of them.
const SOLVER_TOLERANCE: f64 = 1e-7;

struct Exact<'a> {
    budget: &'a Budget,
    /// What the current part of the whole problem may still spend on bounds, and in the solver.
    bounding: usize,
    solving: usize,
    used_solver: bool,
    stats: Stats,
}

/// The best answer that the budget allows, and the counts of parts.
pub(super) fn solve(graph: &Graph, order: &Order, budget: &Budget) -> (Answer, Stats) {
    let mut exact = Exact { budget, bounding: 0, solving: 0, used_solver: false, stats: Stats::default() };
    (exact.solve(graph, order, f64::INFINITY, 0), exact.stats)
}

impl Exact<'_> {
    /// May stop as soon as it has proved that no solution is cheaper than `cutoff`.
    fn solve(&mut self, graph: &Graph, order: &Order, cutoff: f64, depth: usize) -> Answer {
        let Some((left, mut total)) = presolve(graph, order, self.budget) else {
            return Answer::unsolved(f64::INFINITY);
        };
        let mut parts = parts::split(&left);
        // The largest part comes last, when its cutoff is tightest.
        parts.sort_by_key(Graph::size);
        for part in &parts {
            if total.bound >= cutoff {
                return Answer::unsolved(total.bound);
            }
            let answer =
                if depth == 0 { self.count_part(part) } else { self.solve_part(part, cutoff - total.bound, depth) };
            total.origins.extend(answer.origins);
            total.cost += answer.cost;
            total.bound += answer.bound;
        }
        total
    }

    fn count_part(&mut self, part: &Graph) -> Answer {
        (self.bounding, self.solving, self.used_solver) = (self.budget.bounding, self.budget.solving, false);
        let answer = self.solve_part(part, f64::INFINITY, 0);
        self.stats.parts += 1;
        self.stats.solver_parts += usize::from(self.used_solver);
        self.stats.optimal_parts += usize::from(answer.is_optimal());
        self.stats.exhausted_parts += usize::from(!answer.is_optimal());
        answer
    }

    fn solve_part(&mut self, part: &Graph, cutoff: f64, depth: usize) -> Answer {
        let order = Order::of(part);
        if let Some(answer) = frontier::search(part, &order, self.budget.search.saturating_mul(part.size())) {
            return answer;
        }
        let mut best = Answer::of(part, &greedy(part, &order, &part.costs(), self.budget));
        let whole = part.labels.values().all(|label| label.cost.fract() == 0.0);
        let mut bounds = part.per_node(0.0_f64);
        let mut sets = Vec::new();
        for seed in 0..self.budget.restarts {
            if best.settles(cutoff) || self.bounding == 0 {
                break;
            }
            let landmarks = Landmarks::of(part, (depth * self.budget.restarts + seed) as u64, &mut self.bounding);
            best.merge(Answer::of(part, &greedy(part, &order, &landmarks.reduced, self.budget)));
            best.merge(Answer::unsolved(round_up(landmarks.bound, whole)));
            for (candidate, &bound) in landmarks.bounds_with().iter() {
                bounds[candidate] = bounds[candidate].max(round_up(bound, whole));
            }
            sets.extend(landmarks.sets.iter().map(<[Candidate]>::to_vec));
        }
        if best.settles(cutoff) {
            return best;
        }

        // From here on only solutions below the target matter, and so only the candidates that they can use.
        let target = best.cost.min(cutoff);
        let useful =
            |candidate: Candidate| bounds[candidate].max(part.cost(candidate)) < target * (1.0 - Answer::TOLERANCE);
        let kept = part.labels.keys().filter(|&candidate| useful(candidate)).count();
        // Presolve is worth repeating only when a fair share of the candidates has gone.
        let mut rest = if kept * 32 < part.labels.len() * 31 && depth < DEPTH {
            let pruned = part.retain(useful);
            self.solve(&pruned, &Order::of(&pruned), target, depth + 1)
        } else {
            self.used_solver |= self.solving > 0;
            let limit = if whole { round_up(target, true) - 0.5 } else { target };
            let sets = sorted_set(sets.into_iter().map(sorted_set).collect());
            ilp::solve(part, &sets, limit.min(target * (1.0 - SOLVER_TOLERANCE)), &mut self.solving)
        };
        rest.bound = round_up(rest.bound, whole).min(target).min(rest.cost);
        best.merge(rest);
        best
    }
}

/// Where all costs are whole numbers, so is the cost of every solution.
fn round_up(bound: f64, whole: bool) -> f64 {
    if whole { (bound * (1.0 - SOLVER_TOLERANCE)).ceil().max(bound.floor()) } else { bound }
}
