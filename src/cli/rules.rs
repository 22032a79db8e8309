//! `glair rules`: the subcommands that study a set of rules.

use std::process::ExitCode;

use super::bench::Bench;
use super::check::Check;
use super::loops::Loops;
use crate::support::diagnostic::Result;

#[derive(clap::Subcommand)]
pub(super) enum Rules {
    Bench(Bench),
    Check(Check),
    Loops(Loops),
}

impl Rules {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Bench(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Loops(command) => command.run(),
        }
    }
}
