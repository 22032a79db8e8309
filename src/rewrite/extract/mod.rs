//! Takes a [`Problem`], the ways to meet each need, and returns the cheapest DAG of them that it can find.
//!
//! This stage knows nothing of IR or machines. Whatever it returns has been validated and costed anew, is no dearer
//! than the greedy answer, and depends on nothing but the problem and the budget.

mod custom;
mod exact;
mod frontier;
mod graph;
mod greedy;
mod ilp;
mod implied;
mod improve;
mod landmarks;
mod munch;
mod order;
mod parts;
mod presolve;
mod problem;
mod serialized;
mod solver;
#[cfg(test)]
mod tests;

use std::ops::AddAssign;

pub use custom::Extractor;
pub(crate) use custom::extract_with;
use graph::{Answer, Candidate, Graph, Selected};
pub(crate) use munch::{Size, largest_first};
use order::Order;
pub(crate) use problem::{Access, Need, Solution};
pub use problem::{Choice, Problem};
pub(crate) use serialized::extract_serialized;

use crate::support::arena::Arena;

/// How to choose among the ways to compute a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Method {
    /// The engine's own: `Ilp` under the e-graph, and `Munch` under the worklist
    #[default]
    #[value(skip)]
    Usual,
    /// Find the optimum of the integer linear program, as far as the budget allows
    Ilp,
    /// Improve a good start one candidate at a time
    Greedy,
    /// Take the instruction that covers most, from the roots down. It is for `compile` alone
    Munch,
}

/// Limits on the work of one extraction. Work is counted in candidates and edges visited.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    /// The greedy extractor's passes of improvement.
    pub passes: usize,
    /// How many candidates one improvement may add, and how many it may remove.
    pub reach: usize,
    /// How many implied needs presolve remembers for each need.
    pub lookahead: usize,
    /// The steps of the direct search, for each candidate and edge of a part.
    pub search: usize,
    /// How many sets of landmarks are tried on a part before it is pruned.
    pub restarts: usize,
    /// The work that one part may spend on landmarks.
    pub bounding: usize,
    /// The work that one part may spend in the ILP solver.
    pub solving: usize,
    /// Whether the greedy answer is worked out, for the statistics, even beside one that is proved optimal.
    pub compares: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            passes: 3,
            reach: 48,
            lookahead: 6,
            search: 32,
            restarts: 2,
            bounding: 1_000_000,
            solving: 2_000_000,
            compares: true,
        }
    }
}

impl Budget {
    /// For an e-graph that is one large strongly connected component, with `effort` times the usual work for each part.
    pub fn thorough(effort: usize) -> Self {
        let usual = Self::default();
        let (bounding, solving) = (usual.bounding.saturating_mul(effort), usual.solving.saturating_mul(effort));
        Self { passes: 8, reach: 1000, lookahead: 64, restarts: 4, bounding, solving, ..usual }
    }
}

/// What extraction achieved. The sum over several problems means the same for all of them together.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub(crate) struct Stats {
    pub cost: f64,
    pub greedy_cost: f64,
    /// No solution costs less. The greedy method proves nothing, and leaves this at zero.
    pub bound: f64,
    /// The independent parts that presolve left.
    pub parts: usize,
    /// The parts that neither the direct search nor the landmarks settled, and that went to the ILP solver.
    pub solver_parts: usize,
    pub optimal_parts: usize,
    /// The parts whose budget ran out.
    pub exhausted_parts: usize,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.cost += other.cost;
        self.greedy_cost += other.greedy_cost;
        self.bound += other.bound;
        self.parts += other.parts;
        self.solver_parts += other.solver_parts;
        self.optimal_parts += other.optimal_parts;
        self.exhausted_parts += other.exhausted_parts;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Extraction {
    pub solution: Solution,
    pub stats: Stats,
}

/// No solution was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Infeasible {
    /// The deepest need that cannot be met on the way from a root, or else one that would repeat an access.
    pub need: Need,
}

