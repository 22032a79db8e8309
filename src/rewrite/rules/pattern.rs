//! Patterns, and the terms over their variables, with names and types resolved.

use super::matcher::Program;
use crate::ir::{Family, Flags, Op};
use crate::rewrite::node::Scalar;
use crate::support::diagnostic::Span;

/// What a rule or an instruction matches. It is generic over the types that it leaves open.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// Made of operations, variables, numbers and `poison`. A computed constant in it has become a variable and a guard.
    pub root: Term,
    /// Constant terms of type `i1`, which must all be true. One that is poison is not.
    pub guards: Vec<Term>,
    pub vars: Vec<Var>,
    pub scalars: Vec<ScalarVar>,
    pub shapes: Vec<Shape>,
    /// The shapes that no match binds but that follow from another, each after the one that it follows from.
    pub derived: Vec<(usize, Derivation)>,
    /// No operation in it mixes lanes, so what holds of scalars holds of constants whose lanes differ. In a
    /// description, only the guards and values count.
    pub is_lanewise: bool,
    /// It is a description's. Its constants may have lanes that differ or are poison, and guards pass over the latter.
    pub is_described: bool,
    pub(super) program: Program,
}

#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub name: String,
    pub ty: TypeVars,
    /// A name that starts with a capital matches constants only.
    pub is_constant: bool,
    /// In a description, the form or operand that the variable is annotated with.
    pub role: Option<String>,
    pub zone: Zone,
    pub span: Span,
}

/// Where a term is, with respect to a rule's phis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    Outside,
    /// In a phi's first operand, which is for one edge, or in its second, which is for each of the others.
    FirstEdge,
    OtherEdges,
    /// A variable that is in several of these has to be available before the phi's basic block.
    Several,
}

/// Indices into a pattern's `scalars` and `shapes`. Terms that must agree have the same index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeVars {
    pub scalar: usize,
    pub shape: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarVar {
    Fixed(Scalar),
    Open(Family),
}

impl ScalarVar {
    pub fn admits(self, scalar: Scalar) -> bool {
        match (self, scalar) {
            (Self::Fixed(fixed), _) => fixed == scalar,
            (Self::Open(family), Scalar::Int(_)) => matches!(family, Family::Int | Family::IntOrPtr | Family::Any),
            (Self::Open(family), Scalar::Ptr(_)) => matches!(family, Family::Ptr | Family::IntOrPtr | Family::Any),
            (Self::Open(family), Scalar::Float(_)) => matches!(family, Family::Float | Family::Any),
            (Self::Open(family), Scalar::Tuple(_)) => matches!(family, Family::Tuple | Family::Any),
            (Self::Open(_), Scalar::Memory | Scalar::Opaque) => false,
        }
    }
}

/// What is settled about a number of lanes. One that the match does not bind is a scalar's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Open,
    Scalar,
    Vector,
}

/// How one number of lanes follows from another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Derivation {
    Half(usize),
    Twice(usize),
    /// As many of the scalar with this index as have the bits of that type.
    Recast(TypeVars, usize),
}

impl Derivation {
    pub fn source(self) -> usize {
        match self {
            Self::Half(shape) | Self::Twice(shape) | Self::Recast(TypeVars { shape, .. }, _) => shape,
        }
    }

