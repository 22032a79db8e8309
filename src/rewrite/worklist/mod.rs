//! Takes a function's body and returns its [`Dataflow`] with one node in each class: what is left once rules have
//! rewritten it in place, one at a time, as LLVM's combiners do. This is the baseline for the e-graph.
//!
//! Each rewrite refines the function, so the result is correct wherever the engine stops. It always does stop: it
//! leaves a cycle when it sees a state for the second time, and budgets that count work end all else.

mod combine;
mod dag;
mod history;
mod log;
mod queue;

pub(crate) use combine::{Combiner, Report};
pub(crate) use dag::Dag;
pub(crate) use log::{Log, Refusal, Rewrite, Snapshot};
pub use queue::Order;

use crate::ir::Body;
use crate::rewrite::Watch;
use crate::rewrite::dataflow::Dataflow;

impl Combiner<'_> {
    /// Rewrites a body's dataflow, and states the result in the form that the later stages take from either engine.
    pub fn rewrite(self, body: &Body, mut flow: Dataflow<Dag>, watch: Watch) -> (Dataflow, Report) {
        let log = watch.keeps_log.then(|| {
            // Of the instructions that are one node, the first names it.
            let values = body.blocks.values().flat_map(|block| &block.insts).rev();
            let names = values.filter_map(|&value| Some((flow.built(value)?, value))).collect();
            Box::new(Log::new(as_egraph(flow.clone()), names))
        });
        let report = self.run_watched(&mut flow.graph, &flow.roots, watch.left_out, log);
        (as_egraph(flow), report)
    }
}

fn as_egraph(flow: Dataflow<Dag>) -> Dataflow {
    let mut copies = vec![None; flow.graph.len()];
    flow.translated(|dag, graph, id| dag.copy_into(graph, id, &mut copies))
}
