//! Takes a rule set and returns the cycles that the worklist engine goes round with it, each with a small function.
//!
//! Every state of a cycle holds an instance of some rule's pattern. So the search starts the engine on instances of
//! each pattern, and on instances that are narrowed until a second rule matches the first one's result. It is a
//! search and no proof of termination, but it depends on nothing but the rules, and a [`Finding`] has been reproduced
//! from its text by the whole of `opt` or `compile`.

mod instance;
mod overlap;
mod text;

use std::collections::BTreeMap;

use instance::Instance;
use overlap::overlaps;
use rayon::prelude::*;

use crate::codegen::isel;
use crate::driver::{Engine, Options};
use crate::ir::{Module, Op};
use crate::opt;
use crate::rewrite::node::Node;
use crate::rewrite::rules::{Purpose, Rule, RuleId, RuleSet};
use crate::rewrite::worklist::{Combiner, Dag, Order};
use crate::support::diagnostic::Source;
use crate::target::Target;

/// A way in which the engine does not come to an end by itself.
pub(crate) struct Finding {
    /// Otherwise no state comes twice, and the budget runs out.
    pub is_cycle: bool,
    pub rules: Vec<String>,
    pub purpose: Purpose,
    pub order: Order,
    /// A definition, in LLVM's text.
    pub function: String,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub confirmed: Vec<Finding>,
    /// Rules that went round on their own, on functions that the stages before the engine change.
    pub unconfirmed: Vec<Vec<String>>,
    /// Rules whose pattern and guard no instance met.
    pub unmatched: Vec<String>,
}

/// For one rule: how many instances are drawn, on how many that match the engine is run, and how many more are shared
/// out among its overlaps.
const DRAWS: u64 = 4000;
const MOST_INSTANCES: usize = 64;
const NARROWED_INSTANCES: usize = 192;
/// How many of the smallest functions are tried to confirm one finding.
const MOST_CONFIRMATIONS: usize = 24;

/// Whether it is a cycle, and its rules in the order of their files.
type Signature = (bool, Vec<RuleId>);

struct Suspect {
    purpose: Purpose,
    order: Order,
    instance: Instance,
}

/// `target` says what rules may make under `compile`.
pub(crate) fn find(rules: &RuleSet, target: &Target) -> Findings {
    // A rule that is rooted at a `demand` runs only as a part of one that makes the demand.
    let is_step = |rule: &Rule| !rule.explores && !rule.pattern.root.op().is_some_and(Op::is_context);
    let ids: Vec<RuleId> = rules.rules.keys().filter(|&id| is_step(&rules.rules[id])).collect();
    let searches: Vec<_> = ids.par_iter().map(|&id| Search::from_rule(rules, target, id)).collect();
    let mut findings = Findings::default();
    let mut suspects = BTreeMap::<Signature, Vec<Suspect>>::new();
    for search in searches {
        if !search.has_matched {
            findings.unmatched.push(rules.rules[search.rule].name.clone());
        }
        search.suspects.into_iter().for_each(|(key, suspect)| suspects.entry(key).or_default().push(suspect));
    }
    let mut options = Options { engine: Engine::Worklist, jobs: 1, ..Options::with_rules(rules.clone()) };
    for ((is_cycle, ids), mut suspects) in suspects {
        let names: Vec<String> = ids.iter().map(|&id| rules.rules[id].name.clone()).collect();
        let name = format!("loop{}", findings.confirmed.len() + 1);
        suspects.sort_by_key(|suspect| (suspect.purpose as usize, suspect.instance.size()));
        let confirm = |suspect: &Suspect| suspect.confirm(&name, is_cycle, &names, target, &mut options);
        let by_purpose = suspects.chunk_by(|a, b| a.purpose == b.purpose);
        match by_purpose.flat_map(|same| same.iter().take(MOST_CONFIRMATIONS)).find_map(confirm) {
            Some(finding) => findings.confirmed.push(finding),
            None => findings.unconfirmed.push(names),
        }
    }
    findings
}

