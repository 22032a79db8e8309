//! Asks z3, which runs as a subprocess. Its effort is counted in its own resource units, so answers repeat.

use std::fmt::{self, Display, Write};
use std::io;

use easy_smt::{Context, ContextBuilder, SExpr};
use num_bigint::BigUint;

use super::formula::{Formula, Head, Node, Sort, Term};
use crate::support::arena::{Key, Map};
use crate::support::diagnostic::{Error, Result};

pub(super) enum Answer {
    /// With a constant for each term that was wanted.
    Satisfiable(Vec<Term>),
    Unsatisfiable,
    /// The effort ran out.
    Unknown,
}

/// The process starts with the first question that is not trivial.
pub(super) struct Solver {
    context: Option<Context>,
    /// z3's `rlimit` for each question.
    effort: u64,
    /// What the questions of the verdict at hand may still use together.
    allowance: u64,
    /// What the process has used so far.
    used: u32,
}

/// What a byte of a question counts for. Writing and reading it is work that z3 does not count.
const BYTE_EFFORT: u64 = 2;

impl Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(out, "Bool"),
            Self::Bits(width) => write!(out, "(_ BitVec {width})"),
            Self::Float(exponent, significand) => write!(out, "(_ FloatingPoint {exponent} {significand})"),
        }
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "t{}", self.index())
    }
}

fn spaced(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!(" {item}")).collect()
}

/// Declares what `claim` needs, and asks whether it can hold for all of `bound`. Wanted term N gets the name `wN`.
fn script(formula: &Formula, claim: Term, bound: &[Term], wanted: &[Term], effort: u64) -> Result<String, fmt::Error> {
    let (mut head, mut body, mut depth) = (String::new(), String::new(), 0);
    let (mut functions, mut has_floats) = (Map::default(), false);
    for term in formula.closure(&[&[claim], wanted].concat()) {
        let Node { head: kind, args, sort } = formula.node(term);
        let operands = spaced(&args);
        has_floats |= matches!(sort, Sort::Float(..));
        let text = match (kind, sort) {
            (Head::Choice(_) | Head::Unknown(_), _) if args.is_empty() => {
                if !bound.contains(&term) {
                    write!(head, "(declare-const {term} {sort})")?;
                }
                continue;
            }
            (Head::Unknown(name), _) => {
                let sorts = spaced(args.iter().map(|&arg| formula.sort(arg)));
                let first = *functions.entry((name, sorts.clone(), sort)).or_insert(term);
                if first == term {
                    write!(head, "(declare-fun f{term} ({sorts}) {sort})")?;
                }
                format!("(f{first}{operands})")
            }
            (Head::Bool(truth), _) => truth.to_string(),
            (Head::Bits(bits), Sort::Bits(width)) => format!("(_ bv{bits} {width})"),
            (Head::Apply(name), _) => format!("({name}{operands})"),
            (Head::Indexed(name), _) => format!("({name}{operands})"),
            (Head::Extract(low), Sort::Bits(width)) => format!("((_ extract {} {low}){operands})", low + width - 1),
            (Head::Decode, Sort::Float(exponent, significand)) => {
                format!("((_ to_fp {exponent} {significand}){operands})")
            }
            (Head::Encode, _) => format!("(ite (fp.isNaN {0}) {1} (fp.to_ieee_bv {0}))", args[0], args[1]),
            (kind, _) => unreachable!("{kind:?} cannot have the sort {sort:?}"),
        };
        write!(body, "(let (({term} {text}))")?;
        depth += 1;
    }
    write!(body, "(and {claim}")?;
    for (index, &term) in wanted.iter().enumerate() {
        write!(head, "(declare-const w{index} {})", formula.sort(term))?;
        write!(body, " (= w{index} {term})")?;
    }
    body.push_str(&")".repeat(depth + 1));
    if !bound.is_empty() {
        body = format!(
            "(forall ({}) {body})",
            spaced(bound.iter().map(|&term| format!("({term} {})", formula.sort(term))))
        );
    }
    // For plain bit-vectors, the many small questions about rules take half the time without z3's own preprocessing.
    let is_plain = functions.is_empty() && bound.is_empty() && !has_floats;
    let tactic = if is_plain { "(then simplify solve-eqs simplify bit-blast sat)" } else { "default" };
    Ok(format!("{head}(assert {body})(set-option :rlimit {effort})(check-sat-using {tactic})(set-option :rlimit 0)"))
}

