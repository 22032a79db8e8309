//! Finds cycles: remembers the hash of each state that the graph has been in, and the rule that led on from it.

use crate::rewrite::rules::RuleId;
use crate::support::arena::Map;

/// A rule that was applied, and by how much it made the function cheaper.
pub(super) type Step = (RuleId, i64);

#[derive(Default)]
pub(super) struct History {
    steps: Vec<Step>,
    /// For each state, how many steps came before it.
    seen: Map<u64, usize>,
}

/// How many of the last steps are searched for the rules that never came to an end.
const RECENT: usize = 64;

impl History {
    /// Notes that the graph is in this state. If it has been before, returns the steps since, and starts afresh.
    pub fn arrive(&mut self, state: u64) -> Option<Vec<Step>> {
        let start = self.seen.insert(state, self.steps.len()).filter(|&start| start < self.steps.len())?;
        let cycle = self.steps.split_off(start);
        *self = Self::default();
        Some(cycle)
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// The rules that have lately been applied more than once, in the order of their files.
    pub fn busy_rules(&self) -> Vec<RuleId> {
        let mut rules: Vec<_> = self.steps.iter().rev().take(RECENT).map(|&(rule, _)| rule).collect();
        rules.sort_unstable();
        rules.chunk_by(RuleId::eq).filter(|same| same.len() > 1).map(|same| same[0]).collect()
    }
}

/// Each rule of a cycle once, in the order in which they follow the one that comes first in the files.
pub(super) fn rules_of(cycle: &[Step]) -> Vec<RuleId> {
    let first = (0..cycle.len()).min_by_key(|&index| cycle[index].0).unwrap_or_default();
    let mut rules = Vec::new();
    for &(rule, _) in cycle[first..].iter().chain(&cycle[..first]) {
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    rules
}
