//! Narrowing: what a rule's variables have to be for another rule to match a part of its result.

use crate::rewrite::rules::{Pattern, Rule, RuleId, RuleSet, Term, TermKind};

/// A variable of the first rule, and the part of the other rule's pattern that it has to be an instance of.
#[derive(Clone, Copy)]
pub(super) struct Graft<'a> {
    pub var: usize,
    pub pattern: &'a Pattern,
    pub term: &'a Term,
}

/// Each way in which a rule could match in the result of `first`, if only some variables were operations.
pub(super) fn overlaps(rules: &RuleSet, first: RuleId) -> Vec<(&Rule, Vec<Graft<'_>>)> {
    let mut found = Vec::new();
    for part in rules.rules[first].result.walk().filter(|part| !part.is_constant) {
        for second in rules
            .rules
            .values()
            .map(|rule| &**rule)
            .filter(|second| !second.explores && second.pattern.root.op() == part.op())
        {
            let ways = unify(part, &second.pattern.root, &second.pattern);
            found.extend(ways.into_iter().filter(|grafts| !grafts.is_empty()).map(|grafts| (second, grafts)));
        }
    }
    found
}

/// Commutative operations could double the ways at each level.
const MOST_WAYS: usize = 8;

/// Compares shapes only. Types, constants and guards are left to the instances that are drawn.
fn unify<'a>(made: &Term, wanted: &'a Term, pattern: &'a Pattern) -> Vec<Vec<Graft<'a>>> {
    match (&made.kind, &wanted.kind) {
        (_, TermKind::Var(_)) if !wanted.is_constant => vec![Vec::new()],
        _ if made.is_constant && wanted.is_constant => vec![Vec::new()],
        _ if made.is_constant => Vec::new(),
        (&TermKind::Var(var), _) => vec![vec![Graft { var, pattern, term: wanted }]],
        (TermKind::Op(op, _, made), TermKind::Op(other, _, wanted)) if op == other => {
            let in_order = |swap: usize| {
                made.iter().enumerate().fold(vec![Vec::new()], |ways, (index, made)| {
                    let more = unify(made, &wanted[if index < 2 { index ^ swap } else { index }], pattern);
                    let joined = ways.iter().flat_map(|way| more.iter().map(move |more| [&way[..], more].concat()));
                    joined.take(MOST_WAYS).collect()
                })
            };
            (0..=usize::from(op.commutes())).flat_map(in_order).collect()
        }
        _ => Vec::new(),
    }
}
