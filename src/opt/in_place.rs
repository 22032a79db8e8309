//! The worklist engine: rewrites a body's dataflow in place, and writes back what is left.

use super::Job;
use super::build::build;
use super::cost::price;
use super::rebuild::rebuild;
use super::selected::{Candidate, Selected};
use crate::driver::observer::Turn;
use crate::ir::Body;
use crate::ir::cfg::Cfg;
use crate::rewrite::Rewriting;
use crate::rewrite::rules::Purpose;
use crate::rewrite::worklist::{Combiner, Dag};

impl Job<'_> {
    /// Returns whether the body has changed.
    pub(super) fn rewrite_in_place(&mut self, body: &mut Body) -> bool {
        let Self { context, name, options, ref mut stats, ref mut observer, .. } = *self;
        let cfg = Cfg::new(body);
        let (flow, origins) = stats.timed("build", || build::<Dag>(context, body, &cfg));
        stats.egraph.built_nodes += flow.graph.len();
        let (rules, order) = (&options.rules, options.order);
        let combiner = Combiner { rules, purpose: Purpose::Opt, order, price: &|_, node| price(node) };
        let (flow, report) = stats.timed("combine", || combiner.rewrite(body, flow, observer.watch()));
        stats.note_combination(name, rules, &report);
        stats.egraph.nodes += flow.graph.ids();
        stats.egraph.classes += flow.graph.ids();
        observer.turn(&Turn { body, flow: &flow, rewriting: &Rewriting::Worklist(report), selection: None });

        let selected = || Selected::new(&flow.graph, &flow.roots, |class| Candidate::only(&flow.graph, class));
        stats.timed("rebuild", || rebuild(context, body, &cfg, (&flow, &origins), selected()))
    }
}
