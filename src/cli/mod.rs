//! The command line. Each subcommand has a file, with its flags and its `run`.

mod bench;
mod cache;
mod cc;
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

use crate::support::diagnostic::Result;

/// An optimizer and instruction selector for LLVM IR, built on e-graphs.
#[derive(Parser)]
#[command(name = "glair", version)]
enum Command {
    /// Compile C with clang's front end and optimizer, and glair's back end
    Cc(cc::Cc),
    /// Likewise for C++
    #[command(name = "c++")]
    Cxx(cc::Cc),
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
            Self::Cc(command) => command.run("gcc"),
            Self::Cxx(command) => command.run("g++"),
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
    // A limit on the size of files then gives an error, and not a signal that leaves half an output behind.
    extern "C" fn ignore(_: libc::c_int) {}
    // SAFETY: the handler does nothing. Unlike `SIG_IGN`, it is not handed on to other programs.
    unsafe { libc::signal(libc::SIGXFSZ, ignore as extern "C" fn(libc::c_int) as libc::sighandler_t) };

    let outcome = match Command::try_parse() {
        Ok(command) => command.run(),
        Err(usage) => {
            let is_lost = usage.print().is_err_and(|error| error.kind() != std::io::ErrorKind::BrokenPipe);
            return if usage.use_stderr() || is_lost { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    outcome.unwrap_or_else(|error| {
        files::tell(format_args!("error: {error}"));
        ExitCode::FAILURE
    })
}
