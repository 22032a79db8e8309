//! Measures what each rule costs and what it is worth on a corpus, and compares two sets of rules.

use std::fmt::Write;
use std::ops::AddAssign;
use std::time::Duration;

use super::Subject;
use super::derivation::History;
use crate::driver::observer::{Observer, Turn};
use crate::driver::{Options, Stats, each_function};
use crate::rewrite::egraph::{self, Change};
use crate::rewrite::rules::{Purpose, RuleId, RuleSet};
use crate::rewrite::{Rewriting, Watch, worklist};
use crate::support::arena::{Arena, Map};
use crate::support::diagnostic::{Error, Result};

/// Smaller differences in a function's cost are errors of rounding.
const TOLERANCE: f64 = 1e-4;
/// How many functions a comparison names on each side.
const NAMED: usize = 5;

/// The figures of one rule.
#[derive(Clone, Copy, Default)]
struct Worth {
    matches: u64,
    fired: u64,
    nodes: usize,
    seconds: f64,
    used: u64,
    /// Without it: how many functions get dearer and cheaper, and by how much the sum of the costs rises.
    worse: u64,
    better: u64,
    lost: f64,
}

impl AddAssign for Worth {
    fn add_assign(&mut self, other: Self) {
        self.matches += other.matches;
        self.fired += other.fired;
        self.nodes += other.nodes;
        self.seconds += other.seconds;
        self.used += other.used;
        self.worse += other.worse;
        self.better += other.better;
        self.lost += other.lost;
    }
}

struct Counter<'a> {
    rules: &'a RuleSet,
    worth: Map<RuleId, Worth>,
    /// The rule of each step that the last turn's result rests on.
    last_used: Vec<RuleId>,
}

impl Counter<'_> {
    fn note(&mut self, rule: RuleId, has_fired: bool, nodes: usize) {
        *self.worth.entry(rule).or_default() +=
            Worth { matches: 1, fired: has_fired.into(), nodes, ..Worth::default() };
    }

    fn note_times(&mut self, times: &Map<RuleId, Duration>) {
        times.iter().for_each(|(&rule, time)| self.worth.entry(rule).or_default().seconds += time.as_secs_f64());
    }

    /// Returns the rule of each step that the result rests on.
    fn saturation(&mut self, turn: &Turn<'_>, log: &egraph::Log) -> Vec<RuleId> {
        self.note_times(&log.times);
        for step in &log.steps {
            step.rule.iter().for_each(|&(rule, _)| self.note(rule, step.change != Change::Nothing, step.added.len()));
            step.helpers.iter().for_each(|&rule| self.note(rule, step.change != Change::Nothing, 0));
        }
        let used = History::new(&turn.flow.graph, log, self.rules).derivation(turn);
        used.into_iter().flat_map(|step| log.steps[step].rules()).collect()
    }

    /// Likewise. A rewrite in place leaves no way round it, so the result rests on each.
    fn worklist(&mut self, log: &worklist::Log) -> Vec<RuleId> {
        self.note_times(&log.times);
        log.refusals.iter().for_each(|&(rule, ..)| self.note(rule, false, 0));
        let applied = log.rewrites.iter().flat_map(|rewrite| {
            let own = rewrite.rule.map(|(rule, _)| (rule, rewrite.added));
            own.into_iter().chain(rewrite.helpers.iter().map(|&rule| (rule, 0)))
        });
        applied.clone().for_each(|(rule, added)| self.note(rule, true, added));
        applied.map(|(rule, _)| rule).collect()
    }
}

impl Observer for Counter<'_> {
    fn watch(&self) -> Watch {
        Watch { keeps_log: true, left_out: None }
    }

    fn turn(&mut self, turn: &Turn<'_>) {
        const ASKED: &str = "the observer has asked for a log";
        self.last_used = match turn.rewriting {
            Rewriting::Saturation(saturation) => self.saturation(turn, saturation.log.as_ref().expect(ASKED)),
            Rewriting::Worklist(report) => self.worklist(report.log.as_ref().expect(ASKED)),
        };
        self.last_used.iter().for_each(|&rule| self.worth.entry(rule).or_default().used += 1);
    }

    fn discard_turn(&mut self) {
        self.last_used.drain(..).for_each(|rule| self.worth.entry(rule).or_default().used -= 1);
    }
}

