//! Estimates, before selection, what is scarce in each loop: registers, and time on the chains that go round it.

use super::induction::Survey;
use crate::ir::frequency::Frequencies;
use crate::ir::{Block, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Set};

/// A call makes only the callee-saved registers usable if it runs in so many of its loop's iterations.
const FREQUENT_CALL: f32 = 0.25;
/// What a basic block uses need not stay in a register unless it runs in so many.
const FREQUENT_USE: f32 = 0.1;

impl Survey<'_> {
    /// For each loop's header, how many integer registers the input leaves free in its loop. That may be negative.
    /// `supply` has the number of such registers, and that of the callee-saved among them.
    pub fn spare_registers(&self, frequencies: &Frequencies, supply: [usize; 2]) -> Arena<Block, i32> {
        let (body, count) = (self.body, self.body.blocks.len());
        let (mut through, mut local, mut has_call) =
            (Set::default(), Arena::filled(0, count), Arena::filled(false, count));
        let mut live = Set::default();
        for &block in &self.cfg.order {
            let Some(header) = self.loops.innermost[block] else { continue };
            let share = frequencies.blocks[block] / frequencies.blocks[header];
            live.clear();
            live.shrink_to(64);
            for &value in body.blocks[block].insts.iter().rev().filter(|_| share >= FREQUENT_USE) {
                let inst = body.inst(value);
                live.remove(&value);
                has_call[header] |= share >= FREQUENT_CALL && matches!(inst.opcode, Opcode::MachineCall(_));
                if inst.opcode == Opcode::Phi {
                    through.extend((block == header && self.takes_register(value)).then_some((header, value)));
                    continue;
                }
                for arg in inst.args.iter().map(|&arg| self.undisplaced(arg)).filter(|&arg| self.takes_register(arg)) {
                    match self.homes[arg] {
                        Some(home) if home == header && body.inst(arg).opcode == Opcode::Phi => {}
                        Some(home) if self.cfg.dominates(header, home) => drop(live.insert(arg)),
                        _ => drop(through.insert((header, arg))),
                    }
                }
                local[header] = local[header].max(live.len() as i32);
            }
        }
        let spare = |header: Block| match has_call[header] {
            true => supply[1] as i32,
            false => supply[0] as i32 - local[header],
        };
        let mut spare: Arena<Block, i32> = local.keys().map(spare).collect();
        through.into_iter().for_each(|(header, _)| spare[header] -= 1);
        spare
    }

    /// A constant that is added before a loop mostly becomes a displacement in it.
    fn undisplaced(&self, value: Value) -> Value {
        let is_offset = |args: &[Value]| self.body.as_constant(args[1]).is_some();
        let sum = self.body.as_inst(value).filter(|inst| inst.opcode == Opcode::Op(Op::Add) && is_offset(&inst.args));
        sum.map_or(value, |sum| sum.args[0])
    }

    fn takes_register(&self, value: Value) -> bool {
        let is_slot = self.body.as_inst(value).is_some_and(|inst| matches!(inst.opcode, Opcode::Alloca { .. }));
        matches!(self.body.ty(value), Type::Int(8..)) && self.body.as_constant(value).is_none() && !is_slot
    }

    /// The values on the way from a phi of their loop's header to the next value of such a phi. An iteration takes at
    /// least as long as these do. Induction variables, which `is_counter` tells, do not count.
    pub fn carried(&self, is_counter: impl Fn(Value) -> bool) -> Set<Value> {
        let (body, mut depends, mut pending) = (self.body, Set::default(), Vec::new());
        let loop_of = |value: Value| self.loops.innermost[self.homes[value]?];
        for &block in self.cfg.order.iter().filter(|&&block| self.loops.innermost[block].is_some()) {
            for &value in &body.blocks[block].insts {
                let inst = body.inst(value);
                if inst.opcode == Opcode::Phi && self.loops.is_header(block) {
                    if !is_counter(value) {
                        depends.insert(value);
                        pending.extend(inst.args.iter().filter(|&&arg| loop_of(arg) == Some(block)));
                    }
                } else if inst.args.iter().any(|arg| depends.contains(arg) && loop_of(*arg) == loop_of(value)) {
                    depends.insert(value);
                }
            }
        }
        let mut carried = Set::default();
        while let Some(value) = pending.pop() {
            if depends.contains(&value) && carried.insert(value) {
                pending.extend(body.inst(value).args.iter().filter(|&&arg| loop_of(arg) == loop_of(value)));
            }
        }
        carried
    }
}
