//! Webs, the sets of values that are best kept in one place, and the live ranges that they are cut into.

use smallvec::SmallVec;

use super::lifetimes::{
    Affinity, AffinityKind, Hint, Lifetime, Lifetimes, Partner, Point, STEP, Segment, Use, UseKind,
};
use crate::codegen::context::Context;
use crate::codegen::mir::{Function, InstId};
use crate::codegen::regalloc::liveness::Liveness;
use crate::ir::Reg;
use crate::support::arena::{Arena, Key, key};
use crate::target::RegClassId;

key!(pub(super) LiveRangeId);

/// No two of a web's values are live at once, so they share a spill slot. One of them names the web.
pub(super) struct Webs {
    pub of: Arena<InstId, InstId>,
    pub webs: Arena<InstId, Web>,
}

#[derive(Clone, Default)]
pub(super) struct Web {
    pub reg_class: RegClassId,
    /// It is one constant, which is rematerialized in place of being spilled.
    pub is_constant: bool,
    /// It is one value that is known to be live only where it is used, so it is spilled whole, to a slot of its own.
    pub is_resident: bool,
    /// The live ranges that are longer than one instruction.
    pub live_ranges: SmallVec<[LiveRangeId; 2]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LiveRange {
    /// Its segments and its uses are in order.
    pub life: Lifetime,
    pub web: InstId,
    /// What spilling it would cost for each step of its length. It may evict what is lighter.
    pub weight: f32,
    pub register: Option<Reg>,
    /// How many splits it came from.
    pub splits: u8,
    /// It has waited for all other live ranges once, and may now be split.
    pub has_waited: bool,
}

impl LiveRange {
    pub fn length(&self) -> Point {
        self.life.segments.iter().map(|segment| segment.end - segment.start).sum()
    }

    pub fn segment_at(&self, point: Point) -> Option<&Segment> {
        let segments = &self.life.segments;
        segments.get(segments.partition_point(|segment| segment.end <= point)).filter(|segment| segment.start <= point)
    }

