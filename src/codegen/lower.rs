//! Gives each operation that the machine lacks one expansion, whatever rules the user has chosen and whatever the budget.

use std::sync::LazyLock;

use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Repertoire};
use crate::rewrite::rules::RuleSet;

static LOWERINGS: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::shipped(None, |name| name == "lowering.rules"));

/// What an expansion makes is expanded in its turn. The order of the rules lets that come to an end.
pub(super) fn lower(graph: &mut Graph, machine: &Repertoire) {
    let mut next = 0;
    while next < graph.ids() {
        let class = Id::from(next);
        if machine.lacks(graph, graph.original(class)) {
            let node = graph.original(class).clone();
            if let Some(result) = LOWERINGS.first_result(graph, class, &node) {
                graph.refine(class, result);
            }
        }
        next += 1;
    }
}
