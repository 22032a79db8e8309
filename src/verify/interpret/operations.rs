//! Operations that touch no memory, on values that may be vectors, poison or undef.

use smallvec::SmallVec;

use super::datum::{check_size, member_types};
use super::memory::{Byte, decode, encode};
use super::{Datum, Outcome, float, integer, undefined, unsupported};
use crate::ir::{Constant, DataLayout, Effect, Flags, Op, Type};

/// Applies an operation that is pure or only traps. The operands must have types that the verifier accepts.
pub(crate) fn evaluate(layout: &DataLayout, op: Op, flags: Flags, args: &[(&Type, Datum)], ty: &Type) -> Outcome {
    if op.effect() == Effect::Ordered {
        return unsupported(format!("`{}`", op.name()));
    }
    let (first_type, first) = &args[0];
    let lane = |index: &Datum| usize::try_from(index.low_bits()).ok().filter(|_| *index != Datum::Poison);
    match op {
        Op::Freeze => Ok(freeze(layout, ty, first)),
        Op::ThreadLocal => Ok(first.clone()),
        Op::BitCast if *first_type == ty => Ok(first.clone()),
        Op::BitCast => {
            check_size(ty)?;
            let mut bytes = vec![Byte::UNDEF; layout.store_size(ty) as usize];
            encode(layout, first_type, first, &mut bytes);
            Ok(decode(layout, ty, &bytes))
        }
        Op::Select => match first {
            Datum::Members(_) => {
                lanewise(ty, args, |lanes| select(&lanes[0], &lanes[1], &lanes[2], ty.scalar(), flags))
            }
            _ => select(first, &args[1].1, &args[2].1, ty, flags),
        },
        Op::ExtractElement => {
            Ok(lane(&args[1].1).and_then(|lane| first.members().get(lane)).cloned().unwrap_or(Datum::Poison))
        }
        Op::InsertElement => match lane(&args[2].1).filter(|&lane| lane < first.members().len()) {
            Some(lane) => Ok(replace(first, &[lane as u32], &args[1].1)),
            None => Datum::filled(layout, ty, &Constant::Poison),
        },
        Op::ShuffleVector => {
            let sources = [first.members(), args[1].1.members()].concat();
            let pick = |index: &Datum| lane(index).filter(|_| index.is_defined()).and_then(|lane| sources.get(lane));
            Ok(args[2].1.members().iter().map(|index| pick(index).cloned().unwrap_or(Datum::Poison)).collect())
        }
        _ => lanewise(ty, args, |lanes| scalar(layout, op, flags, lanes, first_type.scalar(), ty.scalar())),
    }
}

fn scalar(layout: &DataLayout, op: Op, flags: Flags, args: &[Datum], from: &Type, to: &Type) -> Outcome {
    if matches!(from, Type::Float(_)) || matches!(to, Type::Float(_)) {
        return over_choices(args, |args| float::apply(op, flags, args, from, to));
    }
    let (width, result_width) = (layout.bits(from) as u32, layout.bits(to) as u32);
    match args {
        [_, Datum::Poison] if op.effect() == Effect::Traps => undefined("division by poison"),
        // Poison could be the dividend that overflows.
        [Datum::Poison, divisor] if op.effect() == Effect::Traps => {
            let least = Datum::wrapped(width, &integer::big_limits(width, true).0);
            scalar(layout, op, flags, &[least, divisor.clone()], from, to).map(|_| Datum::Poison)
        }
        _ => over_choices(args, |args| integer::apply(op, flags, args, width, result_width)),
    }
}

/// Applies `function` to each lane if `ty` is a vector, and else once. A scalar operand serves every lane.
pub(super) fn lanewise(ty: &Type, args: &[(&Type, Datum)], mut function: impl FnMut(&[Datum]) -> Outcome) -> Outcome {
    let mut at = |lane: usize| {
        let lanes = args.iter().map(|(_, arg)| arg.members().get(lane).unwrap_or(arg).clone());
        function(&lanes.collect::<SmallVec<[_; 3]>>())
    };
    match ty {
        Type::Vector(vector) => (0..vector.lanes as usize).map(at).collect(),
        _ => at(0),
    }
}

/// Extends a function of defined scalars to poison, and to undef by trying each choice for each operand.
pub(super) fn over_choices(args: &[Datum], function: impl Fn(&[Datum]) -> Outcome) -> Outcome {
    if args.iter().all(|arg| matches!(arg, Datum::Bits(_) | Datum::Wide(_))) {
        return function(args);
    }
    if args.contains(&Datum::Poison) {
        return Ok(Datum::Poison);
    }
    // Past a few operands, the rest choose as the last of those does.
    let free = args.len().min(3);
    let choose = |seconds: usize| {
        let chosen =
            args.iter().enumerate().map(|(index, arg)| arg.choice(seconds >> index.min(free - 1) & 1 == 1).clone());
        function(&chosen.collect::<Vec<_>>())
    };
    let results = (0..1 << free).map(choose).collect::<Outcome<Vec<_>>>()?;
    let other = results.iter().find(|result| **result == Datum::Poison);
    let other = other.or(results.iter().rfind(|result| **result != results[0])).unwrap_or(&results[0]);
    Ok(Datum::either(results[0].clone(), other.clone()))
}

fn select(condition: &Datum, yes: &Datum, no: &Datum, ty: &Type, flags: Flags) -> Outcome {
    let chosen = match (condition, yes) {
        (Datum::Bits(bit), _) => (if *bit == 1 { yes } else { no }).clone(),
        (_, Datum::Members(members)) => {
            let members = members.iter().zip(no.members()).zip(member_types(ty));
            return members.map(|((yes, no), ty)| select(condition, yes, no, ty, flags)).collect();
        }
        (Datum::Poison, _) => Datum::Poison,
        _ => Datum::either(no.choice(false).clone(), yes.choice(true).clone()),
    };
    apply_float_flags(chosen, ty, flags)
}

/// Makes poison of the floats in the result of a `select`, a phi or a call that `nnan` and `ninf` rule out.
pub(super) fn apply_float_flags(datum: Datum, ty: &Type, flags: Flags) -> Outcome {
    match &datum {
        _ if !flags.intersects(Flags::NNAN | Flags::NINF) => Ok(datum),
        Datum::Members(members) => members
            .iter()
            .zip(member_types(ty))
            .map(|(member, ty)| apply_float_flags(member.clone(), ty, flags))
            .collect(),
        _ => Ok(if float::breaks_flags(&datum, ty, flags)? { Datum::Poison } else { datum }),
    }
}

fn freeze(layout: &DataLayout, ty: &Type, datum: &Datum) -> Datum {
    match datum {
        Datum::Members(members) => {
            members.iter().zip(member_types(ty)).map(|(member, ty)| freeze(layout, ty, member)).collect()
        }
        Datum::Poison => Datum::wrapped(layout.bits(ty) as u32, &0.into()),
        _ => datum.choice(false).clone(),
    }
}

/// `insertvalue`.
pub(super) fn replace(whole: &Datum, path: &[u32], part: &Datum) -> Datum {
    let [index, rest @ ..] = path else { return part.clone() };
    let members = whole.members().iter().zip(0..);
    members.map(|(member, at)| if at == *index { replace(member, rest, part) } else { member.clone() }).collect()
}
