//! States the skeleton's instructions as nodes for patterns to match, and notes where the input computed each class.

use smallvec::SmallVec;

use super::candidates::Scope;
use super::{Context, Origin};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Flags, Op, Opcode, Value};
use crate::rewrite::dataflow::{Dataflow, GraphBuilder};
use crate::rewrite::egraph::Frozen;
use crate::rewrite::node::Position;
use crate::rewrite::node::{Address, Id, Kind, Node, Scalar, Terms, Ty};
use crate::support::arena::Map;

pub(super) struct Skeleton {
    /// The instructions that a pattern has to cover. Jumps, returns and `unreachable` need none.
    pub nodes: Map<Value, Node>,
    /// A class with no type, which stands for the result of an instruction that has none.
    pub void: Id,
    /// Each plain store with its e-class, in order, if the target has an instruction that does more besides.
    pub stores: Vec<(Value, Id)>,
}

impl Skeleton {
    /// Adds what the skeleton needs to the graph.
    pub fn new(context: &Context<'_>, flow: &mut Dataflow) -> Self {
        let body = &context.legal.body;
        let mut nodes = Map::default();
        for value in flow.skeleton.values().flatten().copied().collect::<Vec<_>>() {
            let inst = body.inst(value);
            let mut args: SmallVec<[Id; 4]> = inst.args.iter().filter_map(|&arg| flow.class(arg)).collect();
            let op = match &inst.opcode {
                &Opcode::Op(op) => op,
                Opcode::Load(_) => Op::Load,
                Opcode::Store(_) => {
                    args.swap(0, 1);
                    Op::Store
                }
                Opcode::ArgumentArea(_) => Op::StackPointer,
                Opcode::Branch => Op::Branch,
                Opcode::IndirectBr => Op::JumpTo,
                Opcode::JumpTable => {
                    args[0] = table_entry(flow, value, args[0]);
                    Op::JumpTo
                }
                Opcode::MachineCall(call) if call.assembly.is_some() => Op::Assembly,
                Opcode::MachineCall(call) if call.tail => Op::TailCall,
                Opcode::MachineCall(_) => Op::Call,
                _ => continue,
            };
            nodes.insert(value, Node::op(op, inst.flags, Ty::of(body.ty(value)), args.into_iter().take(op.arity())));
        }
        let graph = &mut flow.graph;
        let has_joints = !context.target.rooted_at(Some(Op::Also), Ty::OPAQUE).is_empty();
        let is_plain =
            |value: &Value| has_joints && matches!(&body.inst(*value).opcode, Opcode::Store(it) if it.is_plain());
        let stores = flow.skeleton.values().flatten().copied().filter(is_plain);
        let stores = stores.map(|store| (store, graph.add(nodes[&store].clone().anchored(store)))).collect();
        for class in graph.classes().collect::<Vec<_>>() {
            let steps = graph.nodes(class).iter().filter(|node| node.kind == Kind::Op(Op::AddRec));
            for next in steps.map(|node| increment(class, node)).collect::<SmallVec<[Node; 1]>>() {
                graph.add(next);
            }
            if graph.nodes(class).iter().any(|node| node.kind == Kind::Poison) {
                let zero = graph.constant(graph.facts(class).ty, 0);
                graph.refine(class, zero);
            }
        }
        Self { nodes, stores, void: graph.add(Node::new(Kind::Leaf, Ty::OPAQUE)) }
    }
}

/// The next value of an add recurrence.
pub(super) fn increment(class: Id, recurrence: &Node) -> Node {
    Node::op(Op::Add, Flags::empty(), recurrence.ty, [class, recurrence.args[1]])
}

/// The address that a jump table has at `index`. An entry is the 32-bit distance from the table to its block.
fn table_entry(flow: &mut Dataflow, jump: Value, index: Id) -> Id {
    // The entry is read just before the jump, which is the load's anchor.
    let graph = &mut flow.graph;
    let after = graph.setting().available(jump);
    graph.setting_mut().make_available(jump, Position { epoch: after.epoch - 1, ..after });
    let (word, entry) = (graph.facts(index).ty, Ty::scalar(Scalar::Int(32)));
    let op = |op, ty, args: &[Id]| Node::op(op, Flags::empty(), ty, args.iter().copied());
    let table = graph.add(Node::new(Kind::Address(Address::Table(jump)), word));
    let two = graph.constant(word, 2);
    let offset = graph.add(op(Op::Shl, word, &[index, two]));
    let address = graph.add(op(Op::Add, word, &[table, offset]));
    let distance = graph.add(op(Op::Load, entry, &[address]).anchored(jump));
    let distance = if word == entry { distance } else { graph.add(op(Op::SExt, word, &[distance])) };
    graph.add(op(Op::Add, word, &[table, distance]))
}

