//! The vectors that a machine's registers hold, and what a match of a pattern has to meet where it has some.

use super::{Entry, FormId, Home, Instruction, Modifier, RegClassId, Role, Target};
use crate::ir::Op;
use crate::rewrite::node::{Scalar, Terms, Ty};
use crate::rewrite::rules::{Match, Term};

/// A register holds any power of two of such lanes, from two up, that has at most so many bits. A vector that does
/// not fill it lies in its low bits.
#[derive(Clone, Debug)]
pub(crate) struct Vectors {
    pub reg_class: RegClassId,
    pub elements: Vec<Scalar>,
    pub bits: u32,
}

/// What a constant field of a text stands for.
pub(crate) enum Literal {
    /// With its width.
    Number(u128, u32),
    /// The bytes of a vector that the text takes from memory.
    Pooled(Vec<u8>),
}

impl Target {
    pub(super) fn vector_types(&self) -> impl Iterator<Item = Ty> {
        let scalars = self.vectors.iter().flat_map(|vectors| &vectors.elements).copied().chain([Scalar::BOOL]);
        let types = scalars.flat_map(|scalar| (1..8).map(move |log| Ty { scalar, lanes: 1 << log }));
        types.filter(|&ty| self.forms.keys().any(|form| self.holds(form, ty)))
    }

    /// Whether a value of this type can be in a form.
    pub(crate) fn holds(&self, form: FormId, ty: Ty) -> bool {
        let Home::RegClass(reg_class) = self.forms[form].home else { return !ty.is_vector() };
        let is_for_masks = self.forms[form].mask_bits.is_some();
        if !ty.is_vector() {
            return !is_for_masks && self.reg_classes[reg_class].holds.contains(&ty);
        }
        self.vectors.as_ref().is_some_and(|vectors| {
            let is_element = if is_for_masks { ty.is_mask() } else { vectors.elements.contains(&ty.scalar) };
            vectors.reg_class == reg_class && is_element && self.held_as(form, ty).total_bits() <= vectors.bits
        })
    }

    /// The type whose bits a register has if it holds a value in this form.
    pub(crate) fn held_as(&self, form: FormId, ty: Ty) -> Ty {
        self.forms[form].mask_bits.map_or(ty, |bits| Ty { scalar: Scalar::Int(bits), ..ty })
    }

    /// Whether an instruction is for vectors as wide as those of a match, or for scalars if the match has no others.
    pub(crate) fn suits(&self, instruction: &Instruction, graph: &impl Terms, found: &Match) -> bool {
        let (Entry { pattern, roles, .. }, root) = (&instruction.entry, &instruction.entry.pattern.root);
        let Some(widest) = &instruction.widest else {
            return self.vectors.is_none() || !pattern.has_vectors(graph, found);
        };
        let bits = |term: &Term, form: Option<FormId>| {
            let ty = pattern.type_of(term.ty, graph, found);
            let form = form.or_else(|| if let Role::Form(form) = roles[term.var()?] { Some(form) } else { None });
            if ty.is_vector() { form.map_or(ty, |form| self.held_as(form, ty)).total_bits() } else { 0 }
        };
        let (mut most, mut pending) = (bits(root, instruction.result), smallvec::SmallVec::<[&Term; 8]>::new());
        pending.push(root);
        while let Some(term) = pending.pop() {
            most = most.max(bits(term, None));
            // A shuffle's mask takes no register.
            pending.extend(term.args().iter().take(if term.op() == Some(Op::ShuffleVector) { 2 } else { usize::MAX }));
        }
        widest.contains(&most)
    }
}

impl Entry {
    /// The constant in one of its fields. A vector is all there if the text takes it from memory. If the text prints
    /// it, it has to be the same in every lane that is not poison.
    pub(crate) fn literal(&self, field: usize, graph: &impl Terms, found: &Match) -> Option<Literal> {
        let (pattern, value) = (&self.pattern, field.checked_sub(self.roles.len()).map(|index| &self.values[index]));
        let ty = pattern.type_of(value.map_or_else(|| pattern.vars[field].ty, |value| value.ty), graph, found);
        let lane = |lane| match value {
            Some(value) => pattern.evaluate(value, graph, found, lane),
            None => graph.lane(pattern.class_of(field, found), lane),
        };
        if !pattern.has_vectors(graph, found) {
            return Some(Literal::Number(lane(0)?, ty.bits()));
        }
        let Some(modifier) = self.text.modifiers(field).next() else { return Some(Literal::Number(0, ty.bits())) };
        let defined: Vec<usize> = pattern.defined_lanes(graph, found).collect();
        let first = lane(*defined.first()?)?;
        if !matches!(modifier, Modifier::Pool(_)) {
            let mut others = defined[1..].iter().copied();
            let is_uniform = match value {
                Some(value) => pattern.evaluate_each(value, graph, found, others).all(|own| own == Some(first)),
                None => others.all(|at| lane(at) == Some(first)),
            };
            return is_uniform.then_some(Literal::Number(first, ty.bits()));
        }
        let constants = pattern.vars.iter().filter(|var| var.is_constant).map(|var| var.ty);
        let shapes = constants.chain(pattern.root.walk().map(|term| term.ty));
        let count = shapes.map(|ty| pattern.type_of(ty, graph, found).lanes).find(|&lanes| lanes > 0)?;
        let lanes = (0..count.into()).map(|at| if defined.contains(&at) { lane(at) } else { Some(first) });
        let lanes = lanes.collect::<Option<Vec<u128>>>()?;
        let bytes = lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(ty.bits().div_ceil(8) as usize));
        Some(Literal::Pooled(bytes.collect()))
    }
}
