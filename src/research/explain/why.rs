//! Says how far one rule got in a function, and what stopped it.

use std::collections::BTreeSet;

use super::notation::Notation;
use crate::ir::Op;
use crate::rewrite::egraph::{Change, Saturation};
use crate::rewrite::node::{Kind, Terms};
use crate::rewrite::rules::{Match, Pattern, Purpose, Rule, RuleId, RuleSet, Site, Term, TermKind};
use crate::rewrite::worklist::{Log, Refusal, Report};

/// How many places are shown, and how many nodes the matcher may try in search of them.
const EXAMPLES: usize = 3;
const FUEL: u64 = 1_000_000;

/// In rising order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Progress {
    NotMatched,
    Guarded,
    NotTried,
    Applied,
    Fired,
    Used,
}

pub(super) struct Answer {
    pub progress: Progress,
    pub lines: Vec<String>,
}

fn answer(progress: Progress, headline: impl Into<String>, examples: impl Iterator<Item = String>) -> Answer {
    let mut lines = vec![headline.into()];
    for example in examples.map(|example| format!("  {example}")) {
        if lines.len() > EXAMPLES {
            lines.push("  and more".into());
            break;
        }
        lines.extend((!lines.contains(&example)).then_some(example));
    }
    Answer { progress, lines }
}

/// Why a rule takes no part at all, under either engine.
pub(super) fn barred(rule: &Rule, purpose: Purpose, graph: &impl Terms) -> Option<Answer> {
    let other = if purpose == Purpose::Opt { "compile" } else { "opt" };
    let reason = match rule.only {
        Some(only) if only != purpose => format!("it is in `only {other}`; try --under {other}"),
        _ if rule.needs_ieee && graph.setting().flushes_denormals => {
            "it is for IEEE's arithmetic, and the function flushes denormals".into()
        }
        _ => return None,
    };
    Some(answer(Progress::NotTried, reason, None.into_iter()))
}

const NO_RESULT: &str = "its result is ill typed there, has a constant that is poison, or has no safe place";
const NOTHING_MET: &str = "no rule simplifies what it demands";

/// `used` has the steps that the result rests on.
pub(super) fn in_egraph(
    rules: &RuleSet,
    id: RuleId,
    saturation: &Saturation,
    notation: &Notation<'_>,
    used: &BTreeSet<usize>,
) -> Answer {
    let rule = &rules.rules[id];
    let steps = notation.history.log.steps.iter().enumerate();
    let own = steps.filter_map(|(index, step)| Some((index, step, &step.rule.as_ref().filter(|it| it.0 == id)?.1)));
    let steps = notation.history.log.steps.iter().enumerate();
    let fired = steps.filter(|(_, step)| step.change != Change::Nothing && step.rules().any(|own| own == id));
    let fired = fired.map(|(index, _)| index);
    let written = |index| notation.step(rules, index);
    if fired.clone().any(|index| used.contains(&index)) {
        answer(
            Progress::Used,
            "it fired, and the result rests on it",
            fired.filter(|index| used.contains(index)).map(written),
        )
    } else if fired.clone().next().is_some() {
        answer(Progress::Fired, "it fired, but the result does not use what it made", fired.map(written))
    } else if own.clone().next().is_some() {
        let reason = match own.clone().any(|(_, step, _)| step.result.is_some()) {
            true => "the graph had its result already",
            false if rule.only_descends => NOTHING_MET,
            false => NO_RESULT,
        };
        let examples = own.map(|(.., found)| notation.instance(&rule.pattern, found));
        answer(Progress::Applied, format!("it matched, but {reason}"), examples)
    } else {
        let budget = saturation.exhausted.map(|budget| format!("the budget `{budget}` ran out"));
        let reason = match &budget {
            _ if saturation.set_aside.contains(&id) => "it only explores, and was set aside for matching too often",
            _ if rule.explores => "it only explores, and this region had no share of the budget for that, or none left",
            Some(budget) => &format!("{budget} first; --budget gives more"),
            None => {
                "rules pass over constants and non-minimal e-nodes, and after the first round look only near what changed"
            }
        };
        let caveat = budget.as_ref().map(|budget| format!(", in the graph as it was when {budget}"));
        never_applied(rule, notation, &format!("it matches, but {reason}"), &caveat.unwrap_or_default())
    }
}

