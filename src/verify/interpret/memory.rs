//! Memory: objects at addresses, and values as bytes.
//!
//! A pointer is only its address. Objects lie far apart, and an address is used again only when all have been used, so
//! a stray or dangling pointer meets no object.

use std::collections::BTreeMap;
use std::ops::Range;

use num_bigint::BigUint;

use super::datum::member_types;
use super::{Datum, Outcome, undefined, unsupported};
use crate::ir::{Block, DataLayout, GlobalId, Type};

/// The most bytes that may be allocated at once.
const MAX_BYTES: u64 = 1 << 29;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Byte {
    pub bits: u8,
    /// The bits that differ in the second value that the byte can have.
    undef: u8,
    poison: u8,
}

impl Byte {
    pub const UNDEF: Self = Self { bits: 0, undef: 0xFF, poison: 0 };
    pub const POISON: Self = Self { bits: 0, undef: 0, poison: 0xFF };

    pub fn is_defined(self) -> bool {
        self.undef | self.poison == 0
    }
}

impl From<u8> for Byte {
    fn from(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Variable,
    Constant,
    Stack,
    /// A stack object outside its lifetime.
    Dormant,
    Heap,
    /// A variable that the module only declares.
    External,
    Function(GlobalId),
    Label(GlobalId, Block),
}

pub(super) struct Object {
    pub kind: Kind,
    pub bytes: Vec<Byte>,
}

pub(super) struct Memory {
    objects: BTreeMap<u64, Object>,
    next: u64,
    /// The space between objects, and the address that none may reach.
    gap: u64,
    end: u64,
    allocated: u64,
}

impl Memory {
    pub fn new(pointer_bits: u32) -> Self {
        let gap = if pointer_bits > 32 { 1 << 16 } else { 16 };
        Self { objects: BTreeMap::new(), next: gap, gap, end: 1 << pointer_bits.min(47), allocated: 0 }
    }

    /// The new object's bytes are undef.
    pub fn allocate(&mut self, size: u64, align: u64, kind: Kind) -> Outcome<u64> {
        if size > MAX_BYTES - self.allocated {
            return unsupported(format!("a program that needs more than {MAX_BYTES} bytes"));
        }
        let (mut start, mut has_wrapped) = (self.next, false);
        loop {
            start = start.next_multiple_of(align.max(16));
            let end = start + size + self.gap;
            let neighbour = self.objects.range(..end).next_back();
            match neighbour.map(|(at, object)| at + object.bytes.len() as u64 + self.gap) {
                _ if end >= self.end && has_wrapped => return unsupported("a program that fills its address space"),
                _ if end >= self.end => (start, has_wrapped) = (self.gap, true),
                Some(taken) if taken > start => start = taken,
                _ => break self.next = end,
            }
        }
        self.allocated += size;
        self.objects.insert(start, Object { kind, bytes: vec![Byte::UNDEF; size as usize] });
        Ok(start)
    }

    pub fn release(&mut self, start: u64) {
        self.allocated -= self.objects.remove(&start).map_or(0, |object| object.bytes.len() as u64);
    }

    /// The object that starts at this address.
    pub fn object(&mut self, start: u64) -> Option<&mut Object> {
        self.objects.get_mut(&start)
    }

    /// The addresses of the object that `address` points into or just past.
    pub fn bounds(&self, address: u64) -> Option<Range<u64>> {
        let (&start, object) = self.objects.range(..=address).next_back()?;
        let end = start + object.bytes.len() as u64;
        (address <= end || object.kind == Kind::External && address - start < self.gap)
            .then_some(start..if object.kind == Kind::External { start + self.gap } else { end })
    }

    fn locate(&mut self, address: u64, size: u64, verb: &str) -> Outcome<(Kind, &mut [Byte])> {
        let gap = self.gap;
        let nearest = self.objects.range_mut(..=address).next_back().map(|(start, object)| (address - start, object));
        let Some((offset, object)) = nearest.filter(|(offset, object)| *offset < object.bytes.len() as u64 + gap / 2)
        else {
            return undefined(format!(
                "{verb} through {}",
                if address == 0 { "null" } else { "a pointer to no live object" }
            ));
        };
        let len = object.bytes.len();
        match object.bytes.get_mut(offset as usize..offset.saturating_add(size) as usize) {
            Some(bytes) => Ok((object.kind, bytes)),
            None if object.kind == Kind::External => unsupported(format!("{verb} of a variable that is only declared")),
            None => undefined(format!("{verb} of {size} bytes at offset {offset} of an object of {len} bytes")),
        }
    }

    pub fn read(&mut self, address: u64, size: u64) -> Outcome<&[Byte]> {
        if size == 0 { Ok(&[]) } else { Ok(self.locate(address, size, "a read")?.1) }
    }

