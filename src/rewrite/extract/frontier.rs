//! Solves a narrow part exactly, by dynamic programming.
//!
//! Components are decided users first. All that the rest depends on is the frontier: which needs have been asked for
//! but not met, and which accesses have been made that a later candidate might make too. Of the partial solutions with
//! one frontier only the cheapest is kept, so the work is linear in the part's length, if exponential in its width.

use super::graph::{Answer, Candidate, Graph};
use super::order::Order;
use super::{Access, Need};
use crate::support::arena::{Arena, Map};

/// A set of the needs and accesses that are in play. Each holds a bit for just that long.
type Bits = u128;

#[derive(Clone, Copy)]
struct State {
    frontier: Bits,
    cost: f64,
    /// The last candidate selected, as an index into [`Search::history`].
    last: Option<u32>,
}

struct Search<'a> {
    graph: &'a Graph,
    need_bits: Arena<Need, Bits>,
    access_bits: Arena<Access, Bits>,
    unused: Bits,
    /// For each bit, the most that having it in the frontier can add to the cost of finishing.
    ceilings: [f64; Bits::BITS as usize],
    /// The candidates of the current component, each with the bits of its need, operands and accesses.
    moves: Vec<(Candidate, Bits, Bits, Bits)>,
    /// The needs of the current component that the state being extended has met, each with its candidate's operands.
    met: Vec<(Bits, Bits)>,
    next: Vec<State>,
    /// Selected candidates, each with the one selected before it.
    history: Vec<(Candidate, Option<u32>)>,
    /// Where each frontier is among the states.
    places: Map<Bits, usize>,
    steps: usize,
}

/// The optimum, unless the part is too wide or takes more than `steps`.
pub(super) fn search(graph: &Graph, order: &Order, steps: usize) -> Option<Answer> {
    let mut search = Search {
        graph,
        need_bits: graph.per_need(0),
        access_bits: graph.per_access(0),
        unused: Bits::MAX,
        ceilings: [0.0; Bits::BITS as usize],
        moves: Vec::new(),
        met: Vec::new(),
        next: Vec::new(),
        history: Vec::new(),
        places: Map::default(),
        steps,
    };
    let (mut is_root, mut last_makers) = (graph.per_need(false), graph.per_access(Need::default()));
    graph.roots.iter().for_each(|&root| is_root[root] = true);
    for need in order.needs().rev() {
        graph.all_accesses(need).iter().for_each(|&access| last_makers[access] = need);
    }
    let ceilings = ceilings(graph, order);

    let mut states = vec![State { frontier: 0, cost: 0.0, last: None }];
    for component in order.components.iter().rev() {
        let (mut members, mut roots, mut finished) = (0, 0, 0);
        search.moves.clear();
        for &need in component {
            let bit = search.enter(need, &ceilings)?;
            members |= bit;
            roots |= if is_root[need] { bit } else { 0 };
            let last_made = graph.all_accesses(need).iter().filter(|&&access| last_makers[access] == need);
            finished = last_made.fold(finished | bit, |bits, &access| bits | search.access_bits[access]);
        }
        for state in states.drain(..) {
            search.extend(State { frontier: state.frontier | roots, ..state }, members, members)?;
        }
        std::mem::swap(&mut states, &mut search.next);
        states.iter_mut().for_each(|state| state.frontier &= !finished);
        search.unused |= finished;
        search.drop_dominated(&mut states);
    }
    let Some(best) = states.first() else { return Some(Answer::unsolved(f64::INFINITY)) };
    let chosen = std::iter::successors(best.last, |&index| search.history[index as usize].1);
    let origins = chosen.map(|index| graph.labels[search.history[index as usize].0].origin).collect();
    Some(Answer { origins, cost: best.cost, bound: best.cost })
}

/// For each need, the cost of some tree that meets it without an access.
fn ceilings(graph: &Graph, order: &Order) -> Arena<Need, f64> {
    let mut ceilings = graph.per_need(f64::INFINITY);
    for need in order.needs() {
        for candidate in graph.candidates(need).filter(|&candidate| graph.accesses[candidate].is_empty()) {
            let cost =
                graph.operands[candidate].iter().fold(graph.cost(candidate), |sum, &operand| sum + ceilings[operand]);
            ceilings[need] = ceilings[need].min(cost);
        }
    }
    ceilings
}

