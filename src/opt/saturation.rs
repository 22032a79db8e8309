//! The e-graph engine: runs equality saturation on a body, extracts the cheapest form of it, and writes that back.

use super::Job;
use super::candidates::Candidates;
use super::dataflow::{build, floating_nodes, write_back};
use crate::driver::observer::{CandidateView, Turn};
use crate::ir::Body;
use crate::rewrite::Rewriting;
use crate::rewrite::egraph::{Budget, Graph, saturate};
use crate::rewrite::extract::{self, Extraction};
use crate::rewrite::node::{Kind, Node, Terms};
use crate::rewrite::rules::Purpose;
use crate::support::arena::Set;
use crate::support::diagnostic::{Error, Result};

/// What exploring adds grows much faster than the function does, so it is for those with at most this many operations.
const SMALL: usize = 20;
const EXPLORING: Budget = Budget { rounds: 10, nodes: (3, 500), search: (2000, 200_000), explores: true };
const SIMPLIFYING: Budget = Budget { rounds: 4, nodes: (2, 100), search: (1000, 50_000), explores: false };

impl Job<'_> {
    /// Returns the new body, unless the old one is the cheapest.
    pub(super) fn saturate(&mut self, body: &Body) -> Result<Option<Body>> {
        let Self { context, name, options, ref mut stats, ref mut observer } = *self;
        let (cfg, mut flow) = stats.timed("build", || build::<Graph>(context, body));
        stats.egraph.built_nodes += flow.graph.ids();
        let operations = flow.graph.classes().filter(|&class| matches!(flow.graph.nodes(class)[0].kind, Kind::Op(_)));
        let budget = options.budget.saturation(if operations.count() <= SMALL { EXPLORING } else { SIMPLIFYING });
        let saturation = stats
            .timed("saturate", || saturate(&mut flow, &cfg, &options.rules, Purpose::Opt, &budget, observer.watch()));
        stats.note_saturation(name, &options.rules, &saturation);
        stats.egraph.nodes += flow.graph.ids();
        stats.egraph.classes += flow.graph.classes().count();

        let floating = floating_nodes(context, body, &flow);
        let written: Set<Node> = floating.values().cloned().collect();
        let candidates =
            stats.timed("extract", || Candidates::new(body, &cfg, &flow, &written, options.cost_model.as_deref()));
        // The next turn has another try, on a smaller graph, so a hard part is not worth the solver's time.
        let usual = extract::Budget { bounding: 100_000, solving: 100_000, ..Default::default() };
        let unmet = |_| Error::new("internal error: the e-graph no longer holds the function as it was written");
        let Extraction { solution, stats: extraction } =
            stats.timed("extract", || options.solve(candidates.problem(), usual, unmet))?;
        stats.note_extraction(name, extraction);
        let (rewriting, selection) = (&Rewriting::Saturation(saturation), Some((&candidates as _, &solution)));
        observer.turn(&Turn { body, cfg: &cfg, flow: &flow, rewriting, selection });
        Ok(write_back(body, &cfg, &flow, &candidates.selected(&solution), &floating, stats))
    }
}
