//! Writes out an assignment: spill slots, each instruction's places, and the moves between them.

use smallvec::SmallVec;

use super::assign::Assignment;
use super::lifetimes::{Point, STEP};
use super::matrix::Points;
use super::moves::{Move, Scratch, sequence};
use crate::codegen::mir::{Action, Arg, Function, InstId};
use crate::codegen::regalloc::liveness::Liveness;
use crate::codegen::regalloc::{Location, Step};
use crate::ir::{Block, Reg};
use crate::support::arena::Arena;
use crate::target::RegClassId;

/// How many of the latest slots a web tries to share before it takes a new one.
const SLOTS_TRIED: usize = 64;
const DOMINATORS_TRIED: usize = 64;

/// The moves of one step come in this order. Each kind happens at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Split,
    Operands,
    Edge,
}

/// Returns the steps, and the bytes that spills take.
pub(super) fn resolve(
    code: &Function,
    liveness: &Liveness,
    assignment: &Assignment<'_>,
) -> (Arena<Block, Vec<Step>>, u32) {
    let mut resolver = Resolver {
        code,
        assignment,
        in_registers: Arena::filled(SmallVec::new(), code.insts.len()),
        slots: Arena::filled(None, code.insts.len()),
        spill_bytes: 0,
        slot_bytes: code.slot_bytes(assignment.context.target),
        scratch: None,
        moves: Vec::new(),
        step: 0,
    };
    resolver.locate();
    resolver.moves_within_blocks();
    assignment.context.cfg.order.iter().for_each(|&block| resolver.moves_into(block, liveness));
    resolver.store_once();
    resolver.store_residents(liveness);
    (resolver.steps(), resolver.spill_bytes)
}

/// From where up to where a value is in a register.
type Stay = (Point, Point, Reg);

struct Resolver<'a> {
    code: &'a Function,
    assignment: &'a Assignment<'a>,
    /// Where each value is in a register, in order. Elsewhere it is in its web's slot, or is a constant that has none.
    in_registers: Arena<InstId, SmallVec<[Stay; 1]>>,
    slots: Arena<InstId, Option<u32>>,
    spill_bytes: u32,
    slot_bytes: Arena<RegClassId, u32>,
    scratch: Option<u32>,
    moves: Vec<(Point, Phase, Move)>,
    /// The step whose moves are being ordered.
    step: Point,
}

