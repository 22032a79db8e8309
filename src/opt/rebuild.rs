//! Writes the selected nodes back as instructions.
//!
//! A node is computed where an instruction of it stood, unless a dominating place already has it. So nothing moves onto
//! a path that did not have it, and an instruction whose e-node was selected stays, with all that is attached to it.
//! An access is made at its anchor, and a phi's inputs are there by the ends of its predecessors.

use super::build::Origins;
use super::context::{Context, constant_of};
use super::literals::literals;
use super::metadata;
use super::selected::Selected;
use super::spell::instruction;
use super::substitution::{Substitution, dominator_order};
use crate::ir::cfg::{Cfg, Loops};
use crate::ir::{Args, Attachments, Block, Body, Effect, Flags, Inst, Op, Opcode, Value};
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::node::{Id, Kind, Node, Terms, Ty};
use crate::support::arena::{Arena, Map, Set};

/// Returns whether the body has changed, here or as it was built.
pub(super) fn rebuild(
    context: Context<'_>,
    body: &mut Body,
    cfg: &Cfg,
    (flow, origins): (&Dataflow, &Origins),
    mut selected: Selected,
) -> bool {
    let order = dominator_order(cfg);
    let spelled = spelled_out(context, body, &order, (flow, origins), &mut selected);
    let mut rebuilder = Rebuilder {
        literals: literals(body, flow.graph.setting(), &selected.nodes),
        hoisted: Arena::filled(Vec::new(), body.blocks.len()),
        computed: Arena::filled(None, selected.nodes.len()),
        context,
        body,
        cfg,
        loops: Loops::new(cfg),
        flow,
        origins,
        selected: &selected,
        pinned: Map::default(),
        phis: Map::default(),
        inputs: Map::default(),
        written: Vec::new(),
        substitution: Substitution::default(),
        has_changed: origins.has_edited,
    };
    rebuilder.pin();
    order.into_iter().for_each(|block| rebuilder.block(block, &spelled));
    rebuilder.connect_phis();
    let Rebuilder { hoisted, substitution, has_changed, .. } = rebuilder;
    for (block, extra) in hoisted.iter().filter(|(_, extra)| !extra.is_empty()) {
        let end = body.blocks[block].insts.len() - 1;
        body.blocks[block].insts.splice(end..end, extra.iter().copied());
    }
    substitution.finish(body) || has_changed
}

/// The instructions that spell just the node that was selected for them.
fn spelled_out(
    context: Context<'_>,
    body: &Body,
    order: &[Block],
    (flow, origins): (&Dataflow, &Origins),
    selected: &mut Selected,
) -> Set<Value> {
    let (graph, mut spelled) = (&flow.graph, Set::default());
    let (mut sums, mut tested) = (Vec::new(), Set::default());
    for &value in order.iter().flat_map(|&block| &body.blocks[block].insts) {
        let Some((spelling, class)) = origins.spellings.get(&value).zip(flow.class(value)) else { continue };
        if spelling.is_copy || matches!(spelling.kind, Kind::Op(op) if op.effect() == Effect::Pinned) {
            continue;
        }
        let args = spelling.args.iter().map(|&arg| selected.get(graph, flow.class(arg)?)).collect::<Option<Vec<_>>>();
        let Some(node) = args.map(|args| spelling.node(graph.facts(class).ty, args)) else { continue };
        let anchored = selected.lookup(node.clone().anchored(value));
        let Some(own) = anchored.or_else(|| selected.lookup(node).filter(|_| !spelling.is_unique)) else { continue };
        selected.adopt(graph, class, own);
        if selected.get(graph, class) == Some(own) {
            spelled.insert(value);
            match &body.inst(value).opcode {
                Opcode::ExtractValue(path) if context.with_overflow(body, body.inst(value).args[0]).is_some() => {
                    if **path == [0] {
                        sums.push(value)
                    } else {
                        _ = tested.insert(body.inst(value).args[0])
                    }
                }
                _ => {}
            }
        }
    }
    // With no one to ask whether it overflowed, the result of a `with.overflow` call is the plain operation's.
    for sum in sums {
        let pair = body.inst(sum).args[0];
        if !tested.contains(&pair) && flow.class(pair).and_then(|class| selected.get(graph, class)).is_none() {
            spelled.remove(&sum);
        }
    }
    spelled
}

