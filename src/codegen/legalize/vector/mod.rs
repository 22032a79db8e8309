//! Vectors on a machine whose registers hold them.
//!
//! A [`Vector`] of any length is a list of lanes, most of which are lanes of legal vectors. So to split, join or widen
//! one costs nothing until an operation asks for a run of its lanes as one legal value, which is a *piece*. Each
//! operation takes the longest pieces for which the target has a plan, and scalars only where it has none.

mod accesses;
mod casts;
mod instructions;
mod interleaved;
mod intrinsics;
mod pieces;
mod sums;
mod unused;

pub(super) use interleaved::{Use, load_uses};
use smallvec::SmallVec;
pub(super) use sums::summed;
pub(super) use unused::remove_unused;

use super::builder::Builder;
use super::scalar::{Kind, Scalar, Scalars};
use super::shape::Member;
use crate::ir::{Constant, Flags, Inst, Op, Opcode, Value};
use crate::rewrite::node::{self, Ty};
use crate::target::{Effort, Probe, Shown};

#[derive(Clone, Copy)]
enum Lane<'a> {
    Poison,
    Scalar(Scalar<'a>),
    /// This lane of a legal vector.
    Of(Value, u8),
}

#[derive(Clone)]
pub(super) struct Vector<'a> {
    builder: &'a Builder<'a>,
    kind: Kind,
    lanes: Vec<Lane<'a>>,
}

/// An operand of an operation on lanes. A scalar stays one.
#[derive(Clone, Copy)]
enum Operand<'v, 'a> {
    Vector(&'v Vector<'a>),
    Scalar(Scalar<'a>),
}

impl<'a> Lane<'a> {
    fn is_poison(&self) -> bool {
        matches!(self, Self::Poison)
    }

    /// The bits of a constant, which are none if it is poison.
    fn constant(&self) -> Option<Option<u128>> {
        match self {
            Self::Poison => Some(None),
            Self::Scalar(scalar) => scalar.constant_bits().map(Some),
            Self::Of(..) => None,
        }
    }

    /// The scalar that each of these lanes is, but for those that are poison.
    fn repeated(lanes: &[Self]) -> Option<Scalar<'a>> {
        let mut defined = lanes.iter().filter(|lane| !lane.is_poison());
        let &Self::Scalar(first) = defined.next()? else { return None };
        let is_first = |lane: &Self| matches!(lane, Self::Scalar(own) if own.value() == first.value());
        (defined.clone().next().is_some() && defined.all(is_first)).then_some(first)
    }

    /// What a pattern can see of the piece that these lanes make.
    fn shown(lanes: &[Self]) -> Shown {
        match lanes.iter().map(Self::constant).collect::<Option<node::Lanes>>() {
            Some(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => Shown::Constant(lanes[..1].into()),
            Some(lanes) => Shown::Constant(lanes),
            None if Self::repeated(lanes).is_some_and(|scalar| scalar.kind != Kind::BOOL) => Shown::Splat,
            None => Shown::Value,
        }
    }
}

impl<'a> Builder<'a> {
    /// The most bits that a register has for a vector. Without such registers, none.
    pub fn vector_bits(&self) -> u32 {
        self.target.vectors.as_ref().map_or(0, |vectors| vectors.bits)
    }

    pub fn holds_member(&self, member: Member) -> bool {
        member.lanes > 1 && self.most_lanes(member.kind) > 1
    }

    /// The type of so many lanes, or of a scalar if that is one.
    fn piece_type(&self, kind: Kind, lanes: usize) -> Ty {
        Ty { lanes: if lanes == 1 { 0 } else { lanes as u16 }, ..Ty::of(&self.part_type(kind)) }
    }

    /// How many lanes of this kind a register holds. One, if it holds no vector of them.
    fn most_lanes(&self, kind: Kind) -> usize {
        let most = (self.vector_bits() / kind.bits().max(8)) as usize;
        let is_held = || self.target.repertoire.vectors.contains(&self.piece_type(kind, most));
        if most > 1 && self.is_native(kind) && is_held() { most } else { 1 }
    }

    fn can(&self, op: Op, flags: Flags, ty: Ty, operands: impl IntoIterator<Item = (Ty, Shown)>) -> bool {
        self.target.plan(&Probe::new(op, flags, ty, operands), Effort::Thorough).is_some()
    }

    fn piece_operation(&self, op: Op, flags: Flags, ty: Ty, args: impl IntoIterator<Item = Value>) -> Value {
        self.append(ty.to_type(), Inst::new(Opcode::Op(op), args).with_flags(flags))
    }

    fn type_of(&self, value: Value) -> Ty {
        Ty::of(self.draft().legal.body.ty(value))
    }

