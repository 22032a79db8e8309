//! The runs that went wrong, with one row for each cause.

use indexmap::{IndexMap, IndexSet};

use super::table::{Cell, Table};
use crate::research::experiment::results::{Row, Status};

/// A longer list of names is cut short.
const MOST_NAMES: usize = 5;

/// The most frequent cause comes first.
pub(super) fn table(rows: &[Row]) -> Table {
    let mut causes = IndexMap::<_, Vec<&Row>>::new();
    for row in rows.iter().filter(|row| row.outcome.status != Status::Ok) {
        causes.entry((row.outcome.status, row.outcome.step, cause(&row.outcome.message))).or_default().push(row);
    }
    causes.sort_by(|_, left, _, right| right.len().cmp(&left.len()));
    let line = |rows: &Vec<&Row>| {
        let names = |name: fn(&Row) -> &String| Cell::text(list(rows.iter().map(|row| name(row).as_str()).collect()));
        let first = &rows[0].outcome;
        vec![
            Cell::number(Some(rows.len())),
            names(|row| &row.subject.program),
            names(|row| &row.subject.target),
            names(|row| &row.subject.configuration),
            Cell::text(first.status),
            Cell::text(first.step.map(|step| step.to_string()).unwrap_or_default()),
            Cell::message(&first.message),
        ]
    };
    let headers = ["runs", "programs", "targets", "configurations", "status", "step", "the first one's message"];
    Table::new(headers, causes.values().map(line).collect())
}

fn list(names: IndexSet<&str>) -> String {
    let shown = names.iter().copied().take(MOST_NAMES).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_NAMES { format!("{shown} and {} more", names.len() - MOST_NAMES) } else { shown }
}

/// The lines of a message without all that says where: files, positions, the names of values, and quoted source.
fn cause(message: &str) -> Vec<String> {
    let is_source = |line: &str| line.trim_start_matches(|it: char| it == ' ' || it.is_ascii_digit()).starts_with('|');
    // That is how the linker and the assembler start.
    let is_heading = |line: &str| line.ends_with(':');
    let is_place = |word: &str| {
        let word = word.trim_start_matches(['`', '\'', '"']);
        let has_line = word.split(':').skip(1).any(|part| part.parse::<u32>().is_ok());
        word.starts_with(['@', '%']) || has_line || word.contains("+0x") || word.contains(".ll")
    };
    // An intrinsic's name is no place, but the cause itself.
    let says_what = |word: &&str| word.contains("@llvm.") || !is_place(word);
    let lines = message.lines().filter(|line| !is_source(line) && !is_heading(line));
    let mut lines: Vec<_> = lines.map(|line| words(line).filter(says_what).collect::<Vec<_>>().join(" ")).collect();
    lines.sort();
    lines.dedup();
    lines
}

/// A function's name reaches up to its colon, and may have spaces in it.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let named = line.split_once("in function @").and_then(|(start, rest)| Some((start, rest.split_once(": ")?.1)));
    let (start, rest) = named.unwrap_or((line, ""));
    start.split_whitespace().chain(rest.split_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_what_and_not_where() {
        let undefined = |function, offset, name| {
            format!("ld: code.o: in function `{function}':\n(.text+0x{offset}): undefined reference to `{name}'")
        };
        let refused = |function, what| format!("error: in function @{function}: `{what}` is not supported");
        let unread = |file, line, what| format!("error: expected {what}\n --> {file}:{line}:7\n  |\n{line} | {file}");
        for [one, same, other] in [
            [undefined("f", 1, "sin"), undefined("g", 2, "sin"), undefined("f", 1, "cos")],
            [refused("f", "invoke"), refused("<a as b>::c", "invoke"), refused("f", "callbr")],
            [refused("f", "@llvm.x"), refused("g", "@llvm.x"), refused("f", "@llvm.y")],
            [unread("a.ll", 1, "a type"), unread("b.ll", 20, "a type"), unread("a.ll", 1, "a value")],
            ["in @f: a -> b", "in @g: a -> b\nin @h: a -> b", "in @f: a -> c"].map(String::from),
        ] {
            assert_eq!(cause(&one), cause(&same));
            assert_ne!(cause(&one), cause(&other));
        }
    }
}
