//! What an engine has settled on, as one DAG with no refinements and no scopes in it.

use smallvec::SmallVec;

use crate::ir::{Body, Op};
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::{Arena, Map};

/// One way to compute an e-class.
#[derive(Clone, Copy)]
pub(super) enum Candidate<'a> {
    Node(&'a Node),
    /// As this e-class, which refines it.
    Finer(Id),
}

impl<'a> Candidate<'a> {
    /// In a graph that leaves nothing to choose.
    pub fn only(graph: &'a Graph, class: Id) -> Self {
        graph.known(class).map_or(Self::Node(&graph.nodes(class)[0]), |known| Self::Finer(known.0))
    }

    /// The e-classes that have to be computed first. A state of memory that is only read has come about anyway.
    pub fn operands(self) -> SmallVec<[Id; 4]> {
        match self {
            Self::Finer(finer) => smallvec::smallvec![finer],
            Self::Node(node) => match node.kind {
                Kind::Op(op) if op.writes_state() && node.anchor.is_none() => SmallVec::new(),
                Kind::Op(Op::Read) => node.args[1..].into(),
                Kind::Op(Op::MemCpy) => [&node.args[..2], &node.args[3..]].concat().into(),
                _ => node.args.clone(),
            },
        }
    }
}

/// Whether an e-node is a constant of the body, and has no operands but the lanes of a vector.
pub(super) fn is_literal(body: &Body, node: &Node) -> bool {
    match node.kind {
        Kind::Leaf => node.anchor.is_some_and(|value| body.as_constant(value).is_some()),
        kind => matches!(kind, Kind::Constant(_) | Kind::Poison | Kind::Undef | Kind::Vector),
    }
}

/// Its nodes have only the [operands](Candidate::operands) that are needed, and each comes after those.
pub(super) struct Selected {
    pub nodes: Arena<Id, Node>,
    table: Map<Node, Id>,
    of_class: Vec<Option<Id>>,
}

impl Selected {
    pub fn new<'a>(graph: &'a Graph, roots: &[Id], selected: impl Fn(Id) -> Candidate<'a>) -> Self {
        let mut all = Self { nodes: Arena::default(), table: Map::default(), of_class: vec![None; graph.ids()] };
        let mut pending: Vec<Id> = roots.iter().rev().map(|&root| graph.find(root)).collect();
        while let Some(class) = pending.pop() {
            if all.get(graph, class).is_some() {
                continue;
            }
            let candidate = selected(class);
            let operands = candidate.operands();
            let Some(args) = operands.iter().map(|&arg| all.get(graph, arg)).collect::<Option<SmallVec<_>>>() else {
                pending.push(class);
                pending.extend(operands.iter().map(|&arg| graph.find(arg)));
                continue;
            };
            all.of_class[usize::from(class)] = Some(match candidate {
                Candidate::Finer(_) => args[0],
                Candidate::Node(node) => {
                    let node = Node { args, ..*node };
                    *all.table.entry(key(node.clone())).or_insert_with(|| all.nodes.push(node))
                }
            });
        }
        all
    }

    /// The node that stands for an e-class, if that is needed.
    pub fn get(&self, graph: &Graph, class: Id) -> Option<Id> {
        self.of_class[usize::from(graph.find(class))]
    }

    /// Lets a node stand for an e-class that nothing selected needs by that name.
    pub fn adopt(&mut self, graph: &Graph, class: Id, node: Id) {
        self.of_class[usize::from(graph.find(class))].get_or_insert(node);
    }

    pub fn lookup(&self, node: Node) -> Option<Id> {
        self.table.get(&key(node)).copied()
    }
}

fn key(mut node: Node) -> Node {
    if matches!(node.kind, Kind::Op(op) if op.commutes()) {
        node.args[..2].sort_unstable();
    }
    node
}
