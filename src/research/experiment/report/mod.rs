//! Turns results into a page that needs no other file, and into its plots and tables one by one.

mod ablation;
mod compare;
mod comparison;
mod failures;
mod interval;
mod page;
mod plot;
mod table;
mod target;

use indexmap::{IndexMap, IndexSet};

use super::results::{Results, Row};
use crate::support::diagnostic::Result;
use ablation::Ablation;
use compare::{BIAS, FIGURES, Pair};
use comparison::Comparison;
use interval::Confidence;
use page::Page;
use table::{Cell, Table};
use target::Totals;

/// Gets the assembly or IR of the run that has this key.
type Code<'a> = &'a dyn Fn(&str) -> Result<String>;

/// The comparisons that share a target or a configuration.
struct Section<'a> {
    name: &'a str,
    /// What their sides are.
    kind: &'static str,
    comparisons: Vec<Comparison<'a>>,
}

type Name = fn(&Row) -> &String;

const TARGET: Name = |row| &row.subject.target;
const CONFIGURATION: Name = |row| &row.subject.configuration;

/// The name and the text of each file.
pub(super) fn files(results: &Results, code: Code<'_>) -> Result<Vec<(String, String)>> {
    let Results { manifest, rows } = results;
    let targets = grouped(rows, TARGET);
    let mut sections = sections_of(rows, TARGET, ("configuration", CONFIGURATION), &manifest.comparisons);
    let across = sections_of(rows, CONFIGURATION, ("target", TARGET), &manifest.target_comparisons);
    sections.extend(across.into_iter().filter(|section| !section.comparisons.is_empty()));
    let ablations = targets.iter().filter_map(|(target, rows)| Ablation::new(&manifest.ablation, target, rows));
    let ablations: Vec<_> = ablations.collect();
    let confidence = confidence(&sections, &ablations);

    let mut page = Page::new(&manifest.title);
    introduce(&mut page, results);
    if sections.iter().any(|section| !section.comparisons.is_empty()) {
        page.text("h2", "Summary");
        page.text("p", "Geometric means of the ratios, over the programs that went well on both sides.");
    }
    for Section { name, kind, comparisons } in sections.iter().filter(|section| !section.comparisons.is_empty()) {
        page.text("h3", &format!("{name}, by {kind}"));
        page.table(&[name, "summary"], &comparison::summary(kind, comparisons, confidence));
        let spread = comparison::spread(kind, comparisons, confidence);
        if !spread.is_empty() {
            let title = "With 95% intervals that take the programs for a sample";
            page.folded(title, false, |page| page.table(&[name, "spread"], &spread));
        }
    }
    ablations.iter().for_each(|ablation| ablation.write(&mut page, confidence));

    let failures = failures::table(rows);
    if !failures.is_empty() {
        page.text("h2", "What went wrong");
        page.table(&["failures"], &failures);
    }
    for (index, Section { name, comparisons, .. }) in sections.iter().enumerate() {
        page.text("h2", name);
        if let Some((_, rows)) = targets.get_index(index) {
            Totals { job: manifest.command, name, rows, confidence }.write(&mut page);
        }
        comparisons.iter().try_for_each(|it| it.write(&mut page, confidence, manifest.command.last(), code))?;
    }
    page.text("h2", "Tools");
    let tools: IndexSet<_> = rows.iter().flat_map(|row| &row.subject.tools).collect();
    let tool = |(name, version): (_, &Option<String>)| {
        vec![Cell::text(name), Cell::text(version.as_deref().unwrap_or("not installed"))]
    };
    page.table(&["tools"], &Table::new(["tool", "version"], tools.into_iter().map(tool).collect()));
    Ok(page.finish())
}

/// The rows for each name, in the order in which the names first appear.
fn grouped<'a>(rows: impl IntoIterator<Item = &'a Row>, name: Name) -> IndexMap<&'a str, Vec<&'a Row>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry(name(row).as_str()).or_default().push(row));
    groups
}

fn sections_of<'a>(
    rows: &'a [Row],
    shared: Name,
    (kind, side): (&'static str, Name),
    pairs: &'a [[String; 2]],
) -> Vec<Section<'a>> {
    let section = |(name, rows): (_, Vec<_>)| Section {
        name,
        kind,
        comparisons: pairs.iter().map(|names| Comparison::new(name, &rows, side, names)).collect(),
    };
    grouped(rows, shared).into_iter().map(section).collect()
}

/// Counts the ratios of times that the report has. One that stands in two tables counts once.
fn confidence(sections: &[Section<'_>], ablations: &[Ablation<'_>]) -> Confidence {
    let means = sections.iter().flat_map(|section| &section.comparisons).map(|comparison| &comparison.pairs);
    let single = means.clone().flatten().map(|&pair| vec![pair]);
    let lines = means.cloned().chain(single).chain(ablations.iter().flat_map(Ablation::lines));
    let mut ratios = IndexSet::<(_, Vec<_>)>::new();
    for pairs in lines {
        for figure in FIGURES.iter().filter(|figure| figure.is_time) {
            let has_it = |pair: &&Pair<'_>| pair.iter().all(|row| !(figure.samples)(&row.outcome).is_empty());
            let runs: Vec<_> = pairs.iter().filter(has_it).map(|pair| pair.map(|row| row.subject.run)).collect();
            ratios.extend((!runs.is_empty()).then_some((figure.name, runs)));
        }
    }
    Confidence { ratios: ratios.len() }
}

fn introduce(page: &mut Page, results @ Results { manifest, rows }: &Results) {
    let checked = rows.iter().filter(|row| row.outcome.checked).count();
    let (done, all, tally) = (rows.len(), manifest.runs, results.tally());
    page.text(
        "p",
        &format!("{done} of {all} runs: {tally}. In {checked}, the program ran and printed what it should."),
    );
    let times = match rows.iter().any(|row| row.outcome.timed_with.is_some()) {
        false => {
            "The times were not taken in rounds, so each of their ratios is marked; set `repeats` for that.".into()
        }
        true => format!(
            "Times are CPU time, from {} rounds in which the sides took turns. Their intervals, in brackets, hold all \
             at once with 95% confidence, and a time is marked unless its whole interval is {:.0}% away from 1.",
            manifest.repeats,
            100.0 * BIAS
        ),
    };
    page.text("p", &format!("A ratio below 1 is better than its baseline. ≈ marks one that is within noise. {times}"));
}

fn programs(count: usize) -> String {
    format!("{count} program{}", if count == 1 { "" } else { "s" })
}