impl Resolver<'_> {
    fn locate(&mut self) {
        let Assignment { live_ranges, webs, lifetimes, context, .. } = self.assignment;
        let mut spilled = Vec::new();
        for live_range in live_ranges.values() {
            match live_range.register {
                Some(register) => live_range
                    .life
                    .segments
                    .iter()
                    .for_each(|it| self.in_registers[it.value].push((it.start, it.end, register))),
                None if live_range.life.segments.is_empty() || webs.webs[live_range.web].is_constant => {}
                None => spilled.push((live_range.life.uses.len(), live_range.web)),
            }
        }
        self.in_registers.values_mut().for_each(|ranges| ranges.sort_unstable());
        // The busiest webs get the lowest offsets, which are the shortest to encode.
        spilled.sort_unstable_by(|a, b| b.cmp(a));
        let mut shared: Vec<(RegClassId, u32, Points)> = Vec::new();
        for (_, web) in spilled {
            if self.slots[web].is_some() {
                continue;
            }
            let (reg_class, lives) =
                (webs.webs[web].reg_class, webs.webs[web].live_ranges.iter().map(|&id| &live_ranges[id].life.segments));
            let fits = |slot: &(RegClassId, u32, Points)| {
                slot.0 == reg_class && !lives.clone().any(|segments| slot.2.meets(segments))
            };
            let mut new_slot = || {
                // An instruction may need a vector that is its operand to be aligned.
                let is_vector = context.target.vectors.as_ref().is_some_and(|it| it.reg_class == reg_class);
                let align = if is_vector { context.target.reg_classes[reg_class].bytes } else { 1 };
                let start = self.spill_bytes.next_multiple_of(align);
                self.spill_bytes = start + self.slot_bytes[reg_class];
                start
            };
            if webs.webs[web].is_resident {
                self.slots[web] = Some(new_slot());
                continue;
            }
            let index = shared.iter().position(fits).unwrap_or_else(|| {
                if shared.len() == SLOTS_TRIED {
                    shared.remove(0);
                }
                shared.push((reg_class, new_slot(), Points::new(lifetimes.end())));
                shared.len() - 1
            });
            lives.flatten().for_each(|segment| shared[index].2.set(segment.start, segment.end, true));
            self.slots[web] = Some(shared[index].1);
        }
    }

    fn slot_of(&self, value: InstId) -> Option<Location> {
        self.slots[self.assignment.webs.of[value]].map(Location::Spill)
    }

    fn place(&self, value: InstId, point: Point) -> Option<Location> {
        let ranges = &self.in_registers[value];
        let range = ranges.get(ranges.partition_point(|range| range.1 <= point)).filter(|range| range.0 <= point);
        range.map(|range| Location::Register(range.2)).or_else(|| self.slot_of(value))
    }

    fn add(&mut self, step: Point, phase: Phase, value: InstId, from: Option<Location>, to: Option<Location>) {
        self.moves.extend(to.map(|to| (step, phase, Move { value, from, to })));
    }

    fn is_live(&self, value: InstId, point: Point) -> bool {
        let Assignment { live_ranges, webs, .. } = self.assignment;
        let mut segments =
            webs.webs[webs.of[value]].live_ranges.iter().filter_map(|&id| live_ranges[id].segment_at(point));
        segments.any(|segment| segment.value == value)
    }

    fn is_split(&self, value: InstId) -> bool {
        let web = &self.assignment.webs.webs[self.assignment.webs.of[value]];
        web.live_ranges.len() > 1
            || web.live_ranges.iter().any(|&id| self.assignment.live_ranges[id].register.is_none())
    }

    fn moves_within_blocks(&mut self) {
        let lifetimes = self.assignment.lifetimes;
        for value in self.in_registers.keys() {
            if !self.is_split(value) {
                continue;
            }
            let mut points: Vec<Point> = self.in_registers[value].iter().flat_map(|range| [range.0, range.1]).collect();
            points.dedup();
            for point in points {
                let is_inside = point % STEP == 0
                    && lifetimes.steps.get((point / STEP) as usize).is_some_and(|step| step.1.is_some());
                if is_inside && self.is_live(value, point - 1) && self.is_live(value, point) {
                    self.add(point, Phase::Split, value, self.place(value, point - 1), self.place(value, point));
                }
            }
        }
        for (step, id) in
            (0..).step_by(STEP as usize).zip(&lifetimes.steps).filter_map(|(step, entry)| Some((step, entry.1?)))
        {
            let (inst, next) = (&self.code.insts[id], step + STEP);
            let instruction = inst.described(self.assignment.context.target);
            let fixed_out = instruction.and_then(|instruction| Some((id, instruction.fixed_out?)));
            for (result, register) in inst.extra_results.iter().copied().chain(fixed_out) {
                if self.is_live(result, next) {
                    self.add(next, Phase::Split, result, Some(Location::Register(register)), self.place(result, next));
                }
            }
            for (field, arg) in inst.args.iter().enumerate() {
                let to = match *arg {
                    Arg::Fixed(_, register) => Some(Location::Register(register)),
                    _ if instruction.is_some_and(|instruction| instruction.tied == Some(field)) => {
                        self.place(id, step + 1)
                    }
                    _ => None,
                };
                if let Some(value) = arg.register().filter(|_| to.is_some()) {
                    self.add(step, Phase::Operands, value, self.place(value, step), to);
                }
            }
        }
    }

    fn moves_into(&mut self, block: Block, liveness: &Liveness) {
        let (code, lifetimes) = (self.code, self.assignment.lifetimes);
        let start = lifetimes.spans[block].0;
        let split: Vec<InstId> =
            liveness.live_in[block].iter().copied().filter(|&value| self.is_split(value)).collect();
        for &from in &self.assignment.context.cfg.predecessors[block] {
            let (end, terminator) = (lifetimes.spans[from].1, code.terminator(from));
            let step = if terminator.action == Action::Jump { end - STEP } else { start };
            let phis = terminator.operands().zip(code.blocks[block].phis.iter().copied());
            for (value, becomes) in split.iter().map(|&value| (value, value)).chain(phis) {
                let from = self
                    .place(value, end - 1)
                    .filter(|_| value == becomes || code.insts[value].action != Action::Undefined);
                let to = self.place(becomes, start);
                if from != to {
                    self.add(step, Phase::Edge, value, from, to);
                }
            }
        }
    }

    /// A value never changes, so once it is in its slot it need not be stored again. One store where it is defined
    /// replaces all others, if that is cheaper.
    fn store_once(&mut self) {
        let Assignment { lifetimes, context, webs, .. } = self.assignment;
        let cfg = &context.cfg;
        let slot_of = |value| self.slots[webs.of[value]].map(Location::Spill);
        // A move from the slot to itself counts, since it shows that the value is there.
        let touches = |it: &Move| {
            slot_of(it.value).is_some_and(|slot| it.to == slot && it.from.is_some() || it.from == Some(slot))
        };
        let mut events: Vec<_> = self.moves.extract_if(.., |(.., it)| touches(it)).collect();
        events.sort_by_key(|&(step, phase, it)| (it.value, cfg.preorder(lifetimes.block_at(step)), step, phase));
        for events in events.chunk_by(|a, b| a.2.value == b.2.value) {
            let value = events[0].2.value;
            let (slot, defined) = (self.slot_of(value), lifetimes.definitions[value]);
            let (mut stores, mut covered) = (Vec::new(), None);
            for &event in events {
                let block = lifetimes.block_at(event.0);
                let is_first = covered.is_none_or(|covered| !cfg.dominates(covered, block));
                covered = if is_first { Some(block) } else { covered };
                match event.2.from == slot {
                    true => self.moves.push(event),
                    false => stores.extend((is_first && !self.is_stored_before(value, event.0)).then_some(event)),
                }
            }
            let (step, from) = self.once_defined(value);
            let cost: f32 = stores.iter().map(|store| lifetimes.price_at(store.0)).sum();
            if from == slot {
                continue;
            }
            if cost > lifetimes.price_at(defined)
                && cfg.dominates(self.assignment.frame_start, lifetimes.block_at(defined))
            {
                self.add(step, Phase::Split, value, from, slot);
            } else {
                self.moves.extend(stores);
            }
        }
    }

    /// No edge moves a resident, and it may be in a register from its definition up to a branch. So it is stored at once.
    fn store_residents(&mut self, liveness: &Liveness) {
        let mut moves = std::mem::take(&mut self.moves);
        moves.retain(|(.., it)| !liveness.is_resident(it.value) || Some(it.to) != self.slot_of(it.value));
        self.moves = moves;
        for value in self.code.insts.keys().filter(|&value| liveness.is_resident(value)) {
            let ((step, from), slot) = (self.once_defined(value), self.slot_of(value));
            self.add(step, Phase::Split, value, from, slot.filter(|_| from != slot));
        }
    }

    /// The first step at which a value can be stored, and where it is then.
    fn once_defined(&self, value: InstId) -> (Point, Option<Location>) {
        let defined = self.assignment.lifetimes.definitions[value];
        // A result in a fixed register is defined by a move, and is stored from that register.
        match self.landing(value) {
            Some(register) => (defined, Some(Location::Register(register))),
            None => (defined - defined % STEP + STEP, self.place(value, defined)),
        }
    }

    /// Whether a value is in its slot at the start of one of the nearest blocks that every path to a step leads through.
    fn is_stored_before(&self, value: InstId, step: Point) -> bool {
        let (lifetimes, cfg) = (self.assignment.lifetimes, &self.assignment.context.cfg);
        let above = std::iter::successors(Some(lifetimes.block_at(step)), |&block| cfg.immediate_dominator(block));
        let starts = above.map(|block| lifetimes.spans[block].0).filter(|&start| start != step);
        let mut starts = starts.take_while(|&start| start > lifetimes.definitions[value]).take(DOMINATORS_TRIED);
        starts.any(|start| matches!(self.place(value, start), Some(Location::Spill(_))))
    }

    fn landing(&self, value: InstId) -> Option<Reg> {
        let inst = &self.code.insts[value];
        match inst.action {
            Action::ResultOf(parent) => {
                self.code.insts[parent].extra_results.iter().find(|it| it.0 == value).map(|it| it.1)
            }
            _ => inst.described(self.assignment.context.target)?.fixed_out,
        }
    }

    fn steps(&mut self) -> Arena<Block, Vec<Step>> {
        let (code, lifetimes) = (self.code, self.assignment.lifetimes);
        let mut moves = std::mem::take(&mut self.moves);
        moves.sort_by_key(|&(step, phase, _)| (step, phase));
        let mut groups = moves.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).peekable();
        let mut steps = Arena::filled(Vec::new(), code.blocks.len());
        for (step, &(block, id)) in (0..).step_by(STEP as usize).zip(&lifetimes.steps) {
            self.step = step;
            while let Some(group) = groups.next_if(|group| group[0].0 == step) {
                let mut group: SmallVec<[Move; 8]> = group.iter().map(|entry| entry.2).collect();
                group.dedup_by_key(|it| it.to);
                sequence(code, &group, self, &mut steps[block]);
            }
            steps[block].extend(id.and_then(|id| self.instruction(id, step)));
        }
        steps
    }

    /// A constant that is defined into no register is left out.
    fn instruction(&self, id: InstId, step: Point) -> Option<Step> {
        let inst = &self.code.insts[id];
        let instruction = inst.described(self.assignment.context.target);
        let out = inst.reg_class.map(|_| self.landing(id).map(Location::Register).or_else(|| self.place(id, step + 2)));
        let args =
            inst.args.iter().enumerate().filter(|_| inst.action != Action::Jump).filter_map(
                |(field, arg)| match *arg {
                    Arg::Fixed(_, register) => Some(Some(Location::Register(register))),
                    Arg::Value(_) if instruction.is_some_and(|it| inst.reads_from_out(it, field)) => out,
                    Arg::Value(value) => Some(self.place(value, step + 1)),
                    _ => None,
                },
            );
        let temps =
            self.assignment.lifetimes.temps.get(&id).into_iter().flatten().map(|&temp| self.place(temp, step + 2));
        Some(Step::Inst(id, args.chain(out).chain(temps).collect::<Option<_>>()?))
    }
}

impl Scratch for Resolver<'_> {
    fn idle_register(&mut self, reg_class: RegClassId, busy: &dyn Fn(Reg) -> bool) -> Option<Reg> {
        let assignment = self.assignment;
        let is_idle = |register| assignment.matrix.is_idle(register, self.step.saturating_sub(1), self.step + STEP);
        assignment.allocatable[reg_class]
            .iter()
            .copied()
            .find(|&register| is_idle(register) && assignment.toll(register) == 0.0 && !busy(register))
    }

    fn any_register(&self, reg_class: RegClassId) -> Reg {
        self.assignment.allocatable[reg_class][0]
    }

    fn slot(&mut self, index: u32) -> Location {
        let bytes = self.slot_bytes.values().copied().max().unwrap_or(0);
        let start = *self.scratch.get_or_insert(self.spill_bytes);
        self.spill_bytes = self.spill_bytes.max(start + (index + 1) * bytes);
        Location::Spill(start + index * bytes)
    }
}