struct Search<'a> {
    rules: &'a RuleSet,
    target: &'a Target,
    rule: RuleId,
    has_matched: bool,
    suspects: Vec<(Signature, Suspect)>,
}

impl<'a> Search<'a> {
    fn from_rule(rules: &'a RuleSet, target: &'a Target, rule: RuleId) -> Self {
        let mut search = Self { rules, target, rule, has_matched: false, suspects: Vec::new() };
        let seeds = search.plain();
        search.has_matched = !seeds.is_empty();
        search.narrowed(&seeds);
        search
    }

    /// Runs the engine on instances of the rule's pattern, and returns their seeds.
    fn plain(&mut self) -> Vec<u64> {
        let rule = &self.rules.rules[self.rule];
        let mut seeds = Vec::new();
        // An instance is one expression, with no loop around it.
        for seed in (0..DRAWS).filter(|_| !rule.is_for_loops) {
            if seeds.len() == MOST_INSTANCES || seed * seeds.len() as u64 > DRAWS * 2 {
                break;
            }
            let Some(instance) = Instance::draw(&rule.pattern, &[], seed) else { continue };
            // The commands and the orders take turns, since few loops need a particular one.
            let is_for_opt = rule.pattern.root.has(Op::is_for_opt).then_some(Purpose::Opt);
            let purpose = rule.only.or(is_for_opt).unwrap_or([Purpose::Opt, Purpose::Compile][seeds.len() / 2 % 2]);
            self.run(instance, purpose, [Order::OperandsFirst, Order::UsersFirst][seeds.len() % 2]);
            seeds.push(seed);
        }
        seeds
    }

    /// A seed that met the guards once mostly does so again, with a variable narrowed.
    fn narrowed(&mut self, seeds: &[u64]) {
        let rule = &self.rules.rules[self.rule];
        let overlaps = overlaps(self.rules, self.rule);
        let each = (NARROWED_INSTANCES / overlaps.len().max(1)).max(1).min(seeds.len());
        for (index, (second, grafts)) in overlaps.iter().enumerate().filter(|it| !it.1.0.is_for_loops) {
            for &seed in seeds.iter().cycle().skip(index % seeds.len().max(1)).take(each) {
                if let Some(instance) = Instance::draw(&rule.pattern, grafts, seed) {
                    self.run(instance, rule.only.or(second.only).unwrap_or(Purpose::Opt), Order::default());
                }
            }
        }
    }

    fn run(&mut self, instance: Instance, purpose: Purpose, order: Order) {
        let (rules, target) = (self.rules, self.target);
        let price = &|dag: &Dag, node: &Node| match purpose {
            Purpose::Opt => opt::price(node),
            Purpose::Compile => isel::price(target, dag, node),
        };
        let report = Combiner { rules, purpose, order, price }.run(&mut instance.dag.clone(), &[instance.root]);
        let cycles = report.cycles.into_iter().map(|cycle| (true, cycle));
        for (is_cycle, mut ids) in cycles.chain(report.runaway.map(|busy| (false, busy))) {
            ids.sort_unstable();
            self.suspects.push(((is_cycle, ids), Suspect { purpose, order, instance: instance.clone() }));
        }
    }
}

impl Suspect {
    /// Runs the whole command on the function's text, and sees whether it reports just these rules.
    fn confirm(
        &self,
        name: &str,
        is_cycle: bool,
        names: &[String],
        target: &Target,
        options: &mut Options,
    ) -> Option<Finding> {
        let function = self.instance.function(name);
        let mut module = Module::parse(&Source::new(name, &function)).ok()?;
        options.order = self.order;
        let stats = match self.purpose {
            Purpose::Opt => module.optimize(options).ok()?,
            Purpose::Compile => module.compile(target, options).ok()?.1,
        };
        let mut reported = if is_cycle { stats.cycles } else { stats.runaways }.into_iter().map(|found| found.rules);
        let rules =
            reported.find(|rules| rules.len() == names.len() && names.iter().all(|name| rules.contains(name)))?;
        Some(Finding { is_cycle, rules, purpose: self.purpose, order: self.order, function })
    }
}
