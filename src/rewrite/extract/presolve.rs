//! Shrinks a graph without changing the cost of its optimum.
//!
//! A round visits the needs operands first and writes a new graph:
//! - A need that every solution meets becomes a root. Edges to it go, unless they may lie on a cycle.
//! - A candidate goes if it cannot be met, would need itself, makes an access that is taken, or is dominated.
//! - An access goes if only one need can make it.
//! - A need with one candidate left is settled if it is a root, and is inlined if it is free or has one parent.

use smallvec::SmallVec;

use super::graph::{Answer, Candidate, Graph, Label};
use super::implied::Implied;
use super::order::Order;
use super::{Access, Budget, Need};
use crate::support::arena::{Arena, Key};

/// The most edges of a candidate that is inlined, so that a chain is not copied again at each link.
const INLINED_EDGES: usize = 12;
/// With how many cheaper candidates of its need a candidate is compared.
const RIVALS: usize = 64;

/// The graph that is left, and the candidates that were settled on the way. Nothing if there is no solution.
pub(super) fn presolve(graph: &Graph, order: &Order, budget: &Budget) -> Option<(Graph, Answer)> {
    let mut settled = Answer { origins: Vec::new(), cost: 0.0, bound: 0.0 };
    let mut left = round(graph, order, budget, &mut settled)?;
    while !left.roots.is_empty() {
        let before = left.size();
        left = round(&left, &Order::of(&left), budget, &mut settled)?;
        // Stopping when the gain is small keeps the sum of the rounds linear.
        if left.size() * 16 >= before * 15 {
            break;
        }
    }
    settled.bound = settled.cost;
    Some((left, settled))
}

/// Which needs do something: use a need, or make an access.
#[derive(Clone, Copy, PartialEq)]
enum Who {
    Nobody,
    Only(Need),
    Several,
}

impl Who {
    fn add(&mut self, need: Need) {
        *self = if *self == Self::Nobody || *self == Self::Only(need) { Self::Only(need) } else { Self::Several };
    }
}

/// A candidate of the new graph, whose operands still have their old numbers.
struct Draft {
    label: Label,
    operands: SmallVec<[Need; 4]>,
    accesses: SmallVec<[Access; 4]>,
}

#[derive(Clone, Copy)]
enum Fate {
    Kept,
    Unmet,
    /// Costs its users nothing.
    Free,
    /// An index into [`Round::inlined`].
    Inlined(u32),
}

struct Round<'a> {
    graph: &'a Graph,
    order: &'a Order,
    implied: Implied<'a>,
    required: Arena<Need, bool>,
    parents: Arena<Need, Who>,
    /// The needs that may make each access. If one has to, it is the only one.
    makers: Arena<Access, Who>,
    fates: Arena<Need, Fate>,
    inlined: Vec<Draft>,
    /// The most that meeting a need can add to a solution, if it can be met without an access.
    ceilings: Arena<Need, f64>,
}

fn round(graph: &Graph, order: &Order, budget: &Budget, settled: &mut Answer) -> Option<Graph> {
    let mut round = Round::new(graph, order, budget);
    let mut numbers = graph.per_need(Need::default());
    let mut left = Graph::new(graph.access_count);
    let mut drafts = Vec::new();
    for component in order.components.iter() {
        for (place, &need) in component.iter().enumerate() {
            numbers[need] = Need::new(left.need_count() + place);
        }
        for &need in component {
            drafts.extend(graph.candidates(need).filter_map(|candidate| round.rewrite(candidate)));
            round.drop_dominated(need, &mut drafts);
            if drafts.is_empty() && round.required[need] {
                return None;
            }
            if component.len() == 1 && round.eliminate(need, &mut drafts, settled) {
                continue;
            }
            for Draft { label, operands, accesses } in drafts.drain(..) {
                left.push_node(label, operands.iter().map(|&operand| numbers[operand]), accesses);
            }
            left.end_need();
            if round.required[need] {
                left.roots.push(numbers[need]);
            }
        }
    }
    Some(left)
}

impl<'a> Round<'a> {
    fn new(graph: &'a Graph, order: &'a Order, budget: &Budget) -> Self {
        let implied = Implied::of(graph, order, budget.lookahead);
        let required = implied.required();
        let (mut parents, mut makers) = (graph.per_need(Who::Nobody), graph.per_access(Who::Nobody));
        let mut taken = Vec::new();
        for need in order.needs() {
            graph.all_operands(need).iter().for_each(|&operand| parents[operand].add(need));
            graph.all_accesses(need).iter().for_each(|&access| makers[access].add(need));
            if let Some(first) = graph.candidates(need).next().filter(|_| required[need]) {
                let always = |access: &&Access| {
                    graph.candidates(need).all(|candidate| graph.accesses[candidate].contains(access))
                };
                taken.extend(graph.accesses[first].iter().filter(always).map(|&access| (access, need)));
            }
        }
        taken.into_iter().for_each(|(access, need)| makers[access] = Who::Only(need));
        let fates = graph.needs().map(|need| if implied.can_meet(need) { Fate::Kept } else { Fate::Unmet }).collect();
        let ceilings = graph.per_need(f64::INFINITY);
        Self { graph, order, implied, required, parents, makers, fates, inlined: Vec::new(), ceilings }
    }

