//! Holds the analyses and constant folding to the reference interpreter.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::ir::{DataLayout, Effect, Family, Flags, FloatKind, Op, Signature, Type};
use crate::rewrite::node::{Folded, Scalar, Ty, float_literal, fold, mask, signed};
use crate::verify::interpret::{Datum, evaluate};

/// An operation on scalars, and some values that each operand can have.
#[derive(Clone, Debug)]
struct Case {
    op: Op,
    flags: Flags,
    ty: Ty,
    operands: Vec<(Ty, Vec<u128>)>,
}

/// Numbers near zero, near a power of two, and anywhere; or the floats at which arithmetic turns.
fn number(scalar: Scalar, (kind, any): (u8, u128)) -> u128 {
    let bit = 1u128 << (any % u128::from(scalar.bits()));
    let floats = [0.0, -0.0, 1.0, -1.0, 0.5, 3.0, -200.0, f64::INFINITY, f64::NEG_INFINITY];
    let number = match (scalar, kind) {
        (Scalar::Float(format), 1..) => float_literal(floats[any as usize % floats.len()], format).unwrap(),
        (_, 0 | 1) => any,
        (_, 2) => any % 4,
        (_, 3) => !(any % 4),
        (_, 4) => any % u128::from(scalar.bits() + 1),
        (_, 5) => bit,
        (_, 6) => bit - 1,
        _ => !(bit - 1),
    };
    number & mask(scalar.bits())
}

fn cases() -> impl Strategy<Value = Case> {
    cases_of(|_| true)
}

fn cases_of(is_wanted: fn(&Op) -> bool) -> impl Strategy<Value = Case> {
    let is_scalar = |op: &Op| {
        matches!(op.effect(), Effect::Pure | Effect::Traps)
            && !op.is_for_opt()
            && !matches!(op.signature(), Signature::Free(_))
    };
    let ops: Vec<Op> = Op::ALL.iter().copied().filter(is_scalar).filter(is_wanted).collect();
    let width = || prop::sample::select(vec![1u8, 2, 3, 4, 5, 8, 16, 33, 64, 127, 128]);
    let format = || prop::sample::select(vec![FloatKind::Half, FloatKind::BFloat, FloatKind::Float, FloatKind::Double]);
    let numbers = prop::collection::vec(prop::collection::vec((0..8u8, any::<u128>()), 1..4), 3);
    let parts = (prop::sample::select(ops), any::<(u32, u32)>(), [(width(), format()), (width(), format())], numbers);
    parts.prop_filter_map("ill typed", |(op, flags, types, numbers)| {
        let of = |family, index: usize| match family {
            Family::Float => Some(Ty::scalar(Scalar::Float(types[index].1))),
            Family::Ptr => None,
            _ => Some(Ty::scalar(Scalar::Int(types[index].0))),
        };
        let bit = Ty::scalar(Scalar::BOOL);
        let (operands, ty) = match op.signature() {
            Signature::Same(family, count) => (vec![of(family, 0)?; count.into()], of(family, 0)?),
            Signature::Test(family) => (vec![of(family, 0)?; 2], bit),
            Signature::Convert(from, to) => (vec![of(from, 0)?], of(to, 1)?),
            Signature::ThreeWay => (vec![of(Family::Int, 0)?; 2], of(Family::Int, 1)?),
            _ => (vec![bit, of(Family::Int, 0)?, of(Family::Int, 0)?], of(Family::Int, 0)?),
        };
        let flags = Flags::from_bits_truncate(flags.0 & flags.1) & op.allowed_flags();
        let flags = if op == Op::Select { Flags::empty() } else { flags };
        let is_well_typed = crate::rewrite::rules::is_well_typed(op, operands[0], ty);
        let values = |(ty, seeds): (Ty, Vec<_>)| (ty, seeds.into_iter().map(|seed| number(ty.scalar, seed)).collect());
        is_well_typed.then(|| Case { op, flags, ty, operands: operands.into_iter().zip(numbers).map(values).collect() })
    })
}

