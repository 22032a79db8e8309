//! `glair compile`.

use std::path::Path;
use std::process::ExitCode;

use super::options::Shared;
use crate::driver::Allocator;
use crate::ir::Module;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Result, Source};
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
            module.compile(&target, options)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
