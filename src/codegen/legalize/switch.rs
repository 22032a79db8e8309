//! Lowers a `switch` to a balanced tree of compares over ranges, bit tests and jump tables.

use super::scalar::{Scalar, signed};
use crate::ir::{Block, Inst, Op, Opcode, Type};
use crate::support::arena::OrderedMap;

/// A table replaces at least this many ranges, and has at most this many entries for each case.
const MIN_TABLE_RANGES: usize = 4;
const MAX_ENTRIES_PER_CASE: i128 = 10;
/// The most ranges that are tried as one table when the whole switch is too sparse. It keeps the search linear.
const TABLE_WINDOW: usize = 512;
/// A table that would start at most this far above zero starts at zero, and needs no subtraction.
const MAX_PADDING: i128 = 4;
/// The most clusters that are tested one after another.
const MAX_CHAIN: usize = 3;
/// The fewest compares that bit tests must replace, for one, two and three targets.
const MIN_COMPARES_FOR_BITS: [usize; 3] = [3, 5, 6];

pub(super) struct Case<'a> {
    pub value: Scalar<'a>,
    pub target: Block,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Fallback {
    pub target: Block,
    pub weight: f32,
    pub is_reachable: bool,
}

/// Consecutive values, read as signed, with one target.
#[derive(Clone, Copy)]
struct Range {
    low: i128,
    high: i128,
    target: Block,
    weight: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Compare,
    Bits,
    Table,
}

#[derive(Clone, Copy)]
struct Cluster<'r> {
    ranges: &'r [Range],
    method: Method,
    weight: f32,
}

/// The least and the greatest of some values.
type Bounds = (i128, i128);

fn bounds(ranges: &[Range]) -> Bounds {
    (ranges[0].low, ranges[ranges.len() - 1].high)
}

fn weight_of(clusters: &[Cluster]) -> f32 {
    clusters.iter().map(|cluster| cluster.weight).sum()
}

pub(super) fn lower<'a>(value: Scalar<'a>, mut cases: Vec<Case<'a>>, fallback: Fallback, is_profiled: bool) {
    let mut switch = Switch { value, fallback, is_profiled };
    for case in cases.extract_if(.., |case| case.target == fallback.target) {
        switch.fallback.weight += case.weight;
    }
    // A case that is taken two times in three is tested first, and those of a wide integer are all tested in turn.
    let mut rest = cases.iter().map(|case| case.weight).sum::<f32>() + switch.fallback.weight;
    let dominant = rest * 2.0 / 3.0;
    for case in cases.extract_if(.., |case| value.is_wide() || (is_profiled && case.weight > dominant)) {
        rest -= case.weight;
        let next = value.builder.fork();
        switch.branch(value.test(Op::Eq, case.value), [case.target, next], [case.weight, rest]);
        value.builder.enter(next);
    }
    if cases.is_empty() {
        return value.builder.jump(fallback.target);
    }
    let bits = value.bits();
    let ranges = merge(&cases);
    switch.value = value.sext(value.builder.part_bits(bits.max(2)));
    switch.search(
        &cluster(&ranges, value.builder.word, !value.builder.settings.avoids_jump_tables),
        (-1 << (bits - 1), (1 << (bits - 1)) - 1),
    );
}

fn merge(cases: &[Case]) -> Vec<Range> {
    let range = |case: &Case| {
        let value = signed(case.value.known().expect("a case is a constant"), case.value.bits()).into();
        Range { low: value, high: value, target: case.target, weight: case.weight }
    };
    let mut ranges: Vec<_> = cases.iter().map(range).collect();
    ranges.sort_by_key(|range| range.low);
    ranges.dedup_by(|next, last| {
        let joins = next.low == last.high + 1 && next.target == last.target;
        if joins {
            (last.high, last.weight) = (next.high, last.weight + next.weight);
        }
        joins
    });
    ranges
}

/// Whether these ranges are better told apart by testing a bit of a mask for each target.
fn suits_bits(ranges: &[Range], word: u32) -> bool {
    let (low, high) = bounds(ranges);
    if high - low >= word.into() {
        return false;
    }
    let mut targets: Vec<_> = ranges.iter().map(|range| range.target).collect();
    targets.sort_unstable();
    targets.dedup();
    let compares: usize = ranges.iter().map(|range| if range.low == range.high { 1 } else { 2 }).sum();
    ranges.len() > targets.len() && MIN_COMPARES_FOR_BITS.get(targets.len() - 1).is_some_and(|&least| compares >= least)
}

