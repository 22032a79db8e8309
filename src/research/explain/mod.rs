//! Records each function on its way through a command, and puts the explanation together.

mod candidates;
mod export;
mod notation;
mod parting;
mod record;
mod why;

use super::Subject;
use crate::driver::Options;
use crate::ir::GlobalId;
use crate::research::explain::record::Record;
use crate::rewrite::rules::{RuleId, RuleSet};
use crate::support::diagnostic::{Error, Result};

pub(crate) struct Question<'a> {
    /// Without one, all functions.
    pub function: Option<&'a str>,
    /// If there are any, only what became of these rules is told.
    pub rules: &'a [String],
    pub wants_graph: bool,
}

pub(crate) struct Explanation {
    pub text: String,
    /// The function's first e-graph, as DOT and as JSON.
    pub graph: Option<(String, String)>,
}

pub(crate) fn explain(subject: &Subject<'_>, options: &Options, question: &Question<'_>) -> Result<Explanation> {
    let named =
        |name: &String| options.rules.named(name).ok_or_else(|| Error::new(format!("no rule is named `{name}`")));
    let asked = question.rules.iter().map(named).collect::<Result<Vec<_>>>()?;
    let functions = functions(subject, question.function)?;
    if question.wants_graph && functions.len() > 1 {
        return Err(Error::new("each function has an e-graph of its own; pick one with --function"));
    }
    let (mut texts, mut graph) = (Vec::new(), None);
    for id in functions {
        let record = Record::of(subject, options, id, &asked, question.wants_graph)?;
        texts.push(format!(
            "@{} costs {:.2}\n{}",
            subject.name(id),
            record.cost,
            text(&record, &options.rules, &asked)
        ));
        graph = record.export.map(|export| (export.dot(), export.json()));
    }
    if question.wants_graph && graph.is_none() {
        return Err(Error::new("the function has no e-graph, since `opt` leaves it alone"));
    }
    Ok(Explanation { text: texts.join("\n"), graph })
}

/// Tells where the e-graph, which has the first options, and the worklist part in each function or in the named one.
pub(crate) fn explain_parting(subject: &Subject<'_>, options: [&Options; 2], function: Option<&str>) -> Result<String> {
    let texts = functions(subject, function)?.into_iter().map(|id| parting::parting(subject, options, id));
    Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
}

fn functions(subject: &Subject<'_>, wanted: Option<&str>) -> Result<Vec<GlobalId>> {
    let is_wanted = |&id: &GlobalId| {
        wanted.is_none_or(|wanted| [wanted, wanted.trim_start_matches('@')].contains(&&*subject.name(id)))
    };
    let functions: Vec<GlobalId> = subject.module().definitions().map(|(id, ..)| id).filter(is_wanted).collect();
    match (functions.len(), wanted) {
        (0, Some(wanted)) => Err(Error::new(format!("the module defines no function `{wanted}`"))),
        (0, None) => Err(Error::new("the module defines no function")),
        _ => Ok(functions),
    }
}

fn section(title: &str, lines: &[String]) -> String {
    let line = |line: &String| format!("  {line}").trim_end().to_owned() + "\n";
    format!("{title}:{}\n{}", if lines.is_empty() { " none" } else { "" }, lines.iter().map(line).collect::<String>())
}

const UNTOUCHED: &str = "it is marked `optnone` or `naked`, so no rule runs\n";

fn text(record: &Record, rules: &RuleSet, asked: &[RuleId]) -> String {
    let Some(first) = record.turns.first() else { return UNTOUCHED.into() };
    if !asked.is_empty() {
        let answer = |(index, &rule): (usize, &RuleId)| section(&rules.rules[rule].name, &record.answer(index).lines);
        return asked.iter().enumerate().map(answer).collect();
    }
    let kept: Vec<_> = record.turns.iter().filter(|turn| turn.is_kept).collect();
    let mut text = String::new();
    for (number, turn) in if kept.is_empty() { vec![first] } else { kept }.into_iter().enumerate() {
        text +=
            &section(&if number == 0 { "input".into() } else { format!("input of turn {}", number + 1) }, &turn.input);
        text += &section("rules", &turn.steps.iter().map(|step| step.text.clone()).collect::<Vec<_>>());
        text.extend(turn.remarks.iter().map(|remark| format!("{remark}\n")));
        text.extend(turn.candidates.iter().map(|lines| section("choices", lines)));
        text.extend((!turn.is_kept).then_some("this is no cheaper than the input, which stays\n"));
    }
    text.extend(record.outcome.iter().map(|(title, lines)| section(title, lines)));
    text
}
