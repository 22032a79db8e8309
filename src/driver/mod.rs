//! What `compile` and `opt` share: their options, their statistics, and the run over a module's functions.

pub(crate) mod budget;
pub(crate) mod observer;
mod options;
mod stage;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;

pub use options::{Allocator, Engine, Options, Passes};
pub(crate) use stage::Stage;

use crate::ir::{GlobalId, Linkage, Module};
use crate::rewrite::egraph::{Exploration, Saturation};
use crate::rewrite::rules::{RuleId, RuleSet};
use crate::rewrite::{extract, worklist};
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};

/// What a run did, summed over its functions. It serializes to the JSON that `--stats` writes.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Stats {
    format: Format,
    pub(crate) functions: usize,
    pub(crate) instructions: usize,
    /// For each stage, summed over threads.
    pub(crate) seconds: IndexMap<&'static str, f64>,
    pub(crate) egraph: GraphSize,
    pub(crate) exploration: Exploration,
    /// How often each rule changed the graph.
    pub(crate) rules: BTreeMap<String, u64>,
    /// For each budget, the functions in which it ran out.
    pub(crate) exhausted: BTreeMap<&'static str, Vec<String>>,
    pub(crate) extraction: extract::Stats,
    /// The rules that brought the worklist engine back to a state that it had been in.
    pub(crate) cycles: Vec<Loop>,
    /// The rules that were still at work when its budget ran out.
    pub(crate) runaways: Vec<Loop>,
    /// The cost of what was extracted for each function.
    pub(crate) costs: IndexMap<String, f64>,
    /// How often each of the description's instructions is in the scheduled code.
    pub(crate) selected: BTreeMap<String, u64>,
}

/// The version of the JSON. It rises when a key goes away or changes its meaning.
#[derive(Clone, Debug, serde::Serialize)]
struct Format(u32);

