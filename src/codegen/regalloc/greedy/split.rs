//! Splits a live range into the part that is best kept in one register, and the rest.
//!
//! The live range is a graph. Its nodes are its uses and the bundles of edges that it crosses, and its links are the
//! stretches of a block between them. A use outside the register costs a load or a store, and so does a link whose ends
//! differ or on which the register is not to be had. The best part is a minimum cut.

use super::assign::Assignment;
use super::cut::Cut;
use super::lifetimes::{Hint, Partner, Point, STEP, Segment};
use super::live_ranges::{LiveRange, LiveRangeId, by_step, spill_cost};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Reg};
use crate::support::arena::{Arena, Key, Map};

/// How many registers get an exact cut, of those that look best.
const TRIED: usize = 3;
/// A spill where there is no frame would force a frame on the whole function.
const FRAMELESS: f32 = 4.0;

/// With no critical edges, the edges of a bundle all leave one block or all enter one.
pub(super) fn bundles(cfg: &Cfg) -> Arena<Block, (u32, u32)> {
    let entering = |block: Block| match cfg.predecessors[block][..] {
        [only] => 2 * only.index() as u32 + 1,
        _ => 2 * block.index() as u32,
    };
    let leaving = |block: Block| match cfg.successors[block][..] {
        [only] => entering(only),
        _ => 2 * block.index() as u32 + 1,
    };
    cfg.successors.keys().map(|block| (entering(block), leaving(block))).collect()
}

/// A stretch that is in the register if its node is: a use, or the first or last step of a block.
struct Stop {
    node: u32,
    start: Point,
    end: Point,
    /// What it costs to have it outside the register.
    cost: f32,
    /// If the live range is live from here to the next stop, what it costs to leave the register there and to enter it.
    link: Option<(f32, f32)>,
}

#[derive(Default)]
struct Graph {
    /// In order.
    stops: Vec<Stop>,
    nodes: usize,
    /// The stops of the nodes that can gain from a register, and those nodes. Most only pass the live range on.
    paying_stops: Vec<usize>,
    paying_nodes: Vec<usize>,
    /// The node of each use that is copied from or to a register, with that and with what the copy costs.
    copies: Vec<(usize, Reg, f32)>,
}

