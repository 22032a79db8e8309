//! Gives live ranges their registers: a free one if there is one, else one that lighter live ranges have, else a split
//! or a spill.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::lifetimes::{Lifetime, Lifetimes, Partner, Point, SHORT_GAIN, STEP, Segment, UseKind};
use super::live_ranges::{LiveRange, LiveRangeId, Webs, by_step, spill_cost, updates_in_place};
use super::matrix::Matrix;
use crate::codegen::context::Context;
use crate::codegen::mir::InstId;
use crate::ir::{Block, Reg};
use crate::support::arena::{Arena, Set};
use crate::support::diagnostic::{Error, Result};
use crate::target::RegClassId;

/// Short live ranges count as this many steps longer, so that their weight says how often they are used and not by
/// chance.
const LENGTH_BIAS: f32 = 20.0;
const MOST_VICTIMS: usize = 24;
const MOST_SPLITS: u8 = 8;
/// A callee-saved register costs a save and a restore, but later live ranges may share it.
const FIRST_USE: f32 = 1.2;
/// The work that evicting and splitting may do for each step. After that, what does not fit is spilled whole.
const WORK: usize = 1_000;

/// A live range that has fewer uses than one in so many steps leaves the compact registers to others.
const STEPS_PER_USE: f32 = 10.0;

/// How much each register would save in moves.
type Savings = SmallVec<[(Reg, f32); 4]>;
type Victims = SmallVec<[LiveRangeId; 8]>;

pub(super) struct Assignment<'a> {
    pub context: &'a Context<'a>,
    pub lifetimes: &'a Lifetimes,
    pub webs: Webs,
    pub live_ranges: Arena<LiveRangeId, LiveRange>,
    pub matrix: Matrix,
    pub allocatable: Arena<RegClassId, Vec<Reg>>,
    pub frame_start: Block,
    pub fuel: usize,
    /// For each block, the bundle of edges at its start and the one at its end. All edges of a bundle agree on a place.
    pub bundles: Arena<Block, (u32, u32)>,
    queue: BinaryHeap<((bool, bool, bool, Point), LiveRangeId)>,
    /// The steps that already have a spill slot as an operand.
    folded: Set<Point>,
}

