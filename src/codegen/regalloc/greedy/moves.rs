//! Turns moves that happen at once into a sequence.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::{SmallVec, smallvec};

use crate::codegen::mir::{Action, Function, InstId};
use crate::codegen::regalloc::{Location, Registers, Step};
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

/// The moves that are yet to be made. One is ready once no other has to read its destination.
struct Pending {
    moves: SmallVec<[Option<Move>; 8]>,
    /// In the order of their destinations, each with its index and with how many have yet to read there.
    destinations: SmallVec<[(Location, usize, usize); 8]>,
    ready: BinaryHeap<Reverse<usize>>,
    /// All before this have been made.
    done: usize,
}

impl Pending {
    fn new(all: &[Move]) -> Self {
        let moves: SmallVec<[_; 8]> = all.iter().copied().filter(|it| it.from != Some(it.to)).map(Some).collect();
        let mut destinations: SmallVec<[_; 8]> =
            moves.iter().flatten().zip(0..).map(|(it, at)| (it.to, at, 0)).collect();
        destinations.sort_unstable();
        for from in moves.iter().flatten().filter_map(|it| it.from) {
            if let Ok(at) = destinations.binary_search_by_key(&from, |it| it.0) {
                destinations[at].2 += 1;
            }
        }
        let ready = destinations.iter().filter(|it| it.2 == 0).map(|it| Reverse(it.1)).collect();
        Self { moves, destinations, ready, done: 0 }
    }

    fn first(&mut self) -> Option<usize> {
        self.done += self.moves[self.done..].iter().position(Option::is_some)?;
        Some(self.done)
    }

    fn take_ready(&mut self) -> Option<Move> {
        let next = self.moves[self.ready.pop()?.0].take()?;
        self.has_read(next.from);
        Some(next)
    }

    fn has_read(&mut self, place: Option<Location>) {
        if let Some(Ok(at)) = place.map(|place| self.destinations.binary_search_by_key(&place, |it| it.0)) {
            let (_, index, readers) = &mut self.destinations[at];
            *readers -= 1;
            self.ready.extend((*readers == 0).then_some(Reverse(*index)));
        }
    }
}

/// No two moves have the same destination.
pub(super) fn sequence(code: &Function, all: &[Move], scratch: &mut impl Scratch, steps: &mut Vec<Step>) {
    let mut pending = Pending::new(all);
    let places = || all.iter().flat_map(|it| it.from.into_iter().chain([it.to]));
    let involved = LazyCell::new(|| places().filter_map(Location::register).collect::<Registers>());
    let is_involved = |register| involved.contains(register);
    // The place that holds a value while a cycle is undone.
    let mut parked = None;
    while let Some(first) = pending.first() {
        let next = pending.take_ready().unwrap_or_else(|| {
            // All that is left lies on cycles.
            let own = pending.moves[first].expect("it is pending");
            let idle = scratch.idle_register(reg_class_of(code, own.value), &is_involved);
            let place = *parked.insert(idle.map_or_else(|| scratch.slot(0), Location::Register));
            pending.moves[first] = Some(Move { from: Some(place), ..own });
            pending.has_read(own.from);
            Move { to: place, ..own }
        });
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
