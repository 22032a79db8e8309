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

use std::borrow::Cow;

pub(crate) use bench::{Bench, Comparison};
pub(crate) use explain::{Question, explain};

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
    module: Cow<'a, Module>,
    /// Without one, the command is `opt`.
    target: Option<&'a Target>,
}

impl<'a> Subject<'a> {
    pub fn new(module: &'a Module, target: Option<&'a Target>) -> Result<Self> {
        Ok(Self { module: target.map_or(Ok(Cow::Borrowed(module)), |target| prepare(module, target))?, target })
    }

    fn purpose(&self) -> Purpose {
        if self.target.is_some() { Purpose::Compile } else { Purpose::Opt }
    }

    /// Takes one function through the command, and returns the cost of the result.
    fn run(&self, id: GlobalId, options: &Options, stats: &mut Stats, watcher: &mut dyn Watcher) -> Result<f64> {
        let module = &*self.module;
        match self.target {
            Some(target) => {
                compile::function(module, id, target, options, stats, watcher).map(|_| stats.extraction.cost)
            }
            None => {
                let body = opt::function(module, id, options, stats, watcher)?;
                Ok(opt::body_cost(module, &body, options.cost_model.as_deref()))
            }
        }
    }
}
