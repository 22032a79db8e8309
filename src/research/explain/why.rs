//! Says how far one rule got in a function, and what stopped it.

use std::collections::BTreeSet;

use super::notation::Notation;
use crate::driver::observer::Turn;
use crate::ir::Op;
use crate::rewrite::egraph::Change;
use crate::rewrite::node::{Kind, Terms};
use crate::rewrite::rules::{Match, Pattern, Purpose, Rule, RuleId, RuleSet, Site, Term, TermKind};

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

/// `used` has the steps that the result rests on.
pub(super) fn why(
    rules: &RuleSet,
    id: RuleId,
    purpose: Purpose,
    turn: &Turn<'_>,
    notation: &Notation<'_>,
    used: &BTreeSet<usize>,
) -> Answer {
    let rule = &rules.rules[id];
    if rule.only.is_some_and(|only| only != purpose) {
        let other = if purpose == Purpose::Opt { "compile" } else { "opt" };
        return answer(Progress::NotTried, format!("it is in `only {other}`; try --under {other}"), None.into_iter());
    }
    let steps = notation.history.log.steps.iter().enumerate();
    let own = steps.filter_map(|(index, step)| Some((index, step, &step.rule.as_ref().filter(|it| it.0 == id)?.1)));
    let fired = own.clone().filter(|(_, step, _)| step.change != Change::Nothing).map(|(index, ..)| index);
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
            true => "it matched, but the graph had its result already",
            false => "it matched, but its result is ill typed there, has a constant that is poison, or could trap",
        };
        answer(Progress::Applied, reason, own.map(|(.., found)| notation.instance(&rule.pattern, found)))
    } else {
        never_applied(rule, id, turn, notation)
    }
}

fn never_applied(rule: &Rule, id: RuleId, turn: &Turn<'_>, notation: &Notation<'_>) -> Answer {
    let (graph, pattern, saturation) = (notation.graph, &rule.pattern, turn.saturation);
    let root = pattern.root.op().expect("a rule has an operation at its root");
    let members = graph.classes().flat_map(|class| graph.nodes(class).iter().map(move |node| (class, node)));
    let sites: Vec<_> = members.filter(|(_, node)| node.kind == Kind::Op(root)).collect();
    let (mut unguarded, mut matches, mut fuel) = (pattern.clone(), Vec::new(), FUEL);
    unguarded.guards.clear();
    for &(class, node) in &sites {
        unguarded
            .search_node(graph, &Site::new(graph, class, node), &mut fuel, &mut |found| matches.push(found.clone()));
    }
    let budget = saturation.exhausted.map(|budget| format!("the budget `{budget}` ran out"));
    let (passed, failed): (Vec<_>, Vec<_>) =
        matches.iter().partition(|found| failing_guard(pattern, graph, found).is_none());
    if !passed.is_empty() {
        let reason = match budget {
            _ if rule.explores && !saturation.explores => "it only explores, which is for small functions under `opt`".into(),
            _ if saturation.set_aside.contains(&id) => "it only explores, and was set aside for matching too often".into(),
            Some(budget) => format!("{budget} first; --budget gives more"),
            None => "rules pass over constants and non-minimal e-nodes, and after the first round look only near what changed".into(),
        };
        let examples = passed.into_iter().map(|found| notation.instance(pattern, found));
        return answer(Progress::NotTried, format!("it matches, but {reason}"), examples);
    }
    let caveat = budget.map(|budget| format!(", in the graph as it was when {budget}")).unwrap_or_default();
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
