//! Gives pieces their registers: a free one if there is one, else one that lighter pieces have, else a split or a spill.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::lifetimes::{Lifetime, Lifetimes, Partner, Point, STEP, Segment, UseKind};
use super::matrix::Matrix;
use super::pieces::{Piece, PieceId, Webs, by_step, spill_cost, updates_in_place};
use crate::codegen::context::Context;
use crate::codegen::mir::InstId;
use crate::ir::{Block, Reg};
use crate::support::arena::{Arena, Set};
use crate::support::diagnostic::{Error, Result};
use crate::target::BankId;

/// Short pieces count as this many steps longer, so that their weight says how often they are used and not by chance.
const LENGTH_BIAS: f32 = 20.0;
const MOST_VICTIMS: usize = 24;
const MOST_SPLITS: u8 = 8;
/// A preserved register costs a save and a restore, but later pieces may share it.
const FIRST_USE: f32 = 1.2;
/// The work that evicting and splitting may do for each step. After that, what does not fit is spilled whole.
const WORK: usize = 1_000;

/// How much each register would save in moves.
type Savings = SmallVec<[(Reg, f32); 4]>;
type Victims = SmallVec<[PieceId; 8]>;

pub(super) struct Assignment<'a> {
    pub context: &'a Context<'a>,
    pub lifetimes: &'a Lifetimes,
    pub webs: Webs,
    pub pieces: Arena<PieceId, Piece>,
    pub matrix: Matrix,
    pub allocatable: Arena<BankId, Vec<Reg>>,
    pub frame_start: Block,
    pub fuel: usize,
    /// For each block, the bundle of edges at its start and the one at its end. All edges of a bundle agree on a place.
    pub bundles: Arena<Block, (u32, u32)>,
    queue: BinaryHeap<((bool, bool, bool, Point), PieceId)>,
    /// The steps that already have a spill slot as an operand.
    folded: Set<Point>,
}

