//! A function's [`Dataflow`], which both engines start from: what may float as a graph, beside a skeleton of the
//! instructions that keep their order. Each command builds it from the steps here.

use crate::ir::{Block, Body, Constant, Def, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Kind, Node, Position, Setting, Terms, Ty};
use crate::support::arena::{Arena, Key};

/// The builder's hooks: what a command knows about values that the graph does not compute.
pub(crate) trait BuilderHooks {
    /// The e-node for a constant, an `alloca` or the like that is more than a leaf, and needs no place in the skeleton.
    fn node(&self, body: &Body, value: Value) -> Option<Node>;
    /// Adds to the facts of a leaf or a load.
    fn describe(&self, body: &Body, value: Value, facts: &mut Facts);
}

/// A graph that a function's dataflow can be built in. Each engine has its own.
pub(crate) trait GraphBuilder: Terms {
    fn new(setting: Setting) -> Self;
    fn setting_mut(&mut self) -> &mut Setting;
    /// Records what is known of an e-class from outside the graph. It has to come before the e-class gets users.
    fn assume(&mut self, class: Id, facts: &Facts);
    /// Lets `finer` stand for `class`. Returns whether that is news.
    fn refine(&mut self, class: Id, finer: Id) -> bool;
}

#[derive(Clone)]
pub(crate) struct Dataflow<G = Graph> {
    pub graph: G,
    /// For each block, the instructions that keep their order: all but phis, plain loads and what floats.
    pub skeleton: Arena<Block, Vec<Value>>,
    /// The e-classes that are needed from outside the graph, once for each use, by the names that they were built with.
    pub roots: Vec<Id>,
    classes: Vec<Option<Id>>,
}

impl Dataflow {
    /// How often each e-class is a root, or an operand of the oldest member of an e-class that is used.
    pub fn use_counts(&self) -> Vec<u32> {
        let graph = &self.graph;
        let mut oldest = vec![Id::default(); graph.ids()];
        (0..graph.ids()).rev().map(Id::from).for_each(|id| oldest[usize::from(graph.find(id))] = id);
        let (mut pending, mut uses) = (self.roots.clone(), vec![0; graph.ids()]);
        while let Some(class) = pending.pop().map(|class| usize::from(graph.find(class))) {
            uses[class] += 1;
            if uses[class] == 1 {
                pending.extend(&graph.original(oldest[class]).args);
            }
        }
        uses
    }
}

impl<G: GraphBuilder> Dataflow<G> {
    pub fn new(body: &Body, setting: Setting) -> Self {
        let skeleton = Arena::filled(Vec::new(), body.blocks.len());
        Self { graph: G::new(setting), skeleton, roots: Vec::new(), classes: vec![None; body.values.len()] }
    }

    /// The e-class that stands for a value, unless the value is void or nothing reachable mentions it.
    pub fn class(&self, value: Value) -> Option<Id> {
        self.built(value).map(|class| self.graph.find(class))
    }

    /// A value's e-class by the name that it had when the graph was built, which is that of the value's own e-node.
    pub fn built(&self, value: Value) -> Option<Id> {
        self.classes.get(value.index()).copied().flatten()
    }

    /// The same function over another graph, to which `copy` adds each e-class that is named from outside.
    pub fn translated<H: GraphBuilder>(mut self, mut copy: impl FnMut(&mut G, &mut H, Id) -> Id) -> Dataflow<H> {
        let mut graph = H::new(self.graph.setting().clone());
        for class in self.classes.iter_mut().flatten().chain(&mut self.roots) {
            *class = copy(&mut self.graph, &mut graph, *class);
        }
        let mut scopes = std::mem::take(&mut self.graph.setting_mut().scopes);
        for (other, _) in scopes.iter_mut().flat_map(|scope| &mut scope.relations) {
            *other = copy(&mut self.graph, &mut graph, *other);
        }
        graph.setting_mut().scopes = scopes;
        graph.setting_mut().exits.clear();
        Dataflow { graph, skeleton: self.skeleton, roots: self.roots, classes: self.classes }
    }

    pub fn define(&mut self, value: Value, class: Id) {
        self.classes.resize(self.classes.len().max(value.index() + 1), None);
        self.classes[value.index()] = Some(class);
    }

    /// Where a block has got to.
    pub fn end_of(&self, block: Block) -> Position {
        Position { block, epoch: self.skeleton[block].len() as u32 }
    }

    /// Notes that an instruction comes next in a block. What is anchored to it is available from here.
    pub fn arrive(&mut self, value: Value, block: Block) {
        let here = self.end_of(block);
        self.graph.setting_mut().make_available(value, here);
    }

    /// Puts an instruction in the skeleton. Its result is a leaf.
    pub fn keep_in_order(&mut self, body: &Body, hooks: &dyn BuilderHooks, value: Value, block: Block) {
        self.skeleton[block].push(value);
        self.arrive(value, block);
        if *body.ty(value) != crate::ir::Type::Void {
            let leaf = self.leaf(body, hooks, value);
            self.define(value, leaf);
        }
    }

    pub fn leaf(&mut self, body: &Body, hooks: &dyn BuilderHooks, value: Value) -> Id {
        let ty = self.graph.setting_mut().intern(body.ty(value));
        self.described(body, hooks, value, Node::new(Kind::Leaf, ty).anchored(value))
    }

    /// Adds the e-node of a value, with what the hooks know of that.
    pub fn described(&mut self, body: &Body, hooks: &dyn BuilderHooks, value: Value, node: Node) -> Id {
        let class = self.graph.add(node);
        let mut facts = *self.graph.facts(class);
        hooks.describe(body, value, &mut facts);
        self.graph.assume(class, &facts);
        class
    }

    /// A constant is always better, so users are built on it at once.
    pub fn settled(&mut self, class: Id, facts: &Facts) -> Id {
        facts.only_value().map_or(class, |bits| self.graph.add(Node::constant(facts.ty, bits)))
    }

    /// The e-class of a constant, of a parameter, or of an instruction that has been built.
    pub fn operand(&mut self, body: &Body, hooks: &dyn BuilderHooks, value: Value) -> Id {
        if let Some(class) = self.built(value) {
            return class;
        }
        let ty = self.graph.setting_mut().intern(body.ty(value));
        let node = hooks.node(body, value).or_else(|| match &body.values[value].def {
            Def::Constant(constant) if ty != Ty::OPAQUE => self.constant(ty, constant),
            _ => None,
        });
        let class = match node {
            Some(node) if matches!(node.kind, Kind::Address(_)) => self.described(body, hooks, value, node),
            Some(node) => self.graph.add(node),
            None => self.leaf(body, hooks, value),
        };
        self.define(value, class);
        class
    }

    fn constant(&mut self, ty: Ty, constant: &Constant) -> Option<Node> {
        match constant {
            Constant::Poison => Some(Node::new(Kind::Poison, ty)),
            Constant::Undef => Some(Node::new(Kind::Undef, ty)),
            _ if !ty.scalar.has_bits() => None,
            Constant::Bits(bits) => Some(Node::constant(ty, *bits)),
            Constant::Zero => Some(Node::constant(ty, 0)),
            Constant::Splat(lane) => self.constant(ty, lane),
            Constant::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                self.constant(ty, lanes.first()?)
            }
            Constant::Aggregate(lanes) if !lanes.contains(&Constant::Undef) => {
                let lane = |lane| self.constant(Ty::scalar(ty.scalar), lane).map(|lane| self.graph.add(lane));
                Some(Node { args: lanes.iter().map(lane).collect::<Option<_>>()?, ..Node::new(Kind::Vector, ty) })
            }
            _ => None,
        }
    }
}
