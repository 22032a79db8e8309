//! The worklist engine: rewrites a body's dataflow in place, and writes back what is left.

use super::Job;
use super::candidates::Selected;
use super::cost::price;
use super::dataflow::{build, floating_nodes, write_back};
use crate::driver::observer::Turn;
use crate::ir::Body;
use crate::rewrite::Rewriting;
use crate::rewrite::node::Terms;
use crate::rewrite::rules::Purpose;
use crate::rewrite::worklist::{Combiner, Dag};

impl Job<'_> {
    /// Returns the new body, unless nothing has changed.
    pub(super) fn rewrite_in_place(&mut self, body: &Body) -> Option<Body> {
        let Self { context, name, options, ref mut stats, ref mut observer } = *self;
        let (cfg, flow) = stats.timed("build", || build::<Dag>(context, body));
        stats.egraph.built_nodes += flow.graph.len();
        let (rules, order) = (&options.rules, options.order);
        let combiner = Combiner { rules, purpose: Purpose::Opt, order, price: &|node, _| price(node) };
        let (flow, report) = stats.timed("combine", || combiner.rewrite(body, &cfg, flow, observer.watch()));
        stats.note_combination(name, rules, &report);
        stats.egraph.nodes += flow.graph.ids();
        stats.egraph.classes += flow.graph.ids();
        observer.turn(&Turn { body, cfg: &cfg, flow: &flow, rewriting: &Rewriting::Worklist(report), selection: None });

        let mut floating = floating_nodes(context, body, &flow);
        // Attributes may make poison, so an instruction that has them must not pass for a like node that replaced it.
        for (&value, own) in &mut floating {
            let is_replaced = flow.class(value).is_some_and(|class| flow.graph.nodes(class)[0].anchor != Some(value));
            if is_replaced && context.operation(body, value).is_some_and(|operation| operation.is_unique) {
                own.anchor = Some(value);
            }
        }
        write_back(body, &cfg, &flow, &Selected::only_members(body, &cfg, &flow), &floating, stats)
    }
}
