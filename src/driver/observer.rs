//! How `explain` and `rules bench` look into a run of either engine. They observe the very code that `compile` and
//! `opt` run, so what they say cannot drift from it.

use super::Stage;
use crate::ir::Body;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::extract::{Need, Problem, Solution};
use crate::rewrite::node::{Id, Node, Terms};
use crate::rewrite::{Rewriting, Watch};

/// `()` observes nothing.
pub(crate) trait Observer {
    fn watch(&self) -> Watch {
        Watch::default()
    }

    /// An engine has rewritten a graph, and the selector has had its say.
    fn turn(&mut self, _: &Turn<'_>) {}

    /// What came of the last turn is not used.
    fn discard_turn(&mut self) {}

    /// A stage of `compile` has run on the function with this name. The last argument lists what it left.
    fn stage(&mut self, _: &str, _: Stage, _: &dyn Fn() -> Vec<String>) {}

    /// `opt` has its result.
    fn optimized(&mut self, _: &Body) {}
}

impl Observer for () {}

pub(crate) struct Turn<'a> {
    pub body: &'a Body,
    pub flow: &'a Dataflow,
    pub rewriting: &'a Rewriting,
    /// There is none under `opt` after the worklist engine, which leaves one form.
    pub selection: Option<(&'a dyn CandidateView, &'a Solution)>,
}

impl Turn<'_> {
    /// Each need that the solution meets, with the index of its selected candidate.
    pub fn selected(&self) -> impl Iterator<Item = (Need, usize)> {
        let choices = self.selection.into_iter().flat_map(|(_, solution)| solution.choices.iter());
        choices.filter_map(|(need, choice)| Some((need, (*choice)? as usize)))
    }

    /// The e-nodes that the result covers, some perhaps twice.
    pub fn extracted(&self) -> Vec<Node> {
        let Some((candidates, _)) = self.selection else {
            let (graph, uses) = (&self.flow.graph, self.flow.use_counts());
            let used = graph.classes().filter(|&class| uses[usize::from(class)] > 0);
            return used.map(|class| graph.nodes(class)[0].clone()).collect();
        };
        self.selected().flat_map(|(need, index)| candidates.covered(need, index)).collect()
    }
}

/// What the needs and candidates of an extraction problem stand for. A candidate is known by its index in its need.
pub(crate) trait CandidateView {
    fn problem(&self) -> &Problem;
    /// The e-class that a need is for, unless it is for an effect; and the name of its form or of that effect.
    fn subject(&self, need: Need) -> (Option<Id>, &str);
    /// The name of a candidate's instruction, if it has one.
    fn name(&self, need: Need, index: usize) -> Option<&str>;
    /// The e-nodes that a candidate computes or takes in.
    fn covered(&self, need: Need, index: usize) -> Vec<Node>;
}