impl<'a> Assignment<'a> {
    pub fn new(
        context: &'a Context<'a>,
        lifetimes: &'a Lifetimes,
        frame_start: Block,
        webs: Webs,
        pieces: Arena<PieceId, Piece>,
    ) -> Self {
        let (target, cfg) = (context.target, &context.cfg);
        let mut matrix = Matrix::new(target.registers.len(), lifetimes.end(), &lifetimes.reserved);
        for &block in cfg.order.iter().filter(|&&block| !cfg.dominates(frame_start, block)) {
            let (start, end) = lifetimes.spans[block];
            target.stack.preserved.iter().for_each(|&register| matrix.reserve(register, start, end));
        }
        Self {
            context,
            lifetimes,
            webs,
            pieces,
            matrix,
            allocatable: target.banks.keys().map(|bank| context.allocatable(bank)).collect(),
            frame_start,
            fuel: lifetimes.steps.len() * WORK,
            bundles: super::split::bundles(cfg),
            queue: BinaryHeap::new(),
            folded: Set::default(),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        for id in self.pieces.keys() {
            self.weigh(id);
            self.enqueue(id);
        }
        while let Some((_, id)) = self.queue.pop() {
            self.place(id)?;
        }
        for _ in 0..2 {
            self.pieces.keys().for_each(|id| self.follow_hints(id));
        }
        Ok(())
    }

    pub fn cost(&self, piece: &Piece) -> f32 {
        let is_constant = self.webs.webs[piece.web].is_constant;
        by_step(&piece.life.uses)
            .map(|uses| spill_cost(uses, is_constant) * self.lifetimes.price_at(uses[0].step))
            .sum()
    }

    pub fn weigh(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        self.pieces[id].weight = self.cost(piece) / ((piece.length() / STEP) as f32 + LENGTH_BIAS);
    }

    /// Long pieces choose first, since short ones fit into the gaps. Those within a block go in their order.
    pub fn enqueue(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        let (Some(first), Some(last)) = (piece.life.segments.first(), piece.life.segments.last()) else { return };
        let is_global = self.lifetimes.block_at(first.start) != self.lifetimes.block_at(last.end - 1);
        let is_hinted = piece.life.hints.iter().any(|hint| matches!(hint.partner, Partner::Register(_)));
        let order = if is_global || piece.has_waited { piece.length() } else { !first.start };
        self.queue.push(((!piece.has_waited, is_global, is_hinted && !piece.has_waited, order), id));
    }

    fn place(&mut self, id: PieceId) -> Result<()> {
        let piece = &self.pieces[id];
        let savings = self.savings(piece);
        self.fuel =
            self.fuel.saturating_sub(piece.life.hints.len() + piece.life.segments.len() + piece.life.uses.len());
        let is_essential = piece.weight.is_infinite();
        if let Some((register, merit)) = self.best_free(piece, &savings)
            && (is_essential || merit >= 0.0 || -merit < self.cost(piece) || self.leaves_frame(piece))
        {
            self.assign(id, register);
        } else if let Some(register) = self.cheapest_eviction(piece, &savings) {
            self.assign(id, register);
        } else if is_essential {
            return Err(Error::new("an instruction needs more registers than the target has"));
        } else if !std::mem::replace(&mut self.pieces[id].has_waited, true) {
            self.enqueue(id);
        } else if self.pieces[id].splits >= MOST_SPLITS || self.fuel == 0 || !self.split(id) {
            self.spill(id);
        }
        Ok(())
    }

    pub fn leaves_frame(&self, piece: &Piece) -> bool {
        piece
            .life
            .segments
            .iter()
            .any(|segment| !self.context.cfg.dominates(self.frame_start, self.lifetimes.block_at(segment.start)))
    }

    pub fn candidates(&self, piece: &Piece) -> &[Reg] {
        &self.allocatable[self.webs.webs[piece.web].bank]
    }

    /// What it costs to be the first in a register.
    pub fn toll(&self, register: Reg) -> f32 {
        let preserved = &self.context.target.stack.preserved;
        if self.matrix.is_used(register) || !preserved.contains(&register) {
            return 0.0;
        }
        // Before a call, saving one register costs no more than aligning the stack would.
        let is_first = self.lifetimes.has_call && !preserved.iter().any(|&other| self.matrix.is_used(other));
        self.lifetimes.prices[self.frame_start] * if is_first { 0.01 } else { FIRST_USE }
    }

    pub fn register_at(&self, value: InstId, point: Point) -> Option<Reg> {
        let mut pieces = self.webs.webs[self.webs.of[value]].pieces.iter().map(|&id| &self.pieces[id]);
        pieces.find(|piece| piece.segment_at(point).is_some())?.register
    }

    pub fn savings(&self, piece: &Piece) -> Savings {
        let mut savings = Savings::new();
        for hint in &piece.life.hints {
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
    fn best_free(&self, piece: &Piece, savings: &Savings) -> Option<(Reg, f32)> {
        let mut best: Option<(Reg, f32)> = None;
        for &register in self.candidates(piece) {
            let merit = saving(savings, register) - self.toll(register);
            if best.is_none_or(|best| merit > best.1) && self.matrix.is_free(register, &piece.life.segments) {
                best = Some((register, merit));
            }
        }
        best
    }

    /// The pieces that have a register where `piece` is live, unless they are many or one is not `movable`.
    fn victims(&self, piece: &Piece, register: Reg, movable: impl Fn(&Piece) -> bool, most: usize) -> Option<Victims> {
        let mut victims = Victims::new();
        for (owner, ..) in piece.life.segments.iter().flat_map(|segment| self.matrix.owners(register, segment)) {
            if !victims.contains(&owner) {
                if victims.len() == most || !movable(&self.pieces[owner]) {
                    return None;
                }
                victims.push(owner);
            }
        }
        (!self.matrix.is_reserved(register, &piece.life.segments)).then_some(victims)
    }

    fn cheapest_eviction(&self, piece: &Piece, savings: &Savings) -> Option<Reg> {
        if self.fuel == 0 && piece.weight.is_finite() {
            return None;
        }
        let mut best = (None, piece.weight);
        for &register in self.candidates(piece) {
            let victims = self.victims(piece, register, |victim| victim.weight < best.1, MOST_VICTIMS);
            if let Some(heaviest) =
                victims.and_then(|victims| victims.iter().map(|&victim| self.pieces[victim].weight).reduce(f32::max))
            {
                best = (Some(register), if saving(savings, register) > 0.0 { heaviest * 0.8 } else { heaviest });
            }
        }
        best.0
    }

    /// Evicts whatever is in the way.
    pub fn assign(&mut self, id: PieceId, register: Reg) {
        let segments = std::mem::take(&mut self.pieces[id].life.segments);
        for segment in &segments {
            while let Some((victim, ..)) = { self.matrix.owners(register, segment).next() } {
                self.fuel = self.fuel.saturating_sub(64 + self.pieces[victim].length() as usize / 16);
                self.release(victim);
                self.enqueue(victim);
            }
        }
        self.matrix.take(register, id, &segments);
        (self.pieces[id].life.segments, self.pieces[id].register) = (segments, Some(register));
    }

    fn release(&mut self, id: PieceId) {
        let piece = &mut self.pieces[id];
        self.matrix.release(piece.register.take().expect("only an assigned piece is released"), &piece.life.segments);
    }

    /// Leaves a piece in its spill slot, but for the steps that need one of its values in a register.
    fn spill(&mut self, id: PieceId) {
        let piece = self.pieces[id].clone();
        let is_constant = self.webs.webs[piece.web].is_constant;
        for uses in by_step(&piece.life.uses) {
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
                    .filter_map(|point| piece.segment_at(point))
                    .find(|segment| segment.value == value)
                else {
                    continue;
                };
                let segment = Segment { start: around.start.max(step), end: around.end.min(step + STEP), value };
                let life = Lifetime { segments: vec![segment], ..Lifetime::default() };
                let essential =
                    self.pieces.push(Piece { life, web: piece.web, weight: f32::INFINITY, ..Piece::default() });
                self.enqueue(essential);
            }
        }
    }

    /// Moves a piece to the register that saves the most, if a few others can make way at a smaller loss.
    fn follow_hints(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        let Some(current) = piece.register.filter(|_| !piece.life.hints.is_empty()) else { return };
        // Moving a piece takes time in proportion to its length, which a short piece must not cost many times over.
        let longest = 8 * piece.length() + 2_000;
        let is_small = |victim: &Piece| {
            victim.life.segments.len().max(victim.life.hints.len()) <= 64 && victim.length() <= longest
        };
        let mut savings = self.savings(piece);
        savings.sort_by(|a, b| b.1.total_cmp(&a.1));
        for &(wanted, saved) in savings.iter().take(3) {
            let (piece, gain) = (&self.pieces[id], saved - saving(&savings, current) - self.toll(wanted));
            if gain <= 0.0 || !self.candidates(piece).contains(&wanted) {
                continue;
            }
            let Some(victims) = self.victims(piece, wanted, is_small, 3) else { continue };
            let before: f32 = victims.iter().map(|&victim| saving(&self.savings(&self.pieces[victim]), wanted)).sum();
            victims.iter().chain([&id]).for_each(|&moved| self.release(moved));
            self.assign(id, wanted);
            let mut after = 0.0;
            for &victim in &victims {
                let best = self.best_free(&self.pieces[victim], &self.savings(&self.pieces[victim]));
                best.into_iter().for_each(|(register, _)| self.assign(victim, register));
                after += best.map_or(f32::NEG_INFINITY, |best| best.1);
            }
            if gain + after > before {
                return;
            }
            for &moved in victims.iter().chain([&id]) {
                if self.pieces[moved].register.is_some() {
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
