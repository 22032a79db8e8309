//! The tools for studying rules: `explain`, the rule bench, the search for cycles among rules, and experiments.

mod derivation;
pub(crate) mod experiment;
mod explain;
mod rule_bench;
pub(crate) mod rule_cycles;

pub(crate) use explain::{Question, explain, explain_parting};
pub(crate) use rule_bench::{Bench, Comparison};

use crate::codegen::attributes::Unit;
use crate::codegen::prepare::prepare;
use crate::driver::observer::Observer;
use crate::driver::{Options, Stats};
use crate::ir::{GlobalId, Module};
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::Result;
use crate::target::Target;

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

    fn name(&self, id: GlobalId) -> String {
        self.module().globals[id].display_name()
    }

    fn purpose(&self) -> Purpose {
        if self.unit.is_some() { Purpose::Compile } else { Purpose::Opt }
    }

    /// Takes one function through the command, and returns the cost of the result.
    fn run(&self, id: GlobalId, options: &Options, stats: &mut Stats, observer: &mut dyn Observer) -> Result<f64> {
        let module = self.module();
        match &self.unit {
            Some(unit) => crate::codegen::function(unit, id, options, stats, observer).map(|_| stats.extraction.cost),
            None => {
                let body = crate::opt::function(module, id, options, stats, observer)?;
                Ok(crate::opt::body_cost(module, &body, options.cost_model.as_deref()))
            }
        }
    }
}
