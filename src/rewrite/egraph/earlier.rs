//! What the earlier turns at one function have looked at, so that the next looks only at what has changed.

use std::hash::{BuildHasher, Hash};

use super::Graph;
use crate::rewrite::node::{Id, Kind, Terms};
use crate::support::arena::Set;

/// How far below an e-node its fingerprint looks. Few patterns go deeper.
const DEPTH: usize = 3;

/// E-classes have other numbers in each turn, so all is known by its fingerprint.
#[derive(Default)]
pub(crate) struct Earlier {
    /// The e-nodes that rules have been tried on.
    pub(super) searched: Set<u64>,
    /// The regions that have been explored.
    pub(super) explored: Set<u64>,
}

/// Fx alone is linear, and these are summed.
fn hash(value: impl Hash) -> u64 {
    let bits = rustc_hash::FxBuildHasher.hash_one(value);
    (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A hash of what rules can see at each e-node of a graph as it was built. `uses` counts the uses of each.
pub(super) fn fingerprints(graph: &Graph, uses: &[u32]) -> Vec<u64> {
    let ids = || (0..graph.ids()).map(Id::from);
    let own = |id: Id| {
        let (node, facts) = (graph.original(id), graph.facts(id));
        let relations = graph.known(id).map(|(_, scope)| graph.setting().scopes[scope as usize].relations.len());
        let kind = if relations.is_some() { Kind::Leaf } else { node.kind };
        let is_shared = node.kind.is_computed() && uses[usize::from(id)] > 1;
        let known = (facts.zeros, facts.ones, facts.unsigned_range(), facts.is_defined(), relations);
        hash((kind, node.ty, node.flags, node.anchor, known, is_shared))
    };
    let own: Vec<u64> = ids().map(own).collect();
    (0..DEPTH).fold(own.clone(), |below, _| {
        let deeper = |id: Id| {
            let node = graph.original(id);
            let commutes = matches!(node.kind, Kind::Op(op) if op.commutes());
            let operand =
                |(index, &arg): (usize, &Id)| hash((below[usize::from(arg)], if commutes { index / 2 } else { index }));
            hash(node.args.iter().enumerate().map(operand).fold(own[usize::from(id)], u64::wrapping_add))
        };
        ids().map(deeper).collect()
    })
}

impl Earlier {
    /// For each e-node, whether it is new or an operand of one that is. A pattern may want another form of such an operand.
    pub(super) fn fresh(&self, graph: &Graph, fingerprints: &[u64]) -> Vec<bool> {
        let mut is_fresh: Vec<bool> = fingerprints.iter().map(|print| !self.searched.contains(print)).collect();
        for id in (0..graph.ids()).filter(|_| !self.searched.is_empty()) {
            if is_fresh[id] {
                graph.original(id.into()).args.iter().for_each(|&arg| is_fresh[usize::from(graph.bare(arg))] = true);
            }
        }
        is_fresh
    }
}
