//! Turns results into a page that needs no other file, and into its plots and tables one by one.

mod compare;
mod page;
mod plot;
mod table;
mod target;

use indexmap::{IndexMap, IndexSet};

use super::results::{Results, Row, Status};
use crate::support::diagnostic::Result;
use page::Page;
use table::{Cell, Table};

/// Gets the assembly or IR of the run that has this key.
type Code<'a> = &'a dyn Fn(&str) -> Result<String>;

/// The name and the text of each file.
pub(super) fn files(results: &Results, code: Code<'_>) -> Result<Vec<(String, String)>> {
    let Results { manifest, rows } = results;
    let mut page = Page::new(&manifest.title);
    let checked = rows.iter().filter(|row| row.outcome.checked).count();
    let (done, all, tally) = (rows.len(), manifest.runs, results.tally());
    page.text(
        "p",
        &format!("{done} of {all} runs: {tally}. In {checked}, the program ran and printed what it should."),
    );
    let times = match manifest.repeats {
        1 => "Each time was taken once, so every ratio of times is marked; set `repeats` to tell them apart.".into(),
        repeats => format!("Each time is CPU time, and was taken {repeats} times."),
    };
    page.text("p", &format!("A ratio below 1 is better than its baseline. ≈ marks one that is within noise. {times}"));

    let failures = failures(rows);
    if !failures.is_empty() {
        page.text("h2", "What went wrong");
        page.table(&["failures"], &failures);
    }
    for (name, rows) in grouped(rows, |row| &row.subject.target) {
        target::Section { manifest, name, rows: &rows, code }.write(&mut page)?;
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
fn grouped<'a>(rows: impl IntoIterator<Item = &'a Row>, name: fn(&Row) -> &String) -> IndexMap<&'a str, Vec<&'a Row>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry(name(row).as_str()).or_default().push(row));
    groups
}

/// Programs that failed in the same way, as all do when a tool is missing, share a line.
fn failures(rows: &[Row]) -> Table {
    let mut kinds = IndexMap::<_, Vec<&str>>::new();
    for Row { subject, outcome, .. } in rows.iter().filter(|row| row.outcome.status != Status::Ok) {
        let step = outcome.step.map(|step| step.to_string()).unwrap_or_default();
        let kind = [&subject.target, &subject.configuration, &outcome.status.to_string(), &step, &outcome.message];
        kinds.entry(kind.map(String::clone)).or_default().push(&subject.program);
    }
    let line = |(kind, programs): ([String; 5], Vec<&str>)| {
        let programs = match programs.len() {
            ..=5 => programs.join(", "),
            count => format!("{} and {} more", programs[0], count - 1),
        };
        [programs].into_iter().chain(kind).map(Cell::text).collect()
    };
    let headers = ["programs", "target", "configuration", "status", "step", "message"];
    Table::new(headers, kinds.into_iter().map(line).collect())
}
