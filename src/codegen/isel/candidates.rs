//! States selection as an extraction problem: a need for each e-class in each form, and a candidate for each tile.

use smallvec::SmallVec;

use super::skeleton::{Readers, Skeleton, Usage};
use super::tiles::{Tile, Tiler, Wanted, prune};
use super::{Arg, Context, Pin};
use crate::ir::{Block, Constant, Op, Opcode, Value};
use crate::rewrite::cost::{CostModel, Instruction};
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::Graph;
use crate::rewrite::extract::{Access, Choice, Need, Problem};
use crate::rewrite::node::Position;
use crate::rewrite::node::{Id, Kind, Terms, Ty};
use crate::support::arena::{Arena, Key, Map};
use crate::target::{FormId, InstructionId};

/// What a byte of code costs, against one instruction that runs once for each call of the function.
const BYTE_COST: f64 = 0.03;
/// A byte in a block that runs often also takes the front end's time. This keeps ties from being lost to rounding.
const FETCH_COST: f64 = 0.01;

/// What it costs, in instructions, to have an operand that is live from another block: it competes for a register all
/// the way. A sum with a constant counts for more, since what it was computed from is usually live as well.
const PRESSURE_COST: f32 = 0.15;

/// Who shares a need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Function,
    /// What the input computed on several paths is computed on each, so each pays for it.
    Below(Block),
    /// Glue and constants are made anew in each block.
    Block(Block),
    /// A constant for a call or a phi goes straight to where it is wanted, and serves no other user.
    Copies(Block),
}

/// What a candidate stands for.
#[expect(clippy::large_enum_variant, reason = "nearly all candidates are tiles")]
pub(super) enum Candidate {
    Tile(InstructionId, Tile, Pin),
    /// The candidate's one operand, as it is.
    Same,
    /// A value that the skeleton defines.
    Leaf(Value),
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Class(Wanted),
    Effect(Value),
}

pub(super) struct NeedInfo {
    pub subject: Subject,
    /// One for each of the need's candidates.
    pub candidates: Vec<Candidate>,
    /// The provisional placement, which weighs its cost.
    pub home: Block,
    scope: Scope,
    readers: Readers,
}

pub(super) struct Candidates {
    pub problem: Problem,
    pub needs: Arena<Need, NeedInfo>,
    by_class: Map<(Wanted, Scope), Need>,
    pub effects: Map<Value, Need>,
    /// The need for a value that a block's skeleton wants in any register.
    pub in_register: Map<(Value, Block), Need>,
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
    context: &'a Context<'a>,
    flow: &'a Dataflow,
    usage: &'a [Usage],
    tiler: Tiler<'a, Graph>,
    model: Option<&'a dyn CostModel>,
    accesses: Map<Value, Access>,
    found: Candidates,
    /// Empty between uses.
    priced: Vec<(Priced, Tile)>,
}

impl<'a> Builder<'a> {
    pub fn build(
        context: &'a Context<'a>,
        flow: &'a Dataflow,
        skeleton: &Skeleton,
        usage: &'a [Usage],
        model: Option<&'a dyn CostModel>,
        keeps_nodes: bool,
    ) -> Candidates {
        let (problem, needs, by_class, effects, in_register) = Default::default();
        let mut builder = Self {
            context,
            flow,
            usage,
            tiler: Tiler::new(&flow.graph, context.target, keeps_nodes, model.is_some()),
            model,
            accesses: Map::default(),
            priced: Vec::new(),
            found: Candidates { problem, needs, by_class, effects, in_register, is_cut_short: false },
        };
        let mut tiles = Vec::new();
        let mut next = 0;
        for &block in &context.cfg.order {
            for (epoch, &value) in flow.skeleton[block].iter().enumerate() {
                builder.effect(value, Position { block, epoch: epoch as u32 }, skeleton, &mut tiles);
                // Each root's operands are finished before the next root, while the graph around them is in the cache.
                while next < builder.found.needs.len() {
                    builder.class(Need::new(next), &mut tiles);
                    next += 1;
                }
            }
        }
        builder.share_between_forms();
        builder.found.problem.accesses = builder.accesses.len();
        builder.found.is_cut_short = builder.tiler.is_cut_short || flow.graph.has_hidden_refinements();
        builder.found
    }