impl Assignment<'_> {
    /// Returns whether some part of the live range gains from a register.
    pub fn split(&mut self, id: LiveRangeId) -> bool {
        let live_range = &self.live_ranges[id];
        let graph = self.graph(live_range);
        let mut cut = Cut::default();
        cut.reset(graph.nodes);
        let mut options: Vec<(f32, u64, Reg)> = Vec::new();
        for &register in self.candidates(live_range) {
            let is_blocked = |start, end| self.is_blocked(live_range, register, start, end);
            let hope = graph.hope(is_blocked, register, &mut cut.bias) - self.toll(register);
            cut.work += graph.stops.len();
            let sample = (hope > 0.0).then(|| graph.sample(is_blocked));
            // Registers that look alike are mostly those that the same calls overwrite.
            if let Some(sample) = sample.filter(|&sample| !options.iter().any(|it| (it.0, it.1) == (hope, sample))) {
                options.push((hope, sample, register));
            }
        }
        options.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.count_ones().cmp(&b.1.count_ones())));
        let (mut best, mut best_gain) = (None, 0.01);
        for (hope, _, register) in options.into_iter().take(TRIED) {
            if hope > best_gain {
                let obstacles = self.obstacles(live_range, &graph, register, &mut cut.work);
                graph.weigh(&obstacles, register, &mut cut);
                let gain = cut.solve() - self.toll(register);
                if gain > best_gain {
                    (best, best_gain) = (Some((register, graph.region(&obstacles, &cut))), gain);
                }
            }
        }
        self.fuel = self.fuel.saturating_sub(cut.work);
        let Some((register, region)) = best else { return false };
        self.divide(id, register, &region);
        true
    }

    fn divide(&mut self, id: LiveRangeId, register: Reg, region: &[(Point, Point)]) {
        let lifetimes = self.lifetimes;
        let rest = &mut self.live_ranges[id];
        let old_weight = rest.weight;
        rest.splits += 1;
        let mut part = rest.carve(region);
        for point in
            region.iter().flat_map(|range| [range.0, range.1]).filter(|&point| point > 0 && point < lifetimes.end())
        {
            let (weight, is_within_block) =
                (lifetimes.price_at(point), lifetimes.block_at(point) == lifetimes.block_at(point - 1));
            for (inner, outer) in [(point, point - 1), (point - 1, point)] {
                if let (Some(&inside), Some(&outside)) = (part.segment_at(inner), rest.segment_at(outer))
                    && inside.value == outside.value
                    && is_within_block
                {
                    part.life.hints.push(Hint { point: inner, partner: Partner::Value(inside.value, outer), weight });
                    rest.life.hints.push(Hint { point: outer, partner: Partner::Value(inside.value, inner), weight });
                }
            }
        }
        let (web, part) = (part.web, self.live_ranges.push(part));
        self.webs.webs[web].live_ranges.push(part);
        self.weigh(id);
        self.weigh(part);
        self.live_ranges[part].weight = self.live_ranges[part].weight.max(old_weight);
        self.assign(part, register);
        self.enqueue(id);
    }

    fn graph(&self, live_range: &LiveRange) -> Graph {
        let (lifetimes, cfg) = (self.lifetimes, &self.context.cfg);
        let is_constant = self.webs.webs[live_range.web].is_constant;
        let mut graph = Graph::default();
        let mut bundle_nodes = Map::default();
        let mut uses = by_step(&live_range.life.uses).peekable();
        // A run is a stretch of one block with no gap of a whole step in it.
        let mut runs: Vec<(Point, Point, crate::codegen::mir::InstId)> = Vec::new();
        for segment in &live_range.life.segments {
            let mut start = segment.start - segment.start % STEP;
            while start < segment.end {
                let end = lifetimes.spans[lifetimes.block_at(start)].1.min(segment.end);
                match runs.last_mut() {
                    Some(run) if run.1 > start => run.1 = end,
                    _ => runs.push((start, end, segment.value)),
                }
                start = end;
            }
        }
        for (start, end, value) in runs {
            let block = lifetimes.block_at(start);
            let (span, price, (entering, leaving)) =
                (lifetimes.spans[block], lifetimes.prices[block], self.bundles[block]);
            let frameless = if is_constant || cfg.dominates(self.frame_start, block) { 0.0 } else { FRAMELESS * price };
            // A value is stored just once, where it is defined, if that is cheaper.
            let store =
                if is_constant { 0.0 } else { 0.8 * price.min(lifetimes.price_at(lifetimes.definitions[value])) };
            let link = Some((store, if is_constant { 0.8 * price } else { price }));
            let mut stop = |bundle: Option<u32>, start: Point, cost: f32| {
                let node = bundle
                    .map_or(graph.nodes as u32, |bundle| *bundle_nodes.entry(bundle).or_insert(graph.nodes as u32));
                graph.nodes = graph.nodes.max(node as usize + 1);
                graph.stops.push(Stop { node, start, end: start + STEP, cost: cost + frameless, link });
            };
            if start == span.0 {
                stop(Some(entering), start, 0.0);
            }
            let mut last_cost = 0.0;
            while let Some(used) = uses.next_if(|uses| uses[0].step < end) {
                let cost = spill_cost(used, is_constant) * price;
                if end == span.1 && used[0].step + STEP == end {
                    last_cost = cost
                } else {
                    stop(None, used[0].step, cost)
                }
            }
            if end == span.1 {
                stop(Some(leaving), end - STEP, last_cost);
            }
            graph.stops.last_mut().into_iter().for_each(|last| last.link = None);
        }
        for hint in &live_range.life.hints {
            let Partner::Register(register) = hint.partner else { continue };
            let stop = graph.stops.get(graph.stops.partition_point(|stop| stop.end <= hint.point));
            let stop = stop.filter(|stop| stop.start <= hint.point);
            graph.copies.extend(stop.map(|stop| (stop.node as usize, register, hint.weight)));
        }
        let mut pays = vec![false; graph.nodes];
        graph.stops.iter().for_each(|stop| pays[stop.node as usize] |= stop.cost > 0.0);
        graph.copies.iter().for_each(|copy| pays[copy.0] = true);
        graph.paying_stops = (0..graph.stops.len()).filter(|&at| pays[graph.stops[at].node as usize]).collect();
        graph.paying_nodes = (0..graph.nodes).filter(|&node| pays[node]).collect();
        graph
    }

    /// Whether one of the [`obstacles`](Self::obstacles) lies from `start` up to `end`.
    fn is_blocked(&self, live_range: &LiveRange, register: Reg, start: Point, end: Point) -> bool {
        if start >= end || self.matrix.is_idle(register, start, end) {
            return false;
        }
        let segments = &live_range.life.segments;
        let within = segments[segments.partition_point(|it| it.end <= start)..].iter().take_while(|it| it.start < end);
        within.map(|it| Segment { start: it.start.max(start), end: it.end.min(end), ..*it }).any(|part| {
            self.matrix.first_reserved(register, &part, part.start).is_some()
                || self.matrix.owners(register, &part).any(|it| self.live_ranges[it.0].weight >= live_range.weight)
        })
    }

    /// Where the live range cannot have the register, in order: it is reserved, or a live range that is no lighter has
    /// it. One obstacle between two stops is as bad as many, so the others are not looked for.
    fn obstacles(&self, live_range: &LiveRange, graph: &Graph, register: Reg, work: &mut usize) -> Vec<(Point, Point)> {
        let mut obstacles: Vec<(Point, Point)> = Vec::new();
        for segment in &live_range.life.segments {
            let mut next = segment.start;
            while next < segment.end {
                let mut owners =
                    self.matrix.owners(register, &Segment { start: next, ..*segment }).inspect(|_| *work += 1);
                let Some((_, start, end)) =
                    owners.find(|&(owner, ..)| self.live_ranges[owner].weight >= live_range.weight)
                else {
                    break;
                };
                obstacles.push((start, end));
                next = graph.next_stop(end);
            }
            next = segment.start;
            while let Some(point) =
                (next < segment.end).then(|| self.matrix.first_reserved(register, segment, next)).flatten()
            {
                (next, *work) = (graph.next_stop(point + 1), *work + 1);
                match obstacles.last_mut() {
                    Some(last) if last.1 == point => last.1 = point + 1,
                    _ => obstacles.push((point, point + 1)),
                }
            }
        }
        obstacles.sort();
        obstacles
    }
}

