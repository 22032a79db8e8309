//! Finds rules that another makes needless. It compares their text, up to names and the order of commutative operands.

use crate::ir::Family;
use crate::rewrite::rules::{Rule, ScalarVar, Shape, Term, TermKind};
use crate::support::arena::Map;

/// How many pairs of terms are compared for one pair of rules.
const FUEL: u32 = 10_000;

/// Whether `general` applies wherever `special` does, gives the same result, and claims as much.
pub(super) fn subsumes(general: &Rule, special: &Rule) -> bool {
    let is_as_strong = general.only.is_none_or(|only| special.only == Some(only))
        && (special.explores || !general.explores)
        && (special.lowers || !general.lowers)
        && (special.is_for_input || !general.is_for_input)
        && (general.is_equality || !special.is_equality);
    let pending = vec![(&general.result, &special.result, false), (&general.pattern.root, &special.pattern.root, true)];
    is_as_strong && Comparison { general, special, fuel: FUEL }.matches(pending, Bindings::default(), 0)
}

/// What the general rule's variables, scalars and shapes stand for in the special one.
#[derive(Clone, Default)]
struct Bindings<'a> {
    vars: Map<usize, &'a Term>,
    scalars: Map<usize, usize>,
    shapes: Map<usize, usize>,
}

struct Comparison<'a> {
    general: &'a Rule,
    special: &'a Rule,
    fuel: u32,
}

/// A general term, a special one, and whether they are in the patterns.
type Pair<'a> = (&'a Term, &'a Term, bool);

fn is_same(a: &Term, b: &Term) -> bool {
    let heads = match (&a.kind, &b.kind) {
        (TermKind::Var(a), TermKind::Var(b)) => a == b,
        (TermKind::Op(a, own, _), TermKind::Op(b, other, _)) => (a, own) == (b, other),
        _ => is_same_literal(a, b),
    };
    heads && a.ty.scalar == b.ty.scalar && a.args().iter().zip(b.args()).all(|(a, b)| is_same(a, b))
}

fn is_same_literal(a: &Term, b: &Term) -> bool {
    match (&a.kind, &b.kind) {
        (TermKind::Int(a), TermKind::Int(b)) => a == b,
        (TermKind::Float(a), TermKind::Float(b)) => a.to_bits() == b.to_bits(),
        (TermKind::Query(a, _), TermKind::Query(b, _)) => a == b,
        (TermKind::Poison, TermKind::Poison)
        | (TermKind::Undef, TermKind::Undef)
        | (TermKind::Reciprocal(_), TermKind::Reciprocal(_)) => true,
        _ => false,
    }
}

impl<'a> Comparison<'a> {
    /// Matches the pending pairs, and then each general guard from `guard` on with some special one.
    fn matches(&mut self, mut pending: Vec<Pair<'a>>, mut bindings: Bindings<'a>, guard: usize) -> bool {
        while let Some((general, special, in_pattern)) = pending.pop() {
            self.fuel = self.fuel.saturating_sub(1);
            if self.fuel == 0 || !self.heads_match(general, special, in_pattern, &mut bindings) {
                return false;
            }
            let pairs =
                |specials: Vec<&'a Term>| general.args().iter().zip(specials).map(move |(a, b)| (a, b, in_pattern));
            let mut specials: Vec<_> = special.args().iter().collect();
            if general.op().is_some_and(|op| op.commutes()) {
                if self.matches(
                    pending.iter().copied().chain(pairs(specials.clone())).collect(),
                    bindings.clone(),
                    guard,
                ) {
                    return true;
                }
                specials.swap(0, 1);
            }
            pending.extend(pairs(specials));
        }
        let Some(wanted) = self.general.pattern.guards.get(guard) else { return true };
        self.special
            .pattern
            .guards
            .iter()
            .any(|own| self.matches(vec![(wanted, own, false)], bindings.clone(), guard + 1))
    }

    fn heads_match(&self, general: &Term, special: &'a Term, in_pattern: bool, bindings: &mut Bindings<'a>) -> bool {
        let heads = match (&general.kind, &special.kind) {
            (&TermKind::Var(var), _) => {
                (special.is_constant || !general.is_constant)
                    && is_same(bindings.vars.entry(var).or_insert(special), special)
            }
            (TermKind::Op(a, own, _), TermKind::Op(b, other, _)) => {
                // A match that passes over a flag gives only a refinement.
                a == b && (own == other || in_pattern && other.contains(*own) && !self.special.is_equality)
            }
            (TermKind::Fact(a, own), TermKind::Fact(b, other)) => {
                a == b
                    && matches!(bindings.vars.get(own).map(|term| &term.kind), Some(TermKind::Var(var)) if var == other)
            }
            (&TermKind::Width(a), &TermKind::Width(b)) => self.scalars_match(a, b, bindings),
            (TermKind::Lanes(a), TermKind::Lanes(b)) => bindings.shapes.get(a) == Some(b),
            _ => is_same_literal(general, special),
        };
        let (own, other) = (general.ty.shape, special.ty.shape);
        let shape = self.general.pattern.shapes[own];
        let is_same_shape = shape == self.special.pattern.shapes[other];
        let shapes_match = match in_pattern {
            true => (shape == Shape::Open || is_same_shape) && *bindings.shapes.entry(own).or_insert(other) == other,
            // A shape that the pattern leaves unsettled is a vector only if it says so.
            false => is_same_shape || bindings.shapes.contains_key(&own),
        };
        heads && shapes_match && self.scalars_match(general.ty.scalar, special.ty.scalar, bindings)
    }

    fn scalars_match(&self, general: usize, special: usize, bindings: &mut Bindings<'_>) -> bool {
        let scalars = &self.special.pattern.scalars;
        let bound = *bindings.scalars.entry(general).or_insert(special);
        match (self.general.pattern.scalars[general], scalars[special]) {
            (own, fixed @ ScalarVar::Fixed(scalar)) => own.admits(scalar) && scalars[bound] == fixed,
            (ScalarVar::Open(own), ScalarVar::Open(other)) => {
                let includes = matches!((own, other), (Family::Any, _) | (Family::IntOrPtr, Family::Int | Family::Ptr));
                bound == special && (own == other || includes)
            }
            _ => false,
        }
    }
}
