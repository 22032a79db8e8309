//! What the report says of a whole target: its totals, the time of each stage, and what budgets buy.

use indexmap::{IndexMap, IndexSet};

use super::compare;
use super::interval::Confidence;
use super::page::Page;
use super::plot::{self, Series};
use super::table::{Cell, Table};
use super::{grouped, programs};
use crate::research::experiment::file::Job;
use crate::research::experiment::results::{Outcome, Row, Settings, median};

pub(super) struct Totals<'a> {
    pub job: Job,
    pub name: &'a str,
    pub rows: &'a [&'a Row],
    pub confidence: Confidence,
}

/// The runs of each configuration.
type Columns<'a> = IndexMap<&'a str, Vec<&'a Row>>;

impl<'a> Totals<'a> {
    pub fn write(&self, page: &mut Page) {
        let columns = self.common();
        if let Some((_, rows)) = columns.first() {
            page.text("p", &format!("Totals over the {} that went well in all of these.", programs(rows.len())));
            page.table(&[self.name, "totals"], &totals(&columns));
            self.stages(page, &columns);
            self.budgets(page, &columns);
        }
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
        let figure = if self.job == Job::Opt { compare::INSTRUCTIONS } else { compare::COST };
        let (mut lines, mut budgets, mut reference) = (IndexMap::<_, IndexMap<_, _>>::new(), IndexSet::new(), None);
        for (&name, rows) in columns {
            let Some(settings @ Settings { budget: Some(budget), .. }) = &rows[0].subject.settings else { continue };
            let (_, baseline): (&str, &Vec<&Row>) = *reference.get_or_insert((name, rows));
            let pairs: Vec<_> = rows.iter().zip(baseline).map(|(&row, &baseline)| [row, baseline]).collect();
            let Some(ratio) = figure.ratio(&pairs, self.confidence) else { continue };
            let line = Settings { budget: None, ..settings.clone() }.name();
            lines.entry(line).or_default().insert(budget.as_str(), ratio.value);
            budgets.insert(budget.as_str());
        }
        lines.retain(|_, values| values.len() > 1);
        let Some((reference, baseline)) = reference.filter(|_| !lines.is_empty()) else { return };
        let mut budgets: Vec<_> = budgets.into_iter().collect();
        let factor = |budget: &str| budget.parse().unwrap_or(f64::INFINITY);
        budgets.sort_by(|left, right| factor(left).total_cmp(&factor(right)));
        let series = |(name, values): (String, IndexMap<_, f64>)| {
            (name, budgets.iter().map(|budget| values.get(budget).copied()).collect())
        };
        let series: Vec<Series> = lines.into_iter().map(series).collect();
        let title = format!("The {} at each budget, over {}", figure.name, programs(baseline.len()));
        let upwards = format!("relative to {reference}");
        page.plot(&[self.name, "budgets"], plot::lines(&title, [&upwards, "budget"], &budgets, &series));
    }
}

/// Nothing, if no row has the figure.
fn sum<T: std::ops::Add<Output = T>>(rows: &[&Row], figure: impl Fn(&Outcome) -> Option<T>) -> Option<T> {
    rows.iter().filter_map(|row| figure(&row.outcome)).reduce(T::add)
}

fn totals(columns: &Columns<'_>) -> Table {
    let line = |(name, rows): (&&str, &Vec<&Row>)| {
        let coverage = |count| (1..rows.len()).contains(&count).then(|| programs(count));
        let count = |figure: fn(&Outcome) -> Option<u64>| {
            Cell::number(sum(rows, figure)).note(coverage(rows.iter().filter_map(|row| figure(&row.outcome)).count()))
        };
        let real = |decimals: usize, figure: fn(&Outcome) -> Option<f64>| {
            let total = sum(rows, figure).map(|total| format!("{total:.decimals$}"));
            Cell::number(total).note(coverage(rows.iter().filter_map(|row| figure(&row.outcome)).count()))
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
