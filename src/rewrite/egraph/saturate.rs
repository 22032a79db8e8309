//! Equality saturation: applies rules in rounds, until they add nothing or a budget runs out.

use std::time::Instant;

use super::{Change, Graph, Log, Step};
use crate::ir::cfg::Cfg;
use crate::ir::{Op, Value};
use crate::rewrite::Watch;
use crate::rewrite::dataflow::{Dataflow, Earliest, GraphBuilder, Position};
use crate::rewrite::node::{Id, Kind, Node, Terms, constant_lanes, filled_lanes};
use crate::rewrite::rules::{Match, Purpose, RuleId, RuleSet};
use crate::support::arena::{Arena, Map};

/// Limits on the work for one function. The ones for each e-node scale with the graph as it was built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub rounds: u32,
    /// E-nodes that rules may add, for each e-node and once more for the function.
    pub nodes: (usize, usize),
    /// E-nodes that the matcher may try, likewise.
    pub search: (u64, u64),
    /// Whether the rules that only explore take part.
    pub explores: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { rounds: 8, nodes: (3, 400), search: (400, 100_000), explores: false }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Saturation {
    pub rounds: u32,
    /// How often each rule merged two e-classes or added a refinement.
    pub fired: Map<RuleId, u64>,
    /// The budget that ran out.
    pub exhausted: Option<&'static str>,
    /// Whether the rules that only explore took part, and those of them that were set aside.
    pub explores: bool,
    pub set_aside: Vec<RuleId>,
    pub log: Option<Log>,
}

/// How far above a change the next round looks for new matches. Deeper patterns are rare, and still match in the
/// first round.
const DEPTH: usize = 3;

/// A rule that explores is set aside once it has had this many matches in one round, beyond one for each e-node that
/// the graph was built with.
const MOST_EXPLORED: usize = 200;

/// A round first searches and then adds, so while no budget runs out the order of the rules makes no difference to
/// what the graph holds.
pub(crate) fn saturate(
    flow: &mut Dataflow,
    cfg: &Cfg,
    rules: &RuleSet,
    purpose: Purpose,
    budget: &Budget,
    watch: Watch,
) -> Saturation {
    let (graph, available, earliest) = (&mut flow.graph, &flow.available, Earliest::default());
    let most_nodes = graph.ids() * (1 + budget.nodes.0) + budget.nodes.1;
    let most_explored = MOST_EXPLORED + graph.ids();
    let fuel = graph.ids() as u64 * budget.search.0 + budget.search.1;
    let report =
        Saturation { explores: budget.explores, log: watch.keeps_log.then(Log::default), ..Saturation::default() };
    let mut run = Run { graph, available, cfg, earliest, rules, purpose, left_out: watch.left_out, fuel, report };
    loop {
        let dirty = run.graph.rebuild(DEPTH);
        if dirty.is_empty() || run.report.exhausted.is_some() {
            return run.report;
        }
        if run.report.rounds == budget.rounds {
            return Saturation { exhausted: Some("rounds"), ..run.report };
        }
        run.report.rounds += 1;
        let mut matches = run.search(&dirty);
        run.set_aside(&mut matches, most_explored);
        // If the e-nodes run out, they have gone to the rules that simplify.
        matches.sort_by_key(|&(rule, _)| rules.rules[rule].explores);
        dirty.into_iter().for_each(|class| run.fold(class));
        for (rule, found) in matches {
            if run.graph.ids() >= most_nodes {
                run.report.exhausted = Some("nodes");
                break;
            }
            let start = run.report.start_clock();
            run.apply(rule, found);
            run.report.stop_clock(rule, start);
        }
    }
}

struct Run<'a> {
    graph: &'a mut Graph,
    available: &'a Arena<Value, Position>,
    cfg: &'a Cfg,
    earliest: Earliest,
    rules: &'a RuleSet,
    purpose: Purpose,
    left_out: Option<RuleId>,
    fuel: u64,
    report: Saturation,
}

