//! States a rule about loops without them, so that it can be proved like any other.
//!
//! In iteration `k`, `addrec(a, s)` is `a + k * s`. `ends(x == n, p)` is its test, and is poison unless what the builder
//! promises of it holds: the test first holds in some iteration `last`, and up to there `p` takes no value twice.

use std::borrow::Cow;

use super::{Rule, ScalarVar, Term, TermKind, TypeVars, Var, Zone};
use crate::ir::{Family, Flags, Op};
use crate::rewrite::node::Scalar;

/// An address of 64 bits is promised to take no value twice only if its step has at most so many. The proof takes the
/// same share of any width.
pub(crate) const STEP_BITS: u32 = 64 / 2 - 64 / 16;

impl Rule {
    pub(crate) fn closed_form(&self) -> Cow<'_, Self> {
        if !self.is_for_loops {
            return Cow::Borrowed(self);
        }
        let mut rule = self.clone();
        let pattern = &mut rule.pattern;
        let recurrences: Vec<&Term> = self.terms().filter(|term| term.op() == Some(Op::AddRec)).collect();
        let mut ty = recurrences.first().map_or(pattern.root.ty, |first| first.ty);
        let boolean = TypeVars { scalar: pattern.scalars.len(), ..ty };
        pattern.scalars.push(ScalarVar::Fixed(Scalar::BOOL));
        // To tell whether a recurrence has wrapped, or to count for two types, takes a wider one.
        let is_plain = |term: &Term| matches!(term.kind, TermKind::Op(_, flags, _) if flags.is_empty());
        if recurrences.iter().any(|term| term.ty.scalar != ty.scalar || !is_plain(term)) {
            ty.scalar = pattern.scalars.len();
            pattern.scalars.push(ScalarVar::Open(Family::Int));
        }
        let mut counter = |name: &str| {
            let span = self.span.clone();
            let (name, role, zone) = (name.into(), None, Zone::Outside);
            pattern.vars.push(Var { name, ty, is_constant: false, role, zone, span: span.clone() });
            Term { kind: TermKind::Var(pattern.vars.len() - 1), ty, is_constant: false, span }
        };
        let now = if recurrences.is_empty() { self.result.clone() } else { counter("the iteration") };
        let last = (self.pattern.root.op() == Some(Op::Ends)).then(|| counter("the last iteration"));
        let closer = Closer { boolean };
        rule.pattern.root = match last {
            Some(last) => closer.exit(&self.pattern.root, &now, &last),
            None => closer.at(&self.pattern.root, &now),
        };
        rule.result = closer.at(&self.result, &now);
        Cow::Owned(rule)
    }
}

fn op<const N: usize>(op: Op, flags: Flags, ty: TypeVars, args: [Term; N]) -> Term {
    let (span, is_constant) = (args[0].span.clone(), args.iter().all(|arg| arg.is_constant));
    Term { kind: TermKind::Op(op, flags, args.into()), ty, is_constant, span }
}

fn plain(name: Op, a: Term, b: Term) -> Term {
    op(name, Flags::empty(), a.ty, [a, b])
}

fn select(condition: Term, then: Term, otherwise: Term) -> Term {
    op(Op::Select, Flags::empty(), then.ty, [condition, then, otherwise])
}

fn like(other: &Term, kind: TermKind) -> Term {
    Term { is_constant: !matches!(kind, TermKind::Poison), kind, ty: other.ty, span: other.span.clone() }
}

struct Closer {
    boolean: TypeVars,
}

impl Closer {
    fn test(&self, name: Op, a: Term, b: Term) -> Term {
        op(name, Flags::empty(), self.boolean, [a, b])
    }

    /// A term's value in iteration `k`.
    fn at(&self, term: &Term, k: &Term) -> Term {
        let TermKind::Op(name, flags, ref args) = term.kind else { return term.clone() };
        let args: Vec<Term> = args.iter().map(|arg| self.at(arg, k)).collect();
        match (name, &args[..]) {
            (Op::Invariant, [value]) => value.clone(),
            (Op::AddRec, [start, step]) => {
                let exact = |(flag, extend)| {
                    let [start, step] = [start, step].map(|it| op(extend, Flags::empty(), k.ty, [it.clone()]));
                    let sum = op(Op::Add, flag, k.ty, [start, op(Op::Mul, flag, k.ty, [k.clone(), step])]);
                    op(Op::Trunc, flag, term.ty, [sum])
                };
                let wrapping = || {
                    let is_wider = k.ty.scalar != term.ty.scalar;
                    let k = if is_wider { op(Op::Trunc, Flags::empty(), term.ty, [k.clone()]) } else { k.clone() };
                    plain(Op::Add, start.clone(), plain(Op::Mul, k, step.clone()))
                };
                let promises = [(Flags::NSW, Op::SExt), (Flags::NUW, Op::ZExt)].into_iter();
                let later = promises.filter(|it| flags.contains(it.0)).map(exact).reduce(|a, b| plain(Op::Or, a, b));
                // The first iteration does not look at the step, which may be poison.
                let is_first = self.test(Op::Eq, k.clone(), like(k, TermKind::Int(0)));
                select(is_first, start.clone(), later.unwrap_or_else(wrapping))
            }
            _ => Term { kind: TermKind::Op(name, flags, args), ..term.clone() },
        }
    }

    fn exit(&self, root: &Term, now: &Term, last: &Term) -> Term {
        let [test, address] = root.args() else { unreachable!("`ends` has two operands") };
        let holds = |k| self.test(Op::Eq, self.at(&test.args()[0], k), self.at(&test.args()[1], k));
        let step = address.args()[1].clone();
        let number = |value: u32| like(&step, TermKind::Int(value.into()));
        let share = |shift| plain(Op::LShr, like(&step, TermKind::Width(step.ty.scalar)), number(shift));
        let bits = plain(Op::Sub, share(1), share(4));
        let is_huge =
            self.test(Op::Ne, plain(Op::LShr, op(Op::Abs, Flags::empty(), step.ty, [step.clone()]), bits), number(0));
        let may_repeat = plain(Op::Or, is_huge, self.test(Op::Eq, step.clone(), number(0)));
        let is_new = plain(Op::Or, may_repeat, self.test(Op::Ne, self.at(address, now), self.at(address, last)));
        let is_unfinished =
            plain(Op::And, is_new, select(holds(now), like(test, TermKind::Int(0)), like(test, TermKind::Int(1))));
        let is_kept =
            plain(Op::And, holds(last), plain(Op::Or, self.test(Op::Eq, now.clone(), last.clone()), is_unfinished));
        select(is_kept, self.at(test, now), like(test, TermKind::Poison))
    }
}
