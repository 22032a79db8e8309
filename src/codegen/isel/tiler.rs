//! Matches a target's patterns against the e-graph, and gives a tile for each way to fill a match's operands.

use smallvec::SmallVec;

use super::Arg;
use super::skeleton::Usage;
use super::tiles::{Field, Partial, Span, Tile, Tiles, Wanted};
use crate::ir::{Op, Value};
use crate::rewrite::egraph::Frozen;
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::rewrite::rules::{Match, Site, TermKind};
use crate::support::arena::{Key, Map};
use crate::target::{
    AddressRole, AlternativeId, Entry, Instruction, InstructionId, Literal, OperandId, Role, Root, Target,
};

/// What the cost model charges, in bytes, for taking a constant in a register. An immediate takes no register, while a
/// shared constant competes for one and may have to be rematerialized, so the bytes that it saves seldom last.
const HELD_CONSTANT_BYTES: u32 = 4;

/// The e-nodes that the matcher may try for one e-class, and the tiles that are kept for one pattern or operand. Only
/// rules that make huge e-classes reach these limits, and the statistics then say so.
pub(super) const FUEL: u64 = 4_000;
const MOST_TILES: usize = 32;
/// Once the fuel is gone each pattern still gets this much, so that a plain instruction is found for every e-node.
const SPARE_FUEL: u64 = 8;

/// The [`Partial`]s from the first up to the second.
type Ways = (u32, u32);

pub(super) struct Tiler<'a> {
    graph: &'a Frozen<'a>,
    target: &'a Target,
    usage: &'a [Usage],
    pub tiles: Tiles,
    operands: Map<(Id, OperandId), Ways>,
    /// The tiles that are rooted at an e-class's members, in any form, and those for a constant in one form. Each is a
    /// part of `found`.
    members: Vec<Option<Span>>,
    constants: Map<Wanted, Span>,
    found: Vec<(InstructionId, Tile)>,
    /// Empty lists, to save allocating them.
    spare: Vec<Vec<(AlternativeId, Tile)>>,
    keeps_nodes: bool,
    /// Whether the user has a cost model of their own.
    has_model: bool,
    /// A limit has kept some tile from being found.
    pub is_cut_short: bool,
}

impl<'a> Tiler<'a> {
    pub fn new(
        graph: &'a Frozen<'a>,
        target: &'a Target,
        usage: &'a [Usage],
        keeps_nodes: bool,
        has_model: bool,
    ) -> Self {
        let (tiles, operands, constants, found, spare, is_cut_short) = Default::default();
        let members = vec![None; graph.ids()];
        Self {
            graph,
            target,
            usage,
            tiles,
            operands,
            members,
            constants,
            found,
            spare,
            keeps_nodes,
            has_model,
            is_cut_short,
        }
    }

    /// Follows each search.
    fn refuel(&mut self, fuel: &mut u64) {
        if *fuel < SPARE_FUEL {
            (*fuel, self.is_cut_short) = (SPARE_FUEL, true);
        }
    }

    /// Keeps the tiles that `search` finds.
    fn remember(&mut self, search: impl FnOnce(&mut Self, &mut Vec<(InstructionId, Tile)>)) -> Span {
        let mut found = std::mem::take(&mut self.found);
        let span = Span::added(&mut found, |found| search(self, found));
        self.found = found;
        span
    }

    /// Adds the tiles that give an e-class in a form.
    pub fn class(&mut self, wanted @ (class, form): Wanted, tiles: &mut Vec<(InstructionId, Tile)>) {
        let (graph, target) = (self.graph, self.target);
        let gives_form =
            |id: InstructionId| target.instructions[id].result.is_some_and(|given| target.satisfies(given, form));
        // Nothing is better than a constant.
        if graph.facts(class).constant().is_some() {
            let known = self.constants.get(&wanted).copied();
            let span = known.unwrap_or_else(|| self.remember(|tiler, tiles| tiler.as_a_whole(wanted, true, tiles)));
            self.constants.insert(wanted, span);
            return tiles.extend_from_slice(&self.found[span.range()]);
        }
        let span = self.members[usize::from(class)].unwrap_or_else(|| {
            let mut fuel = FUEL;
            self.remember(|tiler, tiles| {
                graph.nodes(class).iter().for_each(|node| tiler.node(class, node, |_| true, &mut fuel, tiles))
            })
        });
        self.members[usize::from(class)] = Some(span);
        // A test that is made where it is read gains nothing by a way from glue through a register and back.
        let members = || self.found[span.range()].iter();
        let stays_in_glue = self.usage[usize::from(class)].stays
            && members().all(|tile| target.gives_glue(&target.instructions[tile.0]))
            && members().any(|tile| gives_form(tile.0) && self.tiles.anchors(&tile.1).is_empty());
        self.as_a_whole(wanted, !stays_in_glue, tiles);
        tiles.extend(self.found[span.range()].iter().filter(|tile| gives_form(tile.0)));
    }

