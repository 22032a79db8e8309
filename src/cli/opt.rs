//! `glair opt`.

use std::process::ExitCode;

use super::options::Shared;
use super::verify::verify_changes;
use crate::driver::Passes;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::Result;
use crate::verify::smt::FUNCTION_EFFORT;

/// Optimize LLVM IR, and write LLVM IR
#[derive(clap::Args)]
pub(super) struct Opt {
    #[command(flatten)]
    shared: Shared,
    /// The hand-written passes that take turns with the engine
    #[arg(long, value_enum, default_value_t)]
    passes: Passes,
    /// Prove with z3 that each changed function refines what it was
    #[arg(long)]
    verify: bool,
    /// With --verify, the solver's limit for each question, in z3's resource units
    #[arg(long, value_name = "N", default_value_t = FUNCTION_EFFORT, requires = "verify")]
    effort: u64,
}

impl Opt {
    pub fn run(self) -> Result<ExitCode> {
        self.shared.run(Purpose::Opt, |module, options| {
            options.passes = self.passes;
            let original = self.verify.then(|| module.clone());
            let mut stats = module.optimize(options)?;
            let text = stats.timed("write", || module.to_string());
            if let Some(original) = &original {
                stats.timed("verify", || verify_changes(original, &text, self.effort))?;
            }
            Ok((text, stats))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