    /// From the lanes of its source.
    pub fn lanes(self, source: u16, scalar: impl Fn(usize) -> Scalar) -> u16 {
        match self {
            Self::Half(_) => source / 2,
            Self::Twice(_) => source.saturating_mul(2),
            Self::Recast(from, to) => {
                u16::try_from(u32::from(source.max(1)) * scalar(from.scalar).bits() / scalar(to).bits()).unwrap_or(0)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub kind: TermKind,
    pub ty: TypeVars,
    /// It is computed when the pattern matches, one lane at a time, and adds no operation to the program.
    pub is_constant: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum TermKind {
    Var(usize),
    /// It has no value in a type that it fits neither signed nor unsigned. As a float or a pointer, it is the bits.
    Int(i128),
    /// It has no value in a format that cannot hold it exactly.
    Float(f64),
    Poison,
    /// In patterns only.
    Undef,
    /// What analysis can show of terms that are not constant. In guards only.
    Query(Query, Vec<Term>),
    /// The bits in this entry of the pattern's `scalars`.
    Width(usize),
    /// The lanes in this entry of the pattern's `shapes`.
    Lanes(usize),
    /// What an analysis knows of a variable.
    Fact(Fact, usize),
    /// `reciprocal(C, S)`: the low bits of 2^(width + S) / C, rounded down. It has no value if C is 0 or S > width.
    Reciprocal(Box<[Term; 2]>),
    /// Never a greater-than comparison. A conversion between equal types gives its operand. In a constant term,
    /// `zext`, `sext` and `trunc` go between any two widths.
    Op(Op, Flags, Vec<Term>),
}

/// Each is true only if the analysis finds that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    /// An expression is true, unless it is poison.
    Holds,
    /// The same, in each lane in which a variable, or its opposite, is true.
    Implies,
    /// The second variable is poison in each lane in which the first is.
    Poisons,
    /// Where the first two variables are equal, the fourth refines the third.
    SameIfEqual,
    /// So many bytes at one pointer have none in common with so many at another.
    NoAlias,
}

impl Query {
    /// With the number of operands.
    pub const NAMED: &[(&str, Self, usize)] = &[
        ("holds", Self::Holds, 1),
        ("implies", Self::Implies, 2),
        ("poisons", Self::Poisons, 2),
        ("same_if_equal", Self::SameIfEqual, 4),
        ("no_alias", Self::NoAlias, 4),
    ];
}

/// The facts about bits and ranges have the variable's type, and hold unless it is poison. The others are `i1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    KnownZeros,
    KnownOnes,
    SignBits,
    UnsignedLeast,
    UnsignedMost,
    SignedLeast,
    SignedMost,
    NeverPoison,
    /// Always true under `compile`, which gives each `undef` one value before any rule runs.
    NeverUndef,
    /// It says nothing about values. It is always true in an e-graph, whose cost model sees what is shared.
    OneUse,
    /// Of a pointer: no object is at address zero.
    NullIsInvalid,
    /// Of a state of memory.
    BigEndian,
    /// How many a tuple has, as an `i32`.
    Fields,
}

impl Fact {
    pub const NAMED: &[(&str, Self)] = &[
        ("known_zeros", Self::KnownZeros),
        ("known_ones", Self::KnownOnes),
        ("sign_bits", Self::SignBits),
        ("unsigned_least", Self::UnsignedLeast),
        ("unsigned_most", Self::UnsignedMost),
        ("signed_least", Self::SignedLeast),
        ("signed_most", Self::SignedMost),
        ("never_poison", Self::NeverPoison),
        ("never_undef", Self::NeverUndef),
        ("one_use", Self::OneUse),
        ("null_is_invalid", Self::NullIsInvalid),
        ("big_endian", Self::BigEndian),
        ("fields", Self::Fields),
    ];

    pub fn is_test(self) -> bool {
        matches!(self, Self::NeverPoison | Self::NeverUndef | Self::OneUse | Self::NullIsInvalid | Self::BigEndian)
    }
}

impl Term {
    pub fn args(&self) -> &[Self] {
        match &self.kind {
            TermKind::Op(_, _, args) | TermKind::Query(_, args) => args,
            TermKind::Reciprocal(args) => &args[..],
            _ => &[],
        }
    }

    /// This term and all below it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending: smallvec::SmallVec<[&Self; 16]> = smallvec::SmallVec::new();
        pending.push(self);
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            term.args().iter().rev().for_each(|arg| pending.push(arg));
            Some(term)
        })
    }

    /// Whether it, or a term below it, is such an operation.
    pub fn has(&self, is_wanted: impl Fn(Op) -> bool + Copy) -> bool {
        self.op().is_some_and(is_wanted) || self.args().iter().any(|arg| arg.has(is_wanted))
    }

    /// The variable that it is, or that it is a fact of.
    pub fn var(&self) -> Option<usize> {
        if let TermKind::Var(var) | TermKind::Fact(_, var) = self.kind { Some(var) } else { None }
    }

    /// The term without the `demand`s around it.
    pub fn uncovered(&self) -> &Self {
        if self.op().is_some_and(Op::is_context) { self.args()[0].uncovered() } else { self }
    }

    /// How many instructions it is written as.
    pub fn operations(&self) -> usize {
        let own = self.uncovered();
        if own.is_constant || own.op().is_none() {
            0
        } else {
            1 + own.args().iter().map(Self::operations).sum::<usize>()
        }
    }

    /// The operations on the longest way down.
    pub(super) fn depth(&self) -> u8 {
        self.args().iter().map(|arg| arg.depth() + 1).max().unwrap_or(0)
    }

    /// Whether this is `~x`.
    pub(super) fn is_not(&self) -> bool {
        self.op() == Some(Op::Xor) && matches!(self.args()[1].kind, TermKind::Int(-1))
    }

    pub fn op(&self) -> Option<Op> {
        match self.kind {
            TermKind::Op(op, ..) => Some(op),
            _ => None,
        }
    }
}
