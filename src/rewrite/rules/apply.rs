//! Applies a rule to a match, in the same way under either engine.
//!
//! A `demand` in a result is a goal and no e-node. The rules that are rooted at it are tried at once, depth first, and
//! what none of them simplifies stays as it was. Each step is a rule that is proved on its own.

use smallvec::SmallVec;

use super::{Match, Purpose, Rule, RuleId, RuleSet, Site, Term};
use crate::ir::{Flags, Op};
use crate::rewrite::node::{Id, Kind, Node, Terms, lanes_of};

/// How far below the match a goal is followed, and how many goals one application may have.
const DEPTH: u32 = 8;
const MOST_GOALS: u32 = 48;

/// The work on one match.
pub(crate) struct Application<'a> {
    pub(super) rules: &'a RuleSet,
    pub(super) purpose: Purpose,
    pub(super) left_out: Option<RuleId>,
    /// Whether an operation that has other users may be copied for this one, and whether there was such a one.
    pub(super) copies_shared: bool,
    pub met_shared: bool,
    /// The other rules that the result took.
    pub helpers: Vec<RuleId>,
    goals: u32,
}

impl<'a> Application<'a> {
    pub fn new(rules: &'a RuleSet, purpose: Purpose, left_out: Option<RuleId>, copies_shared: bool) -> Self {
        Self { rules, purpose, left_out, copies_shared, met_shared: false, helpers: Vec::new(), goals: 0 }
    }

    /// Adds the rule's result to the graph.
    pub fn apply(&mut self, id: RuleId, graph: &mut impl Terms, found: &Match) -> Option<Id> {
        let Rule { pattern, result, lowers, is_for_loops, .. } = &*self.rules.rules[id];
        if *lowers && !pattern.suits(result, graph, found, false)
            || *is_for_loops && !pattern.has_invariants(result, graph, found)
        {
            return None;
        }
        let result = self.result(id, graph, found, DEPTH)?;
        // Memory is what a store's first operand says only at the store's own bytes, so no rule may look further back.
        let writes = self.rules.rules[id].pattern.root.op().is_some_and(Op::writes_state);
        (!writes || state_before(graph, result) == state_before(graph, found.root())).then_some(result)
    }

    fn result(&mut self, id: RuleId, graph: &mut impl Terms, found: &Match, depth: u32) -> Option<Id> {
        let (rule, helpers) = (&self.rules.rules[id], self.helpers.len());
        let mut demanded = SmallVec::<[(&Term, Id); 3]>::new();
        let goals = rule.has_goals.then(|| rule.result.walk()).into_iter().flatten();
        for (goal, op) in goals.filter_map(|term| Some((term, term.op().filter(|op| op.is_context())?))) {
            let value = rule.pattern.class_of(goal.args()[0].var().expect("a goal is about a variable"), found);
            // Nothing is simpler than a parameter, and its mask would only be litter.
            let is_open = depth > 0 && graph.views(value).iter().any(|&view| !is_final(graph, op, view));
            let wanted = is_open.then(|| rule.pattern.instantiate(&goal.args()[1], graph, found, &[])).flatten();
            demanded
                .extend(wanted.and_then(|wanted| self.meet(op, graph, [value, wanted], depth)).map(|met| (goal, met)));
        }
        let is_new = !rule.only_descends || !demanded.is_empty();
        let result = is_new.then(|| rule.pattern.instantiate(&rule.result, graph, found, &demanded)).flatten();
        self.helpers.truncate(if result.is_some() { usize::MAX } else { helpers });
        result
    }

    /// Something simpler that has the wanted bits or lanes of a value.
    fn meet(&mut self, op: Op, graph: &mut impl Terms, [value, wanted]: [Id; 2], depth: u32) -> Option<Id> {
        let wants_all = graph.facts(wanted).constant() == Some(graph.facts(wanted).all());
        self.goals += 1;
        if wants_all || self.goals > MOST_GOALS || lanes_of(graph, wanted)?.contains(&None) {
            return None;
        }
        let goal = Node::op(op, Flags::empty(), graph.facts(value).ty, [value, wanted]);
        let (mut site, mut matches) = (Site::new(value, &goal), SmallVec::<[(RuleId, Match); 2]>::new());
        site.skips_non_minimal = true;
        for id in self.rules.at(self.purpose, graph, &goal).into_iter().filter(|&id| self.left_out != Some(id)) {
            let mut first = |found: &Match| {
                matches.extend(matches.last().is_none_or(|last| last.0 != id).then(|| (id, found.clone())));
            };
            self.rules.rules[id].pattern.search_node(graph, &site, &mut 64, &mut first);
        }
        matches.sort_by_key(|&(id, _)| self.rules.rules[id].only_descends);
        matches.into_iter().find_map(|(id, found)| {
            if self.rules.rules[id].result.operations() > 0 && !self.copies_shared && graph.is_shared(value) {
                self.met_shared = true;
                return None;
            }
            let simpler =
                self.result(id, graph, &found, depth - 1).filter(|&new| graph.bare(new) != graph.bare(value))?;
            self.helpers.push(id);
            Some(simpler)
        })
    }
}

/// Whether no rule could simplify an e-class, whatever is demanded of it.
fn is_final(graph: &impl Terms, op: Op, class: Id) -> bool {
    let facts = graph.facts(class);
    let is_opaque = graph.nodes(class).iter().all(|node| node.is_described() || node.kind == Kind::Poison);
    op == Op::Demand && (lanes_of(graph, class).is_some() || is_opaque && facts.zeros | facts.ones == 0)
}

/// The state of memory that a row of stores which are yet to be made starts from.
fn state_before(graph: &impl Terms, mut state: Id) -> Id {
    while let Some(store) = graph.nodes(state).iter().find(|node| node.kind != Kind::Leaf && node.anchor.is_some()) {
        state = store.args[0];
    }
    graph.find(state)
}