struct Without(RuleId);

impl Observer for Without {
    fn watch(&self) -> Watch {
        Watch { keeps_log: false, left_out: Some(self.0) }
    }
}

pub(crate) struct Bench<'a> {
    options: &'a Options,
    purpose: Purpose,
    /// Whether each function is run again without each rule that changed its graph.
    ablates: bool,
    worth: Arena<RuleId, Worth>,
    functions: usize,
    refused: Vec<Error>,
    cost: f64,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options, purpose: Purpose, ablates: bool) -> Self {
        let worth = Arena::filled(Worth::default(), options.rules.rules.len());
        Self { options, purpose, ablates, worth, functions: 0, refused: Vec::new(), cost: 0.0 }
    }

    pub fn add(&mut self, subject: &Subject<'_>) -> Result<()> {
        let options = self.options;
        let measure = |id, stats: &mut Stats| {
            let mut counter = Counter { rules: &options.rules, worth: Map::default(), last_used: Vec::new() };
            let cost = match subject.run(id, options, stats, &mut counter) {
                Ok(cost) => cost,
                Err(refusal) => return Ok(Err(refusal)),
            };
            for (&rule, worth) in
                counter.worth.iter_mut().filter(|(_, it)| self.ablates && (it.fired > 0 || it.nodes > 0))
            {
                let lost = subject.run(id, options, &mut Stats::default(), &mut Without(rule))? - cost;
                if lost.abs() > TOLERANCE {
                    (worth.lost, worth.worse, worth.better) = (lost, (lost > 0.0).into(), (lost < 0.0).into());
                }
            }
            Ok(Ok((cost, counter.worth)))
        };
        for (_, outcome) in each_function(subject.module(), options, |_| true, measure)?.0 {
            let Ok((cost, worth)) = outcome.map_err(|refusal| self.refused.push(refusal)) else { continue };
            (self.functions, self.cost) = (self.functions + 1, self.cost + cost);
            worth.into_iter().for_each(|(rule, worth)| self.worth[rule] += worth);
        }
        Ok(())
    }

    /// The rules that run under the command, those that are worth most first.
    fn ranked(&self) -> Vec<(&str, Worth)> {
        let rules =
            self.options.rules.rules.iter().filter(|(_, rule)| rule.only.is_none_or(|only| only == self.purpose));
        let mut rows: Vec<_> = rules.map(|(id, rule)| (&*rule.name, self.worth[id])).collect();
        rows.sort_by(|(_, a), (_, b)| b.lost.total_cmp(&a.lost).then(b.used.cmp(&a.used)).then(a.nodes.cmp(&b.nodes)));
        rows
    }

    fn cells(&self, name: &str, worth: Worth) -> Vec<String> {
        let Worth { matches, fired, nodes, seconds, used, worse, better, lost } = worth;
        let mut cells = vec![name.into(), matches.to_string(), fired.to_string(), nodes.to_string()];
        cells.extend([format!("{:.3}", seconds * 1e3), used.to_string()]);
        cells.extend(
            [worse.to_string(), better.to_string(), format!("{lost:.2}")]
                .map(|cell| if self.ablates { cell } else { String::new() }),
        );
        cells
    }

    const COLUMNS: [&'static str; 9] = ["rule", "matches", "fired", "nodes", "ms", "used", "worse", "better", "lost"];

    pub fn csv(&self) -> String {
        // Names of rules and numbers need no quotes.
        let rows = self.ranked().into_iter().map(|(name, worth)| self.cells(name, worth).join(",") + "\n");
        Self::COLUMNS.join(",") + "\n" + &rows.collect::<String>()
    }

    /// A row for each rule that matched, and a summary.
    pub fn table(&self) -> String {
        let (matched, idle): (Vec<_>, Vec<_>) = self.ranked().into_iter().partition(|(_, worth)| worth.matches > 0);
        let columns = if self.ablates { Self::COLUMNS.len() } else { Self::COLUMNS.len() - 3 };
        let header = Self::COLUMNS.map(String::from).to_vec();
        let rows = [header].into_iter().chain(matched.iter().map(|&(name, worth)| self.cells(name, worth)));
        let mut text = aligned(&rows.map(|row| row[..columns].to_vec()).collect::<Vec<_>>());
        let milliseconds = |rows: &[(&str, Worth)]| rows.iter().fold(0.0, |sum, row| sum + row.1.seconds * 1e3);
        let unused: Vec<_> = matched.iter().copied().filter(|(_, worth)| worth.used == 0 && worth.worse == 0).collect();
        let _ =
            writeln!(text, "functions: {}, refused: {}, cost: {:.2}", self.functions, self.refused.len(), self.cost);
        let _ = writeln!(
            text,
            "rules that helped: {} ({:.0} ms), matched in vain: {} ({:.0} ms), never matched: {} ({:.0} ms)",
            matched.len() - unused.len(),
            milliseconds(&matched) - milliseconds(&unused),
            unused.len(),
            milliseconds(&unused),
            idle.len(),
            milliseconds(&idle)
        );
        text + &refusals(&self.refused)
    }
}

