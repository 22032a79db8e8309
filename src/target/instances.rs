//! The types at which a pattern can occur on its machine, and the ways to fill its operands there.

use super::{Entry, Role, Target};
use crate::ir::{Effect, Op};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{ScalarVar, Term, TermKind, is_well_typed};

/// The most choices of types that are tried for one pattern.
const MAX_TYPINGS: usize = 20_000;

/// An entry with a type for each of its pattern's scalars, and an alternative for each of its operands.
#[derive(Clone)]
pub(crate) struct Instance<'a> {
    pub entry: &'a Entry,
    pub scalars: Vec<Scalar>,
    /// One for each variable.
    pub nested: Vec<Option<Instance<'a>>>,
}

impl Instance<'_> {
    pub fn scalar(&self, term: &Term) -> Scalar {
        self.scalars[term.ty.scalar]
    }

    pub fn variable(&self, var: usize) -> Scalar {
        self.scalars[self.entry.pattern.vars[var].ty.scalar]
    }

    fn is_well_typed(&self, target: &Target) -> bool {
        let fits = |term: &Term| match &term.kind {
            _ if self.scalar(term) != Scalar::Opaque
                && target.reg_class_for(Ty::scalar(self.scalar(term))).is_none() =>
            {
                false
            }
            TermKind::Op(op, _, args) if op.effect() == Effect::Ordered => {
                let takes_address = !matches!(op, Op::Also | Op::Branch | Op::Input | Op::Output);
                args.first().is_none_or(|first| !takes_address || self.scalar(first) == target.word())
            }
            TermKind::Op(op, _, args) => {
                is_well_typed(*op, Ty::scalar(self.scalar(&args[0])), Ty::scalar(self.scalar(term)))
            }
            TermKind::Int(_) | TermKind::Float(_) => term.number(self.scalar(term)).is_some(),
            _ => true,
        };
        let has_home = |(var, &role): (usize, &Role)| match role {
            Role::Form(form) => target
                .reg_class_of(form)
                .is_none_or(|reg_class| target.reg_classes[reg_class].holds.contains(&Ty::scalar(self.variable(var)))),
            Role::Address(_) => self.variable(var) == target.word(),
            Role::Constant | Role::Operand(_) => true,
        };
        self.entry.pattern.root.walk().all(fits) && self.entry.roles.iter().enumerate().all(has_home)
    }
}

impl Target {
    /// The entry at each choice of types that the machine has, with its operands left open.
    pub(crate) fn typings<'a>(&self, entry: &'a Entry, result: Option<Scalar>) -> Vec<Instance<'a>> {
        let pattern = &entry.pattern;
        let fixed = |var: &ScalarVar| if let ScalarVar::Fixed(scalar) = *var { scalar } else { Scalar::Opaque };
        let mut typings = vec![pattern.scalars.iter().map(fixed).collect::<Vec<_>>()];
        let mut open: Vec<usize> = pattern.root.walk().map(|term| term.ty.scalar).collect();
        open.sort_unstable();
        open.dedup();
        let mut held: Vec<Scalar> =
            self.reg_classes.values().flat_map(|reg_class| reg_class.holds.iter().map(|ty| ty.scalar)).collect();
        held.sort_unstable();
        held.dedup();
        for at in open.into_iter().filter(|&at| matches!(pattern.scalars[at], ScalarVar::Open(_))) {
            let choices = || held.iter().filter(|&&scalar| pattern.scalars[at].admits(scalar));
            let chosen = |typing: &[Scalar], scalar| [&typing[..at], &[scalar], &typing[at + 1..]].concat();
            let longer = typings.iter().flat_map(|typing| choices().map(|&scalar| chosen(typing, scalar)));
            typings = longer.take(MAX_TYPINGS).collect();
        }
        let instances =
            typings.into_iter().map(|scalars| Instance { entry, scalars, nested: vec![None; entry.roles.len()] });
        let gives = |instance: &Instance<'_>| result.is_none_or(|result| instance.scalar(&pattern.root) == result);
        instances.filter(|instance| gives(instance) && instance.is_well_typed(self)).collect()
    }

    /// Up to `limit` of the entry's instances, with every operand filled in.
    pub(crate) fn instances<'a>(&'a self, entry: &'a Entry, result: Option<Scalar>, limit: usize) -> Vec<Instance<'a>> {
        let fill = |typing: Instance<'a>| {
            let mut filled = vec![typing.clone()];
            for (var, &role) in entry.roles.iter().enumerate() {
                let Role::Operand(operand) = role else { continue };
                let ways = self.operands[operand].alternatives.iter().flat_map(|&alternative| {
                    self.instances(&self.alternatives[alternative], Some(typing.variable(var)), limit)
                });
                let ways: Vec<_> = ways.take(limit).collect();
                let with = |instance: &Instance<'a>, way: &Instance<'a>| {
                    let mut instance = instance.clone();
                    instance.nested[var] = Some(way.clone());
                    instance
                };
                filled =
                    filled.iter().flat_map(|instance| ways.iter().map(|way| with(instance, way))).take(limit).collect();
            }
            filled
        };
        self.typings(entry, result).into_iter().flat_map(fill).take(limit).collect()
    }
}
