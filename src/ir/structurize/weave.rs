//! Rewires a body's edges to follow its [`Nest`].
//!
//! Items are laid out in the tree's order. A jump to an item that is not next stays open, and carries as cargo the
//! label of its target and the arguments of the target's phis. When an item's turn comes, and all open jumps are bound
//! for it, they are simply connected. Otherwise they meet in a new block, which tests the label and enters the item or
//! passes it by. The end of a loop is treated in the same way. So there are at most two tests for each item.

use std::rc::Rc;

use super::nest::{Item, Nest, item_of};
use super::normalize::{jump, keep_blocks, named_block};
use super::{Allowance, Obstacle};
use crate::ir::{Block, Body, Constant, Inst, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Key, Map, Set, key};

key!(
    /// A place in the cargo. A thread makes one jump at a time, so the phis of different blocks share slots.
    Slot
);

const LABEL: Slot = Slot(0);
const LABEL_TYPE: Type = Type::Int(32);

/// Sorted by slot. A slot that is missing is poison.
type Cargo = Rc<[(Slot, Value)]>;

/// A successor of a terminator that has yet to be set.
struct Edge {
    from: Block,
    side: usize,
    /// Where it is bound, unless only its cargo can tell.
    target: Option<Block>,
    cargo: Cargo,
}

/// The edges that leave what has been laid out of an item.
#[derive(Default)]
struct Open {
    edges: Vec<Edge>,
    /// How many of the original edges they stand for.
    jumps: usize,
}

/// Each takes its operands from [`Weaver::open`], and leaves its result there.
enum Task {
    Enter(Item),
    /// Enters an item by an edge that is the only way in.
    Arm(Item, Edge),
    /// Enters an item with those threads that are bound for it.
    Guard(Item),
    /// The same for one of the roots of an irreducible loop, for which threads from an earlier round may be bound.
    Dispatch(Item),
    Merge,
    /// Ends a loop that starts at this block.
    Close(Item, Block),
}

struct Weaver<'a> {
    body: &'a mut Body,
    nest: &'a Nest,
    allowance: &'a mut Allowance,
    slot_types: Arena<Slot, Type>,
    /// The phis that take their arguments from the cargo.
    phis: Map<Block, Vec<(Slot, Value)>>,
    /// The phi arguments of each original edge.
    arguments: Map<(Block, Block), Vec<(Slot, Value)>>,
    tasks: Vec<Task>,
    open: Vec<Open>,
    layout: Vec<Block>,
}

/// The body must be normalized. Afterwards, a definition may no longer dominate its uses.
pub(super) fn weave(body: &mut Body, nest: &Nest, allowance: &mut Allowance) -> Result<(), Obstacle> {
    let (block_count, first_new) = (body.blocks.len(), Value::new(body.values.len()));
    let mut weaver = Weaver {
        tasks: vec![Task::Enter(item_of(body.entry()))],
        body,
        nest,
        allowance,
        slot_types: [LABEL_TYPE].into_iter().collect(),
        phis: Map::default(),
        arguments: Map::default(),
        open: vec![Open::default()],
        layout: Vec::new(),
    };
    weaver.detach_phis();
    while let Some(task) = weaver.tasks.pop() {
        weaver.run(task)?;
    }
    let layout = weaver.layout;
    if layout.len() > block_count {
        drop_unused_phis(body, first_new);
        keep_blocks(body, &layout);
    }
    Ok(())
}

