//! Terms with no equalities among them, for trying a pattern on a made-up expression.

use super::{Id, Kind, Node, Setting, Terms, constant_lanes};
use crate::rewrite::analysis::Facts;
use crate::support::arena::Map;

/// Classes of one node each. Nothing is known of a node unless it is a constant.
#[derive(Default)]
pub(crate) struct Forest {
    classes: Vec<(Node, Facts)>,
    setting: Setting,
    /// The class of each node, if the forest folds.
    known: Option<Map<Node, Id>>,
}

impl Forest {
    /// One that folds constants, and holds each node once. By default it does neither.
    pub fn folding() -> Self {
        Self { known: Some(Map::default()), ..Self::default() }
    }

    pub fn add_with(&mut self, node: Node, facts: Facts) -> Id {
        self.classes.push((node, facts));
        (self.classes.len() - 1).into()
    }
}

impl Terms for Forest {
    fn find(&self, class: Id) -> Id {
        class
    }

    fn nodes(&self, class: Id) -> &[Node] {
        std::slice::from_ref(&self.classes[usize::from(class)].0)
    }

    fn facts(&self, class: Id) -> &Facts {
        &self.classes[usize::from(class)].1
    }

    fn refinements(&self, _: Id) -> &[Id] {
        &[]
    }

    fn has_one_use(&self, _: Id) -> bool {
        true
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.classes.iter().position(|entry| entry.0 == node).map(Id::from)
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    fn add(&mut self, node: Node) -> Id {
        if let Some(known) = &self.known {
            if let Some(&class) = known.get(&node) {
                return class;
            } else if let Some(lanes) = constant_lanes(self, &node) {
                return self.add_lanes(node.ty, &lanes);
            }
        }
        let mut unknown = Facts::unknown(node.ty);
        if self.known.is_some() && node.kind == Kind::Vector {
            unknown = Facts::of_lanes(node.ty, node.args.iter().map(|&lane| *self.facts(lane)));
        }
        unknown.never_undef = self.known.is_some();
        let facts = node.as_constant().map_or(unknown, |bits| Facts::of_constant(node.ty, bits));
        self.known.iter_mut().for_each(|known| _ = known.insert(node.clone(), self.classes.len().into()));
        self.add_with(node, facts)
    }
}
