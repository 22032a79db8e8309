//! `glair print`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::files;
use crate::ir::Module;
use crate::support::diagnostic::Result;

/// Read a module, verify it, and write it back in LLVM 22's syntax
#[derive(clap::Args)]
pub(super) struct Print {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Where to write the module
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
}

impl Print {
    pub fn run(self) -> Result<ExitCode> {
        let module = Module::parse(&files::read(&self.input)?)?;
        files::write(&self.output, &module.to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}
