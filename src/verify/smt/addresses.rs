//! The objects that pointers point into, and offsets within them.

use super::formula::{Sort, Term};
use super::operations::Operand;
use super::run::{Encoded, Lane, Lanes, Run, unsupported};
use crate::ir::{Flags, Type};

impl Run<'_> {
    /// Whether an object may be at address zero, among pointers of this width.
    pub fn null_is_valid(&self, width: u32) -> Term {
        if self.is_for_any_function {
            self.f.unknown(&format!("null is valid {width}"), &[], Sort::Bool)
        } else {
            self.f.bool(false)
        }
    }

    /// The first address of a pointer's object, and the one past its last.
    pub fn bounds(&self, pointer: Term) -> [Term; 2] {
        let sort = self.f.sort(self.address(pointer));
        ["start", "end"].map(|name| self.f.unknown(&format!("{name} {sort:?}"), &[self.object(pointer)], sort))
    }

    /// Whether an address is in the object of `pointer`, or just past it.
    pub fn is_in_bounds(&self, pointer: Term, address: Term) -> Term {
        let (f, [start, end]) = (self.f, self.bounds(pointer));
        let is_null = f.or(f.is(self.object(pointer), 0), f.is(start, 0));
        let is_none = [
            f.and(is_null, f.not(self.null_is_valid(f.width(address)))),
            f.is_negative(f.apply("bvsub", &[end, start])),
        ];
        f.all([f.not(f.any(is_none)), f.at_most(start, address, false), f.at_most(address, end, false)])
    }

    /// One lane of a `getelementptr`.
    pub fn element_address(&self, source: &Type, flags: Flags, args: &[Operand<'_>], lane: usize) -> Encoded<Lane> {
        let (f, layout) = (self.f, self.layout);
        let lanes: Lanes = args.iter().map(|(_, lanes)| lanes[lane % lanes.len()]).collect();
        let width = f.width(self.address(lanes[0].bits));
        let is_simple = matches!(*args[0].0.scalar(), Type::Ptr(space) if layout.index_bits(space) == width);
        if !is_simple || matches!(source, Type::Vector(vector) if vector.scalable) {
            return unsupported("this `getelementptr`");
        }
        let mut ty = source;
        let step = |(position, index): (usize, &Lane)| match ty.as_struct().filter(|_| position > 0) {
            Some(body) => {
                let field = f.as_bits(index.bits).and_then(|bits| usize::try_from(bits).ok()).unwrap_or(0);
                ty = &body.fields[field];
                (Lane { bits: f.number(width, layout.field_offset(body, field)), ..*index }, f.number(width, 1))
            }
            None => {
                ty = if position == 0 { source } else { ty.member(0).expect("the verifier has checked the indices") };
                (*index, f.number(width, layout.size(ty)))
            }
        };
        Ok(self.offset(lanes[0], flags, &lanes[1..].iter().enumerate().map(step).collect::<Vec<_>>()))
    }

    /// A pointer after some steps, each an index and its stride.
    pub fn offset(&self, pointer: Lane, flags: Flags, steps: &[(Lane, Term)]) -> Lane {
        let (f, base) = (self.f, pointer.bits);
        let (mut address, mut poison) = (self.address(base), vec![pointer.poison]);
        let width = f.width(address);
        let (mut total, mut moves, mut stays) = (f.number(width, 0), f.bool(false), self.is_in_bounds(base, address));
        for (position, &(Lane { bits: index, poison: is_poison }, stride)) in steps.iter().enumerate() {
            let (factors, is_scaled) = ([f.resize(index, width, true), stride], stride != f.number(width, 1));
            let offset = if is_scaled { f.apply("bvmul", &factors) } else { factors[0] };
            let next = f.apply("bvadd", &[address, offset]);
            poison.push(is_poison);
            for (_, is_signed) in
                [(Flags::NUSW, true), (Flags::NUW, false)].into_iter().filter(|entry| flags.contains(entry.0))
            {
                let is_cut = f.width(index) > width;
                poison.extend(is_cut.then(|| f.ne(index, f.resize(factors[0], f.width(index), is_signed))));
                poison.extend(is_scaled.then(|| self.overflows("bvmul", &factors, is_signed)));
                poison.extend((position > 0).then(|| self.overflows("bvadd", &[total, offset], is_signed)));
                poison.push(f.ne(f.less(next, address, false), f.and(f.bool(is_signed), f.is_negative(offset))));
            }
            (total, address) = (f.apply("bvadd", &[total, offset]), next);
            (moves, stays) = (f.or(moves, f.not(f.is(index, 0))), f.and(stays, self.is_in_bounds(base, address)));
        }
        poison.push(f.all([f.bool(flags.contains(Flags::INBOUNDS)), moves, f.not(stays)]));
        Lane { bits: f.concat(&[self.object(base), address]), poison: f.any(poison) }
    }
}
