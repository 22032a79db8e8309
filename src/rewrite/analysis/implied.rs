//! What a condition implies: of how two values compare, and of an operand once something is known of the result.

use super::Facts;
use super::facts::ADDRESS_BITS;
use crate::ir::{Flags, Op};
use crate::rewrite::node::Scalar;

/// A set of the ways in which two values can compare. Integers are equal, or less or greater in each of two orders;
/// floats are equal, less, greater or unordered.
type Outcomes = u8;

/// The outcomes for which a test holds, and all that there are.
fn outcomes(op: Op) -> Option<(Outcomes, Outcomes)> {
    use Op::*;
    const INTS: [(Op, Op, Outcomes); 3] = [(Eq, Ne, 0b00001), (ULt, UGe, 0b00110), (SLt, SGe, 0b01010)];
    const GREATER: [(Op, Op, Outcomes); 2] = [(UGt, ULe, 0b11000), (SGt, SLe, 0b10100)];
    const FLOATS: [(Op, Op, Outcomes); 7] = [
        (FOEq, FUNe, 0b00001),
        (FOLt, FUGe, 0b00010),
        (FOGt, FULe, 0b10000),
        (FOLe, FUGt, 0b00011),
        (FOGe, FULt, 0b10001),
        (FONe, FUEq, 0b10010),
        (FOrd, FUno, 0b10011),
    ];
    let find = |table: &[(Op, Op, Outcomes)], all: Outcomes| {
        let &(holds, _, set) = table.iter().find(|row| row.0 == op || row.1 == op)?;
        Some((if holds == op { set } else { all & !set }, all))
    };
    find(&INTS, 0b11111).or_else(|| find(&GREATER, 0b11111)).or_else(|| find(&FLOATS, 0b110011))
}

/// What is known of how one value compares with another. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Relation {
    excluded: Outcomes,
}

impl Relation {
    /// What the outcome of a comparison says of its operands.
    pub fn of_test(op: Op, is_true: bool) -> Option<Self> {
        let (holds, all) = outcomes(op)?;
        Some(Self { excluded: if is_true { all & !holds } else { holds } })
    }

    /// With the values the other way round.
    pub fn mirrored(self) -> Self {
        Self { excluded: self.excluded & 0b100001 | (self.excluded & 0b11110).reverse_bits() >> 2 }
    }

    pub fn and(self, other: Self) -> Self {
        Self { excluded: self.excluded | other.excluded }
    }

    /// The outcome of a comparison of the two values, if this settles it.
    pub fn decide(self, op: Op) -> Option<bool> {
        let (holds, all) = outcomes(op)?;
        let possible = all & !self.excluded;
        (possible & holds == 0 || possible & !holds == 0).then_some(possible & holds != 0)
    }

    /// What follows for a value that is no greater than the first, in one of the two orders of integers.
    pub fn lowered(self, is_signed: bool) -> Self {
        let tests = if is_signed { [Op::SLt, Op::SLe] } else { [Op::ULt, Op::ULe] };
        tests
            .into_iter()
            .find(|&test| self.implies(test))
            .and_then(|test| Self::of_test(test, true))
            .unwrap_or_default()
    }

    pub fn implies(self, op: Op) -> bool {
        outcomes(op).is_some_and(|(holds, all)| all & !holds & !self.excluded == 0)
    }
}

impl Facts {
    /// Adds what follows from this value's relation to another.
    pub fn learn_relation(&mut self, relation: Relation, other: &Self) {
        let (unsigned, range, differs) = (other.unsigned_range(), other.signed_range(), relation.implies(Op::Ne));
        // The sign of a narrow pointer is not where its facts have it.
        let orders = match other.ty.scalar {
            Scalar::Int(_) => 2,
            Scalar::Ptr(_) => 1,
            _ => return,
        };
        if relation.implies(Op::Eq) {
            self.restrict_bits(other.zeros, other.ones);
        } else if differs && unsigned.0 == unsigned.1 {
            self.restrict(unsigned.0.wrapping_add(1), unsigned.0.wrapping_sub(1));
        }
        let signed = (range.0 as u128, range.1 as u128);
        for (at_most, at_least, (least, most), first) in
            [(Op::ULe, Op::UGe, unsigned, 0), (Op::SLe, Op::SGe, signed, other.sign())].into_iter().take(orders)
        {
            if relation.implies(at_most) {
                self.restrict(first, most.wrapping_sub(differs.into()));
            }
            if relation.implies(at_least) {
                self.restrict(least.wrapping_add(differs.into()), first.wrapping_sub(1));
            }
        }
    }

