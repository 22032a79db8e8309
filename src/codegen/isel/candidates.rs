//! States selection as an extraction problem: a need for each e-class in each form, and a candidate for each tile.

use smallvec::SmallVec;

use super::cost::siblings;
use super::skeleton::{Readers, Skeleton, Usage};
use super::tiler::Tiler;
use super::tiles::{Tile, Tiles, Wanted};
use super::{Context, Pin};
use crate::ir::{Block, Constant, Op, Opcode, Value};
use crate::rewrite::cost::CostModel;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::Frozen;
use crate::rewrite::extract::{Access, Choice, Need, Problem};
use crate::rewrite::node::Position;
use crate::rewrite::node::summary::Kinds;
use crate::rewrite::node::{Id, Kind, Node, Terms, Ty};
use crate::support::arena::{Arena, Key, Map};
use crate::target::{FormId, InstructionId};

/// Who shares a need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Function,
    /// What the input computed on several paths is computed on each, so each pays for it.
    Below(Block),
    /// Glue and constants are made anew in each block.
    Block(Block),
    /// A constant for a call or a phi goes straight to where it is wanted, and serves no other user.
    Copies(Block),
}

/// What a candidate stands for.
pub(super) enum Candidate {
    Tile(InstructionId, Tile, Pin),
    /// The candidate's one operand, as it is.
    Same,
    /// A value that the skeleton defines.
    Leaf(Value),
    /// An induction variable for this add recurrence. Its operands are the phi and the increment.
    Recurrence(Box<Node>),
    /// The phi of an induction variable, in this loop header. Its operand is the start.
    Phi(Block),
    /// The first or the second thing that the instruction of its first operand does.
    Joined(usize),
    /// No instruction: it only costs, or rules another candidate out.
    Note(&'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Class(Wanted),
    Effect(Value),
    /// The next value of an induction variable, from its phi.
    Increment(Wanted),
    /// What several candidates have in common, with the e-class that it is about and its name.
    Part(Option<Id>, &'static str),
}

pub(super) struct NeedInfo {
    pub subject: Subject,
    /// One for each of the need's candidates.
    pub candidates: Vec<Candidate>,
    /// The provisional placement, which weighs its cost.
    pub home: Block,
    pub scope: Scope,
    pub readers: Readers,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub problem: Problem,
    pub needs: Arena<Need, NeedInfo>,
    pub by_class: Map<(Wanted, Scope), Need>,
    pub effects: Map<Value, Need>,
    /// The need for a value that a block's skeleton wants in any register.
    pub in_register: Map<(Value, Block), Need>,
    /// For a phi that may be kept in a form that promises more, the need whose operands are its inputs.
    pub inputs: Map<Value, Need>,
    /// For the phi of each induction variable, the needs that give its next value.
    pub increments: Map<Need, SmallVec<[Need; 1]>>,
    /// For the need of an instruction that does two things, their e-classes and the stores among them.
    pub joints: Map<Need, [(Id, Option<Value>); 2]>,
    pub tiles: Tiles,
    /// A limit on e-matching has left out some candidates, so the best solution need not be the best cover.
    pub is_cut_short: bool,
}

/// A tile's instruction, its place, and what it costs there.
struct Priced {
    id: InstructionId,
    pin: Pin,
    home: Block,
    cost: f64,
}

pub(super) struct Builder<'a> {
    pub context: &'a Context<'a>,
    pub flow: &'a Dataflow,
    pub usage: &'a [Usage],
    /// The flow's, for quicker access.
    pub graph: &'a Frozen<'a>,
    pub tiler: Tiler<'a>,
    pub model: Option<&'a dyn CostModel>,
    pub found: Candidates,
    /// The needs up to here have their candidates.
    finished: usize,
    accesses: Map<Value, Access>,
    /// For an access in a loop, about how many in its basic block have an address that is a constant away.
    pub siblings: Map<Value, u32>,
    /// For an e-class that only rules have made, the latest needs for it.
    made: Map<Wanted, SmallVec<[Need; 1]>>,
    /// The phi for each add recurrence that is offered.
    pub phis: Map<(Id, Node), Need>,
    /// For each increment, its add recurrence and its phi.
    pub variables: Map<Need, (Id, Need)>,
    /// For a phi of the input, each form that it is wanted in, with the need that stands for the promise.
    pub promises: Map<Value, SmallVec<[(FormId, Need); 1]>>,
    /// The promises whose inputs have no needs yet.
    pub unfinished: Vec<(Value, FormId)>,
    /// Where needs are used by something other than a tile.
    pub deadlines: Vec<(Need, Position)>,
    /// The tiles that are being added take this e-class from that need.
    pub substitute: Option<(Wanted, Need)>,
    /// The operations that the function has.
    operations: Kinds,
    /// Empty between uses.
    priced: Vec<(Priced, Tile)>,
}

/// With how many earlier needs for an e-class that only rules have made a new user may share.
const RECENT: usize = 4;

impl<'a> Builder<'a> {
    pub fn build(
        context: &'a Context<'a>,
        (flow, frozen): (&'a Dataflow, &'a Frozen<'a>),
        skeleton: &Skeleton,
        usage: &'a [Usage],
        model: Option<&'a dyn CostModel>,
        keeps_nodes: bool,
    ) -> Candidates {
        let (found, finished, accesses, made, phis, variables, promises, unfinished, deadlines, substitute, priced) =
            Default::default();
        let mut builder = Self {
            context,
            flow,
            usage,
            graph: frozen,
            tiler: Tiler::new(frozen, context.target, usage, keeps_nodes, model.is_some()),
            model,
            found,
            finished,
            accesses,
            siblings: siblings(context),
            made,
            phis,
            variables,
            promises,
            unfinished,
            deadlines,
            substitute,
            operations: (0..frozen.ids())
                .flat_map(|id| frozen.nodes(id.into()))
                .fold(0, |all, node| all | node.kinds()),
            priced,
        };
        let mut tiles = Vec::new();
        for &block in &context.cfg.order {
            for (epoch, &value) in flow.skeleton[block].iter().enumerate() {
                builder.effect(value, Position { block, epoch: epoch as u32 }, skeleton, &mut tiles);
                // Each root's operands are finished before the next root, while the graph around them is in the cache.
                builder.finish(&mut tiles);
            }
        }
        builder.add_inputs(&mut tiles);
        builder.add_joints(skeleton, &mut tiles);
        builder.share_between_forms();
        builder.share_flags();
        builder.share_twins();
        builder.found.is_cut_short = builder.tiler.is_cut_short || flow.graph.has_hidden_refinements();
        builder.found.tiles = builder.tiler.tiles;
        builder.found
    }

    /// Finds the candidates of each need that has none yet.
    pub fn finish(&mut self, tiles: &mut Vec<(InstructionId, Tile)>) {
        while self.finished < self.found.needs.len() {
            self.finished += 1;
            self.class(Need::new(self.finished - 1), tiles);
        }
    }

    /// The need for what a basic block's skeleton takes in a register at this position.
    pub fn copied(&mut self, wanted: Wanted, at: Position) -> Need {
        let need = self.scoped_need(wanted, Scope::Copies(at.block), at.block, Readers::Scattered);
        self.deadlines.push((need, at));
        need
    }

    pub fn access(&mut self, value: Value) -> Access {
        let problem = &mut self.found.problem;
        *self.accesses.entry(value).or_insert_with(|| problem.add_access())
    }

    fn effect(&mut self, value: Value, at: Position, skeleton: &Skeleton, tiles: &mut Vec<(InstructionId, Tile)>) {
        let (context, flow) = (self.context, self.flow);
        for (arg, phi) in register_args(context, value, at.block) {
            let Some(class) = flow.class(arg).filter(|_| !is_undefined(context, arg)) else { continue };
            let need = self.copied((class, self.plain_form(class)), at);
            self.found.in_register.insert((arg, at.block), need);
            if !phi.is_some_and(|phi| self.may_promise(phi)) {
                self.found.problem.roots.push(need);
            }
        }
        if let Some(node) = skeleton.nodes.get(&value) {
            let need = self.add_need(Subject::Effect(value), Scope::Block(at.block), at.block, Readers::AllAt(at));
            self.found.effects.insert(value, need);
            self.found.problem.roots.push(need);
            self.tiler.effect(flow.class(value).unwrap_or(skeleton.void), node, tiles);
            self.add_tiles(need, tiles, |builder, tile| {
                let pin = builder.pin(tile, at).filter(|&pin| !matches!(pin, Pin::At(load) if load != at));
                pin.map(|_| Pin::Skeleton(at.block))
            });
        }
    }

    fn class(&mut self, need: Need, tiles: &mut Vec<(InstructionId, Tile)>) {
        let NeedInfo { subject: Subject::Class(wanted @ (class, form)), home, readers, .. } = self.found.needs[need]
        else {
            return;
        };
        let (graph, target, cfg) = (self.graph, self.context.target, &self.context.cfg);
        let earliest = self.graph.earliest(class);
        let plain = self.plain_form(class);
        let is_plain = form == plain || target.forms[form].mask_bits.is_some();
        for node in graph.nodes(class) {
            match (node.kind, node.anchor) {
                (Kind::Op(Op::Add), _) => self.offer_increments(need, form, node),
                _ if !is_plain => {}
                (Kind::Op(Op::AddRec), _) => self.offer_recurrence(need, class, node),
                (Kind::Leaf, Some(value)) => return self.add_choice(need, Choice::default(), Candidate::Leaf(value)),
                // A register holds one value, and promises nothing about the bits above it.
                (Kind::Op(Op::Freeze), _)
                    if target.takes_any_bits(node.ty) && self.graph.earliest(node.args[0]).reaches(earliest, cfg) =>
                {
                    let operand = self.need((graph.find(node.args[0]), form), home, readers);
                    self.add_same(need, operand);
                }
                _ => {}
            }
        }
        for finer in self.flow.graph.finer(class) {
            if self.graph.earliest(finer).reaches(earliest, cfg) {
                let operand = self.need((finer, form), home, readers);
                self.add_same(need, operand);
            }
        }
        self.tiler.class(wanted, tiles);
        let pin = |builder: &Self, tile: &Tile| match builder.pin(tile, earliest)? {
            // Glue that is read far from the load would have to be copied, since the load cannot be repeated.
            pin @ Pin::At(load) if target.glue_of(form).is_some() => (readers == Readers::AllAt(load)).then_some(pin),
            pin => (!builder.tiler.tiles.operands(tile).contains(&wanted)).then_some(pin),
        };
        // A promise can be broken off only if an instruction will make up for it.
        let converts = |tile| self.tiler.tiles.operands(tile) == [(class, plain)] && pin(self, tile).is_some();
        let is_convertible = self.usage[usize::from(class)].is_leaf && tiles.iter().any(|(_, tile)| converts(tile));
        self.add_tiles(need, tiles, pin);
        let leaves = graph.nodes(class).iter().filter(|node| is_convertible && node.kind == Kind::Leaf);
        leaves.filter_map(|leaf| leaf.anchor).for_each(|value| self.offer_promise(need, value, form));
    }

    /// Where a tile has to run, if there is a place that has all that it needs and that reaches `latest`.
    fn pin(&self, tile: &Tile, latest: Position) -> Option<Pin> {
        let (setting, cfg) = (self.graph.setting(), &self.context.cfg);
        let tiles = &self.tiler.tiles;
        let mut loads = tiles.loads(tile).map(|load| setting.available(load));
        let load = loads.next();
        let deadline = load.unwrap_or(latest);
        let guards = tiles.anchors(tile).iter().map(|&(_, anchor)| setting.available(anchor));
        let operands = tiles.operands(tile).iter().map(|&(class, _)| self.graph.earliest(class));
        let is_ready = guards.clone().chain(operands).all(|position| position.reaches(deadline, cfg));
        (is_ready && deadline.reaches(latest, cfg) && loads.all(|other| other == deadline)).then(|| match load {
            Some(load) => Pin::At(load),
            None if tiles.anchors(tile).is_empty() && tiles.operands(tile).is_empty() => Pin::Constant,
            None => Pin::After(guards.max_by_key(|position| position.rank(cfg)).unwrap_or_default()),
        })
    }

    /// Prices the tiles where they would run, and adds those that no other dominates at those prices. One without a
    /// `pin` has no place.
    pub fn add_tiles(
        &mut self,
        need: Need,
        tiles: &mut Vec<(InstructionId, Tile)>,
        pin: impl Fn(&Self, &Tile) -> Option<Pin>,
    ) {
        // A text can tell the unwind table of its own pushes only where that counts from the stack pointer.
        if self.context.has_frame_pointer {
            tiles.retain(|(id, _)| self.context.target.instructions[*id].entry.text.unwind.is_empty());
        }
        let mut priced = std::mem::take(&mut self.priced);
        priced.extend(tiles.drain(..).filter_map(|(id, tile)| {
            let pin = pin(self, &tile)?;
            let home = if let Pin::At(load) = pin { load.block } else { self.found.needs[need].home };
            Some((Priced { id, pin, home, cost: self.cost(need, id, &tile, home) }, tile))
        }));
        let instructions = &self.context.target.instructions;
        self.tiler.tiles.prune(&mut priced, |a, b| {
            a.0.cost <= b.0.cost && instructions[a.0.id].also_serves(&instructions[b.0.id], self.operations)
        });
        self.found.problem.needs[need].reserve_exact(priced.len());
        self.found.needs[need].candidates.reserve_exact(priced.len());
        priced.drain(..).for_each(|(priced, tile)| self.add_tile(need, priced, tile));
        self.priced = priced;
    }

    fn add_tile(&mut self, need: Need, Priced { id, pin, home, cost }: Priced, tile: Tile) {
        let NeedInfo { subject, readers, .. } = self.found.needs[need];
        let described = &self.context.target.instructions[id];
        let mut choice = Choice { cost, ..Choice::default() };
        for at in 0..self.tiler.tiles.operands(&tile).len() {
            choice.operands.push(self.need(self.tiler.tiles.operands(&tile)[at], home, readers));
        }
        let is_load = matches!(subject, Subject::Class(_)) && described.entry.pattern.root.op() == Some(Op::Load);
        for (index, load) in self.tiler.tiles.loads(&tile).enumerate() {
            let access = *self.accesses.entry(load).or_insert_with(|| self.found.problem.add_access());
            if is_load && index == 0 { choice.owns = Some(access) } else { choice.folds.push(access) }
        }
        self.add_choice(need, choice, Candidate::Tile(id, tile, pin));
    }

    pub fn add_same(&mut self, need: Need, operand: Need) {
        self.add_choice(need, Choice { operands: smallvec::smallvec![operand], ..Choice::default() }, Candidate::Same);
    }

    pub fn add_choice(&mut self, need: Need, choice: Choice, candidate: Candidate) {
        self.found.problem.needs[need].push(choice);
        self.found.needs[need].candidates.push(candidate);
    }

    /// The need for an e-class, which a user in `block` has. An e-class that rules made takes after its first user.
    pub fn need(&mut self, wanted: Wanted, block: Block, readers: Readers) -> Need {
        match self.substitute {
            Some((replaced, need)) if replaced == wanted => need,
            _ => self.scoped_need(wanted, Scope::Block(block), block, readers),
        }
    }

    /// Glue and constants are needed anew in each block.
    pub fn is_local(&self, (class, form): Wanted) -> bool {
        self.context.target.glue_of(form).is_some() || self.usage[usize::from(class)].is_literal
    }

    /// `scope` holds if the e-class is local.
    fn scoped_need(&mut self, wanted @ (class, _): Wanted, scope: Scope, block: Block, readers: Readers) -> Need {
        let (context, usage) = (self.context, &self.usage[usize::from(class)]);
        let is_local = self.is_local(wanted);
        let origin = usage.origin_above(block, &context.cfg);
        let is_new = usage.origins().is_empty() && !is_local && !usage.is_leaf;
        let scope = match origin {
            _ if is_local => scope,
            _ if is_new => {
                let home = context.hoisted(block, self.graph.earliest(class).block);
                let mut homes =
                    self.made.get(&wanted).into_iter().flatten().rev().map(|&need| self.found.needs[need].home);
                let serves = |other: &Block| !context.wants_speed() || context.cfg.dominates(*other, home);
                Scope::Below(homes.by_ref().take(RECENT).find(serves).unwrap_or(home))
            }
            Some(origin) if usage.is_repeated() => Scope::Below(origin),
            _ => Scope::Function,
        };
        if let Some(&need) = self.found.by_class.get(&(wanted, scope)) {
            return need;
        }
        // What a loop carries stays in it, even if its first user comes after.
        let colder = origin.filter(|&origin| usage.is_carried || context.frequency(origin) < context.frequency(block));
        let home =
            if is_local { block } else { context.hoisted(colder.unwrap_or(block), self.graph.earliest(class).block) };
        let readers = if usage.readers == Readers::None { readers } else { usage.readers };
        let need = self.add_need(Subject::Class(wanted), scope, home, readers);
        self.found.by_class.insert((wanted, scope), need);
        if is_new {
            self.made.entry(wanted).or_default().push(need);
        }
        need
    }

    pub fn add_need(&mut self, subject: Subject, scope: Scope, home: Block, readers: Readers) -> Need {
        self.found.problem.needs.push(Vec::new());
        self.found.needs.push(NeedInfo { subject, candidates: Vec::new(), home, scope, readers })
    }

    pub fn plain_form(&self, class: Id) -> FormId {
        let target = self.context.target;
        target.reg_classes[target.reg_class_for(self.graph.facts(class).ty).unwrap_or_default()].form
    }
}

/// The values that an instruction of `block`'s skeleton takes in registers, beside what its pattern covers. Those of a
/// jump come with their phis.
pub(super) fn register_args(
    context: &Context<'_>,
    value: Value,
    block: Block,
) -> SmallVec<[(Value, Option<Value>); 6]> {
    let inst = context.legal.body.inst(value);
    let plain = |args: &[Value]| args.iter().map(|&arg| (arg, None)).collect();
    match inst.opcode {
        Opcode::MachineCall(_) => plain(&inst.args[1..]),
        Opcode::Ret => plain(&inst.args),
        Opcode::Jump => context.phis(inst.blocks[0]).map(|phi| (context.incoming(phi, block), Some(phi))).collect(),
        _ => SmallVec::new(),
    }
}

pub(super) fn is_undefined(context: &Context<'_>, value: Value) -> bool {
    let body = &context.legal.body;
    body.as_constant(value) == Some(&Constant::Undef) && context.target.takes_any_bits(Ty::of(body.ty(value)))
}
