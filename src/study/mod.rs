//! Takes a module and rules, and returns an account of what the e-graph engine does with them: the text of
//! `glair explain`, or the figures of `glair rules bench`.

mod bench;
mod choices;
mod derivation;
mod explain;
mod export;
mod notation;
mod schedule;
mod why;

pub(crate) use bench::{Bench, Comparison};
pub(crate) use explain::{Question, explain};

use crate::attributes::Unit;
use crate::diagnostic::Result;
use crate::driver::{Options, Stats};
use crate::ir::{GlobalId, Module};
use crate::prepare::prepare;
use crate::rules::Purpose;
use crate::target::Target;
use crate::watch::Watcher;
use crate::{compile, opt};

/// A module, ready for one of the two commands.
pub(crate) struct Subject<'a> {
    input: &'a Module,
    /// Without one, the command is `opt`.
    unit: Option<Unit<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(module: &'a Module, target: Option<&'a Target>) -> Result<Self> {
        Ok(Self { input: module, unit: target.map(|target| prepare(module, target)).transpose()? })
    }

    fn module(&self) -> &Module {
        self.unit.as_ref().map_or(self.input, |unit| &unit.module)
    }

    fn purpose(&self) -> Purpose {
        if self.unit.is_some() { Purpose::Compile } else { Purpose::Opt }
    }

    /// Takes one function through the command, and returns the cost of the result.
    fn run(&self, id: GlobalId, options: &Options, stats: &mut Stats, watcher: &mut dyn Watcher) -> Result<f64> {
        let module = self.module();
        match &self.unit {
            Some(unit) => {
                compile::function(unit, id, options, stats, watcher).map(|_| stats.extraction.cost)
            }
            None => {
                let body = opt::function(module, id, options, stats, watcher)?;
                Ok(opt::body_cost(module, &body, options.cost_model.as_deref()))
            }
        }
    }
}
