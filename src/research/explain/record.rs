//! Observes one function's run under either engine, and keeps in words what an explanation may want of it.

use super::candidates::candidates;
use super::export::Export;
use super::notation::Notation;
use super::why::{self, Answer};
use crate::driver::observer::{Observer, Turn};
use crate::driver::{Options, Stage, Stats};
use crate::ir::{Body, GlobalId, Value};
use crate::research::Subject;
use crate::research::derivation::History;
use crate::rewrite::egraph::{self, Saturation};
use crate::rewrite::rules::{RuleId, RuleSet};
use crate::rewrite::worklist::Report;
use crate::rewrite::{Rewriting, Watch};
use crate::support::arena::Map;
use crate::support::diagnostic::Result;

#[derive(Default)]
pub(super) struct Record {
    pub cost: f64,
    pub turns: Vec<Account>,
    /// The schedule under `compile` and the result under `opt`, with that title.
    pub outcome: Option<(&'static str, Vec<String>)>,
    /// The first turn's graph, if that is wanted.
    pub export: Option<Export>,
}

/// Of one turn.
#[derive(Default)]
pub(super) struct Account {
    pub is_kept: bool,
    pub input: Vec<String>,
    /// For the e-graph, those that the result rests on. For the worklist, all.
    pub steps: Vec<Step>,
    /// On budgets and cycles.
    pub remarks: Vec<String>,
    pub candidates: Option<Vec<String>>,
    /// For each rule that is asked about: the answer if the turn is kept, and if it is not.
    answers: Vec<[Answer; 2]>,
}

pub(super) struct Step {
    /// A fold has none.
    pub rule: Option<RuleId>,
    /// The instruction of the turn's input that it rewrites: its place there, and its name.
    pub site: Option<(usize, String)>,
    pub text: String,
}

impl Record {
    /// Runs the command on a function, and notes how far each rule that is `asked` about gets.
    pub fn of(
        subject: &Subject<'_>,
        options: &Options,
        id: GlobalId,
        asked: &[RuleId],
        wants_graph: bool,
    ) -> Result<Self> {
        let mut recorder = Recorder { subject, rules: &options.rules, asked, wants_graph, record: Self::default() };
        let cost = subject.run(id, options, &mut Stats::default(), &mut recorder)?;
        Ok(Self { cost, ..recorder.record })
    }

    /// For one of the rules that were asked about, from the first turn in which it got farthest.
    pub fn answer(&self, index: usize) -> &Answer {
        let answers = self.turns.iter().map(|turn| &turn.answers[index][usize::from(!turn.is_kept)]);
        answers.rev().max_by_key(|answer| answer.progress).expect("a function that rules have seen has a turn")
    }
}

struct Recorder<'a> {
    subject: &'a Subject<'a>,
    rules: &'a RuleSet,
    asked: &'a [RuleId],
    wants_graph: bool,
    record: Record,
}

/// Gives [`Step::site`] for a value.
type Sites<'a> = &'a dyn Fn(Option<Value>) -> Option<(usize, String)>;

