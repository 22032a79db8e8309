//! An extractor of the user's own: what it sees of a problem, and the check on its answer.

use std::fmt::Debug;

use super::graph::{Answer, Graph};
use super::{Choice, Extraction, Need, Problem, Stats, solution};
use crate::support::arena::Key;
use crate::support::diagnostic::{Error, Result};

/// Chooses how to compute a function. Set [`Options::extractor`](crate::Options::extractor).
pub trait Extractor: Debug + Send + Sync {
    /// Returns, for each need, the index of one of its [choices](Problem::choices). A need that the roots do not reach
    /// may have any answer, or none.
    ///
    /// The answer is checked. If it is no solution, the whole run ends in an error that says why.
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

/// An error, if the extractor's answer is no solution.
pub(crate) fn extract_with(problem: &Problem, extractor: &dyn Extractor) -> Result<Extraction> {
    let (indices_chosen, (graph, indices)) = (extractor.extract(problem), Graph::of(problem));
    let selected = |need: Need| {
        let chosen = (*indices_chosen.get(need.index())?)?;
        graph.candidates(need).find(|&candidate| indices[candidate] as usize == chosen)
    };
    let answer = Answer::of(&graph, &graph.needs().map(selected).collect());
    if answer.cost.is_infinite() {
        return Err(Error::new(format!("the extractor's answer {}", flaw(problem, &indices_chosen))));
    }
    let stats = Stats { cost: answer.cost, ..Stats::default() };
    Ok(Extraction { solution: solution(&graph, &indices, &answer), stats })
}

/// What is wrong with an answer that is no solution.
fn flaw(problem: &Problem, chosen: &[Option<usize>]) -> String {
    let (mut pending, mut seen) = (problem.roots().collect::<Vec<_>>(), vec![false; problem.needs.len()]);
    let mut makers = vec![None; problem.accesses];
    while let Some(need) = pending.pop() {
        if std::mem::replace(&mut seen[need], true) {
            continue;
        }
        let Some(choice) = chosen.get(need).and_then(|&index| problem.choices(need).get(index?)) else {
            return format!("has no choice for need {need}");
        };
        for access in choice.accesses() {
            if let Some(other) = makers[access].replace(need) {
                return format!("makes access {access} twice, for needs {other} and {need}");
            }
        }
        pending.extend(choice.operands());
    }
    "has a cycle".into()
}
