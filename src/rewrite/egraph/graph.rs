//! The e-graph: egg's, with facts for each e-class and one-way edges between e-classes.

use std::mem::take;

use egg::DidMerge;
use smallvec::SmallVec;

use crate::ir::Op;
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Position, Setting, Terms, Ty, constant_lanes};

impl egg::Language for Node {
    // Rules have an index of their own. egg rebuilds its index on this each round, so it is kept coarse.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, _: &Self) -> bool {
        true
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}

#[derive(Debug)]
pub(super) struct Class {
    pub facts: Facts,
    /// How often its users have been told of better facts or a smaller size. A range in a cycle could shrink by one for
    /// ever, and each merge in a long chain would shrink all that follows it.
    updates: u8,
    /// The operations in the smallest tree that the e-class holds.
    size: u32,
    pub earliest: Position,
    pub known: Option<(Id, u32)>,
    is_shared: bool,
    is_literal: bool,
    pub refinements: SmallVec<[Id; 2]>,
    /// The e-classes that this one refines.
    coarser: SmallVec<[Id; 2]>,
}

/// egg finds an e-class by hashing, so what is known of one is kept outside, where its [`Id`] is the index.
#[derive(Debug)]
pub(super) enum Data {
    At(Id),
    /// What one member now gives, on its way to being merged.
    Remade(Box<Class>),
}

pub(super) type EClass = egg::EClass<Node, Data>;

/// The analysis widens: after this many updates an e-class keeps the facts that it has.
const WIDENING_LIMIT: u8 = 16;

/// By how many operations an e-node's smallest tree may exceed its e-class's before rules pass over it.
const SIZE_SLACK: u32 = 1;

#[derive(Debug, Default)]
struct Analysis {
    /// The e-classes that are new, or have gained a member, a fact or a refinement.
    changed: Vec<Id>,
    classes: Vec<Class>,
    setting: Setting,
}

impl egg::Analysis<Node> for Analysis {
    type Data = Data;

    fn make(egraph: &mut egg::EGraph<Node, Self>, node: &Node, id: Id) -> Data {
        let class = Class::of(egraph, node);
        debug_assert_eq!(usize::from(id), egraph.analysis.classes.len(), "egg numbers its e-classes in turn");
        egraph.analysis.classes.push(class);
        Data::At(id)
    }

    fn remake(egraph: &mut egg::EGraph<Node, Self>, node: &Node, _: Id) -> Data {
        Data::Remade(Box::new(Class::of(egraph, node)))
    }

    fn merge(&mut self, kept: &mut Data, gone: Data) -> DidMerge {
        let gone = match gone {
            Data::At(id) => {
                let gone = &mut self.classes[usize::from(id)];
                Class { refinements: take(&mut gone.refinements), coarser: take(&mut gone.coarser), ..*gone }
            }
            Data::Remade(class) => *class,
        };
        let Data::At(kept) = *kept else { unreachable!("an e-class has its place") };
        let kept = &mut self.classes[usize::from(kept)];
        let may_learn = kept.updates < WIDENING_LIMIT || gone.facts.constant().is_some();
        let DidMerge(has_shrunk, was_larger) = egg::merge_min(&mut kept.size, gone.size);
        let learnt = may_learn && (kept.facts.learn(&gone.facts) | has_shrunk);
        kept.updates = kept.updates.saturating_add(learnt.into());
        (kept.known, kept.is_shared) = (kept.known.or(gone.known), kept.is_shared || gone.is_shared);
        kept.is_literal |= gone.is_literal;
        kept.refinements.extend(gone.refinements);
        kept.coarser.extend(gone.coarser);
        DidMerge(learnt, was_larger || kept.facts != gone.facts)
    }

    fn modify(egraph: &mut egg::EGraph<Node, Self>, class: Id) {
        egraph.analysis.changed.push(class);
    }
}

fn data(egraph: &egg::EGraph<Node, Analysis>, class: Id) -> &Class {
    &egraph.analysis.classes[usize::from(egraph.find(class))]
}

