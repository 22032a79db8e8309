//! Where a gain comes from: what each step of an ablation adds, and its share of the whole.

use super::compare::{FIGURES, Figure, Pair, Ratio};
use super::interval::Confidence;
use super::page::Page;
use super::plot::{self, Series};
use super::table::{Cell, Table};
use super::{grouped, programs};
use crate::research::experiment::results::{Part, Row};

pub(super) struct Ablation<'a> {
    target: &'a str,
    parts: &'a [Part],
    /// The runs of each program that went well in every step, so that the steps' ratios multiply to the whole.
    programs: Vec<Vec<&'a Row>>,
}

impl<'a> Ablation<'a> {
    pub fn new(parts: &'a [Part], target: &'a str, rows: &[&'a Row]) -> Option<Self> {
        let steps = |rows: Vec<&'a Row>| {
            let of = |part: &Part| rows.iter().copied().find(|row| row.subject.configuration == part.configuration);
            parts.iter().map(|part| of(part).filter(|row| row.outcome.is_sound())).collect()
        };
        let programs = grouped(rows.iter().copied(), |row| &row.subject.program).into_values().filter_map(steps);
        Some(Self { target, parts, programs: programs.collect() })
            .filter(|it| parts.len() > 1 && !it.programs.is_empty())
    }

    /// The pairs behind each line of the table: each step against the one before, and the last against the start.
    pub fn lines(&self) -> impl Iterator<Item = Vec<Pair<'a>>> {
        let last = self.parts.len() - 1;
        let sides = (1..=last).map(|step| [step, step - 1]).chain([[last, 0]]);
        sides.map(|sides| self.programs.iter().map(|rows| sides.map(|step| rows[step])).collect())
    }

    pub fn write(&self, page: &mut Page, confidence: Confidence) {
        // A step is small, and a time that was taken once says nothing about it.
        let ratio = |figure: &Figure, pairs: &[_]| {
            figure.ratio(pairs, confidence).filter(|it| !figure.is_time || it.interval.is_some())
        };
        let ratios = |pairs: Vec<_>| FIGURES.each_ref().map(|figure| ratio(figure, &pairs));
        let mut steps: Vec<_> = self.lines().map(ratios).collect();
        let whole = steps.pop().expect("the last line is the whole");
        let count = self.programs.len();

        let start =
            |name: &str, configuration: &str| [Cell::text(name), Cell::text(configuration), Cell::number(Some(count))];
        let blank = FIGURES.iter().map(|_| Cell::number(None::<u64>));
        let mut lines =
            vec![start(&self.parts[0].name, &self.parts[0].configuration).into_iter().chain(blank).collect()];
        for (part, ratios) in self.parts[1..].iter().zip(&steps) {
            let cell =
                |((figure, step), whole): ((&Figure, _), _)| Cell::ratio(step, count).note(share(figure, step, whole));
            let cells = FIGURES.iter().zip(*ratios).zip(whole).map(cell);
            lines.push(start(&part.name, &part.configuration).into_iter().chain(cells).collect());
        }
        lines.push(start("all steps", "").into_iter().chain(whole.map(|it| Cell::ratio(it, count))).collect());

        page.text("h3", &format!("Where the gain comes from on {}", self.target));
        page.text(
            "p",
            "Each step is set against the one before. Its share of the whole gain is that of its ratio's logarithm, \
             and is negative if it loses.",
        );
        let headers = ["part", "configuration", "programs"].into_iter().chain(FIGURES.iter().map(|figure| figure.name));
        page.table(&[self.target, "ablation"], &Table::new(headers, lines));

        let is_shown = |&column: &usize| !FIGURES[column].is_time && whole[column].is_some();
        let columns: Vec<_> = (0..FIGURES.len()).filter(is_shown).collect();
        let saved = |(part, ratios): (&Part, &[Option<Ratio>; _])| {
            (part.name.clone(), columns.iter().map(|&at| ratios[at].map(|it| 100.0 * (1.0 - it.value))).collect())
        };
        let series: Vec<Series> = self.parts[1..].iter().zip(&steps).map(saved).collect();
        let names: Vec<_> = columns.iter().map(|&column| FIGURES[column].name).collect();
        let title = format!("What each part saves, over {}", programs(count));
        page.plot(&[self.target, "ablation"], plot::bars(&title, "percent of the step before", &names, &series));
    }
}

/// Only a count that has fallen has a gain to share.
fn share(figure: &Figure, step: Option<Ratio>, whole: Option<Ratio>) -> Option<String> {
    let whole = whole.filter(|whole| !figure.is_time && !whole.is_noise && whole.value < 1.0)?;
    Some(format!("{}%", (100.0 * step?.value.ln() / whole.value.ln()).round() as i64))
}
