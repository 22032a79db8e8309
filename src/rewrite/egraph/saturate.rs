//! Equality saturation: applies rules in rounds, until they add nothing or a budget runs out.

use std::hash::BuildHasher;
use std::time::Instant;

use rustc_hash::FxBuildHasher;

use super::earlier::fingerprints;
use super::regions::Regions;
use super::{Change, Earlier, Exploration, Frozen, Graph, Log, Step};
use crate::ir::{Effect, Op};
use crate::rewrite::Watch;
use crate::rewrite::dataflow::{Dataflow, GraphBuilder};
use crate::rewrite::node::{Id, Kind, Node, Terms, constant_lanes, filled_lanes};
use crate::rewrite::rules::{Application, Match, Purpose, RuleId, RuleSet};
use crate::support::arena::{Arena, Map, Set};

/// Limits on the work for one function. The ones for each e-node scale with the graph as it was built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub rounds: u32,
    /// E-nodes that rules may add, for each e-node and once more for the function.
    pub nodes: (usize, usize),
    /// E-nodes that the matcher may try, likewise.
    pub search: (u64, u64),
    /// E-nodes that the regions which are explored may add besides, for each hundred e-nodes and once more.
    pub exploring: (usize, usize),
}

impl Default for Budget {
    fn default() -> Self {
        Self { rounds: 12, nodes: (3, 400), search: (400, 100_000), exploring: (0, 0) }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Saturation {
    pub rounds: u32,
    /// How often each rule merged two e-classes or added a refinement.
    pub fired: Map<RuleId, u64>,
    /// The budget that ran out.
    pub exhausted: Option<&'static str>,
    pub exploration: Exploration,
    /// The rules that only explore, and matched too often.
    pub set_aside: Vec<RuleId>,
    pub log: Option<Log>,
}

/// How far above a change the next round looks for new matches. Deeper patterns are rare, and still match in the
/// first round.
const DEPTH: u8 = 3;

/// A rule that explores is set aside once it has had this many matches in one round, beyond one for each e-node that
/// the graph was built with.
const MOST_EXPLORED: usize = 200;

/// A round first searches and then adds, so while no budget runs out the order of the rules makes no difference to
/// what the graph holds. Rules explore only if there is a record of the `earlier` turns.
pub(crate) fn saturate(
    flow: &mut Dataflow,
    rules: &RuleSet,
    purpose: Purpose,
    budget: &Budget,
    mut earlier: Option<&mut Earlier>,
    watch: Watch,
) -> Saturation {
    let built = flow.graph.ids();
    let exploring = built * budget.exploring.0 / 100 + budget.exploring.1;
    let (mut regions, mut prints, mut is_fresh) = (Regions::default(), Vec::new(), Vec::new());
    if let Some(earlier) = &mut earlier {
        let uses = flow.use_counts();
        (0..built).filter(|&id| uses[id] > 1).for_each(|id| flow.graph.mark_shared(id.into()));
        prints = fingerprints(&flow.graph, &uses);
        is_fresh = earlier.fresh(&flow.graph, &prints);
        regions = Regions::new(&flow.graph, &uses, &prints, exploring, &mut earlier.explored);
    }
    let most_nodes = built * (1 + budget.nodes.0) + budget.nodes.1;
    let fuel = built as u64 * budget.search.0 + budget.search.1;
    let report = Saturation { log: watch.keeps_log.then(Log::default), ..Saturation::default() };
    let mut run = Run {
        graph: &mut flow.graph,
        rules,
        purpose,
        left_out: watch.left_out,
        regions,
        built,
        found: Set::default(),
        searched: Set::default(),
        fuel,
        report,
    };
    while run.report.exhausted.is_none() {
        let distances = run.graph.rebuild(DEPTH);
        let mut dirty: Vec<Id> = (0..distances.len()).filter(|&id| distances[id].is_some()).map(Id::from).collect();
        let is_wanted = |&class: &Id| {
            let is_old =
                is_fresh.get(usize::from(class)) == Some(&false) && run.graph.original(class).kind.is_computed();
            run.report.rounds > 0 || !is_old || run.regions.explores(class)
        };
        dirty.retain(is_wanted);
        if dirty.is_empty() || run.report.rounds == budget.rounds {
            run.report.exhausted = (!dirty.is_empty()).then_some("rounds");
            break;
        }
        run.report.rounds += 1;
        // An exit test is matched together with addresses that are no operands of it.
        let tests: Vec<Id> = run.graph.setting().exits.values().map(|exit| run.graph.find(exit.test)).collect();
        if !tests.is_empty() {
            dirty.extend(tests);
            dirty.sort_unstable();
            dirty.dedup();
        }
        let mut matches = run.search(&dirty, &distances);
        run.set_aside(&mut matches, MOST_EXPLORED + built);
        dirty.into_iter().for_each(|class| run.fold(class));
        // If the e-nodes run out, they have gone to the rules that simplify.
        let of_kind = |explores| matches.iter().filter(move |&&(rule, _)| rules.rules[rule].explores == explores);
        for &(rule, ref found) in of_kind(false).chain(of_kind(true)) {
            if run.graph.ids() >= most_nodes + run.regions.report.nodes {
                run.report.exhausted = Some("nodes");
                break;
            }
            if !rules.rules[rule].explores || run.regions.explores(found.root()) {
                let start = run.report.start_clock();
                run.apply(rule, found);
                run.report.stop_clock(rule, start);
            }
        }
    }
    run.graph.rebuild(0);
    if let Some(earlier) = earlier.filter(|_| run.report.exhausted.is_none() || run.report.rounds > 2) {
        earlier.searched.extend(prints);
    }
    Saturation { exploration: run.regions.report, ..run.report }
}

struct Run<'a> {
    graph: &'a mut Graph,
    rules: &'a RuleSet,
    purpose: Purpose,
    left_out: Option<RuleId>,
    regions: Regions,
    /// How many e-nodes the input had.
    built: usize,
    /// The fingerprints of the matches so far. A round finds many again.
    found: Set<u64>,
    /// A hash of each e-node that has been searched, with whether it was explored then.
    searched: Set<u64>,
    fuel: u64,
    report: Saturation,
}

impl<'a> Run<'a> {
    fn search(&mut self, classes: &[Id], distances: &[Option<u8>]) -> Vec<(RuleId, Match)> {
        let (graph, report, mut matches) = (&Frozen::new(self.graph), &mut self.report, Vec::new());
        // Nothing is better than a constant.
        for &class in classes.iter().filter(|&&class| graph.facts(class).constant().is_none()) {
            let explores = self.regions.explores(class);
            let unchanged = |node: &Node| match self.searched.insert(FxBuildHasher.hash_one((node, explores))) {
                true => Some(0),
                false => node
                    .args
                    .iter()
                    .filter_map(|&arg| Some(distances[usize::from(graph.find(arg))]? + 1))
                    .min()
                    .filter(|&it| it <= DEPTH),
            };
            self.rules.sites(self.purpose, graph, class, unchanged, |id, site| {
                let rule = &self.rules.rules[id];
                // What rules make comes before those that search far in the next turn, if it is extracted.
                let is_due = if rule.explores {
                    explores && !report.set_aside.contains(&id)
                } else {
                    !(rule.searches_far || rule.is_for_input) || report.rounds <= 1
                };
                if is_due && self.left_out != Some(id) {
                    let start = report.start_clock();
                    rule.pattern.search_node(graph, site, &mut self.fuel, &mut |found| {
                        matches.extend(
                            self.found.insert(rule.pattern.fingerprint(id, graph, found)).then(|| (id, found.clone())),
                        );
                    });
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
        if self.regions.report.explored > 0 && matches.len() > most {
            let (rules, set_aside) = (&self.rules.rules, &mut self.report.set_aside);
            let mut counts = Arena::<RuleId, usize>::filled(0, rules.len());
            matches.iter().for_each(|&(rule, _)| counts[rule] += 1);
            set_aside.extend(counts.keys().filter(|&rule| counts[rule] > most && rules[rule].explores));
            matches.retain(|(rule, _)| !set_aside.contains(rule));
        }
    }

    fn apply(&mut self, id: RuleId, found: &Match) {
        // Two divisions that are equal are not both safe to run at the earlier one's place.
        let is_equal = self.rules.rules[id].is_equality
            && found.is_exact
            && found.anchors.iter().all(|anchor| anchor.0 == Op::AddRec);
        // Copies of what has other users pay only if all those users take them, so that is a candidate of its own.
        for copies_shared in [false, true] {
            let (mut application, first) = (self.application(copies_shared), self.graph.ids());
            let result = application.apply(id, self.graph, found);
            let met_shared = application.met_shared;
            self.record(Some((id, found)), application, found.root(), result.map(|result| (result, is_equal)), first);
            if !met_shared {
                break;
            }
        }
    }

    fn application(&self, copies_shared: bool) -> Application<'a> {
        Application::new(self.rules, self.purpose, self.left_out, copies_shared)
    }

    fn fold(&mut self, class: Id) {
        let first = self.graph.ids();
        if let Some(folded) = folded(self.graph, class) {
            return self.record(None, self.application(false), class, Some(folded), first);
        }
        // The selects that rules make are looked at in the next turn, if they are extracted.
        if self.purpose == Purpose::Opt && usize::from(class) < self.built && self.report.rounds == 1 {
            let (node, mut application) = (self.graph.original(class).clone(), self.application(true));
            if let Some(simpler) = application.simplify_arms(self.graph, &node) {
                self.record(None, application, class, Some((simpler, false)), first);
            }
        }
    }

    /// Relates an e-class to a result that equals it or only refines it, and whose e-nodes start at `first`.
    fn record(
        &mut self,
        rule: Option<(RuleId, &Match)>,
        Application { helpers, .. }: Application<'_>,
        class: Id,
        result: Option<(Id, bool)>,
        first: usize,
    ) {
        let added = first..self.graph.ids();
        self.regions.extend(class, added.clone());
        let change = result.map_or(Change::Nothing, |(result, is_equal)| self.relate(class, result, is_equal));
        if change != Change::Nothing {
            for id in rule.map(|rule| rule.0).into_iter().chain(helpers.iter().copied()) {
                *self.report.fired.entry(id).or_default() += 1;
            }
        }
        if let Some(log) = &mut self.report.log {
            let (rule, result) = (rule.map(|(id, found)| (id, found.clone())), result.map(|result| result.0));
            log.steps.push(Step { rule, helpers, class, result, added, change });
        }
    }

    /// An equal result that does without a late operand only refines its e-class. As a member it would promise the
    /// e-class to earlier users, and if it could not be selected, no other member could keep that promise.
    fn relate(&mut self, class: Id, result: Id, is_equal: bool) -> Change {
        if !is_equal || self.graph.earliest(class) != self.graph.earliest(result) {
            return if self.graph.refine(class, result) { Change::Refined } else { Change::Nothing };
        }
        self.regions.join(self.graph.find(class), self.graph.find(result));
        if self.graph.union(class, result) { Change::Merged } else { Change::Nothing }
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
    if !matches!(node.kind, Kind::Op(op) if op != Op::Freeze && matches!(op.effect(), Effect::Pure | Effect::Traps)) {
        return None;
    }
    let constant = |&arg| graph.views(arg).into_iter().find(|&view| graph.lane(view, 0).is_some());
    let node = Node { args: node.args.iter().map(constant).collect::<Option<_>>()?, ..node.clone() };
    constant_lanes(graph, &node).map(|_| node)
}