impl Default for Format {
    fn default() -> Self {
        Self(1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Loop {
    pub function: String,
    pub rules: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct GraphSize {
    /// Before any rule ran.
    pub built_nodes: usize,
    pub nodes: usize,
    pub classes: usize,
}

impl Stats {
    /// Runs one stage, and adds its time.
    pub(crate) fn timed<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.seconds.entry(stage).or_default() += start.elapsed().as_secs_f64();
        result
    }

    /// One line for each set of rules that kept the worklist engine from coming to an end by itself.
    pub fn warnings(&self) -> Vec<String> {
        let mut functions = IndexMap::<String, Vec<&str>>::new();
        for Loop { function, rules } in &self.cycles {
            let round = format!("these rules form a cycle: {} -> {}", rules.join(" -> "), rules[0]);
            functions.entry(round).or_default().push(function);
        }
        for Loop { function, rules } in &self.runaways {
            let busy = if rules.is_empty() { String::new() } else { format!(", still applying {}", rules.join(", ")) };
            functions.entry(format!("the worklist engine ran out of budget{busy}")).or_default().push(function);
        }
        let line = |(what, functions): (String, Vec<&str>)| match functions.len() - 1 {
            0 => format!("in @{}, {what}", functions[0]),
            more => format!("in @{} and {more} more, {what}", functions[0]),
        };
        functions.into_iter().map(line).collect()
    }

    fn note_fired(&mut self, rules: &RuleSet, fired: &Map<RuleId, u64>) {
        for (&rule, count) in fired {
            *self.rules.entry(rules.rules[rule].name.clone()).or_default() += count;
        }
    }

    pub(crate) fn note_combination(&mut self, function: &str, rules: &RuleSet, report: &worklist::Report) {
        self.note_fired(rules, &report.fired);
        let note = |known: &mut Vec<Loop>, ids: &Vec<RuleId>| {
            let found =
                Loop { function: function.into(), rules: ids.iter().map(|&id| rules.rules[id].name.clone()).collect() };
            if !known.contains(&found) {
                known.push(found);
            }
        };
        report.cycles.iter().for_each(|cycle| note(&mut self.cycles, cycle));
        if let Some(busy) = &report.runaway {
            note(&mut self.runaways, busy);
            self.note_exhausted("worklist", function);
        }
    }

    pub(crate) fn note_saturation(&mut self, function: &str, rules: &RuleSet, saturation: &Saturation) {
        self.note_fired(rules, &saturation.fired);
        self.exploration += saturation.exploration;
        saturation.exhausted.into_iter().for_each(|budget| self.note_exhausted(budget, function));
    }

    pub(crate) fn note_extraction(&mut self, function: &str, extraction: extract::Stats) {
        self.extraction += extraction;
        self.costs.insert(function.into(), extraction.cost);
        if extraction.exhausted_parts > 0 {
            self.note_exhausted("ilp", function);
        }
    }

    pub(crate) fn note_exhausted(&mut self, budget: &'static str, function: &str) {
        let functions = self.exhausted.entry(budget).or_default();
        if functions.last().is_none_or(|last| last != function) {
            functions.push(function.into());
        }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.functions += other.functions;
        self.instructions += other.instructions;
        other.seconds.into_iter().for_each(|(stage, seconds)| *self.seconds.entry(stage).or_default() += seconds);
        self.egraph.built_nodes += other.egraph.built_nodes;
        self.egraph.nodes += other.egraph.nodes;
        self.egraph.classes += other.egraph.classes;
        other.rules.into_iter().for_each(|(rule, count)| *self.rules.entry(rule).or_default() += count);
        other
            .exhausted
            .into_iter()
            .for_each(|(budget, functions)| self.exhausted.entry(budget).or_default().extend(functions));
        self.exploration += other.exploration;
        self.extraction += other.extraction;
        self.costs.extend(other.costs);
        other.selected.into_iter().for_each(|(name, count)| *self.selected.entry(name).or_default() += count);
        self.cycles.extend(other.cycles);
        self.runaways.extend(other.runaways);
    }
}

/// Work that ends sooner than this shows no progress.
const QUIET: Duration = Duration::from_millis(500);

/// Runs `work` on each function that has a body and is `wanted`. Results, and the first error, go by the module's order.
pub(crate) fn each_function<T: Send>(
    module: &Module,
    options: &Options,
    wanted: impl Fn(Linkage) -> bool,
    work: impl Fn(GlobalId, &mut Stats) -> Result<T> + Sync,
) -> Result<(Vec<(GlobalId, T)>, Stats)> {
    let functions = module.definitions().filter(|&(id, ..)| wanted(module.globals[id].linkage));
    let sizes: Vec<(GlobalId, usize)> =
        functions.map(|(id, _, body)| (id, body.blocks.values().map(|block| block.insts.len()).sum())).collect();
    let bar = ProgressBar::with_draw_target(
        Some(sizes.iter().map(|&(_, size)| size as u64).sum()),
        ProgressDrawTarget::hidden(),
    );
    bar.set_style(
        ProgressStyle::with_template("{wide_bar} {percent}% of the instructions").expect("the template is well formed"),
    );
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.min(sizes.len().max(1))).build();
    let pool = pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
    let run = |&(id, instructions): &(GlobalId, usize)| {
        let mut stats = Stats { functions: 1, instructions, ..Stats::default() };
        let result = work(id, &mut stats);
        if options.progress && bar.is_hidden() && bar.elapsed() > QUIET {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(instructions as u64);
        Ok(((id, result?), stats))
    };
    let outcomes: Vec<Result<_>> = pool.install(|| sizes.par_iter().with_max_len(1).map(run).collect());
    bar.finish_and_clear();
    let (mut results, mut total) = (Vec::new(), Stats::default());
    for outcome in outcomes {
        let (result, stats) = outcome?;
        results.push(result);
        total.absorb(stats);
    }
    Ok((results, total))
}
