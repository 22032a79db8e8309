//! `glair extract`: runs an extractor on an e-graph from another tool.

use std::path::PathBuf;
use std::process::ExitCode;

use super::files;
use crate::rewrite::extract::{Budget, Method, extract_serialized};
use crate::support::diagnostic::Result;

/// Extract the cheapest DAG from an e-graph in egraph-serialize's JSON
#[derive(clap::Args)]
pub(super) struct Extract {
    /// The e-graph, or `-` for standard input
    input: PathBuf,
    /// Where to write the choices, their cost and a lower bound, as JSON
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The extractor
    #[arg(long, value_enum, default_value_t = Extractor::Ilp)]
    extract: Extractor,
    /// The work that each independent part may take, in multiples of what `compile` allows
    #[arg(long, default_value_t = 200)]
    effort: usize,
}

/// The methods that need no machine.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Extractor {
    /// Find the optimum of the integer linear program, as far as the effort allows
    Ilp,
    /// Improve a good start one choice at a time
    Greedy,
}

impl Extract {
    pub(super) fn run(self) -> Result<ExitCode> {
        files::Outputs::new([&self.output])?.spare(&self.input)?;
        let method = match self.extract {
            Extractor::Ilp => Method::Ilp,
            Extractor::Greedy => Method::Greedy,
        };
        let report = extract_serialized(&files::read(&self.input)?, method, &Budget::thorough(self.effort))?;
        files::write(&self.output, &report)?;
        Ok(ExitCode::SUCCESS)
    }
}
