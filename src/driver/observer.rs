//! How `explain` and `rules bench` look into a run of the e-graph engine. They watch the very code that `compile` and
//! `opt` run, so what they say cannot drift from it.

use super::Stage;
use crate::ir::Body;
use crate::ir::cfg::Cfg;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::{Saturation, Watch};
use crate::rewrite::extract::{Need, Problem, Solution};
use crate::rewrite::node::{Id, Node};

/// `()` watches nothing.
pub(crate) trait Observer {
    fn watch(&self) -> Watch {
        Watch::default()
    }

    /// A graph has been saturated and extracted from.
    fn turn(&mut self, _: &Turn<'_>) {}

    /// What came of the last turn is not used.
    fn discard_turn(&mut self) {}

    /// A stage of `compile` has run on the function with this name. The last argument lists what it left.
    fn stage(&mut self, _: &str, _: Stage, _: &dyn Fn() -> Vec<String>) {}
}

impl Observer for () {}

pub(crate) struct Turn<'a> {
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub flow: &'a Dataflow,
    pub saturation: &'a Saturation,
    pub candidates: &'a dyn CandidateView,
    pub solution: &'a Solution,
}

impl Turn<'_> {
    /// Each need that the solution meets, with its choice.
    pub fn chosen(&self) -> impl Iterator<Item = (Need, usize)> {
        self.solution.choices.iter().filter_map(|(need, choice)| Some((need, (*choice)? as usize)))
    }

    /// The nodes that the solution covers, some perhaps twice.
    pub fn extracted(&self) -> impl Iterator<Item = Node> {
        self.chosen().flat_map(|(need, choice)| self.candidates.covered(need, choice))
    }
}

/// What the needs and choices of an extraction problem stand for. A choice is known by its index in its need.
pub(crate) trait CandidateView {
    fn problem(&self) -> &Problem;
    /// The class that a need is for, unless it is for an effect; and the name of its form or of that effect.
    fn subject(&self, need: Need) -> (Option<Id>, &str);
    /// The name of a choice's instruction, if it has one.
    fn name(&self, need: Need, choice: usize) -> Option<&str>;
    /// The nodes of the graph that a choice computes or takes in.
    fn covered(&self, need: Need, choice: usize) -> Vec<Node>;
}