impl Class {
    fn of(egraph: &egg::EGraph<Node, Analysis>, node: &Node) -> Self {
        let args: SmallVec<[&Facts; 4]> = node.args.iter().map(|&arg| &data(egraph, arg).facts).collect();
        let (facts, size) = (Facts::of(node, &args), tree_size(egraph, node));
        let earliest = egraph.analysis.setting.earliest(node, node.args.iter().map(|&arg| data(egraph, arg).earliest));
        let known = if let Kind::Known(scope) = node.kind { Some((node.args[0], scope)) } else { None };
        let (updates, is_shared, refinements, coarser) = Default::default();
        let is_literal = matches!(node.kind, Kind::Constant(_) | Kind::Vector | Kind::Poison);
        Self { facts, updates, size, earliest, known, is_shared, is_literal, refinements, coarser }
    }
}

fn tree_size(egraph: &egg::EGraph<Node, Analysis>, node: &Node) -> u32 {
    // What a phi, a load or an instruction that rules cannot name is made from is no part of an expression.
    if matches!(node.kind, Kind::Op(Op::Phi | Op::Read) | Kind::Instruction(_)) {
        return 0;
    } else if node.kind == Kind::Op(Op::AddRec) {
        return 1;
    }
    let own = u32::from(matches!(node.kind, Kind::Op(_)));
    node.args.iter().fold(own, |size, &arg| size.saturating_add(data(egraph, arg).size))
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    egraph: egg::EGraph<Node, Analysis>,
    has_merged: bool,
}

impl Graph {
    /// Every [`Id`] is below this. It is also the number of e-nodes that were ever added.
    pub fn ids(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// The e-node that an [`Id`] was made for, with its operands as they were named then.
    pub fn original(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    /// Each e-class by its one name, the oldest first.
    pub fn classes(&self) -> impl Iterator<Item = Id> + '_ {
        (0..self.ids()).map(Id::from).filter(|&class| self.find(class) == class)
    }

    pub(super) fn eclasses(&self) -> impl Iterator<Item = &EClass> {
        self.egraph.classes()
    }

    /// `class` is an e-class's one name.
    pub(super) fn data_at(&self, class: Id) -> &Class {
        &self.egraph.analysis.classes[usize::from(class)]
    }

    fn data(&self, class: Id) -> &Class {
        data(&self.egraph, class)
    }

    fn data_mut(&mut self, class: Id) -> &mut Class {
        let class = self.find(class);
        &mut self.egraph.analysis.classes[usize::from(class)]
    }

    /// [`Terms::is_non_minimal`], for an e-class of several members.
    pub(super) fn is_longer(&self, class: Id, node: &Node, wants_not: bool) -> bool {
        let Class { facts, size, .. } = self.data(class);
        let is_not = || node.kind == Kind::Op(Op::Xor) && self.facts(node.args[1]).constant() == Some(facts.all());
        // A `not` that adds an operation is matched only by a pattern that asks for one.
        let slack = if wants_not || !is_not() { SIZE_SLACK } else { 0 };
        !matches!(node.kind, Kind::Op(Op::Phi | Op::Read))
            && (*size == 0
                || node.args.contains(&self.find(class))
                || tree_size(&self.egraph, node) > size.saturating_add(slack))
    }

    /// The other e-classes that directly refine one, each once, in the order in which they came to.
    pub fn finer(&self, class: Id) -> SmallVec<[Id; 4]> {
        let mut distinct = SmallVec::new();
        for finer in self.refinements(class).iter().map(|&finer| self.find(finer)) {
            if finer != self.find(class) && !distinct.contains(&finer) {
                distinct.push(finer);
            }
        }
        distinct
    }

    /// Whether some e-class has more refinements than a pattern looks into.
    pub fn has_hidden_refinements(&self) -> bool {
        self.classes().filter(|&class| !self.refinements(class).is_empty()).any(|class| {
            let views = self.views(class);
            views.iter().flat_map(|&view| self.refinements(view)).any(|&finer| !views.contains(&self.find(finer)))
        })
    }

    /// Notes that the input has several uses of an e-class.
    pub fn mark_shared(&mut self, class: Id) {
        self.data_mut(class).is_shared = true;
    }

    /// Merges two equal e-classes. Returns whether they were two.
    pub fn union(&mut self, a: Id, b: Id) -> bool {
        let merged = self.egraph.union(a, b);
        self.has_merged |= merged;
        merged
    }

    /// Restores congruence. For each e-class, by its one name, it returns how many levels below it the nearest change
    /// since the last time is, if that is no more than `depth`.
    pub fn rebuild(&mut self, depth: u8) -> Vec<Option<u8>> {
        if take(&mut self.has_merged) {
            self.egraph.rebuild();
        }
        let mut distances = vec![None; self.ids()];
        let mut layer = take(&mut self.egraph.analysis.changed);
        for level in 0..=depth {
            let mut above = Vec::new();
            while let Some(class) = layer.pop() {
                let distance = &mut distances[usize::from(self.find(class))];
                if distance.is_none() && *distance.insert(level) < depth {
                    layer.extend(&self.data(class).coarser);
                    above.extend(self.egraph[class].parents());
                }
            }
            layer = above;
        }
        distances
    }

    /// Merges an e-class with those that hold one of its members with the operands the other way round.
    pub fn merge_commuted(&mut self, class: Id) {
        let is_reversed = |node: &&Node| self.is_reversed(node);
        let reversed: SmallVec<[Node; 1]> = self.nodes(class).iter().filter(is_reversed).cloned().collect();
        for twin in reversed.into_iter().filter_map(|node| self.lookup(node)).collect::<SmallVec<[Id; 2]>>() {
            self.union(class, twin);
        }
    }

    fn is_reversed(&self, node: &Node) -> bool {
        let rank = |class| (self.facts(class).constant().is_some(), self.find(class));
        matches!(node.kind, Kind::Op(op) if op.commutes()) && rank(node.args[0]) > rank(node.args[1])
    }

    /// Gives the operands of a commutative operation one order, so that both spellings are one e-node.
    fn normalized(&self, mut node: Node) -> Node {
        if self.is_reversed(&node) {
            node.args.swap(0, 1);
        }
        node
    }

    pub fn constant(&mut self, ty: Ty, bits: u128) -> Id {
        self.add(Node::constant(ty, bits))
    }
}

impl GraphBuilder for Graph {
    fn new(setting: Setting) -> Self {
        Self { egraph: egg::EGraph::new(Analysis { setting, ..Analysis::default() }), has_merged: false }
    }

