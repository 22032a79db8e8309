//! Terms with no equalities among them, for trying a pattern on a made-up expression.

use super::{Id, Kind, Node, Setting, Terms, constant_lanes};
use crate::rewrite::analysis::Facts;
use crate::support::arena::Map;

/// Classes of one node each. Nothing is known of a node unless it is a constant.
#[derive(Default)]
pub(crate) struct Forest(Vec<(Node, Facts)>, Setting, Option<Map<Node, Id>>);

impl Forest {
    /// One that folds constants, and holds each node once. By default it does neither.
    pub fn folding() -> Self {
        Self(Vec::new(), Setting::default(), Some(Map::default()))
    }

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
        if let Some(known) = &self.2 {
            if let Some(&class) = known.get(&node) {
                return class;
            } else if let Some(lanes) = constant_lanes(self, &node) {
                return self.add_lanes(node.ty, &lanes);
            }
        }
        let mut unknown = Facts::unknown(node.ty);
        if self.2.is_some() && node.kind == Kind::Vector {
            unknown = Facts::of_lanes(node.ty, node.args.iter().map(|&lane| *self.facts(lane)));
        }
        unknown.never_undef = self.2.is_some();
        let facts = node.as_constant().map_or(unknown, |bits| Facts::of_constant(node.ty, bits));
        self.2.iter_mut().for_each(|known| _ = known.insert(node.clone(), self.0.len().into()));
        self.add_with(node, facts)
    }
}
