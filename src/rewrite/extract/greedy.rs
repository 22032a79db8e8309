//! The greedy extractor: an acyclic start by area flow, which [`super::improve`] then betters by exact costs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Candidate, Graph, Selected};
use super::improve::Cover;
use super::order::Order;
use super::{Access, Budget, Need, Size};
use crate::support::arena::{Arena, Set};

/// How often the start is made again with other makers for the accesses that it makes twice.
const REPAIRS: usize = 12;

/// Why a start would rather not use a candidate, in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    Inherited,
    /// It needs a candidate that makes an access for which another has been named.
    LeadsToClash,
    /// Another candidate has been named to make one of its accesses.
    Displaced,
    Folds,
}

/// Orders a need's candidates. The flow is kept as its bits, which order as it does, since it is not negative.
type Rank = (Doubt, Reverse<u32>, u64);

struct Start<'a> {
    graph: &'a Graph,
    order: &'a Order,
    guide: &'a Arena<Candidate, f64>,
    /// If there are any, a candidate's size counts before its cost, and folding an access is no cause for doubt.
    sizes: Option<&'a Arena<Candidate, Size>>,
    /// Among how many users each need's cost is thought to be shared.
    sharing: Arena<Need, u32>,
    /// For an access that has been made twice, the candidate that is to make it.
    keepers: Arena<Access, Option<Candidate>>,
    /// The doubt of each need, its size, and the share of its cost that one user bears.
    flows: Arena<Need, (Doubt, u32, f64)>,
}

/// Selects an acyclic candidate for each need that can be met. The start goes by the costs in `guide`, and the
/// improvement by the true ones. Rarely, an access is still made twice.
pub(super) fn greedy(graph: &Graph, order: &Order, guide: &Arena<Candidate, f64>, budget: &Budget) -> Selected {
    let mut start = Start::new(graph, order, guide, None);
    let mut selected = start.sweep();
    if graph.roots.iter().any(|&root| selected[root].is_none()) {
        return selected;
    }
    let mut tried = Set::default();
    let mut cover = Cover::new(graph, order, selected);
    for round in 0..REPAIRS {
        let renamed = cover.clashes() > 0 && start.name_keepers(&cover, &mut tried);
        if round == 0 {
            start.sharing = graph.needs().map(|need| cover.references(need).max(1)).collect();
        } else if !renamed {
            break;
        }
        selected = start.sweep();
        cover = Cover::new(graph, order, selected);
    }
    cover.improve(budget)
}

/// Selects the largest acyclic candidate for each need that can be met. Rarely, an access is still made twice.
pub(super) fn largest(graph: &Graph, order: &Order, sizes: &Arena<Candidate, Size>) -> Selected {
    let costs = graph.costs();
    let mut start = Start::new(graph, order, &costs, Some(sizes));
    let (mut selected, mut tried) = (start.sweep(), Set::default());
    for _ in 0..REPAIRS {
        if graph.roots.iter().any(|&root| selected[root].is_none()) {
            break;
        }
        let cover = Cover::new(graph, order, selected.clone());
        if cover.clashes() == 0 || !start.name_keepers(&cover, &mut tried) {
            break;
        }
        selected = start.sweep();
    }
    selected
}

/// How many needs may use each need.
fn parents(graph: &Graph, order: &Order) -> Arena<Need, u32> {
    let (mut counts, mut last) = (graph.per_need(0), graph.per_need(None));
    graph.roots.iter().for_each(|&root| counts[root] += 1);
    for need in order.needs() {
        for &operand in graph.all_operands(need) {
            counts[operand] += u32::from(last[operand].replace(need) != Some(need));
        }
    }
    counts
}

impl<'a> Start<'a> {
    fn new(
        graph: &'a Graph,
        order: &'a Order,
        guide: &'a Arena<Candidate, f64>,
        sizes: Option<&'a Arena<Candidate, Size>>,
    ) -> Self {
        let (keepers, flows) = (graph.per_access(None), graph.per_need((Doubt::None, 0, 0.0)));
        Self { graph, order, guide, sizes, sharing: parents(graph, order), keepers, flows }
    }

