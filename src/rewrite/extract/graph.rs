//! The flat form of a problem, on which every algorithm here works.

use std::ops::Index;

use super::{Access, Need, Problem};
use crate::support::arena::{Arena, Key, key};

key!(
    /// One candidate of one need in a [`Graph`].
    pub(super) Candidate
);

/// A candidate for each need, where it has one.
pub(super) type Selected = Arena<Need, Option<Candidate>>;

/// What a candidate is, apart from its edges.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label {
    pub cost: f64,
    /// The candidate that this one stands for in the graph of the whole problem.
    pub origin: Candidate,
    pub folds: bool,
}

/// A list for each key, all in one allocation.
#[derive(Clone, Debug)]
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Copy + Default> Lists<T> {
    /// Groups `pairs` by key, and keeps their order.
    pub fn grouped<K: Key>(keys: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|(key, _)| starts[key.index()] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); pairs.len()];
        for (key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = *item;
        }
        Self { starts, items }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    /// The lists from `first` up to `end`, joined.
    fn span(&self, first: usize, end: usize) -> &[T] {
        &self.items[self.starts[first] as usize..self.starts[end] as usize]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> + ExactSizeIterator {
        (0..self.starts.len() - 1).map(|key| self.span(key, key + 1))
    }
}

impl<K: Key, T: Copy + Default> Index<K> for Lists<T> {
    type Output = [T];
    fn index(&self, key: K) -> &[T] {
        self.span(key.index(), key.index() + 1)
    }
}

/// The candidates of a need are consecutive. No candidate lists an operand or an access twice, or its own need as an
/// operand.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    first_nodes: Vec<u32>,
    pub labels: Arena<Candidate, Label>,
    pub need: Arena<Candidate, Need>,
    pub operands: Lists<Need>,
    pub accesses: Lists<Access>,
    pub access_count: usize,
    pub roots: Vec<Need>,
}

impl Graph {
    pub fn new(access_count: usize) -> Self {
        Self {
            first_nodes: vec![0],
            labels: Arena::default(),
            need: Arena::default(),
            operands: Lists::default(),
            accesses: Lists::default(),
            access_count,
            roots: Vec::new(),
        }
    }

    /// The graph of a problem, and the index that each candidate has among the candidates of its need.
    pub fn of(problem: &Problem) -> (Self, Arena<Candidate, u32>) {
        let mut graph = Self::new(problem.accesses);
        let mut indices = Arena::default();
        for (need, choices) in problem.needs.iter() {
            for (index, choice) in choices.iter().enumerate() {
                let repeats = distinct(&choice.folds).count() < choice.folds.len()
                    || choice.owns.is_some_and(|access| choice.folds.contains(&access));
                if repeats || choice.operands.contains(&need) {
                    continue;
                }
                let origin = indices.push(index as u32);
                let label = Label { cost: choice.cost, origin, folds: !choice.folds.is_empty() };
                let accesses = choice.folds.iter().copied().chain(choice.owns);
                if choice.operands.len() <= 8 {
                    graph.push_node(label, distinct(&choice.operands), accesses);
                } else {
                    graph.push_node(label, sorted_set(choice.operands.to_vec()), accesses);
                }
            }
            graph.end_need();
        }
        graph.roots.clone_from(&problem.roots);
        (graph, indices)
    }

    /// Adds a candidate to the need that the next [`Self::end_need`] ends.
    pub fn push_node(
        &mut self,
        label: Label,
        operands: impl IntoIterator<Item = Need>,
        accesses: impl IntoIterator<Item = Access>,
    ) {
        self.labels.push(label);
        self.need.push(Need::new(self.need_count()));
        self.operands.push(operands);
        self.accesses.push(accesses);
    }

    pub fn end_need(&mut self) {
        self.first_nodes.push(self.labels.len() as u32);
    }

    /// The same needs, with only the candidates that `keep` accepts.
    pub fn retain(&self, keep: impl Fn(Candidate) -> bool) -> Self {
        let mut graph = Self::new(self.access_count);
        for need in self.needs() {
            for candidate in self.candidates(need).filter(|&candidate| keep(candidate)) {
                let (operands, accesses) = (&self.operands[candidate], &self.accesses[candidate]);
                graph.push_node(self.labels[candidate], operands.iter().copied(), accesses.iter().copied());
            }
            graph.end_need();
        }
        graph.roots.clone_from(&self.roots);
        graph
    }

    pub fn need_count(&self) -> usize {
        self.first_nodes.len() - 1
    }

    /// Nodes and edges: what one pass over the graph costs.
    pub fn size(&self) -> usize {
        self.labels.len() + self.operands.items.len() + self.accesses.items.len()
    }

    pub fn needs(&self) -> impl Iterator<Item = Need> + use<> {
        (0..self.need_count()).map(Need::new)
    }

    pub fn candidates(&self, need: Need) -> impl ExactSizeIterator<Item = Candidate> + Clone + use<> {
        (self.first_nodes[need.index()] as usize..self.first_nodes[need.index() + 1] as usize).map(Candidate::new)
    }

