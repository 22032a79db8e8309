//! The part of the report for one target. Nothing is compared across targets.

use indexmap::{IndexMap, IndexSet};

use super::compare::{self, FIGURES, MEASURES, Match, Pair};
use super::page::Page;
use super::plot::{self, Series};
use super::table::{Cell, Table};
use super::{Code, grouped};
use crate::research::experiment::file::Job;
use crate::research::experiment::listing;
use crate::research::experiment::results::{Manifest, Outcome, Row, Settings, median};
use crate::support::diagnostic::Result;

/// How many wins, and how many losses, are shown with their code.
const EXTREMES: usize = 3;

const LONGEST_LISTING: usize = 2000;

pub(super) struct Section<'a> {
    pub manifest: &'a Manifest,
    pub name: &'a str,
    pub rows: &'a [&'a Row],
    pub code: Code<'a>,
}

/// The runs of each configuration.
type Columns<'a> = IndexMap<&'a str, Vec<&'a Row>>;

fn ratios(pairs: &[Pair<'_>]) -> impl Iterator<Item = Cell> {
    FIGURES.iter().map(|figure| Cell::ratio(compare::ratio(pairs, figure)))
}

fn ratio_table(first: &[&'static str], rows: Vec<Vec<Cell>>) -> Table {
    Table::new(first.iter().copied().chain(FIGURES.iter().map(|figure| figure.name)), rows)
}

impl<'a> Section<'a> {
    pub fn write(&self, page: &mut Page) -> Result<()> {
        page.text("h2", self.name);
        let names = self.manifest.comparisons.iter().map(|names| names.each_ref().map(String::as_str));
        let mut comparisons: Vec<_> = names.map(|names| (names, compare::pairs(self.rows, names))).collect();
        comparisons.retain(|(_, pairs)| !pairs.is_empty());
        if !comparisons.is_empty() {
            page.text("p", "Geometric means of the ratios, over the programs that went well on both sides.");
            let line = |(names, pairs): &([&str; 2], Vec<_>)| {
                names.iter().map(Cell::text).chain([Cell::number(Some(pairs.len()))]).chain(ratios(pairs)).collect()
            };
            let lines = comparisons.iter().map(line).collect();
            page.table(&[self.name, "summary"], &ratio_table(&["configuration", "baseline", "programs"], lines));
        }
        let columns = self.common();
        if let Some((_, rows)) = columns.first() {
            page.text("p", &format!("Totals over the programs that went well in all of these: {}.", rows.len()));
            page.table(&[self.name, "totals"], &totals(&columns));
            self.stages(page, &columns);
            self.budgets(page, &columns);
        }
        comparisons.iter().try_for_each(|(names, pairs)| self.comparison(page, *names, pairs))
    }

    /// Sums can be compared only over the same programs. A configuration in which nothing went well is left out.
    fn common(&self) -> Columns<'a> {
        let sound = self.rows.iter().copied().filter(|row| row.outcome.is_sound());
        let programs = grouped(sound.clone(), |row| &row.subject.program);
        let count = grouped(sound, |row| &row.subject.configuration).len();
        grouped(programs.into_values().filter(|rows| rows.len() == count).flatten(), |row| &row.subject.configuration)
    }

    fn stages(&self, page: &mut Page, columns: &Columns<'_>) {
        let seconds = columns.values().flatten().flat_map(|row| row.outcome.stage_seconds.keys());
        let stages: Vec<_> = seconds.map(String::as_str).collect::<IndexSet<_>>().into_iter().collect();
        let bar = |(name, rows): (&&str, &Vec<&Row>)| {
            let of_stage = |stage: &&str| sum(rows, |outcome| outcome.stage_seconds.get(*stage).copied());
            (name.to_string(), stages.iter().map(of_stage).collect())
        };
        let bars: Vec<Series> =
            columns.iter().filter(|(_, rows)| rows[0].subject.settings.is_some()).map(bar).collect();
        if !bars.is_empty() {
            page.plot(&[self.name, "stages"], plot::stacked("Time by stage", "elapsed seconds", &stages, &bars));
        }
    }

    /// A line for each configuration that was tried with several budgets, relative to the first with a budget.
    fn budgets(&self, page: &mut Page, columns: &Columns<'_>) {
        let figure = if self.manifest.command == Job::Compile { compare::COST } else { compare::INSTRUCTIONS };
        let (mut lines, mut budgets, mut reference) = (IndexMap::<_, IndexMap<_, _>>::new(), IndexSet::new(), None);
        for (&name, rows) in columns {
            let Some(settings @ Settings { budget: Some(budget), .. }) = &rows[0].subject.settings else { continue };
            let (_, baseline): (&str, &Vec<&Row>) = *reference.get_or_insert((name, rows));
            let pairs: Vec<_> = rows.iter().zip(baseline).map(|(&row, &baseline)| [row, baseline]).collect();
            let Some(ratio) = compare::ratio(&pairs, &figure) else { continue };
            let line = Settings { budget: None, ..settings.clone() }.name();
            lines.entry(line).or_default().insert(budget.as_str(), ratio.value);
            budgets.insert(budget.as_str());
        }
        lines.retain(|_, values| values.len() > 1);
        let Some((reference, _)) = reference.filter(|_| !lines.is_empty()) else { return };
        let mut budgets: Vec<_> = budgets.into_iter().collect();
        let factor = |budget: &str| budget.parse().unwrap_or(f64::INFINITY);
        budgets.sort_by(|left, right| factor(left).total_cmp(&factor(right)));
        let series = |(name, values): (String, IndexMap<_, f64>)| {
            (name, budgets.iter().map(|budget| values.get(budget).copied()).collect())
        };
        let series: Vec<Series> = lines.into_iter().map(series).collect();
        let (title, upwards) = (format!("The {} at each budget", figure.name), format!("relative to {reference}"));
        page.plot(&[self.name, "budgets"], plot::lines(&title, [&upwards, "budget"], &budgets, &series));
    }

    fn comparison(&self, page: &mut Page, names: [&str; 2], pairs: &[Pair<'_>]) -> Result<()> {
        let file = [self.name, names[0], "vs", names[1]];
        page.text("h3", &format!("{} against {}", names[0], names[1]));
        let line =
            |pair: &Pair<'_>| [Cell::text(&pair[0].subject.program)].into_iter().chain(ratios(&[*pair])).collect();
        let table = ratio_table(&["program"], pairs.iter().map(line).collect());
        page.folded("Each program", pairs.len() <= 10, |page| page.table(&file, &table));

        let mut measured: Vec<_> = MEASURES.iter().map(|&it| (it.0, compare::matches(pairs, it))).collect();
        measured.retain(|(_, matches)| !matches.is_empty());
        for (measure, matches) in &measured {
            let points: Vec<_> = matches.iter().map(|it| (label(it), it.values)).collect();
            let svg = plot::scatter(&format!("Each function's {measure}"), names, &points);
            page.plot(&[&file[..], &[measure]].concat(), svg);
        }
        let Some((measure, mut matches)) = measured.into_iter().next() else { return Ok(()) };
        let change = |it: &Match<'_>| it.values[0] - it.values[1];
        matches.sort_by(|left, right| change(left).total_cmp(&change(right)));
        let wins = matches.iter().take(EXTREMES).filter(|it| change(it) < 0.0).collect();
        let losses = matches.iter().rev().take(EXTREMES).filter(|it| change(it) > 0.0).collect();
        self.extremes(page, &format!("wins in {measure}"), wins)?;
        self.extremes(page, &format!("losses in {measure}"), losses)
    }

    fn extremes(&self, page: &mut Page, kind: &str, matches: Vec<&Match<'_>>) -> Result<()> {
        page.text("h4", &format!("{} {kind}", if matches.is_empty() { "No" } else { "Biggest" }));
        for found in matches {
            let side = |row: &'_ Row| -> Result<String> {
                let code = (self.code)(&row.subject.key)?;
                let lines = listing::function(&code, self.manifest.command, found.name);
                Ok(match lines.len().checked_sub(LONGEST_LISTING) {
                    Some(more @ 1..) => format!("{}\n… and {more} more lines", lines[..LONGEST_LISTING].join("\n")),
                    _ => lines.join("\n"),
                })
            };
            let [subject, baseline] = found.pair;
            let sides = [subject, baseline].map(|row| row.subject.configuration.as_str());
            let sides = [(sides[0], side(subject)?), (sides[1], side(baseline)?)];
            let summary = format!("{}: {} against {}", label(found), found.values[0], found.values[1]);
            page.folded(&summary, false, |page| page.sides(sides));
        }
        Ok(())
    }
}

fn label(found: &Match<'_>) -> String {
    format!("{} in {}", found.name, found.pair[0].subject.program)
}

/// Nothing, if no row has the figure.
fn sum<T: std::ops::Add<Output = T>>(rows: &[&Row], figure: impl Fn(&Outcome) -> Option<T>) -> Option<T> {
    rows.iter().filter_map(|row| figure(&row.outcome)).reduce(T::add)
}

fn totals(columns: &Columns<'_>) -> Table {
    let line = |(name, rows): (&&str, &Vec<&Row>)| {
        let count = |figure: fn(&Outcome) -> Option<u64>| Cell::number(sum(rows, figure));
        let real = |decimals: usize, figure: fn(&Outcome) -> Option<f64>| {
            Cell::number(sum(rows, figure).map(|total| format!("{total:.decimals$}")))
        };
        let parts = sum(rows, |it| it.optimal_parts).zip(sum(rows, |it| it.parts).filter(|&parts| parts > 0));
        vec![
            Cell::text(name),
            count(|it| it.size),
            count(|it| it.instructions),
            real(0, |it| it.cost),
            count(|it| it.executed),
            real(2, |it| median(&it.run_seconds)),
            real(2, |it| median(&it.compile_seconds)),
            count(|it| it.nodes),
            Cell::number(parts.map(|(optimal, all)| format!("{optimal} of {all}"))),
            count(|it| it.nodes.map(|_| it.exhausted.values().sum::<usize>() as u64)),
        ]
    };
    let figures = ["bytes", "IR instructions", "cost", "executed", "run s", "compile s"];
    let headers = ["configuration"].into_iter().chain(figures).chain(["nodes", "optimal parts", "budgets spent"]);
    Table::new(headers, columns.iter().map(line).collect())
}