    /// Nothing, if no solution can use the candidate.
    fn rewrite(&self, candidate: Candidate) -> Option<Draft> {
        let (graph, need) = (self.graph, self.graph.need[candidate]);
        let mut draft = Draft { label: graph.labels[candidate], operands: SmallVec::new(), accesses: SmallVec::new() };
        for &access in &graph.accesses[candidate] {
            match self.makers[access] {
                Who::Only(maker) if maker != need => return None,
                Who::Only(_) => {}
                _ => draft.accesses.push(access),
            }
        }
        for &operand in &graph.operands[candidate] {
            match self.fates[operand] {
                Fate::Unmet => return None,
                Fate::Free => {}
                Fate::Kept if self.order.together(need, operand) => {
                    let is_above = !self.required[need] && self.parents[need] == Who::Only(operand);
                    if is_above || self.implied.below(operand).contains(&need) {
                        return None;
                    }
                    draft.operands.push(operand);
                }
                Fate::Kept if self.required[operand] => {}
                Fate::Kept => draft.operands.push(operand),
                Fate::Inlined(index) => {
                    let inlined = &self.inlined[index as usize];
                    if inlined.accesses.iter().any(|access| draft.accesses.contains(access)) {
                        return None;
                    }
                    draft.label.cost += inlined.label.cost;
                    draft.label.folds |= inlined.label.folds;
                    draft.operands.extend_from_slice(&inlined.operands);
                    draft.accesses.extend_from_slice(&inlined.accesses);
                }
            }
        }
        if draft.operands.len() > 1 {
            draft.operands.sort_unstable();
            draft.operands.dedup();
        }
        Some(draft)
    }

    fn drop_dominated(&mut self, need: Need, drafts: &mut Vec<Draft>) {
        // Only an earlier candidate can dominate a later one.
        let edges = |draft: &Draft| draft.operands.len() + draft.accesses.len();
        drafts.sort_by(|one, other| one.label.cost.total_cmp(&other.label.cost).then(edges(one).cmp(&edges(other))));
        let mut kept = 0;
        for index in 0..drafts.len() {
            if !drafts[..kept.min(RIVALS)].iter().any(|rival| self.dominates(need, rival, &drafts[index])) {
                drafts.swap(kept, index);
                kept += 1;
            }
        }
        drafts.truncate(kept);
        for draft in drafts.iter().filter(|draft| draft.accesses.is_empty()) {
            let cost = draft.operands.iter().fold(draft.label.cost, |sum, &operand| sum + self.ceilings[operand]);
            self.ceilings[need] = self.ceilings[need].min(cost);
        }
    }

    /// Whether `rival` can stand in for `draft` in any solution at no greater cost.
    fn dominates(&self, need: Need, rival: &Draft, draft: &Draft) -> bool {
        let mut cost = rival.label.cost;
        for &operand in rival.operands.iter().filter(|operand| draft.operands.binary_search(operand).is_err()) {
            if !draft.operands.iter().take(RIVALS).any(|&used| self.implied.below(used).contains(&operand)) {
                cost += if self.order.together(need, operand) { f64::INFINITY } else { self.ceilings[operand] };
            }
            if cost > draft.label.cost {
                return false;
            }
        }
        rival.accesses.iter().all(|access| draft.accesses.contains(access))
    }

    /// Takes a need that lies on no cycle out of the graph, if nothing is left to decide about it.
    fn eliminate(&mut self, need: Need, drafts: &mut Vec<Draft>, settled: &mut Answer) -> bool {
        let [draft] = &drafts[..] else {
            if drafts.is_empty() {
                self.fates[need] = Fate::Unmet;
            }
            return drafts.is_empty();
        };
        let edges = draft.operands.len() + draft.accesses.len();
        let is_alias = draft.label.cost == 0.0 && draft.accesses.is_empty();
        let origin = draft.label.origin;
        if edges == 0 && (is_alias || self.required[need]) {
            settled.cost += draft.label.cost;
            self.fates[need] = Fate::Free;
        } else if !self.required[need] && edges <= INLINED_EDGES && (is_alias || self.parents[need] != Who::Several) {
            self.fates[need] = Fate::Inlined(self.inlined.len() as u32);
            self.inlined.append(drafts);
        } else {
            return false;
        }
        settled.origins.push(origin);
        drafts.clear();
        true
    }
}
