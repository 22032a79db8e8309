//! The types at which a pattern can occur on its machine, and the ways to fill its operands there.

use std::ops::RangeInclusive;

use super::{AddressRole, AlternativeId, Entry, FormId, Instruction, Operand, Role, Target};
use crate::ir::{Effect, Family, Op};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{ScalarVar, Shape, Term, TermKind, TypeVars, is_well_typed};

/// The most choices of types that are tried for one pattern.
const MAX_TYPINGS: usize = 20_000;

/// An entry with a type for each of its pattern's terms, and an alternative for each of its operands.
#[derive(Clone)]
pub(crate) struct Instance<'a> {
    pub entry: &'a Entry,
    pub scalars: Vec<Scalar>,
    pub lanes: Vec<u16>,
    /// One for each variable.
    pub nested: Vec<Option<Instance<'a>>>,
}

impl Instance<'_> {
    pub fn scalar(&self, term: &Term) -> Scalar {
        self.scalars[term.ty.scalar]
    }

    pub fn ty(&self, ty: TypeVars) -> Ty {
        Ty { scalar: self.scalars[ty.scalar], lanes: self.lanes[ty.shape] }
    }

    pub fn variable(&self, var: usize) -> Ty {
        self.ty(self.entry.pattern.vars[var].ty)
    }

    /// Selection offers no other two accesses to an `also`.
    fn pairs_equal_sizes(&self) -> bool {
        let root = &self.entry.pattern.root;
        let bits = |term: &Term| match term.op()? {
            Op::Load => Some(self.ty(term.ty).total_bits()),
            Op::Store => Some(self.ty(term.args()[1].ty).total_bits()),
            _ => None,
        };
        match (root.op(), root.args()) {
            (Some(Op::Also), [first, second]) => bits(first).zip(bits(second)).is_none_or(|both| both.0 == both.1),
            _ => true,
        }
    }

    /// The bits of the widest vector in a term, which is wanted in this role.
    fn widest(&self, target: &Target, term: &Term, role: Option<Role>) -> u32 {
        let ty = match role.or_else(|| Some(self.entry.roles[term.var()?])) {
            Some(Role::Form(form)) => target.held_as(form, self.ty(term.ty)),
            _ => self.ty(term.ty),
        };
        let args = term.args().iter().take(if term.op() == Some(Op::ShuffleVector) { 2 } else { usize::MAX });
        let as_variable = role.and(term.var()).map(|_| term);
        let inner = args.chain(as_variable).map(|arg| self.widest(target, arg, None));
        inner.fold(if ty.is_vector() { ty.total_bits() } else { 0 }, u32::max)
    }
}

/// Settles the types of a pattern's terms one by one, each after its parent.
struct Typer<'a, 't> {
    target: &'a Target,
    /// With its parent, and its place among that one's operands.
    terms: Vec<(&'a Term, Option<(&'a Term, usize)>)>,
    result: &'t dyn Fn(Ty) -> bool,
    scalars: Vec<Scalar>,
    counts: &'static [u16],
    found: Vec<Instance<'a>>,
}

impl<'a> Typer<'a, '_> {
    fn settle(&mut self, at: usize, instance: &mut Instance<'a>) {
        let Some(&(term, parent)) = self.terms.get(at) else { return self.found.push(instance.clone()) };
        let (pattern, earlier) = (&instance.entry.pattern, || self.terms[..at].iter().map(|it| it.0.ty));
        let scalars: Vec<Scalar> = match pattern.scalars[term.ty.scalar] {
            ScalarVar::Fixed(scalar) => vec![scalar],
            _ if earlier().any(|ty| ty.scalar == term.ty.scalar) => vec![instance.scalar(term)],
            // Lanes that may be of either kind are only moved, so integers stand for floats.
            ScalarVar::Open(Family::Any) if self.counts.len() > 1 => {
                self.scalars.iter().copied().filter(|scalar| matches!(scalar, Scalar::Int(_))).collect()
            }
            open => self.scalars.iter().copied().filter(|&scalar| open.admits(scalar)).collect(),
        };
        let counts = match pattern.shapes[term.ty.shape] {
            _ if earlier().any(|ty| ty.shape == term.ty.shape) => vec![instance.lanes[term.ty.shape]],
            Shape::Scalar => vec![0],
            Shape::Vector => self.counts[1..].to_vec(),
            Shape::Open => self.counts.to_vec(),
        };
        for (scalar, &count) in scalars.into_iter().flat_map(|scalar| counts.iter().map(move |count| (scalar, count))) {
            (instance.scalars[term.ty.scalar], instance.lanes[term.ty.shape]) = (scalar, count);
            if self.found.len() < MAX_TYPINGS && self.fits(instance, term, parent) {
                self.settle(at + 1, instance);
            }
        }
    }

    fn fits(&self, instance: &Instance<'_>, term: &Term, parent: Option<(&Term, usize)>) -> bool {
        let (target, ty) = (self.target, instance.ty(term.ty));
        let word = Ty::scalar(target.word());
        let suits_parent = match parent.map(|(parent, index)| (parent.op(), index, instance.ty(parent.ty))) {
            None => (self.result)(ty),
            // Legalization leaves no shuffle that changes the number of lanes.
            Some((Some(Op::ShuffleVector), index, result)) if index == 2 || ty != result => return index == 2,
            Some((Some(Op::ExtractElement), 1, _) | (Some(Op::InsertElement), 2, _)) => ty.scalar == Scalar::Int(32),
            Some((Some(Op::Also | Op::Branch | Op::Input | Op::Output), ..)) => true,
            Some((Some(op), 0, _)) if op.effect() == Effect::Ordered => ty == word,
            Some((Some(op), 0, result)) => is_well_typed(op, ty, result),
            _ => true,
        };
        let is_held = match ty.is_vector() {
            true => target.repertoire.vectors.contains(&ty),
            false => ty == Ty::OPAQUE || target.reg_class_for(ty).is_some(),
        };
        let has_home = match term.kind {
            TermKind::Int(_) | TermKind::Float(_) => term.number(ty.scalar).is_some(),
            TermKind::Var(var) => match instance.entry.roles[var] {
                Role::Form(form) if target.reg_class_of(form).is_some() => target.holds(form, ty),
                Role::Form(form) if target.is_in_flags(form) => ty == Ty::scalar(Scalar::BOOL),
                Role::Form(_) => !ty.is_vector(),
                Role::Address(_) => ty == word,
                Role::Constant | Role::Operand(_) => true,
            },
            TermKind::Op(Op::Load, ..) => !ty.is_mask(),
            _ => true,
        };
        suits_parent && is_held && has_home
    }
}