impl Case {
    /// Each choice of operands, with the interpreter's result unless that is undefined.
    fn runs(&self) -> Vec<(Vec<u128>, Option<Datum>)> {
        let choices = self.operands.iter().fold(vec![Vec::new()], |choices, (_, values)| {
            choices
                .iter()
                .flat_map(|choice| values.iter().map(move |&value| [&choice[..], &[value]].concat()))
                .collect()
        });
        let types: Vec<Type> = self.operands.iter().map(|operand| operand.0.to_type()).collect();
        let run = |choice: Vec<u128>| {
            let args: Vec<_> = types.iter().zip(choice.iter().map(|&bits| Datum::Bits(bits))).collect();
            (choice, evaluate(&DataLayout::default(), self.op, self.flags, &args, &self.ty.to_type()).ok())
        };
        choices.into_iter().map(run).collect()
    }
}

fn is_comparison(op: &Op) -> bool {
    Relation::of_test(*op, true).is_some()
}

fn is_on_integers(op: &Op) -> bool {
    use {Family::Int, Signature::*};
    matches!(op.signature(), Same(Int, _) | Test(Int) | Convert(Int, Int))
        || *op == Op::Select
        || is_comparison(op) && !op.heeds_denormal_mode()
}

/// The interpreter's result, unless that is poison or undefined.
fn run(op: Op, operands: &[Ty], args: &[u128], ty: Ty) -> Option<u128> {
    let types: Vec<Type> = operands.iter().map(|operand| operand.to_type()).collect();
    let args: Vec<_> = types.iter().zip(args.iter().map(|&bits| Datum::Bits(bits))).collect();
    let Ok(Datum::Bits(bits)) = evaluate(&DataLayout::default(), op, Flags::empty(), &args, &ty.to_type()) else {
        return None;
    };
    Some(bits)
}

fn facts_of(ty: Ty, values: &[u128]) -> Facts {
    Facts::of_lanes(ty, values.iter().map(|&bits| Facts::of_constant(ty, bits)))
}

fn holds(facts: &Facts, bits: u128) -> Result<(), TestCaseError> {
    let (number, unsigned, range) = (signed(bits, facts.ty.bits()), facts.unsigned_range(), facts.signed_range());
    prop_assert!(bits & facts.zeros == 0 && !bits & facts.ones == 0, "known bits of {bits}: {facts:?}");
    prop_assert!(
        matches!(number >> (facts.ty.bits() - u32::from(facts.sign_bits)), 0 | -1),
        "sign bits of {bits}: {facts:?}"
    );
    prop_assert!((unsigned.0..=unsigned.1).contains(&bits), "unsigned range of {bits}: {facts:?}");
    prop_assert!((range.0..=range.1).contains(&number), "signed range of {bits}: {facts:?}");
    Ok(())
}