/// Says whether ranges, asked for in order, meet an obstacle.
fn scanner(mut obstacles: &[(Point, Point)]) -> impl FnMut(Point, Point) -> bool {
    move |start, end| {
        obstacles = &obstacles[obstacles.iter().take_while(|obstacle| obstacle.1 <= start).count()..];
        start < end && obstacles.first().is_some_and(|obstacle| obstacle.0 < end)
    }
}

impl Graph {
    /// Where an obstacle that ends at `end` no longer hides others: there, or at the next stop if it ends between two.
    fn next_stop(&self, end: Point) -> Point {
        self.stops.get(self.stops.partition_point(|stop| stop.end < end)).map_or(Point::MAX, |stop| stop.start.max(end))
    }

    /// A use gains more from the register that it would otherwise be copied to or from.
    fn add_copies(&self, register: Reg, bias: &mut [f32]) {
        self.copies
            .iter()
            .for_each(|&(node, to, weight)| bias[node] += weight * if to == register { 0.3 } else { -0.3 });
    }

    /// The most that a cut can gain: what it would if no link joined two nodes.
    fn hope(&self, is_blocked: impl Fn(Point, Point) -> bool, register: Reg, bias: &mut [f32]) -> f32 {
        self.paying_nodes.iter().for_each(|&node| bias[node] = 0.0);
        for &index in &self.paying_stops {
            let (stop, before) = (&self.stops[index], self.stops[..index].last());
            let enter = before.and_then(|before| before.link.filter(|_| is_blocked(before.end, stop.start)));
            let own = if is_blocked(stop.start, stop.end) { f32::NEG_INFINITY } else { stop.cost };
            let leave = stop.link.filter(|_| is_blocked(stop.end, self.stops[index + 1].start));
            let bias = &mut bias[stop.node as usize];
            *bias = *bias - enter.map_or(0.0, |link| link.1) + own - leave.map_or(0.0, |link| link.0);
        }
        self.add_copies(register, bias);
        self.paying_nodes.iter().map(|&node| bias[node].max(0.0)).sum()
    }

    /// For up to 64 stops that lie evenly apart, whether there is an obstacle from there up to the next.
    fn sample(&self, is_blocked: impl Fn(Point, Point) -> bool) -> u64 {
        let picked = (0..self.stops.len()).step_by(self.stops.len().div_ceil(64).max(1));
        picked.fold(0, |bits, index| {
            let stop = &self.stops[index];
            bits << 1 | u64::from(is_blocked(stop.start, stop.link.map_or(stop.end, |_| self.stops[index + 1].start)))
        })
    }

    fn weigh(&self, obstacles: &[(Point, Point)], register: Reg, cut: &mut Cut) {
        cut.reset(self.nodes);
        let mut is_blocked = scanner(obstacles);
        for (index, stop) in self.stops.iter().enumerate() {
            cut.bias[stop.node as usize] +=
                if is_blocked(stop.start, stop.end) { f32::NEG_INFINITY } else { stop.cost };
            let Some(((leave, enter), next)) = stop.link.zip(self.stops.get(index + 1)) else { continue };
            if is_blocked(stop.end, next.start) {
                cut.bias[stop.node as usize] -= leave;
                cut.bias[next.node as usize] -= enter;
            } else if stop.node != next.node {
                cut.link(stop.node, next.node, leave, enter);
            }
        }
        self.add_copies(register, &mut cut.bias);
    }

    fn region(&self, obstacles: &[(Point, Point)], cut: &Cut) -> Vec<(Point, Point)> {
        let mut is_blocked = scanner(obstacles);
        let mut region: Vec<(Point, Point)> = Vec::new();
        for (index, stop) in self.stops.iter().enumerate().filter(|(_, stop)| cut.is_in(stop.node)) {
            let next = self.stops.get(index + 1).filter(|next| stop.link.is_some() && cut.is_in(next.node));
            let end = next.filter(|next| !is_blocked(stop.end, next.start)).map_or(stop.end, |next| next.start);
            match region.last_mut() {
                Some(last) if last.1 == stop.start => last.1 = end,
                _ => region.push((stop.start, end)),
            }
        }
        region
    }
}
