//! Turns moves that happen at once into a sequence.

use smallvec::{SmallVec, smallvec};

use crate::codegen::mir::{Action, Function, InstId};
use crate::codegen::regalloc::{Location, Step};
use crate::ir::Reg;
use crate::target::RegClassId;

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub value: InstId,
    /// Without one, the value is a constant that is rematerialized.
    pub from: Option<Location>,
    pub to: Location,
}

/// Spill slots that hold nothing between one set of moves and the next.
pub(super) trait Scratch {
    /// A register of the register class that no value needs here.
    fn idle_register(&mut self, reg_class: RegClassId, busy: &dyn Fn(Reg) -> bool) -> Option<Reg>;
    fn any_register(&self, reg_class: RegClassId) -> Reg;
    fn slot(&mut self, index: u32) -> Location;
}

/// No two moves have the same destination.
pub(super) fn sequence(code: &Function, all: &[Move], scratch: &mut impl Scratch, steps: &mut Vec<Step>) {
    let mut pending: SmallVec<[Move; 8]> = all.iter().copied().filter(|it| it.from != Some(it.to)).collect();
    let is_involved =
        |register| all.iter().any(|it| [it.from, Some(it.to)].contains(&Some(Location::Register(register))));
    // The place that holds a value while a cycle is undone.
    let mut parked = None;
    while !pending.is_empty() {
        let is_ready = |it: &Move| pending.iter().all(|other| other.from != Some(it.to));
        let next = match pending.iter().position(is_ready) {
            Some(index) => pending.remove(index),
            None => {
                let first = *pending
                    .iter()
                    .find(|it| pending.iter().any(|other| other.to == it.from.unwrap_or(it.to)))
                    .expect("what waits is in a cycle");
                let idle = scratch.idle_register(reg_class_of(code, first.value), &is_involved);
                let place = idle.map_or_else(|| scratch.slot(0), Location::Register);
                pending.iter_mut().filter(|it| it.from == first.from).for_each(|it| it.from = Some(place));
                parked = Some(place);
                Move { to: place, ..first }
            }
        };
        let reg_class = reg_class_of(code, next.value);
        let step = |from, to| match from {
            Some(from) => Step::Move { reg_class, value: Some(next.value), from, to },
            None => Step::Inst(next.value, smallvec![to]),
        };
        let is_direct = next.from.and_then(Location::register).or(next.to.register()).is_some();
        if is_direct || next.from.is_none() && code.insts[next.value].action == Action::Undefined {
            steps.push(step(next.from, next.to));
            continue;
        }
        let idle = scratch.idle_register(reg_class, &|register| {
            is_involved(register) || parked == Some(Location::Register(register))
        });
        let by = Location::Register(idle.unwrap_or_else(|| scratch.any_register(reg_class)));
        let shelter = idle.is_none().then(|| scratch.slot(1));
        steps.extend(shelter.map(|to| Step::Move { reg_class, value: None, from: by, to }));
        steps.extend([step(next.from, by), step(Some(by), next.to)]);
        steps.extend(shelter.map(|from| Step::Move { reg_class, value: None, from, to: by }));
    }
}

fn reg_class_of(code: &Function, value: InstId) -> RegClassId {
    code.insts[value].reg_class.expect("a value that moves has a bank")
}