/// `notations` are for the graph before the first rewrite and after the last.
pub(super) fn in_worklist(
    rules: &RuleSet,
    id: RuleId,
    (report, log): (&Report, &Log),
    [input, output]: [&Notation<'_>; 2],
    is_kept: bool,
) -> Answer {
    let rule = &rules.rules[id];
    let own = log.rewrites.iter().filter(|rewrite| rewrite.rules().any(|own| own == id));
    if own.clone().next().is_some() {
        let written = own.map(|rewrite| output.rewrite(rules, rewrite));
        return match is_kept {
            true => answer(Progress::Used, "it fired, and the result rests on it", written),
            false => answer(Progress::Fired, "it fired, but in a turn that made the function no cheaper", written),
        };
    }
    let refusals = log.refusals.iter().filter(|refusal| refusal.0 == id);
    if let Some(farthest) = refusals.clone().map(|refusal| refusal.1).max() {
        let reason = match farthest {
            Refusal::NoResult if rule.only_descends => NOTHING_MET,
            Refusal::NoResult => NO_RESULT,
            Refusal::Unchanged => "its result is the node that it matched",
            Refusal::Unselectable => "its result has an operation that the output cannot have",
            Refusal::Dearer => "its result costs more than what it would free",
            Refusal::HasOtherUsers => "what it matches has other users, so it would add instructions",
            Refusal::Outdone(other) => &format!("`{}` saves no less there, and was applied", rules.rules[other].name),
            Refusal::ClosesCycle => "it would have started a cycle again",
        };
        let examples = refusals.filter(|refusal| refusal.1 == farthest).map(|refusal| output.snapshot(&refusal.2));
        return answer(Progress::Applied, format!("it matched, but {reason}"), examples);
    }
    let reason = |usual: &str| match () {
        _ if rule.explores => "it only explores, so the worklist engine leaves it out".into(),
        _ if report.set_aside.contains(&id) => "it was set aside to end a cycle".into(),
        _ if rule.counts_uses() => format!("its `one_use` guard failed, or {usual}"),
        _ => usual.to_owned(),
    };
    let late = if report.runaway.is_some() { "the budget ran out first" } else { "the engine did not come back there" };
    let early = reason("another rewrite had changed that by the time of the visit");
    let before = never_applied(rule, input, &format!("it matches the input, but {early}"), "");
    let after = never_applied(rule, output, &format!("it matches the result, but {}", reason(late)), "");
    std::cmp::max_by_key(before, after, |answer| answer.progress)
}

/// Looks for the rule's pattern in a graph. `headline` is for a match whose guards hold, and `caveat` for all else.
fn never_applied(rule: &Rule, notation: &Notation<'_>, headline: &str, caveat: &str) -> Answer {
    let (graph, pattern) = (notation.graph, &rule.pattern);
    let root = pattern.root.op().expect("a rule has an operation at its root");
    if root.is_context() {
        let reason = format!("no rule came to a `{}` that it simplifies{caveat}", root.name());
        return answer(Progress::NotMatched, reason, None.into_iter());
    }
    let members = graph.classes().flat_map(|class| graph.nodes(class).iter().map(move |node| (class, node)));
    let sites: Vec<_> = members.filter(|(_, node)| node.kind == Kind::Op(root)).collect();
    let (mut unguarded, mut matches, mut fuel) = (pattern.clone(), Vec::new(), FUEL);
    unguarded.guards.clear();
    for &(class, node) in &sites {
        unguarded.search_node(graph, &Site::new(class, node), &mut fuel, &mut |found| matches.push(found.clone()));
    }
    let (passed, failed): (Vec<_>, Vec<_>) =
        matches.iter().partition(|found| failing_guard(pattern, graph, found).is_none());
    if !passed.is_empty() {
        return answer(Progress::NotTried, headline, passed.into_iter().map(|found| notation.instance(pattern, found)));
    }
    if !failed.is_empty() {
        let example = |found: &Match| {
            let guard = failing_guard(pattern, graph, found).and_then(|guard| rule.source.text.get(guard.span.clone()));
            let guard = guard.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
            format!("{}: `{guard}` does not hold", notation.instance(pattern, found))
        };
        return answer(
            Progress::Guarded,
            format!("its pattern matches, but a guard fails{caveat}"),
            failed.into_iter().map(example),
        );
    }
    let reason = match sites[..] {
        [] => format!("there is no `{}`", root.name()),
        _ => format!("no `{}` has the operands, flags and types of its pattern", root.name()),
    };
    answer(
        Progress::NotMatched,
        format!("no match: {reason}{caveat}"),
        sites.iter().map(|(_, node)| notation.node(node)),
    )
}

/// The first part of a guard that is not true. `a && b` has two parts.
fn failing_guard<'a>(pattern: &'a Pattern, graph: &impl Terms, found: &Match) -> Option<&'a Term> {
    let mut guard = pattern.guards.iter().find(|guard| !pattern.holds(guard, graph, found))?;
    while let TermKind::Op(Op::Select, _, args) = &guard.kind
        && matches!(args[2].kind, TermKind::Int(0))
    {
        guard = &args[usize::from(pattern.holds(&args[0], graph, found))];
    }
    Some(guard)
}