proptest! {
    #![proptest_config(Config { cases: 30_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_local_rejects: u32::MAX, ..Config::default() })]

    #[test]
    fn facts_hold_of_every_result(case in cases()) {
        let operands: Vec<Facts> = case.operands.iter().map(|(ty, values)| facts_of(*ty, values)).collect();
        let facts = Facts::of_op(case.op, case.flags, case.ty, &operands.iter().collect::<Vec<_>>());
        for (_, result) in case.runs() {
            match result {
                Some(Datum::Bits(bits)) => holds(&facts, bits)?,
                Some(_) => prop_assert!(!facts.never_poison, "it can be poison"),
                None => {}
            }
        }
    }

    #[test]
    fn folding_gives_what_the_interpreter_does(case in cases()) {
        let operand = case.operands.last().unwrap().0.scalar;
        for (args, result) in case.runs() {
            match fold(case.op, case.flags, case.ty.scalar, operand, &args) {
                Folded::Bits(bits) => prop_assert_eq!(result, Some(Datum::Bits(bits)), "of {:?}", args),
                Folded::Poison => prop_assert_eq!(result, Some(Datum::Poison), "of {:?}", args),
                Folded::Unknown => {}
            }
        }
    }

    #[test]
    fn what_a_comparison_implies_holds(case in cases_of(is_comparison), second in any::<prop::sample::Index>()) {
        let (ty, bit) = (case.operands[0].0, case.ty);
        let family: Vec<Op> = Op::ALL.iter().copied().filter(|op| is_comparison(op) && op.heeds_denormal_mode() == case.op.heeds_denormal_mode()).collect();
        // Equal operands would otherwise be rare.
        let [left, right] = [&case.operands[0].1[..], &[&case.operands[1].1[..], &case.operands[0].1[..1]].concat()];
        for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let outcome = |op, args: [u128; 2]| run(op, &[ty, ty], &args, bit) == Some(1);
            let of = |op| Relation::of_test(op, outcome(op, [a, b])).unwrap();
            let relation = of(case.op).and(of(*second.get(&family)));
            for (relation, args, [own, other]) in [(relation, [a, b], [left, right]), (relation.mirrored(), [b, a], [right, left])] {
                for &op in &family {
                    prop_assert!(relation.decide(op).is_none_or(|said| said == outcome(op, args)), "{:?} of {:?}", op, args);
                }
                let mut facts = facts_of(ty, own);
                facts.learn_relation(relation, &facts_of(ty, other));
                holds(&facts, args[0])?;
            }
        }
    }

    #[test]
    fn what_a_result_implies_holds_of_the_operands(case in cases_of(is_on_integers), kept in any::<u32>()) {
        let operands: Vec<Facts> = case.operands.iter().map(|(ty, values)| facts_of(*ty, values)).collect();
        let runs = case.runs().into_iter().enumerate().filter(|(index, _)| kept >> index & 1 == 1);
        let runs: Vec<_> = runs.filter_map(|(_, (args, result))| if let Some(Datum::Bits(bits)) = result { Some((args, bits)) } else { None }).collect();
        let result = facts_of(case.ty, &runs.iter().map(|run| run.1).collect::<Vec<_>>());
        for index in 0..if case.op.commutes() { 2 } else { 1 } {
            let mut facts = operands[index];
            facts.learn_from_result(case.op, case.flags, &result, &operands[(1 - index).min(operands.len() - 1)]);
            for (args, bits) in &runs {
                holds(&facts, args[index])?;
                prop_assert!(!result.rules_out(&Facts::of_constant(case.ty, *bits)));
            }
        }
    }

    #[test]
    fn an_operand_bounds_the_result_as_it_is_said_to(case in cases_of(|op| is_on_integers(op) && op.signature() == Op::Add.signature())) {
        let [a, b] = [0, 1].map(|index| facts_of(case.ty, &case.operands[index].1));
        for (args, result) in case.runs() {
            let Some(Datum::Bits(bits)) = result else { continue };
            for bound in implied::bounds(case.op, case.flags, [&a, &b]) {
                let pair = if bound.is_upper { [bits, args[bound.operand]] } else { [args[bound.operand], bits] };
                let at_most = if bound.is_signed { Op::SLe } else { Op::ULe };
                prop_assert_eq!(run(at_most, &[case.ty; 2], &pair, Ty::scalar(Scalar::BOOL)), Some(1), "{:?}", args);
            }
        }
    }

    #[test]
    fn widening_keeps_the_values_of_both(case in cases_of(|op| *op == Op::Add)) {
        let [a, b] = [0, 1].map(|index| facts_of(case.ty, &case.operands[index].1));
        case.operands.iter().flat_map(|operand| &operand.1).try_for_each(|&bits| holds(&a.widened(&b), bits))?;
    }

    #[test]
    fn a_restriction_keeps_the_values_in_it(width in 1..=7u8, values in any::<[u128; 3]>(), ends in any::<[u128; 2]>()) {
        let ty = Ty::scalar(Scalar::Int(width));
        let mut facts = facts_of(ty, &values);
        facts.restrict(ends[0], ends[1]);
        let distance = |to: u128| to.wrapping_sub(ends[0]) & facts.all();
        for value in values.into_iter().filter(|&value| distance(value) <= distance(ends[1])) {
            holds(&facts, value & facts.all())?;
        }
    }
}
