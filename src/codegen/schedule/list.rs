//! The list scheduler. It fills a block from its end, so a glue register is live from the first reader that it meets
//! until it gets to the producer.
//!
//! Readers are not contracted with their producer. While glue is live, whatever would overwrite it waits. When all that
//! is ready waits, the producer is repeated for the readers so far, or its result is copied if it cannot be repeated.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::glue_written_by;
use crate::codegen::mir::{Action, Arg, GlueCopy, InstId, Insts, Pin};
use crate::ir::Block;
use crate::support::arena::{Arena, Key, Map, Set};
use crate::support::diagnostic::{Error, Result};
use crate::target::{RegClassId, Target};

/// While fewer values than this are live, a slow instruction may start up to `HEAD_START` places early.
const RELAXED_PRESSURE: usize = 6;
const HEAD_START: u32 = 2;

#[derive(Default)]
struct Unit {
    id: InstId,
    /// The units that have to come before this one.
    before: SmallVec<[u32; 4]>,
    /// How many units that are not scheduled yet have to come after it.
    waiting: u32,
    /// Its place in the input, which it keeps unless there is a reason not to.
    place: Option<u32>,
    /// What saves its glue. Those come right after it.
    saves: Vec<InstId>,
}

/// A glue register that holds a producer's value for readers that are already scheduled.
struct Live {
    register: u32,
    producer: InstId,
    readers: Vec<InstId>,
}

/// It keeps its buffers from block to block.
#[derive(Default)]
pub(super) struct Scheduler {
    /// These go after all else that reads their phi if they can, so that they may take its register.
    updates: Set<InstId>,
    units: Vec<Unit>,
    unit_of: Map<InstId, u32>,
    /// Ready units by urgency, place, and how lately they became ready.
    ready: BinaryHeap<(bool, u32, u32, u32)>,
    blocked: Vec<(bool, u32, u32, u32)>,
    live_glue: Vec<Live>,
    live_values: Set<InstId>,
    /// How many of them each register class has.
    pressure: Arena<RegClassId, usize>,
    /// The schedule, last instruction first.
    reversed: Vec<InstId>,
}

impl Scheduler {
    pub fn new(updates: Set<InstId>) -> Self {
        Self { updates, ..Self::default() }
    }

    pub fn run(
        &mut self,
        target: &Target,
        insts: &mut Insts,
        block: Block,
        skeleton: &[InstId],
        floating: &[InstId],
    ) -> Result<Vec<InstId>> {
        if floating.is_empty() {
            return Ok(skeleton.to_vec());
        }
        self.build(insts, block, skeleton, floating);
        self.pressure = Arena::filled(0, target.reg_classes.len());
        self.ready.push((false, 0, 0, skeleton.len() as u32 - 1));
        loop {
            match self.ready.pop() {
                Some(entry) if self.conflict(target, insts, self.units[entry.3 as usize].id).is_some() => {
                    self.blocked.push(entry)
                }
                Some((.., unit)) => self.take(target, insts, unit),
                None if self.blocked.is_empty() => return Ok(self.reversed.drain(..).rev().collect()),
                None => self.break_deadlock(target, insts)?,
            }
        }
    }

    fn build(&mut self, insts: &Insts, block: Block, skeleton: &[InstId], floating: &[InstId]) {
        self.units.clear();
        // Clearing a table takes time in proportion to the largest block so far.
        self.unit_of.clear();
        self.unit_of.shrink_to(64);
        self.live_values.clear();
        self.live_values.shrink_to(64);
        for &id in skeleton.iter().chain(floating) {
            let origins = insts[id].origins.iter().take(16);
            let place = origins.filter(|origin| origin.0 == block).map(|origin| origin.1).next();
            self.unit_of.insert(id, self.units.len() as u32);
            self.units.push(Unit { id, place, ..Unit::default() });
        }
        let terminator = skeleton.len() as u32 - 1;
        for unit in 0..self.units.len() as u32 {
            let id = self.units[unit as usize].id;
            self.depend_on_operands(insts, unit);
            let (epoch, deadline) = match insts[id].pin {
                Pin::Skeleton(_) => (unit, None),
                Pin::At(load) => (load.epoch, Some(load.epoch)),
                Pin::After(guard) if guard.block == block => (guard.epoch, Some(terminator)),
                _ => (0, Some(terminator)),
            };
            if epoch > 0 {
                self.order(epoch - 1, unit);
            }
            if let Some(deadline) = deadline {
                self.order(unit, deadline);
            }
        }
    }

    fn producing_unit(&self, insts: &Insts, value: InstId) -> Option<u32> {
        let parent = if let Action::ResultOf(parent) = insts[value].action { parent } else { value };
        self.unit_of.get(&parent).copied()
    }

    fn depend_on_operands(&mut self, insts: &Insts, unit: u32) {
        for operand in insts[self.units[unit as usize].id].operands() {
            if let Some(producer) = self.producing_unit(insts, operand) {
                self.order(producer, unit);
            }
        }
    }

    fn order(&mut self, first: u32, second: u32) {
        self.units[second as usize].before.push(first);
        self.units[first as usize].waiting += 1;
    }

    /// The live glue that scheduling this instruction now would spoil.
    fn conflict(&self, target: &Target, insts: &Insts, id: InstId) -> Option<usize> {
        let writes = glue_written_by(target, insts, id);
        self.live_glue.iter().position(|live| {
            let reads_another =
                || glue_reads(target, insts, id).any(|read| read.0 == live.register && read.1 != live.producer);
            live.producer != id && (writes & live.register != 0 || reads_another())
        })
    }