    fn effect(&mut self, value: Value, at: Position, skeleton: &Skeleton, tiles: &mut Vec<(InstructionId, Tile)>) {
        let (context, flow) = (self.context, self.flow);
        for arg in register_args(context, value, at.block) {
            let Some(class) = flow.class(arg) else { continue };
            if !is_undefined(context, arg) {
                let need = self.scoped_need(
                    (class, self.plain_form(class)),
                    Scope::Copies(at.block),
                    at.block,
                    Readers::Scattered,
                );
                self.found.in_register.insert((arg, at.block), need);
                self.found.problem.roots.push(need);
            }
        }
        if let Some(node) = skeleton.nodes.get(&value) {
            let need = self.add_need(Subject::Effect(value), Scope::Block(at.block), at.block, Readers::AllAt(at));
            self.found.effects.insert(value, need);
            self.found.problem.roots.push(need);
            self.tiler.effect(flow.class(value).unwrap_or(skeleton.void), node, tiles);
            tiles.retain(|(_, tile)| self.pin(tile, at).is_some_and(|pin| !matches!(pin, Pin::At(load) if load != at)));
            self.add_tiles(need, tiles, |_, _| Pin::Skeleton(at.block));
        }
    }

    fn class(&mut self, need: Need, tiles: &mut Vec<(InstructionId, Tile)>) {
        let NeedInfo { subject: Subject::Class(wanted @ (class, form)), home, readers, .. } = self.found.needs[need]
        else {
            return;
        };
        let (graph, target, cfg) = (&self.flow.graph, self.context.target, &self.context.cfg);
        let earliest = self.flow.graph.earliest(class);
        let is_plain = form == self.plain_form(class);
        for node in graph.nodes(class).iter().filter(|_| is_plain) {
            match (node.kind, node.anchor) {
                (Kind::Leaf, Some(value)) => return self.add_choice(need, Choice::default(), Candidate::Leaf(value)),
                // A register holds one value, and promises nothing about the bits above it.
                (Kind::Op(Op::Freeze), _)
                    if target.takes_any_bits(node.ty)
                        && self.flow.graph.earliest(node.args[0]).reaches(earliest, cfg) =>
                {
                    let operand = self.need((graph.find(node.args[0]), form), home, readers);
                    self.add_same(need, operand);
                }
                _ => {}
            }
        }
        for finer in graph.finer(class) {
            if self.flow.graph.earliest(finer).reaches(earliest, cfg) {
                let operand = self.need((finer, form), home, readers);
                self.add_same(need, operand);
            }
        }
        self.tiler.class(wanted, tiles);
        tiles.retain(|(_, tile)| match self.pin(tile, earliest) {
            // Glue that is read far from the load would have to be copied, since the load cannot be repeated.
            Some(Pin::At(load)) if target.glue_of(form).is_some() => readers == Readers::AllAt(load),
            pin => pin.is_some() && !tile.operands().any(|operand| operand == wanted),
        });
        self.add_tiles(need, tiles, |builder, tile| {
            builder.pin(tile, earliest).expect("only tiles that have a place are left")
        });
    }

    /// Where a tile has to run, if there is a place that has all that it needs and that reaches `latest`.
    fn pin(&self, tile: &Tile, latest: Position) -> Option<Pin> {
        let (setting, cfg) = (self.flow.graph.setting(), &self.context.cfg);
        let mut loads = tile.loads().map(|load| setting.available(load));
        let load = loads.next();
        let deadline = load.unwrap_or(latest);
        let guards = tile.anchors.iter().map(|&(_, anchor)| setting.available(anchor));
        let operands = tile.operands().map(|(class, _)| self.flow.graph.earliest(class));
        let is_ready = guards.clone().chain(operands).all(|position| position.reaches(deadline, cfg));
        (is_ready && deadline.reaches(latest, cfg) && loads.all(|other| other == deadline)).then(|| match load {
            Some(load) => Pin::At(load),
            None if tile.anchors.is_empty() && tile.operands().next().is_none() => Pin::Constant,
            None => Pin::After(guards.max_by_key(|position| position.rank(cfg)).unwrap_or_default()),
        })
    }