impl Run<'_> {
    fn search(&mut self, classes: &[Id]) -> Vec<(RuleId, Match)> {
        let (graph, report, mut matches) = (&*self.graph, &mut self.report, Vec::new());
        // Nothing is better than a constant.
        for &class in classes.iter().filter(|&&class| graph.facts(class).constant().is_none()) {
            self.rules.sites(self.purpose, graph, class, |id, site| {
                let rule = &self.rules.rules[id];
                if self.left_out != Some(id) && (!rule.explores || report.explores && !report.set_aside.contains(&id)) {
                    let start = report.start_clock();
                    rule.pattern
                        .search_node(graph, site, &mut self.fuel, &mut |found| matches.push((id, found.clone())));
                    report.stop_clock(id, start);
                }
            });
        }
        if self.fuel == 0 {
            report.exhausted = Some("search");
        }
        matches
    }

    fn set_aside(&mut self, matches: &mut Vec<(RuleId, Match)>, most: usize) {
        if self.report.explores && matches.len() > most {
            let (rules, set_aside) = (&self.rules.rules, &mut self.report.set_aside);
            let mut counts = Arena::<RuleId, usize>::filled(0, rules.len());
            matches.iter().for_each(|&(rule, _)| counts[rule] += 1);
            set_aside.extend(counts.keys().filter(|&rule| counts[rule] > most && rules[rule].explores));
            matches.retain(|(rule, _)| !set_aside.contains(rule));
        }
    }

    fn apply(&mut self, id: RuleId, found: Match) {
        let (rule, first) = (&self.rules.rules[id], self.graph.ids());
        let result = rule.pattern.instantiate(&rule.result, self.graph, &found);
        // Two divisions that are equal are not both safe to run at the earlier one's place.
        let is_equal = rule.is_equality && found.is_exact && found.anchors.is_empty();
        let change = result.map_or(Change::Nothing, |result| self.relate(found.root(), result, is_equal));
        if change != Change::Nothing {
            *self.report.fired.entry(id).or_default() += 1;
        }
        if let Some(log) = &mut self.report.log {
            log.steps.push(Step {
                class: found.root(),
                rule: Some((id, found)),
                result,
                added: first..self.graph.ids(),
                change,
            });
        }
    }

    fn fold(&mut self, class: Id) {
        let first = self.graph.ids();
        let Some((result, is_equal)) = folded(self.graph, class) else { return };
        let change = self.relate(class, result, is_equal);
        if let Some(log) = &mut self.report.log {
            log.steps.push(Step { rule: None, class, result: Some(result), added: first..self.graph.ids(), change });
        }
    }

    /// An equal result that does without a late operand only refines its e-class. As a member it would promise the
    /// e-class to earlier users, and if it could not be selected, no other member could keep that promise.
    fn relate(&mut self, class: Id, result: Id, is_equal: bool) -> Change {
        self.earliest.catch_up(self.graph, self.available, self.cfg);
        match is_equal && self.earliest.of(class) == self.earliest.of(result) {
            true if self.graph.union(class, result) => Change::Merged,
            false if self.graph.refine(class, result) => Change::Refined,
            _ => Change::Nothing,
        }
    }
}

impl Saturation {
    fn start_clock(&self) -> Option<Instant> {
        self.log.as_ref().map(|_| Instant::now())
    }

    fn stop_clock(&mut self, rule: RuleId, start: Option<Instant>) {
        if let (Some(log), Some(start)) = (&mut self.log, start) {
            let time = start.elapsed();
            *log.times.entry(rule).or_default() += time;
        }
    }
}

/// The constant that an e-class's members or its facts now give, and whether it equals the e-class or only refines it.
fn folded(graph: &mut Graph, class: Id) -> Option<(Id, bool)> {
    let facts = *graph.facts(class);
    if facts.constant().is_some() {
        return None;
    }
    graph.merge_commuted(class);
    if let Some(lanes) = graph.nodes(class).iter().find_map(|node| constant_lanes(graph, node)) {
        Some((graph.add_lanes(facts.ty, &lanes), true))
    } else if let Some(bits) = facts.only_value() {
        Some((graph.constant(facts.ty, bits), false))
    } else if let Some(lanes) = filled_lanes(graph, class) {
        Some((graph.add_lanes(facts.ty, &lanes), false))
    } else {
        let node = graph.nodes(class).iter().find_map(|node| with_refined_constants(graph, node))?;
        Some((graph.add(node), false))
    }
}

/// An e-node with constants for all its operands, if they refine to constants. All users of a `freeze` have to see one
/// value, so it is left as it is.
fn with_refined_constants(graph: &Graph, node: &Node) -> Option<Node> {
    if !matches!(node.kind, Kind::Op(op) if op != Op::Freeze && op != Op::Load) {
        return None;
    }
    let constant = |&arg| graph.views(arg).into_iter().find(|&view| graph.lane(view, 0).is_some());
    let node = Node { args: node.args.iter().map(constant).collect::<Option<_>>()?, ..node.clone() };
    constant_lanes(graph, &node).map(|_| node)
}
