//! Remembers what has been proved, so that a check after an edit proves only what the edit changed.
//!
//! A line has a key, the types at which the rule is proved, and those at which it is undecided. The key is a hash of all
//! that the verdict rests on: the rule with its names resolved, the settings, and the source of the prover itself.
//! The line for a target's instruction has its verdict.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::{Report, Settings};
use crate::rewrite::rules::{Rule, TermKind};
use crate::verify::smt::fingerprint::{digest_of_sources, sources};

static PROVER: LazyLock<Sha256> = LazyLock::new(|| {
    let own = sources!("mod.rs", "accesses.rs", "encode.rs", "queries.rs", "tuples.rs", "types.rs");
    let shared = sources!("../abstraction.rs", "../addresses.rs", "../floats.rs", "../formula.rs", "../operations.rs");
    digest_of_sources(own.into_iter().chain(shared).chain(sources!("../run.rs", "../search.rs", "../solver.rs")))
});

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Ledger(BTreeMap<String, [String; 2]>);

impl Ledger {
    /// Nothing, if the text is something else.
    pub fn parse(text: &str) -> Option<Self> {
        let entry = |line: &str| match line.split(';').map(str::trim).collect::<Vec<_>>()[..] {
            [key, proved, undecided] if !proved.is_empty() => Some((key.into(), [proved.into(), undecided.into()])),
            _ => None,
        };
        text.lines().filter(|line| !line.trim().is_empty()).map(entry).collect::<Option<_>>().map(Self)
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(key, [proved, undecided])| format!("{key};{proved};{undecided}\n")).collect()
    }

    pub fn get(&self, rule: &Rule, settings: &Settings) -> Option<Report> {
        let [proved, undecided] = self
            .0
            .get(&key(rule, settings))?
            .each_ref()
            .map(|labels| labels.split_whitespace().map(Into::into).collect());
        Some(Report { proved, undecided, ..Report::default() })
    }

    /// What is known of a target's instruction.
    pub fn verdict(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|[verdict, _]| verdict.as_str())
    }

    pub fn note(&mut self, key: String, verdict: String) {
        self.0.insert(key, [verdict, String::new()]);
    }

    /// Only a rule that has passed is remembered.
    pub fn insert(&mut self, rule: &Rule, settings: &Settings, report: &Report) {
        if report.refutation.is_none() && !report.proved.is_empty() {
            self.0.insert(key(rule, settings), [report.proved.join(" "), report.undecided.join(" ")]);
        }
    }
}

fn key(rule: &Rule, settings: &Settings) -> String {
    let rule = rule.closed_form();
    let pattern = &rule.pattern;
    let mut text = format!("{:?} {} {} {:?}", settings.widths, settings.effort, rule.is_equality, rule.only);
    for term in rule.terms() {
        let ty = (term.ty, pattern.scalars[term.ty.scalar], pattern.shapes[term.ty.shape], term.is_constant);
        _ = match &term.kind {
            TermKind::Op(op, flags, _) => write!(text, " {op:?} {flags:?} {ty:?}"),
            TermKind::Query(query, _) => write!(text, " {query:?}"),
            TermKind::Reciprocal(_) => write!(text, " reciprocal {ty:?}"),
            leaf => write!(text, " {leaf:?} {ty:?}"),
        };
    }
    PROVER.clone().chain_update(text).finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