impl Search<'_> {
    fn allocate(&mut self, ceiling: f64) -> Option<Bits> {
        let index = self.unused.trailing_zeros();
        *self.ceilings.get_mut(index as usize)? = ceiling;
        self.unused &= !(1 << index);
        Some(1 << index)
    }

    fn need_bit(&mut self, need: Need, ceilings: &Arena<Need, f64>) -> Option<Bits> {
        if self.need_bits[need] == 0 {
            self.need_bits[need] = self.allocate(ceilings[need])?;
        }
        Some(self.need_bits[need])
    }

    /// Lists the moves of a need, and returns its bit.
    fn enter(&mut self, need: Need, ceilings: &Arena<Need, f64>) -> Option<Bits> {
        let graph = self.graph;
        let bit = self.need_bit(need, ceilings)?;
        for candidate in graph.candidates(need) {
            let (mut operands, mut accesses) = (0, 0);
            for &operand in &graph.operands[candidate] {
                operands |= self.need_bit(operand, ceilings)?;
            }
            for &access in &graph.accesses[candidate] {
                if self.access_bits[access] == 0 {
                    self.access_bits[access] = self.allocate(f64::INFINITY)?;
                }
                accesses |= self.access_bits[access];
            }
            self.moves.push((candidate, bit, operands, accesses));
        }
        Some(bit)
    }

    /// Meets in every way the `unmet` members of the component that `state` asks for. Each level takes one bit.
    fn extend(&mut self, state: State, members: Bits, unmet: Bits) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        let asked = state.frontier & unmet;
        if asked == 0 {
            self.next.push(state);
            return Some(());
        }
        let bit = 1 << asked.trailing_zeros();
        let above = self.above(bit);
        for index in 0..self.moves.len() {
            let (candidate, need, operands, accesses) = self.moves[index];
            if need == bit && operands & above == 0 && accesses & state.frontier == 0 {
                let last = Some(self.history.len() as u32);
                self.history.push((candidate, state.last));
                self.met.push((bit, operands & members));
                let (frontier, cost) = (state.frontier | operands | accesses, state.cost + self.graph.cost(candidate));
                self.extend(State { frontier, cost, last }, members, unmet & !bit)?;
                self.met.pop();
            }
        }
        Some(())
    }

    /// A need, and those of its component that already depend on it.
    fn above(&self, mut bits: Bits) -> Bits {
        while let Some((user, _)) = self.met.iter().rev().find(|&&(user, used)| used & bits != 0 && user & bits == 0) {
            bits |= user;
        }
        bits
    }

    /// Keeps the cheapest state of each frontier, unless a cheaper one could pay for the difference between them.
    fn drop_dominated(&mut self, states: &mut Vec<State>) {
        const RIVALS: usize = 8;
        if states.len() < 2 {
            return;
        }
        self.places.clear();
        for index in 0..states.len() {
            let (state, next) = (states[index], self.places.len());
            let place = *self.places.entry(state.frontier).or_insert(next);
            if place == next || state.cost < states[place].cost {
                states[place] = state;
            }
        }
        states.truncate(self.places.len());
        states.sort_unstable_by_key(|state| (state.cost.to_bits(), state.frontier));
        let mut kept = 0;
        for index in 0..states.len() {
            let state = states[index];
            let dominates = |rival: &State| {
                let (mut extra, mut cost) = (rival.frontier & !state.frontier, rival.cost);
                while extra != 0 && cost <= state.cost {
                    cost += self.ceilings[extra.trailing_zeros() as usize];
                    extra &= extra - 1;
                }
                cost <= state.cost
            };
            if !states[..kept.min(RIVALS)].iter().any(dominates) {
                states[kept] = state;
                kept += 1;
            }
        }
        states.truncate(kept);
    }
}
