//! Takes one function through both engines, and tells which steps they share and why each does without the other's.

use std::collections::VecDeque;

use super::record::{Record, Step};
use super::why::Progress;
use super::{UNTOUCHED, section};
use crate::driver::Options;
use crate::ir::GlobalId;
use crate::research::Subject;
use crate::rewrite::rules::RuleId;
use crate::support::arena::{Map, OrderedMap};
use crate::support::diagnostic::Result;

const ENGINES: [&str; 2] = ["the e-graph", "the worklist"];

/// A step that a rule made in a turn that was kept.
struct Taken<'a> {
    turn: usize,
    rule: RuleId,
    step: &'a Step,
    is_shared: bool,
}

impl Taken<'_> {
    fn site(&self) -> Option<&str> {
        self.step.site.as_ref().map(|(_, name)| &**name)
    }
}

fn taken(record: &Record) -> Vec<Taken<'_>> {
    let kept = record.turns.iter().filter(|turn| turn.is_kept).enumerate();
    let steps = kept.flat_map(|(turn, account)| account.steps.iter().map(move |step| (turn, step)));
    steps.filter_map(|(turn, step)| Some(Taken { turn, rule: step.rule?, step, is_shared: false })).collect()
}

/// Pairs the steps that apply one rule to one value. The e-graph has no name for a term that a rule made, so a step
/// from there then pairs with any that is left of its rule.
fn pair([egraph, worklist]: &mut [Vec<Taken<'_>>; 2]) {
    for by_site in [true, false] {
        let key = |taken: &Taken<'_>| (taken.rule, taken.site().filter(|_| by_site).map(String::from));
        let mut open = Map::<_, VecDeque<usize>>::default();
        for (index, taken) in worklist.iter().enumerate().filter(|(_, taken)| !taken.is_shared) {
            open.entry(key(taken)).or_default().push_back(index);
        }
        for taken in egraph.iter_mut().filter(|taken| !taken.is_shared && taken.site().is_some() == by_site) {
            if let Some(other) = open.get_mut(&key(taken)).and_then(VecDeque::pop_front) {
                (taken.is_shared, worklist[other].is_shared) = (true, true);
            }
        }
    }
}

pub(super) fn parting(subject: &Subject<'_>, options: [&Options; 2], id: GlobalId) -> Result<String> {
    let records = [Record::of(subject, options[0], id, &[], false)?, Record::of(subject, options[1], id, &[], false)?];
    let [egraph, worklist] = records.each_ref().map(|record| record.cost);
    let mut text =
        format!("@{} costs {egraph:.2} with the e-graph and {worklist:.2} with the worklist\n", subject.name(id));
    if records[0].turns.is_empty() {
        return Ok(text + UNTOUCHED);
    }
    let mut steps = records.each_ref().map(taken);
    pair(&mut steps);
    let unshared = || steps.iter().flatten().filter(|taken| !taken.is_shared);
    let first = unshared().filter_map(|taken| Some((taken.turn, taken.step.site.as_ref()?))).min();
    text += &match (first, unshared().next()) {
        (Some((0, (_, name))), _) => format!("they part at {name}\n"),
        (Some((turn, (_, name))), _) => format!("they part at {name}, in turn {}\n", turn + 1),
        (None, Some(_)) => "they part at a term that a rule made\n".into(),
        (None, None) => "their results rest on the same rules\n".into(),
    };
    let shared: Vec<_> = steps[1].iter().filter(|taken| taken.is_shared).map(|taken| taken.step.text.clone()).collect();
    text += &section("both", &shared);
    for (own, other) in [(0, 1), (1, 0)] {
        let mut by_rule = OrderedMap::<RuleId, Vec<String>>::default();
        for taken in steps[own].iter().filter(|taken| !taken.is_shared) {
            by_rule.entry(taken.rule).or_default().push(taken.step.text.clone());
        }
        let asked: Vec<RuleId> = by_rule.keys().copied().collect();
        let rival = Record::of(subject, options[other], id, &asked, false)?;
        let lines = by_rule.into_values().enumerate().flat_map(|(index, mut lines)| {
            let answer = rival.answer(index);
            let reason = if answer.progress == Progress::Used { "it fired only elsewhere" } else { &answer.lines[0] };
            lines.push(format!("  with {}: {reason}", ENGINES[other]));
            lines
        });
        text += &section(&format!("only {}", ENGINES[own]), &lines.collect::<Vec<_>>());
    }
    for (record, engine) in records.iter().zip(ENGINES) {
        let remarks = record.turns.iter().flat_map(|turn| &turn.remarks);
        text.extend(remarks.map(|remark| format!("with {engine}, {remark}\n")));
        text.extend(record.outcome.iter().map(|(title, lines)| section(&format!("{title} with {engine}"), lines)));
    }
    Ok(text)
}