    /// Moves what lies in `ranges`, which are in order, into a new live range.
    pub fn carve(&mut self, ranges: &[(Point, Point)]) -> Self {
        let mut carved = Self { web: self.web, splits: self.splits, ..Self::default() };
        let mut pending = ranges;
        for mut segment in std::mem::take(&mut self.life.segments) {
            while segment.start < segment.end {
                pending = &pending[pending.iter().take_while(|range| range.1 <= segment.start).count()..];
                let (life, end) = match pending.first() {
                    Some(&(start, end)) if start <= segment.start => (&mut carved.life, end),
                    next => (&mut self.life, next.map_or(segment.end, |range| range.0)),
                };
                let end = end.min(segment.end);
                match life.segments.last_mut() {
                    Some(last) if last.end == segment.start && last.value == segment.value => last.end = end,
                    _ => life.segments.push(Segment { end, ..segment }),
                }
                segment.start = end;
            }
        }
        let is_carved = |point: Point| {
            ranges.get(ranges.partition_point(|range| range.1 <= point)).is_some_and(|range| range.0 <= point)
        };
        carved.life.uses = self.life.uses.extract_if(.., |used| is_carved(used.step)).collect();
        carved.life.hints = self.life.hints.extract_if(.., |hint| is_carved(hint.point)).collect();
        carved
    }
}

/// What the uses at one step cost if their values are spilled, in instructions.
pub(super) fn spill_cost(uses: &[Use], is_constant: bool) -> f32 {
    if updates_in_place(uses) {
        return 0.6;
    }
    let cost = |used: &Use| match used.kind {
        UseKind::Write | UseKind::Update if is_constant => 0.0,
        _ if is_constant => 0.8,
        UseKind::Read | UseKind::Write | UseKind::Update | UseKind::Tie => 1.0,
        UseKind::Copy => 0.7,
        UseKind::Foldable => 0.3,
    };
    uses.iter().map(cost).sum()
}

/// Whether these uses at one step are just an instruction's operand and the result that overwrites it.
pub(super) fn updates_in_place(uses: &[Use]) -> bool {
    uses.len() == 2 && [UseKind::Tie, UseKind::Update].iter().all(|&kind| uses.iter().any(|used| used.kind == kind))
}

pub(super) fn by_step(uses: &[Use]) -> impl Iterator<Item = &[Use]> {
    uses.chunk_by(|a, b| a.step == b.step)
}

/// The work that merging may do, for each step of the function.
const MERGE_WORK: usize = 400;
/// To insert this many segments one by one is quicker than to sort a long web again.
const FEW_SEGMENTS: usize = 8;

/// Merges values along their affinities, the most frequent first, and makes one live range of each web.
pub(super) fn coalesce(
    context: &Context<'_>,
    code: &Function,
    liveness: &Liveness,
    lifetimes: &mut Lifetimes,
) -> (Webs, Arena<LiveRangeId, LiveRange>) {
    let mut affinities = std::mem::take(&mut lifetimes.affinities);
    affinities.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut values = std::mem::take(&mut lifetimes.values);
    let mut parents: Arena<InstId, InstId> = values.keys().collect();
    let mut is_merged = Arena::filled(false, values.len());
    let mut fuel = lifetimes.steps.len() * MERGE_WORK;
    affinities.retain(|affinity| {
        let mut pair = [affinity.from.0, affinity.to.0].map(|value| find(&mut parents, value));
        pair.sort_by_key(|&web| std::cmp::Reverse(values[web].segments.len()));
        let [large, small] = pair;
        if large == small
            || affinity.kind == AffinityKind::LooseTie
            || fuel == 0
            || pair.iter().any(|&web| liveness.is_resident(web))
            || overlap(&values[large], &values[small])
        {
            return true;
        }
        let small_life = std::mem::take(&mut values[small]);
        let life = &mut values[large];
        fuel = fuel.saturating_sub(life.segments.len() / 16 + small_life.segments.len());
        if small_life.segments.len() <= FEW_SEGMENTS {
            for new in small_life.segments {
                life.segments.insert(life.segments.partition_point(|segment| segment.start < new.start), new);
            }
        } else {
            life.segments.extend(small_life.segments);
            life.segments.sort_by_key(|segment| segment.start);
        }
        life.uses.extend(small_life.uses);
        life.hints.extend(small_life.hints);
        (parents[small], is_merged[large]) = (large, true);
        true
    });
    let of: Arena<InstId, InstId> = values.keys().map(|value| find(&mut parents, value)).collect();
    for Affinity { from, to, weight, kind } in
        affinities.into_iter().filter(|affinity| of[affinity.from.0] != of[affinity.to.0])
    {
        values[of[from.0]].hints.push(Hint { point: from.1, partner: Partner::Value(to.0, to.1), weight });
        values[of[to.0]].hints.push(Hint { point: to.1, partner: Partner::Value(from.0, from.1), weight });
        if kind == AffinityKind::Phi {
            values[of[from.0]].uses.push(Use { step: from.1 - from.1 % STEP, value: from.0, kind: UseKind::Copy });
            is_merged[of[from.0]] = true;
        }
    }
    let (mut webs, mut live_ranges) = (Arena::filled(Web::default(), values.len()), Arena::default());
    for (web, life) in of.keys().zip(values.values_mut()).filter(|(_, life)| !life.segments.is_empty()) {
        let inst = &code.insts[web];
        let is_plain = |instruction: &crate::target::Instruction| {
            instruction.writes == 0
                && instruction.temps.is_empty()
                && instruction.fixed_out.is_none()
                && instruction.clobbers.is_empty()
        };
        let is_constant = !is_merged[web]
            && inst.is_repeatable()
            && inst.operands().next().is_none()
            && inst.described(context.target).is_none_or(is_plain);
        life.uses.sort_by_key(|used| used.step);
        let live_range = live_ranges.push(LiveRange { life: std::mem::take(life), web, ..LiveRange::default() });
        webs[web] = Web {
            reg_class: inst.reg_class.unwrap_or(RegClassId::new(0)),
            is_constant,
            is_resident: liveness.is_resident(web),
            live_ranges: smallvec::smallvec![live_range],
        };
    }
    (Webs { of, webs }, live_ranges)
}

fn find(parents: &mut Arena<InstId, InstId>, mut value: InstId) -> InstId {
    while parents[value] != value {
        parents[value] = parents[parents[value]];
        value = parents[value];
    }
    value
}

fn overlap(large: &Lifetime, small: &Lifetime) -> bool {
    small.segments.iter().any(|segment| {
        let next = large.segments.partition_point(|other| other.end <= segment.start);
        large.segments.get(next).is_some_and(|other| other.start < segment.end)
    })
}
