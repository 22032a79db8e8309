//! The e-graph engine: runs equality saturation on a body, extracts the cheapest form of it, and writes that back.

use super::Job;
use super::build::build;
use super::candidates::Candidates;
use super::rebuild::rebuild;
use crate::driver::observer::{CandidateView, Turn};
use crate::ir::Body;
use crate::ir::cfg::Cfg;
use crate::rewrite::Rewriting;
use crate::rewrite::egraph::{Budget, Graph, saturate};
use crate::rewrite::extract::{self, Extraction};
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Error, Result};

/// A turn at a large graph has few rounds, since the next goes on from what this one extracts.
fn usual_budget(built: usize) -> Budget {
    let rounds = (4 + 256 / built.max(1)).min(10) as u32;
    Budget { rounds, nodes: (2, 100), search: (2000, 200_000), exploring: (8, 300) }
}

impl Job<'_> {
    /// Returns whether the body has changed.
    pub(super) fn saturate(&mut self, body: &mut Body) -> Result<bool> {
        let Self { context, name, options, ref mut stats, ref mut observer, ref mut earlier } = *self;
        let cfg = Cfg::new(body);
        let (mut flow, origins) = stats.timed("build", || build::<Graph>(context, body, &cfg));
        let (built, rules) = (flow.graph.ids(), &options.rules);
        let budget = options.budget.saturation(usual_budget(built));
        stats.egraph.built_nodes += built;
        let saturation = stats
            .timed("saturate", || saturate(&mut flow, rules, Purpose::Opt, &budget, Some(earlier), observer.watch()));
        stats.note_saturation(name, rules, &saturation);
        stats.egraph.nodes += flow.graph.ids();
        stats.egraph.classes += flow.graph.classes().count();

        let candidates =
            stats.timed("extract", || Candidates::new(context, body, &flow, built, options.cost_model.as_deref()));
        // The next turn has another try, on a smaller graph, so a hard part is not worth the solver's time.
        let usual = extract::Budget { bounding: 100_000, solving: 100_000, ..Default::default() };
        let unmet = |_| Error::new("internal error: the e-graph no longer holds the function as it was written");
        let Extraction { solution, stats: extraction } =
            stats.timed("extract", || options.solve(candidates.problem(), usual, unmet))?;
        stats.note_extraction(name, extraction);
        let (rewriting, selection) = (&Rewriting::Saturation(saturation), Some((&candidates as _, &solution)));
        observer.turn(&Turn { body, flow: &flow, rewriting, selection });
        Ok(stats.timed("rebuild", || {
            rebuild(context, body, &cfg, (&flow, &origins), candidates.selected(&flow, &solution))
        }))
    }
}
