//! Writes the extracted e-nodes back as instructions.
//!
//! An e-class is computed where an instruction of it stood, unless a dominating place already has it. So nothing moves
//! onto a path that did not have it, and an instruction whose e-node was selected stays, with all that is attached to
//! it.

use super::candidates::{Selected, spelled};
use super::context::constant_of;
use super::substitution::{Substitution, dominator_order};
use crate::ir::cfg::{Cfg, Loops};
use crate::ir::{Args, Attachments, Block, Body, Effect, Inst, Opcode, Value};
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::{Arena, Map};

/// `floating` has the e-node of each instruction that is not in the skeleton.
pub(super) fn rebuild(
    body: &mut Body,
    cfg: &Cfg,
    flow: &Dataflow,
    selected: &Selected<'_>,
    floating: &Map<Value, Node>,
) {
    let mut rebuilder = Rebuilder {
        hoisted: Arena::filled(Vec::new(), body.blocks.len()),
        body,
        cfg,
        loops: Loops::new(cfg),
        flow,
        selected,
        computed: vec![None; flow.graph.ids()],
        written: Vec::new(),
    };
    let mut substitution = Substitution::default();
    for block in dominator_order(cfg) {
        for value in std::mem::take(&mut rebuilder.body.blocks[block].insts) {
            let node = floating.get(&value);
            if node.is_none() {
                rebuilder.written.push(value);
            }
            if let Some(new) = flow.class(value).and_then(|class| rebuilder.stand_in(value, node, class, block)) {
                substitution.replace(value, new);
            }
        }
        rebuilder.body.blocks[block].insts = std::mem::take(&mut rebuilder.written);
    }
    let Rebuilder { hoisted, .. } = rebuilder;
    for (block, extra) in hoisted.iter().filter(|(_, extra)| !extra.is_empty()) {
        let end = body.blocks[block].insts.len() - 1;
        body.blocks[block].insts.splice(end..end, extra.iter().copied());
    }
    substitution.finish(body);
}

struct Rebuilder<'a> {
    body: &'a mut Body,
    cfg: &'a Cfg,
    loops: Loops,
    flow: &'a Dataflow,
    selected: &'a Selected<'a>,
    /// Where each e-class was last computed. Blocks come in dominator order, so an earlier place is of no more use.
    computed: Vec<Option<(Value, Block)>>,
    /// The instructions of the current block so far.
    written: Vec<Value>,
    /// New instructions for the end of blocks that are done.
    hoisted: Arena<Block, Vec<Value>>,
}

impl<'a> Rebuilder<'a> {
    fn node_of(&self, class: Id) -> (Id, &'a Node) {
        self.selected.get(&self.flow.graph, class).expect("the operands of a selected e-node are selected")
    }

    /// The value that takes the place of `value`, if anything still needs it.
    fn stand_in(&mut self, value: Value, own: Option<&Node>, class: Id, block: Block) -> Option<Value> {
        let graph = &self.flow.graph;
        let Some((selected, node)) = self.selected.get(graph, class) else {
            // A debug record may still mention it.
            let (bits, ty) = (graph.facts(class).constant()?, self.body.ty(value).clone());
            return Some(constant_of(self.body, &ty, &[Some(bits)]));
        };
        if let Some((known, _)) = self.available(selected, node, block) {
            return Some(known);
        }
        let own = own?;
        let is_own =
            selected == class && spelled(graph, node) == *own && node.anchor.is_none_or(|anchor| anchor == value);
        if is_own {
            self.written.push(value);
            self.computed[usize::from(selected)] = Some((value, block));
            return Some(value);
        }
        let new = self.compute(selected, block, self.body.inst(value).metadata.location());
        self.body.values[new].name = self.body.values[value].name.clone();
        Some(new)
    }

    /// The value of a selected e-class and the block that defines it, if it takes no new instruction in `block`.
    fn available(&mut self, class: Id, node: &Node, block: Block) -> Option<(Value, Block)> {
        let graph = &self.flow.graph;
        let lanes: Vec<_> = match node.kind {
            Kind::Op(_) => {
                return self.computed[usize::from(class)].filter(|&(_, home)| self.cfg.dominates(home, block));
            }
            Kind::Leaf => return node.anchor.map(|value| (value, self.flow.available[value].block)),
            Kind::Vector => node.args.iter().map(|&lane| graph.facts(lane).constant()).collect(),
            _ => vec![node.as_constant()],
        };
        Some((constant_of(self.body, &node.ty.to_type(), &lanes), self.body.entry()))
    }

    /// Writes new instructions for a selected e-class, after those for the operands that are not yet there.
    fn compute(&mut self, root: Id, block: Block, metadata: Attachments) -> Value {
        let mut pending = vec![root];
        loop {
            let (class, node) = self.node_of(*pending.last().expect("the root is the last to go"));
            let Kind::Op(op) = node.kind else { unreachable!("all but operations are available") };
            let (mut args, mut deepest) = (Args::new(), self.body.entry());
            for &arg in &node.args {
                let (arg, node) = self.node_of(arg);
                let Some((value, home)) = self.available(arg, node, block) else {
                    pending.push(arg);
                    break;
                };
                args.push(value);
                deepest = std::cmp::max_by_key(deepest, home, |&block| self.cfg.preorder(block));
            }
            if args.len() < node.args.len() {
                continue;
            }
            let inst = Inst { metadata: metadata.clone(), ..instruction(self.body, node, args) };
            let value = self.body.create(node.ty.to_type(), inst);
            let may_move = class != root && op.effect() == Effect::Pure && node.anchor.is_none();
            let home = if may_move { self.outside_loops(block, deepest) } else { block };
            if home == block { &mut self.written } else { &mut self.hoisted[home] }.push(value);
            self.computed[usize::from(class)] = Some((value, home));
            if pending.pop() == Some(root) {
                return value;
            }
        }
    }

    /// The place before the loops around `block` that do not hold `operands`, the block of the last operand.
    fn outside_loops(&self, mut block: Block, operands: Block) -> Block {
        while let Some(before) = self.loops.innermost[block].and_then(|header| self.cfg.immediate_dominator(header)) {
            // A terminator's result is not known before it.
            let terminator = self.body.terminator(before);
            let has_room = *self.body.ty(terminator) == crate::ir::Type::Void
                || before != operands && self.body.inst(terminator).opcode.call_site().is_some();
            if !has_room || !self.cfg.dominates(operands, before) || self.loops.depth[before] >= self.loops.depth[block]
            {
                break;
            }
            block = before;
        }
        block
    }
}

/// The instruction for an operation's e-node, with a constant on the right where it can be, as LLVM has it.
pub(crate) fn instruction(body: &Body, node: &Node, mut args: Args) -> Inst {
    let Kind::Op(mut op) = node.kind else { unreachable!("only operations are instructions") };
    let is_constant = |index: usize| args.get(index).is_some_and(|&arg| body.as_constant(arg).is_some());
    if is_constant(0) && !is_constant(1) {
        let greater = || crate::ir::Op::ALL.iter().copied().find(|greater| greater.mirrored_less() == Some(op));
        if let Some(mirrored) = op.commutes().then_some(op).or_else(greater) {
            op = mirrored;
            args.swap(0, 1);
        }
    }
    Inst::new(Opcode::Op(op), args).with_flags(node.flags)
}
