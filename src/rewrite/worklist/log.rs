//! What the worklist engine did, rewrite by rewrite. It is kept only when somebody asks.
//!
//! The graph changes in place, so each entry has a copy of its terms as they were then.

use std::time::Duration;

use super::Dag;
use crate::ir::Value;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::node::{Id, Node};
use crate::rewrite::rules::{Binding, Match, Pattern, RuleId};
use crate::support::arena::Map;

/// Deeper parts of a term that have no name are left out.
const DEPTH: usize = 4;

pub(crate) enum Snapshot {
    /// A value of the input, or the node that has taken its place.
    Named(Value),
    Node(Node, Vec<Snapshot>),
    Elided,
}

/// A rule, what it saves, its pattern and where that matched.
pub(super) type Cause<'a> = (RuleId, i64, &'a Pattern, &'a Match);

pub(crate) struct Rewrite {
    /// With what it saves, in hundredths of an instruction. A fold has none.
    pub rule: Option<(RuleId, i64)>,
    /// The rules that it took on the way: those of `demand`, and those in the arm of a `select`.
    pub helpers: Vec<RuleId>,
    /// The value of the input that the rewritten node stands for.
    pub site: Option<Value>,
    pub before: Snapshot,
    pub after: Snapshot,
    /// How many nodes it made.
    pub added: usize,
}

impl Rewrite {
    /// Its rule and its helpers.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.rule.iter().map(|rule| rule.0).chain(self.helpers.iter().copied())
    }
}

/// Why a match was not applied, from the least progress to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Refusal {
    NoResult,
    Unchanged,
    Unselectable,
    Dearer,
    HasOtherUsers,
    Outdone(RuleId),
    ClosesCycle,
}

pub(crate) struct Log {
    /// The graph before the first rewrite.
    pub input: Dataflow,
    pub rewrites: Vec<Rewrite>,
    pub refusals: Vec<(RuleId, Refusal, Snapshot)>,
    /// For each rule that was tried, the time that searching and weighing took.
    pub times: Map<RuleId, Duration>,
    names: Map<Id, Value>,
}

impl Log {
    pub(super) fn new(input: Dataflow, names: Map<Id, Value>) -> Self {
        Self { input, rewrites: Vec::new(), refusals: Vec::new(), times: Map::default(), names }
    }

    fn term(&self, dag: &Dag, id: Id, depth: usize) -> Snapshot {
        match self.names.get(&id) {
            Some(&value) if !dag.node(id).args.is_empty() => Snapshot::Named(value),
            _ if depth == 0 && !dag.node(id).args.is_empty() => Snapshot::Elided,
            _ => self.written_out(dag, id, depth),
        }
    }

    fn written_out(&self, dag: &Dag, id: Id, depth: usize) -> Snapshot {
        let node = dag.node(id);
        Snapshot::Node(node.clone(), node.args.iter().map(|&arg| self.term(dag, arg, depth - 1)).collect())
    }

    fn matched(&self, dag: &Dag, bindings: &[Binding<'_>], index: usize) -> Snapshot {
        let Some(node) = bindings[index].node.filter(|_| bindings[index].term.op().is_some()) else {
            return self.term(dag, bindings[index].class, DEPTH);
        };
        let operands = (0..bindings.len()).filter(|&operand| bindings[operand].parent == Some(index));
        Snapshot::Node(node.clone(), operands.map(|operand| self.matched(dag, bindings, operand)).collect())
    }

    pub(super) fn refuse(&mut self, dag: &Dag, (rule, pattern): (RuleId, &Pattern), found: &Match, why: Refusal) {
        self.refusals.push((rule, why, self.matched(dag, &pattern.bindings(dag, found), 0)));
    }

    /// Notes that `new`, whose nodes start at `first`, is about to replace `old`, and to take its name.
    pub(super) fn rewrite(
        &mut self,
        dag: &Dag,
        [old, new]: [Id; 2],
        first: usize,
        by: Option<Cause<'_>>,
        helpers: Vec<RuleId>,
    ) {
        let before = match by {
            Some((_, _, pattern, found)) => self.matched(dag, &pattern.bindings(dag, found), 0),
            None => self.written_out(dag, old, DEPTH),
        };
        let (site, after) = (self.names.get(&old).copied(), self.term(dag, new, DEPTH));
        let rule = by.map(|(rule, gain, ..)| (rule, gain));
        self.rewrites.push(Rewrite { rule, helpers, site, before, after, added: dag.len() - first });
        if let Some(value) = site {
            self.names.entry(new).or_insert(value);
        }
    }
}