    fn sweep(&mut self) -> Selected {
        let (graph, order) = (self.graph, self.order);
        let mut selected = graph.per_need(None);
        let mut ready = BinaryHeap::new();
        for component in order.components.iter() {
            if let &[need] = component {
                if let Some((rank, candidate)) =
                    graph.candidates(need).filter_map(|candidate| self.rank(candidate, &selected)).min()
                {
                    self.select(candidate, rank, &mut selected);
                }
                continue;
            }
            // Best first: a candidate is selected only after its operands, so that no cycle forms.
            let candidates = component.iter().flat_map(|&need| graph.candidates(need));
            ready.extend(candidates.filter_map(|candidate| self.rank(candidate, &selected)).map(Reverse));
            while let Some(Reverse((rank, candidate))) = ready.pop() {
                if selected[graph.need[candidate]].is_none() {
                    self.select(candidate, rank, &mut selected);
                    let users = order.inner_users[graph.need[candidate]].iter();
                    let open = users.filter(|&&user| selected[graph.need[user]].is_none());
                    ready.extend(open.filter_map(|&user| self.rank(user, &selected)).map(Reverse));
                }
            }
        }
        selected
    }

    fn select(&mut self, candidate: Candidate, (doubt, Reverse(size), flow): Rank, selected: &mut Selected) {
        let need = self.graph.need[candidate];
        selected[need] = Some(candidate);
        let is_displaced =
            self.graph.accesses[candidate].iter().any(|&it| self.keepers[it].is_some_and(|it| it != candidate));
        let leads_to_clash = self.graph.operands[candidate].iter().any(|&it| self.flows[it].0 == Doubt::LeadsToClash);
        let doubt = if is_displaced || leads_to_clash { Doubt::LeadsToClash } else { doubt.min(Doubt::Inherited) };
        self.flows[need] = (doubt, size, f64::from_bits(flow) / f64::from(self.sharing[need]));
    }

    /// Nothing, if an operand has no selected candidate yet.
    fn rank(&self, candidate: Candidate, selected: &Selected) -> Option<(Rank, Candidate)> {
        let (mut doubt, mut flow) = (Doubt::None, self.guide[candidate].abs());
        for &operand in &self.graph.operands[candidate] {
            selected[operand]?;
            doubt = doubt.max(self.flows[operand].0);
            flow += self.flows[operand].2;
        }
        for &access in &self.graph.accesses[candidate] {
            doubt = doubt.max(match self.keepers[access] {
                Some(keeper) if keeper == candidate => Doubt::None,
                None if self.sizes.is_some() => Doubt::None,
                _ if self.graph.labels[candidate].folds => Doubt::Folds,
                Some(_) => Doubt::Displaced,
                None => Doubt::None,
            });
        }
        let size = self.sizes.map_or(0, |sizes| match sizes[candidate] {
            Size::Nodes(count) => count,
            Size::Of(operand) => self.flows[operand].1,
        });
        Some(((doubt, Reverse(size), flow.to_bits()), candidate))
    }

    /// Names a new keeper for each access that is made twice. Returns whether any was left to try.
    fn name_keepers(&mut self, cover: &Cover, tried: &mut Set<(Access, Candidate)>) -> bool {
        let graph = self.graph;
        let makers = graph.makers();
        let mut renamed = false;
        for access in self.keepers.keys().filter(|&access| cover.makes_twice(access)) {
            // The plain load is the one that the others can be computed from, and has the fewest rivals.
            let untried = makers[access].iter().filter(|&&candidate| !tried.contains(&(access, candidate)));
            let preference =
                |candidate: Candidate| (graph.labels[candidate].folds, graph.candidates(graph.need[candidate]).len());
            if let Some(&keeper) = untried.min_by_key(|&&candidate| preference(candidate)) {
                tried.insert((access, keeper));
                self.keepers[access] = Some(keeper);
                renamed = true;
            }
        }
        renamed
    }
}
