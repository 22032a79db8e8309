//! Shares out the budget for exploring. What that adds grows much faster than an expression does, so it goes by region:
//! pure operations that feed one another. Those in which most could cancel or combine come first.

use std::cmp::Reverse;
use std::ops::AddAssign;

use super::Graph;
use crate::ir::{Effect, Op};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::{Map, Set};

/// The e-nodes that a region may add for each of its operations: at least this many if it promises anything, and this
/// many over the size of the graph, so that a small function is explored whatever it promises.
const LEAST_FOR_PROMISE: usize = 6;
const SPREAD: usize = 800;
/// A share grows with a region up to so many operations and so many e-nodes, which leaves some for the others.
const MOST_COUNTED: usize = 5;
const LARGEST_SHARE: usize = 500;
/// With fewer e-nodes for each operation, exploring ends before it has led anywhere.
const LEAST_USEFUL: usize = 3;

/// How the budget for exploring went.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Exploration {
    /// The regions of several operations that no earlier turn had explored.
    pub regions: usize,
    /// Those of them that got a share of the budget, and those that used all of theirs.
    pub explored: usize,
    pub cut_short: usize,
    /// The e-nodes that they added.
    pub nodes: usize,
}

impl AddAssign for Exploration {
    fn add_assign(&mut self, other: Self) {
        self.regions += other.regions;
        self.explored += other.explored;
        self.cut_short += other.cut_short;
        self.nodes += other.nodes;
    }
}

#[derive(Default)]
pub(super) struct Regions {
    /// For each [`Id`] in a region that is explored, the index of its share.
    shares_of: Vec<Option<u32>>,
    /// The e-nodes that each may still add.
    shares: Vec<usize>,
    pub report: Exploration,
}

/// What one region has.
#[derive(Default)]
struct Survey {
    members: Vec<Id>,
    /// How often an operand occurs again, and how many constants there are.
    repeats: usize,
    constants: usize,
    hash: u64,
}

impl Survey {
    /// Terms cancel only if one occurs twice, and constants combine only if there are two. It is per operation.
    fn promise(&self) -> usize {
        100 * (3 * self.repeats + self.constants.saturating_sub(1)) / self.members.len()
    }
}

/// A fixed offset is how a field is reached. Many start from one pointer, and nothing comes of that.
fn is_explorable(graph: &Graph, node: &Node) -> bool {
    match node.kind {
        Kind::Op(Op::Gep) => graph.facts(node.args[1]).constant().is_none(),
        Kind::Op(op) => op.effect() != Effect::Pinned,
        _ => false,
    }
}

impl Regions {
    /// Takes a graph as it was built, in which each e-class has one member. `uses` counts the uses of each.
    pub fn new(graph: &Graph, uses: &[u32], prints: &[u64], budget: usize, explored: &mut Set<u64>) -> Self {
        let mut surveys = survey(graph, uses, prints);
        surveys.retain(|survey| survey.members.len() > 1 && !explored.contains(&survey.hash));
        surveys.sort_by_key(|survey| Reverse(survey.promise()));
        let mut regions = Self { shares_of: vec![None; graph.ids()], ..Self::default() };
        regions.report.regions = surveys.len();
        let mut left = budget;
        for survey in surveys {
            let (operations, promise) = (survey.members.len(), survey.promise());
            let each = match promise {
                0 => SPREAD / graph.ids(),
                _ => (promise / 5).max(SPREAD / graph.ids()).max(LEAST_FOR_PROMISE),
            };
            let share = (each * operations.min(MOST_COUNTED)).min(LARGEST_SHARE).min(left);
            if share < LEAST_USEFUL * operations {
                continue;
            }
            left -= share;
            explored.insert(survey.hash);
            survey
                .members
                .iter()
                .for_each(|&id| regions.shares_of[usize::from(id)] = Some(regions.shares.len() as u32));
            regions.shares.push(share);
        }
        regions.report.explored = regions.shares.len();
        regions
    }

    fn share_of(&self, class: Id) -> Option<usize> {
        Some((*self.shares_of.get(usize::from(class))?)? as usize)
    }

    pub fn explores(&self, class: Id) -> bool {
        self.share_of(class).is_some_and(|share| self.shares[share] > 0)
    }

    /// Keeps two e-classes that are about to be merged in the region of either.
    pub fn join(&mut self, a: Id, b: Id) {
        if let Some(share) = self.share_of(a).or(self.share_of(b)) {
            self.shares_of.resize(self.shares_of.len().max(usize::from(a.max(b)) + 1), None);
            [a, b].into_iter().for_each(|id| self.shares_of[usize::from(id)] = Some(share as u32));
        }
    }

    /// Adds to the region of `class` the e-nodes that a rewrite of it made. They come out of its share while that lasts.
    pub fn extend(&mut self, class: Id, added: std::ops::Range<usize>) {
        let Some(share) = self.share_of(class).filter(|_| !added.is_empty()) else { return };
        self.shares_of.resize(added.start, None);
        self.shares_of.resize(added.end, Some(share as u32));
        let spent = added.len().min(self.shares[share]);
        self.shares[share] -= spent;
        self.report.nodes += spent;
        self.report.cut_short += usize::from(spent > 0 && self.shares[share] == 0);
    }
}

fn survey(graph: &Graph, uses: &[u32], prints: &[u64]) -> Vec<Survey> {
    let is_member = |id: Id| uses[usize::from(id)] > 0 && is_explorable(graph, graph.original(id));
    let members = || (0..graph.ids()).map(Id::from).filter(|&id| is_member(id));
    let mut leaders: Vec<usize> = (0..graph.ids()).collect();
    let leader = |leaders: &mut [usize], mut id: usize| {
        while leaders[id] != id {
            leaders[id] = leaders[leaders[id]];
            id = leaders[id];
        }
        id
    };
    let operands = |id: Id| graph.original(id).args.iter().map(|&arg| graph.bare(arg));
    for id in members() {
        for arg in operands(id).filter(|&arg| is_member(arg)) {
            let (a, b) = (leader(&mut leaders, id.into()), leader(&mut leaders, arg.into()));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let (mut surveys, mut places) = (Vec::<Survey>::new(), Map::<usize, usize>::default());
    let mut seen = Set::default();
    for id in members() {
        let place = *places.entry(leader(&mut leaders, id.into())).or_insert(surveys.len());
        surveys.resize_with(surveys.len().max(place + 1), Survey::default);
        let (survey, node) = (&mut surveys[place], graph.original(id));
        survey.hash = survey.hash.wrapping_add(prints[usize::from(id)]);
        survey.members.push(id);
        for arg in operands(id).take(if node.kind == Kind::Op(Op::Gep) { 2 } else { 3 }) {
            match graph.facts(arg).constant() {
                Some(_) => survey.constants += 1,
                None => survey.repeats += usize::from(!seen.insert((place, arg))),
            }
        }
    }
    surveys
}
