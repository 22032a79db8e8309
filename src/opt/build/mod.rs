//! Takes a body and returns the graph that an engine works on, with what it takes to write that back.
//!
//! The basic blocks are walked down the dominator tree. An instruction gets the e-class of a like one that dominates it,
//! or else an e-node whose operands carry what the branches above it have proved.

mod accesses;
mod constants;
mod initializer;
mod phis;
mod scopes;
mod spelling;

use accesses::Accesses;
pub(super) use initializer::member;
use scopes::Scopes;
pub(super) use spelling::Spelling;

use super::context::Context;
use super::metadata;
use super::substitution::dominator_order;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Effect, Flags, Op, Opcode, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::{Dataflow, GraphBuilder};
use crate::rewrite::node::{Id, Kind, Node, Setting, Ty};
use crate::rewrite::rules::may_trap;
use crate::support::arena::Map;

/// How often a body is built anew because an instruction has given up flags or metadata, to stand for another.
const MOST_RESTARTS: usize = 2;

/// What the body's instructions are in the graph. It names no e-class, so it holds for a copy of the graph too.
#[derive(Default)]
pub(super) struct Origins {
    /// The instructions that the graph computes.
    pub spellings: Map<Value, Spelling>,
    /// The phis of loops. Each is a leaf, and what it is made from is the root with this index.
    pub loop_phis: Map<Value, usize>,
    /// Whether building has changed the body.
    pub has_edited: bool,
}

pub(super) fn build<G: GraphBuilder>(context: Context<'_>, body: &mut Body, cfg: &Cfg) -> (Dataflow<G>, Origins) {
    let (mut restarts, mut has_edited) = (0, false);
    loop {
        let mut setting = Setting::new(cfg, &context.module.layout, context.module.flushes_denormals(context.function));
        setting.null_is_valid = context.null_is_valid();
        let mut builder = Builder {
            flow: Dataflow::new(body, setting),
            accesses: Accesses::new(context, body, cfg),
            context,
            block: body.entry(),
            body,
            cfg,
            origins: Origins { has_edited, ..Origins::default() },
            scopes: Scopes::default(),
            numbered: Map::default(),
            templates: Map::default(),
            edge_facts: Map::default(),
            may_weaken: restarts < MOST_RESTARTS,
            has_weakened: false,
        };
        dominator_order(cfg).into_iter().for_each(|block| builder.walk(block));
        if !builder.has_weakened {
            builder.close_phis();
            builder.open_constants();
            return (builder.flow, builder.origins);
        }
        (restarts, has_edited) = (restarts + 1, true);
    }
}

struct Builder<'a, G> {
    context: Context<'a>,
    body: &'a mut Body,
    cfg: &'a Cfg,
    block: Block,
    flow: Dataflow<G>,
    origins: Origins,
    scopes: Scopes,
    accesses: Accesses<'a>,
    /// The last instruction of each e-node without its flags and its anchor, and the basic block of that.
    numbered: Map<Node, (Value, Block)>,
    /// The first of the instructions that are alike but for their operands.
    templates: Map<(Opcode, Type), Value>,
    /// What is known of a phi's input on the edge from a basic block, if that is more than anywhere.
    edge_facts: Map<(Value, Block), Facts>,
    may_weaken: bool,
    /// What has been built since rests on flags or metadata that an instruction no longer has.
    has_weakened: bool,
}