    /// Prices the tiles where they would run, and adds those that no other dominates at those prices.
    fn add_tiles(&mut self, need: Need, tiles: &mut Vec<(InstructionId, Tile)>, pin: impl Fn(&Self, &Tile) -> Pin) {
        let mut priced = std::mem::take(&mut self.priced);
        priced.extend(tiles.drain(..).map(|(id, tile)| {
            let pin = pin(self, &tile);
            let home = if let Pin::At(load) = pin { load.block } else { self.found.needs[need].home };
            (Priced { id, pin, home, cost: self.cost(id, &tile, home) }, tile)
        }));
        prune(&mut priced, |a, b| a.0.cost <= b.0.cost);
        priced.drain(..).for_each(|(priced, tile)| self.add_tile(need, priced, tile));
        self.priced = priced;
    }

    fn cost(&self, id: InstructionId, tile: &Tile, home: Block) -> f64 {
        let frequency = f64::from(self.context.frequency(home));
        let pressure: f32 =
            tile.args.iter().filter_map(Arg::register).map(|(class, _)| self.pressure(class, home)).sum();
        let bytes = f64::from((tile.bytes + tile.held_bytes) as f32 + 4.0 * pressure);
        let usual_cost = frequency * f64::from(tile.cost + pressure) + (BYTE_COST + frequency * FETCH_COST) * bytes;
        let described = &self.context.target.instructions[id];
        let (name, latency) = (&described.name, described.entry.latency);
        Instruction { name, usual_cost, frequency, bytes: tile.bytes, latency }.cost_under(self.model)
    }

    fn add_tile(&mut self, need: Need, Priced { id, pin, home, cost }: Priced, tile: Tile) {
        let NeedInfo { subject, readers, .. } = self.found.needs[need];
        let described = &self.context.target.instructions[id];
        let operands = tile.operands().map(|wanted| self.need(wanted, home, readers)).collect();
        let mut choice = Choice { cost, operands, ..Choice::default() };
        let is_load = matches!(subject, Subject::Class(_)) && described.entry.pattern.root.op() == Some(Op::Load);
        for (index, load) in tile.loads().enumerate() {
            let next = Access::new(self.accesses.len());
            let access = *self.accesses.entry(load).or_insert(next);
            if is_load && index == 0 { choice.owns = Some(access) } else { choice.folds.push(access) }
        }
        self.add_choice(need, choice, Candidate::Tile(id, tile, pin));
    }

    fn pressure(&self, class: Id, block: Block) -> f32 {
        let usage = &self.usage[usize::from(class)];
        let origin = usage.origin_above(block, &self.context.cfg);
        let is_far = origin.is_some_and(|origin| origin != block) && !self.is_literal(class);
        let is_offset = is_far && self.offset_base(class).is_some() && !usage.feeds_phi;
        PRESSURE_COST * if is_offset { 3.0 } else { f32::from(is_far) }
    }

    /// What an e-class is a constant away from.
    fn offset_base(&self, class: Id) -> Option<Id> {
        let graph = &self.flow.graph;
        let mut sums = graph.nodes(class).iter().filter(|node| node.kind == Kind::Op(Op::Add));
        sums.find(|sum| graph.facts(sum.args[1]).constant().is_some()).map(|sum| sum.args[0])
    }

    /// Whether an e-class is a number or an address that is settled before the program runs.
    fn is_literal(&self, class: Id) -> bool {
        let is_settled = |class| {
            self.flow.graph.nodes(class).iter().any(|node| matches!(node.kind, Kind::Constant(_) | Kind::Address(_)))
        };
        is_settled(class) || self.offset_base(class).is_some_and(is_settled)
    }

    fn add_same(&mut self, need: Need, operand: Need) {
        self.add_choice(need, Choice { operands: smallvec::smallvec![operand], ..Choice::default() }, Candidate::Same);
    }

    fn add_choice(&mut self, need: Need, choice: Choice, candidate: Candidate) {
        self.found.problem.needs[need].push(choice);
        self.found.needs[need].candidates.push(candidate);
    }

