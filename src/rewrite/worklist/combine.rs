//! The combiner's loop: takes a node from the worklist, folds it or applies a rule to it, and queues what that touched.

use std::cmp::Reverse;

use super::history::{History, rules_of};
use super::queue::Queue;
use super::{Dag, Order};
use crate::rewrite::node::{Id, Kind, Lanes, Node, Terms, Ty, constant_lanes};
use crate::rewrite::rules::{Fact, Match, Purpose, Rule, RuleId, RuleSet, Term, TermKind};
use crate::support::arena::Map;

/// What an operation costs, given the type of its last operand. No rule may make one that has no price.
pub(crate) type Price<'a> = &'a (dyn Fn(&Node, Ty) -> Option<u64> + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Combiner<'a> {
    pub rules: &'a RuleSet,
    pub purpose: Purpose,
    pub order: Order,
    pub price: Price<'a>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    /// How often each rule replaced a node.
    pub fired: Map<RuleId, u64>,
    /// The rules of each cycle.
    pub cycles: Vec<Vec<RuleId>>,
    /// If a budget ran out, the rules that were still at work.
    pub runaway: Option<Vec<RuleId>>,
}

/// Limits for each node of the graph as it was built, and once more for the function: on the nodes that are live, on
/// rewrites, and on the nodes that the matcher tries together with the users that are updated.
const NODES: (u64, u64) = (8, 400);
const REWRITES: (u64, u64) = (16, 1000);
const WORK: (u64, u64) = (2000, 500_000);

/// How many levels above a changed node a pattern may match anew.
const REACH: u8 = 2;
/// How many of the nodes that a rewrite frees are counted in its favour.
const MOST_FREED: usize = 24;

impl Combiner<'_> {
    /// Rewrites until nothing applies. `roots` has a node once for each use of it from outside the graph.
    pub fn run(self, dag: &mut Dag, roots: &[Id]) -> Report {
        dag.hold(roots);
        let size = dag.len() as u64;
        let limit = |(each, once): (u64, u64)| each * size + once;
        let (history, banned, matches, report) = Default::default();
        let queue = Queue::new(self.order);
        let mut run = Run { combiner: self, dag, queue, history, banned, matches, report, fuel: limit(WORK) };
        run.queue.extend((0..run.dag.len()).map(Id::from), 0);
        let mut rewrites = 0;
        while let Some((id, reach)) = run.next() {
            if run.visit(id) {
                rewrites += 1;
            } else if reach > 0 {
                run.queue.extend(run.dag.users(id).iter().copied(), reach - 1);
            }
            if run.dag.live_nodes() as u64 > limit(NODES) || rewrites > limit(REWRITES) || run.dag.work >= run.fuel {
                run.report.runaway = Some(run.history.busy_rules());
                break;
            }
        }
        run.report
    }
}

struct Run<'a> {
    combiner: Combiner<'a>,
    dag: &'a mut Dag,
    queue: Queue,
    history: History,
    /// One rule of each cycle so far.
    banned: Vec<RuleId>,
    matches: Vec<(RuleId, Match)>,
    report: Report,
    fuel: u64,
}

