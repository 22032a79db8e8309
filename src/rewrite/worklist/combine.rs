//! The combiner's loop: takes a node from the worklist, folds it or applies a rule to it, and queues what that touched.

use std::cmp::Reverse;
use std::time::Instant;

use smallvec::SmallVec;

use super::history::{History, rules_of};
use super::log::Cause;
use super::queue::Queue;
use super::{Dag, Log, Order, Refusal};
use crate::ir::{Op, Value};
use crate::rewrite::node::{Id, Kind, Lanes, Node, Terms, constant_lanes};
use crate::rewrite::rules::{Application, Match, Purpose, RuleId, RuleSet};
use crate::support::arena::Map;

/// What an operation costs. No rule may make one that has no price.
pub(crate) type Price<'a> = &'a (dyn Fn(&Dag, &Node) -> Option<u64> + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Combiner<'a> {
    pub rules: &'a RuleSet,
    pub purpose: Purpose,
    pub order: Order,
    pub price: Price<'a>,
}

#[derive(Default)]
pub(crate) struct Report {
    /// How often each rule replaced a node.
    pub fired: Map<RuleId, u64>,
    /// The rules of each cycle.
    pub cycles: Vec<Vec<RuleId>>,
    /// If a budget ran out, the rules that were still at work.
    pub runaway: Option<Vec<RuleId>>,
    /// One rule of each cycle, and the one that was to be left out.
    pub set_aside: Vec<RuleId>,
    pub log: Option<Box<Log>>,
}

impl Report {
    fn note(&mut self, dag: &Dag, nodes: [Id; 2], first: usize, by: Option<Cause<'_>>, helpers: Vec<RuleId>) {
        helpers.iter().for_each(|&helper| *self.fired.entry(helper).or_default() += 1);
        if let Some(log) = &mut self.log {
            log.rewrite(dag, nodes, first, by, helpers);
        }
    }

    fn timed<T>(&mut self, rule: RuleId, work: impl FnOnce() -> T) -> T {
        let Some(log) = &mut self.log else { return work() };
        let (start, result) = (Instant::now(), work());
        *log.times.entry(rule).or_default() += start.elapsed();
        result
    }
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
        self.run_watched(dag, roots, None, None)
    }

    pub(super) fn run_watched(
        self,
        dag: &mut Dag,
        roots: &[Id],
        left_out: Option<RuleId>,
        log: Option<Box<Log>>,
    ) -> Report {
        dag.hold(roots);
        let size = dag.len() as u64;
        let limit = |(each, once): (u64, u64)| each * size + once;
        let (history, matches) = Default::default();
        let report = Report { set_aside: left_out.into_iter().collect(), log, ..Report::default() };
        let queue = Queue::new(self.order);
        let exit_tests = dag.setting().exits.values().map(|exit| exit.test).collect();
        let mut run =
            Run { combiner: self, dag, queue, history, matches, report, exit_tests, left_out, fuel: limit(WORK) };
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
    matches: Vec<(RuleId, Match)>,
    report: Report,
    exit_tests: Vec<Id>,
    left_out: Option<RuleId>,
    fuel: u64,
}

