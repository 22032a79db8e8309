//! Splits a question by the values of the constants that something is shifted or multiplied by.
//!
//! Two ways to write one address are hard to tell equal bit by bit. With numbers for those constants both are linear, and
//! z3 sees it by ordering their terms.

use super::encode::CONSTANT;
use crate::support::arena::Map;
use crate::support::diagnostic::Result;
use crate::verify::smt::formula::{Formula, Head, Term};
use crate::verify::smt::solver::{Answer, Solver};

const MOST_CASES: usize = 64;

/// Whether `claim` can hold. It is unknown if there are too many cases.
pub(super) fn satisfy(solver: &mut Solver, f: &Formula, claim: Term, wanted: &[Term]) -> Result<Answer> {
    let terms = f.closure(&[claim]);
    let mut is_constant = Map::<Term, bool>::default();
    let mut factors = Vec::new();
    for &term in &terms {
        let node = f.node(term);
        let (own, scaling) = match &node.head {
            Head::Unknown(name) => (name.starts_with(CONSTANT), &[][..]),
            Head::Choice(_) => (false, &[][..]),
            Head::Apply("bvmul") => (true, &node.args[..]),
            Head::Apply("bvshl" | "bvlshr" | "bvashr") => (true, &node.args[1..]),
            _ => (true, &[][..]),
        };
        is_constant.insert(term, own && node.args.iter().all(|arg| is_constant[arg]));
        factors.extend(scaling.iter().filter(|&it| !is_constant[&term] && is_constant[it] && f.as_bits(*it).is_none()));
    }
    factors.sort_unstable();
    factors.dedup();

    let mut untried = f.all(conjuncts(f, claim).into_iter().filter(|it| is_constant[it]));
    let mut cases = Vec::new();
    loop {
        let values = match solver.satisfy(f, untried, &factors)? {
            Answer::Satisfiable(values) if cases.len() < MOST_CASES => values,
            Answer::Unsatisfiable => break,
            _ => return Ok(Answer::Unknown),
        };
        let case = f.all(factors.iter().zip(&values).map(|(&factor, &value)| f.eq(factor, value)));
        untried = f.and(untried, f.not(case));
        cases.push((case, values));
    }
    for (case, values) in cases {
        let numbers = factors.iter().copied().zip(values).collect();
        match solver.satisfy(f, f.and(case, linear(f, &terms, numbers)), wanted)? {
            Answer::Unsatisfiable => {}
            other => return Ok(other),
        }
    }
    Ok(Answer::Unsatisfiable)
}

fn conjuncts(f: &Formula, claim: Term) -> Vec<Term> {
    let node = f.node(claim);
    match node.head {
        Head::Apply("and") => node.args.iter().flat_map(|&arg| conjuncts(f, arg)).collect(),
        _ => vec![claim],
    }
}

/// The last of the terms, with those replaced that are in `made`, and a product for each shift to the left by a number.
fn linear(f: &Formula, terms: &[Term], mut made: Map<Term, Term>) -> Term {
    for &term in terms {
        let node = f.node(term);
        let args: Vec<Term> = node.args.iter().map(|arg| made[arg]).collect();
        let amount = (node.head == Head::Apply("bvshl")).then(|| u32::try_from(f.as_bits(args[1])?).ok()).flatten();
        made.entry(term).or_insert_with(|| match amount.filter(|&amount| amount < f.width(term)) {
            Some(amount) => f.apply("bvmul", &[args[0], f.like(term, num_bigint::BigInt::from(1) << amount)]),
            None => f.make(node.head, &args, node.sort),
        });
    }
    made[&terms[terms.len() - 1]]
}