impl Target {
    /// The entry at each choice of scalar types that the machine has, with its operands left open.
    pub(crate) fn typings<'a>(&'a self, entry: &'a Entry) -> Vec<Instance<'a>> {
        self.typed(entry, false, &|_| true)
    }

    fn typed<'a>(&'a self, entry: &'a Entry, has_vectors: bool, result: &dyn Fn(Ty) -> bool) -> Vec<Instance<'a>> {
        let pattern = &entry.pattern;
        let mut terms = vec![(&pattern.root, None)];
        for at in 0.. {
            let Some(&(parent, _)) = terms.get(at) else { break };
            terms.extend(parent.args().iter().enumerate().map(|(index, arg)| (arg, Some((parent, index)))));
        }
        let held = self.reg_classes.values().flat_map(|reg_class| &reg_class.holds);
        let mut scalars: Vec<Scalar> = held.map(|ty| ty.scalar).collect();
        scalars.sort_unstable();
        scalars.dedup();
        let counts: &[u16] = if has_vectors { &[0, 2, 4, 8, 16, 32, 64] } else { &[0] };
        let mut typer = Typer { target: self, terms, result, scalars, counts, found: Vec::new() };
        let fixed = |var: &ScalarVar| if let ScalarVar::Fixed(scalar) = *var { scalar } else { Scalar::Opaque };
        let (scalars, lanes) = (pattern.scalars.iter().map(fixed).collect(), vec![0; pattern.shapes.len()]);
        typer.settle(0, &mut Instance { entry, scalars, lanes, nested: vec![None; entry.roles.len()] });
        typer.found
    }

    /// Up to `limit` of an instruction's instances, with every operand filled in.
    pub(crate) fn instances<'a>(&'a self, instruction: &'a Instruction, limit: usize) -> Vec<Instance<'a>> {
        let (entry, widest) = (&instruction.entry, instruction.widest.as_ref());
        let is_pair = entry.pattern.root.op() == Some(Op::Also);
        let gives = |ty: Ty| {
            is_pair || instruction.result.is_none_or(|form| self.glue_of(form).is_some() || self.holds(form, ty))
        };
        let suits = |typing: &Instance<'_>| {
            let bits = typing.widest(self, &entry.pattern.root, instruction.result.map(Role::Form));
            widest.is_none_or(|widest: &RangeInclusive<u32>| widest.contains(&bits)) && typing.pairs_equal_sizes()
        };
        let typings = self.typed(entry, widest.is_some(), &gives).into_iter().filter(suits);
        typings.flat_map(|typing| self.filled(typing, widest.is_some(), limit)).take(limit).collect()
    }

    fn filled<'a>(&'a self, typing: Instance<'a>, has_vectors: bool, limit: usize) -> Vec<Instance<'a>> {
        let mut filled = vec![typing.clone()];
        for (var, &role) in typing.entry.roles.iter().enumerate() {
            let Role::Operand(operand) = role else { continue };
            let (operand, ty) = (&self.operands[operand], typing.variable(var));
            // The loads and stores of scalars try all of an addressing mode. What a vector is cast from makes no difference.
            let most = if has_vectors && self.is_address(operand) { 1 } else { usize::MAX };
            let sources = |id: AlternativeId| {
                if has_vectors && self.alternatives[id].pattern.root.op() == Some(Op::BitCast) { 1 } else { usize::MAX }
            };
            let typings = operand.alternatives.iter().take(most).flat_map(|&id| {
                self.typed(&self.alternatives[id], has_vectors, &|own| own == ty).into_iter().take(sources(id))
            });
            let ways: Vec<_> = typings.flat_map(|typing| self.filled(typing, has_vectors, limit)).take(limit).collect();
            let with = |instance: &Instance<'a>, way: &Instance<'a>| {
                let mut instance = instance.clone();
                instance.nested[var] = Some(way.clone());
                instance
            };
            filled =
                filled.iter().flat_map(|instance| ways.iter().map(|way| with(instance, way))).take(limit).collect();
        }
        filled
    }

    /// Whether the semantics have single flags for a form's glue.
    fn is_in_flags(&self, form: FormId) -> bool {
        self.semantics.glued.iter().any(|part| Some(part.1) == self.glue_of(form))
    }

    fn is_address(&self, operand: &Operand) -> bool {
        operand.alternatives.iter().any(|&id| self.alternatives[id].roles.contains(&Role::Address(AddressRole::Slot)))
    }
}