fn refusals(refused: &[Error]) -> String {
    refused.iter().map(|refusal| format!("refused {refusal}\n")).collect()
}

/// The first column to the left, and the others to the right.
fn aligned(rows: &[Vec<String>]) -> String {
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let cell = |(column, cell): (usize, &String)| match (column, widths[column]) {
        (0, width) => format!("{cell:width$}"),
        (_, width) => format!("  {cell:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "\n").collect()
}

/// Two sets of rules on one corpus. Pairs have the set that is studied first, and its baseline second.
pub(crate) struct Comparison<'a> {
    options: [&'a Options; 2],
    costs: Vec<(String, [f64; 2])>,
    stats: [Stats; 2],
    refused: Vec<Error>,
}

impl<'a> Comparison<'a> {
    pub fn new(options: [&'a Options; 2]) -> Self {
        Self { options, costs: Vec::new(), stats: Default::default(), refused: Vec::new() }
    }

    pub fn add(&mut self, file: &str, subject: &Subject<'_>) -> Result<()> {
        let [own, other] = self.options.map(|options| {
            each_function(subject.module(), options, |_| true, |id, stats| Ok(subject.run(id, options, stats, &mut ())))
        });
        let (own, other) = (own?, other?);
        for ((id, own), (_, other)) in own.0.into_iter().zip(other.0) {
            match own.and_then(|own| Ok([own, other?])) {
                Ok(costs) => self.costs.push((format!("{file} @{}", subject.name(id)), costs)),
                Err(refusal) => self.refused.push(refusal),
            }
        }
        self.stats[0].absorb(own.1);
        self.stats[1].absorb(other.1);
        Ok(())
    }

    pub fn table(&self) -> String {
        let row = |name: &str, cell: &dyn Fn(usize) -> String| vec![name.to_owned(), cell(0), cell(1)];
        let gain = |costs: [f64; 2], side: usize| costs[1 - side] - costs[side];
        let wins = |side| {
            let mut wins: Vec<_> = self.costs.iter().filter(|(_, costs)| gain(*costs, side) > TOLERANCE).collect();
            wins.sort_by(|a, b| gain(b.1, side).total_cmp(&gain(a.1, side)));
            wins
        };
        let mut rows = vec![
            row("", &|side| ["--rules", "--against"][side].into()),
            row("cost", &|side| format!("{:.2}", self.costs.iter().fold(0.0, |sum, (_, costs)| sum + costs[side]))),
            row("nodes", &|side| self.stats[side].egraph.nodes.to_string()),
            row("ms in rules", &|side| {
                let stages =
                    ["saturate", "combine"].into_iter().filter_map(|stage| self.stats[side].seconds.get(stage));
                format!("{:.1}", stages.fold(0.0, |sum, seconds| sum + seconds * 1e3))
            }),
            row("ms in all", &|side| format!("{:.1}", self.stats[side].seconds.values().sum::<f64>() * 1e3)),
            row("cheaper functions", &|side| wins(side).len().to_string()),
        ];
        let named = [0, 1].into_iter().flat_map(|side| wins(side).into_iter().take(NAMED));
        rows.extend(named.map(|(name, costs)| row(name, &|side| format!("{:.2}", costs[side]))));
        aligned(&rows)
            + &format!("functions: {}, refused: {}\n", self.costs.len(), self.refused.len())
            + &refusals(&self.refused)
    }
}
