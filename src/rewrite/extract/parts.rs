//! Splits a graph into parts that share no need and no access, and so can be solved one by one.

use super::graph::{Graph, Lists};
use super::order::Order;
use super::{Access, Need};
use crate::support::arena::{Arena, Key};

/// Each part holds only what its roots reach, and numbers its needs and accesses afresh.
pub(super) fn split(graph: &Graph) -> Vec<Graph> {
    let order = Order::of(graph);
    let mut leaders: Arena<Need, Need> = graph.needs().collect();
    let mut first_makers = graph.per_access(None);
    for need in order.needs() {
        let makers = graph.all_accesses(need).iter().map(|&access| *first_makers[access].get_or_insert(need));
        for other in makers.chain(graph.all_operands(need).iter().copied()) {
            let (one, other) = (leader(&mut leaders, need), leader(&mut leaders, other));
            leaders[one.max(other)] = one.min(other);
        }
    }
    let members: Vec<_> = order.needs().map(|need| (leader(&mut leaders, need), need)).collect();
    let mut is_root = graph.per_need(false);
    graph.roots.iter().for_each(|&root| is_root[root] = true);

    let (mut needs, mut accesses) = (graph.per_need(Need::default()), graph.per_access(None));
    let mut parts = Vec::new();
    for members in Lists::grouped(graph.need_count(), &members).iter().filter(|members| !members.is_empty()) {
        let mut part = Graph::new(0);
        for (index, &need) in members.iter().enumerate() {
            needs[need] = Need::new(index);
            for &access in graph.all_accesses(need) {
                if accesses[access].is_none() {
                    accesses[access] = Some(Access::new(part.access_count));
                    part.access_count += 1;
                }
            }
        }
        for &need in members {
            for candidate in graph.candidates(need) {
                let operands = graph.operands[candidate].iter().map(|&operand| needs[operand]);
                part.push_node(
                    graph.labels[candidate],
                    operands,
                    graph.accesses[candidate].iter().flat_map(|&made| accesses[made]),
                );
            }
            part.end_need();
            part.roots.extend(is_root[need].then_some(needs[need]));
        }
        parts.push(part);
    }
    parts
}

fn leader(leaders: &mut Arena<Need, Need>, mut need: Need) -> Need {
    while leaders[need] != need {
        leaders[need] = leaders[leaders[need]];
        need = leaders[need];
    }
    need
}
