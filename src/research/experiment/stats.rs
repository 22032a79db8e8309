//! Takes what `--stats` says into a run's outcome.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;

use super::process::Failure;
use super::results::{Outcome, Status, Step};
use crate::rewrite::rules::Purpose;

#[derive(Deserialize)]
pub(super) struct Stats {
    seconds: IndexMap<String, f64>,
    egraph: Graph,
    exhausted: BTreeMap<String, Vec<String>>,
    extraction: Extraction,
    cycles: Vec<Cycle>,
    costs: IndexMap<String, f64>,
    selected: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Graph {
    nodes: u64,
}

#[derive(Deserialize)]
struct Extraction {
    cost: f64,
    bound: f64,
    parts: u64,
    optimal_parts: u64,
}

#[derive(Deserialize)]
struct Cycle {
    function: String,
    rules: Vec<String>,
}

impl Stats {
    /// Where a run has both commands, their work adds up.
    pub fn add_to(self, outcome: &mut Outcome, command: Purpose) {
        for (stage, seconds) in self.seconds {
            let sum = outcome.stage_seconds.entry(stage).or_default();
            *sum = short(*sum + seconds);
        }
        for (budget, functions) in self.exhausted {
            *outcome.exhausted.entry(budget).or_default() += functions.len();
        }
        *outcome.nodes.get_or_insert(0) += self.egraph.nodes;
        *outcome.parts.get_or_insert(0) += self.extraction.parts;
        *outcome.optimal_parts.get_or_insert(0) += self.extraction.optimal_parts;
        if !self.cycles.is_empty() {
            let line = |cycle: &Cycle| format!("\nin @{}: {}", cycle.function, cycle.rules.join(" -> "));
            let lines = outcome.message.clone() + &self.cycles.iter().map(line).collect::<String>();
            outcome.fail(Step::Compile, Failure::new(Status::Cycle, lines));
        }
        // `opt` extracts several times, and not all of a function, so those costs say nothing about its result.
        if command == Purpose::Compile {
            (outcome.cost, outcome.bound) = (Some(short(self.extraction.cost)), Some(short(self.extraction.bound)));
            outcome.selected = self.selected;
            self.costs.into_iter().for_each(|(name, cost)| outcome.function(name).cost = Some(short(cost)));
        }
    }
}

/// Rounds to 12 digits, which every reader of JSON gets back exactly.
pub(super) fn short(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}
