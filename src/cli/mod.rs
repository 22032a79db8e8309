//! The command line. Each subcommand has a file, with its flags and its `run`.

mod bench;
mod check;
mod compile;
mod experiment;
mod explain;
mod extract;
mod files;
mod loops;
mod opt;
mod options;
mod print;
mod rules;
mod run;
mod structurize;
mod study;
mod targets;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::diagnostic::Result;

/// An optimizer and instruction selector for LLVM IR, built on e-graphs.
#[derive(Parser)]
#[command(name = "glair", version)]
enum Command {
    Compile(compile::Compile),
    Experiment(experiment::Experiment),
    Explain(explain::Explain),
    Extract(extract::Extract),
    Opt(opt::Opt),
    Print(print::Print),
    /// Study a set of rules
    #[command(subcommand)]
    Rules(rules::Rules),
    Run(run::Run),
    Structurize(structurize::Structurize),
    /// Study a target's description
    #[command(subcommand)]
    Targets(targets::Targets),
    Verify(verify::Verify),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Compile(command) => command.run(),
            Self::Experiment(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Extract(command) => command.run(),
            Self::Opt(command) => command.run(),
            Self::Print(command) => command.run(),
            Self::Rules(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Structurize(command) => command.run(),
            Self::Targets(command) => command.run(),
            Self::Verify(command) => command.run(),
        }
    }
}

/// The whole of the binary's `main`. It is no part of the library's interface.
pub fn command_line() -> ExitCode {
    let outcome = match Command::try_parse() {
        Ok(command) => command.run(),
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