    fn take(&mut self, target: &Target, insts: &Insts, unit: u32) {
        let Unit { id, before, place, saves, .. } = std::mem::take(&mut self.units[unit as usize]);
        self.reversed.extend(saves);
        self.reversed.push(id);
        if let Some(reg_class) = insts[id].reg_class.filter(|_| self.live_values.remove(&id)) {
            self.pressure[reg_class] -= 1;
        }
        if self.live_glue.iter().any(|live| live.producer == id) {
            self.live_glue.retain(|live| live.producer != id);
            self.ready.extend(self.blocked.drain(..));
        }
        for (register, producer) in glue_reads(target, insts, id) {
            match self.live_glue.iter_mut().find(|live| live.register == register) {
                Some(live) => live.readers.push(id),
                None => self.live_glue.push(Live { register, producer, readers: vec![id] }),
            }
        }
        for operand in insts[id].args.iter().filter_map(Arg::register) {
            if insts[operand].pin != Pin::Constant && self.live_values.insert(operand) {
                insts[operand].reg_class.into_iter().for_each(|reg_class| self.pressure[reg_class] += 1);
            }
        }
        for earlier in before {
            let earlier_unit = &mut self.units[earlier as usize];
            earlier_unit.waiting -= 1;
            if earlier_unit.waiting == 0 {
                // What the input did not have here goes right before its first user.
                let place = *earlier_unit.place.get_or_insert(place.unwrap_or(u32::MAX));
                self.release(target, insts, earlier, place, id);
            }
        }
    }

    fn release(&mut self, target: &Target, insts: &Insts, unit: u32, place: u32, user: InstId) {
        let id = self.units[unit as usize].id;
        let inst = &insts[id];
        let is_live = |operand| insts[operand].pin == Pin::Constant || self.live_values.contains(&operand);
        // The other half is left to values that only pass through the block.
        let is_crowded = |it: RegClassId| 2 * self.pressure[it] > target.reg_classes[it].registers.len();
        let frees_a_register = match inst.pin {
            Pin::After(_) => inst.operands().all(is_live),
            // Its address takes the place of its value, and other loads mostly share it.
            Pin::At(_) => {
                inst.reg_class.is_some_and(is_crowded) && inst.operands().filter(|&it| !is_live(it)).count() <= 1
            }
            _ => false,
        };
        let ends_glue = self.live_glue.iter().any(|live| live.producer == id);
        let is_tested =
            insts[user].described(target).is_some_and(|user| user.tests.is_some()) && matches!(inst.pin, Pin::After(_));
        let latency = inst.described(target).map_or(1, |instruction| instruction.entry.latency.max(1));
        let is_relaxed = self.live_values.len() < RELAXED_PRESSURE && !matches!(inst.pin, Pin::Skeleton(_));
        let place = place.saturating_sub(if is_relaxed { (latency - 1).min(HEAD_START) } else { 0 });
        let is_simple = latency == 1
            && matches!(inst.pin, Pin::After(_))
            && inst.args.iter().filter_map(Arg::register).count() == 1;
        if is_simple && self.updates.contains(&id) {
            return self.ready.push((true, u32::MAX, u32::MAX, unit));
        }
        self.ready.push((ends_glue || frees_a_register || is_tested, place, self.reversed.len() as u32, unit));
    }

    /// Ends one glue register's life with a new instruction, for the readers that are already scheduled.
    fn break_deadlock(&mut self, target: &Target, insts: &mut Insts) -> Result<()> {
        let wanted = self.blocked.iter().max().map(|entry| self.units[entry.3 as usize].id);
        let index = wanted.and_then(|id| self.conflict(target, insts, id)).expect("only live glue blocks a unit");
        let Live { producer, readers, .. } = self.live_glue.swap_remove(index);
        let original = self.unit_of[&producer];
        let place = self.units[original as usize].place;
        let can_repeat = insts[producer].is_repeatable() && self.conflict(target, insts, producer).is_none();
        let id = if can_repeat {
            let repeat = insts.push(insts[producer].clone());
            readers.iter().for_each(|&reader| insts[reader].replace_glue(producer, repeat));
            repeat
        } else {
            let copy = GlueCopy::new(insts, target, producer, readers[0])?;
            let restored = insts.push(copy.restore.clone());
            readers.iter().for_each(|&reader| copy.redirect(&mut insts[reader], producer, restored));
            self.units[original as usize].saves.push(copy.saved);
            restored
        };
        if self.conflict(target, insts, id).is_some() {
            return Err(Error::new("restoring one glue register overwrites another that is still needed"));
        }
        let unit = self.units.len() as u32;
        self.units.push(Unit { id, place, ..Unit::default() });
        self.depend_on_operands(insts, unit);
        self.ready.extend(self.blocked.drain(..));
        self.take(target, insts, unit);
        Ok(())
    }
}

/// Each glue register that an instruction reads, as a bit, with its producer.
fn glue_reads<'a>(target: &'a Target, insts: &'a Insts, reader: InstId) -> impl Iterator<Item = (u32, InstId)> + 'a {
    super::glue_read_by(insts, reader).map(|producer| {
        let instruction = insts[producer].described(target).expect("only a described instruction gives glue");
        // A producer whose result is in a register gives all the glue that it writes.
        let glue = instruction.result.and_then(|form| target.glue_of(form));
        (glue.map_or(instruction.writes, |glue| 1 << glue.index()), producer)
    })
}
