//! `glair targets`: the subcommands that study a description.

use std::path::Path;
use std::process::ExitCode;

use super::cache::Cache;
use super::compile::load_target;
use super::files;
use crate::support::diagnostic::Result;
use crate::target::Target;
use crate::verify::target_check::{Report, check};

#[derive(clap::Subcommand)]
pub(super) enum Targets {
    /// Find mistakes in a description, list what it cannot select, and prove its patterns against its semantics
    Check {
        /// Shipped targets, or descriptions' files [default: every shipped target]
        #[arg(value_name = "NAME|FILE")]
        targets: Vec<String>,
        /// Fail also if an instruction is not proved
        #[arg(long)]
        strict: bool,
        /// Prove only the instructions whose name contains this
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        only: String,
        #[command(flatten)]
        cache: Cache,
    },
}

impl Targets {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Check { mut targets, strict, only, cache } = self;
        if targets.is_empty() {
            targets = Target::names().map(String::from).collect();
            targets.sort();
        }
        cache.with(!only.is_empty(), |known, ledger| {
            let mut status = ExitCode::SUCCESS;
            for name in &targets {
                let target = load_target(name)?;
                let report = check(&target, &only, known, ledger)?;
                report.errors.iter().for_each(|error| files::tell(format_args!("error: {error}\n")));
                files::write(Path::new("-"), &summary(&target.name, &report))?;
                if !report.errors.is_empty() || strict && !(report.undecided.is_empty() && report.unproved.is_empty()) {
                    status = ExitCode::FAILURE;
                }
            }
            Ok(status)
        })
    }
}

fn summary(name: &str, report: &Report) -> String {
    let [proved, total] = [0, 1].map(|at| report.counts.values().map(|counts| counts[at]).sum::<usize>());
    let mut summary = format!("{name}: instructions: {total}, proved: {proved}, errors: {}\n", report.errors.len());
    for (topic, [proved, total]) in report.counts.iter().filter(|counts| counts.1[0] > 0) {
        summary += &format!("  {}: {proved} of {total}\n", topic.name());
    }
    if report.inherited > 0 {
        summary += &format!("  left to the check of the shipped base: {}\n", report.inherited);
    }
    summary += &listed("undecided", &report.undecided);
    summary.extend(report.unproved.iter().map(|(why, names)| listed(&format!("not proved, for {why}"), names)));
    summary + &listed("cannot compile", &report.lacks)
}

/// A title and its names in lines of limited length, unless there are no names.
fn listed(title: &str, names: &[impl AsRef<str>]) -> String {
    const WIDTH: usize = 120;
    let mut lines = vec![format!("  {title}:")];
    for (index, name) in names.iter().enumerate() {
        let word = format!(" {}{}", name.as_ref(), if index + 1 < names.len() { "," } else { "" });
        match lines.last_mut().filter(|line| line.len() + word.len() <= WIDTH) {
            Some(line) => *line += &word,
            None => lines.push(format!("   {word}")),
        }
    }
    if names.is_empty() { String::new() } else { lines.join("\n") + "\n" }
}
