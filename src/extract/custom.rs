//! An extractor of the user's own: what it sees of a problem, and the check on its answer.

use std::fmt::Debug;

use super::graph::{Answer, Graph};
use super::{Choice, Extraction, Need, Problem, Stats, solution};
use crate::arena::Key;

/// Chooses how to compute a function. Set [`Options::extractor`](crate::Options::extractor).
pub trait Extractor: Debug + Send + Sync {
    /// Returns, for each need, the index of one of its [choices](Problem::choices). A need that the roots do not reach
    /// may have any answer, or none.
    ///
    /// The answer is checked. If it is no solution, the function gets the greedy extractor's, and
    /// [`Stats::warnings`](crate::Stats::warnings) says so.
    fn extract(&self, problem: &Problem) -> Vec<Option<usize>>;
}

impl Problem {
    /// The needs, which are numbered from 0.
    pub fn needs(&self) -> std::ops::Range<usize> {
        0..self.needs.len()
    }

    /// The needs that have to be met.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        self.roots.iter().map(|root| root.index())
    }

    /// The ways to meet one of the [needs](Self::needs). There may be none.
    pub fn choices(&self, need: usize) -> &[Choice] {
        &self.needs[Need::new(need)]
    }
}

impl Choice {
    /// Its own cost, without its operands'. It is finite and not negative.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The needs that have to be met first. One may be listed twice, and is paid for once.
    pub fn operands(&self) -> impl Iterator<Item = usize> {
        self.operands.iter().map(|operand| operand.index())
    }

    /// The memory accesses that it makes, by their numbers. No two choices of a solution make the same one.
    pub fn accesses(&self) -> impl Iterator<Item = usize> {
        self.owns.iter().chain(&self.folds).map(|access| access.index())
    }
}

/// Nothing, if the extractor's answer is no solution.
pub(crate) fn extract_with(problem: &Problem, extractor: &dyn Extractor) -> Option<Extraction> {
    let (indices_chosen, (graph, indices)) = (extractor.extract(problem), Graph::of(problem));
    let pick = |need: Need| {
        let chosen = (*indices_chosen.get(need.index())?)?;
        graph.nodes(need).find(|&node| indices[node] as usize == chosen)
    };
    let answer = Answer::of(&graph, &graph.needs().map(pick).collect());
    let stats = Stats { cost: answer.cost, ..Stats::default() };
    answer.cost.is_finite().then(|| Extraction { solution: solution(&graph, &indices, &answer), stats })
}