/// How the input computed and used a class.
#[derive(Clone, Default)]
pub(super) struct Usage {
    /// In the order of the basic blocks, or if they are many, in the dominator tree's preorder.
    origins: SmallVec<[Origin; 1]>,
    /// The blocks of the origins that no other dominates, in preorder. Placement computes it anew below each.
    tops: SmallVec<[Block; 2]>,
    pub readers: Readers,
    pub feeds_phi: bool,
    /// Its last two users, in the order of the basic blocks, each with its own e-class.
    pub last_users: [Option<(Position, Option<Id>)>; 2],
    /// A loop's next iteration waits for it.
    pub is_carried: bool,
    /// For a select, the probability of its less likely arm, if that is known.
    pub rarity: Option<f32>,
    /// The skeleton defines it.
    pub is_leaf: bool,
    /// It is a constant away from another e-class.
    pub is_offset: bool,
    /// It is a number or an address that is settled before the program runs.
    pub is_literal: bool,
    /// It is computed in the basic block of its readers, which are all at one position, and cannot leave a loop.
    pub stays: bool,
    /// It stays, and is a sum that has one use and no other form.
    pub is_private_sum: bool,
    uses: u32,
}

const FEW_ORIGINS: usize = 16;

impl Usage {
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// Those that bear on an instruction for a need in this scope. Each instruction keeps a copy.
    pub fn origins_in(&self, scope: Scope, cfg: &Cfg) -> &[Origin] {
        let (block, most) = match scope {
            Scope::Below(block) if self.origins.len() > FEW_ORIGINS => (block, usize::MAX),
            Scope::Block(block) | Scope::Copies(block) if self.origins.len() > FEW_ORIGINS => (block, FEW_ORIGINS),
            _ => return &self.origins,
        };
        let (first, end) = cfg.dominated(block);
        let [start, end] = [first, end].map(|at| self.origins.partition_point(|it| cfg.preorder(it.0) < at));
        &self.origins[start..end.min(start.saturating_add(most))]
    }

    /// Whether the input computed the class on several paths.
    pub fn is_repeated(&self) -> bool {
        self.tops.len() > 1
    }

    /// Where the input first computed the class on the way to `block`.
    pub fn origin_above(&self, block: Block, cfg: &Cfg) -> Option<Block> {
        cfg.dominator_among(&self.tops, block)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Readers {
    #[default]
    None,
    AllAt(Position),
    Scattered,
}

/// For each class, by its index.
pub(super) fn usage(context: &Context<'_>, flow: &Dataflow, graph: &Frozen<'_>) -> Vec<Usage> {
    let body = &context.legal.body;
    let mut usage = vec![Usage::default(); flow.graph.ids()];
    for &block in &context.cfg.order {
        let mut here = Position::start(block);
        for (index, &value) in body.blocks[block].insts.iter().enumerate() {
            let inst = body.inst(value);
            for class in inst.args.iter().filter_map(|&arg| flow.class(arg)) {
                usage[usize::from(class)].uses += 1;
                usage[usize::from(class)].feeds_phi |= inst.opcode == Opcode::Phi;
                let last = &mut usage[usize::from(class)].last_users;
                *last = [last[1], Some((here, flow.class(value)))];
                let readers = &mut usage[usize::from(class)].readers;
                let is_together = inst.opcode != Opcode::Phi && [Readers::None, Readers::AllAt(here)].contains(readers);
                *readers = if is_together { Readers::AllAt(here) } else { Readers::Scattered };
            }
            if let Some(class) = flow.class(value) {
                let usage = &mut usage[usize::from(class)];
                usage.origins.push((block, index as u32));
                usage.is_carried |= context.carried.contains(&value);
                usage.rarity = usage.rarity.or(context.legal.rarities.get(&value).copied());
            }
            here.epoch += u32::from(flow.skeleton[block].get(here.epoch as usize) == Some(&value));
        }
    }
    let has = |class, is_wanted: fn(Kind) -> bool| graph.nodes(class).iter().any(|node| is_wanted(node.kind));
    let is_settled = |class| has(class, |kind| matches!(kind, Kind::Constant(_) | Kind::Vector | Kind::Address(_)));
    for (class, usage) in (0..).map(Id::from).zip(&mut usage) {
        let mut sums = graph.nodes(class).iter().filter(|node| node.kind == Kind::Op(Op::Add));
        let base = sums.find(|sum| graph.facts(sum.args[1]).constant().is_some()).map(|sum| sum.args[0]);
        (usage.is_leaf, usage.is_offset) = (has(class, |kind| kind == Kind::Leaf), base.is_some());
        usage.is_literal = is_settled(class) || base.is_some_and(is_settled);
        if let Readers::AllAt(Position { block, .. }) = usage.readers {
            usage.stays = usage.origins.iter().all(|origin| origin.0 == block)
                && !context.is_invariant(graph.earliest(class).block, block)
                && !usage.is_leaf
                && graph.refinements(class).is_empty();
        }
        let is_sum = matches!(graph.nodes(class), [only] if only.kind == Kind::Op(Op::Add));
        usage.is_private_sum = usage.stays && usage.uses == 1 && is_sum;
        if usage.origins.len() > FEW_ORIGINS {
            usage.origins.sort_by_key(|origin| context.cfg.preorder(origin.0));
        }
        usage.tops = context.cfg.topmost(usage.origins.iter().map(|origin| origin.0));
    }
    usage
}
