//! A rule's loads and stores. A state of memory is some writes over bytes that are unknown, and two states are compared
//! at one byte, the probe, which may be any.
//!
//! A byte has the number of an object above its 8 bits. That is 0 unless the byte is part of a pointer.

use super::encode::{Encoding, Pick};
use crate::ir::{Op, Type};
use crate::rewrite::rules::{Term, TermKind};
use crate::verify::smt::formula::{self, Sort};
use crate::verify::smt::run::{Encoded, Lane, Lanes, OBJECT_BITS, Run, lane_types};

#[derive(Clone)]
enum State {
    /// That of this variable.
    Unknown(usize),
    /// The state before, the pointer, how many bytes are written, and what.
    Written(Box<State>, formula::Term, formula::Term, Data),
}

#[derive(Clone)]
enum Data {
    Bytes(Lanes),
    Repeated(Lane),
    Copied(Box<State>, formula::Term),
}

/// A load, with the state that it reads; or a store that the side makes.
pub(super) struct Access {
    pointer: formula::Term,
    size: formula::Term,
    read: Option<State>,
}

impl<'a> Encoding<'a> {
    /// The probe and its type, if the rule has an access.
    pub fn probe(&self) -> Option<(Type, formula::Term)> {
        let access = self.rule.pattern.root.walk().find(|term| term.op().is_some_and(Op::takes_state))?;
        let ty = self.shown_type(access.args()[1].ty);
        let probe = self.f.unknown("probe", &[], Sort::Bits(self.common.width(&ty)));
        Some((ty, probe))
    }

    fn distance(&self, from: formula::Term, to: formula::Term) -> formula::Term {
        self.f.apply("bvsub", &[self.common.address(to), self.common.address(from)])
    }

    fn advanced(&self, pointer: formula::Term, bytes: formula::Term) -> formula::Term {
        self.f.concat(&[self.common.object(pointer), self.f.apply("bvadd", &[self.common.address(pointer), bytes])])
    }

    /// Whether `byte` is one of `size` bytes at `start`.
    pub fn covers(&self, start: formula::Term, size: formula::Term, byte: formula::Term) -> formula::Term {
        let (f, distance) = (self.f, self.distance(start, byte));
        let [distance, size] = [distance, size].map(|own| f.resize(own, f.width(distance).max(f.width(size)), false));
        f.and(f.eq(self.common.object(start), self.common.object(byte)), f.less(distance, size, false))
    }

    fn byte_at(&self, state: &State, pointer: formula::Term) -> Lane {
        let (before, start, size, data) = match state {
            State::Unknown(var) => {
                return self.common.input(&format!("memory {var}"), &[pointer], OBJECT_BITS + 8, false);
            }
            State::Written(before, start, size, data) => (before, *start, *size, data),
        };
        let distance = self.distance(start, pointer);
        let written = match data {
            Data::Bytes(bytes) => {
                let later = bytes.iter().enumerate().skip(1);
                later.fold(bytes[0], |rest, (at, &byte)| self.common.merge(self.f.is(distance, at), byte, rest))
            }
            Data::Repeated(byte) => *byte,
            Data::Copied(source, from) => self.byte_at(source, self.advanced(*from, distance)),
        };
        self.common.merge(self.covers(start, size, pointer), written, self.byte_at(before, pointer))
    }

    /// Whether a byte may stand for another. One that is part of a pointer may for the like byte of a number.
    pub fn refines_byte(&self, old: Lane, new: Lane) -> formula::Term {
        let f = self.f;
        let is_number = f.eq(old.bits, f.resize(f.extract(new.bits, 0, 8), OBJECT_BITS + 8, false));
        f.or(old.poison, f.and(f.not(new.poison), f.or(f.eq(old.bits, new.bits), is_number)))
    }

    /// Whether the target keeps to the source's bytes. A load of the target's runs where the source's did, so it reads
    /// what they would, whatever state it names.
    pub fn keeps_within(&self, source: &[Access], target: &[Access]) -> formula::Term {
        let (f, Some((_, probe))) = (self.f, self.probe()) else { return self.f.bool(true) };
        let has = |access: &Access| self.covers(access.pointer, access.size, probe);
        let serves = |old: &Access, new: &Access| match (&old.read, &new.read) {
            (None, None) => has(old),
            (Some(real), Some(named)) => {
                f.and(has(old), self.refines_byte(self.byte_at(named, probe), self.byte_at(real, probe)))
            }
            _ => f.bool(false),
        };
        f.all(target.iter().map(|new| f.implies(has(new), f.any(source.iter().map(|old| serves(old, new))))))
    }

    /// The probe's byte in a state that a side leaves.
    pub fn stored_byte(&mut self, run: &mut Run<'_>, term: &'a Term, pick: Pick<'_>) -> Encoded<Lane> {
        let state = self.state(run, term, true, pick)?;
        Ok(self.byte_at(&state, self.probe().expect("a state at the root is a store's").1))
    }

    /// Notes when an access has undefined behaviour.
    fn check(&mut self, run: &mut Run<'_>, pointer: Lane, size: formula::Term, align: Option<Lane>) {
        let (f, address) = (self.f, run.address(pointer.bits));
        let room = f.apply("bvsub", &[run.bounds(pointer.bits)[1], address]);
        let [room, size] = [room, size].map(|own| f.resize(own, f.width(room).max(f.width(size)), false));
        let mut is_allowed =
            vec![f.not(pointer.poison), run.is_in_bounds(pointer.bits, address), f.at_most(size, room, false)];
        if let Some(Lane { bits: align, .. }) = align {
            let low = f.apply("bvsub", &[align, f.like(align, 1)]);
            self.conditions
                .extend([f.is(f.apply("bvand", &[align, low]), 0), f.less(low, f.like(low, 1u64 << 32), false)]);
            is_allowed.push(f.is(f.apply("bvand", &[f.resize(address, 64, false), low]), 0));
        }
        run.undefined_if(f.and(f.not(f.is(size, 0)), f.not(f.all(is_allowed))));
    }

