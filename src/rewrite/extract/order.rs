//! The strongly connected components of a graph. A cycle of candidates stays within one of them.

use super::Need;
use super::graph::{Candidate, Graph, Lists};
use crate::support::arena::Arena;

const UNKNOWN: u32 = u32::MAX;

pub(super) struct Order {
    /// The needs that the roots reach, by component, operands first.
    pub components: Lists<Need>,
    component: Arena<Need, u32>,
    /// For each need, the candidates of its own component that use it.
    pub inner_users: Lists<Candidate>,
}

impl Order {
    /// Tarjan's algorithm.
    pub fn of(graph: &Graph) -> Self {
        let mut components = Lists::default();
        let mut component = graph.per_need(UNKNOWN);
        // A need's place on `open` serves as its number.
        let mut low = graph.per_need(UNKNOWN);
        let (mut open, mut path, mut inner) = (Vec::new(), Vec::new(), Vec::new());
        let mut count = 0;
        for &root in &graph.roots {
            let mut entering = (low[root] == UNKNOWN).then_some(root);
            loop {
                if let Some(need) = entering.take() {
                    low[need] = open.len() as u32;
                    path.push((need, open.len(), graph.all_operands(need)));
                    open.push(need);
                }
                let Some((need, place, operands)) = path.last_mut() else { break };
                match operands.split_first() {
                    Some((&operand, _)) if low[operand] == UNKNOWN => entering = Some(operand),
                    Some((&operand, rest)) => {
                        if component[operand] == UNKNOWN {
                            low[*need] = low[*need].min(low[operand]);
                        }
                        *operands = rest;
                    }
                    None => {
                        if low[*need] as usize == *place {
                            let members = &open[*place..];
                            members.iter().for_each(|&member| component[member] = count);
                            if members.len() > 1 {
                                for candidate in members.iter().flat_map(|&member| graph.candidates(member)) {
                                    let within =
                                        graph.operands[candidate].iter().filter(|&&used| component[used] == count);
                                    inner.extend(within.map(|&used| (used, candidate)));
                                }
                            }
                            components.push(open.drain(*place..).rev());
                            count += 1;
                        }
                        path.pop();
                    }
                }
            }
        }
        Self { components, component, inner_users: Lists::grouped(graph.need_count(), &inner) }
    }

    /// The needs that the roots reach, operands first.
    pub fn needs(&self) -> impl DoubleEndedIterator<Item = Need> {
        self.components.iter().flatten().copied()
    }

    /// Whether each of two needs may depend on the other.
    pub fn together(&self, one: Need, other: Need) -> bool {
        self.component[one] == self.component[other]
    }

    pub fn on_cycle(&self, need: Need) -> bool {
        !self.inner_users[need].is_empty()
    }
}
