//! Terms with no equalities among them, for trying a pattern on a made-up expression.

use super::{Id, Node, Setting, Terms};
use crate::rewrite::analysis::Facts;

/// Classes of one node each. Nothing is folded or shared, and nothing is known of a node unless it is a constant.
#[derive(Default)]
pub(crate) struct Forest(Vec<(Node, Facts)>, Setting);

impl Forest {
    pub fn add_with(&mut self, node: Node, facts: Facts) -> Id {
        self.0.push((node, facts));
        (self.0.len() - 1).into()
    }
}

impl Terms for Forest {
    fn find(&self, class: Id) -> Id {
        class
    }

    fn nodes(&self, class: Id) -> &[Node] {
        std::slice::from_ref(&self.0[usize::from(class)].0)
    }

    fn facts(&self, class: Id) -> &Facts {
        &self.0[usize::from(class)].1
    }

    fn refinements(&self, _: Id) -> &[Id] {
        &[]
    }

    fn has_one_use(&self, _: Id) -> bool {
        true
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.0.iter().position(|entry| entry.0 == node).map(Id::from)
    }

    fn setting(&self) -> &Setting {
        &self.1
    }

    fn add(&mut self, node: Node) -> Id {
        let facts = node.as_constant().map_or(Facts::unknown(node.ty), |bits| Facts::of_constant(node.ty, bits));
        self.add_with(node, facts)
    }
}
