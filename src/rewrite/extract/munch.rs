//! Maximal munch: each need gets the candidate that covers most, whatever that leaves for the others.

use smallvec::SmallVec;

use super::graph::{Answer, Graph};
use super::order::Order;
use super::{Extraction, Need, Problem, Stats, greedy, solution};
use crate::support::arena::Arena;

/// How much of the function a candidate covers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Nodes(u32),
    /// It only converts this operand, so it covers what that one's candidate does.
    Of(Need),
}

/// `sizes` has one entry for each candidate. Costs only break ties. There is no answer if a need cannot be met, or if
/// the repairs still leave an access made twice.
pub(crate) fn largest_first(problem: &Problem, sizes: &Arena<Need, SmallVec<[Size; 4]>>) -> Option<Extraction> {
    let (graph, indices) = Graph::of(problem);
    let sizes = graph.need.iter().map(|(candidate, &need)| sizes[need][indices[candidate] as usize]).collect();
    let answer = Answer::of(&graph, &greedy::largest(&graph, &Order::of(&graph), &sizes));
    let stats = Stats { cost: answer.cost, greedy_cost: answer.cost, ..Stats::default() };
    answer.cost.is_finite().then(|| Extraction { solution: solution(&graph, &indices, &answer), stats })
}