    /// `is_made` says whether the side makes the stores, or only reads what they have left.
    fn state(&mut self, run: &mut Run<'_>, term: &'a Term, is_made: bool, pick: Pick<'_>) -> Encoded<State> {
        let TermKind::Op(op, _, args) = &term.kind else {
            return Ok(State::Unknown(term.var().expect("any other state is a variable")));
        };
        let (f, before) = (self.f, self.state(run, &args[0], is_made, pick)?);
        let pointer = self.side(run, &args[1], pick)?[0];
        let source = (*op == Op::MemCpy).then(|| self.state(run, &args[2], false, pick)).transpose()?;
        let rest = args[2 + usize::from(source.is_some())..].iter().map(|arg| self.side(run, arg, pick));
        let rest = rest.collect::<Encoded<Vec<_>>>()?;
        let (size, data) = match source {
            Some(source) => {
                self.check(run, rest[0][0], rest[1][0].bits, None);
                (rest[1][0], Data::Copied(source.into(), rest[0][0].bits))
            }
            None if *op == Op::MemSet => (
                rest[1][0],
                Data::Repeated(Lane { bits: f.resize(rest[0][0].bits, OBJECT_BITS + 8, false), ..rest[0][0] }),
            ),
            None => {
                let bytes = self.bytes_of(&self.shown_type(args[2].ty), &rest[0]);
                (run.defined(f.number(64, bytes.len())), Data::Bytes(bytes))
            }
        };
        run.undefined_if(size.poison);
        self.check(run, pointer, size.bits, Some(rest[rest.len() - 1][0]));
        self.accesses.extend(is_made.then_some(Access { pointer: pointer.bits, size: size.bits, read: None }));
        Ok(State::Written(before.into(), pointer.bits, size.bits, data))
    }

    /// What fills up the last byte of a value that is not whole bytes. Nothing else may be read as one of that width.
    fn padded(&self, bits: formula::Term) -> formula::Term {
        let (f, width) = (self.f, self.f.width(bits));
        match width.next_multiple_of(8) - width {
            0 => bits,
            spare => f.concat(&[f.unknown(&format!("padding {width}"), &[bits], Sort::Bits(spare)), bits]),
        }
    }

    fn bytes_of(&self, ty: &Type, lanes: &[Lane]) -> Lanes {
        let (f, run, is_pointer) = (self.f, &self.common, matches!(ty.scalar(), Type::Ptr(_)));
        let plain: Lanes = lanes
            .iter()
            .map(|&lane| Lane { bits: if is_pointer { run.address(lane.bits) } else { lane.bits }, ..lane })
            .collect();
        let is_packed = !f.width(plain[0].bits).is_multiple_of(8);
        let units = if is_packed { run.recut(&plain, 1) } else { plain };
        let bytes = units.into_iter().zip(lanes).flat_map(|(unit, lane)| {
            let (bits, object) =
                (self.padded(unit.bits), if is_pointer { run.object(lane.bits) } else { f.number(OBJECT_BITS, 0) });
            let bytes = run.recut(&[Lane { bits, ..unit }], f.width(bits) as usize / 8);
            bytes.into_iter().map(move |byte| Lane { bits: f.concat(&[object, byte.bits]), ..byte })
        });
        bytes.collect()
    }

    pub fn load(&mut self, run: &mut Run<'_>, args: &'a [Term], ty: &Type, pick: Pick<'_>) -> Encoded<Lanes> {
        let (f, state) = (self.f, self.state(run, &args[0], false, pick)?);
        let (pointer, align) = (self.side(run, &args[1], pick)?[0], self.side(run, &args[2], pick)?[0]);
        let (count, width) = (lane_types(ty)?.len(), run.layout.bits(ty.scalar()) as u32);
        let size = (count * width as usize).div_ceil(8);
        self.check(run, pointer, f.number(64, size), Some(align));
        let at = |offset| self.byte_at(&state, self.advanced(pointer.bits, f.like(run.address(pointer.bits), offset)));
        let bytes: Lanes = (0..size).map(at).collect();
        let plain: Lanes = bytes.iter().map(|&byte| Lane { bits: f.extract(byte.bits, 0, 8), ..byte }).collect();
        let mut lanes = match width.is_multiple_of(8) {
            true => run.recut(&plain, count),
            false => {
                let whole = run.recut(&plain, 1)[0];
                let bits = f.extract(whole.bits, 0, count as u32 * width);
                run.recut(&[run.poison_if(Lane { bits, ..whole }, f.ne(whole.bits, self.padded(bits)))], count)
            }
        };
        for (lane, own) in
            lanes.iter_mut().zip(bytes.chunks(size.div_ceil(count))).filter(|_| matches!(ty.scalar(), Type::Ptr(_)))
        {
            let object = run.object(own[0].bits);
            let is_torn = f.any(own.iter().map(|byte| f.ne(run.object(byte.bits), object)));
            *lane = run.poison_if(Lane { bits: f.concat(&[object, lane.bits]), ..*lane }, is_torn);
        }
        self.accesses.push(Access { pointer: pointer.bits, size: f.number(64, size), read: Some(state) });
        Ok(lanes)
    }
}
