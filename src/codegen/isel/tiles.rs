//! Matches a target's patterns against the e-graph. Each match, with one alternative for each operand, is a tile.

use std::ops::Range;

use smallvec::SmallVec;

use super::Arg;
use crate::ir::{Op, Value};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::rewrite::rules::{Match, Site};
use crate::support::arena::{Map, OrderedMap};
use crate::target::{AddressRole, Entry, FormId, InstructionId, Literal, OperandId, Role, Target};

/// An e-class in a form.
pub(super) type Wanted = (Id, FormId);

#[derive(Clone, Debug, Default)]
pub(super) struct Tile {
    pub args: SmallVec<[Arg<Wanted>; 6]>,
    /// The loads and divisions that it covers.
    pub anchors: SmallVec<[(Op, Value); 1]>,
    pub cost: f32,
    pub bytes: u32,
    /// [`HELD_CONSTANT_BYTES`] for each constant that it takes in a register.
    pub held_bytes: u32,
    /// The e-nodes that it covers, if the tiler keeps them.
    pub nodes: Vec<Node>,
}

impl Tile {
    pub fn operands(&self) -> impl Iterator<Item = Wanted> + Clone + '_ {
        self.args.iter().filter_map(Arg::value)
    }

    /// Whether any instruction, in any block, costs no more with this operand than with `other`. glair's own model
    /// rises with the time, the bytes and the registers. A model of the user's may do anything, so there all must be
    /// equal.
    fn is_no_dearer_operand(&self, other: &Self, has_model: bool) -> bool {
        let registers = |tile: &Self| tile.args.iter().filter_map(Arg::register).collect::<SmallVec<[Wanted; 4]>>();
        let (own, others) = (registers(self), registers(other));
        let uses = |registers: &[Wanted], wanted| registers.iter().filter(|&register| register == wanted).count();
        let is_within = self.cost <= other.cost
            && self.bytes + self.held_bytes <= other.bytes + other.held_bytes
            && own.iter().all(|wanted| uses(&own, wanted) <= uses(&others, wanted));
        is_within && (!has_model || (self.cost, self.bytes, own.len()) == (other.cost, other.bytes, others.len()))
    }

    pub fn loads(&self) -> impl Iterator<Item = Value> + '_ {
        self.anchors.iter().filter(|(op, _)| *op == Op::Load).map(|&(_, load)| load)
    }
}

/// What the cost model charges, in bytes, for taking a constant in a register. An immediate takes no register, while a
/// shared constant competes for one and may have to be rematerialized, so the bytes that it saves seldom last.
const HELD_CONSTANT_BYTES: u32 = 4;

/// The e-nodes that the matcher may try for one e-class, and the tiles that are kept for one pattern or operand. Only
/// rules that make huge e-classes reach these limits, and the statistics then say so.
pub(super) const FUEL: u64 = 4_000;
const MOST_TILES: usize = 32;
/// Once the fuel is gone each pattern still gets this much, so that a plain instruction is found for every e-node.
const SPARE_FUEL: u64 = 8;

pub(super) struct Tiler<'a, G> {
    graph: &'a G,
    target: &'a Target,
    /// The ways in which an e-class is an operand, as a range of `partials`. Each starts with its `Arg::Nested`.
    known: Map<(Id, OperandId), Range<usize>>,
    partials: Vec<Tile>,
    keeps_nodes: bool,
    /// Whether the user has a cost model of their own.
    has_model: bool,
    /// The constant vectors that tiles take from memory.
    pub vectors: OrderedMap<Vec<u8>, ()>,
    /// A limit has kept some tile from being found.
    pub is_cut_short: bool,
}

impl<'a, G: Terms> Tiler<'a, G> {
    pub fn new(graph: &'a G, target: &'a Target, keeps_nodes: bool, has_model: bool) -> Self {
        let (known, partials, vectors) = Default::default();
        Self { graph, target, known, partials, keeps_nodes, has_model, vectors, is_cut_short: false }
    }

    /// Follows each search.
    fn refuel(&mut self, fuel: &mut u64) {
        if *fuel < SPARE_FUEL {
            (*fuel, self.is_cut_short) = (SPARE_FUEL, true);
        }
    }

    /// Adds the tiles that give an e-class in a form.
    pub fn class(&mut self, (class, form): Wanted, tiles: &mut Vec<(InstructionId, Tile)>) {
        let (graph, target) = (self.graph, self.target);
        let gives_form =
            |id: InstructionId| target.instructions[id].result.is_some_and(|given| target.satisfies(given, form));
        let mut fuel = FUEL;
        let mut matches = SmallVec::<[(InstructionId, Match); 4]>::new();
        for &id in target.rooted_at(None, graph.facts(class).ty).iter().filter(|&&id| gives_form(id)) {
            let pattern = &target.instructions[id].entry.pattern;
            pattern.search_class(graph, class, &mut fuel, &mut |found| matches.push((id, found.clone())));
            self.refuel(&mut fuel);
        }
        matches.iter().for_each(|(id, found)| self.instruction(*id, found, tiles));
        // Nothing is better than a constant.
        if graph.facts(class).constant().is_none() {
            graph.nodes(class).iter().for_each(|node| self.node(class, node, gives_form, &mut fuel, tiles));
        }
    }