    /// Adds the tiles of the patterns that have no operation at their root, perhaps with those from another form.
    fn as_a_whole(&mut self, (class, form): Wanted, converts: bool, tiles: &mut Vec<(InstructionId, Tile)>) {
        let (graph, target, mut fuel) = (self.graph, self.target, FUEL);
        for id in target.instructions_at(graph, Root::Class(class)) {
            let Instruction { entry, result, .. } = &target.instructions[id];
            let is_of_use = match entry.sole_role() {
                Some(Role::Form(from)) => converts && from != form,
                Some(Role::Operand(operand)) => {
                    let operand = &target.operands[operand];
                    operand.register != Some(form) || graph.kinds(class) & operand.others != 0
                }
                _ => true,
            };
            if is_of_use && result.is_some_and(|given| target.satisfies(given, form)) {
                entry.pattern.search_class(graph, class, &mut fuel, &mut |found| self.instruction(id, found, tiles));
                self.refuel(&mut fuel);
            }
        }
    }

    /// Adds the tiles for an instruction of the skeleton. `class` has the type of its result.
    pub fn effect(&mut self, class: Id, node: &Node, tiles: &mut Vec<(InstructionId, Tile)>) {
        // The value of an effect has to last, so it cannot be left in glue.
        let target = self.target;
        let lasts = |id| !target.gives_glue(&target.instructions[id]);
        self.node(class, node, lasts, &mut FUEL.clone(), tiles);
        let ordering = |id: InstructionId| match self.target.instructions[id].entry.pattern.root.kind {
            TermKind::Op(_, flags, _) => flags.bits().count_ones(),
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
        let (graph, target, site) = (self.graph, self.target, Site::new(class, node));
        for id in target.instructions_at(graph, Root::Node(node)).into_iter().filter(|&id| is_wanted(id)) {
            let pattern = &target.instructions[id].entry.pattern;
            pattern.search_node(graph, &site, fuel, &mut |found| self.instruction(id, found, tiles));
            self.refuel(fuel);
        }
    }

    fn instruction(&mut self, id: InstructionId, found: &Match, tiles: &mut Vec<(InstructionId, Tile)>) {
        let instruction = &self.target.instructions[id];
        if self.target.suits(instruction, self.graph, found) {
            self.expand(&instruction.entry, found, &mut |tile| tiles.push((id, tile)));
        }
    }

    /// The ways in which an e-class is an operand.
    fn operand(&mut self, class: Id, operand: OperandId) -> Ways {
        if let Some(&ways) = self.operands.get(&(class, operand)) {
            return ways;
        }
        let (graph, target) = (self.graph, self.target);
        let (mut tiles, mut fuel) = (self.spare.pop().unwrap_or_default(), FUEL);
        for id in target.alternatives_at(operand, graph, Root::Class(class)) {
            let entry = &target.alternatives[id];
            entry.pattern.search_class(graph, class, &mut fuel, &mut |found| {
                self.expand(entry, found, &mut |tile| tiles.push((id, tile)));
            });
            self.refuel(&mut fuel);
        }
        for view in graph.views(class) {
            for node in graph.nodes(view) {
                for id in target.alternatives_at(operand, graph, Root::Node(node)) {
                    let entry = &target.alternatives[id];
                    entry.pattern.search_node(graph, &Site::new(view, node), &mut fuel, &mut |found| {
                        self.expand(entry, found, &mut |tile| tiles.push((id, tile)));
                    });
                    self.refuel(&mut fuel);
                }
            }
        }
        if self.usage[usize::from(class)].is_private_sum && !self.has_model {
            self.fold_sum(class, &mut tiles);
        }
        self.tiles.prune(&mut tiles, |a, b| self.is_no_dearer_operand(&a.1, &b.1));
        self.is_cut_short |= tiles.len() > MOST_TILES;
        let start = self.tiles.partials.len() as u32;
        tiles.drain(..).take(MOST_TILES).for_each(|partial| _ = self.tiles.partials.push(partial));
        self.spare.push(tiles);
        let ways = (start, self.tiles.partials.len() as u32);
        self.operands.insert((class, operand), ways);
        ways
    }

    /// Drops the ways that take a sum in a register, if another computes it in no more time. An instruction for the sum
    /// would serve nothing else, and would hold the same displacement.
    fn fold_sum(&self, sum: Id, ways: &mut Vec<(AlternativeId, Tile)>) {
        let takes_it = |tile: &Tile| self.tiles.operands(tile).iter().any(|operand| operand.0 == sum);
        let folding = ways.iter().filter(|way| !takes_it(&way.1) && self.tiles.anchors(&way.1).is_empty());
        let least = folding.map(|way| way.1.cost).fold(f32::INFINITY, f32::min);
        ways.retain(|way| !takes_it(&way.1) || way.1.cost < least);
    }

    /// Whether any instruction, in any block, costs no more with one operand than with another. glair's own model
    /// rises with the time, the bytes and the registers. A model of the user's may do anything, so there all must be
    /// equal.
    fn is_no_dearer_operand(&self, own: &Tile, other: &Tile) -> bool {
        let registers = |tile| self.tiles.operands(tile).iter().filter(|it| self.target.glue_of(it.1).is_none());
        let uses = |tile, wanted| registers(tile).filter(|&register| register == wanted).count();
        let price = |tile| (registers(tile).count(), tile.cost, tile.bytes);
        own.cost <= other.cost
            && own.bytes + own.held_bytes <= other.bytes + other.held_bytes
            && registers(own).all(|wanted| uses(own, wanted) <= uses(other, wanted))
            && (!self.has_model || price(own) == price(other))
    }

    /// Reports one tile for each way to fill the entry's operands.
    fn expand(&mut self, entry: &Entry, found: &Match, report: &mut dyn FnMut(Tile)) {
        let (graph, pattern) = (self.graph, &entry.pattern);
        let mut own =
            Own { tile: Tile::priced(entry), fields: SmallVec::new(), anchors: &found.anchors, nodes: Vec::new() };
        let mut holes = SmallVec::<[(usize, Ways); 2]>::new();
        for (var, &role) in entry.roles.iter().enumerate() {
            let class = graph.find(pattern.class_of(var, found));
            let arg = match role {
                Role::Form(form) if self.target.glue_of(form).is_some() => Some(Arg::Glue((class, form), None)),
                Role::Form(form) => {
                    own.tile.held_bytes += graph.facts(class).constant().map_or(0, |_| HELD_CONSTANT_BYTES);
                    self.target.holds(form, graph.facts(class).ty).then_some(Arg::Value((class, form)))
                }
                Role::Constant => self.literal(entry, var, found),
                Role::Address(role) => graph.nodes(class).iter().find_map(|node| match node.kind {
                    Kind::Address(address) if AddressRole::of(address) == role => Some(Arg::Address(address)),
                    _ => None,
                }),
                Role::Operand(operand) => {
                    let ways = self.operand(class, operand);
                    holes.push((var, ways));
                    (ways.0 < ways.1).then_some(Arg::Pooled(0))
                }
            };
            let Some(arg) = arg else { return };
            own.fields.push(Field::Plain(arg));
        }
        for field in entry.roles.len()..entry.roles.len() + entry.values.len() {
            let Some(arg) = self.literal(entry, field, found) else { return };
            own.fields.push(Field::Plain(arg));
        }
        if self.keeps_nodes {
            own.nodes.extend(pattern.bindings(graph, found).iter().filter_map(|binding| binding.node).cloned());
        }
        self.fill(&mut own, &holes, &mut MOST_TILES.clone(), report);
    }

    fn literal(&mut self, entry: &Entry, field: usize, found: &Match) -> Option<Arg<Wanted>> {
        Some(match entry.literal(field, self.graph, found)? {
            Literal::Number(bits, width) => Arg::Number([bits as u64, (bits >> 64) as u64], width as u8),
            Literal::Pooled(bytes) => Arg::Pooled(self.tiles.vectors.insert_full(bytes, ()).0 as u32),
        })
    }

    /// `room` is how many more tiles may be reported.
    fn fill(&mut self, own: &mut Own<'_>, holes: &[(usize, Ways)], room: &mut usize, report: &mut dyn FnMut(Tile)) {
        let Some((&(field, (first, end)), holes)) = holes.split_first() else {
            let tile = self.tiles.add(own.tile, &own.fields, own.anchors, &own.nodes);
            let has_room = tile.length < u8::MAX.into();
            self.is_cut_short |= !has_room;
            *room -= 1;
            return has_room.then_some(tile).into_iter().for_each(report);
        };
        for partial in (first..end).map(|index| Partial::new(index as usize)) {
            let tiles = &self.tiles;
            let is_made = |load| {
                let has_it = |field: &Field| match *field {
                    Field::Nested(earlier) => tiles.loads(&tiles.partials[earlier].1).any(|it| it == load),
                    _ => false,
                };
                own.anchors.contains(&(Op::Load, load)) || own.fields[..field].iter().any(has_it)
            };
            if tiles.loads(&tiles.partials[partial].1).any(is_made) {
                continue;
            } else if *room == 0 {
                self.is_cut_short = true;
                return;
            }
            own.fields[field] = Field::Nested(partial);
            self.fill(own, holes, room, report);
        }
    }
}

/// What a match has apart from its operands' alternatives.
struct Own<'a> {
    tile: Tile,
    fields: SmallVec<[Field; 6]>,
    anchors: &'a [(Op, Value)],
    nodes: Vec<Node>,
}