    /// The operands of all of a need's candidates, with repeats.
    pub fn all_operands(&self, need: Need) -> &[Need] {
        self.operands.span(self.first_nodes[need.index()] as usize, self.first_nodes[need.index() + 1] as usize)
    }

    /// The accesses of all of a need's candidates, with repeats.
    pub fn all_accesses(&self, need: Need) -> &[Access] {
        self.accesses.span(self.first_nodes[need.index()] as usize, self.first_nodes[need.index() + 1] as usize)
    }

    pub fn cost(&self, candidate: Candidate) -> f64 {
        self.labels[candidate].cost
    }

    pub fn costs(&self) -> Arena<Candidate, f64> {
        self.labels.values().map(|label| label.cost).collect()
    }

    pub fn per_need<T: Clone>(&self, item: T) -> Arena<Need, T> {
        Arena::filled(item, self.need_count())
    }

    pub fn per_node<T: Clone>(&self, item: T) -> Arena<Candidate, T> {
        Arena::filled(item, self.labels.len())
    }

    pub fn per_access<T: Clone>(&self, item: T) -> Arena<Access, T> {
        Arena::filled(item, self.access_count)
    }

    /// For each need, the candidates that have it as an operand, as far as `counts` accepts the edge.
    pub fn users(&self, counts: impl Fn(Need, Need) -> bool) -> Lists<Candidate> {
        let mut edges = Vec::new();
        for (candidate, &need) in self.need.iter() {
            edges.extend(
                self.operands[candidate].iter().filter(|&&used| counts(need, used)).map(|&used| (used, candidate)),
            );
        }
        Lists::grouped(self.need_count(), &edges)
    }

    /// For each access, the candidates that make it.
    pub fn makers(&self) -> Lists<Candidate> {
        let made = self
            .labels
            .keys()
            .flat_map(|candidate| self.accesses[candidate].iter().map(move |&access| (access, candidate)));
        Lists::grouped(self.access_count, &made.collect::<Vec<_>>())
    }

    /// The candidates that the roots reach, operands first, if they are complete and acyclic and make no access twice.
    pub fn validate(&self, selected: &Selected) -> Option<Vec<Candidate>> {
        let (mut entered, mut left) = (self.per_need(false), self.per_need(false));
        let mut made = self.per_access(false);
        let mut candidates = Vec::new();
        let mut stack: Vec<_> = self.roots.iter().map(|&root| (root, false)).collect();
        while let Some((need, leaving)) = stack.pop() {
            let candidate = selected[need]?;
            if leaving {
                left[need] = true;
                candidates.push(candidate);
                if self.accesses[candidate].iter().any(|&access| std::mem::replace(&mut made[access], true)) {
                    return None;
                }
            } else if !std::mem::replace(&mut entered[need], true) {
                stack.push((need, true));
                stack.extend(self.operands[candidate].iter().map(|&operand| (operand, false)));
            } else if !left[need] {
                return None;
            }
        }
        Some(candidates)
    }
}

fn distinct<T: Copy + PartialEq>(items: &[T]) -> impl Iterator<Item = T> {
    items.iter().enumerate().filter(|&(index, item)| !items[..index].contains(item)).map(|(_, &item)| item)
}

pub(super) fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The best solution known for a graph, and what has been proved about all of its solutions.
#[derive(Clone, Debug)]
pub(super) struct Answer {
    /// The origins of the candidates to use. Some may belong to needs that the roots do not reach.
    pub origins: Vec<Candidate>,
    /// Infinite if no solution is known.
    pub cost: f64,
    /// No solution costs less. Infinite if there is none.
    pub bound: f64,
}

impl Answer {
    /// Costs that differ by no more than this share of them count as equal.
    pub const TOLERANCE: f64 = 1e-9;

    pub fn unsolved(bound: f64) -> Self {
        Self { origins: Vec::new(), cost: f64::INFINITY, bound }
    }

    /// Validates and costs `selected`.
    pub fn of(graph: &Graph, selected: &Selected) -> Self {
        graph.validate(selected).map_or(Self::unsolved(0.0), |candidates| Self {
            cost: candidates.iter().fold(0.0, |sum, &candidate| sum + graph.cost(candidate)),
            origins: candidates.iter().map(|&candidate| graph.labels[candidate].origin).collect(),
            bound: 0.0,
        })
    }

    /// Keeps the cheaper solution and the higher bound of two answers for one graph.
    pub fn merge(&mut self, other: Self) {
        self.bound = self.bound.max(other.bound);
        if other.cost < self.cost {
            (self.origins, self.cost) = (other.origins, other.cost);
        }
    }

    /// Whether no solution is cheaper than both this one and `cutoff`.
    pub fn settles(&self, cutoff: f64) -> bool {
        self.bound >= self.cost.min(cutoff) * (1.0 - Self::TOLERANCE)
    }

    pub fn is_optimal(&self) -> bool {
        self.settles(f64::INFINITY)
    }
}
