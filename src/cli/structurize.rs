//! `glair structurize`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::files;
use crate::ir::Module;
use crate::support::diagnostic::Result;

/// Rewrite control flow as nested ifs and loops with one exit
#[derive(clap::Args)]
pub(super) struct Structurize {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Where to write the module
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
}

impl Structurize {
    pub fn run(self) -> Result<ExitCode> {
        let mut module = Module::parse(&files::read(&self.input)?)?;
        module.structurize()?;
        files::write(&self.output, &module.to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}
