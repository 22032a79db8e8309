//! The results as CSV.

use super::results::{FORMAT, Function, Row, median};

/// A column's header, and how to get its field.
type Column<T> = (&'static str, fn(T) -> String);

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub(super) fn runs<'a>(rows: &'a [Row]) -> String {
    let columns: &[Column<&'a Row>] = &[
        ("format", |row| row.format.to_string()),
        ("program", |row| row.subject.program.clone()),
        ("target", |row| row.subject.target.clone()),
        ("configuration", |row| row.subject.configuration.clone()),
        ("engine", |row| optional(row.subject.settings.as_ref().map(|it| &it.engine))),
        ("extract", |row| optional(row.subject.settings.as_ref().and_then(|it| it.extract.as_ref()))),
        ("budget", |row| optional(row.subject.settings.as_ref().and_then(|it| it.budget.as_ref()))),
        ("rules", |row| optional(row.subject.settings.as_ref().map(|it| &it.rules))),
        ("flags", |row| optional(row.subject.settings.as_ref().map(|it| &it.flags))),
        ("status", |row| row.outcome.status.to_string()),
        ("step", |row| optional(row.outcome.step)),
        ("checked", |row| row.outcome.checked.to_string()),
        ("size", |row| optional(row.outcome.size)),
        ("instructions", |row| optional(row.outcome.instructions)),
        ("executed", |row| optional(row.outcome.executed)),
        ("cost", |row| optional(row.outcome.cost)),
        ("bound", |row| optional(row.outcome.bound)),
        ("nodes", |row| optional(row.outcome.nodes)),
        ("parts", |row| optional(row.outcome.parts)),
        ("optimal_parts", |row| optional(row.outcome.optimal_parts)),
        ("compile_seconds", |row| optional(median(&row.outcome.compile_seconds).map(|it| format!("{it:.6}")))),
        ("run_seconds", |row| optional(median(&row.outcome.run_seconds).map(|it| format!("{it:.6}")))),
        ("message", |row| row.outcome.message.clone()),
        ("key", |row| row.subject.key.clone()),
        ("module_sha256", |row| row.subject.module_sha256.clone()),
        ("rules_sha256", |row| row.subject.rules_sha256.join(" ")),
        ("tools", |row| serde_json::to_string(&row.subject.tools).expect("versions are plain data")),
        ("passes", |row| optional(row.subject.settings.as_ref().and_then(|it| it.passes.as_ref()))),
    ];
    sheet(columns, rows.iter())
}

pub(super) fn functions<'a>(rows: &'a [Row]) -> String {
    let columns: &[Column<(&'a Row, &'a String, &'a Function)>] = &[
        ("format", |_| FORMAT.to_string()),
        ("program", |(row, ..)| row.subject.program.clone()),
        ("target", |(row, ..)| row.subject.target.clone()),
        ("configuration", |(row, ..)| row.subject.configuration.clone()),
        ("status", |(row, ..)| row.outcome.status.to_string()),
        ("function", |(_, name, _)| name.clone()),
        ("size", |(.., function)| optional(function.size)),
        ("instructions", |(.., function)| optional(function.instructions)),
        ("cost", |(.., function)| optional(function.cost)),
    ];
    let of_row = |row: &'a Row| row.outcome.functions.iter().map(move |(name, function)| (row, name, function));
    sheet(columns, rows.iter().flat_map(of_row))
}

pub(super) fn selected<'a>(rows: &'a [Row]) -> String {
    let columns: &[Column<(&'a Row, &'a String, u64)>] = &[
        ("format", |_| FORMAT.to_string()),
        ("program", |(row, ..)| row.subject.program.clone()),
        ("target", |(row, ..)| row.subject.target.clone()),
        ("configuration", |(row, ..)| row.subject.configuration.clone()),
        ("status", |(row, ..)| row.outcome.status.to_string()),
        ("instruction", |(_, name, _)| name.clone()),
        ("count", |(.., count)| count.to_string()),
    ];
    let of_row = |row: &'a Row| row.outcome.selected.iter().map(move |(name, &count)| (row, name, count));
    sheet(columns, rows.iter().flat_map(of_row))
}

fn sheet<T: Copy>(columns: &[Column<T>], records: impl Iterator<Item = T>) -> String {
    const IN_MEMORY: &str = "records of equal length are written to memory";
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|(header, _)| header)).expect(IN_MEMORY);
    for record in records {
        writer.write_record(columns.iter().map(|(_, field)| inert(field(record)))).expect(IN_MEMORY);
    }
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("the fields are UTF-8")
}

/// Puts an apostrophe before what a spreadsheet would take for a formula. No figure is negative.
fn inert(field: String) -> String {
    let is_live = field.starts_with(['\t', '\r', '\n']) || field.trim_start().starts_with(['=', '+', '-', '@']);
    if is_live { format!("'{field}") } else { field }
}
