//! The types at which a rule is proved. A rule may leave several open, and their product is too large to go through, so
//! instances are picked until each width has been seen in each place, and each way in which two widths can relate.

use std::cmp::Ordering;

use crate::ir::{DataLayout, Family, Flags, FloatKind, Op};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{
    KEPT_FLAGS, Purpose, Rule, ScalarVar, Shape, Term, TermKind, TypeVars, is_conversion, is_well_typed,
};

const LANES: [u16; 2] = [2, 3];
/// Those of a rule that is for the vectors of `compile` alone, and of one that casts a mask to an integer or back.
const LEGAL_LANES: [u16; 3] = [2, 4, 8];
const MASK_LANES: [u16; 5] = [2, 4, 8, 16, 32];
/// A tuple in an instance has its number of fields for an index.
const FIELDS: [u8; 3] = [1, 2, 3];
/// The narrowest pointer at which a rule about memory is proved.
const LEAST_ADDRESS: u8 = 8;
/// Vectors are proved once for each shape, at the narrowest widths that are no less than this.
const VECTOR_WIDTH: u32 = 4;
/// The most instances that are looked at. A rule with very many open types gets fewer widths for each.
const MAX_INSTANCES: usize = 100_000;

/// A type for each of a pattern's scalars, and a number of lanes for each of its shapes.
#[derive(Clone)]
pub(super) struct Instance {
    pub scalars: Vec<Scalar>,
    pub lanes: Vec<u16>,
    /// What `same` stands for.
    pub same: Flags,
    pub is_big_endian: bool,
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

    pub fn layout(&self) -> DataLayout {
        let space = |scalar: &Scalar| {
            if let Scalar::Ptr(space @ 1..) = scalar { Some(format!("-p{space}:{space}:8")) } else { None }
        };
        let spaces: String = self.scalars.iter().filter_map(space).collect();
        DataLayout::parse(&format!("{}{spaces}", if self.is_big_endian { "E" } else { "e" }))
            .expect("the layout is well formed")
    }

    /// Whether a term can be made with these types. A conversion between equal ones `may_vanish`, as in a result.
    pub fn fits(&self, term: &Term, may_vanish: bool) -> bool {
        match &term.kind {
            TermKind::Op(op, _, args) if !term.is_constant => {
                let (from, to) = (self.ty(args[0].ty), self.ty(term.ty));
                let is_whole = !matches!(op, Op::Gep | Op::PtrMask) || width(from.scalar) == self.ty(args[1].ty).bits();
                is_whole && is_well_typed(*op, from, to) || may_vanish && from == to && is_conversion(*op)
            }
            TermKind::Int(_) | TermKind::Float(_) if !may_vanish => term.number(self.scalars[term.ty.scalar]).is_some(),
            _ => true,
        }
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
        let is_bool = |term: &Term| pattern.scalars[term.ty.scalar] == ScalarVar::Fixed(Scalar::BOOL);
        let casts_mask = |term: &Term| term.op() == Some(Op::BitCast) && is_bool(&term.args()[0]);
        let is_legalized = self.rule.only == Some(Purpose::Compile) && pattern.shapes.contains(&Shape::Vector);
        let legal = if pattern.root.walk().any(casts_mask) { &MASK_LANES[..] } else { &LEGAL_LANES };
        let shapes = self.shapes.iter().map(|&shape| match pattern.shapes[shape] {
            Shape::Scalar => vec![0],
            Shape::Vector if is_legalized => legal.to_vec(),
            Shape::Open if is_legalized => [&[0], legal].concat(),
            Shape::Vector => LANES.to_vec(),
            Shape::Open => [&[0], &LANES[..]].concat(),
        });
        let shapes = product(shapes, 1000);
        let has = |is_wanted: fn(Op) -> bool| self.rule.terms().filter_map(Term::op).any(is_wanted);
        let orders = if has(Op::takes_state) { vec![false, true] } else { vec![false] };
        // Of the widths that are no whole bytes, one is enough for a rule about memory.
        let odd = widths.iter().copied().find(|&bits| bits > 2 && bits % 8 > 0);
        let is_tried = |bits: &u8| !has(Op::takes_state) || bits.is_multiple_of(8) || Some(*bits) == odd;
        let widths: Vec<_> = widths.iter().copied().filter(is_tried).collect();
        // A pointer's width matters only to what looks at its address. An object needs some room in it.
        let pointers: Vec<_> =
            match has(|op| matches!(op, Op::Gep | Op::PtrMask | Op::PtrToInt | Op::IntToPtr) || op.takes_state()) {
                _ if self.rule.only == Some(Purpose::Compile) => Vec::new(),
                true => {
                    let least = if has(Op::takes_state) { LEAST_ADDRESS } else { 2 };
                    widths.iter().filter(|bits| (least..=64).contains(*bits)).map(|&bits| Scalar::Ptr(bits)).collect()
                }
                false => vec![Scalar::Ptr(0)],
            };
        let room = ((MAX_INSTANCES / shapes.len() / orders.len()) as f64).powf(1.0 / self.scalars.len().max(1) as f64)
            as usize;
        let scalars = self.scalars.iter().map(|&scalar| {
            let kinds: &[_] = match pattern.scalars[scalar] {
                ScalarVar::Open(Family::Float) => &[FloatKind::Half, FloatKind::Float, FloatKind::Double],
                _ => &[FloatKind::Half, FloatKind::Float],
            };
            if pattern.scalars[scalar] == ScalarVar::Open(Family::Tuple) {
                return FIELDS.map(Scalar::Tuple).to_vec();
            }
            let all = widths
                .iter()
                .map(|&bits| Scalar::Int(bits))
                .chain(kinds.iter().map(|&kind| Scalar::Float(kind)))
                .chain(pointers.iter().copied());
            let all: Vec<_> = all.filter(|&own| pattern.scalars[scalar].admits(own)).collect();
            all.iter().copied().step_by(all.len().div_ceil(room.max(1)).max(1)).collect()
        });
        let fixed =
            pattern.scalars.iter().map(|var| if let ScalarVar::Fixed(scalar) = *var { scalar } else { Scalar::Opaque });
        let blank = Instance {
            scalars: fixed.collect(),
            lanes: vec![0; pattern.shapes.len()],
            same: Flags::empty(),
            is_big_endian: false,
        };
        let mut rows = product(scalars, MAX_INSTANCES);
        rows.sort_by_key(|row| row.iter().map(|&scalar| size(scalar).pow(2)).sum::<u32>());
        let instance = |row: &[Scalar], lanes: &[u16]| {
            let mut instance = blank.clone();
            self.scalars.iter().zip(row).for_each(|(&at, &scalar)| instance.scalars[at] = scalar);
            self.shapes.iter().zip(lanes).for_each(|(&at, &lanes)| instance.lanes[at] = lanes);
            for &(shape, how) in &pattern.derived {
                instance.lanes[shape] = how.lanes(instance.lanes[how.source()], |at| instance.scalars[at]);
            }
            instance
        };
        let typed = rows.iter().flat_map(|row| shapes.iter().map(|lanes| instance(row, lanes)));
        typed
            .flat_map(|typed| orders.iter().map(move |&is_big_endian| Instance { is_big_endian, ..typed.clone() }))
            .collect()
    }

