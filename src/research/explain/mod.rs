//! Watches each function go through a command, and puts the explanation together.

mod candidates;
mod export;
mod notation;
mod why;

use super::Subject;
use super::derivation::History;
use super::explain::candidates::choices;
use super::explain::export::Export;
use super::explain::notation::Notation;
use super::explain::why::{Answer, why};
use crate::driver::observer::{Observer, Turn};
use crate::driver::{Options, Stage, Stats};
use crate::ir::GlobalId;
use crate::rewrite::egraph::Watch;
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
    let name = |id: GlobalId| subject.module().globals[id].display_name();
    let is_wanted = |&id: &GlobalId| {
        question.function.is_none_or(|wanted| [wanted, wanted.trim_start_matches('@')].contains(&&*name(id)))
    };
    let functions: Vec<GlobalId> = subject.module().definitions().map(|(id, ..)| id).filter(is_wanted).collect();
    match (functions.len(), question.function) {
        (0, Some(wanted)) => return Err(Error::new(format!("the module defines no function `{wanted}`"))),
        (0, None) => return Err(Error::new("the module defines no function")),
        (2.., _) if question.wants_graph => {
            return Err(Error::new("each function has an e-graph of its own; pick one with --function"));
        }
        _ => {}
    }
    let (mut texts, mut graph) = (Vec::new(), None);
    for id in functions {
        let (turns, schedule, export) = Default::default();
        let (rules, wants_graph) = (&options.rules, question.wants_graph);
        let mut explainer = Explainer { subject, rules, asked: &asked, wants_graph, turns, schedule, export };
        let cost = subject.run(id, options, &mut Stats::default(), &mut explainer)?;
        texts.push(format!("@{} costs {cost:.2}\n{}", name(id), explainer.text()));
        graph = explainer.export.map(|export| (export.dot(), export.json()));
    }
    if question.wants_graph && graph.is_none() {
        return Err(Error::new("the function has no e-graph, since `opt` leaves it alone"));
    }
    Ok(Explanation { text: texts.join("\n"), graph })
}

struct Explainer<'a> {
    subject: &'a Subject<'a>,
    rules: &'a RuleSet,
    asked: &'a [RuleId],
    wants_graph: bool,
    turns: Vec<Account>,
    schedule: Vec<String>,
    export: Option<Export>,
}

/// Of one turn.
struct Account {
    is_kept: bool,
    input: Vec<String>,
    budget: Option<&'static str>,
    steps: Vec<String>,
    choices: Vec<String>,
    /// For each rule that is asked about: the answer if the turn is kept, and if it is not.
    answers: Vec<[Answer; 2]>,
}

impl Observer for Explainer<'_> {
    fn watch(&self) -> Watch {
        Watch { keeps_log: true, left_out: None }
    }

    fn turn(&mut self, turn: &Turn<'_>) {
        let history = History::new(turn, self.rules);
        let (notation, used) = (Notation::new(self.subject.module(), turn, &history), history.derivation(turn));
        let answer = |rule, used: &_| why(self.rules, rule, self.subject.purpose(), turn, &notation, used);
        self.turns.push(Account {
            is_kept: true,
            input: self.subject.module().body_text(turn.body).lines().map(String::from).collect(),
            budget: turn.saturation.exhausted,
            steps: used.iter().map(|&step| notation.step(self.rules, step)).collect(),
            choices: choices(turn, &notation),
            answers: self.asked.iter().map(|&rule| [answer(rule, &used), answer(rule, &Default::default())]).collect(),
        });
        if self.wants_graph && self.export.is_none() {
            self.export = Some(Export::new(turn, &notation));
        }
    }

    fn discard_turn(&mut self) {
        self.turns.last_mut().into_iter().for_each(|turn| turn.is_kept = false);
    }

    fn stage(&mut self, _: &str, stage: Stage, listing: &dyn Fn() -> Vec<String>) {
        if stage == Stage::Schedule {
            self.schedule = listing();
        }
    }
}

fn section(title: &str, lines: &[String]) -> String {
    let line = |line: &String| format!("  {line}").trim_end().to_owned() + "\n";
    format!("{title}:{}\n{}", if lines.is_empty() { " none" } else { "" }, lines.iter().map(line).collect::<String>())
}

impl Explainer<'_> {
    fn text(&self) -> String {
        let Some(first) = self.turns.first() else {
            return "it is marked `optnone` or `naked`, so no rule runs\n".into();
        };
        if !self.asked.is_empty() {
            return (0..self.asked.len()).map(|index| self.answer(index)).collect();
        }
        let kept: Vec<&Account> = self.turns.iter().filter(|turn| turn.is_kept).collect();
        let mut text = String::new();
        for (number, turn) in if kept.is_empty() { vec![first] } else { kept }.into_iter().enumerate() {
            text += &section(
                &if number == 0 { "input".into() } else { format!("input of turn {}", number + 1) },
                &turn.input,
            );
            text += &section("rules", &turn.steps);
            text.extend(turn.budget.map(|budget| format!("the budget `{budget}` ran out\n")));
            text += &section("choices", &turn.choices);
            text.extend((!turn.is_kept).then_some("this is no cheaper than the input, which stays\n"));
        }
        text.extend((!self.schedule.is_empty()).then(|| section("schedule", &self.schedule)));
        text
    }

    /// From the first turn in which the rule got farthest.
    fn answer(&self, index: usize) -> String {
        let answers = self.turns.iter().map(|turn| &turn.answers[index][usize::from(!turn.is_kept)]);
        let lines = answers.rev().max_by_key(|answer| answer.progress).map_or(&[][..], |answer| &answer.lines);
        section(&self.rules.rules[self.asked[index]].name, lines)
    }
}