    /// Adds the tiles for an instruction of the skeleton. `class` has the type of its result.
    pub fn effect(&mut self, class: Id, node: &Node, tiles: &mut Vec<(InstructionId, Tile)>) {
        // The value of an effect has to last, so it cannot be left in glue.
        let target = self.target;
        let lasts = |id| !target.gives_glue(&target.instructions[id]);
        self.node(class, node, lasts, &mut FUEL.clone(), tiles);
        let ordering = |id: InstructionId| match self.target.instructions[id].entry.pattern.root.kind {
            crate::rewrite::rules::TermKind::Op(_, flags, _) => flags.bits().count_ones(),
            _ => 0,
        };
        let strongest = tiles.iter().map(|tile| ordering(tile.0)).max();
        tiles.retain(|tile| Some(ordering(tile.0)) == strongest);
    }

    pub fn node(
        &mut self,
        class: Id,
        node: &Node,
        is_wanted: impl Fn(InstructionId) -> bool,
        fuel: &mut u64,
        tiles: &mut Vec<(InstructionId, Tile)>,
    ) {
        let Kind::Op(op) = node.kind else { return };
        let (graph, target) = (self.graph, self.target);
        let site = Site::new(graph, class, node);
        for &id in target.rooted_at(Some(op), node.ty).iter().filter(|&&id| is_wanted(id)) {
            let pattern = &target.instructions[id].entry.pattern;
            pattern.search_node(graph, &site, fuel, &mut |found| self.instruction(id, found, tiles));
            self.refuel(fuel);
        }
    }

    fn instruction(&mut self, id: InstructionId, found: &Match, tiles: &mut Vec<(InstructionId, Tile)>) {
        let instruction = &self.target.instructions[id];
        if !self.target.suits(instruction, self.graph, found) {
            return;
        }
        self.expand(&instruction.entry, found, None, &mut |mut tile| {
            for &(field, register) in &instruction.fixed {
                // A nested operand's fields end where the next operand's start.
                let start = if let Arg::Nested(_, start) = tile.args[field] { usize::from(start) } else { field };
                let later = tile.args[field + 1..instruction.entry.roles.len()].iter();
                let next =
                    later.filter_map(|arg| if let Arg::Nested(_, start) = *arg { Some(start.into()) } else { None });
                let end = if start == field { field + 1 } else { next.min().unwrap_or(tile.args.len()) };
                for arg in &mut tile.args[start..end] {
                    *arg = arg.register().map_or(*arg, |value| Arg::Fixed(value, register));
                }
            }
            tiles.push((id, tile));
        });
    }

    fn operand(&mut self, class: Id, operand: OperandId) -> Range<usize> {
        if let Some(range) = self.known.get(&(class, operand)) {
            return range.clone();
        }
        let (graph, target) = (self.graph, self.target);
        let alternatives = &target.operands[operand].alternatives;
        let (mut tiles, mut fuel) = (Vec::new(), FUEL);
        let rooted_at =
            |op| alternatives.iter().copied().filter(move |&id| target.alternatives[id].pattern.root.op() == op);
        for id in rooted_at(None) {
            let entry = &target.alternatives[id];
            entry.pattern.search_class(graph, class, &mut fuel, &mut |found| {
                self.expand(entry, found, Some(Arg::Nested(id, 1)), &mut |tile| tiles.push(((), tile)));
            });
            self.refuel(&mut fuel);
        }
        for view in graph.views(class) {
            for node in graph.nodes(view) {
                let Kind::Op(op) = node.kind else { continue };
                let mut site = None;
                for id in rooted_at(Some(op)) {
                    let (entry, site) =
                        (&target.alternatives[id], site.get_or_insert_with(|| Site::new(graph, view, node)));
                    entry.pattern.search_node(graph, site, &mut fuel, &mut |found| {
                        self.expand(entry, found, Some(Arg::Nested(id, 1)), &mut |tile| tiles.push(((), tile)));
                    });
                    self.refuel(&mut fuel);
                }
            }
        }
        prune(&mut tiles, |a, b| a.1.is_no_dearer_operand(&b.1, self.has_model));
        self.is_cut_short |= tiles.len() > MOST_TILES;
        let start = self.partials.len();
        self.partials.extend(tiles.into_iter().take(MOST_TILES).map(|(_, tile)| tile));
        self.known.insert((class, operand), start..self.partials.len());
        start..self.partials.len()
    }

