//! Proves a rule at a choice of types, and finds the rules that are needless.

mod encode;
mod overlap;
mod types;

use std::fmt::Write;

pub(super) use self::encode::fact_holds;
use self::encode::{Claim, Encoding};
use self::types::{Feature, Instance, Instances};
use super::formula::{Formula, Term};
use super::run::{Lane, Unsupported, lane_terms, lanes_of, show, show_all};
use super::search::{Outcome, Problem};
use super::solver::{Answer, Solver};
use crate::ir::{Module, Type};
use crate::rewrite::rules::{Purpose, Rule, RuleSet};
use crate::support::arena::Map;
use crate::support::diagnostic::Result;

/// How often types at which the rule does not apply are tried for the sake of one feature.
const MAX_MISSES: u32 = 4;
/// How many instances are tried, of any width, before a rule is said never to apply.
const MAX_SEARCH: usize = 400;
/// Once a rule is undecided at some types it will be at most wider ones, so those get this much less effort.
const EFFORT_DIVISOR: u64 = 8;
/// A rule that is undecided at all types gets this much more effort for the first.
const LAST_RESORT: u64 = 32;
/// For how many questions' effort a rule is tried at one choice of types, and in the last resort.
const QUESTIONS: u64 = 8;
const LAST_QUESTIONS: u64 = 2;

pub(crate) struct Settings {
    pub widths: Vec<u8>,
    /// The solver's effort for each question, in z3's resource units.
    pub effort: u64,
}

/// Each list has the labels of instances.
#[derive(Default)]
pub(crate) struct Report {
    pub proved: Vec<String>,
    pub undecided: Vec<String>,
    /// A message with a counterexample.
    pub refutation: Option<String>,
    /// What the encoding only approximates, if that may be why there is no proof.
    pub doubt: Option<String>,
}

enum Finding {
    DoesNotApply,
    Proved,
    Undecided,
    /// What is wrong, and the lines of the counterexample.
    Refuted(String, String),
}

/// One thing that a rule claims.
#[derive(Clone, Copy)]
struct Goal {
    is_reversed: bool,
    with_undef: bool,
}

/// The rule applies at none of the types that were tried if the report is empty.
pub(crate) fn check_rule(rule: &Rule, settings: &Settings) -> Result<Report> {
    let mut checker = Checker {
        rule,
        solver: Solver::new(),
        effort: (settings.effort, QUESTIONS),
        doubt: None,
        module: Module::default(),
    };
    let (instances, mut report) = (Instances::new(rule), Report::default());
    let (mut misses, mut first) = (Map::<Feature, u32>::default(), None);
    for instance in instances.all(&settings.widths) {
        let features = instances.features(&instance);
        let is_new = features.iter().any(|feature| misses.get(feature).is_none_or(|&count| count < MAX_MISSES));
        if is_new && instances.is_well_typed(&instance) {
            let applies = checker.record(&instances, &instance, settings, &mut report)?;
            features
                .into_iter()
                .for_each(|feature| *misses.entry(feature).or_default() += if applies { MAX_MISSES } else { 1 });
            first = first.or(applies.then_some(instance));
        }
        if report.refutation.is_some() {
            return Ok(report);
        }
    }
    // No effort makes up for an approximation.
    report.doubt = checker.doubt.take();
    if let Some(instance) = first.filter(|_| report.proved.is_empty() && report.doubt.is_none()) {
        let mut others = report.undecided.split_off(1);
        report.undecided.clear();
        checker.effort = (settings.effort.saturating_mul(LAST_RESORT), LAST_QUESTIONS);
        checker.record(&instances, &instance, settings, &mut report)?;
        report.undecided.append(&mut others);
    }
    if report.proved.is_empty() && report.undecided.is_empty() && report.refutation.is_none() {
        // Its guard may ask for particular widths.
        let all = [instances.all(&settings.widths), instances.all(&Vec::from_iter(1..=128))].concat();
        let shapes = all.iter().find(|instance| instances.is_well_typed(instance)).map(|instance| &instance.lanes);
        let plain = all.iter().filter(|instance| Some(&instance.lanes) == shapes && instances.is_well_typed(instance));
        for instance in plain.take(MAX_SEARCH) {
            if checker.record(&instances, instance, settings, &mut report)? {
                break;
            }
        }
    }
    Ok(report)
}

/// A message for each rule that does nothing that another does not.
pub(crate) fn needless_rules(rules: &RuleSet) -> Vec<String> {
    let message = |(id, rule): (_, &Rule)| {
        let others =
            rules.rules.iter().filter(|(other, own)| *other != id && own.pattern.root.op() == rule.pattern.root.op());
        others.filter(|(_, other)| overlap::subsumes(other, rule)).find_map(|(other_id, other)| {
            let (is_mutual, place) = (overlap::subsumes(rule, other), &other.source.name);
            let relation = if is_mutual { "is a duplicate of" } else { "is subsumed by" };
            let text = format!("`{}` {relation} `{}` in {place}", rule.name, other.name);
            (!is_mutual || other_id < id).then(|| rule.source.error(rule.span.clone(), text).to_string())
        })
    };
    rules.rules.iter().filter_map(message).collect()
}

struct Checker<'a> {
    rule: &'a Rule,
    solver: Solver,
    /// For the next instance: that of each question, and how many of them it may take.
    effort: (u64, u64),
    doubt: Option<String>,
    /// It gives the layout, and spells constants.
    module: Module,
}

