//! Takes a [`Target`] and returns a [`Report`] of what is wrong with its description, each finding with its span.
//!
//! Reading a description has already refused mistakes of type and arity.

mod coverage;
mod dead;
#[cfg(test)]
mod machine_test;
#[cfg(test)]
mod mutation_test;
mod operands;
mod proofs;

use crate::support::arena::OrderedMap;
use crate::support::diagnostic::Result;
use crate::target::{Entry, Origin, Target};
use crate::verify::smt::{Ledger, Topic};

#[derive(Default)]
pub(crate) struct Report {
    pub errors: Vec<String>,
    /// What a program need not have, and the target cannot compile.
    pub lacks: Vec<&'static str>,
    /// How many instructions are proved, and how many there are. One that reads otherwise under a feature counts again.
    pub counts: OrderedMap<Topic, [usize; 2]>,
    /// How many an extension has from a shipped description.
    pub inherited: usize,
    /// The instructions on which the solver gave up.
    pub undecided: Vec<String>,
    /// The instructions that are not proved, or not at every type, by what stands in the way.
    pub unproved: OrderedMap<String, Vec<String>>,
}

/// A loop writes one line out many times, so only the first finding of a kind at a place is kept.
#[derive(Default)]
struct Findings(OrderedMap<(Origin, &'static str), (String, String)>);

impl Findings {
    fn add(&mut self, origin: Origin, kind: &'static str, message: String) {
        self.0.entry((origin, kind)).or_insert((message, String::new()));
    }
}

fn origin(entry: &Entry) -> Origin {
    Origin { source: entry.source, span: entry.pattern.root.span.clone() }
}

/// It is an error only if z3 is needed and cannot be started.
/// It proves the instructions whose name has `only` in it, unless they are `known`, and notes them in the `ledger`.
pub(crate) fn check(target: &Target, only: &str, known: &Ledger, ledger: &mut Ledger) -> Result<Report> {
    let (mut findings, mut report, subtargets) = (Findings::default(), Report::default(), target.every_subtarget()?);
    operands::check(target, &mut findings);
    dead::check(target, &mut findings)?;
    let wrong = proofs::check(&subtargets, only, (known, ledger), &mut report)?;
    report.lacks = coverage::check(target, &mut findings);
    findings.0.sort_by_cached_key(|(origin, _), _| (origin.source, origin.span.start));
    let show = |((origin, _), (message, more)): ((Origin, _), (String, String))| {
        format!("{}{more}", target.sources[origin.source].error(origin.span, message))
    };
    report.errors = findings.0.into_iter().map(show).chain(wrong).collect();
    Ok(report)
}
