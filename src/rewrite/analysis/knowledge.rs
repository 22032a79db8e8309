//! What follows for a graph's e-classes from conditions that are taken to hold, kept in a way that can be taken back.

use smallvec::SmallVec;

use super::implied::bounds;
use super::{Facts, Relation};
use crate::ir::{Effect, Op, Signature};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::Map;

/// How far below a condition its consequences are followed.
const DEPTH: u32 = 6;
/// With how many others a value's relation is remembered, and how many members of an e-class are looked at.
const MOST_RELATIONS: usize = 8;
const MOST_MEMBERS: usize = 3;

#[derive(Clone)]
struct Entry {
    facts: Facts,
    relations: SmallVec<[(Id, Relation); 2]>,
}

/// All of it holds lane by lane, where the conditions do. Values are known by their bare e-classes.
pub(crate) struct Knowledge {
    /// The conditions hold whatever each `undef` is taken to be, as a branch's has to. Otherwise they hold for one
    /// choice, and say nothing of another use of a value that may be `undef`.
    is_firm: bool,
    entries: Map<Id, Entry>,
    /// What each change overwrote.
    log: Vec<(Id, Option<Entry>)>,
}

/// The members of an e-class that work on each lane apart, with their operations.
pub(crate) fn lanewise(graph: &impl Terms, class: Id) -> impl Iterator<Item = (Op, &Node)> {
    let class = graph.bare(class);
    let operations = graph.nodes(class).iter().filter_map(move |node| {
        let Kind::Op(op) = node.kind else { return None };
        let is_apart = !matches!(op.signature(), Signature::Free(_)) && op.effect() != Effect::Pinned;
        (is_apart && !graph.is_non_minimal(class, node, false)).then_some((op, node))
    });
    operations.take(MOST_MEMBERS)
}