    fn setting_mut(&mut self) -> &mut Setting {
        &mut self.egraph.analysis.setting
    }

    fn refine(&mut self, class: Id, finer: Id) -> bool {
        let finer = self.find(finer);
        if self.find(class) == finer || self.refinements(class).iter().any(|&known| self.find(known) == finer) {
            return false;
        }
        self.data_mut(class).refinements.push(finer);
        self.data_mut(finer).coarser.push(class);
        self.egraph.analysis.changed.push(class);
        true
    }

    fn assume(&mut self, class: Id, facts: &Facts) {
        self.data_mut(class).facts.learn(facts);
    }
}

impl Terms for Graph {
    fn find(&self, class: Id) -> Id {
        self.egraph.find(class)
    }

    fn nodes(&self, class: Id) -> &[Node] {
        &self.egraph[class].nodes
    }

    fn facts(&self, class: Id) -> &Facts {
        &self.data(class).facts
    }

    fn refinements(&self, class: Id) -> &[Id] {
        &self.data(class).refinements
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.egraph.lookup(self.normalized(node))
    }

    fn setting(&self) -> &Setting {
        &self.egraph.analysis.setting
    }

    fn earliest(&self, class: Id) -> Position {
        self.data(class).earliest
    }

    fn known(&self, class: Id) -> Option<(Id, u32)> {
        self.data(class).known
    }

    fn is_shared(&self, class: Id) -> bool {
        self.data(class).is_shared || self.data(self.bare(class)).is_shared
    }

    fn may_be_literal(&self, class: Id) -> bool {
        self.data(class).is_literal || self.facts(class).constant().is_some()
    }

    fn has_one_use(&self, _: Id) -> bool {
        true
    }

    fn is_non_minimal(&self, class: Id, node: &Node, wants_not: bool) -> bool {
        self.nodes(class).len() > 1 && self.is_longer(class, node, wants_not)
    }

    fn add(&mut self, node: Node) -> Id {
        if let Some(lanes) = constant_lanes(self, &node) {
            return self.add_lanes(node.ty, &lanes);
        }
        // What is computed where more is known of its operands may be had from outside that scope.
        let is_scoped = matches!(node.kind, Kind::Op(_)) && node.args.iter().any(|&arg| self.known(arg).is_some());
        let bare = || self.lookup(Node { args: node.args.iter().map(|&arg| self.bare(arg)).collect(), ..node.clone() });
        let unscoped = is_scoped.then(bare).flatten();
        let class = self.egraph.add(self.normalized(node));
        unscoped.into_iter().for_each(|unscoped| _ = self.refine(class, unscoped));
        class
    }
}
