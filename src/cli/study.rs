//! The flags that `explain` and `rules bench` share.

use std::path::{Path, PathBuf};

use super::compile::{load_target, target_for};
use super::files::{self, Outputs};
use super::options::{Rewriting, load_rules};
use crate::driver::{Options, Passes};
use crate::ir::Module;
use crate::research::Subject;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Study {
    /// The command to study
    #[arg(long, value_enum, value_name = "COMMAND", default_value = "compile")]
    pub under: Purpose,
    /// For `compile`, a shipped target or a description's file [default: the module's triple, else the host]
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// For `opt`, the hand-written passes that take turns with the engine [default: standard]
    #[arg(long, value_enum)]
    passes: Option<Passes>,
    #[command(flatten)]
    pub rewriting: Rewriting,
}

impl Study {
    pub fn options(&self, rules: &[PathBuf]) -> Result<Options> {
        Ok(Options { passes: self.passes()?, ..self.rewriting.options(self.under, load_rules(rules, None)?)? })
    }

    /// For the e-graph, and for the worklist.
    pub fn for_both_engines(&self) -> Result<[Options; 2]> {
        let (passes, rules) = (self.passes()?, load_rules(&self.rewriting.rules, None)?);
        Ok(self.rewriting.for_both_engines(self.under, rules)?.map(|options| Options { passes, ..options }))
    }

    fn passes(&self) -> Result<Passes> {
        if self.under == Purpose::Compile && self.passes.is_some() {
            return Err(Error::new("`compile` has no passes to leave out, so --passes goes with --under opt"));
        }
        Ok(self.passes.unwrap_or_default())
    }

    /// Refuses outputs that are one file, or that would overwrite one of the `modules`, the rules or the target.
    pub fn check_outputs<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>, modules: &[PathBuf]) -> Result<()> {
        let outputs = Outputs::new(paths)?;
        modules.iter().try_for_each(|module| outputs.spare(module))?;
        outputs.spare_rules(&self.rewriting.rules)?;
        self.target.iter().try_for_each(|name| outputs.spare_target(&load_target(name)?))
    }

    /// Reads a module, and hands it to `work` as the command would see it.
    pub fn with_subject<T>(&self, path: &Path, work: impl FnOnce(&Subject<'_>) -> Result<T>) -> Result<T> {
        let module = Module::parse(&files::read(path)?)?;
        let target = match (self.under, self.target.as_deref()) {
            (Purpose::Compile, name) => Some(target_for(&module, name)?),
            (Purpose::Opt, None) => None,
            (Purpose::Opt, Some(_)) => {
                return Err(Error::new("`opt` has no target, so --target goes with --under compile"));
            }
        };
        work(&Subject::new(&module, target.as_ref())?)
    }
}
