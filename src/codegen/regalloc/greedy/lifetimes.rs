//! Numbers the points of a function, and finds where each value is live and how it is used.
//!
//! Each instruction, and the label of each block, is a step with three points. Values change their places just before
//! the first. Copies into fixed and tied registers read at the first, the instruction reads at the second, and it
//! writes at the third.

use smallvec::SmallVec;

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, Inst, InstId, Pin};
use crate::codegen::regalloc::clobbers;
use crate::codegen::regalloc::liveness::Liveness;
use crate::ir::{Block, Op, Reg};
use crate::support::arena::{Arena, Map};
use crate::target::Instruction;

pub(super) type Point = u32;
pub(super) const STEP: Point = 3;

/// The points from `start` up to `end`, at which a value is live.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: Point,
    pub end: Point,
    pub value: InstId,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    /// The first point of its step.
    pub step: Point,
    pub value: InstId,
    pub kind: UseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UseKind {
    Read,
    /// The instruction can read it from a spill slot.
    Foldable,
    Write,
    /// The instruction can overwrite its tied operand in a spill slot.
    Update,
    /// A move from or to it, which may be anywhere.
    Copy,
    /// The copy into the register that an instruction overwrites.
    Tie,
}

/// A move that is saved if the value at `point` has the same register as its partner.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hint {
    pub point: Point,
    pub partner: Partner,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Partner {
    Register(Reg),
    Value(InstId, Point),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lifetime {
    pub segments: Vec<Segment>,
    pub uses: Vec<Use>,
    pub hints: Vec<Hint>,
}

/// Two values that a move connects.
pub(super) struct Affinity {
    pub from: (InstId, Point),
    pub to: (InstId, Point),
    pub weight: f32,
    pub kind: AffinityKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AffinityKind {
    Phi,
    Tie,
    /// The instruction has a form that needs no move, and is only longer.
    LooseTie,
}

/// What an instruction's size adds to its cost, in the units of frequency.
const SIZE_COST: f32 = 0.25;
/// How much an instruction's time counts where bytes are the objective.
const TIME_SHARE: f32 = 0.02;
/// What it saves, likewise, to have the short encoding of an instruction.
pub(super) const SHORT_GAIN: f32 = SIZE_COST / 3.0;

pub(super) struct Lifetimes {
    /// For each step, its block, and its instruction unless it is the label.
    pub steps: Vec<(Block, Option<InstId>)>,
    pub spans: Arena<Block, (Point, Point)>,
    pub values: Arena<InstId, Lifetime>,
    /// The point at which each value is written.
    pub definitions: Arena<InstId, Point>,
    /// The values that stand for an instruction's temporaries.
    pub temps: Map<InstId, SmallVec<[InstId; 2]>>,
    /// Points at which a register is taken, perhaps for a value that may as well live there.
    pub reserved: Vec<(Reg, Point, Option<InstId>)>,
    pub affinities: Vec<Affinity>,
    pub has_call: bool,
    /// What one more instruction costs in each block.
    pub prices: Arena<Block, f32>,
}

impl Lifetimes {
    pub fn new(context: &Context<'_>, code: &mut Function, liveness: &Liveness) -> Self {
        let (mut steps, mut temps) = (Vec::new(), Map::default());
        let mut spans = Arena::filled((0, 0), code.blocks.len());
        for &block in &context.cfg.order {
            let start = steps.len() as Point * STEP;
            steps.push((block, None));
            for &id in &code.blocks[block].insts {
                steps.push((block, Some(id)));
                let mut second = code.insts[id].second;
                for &reg_class in
                    code.insts[id].described(context.target).iter().flat_map(|instruction| &instruction.temps)
                {
                    let temp = Inst { reg_class: Some(reg_class), ..Inst::new(Action::Phi, Pin::Skeleton(block)) };
                    let temp = second.take().unwrap_or_else(|| code.insts.push(temp));
                    temps.entry(id).or_insert_with(SmallVec::new).push(temp);
                }
            }
            spans[block] = (start, steps.len() as Point * STEP);
        }
        let count = code.insts.len();
        let price = |&frequency: &f32| {
            SIZE_COST + if context.wants_speed() { frequency } else { frequency.min(1.0) * TIME_SHARE }
        };
        let lifetimes = Self {
            steps,
            spans,
            values: Arena::filled(Lifetime::default(), count),
            definitions: Arena::filled(0, count),
            temps,
            reserved: Vec::new(),
            affinities: Vec::new(),
            has_call: false,
            prices: context.frequencies.blocks.values().map(price).collect(),
        };
        let mut builder = Builder { context, code, lifetimes, ends: Arena::filled(0, count) };
        context.cfg.order.iter().rev().for_each(|&block| builder.block(block, liveness));
        for lifetime in builder.lifetimes.values.values_mut() {
            lifetime.segments.reverse();
            lifetime.uses.reverse();
        }
        builder.lifetimes
    }

    pub fn block_at(&self, point: Point) -> Block {
        self.steps[(point / STEP) as usize].0
    }

    pub fn price_at(&self, point: Point) -> f32 {
        self.prices[self.block_at(point)]
    }

    pub fn end(&self) -> Point {
        self.steps.len() as Point * STEP
    }
}

/// Goes through the function backwards.
struct Builder<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    lifetimes: Lifetimes,
    /// Where the segment that is being traced ends for each value, or 0.
    ends: Arena<InstId, Point>,
}

impl Builder<'_> {
    fn block(&mut self, block: Block, liveness: &Liveness) {
        let (start, end) = self.lifetimes.spans[block];
        liveness.live_out(self.context, block).for_each(|value| self.ends[value] = end);
        for (index, &id) in self.code.blocks[block].insts.iter().enumerate().rev() {
            let step = start + (index as Point + 1) * STEP;
            match self.code.insts[id].action {
                Action::Jump => self.jump(id, block, step),
                Action::Undefined if self.ends[id] == 0 => {}
                _ => self.inst(id, step),
            }
        }
        for &phi in &self.code.blocks[block].phis {
            self.define(phi, start, start + 1);
        }
        liveness.live_in[block].iter().for_each(|&value| self.close(value, start));
        for &value in &liveness.residents[block] {
            if self.ends[value] != 0 {
                self.close(value, start);
            }
        }
    }

    fn jump(&mut self, id: InstId, block: Block, step: Point) {
        let (next, end) = (self.context.cfg.successors[block][0], step + STEP);
        for (arg, &phi) in self.code.insts[id].operands().zip(&self.code.blocks[next].phis) {
            if self.code.insts[arg].action != Action::Undefined {
                self.ends[arg] = end;
                let (to, weight) = ((phi, self.lifetimes.spans[next].0), self.lifetimes.prices[block]);
                self.lifetimes.affinities.push(Affinity { from: (arg, end - 1), to, weight, kind: AffinityKind::Phi });
            }
        }
    }

    fn inst(&mut self, id: InstId, step: Point) {
        let (target, inst) = (self.context.target, &self.code.insts[id]);
        let instruction = inst.described(target);
        let (tied, price) = (instruction.and_then(|instruction| instruction.tied), self.lifetimes.price_at(step));
        self.lifetimes.has_call |= instruction.is_some_and(|instruction| instruction.calls);
        let fixed_out = instruction.and_then(|instruction| instruction.fixed_out);
        for (result, register) in inst.extra_results.iter().copied().chain(fixed_out.map(|register| (id, register))) {
            // What a call left in a register has to stay there through the moves on the edge.
            let first = if inst.action == Action::Entry && step > STEP { step - STEP } else { step + 2 };
            self.lifetimes.reserved.extend((first..=step + 2).map(|point| (register, point, None)));
            if self.ends[result] != 0 {
                self.define(result, step + STEP, step + STEP);
                self.copy(result, step + STEP, register, price);
            }
        }
        self.lifetimes.reserved.extend(clobbers(self.context, inst).map(|register| (register, step + 2, None)));
        if inst.reg_class.is_some() && fixed_out.is_none() {
            self.define(id, step + if tied.is_some() { 1 } else { 2 }, step + STEP);
            let can_update = instruction.is_some_and(|instruction| instruction.updates_spill) && !inst.is_extended;
            self.note(id, step, if can_update { UseKind::Update } else { UseKind::Write });
        }
        for temp in self.lifetimes.temps.get(&id).cloned().unwrap_or_default() {
            self.define(temp, step + if inst.second == Some(temp) { 2 } else { 1 }, step + STEP);
            self.note(temp, step, UseKind::Write);
        }
        for (field, arg) in inst.args.iter().enumerate() {
            let (value, last) = match *arg {
                Arg::Fixed(value, register) => {
                    self.lifetimes.reserved.push((register, step + 1, Some(value)));
                    self.copy(value, step, register, price);
                    (value, step)
                }
                Arg::Value(value) if tied == Some(field) => {
                    let is_loose =
                        instruction.is_some_and(|it| it.untied.is_some()) && !self.code.producers.contains(&id);
                    let (weight, kind) = if is_loose {
                        (SIZE_COST / 2.0 + price / 50.0, AffinityKind::LooseTie)
                    } else {
                        (price, AffinityKind::Tie)
                    };
                    self.lifetimes.affinities.push(Affinity { from: (value, step), to: (id, step + 1), weight, kind });
                    self.note(value, step, UseKind::Tie);
                    (value, step)
                }
                Arg::Value(_) if instruction.is_some_and(|it| inst.reads_from_out(it, field)) => continue,
                Arg::Value(value) => {
                    let is_first = || inst.args[..field].iter().all(|arg| arg.register().is_none());
                    let commutes = |it: &Instruction| it.entry.pattern.root.op().is_some_and(Op::commutes);
                    if instruction.is_some_and(|it| it.is_compressible && (commutes(it) || is_first())) {
                        let (from, to) = ((value, step + 1), (id, step + 2));
                        self.lifetimes.affinities.push(Affinity {
                            from,
                            to,
                            weight: SHORT_GAIN,
                            kind: AffinityKind::LooseTie,
                        });
                    }
                    self.note(
                        value,
                        step,
                        if is_foldable(self.context, inst, field) { UseKind::Foldable } else { UseKind::Read },
                    );
                    (value, step + if instruction.is_some_and(|instruction| instruction.is_early) { 2 } else { 1 })
                }
                _ => continue,
            };
            self.ends[value] = self.ends[value].max(last + 1);
        }
    }

    fn copy(&mut self, value: InstId, point: Point, register: Reg, weight: f32) {
        self.note(value, point, UseKind::Copy);
        self.lifetimes.values[value].hints.push(Hint { point, partner: Partner::Register(register), weight });
    }

    fn note(&mut self, value: InstId, step: Point, kind: UseKind) {
        self.lifetimes.values[value].uses.push(Use { step, value, kind });
    }

    /// Even a value that nothing uses takes its place from `point` up to `least_end`.
    fn define(&mut self, value: InstId, point: Point, least_end: Point) {
        self.lifetimes.definitions[value] = point;
        self.ends[value] = self.ends[value].max(least_end);
        self.close(value, point);
    }

    fn close(&mut self, value: InstId, start: Point) {
        let end = std::mem::take(&mut self.ends[value]);
        let segments = &mut self.lifetimes.values[value].segments;
        match segments.last_mut() {
            Some(later) if later.start == end => later.start = start,
            _ => segments.push(Segment { start, end, value }),
        }
    }
}

/// Whether a spill slot may stand in a field. An instruction has room for one memory operand.
/// One for vectors may need it aligned, which it is not if the stack comes with less than the convention's alignment.
fn is_foldable(context: &Context<'_>, inst: &Inst, field: usize) -> bool {
    let (target, is_aligned) = (context.target, context.legal.settings.incoming_stack_align.is_none());
    let described = inst.described(target).filter(|it| !inst.reads_memory && (is_aligned || it.widest.is_none()));
    let Some(instruction) = described else { return false };
    instruction.entry.spillable.contains(&field)
        || inst.args.iter().any(|arg| match *arg {
            Arg::Nested(alternative, start) => {
                target.alternatives[alternative].spillable.iter().any(|own| usize::from(start) + own == field)
            }
            _ => false,
        })
}