struct Rebuilder<'a> {
    context: Context<'a>,
    body: &'a mut Body,
    cfg: &'a Cfg,
    loops: Loops,
    flow: &'a Dataflow,
    origins: &'a Origins,
    selected: &'a Selected,
    literals: Arena<Id, Option<Value>>,
    /// Where each node was last computed. Blocks come in dominator order, so an earlier place is of no more use.
    computed: Arena<Id, Option<(Value, Block)>>,
    /// The accesses of each anchor, the phis of each basic block, and what a phi has from each predecessor.
    pinned: Map<Value, Vec<Id>>,
    phis: Map<Block, Vec<(Id, Value)>>,
    inputs: Map<(Id, Block), Value>,
    /// The instructions of the current block so far.
    written: Vec<Value>,
    /// New instructions for the end of blocks that are done.
    hoisted: Arena<Block, Vec<Value>>,
    substitution: Substitution,
    has_changed: bool,
}

impl Rebuilder<'_> {
    /// The node that gives an instruction its value, if anything still needs that.
    fn node_of(&self, value: Value) -> Option<Id> {
        let root = self.origins.loop_phis.get(&value).map(|&root| self.flow.roots[root]);
        self.selected.get(&self.flow.graph, root.or_else(|| self.flow.class(value))?)
    }

    /// Finds the places of the accesses, and gives each phi an instruction: an old one of it, or else a new one.
    fn pin(&mut self) {
        let setting = self.flow.graph.setting();
        for (id, node) in self.selected.nodes.iter() {
            match (node.kind, node.anchor) {
                (Kind::Op(Op::Phi), Some(first)) => {
                    let block = setting.available(first).block;
                    if !self.phis.contains_key(&block) {
                        for old in self.body.phis(block) {
                            let is_here = |&id: &Id| {
                                self.selected.nodes[id].kind == node.kind
                                    && self.selected.nodes[id].anchor == node.anchor
                            };
                            self.node_of(old)
                                .filter(is_here)
                                .into_iter()
                                .for_each(|id| _ = self.computed[id].get_or_insert((old, block)));
                        }
                    }
                    let new = Inst::new(Opcode::Phi, []).with_blocks(self.body.inst(first).blocks.clone());
                    let (phi, _) = *self.computed[id]
                        .get_or_insert_with(|| (self.body.create(setting.to_type(node.ty), new), block));
                    self.phis.entry(block).or_default().push((id, phi));
                }
                (Kind::Op(op), Some(anchor)) if op.takes_state() => self.pinned.entry(anchor).or_default().push(id),
                _ => {}
            }
        }
    }

    fn block(&mut self, block: Block, spelled: &Set<Value>) {
        let old = std::mem::take(&mut self.body.blocks[block].insts);
        let mut phis: Vec<Value> = self.phis.get(&block).into_iter().flatten().map(|phi| phi.1).collect();
        phis.sort_unstable();
        self.written = phis;
        for (index, &value) in old.iter().enumerate() {
            if index + 1 == old.len() {
                self.feed_phis(block, value);
            }
            if !self.origins.spellings.contains_key(&value) {
                self.written.push(value);
            }
            let metadata = self.body.inst(value).metadata.location();
            for access in self.pinned.remove(&value).unwrap_or_default() {
                self.value_of(access, block, &metadata);
            }
            if let Some(new) = self.stand_in(value, spelled.contains(&value), block, &metadata) {
                self.substitution.replace(value, new);
            }
        }
        let mut written = std::mem::take(&mut self.written);
        // The phis that stay keep their order, and come first.
        let places: Map<Value, usize> =
            old.iter().copied().take_while(|&it| self.body.inst(it).opcode == Opcode::Phi).zip(0..).collect();
        written.sort_by_key(|it| {
            places.get(it).copied().unwrap_or(old.len() + usize::from(self.body.inst(*it).opcode != Opcode::Phi))
        });
        self.has_changed |= written != old;
        self.body.blocks[block].insts = written;
    }

    /// Has the inputs ready that the phis after a basic block take from it.
    fn feed_phis(&mut self, from: Block, terminator: Value) {
        let metadata = self.body.inst(terminator).metadata.location();
        for to in &self.cfg.successors[from] {
            for (phi, _) in self.phis.get(to).cloned().unwrap_or_default() {
                let edge = self.cfg.predecessors[*to].iter().position(|&own| own == from).expect("edges have two ends");
                let input = self.value_of(self.selected.nodes[phi].args[edge], from, &metadata);
                self.inputs.insert((phi, from), input);
            }
        }
    }

    fn connect_phis(&mut self) {
        for &(id, phi) in self.phis.values().flatten() {
            let inst = self.body.inst_mut(phi);
            let args: Args = inst.blocks.iter().map(|&from| self.inputs[&(id, from)]).collect();
            self.has_changed |= std::mem::replace(&mut inst.args, args) != inst.args;
        }
    }

    /// The value that takes the place of `value`, if anything still needs it.
    fn stand_in(&mut self, value: Value, is_spelled: bool, block: Block, metadata: &Attachments) -> Option<Value> {
        let Some(id) = self.node_of(value) else {
            // A debug record may still mention it.
            let (bits, ty) = (self.flow.graph.facts(self.flow.class(value)?).constant()?, self.body.ty(value).clone());
            return Some(constant_of(self.body, &ty, &[Some(bits)]));
        };
        if self.selected.nodes[id].ty == Ty::MEMORY {
            return None;
        }
        if let Some((known, _)) = self.available(id, block) {
            return Some(known);
        }
        if is_spelled {
            self.written.push(value);
            self.computed[id] = Some((value, block));
            return Some(value);
        }
        let new = self.value_of(id, block, metadata);
        self.body.values[new].name = self.body.values[value].name.clone();
        Some(new)
    }

    /// The value of a node and the block that defines it, if it takes no new instruction in `block`.
    fn available(&self, id: Id, block: Block) -> Option<(Value, Block)> {
        let node = &self.selected.nodes[id];
        match (self.literals[id], node.kind) {
            (Some(literal), _) => Some((literal, self.body.entry())),
            (_, Kind::Leaf) => node.anchor.map(|value| (value, self.flow.graph.setting().available(value).block)),
            _ => self.computed[id].filter(|&(_, home)| self.cfg.dominates(home, block)),
        }
    }

    /// Writes what instructions a node still takes, after those for its operands.
    fn value_of(&mut self, root: Id, block: Block, metadata: &Attachments) -> Value {
        let mut pending = vec![root];
        loop {
            let id = *pending.last().expect("the root is the last to go");
            let (node, nodes) = (&self.selected.nodes[id], &self.selected.nodes);
            if let Some((value, _)) = self.available(id, block) {
                if pending.pop() == Some(root) {
                    return value;
                }
                continue;
            }
            // The stores before a store are at their own anchors, or come before it at this one.
            let operands = || node.args.iter().copied().filter(|&arg| nodes[arg].ty != Ty::MEMORY);
            if let Some(missing) = operands().find(|&arg| self.available(arg, block).is_none()) {
                pending.push(missing);
                continue;
            }
            let (args, homes): (Args, Vec<Block>) = operands().filter_map(|arg| self.available(arg, block)).unzip();
            let value = self.create(node, args, metadata);
            let is_pure = matches!(node.kind, Kind::Op(op) if op.effect() == Effect::Pure && op != Op::Freeze);
            let deepest = homes.into_iter().max_by_key(|&home| self.cfg.preorder(home));
            let deepest = deepest.filter(|_| id != root && is_pure && node.anchor.is_none());
            let home = deepest.map_or(block, |deepest| self.outside_loops(block, deepest));
            if home == block { &mut self.written } else { &mut self.hoisted[home] }.push(value);
            self.computed[id] = Some((value, home));
        }
    }

    /// The instruction for a node. That of an access as it was written is its anchor.
    fn create(&mut self, node: &Node, args: Args, metadata: &Attachments) -> Value {
        let (setting, mut metadata) = (self.flow.graph.setting(), metadata.clone());
        let ty = match (node.kind, node.anchor) {
            (Kind::Op(op), Some(anchor)) if op.takes_state() => {
                if !node.flags.contains(Flags::MADE) {
                    // A load may be needed before the place of its address's instruction.
                    if op == Op::Read {
                        self.body.inst_mut(anchor).args[0] = args[0];
                    }
                    return anchor;
                }
                if self.has_same_bytes(node, anchor) {
                    metadata = metadata::of_same_bytes(self.body.inst(anchor));
                }
                setting.to_type(node.ty)
            }
            (Kind::Instruction(like), anchor) => {
                metadata = anchor.map_or(metadata, |anchor| self.body.inst(anchor).metadata.clone());
                self.body.ty(like).clone()
            }
            _ => setting.to_type(node.ty),
        };
        self.body.create(ty, Inst { metadata, ..instruction(self.body, node, args) })
    }

    /// Whether an access that a rule made has the address and the size of the load or the store that it replaces.
    fn has_same_bytes(&self, node: &Node, anchor: Value) -> bool {
        let (nodes, layout, old) = (&self.selected.nodes, &self.context.module.layout, self.body.inst(anchor));
        let ((address, ty), (old_address, old_value)) = match old.opcode {
            Opcode::Load(_) => ((node.args[0], node.ty), (old.args[0], anchor)),
            Opcode::Store(_) => ((node.args[1], nodes[node.args[2]].ty), (old.args[1], old.args[0])),
            _ => return false,
        };
        self.flow.class(old_address).and_then(|class| self.selected.get(&self.flow.graph, class)) == Some(address)
            && layout.store_size(&ty.to_type()) == layout.store_size(self.body.ty(old_value))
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