    /// The need for an e-class, which a user in `block` has. An e-class that rules made takes after its first user.
    fn need(&mut self, wanted: Wanted, block: Block, readers: Readers) -> Need {
        self.scoped_need(wanted, Scope::Block(block), block, readers)
    }

    /// `scope` holds if the e-class is glue or a constant.
    fn scoped_need(&mut self, wanted @ (class, form): Wanted, scope: Scope, block: Block, readers: Readers) -> Need {
        let (context, usage) = (self.context, &self.usage[usize::from(class)]);
        let is_local = context.target.glue_of(form).is_some() || self.is_literal(class);
        let origin = usage.origin_above(block, &context.cfg);
        let scope = match origin {
            _ if is_local => scope,
            Some(origin) if usage.is_repeated() => Scope::Below(origin),
            _ => Scope::Function,
        };
        if let Some(&need) = self.found.by_class.get(&(wanted, scope)) {
            return need;
        }
        let colder = origin.filter(|&origin| context.frequency(origin) < context.frequency(block));
        let home = if is_local {
            block
        } else {
            context.hoisted(colder.unwrap_or(block), self.flow.graph.earliest(class).block)
        };
        let readers = if usage.readers == Readers::None { readers } else { usage.readers };
        let need = self.add_need(Subject::Class(wanted), scope, home, readers);
        self.found.by_class.insert((wanted, scope), need);
        need
    }

    fn add_need(&mut self, subject: Subject, scope: Scope, home: Block, readers: Readers) -> Need {
        self.found.problem.needs.push(Vec::new());
        self.found.needs.push(NeedInfo { subject, candidates: Vec::new(), home, scope, readers })
    }

    fn plain_form(&self, class: Id) -> FormId {
        let target = self.context.target;
        target.reg_classes[target.reg_class_for(self.flow.graph.facts(class).ty).unwrap_or_default()].form
    }

    /// Where an e-class is needed both plain and in a form that promises more, one register can serve both.
    fn share_between_forms(&mut self) {
        let target = self.context.target;
        for special in self.found.needs.keys() {
            let NeedInfo { subject: Subject::Class((class, form)), home, scope, .. } = self.found.needs[special] else {
                continue;
            };
            let wanted = (class, self.plain_form(class));
            let scope = if let Scope::Copies(_) = scope { Scope::Block(home) } else { scope };
            let plain = self.found.by_class.get(&(wanted, scope));
            let Some(&plain) = plain.filter(|&&plain| plain != special && target.satisfies(form, wanted.1)) else {
                continue;
            };
            // In another block the same tile has another cost, unless a load ties it to its place.
            let has_same_home = self.found.needs[plain].home == home;
            let (choices, candidates) = (&mut self.found.problem.needs[plain], &mut self.found.needs[plain].candidates);
            if matches!(candidates.first(), Some(Candidate::Leaf(_))) {
                continue;
            }
            let is_repeat = |candidate: &Candidate| match candidate {
                Candidate::Tile(id, _, pin) => {
                    target.instructions[*id].result == Some(form) && (has_same_home || matches!(pin, Pin::At(_)))
                }
                _ => false,
            };
            let mut kept = candidates.iter().map(|candidate| !is_repeat(candidate));
            choices.retain(|_| kept.next() == Some(true));
            candidates.retain(|candidate| !is_repeat(candidate));
            self.add_same(plain, special);
        }
    }
}

/// The values that an instruction of `block`'s skeleton takes in registers, beside what its pattern covers.
pub(super) fn register_args(context: &Context<'_>, value: Value, block: Block) -> SmallVec<[Value; 6]> {
    let body = &context.legal.body;
    let inst = body.inst(value);
    match inst.opcode {
        Opcode::MachineCall(_) => inst.args[1..].into(),
        Opcode::Ret => inst.args[..].into(),
        Opcode::Jump => {
            let incoming = |phi| context.incoming(phi, block);
            body.phis(inst.blocks[0]).map(incoming).collect()
        }
        _ => SmallVec::new(),
    }
}

pub(super) fn is_undefined(context: &Context<'_>, value: Value) -> bool {
    let body = &context.legal.body;
    body.as_constant(value) == Some(&Constant::Undef) && context.target.takes_any_bits(Ty::of(body.ty(value)))
}
