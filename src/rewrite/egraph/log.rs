//! What equality saturation did, step by step. It is kept only when somebody asks.

use std::ops::Range;
use std::time::Duration;

use crate::rewrite::node::Id;
use crate::rewrite::rules::{Match, RuleId};
use crate::support::arena::Map;

#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub steps: Vec<Step>,
    /// For each rule that was tried, the time that searching and applying took.
    pub times: Map<RuleId, Duration>,
}

/// One match that was applied, or one e-class that was folded to a constant.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Nothing, for a fold.
    pub rule: Option<(RuleId, Match)>,
    /// The rules that it took on the way: those of `demand`, and those in the arm of a `select`.
    pub helpers: Vec<RuleId>,
    pub class: Id,
    /// Nothing, if the rule's result could not be built.
    pub result: Option<Id>,
    /// The e-nodes that it made, by their [`Id`]s.
    pub added: Range<usize>,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Merged,
    Refined,
    /// The graph knew it already, or there is no result.
    Nothing,
}

impl Step {
    /// Its rule and its helpers.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.rule.iter().map(|rule| rule.0).chain(self.helpers.iter().copied())
    }
}