impl Recorder<'_> {
    fn lines(&self, body: &Body) -> Vec<String> {
        self.subject.module().body_text(body).lines().map(String::from).collect()
    }

    /// `answer` is told whether the turn is kept.
    fn answers(&self, turn: &Turn<'_>, answer: impl Fn(RuleId, bool) -> Answer) -> Vec<[Answer; 2]> {
        let barred = |rule| why::barred(&self.rules.rules[rule], self.subject.purpose(), &turn.flow.graph);
        let both = |&rule: &RuleId| [true, false].map(|is_kept| barred(rule).unwrap_or_else(|| answer(rule, is_kept)));
        self.asked.iter().map(both).collect()
    }

    fn saturation(
        &self,
        turn: &Turn<'_>,
        saturation: &Saturation,
        notation: &Notation<'_>,
        site: Sites<'_>,
    ) -> Account {
        let (used, none) = (notation.history.derivation(turn), Default::default());
        let step = |&index: &usize| Step {
            rule: notation.history.log.steps[index].rule.as_ref().map(|(rule, _)| *rule),
            site: site(notation.site(index)),
            text: notation.step(self.rules, index),
        };
        let answer =
            |rule, is_kept| why::in_egraph(self.rules, rule, saturation, notation, if is_kept { &used } else { &none });
        Account {
            steps: used.iter().map(step).collect(),
            remarks: saturation.exhausted.iter().map(|budget| format!("the budget `{budget}` ran out")).collect(),
            answers: self.answers(turn, answer),
            ..Account::default()
        }
    }

    fn worklist(&self, turn: &Turn<'_>, report: &Report, notation: &Notation<'_>, site: Sites<'_>) -> Account {
        let log = report.log.as_deref().expect("the observer has asked for a log");
        let history = History::new(&log.input.graph, notation.history.log, self.rules);
        let input = Notation::new(self.subject.module(), turn.body, &log.input, &history);
        let steps = log.rewrites.iter().map(|rewrite| Step {
            rule: rewrite.rule.map(|(rule, _)| rule),
            site: site(rewrite.site),
            text: notation.rewrite(self.rules, rewrite),
        });
        let name = |rule: &RuleId| &*self.rules.rules[*rule].name;
        let cycles = report.cycles.iter().zip(&report.set_aside).map(|(cycle, set_aside)| {
            let round = cycle.iter().chain(cycle.first()).map(name).collect::<Vec<_>>().join(" -> ");
            format!("`{}` was set aside to end the cycle {round}", name(set_aside))
        });
        Account {
            steps: steps.collect(),
            remarks: cycles.chain(report.runaway.iter().map(|_| "the budget ran out".into())).collect(),
            answers: self.answers(turn, |rule, is_kept| {
                why::in_worklist(self.rules, rule, (report, log), [&input, notation], is_kept)
            }),
            ..Account::default()
        }
    }
}

impl Observer for Recorder<'_> {
    fn watch(&self) -> Watch {
        Watch { keeps_log: true, left_out: None }
    }

    fn turn(&mut self, turn: &Turn<'_>) {
        // What the worklist engine leaves is an e-graph to which nothing has happened.
        let log = match turn.rewriting {
            Rewriting::Saturation(saturation) => saturation.log.as_ref().expect("the observer has asked for a log"),
            Rewriting::Worklist(_) => &egraph::Log::default(),
        };
        let history = History::new(&turn.flow.graph, log, self.rules);
        let notation = Notation::new(self.subject.module(), turn.body, turn.flow, &history);
        let places: Map<Value, usize> =
            turn.body.blocks.values().flat_map(|block| block.insts.iter().copied()).zip(0..).collect();
        let site = |value: Option<Value>| Some((*places.get(&value?)?, notation.value(value?).to_owned()));
        let account = match turn.rewriting {
            Rewriting::Saturation(saturation) => self.saturation(turn, saturation, &notation, &site),
            Rewriting::Worklist(report) => self.worklist(turn, report, &notation, &site),
        };
        let (input, candidates) = (self.lines(turn.body), candidates(turn, &notation));
        self.record.turns.push(Account { is_kept: true, input, candidates, ..account });
        if self.wants_graph && self.record.export.is_none() {
            self.record.export = Some(Export::new(turn, &notation));
        }
    }

    fn discard_turn(&mut self) {
        self.record.turns.last_mut().into_iter().for_each(|turn| turn.is_kept = false);
    }

    fn optimized(&mut self, body: &Body) {
        self.record.outcome = Some(("result", self.lines(body)));
    }

    fn stage(&mut self, _: &str, stage: Stage, listing: &dyn Fn() -> Vec<String>) {
        if stage == Stage::Schedule {
            self.record.outcome = Some(("schedule", listing()));
        }
    }
}