impl Knowledge {
    pub fn new(is_firm: bool) -> Self {
        Self { is_firm, entries: Map::default(), log: Vec::new() }
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Forgets all that was assumed since the mark.
    pub fn rewind(&mut self, mark: usize) {
        for (class, entry) in self.log.drain(mark..).rev() {
            match entry {
                Some(entry) => self.entries.insert(class, entry),
                None => self.entries.remove(&class),
            };
        }
    }

    /// Takes an integer to be this number.
    pub fn assume(&mut self, graph: &impl Terms, class: Id, number: u128) {
        self.restrict(graph, class, DEPTH, |facts| facts.restrict(number, number));
    }

    /// What the conditions themselves say of a value, if anything.
    pub fn stated(&self, graph: &impl Terms, class: Id) -> Option<&Facts> {
        self.entries.get(&graph.bare(class)).map(|entry| &entry.facts)
    }

    pub fn relations(&self, graph: &impl Terms, class: Id) -> &[(Id, Relation)] {
        self.entries.get(&graph.bare(class)).map_or(&[], |entry| &entry.relations)
    }

    fn stated_relation(&self, graph: &impl Terms, a: Id, b: Id) -> Relation {
        let own = self.relations(graph, a).iter().find(|entry| entry.0 == graph.bare(b));
        own.map_or(Relation::default(), |entry| entry.1).and(graph.relation(a, b))
    }

    /// How two values compare, also by way of an operand that bounds one of them.
    pub fn relation(&self, graph: &impl Terms, a: Id, b: Id) -> Relation {
        let from_above = |a: Id, b: Id| {
            let upper = operand_bounds(graph, a).filter(|bound| bound.2);
            upper.fold(Relation::default(), |sum, (bound, is_signed, _)| {
                sum.and(self.stated_relation(graph, bound, b).lowered(is_signed))
            })
        };
        let from_below = operand_bounds(graph, b)
            .filter(|bound| !bound.2)
            .fold(Relation::default(), |sum, bound| sum.and(self.stated_relation(graph, a, bound.0).lowered(bound.1)));
        self.stated_relation(graph, a, b).and(from_above(a, b)).and(from_below)
    }

    /// The facts of a value, worked out anew from what is now known of its operands down to this depth.
    pub fn facts(&self, graph: &impl Terms, class: Id, depth: u32) -> Facts {
        self.sharper(graph, class, depth).unwrap_or(*graph.facts(class))
    }

    /// The same, unless the conditions have no bearing on the value.
    pub fn sharper(&self, graph: &impl Terms, class: Id, depth: u32) -> Option<Facts> {
        let mut facts = *graph.facts(class);
        if self.entries.is_empty() || facts.constant().is_some() {
            return None;
        }
        let mut is_touched = self.stated(graph, class).map(|stated| facts.learn(stated)).is_some();
        if let Some((op, node)) = lanewise(graph, class).next().filter(|_| depth > 0) {
            let sharper: SmallVec<[_; 3]> = node.args.iter().map(|&arg| self.sharper(graph, arg, depth - 1)).collect();
            if sharper.iter().any(Option::is_some) {
                let args = sharper.iter().zip(&node.args).map(|(own, &arg)| own.as_ref().unwrap_or(graph.facts(arg)));
                let mut derived = Facts::of(node, &args.collect::<SmallVec<[_; 3]>>());
                (derived.never_poison, derived.never_undef) = (false, false);
                facts.learn(&derived);
                self.decide(graph, op, node).into_iter().for_each(|only| facts.restrict(only, only));
                is_touched = true;
            }
        }
        is_touched.then_some(facts)
    }

    /// The result of an operation, if the relation of its two operands settles it.
    fn decide(&self, graph: &impl Terms, op: Op, node: &Node) -> Option<u128> {
        let [a, b] = node.args[..] else { return None };
        match op {
            Op::Sub | Op::Xor => self.stated_relation(graph, a, b).implies(Op::Eq).then_some(0),
            _ if matches!(op.signature(), Signature::Test(_)) => self.relation(graph, a, b).decide(op).map(u128::from),
            _ => None,
        }
    }

    fn entry(&mut self, graph: &impl Terms, class: Id) -> &mut Entry {
        let bare = graph.bare(class);
        self.log.push((bare, self.entries.get(&bare).cloned()));
        self.entries.entry(bare).or_insert_with(|| Entry { facts: *graph.facts(class), relations: SmallVec::new() })
    }

    fn restrict(&mut self, graph: &impl Terms, class: Id, depth: u32, learn: impl FnOnce(&mut Facts)) {
        let before = self.facts(graph, class, 0);
        let mut facts = before;
        learn(&mut facts);
        // Two uses of one `undef` need not meet both of two conditions with one value.
        let is_second_use = !self.is_firm && !before.never_undef && before != *graph.facts(class);
        if facts == before || before.constant().is_some() || is_second_use {
            return;
        }
        self.entry(graph, class).facts = facts;
        for (op, node) in lanewise(graph, class).filter(|_| depth > 0) {
            match facts.only_value().and_then(|holds| Relation::of_test(op, holds == 1)) {
                Some(relation) => self.relate(graph, [node.args[0], node.args[1]], relation, depth - 1),
                None => self.restrict_operands(graph, (op, node), &facts, depth - 1),
            }
        }
    }

    /// Adds to what is known of how two values compare, and restricts both to match.
    fn relate(&mut self, graph: &impl Terms, [a, b]: [Id; 2], news: Relation, depth: u32) {
        for (own, other, news) in [(a, b, news), (b, a, news.mirrored())] {
            let mut relation = news;
            if graph.facts(own).constant().is_none() && (graph.facts(other).constant().is_none() || !is_int(graph, own))
            {
                let (other, relations) = (graph.bare(other), &mut self.entry(graph, own).relations);
                let known = relations.iter().position(|entry| entry.0 == other).map(|index| relations.remove(index).1);
                relation = known.unwrap_or_default().and(news);
                relations.insert(0, (other, relation));
                relations.truncate(MOST_RELATIONS);
            }
            let other = self.facts(graph, other, 0);
            self.restrict(graph, own, depth, |facts| facts.learn_relation(relation, &other));
        }
        // What is below the lesser of the two is below the greater, and what is above the greater is above the lesser.
        let are_values = [a, b].iter().all(|&class| graph.facts(class).constant().is_none());
        for (less, greater, news) in [(a, b, news), (b, a, news.mirrored())].into_iter().filter(|_| are_values) {
            let below = operand_bounds(graph, less).filter(|bound| !bound.2).map(|bound| ([bound.0, greater], bound.1));
            let above = operand_bounds(graph, greater).filter(|bound| bound.2).map(|bound| ([less, bound.0], bound.1));
            for (pair, is_signed) in below.chain(above) {
                let follows = news.lowered(is_signed);
                if depth >= DEPTH / 2 && follows != Relation::default() {
                    self.relate(graph, pair, follows, depth / 2 - 1);
                }
            }
        }
    }

    /// Carries what is known of an operation's result back to its operands.
    fn restrict_operands(&mut self, graph: &impl Terms, (op, node): (Op, &Node), result: &Facts, depth: u32) {
        let args = &node.args;
        if op == Op::Select {
            // An arm that cannot give the result was not taken.
            if let Some(taken) = (1..3).find(|&arm| result.rules_out(&self.facts(graph, args[3 - arm], 0))) {
                let (condition, (least, most)) = (u128::from(taken == 1), result.unsigned_range());
                self.restrict(graph, args[0], depth, |facts| facts.restrict(condition, condition));
                self.restrict(graph, args[taken], depth, |facts| facts.restrict(least, most));
            }
            return;
        }
        for index in 0..if op.commutes() { 2 } else { 1 } {
            let other = self.facts(graph, args[(1 - index).min(args.len() - 1)], 0);
            self.restrict(graph, args[index], depth, |facts| facts.learn_from_result(op, node.flags, result, &other));
        }
    }
}

fn is_int(graph: &impl Terms, class: Id) -> bool {
    matches!(graph.facts(class).ty.scalar, crate::rewrite::node::Scalar::Int(_))
}

/// Each operand that bounds an e-class, whether that is in the signed order, and whether it is from above.
fn operand_bounds(graph: &impl Terms, class: Id) -> impl Iterator<Item = (Id, bool, bool)> {
    let binary = lanewise(graph, class).take(1).filter(|(_, node)| node.args.len() == 2);
    binary.flat_map(move |(op, node)| {
        let own = bounds(op, node.flags, [graph.facts(node.args[0]), graph.facts(node.args[1])]);
        own.map(|bound| (node.args[bound.operand], bound.is_signed, bound.is_upper))
    })
}
