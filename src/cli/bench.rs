//! `glair rules bench`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};

use super::files;
use super::study::Study;
use crate::driver::Options;
use crate::research::{self, Comparison, Subject};
use crate::support::diagnostic::Result;

/// Measure what each rule costs and what it is worth on some modules, or compare two sets of rules
#[derive(clap::Args)]
pub(super) struct Bench {
    /// LLVM IR as text
    #[arg(value_name = "IN.ll", required = true)]
    inputs: Vec<PathBuf>,
    /// Compare the rules with these others, given as for --rules
    #[arg(long, value_name = "PATH", conflicts_with_all = ["quick", "csv"])]
    against: Vec<PathBuf>,
    /// Do not run each function again without each rule
    #[arg(long)]
    quick: bool,
    /// Write the figures of every rule to this file
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    study: Study,
}

impl Bench {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.options(&self.study.rewriting.rules)?;
        // Figures on standard output are for another program to read.
        let stdout = Some(PathBuf::from("-")).filter(|_| !self.csv.as_deref().is_some_and(files::is_stdout));
        self.study.check_outputs(self.csv.iter().chain(&stdout), &self.inputs)?;
        let (csv, table) = if self.against.is_empty() {
            let mut bench = research::Bench::new(&options, self.study.under, !self.quick);
            self.each_input(|_, subject| bench.add(subject))?;
            (bench.csv(), bench.table())
        } else {
            let baseline = self.options(&self.against)?;
            let mut comparison = Comparison::new([&options, &baseline]);
            self.each_input(|path, subject| comparison.add(&path.display().to_string(), subject))?;
            (String::new(), comparison.table())
        };
        let outputs = [(&self.csv, &*csv), (&stdout, &*table)].into_iter();
        files::write_all(&outputs.filter_map(|(path, text)| Some((path.as_deref()?, text))).collect::<Vec<_>>())?;
        Ok(ExitCode::SUCCESS)
    }

    /// Progress goes by modules if there are several, and else by functions.
    fn options(&self, rules: &[PathBuf]) -> Result<Options> {
        Ok(Options { progress: self.inputs.len() == 1, ..self.study.options(rules)? })
    }

    fn each_input(&self, mut work: impl FnMut(&Path, &Subject<'_>) -> Result<()>) -> Result<()> {
        let bar =
            if self.inputs.len() == 1 { ProgressBar::hidden() } else { ProgressBar::new(self.inputs.len() as u64) };
        let mut inputs = self.inputs.iter().progress_with(bar.with_finish(ProgressFinish::AndClear));
        inputs.try_for_each(|path| self.study.with_subject(path, |subject| work(path, subject)))
    }
}
