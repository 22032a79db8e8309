//! The legal values that carry an argument or a result across a call, and the way to them and back.

use super::{Passing, risc_v, system_v};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::scalar::{Fill, Kind, Scalar, Scalars};
use crate::codegen::legalize::shape::Member;
use crate::ir::{Flags, FloatKind, Op};
use crate::target::Abi;

/// A vector whose lanes lie side by side in vector registers.
#[derive(Clone, Copy)]
struct Packing {
    /// Integer lanes may be wider there than they are.
    lane: Kind,
    carrier: Kind,
}

impl<'a> Builder<'a> {
    /// A psABI has a place only for the vectors that fill registers. LLVM pads another one with more lanes, or widens
    /// its lanes, if that makes it fill just one, and otherwise passes each lane as a scalar.
    fn packing(&self, member: Member) -> Option<Packing> {
        let (bits, lanes) = (member.kind.bits(), member.lanes);
        let least = match self.abi() {
            _ if !member.is_vector => return None,
            Abi::RiscV => return None,
            Abi::SystemV => 128,
            Abi::Aapcs64 => 64,
        };
        // Arm's vector registers also hold a vector of one word, so that is what a row of them falls apart into.
        if self.abi() == Abi::Aapcs64 && bits == 64 && !lanes.is_power_of_two() {
            return self.has_quads.then_some(Packing { lane: member.kind, carrier: Kind::DOUBLE });
        }
        let is_element = |bits| matches!(bits, 8 | 16 | 32 | 64);
        let most = self.vector_bits().max(128);
        let fills = |bits, lanes| is_element(bits) && [least, 128, most].contains(&(bits * lanes));
        let (pads, is_short_float) = (self.abi() == Abi::SystemV, member.kind.is_float() && bits == 16);
        let lane = match lanes {
            2..8 if pads && is_short_float => member.kind,
            1 if pads && is_short_float => member.kind,
            1 => (!pads && is_element(bits) && !is_short_float).then_some(member.kind)?,
            _ if !lanes.is_power_of_two() => fills(bits, lanes.next_power_of_two()).then_some(member.kind)?,
            _ if is_element(bits) && (pads || member.kind.is_float() || bits * lanes >= least) => member.kind,
            _ => Kind::Int([8, 16, 32, 64].into_iter().find(|&wider| wider >= bits && fills(wider, lanes))?),
        };
        let carrier = match lane.bits() * lanes {
            ..=64 => Kind::DOUBLE,
            129.. if most > 128 => Kind::Register,
            _ => Kind::QUAD,
        };
        self.has_quads.then_some(Packing { lane, carrier })
    }

    /// On RISC-V, the lanes of a vector of `half` are passed as their bits, though a lone `half` is not.
    fn as_integers(&self, member: Member) -> Option<Member> {
        let is_bits = self.abi() == Abi::RiscV && member.is_vector && member.kind == Kind::Float(FloatKind::Half);
        is_bits.then_some(Member { kind: Kind::Int(16), ..member })
    }

    pub fn is_packed(&self, member: Member) -> bool {
        self.packing(member).is_some()
    }

    /// The kind and the number of the legal values that carry a member.
    pub fn carriers(&self, member: Member, extension: Fill) -> (Kind, usize) {
        let member = self.as_integers(member).unwrap_or(member);
        let kind = match (self.packing(member), self.abi()) {
            (Some(Packing { lane, carrier }), _) => {
                return (carrier, (lane.bits() * member.lanes).div_ceil(carrier.bits()) as usize);
            }
            (None, Abi::SystemV | Abi::Aapcs64) => system_v::carrier(self, member, extension),
            (None, Abi::RiscV) => risc_v::carrier(self, member, extension),
        };
        (kind, member.lanes as usize * self.part_count(member.kind))
    }

    /// The kind in which a carrier is read. What stands above a narrow integer is taken only where it is promised.
    pub fn received(&self, member: Member, extension: Fill) -> Kind {
        let member = self.as_integers(member).unwrap_or(member);
        match (self.abi(), member.kind, extension) {
            (Abi::RiscV, Kind::Int(1), Fill::Zero) | (Abi::RiscV, Kind::Int(32), Fill::Sign) => member.kind,
            // A register that is read as an `i32` has to hold it extended.
            (Abi::RiscV, Kind::Int(_), _) => self.address(),
            _ => self.carriers(member, Fill::Any).0,
        }
    }

    pub fn encode(&'a self, member: Member, extension: Fill, lanes: &[Scalar<'a>]) -> Scalars<'a> {
        if let Some(member) = self.as_integers(member) {
            return self.encode(member, extension, &lanes.iter().map(|lane| lane.to_bits()).collect::<Scalars>());
        }
        if let Some(Packing { lane, carrier }) = self.packing(member) {
            return self.pack(&self.resize_lanes(lanes, lane), carrier);
        }
        let (carrier, count) = self.carriers(member, extension);
        let bits = carrier.bits() * count as u32 / member.lanes;
        let encode = |lane: &Scalar<'a>| match member.kind {
            Kind::Int(_) => lane.resize(bits, extension).parts(),
            Kind::Float(_) if lane.is_wide() => lane.parts(),
            // A narrow float is boxed in a NaN.
            Kind::Float(_) if lane.is_short_float() && self.abi() == Abi::RiscV => {
                smallvec::smallvec![(lane.to_bits().zext(32) | -0x1_0000).reinterpret(carrier)]
            }
            _ => self.regroup(&[*lane], carrier),
        };
        lanes.iter().flat_map(encode).collect()
    }

    fn resize_lanes(&'a self, lanes: &[Scalar<'a>], kind: Kind) -> Scalars<'a> {
        if lanes[0].kind == kind {
            return lanes.into();
        }
        let op = if kind.bits() > lanes[0].bits() { Op::ZExt } else { Op::Trunc };
        self.vector_of(lanes).convert(op, Flags::empty(), kind).scalars()
    }

    pub fn decode(&'a self, member: Member, extension: Fill, carriers: &[Scalar<'a>]) -> Scalars<'a> {
        if let Some(integers) = self.as_integers(member) {
            return self.decode(integers, extension, carriers).iter().map(|it| it.reinterpret(member.kind)).collect();
        }
        if let Some(Packing { lane, .. }) = self.packing(member) {
            return self.resize_lanes(&self.unpack(carriers, lane)[..member.lanes as usize], member.kind);
        }
        let decode = |parts: &[Scalar<'a>]| match parts {
            [only] if only.kind == member.kind => *only,
            [only] if self.abi() == Abi::RiscV && matches!(member.kind, Kind::Int(8 | 16)) => {
                let flags = match extension {
                    Fill::Any => Flags::empty(),
                    Fill::Zero => Flags::NUW,
                    Fill::Sign => Flags::NSW,
                };
                self.emit(Op::Trunc, flags, member.kind, &[*only])
            }
            [only] => only.to_bits().trunc(member.kind.bits()).reinterpret(member.kind),
            _ => self.join(member.kind, parts.iter().copied()),
        };
        carriers.chunks(carriers.len() / member.lanes as usize).map(decode).collect()
    }
}

impl Passing {
    /// Each member, with its lanes among the scalars of the whole.
    pub fn split<'s, 'a>(&'s self, mut scalars: &'s [Scalar<'a>]) -> impl Iterator<Item = (Member, &'s [Scalar<'a>])> {
        self.members.iter().map(move |&member| {
            (member, scalars.split_off(..member.lanes as usize).expect("a value has a scalar for each lane"))
        })
    }
}
