//! Splits a body into its e-graph and its skeleton.

use super::Position;
use crate::ir::cfg::Cfg;
use crate::ir::{Access, Args, Block, Body, Constant, DataLayout, Def, Effect, Flags, Inst, Op, Opcode, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::analysis::alias::{Base, Location};
use crate::rewrite::analysis::memory::{Contents, Memory, Writes};
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Kind, Node, Scalar, Terms, Ty};
use crate::rewrite::rules::may_trap;
use crate::support::arena::{Arena, Map};

/// The builder's hooks: what its caller knows about values that the graph does not compute.
pub(crate) trait BuilderHooks {
    /// The e-node for a constant, an `alloca` or the like that is more than a leaf, and needs no place in the skeleton.
    fn node(&self, value: Value) -> Option<Node>;
    /// Adds to the facts of a leaf or a load.
    fn describe(&self, value: Value, facts: &mut Facts);

    /// See [`Terms::flushes_denormals`].
    fn flushes_denormals(&self) -> bool;

    /// What an instruction computes, if that may float.
    fn operation(&self, body: &Body, value: Value) -> Option<Operation> {
        let inst = body.inst(value);
        let Opcode::Op(op) = inst.opcode else { return None };
        let operation = || Operation { op, flags: inst.flags, args: inst.args.clone(), is_unique: false };
        (op.effect() != Effect::Ordered).then(operation)
    }

    /// If plain loads are e-nodes, the layout of what they read. Otherwise they stay in the skeleton.
    fn layout_of_loads(&self) -> Option<&DataLayout>;
}

/// An instruction, seen as an operation on values.
pub(crate) struct Operation {
    pub op: Op,
    pub flags: Flags,
    pub args: Args,
    /// Its attributes or metadata may make poison, so it must not stand for an equal operation without them.
    pub is_unique: bool,
}

/// A graph that a function's pure part can be built in. Each engine has its own.
pub(crate) trait GraphBuilder: Terms {
    fn new(flushes_denormals: bool) -> Self;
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
    /// Where each value is first known. A load has to run at just that position.
    pub available: Arena<Value, Position>,
    classes: Arena<Value, Option<Id>>,
}

impl Dataflow {
    pub fn new(body: &Body, cfg: &Cfg, hooks: &dyn BuilderHooks) -> Self {
        Self::build(body, cfg, hooks)
    }

    /// How often each e-class is a root, or an operand of the oldest member of an e-class that is used.
    pub fn use_counts(&self, body: &Body, cfg: &Cfg) -> Vec<u32> {
        let graph = &self.graph;
        let mut oldest = vec![Id::default(); graph.ids()];
        (0..graph.ids()).rev().map(Id::from).for_each(|id| oldest[usize::from(graph.find(id))] = id);
        let (mut pending, mut uses) = (self.roots(body, cfg), vec![0; graph.ids()]);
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
    pub fn build(body: &Body, cfg: &Cfg, hooks: &dyn BuilderHooks) -> Self {
        let flow = Self {
            graph: G::new(hooks.flushes_denormals()),
            skeleton: Arena::filled(Vec::new(), body.blocks.len()),
            available: Arena::filled(Position::default(), body.values.len()),
            classes: Arena::filled(None, body.values.len()),
        };
        let mut builder = Builder { body, cfg, hooks, flow, divisions: Map::default(), bases: Map::default() };
        let mut memory =
            hooks.layout_of_loads().map(|layout| Memory::new(body, cfg, |inst| writes(layout, body, inst)));
        for &block in &cfg.order {
            let mut contents = memory.as_ref().map(|memory| memory.enter(block)).unwrap_or_default();
            builder.block(block, &mut contents);
            if let Some(memory) = &mut memory {
                memory.leave(block, contents);
            }
        }
        for &block in &cfg.order {
            for &arg in body.phis(block).flat_map(|phi| &body.inst(phi).args) {
                builder.operand(arg);
            }
        }
        builder.flow
    }

    /// The e-class that stands for a value, unless the value is void or nothing reachable mentions it.
    pub fn class(&self, value: Value) -> Option<Id> {
        self.classes[value].map(|class| self.graph.find(class))
    }

    /// A value's e-class by the name that it had when the graph was built, which is that of the value's own e-node.
    pub fn built(&self, value: Value) -> Option<Id> {
        self.classes[value]
    }

    /// The e-classes that the skeleton and the phis use, once for each use.
    pub fn roots(&self, body: &Body, cfg: &Cfg) -> Vec<Id> {
        self.used_values(body, cfg).filter_map(|value| self.class(value)).collect()
    }

    /// The operands of the skeleton and the phis.
    pub fn used_values(&self, body: &Body, cfg: &Cfg) -> impl Iterator<Item = Value> {
        let users = cfg.order.iter().flat_map(|&block| self.skeleton[block].iter().copied().chain(body.phis(block)));
        users.flat_map(|user| body.inst(user).args.iter().copied())
    }

    /// The same function over another graph, to which `copy` adds each value's e-class.
    pub fn translated<H: GraphBuilder>(mut self, mut copy: impl FnMut(&mut G, &mut H, Id) -> Id) -> Dataflow<H> {
        let mut graph = H::new(self.graph.flushes_denormals());
        self.classes.values_mut().flatten().for_each(|class| *class = copy(&mut self.graph, &mut graph, *class));
        Dataflow { graph, skeleton: self.skeleton, available: self.available, classes: self.classes }
    }
}

fn is_plain(access: &Access) -> bool {
    !access.volatile && access.ordering.is_none()
}

/// What an instruction of a legalized body may write. An access that is not plain orders all others.
fn writes(layout: &DataLayout, body: &Body, inst: &Inst) -> Option<Writes> {
    use Opcode::*;
    let is_unknown = match &inst.opcode {
        Store(access) if is_plain(access) => {
            let location = Location::of_integer(layout, body, inst.args[1], body.ty(inst.args[0]));
            return Some(Writes { locations: smallvec::smallvec![location], ..Writes::default() });
        }
        Op(op) => op.effect() == Effect::Ordered,
        Load(access) => !is_plain(access),
        Store(_) | AtomicRmw(..) | CmpXchg { .. } | Fence(_) | VaArg | Call(_) | MachineCall(_) | Other(_) => true,
        Invoke(_) | CallBr(_) | LandingPad { .. } | Resume => true,
        _ => false,
    };
    is_unknown.then(|| Writes { all_shared: true, ..Writes::default() })
}

struct Builder<'a, G> {
    body: &'a Body,
    cfg: &'a Cfg,
    hooks: &'a dyn BuilderHooks,
    flow: Dataflow<G>,
    /// Divisions, without their anchors, and the blocks in which each has already been computed.
    divisions: Map<Node, Vec<(Block, Id)>>,
    /// For each e-class that addresses start from, the value by which alias analysis knows it.
    bases: Map<Id, Value>,
}

