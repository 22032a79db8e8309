//! Proves a rule at a choice of types, and finds the rules that are needless.

mod accesses;
mod encode;
mod ledger;
mod overlap;
mod queries;
mod tuples;
mod types;

use std::fmt::Write;

pub(super) use self::encode::fact_holds;
use self::encode::{Claim, Encoding};
pub(crate) use self::ledger::Ledger;
use self::types::{Feature, Instance, Instances, common_flags};
use super::formula::{Formula, Term};
use super::run::{Lane, Unsupported, lane_terms, lane_types, lanes_of, show, show_all};
use super::search::{Outcome, Problem};
use super::solver::{Answer, Solver};
use crate::ir::{Module, Op, Type};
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
    let (mut misses, mut applying) = (Map::<(Feature, bool), u32>::default(), Vec::new());
    // The guards of a rule about memory hold at few widths.
    let most_misses = MAX_MISSES * if rule.pattern.root.has(Op::takes_state) { 16 } else { 1 };
    for instance in instances.all(&settings.widths) {
        let features: Vec<_> =
            instances.features(&instance).into_iter().map(|own| (own, instance.is_big_endian)).collect();
        let is_new = features.iter().any(|feature| misses.get(feature).is_none_or(|&count| count < most_misses));
        if is_new && instances.is_well_typed(&instance) {
            let applies = checker.record(&instances, &instance, settings, &mut report)?;
            features
                .into_iter()
                .for_each(|feature| *misses.entry(feature).or_default() += if applies { most_misses } else { 1 });
            applying.extend(applies.then_some(instance));
        }
        if report.refutation.is_some() {
            return Ok(report);
        }
    }
    let first = applying.first().cloned();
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
        let bytes = Vec::from_iter((8..=64).step_by(8).filter(|_| rule.pattern.root.has(Op::takes_state)));
        let all = [&bytes, &settings.widths, &Vec::from_iter(1..=128)].map(|widths| instances.all(widths)).concat();
        let shapes = all.iter().find(|instance| instances.is_well_typed(instance)).map(|instance| &instance.lanes);
        let plain = all.iter().filter(|instance| Some(&instance.lanes) == shapes && instances.is_well_typed(instance));
        for instance in plain.take(MAX_SEARCH * most_misses as usize / MAX_MISSES as usize) {
            if checker.record(&instances, instance, settings, &mut report)? {
                if !instance.is_big_endian && rule.pattern.root.has(Op::takes_state) {
                    checker.record(
                        &instances,
                        &Instance { is_big_endian: true, ..instance.clone() },
                        settings,
                        &mut report,
                    )?;
                }
                applying.push(instance.clone());
                break;
            }
        }
    }
    // What `same` stands for is tried at the first types that leave room for an overflow.
    let roomy =
        applying.iter().position(|instance| instances.is_roomy(instance)).unwrap_or(applying.len().saturating_sub(1));
    for (instance, same) in
        applying.iter().skip(roomy).take(2).flat_map(|it| common_flags(rule).into_iter().map(move |same| (it, same)))
    {
        if report.refutation.is_none() {
            checker.effort = (settings.effort, QUESTIONS);
            checker.record(&instances, &Instance { same, ..instance.clone() }, settings, &mut report)?;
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
    rules.rules.iter().map(|(id, rule)| (id, &**rule)).filter_map(message).collect()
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
        let (rule, formula, layout) = (self.rule, Formula::default(), instance.layout());
        self.module.layout = layout.clone();
        self.solver.allow(self.effort.0, self.effort.1);
        let Ok(mut encoding) = Encoding::new(&formula, &layout, rule, instance) else { return Ok(Finding::Undecided) };
        let Ok(applies) = encoding.applies() else { return Ok(Finding::Undecided) };
        if let Answer::Unsatisfiable = self.solver.satisfy(&formula, applies, &[])? {
            return Ok(Finding::DoesNotApply);
        }
        let mut finding = Finding::Proved;
        for (with_undef, is_reversed) in [(false, false), (false, true), (true, false), (true, true)] {
            let (source, target) =
                if is_reversed { (&rule.result, &rule.pattern.root) } else { (&rule.pattern.root, &rule.result) };
            let is_open = rule.only != Some(Purpose::Compile) && encoding.is_open_to_undef(source, target);
            if is_reversed && !rule.is_equality || with_undef && !is_open {
                continue;
            }
            let claim = match encoding.claim(source, target, with_undef) {
                Ok(claim) => claim,
                Err(Unsupported(_)) => return Ok(Finding::Undecided),
            };
            self.doubt = self.doubt.take().or(claim.doubt.as_ref().map(ToString::to_string));
            let lanes = claim.variables.iter().flatten().chain([&claim.source, &claim.target]);
            let notes = claim.notes.iter().flat_map(|note| lane_terms(&[note.2]));
            let shown: Vec<_> = notes.chain(lanes.flat_map(|lanes| lane_terms(lanes))).collect();
            let Claim { assumed, excused, ref obligations, .. } = claim;
            match (Problem { formula: &formula, assumed, excused, obligations, shown: &shown })
                .solve(&mut self.solver)?
            {
                Outcome::Holds => {}
                Outcome::Broken(index, values) if claim.doubt.is_none() => {
                    return Ok(self.refutation(&encoding, Goal { is_reversed, with_undef }, &claim, index, &values));
                }
                // The other goals are seldom easier, but each can still be refuted at a narrower type.
                _ if is_reversed || with_undef => finding = Finding::Undecided,
                _ => return Ok(Finding::Undecided),
            }
        }
        Ok(finding)
    }

    fn refutation(&self, encoding: &Encoding<'_>, goal: Goal, claim: &Claim, index: usize, values: &[Term]) -> Finding {
        let f = encoding.f;
        let text = |ty: &Type, lanes: &[Lane]| {
            let typed = lanes.iter().zip(lane_types(ty).unwrap_or_default());
            show_all(ty, typed.map(|(&lane, ty)| show(&self.module, f, ty, lane)))
        };
        let (values, mut lines, mut varying) = (lanes_of(values), String::new(), Vec::new());
        let (notes, mut values) = values.split_at(claim.notes.len());
        for (var, picks) in
            self.rule.pattern.vars.iter().zip(&claim.variables).filter(|(_, picks)| !picks[0].is_empty())
        {
            let ty = encoding.shown_type(var.ty);
            let mut texts: Vec<_> =
                picks.iter().map(|lanes| text(&ty, values.split_off(..lanes.len()).unwrap_or_default())).collect();
            texts.dedup();
            varying.extend((texts.len() > 1).then(|| format!("`never_undef({})`", var.name)));
            // An alignment that the rule does not name has a name of the resolver's.
            let is_unnamed = var.name.starts_with("Align") && var.name.ends_with('\'');
            if is_unnamed && index > 0 {
                continue;
            }
            let name = if is_unnamed { "an alignment" } else { &var.name };
            let ty = match ty.scalar() {
                Type::Ptr(bits @ 1..) => ty.to_string().replace(&format!(" addrspace({bits})"), &bits.to_string()),
                _ => ty.to_string(),
            };
            let _ = write!(lines, "\n  {name} = {ty} {}", texts.join(" at one use, and "));
        }
        for ((name, ty, _), &lane) in claim.notes.iter().zip(notes).filter(|_| index > 0) {
            let _ = write!(lines, "\n  {name}: {}", text(ty, &[lane]));
        }
        let (source, target) = values.split_at(claim.source.len());
        let (old, new) = if goal.is_reversed { ("result", "pattern") } else { ("pattern", "result") };
        let is_poison = |lane: &Lane| f.as_bool(lane.poison) == Some(true);
        let adds_poison =
            index == 1 && source.iter().zip(target).any(|(source, target)| !is_poison(source) && is_poison(target));
        if index == 1 {
            let ty = encoding.shown_type(self.rule.result.ty);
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
