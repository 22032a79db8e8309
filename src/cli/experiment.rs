//! `glair experiment`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::files;
use crate::research::experiment::{self, Plan, Shard};
use crate::support::diagnostic::Result;

/// Run a corpus through a matrix of settings and peers, and write the results and a report
#[derive(clap::Args)]
pub(super) struct Experiment {
    /// The experiment
    #[arg(value_name = "FILE.toml", required_unless_present = "merge")]
    file: Option<PathBuf>,
    /// The folder for the results. Runs that it has already are not done again
    #[arg(short, long, value_name = "DIR", required_unless_present = "list")]
    output: Option<PathBuf>,
    /// Leave out the other programs
    #[arg(long, value_name = "PROGRAM", num_args = 1..)]
    only: Vec<String>,
    /// Do only the I-th of N parts
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// How many runs to do at once. More than one makes times noisier
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Do the runs again that failed before
    #[arg(long)]
    retry: bool,
    /// Only prepare the programs, and list the runs
    #[arg(long)]
    list: bool,
    /// Join the folders of an experiment's shards, and run nothing
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["file", "only", "shard", "jobs", "retry", "list"])]
    merge: Vec<PathBuf>,
}

impl Experiment {
    pub fn run(self) -> Result<ExitCode> {
        let outcome = self.carry_out();
        experiment::obey_signal();
        outcome
    }

    fn carry_out(self) -> Result<ExitCode> {
        let plan = self.file.as_deref().map(|file| Plan::read(file, &self.only)).transpose()?;
        let output = self.output.unwrap_or_default();
        let summary = |tally| format!("{tally}; the report is {}\n", output.join("report.html").display());
        let said = match plan {
            Some(plan) if self.list => plan.list(self.shard),
            Some(plan) => summary(experiment::run(&plan, self.shard, &output, self.jobs.into(), self.retry)?.tally()),
            None => summary(experiment::merge(&self.merge, &output)?.tally()),
        };
        files::write(Path::new("-"), &said)?;
        Ok(ExitCode::SUCCESS)
    }
}