impl Checker<'_> {
    /// Adds an instance to the report, and says whether the rule applies there.
    fn record(
        &mut self,
        instances: &Instances<'_>,
        instance: &Instance,
        settings: &Settings,
        report: &mut Report,
    ) -> Result<bool> {
        let (rule, label) = (self.rule, instances.label(instance));
        match self.check(instance)? {
            Finding::DoesNotApply => return Ok(false),
            Finding::Proved => report.proved.push(label),
            Finding::Undecided => {
                self.effort = (settings.effort / EFFORT_DIVISOR, QUESTIONS);
                report.undecided.push(label);
            }
            Finding::Refuted(fault, values) => {
                let message =
                    rule.source.error(rule.span.clone(), format!("`{}` is wrong at {label}: {fault}", rule.name));
                report.refutation = Some(format!("{message}{values}"));
            }
        }
        Ok(true)
    }

    fn check(&mut self, instance: &Instance) -> Result<Finding> {
        let (rule, formula, layout) = (self.rule, Formula::default(), self.module.layout.clone());
        self.solver.allow(self.effort.0, self.effort.1);
        let Ok(mut encoding) = Encoding::new(&formula, &layout, rule, instance) else { return Ok(Finding::Undecided) };
        if let Answer::Unsatisfiable = self.solver.satisfy(&formula, encoding.applies(), &[])? {
            return Ok(Finding::DoesNotApply);
        }
        let mut finding = Finding::Proved;
        for (with_undef, is_reversed) in [(false, false), (false, true), (true, false), (true, true)] {
            let (source, target) =
                if is_reversed { (&rule.result, &rule.pattern.root) } else { (&rule.pattern.root, &rule.result) };
            let is_open = || rule.only != Some(Purpose::Compile) && encoding.is_open_to_undef(source, target);
            if is_reversed && !rule.is_equality || with_undef && !is_open() {
                continue;
            }
            let claim = match encoding.claim(source, target, with_undef) {
                Ok(claim) => claim,
                Err(Unsupported(_)) => return Ok(Finding::Undecided),
            };
            self.doubt = self.doubt.take().or(claim.doubt.as_ref().map(ToString::to_string));
            let lanes = claim.variables.iter().flatten().chain([&claim.source, &claim.target]);
            let shown: Vec<_> = lanes.flat_map(|lanes| lane_terms(lanes)).collect();
            let Claim { assumed, excused, ref obligations, .. } = claim;
            match (Problem { formula: &formula, assumed, excused, obligations, shown: &shown })
                .solve(&mut self.solver)?
            {
                Outcome::Holds => {}
                Outcome::Broken(index, values) if claim.doubt.is_none() => {
                    return Ok(self.refutation(
                        &formula,
                        instance,
                        Goal { is_reversed, with_undef },
                        &claim,
                        index,
                        &values,
                    ));
                }
                // The other goals are seldom easier, but each can still be refuted at a narrower type.
                _ if is_reversed || with_undef => finding = Finding::Undecided,
                _ => return Ok(Finding::Undecided),
            }
        }
        Ok(finding)
    }

    fn refutation(
        &self,
        f: &Formula,
        instance: &Instance,
        goal: Goal,
        claim: &Claim,
        index: usize,
        values: &[Term],
    ) -> Finding {
        let text = |ty: &Type, lanes: &[Lane]| {
            show_all(ty, lanes.iter().map(|&lane| show(&self.module, f, ty.scalar(), lane)))
        };
        let (values, mut lines, mut varying) = (lanes_of(values), String::new(), Vec::new());
        let mut values = &values[..];
        for (var, picks) in self.rule.pattern.vars.iter().zip(&claim.variables) {
            let ty = instance.ty(var.ty).to_type();
            let mut texts: Vec<_> =
                picks.iter().map(|lanes| text(&ty, values.split_off(..lanes.len()).unwrap_or_default())).collect();
            texts.dedup();
            varying.extend((texts.len() > 1).then(|| format!("`never_undef({})`", var.name)));
            let _ = write!(lines, "\n  {} = {ty} {}", var.name, texts.join(" at one use, and "));
        }
        let (source, target) = values.split_at(claim.source.len());
        let (old, new) = if goal.is_reversed { ("result", "pattern") } else { ("pattern", "result") };
        let is_poison = |lane: &Lane| f.as_bool(lane.poison) == Some(true);
        let adds_poison =
            index > 0 && source.iter().zip(target).any(|(source, target)| !is_poison(source) && is_poison(target));
        if index > 0 {
            let ty = instance.ty(self.rule.result.ty).to_type();
            let _ = write!(lines, "\n  the {old} gives {}\n  the {new} gives {}", text(&ty, source), text(&ty, target));
        }
        let complaint = if adds_poison { "adds poison" } else { &claim.obligations[index].complaint };
        let fault = match goal {
            Goal { with_undef: true, .. } => {
                format!("for undef the {new} {complaint}, so guard it with {}", varying.join(" and "))
            }
            Goal { is_reversed: true, .. } => {
                format!("the {new} {complaint}, so it is a refinement (`=>`) and no equality")
            }
            _ => format!("the {new} {complaint}"),
        };
        Finding::Refuted(fault, lines)
    }
}
