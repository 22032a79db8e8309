//! Looks for inputs and choices of the target that break an obligation whatever the source chooses.
//!
//! Solvers are poor at such alternation over bit-vectors. So this guesses how the source should answer the target's
//! choices, as terms, and learns a new answer from each case that the ones so far do not cover.

use super::abstraction::abstraction;
use super::floats::ANY_NAN;
use super::formula::{Choice, Formula, Head, Reach, Side, Sort, Term};
use super::run::Lane;
use super::solver::{Answer, Solver};
use crate::support::arena::{Map, Set};
use crate::support::diagnostic::Result;

/// How many answers are learnt before the solver gets the quantifier itself.
const MAX_ANSWERS: usize = 10;
/// How many of the target's terms an answer may be taken from.
const MAX_CANDIDATES: usize = 64;

/// One thing that the target must do as the source does.
#[derive(Clone)]
pub(super) struct Obligation {
    /// What is wrong if it does not hold.
    pub complaint: String,
    pub holds: Term,
    /// The source's and the target's lanes that it compares.
    pub compared: Vec<(Lane, Lane)>,
}

pub(super) enum Outcome {
    Holds,
    /// The obligation, and the values that the terms to be shown have.
    Broken(usize, Vec<Term>),
    Undecided,
}

pub(super) struct Problem<'a> {
    pub formula: &'a Formula,
    /// What is true of the inputs.
    pub assumed: Term,
    /// When the source has undefined behaviour, and so allows anything.
    pub excused: Term,
    pub obligations: &'a [Obligation],
    pub shown: &'a [Term],
}

type Answers = Map<Term, Term>;

