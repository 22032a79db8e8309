//! Splits a legalized body into its graph and its skeleton. Plain loads are e-nodes, and phis are leaves,
//! but for induction variables, which are add recurrences.

use super::context::Context;
use super::induction::{CountedLoop, Induction, Step};
use crate::ir::{Block, Body, Constant, DataLayout, Effect, Inst, Op, Opcode, Value};
use crate::rewrite::analysis::alias::{Base, Location};
use crate::rewrite::analysis::memory::{Contents, Memory, Writes};
use crate::rewrite::dataflow::{BuilderHooks, Dataflow, GraphBuilder};
use crate::rewrite::node::{Id, LoopExit, Node, Setting, Ty};
use crate::rewrite::rules::{STEP_BITS, may_trap};
use crate::support::arena::Map;

/// How many earlier copies of a division are tried for one that dominates the next.
const RECENT: usize = 8;

pub(super) fn build<G: GraphBuilder>(context: &Context<'_>) -> Dataflow<G> {
    let (body, cfg, layout) = (&context.legal.body, &context.cfg, &context.target.layout);
    let function = context.module.globals[context.function].as_function();
    let flushes_denormals = function.is_some_and(|function| context.module.flushes_denormals(function));
    let mut setting = Setting::new(cfg, layout, flushes_denormals);
    setting.repertoire = Some(context.target.repertoire.clone());
    setting.depths = context.loops.depth.values().copied().collect();
    let flow = Dataflow::new(body, setting);
    let mut builder = Builder { context, body, layout, flow, divisions: Map::default(), bases: Map::default() };
    let mut memory = Memory::new(body, cfg, |inst| writes(layout, body, inst));
    for &block in &cfg.order {
        let mut contents = memory.enter(block);
        builder.block(block, &mut contents);
        memory.leave(block, contents);
    }
    for &block in &cfg.order {
        for user in builder.flow.skeleton[block].clone().into_iter().chain(context.phis(block)) {
            for &arg in &body.inst(user).args {
                let root = builder.operand(arg);
                builder.flow.roots.push(root);
            }
        }
    }
    context.counted_loops.iter().for_each(|counted| builder.note_exit(counted));
    builder.flow
}

/// What an instruction may write. An access that is not plain orders all others.
fn writes(layout: &DataLayout, body: &Body, inst: &Inst) -> Option<Writes> {
    use Opcode::*;
    let is_unknown = match &inst.opcode {
        Store(access) if access.is_plain() => {
            let location = Location::of_integer(layout, body, inst.args[1], body.ty(inst.args[0]));
            return Some(Writes { locations: smallvec::smallvec![location], ..Writes::default() });
        }
        Op(op) => op.effect() == Effect::Ordered,
        Load(access) => !access.is_plain(),
        Store(_) | AtomicRmw(..) | CmpXchg { .. } | Fence(_) | VaArg | Call(_) | MachineCall(_) | Other(_) => true,
        Invoke(_) | CallBr(_) | LandingPad { .. } | Resume => true,
        _ => false,
    };
    is_unknown.then(|| Writes { all_shared: true, ..Writes::default() })
}

struct Builder<'a, G> {
    context: &'a Context<'a>,
    body: &'a Body,
    layout: &'a DataLayout,
    flow: Dataflow<G>,
    /// Divisions, without their anchors, and the blocks in which each has already been computed.
    divisions: Map<Node, Vec<(Block, Id)>>,
    /// For each e-class that addresses start from, the value by which alias analysis knows it.
    bases: Map<Id, Value>,
}