impl Run<'_> {
    /// New facts wait until all else is done, since each may travel the length of the function.
    fn next(&mut self) -> Option<(Id, u8)> {
        loop {
            while let Some((id, reach)) = self.queue.pop() {
                if self.dag.is_used(id) {
                    return Some((id, reach));
                }
            }
            for id in std::mem::take(&mut self.dag.stale) {
                if self.dag.is_used(id) {
                    self.dag.refresh(id);
                }
            }
            if self.dag.relearnt.is_empty() {
                return None;
            }
            self.queue.extend(self.dag.relearnt.drain(..), REACH);
        }
    }

    /// Returns whether the node was replaced.
    fn visit(&mut self, id: Id) -> bool {
        let relearnt = self.dag.relearnt.len();
        self.dag.refresh(id);
        // Whatever could use the news is about to be visited.
        if self.dag.relearnt[relearnt..].last() == Some(&id) && self.queue.holds_all(self.dag.users(id)) {
            self.dag.relearnt.pop();
        }
        let first = self.dag.len();
        let new = if let Some(lanes) = self.folded(id) {
            self.dag.add_lanes(self.dag.node(id).ty, &lanes)
        } else if let Some((rule, found, gain)) = self.best_rewrite(id) {
            if let Some(cycle) = self.history.arrive(self.dag.state()) {
                // Without its dearest step, the rest of the cycle leads to its cheapest state.
                self.banned.extend(cycle.iter().min_by_key(|&&(rule, gain)| (gain, Reverse(rule))).map(|step| step.0));
                self.report.cycles.push(rules_of(&cycle));
                self.queue.extend([id], 0);
                return false;
            }
            self.history.push((rule, gain));
            *self.report.fired.entry(rule).or_default() += 1;
            self.build(id, &self.combiner.rules.rules[rule], &found).expect("the result was built once before")
        } else {
            return false;
        };
        self.dag.replace(id, new);
        self.dag.sweep(first);
        let (made, touched) = ((first..self.dag.len()).map(Id::from), self.dag.touched.drain(..));
        self.queue.extend(made.chain(touched), REACH);
        true
    }

    /// The constant that a node's operands or its facts make it.
    fn folded(&self, id: Id) -> Option<Lanes> {
        let node = self.dag.node(id);
        if !matches!(node.kind, Kind::Op(_) | Kind::Leaf) {
            return None;
        }
        constant_lanes(self.dag, node).or_else(|| Some(Lanes::from_slice(&[Some(self.dag.facts(id).only_value()?)])))
    }

    /// The match that saves most, and of those the first.
    fn best_rewrite(&mut self, id: Id) -> Option<(RuleId, Match, i64)> {
        let Combiner { rules, purpose, .. } = self.combiner;
        let mut matches = std::mem::take(&mut self.matches);
        let dag = &*self.dag;
        rules.sites(purpose, dag, id, |id, site| {
            let rule = &rules.rules[id];
            if !rule.explores && !self.banned.contains(&id) {
                rule.pattern.search_node(dag, site, &mut self.fuel, &mut |found| matches.push((id, found.clone())));
            }
        });
        let weigh = |(rule, found)| {
            let first = self.dag.len();
            let gain = self.gain(id, &rules.rules[rule], &found);
            self.dag.truncate(first);
            Some((rule, found, gain?))
        };
        let best = matches.drain(..).filter_map(weigh).min_by_key(|&(.., gain)| Reverse(gain));
        self.matches = matches;
        best
    }

    fn build(&mut self, old: Id, rule: &Rule, found: &Match) -> Option<Id> {
        self.dag.without(old, |dag| rule.pattern.instantiate(&rule.result, dag, found))
    }

    /// Builds a rule's result, and returns what it would save, unless it is not to be used.
    fn gain(&mut self, old: Id, rule: &Rule, found: &Match) -> Option<i64> {
        let first = self.dag.len();
        let new = self.build(old, rule, found)?;
        let dag = &*self.dag;
        let made = (first..dag.len()).map(Id::from).filter(|&id| matches!(dag.node(id).kind, Kind::Op(_)));
        let freed = dag.freed(old, new, MOST_FREED);
        // What has other users does not go away. This is the one-use check of a rule that does not write its own.
        let allowance = operations(&rule.result).saturating_sub(operations(&rule.pattern.root));
        if dag.node(new) == dag.node(old) || made.clone().count() > freed.len() + allowance && !counts_uses(rule) {
            return None;
        }
        let price = |id: Id| {
            let node = dag.node(id);
            (self.combiner.price)(node, dag.facts(*node.args.last()?).ty)
        };
        Some(freed.into_iter().filter_map(price).sum::<u64>() as i64 - made.map(price).sum::<Option<u64>>()? as i64)
    }
}

fn counts_uses(rule: &Rule) -> bool {
    rule.pattern.guards.iter().flat_map(Term::walk).any(|term| matches!(term.kind, TermKind::Fact(Fact::OneUse, _)))
}

/// How many instructions a term is written as.
fn operations(term: &Term) -> usize {
    if term.is_constant || term.op().is_none() { 0 } else { 1 + term.args().iter().map(operations).sum::<usize>() }
}
