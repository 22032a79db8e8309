//! The e-graph while it is searched. egg finds an e-class by hashing, and e-matching asks for each many times.

use super::Graph;
use super::graph::EClass;
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{Id, Node, Position, Setting, Terms};

pub(crate) struct Frozen<'a> {
    graph: &'a Graph,
    /// The e-class of each [`Id`].
    classes: Vec<&'a EClass>,
}

impl<'a> Frozen<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut canonical = vec![None; graph.ids()];
        graph.eclasses().for_each(|class| canonical[usize::from(class.id)] = Some(class));
        let class = |id: usize| canonical[id].or_else(|| canonical[usize::from(graph.find(id.into()))]);
        Self { graph, classes: (0..graph.ids()).map(|id| class(id).expect("each id is in an e-class")).collect() }
    }

    fn class(&self, class: Id) -> &'a EClass {
        self.classes[usize::from(class)]
    }
}

impl Terms for Frozen<'_> {
    fn find(&self, class: Id) -> Id {
        self.class(class).id
    }

    fn nodes(&self, class: Id) -> &[Node] {
        &self.class(class).nodes
    }

    fn facts(&self, class: Id) -> &Facts {
        &self.class(class).data.facts
    }

    fn refinements(&self, class: Id) -> &[Id] {
        &self.class(class).data.refinements
    }

    fn has_one_use(&self, _: Id) -> bool {
        true
    }

    fn add(&mut self, _: Node) -> Id {
        unreachable!("a search adds nothing")
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.graph.lookup(node)
    }

    fn setting(&self) -> &Setting {
        self.graph.setting()
    }

    fn earliest(&self, class: Id) -> Position {
        self.class(class).data.earliest
    }

    fn known(&self, class: Id) -> Option<(Id, u32)> {
        self.class(class).data.known
    }

    fn is_non_minimal(&self, class: Id, node: &Node, wants_not: bool) -> bool {
        super::graph::is_non_minimal(|class| self.class(class), class, node, wants_not)
    }
}
