//! Which live range has each register at each point.

use super::lifetimes::{Point, Segment};
use super::live_ranges::LiveRangeId;
use crate::codegen::mir::InstId;
use crate::ir::Reg;
use crate::support::arena::{Arena, Map};

/// A set of points.
#[derive(Clone, Default)]
pub(super) struct Points(Vec<u64>);

impl Points {
    pub fn new(end: Point) -> Self {
        Self(vec![0; end as usize / 64 + 1])
    }

    pub fn set(&mut self, start: Point, end: Point, on: bool) {
        for word in start / 64..end.div_ceil(64) {
            let (low, high) = (start.max(word * 64) - word * 64, end.min(word * 64 + 64) - word * 64);
            let bits = (u64::MAX >> (64 - high)) & (u64::MAX << low);
            let word = &mut self.0[word as usize];
            *word = if on { *word | bits } else { *word & !bits };
        }
    }

    /// The first point in the set from `start` up to `end`.
    pub fn first(&self, start: Point, end: Point) -> Option<Point> {
        let mut word = start / 64;
        let mut bits = self.0[word as usize] & (u64::MAX << (start % 64));
        while bits == 0 {
            word += 1;
            if word * 64 >= end {
                return None;
            }
            bits = self.0[word as usize];
        }
        Some(word * 64 + bits.trailing_zeros()).filter(|&point| point < end)
    }

    pub fn meets(&self, segments: &[Segment]) -> bool {
        segments.iter().any(|segment| self.first(segment.start, segment.end).is_some())
    }
}

#[derive(Clone, Default)]
struct Row {
    reserved: Points,
    taken: Points,
    /// At each point that is taken, the live range and the end of its segment. It is empty until the register is first
    /// used.
    owners: Vec<(LiveRangeId, Point)>,
    live_ranges: u32,
}

pub(super) struct Matrix {
    rows: Arena<Reg, Row>,
    /// The value that a point is reserved for.
    guests: Map<(Reg, Point), InstId>,
    end: Point,
}

impl Matrix {
    pub fn new(registers: usize, end: Point, reserved: &[(Reg, Point, Option<InstId>)]) -> Self {
        let row = Row { reserved: Points::new(end), taken: Points::new(end), ..Row::default() };
        let mut matrix = Self { rows: Arena::filled(row, registers), guests: Map::default(), end };
        for &(register, point, guest) in reserved {
            matrix.reserve(register, point, point + 1);
            matrix.guests.extend(guest.map(|guest| ((register, point), guest)));
        }
        matrix
    }

    pub fn reserve(&mut self, register: Reg, start: Point, end: Point) {
        self.rows[register].reserved.set(start, end, true);
    }

    pub fn is_used(&self, register: Reg) -> bool {
        self.rows[register].live_ranges > 0
    }

    /// The first point of a segment, from `start` on, at which the register is reserved for something else.
    pub fn first_reserved(&self, register: Reg, segment: &Segment, mut start: Point) -> Option<Point> {
        loop {
            let point = self.rows[register].reserved.first(start, segment.end)?;
            if point % super::lifetimes::STEP != 1 || self.guests.get(&(register, point)) != Some(&segment.value) {
                return Some(point);
            }
            start = point + 1;
        }
    }

    pub fn is_reserved(&self, register: Reg, segments: &[Segment]) -> bool {
        segments.iter().any(|segment| self.first_reserved(register, segment, segment.start).is_some())
    }

    pub fn is_free(&self, register: Reg, segments: &[Segment]) -> bool {
        !self.rows[register].taken.meets(segments) && !self.is_reserved(register, segments)
    }

    /// Whether nothing at all has the register from `start` up to `end`.
    pub fn is_idle(&self, register: Reg, start: Point, end: Point) -> bool {
        let row = &self.rows[register];
        row.taken.first(start, end).is_none() && row.reserved.first(start, end).is_none()
    }

    /// The live ranges that have the register during a segment, each with where it first does and where it stops.
    pub fn owners(
        &self,
        register: Reg,
        segment: &Segment,
    ) -> impl Iterator<Item = (LiveRangeId, Point, Point)> + use<'_> {
        let (row, mut next, end) = (&self.rows[register], segment.start, segment.end);
        std::iter::from_fn(move || {
            let start = row.taken.first(next, end)?;
            let (live_range, stop) = row.owners[start as usize];
            next = stop;
            Some((live_range, start, stop.min(end)))
        })
    }

    pub fn take(&mut self, register: Reg, live_range: LiveRangeId, segments: &[Segment]) {
        let row = &mut self.rows[register];
        row.owners.resize(self.end as usize, Default::default());
        row.live_ranges += 1;
        for segment in segments {
            row.taken.set(segment.start, segment.end, true);
            row.owners[segment.start as usize..segment.end as usize].fill((live_range, segment.end));
        }
    }

    pub fn release(&mut self, register: Reg, segments: &[Segment]) {
        let row = &mut self.rows[register];
        row.live_ranges -= 1;
        segments.iter().for_each(|segment| row.taken.set(segment.start, segment.end, false));
    }
}