/// How many earlier copies of a division are tried for one that dominates the next.
const RECENT: usize = 8;

impl<G: GraphBuilder> Builder<'_, G> {
    fn block(&mut self, block: Block, contents: &mut Contents) {
        let layout = self.hooks.layout_of_loads();
        for &value in &self.body.blocks[block].insts {
            let inst = self.body.inst(value);
            self.flow.available[value] = Position { block, epoch: self.flow.skeleton[block].len() as u32 };
            let ty = Ty::of(self.body.ty(value));
            let is_typed = |args: &[Value]| {
                ty.scalar != Scalar::Opaque
                    && args.iter().all(|&arg| Ty::of(self.body.ty(arg)).scalar != Scalar::Opaque)
            };
            if let Some(operation) =
                self.hooks.operation(self.body, value).filter(|operation| is_typed(&operation.args))
            {
                self.flow.classes[value] = Some(self.operation(value, &operation, block));
                continue;
            }
            let class = match (&inst.opcode, layout) {
                (Opcode::Debug(_), _) => continue,
                (Opcode::Phi, _) => self.phi(value, inst),
                (Opcode::CallResult(_), _) => self.leaf(value),
                (Opcode::Load(access), Some(layout)) if is_typed(&inst.args) && is_plain(access) => {
                    self.load(layout, value, inst.args[0], contents)
                }
                _ => match self.hooks.node(value) {
                    Some(node) => self.flow.graph.add(node),
                    None => {
                        self.keep_in_order(value, inst, block);
                        layout.into_iter().for_each(|layout| self.note_writes(layout, inst, contents));
                        continue;
                    }
                },
            };
            self.flow.classes[value] = Some(class);
        }
    }

    fn keep_in_order(&mut self, value: Value, inst: &Inst, block: Block) {
        for &arg in &inst.args {
            self.operand(arg);
        }
        self.flow.skeleton[block].push(value);
        self.flow.available[value].epoch += 1;
        if *self.body.ty(value) != crate::ir::Type::Void {
            self.flow.classes[value] = Some(self.leaf(value));
        }
    }

    /// Where an access is. Addresses that start from one e-class get one base.
    fn location(&mut self, layout: &DataLayout, address: Value, accessed: Value) -> Location {
        let mut location = Location::of_integer(layout, self.body, address, self.body.ty(accessed));
        if let Base::Value(base) = &mut location.base {
            let class = self.operand(*base);
            *base = *self.bases.entry(class).or_insert(*base);
        }
        location
    }

    fn load(&mut self, layout: &DataLayout, value: Value, address: Value, contents: &mut Contents) -> Id {
        let (body, ty) = (self.body, self.body.ty(value));
        let node = Node::op(Op::Load, Flags::empty(), Ty::of(ty), [self.operand(address)]);
        let location = self.location(layout, address, value);
        if let Some(known) = contents.at(location).find(|known| body.ty(known.value) == ty) {
            return self.operand(known.value);
        }
        contents.load(location, value);
        let class = self.flow.graph.add(node.anchored(value));
        self.describe(value, class);
        class
    }

    fn note_writes(&mut self, layout: &DataLayout, inst: &Inst, contents: &mut Contents) {
        if matches!(&inst.opcode, Opcode::Store(access) if is_plain(access)) {
            contents.store(self.location(layout, inst.args[1], inst.args[0]), inst.args[0]);
        } else if let Some(writes) = writes(layout, self.body, inst) {
            contents.clobber(&writes);
        }
    }

    fn operation(&mut self, value: Value, operation: &Operation, block: Block) -> Id {
        let args: smallvec::SmallVec<[Id; 4]> = operation.args.iter().map(|&arg| self.operand(arg)).collect();
        let op = operation.op;
        let node = Node::op(op, operation.flags, Ty::of(self.body.ty(value)), args);
        let graph = &mut self.flow.graph;
        let class = match op.effect() {
            Effect::Traps if may_trap(op, graph.facts(node.args[0]), graph.facts(node.args[1])) => {
                self.division(node, value, block)
            }
            _ if op == Op::Freeze || operation.is_unique && op.effect() == Effect::Pure => {
                graph.add(node.anchored(value))
            }
            _ => graph.add(node),
        };
        // A constant is always better, so users are built on it at once.
        let facts = *self.flow.graph.facts(class);
        facts.only_value().map_or(class, |bits| self.flow.graph.add(Node::constant(facts.ty, bits)))
    }

    fn division(&mut self, node: Node, value: Value, block: Block) -> Id {
        let copies = self.divisions.entry(node.clone()).or_default();
        if let Some(&(_, class)) = copies.iter().rev().take(RECENT).find(|(home, _)| self.cfg.dominates(*home, block)) {
            return class;
        }
        let class = self.flow.graph.add(node.anchored(value));
        copies.push((block, class));
        class
    }

    fn phi(&mut self, value: Value, inst: &Inst) -> Id {
        let class = self.leaf(value);
        let mut incoming = None;
        for &arg in inst.args.iter().filter(|&&arg| arg != value) {
            // No instruction makes `undef` for a phi, so the register may hold anything.
            if self.body.as_constant(arg) == Some(&Constant::Undef) {
                return class;
            }
            // What comes round a loop has no e-class yet.
            let Some(arg) = self.operand_if_built(arg) else { return class };
            let facts = *self.flow.graph.facts(arg);
            incoming = Some(facts.either(&incoming.unwrap_or(facts)));
        }
        if let Some(facts) = incoming {
            self.flow.graph.assume(class, &facts);
        }
        class
    }

    fn leaf(&mut self, value: Value) -> Id {
        let class = self.flow.graph.add(Node::new(Kind::Leaf, Ty::of(self.body.ty(value))).anchored(value));
        self.describe(value, class);
        class
    }

    fn describe(&mut self, value: Value, class: Id) {
        let mut facts = *self.flow.graph.facts(class);
        self.hooks.describe(value, &mut facts);
        self.flow.graph.assume(class, &facts);
    }

    fn operand_if_built(&mut self, value: Value) -> Option<Id> {
        if self.body.as_inst(value).is_some() { self.flow.classes[value] } else { Some(self.operand(value)) }
    }

    fn operand(&mut self, value: Value) -> Id {
        if let Some(class) = self.flow.classes[value] {
            return class;
        }
        let ty = Ty::of(self.body.ty(value));
        let node = self.hooks.node(value).or_else(|| match &self.body.values[value].def {
            Def::Constant(constant) if ty.scalar != Scalar::Opaque => self.constant(ty, constant),
            _ => None,
        });
        let class = match node {
            Some(node) if matches!(node.kind, Kind::Address(_)) => {
                let class = self.flow.graph.add(node);
                self.describe(value, class);
                class
            }
            Some(node) => self.flow.graph.add(node),
            None => self.leaf(value),
        };
        self.flow.classes[value] = Some(class);
        class
    }

    fn constant(&mut self, ty: Ty, constant: &Constant) -> Option<Node> {
        match constant {
            Constant::Bits(bits) => Some(Node::constant(ty, *bits)),
            Constant::Zero => Some(Node::constant(ty, 0)),
            Constant::Poison => Some(Node::new(Kind::Poison, ty)),
            Constant::Splat(lane) => self.constant(ty, lane),
            Constant::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                self.constant(ty, lanes.first()?)
            }
            Constant::Aggregate(lanes) => {
                let lane = |lane| self.constant(Ty::scalar(ty.scalar), lane).map(|lane| self.flow.graph.add(lane));
                Some(Node { args: lanes.iter().map(lane).collect::<Option<_>>()?, ..Node::new(Kind::Vector, ty) })
            }
            _ => None,
        }
    }
}
