//! The greedy extractor: an acyclic start by area flow, which [`super::improve`] then betters by exact costs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Graph, Node, Picks};
use super::improve::Cover;
use super::order::Order;
use super::{Access, Budget, Need, Size};
use crate::support::arena::{Arena, Set};

/// How often the start is made again with other makers for the accesses that it makes twice.
const REPAIRS: usize = 12;

/// Why a start would rather not use a node, in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    Inherited,
    /// Another node has been named to make one of its accesses.
    Displaced,
    Folds,
}

/// Orders a need's nodes. The flow is kept as its bits, which order as it does, since it is not negative.
type Rank = (Doubt, Reverse<u32>, u64);

struct Start<'a> {
    graph: &'a Graph,
    order: &'a Order,
    guide: &'a Arena<Node, f64>,
    /// If there are any, a node's size counts before its cost, and folding an access is no cause for doubt.
    sizes: Option<&'a Arena<Node, Size>>,
    /// Among how many users each need's cost is thought to be shared.
    sharing: Arena<Need, u32>,
    /// For an access that has been made twice, the node that is to make it.
    keepers: Arena<Access, Option<Node>>,
    /// The doubt of each need, its size, and the share of its cost that one user bears.
    flows: Arena<Need, (Doubt, u32, f64)>,
}

/// Picks an acyclic node for each need that can be met. The start goes by the costs in `guide`, and the improvement
/// by the true ones. Rarely, an access is still made twice.
pub(super) fn greedy(graph: &Graph, order: &Order, guide: &Arena<Node, f64>, budget: &Budget) -> Picks {
    let mut start = Start::new(graph, order, guide, None);
    let mut picks = start.sweep();
    if graph.roots.iter().any(|&root| picks[root].is_none()) {
        return picks;
    }
    let mut tried = Set::default();
    let mut cover = Cover::new(graph, order, picks);
    for round in 0..REPAIRS {
        let renamed = cover.clashes() > 0 && start.name_keepers(&cover, &mut tried);
        if round == 0 {
            start.sharing = graph.needs().map(|need| cover.references(need).max(1)).collect();
        } else if !renamed {
            break;
        }
        picks = start.sweep();
        cover = Cover::new(graph, order, picks);
    }
    cover.improve(budget)
}

/// Picks the largest acyclic node for each need that can be met. Rarely, an access is still made twice.
pub(super) fn largest(graph: &Graph, order: &Order, sizes: &Arena<Node, Size>) -> Picks {
    let costs = graph.costs();
    let mut start = Start::new(graph, order, &costs, Some(sizes));
    let (mut picks, mut tried) = (start.sweep(), Set::default());
    for _ in 0..REPAIRS {
        if graph.roots.iter().any(|&root| picks[root].is_none()) {
            break;
        }
        let cover = Cover::new(graph, order, picks.clone());
        if cover.clashes() == 0 || !start.name_keepers(&cover, &mut tried) {
            break;
        }
        picks = start.sweep();
    }
    picks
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
        guide: &'a Arena<Node, f64>,
        sizes: Option<&'a Arena<Node, Size>>,
    ) -> Self {
        let (keepers, flows) = (graph.per_access(None), graph.per_need((Doubt::None, 0, 0.0)));
        Self { graph, order, guide, sizes, sharing: parents(graph, order), keepers, flows }
    }

    fn sweep(&mut self) -> Picks {
        let (graph, order) = (self.graph, self.order);
        let mut picks = graph.per_need(None);
        let mut ready = BinaryHeap::new();
        for component in order.components.iter() {
            if let &[need] = component {
                if let Some((rank, node)) = graph.nodes(need).filter_map(|node| self.rank(node, &picks)).min() {
                    self.pick(node, rank, &mut picks);
                }
                continue;
            }
            // Best first: a node is picked only after its operands, so that no cycle forms.
            let nodes = component.iter().flat_map(|&need| graph.nodes(need));
            ready.extend(nodes.filter_map(|node| self.rank(node, &picks)).map(Reverse));
            while let Some(Reverse((rank, node))) = ready.pop() {
                if picks[graph.need[node]].is_none() {
                    self.pick(node, rank, &mut picks);
                    let users = order.inner_users[graph.need[node]].iter();
                    let open = users.filter(|&&user| picks[graph.need[user]].is_none());
                    ready.extend(open.filter_map(|&user| self.rank(user, &picks)).map(Reverse));
                }
            }
        }
        picks
    }

    fn pick(&mut self, node: Node, (doubt, Reverse(size), flow): Rank, picks: &mut Picks) {
        let need = self.graph.need[node];
        picks[need] = Some(node);
        self.flows[need] = (doubt.min(Doubt::Inherited), size, f64::from_bits(flow) / f64::from(self.sharing[need]));
    }

    /// Nothing, if an operand has no pick yet.
    fn rank(&self, node: Node, picks: &Picks) -> Option<(Rank, Node)> {
        let (mut doubt, mut flow) = (Doubt::None, self.guide[node].abs());
        for &operand in &self.graph.operands[node] {
            picks[operand]?;
            doubt = doubt.max(self.flows[operand].0);
            flow += self.flows[operand].2;
        }
        for &access in &self.graph.accesses[node] {
            doubt = doubt.max(match self.keepers[access] {
                Some(keeper) if keeper == node => Doubt::None,
                None if self.sizes.is_some() => Doubt::None,
                _ if self.graph.labels[node].folds => Doubt::Folds,
                Some(_) => Doubt::Displaced,
                None => Doubt::None,
            });
        }
        let size = self.sizes.map_or(0, |sizes| match sizes[node] {
            Size::Nodes(count) => count,
            Size::Of(operand) => self.flows[operand].1,
        });
        Some(((doubt, Reverse(size), flow.to_bits()), node))
    }

    /// Names a new keeper for each access that is made twice. Returns whether any was left to try.
    fn name_keepers(&mut self, cover: &Cover, tried: &mut Set<(Access, Node)>) -> bool {
        let graph = self.graph;
        let makers = graph.makers();
        let mut renamed = false;
        for access in self.keepers.keys().filter(|&access| cover.makes_twice(access)) {
            // The plain load is the one that the others can be computed from, and has the fewest rivals.
            let untried = makers[access].iter().filter(|&&node| !tried.contains(&(access, node)));
            let preference = |node: Node| (graph.labels[node].folds, graph.nodes(graph.need[node]).len());
            if let Some(&keeper) = untried.min_by_key(|&&node| preference(node)) {
                tried.insert((access, keeper));
                self.keepers[access] = Some(keeper);
                renamed = true;
            }
        }
        renamed
    }
}
