//! `glair compile`.

use std::path::Path;
use std::process::ExitCode;

use super::options::Shared;
use crate::driver::observer::Observer;
use crate::driver::{Allocator, Stage};
use crate::ir::Module;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Result, Source};
use crate::support::files::tell;
use crate::target::Target;

/// Compile a module to position-independent assembly
#[derive(clap::Args)]
pub(super) struct Compile {
    #[command(flatten)]
    shared: Shared,
    /// A shipped target, or a description's file [default: the module's triple, else the host]
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// The register allocator
    #[arg(long, value_enum, default_value_t)]
    allocator: Allocator,
    /// List each function on standard error after these stages
    #[arg(long, value_enum, value_delimiter = ',', value_name = "STAGE,...")]
    dump: Vec<Stage>,
}

struct Dumper<'a>(&'a [Stage]);

impl Observer for Dumper<'_> {
    fn stage(&mut self, function: &str, stage: Stage, listing: &dyn Fn() -> Vec<String>) {
        if self.0.contains(&stage) {
            tell(format_args!("; @{function} after {stage}\n{}\n", listing().join("\n")));
        }
    }
}

/// A name with a dot or a slash in it is a file's.
pub(super) fn load_target(name: &str) -> Result<Target> {
    if name.contains(['.', '/']) { Target::parse(&Source::read(Path::new(name))?) } else { Target::named(name) }
}

/// The target that is named, or else that of the module's triple, or else the host.
pub(super) fn target_for(module: &Module, name: Option<&str>) -> Result<Target> {
    let triple = module.triple.as_deref().filter(|triple| !triple.is_empty());
    name.map_or_else(|| Target::for_triple(triple.unwrap_or(std::env::consts::ARCH)), load_target)
}

impl Compile {
    pub fn run(self) -> Result<ExitCode> {
        self.shared.run(Purpose::Compile, |module, options| {
            let target = target_for(module, self.target.as_deref())?;
            self.shared.outputs()?.spare_target(&target)?;
            options.allocator = self.allocator;
            if !self.dump.is_empty() {
                // The listings come as the work is done, so that those before an error are there.
                (options.jobs, options.progress) = (1, false);
            }
            module.compile_observed(&target, options, || Dumper(&self.dump))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
