//! The e-graph while it is searched. egg finds an e-class by hashing, and e-matching asks for each many times.

use std::cell::Cell;

use super::Graph;
use super::graph::{Class, EClass};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::summary::{Kinds, Operands, kinds_of};
use crate::rewrite::node::{Id, Node, Position, Setting, Terms};

pub(crate) struct Frozen<'a> {
    graph: &'a Graph,
    /// The e-class of each [`Id`].
    classes: Vec<(&'a EClass, &'a Class)>,
    /// Each e-class's summaries, once they have been asked for.
    kinds: Vec<Cell<Kinds>>,
    operands: Vec<Cell<Operands>>,
}

impl<'a> Frozen<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut canonical = vec![None; graph.ids()];
        graph.eclasses().for_each(|class| canonical[usize::from(class.id)] = Some(class));
        let class = |id: usize| canonical[id].or_else(|| canonical[usize::from(graph.find(id.into()))]);
        let classes = (0..graph.ids()).map(|id| class(id).expect("each id is in an e-class"));
        let classes = classes.map(|class| (class, graph.data_at(class.id))).collect();
        let (kinds, operands) = (vec![Cell::default(); graph.ids()], vec![Cell::default(); graph.ids()]);
        Self { graph, classes, kinds, operands }
    }

    pub fn ids(&self) -> usize {
        self.classes.len()
    }

    fn class(&self, class: Id) -> &'a EClass {
        self.classes[usize::from(class)].0
    }

    fn data(&self, class: Id) -> &'a Class {
        self.classes[usize::from(class)].1
    }
}

impl Terms for Frozen<'_> {
    fn find(&self, class: Id) -> Id {
        self.graph.find(class)
    }

    fn nodes(&self, class: Id) -> &[Node] {
        &self.class(class).nodes
    }

    fn facts(&self, class: Id) -> &Facts {
        &self.data(class).facts
    }

    fn refinements(&self, class: Id) -> &[Id] {
        &self.data(class).refinements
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
        self.data(class).earliest
    }

    fn known(&self, class: Id) -> Option<(Id, u32)> {
        self.data(class).known
    }

    fn is_non_minimal(&self, class: Id, node: &Node, wants_not: bool) -> bool {
        self.nodes(class).len() > 1 && self.graph.is_longer(class, node, wants_not)
    }

    fn kinds(&self, class: Id) -> Kinds {
        let known = &self.kinds[usize::from(class)];
        if known.get() == 0 {
            known.set(kinds_of(self, class));
        }
        known.get()
    }

    fn operands(&self, class: Id) -> Operands {
        let known = &self.operands[usize::from(class)];
        if known.get().classes[0] == 0 {
            known.set(Operands::of(self, class));
        }
        known.get()
    }
}