    fn lane_of(&self, scalar: Scalar<'a>) -> Lane<'a> {
        let scalar = scalar.defined();
        let source =
            (!scalar.is_wide()).then(|| scalar.value()).and_then(|it| self.draft().extracted.get(&it).copied());
        // A scalar may have been taken for one of another kind that is held alike.
        let source = source.filter(|_| self.is_native(scalar.kind));
        source.map_or(Lane::Scalar(scalar), |(vector, lane)| Lane::Of(vector, lane))
    }

    /// The lanes of a legal value, which may be a scalar.
    fn lanes_of(&'a self, kind: Kind, piece: Value) -> impl Iterator<Item = Lane<'a>> {
        let count = self.type_of(piece).lanes as u8;
        (0..count.max(1))
            .map(move |lane| if count == 0 { Lane::Scalar(self.single(kind, piece)) } else { Lane::Of(piece, lane) })
    }

    pub fn vector_of(&'a self, scalars: &[Scalar<'a>]) -> Vector<'a> {
        Vector { builder: self, kind: scalars[0].kind, lanes: scalars.iter().map(|&it| self.lane_of(it)).collect() }
    }

    /// The lengths of the pieces that a vector of so many lanes is kept in. The last may have more than are left.
    fn lengths(&self, kind: Kind, mut count: usize) -> impl Iterator<Item = usize> {
        let most = self.most_lanes(kind);
        std::iter::from_fn(move || {
            let length = (count > 0).then(|| count.next_power_of_two().min(most))?;
            count = count.saturating_sub(length);
            Some(length)
        })
    }

    pub fn vector_phi(&'a self, kind: Kind, count: usize) -> Vector<'a> {
        let phi = |length| self.append(self.piece_type(kind, length).to_type(), Inst::new(Opcode::Phi, []));
        let phis: Vec<Value> = self.lengths(kind, count).map(phi).collect();
        Vector {
            builder: self,
            kind,
            lanes: phis.into_iter().flat_map(|phi| self.lanes_of(kind, phi)).take(count).collect(),
        }
    }

    /// Does an operation on each lane. `by_lane` does it where the target has no plan.
    fn lanewise(
        &'a self,
        (op, flags): (Op, Flags),
        kind: Kind,
        operands: &[Operand<'_, 'a>],
        by_lane: &dyn Fn(&[Scalar<'a>]) -> Option<Scalar<'a>>,
    ) -> Option<Vector<'a>> {
        let vectors =
            || operands.iter().filter_map(|it| if let Operand::Vector(vector) = it { Some(vector) } else { None });
        let count = vectors().next()?.lanes.len();
        let mut most = vectors().map(|vector| self.most_lanes(vector.kind)).fold(self.most_lanes(kind), usize::min);
        if kind == Kind::BOOL && vectors().all(|vector| vector.kind == kind) {
            // Masks stay in the pieces that comparisons have made them in.
            most = vectors().filter_map(|vector| vector.source_lanes()).fold(most, usize::min);
        }
        let mut lanes = Vec::with_capacity(count);
        while lanes.len() < count {
            let start = lanes.len();
            let longest = (count - start).next_power_of_two().min(most).min(1 << start.trailing_zeros().min(16));
            let runs = |length: usize| {
                let run = |operand: &Operand<'_, 'a>| match operand {
                    Operand::Vector(vector) => (vector.kind, vector.filled_run(start, length)),
                    &Operand::Scalar(scalar) => (scalar.kind, vec![Lane::Scalar(scalar.defined())]),
                };
                operands.iter().map(run).collect::<SmallVec<[_; 4]>>()
            };
            let is_planned = |&length: &usize| {
                let runs = runs(length);
                let shown = runs.iter().map(|(kind, lanes)| (self.piece_type(*kind, lanes.len()), Lane::shown(lanes)));
                self.can(op, flags, self.piece_type(kind, length), shown)
            };
            match (1..=longest.ilog2()).rev().map(|log| 1 << log).find(is_planned) {
                Some(length) => {
                    let args: SmallVec<[Value; 4]> =
                        runs(length).iter().map(|(kind, run)| self.piece(*kind, run)).collect();
                    let piece = self.piece_operation(op, flags, self.piece_type(kind, length), args);
                    lanes.extend(self.lanes_of(kind, piece).take(count - start));
                }
                None => {
                    let args: Scalars = runs(1).iter().map(|(kind, run)| self.scalar_of(*kind, run[0])).collect();
                    lanes.push(Lane::Scalar(by_lane(&args)?));
                }
            }
        }
        Some(Vector { builder: self, kind, lanes })
    }

    fn apply_to(&'a self, op: Op, flags: Flags, kind: Kind, operands: &[Operand<'_, 'a>]) -> Vector<'a> {
        let by_lane = |args: &[Scalar<'a>]| {
            Some(if op == Op::Freeze { args[0].freeze() } else { self.apply(op, flags, kind, args) })
        };
        self.lanewise((op, flags), kind, operands, &by_lane).expect("one of the operands is a vector")
    }

    fn scalar_of(&'a self, kind: Kind, lane: Lane<'a>) -> Scalar<'a> {
        let (vector, index) = match lane {
            Lane::Poison => return self.constant(kind, Constant::Undef),
            Lane::Scalar(scalar) => return scalar,
            Lane::Of(vector, index) => (vector, index),
        };
        let scalar = match kind {
            Kind::BOOL => {
                let lanes = self.type_of(vector).lanes.into();
                let wider = self.mask_lane(lanes);
                let extended = self.piece_operation(Op::SExt, Flags::empty(), self.piece_type(wider, lanes), [vector]);
                self.scalar_of(wider, Lane::Of(extended, index)).trunc(1)
            }
            _ => self.emit(
                Op::ExtractElement,
                Flags::empty(),
                kind,
                &[self.single(kind, vector), self.int(32, index.into())],
            ),
        };
        self.draft().extracted.insert(scalar.value(), (vector, index));
        scalar
    }

    /// The integers that a mask of so many lanes is kept as, where it cannot stay a mask.
    fn mask_lane(&self, lanes: usize) -> Kind {
        let filling = self.vector_bits().min(128) / lanes.next_power_of_two() as u32;
        let kinds = [64, 32, 16].into_iter().filter(|&bits| bits <= filling).map(Kind::Int);
        kinds.into_iter().find(|&kind| self.most_lanes(kind) > 1).unwrap_or(Kind::Int(8))
    }
}

impl<'a> Vector<'a> {
    pub fn scalars(&self) -> Scalars<'a> {
        self.lanes.iter().map(|&lane| self.builder.scalar_of(self.kind, lane)).collect()
    }

    /// One lane stands for a scalar.
    fn operand(&self) -> Operand<'_, 'a> {
        match self.lanes[..] {
            [only] => Operand::Scalar(self.builder.scalar_of(self.kind, only)),
            _ => Operand::Vector(self),
        }
    }

    fn with_lanes(&self, lanes: impl IntoIterator<Item = Lane<'a>>) -> Self {
        Self { lanes: lanes.into_iter().collect(), ..*self }
    }

    /// So many lanes from `start`, with poison beyond the last.
    fn run(&self, start: usize, length: usize) -> Vec<Lane<'a>> {
        (start..start + length).map(|at| self.lanes.get(at).copied().unwrap_or(Lane::Poison)).collect()
    }

