//! The options of `compile` and `opt`, and which of their combinations mean something.

use std::sync::Arc;

use crate::driver::budget::Budget;
use crate::rewrite::cost::CostModel;
use crate::rewrite::extract::{self, Extraction, Extractor, Infeasible, Method, Problem};
use crate::rewrite::rules::{Purpose, RuleSet};
use crate::rewrite::worklist::Order;
use crate::support::diagnostic::{Error, Result};

/// What applies the rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Engine {
    /// Keep every form in an e-graph
    #[default]
    Egraph,
    /// Rewrite in place
    Worklist,
}

/// The hand-written passes that take turns with the engine under `opt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Passes {
    /// All of them
    #[default]
    Standard,
    /// Only the removal of dead code
    None,
}

/// Which register allocator to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Allocator {
    /// glair's own, which weighs spills by block frequency, folds them into operands, and rematerializes constants
    #[default]
    Greedy,
    /// The regalloc2 library
    Regalloc2,
}

/// How to optimize or compile. Start from the default, and set the fields that matter.
///
/// The rules, the engine, the selector and the passes are chosen apart. A setting that the others leave without any
/// meaning, such as an `order` for the e-graph, is an error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The rewrites to apply.
    pub rules: RuleSet,
    /// What applies them.
    pub engine: Engine,
    /// How to choose among the forms and the instructions that the engine leaves.
    pub extract: Method,
    /// An extractor of your own, in place of `extract`.
    pub extractor: Option<Arc<dyn Extractor>>,
    /// A cost model of your own. The worklist engine does not rewrite by it.
    pub cost_model: Option<Arc<dyn CostModel>>,
    /// How much work the e-graph engine and the ILP may do.
    pub budget: Budget,
    /// How the worklist engine goes through a function.
    pub order: Order,
    /// Which passes `optimize` runs.
    pub passes: Passes,
    /// Which register allocator `compile` uses.
    pub allocator: Allocator,
    /// How many functions to work on at once; 0 means one for each core. The output does not depend on it.
    pub jobs: usize,
    /// Whether long work shows its progress on standard error, if that is a terminal.
    pub progress: bool,
    /// Whether anything reads the statistics. Some of them take work of their own.
    pub(crate) has_statistics: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self::with_rules(RuleSet::standard())
    }
}

impl Options {
    /// The default options, with these rules in place of the standard ones.
    pub fn with_rules(rules: RuleSet) -> Self {
        let (engine, extract, extractor, cost_model, budget, order, passes, allocator) = Default::default();
        let (jobs, progress, has_statistics) = (0, false, true);
        Self {
            rules,
            engine,
            extract,
            extractor,
            cost_model,
            budget,
            order,
            passes,
            allocator,
            jobs,
            progress,
            has_statistics,
        }
    }

    /// The selector of glair's own that runs, unless the user's does.
    pub(crate) fn method(&self) -> Option<Method> {
        self.extractor.is_none().then_some(match (self.extract, self.engine) {
            (Method::Usual, Engine::Egraph) => Method::Ilp,
            (Method::Usual, Engine::Worklist) => Method::Munch,
            (method, _) => method,
        })
    }

    /// Refuses a setting that would have no effect under this command.
    pub(crate) fn check(&self, purpose: Purpose) -> Result<()> {
        let saturates = self.engine == Engine::Egraph;
        if purpose == Purpose::Opt && self.extract == Method::Munch {
            return Err(Error::new("`munch` tiles with a machine's instructions, so it is for `compile` alone"));
        }
        if purpose == Purpose::Opt && !saturates && (self.extract != Method::Usual || self.extractor.is_some()) {
            return Err(Error::new("under `opt` the worklist engine leaves one form, so there is nothing to extract"));
        }
        if saturates && self.order != Order::default() {
            return Err(Error::new(Self::ORDER_WITHOUT_WORKLIST));
        }
        self.budget.check(saturates, self.method() == Some(Method::Ilp))
    }

    pub(crate) const ORDER_WITHOUT_WORKLIST: &str = "the e-graph visits in no order, so `order` is for the worklist";

    /// Solves a function's problem as these options say, with a multiple of the `usual` budget. `unmet` says what
    /// it means that the problem has no solution.
    pub(crate) fn solve(
        &self,
        problem: &Problem,
        usual: extract::Budget,
        unmet: impl Fn(Infeasible) -> Error,
    ) -> Result<Extraction> {
        let budget = extract::Budget { compares: self.has_statistics, ..self.budget.extraction(usual) };
        let run = |method| extract::extract(problem, method, &budget).map_err(unmet);
        let Some(extractor) = &self.extractor else {
            return run(self.method().expect("glair's own selector runs"));
        };
        // The extractor is not to blame if there is no solution at all.
        extract::extract_with(problem, &**extractor).or_else(|mistake| run(Method::Greedy).and(Err(mistake)))
    }
}