impl Problem<'_> {
    pub fn solve(&self, solver: &mut Solver) -> Result<Outcome> {
        let f = self.formula;
        // The source may answer each obligation on its own, unless they share a choice that lasts for the run.
        let is_tied = |&index: &usize| {
            let choices = self.choices(Side::Source, &[self.excused, self.obligations[index].holds]);
            choices.iter().any(|(_, choice)| choice.reach == Reach::Run)
        };
        let open = (0..self.obligations.len()).filter(|&index| f.as_bool(self.obligations[index].holds) != Some(true));
        let (tied, apart): (Vec<_>, Vec<_>) = open.partition(is_tied);
        let mut outcome = Outcome::Holds;
        for group in apart.chunks(1).chain([&tied[..]]).filter(|group| !group.is_empty()) {
            match self.solve_group(solver, group)? {
                Outcome::Holds => {}
                Outcome::Undecided if solver.is_spent() => return Ok(Outcome::Undecided),
                Outcome::Undecided => outcome = Outcome::Undecided,
                broken => return Ok(broken),
            }
        }
        Ok(outcome)
    }

    fn choices(&self, side: Side, roots: &[Term]) -> Vec<(Term, Choice)> {
        self.formula.choices(roots).into_iter().filter(|(_, choice)| choice.side == side).collect()
    }

    fn solve_group(&self, solver: &mut Solver, group: &[usize]) -> Result<Outcome> {
        let f = self.formula;
        let holds: Vec<_> = group.iter().map(|&index| self.obligations[index].holds).collect();
        let broken = f.and(f.not(self.excused), f.not(f.all(holds.iter().copied())));
        let choices = self.choices(Side::Source, &[broken]);
        let first = self.first_answers(group);
        let under = |answers: &Answers| f.substitute(&[broken], answers)[0];
        let mut uncovered = f.and(self.assumed, under(&first));
        if f.as_bool(uncovered) == Some(false) {
            return Ok(Outcome::Holds);
        }
        for flips in [false, true].into_iter().filter(|_| choices.iter().any(|choice| *choice.1.origin == *ANY_NAN)) {
            uncovered = f.and(uncovered, under(&self.copying_nans(group, &first, flips)));
        }
        let report = f.substitute(&[&holds[..], self.shown].concat(), &first);
        let outcome = |values: &[Term]| {
            let culprit = values[..holds.len()].iter().position(|&value| f.as_bool(value) == Some(false));
            Outcome::Broken(group[culprit.unwrap_or(0)], values[holds.len()..report.len()].to_vec())
        };
        if let Some(coarse) = abstraction(f, uncovered)
            && let Answer::Unsatisfiable = solver.satisfy(f, coarse, &[])?
        {
            return Ok(Outcome::Holds);
        }
        // Most obligations hold, and the solver is quicker when no values are wanted.
        match solver.satisfy(f, uncovered, &[])? {
            Answer::Unsatisfiable => return Ok(Outcome::Holds),
            Answer::Unknown => return Ok(Outcome::Undecided),
            Answer::Satisfiable(_) => {}
        }
        let (given, candidates) = self.given_terms(broken);
        let wanted = [&report[..], &given, &candidates].concat();
        for _ in 0..MAX_ANSWERS {
            let values = match solver.satisfy(f, uncovered, &wanted)? {
                Answer::Satisfiable(values) if choices.is_empty() => return Ok(outcome(&values)),
                Answer::Satisfiable(values) => values,
                Answer::Unsatisfiable => return Ok(Outcome::Holds),
                Answer::Unknown => return Ok(Outcome::Undecided),
            };
            let case: Answers = wanted.iter().copied().zip(values.iter().copied()).skip(report.len()).collect();
            match self.learn(solver, f.not(under(&case)), &choices, &candidates, &case)? {
                Ok(answers) => uncovered = f.and(uncovered, under(&answers)),
                Err(Answer::Unsatisfiable) => return Ok(outcome(&values)),
                Err(_) => return Ok(Outcome::Undecided),
            }
        }
        let bound: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        Ok(match solver.satisfy_for_all(f, f.and(uncovered, broken), &bound, &report)? {
            Answer::Satisfiable(values) => outcome(&values),
            Answer::Unsatisfiable => Outcome::Holds,
            Answer::Unknown => Outcome::Undecided,
        })
    }

    /// Pairs the source's choices with the target's of the same origin, in order.
    fn first_answers(&self, group: &[usize]) -> Answers {
        let f = self.formula;
        let mut answers = Answers::default();
        let mut pair = |source: &[Term], target: &[Term], value: Option<Term>| {
            let (theirs, mut counts) = (self.choices(Side::Target, target), Map::default());
            for (term, choice) in self.choices(Side::Source, source) {
                let sort = f.sort(term);
                let alike = theirs.iter().filter(|(other, own)| own.origin == choice.origin && f.sort(*other) == sort);
                let count: &mut usize = counts.entry((choice.origin.clone(), sort)).or_default();
                *count += 1;
                let answer = alike.take(*count).last().map(|alike| alike.0).or(choice.fallback);
                let zero = || if sort == Sort::Bool { f.bool(false) } else { f.like(term, 0) };
                answers
                    .entry(term)
                    .or_insert_with(|| answer.or(value.filter(|&value| f.sort(value) == sort)).unwrap_or_else(zero));
            }
        };
        for obligation in group.iter().map(|&index| &self.obligations[index]) {
            for (source, target) in &obligation.compared {
                pair(&[source.bits, source.poison], &[target.bits, target.poison], Some(target.bits));
            }
            pair(&[obligation.holds], &[obligation.holds], None);
            pair(&[self.excused], &[obligation.holds], None);
        }
        answers
    }

    /// Like `answers`, but a NaN in a lane of the source is the target's lane, perhaps with the other sign.
    fn copying_nans(&self, group: &[usize], answers: &Answers, flips: bool) -> Answers {
        let (f, mut answers) = (self.formula, answers.clone());
        for (source, target) in group.iter().flat_map(|&index| &self.obligations[index].compared).rev() {
            let sign = f.signed_min(f.width(target.bits));
            let value = if flips { f.apply("bvxor", &[target.bits, sign]) } else { target.bits };
            let nans =
                self.choices(Side::Source, &[source.bits]).into_iter().filter(|choice| *choice.1.origin == *ANY_NAN);
            answers.extend(nans.filter(|choice| f.sort(choice.0) == f.sort(value)).map(|choice| (choice.0, value)));
        }
        answers
    }

    /// Of the terms that do not depend on the source's choices: the unknowns, and those that may serve as answers.
    fn given_terms(&self, broken: Term) -> (Vec<Term>, Vec<Term>) {
        let f = self.formula;
        let (mut chosen, mut unknowns, mut computed) = (Set::default(), Vec::new(), Vec::new());
        for term in f.closure(&[broken]) {
            let node = f.node(term);
            match node.head {
                Head::Choice(Choice { side: Side::Source, .. }) => _ = chosen.insert(term),
                _ if node.args.iter().any(|arg| chosen.contains(arg)) => _ = chosen.insert(term),
                Head::Choice(_) | Head::Unknown(_) => unknowns.push(term),
                Head::Bits(_) => {}
                _ if matches!(node.sort, Sort::Bits(_)) => computed.push(term),
                _ => {}
            }
        }
        let is_choice = |term: &&Term| f.as_choice(**term).is_some();
        let (choices, inputs): (Vec<Term>, Vec<Term>) = unknowns.iter().partition(is_choice);
        let candidates =
            choices.into_iter().chain(computed.into_iter().rev()).take(MAX_CANDIDATES).chain(inputs).collect();
        (unknowns, candidates)
    }

    /// Finds choices of the source that `cover` one case, and says them in terms that may cover others too.
    fn learn(
        &self,
        solver: &mut Solver,
        cover: Term,
        choices: &[(Term, Choice)],
        candidates: &[Term],
        case: &Answers,
    ) -> Result<Result<Answers, Answer>> {
        let f = self.formula;
        let fitting =
            |term: Term| candidates.iter().copied().filter(move |&candidate| f.sort(candidate) == f.sort(term));
        let alike = |(term, choice): &(Term, Choice)| -> Vec<Term> {
            fitting(*term).filter(|&other| f.as_choice(other).is_some_and(|own| own.origin == choice.origin)).collect()
        };
        let terms: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        let mut refusal = Answer::Unknown;
        // The fewer terms there are to pick from, the likelier that equal values are no accident.
        for breadth in 0..3 {
            let mut offered: Vec<_> = choices.iter().map(alike).collect();
            for (offer, &term) in offered.iter_mut().zip(&terms).filter(|(offer, _)| breadth > 0 || offer.is_empty()) {
                offer.extend(fitting(term));
            }
            let picks = terms.iter().zip(&offered).filter(|(_, offer)| breadth < 2 && !offer.is_empty());
            let picks = f.all(picks.map(|(&term, offer)| f.any(offer.iter().map(|other| f.eq(term, case[other])))));
            match solver.satisfy(f, f.and(cover, picks), &terms)? {
                Answer::Satisfiable(values) => {
                    let general = |(value, offer): (Term, Vec<Term>)| {
                        offer.into_iter().find(|other| case[other] == value).unwrap_or(value)
                    };
                    return Ok(Ok(terms.iter().copied().zip(values.into_iter().zip(offered).map(general)).collect()));
                }
                answer => refusal = answer,
            }
        }
        Ok(Err(refusal))
    }
}
