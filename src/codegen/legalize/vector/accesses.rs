//! Loads and stores of vectors. They touch no byte beside the vector's, so a short last piece is not widened.

use super::{Builder, Kind, Lane, Vector};
use crate::codegen::legalize::memory::Place;
use crate::ir::{Flags, Inst, Opcode, Type};

impl Builder<'_> {
    /// Where each piece of so many lanes starts, and its length.
    pub(super) fn exact_pieces(count: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let length = 1 << (count - start).min(most).checked_ilog2()?;
            start += length;
            Some((start - length, length))
        })
    }
}

impl<'a> Place<'a> {
    fn pieces(self, kind: Kind, count: usize, most: usize) -> impl Iterator<Item = (Self, usize, usize)> {
        let most = most.min((self.widest() / kind.bytes()).max(1).try_into().unwrap_or(usize::MAX));
        Builder::exact_pieces(count, most)
            .map(move |(start, length)| (self.at(start as u64 * kind.bytes()), start, length))
    }

    pub(in crate::codegen::legalize) fn load_vector(self, kind: Kind, count: usize) -> Vector<'a> {
        self.load_in_pieces(kind, count, self.builder().most_lanes(kind))
    }

    pub(super) fn load_in_pieces(self, kind: Kind, count: usize, most: usize) -> Vector<'a> {
        let (builder, mut lanes) = (self.builder(), Vec::with_capacity(count));
        for (place, _, length) in self.pieces(kind, count, most) {
            if length == 1 {
                lanes.push(Lane::Scalar(place.load(kind)));
                continue;
            }
            let address = place.address();
            let is_aligned = place.align().max(address.known_align()) >= length as u64 * kind.bytes();
            let load = Inst::new(Opcode::Load(place.access()), [address.value()]);
            let load = load.with_flags(if is_aligned { Flags::ALIGNED } else { Flags::empty() });
            lanes.extend(builder.lanes_of(kind, builder.append(builder.piece_type(kind, length).to_type(), load)));
        }
        Vector { builder, kind, lanes }
    }

    pub(in crate::codegen::legalize) fn store_vector(self, vector: &Vector<'a>) {
        let (builder, kind) = (vector.builder, vector.kind);
        // What is computed comes first, so that the stores stand side by side.
        let pieces = self.pieces(kind, vector.lanes.len(), builder.most_lanes(kind));
        let pieces: Vec<_> = pieces
            .map(|(place, start, length)| (place, length, builder.piece(kind, &vector.run(start, length))))
            .collect();
        for (place, length, piece) in pieces {
            match length {
                1 => place.store(builder.single(kind, piece)),
                _ => {
                    _ = builder
                        .append(Type::Void, Inst::new(Opcode::Store(place.access()), [piece, place.address().value()]))
                }
            }
        }
    }
}
