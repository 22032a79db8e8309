//! Holds the encoding of operations and the interpreter, which share no code, to each other.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::formula::{Formula, Side};
use super::run::Run;
use super::solver::{Answer, Solver};
use crate::ir::{DataLayout, Effect, Family, Flags, FloatKind, Op, Signature, Type};
use crate::verify::interpret::{Datum, Stop, evaluate};

/// The type of the operands and that of the result, if the operation has any with these widths.
fn types(op: Op, width: u32, other: u32) -> Option<(Type, Type)> {
    let ty = |family, width: u32| match family {
        Family::Float => Some(Type::Float([FloatKind::Half, FloatKind::Float][width as usize % 2])),
        Family::Ptr => None,
        _ => Some(Type::Int(width)),
    };
    let (from, to) = match op.signature() {
        Signature::Same(family, _) if op != Op::FRem && op.effect() != Effect::Ordered => {
            (ty(family, width)?, ty(family, width)?)
        }
        Signature::Test(family) => (ty(family, width)?, Type::BOOL),
        Signature::ThreeWay => (Type::Int(width), Type::Int(other + 1)),
        Signature::Convert(from, to) => (ty(from, width)?, ty(to, other)?),
        _ => return None,
    };
    let [from_ty, to_ty] = [&from, &to].map(crate::rewrite::node::Ty::of);
    crate::rewrite::rules::is_well_typed(op, from_ty, to_ty).then_some((from, to))
}

#[test]
fn the_interpreter_gives_what_the_encoding_allows() {
    let (layout, solver) = (DataLayout::default(), std::cell::RefCell::new(Solver::new()));
    let width = || prop::sample::select(vec![1u32, 2, 5, 16, 63, 64, 65]);
    // Numbers near the ends of the range, and the bits of special floats, are near these shifts of a few bits.
    let number =
        prop_oneof![any::<u128>(), (-3i128..4, 0..66u32).prop_map(|(bits, shift)| (bits << shift) as u128), 0..70u128];
    let case = (
        prop::sample::select(
            Op::ALL.iter().copied().filter(|op| !op.is_for_opt() && !op.is_for_loops()).collect::<Vec<_>>(),
        ),
        0..1u32 << 11,
        width(),
        width(),
        prop::array::uniform3(number),
    );
    let config = Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&case, |(op, flags, width, other, numbers)| {
        let Some((from, to)) = types(op, width, other) else { return Ok(()) };
        let (f, flags) = (Formula::default(), Flags::from_bits_truncate(flags) & op.allowed_flags());
        let (mut run, bits) = (Run::new(&f, &layout, Side::Source), layout.bits(&from) as u32);
        let numbers = &numbers[..op.arity()];
        let lanes: Vec<_> = numbers.iter().map(|&number| run.defined(f.number(bits, number))).collect();
        let args: Vec<_> = numbers.iter().map(|&number| (&from, Datum::wrapped(bits, &number.into()))).collect();
        let lane = run.scalar(op, flags, &lanes, &from, &to).unwrap_or_else(|_| panic!("{op:?} has no encoding"));
        let is_defined = f.not(run.is_undefined());
        let agrees = match evaluate(&layout, op, flags, &args, &to) {
            Err(Stop::Undefined(_)) => f.not(is_defined),
            Ok(Datum::Poison) => f.and(is_defined, lane.poison),
            Ok(Datum::Bits(bits)) => f.all([is_defined, f.not(lane.poison), f.is(lane.bits, bits)]),
            other => panic!("{other:?} is no result for these types"),
        };
        solver.borrow_mut().allow(10_000_000, 1);
        prop_assert!(matches!(solver.borrow_mut().satisfy(&f, agrees, &[]).unwrap(), Answer::Satisfiable(_)));
        Ok(())
    });
    outcome.unwrap();
}