impl<'a> Run<'a> {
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
            // An exit test is matched together with addresses, so it waits until those have their forms.
            if let Some(test) = self.exit_tests.pop() {
                self.queue.extend([self.dag.find(test)], 0);
                continue;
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
            let new = self.dag.add_lanes(self.dag.node(id).ty, &lanes);
            self.report.note(self.dag, [id, new], first, None, Vec::new());
            new
        } else if let Some((rule, found, gain)) = self.best_rewrite(id) {
            if let Some(cycle) = self.history.arrive(self.dag.state()) {
                // Without its dearest step, the rest of the cycle leads to its cheapest state.
                let dearest = cycle.iter().min_by_key(|&&(rule, gain)| (gain, Reverse(rule)));
                self.report.set_aside.extend(dearest.map(|step| step.0));
                self.report.cycles.push(rules_of(&cycle));
                self.refuse(rule, &found, Refusal::ClosesCycle);
                self.queue.extend([id], 0);
                return false;
            }
            self.history.push((rule, gain));
            let mut application = self.application();
            let new = build(self.dag, &mut application, id, rule, &found).expect("the result was built once before");
            let by = Some((rule, gain, &self.combiner.rules.rules[rule].pattern, &found));
            *self.report.fired.entry(rule).or_default() += 1;
            self.report.note(self.dag, [id, new], first, by, application.helpers);
            new
        } else if let Some((new, helpers)) = self.simpler_arms(id) {
            self.report.note(self.dag, [id, new], first, None, helpers);
            new
        } else {
            return false;
        };
        self.dag.replace(id, new);
        self.dag.sweep(first);
        let (made, touched) = ((first..self.dag.len()).map(Id::from), self.dag.touched.drain(..));
        self.queue.extend(made.chain(touched), REACH);
        true
    }

    fn application(&self) -> Application<'a> {
        Application::new(self.combiner.rules, self.combiner.purpose, self.left_out, false)
    }

    /// A `select` with what its condition makes of its arms, and the rules that made it.
    fn simpler_arms(&mut self, id: Id) -> Option<(Id, Vec<RuleId>)> {
        let (node, first) = (self.dag.node(id), self.dag.len());
        let node =
            (self.combiner.purpose == Purpose::Opt && node.kind == Kind::Op(Op::Select)).then(|| node.clone())?;
        let mut application = self.application();
        let new = application.simplify_arms(self.dag, &node).filter(|&new| new != id);
        let new = new.filter(|&new| saving(self.dag, self.combiner.price, [id, new], first, 0).is_ok());
        if new.is_none() {
            self.dag.truncate(first);
        }
        Some((new?, application.helpers))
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
        rules.sites(
            purpose,
            dag,
            id,
            |_| Some(0),
            |id, site| {
                let rule = &rules.rules[id];
                if !rule.explores && !self.report.set_aside.contains(&id) {
                    let mut add = |found: &Match| matches.push((id, found.clone()));
                    self.report.timed(id, || rule.pattern.search_node(dag, site, &mut self.fuel, &mut add));
                }
            },
        );
        let mut gains = SmallVec::<[Result<i64, Refusal>; 8]>::new();
        for (rule, found) in &matches {
            let (first, mut application) = (self.dag.len(), self.application());
            let weigh = || gain(self.dag, self.combiner, &mut application, id, *rule, found);
            gains.push(self.report.timed(*rule, weigh));
            self.dag.truncate(first);
        }
        let usable = gains.iter().enumerate().filter_map(|(index, gain)| Some((index, gain.ok()?)));
        let best = usable.min_by_key(|&(_, gain)| Reverse(gain));
        for (index, (rule, found)) in matches.iter().enumerate() {
            let outdone = || best.filter(|best| best.0 != index).map(|best| Refusal::Outdone(matches[best.0].0));
            gains[index].err().or_else(outdone).into_iter().for_each(|why| self.refuse(*rule, found, why));
        }
        let best = best.map(|(index, gain)| (matches[index].0, matches.swap_remove(index).1, gain));
        matches.clear();
        self.matches = matches;
        best
    }

    fn refuse(&mut self, rule: RuleId, found: &Match, why: Refusal) {
        let pattern = &self.combiner.rules.rules[rule].pattern;
        self.report.log.iter_mut().for_each(|log| log.refuse(self.dag, (rule, pattern), found, why));
    }
}

fn build(dag: &mut Dag, application: &mut Application<'_>, old: Id, rule: RuleId, found: &Match) -> Option<Id> {
    dag.without(old, |dag| application.apply(rule, dag, found))
}

/// Builds a rule's result, and returns what it would save, or why it is not to be used.
fn gain(
    dag: &mut Dag,
    combiner: Combiner<'_>,
    application: &mut Application<'_>,
    old: Id,
    id: RuleId,
    found: &Match,
) -> Result<i64, Refusal> {
    let (first, rule) = (dag.len(), &combiner.rules.rules[id]);
    let new = build(dag, application, old, id, found).ok_or(Refusal::NoResult)?;
    if dag.node(new) == dag.node(old) {
        return Err(Refusal::Unchanged);
    }
    // No bytes are read twice.
    let is_load = |id: Id| dag.node(id).kind == Kind::Op(Op::Read);
    if rule.result.walk().any(|term| term.op() == Some(Op::Read)) {
        let freed = dag.freed(old, new, MOST_FREED);
        let goes = |load: Value| freed.iter().any(|&id| is_load(id) && dag.node(id).anchor == Some(load));
        if !found.loads().all(goes) {
            return Err(Refusal::HasOtherUsers);
        }
    }
    // What has other users does not go away. This is the one-use check of a rule that does not write its own.
    let allowance = rule.result.operations().saturating_sub(rule.pattern.root.operations());
    let gain = saving(dag, combiner.price, [old, new], first, if rule.counts_uses() { dag.len() } else { allowance })?;
    // These rules offer alternatives and no canonical forms, so only the price tells which way to go.
    let is_idiom = rule.only == Some(Purpose::Compile) && dag.node(old).ty.lanes > 0;
    let is_alternative = rule.is_for_input || rule.is_for_loops || is_idiom;
    let least = i64::from(rule.is_for_input || rule.pattern.root.op() == Some(Op::Ends));
    if is_alternative && gain < least { Err(Refusal::Dearer) } else { Ok(gain) }
}

/// What it saves to replace `old` by `new`, whose nodes start at `first`, if those are at most `allowance` more than go.
fn saving(dag: &Dag, price: Price<'_>, [old, new]: [Id; 2], first: usize, allowance: usize) -> Result<i64, Refusal> {
    let is_operation = |&id: &Id| matches!(dag.node(id).kind, Kind::Op(_) | Kind::Instruction(_));
    let made = (first..dag.len()).map(Id::from).filter(is_operation);
    let mut freed = dag.freed(old, new, MOST_FREED);
    freed.retain(|id| is_operation(id));
    if made.clone().count() > freed.len() + allowance {
        return Err(Refusal::HasOtherUsers);
    }
    let price = |id: Id| price(dag, dag.node(id));
    let added = made.map(price).sum::<Option<u64>>().ok_or(Refusal::Unselectable)?;
    Ok(freed.into_iter().filter_map(price).sum::<u64>() as i64 - added as i64)
}