/// `method` is one of the two that go by costs alone.
pub(crate) fn extract(problem: &Problem, method: Method, budget: &Budget) -> Result<Extraction, Infeasible> {
    assert!(matches!(method, Method::Ilp | Method::Greedy), "{method:?} is settled by the caller");
    let (graph, indices) = Graph::of(problem);
    let order = Order::of(&graph);
    let (exact, mut stats) = match method {
        Method::Ilp => exact::solve(&graph, &order, budget),
        _ => (Answer::unsolved(0.0), Stats::default()),
    };
    let mut best = Answer { bound: exact.bound, ..recost(&graph, &exact) };
    let is_proved = best.cost.is_finite() && best.is_optimal();
    if !is_proved || budget.compares {
        let greedy = by_greedy(&graph, &order, budget, best.cost.is_finite())?;
        stats.greedy_cost = if greedy.cost.is_finite() { greedy.cost } else { best.cost };
        if !is_proved {
            best.merge(greedy);
        }
    }
    stats.cost = best.cost;
    stats.bound = if best.is_optimal() { best.cost } else { best.bound };
    Ok(Extraction { solution: solution(&graph, &indices, &best), stats })
}

/// It may be unsolved if another answer `is_known`.
fn by_greedy(graph: &Graph, order: &Order, budget: &Budget, is_known: bool) -> Result<Answer, Infeasible> {
    let start = greedy::greedy(graph, order, &graph.costs(), budget);
    if let Some(&root) = graph.roots.iter().find(|&&root| start[root].is_none()) {
        return Err(Infeasible { need: deepest_unmet(graph, &start, root) });
    }
    let mut answer = Answer::of(graph, &start);
    if answer.cost.is_infinite() {
        // Keeping accesses apart is NP-hard, so where the greedy repairs fail, only a search can tell.
        answer = recost(graph, &exact::solve(graph, order, &Budget::default()).0);
    }
    if answer.cost.is_finite() || is_known {
        Ok(answer)
    } else {
        Err(Infeasible { need: clashing(graph, order, &start) })
    }
}

/// `indices` has each candidate's place among the candidates of its need.
fn solution(graph: &Graph, indices: &Arena<Candidate, u32>, answer: &Answer) -> Solution {
    let mut choices = graph.per_need(None);
    answer.origins.iter().for_each(|&candidate| choices[graph.need[candidate]] = Some(indices[candidate]));
    Solution { choices, cost: answer.cost }
}

/// Validates and costs an answer on the graph of the whole problem.
fn recost(graph: &Graph, answer: &Answer) -> Answer {
    let mut selected = graph.per_need(None);
    answer.origins.iter().for_each(|&candidate| selected[graph.need[candidate]] = Some(candidate));
    Answer::of(graph, &selected)
}

/// The farthest need below `root` that has no candidates, or if only cycles are to blame, the farthest unmet one.
fn deepest_unmet(graph: &Graph, selected: &Selected, root: Need) -> Need {
    let mut seen = graph.per_need(false);
    seen[root] = true;
    let (mut unmet, mut next) = (vec![root], 0);
    while let Some(&need) = unmet.get(next) {
        let operands = graph.all_operands(need).iter().copied();
        unmet.extend(operands.filter(|&used| selected[used].is_none() && !std::mem::replace(&mut seen[used], true)));
        next += 1;
    }
    unmet.into_iter().max_by_key(|&need| graph.candidates(need).len() == 0).unwrap_or(root)
}

/// A need whose selected candidate makes an access that another in use makes too.
fn clashing(graph: &Graph, order: &Order, selected: &Selected) -> Need {
    let cover = improve::Cover::new(graph, order, selected.clone());
    let repeats = |candidate| graph.accesses[candidate].iter().any(|&access| cover.makes_twice(access));
    order
        .needs()
        .find(|&need| cover.references(need) > 0 && selected[need].is_some_and(repeats))
        .unwrap_or(graph.roots[0])
}