    /// Reports one tile for each way to fill the entry's operands. `head` goes before its fields.
    fn expand(&mut self, entry: &Entry, found: &Match, head: Option<Arg<Wanted>>, report: &mut dyn FnMut(Tile)) {
        let (graph, pattern) = (self.graph, &entry.pattern);
        let mut tile = Tile { cost: entry.cost, bytes: entry.bytes, ..Tile::default() };
        let mut holes = SmallVec::<[(usize, Range<usize>); 2]>::new();
        tile.args.extend(head);
        for (var, &role) in entry.roles.iter().enumerate() {
            let class = graph.find(pattern.class_of(var, found));
            let arg = match role {
                Role::Form(form) if self.target.glue_of(form).is_some() => Some(Arg::Glue((class, form), None)),
                Role::Form(form) => {
                    tile.held_bytes += graph.facts(class).constant().map_or(0, |_| HELD_CONSTANT_BYTES);
                    self.target.holds(form, graph.facts(class).ty).then_some(Arg::Value((class, form)))
                }
                Role::Constant => self.literal(entry, var, found),
                Role::Address(role) => graph.nodes(class).iter().find_map(|node| match node.kind {
                    Kind::Address(address) if AddressRole::of(address) == role => Some(Arg::Address(address)),
                    _ => None,
                }),
                Role::Operand(operand) => {
                    let ways = self.operand(class, operand);
                    holes.push((tile.args.len(), ways.clone()));
                    (!ways.is_empty()).then_some(Arg::Number([0; 2], 0))
                }
            };
            let Some(arg) = arg else { return };
            tile.args.push(arg);
        }
        for field in entry.roles.len()..entry.roles.len() + entry.values.len() {
            let Some(arg) = self.literal(entry, field, found) else { return };
            tile.args.push(arg);
        }
        tile.anchors.extend(found.anchors.iter().copied());
        if self.keeps_nodes {
            tile.nodes.extend(pattern.bindings(graph, found).iter().filter_map(|binding| binding.node).cloned());
        }
        self.is_cut_short |= !self.fill(tile, &holes, &mut MOST_TILES.clone(), report);
    }

    fn literal(&mut self, entry: &Entry, field: usize, found: &Match) -> Option<Arg<Wanted>> {
        Some(match entry.literal(field, self.graph, found)? {
            Literal::Number(bits, width) => Arg::Number([bits as u64, (bits >> 64) as u64], width as u8),
            Literal::Pooled(bytes) => Arg::Pooled(self.vectors.insert_full(bytes, ()).0 as u32),
        })
    }

    /// Returns whether there was room for every way.
    fn fill(
        &self,
        tile: Tile,
        holes: &[(usize, Range<usize>)],
        room: &mut usize,
        report: &mut dyn FnMut(Tile),
    ) -> bool {
        let Some(((field, ways), holes)) = holes.split_first() else {
            *room -= 1;
            report(tile);
            return true;
        };
        let mut is_whole = true;
        for partial in &self.partials[ways.clone()] {
            let shift = tile.args.len() - 1;
            if partial.loads().any(|load| tile.loads().any(|other| other == load)) {
                continue;
            }
            if *room == 0 || shift + partial.args.len() > u8::MAX.into() {
                is_whole = false;
                continue;
            }
            let mut args = partial.args.iter().map(|&arg| match arg {
                Arg::Nested(alternative, start) => Arg::Nested(alternative, start + shift as u8),
                other => other,
            });
            let mut filled = Tile { cost: tile.cost + partial.cost, bytes: tile.bytes + partial.bytes, ..tile.clone() };
            filled.held_bytes += partial.held_bytes;
            filled.args[*field] = args.next().expect("a partial tile starts with its alternative");
            filled.args.extend(args);
            filled.anchors.extend(partial.anchors.iter().copied());
            filled.nodes.extend_from_slice(&partial.nodes);
            is_whole &= self.fill(filled, holes, room, report);
        }
        is_whole
    }
}

/// Drops each tile that no solution needs: another covers the same loads, has no other operand, and `costs_no_more`.
pub(super) fn prune<T>(tiles: &mut Vec<(T, Tile)>, costs_no_more: impl Fn(&(T, Tile), &(T, Tile)) -> bool) {
    let dominates = |a: &(T, Tile), b: &(T, Tile)| {
        a.1.anchors == b.1.anchors
            && a.1.operands().all(|wanted| b.1.operands().any(|other| other == wanted))
            && costs_no_more(a, b)
    };
    let mut index = tiles.len();
    while index > 0 {
        index -= 1;
        if tiles.iter().enumerate().any(|(other, tile)| other != index && dominates(tile, &tiles[index])) {
            tiles.remove(index);
        }
    }
}