fn start() -> io::Result<Context> {
    let mut context = ContextBuilder::new().solver("z3").solver_args(["-smt2", "-in", "-memory:2048"]).build()?;
    context.raw_send(context.atom("(set-option :print-success false)"))?;
    Ok(context)
}

impl Solver {
    pub fn new() -> Self {
        Self { context: None, effort: 0, allowance: 0, used: 0 }
    }

    /// Starts on a verdict. Each question may use `effort`, and all together as much as this many `questions` could.
    pub fn allow(&mut self, effort: u64, questions: u64) {
        (self.effort, self.allowance) = (effort.max(1), effort.max(1).saturating_mul(questions));
    }

    pub fn is_spent(&self) -> bool {
        self.allowance == 0
    }

    /// Whether `claim` can hold, and if so with which values of `wanted`.
    pub fn satisfy(&mut self, formula: &Formula, claim: Term, wanted: &[Term]) -> Result<Answer> {
        self.satisfy_for_all(formula, claim, &[], wanted)
    }

    /// Whether `claim` can hold for all values of the choices in `bound`, on which nothing in `wanted` may depend.
    pub fn satisfy_for_all(
        &mut self,
        formula: &Formula,
        claim: Term,
        bound: &[Term],
        wanted: &[Term],
    ) -> Result<Answer> {
        match formula.as_bool(claim) {
            Some(false) => return Ok(Answer::Unsatisfiable),
            Some(true) if wanted.is_empty() => return Ok(Answer::Satisfiable(Vec::new())),
            _ if self.is_spent() => return Ok(Answer::Unknown),
            _ => {}
        }
        let mut context = self.context.take().map_or_else(start, Ok).map_err(|error| {
            Error::new(format!("cannot start z3: {error}; proofs need the z3 solver installed and on the PATH"))
        })?;
        let effort = self.effort.min(self.allowance).min(u32::MAX.into());
        let script = script(formula, claim, bound, wanted, effort).expect("writing to a string cannot fail");
        let asked = Self::ask(&mut context, formula, &script, wanted);
        let (answer, spent) = match asked.and_then(|answer| Ok((answer, Self::count(&mut context)?))) {
            Ok((answer, used)) => {
                self.context = Some(context);
                // z3 reports its count in 32 bits.
                (answer, u64::from(used.wrapping_sub(std::mem::replace(&mut self.used, used))))
            }
            // A solver that runs out of memory ends. The next question starts another.
            Err(_) => {
                self.used = 0;
                (Answer::Unknown, effort)
            }
        };
        self.allowance = self.allowance.saturating_sub(spent + BYTE_EFFORT * script.len() as u64);
        Ok(answer)
    }

    /// The resource units that the process has used.
    fn count(context: &mut Context) -> io::Result<u32> {
        context.raw_send(context.atom("(get-info :rlimit)"))?;
        let reply = context.raw_recv()?;
        let count = context.get_list(reply).and_then(|list| context.get_atom(*list.last()?)?.parse::<u64>().ok());
        count.map(|count| count as u32).ok_or_else(|| io::Error::other(context.display(reply).to_string()))
    }

    fn ask(context: &mut Context, formula: &Formula, script: &str, wanted: &[Term]) -> io::Result<Answer> {
        context.raw_send(context.atom(format!("(push){script}")))?;
        let reply = context.raw_recv()?;
        let answer = match context.get_atom(reply) {
            Some("unsat") => Answer::Unsatisfiable,
            Some("unknown") => Answer::Unknown,
            Some("sat") if wanted.is_empty() => Answer::Satisfiable(Vec::new()),
            Some("sat") => {
                let values =
                    context.get_value((0..wanted.len()).map(|index| context.atom(format!("w{index}"))).collect())?;
                let constants = values.iter().zip(wanted).map(|(pair, &term)| constant(context, formula, pair.1, term));
                constants.collect::<Option<_>>().map_or(Answer::Unknown, Answer::Satisfiable)
            }
            _ => return Err(io::Error::other(context.display(reply).to_string())),
        };
        context.raw_send(context.atom("(pop)"))?;
        Ok(answer)
    }
}

fn constant(context: &Context, formula: &Formula, value: SExpr, of: Term) -> Option<Term> {
    let number = |digits: &str, radix| Some(formula.like(of, BigUint::parse_bytes(digits.as_bytes(), radix)?));
    match context.get_atom(value)?.split_at_checked(2)? {
        ("#x", digits) => number(digits, 16),
        ("#b", digits) => number(digits, 2),
        _ => Some(formula.bool(context.get_atom(value)?.parse().ok()?)),
    }
}
