//! Takes a module and leaves it with functions that refine the old ones and cost no more, in IR that LLVM can spell.
//!
//! An engine applies the rules, and [`passes`] do what rules cannot. The two take turns while the cost strictly falls.
//! What neither understands stays as it was written, and so does every instruction for which nothing cheaper is found.

mod build;
mod candidates;
mod context;
mod cost;
mod in_place;
mod literals;
mod metadata;
mod passes;
mod rebuild;
mod saturation;
mod selected;
mod spell;
mod substitution;

use context::Context;
pub(crate) use context::constant_of;
pub(crate) use cost::{body_cost, cost_under, price};
pub(crate) use spell::instruction;

use crate::driver::observer::Observer;
use crate::driver::{Engine, Options, Passes, Stats, each_function};
use crate::ir::{Body, GlobalId, GlobalKind, Module};
use crate::rewrite::egraph::Earlier;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Error, Result};

/// How many turns the engine has at one function.
const MOST_TURNS: usize = 8;
/// A smaller fall in the cost is an error of rounding.
const LEAST_GAIN: f64 = 1e-4;
/// A turn takes time for the whole body, and gains less than the one before. So another follows only if this one saved
/// this fraction of what the body costs beyond a small one.
const WORTH_A_TURN: f64 = 0.02;
const SMALL_BODY: f64 = 50.0;

impl Module {
    /// Optimizes each function.
    pub fn optimize(&mut self, options: &Options) -> Result<Stats> {
        options.check(Purpose::Opt)?;
        let optimize = |id, stats: &mut Stats| function(self, id, options, stats, &mut ());
        let (bodies, stats) = each_function(self, options, |_| true, optimize)?;
        let mut declared = Default::default();
        for (id, mut body) in bodies {
            self.call_intrinsics(&mut body, &mut declared);
            if let GlobalKind::Function(function) = &mut self.globals[id].kind {
                function.body = Some(body);
            }
        }
        Ok(stats)
    }
}

pub(crate) fn function(
    module: &Module,
    id: GlobalId,
    options: &Options,
    stats: &mut Stats,
    observer: &mut dyn Observer,
) -> Result<Body> {
    let name = module.globals[id].display_name();
    let function = module.globals[id].as_function().expect("only functions are optimized");
    let mut body = function.body.clone().expect("only definitions are optimized");
    if ["optnone", "naked"].iter().any(|attribute| module.attribute(&function.attributes, attribute).is_some()) {
        return Ok(body);
    }
    Job { context: Context { module, function }, name: &name, options, stats, observer, earlier: Earlier::default() }
        .improve(&mut body)
        .map_err(|error| Error::new(format!("in function @{name}: {error}")))?;
    if cfg!(debug_assertions)
        && let Err(error) = module.verify_body(&function.signature, &body)
    {
        unreachable!("optimized IR is well formed, but in {name}: {error}");
    }
    observer.optimized(&body);
    Ok(body)
}

/// The work on one function.
struct Job<'a> {
    context: Context<'a>,
    name: &'a str,
    options: &'a Options,
    stats: &'a mut Stats,
    observer: &'a mut dyn Observer,
    earlier: Earlier,
}

impl Job<'_> {
    /// Lets the engine and the passes take turns.
    fn improve(&mut self, body: &mut Body) -> Result<()> {
        let (context, model) = (self.context, self.options.cost_model.as_deref());
        let has_passes = self.options.passes == Passes::Standard;
        self.stats.timed("clean up", || passes::remove_dead_code(context, body));
        let mut cost = body_cost(context.module, body, model);
        for turn in 1..=MOST_TURNS {
            let mut next = body.clone();
            let has_changed = match self.options.engine {
                Engine::Egraph => self.saturate(&mut next)?,
                Engine::Worklist => self.rewrite_in_place(&mut next),
            };
            self.stats.timed("clean up", || {
                if has_passes && passes::tidy(context, &mut next) || has_changed {
                    passes::remove_dead_code(context, &mut next);
                }
            });
            let next_cost = body_cost(context.module, &next, model);
            if next_cost > cost - LEAST_GAIN {
                self.observer.discard_turn();
                break;
            }
            let is_settled = cost - next_cost < (cost - SMALL_BODY) * WORTH_A_TURN;
            (*body, cost) = (next, next_cost);
            if is_settled {
                break;
            }
            if turn == MOST_TURNS {
                self.stats.note_exhausted("turns", self.name);
            }
        }
        if has_passes {
            self.stats.timed("clean up", || passes::infer_flags(context, body));
        }
        Ok(())
    }
}