impl<G: GraphBuilder> Builder<'_, G> {
    fn block(&mut self, block: Block, contents: &mut Contents) {
        let (body, context) = (self.body, self.context);
        for &value in &body.blocks[block].insts {
            let inst = body.inst(value);
            self.flow.arrive(value, block);
            let is_typed = || inst.args.iter().chain([&value]).all(|&value| Ty::of(body.ty(value)) != Ty::OPAQUE);
            let class = match &inst.opcode {
                &Opcode::Op(op) if op.effect() != Effect::Ordered && is_typed() => self.operation(value, op, block),
                Opcode::Debug(_) => continue,
                Opcode::Phi => match context.inductions.get(&value) {
                    Some(induction) => self.recurrence(value, induction, block),
                    None => self.phi(value, inst),
                },
                Opcode::CallResult(_) => self.flow.leaf(body, context, value),
                Opcode::Load(access) if access.is_plain() && is_typed() => self.load(value, inst.args[0], contents),
                _ => match context.node(body, value) {
                    Some(node) => self.flow.graph.add(node),
                    None => {
                        inst.args.iter().for_each(|&arg| _ = self.operand(arg));
                        self.flow.keep_in_order(body, context, value, block);
                        self.note_writes(inst, contents);
                        continue;
                    }
                },
            };
            self.flow.define(value, class);
        }
    }

    fn operand(&mut self, value: Value) -> Id {
        self.flow.operand(self.body, self.context, value)
    }

    /// Where an access is. Addresses that start from one e-class get one base.
    fn location(&mut self, address: Value, accessed: Value) -> Location {
        let mut location = Location::of_integer(self.layout, self.body, address, self.body.ty(accessed));
        if let Base::Value(base) = &mut location.base {
            let class = self.operand(*base);
            *base = *self.bases.entry(class).or_insert(*base);
        }
        location
    }

    fn load(&mut self, value: Value, address: Value, contents: &mut Contents) -> Id {
        let (body, ty) = (self.body, self.body.ty(value));
        let node = Node::op(Op::Load, body.inst(value).flags, Ty::of(ty), [self.operand(address)]);
        let location = self.location(address, value);
        // A load that breaks its promise gives poison, which one with no such promise does not.
        let promised = |value| self.context.legal.promises.get(&value);
        let serves = |other| {
            body.ty(other) == ty && promised(other).is_none_or(|it| it.never_poison || Some(it) == promised(value))
        };
        if let Some(known) = contents.at(location).find(|known| serves(known.value)) {
            return self.operand(known.value);
        }
        contents.load(location, value);
        self.flow.described(body, self.context, value, node.anchored(value))
    }

    fn note_writes(&mut self, inst: &Inst, contents: &mut Contents) {
        if matches!(&inst.opcode, Opcode::Store(access) if access.is_plain()) {
            contents.store(self.location(inst.args[1], inst.args[0]), inst.args[0]);
        } else if let Some(writes) = writes(self.layout, self.body, inst) {
            contents.clobber(&writes);
        }
    }

    fn operation(&mut self, value: Value, op: Op, block: Block) -> Id {
        let inst = self.body.inst(value);
        let args: smallvec::SmallVec<[Id; 4]> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let node = Node::op(op, inst.flags, Ty::of(self.body.ty(value)), args);
        let graph = &mut self.flow.graph;
        let class = match op.effect() {
            Effect::Traps if may_trap(op, graph.facts(node.args[0]), graph.facts(node.args[1])) => {
                self.division(node, value, block)
            }
            _ if op == Op::Freeze => graph.add(node.anchored(value)),
            _ => graph.add(node),
        };
        self.context
            .legal
            .promises
            .get(&value)
            .into_iter()
            .for_each(|promised| self.flow.graph.assume(class, promised));
        let facts = *self.flow.graph.facts(class);
        self.flow.settled(class, &facts)
    }

    fn division(&mut self, node: Node, value: Value, block: Block) -> Id {
        let (copies, cfg) = (self.divisions.entry(node.clone()).or_default(), &self.context.cfg);
        if let Some(&(_, class)) = copies.iter().rev().take(RECENT).find(|(home, _)| cfg.dominates(*home, block)) {
            return class;
        }
        let class = self.flow.graph.add(node.anchored(value));
        copies.push((block, class));
        class
    }

    fn recurrence(&mut self, phi: Value, induction: &Induction, header: Block) -> Id {
        let ty = Ty::of(self.body.ty(phi));
        let step = match induction.step {
            Step::Constant(bits) => self.flow.graph.add(Node::constant(ty, bits)),
            Step::Invariant(value) => self.operand(value),
        };
        let node = Node::op(Op::AddRec, induction.flags, ty, [self.operand(induction.start), step]);
        self.flow.graph.add(node.anchored(self.body.blocks[header].insts[0]))
    }

    /// A loop that may end in another way can still count by an address, if its count is far too small to wrap one round.
    fn note_exit(&mut self, counted: &CountedLoop) {
        let is_small = |builder: &mut Self, value| {
            let class = builder.operand(value);
            let facts = builder.flow.graph.facts(class);
            facts.ty.bits() == 64 && u32::from(facts.sign_bits) > STEP_BITS + 3
        };
        let Induction { start, step, .. } = counted.variable;
        let is_short = matches!(step, Step::Constant(step) if matches!(step as i64, 1 | -1))
            && is_small(self, start)
            && is_small(self, counted.limit);
        if counted.runs_to_its_end || is_short {
            let (test, addresses) =
                (self.operand(counted.test), counted.addresses.iter().map(|&it| self.operand(it)).collect());
            self.flow.graph.setting_mut().exits.insert(counted.header, LoopExit { test, addresses });
        }
    }

    fn phi(&mut self, value: Value, inst: &Inst) -> Id {
        let class = self.flow.leaf(self.body, self.context, value);
        let mut incoming = None;
        for &arg in inst.args.iter().filter(|&&arg| arg != value) {
            // No instruction makes `undef` for a phi, so the register may hold anything. What comes round a loop has no
            // e-class yet.
            let is_ahead = self.body.as_inst(arg).is_some() && self.flow.built(arg).is_none();
            if is_ahead || self.body.as_constant(arg) == Some(&Constant::Undef) {
                return class;
            }
            let arg = self.operand(arg);
            let facts = *self.flow.graph.facts(arg);
            incoming = Some(facts.either(&incoming.unwrap_or(facts)));
        }
        if let Some(facts) = incoming {
            self.flow.graph.assume(class, &facts);
        }
        class
    }
}
