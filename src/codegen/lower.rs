//! Gives each operation that the machine lacks one expansion, whatever rules the user has chosen and whatever the budget.

use std::sync::LazyLock;

use crate::ir::Effect;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Kind};
use crate::rewrite::rules::{Purpose, RuleSet};
use crate::support::arena::Map;
use crate::target::{Effort, Probe, Target};

static LOWERINGS: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::shipped(Some(Purpose::Compile), |name| name == "lowering.rules"));

/// How much more than the cheapest expansion another may cost and still be offered, since its parts may be shared.
const SLACK: f32 = 1.1;

/// Lowers what the input has. An operation on vectors also gets the expansions that `rules` have for it.
pub(super) fn lower(graph: &mut Graph, target: &Target, rules: Option<&RuleSet>) {
    lower_vectors(graph, target, 0, Effort::Thorough, rules);
    lower_scalars(graph, target, 0);
}

/// Lowers the operations on vectors that rules have made, from the e-node `first` on. No lowering rule sees those
/// while the graph saturates.
pub(super) fn lower_offered(graph: &mut Graph, target: &Target, first: usize) {
    let offered = graph.ids();
    lower_vectors(graph, target, first, Effort::Brief, None);
    lower_scalars(graph, target, offered);
}

fn lower_vectors(graph: &mut Graph, target: &Target, first: usize, effort: Effort, rules: Option<&RuleSet>) {
    let mut alternatives = Map::default();
    for class in (first..graph.ids()).map(Id::from).take_while(|_| target.vectors.is_some()) {
        let node = graph.original(class).clone();
        let is_computed = matches!(node.kind, Kind::Op(op) if op.effect() != Effect::Ordered);
        let Some(probe) = Probe::of(graph, &node).filter(|_| is_computed) else { continue };
        let Some(plan) = target.plan(&probe, effort).filter(|plan| !plan.is_direct()) else { continue };
        plan.carry_out(graph, class, &node.args);
        let others =
            rules.map(|rules| alternatives.entry(probe).or_insert_with_key(|it| target.alternatives(it, rules)));
        for other in others.into_iter().flatten().filter(|other| other.cost <= plan.cost + SLACK) {
            other.carry_out(graph, class, &node.args);
        }
    }
}

/// What an expansion makes is expanded in its turn. The order of the rules lets that come to an end.
fn lower_scalars(graph: &mut Graph, target: &Target, mut next: usize) {
    while next < graph.ids() {
        let class = Id::from(next);
        if target.repertoire.lacks(graph, graph.original(class)) {
            let node = graph.original(class).clone();
            if let Some(result) = LOWERINGS.first_result(graph, class, &node) {
                graph.refine(class, result);
            }
        }
        next += 1;
    }
}
