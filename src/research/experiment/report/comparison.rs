//! One side against its baseline: a line of the summary, and a section with its programs, functions and instructions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::compare::{self, FIGURES, Figure, MEASURES, Match, Pair, Ratio};
use super::interval::{Confidence, over_programs};
use super::page::Page;
use super::table::{Cell, Table};
use super::{Code, plot, programs};
use crate::research::experiment::listing;
use crate::research::experiment::results::Row;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::Result;

/// How many wins, and how many losses, are shown with their code.
const EXTREMES: usize = 3;

const LONGEST_LISTING: usize = 2000;

/// How many of the instructions whose counts differ are shown.
const MOST_INSTRUCTIONS: usize = 25;

/// The sides differ in their configuration or in their target, and share the other.
pub(super) struct Comparison<'a> {
    shared: &'a str,
    names: [&'a str; 2],
    /// The programs that went well on both sides.
    pub pairs: Vec<Pair<'a>>,
    /// How many programs were tried.
    tried: usize,
}

fn ratios(pairs: &[Pair<'_>], confidence: Confidence) -> impl Iterator<Item = Cell> {
    FIGURES.iter().map(move |figure| Cell::ratio(figure.ratio(pairs, confidence), pairs.len()))
}

fn ratio_table(first: &[&'static str], rows: Vec<Vec<Cell>>) -> Table {
    Table::new(first.iter().copied().chain(FIGURES.iter().map(|figure| figure.name)), rows)
}

/// `kind` says what the sides are.
pub(super) fn summary(kind: &'static str, comparisons: &[Comparison<'_>], confidence: Confidence) -> Table {
    let line = |Comparison { names, pairs, tried, .. }: &Comparison<'_>| {
        let count = if pairs.len() == *tried { tried.to_string() } else { format!("{} of {tried}", pairs.len()) };
        names.iter().map(Cell::text).chain([Cell::number(Some(count))]).chain(ratios(pairs, confidence)).collect()
    };
    ratio_table(&[kind, "baseline", "programs"], comparisons.iter().map(line).collect())
}

/// What the figures that do not vary from run to run suggest of other programs.
pub(super) fn spread(kind: &'static str, comparisons: &[Comparison<'_>], confidence: Confidence) -> Table {
    let figures = || FIGURES.iter().filter(|figure| !figure.is_time && figure.name != compare::COST.name);
    let line = |Comparison { names, pairs, .. }: &Comparison<'_>| {
        let cell = |figure: &Figure| {
            let each: Vec<Ratio> = pairs.iter().filter_map(|&pair| figure.ratio(&[pair], confidence)).collect();
            let values: Vec<f64> = each.iter().map(|ratio| ratio.value).collect();
            let Some((mean, [low, high])) = figure.ratio(pairs, confidence).zip(over_programs(&values)) else {
                return Cell::number(None::<f64>);
            };
            let count = |is_win| each.iter().filter(|it| !it.is_noise && (it.value < 1.0) == is_win).count();
            Cell::ratio(Some(Ratio { is_noise: low <= 1.0 && high >= 1.0, ..mean }), pairs.len())
                .note(Some(format!("{low:.3}–{high:.3}")))
                .note(Some(format!("{} won, {} lost", count(true), count(false))))
        };
        names.iter().map(Cell::text).chain(figures().map(cell)).collect()
    };
    let lines = comparisons.iter().filter(|comparison| comparison.pairs.len() > 1).map(line).collect();
    Table::new([kind, "baseline"].into_iter().chain(figures().map(|figure| figure.name)), lines)
}

