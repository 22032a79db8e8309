//! `glair targets`: the subcommands that study a description.

use std::path::Path;
use std::process::ExitCode;

use super::compile::load_target;
use super::files;
use crate::support::diagnostic::Result;
use crate::target::Target;
use crate::verify::target_check::check;

#[derive(clap::Subcommand)]
pub(super) enum Targets {
    /// Find mistakes in a description, list what it cannot select, and prove its patterns against its semantics
    Check {
        /// Shipped targets, or descriptions' files [default: every shipped target]
        #[arg(value_name = "NAME|FILE")]
        targets: Vec<String>,
    },
}

impl Targets {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Check { mut targets } = self;
        if targets.is_empty() {
            targets = Target::names().map(String::from).collect();
            targets.sort();
        }
        let mut status = ExitCode::SUCCESS;
        for name in &targets {
            let target = load_target(name)?;
            let report = check(&target)?;
            report.errors.iter().for_each(|error| files::tell(format_args!("error: {error}\n")));
            let (total, proved, errors) = (target.instructions.len(), report.proved, report.errors.len());
            let mut summary = format!("{}: instructions: {total}, proved: {proved}, errors: {errors}\n", target.name);
            for (title, list) in
                [("undecided", report.undecided.join(", ")), ("cannot compile", report.lacks.join(", "))]
            {
                summary.extend((!list.is_empty()).then(|| format!("  {title}: {list}\n")));
            }
            files::write(Path::new("-"), &summary)?;
            if errors > 0 {
                status = ExitCode::FAILURE;
            }
        }
        Ok(status)
    }
}
