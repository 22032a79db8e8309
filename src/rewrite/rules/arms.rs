//! Applies rules in the arms of a `select`, with what its condition proves there.
//!
//! An arm runs whether it is taken or not, so what is built for it must be of use without those facts. Only the guards
//! see them, and the result stands for the arm in this one `select`.

use smallvec::SmallVec;

use super::{Application, Match, RuleId, may_trap};
use crate::ir::{Effect, Op};
use crate::rewrite::analysis::{Facts, Knowledge, Relation, lanewise};
use crate::rewrite::node::{Id, Kind, Node, Position, Setting, Terms};

/// How far below an arm the condition is applied.
const DEPTH: u32 = 3;

impl Application<'_> {
    /// A `select` with simpler arms, if the e-node is one and has such.
    pub fn simplify_arms(&mut self, graph: &mut impl Terms, node: &Node) -> Option<Id> {
        let mut simpler = (node.kind == Kind::Op(Op::Select)).then(|| Node { anchor: None, ..node.clone() })?;
        for (arm, taken) in [(1, 1), (2, 0)] {
            let mut knowledge = Knowledge::new(false);
            knowledge.assume(graph, node.args[0], taken);
            simpler.args[arm] = self.under(&knowledge, graph, node.args[arm], DEPTH).unwrap_or(node.args[arm]);
        }
        (simpler.args != node.args).then(|| graph.add(simpler))
    }

    fn under(&mut self, knowledge: &Knowledge, graph: &mut impl Terms, class: Id, depth: u32) -> Option<Id> {
        let facts = knowledge.sharper(graph, class, depth)?;
        if let Some(only) = facts.only_value() {
            return Some(graph.add(Node::constant(facts.ty, only)));
        }
        let by_rule = self.matches(&Assuming { graph, knowledge }, class).into_iter().find_map(|(id, found)| {
            let rule = &self.rules.rules[id];
            rule.pattern.instantiate(&rule.result, graph, &found, &[]).inspect(|_| self.helpers.push(id))
        });
        if by_rule.is_some() || depth == 0 || !self.copies_shared && graph.is_shared(class) {
            return by_rule;
        }
        let (op, node) = lanewise(graph, class).next()?;
        let node = Node { anchor: None, ..node.clone() };
        let args = node.args.iter().map(|&arg| self.under(knowledge, graph, arg, depth - 1).unwrap_or(arg));
        let args: SmallVec<[Id; 4]> = args.collect();
        let is_safe = op.effect() == Effect::Pure || !may_trap(op, graph.facts(args[0]), graph.facts(args[1]));
        (is_safe && args != node.args).then(|| graph.add(Node { args, ..node }))
    }

    /// The matches of rules that shorten an e-class, and whose guards hold only under the condition.
    fn matches<G: Terms>(&self, assuming: &Assuming<'_, G>, class: Id) -> Vec<(RuleId, Match)> {
        let mut matches = Vec::new();
        self.rules.sites(
            self.purpose,
            assuming,
            assuming.bare(class),
            |_| Some(0),
            |id, site| {
                let rule = &self.rules.rules[id];
                if rule.serves_arms && !rule.explores && self.left_out != Some(id) {
                    rule.pattern.search_node(assuming, site, &mut 64, &mut |found| {
                        matches.extend((!rule.pattern.guards_hold(assuming.graph, found)).then(|| (id, found.clone())));
                    });
                }
            },
        );
        matches
    }
}

/// A graph in which a condition holds. Another use of what may be `undef` need not keep to it.
struct Assuming<'a, G> {
    graph: &'a G,
    knowledge: &'a Knowledge,
}

impl<G: Terms> Terms for Assuming<'_, G> {
    fn find(&self, class: Id) -> Id {
        self.graph.find(class)
    }

    fn nodes(&self, class: Id) -> &[Node] {
        self.graph.nodes(class)
    }

    fn facts(&self, class: Id) -> &Facts {
        let own = self.graph.facts(class);
        self.knowledge.stated(self.graph, class).filter(|_| own.never_undef).unwrap_or(own)
    }

    fn relation(&self, a: Id, b: Id) -> Relation {
        let is_firm = self.graph.facts(a).never_undef && self.graph.facts(b).never_undef;
        if is_firm { self.knowledge.relation(self.graph, a, b) } else { self.graph.relation(a, b) }
    }

    fn refinements(&self, class: Id) -> &[Id] {
        self.graph.refinements(class)
    }

    fn has_one_use(&self, class: Id) -> bool {
        self.graph.has_one_use(class)
    }

    fn add(&mut self, _: Node) -> Id {
        unreachable!("matching adds nothing")
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.graph.lookup(node)
    }

    fn setting(&self) -> &Setting {
        self.graph.setting()
    }

    fn earliest(&self, class: Id) -> Position {
        self.graph.earliest(class)
    }

    fn known(&self, class: Id) -> Option<(Id, u32)> {
        self.graph.known(class)
    }

    fn is_non_minimal(&self, class: Id, node: &Node, wants_not: bool) -> bool {
        self.graph.is_non_minimal(class, node, wants_not)
    }
}