/// Cuts the ranges into the fewest clusters, by dynamic programming from the last.
fn cluster(ranges: &[Range], word: u32, has_tables: bool) -> Vec<Cluster<'_>> {
    let mut cases_before = vec![0];
    for range in ranges {
        cases_before.push(cases_before[cases_before.len() - 1] + range.high - range.low + 1);
    }
    let suits_table = |start: usize, end: usize| {
        let (low, high) = bounds(&ranges[start..end]);
        has_tables
            && end - start >= MIN_TABLE_RANGES
            && high - low < MAX_ENTRIES_PER_CASE * (cases_before[end] - cases_before[start])
    };
    // For the ranges from each on: how many clusters they take, and where the first of those ends.
    let count = ranges.len();
    let mut best = vec![(0, count); count + 1];
    for start in (0..count).rev().filter(|_| !suits_table(0, count)) {
        let ends = (start + 1..=count.min(start + TABLE_WINDOW)).rev();
        let is_cluster =
            |end: usize| end == start + 1 || suits_table(start, end) || suits_bits(&ranges[start..end], word);
        best[start].0 = usize::MAX;
        for end in ends {
            if best[end].0 + 1 < best[start].0 && is_cluster(end) {
                best[start] = (best[end].0 + 1, end);
            }
        }
    }
    let starts = std::iter::successors(Some(0), |&start| Some(best[start].1).filter(|&end| end < count));
    let make = |start: usize| {
        let ranges = &ranges[start..best[start].1];
        let method = match ranges {
            [_] => Method::Compare,
            _ if suits_bits(ranges, word) => Method::Bits,
            _ => Method::Table,
        };
        Cluster { ranges, method, weight: ranges.iter().map(|range| range.weight).sum() }
    };
    starts.map(make).collect()
}

struct Switch<'a> {
    value: Scalar<'a>,
    fallback: Fallback,
    is_profiled: bool,
}

impl<'a> Switch<'a> {
    /// Without a profile every case counts alike, which says something only where there are many.
    fn branch(&self, condition: Scalar<'a>, targets: [Block; 2], weights: [f32; 2]) {
        let is_known = self.is_profiled || weights[0].max(weights[1]) > MAX_CHAIN as f32;
        self.value.builder.branch(condition, targets, is_known.then_some(weights.map(|weight| weight.max(0.0))));
    }

    fn search(&self, clusters: &[Cluster], known: Bounds) {
        let builder = self.value.builder;
        let missed = if self.fallback.is_reachable { self.fallback.weight } else { 0.0 };
        let mut pending = vec![(builder.block(), clusters, known, missed)];
        while let Some((block, clusters, known, missed)) = pending.pop() {
            builder.enter(block);
            if clusters.len() <= MAX_CHAIN {
                self.chain(clusters, known, missed);
                continue;
            }
            let (below, above) = clusters.split_at(balance(clusters));
            let (pivot, missed) = (above[0].ranges[0].low, missed / 2.0);
            let halves = [builder.fork(), builder.fork()];
            self.branch(self.value.test(Op::SLt, pivot), halves, [below, above].map(|half| weight_of(half) + missed));
            pending.push((halves[1], above, (pivot, known.1), missed));
            pending.push((halves[0], below, (known.0, pivot - 1), missed));
        }
    }

