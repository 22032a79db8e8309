//! From a body to the graph that an engine works on, and back.

use super::candidates::{Selected, spelled};
use super::context::Context;
use super::rebuild::rebuild;
use crate::driver::Stats;
use crate::ir::cfg::Cfg;
use crate::ir::{Body, Constant, DataLayout, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::{BuilderHooks, Dataflow, GraphBuilder, Operation};
use crate::rewrite::node::{Id, Kind, Node, Scalar, Ty};
use crate::support::arena::Map;

pub(super) fn build<G: GraphBuilder>(context: Context<'_>, body: &Body) -> (Cfg, Dataflow<G>) {
    let cfg = Cfg::new(body);
    let mut flow = Dataflow::build(body, &cfg, &Hooks(context, body));
    refine_undef_to_numbers(body, &mut flow);
    (cfg, flow)
}

struct Hooks<'a>(Context<'a>, &'a Body);

impl BuilderHooks for Hooks<'_> {
    fn node(&self, _: Value) -> Option<Node> {
        None
    }

    fn describe(&self, value: Value, facts: &mut Facts) {
        facts.learn(&self.0.promised_facts(self.1, value));
    }

    fn operation(&self, body: &Body, value: Value) -> Option<Operation> {
        self.0.operation(body, value)
    }

    fn flushes_denormals(&self) -> bool {
        self.0.module.flushes_denormals(self.0.function)
    }

    fn layout_of_loads(&self) -> Option<&DataLayout> {
        None
    }
}

/// The body that computes the selected e-nodes, unless that is the old one.
pub(super) fn write_back(
    body: &Body,
    cfg: &Cfg,
    flow: &Dataflow,
    selected: &Selected<'_>,
    floating: &Map<Value, Node>,
    stats: &mut Stats,
) -> Option<Body> {
    let is_kept = |(&value, own): (&Value, &Node)| {
        let chosen = flow.class(value).and_then(|class| selected.get(&flow.graph, class));
        chosen.is_some_and(|(_, node)| spelled(&flow.graph, node) == *own)
    };
    (!floating.iter().all(is_kept)).then(|| {
        let mut body = body.clone();
        stats.timed("rebuild", || rebuild(&mut body, cfg, flow, selected, floating));
        body
    })
}

/// The e-node of each instruction that the graph computes.
pub(super) fn floating_nodes(context: Context<'_>, body: &Body, flow: &Dataflow) -> Map<Value, Node> {
    let mut floating = Map::default();
    for (block, data) in body.blocks.iter() {
        let mut ordered = flow.skeleton[block].iter().peekable();
        for &value in data.insts.iter().filter(|value| ordered.next_if_eq(value).is_none()) {
            if let Some(Operation { op, flags, args, .. }) = context.operation(body, value) {
                let args = args.iter().map(|&arg| flow.class(arg).expect("an operand has a class"));
                floating.insert(value, spelled(&flow.graph, &Node::op(op, flags, Ty::of(body.ty(value)), args)));
            }
        }
    }
    floating
}

/// Lets patterns take `undef` for zero, and the `undef` lanes of a vector for another of its lanes.
fn refine_undef_to_numbers(body: &Body, flow: &mut Dataflow<impl GraphBuilder>) {
    for value in body.values.keys() {
        let (Some(constant), Some(class)) = (body.as_constant(value), flow.class(value)) else { continue };
        let ty = flow.graph.facts(class).ty;
        if ty.scalar == Scalar::Opaque || flow.graph.nodes(class)[0].kind != Kind::Leaf {
            continue;
        }
        let number = |lane: &Constant| if let Constant::Bits(bits) = lane { Some(*bits) } else { None };
        let is_simple = |lane: &Constant| matches!(lane, Constant::Bits(_) | Constant::Undef | Constant::Poison);
        let lanes = match constant {
            Constant::Undef => vec![Some(0)],
            Constant::Aggregate(lanes) if lanes.iter().all(is_simple) => {
                let filler = lanes.iter().find_map(number).or(Some(0));
                lanes.iter().map(|lane| number(lane).or(filler)).collect()
            }
            _ => continue,
        };
        let finer: Id = flow.graph.add_lanes(ty, &lanes);
        flow.graph.refine(class, finer);
    }
}