    pub fn features(&self, instance: &Instance) -> Vec<Feature> {
        let bits = |at: usize| size(instance.scalars[at]);
        let mut features: Vec<_> = self.scalars.iter().map(|&at| Feature::Type(at, instance.scalars[at])).collect();
        for (index, &a) in self.scalars.iter().enumerate() {
            features.extend(self.scalars[..index].iter().map(|&b| {
                Feature::Relation(a, b, bits(a).cmp(&bits(b)), bits(a).max(bits(b)).cmp(&(2 * bits(a).min(bits(b)))))
            }));
        }
        if self.is_roomy(instance) {
            features.push(Feature::Shapes(instance.lanes.clone()));
        }
        features
    }

    /// Whether none of the open types is tiny.
    pub fn is_roomy(&self, instance: &Instance) -> bool {
        self.scalars.iter().all(|&at| size(instance.scalars[at]) >= VECTOR_WIDTH)
    }

    /// Whether the pattern can occur with these types, and the result be built.
    pub fn is_well_typed(&self, instance: &Instance) -> bool {
        self.rule.pattern.root.walk().all(|term| instance.fits(term, false))
            && self.rule.result.walk().all(|term| instance.fits(term, true))
    }

    /// The open types in the order of the pattern, then the lanes of any vectors, as in `i8/i32` and `i4x2`.
    pub fn label(&self, instance: &Instance) -> String {
        let open = if self.scalars.is_empty() { &[self.rule.pattern.root.ty.scalar] } else { &self.scalars[..] };
        let name = |&at: &usize| match instance.scalars[at] {
            Scalar::Ptr(bits @ 1..) => format!("ptr{bits}"),
            Scalar::Tuple(fields) => format!("tuple{fields}"),
            scalar => scalar.to_string(),
        };
        let types: Vec<_> = open.iter().map(name).collect();
        let flags = instance.same.iter_names().map(|(name, _)| format!(".{}", name.to_lowercase()));
        let setting: String = flags.chain(instance.is_big_endian.then(|| ".big-endian".into())).collect();
        let shapes = self.shapes.iter().filter(|&&at| self.rule.pattern.shapes[at] != Shape::Scalar);
        let lanes: Vec<_> = shapes.map(|&at| instance.lanes[at]).collect();
        let shown = lanes.iter().filter(|_| lanes.iter().any(|&count| count > 0));
        types.join("/") + &shown.map(|count| format!("x{}", count.max(&1))).collect::<String>() + &setting
    }
}

/// The bits of a scalar in an instance. A pointer's address space is its width there, but space 0 has 64 bits.
pub(super) fn width(scalar: Scalar) -> u32 {
    if let Scalar::Ptr(space @ 1..) = scalar { space.into() } else { scalar.bits() }
}

/// What instances are ordered by.
fn size(scalar: Scalar) -> u32 {
    if let Scalar::Tuple(fields) = scalar { VECTOR_WIDTH + u32::from(fields) } else { width(scalar) }
}

/// Each set of flags, but the empty one, that the operations which say `same` can have in common.
pub(super) fn common_flags(rule: &Rule) -> Vec<Flags> {
    let allowed = rule.pattern.root.walk().filter_map(|term| match term.kind {
        TermKind::Op(op, flags, _) if flags.contains(Flags::SAME) => Some(op.allowed_flags()),
        _ => None,
    });
    let allowed = allowed.reduce(|a, b| a & b).unwrap_or_default() & KEPT_FLAGS;
    let sets = product(allowed.iter().map(|flag| vec![Flags::empty(), flag]), usize::MAX).into_iter();
    sets.skip(1)
        .map(Flags::from_iter)
        .filter(|flags| flags.contains(Flags::NUSW) || !flags.contains(Flags::INBOUNDS))
        .collect()
}