    /// Tests the clusters in turn, the likeliest first.
    fn chain(&self, clusters: &[Cluster], known: Bounds, missed: f32) {
        let builder = self.value.builder;
        let covered: i128 =
            clusters.iter().map(|cluster| bounds(cluster.ranges)).map(|(low, high)| high - low + 1).sum();
        let is_exhaustive = !self.fallback.is_reachable || covered > known.1 - known.0;
        let mut clusters = clusters.to_vec();
        clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for (index, cluster) in clusters.iter().enumerate() {
            let is_last = index + 1 == clusters.len();
            let next = if is_last { self.fallback.target } else { builder.fork() };
            let (mut low, high) = bounds(cluster.ranges);
            // Values below a cluster may be sent to the default only if no later cluster has them.
            let padding = match cluster.method {
                Method::Bits if high < builder.word.into() => high,
                Method::Table => MAX_PADDING,
                _ => 0,
            };
            if is_last && (1..=padding).contains(&low) {
                low = 0;
            }
            let inside = if cluster.method == Method::Compare { cluster.ranges[0].target } else { builder.fork() };
            if is_last && is_exhaustive {
                builder.jump(inside);
            } else {
                let weights = [cluster.weight, weight_of(&clusters[index + 1..]) + missed];
                self.branch(self.is_within((low, high), known), [inside, next], weights);
            }
            match cluster.method {
                Method::Compare => {}
                Method::Bits => self.test_bits(inside, cluster.ranges, low, missed),
                Method::Table => self.jump_through_table(inside, cluster.ranges, low, missed),
            }
            builder.enter(next);
        }
    }

    fn is_within(&self, (low, high): Bounds, known: Bounds) -> Scalar<'a> {
        match () {
            () if low == high => self.value.test(Op::Eq, low),
            () if low <= known.0 => self.value.test(Op::SLe, high),
            () if high >= known.1 => self.value.test(Op::SGe, low),
            () => (self.value - low).test(Op::ULe, high - low),
        }
    }

    fn index_from(&self, low: i128) -> Scalar<'a> {
        (self.value - low).zext(self.value.builder.word)
    }

    fn test_bits(&self, block: Block, ranges: &[Range], low: i128, missed: f32) {
        let builder = self.value.builder;
        builder.enter(block);
        let mut masks = OrderedMap::<Block, (u64, f32)>::default();
        for range in ranges {
            let (mask, weight) = masks.entry(range.target).or_default();
            *mask |= (range.low..=range.high).map(|value| 1u64 << (value - low)).sum::<u64>();
            *weight += range.weight;
        }
        masks.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
        let span = bounds(ranges).1 - low + 1;
        let has_holes = i128::from(masks.values().map(|mask| mask.0.count_ones()).sum::<u32>()) < span;
        let index = self.index_from(low).trunc(if span <= 32 { builder.word.min(32) } else { builder.word });
        let mut rest = masks.values().map(|mask| mask.1).sum::<f32>() + missed;
        for (at, (&target, &(mask, weight))) in masks.iter().enumerate() {
            let is_last = at + 1 == masks.len();
            if is_last && !(has_holes && self.fallback.is_reachable) {
                return builder.jump(target);
            }
            let next = if is_last { self.fallback.target } else { builder.fork() };
            let is_set = match mask.is_power_of_two() {
                true => index.test(Op::Eq, mask.ilog2()),
                false => ((index.number(mask) >> index) & 1).test(Op::Ne, 0),
            };
            rest -= weight;
            self.branch(is_set, [target, next], [weight, rest]);
            builder.enter(next);
        }
    }

    fn jump_through_table(&self, block: Block, ranges: &[Range], low: i128, missed: f32) {
        let builder = self.value.builder;
        builder.enter(block);
        let size = (bounds(ranges).1 - low + 1) as usize;
        let hole = if self.fallback.is_reachable { self.fallback.target } else { ranges[0].target };
        let (mut targets, mut weights) = (vec![hole; size], vec![missed / size as f32; size]);
        for range in ranges {
            let entries = (range.low - low) as usize..(range.high - low + 1) as usize;
            weights[entries.clone()].fill(range.weight / entries.len() as f32);
            targets[entries].fill(range.target);
        }
        builder.append(Type::Void, Inst::new(Opcode::JumpTable, [self.index_from(low).value()]).with_blocks(targets));
        builder.weigh(Some(weights));
    }
}

/// Where to cut so that both sides weigh about the same. Each gets some of the clusters, which bounds the depth.
fn balance(clusters: &[Cluster]) -> usize {
    let (half, mut below) = (weight_of(clusters) / 2.0, 0.0);
    let crossing = clusters.iter().position(|cluster| {
        below += cluster.weight;
        below - cluster.weight / 2.0 > half
    });
    let least = clusters.len().div_ceil(8);
    crossing.unwrap_or(clusters.len() / 2).clamp(least, clusters.len() - least)
}