    /// Whether `other` has just one value, and this cannot have it.
    pub fn rules_out(&self, other: &Self) -> bool {
        let (least, most) = self.unsigned_range();
        other.only_value().is_some_and(|only| only & self.zeros != 0 || only < least || only > most)
    }

    /// Adds what follows for an operation's first operand, or for either if it commutes, from a `result` that is not
    /// poison. `other` is of the other operand, if there is one.
    pub fn learn_from_result(&mut self, op: Op, flags: Flags, result: &Self, other: &Self) {
        use Op::*;
        let (zeros, ones) = (result.zeros, result.ones);
        let ((least, most), range) = (result.unsigned_range(), result.signed_range());
        match (op, other.only_value(), other.amount()) {
            (And, ..) => {
                self.restrict_bits(zeros & other.ones, ones);
                self.restrict(least, self.all());
            }
            (Or, ..) => {
                self.restrict_bits(zeros, ones & other.zeros);
                self.restrict(0, most);
            }
            (Xor, ..) => {
                self.restrict_bits(zeros & other.zeros | ones & other.ones, zeros & other.ones | ones & other.zeros)
            }
            (Add, Some(added), _) => {
                self.restrict(least.wrapping_sub(added), most.wrapping_sub(added));
                self.restrict((range.0 as u128).wrapping_sub(added), (range.1 as u128).wrapping_sub(added));
            }
            (Shl, _, Some(by)) => self.restrict_bits(zeros >> by, ones >> by),
            (LShr | AShr, _, Some(by)) => self.restrict_bits(zeros << by, ones << by),
            (Add, ..) if flags.contains(Flags::NUW) => self.restrict(0, most),
            (Sub, ..) if flags.contains(Flags::NUW) => self.restrict(least, self.all()),
            (Trunc, ..) if flags.contains(Flags::NUW) => self.restrict(least, most),
            (Trunc, ..) => self.restrict_bits(zeros, ones),
            (PtrToInt, ..) => self.restrict_bits(zeros & ADDRESS_BITS, ones & ADDRESS_BITS),
            (ZExt, ..) => self.restrict(least, most),
            (SExt, ..) => self.restrict(range.0 as u128, range.1 as u128),
            (UMin, ..) => self.restrict(least, self.all()),
            (UMax, ..) => self.restrict(0, most),
            (SMin, ..) => self.restrict(range.0 as u128, self.all() >> 1),
            (SMax, ..) => self.restrict(self.sign(), range.1 as u128),
            _ => {}
        }
    }
}

/// How the result of an operation on integers compares with an operand, unless it is poison.
pub(crate) struct Bound {
    pub operand: usize,
    pub is_signed: bool,
    /// The operand is no less than the result. Otherwise it is no greater.
    pub is_upper: bool,
}

/// The bounds that an operation's operands put on its result.
pub(crate) fn bounds(op: Op, flags: Flags, args: [&Facts; 2]) -> impl Iterator<Item = Bound> {
    use Op::*;
    let orders = (0..if op.commutes() { 2 } else { 1 }).flat_map(|operand| [(operand, false), (operand, true)]);
    orders.filter_map(move |(operand, is_signed)| {
        let (least, most) = args[1 - operand].signed_range();
        let is_exact = flags.contains(if is_signed { Flags::NSW } else { Flags::NUW });
        let is_upper = match (op, is_signed) {
            (And | UMin | LShr | UDiv | URem | USubSat, false) | (SMin, true) => true,
            (Or | UMax | UAddSat, false) | (SMax, true) => false,
            (Add | Shl | Sub, false) if is_exact => op == Sub,
            (And, true) if most < 0 => true,
            (Or, true) if least >= 0 => false,
            (Add | Sub, true) if is_exact && (least >= 0 || most <= 0) => (op == Sub) == (least >= 0),
            _ => return None,
        };
        Some(Bound { operand, is_signed, is_upper })
    })
}