impl<G: GraphBuilder> Builder<'_, G> {
    fn walk(&mut self, block: Block) {
        self.block = block;
        self.enter_scope();
        self.accesses.enter(block);
        let first = self.phis();
        for index in first..self.body.blocks[block].insts.len() {
            let value = self.body.blocks[block].insts[index];
            self.flow.arrive(value, block);
            if matches!(self.body.inst(value).opcode, Opcode::Debug(_)) || self.access(value) {
                continue;
            }
            match self.spell(value) {
                Some(spelling) => self.compute(value, spelling),
                None => self.keep_in_order(value),
            }
        }
        self.note_edges();
        self.accesses.leave(block);
    }

    fn operand(&mut self, value: Value) -> Id {
        self.flow.operand(self.body, &self.context, value)
    }

    fn ty(&mut self, value: Value) -> Ty {
        self.flow.graph.setting_mut().intern(self.body.ty(value))
    }

    fn keep_in_order(&mut self, value: Value) {
        for index in 0..self.body.inst(value).args.len() {
            self.settle_operand(value, index);
            self.need(self.body.inst(value).args[index]);
        }
        self.flow.keep_in_order(self.body, &self.context, value, self.block);
        if matches!(self.body.inst(value).opcode, Opcode::Alloca { .. }) {
            self.flow.graph.setting_mut().objects.insert(value);
        }
        self.fold_pair(value);
        self.note_effects(value);
        self.note_assumption(value);
    }

    /// Makes a root of a value that is used from outside the graph.
    fn need(&mut self, value: Value) {
        if self.body.as_constant(value).is_none() {
            let root = self.operand(value);
            self.flow.roots.push(root);
        }
    }

    /// Gives its e-class to an instruction that only computes.
    fn compute(&mut self, value: Value, spelling: Spelling) {
        let class = if spelling.is_copy { self.operand(spelling.args[0]) } else { self.number(value, &spelling) };
        let facts = self.facts_here(class);
        let class = self.flow.settled(class, &facts);
        self.flow.define(value, class);
        self.origins.spellings.insert(value, spelling);
    }

    fn number(&mut self, value: Value, spelling: &Spelling) -> Id {
        let (ty, args) = (self.ty(value), spelling.args.iter().map(|&arg| self.operand(arg)).collect::<Vec<_>>());
        // That flag is an argument of a call, and cannot be dropped from it.
        let plain =
            Node { flags: spelling.flags & Flags::EDGE_POISON, ..spelling.node(ty, args) }.canonical(&self.flow.graph);
        let own = match spelling.kind {
            Kind::Op(_) if spelling.is_unique => Some(Node { anchor: Some(self.template(value)), ..plain.clone() }),
            _ => None,
        };
        for key in own.iter().chain([&plain]) {
            if let Some(&(earlier, home)) = self.numbered.get(key)
                && self.cfg.dominates(home, self.block)
                && self.can_stand_for(earlier, value, spelling.flags)
            {
                return self.operand(earlier);
            }
        }
        self.numbered.insert(own.unwrap_or(plain), (value, self.block));
        self.add_node(value, ty, spelling)
    }

    fn add_node(&mut self, value: Value, ty: Ty, spelling: &Spelling) -> Id {
        let Kind::Op(op) = spelling.kind else {
            let node = spelling.node(ty, spelling.args.iter().map(|&arg| self.operand(arg)).collect::<Vec<_>>());
            let node = Node { anchor: spelling.is_unique.then_some(value), ..node };
            let class = self.flow.described(self.body, &self.context, value, node);
            self.offer_steps(value, class);
            return class;
        };
        // Nothing that is known of a pointer simplifies an offset from it.
        let args = spelling.args.iter().enumerate();
        let args =
            args.map(|(index, &arg)| if (op, index) == (Op::Gep, 0) { self.operand(arg) } else { self.scoped(arg) });
        let (node, graph) = (spelling.node(ty, args.collect::<Vec<_>>()), &mut self.flow.graph);
        let is_anchored = match op.effect() {
            Effect::Traps => may_trap(op, graph.facts(node.args[0]), graph.facts(node.args[1])),
            _ => op == Op::Freeze || spelling.is_unique,
        };
        graph.add(Node { anchor: is_anchored.then_some(value), ..node })
    }

    /// Lets an instruction give the result of a like one that it dominates, which has these flags. It first gives up the
    /// flags and the metadata that could make it more poisonous than that.
    fn can_stand_for(&mut self, kept: Value, gone: Value, flags: Flags) -> bool {
        let own = self.body.inst(kept);
        let shared = (own.flags & flags, metadata::merged(self.context.module, own, self.body.inst(gone)));
        if shared.0 == own.flags && shared.1.iter().len() == own.metadata.iter().len() {
            return true;
        }
        if self.may_weaken {
            let own = self.body.inst_mut(kept);
            (own.flags, own.metadata) = shared;
            self.has_weakened = true;
        }
        self.may_weaken
    }

    fn template(&mut self, value: Value) -> Value {
        *self.templates.entry((self.body.inst(value).opcode.clone(), self.body.ty(value).clone())).or_insert(value)
    }
}