    /// The same, but a constant has one of its other lanes in place of poison, so that a splat stays one.
    fn filled_run(&self, start: usize, length: usize) -> Vec<Lane<'a>> {
        let mut run = self.run(start, length);
        if run.iter().all(|lane| lane.constant().is_some())
            && let Some(&filler) = run.iter().find(|lane| !lane.is_poison())
        {
            run.iter_mut().filter(|lane| lane.is_poison()).for_each(|lane| *lane = filler);
        }
        run
    }

    /// How many lanes the legal vector has that its first lane is of.
    fn source_lanes(&self) -> Option<usize> {
        let Lane::Of(source, _) = self.lanes[0] else { return None };
        Some(self.builder.type_of(source).lanes.into())
    }

    /// Its pieces, each as if it were a scalar.
    pub fn pieces(&self) -> Scalars<'a> {
        let (builder, mut start) = (self.builder, 0);
        let piece = |length| {
            start += length;
            let run = self.run(start - length, length);
            let undefined = || {
                builder.draft().legal.body.constant(builder.piece_type(self.kind, length).to_type(), Constant::Undef)
            };
            builder.single(
                self.kind,
                if run.iter().all(Lane::is_poison) { undefined() } else { builder.piece(self.kind, &run) },
            )
        };
        builder.lengths(self.kind, self.lanes.len()).map(piece).collect()
    }

    pub fn convert(&self, op: Op, flags: Flags, kind: Kind) -> Self {
        self.builder.apply_to(op, flags, kind, &[Operand::Vector(self)])
    }

    fn with(&self, op: Op, other: &Self) -> Self {
        self.builder.apply_to(op, Flags::empty(), self.kind, &[self, other].map(Operand::Vector))
    }

    fn test(&self, op: Op, other: &Self) -> Self {
        self.builder.apply_to(op, Flags::empty(), Kind::BOOL, &[self, other].map(Operand::Vector))
    }

    /// Integers whose lanes are each 0 or -1.
    pub fn as_mask(&self) -> Self {
        self.convert(Op::Trunc, Flags::NSW, Kind::BOOL)
    }

    fn resized(&self, bits: u32, extension: Op) -> Self {
        match bits.cmp(&self.kind.bits()) {
            std::cmp::Ordering::Less => self.convert(Op::Trunc, Flags::empty(), Kind::Int(bits)),
            std::cmp::Ordering::Equal => self.clone(),
            std::cmp::Ordering::Greater => self.convert(extension, Flags::empty(), Kind::Int(bits)),
        }
    }

    fn splat(scalar: Scalar<'a>, count: usize) -> Self {
        Self { builder: scalar.builder, kind: scalar.kind, lanes: vec![scalar.builder.lane_of(scalar); count] }
    }
}
