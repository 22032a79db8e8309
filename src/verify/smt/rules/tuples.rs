//! A rule's tuples. Which type a field has is unknown, so each field has lanes for every type that the rule takes out or
//! puts in, and all but those of its own type are poison.

use super::encode::{Encoding, Pick};
use crate::ir::{Op, Type};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::Term;
use crate::verify::smt::formula::{self, Sort};
use crate::verify::smt::run::{Encoded, Lane, Lanes, Run, unsupported};

/// The term that is the field in an operation on a tuple.
fn field_of(term: &Term) -> Option<&Term> {
    match term.op()? {
        Op::ExtractValue => Some(term),
        Op::InsertValue => Some(&term.args()[1]),
        _ => None,
    }
}

impl<'a> Encoding<'a> {
    fn field_types(&self) -> Vec<Ty> {
        let types = self.rule.terms().filter_map(field_of).map(|field| self.instance.ty(field.ty));
        let mut types: Vec<_> = types.filter(|ty| ty.scalar.has_bits()).collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    pub fn tuple_type(&self, fields: u8) -> Type {
        let field = Type::structure(self.field_types().into_iter().map(Ty::to_type).collect());
        Type::array(field, fields.into())
    }

    /// For each lane of a tuple: its field, the index of its type, that type, and its place in a value of that.
    fn tuple_lanes(&self, scalar: usize) -> Vec<(u8, usize, Ty, usize)> {
        let Scalar::Tuple(fields) = self.instance.scalars[scalar] else { return Vec::new() };
        let types = self.field_types();
        let lanes = types
            .iter()
            .enumerate()
            .flat_map(|(kind, &ty)| (0..ty.lanes.max(1).into()).map(move |lane| (kind, ty, lane)));
        (0..fields).flat_map(|field| lanes.clone().map(move |(kind, ty, lane)| (field, kind, ty, lane))).collect()
    }

    fn has_type(&self, scalar: usize, field: formula::Term, kind: usize) -> formula::Term {
        self.f.is(self.f.unknown(&format!("type of field {scalar}"), &[field], Sort::Bits(8)), kind)
    }

    /// The value that a variable which is a tuple has at the uses that make this pick.
    pub fn tuple(&self, var: usize, pick: usize) -> Lanes {
        let (f, own) = (self.f, &self.rule.pattern.vars[var]);
        let lane = |(index, (field, kind, ty, _)): (usize, (u8, usize, Ty, usize))| {
            let width = self.common.width(&Ty::scalar(ty.scalar).to_type());
            let input = |pick| self.common.input(&format!("{} {index} {pick}", own.name), &[], width, false);
            let is_absent = f.not(self.has_type(own.ty.scalar, f.number(32, field), kind));
            self.common.poison_if(Lane { bits: input(pick).bits, ..input(0) }, is_absent)
        };
        self.tuple_lanes(own.ty.scalar).into_iter().enumerate().map(lane).collect()
    }

    /// `extractvalue` or `insertvalue`. A rule applies only where the field is there, and has that type.
    pub fn field_operation(&mut self, run: &mut Run<'_>, term: &'a Term, pick: Pick<'_>) -> Encoded<Lanes> {
        let (f, scalar) = (self.f, term.args()[0].ty.scalar);
        let ty = self.instance.ty(field_of(term).expect("it is an operation on a tuple").ty);
        let Some(own) = self.field_types().iter().position(|&known| known == ty) else {
            return unsupported("a tuple in a tuple");
        };
        let args = term.args().iter().map(|arg| self.side(run, arg, pick)).collect::<Encoded<Vec<_>>>()?;
        let (index, layout) = (args[args.len() - 1][0].bits, self.tuple_lanes(scalar));
        let last = layout.last().map_or(0, |lane| lane.0);
        self.conditions.extend([f.at_most(index, f.like(index, last), false), self.has_type(scalar, index, own)]);
        let lanes = layout.into_iter().zip(args[0].iter().copied());
        if term.op() == Some(Op::InsertValue) {
            let put = |((field, kind, _, lane), old): ((u8, usize, Ty, usize), Lane)| {
                if kind == own { run.merge(f.is(index, field), args[1][lane], old) } else { old }
            };
            return Ok(lanes.map(put).collect::<Lanes>());
        }
        let mut taken = vec![run.poison(&Ty::scalar(ty.scalar).to_type()); ty.lanes.max(1).into()];
        for ((field, _, _, lane), value) in lanes.filter(|(lane, _)| lane.1 == own) {
            taken[lane] = run.merge(f.is(index, field), value, taken[lane]);
        }
        Ok(taken)
    }
}
