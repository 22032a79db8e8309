//! The types at which a rule is proved. A rule may leave several open, and their product is too large to go through, so
//! instances are picked until each width has been seen in each place, and each way in which two widths can relate.

use std::cmp::Ordering;

use crate::ir::{Family, FloatKind, Op, Signature};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{Purpose, Rule, ScalarVar, Shape, Term, TermKind, TypeVars, is_well_typed};

const LANES: [u16; 2] = [2, 3];
/// Vectors are proved once for each shape, at the narrowest widths that are no less than this.
const VECTOR_WIDTH: u32 = 4;
/// The most instances that are looked at. A rule with very many open types gets fewer widths for each.
const MAX_INSTANCES: usize = 100_000;

/// A type for each of a pattern's scalars, and a number of lanes for each of its shapes.
#[derive(Clone)]
pub(super) struct Instance {
    pub scalars: Vec<Scalar>,
    pub lanes: Vec<u16>,
}

/// What an instance adds to a proof.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Feature {
    Type(usize, Scalar),
    /// How two widths compare, and how the greater does with twice the lesser.
    Relation(usize, usize, Ordering, Ordering),
    Shapes(Vec<u16>),
}

pub(super) struct Instances<'a> {
    rule: &'a Rule,
    /// The scalars and the shapes that a match settles.
    scalars: Vec<usize>,
    shapes: Vec<usize>,
}

impl Instance {
    pub fn ty(&self, ty: TypeVars) -> Ty {
        Ty { scalar: self.scalars[ty.scalar], lanes: self.lanes[ty.shape] }
    }
}

/// Each way to pick one item from each list, up to a limit.
pub(super) fn product<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>, limit: usize) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |item| [&row[..], std::slice::from_ref(item)].concat()))
            .take(limit)
            .collect()
    })
}

impl<'a> Instances<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let (mut scalars, mut shapes) = (Vec::new(), Vec::new());
        for TypeVars { scalar, shape } in rule.pattern.root.walk().map(|term| term.ty) {
            if matches!(rule.pattern.scalars[scalar], ScalarVar::Open(_)) && !scalars.contains(&scalar) {
                scalars.push(scalar);
            }
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
        }
        Self { rule, scalars, shapes }
    }

    /// The instances with these integer widths, the smallest first. Not all are well typed.
    pub fn all(&self, widths: &[u8]) -> Vec<Instance> {
        let pattern = &self.rule.pattern;
        let shapes = self.shapes.iter().map(|&shape| match pattern.shapes[shape] {
            Shape::Scalar => vec![0],
            Shape::Vector => LANES.to_vec(),
            Shape::Open => [&[0], &LANES[..]].concat(),
        });
        let shapes = product(shapes, 1000);
        let room = ((MAX_INSTANCES / shapes.len()) as f64).powf(1.0 / self.scalars.len().max(1) as f64) as usize;
        let scalars = self.scalars.iter().map(|&scalar| {
            let kinds: &[_] = match pattern.scalars[scalar] {
                ScalarVar::Open(Family::Float) => &[FloatKind::Half, FloatKind::Float, FloatKind::Double],
                _ => &[FloatKind::Half, FloatKind::Float],
            };
            // Legalization leaves no pointers.
            let pointer = (self.rule.only != Some(Purpose::Compile)).then_some(Scalar::Ptr(0));
            let all = widths
                .iter()
                .map(|&bits| Scalar::Int(bits))
                .chain(kinds.iter().map(|&kind| Scalar::Float(kind)))
                .chain(pointer);
            let all: Vec<_> = all.filter(|&own| pattern.scalars[scalar].admits(own)).collect();
            all.iter().copied().step_by(all.len().div_ceil(room.max(1)).max(1)).collect()
        });
        let fixed =
            pattern.scalars.iter().map(|var| if let ScalarVar::Fixed(scalar) = *var { scalar } else { Scalar::Opaque });
        let blank = Instance { scalars: fixed.collect(), lanes: vec![0; pattern.shapes.len()] };
        let mut rows = product(scalars, MAX_INSTANCES);
        rows.sort_by_key(|row| row.iter().map(|scalar| scalar.bits().pow(2)).sum::<u32>());
        let instance = |row: &[Scalar], lanes: &[u16]| {
            let mut instance = blank.clone();
            self.scalars.iter().zip(row).for_each(|(&at, &scalar)| instance.scalars[at] = scalar);
            self.shapes.iter().zip(lanes).for_each(|(&at, &lanes)| instance.lanes[at] = lanes);
            instance
        };
        rows.iter().flat_map(|row| shapes.iter().map(|lanes| instance(row, lanes))).collect()
    }

    pub fn features(&self, instance: &Instance) -> Vec<Feature> {
        let bits = |at: usize| instance.scalars[at].bits();
        let mut features: Vec<_> = self.scalars.iter().map(|&at| Feature::Type(at, instance.scalars[at])).collect();
        for (index, &a) in self.scalars.iter().enumerate() {
            features.extend(self.scalars[..index].iter().map(|&b| {
                Feature::Relation(a, b, bits(a).cmp(&bits(b)), bits(a).max(bits(b)).cmp(&(2 * bits(a).min(bits(b)))))
            }));
        }
        if self.scalars.iter().all(|&at| bits(at) >= VECTOR_WIDTH) {
            features.push(Feature::Shapes(instance.lanes.clone()));
        }
        features
    }

    /// Whether the pattern can occur with these types, and the result be built.
    pub fn is_well_typed(&self, instance: &Instance) -> bool {
        let fits = |term: &Term, may_vanish: bool| match &term.kind {
            TermKind::Op(op, _, args) if !term.is_constant => {
                let (from, to) = (instance.ty(args[0].ty), instance.ty(term.ty));
                is_well_typed(*op, from, to) || may_vanish && from == to && is_conversion(*op)
            }
            TermKind::Int(_) | TermKind::Float(_) if !may_vanish => {
                term.number(instance.scalars[term.ty.scalar]).is_some()
            }
            _ => true,
        };
        self.rule.pattern.root.walk().all(|term| fits(term, false))
            && self.rule.result.walk().all(|term| fits(term, true))
    }

    /// The open types in the order of the pattern, then the lanes of any vectors, as in `i8/i32` and `i4x2`.
    pub fn label(&self, instance: &Instance) -> String {
        let open = if self.scalars.is_empty() { &[self.rule.pattern.root.ty.scalar] } else { &self.scalars[..] };
        let types: Vec<_> = open.iter().map(|&at| instance.scalars[at].to_string()).collect();
        let shapes = self.shapes.iter().filter(|&&at| self.rule.pattern.shapes[at] != Shape::Scalar);
        let lanes: Vec<_> = shapes.map(|&at| instance.lanes[at]).collect();
        let shown = lanes.iter().filter(|_| lanes.iter().any(|&count| count > 0));
        types.join("/") + &shown.map(|count| format!("x{}", count.max(&1))).collect::<String>()
    }
}

/// Between equal types, a result leaves such an operation out.
pub(super) fn is_conversion(op: Op) -> bool {
    op == Op::BitCast || matches!(op.signature(), Signature::Convert(..))
}
