//! The operations that a machine can select whatever their operands are. Lowering rules rewrite the others.

use super::{Kind, Node, Terms, Ty};
use crate::ir::Op;
use crate::support::arena::Set;

#[derive(Clone, Debug, Default)]
pub(crate) struct Repertoire {
    /// The scalar types that its registers hold, and the vector types.
    pub held: Vec<Ty>,
    pub vectors: Set<Ty>,
    /// An operation, the type of its result, and that of its last operand. `None` there means that some type will do.
    pub selects: Set<(Op, Ty, Option<Ty>)>,
    /// The funnel shifts that it has for when their first two operands are equal.
    pub rotates: Set<(Op, Ty)>,
}

impl Repertoire {
    /// `last` is the type of the last operand.
    pub fn has(&self, op: Op, result: Ty, last: Ty, is_rotation: bool) -> bool {
        use Op::*;
        // Nothing simpler is left to rewrite these into, so selection reports a machine that lacks one.
        let is_basic = matches!(op, Trunc | ZExt | SExt | BitCast | Load | Freeze | ThreadLocal | AddRec);
        self.selects.contains(&(op, result, Some(last)))
            || is_basic && self.held.contains(&result) && self.held.contains(&last)
            || is_rotation && self.rotates.contains(&(op, result))
    }

    /// What a machine does with vectors depends on their masks and other constants, so the target is asked about each.
    pub fn lacks(&self, graph: &impl Terms, node: &Node) -> bool {
        let (Kind::Op(op), Some(&last)) = (node.kind, node.args.last()) else { return false };
        let is_rotation = node.args.len() == 3 && graph.find(node.args[0]) == graph.find(node.args[1]);
        !self.has(op, node.ty, graph.facts(last).ty, is_rotation) && !node.has_vectors(graph)
    }
}
