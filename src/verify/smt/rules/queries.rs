//! What a guard asks of values. The answer is an unknown, and only a yes is assumed to be true.

use super::encode::{Encoding, run};
use super::types::product;
use crate::rewrite::rules::{Query, Term, TermKind};
use crate::verify::smt::formula::{self, Side, Sort};
use crate::verify::smt::run::{Encoded, Lane, Lanes};

/// The most ways to pick a value for each variable of a question that are assumed.
const MOST_CASES: usize = 64;

fn variables(term: &Term) -> Vec<usize> {
    let mut vars: Vec<_> = term.walk().filter(|term| !term.is_constant).filter_map(Term::var).collect();
    vars.sort_unstable();
    vars.dedup();
    vars
}

/// Whether the answer is for one choice of each `undef`, and not for any at each use.
fn ties_choices(term: &Term) -> bool {
    matches!(term.kind, TermKind::Query(Query::Implies | Query::SameIfEqual, _))
}

impl<'a> Encoding<'a> {
    /// Whether a variable's picks are numbered together with those of others: a guard relates just the like ones.
    pub fn is_tied(&self, var: usize) -> bool {
        self.queries.iter().any(|(term, _)| ties_choices(term) && variables(term).contains(&var))
    }

    /// It is poison where the question is ill typed, or has a constant with no value.
    pub fn answer(&mut self, term: &'a Term) -> Encoded<Lane> {
        let f = self.f;
        if !term.walk().all(|term| self.instance.fits(term, true)) {
            return Ok(self.common.poison(&crate::ir::Type::BOOL));
        }
        let index = self.queries.iter().position(|known| std::ptr::eq(known.0, term)).unwrap_or(self.queries.len());
        let bits = f.unknown(&format!("answer {index}"), &[], Sort::Bits(1));
        self.queries.extend((index == self.queries.len()).then_some((term, bits)));
        Ok(Lane { bits, poison: f.not(self.truth(term, &|_| 0)?.1) })
    }

    /// What the answers say. `picks` says how many values each variable has.
    pub fn answers(&mut self, picks: &[usize]) -> Encoded<Vec<formula::Term>> {
        let (f, mut all) = (self.f, Vec::new());
        for (term, answer) in self.queries.clone() {
            let vars = variables(term);
            let cases = match vars.iter().map(|&var| picks[var]).max().filter(|_| ties_choices(term)) {
                Some(count) => (0..count).map(|pick| vars.iter().map(|&var| pick % picks[var]).collect()).collect(),
                None => product(vars.iter().map(|&var| (0..picks[var]).collect()), MOST_CASES),
            };
            let is_said = f.and(f.is(answer, 1), f.all(vars.iter().map(|&var| self.exists(var))));
            for case in cases {
                let pick = |var| vars.iter().position(|&own| own == var).map_or(0, |index| case[index]);
                all.push(f.implies(is_said, self.truth(term, &pick)?.0));
            }
        }
        Ok(all)
    }

    /// When what is asked is so, and when its constants have a value.
    fn truth(&mut self, term: &'a Term, pick: &dyn Fn(usize) -> usize) -> Encoded<(formula::Term, formula::Term)> {
        let TermKind::Query(query, args) = &term.kind else { unreachable!("only questions have answers") };
        let (f, conditions, mut own) = (self.f, self.conditions.len(), run(self.f, self.common.layout, Side::Target));
        let args =
            args.iter().map(|arg| self.side(&mut own, arg, &mut |var| pick(var))).collect::<Encoded<Vec<Lanes>>>()?;
        let is_true = |lane: Lane| f.and(f.not(lane.poison), f.is(lane.bits, 1));
        let is_not_false = |lane: Lane| f.or(lane.poison, f.is(lane.bits, 1));
        let in_lane = |at: usize| {
            let lane = |arg: usize| args[arg][at % args[arg].len()];
            match query {
                Query::Holds => is_not_false(lane(0)),
                Query::Implies => f.implies(is_true(lane(0)), is_not_false(lane(1))),
                Query::Poisons => f.implies(lane(0).poison, lane(1).poison),
                Query::SameIfEqual => {
                    let are_equal =
                        f.all([f.not(lane(0).poison), f.not(lane(1).poison), f.eq(lane(0).bits, lane(1).bits)]);
                    f.implies(are_equal, own.refines(&crate::ir::Type::Void, lane(2), lane(3)))
                }
                Query::NoAlias => {
                    let is_in = |start: usize, other: usize| {
                        self.covers(lane(start).bits, lane(start + 1).bits, lane(other).bits)
                    };
                    f.any([lane(0).poison, lane(2).poison, f.not(f.or(is_in(0, 2), is_in(2, 0)))])
                }
            }
        };
        let holds = f.all((0..args.iter().map(Vec::len).max().unwrap_or(0)).map(in_lane));
        Ok((f.or(own.is_undefined(), holds), f.all(self.conditions.split_off(conditions))))
    }
}