impl<'a> Comparison<'a> {
    /// `rows` are those that have the `shared` name, and `side` gives the other name of each.
    pub fn new(shared: &'a str, rows: &[&'a Row], side: fn(&Row) -> &String, names: &'a [String; 2]) -> Self {
        let of = |index: usize| rows.iter().copied().filter(move |row| *side(row) == names[index]);
        let sound = |index| of(index).filter(|row| row.outcome.is_sound());
        let baselines: BTreeMap<_, _> = sound(1).map(|row| (&row.subject.program, row)).collect();
        let pairs = sound(0).filter_map(|row| Some([row, *baselines.get(&row.subject.program)?])).collect();
        Self { shared, names: names.each_ref().map(String::as_str), pairs, tried: of(0).count().max(of(1).count()) }
    }

    /// The code is the output of `command`.
    pub fn write(&self, page: &mut Page, confidence: Confidence, command: Purpose, code: Code<'_>) -> Result<()> {
        let Self { names, pairs, .. } = self;
        if pairs.is_empty() {
            return Ok(());
        }
        let file = [self.shared, names[0], "vs", names[1]];
        page.text("h3", &format!("{} against {}", names[0], names[1]));
        let line = |pair: &Pair<'_>| {
            [Cell::text(&pair[0].subject.program)].into_iter().chain(ratios(&[*pair], confidence)).collect()
        };
        let table = ratio_table(&["program"], pairs.iter().map(line).collect());
        page.folded("Each program", pairs.len() <= 10, |page| page.table(&file, &table));
        self.selected(page, &[&file[..], &["selected"]].concat());

        let mut measured: Vec<_> = MEASURES.iter().map(|&it| (it.0, compare::matches(pairs, it))).collect();
        measured.retain(|(_, matches)| !matches.is_empty());
        for (measure, matches) in &measured {
            let points: Vec<_> = matches.iter().map(|it| (label(it), it.values)).collect();
            let svg = plot::scatter(&format!("Each function's {measure}"), *names, &points);
            page.plot(&[&file[..], &[measure]].concat(), svg);
        }
        // The listings show what is measured, so assembly does not go by the IR before it.
        measured.retain(|(measure, _)| command == Purpose::Opt || *measure != compare::INSTRUCTIONS.name);
        let Some((measure, mut matches)) = measured.into_iter().next() else { return Ok(()) };
        let change = |it: &Match<'_>| it.values[0] - it.values[1];
        matches.sort_by(|left, right| change(left).total_cmp(&change(right)));
        let wins = matches.iter().take(EXTREMES).filter(|it| change(it) < 0.0).collect();
        let losses = matches.iter().rev().take(EXTREMES).filter(|it| change(it) > 0.0).collect();
        self.extremes(page, &format!("wins in {measure}"), wins, command, code)?;
        self.extremes(page, &format!("losses in {measure}"), losses, command, code)
    }

    /// The instructions whose counts differ most. A peer does not say what it has selected.
    fn selected(&self, page: &mut Page, file: &[&str]) {
        let known = || self.pairs.iter().filter(|pair| pair.iter().all(|row| !row.outcome.selected.is_empty()));
        let mut counts = BTreeMap::<&str, [i64; 2]>::new();
        for (side, row) in known().flat_map(|pair| pair.iter().enumerate()) {
            row.outcome
                .selected
                .iter()
                .for_each(|(name, &count)| counts.entry(name).or_default()[side] += count as i64);
        }
        let mut counts: Vec<_> = counts.into_iter().filter(|(_, [own, baseline])| own != baseline).collect();
        counts.sort_by_key(|(_, [own, baseline])| Reverse((own - baseline).abs()));
        let line = |&(name, [own, baseline]): &(&str, [i64; 2])| {
            let numbers = [own.to_string(), baseline.to_string(), format!("{:+}", own - baseline)];
            [Cell::text(name)].into_iter().chain(numbers.map(|number| Cell::number(Some(number)))).collect()
        };
        let lines = counts.iter().take(MOST_INSTRUCTIONS).map(line).collect();
        let table = Table::new(["instruction", self.names[0], self.names[1], "change"], lines);
        if !table.is_empty() {
            let summary = format!("The selected instructions that differ most, in {}", programs(known().count()));
            page.folded(&summary, false, |page| page.table(file, &table));
        }
    }

    fn extremes(
        &self,
        page: &mut Page,
        kind: &str,
        matches: Vec<&Match<'_>>,
        command: Purpose,
        code: Code<'_>,
    ) -> Result<()> {
        page.text("h4", &format!("{} {kind}", if matches.is_empty() { "No" } else { "Biggest" }));
        for found in matches {
            let side = |row: &'_ Row| -> Result<String> {
                let code = code(&row.subject.key)?;
                let lines = listing::function(&code, command, found.name);
                Ok(match lines.len().checked_sub(LONGEST_LISTING) {
                    Some(more @ 1..) => format!("{}\n… and {more} more lines", lines[..LONGEST_LISTING].join("\n")),
                    _ => lines.join("\n"),
                })
            };
            let [subject, baseline] = found.pair;
            let sides = [(self.names[0], side(subject)?), (self.names[1], side(baseline)?)];
            let summary = format!("{}: {} against {}", label(found), found.values[0], found.values[1]);
            page.folded(&summary, false, |page| page.sides(sides));
        }
        Ok(())
    }
}

fn label(found: &Match<'_>) -> String {
    format!("{} in {}", found.name, found.pair[0].subject.program)
}