    pub fn write(&mut self, address: u64, size: u64) -> Outcome<&mut [Byte]> {
        if size == 0 {
            return Ok(&mut []);
        }
        match self.locate(address, size, "a write")? {
            (Kind::Constant, _) => undefined("a write to a constant"),
            (Kind::Dormant, _) => undefined("a write to a stack object outside its lifetime"),
            (_, bytes) => Ok(bytes),
        }
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Outcome<()> {
        let bytes = self.read(from, size)?.to_vec();
        self.write(to, size).map(|target| target.copy_from_slice(&bytes))
    }
}

/// Where each member of an aggregate, or each lane of a vector of whole bytes, starts.
pub(super) fn member_offsets<'a>(layout: &'a DataLayout, ty: &'a Type) -> impl Iterator<Item = (usize, &'a Type)> {
    let stride = match ty {
        Type::Vector(vector) => Some(layout.store_size(&vector.element)),
        Type::Array(array) => Some(layout.size(&array.element)),
        _ => None,
    };
    let is_packed = stride.is_some() || ty.as_struct().is_some_and(|body| body.packed);
    member_types(ty).scan(0u64, move |end, member| {
        let start = if is_packed { *end } else { end.next_multiple_of(layout.align(member)) };
        *end = start + stride.unwrap_or_else(|| layout.size(member));
        Some((start as usize, member))
    })
}

/// The width and the number of the lanes, if the type is laid out as one integer made of them.
fn packing(layout: &DataLayout, ty: &Type) -> Option<(u64, u64)> {
    match ty {
        Type::Vector(vector) => {
            Some((layout.bits(&vector.element), vector.lanes.into())).filter(|(bits, _)| bits % 8 != 0)
        }
        Type::Int(_) | Type::Float(_) | Type::Ptr(_) => Some((layout.bits(ty), 1)),
        _ => None,
    }
}

/// Which byte and which bit in it hold a bit of a lane.
fn place(layout: &DataLayout, (width, lanes): (u64, u64), lane: u64, bit: u64) -> (usize, u64) {
    let index = if layout.big_endian { lanes - 1 - lane } else { lane } * width + bit;
    let byte = if layout.big_endian { (width * lanes).div_ceil(8) - 1 - index / 8 } else { index / 8 };
    (byte as usize, index % 8)
}

/// Writes a value at the start of `bytes`. Padding between members is left as it is.
pub(super) fn encode(layout: &DataLayout, ty: &Type, datum: &Datum, bytes: &mut [Byte]) {
    let Some(packing @ (width, lanes)) = packing(layout, ty) else {
        let members = member_offsets(layout, ty).zip(datum.members());
        return members.for_each(|((start, ty), member)| encode(layout, ty, member, &mut bytes[start..]));
    };
    let bytes = &mut bytes[..(width * lanes).div_ceil(8) as usize];
    if let Datum::Bits(bits) = datum {
        bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte = bits.into());
        return if layout.big_endian {
            bytes.reverse()
        };
    }
    bytes.fill(Byte::default());
    for (member, lane) in datum.members().iter().zip(0..) {
        let (first, second) = (member.choice(false).big(), member.choice(true).big());
        for bit in 0..width {
            let (byte, shift) = place(layout, packing, lane, bit);
            bytes[byte].bits |= u8::from(first.bit(bit)) << shift;
            bytes[byte].undef |= u8::from(first.bit(bit) != second.bit(bit)) << shift;
            bytes[byte].poison |= u8::from(*member == Datum::Poison) << shift;
        }
    }
}

/// Reads a value from the start of `bytes`.
pub(super) fn decode(layout: &DataLayout, ty: &Type, bytes: &[Byte]) -> Datum {
    let Some(packing @ (width, lanes)) = packing(layout, ty) else {
        return member_offsets(layout, ty).map(|(start, ty)| decode(layout, ty, &bytes[start..])).collect();
    };
    let bytes = &bytes[..(width * lanes).div_ceil(8) as usize];
    let is_vector = matches!(ty, Type::Vector(_));
    if !is_vector && width <= 128 && bytes.iter().all(|byte| byte.is_defined()) {
        let append = |bits: u128, byte: &Byte| bits << 8 | u128::from(byte.bits);
        let bits = if layout.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
        return Datum::Bits(bits & u128::MAX >> (128 - width));
    }
    let lane = |lane| {
        let (mut first, mut second) = (BigUint::ZERO, BigUint::ZERO);
        for bit in 0..width {
            let (byte, shift) = place(layout, packing, lane, bit);
            if bytes[byte].poison >> shift & 1 == 1 {
                return Datum::Poison;
            }
            first.set_bit(bit, bytes[byte].bits >> shift & 1 == 1);
            second.set_bit(bit, (bytes[byte].bits ^ bytes[byte].undef) >> shift & 1 == 1);
        }
        Datum::either(Datum::wrapped(width as u32, &first.into()), Datum::wrapped(width as u32, &second.into()))
    };
    if is_vector { (0..lanes).map(lane).collect() } else { lane(0) }
}