impl Weaver<'_> {
    /// Gives each phi a slot, and moves its arguments to the edges.
    fn detach_phis(&mut self) {
        let mut slots = Map::default();
        for block in self.body.blocks.keys() {
            let mut counts = Map::<Type, usize>::default();
            for phi in self.body.phis(block).collect::<Vec<_>>() {
                let ty = self.body.ty(phi).clone();
                let count = counts.entry(ty.clone()).or_default();
                *count += 1;
                let slot = *slots.entry((ty.clone(), *count)).or_insert_with(|| self.slot_types.push(ty));
                self.phis.entry(block).or_default().push((slot, phi));
                let inst = self.body.inst_mut(phi);
                for (arg, from) in inst.args.drain(..).zip(inst.blocks.drain(..)) {
                    self.arguments.entry((from, block)).or_default().push((slot, arg));
                }
            }
        }
    }

    fn pop(&mut self) -> Open {
        self.open.pop().expect("each task finds its operands")
    }

    fn run(&mut self, task: Task) -> Result<(), Obstacle> {
        let nest = self.nest;
        match task {
            Task::Enter(item) if nest.items[item].roots.is_empty() => self.enter_block(item)?,
            Task::Enter(item) => self.enter_loop(item)?,
            Task::Arm(item, edge) => {
                self.open.push(Open { edges: vec![edge], jumps: 1 });
                self.tasks.extend([Task::Merge, Task::Enter(item)]);
            }
            Task::Guard(item) if self.open.last().is_some_and(|open| open.jumps == nest.items[item].entries) => {
                self.tasks.push(Task::Enter(item));
            }
            Task::Guard(item) | Task::Dispatch(item) => {
                let Open { edges, jumps } = self.pop();
                let [taken, passed] = self.fork(edges, item, "guard")?;
                let entries = if matches!(task, Task::Guard(_)) { nest.items[item].entries } else { 0 };
                self.open.push(Open { edges: vec![passed], jumps: jumps - entries });
                self.tasks.push(Task::Arm(item, taken));
            }
            Task::Merge => {
                let mut both = [self.pop(), self.pop()];
                // Moving the shorter list keeps a deep nest from taking quadratic time.
                both.sort_by_key(|open| open.edges.len());
                let [short, mut long] = both;
                long.edges.extend(short.edges);
                self.open.push(Open { edges: long.edges, jumps: long.jumps + short.jumps });
            }
            Task::Close(item, head) => self.close_loop(item, head)?,
        }
        Ok(())
    }

    fn enter_block(&mut self, item: Item) -> Result<(), Obstacle> {
        let items = &self.nest.items;
        let block = items[item].headers[0];
        let edges = self.pop().edges;
        self.connect(&edges, block)?;
        self.layout.push(block);
        let (arms, joins): (Vec<Item>, _) = items[item].children.iter().partition(|&&child| items[child].entries == 1);
        self.tasks.extend(joins.into_iter().rev().map(Task::Guard));
        let mut open = Open::default();
        for side in (0..self.body.successors(block).len()).rev() {
            // No edge leads to the entry, so it marks a successor as not set.
            let target = std::mem::take(&mut self.body.inst_mut(self.body.terminator(block)).blocks[side]);
            let mut cargo = self.arguments.remove(&(block, target)).unwrap_or_default();
            cargo.push((LABEL, self.number(self.nest.labels[target])));
            cargo.sort_unstable();
            let edge = Edge { from: block, side, target: Some(target), cargo: cargo.into() };
            match arms.iter().find(|&&arm| items[arm].headers[0] == target) {
                Some(&arm) => self.tasks.push(Task::Arm(arm, edge)),
                None => open.edges.push(edge),
            }
        }
        self.open.push(Open { jumps: open.edges.len(), ..open });
        Ok(())
    }

    fn enter_loop(&mut self, item: Item) -> Result<(), Obstacle> {
        let data = &self.nest.items[item];
        self.tasks.extend(data.children.iter().rev().map(|&child| Task::Guard(child)));
        if let [root] = data.roots[..] {
            self.tasks.extend([Task::Close(item, data.headers[0]), Task::Enter(root)]);
            return Ok(());
        }
        // An irreducible loop gets one new header, which takes in the cargo for all of the old ones.
        let head = named_block(self.body, "head");
        let wanted = data.headers.iter().filter_map(|header| self.phis.get(header)).flatten();
        let mut slots: Vec<_> = wanted.map(|&(slot, _)| slot).chain([LABEL]).collect();
        slots.sort_unstable();
        slots.dedup();
        let phi = |slot| (slot, self.body.append(head, self.slot_types[slot].clone(), Inst::new(Opcode::Phi, [])));
        let phis: Vec<_> = slots.into_iter().map(phi).collect();
        let edge = Edge { from: head, side: 0, target: None, cargo: phis[..].into() };
        self.phis.insert(head, phis);
        jump(self.body, head, Block::default());
        let edges = self.pop().edges;
        self.connect(&edges, head)?;
        self.layout.push(head);
        self.open.push(Open { edges: vec![edge], jumps: 0 });
        self.tasks.push(Task::Close(item, head));
        self.tasks.extend(data.roots.iter().rev().map(|&root| Task::Dispatch(root)));
        Ok(())
    }

    fn close_loop(&mut self, item: Item, head: Block) -> Result<(), Obstacle> {
        let Open { mut edges, jumps } = self.pop();
        let jumps = jumps - self.nest.items[item].latches;
        let known_exit = edges.iter().position(|edge| edge.target.is_some_and(|target| !self.enters(target, item)));
        let exit = match (jumps, known_exit) {
            (0, _) => None,
            (1, Some(index)) => Some(edges.remove(index)),
            _ => {
                let [again, exit] = self.fork(edges, item, "latch")?;
                edges = vec![again];
                Some(exit)
            }
        };
        self.open.push(Open { edges: exit.into_iter().collect(), jumps });
        self.connect(&edges, head)
    }

    fn enters(&self, block: Block, item: Item) -> bool {
        let headers = &self.nest.items[item].headers;
        self.nest.labels[block].wrapping_sub(self.nest.labels[headers[0]]) < headers.len() as u32
    }

    fn number(&mut self, number: u32) -> Value {
        self.body.constant(LABEL_TYPE, Constant::Bits(number.into()))
    }

    /// Points `edges` at `block`, and returns the block that each arrives from.
    fn attach(&mut self, edges: &[Edge], block: Block) -> Vec<Block> {
        let attach = |edge: &Edge| {
            let (mut from, mut to) = (edge.from, block);
            // A phi cannot tell apart two edges from one block.
            if self.body.successors(from).contains(&block) {
                to = named_block(self.body, "edge");
                jump(self.body, to, block);
                self.layout.push(to);
                from = to;
            }
            self.body.inst_mut(self.body.terminator(edge.from)).blocks[edge.side] = to;
            from
        };
        edges.iter().map(attach).collect()
    }

    fn unload(&mut self, edges: &[Edge], slot: Slot) -> Result<Vec<Value>, Obstacle> {
        self.allowance.spend(edges.len())?;
        let poison = self.body.constant(self.slot_types[slot].clone(), Constant::Poison);
        let find = |cargo: &Cargo| cargo.binary_search_by_key(&slot, |&(slot, _)| slot).map(|index| cargo[index].1);
        Ok(edges.iter().map(|edge| find(&edge.cargo).unwrap_or(poison)).collect())
    }

    /// Ends `edges` at a block that all their threads are bound for.
    fn connect(&mut self, edges: &[Edge], block: Block) -> Result<(), Obstacle> {
        let sources = self.attach(edges, block);
        for (slot, phi) in self.phis.get(&block).cloned().unwrap_or_default() {
            let args = self.unload(edges, slot)?;
            let inst = self.body.inst_mut(phi);
            inst.args.extend(args);
            inst.blocks.extend_from_slice(&sources);
        }
        Ok(())
    }

    /// Joins `edges` in a new block. Returns its edge for the threads that are bound for `item`, and that for the rest.
    fn fork(&mut self, edges: Vec<Edge>, item: Item, name: &str) -> Result<[Edge; 2], Obstacle> {
        let block = named_block(self.body, name);
        let sources = self.attach(&edges, block);
        self.layout.push(block);
        let phi = |args: Vec<Value>| Inst::new(Opcode::Phi, args).with_blocks(sources.iter().copied());

        let mut loads: Vec<_> = edges.iter().flat_map(|edge| edge.cargo.iter().copied()).collect();
        self.allowance.spend(loads.len())?;
        loads.sort_unstable();
        let mut cargo = Vec::new();
        for loads in loads.chunk_by(|one, other| one.0 == other.0) {
            // A lone value needs a phi only if it does not dominate its use, and that is for the repair to find.
            let (slot, mut value) = loads[0];
            if loads[loads.len() - 1].1 != value {
                let args = self.unload(&edges, slot)?;
                value = self.body.append(block, self.slot_types[slot].clone(), phi(args));
            }
            cargo.push((slot, value));
        }

        let known = edges.iter().map(|edge| edge.target.map(|target| self.enters(target, item)));
        let condition = match known.collect::<Option<Vec<_>>>() {
            Some(known) => {
                let args =
                    known.into_iter().map(|enters| self.body.constant(Type::BOOL, Constant::Bits(enters.into())));
                let inst = phi(args.collect());
                self.body.append(block, Type::BOOL, inst)
            }
            None => self.test(block, cargo[LABEL.index()].1, item),
        };
        self.body.append(block, Type::Void, Inst::new(Opcode::Branch, [condition]).with_blocks([Block::default(); 2]));
        let cargo = Cargo::from(cargo);
        Ok([0, 1].map(|side| Edge { from: block, side, target: None, cargo: cargo.clone() }))
    }

    /// Appends the code of [`Self::enters`].
    fn test(&mut self, block: Block, label: Value, item: Item) -> Value {
        let headers = &self.nest.items[item].headers;
        let first = self.number(self.nest.labels[headers[0]]);
        if headers.len() == 1 {
            return self.body.append(block, Type::BOOL, Inst::new(Opcode::Op(Op::Eq), [label, first]));
        }
        let count = self.number(headers.len() as u32);
        let offset = self.body.append(block, LABEL_TYPE, Inst::new(Opcode::Op(Op::Sub), [label, first]));
        self.body.append(block, Type::BOOL, Inst::new(Opcode::Op(Op::ULt), [offset, count]))
    }
}

/// Drops the phis from `first_new` on that carry cargo which nobody unloads.
fn drop_unused_phis(body: &mut Body, first_new: Value) {
    let is_new_phi =
        |value: Value| value >= first_new && body.as_inst(value).is_some_and(|inst| inst.opcode == Opcode::Phi);
    let (mut pending, mut unused) = (Vec::new(), Set::default());
    for &value in body.blocks.values().flat_map(|block| &block.insts) {
        if is_new_phi(value) { _ = unused.insert(value) } else { pending.push(value) }
    }
    while let Some(value) = pending.pop() {
        pending.extend(body.inst(value).args.iter().filter(|&arg| unused.remove(arg)));
    }
    body.blocks.values_mut().for_each(|block| block.insts.retain(|value| !unused.contains(value)));
}
