//! Bit casts between vectors, from masks to integers and back, and to the registers that carry a vector across a call.

use super::{Builder, Kind, Lane, Scalar, Scalars, Vector};
use crate::ir::{Flags, Op};
use crate::target::Shown;

/// The fewest lanes of a mask whose bits are a legal integer.
const BYTE: usize = 8;

impl<'a> Vector<'a> {
    /// The same bits in lanes of another kind, which may be one lane. Neither is a mask.
    pub(super) fn recast(&self, kind: Kind) -> Self {
        let (builder, [from, to]) = (self.builder, [self.kind, kind].map(|kind| kind.bits() as usize));
        let (bits, mut lanes) = (self.lanes.len() * from, Vec::new());
        if kind == self.kind {
            return self.clone();
        }
        let most = (builder.most_lanes(self.kind) * from).max(builder.most_lanes(kind) * to);
        // Pieces that are kept apart are not joined for a cast.
        let most = self.source_lanes().map_or(most, |lanes| most.min((lanes * from).max(128)));
        for (start, length) in Builder::exact_pieces(bits, most) {
            let run = self.run(start / from, length / from);
            let [operand, ty] =
                [(self.kind, from), (kind, to)].map(|(kind, bits)| builder.piece_type(kind, length / bits));
            if (operand.is_vector() || ty.is_vector())
                && builder.can(Op::BitCast, Flags::empty(), ty, [(operand, Shown::Value)])
            {
                let piece = builder.piece_operation(Op::BitCast, Flags::empty(), ty, [builder.piece(self.kind, &run)]);
                lanes.extend(builder.lanes_of(kind, piece));
            } else {
                lanes.extend(builder.regroup(&self.with_lanes(run).scalars(), kind).into_iter().map(Lane::Scalar));
            }
        }
        Self { builder, kind, lanes }
    }

    /// The integer that has a bit for each lane of a mask.
    pub(super) fn mask_bits(&self) -> Scalar<'a> {
        let (builder, count) = (self.builder, self.lanes.len());
        let (zero, mut start, mut parts) = (Lane::Scalar(builder.zero(Kind::BOOL)), 0, Scalars::new());
        while start < count {
            let length = (count - start).next_power_of_two().clamp(BYTE, builder.most_lanes(Kind::BOOL));
            let run: Vec<_> = (start..start + length).map(|at| self.lanes.get(at).copied().unwrap_or(zero)).collect();
            let (kind, mask) = (Kind::Int(length as u32), builder.piece_type(Kind::BOOL, length));
            let bits =
                match builder.can(Op::BitCast, Flags::empty(), builder.piece_type(kind, 1), [(mask, Shown::Value)]) {
                    true => builder.emit(
                        Op::BitCast,
                        Flags::empty(),
                        kind,
                        &[builder.single(kind, builder.piece(Kind::BOOL, &run))],
                    ),
                    false => builder.regroup(&self.with_lanes(run).scalars(), kind)[0],
                };
            parts.push(bits.zext(count as u32) << start as u32);
            start += length;
        }
        parts.into_iter().reduce(Scalar::merge).expect("a vector has a lane")
    }

    /// The inverse of [`Self::mask_bits`].
    pub(super) fn mask_of(bits: Scalar<'a>) -> Self {
        let (builder, count) = (bits.builder, bits.bits() as usize);
        let width = builder.mask_lane(count).bits().max(count.next_power_of_two().min(16) as u32);
        let part = |start: usize| {
            let length = (count - start).min(width as usize);
            let spread = Self::splat((bits >> start as u32).zext(width), length);
            let places = spread.with_lanes((0..length as u32).map(|at| Lane::Scalar(builder.bit(width, at))));
            spread.with(Op::And, &places).test(Op::Eq, &places).lanes
        };
        Self { builder, kind: Kind::BOOL, lanes: (0..count).step_by(width as usize).flat_map(part).collect() }
    }

    /// The registers of this kind that hold its lanes side by side.
    pub(in crate::codegen::legalize) fn carriers(&self, kind: Kind) -> Scalars<'a> {
        let (builder, length) = (self.builder, (kind.bits() / self.kind.bits()) as usize);
        let carrier = |start: usize| {
            let (piece, ty) =
                (builder.piece(self.kind, &self.run(start, length)), builder.piece_type(self.kind, length));
            // Poison in one lane must not spoil the others.
            let frozen = builder.single(kind, builder.piece_operation(Op::Freeze, Flags::empty(), ty, [piece]));
            if ty.to_type() == builder.part_type(kind) {
                frozen
            } else {
                builder.emit(Op::BitCast, Flags::empty(), kind, &[frozen])
            }
        };
        (0..self.lanes.len()).step_by(length).map(carrier).collect()
    }
}

impl<'a> Builder<'a> {
    /// The inverse of [`Vector::carriers`].
    pub(in crate::codegen::legalize) fn carried_vector(&'a self, carriers: &[Scalar<'a>], kind: Kind) -> Vector<'a> {
        let piece = |carrier: &Scalar<'a>| match self.piece_type(kind, (carrier.bits() / kind.bits()) as usize) {
            ty if ty == self.type_of(carrier.value()) => carrier.value(),
            ty => self.piece_operation(Op::BitCast, Flags::empty(), ty, [carrier.value()]),
        };
        Vector {
            builder: self,
            kind,
            lanes: carriers.iter().map(piece).flat_map(|it| self.lanes_of(kind, it)).collect(),
        }
    }
}