impl<'a> Assignment<'a> {
    pub fn new(
        context: &'a Context<'a>,
        lifetimes: &'a Lifetimes,
        frame_start: Block,
        webs: Webs,
        live_ranges: Arena<LiveRangeId, LiveRange>,
    ) -> Self {
        let (target, cfg) = (context.target, &context.cfg);
        let mut matrix = Matrix::new(target.registers.len(), lifetimes.end(), &lifetimes.reserved);
        for &block in cfg.order.iter().filter(|&&block| !cfg.dominates(frame_start, block)) {
            let (start, end) = lifetimes.spans[block];
            target.stack.callee_saved.iter().for_each(|&register| matrix.reserve(register, start, end));
        }
        Self {
            context,
            lifetimes,
            webs,
            live_ranges,
            matrix,
            allocatable: target.reg_classes.keys().map(|reg_class| context.allocatable(reg_class)).collect(),
            frame_start,
            fuel: lifetimes.steps.len() * WORK,
            bundles: super::split::bundles(cfg),
            queue: BinaryHeap::new(),
            folded: Set::default(),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        for id in self.live_ranges.keys() {
            self.weigh(id);
            if self.webs.webs[self.live_ranges[id].web].is_resident { self.spill(id) } else { self.enqueue(id) }
        }
        while let Some((_, id)) = self.queue.pop() {
            self.place(id)?;
        }
        for _ in 0..2 {
            self.live_ranges.keys().for_each(|id| self.follow_hints(id));
        }
        Ok(())
    }

    pub fn cost(&self, live_range: &LiveRange) -> f32 {
        let is_constant = self.webs.webs[live_range.web].is_constant;
        by_step(&live_range.life.uses)
            .map(|uses| spill_cost(uses, is_constant) * self.lifetimes.price_at(uses[0].step))
            .sum()
    }

    pub fn weigh(&mut self, id: LiveRangeId) {
        let live_range = &self.live_ranges[id];
        self.live_ranges[id].weight = self.cost(live_range) / ((live_range.length() / STEP) as f32 + LENGTH_BIAS);
    }

    /// Long live ranges choose first, since short ones fit into the gaps. Those within a block go in their order.
    pub fn enqueue(&mut self, id: LiveRangeId) {
        let live_range = &self.live_ranges[id];
        let (Some(first), Some(last)) = (live_range.life.segments.first(), live_range.life.segments.last()) else {
            return;
        };
        let is_global = self.lifetimes.block_at(first.start) != self.lifetimes.block_at(last.end - 1);
        let is_hinted = live_range.life.hints.iter().any(|hint| matches!(hint.partner, Partner::Register(_)));
        let order = if is_global || live_range.has_waited { live_range.length() } else { !first.start };
        self.queue.push(((!live_range.has_waited, is_global, is_hinted && !live_range.has_waited, order), id));
    }

    fn place(&mut self, id: LiveRangeId) -> Result<()> {
        let live_range = &self.live_ranges[id];
        let savings = self.savings(live_range);
        self.fuel = self
            .fuel
            .saturating_sub(live_range.life.hints.len() + live_range.life.segments.len() + live_range.life.uses.len());
        let is_essential = live_range.weight.is_infinite();
        if let Some((register, merit)) = self.best_free(live_range, &savings)
            && (is_essential || merit >= 0.0 || -merit < self.cost(live_range) || self.leaves_frame(live_range))
        {
            self.assign(id, register);
        } else if let Some(register) = self.cheapest_eviction(live_range, &savings) {
            self.assign(id, register);
        } else if is_essential {
            return Err(Error::new("an instruction needs more registers than the target has"));
        } else if !std::mem::replace(&mut self.live_ranges[id].has_waited, true) {
            self.enqueue(id);
        } else if self.live_ranges[id].splits >= MOST_SPLITS || self.fuel == 0 || !self.split(id) {
            self.spill(id);
        }
        Ok(())
    }

    pub fn leaves_frame(&self, live_range: &LiveRange) -> bool {
        live_range
            .life
            .segments
            .iter()
            .any(|segment| !self.context.cfg.dominates(self.frame_start, self.lifetimes.block_at(segment.start)))
    }

    pub fn candidates(&self, live_range: &LiveRange) -> &[Reg] {
        &self.allocatable[self.webs.webs[live_range.web].reg_class]
    }

    /// What it costs to be the first in a register.
    pub fn toll(&self, register: Reg) -> f32 {
        let callee_saved = &self.context.target.stack.callee_saved;
        if self.matrix.is_used(register) || !callee_saved.contains(&register) {
            return 0.0;
        }
        // Before a call, saving one register costs no more than aligning the stack would.
        let is_first = self.lifetimes.has_call && !callee_saved.iter().any(|&other| self.matrix.is_used(other));
        self.lifetimes.prices[self.frame_start] * if is_first { 0.01 } else { FIRST_USE }
    }

    pub fn register_at(&self, value: InstId, point: Point) -> Option<Reg> {
        let mut live_ranges = self.webs.webs[self.webs.of[value]].live_ranges.iter().map(|&id| &self.live_ranges[id]);
        live_ranges.find(|live_range| live_range.segment_at(point).is_some())?.register
    }

    pub fn savings(&self, live_range: &LiveRange) -> Savings {
        let mut savings = Savings::new();
        for hint in &live_range.life.hints {
            let register = match hint.partner {
                Partner::Register(register) => Some(register),
                Partner::Value(value, point) => self.register_at(value, point),
            };
            match savings.iter_mut().find(|saving| Some(saving.0) == register) {
                Some(saving) => saving.1 += hint.weight,
                None => savings.extend(register.map(|register| (register, hint.weight))),
            }
        }
        savings
    }

    /// The free register that gains the most, with that gain.
    fn best_free(&self, live_range: &LiveRange, savings: &Savings) -> Option<(Reg, f32)> {
        let mut best: Option<(Reg, f32)> = None;
        // A compact register goes to what uses it often for the time that it takes it.
        let uses = live_range.life.uses.len();
        let gain = SHORT_GAIN / 2.0 * (uses as f32 - (live_range.length() / STEP) as f32 / STEPS_PER_USE);
        let compact = &self.context.target.compact;
        for &register in self.candidates(live_range) {
            let bytes = match compact.contains(&register) {
                _ if compact.is_empty() => 0.0,
                true => gain.max(0.0),
                false => (-gain).clamp(0.0, SHORT_GAIN / 4.0),
            };
            let merit = saving(savings, register) - self.toll(register) + bytes;
            if best.is_none_or(|best| merit > best.1) && self.matrix.is_free(register, &live_range.life.segments) {
                best = Some((register, merit));
            }
        }
        best
    }

    /// The live ranges that have a register where `piece` is live, unless they are many or one is not `movable`.
    fn victims(
        &self,
        live_range: &LiveRange,
        register: Reg,
        movable: impl Fn(&LiveRange) -> bool,
        most: usize,
    ) -> Option<Victims> {
        let mut victims = Victims::new();
        for (owner, ..) in live_range.life.segments.iter().flat_map(|segment| self.matrix.owners(register, segment)) {
            if !victims.contains(&owner) {
                if victims.len() == most || !movable(&self.live_ranges[owner]) {
                    return None;
                }
                victims.push(owner);
            }
        }
        (!self.matrix.is_reserved(register, &live_range.life.segments)).then_some(victims)
    }

    fn cheapest_eviction(&self, live_range: &LiveRange, savings: &Savings) -> Option<Reg> {
        if self.fuel == 0 && live_range.weight.is_finite() {
            return None;
        }
        let mut best = (None, live_range.weight);
        for &register in self.candidates(live_range) {
            let victims = self.victims(live_range, register, |victim| victim.weight < best.1, MOST_VICTIMS);
            if let Some(heaviest) = victims
                .and_then(|victims| victims.iter().map(|&victim| self.live_ranges[victim].weight).reduce(f32::max))
            {
                best = (Some(register), if saving(savings, register) > 0.0 { heaviest * 0.8 } else { heaviest });
            }
        }
        best.0
    }

    /// Evicts whatever is in the way.
    pub fn assign(&mut self, id: LiveRangeId, register: Reg) {
        let segments = std::mem::take(&mut self.live_ranges[id].life.segments);
        for segment in &segments {
            while let Some((victim, ..)) = { self.matrix.owners(register, segment).next() } {
                self.fuel = self.fuel.saturating_sub(64 + self.live_ranges[victim].length() as usize / 16);
                self.release(victim);
                self.enqueue(victim);
            }
        }
        self.matrix.take(register, id, &segments);
        (self.live_ranges[id].life.segments, self.live_ranges[id].register) = (segments, Some(register));
    }

    fn release(&mut self, id: LiveRangeId) {
        let live_range = &mut self.live_ranges[id];
        self.matrix.release(
            live_range.register.take().expect("only an assigned piece is released"),
            &live_range.life.segments,
        );
    }

    /// Leaves a live range in its spill slot, but for the steps that need one of its values in a register.
    fn spill(&mut self, id: LiveRangeId) {
        let live_range = self.live_ranges[id].clone();
        let is_constant = self.webs.webs[live_range.web].is_constant;
        for uses in by_step(&live_range.life.uses) {
            let step = uses[0].step;
            if updates_in_place(uses) && self.folded.insert(step) {
                continue;
            }
            let mut needy = SmallVec::<[InstId; 2]>::new();
            for used in uses {
                let is_alone = uses.iter().filter(|other| other.value == used.value).count() == 1;
                let needs_register = match used.kind {
                    UseKind::Copy | UseKind::Tie => false,
                    UseKind::Write | UseKind::Update => !is_constant,
                    UseKind::Foldable => is_constant || !is_alone || !self.folded.insert(step),
                    UseKind::Read => true,
                };
                if needs_register && !needy.contains(&used.value) {
                    needy.push(used.value);
                }
            }
            for value in needy {
                let Some(&around) = (step..step + STEP)
                    .filter_map(|point| live_range.segment_at(point))
                    .find(|segment| segment.value == value)
                else {
                    continue;
                };
                let segment = Segment { start: around.start.max(step), end: around.end.min(step + STEP), value };
                let life = Lifetime { segments: vec![segment], ..Lifetime::default() };
                let essential = self.live_ranges.push(LiveRange {
                    life,
                    web: live_range.web,
                    weight: f32::INFINITY,
                    ..LiveRange::default()
                });
                self.enqueue(essential);
            }
        }
    }

    /// Moves a live range to the register that saves the most, if a few others can make way at a smaller loss.
    fn follow_hints(&mut self, id: LiveRangeId) {
        let live_range = &self.live_ranges[id];
        let Some(current) = live_range.register.filter(|_| !live_range.life.hints.is_empty()) else { return };
        // Moving a live range takes time in proportion to its length, which a short live range must not cost many times
        // over.
        let longest = 8 * live_range.length() + 2_000;
        let is_small = |victim: &LiveRange| {
            victim.life.segments.len().max(victim.life.hints.len()) <= 64 && victim.length() <= longest
        };
        let mut savings = self.savings(live_range);
        savings.sort_by(|a, b| b.1.total_cmp(&a.1));
        for &(wanted, saved) in savings.iter().take(3) {
            let (live_range, gain) = (&self.live_ranges[id], saved - saving(&savings, current) - self.toll(wanted));
            if gain <= 0.0 || !self.candidates(live_range).contains(&wanted) {
                continue;
            }
            let Some(victims) = self.victims(live_range, wanted, is_small, 3) else { continue };
            let before: f32 =
                victims.iter().map(|&victim| saving(&self.savings(&self.live_ranges[victim]), wanted)).sum();
            victims.iter().chain([&id]).for_each(|&moved| self.release(moved));
            self.assign(id, wanted);
            let mut after = 0.0;
            for &victim in &victims {
                let best = self.best_free(&self.live_ranges[victim], &self.savings(&self.live_ranges[victim]));
                best.into_iter().for_each(|(register, _)| self.assign(victim, register));
                after += best.map_or(f32::NEG_INFINITY, |best| best.1);
            }
            if gain + after > before {
                return;
            }
            for &moved in victims.iter().chain([&id]) {
                if self.live_ranges[moved].register.is_some() {
                    self.release(moved);
                }
            }
            victims.iter().for_each(|&victim| self.assign(victim, wanted));
            self.assign(id, current);
        }
    }
}

fn saving(savings: &Savings, register: Reg) -> f32 {
    savings.iter().find(|saving| saving.0 == register).map_or(0.0, |saving| saving.1)
}
