//! The memory that a text may read: what its pattern loads, its constants, and its spill slots.
//!
//! Each of these is a value of its own. An address that the text computes is first shown to be one of theirs, so that
//! the two sides load the very same term, whichever way the address is written.

use std::cell::RefCell;

use crate::support::arena::{Map, Set};
use crate::support::diagnostic::Error;
use crate::verify::smt::formula::{Formula, Head, Term};
use crate::verify::smt::solver::{Answer, Solver};

#[derive(Clone, Copy)]
pub(super) struct Region {
    pub address: Term,
    pub bits: Term,
}

/// Questions about addresses, which many instructions have in common.
pub(super) struct Lemmas {
    solver: Solver,
    answers: Map<Term, bool>,
    pub error: Option<Error>,
}

impl Lemmas {
    pub fn new() -> RefCell<Self> {
        RefCell::new(Self { solver: Solver::new(), answers: Map::default(), error: None })
    }

    /// Whether two addresses are sure to be equal, given those of the assumptions that speak of their variables.
    pub fn are_equal(&mut self, f: &Formula, assumed: &[Term], a: Term, b: Term) -> bool {
        let variables = |terms: &[Term]| {
            f.closure(terms)
                .into_iter()
                .filter(|&term| matches!(f.node(term).head, Head::Unknown(_)))
                .collect::<Set<_>>()
        };
        if a == b {
            return true;
        }
        let own = variables(&[a, b]);
        let relevant = assumed.iter().copied().filter(|&it| variables(&[it]).is_subset(&own));
        let differ = f.and(f.all(relevant), f.ne(a, b));
        *self.answers.entry(differ).or_insert_with(|| {
            let answer = super::satisfy(&mut self.solver, f, differ, &[]).map_err(|error| self.error = Some(error));
            matches!(answer, Ok(Answer::Unsatisfiable))
        })
    }
}

impl Region {
    /// Each byte, with its address.
    pub fn bytes(self, f: &Formula) -> impl Iterator<Item = Self> {
        let bits = f.resize(self.bits, f.width(self.bits).next_multiple_of(8), false);
        (0..f.width(bits) / 8)
            .map(move |at| Self { address: displaced(f, self.address, at), bits: f.extract(bits, 8 * at, 8) })
    }
}

pub(super) fn displaced(f: &Formula, address: Term, offset: u32) -> Term {
    f.apply("bvadd", &[address, f.like(address, offset)])
}

/// The byte at an address, where later regions hide earlier ones, and whether any of them has it.
pub(super) fn byte_at(f: &Formula, regions: &[Region], address: Term) -> (Term, Term) {
    regions.iter().flat_map(|region| region.bytes(f)).fold((f.number(8, 0), f.bool(false)), |(other, is_held), byte| {
        let is_here = f.eq(byte.address, address);
        (f.ite(is_here, byte.bits, other), f.or(is_here, is_held))
    })
}
