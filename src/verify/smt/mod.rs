//! Proofs with z3, under LLVM's semantics of poison, `undef` and undefined behaviour.
//!
//! It takes two functions of verified modules and returns a [`Verdict`], or a rule and returns a [`Report`].
//! Neither a limit of the encoding nor one of the
//! solver is ever taken for a proof, and a counterexample is given only where the encoding is exact.

mod abstraction;
mod addresses;
mod calls;
mod fingerprint;
mod floats;
mod formula;
mod function;
mod memory;
mod operations;
mod patterns;
mod refinement;
mod rules;
mod run;
mod search;
mod solver;
#[cfg(test)]
mod tests;

use std::fmt;

pub(crate) use self::patterns::{Keys, PatternProver, Proof, Topic};
use self::refinement::Definition;
pub(crate) use self::rules::{Ledger, Report, Settings, needless_rules};
use self::solver::Solver;
use crate::ir::{GlobalId, Module};
use crate::rewrite::rules::Rule;
use crate::support::diagnostic::Result;

/// The solver's effort for each question about a pair of functions, in z3's resource units.
pub(crate) const FUNCTION_EFFORT: u64 = 5_000_000;
/// For how many questions' effort a function is tried, once with `undef` among its inputs and once without.
const FUNCTION_QUESTIONS: u64 = 3;

/// A function, with the module that it is in.
pub(crate) type Subject<'a> = (&'a Module, GlobalId);

/// The rule applies at none of the types that were tried if the report is empty.
pub(crate) fn check_rule(rule: &Rule, settings: &Settings) -> Result<Report> {
    rules::check_rule(&rule.closed_form(), settings)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Valid,
    /// With a counterexample.
    Invalid(String),
    /// With the reason.
    Unknown(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Valid => write!(out, "valid"),
            Self::Invalid(counterexample) => write!(out, "invalid: {counterexample}"),
            Self::Unknown(reason) => write!(out, "unknown: {reason}"),
        }
    }
}

/// Decides whether `target` refines `source`. Globals and callees of the same name are taken to be the same.
/// Each call has a solver of its own, so calls may run in parallel. It is an error only if z3 cannot be started.
pub(crate) fn refines(source: Subject<'_>, target: Subject<'_>, effort: u64) -> Result<Verdict> {
    let (Some(source), Some(target)) = (Definition::new(source), Definition::new(target)) else {
        return Ok(Verdict::Unknown("only functions with a body can be compared".into()));
    };
    let mut solver = Solver::new();
    solver.allow(effort, FUNCTION_QUESTIONS);
    let verdict = refinement::decide(source, target, true, &mut solver)?;
    if verdict == Verdict::Valid {
        return Ok(verdict);
    }
    solver.allow(effort, FUNCTION_QUESTIONS);
    // A counterexample without `undef` is easier both to find and to read.
    Ok(match (refinement::decide(source, target, false, &mut solver)?, verdict) {
        (invalid @ Verdict::Invalid(_), _) => invalid,
        (Verdict::Valid, Verdict::Unknown(reason)) => {
            Verdict::Unknown(format!("it is valid unless an input is undef; then {reason}"))
        }
        (_, verdict) => verdict,
    })
}
