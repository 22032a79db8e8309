//! Traces where a value's poison can come from.

use smallvec::SmallVec;

use super::facts::may_make_poison;
use super::lanewise;
use crate::ir::Op;
use crate::rewrite::node::{Id, Node, Terms};

/// How far below a value its poison is traced.
const DEPTH: u32 = 3;

/// Whether `other` is poison in each lane in which `value` is.
pub(crate) fn implies_poison(graph: &impl Terms, value: Id, other: Id) -> bool {
    comes_from(graph, value, other, DEPTH)
}

fn comes_from(graph: &impl Terms, value: Id, other: Id, depth: u32) -> bool {
    let through_operands = |(op, node): (Op, &Node)| {
        let args: SmallVec<[_; 3]> = node.args.iter().map(|&arg| graph.facts(arg)).collect();
        node.anchor.is_none()
            && !may_make_poison(op, node.flags, &args)
            && node.args.iter().all(|&arg| comes_from(graph, arg, other, depth - 1))
    };
    graph.facts(value).never_poison
        || spreads_to(graph, graph.bare(value), other, DEPTH)
        || depth > 0 && lanewise(graph, value).take(1).any(through_operands)
}

fn spreads_to(graph: &impl Terms, value: Id, user: Id, depth: u32) -> bool {
    let through_operands = |(op, node): (Op, &Node)| {
        let spreading = if op == Op::Select { &node.args[..1] } else { &node.args[..] };
        spreading.iter().any(|&arg| spreads_to(graph, value, arg, depth - 1))
    };
    value == graph.bare(user) || depth > 0 && lanewise(graph, user).take(1).any(through_operands)
}
