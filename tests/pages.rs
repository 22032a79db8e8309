//! Runs the commands that the documentation shows, and compares what they print.
//!
//! A page is read from the top, in an empty folder that links to the project's own. A block whose first line is
//! ```` ```LANGUAGE file=NAME ```` is written to that file. In a ```` ```console ```` block, a line that starts with
//! `$ ` is a shell command, and the lines after it are both of its outputs. A line `...` stands for any lines.

use crate::common;

use std::fs;
use std::path::Path;

/// What a page's commands may read in place.
const LINKED: [&str; 4] = ["examples", "rules", "targets", "tests"];

#[test]
fn the_readme() {
    run_page("README.md");
}

#[test]
fn the_tutorial() {
    run_page("docs/tutorial.md");
}

#[test]
fn the_worklist_engine() {
    run_page("docs/worklist.md");
}

#[test]
fn explaining() {
    run_page("docs/explaining.md");
}

#[test]
fn the_target_tutorial() {
    run_page("docs/target-tutorial.md");
}

#[test]
fn the_compiler_driver() {
    run_page("docs/cc.md");
}

#[test]
fn the_simulators() {
    run_page("docs/simulators.md");
}

fn run_page(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    for name in LINKED {
        std::os::unix::fs::symlink(std::path::absolute(name).unwrap(), folder.path().join(name)).unwrap();
    }
    let text = format!("\n{}", fs::read_to_string(page).unwrap().replace("\r\n", "\n"));
    let mut commands = 0;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, contents) = block.split_once('\n').unwrap_or((block, ""));
        if let Some((_, name)) = info.split_once(" file=") {
            fs::write(folder.path().join(name), format!("{contents}\n")).unwrap();
        } else if info == "console" {
            for exchange in format!("\n{contents}").split("\n$ ").skip(1) {
                let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
                check(page, folder.path(), command, expected);
                commands += 1;
            }
        }
    }
    assert!(commands > 0, "{page} shows no command");
}

fn check(page: &str, folder: &Path, command: &str, expected: &str) {
    let programs = Path::new(env!("CARGO_BIN_EXE_glair")).parent().unwrap();
    let script = format!("exec 2>&1; cd \"$1\"; PATH=\"$2:$PATH\"; {command}");
    let outcome = common::run("sh", ["-c", &script, "sh", folder.to_str().unwrap(), programs.to_str().unwrap()], "");
    let lines = |text| str::trim_end(text).lines().map(str::trim_end).collect::<Vec<_>>();
    assert!(matches(&lines(expected), &lines(&outcome.stdout)), "{page}: `{command}` printed\n{}", outcome.stdout);
    assert!(outcome.status == Some(0) || !expected.is_empty(), "{page}: `{command}` failed silently");
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.is_empty(),
        Some((&"...", rest)) => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        Some((line, rest)) => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}
