//! What holds of a value wherever it is computed: known bits, sign bits, and a range in each of the two orders.

use crate::ir::{Constant, Effect, Flags, Op, Promises};
use crate::rewrite::node::{Kind, Node, Scalar, Ty, mask, signed};

/// The least and the most of some numbers.
pub(super) type Interval = (u128, u128);

/// The bits of an address that facts follow through arithmetic. Every pointer in a graph has that many.
pub(super) const ADDRESS_BITS: u128 = 0xffff;

/// The facts about bits and ranges hold of every lane that is not poison, whatever each `undef` is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    pub ty: Ty,
    pub zeros: u128,
    pub ones: u128,
    /// At least this many of the top bits are equal.
    pub sign_bits: u8,
    pub(super) unsigned: Interval,
    /// The signed range with its sign bits flipped, which orders it as unsigned numbers are.
    pub(super) biased: Interval,
    /// The value is `ones` in every lane, and never poison.
    is_constant: bool,
    pub never_poison: bool,
    pub never_undef: bool,
}

impl Facts {
    pub fn unknown(ty: Ty) -> Self {
        let every = (0, mask(ty.bits()));
        let (is_constant, never_poison, never_undef) = (false, false, false);
        Self {
            ty,
            zeros: 0,
            ones: 0,
            sign_bits: 1,
            unsigned: every,
            biased: every,
            is_constant,
            never_poison,
            never_undef,
        }
    }

    /// A register holds one value, however often it is read.
    pub fn of_register(ty: Ty) -> Self {
        Self { never_undef: true, ..Self::unknown(ty) }
    }

    pub fn of_constant(ty: Ty, bits: u128) -> Self {
        let mut facts = Self { is_constant: true, never_poison: true, never_undef: true, ..Self::unknown(ty) };
        facts.set_value(bits);
        facts
    }

    pub fn constant(&self) -> Option<u128> {
        self.is_constant.then_some(self.ones)
    }

    /// The one value that this has unless it is poison.
    pub fn only_value(&self) -> Option<u128> {
        (self.is_int() && self.zeros ^ self.ones == self.all()).then_some(self.ones)
    }

    /// Whether the value is neither poison nor `undef`.
    pub fn is_defined(&self) -> bool {
        self.never_poison && self.never_undef
    }

    pub fn unsigned_range(&self) -> (u128, u128) {
        self.unsigned
    }

    pub fn signed_range(&self) -> (i128, i128) {
        let unbiased = |end| signed(end ^ self.sign(), self.ty.bits());
        (unbiased(self.biased.0), unbiased(self.biased.1))
    }

    /// Adds what is known of an equal value. Returns whether that was news.
    pub fn learn(&mut self, other: &Self) -> bool {
        let before = *self;
        if other.is_constant {
            *self = *other;
        } else if !self.is_constant && self != other {
            self.zeros |= other.zeros;
            self.ones |= other.ones;
            self.sign_bits = self.sign_bits.max(other.sign_bits);
            self.unsigned = meet(self.unsigned, other.unsigned);
            self.biased = meet(self.biased, other.biased);
            self.never_poison |= other.never_poison;
            self.never_undef |= other.never_undef;
            self.tighten();
        }
        *self != before
    }

    /// Adds that the value is one of `first..=last`, which may wrap round.
    pub fn restrict(&mut self, first: u128, last: u128) {
        if !self.is_constant {
            self.narrow(first, last);
            self.tighten();
        }
    }

    /// Adds that these bits are clear, and these set.
    pub fn restrict_bits(&mut self, zeros: u128, ones: u128) {
        self.learn(&Self { zeros, ones, ..Self::unknown(self.ty) });
    }

    /// Adds that a pointer is a multiple of this power of two.
    pub fn learn_alignment(&mut self, bytes: u64) {
        if matches!(self.ty.scalar, Scalar::Ptr(_)) {
            self.restrict_bits(u128::from(bytes - 1) & ADDRESS_BITS, 0);
        }
    }

    /// Adds what attributes or metadata promise.
    pub fn learn_promises(&mut self, promises: &Promises) {
        if promises.noundef {
            (self.never_poison, self.never_undef) = (true, true);
        }
        if promises.nonnull {
            self.restrict(1, self.all());
        }
        self.learn_alignment(promises.align.unwrap_or(1));
        for ranges in &promises.ranges {
            let within = |range: &[Constant; 2]| {
                let mut within = Self::unknown(self.ty);
                if let [Constant::Bits(first), Constant::Bits(end)] = *range {
                    within.restrict(first, end.wrapping_sub(1));
                }
                within
            };
            if let Some(joined) = ranges.iter().map(within).reduce(|a, b| a.either(&b)) {
                self.learn(&joined);
            }
        }
    }

    /// What holds of a value that is this one or `other`.
    pub fn either(&self, other: &Self) -> Self {
        let join = |a: Interval, b: Interval| (a.0.min(b.0), a.1.max(b.1));
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            sign_bits: self.sign_bits.min(other.sign_bits),
            unsigned: join(self.unsigned, other.unsigned),
            biased: join(self.biased, other.biased),
            never_poison: self.never_poison && other.never_poison,
            never_undef: self.never_undef && other.never_undef,
            ..Self::unknown(self.ty)
        }
    }

    /// What is left when each end of a range that `next` goes beyond is given up, and all known bits but the low ones.
    /// A few steps of that come to an end.
    pub fn widened(&self, next: &Self) -> Self {
        let (joined, all) = (self.either(next), self.all());
        let widen = |own: Interval, joined: Interval| {
            (if joined.0 < own.0 { 0 } else { own.0 }, if joined.1 > own.1 { all } else { own.1 })
        };
        let low = mask((joined.zeros | joined.ones).trailing_ones());
        let (unsigned, biased) = (widen(self.unsigned, joined.unsigned), widen(self.biased, joined.biased));
        let mut facts =
            Self { zeros: joined.zeros & low, ones: joined.ones & low, sign_bits: 1, unsigned, biased, ..joined };
        facts.tighten();
        facts
    }

    /// The facts of a node, from those of its operands.
    pub fn of(node: &Node, args: &[&Self]) -> Self {
        match node.kind {
            Kind::Constant(_) => Self::of_constant(node.ty, node.as_constant().unwrap_or_default()),
            Kind::Address(_) => Self { never_poison: true, never_undef: true, ..Self::unknown(node.ty) },
            Kind::Poison => Self { never_undef: true, ..Self::unknown(node.ty) },
            Kind::Leaf | Kind::Undef | Kind::Instruction(_) => Self::unknown(node.ty),
            Kind::Known(_) => Self { is_constant: false, ..*args[0] },
            Kind::Op(Op::Phi) => Self::of_lanes(node.ty, args.iter().map(|&&input| input)),
            Kind::Op(Op::AddRec) => Self::of_recurrence(node.flags, args[0], args[1]),
            Kind::Vector => Self::of_lanes(node.ty, args.iter().map(|&&lane| lane)),
            Kind::Op(op) => {
                let mut facts = Self::of_op(op, node.flags, node.ty, args);
                // The anchor of a pure operation stands for attributes or metadata, which may make poison.
                facts.never_poison &= node.anchor.is_none() || op.effect() != Effect::Pure || op == Op::Freeze;
                facts
            }
        }
    }

    /// Steps leave the bits below their lowest one alone, and lead away from the start if they do not wrap.
    fn of_recurrence(flags: Flags, start: &Self, step: &Self) -> Self {
        let (mut facts, low) = (Self::unknown(start.ty), mask(step.zeros.trailing_ones()));
        (facts.zeros, facts.ones) = (start.zeros & low, start.ones & low);
        if flags.contains(Flags::NUW) {
            facts.unsigned.0 = start.unsigned.0;
        }
        if flags.contains(Flags::NSW) && step.zeros & step.sign() != 0 {
            facts.biased.0 = start.biased.0;
        }
        facts.tighten();
        facts.never_poison = start.never_poison && step.never_poison && flags.is_empty();
        Self { never_undef: start.never_undef && step.never_undef, ..facts }
    }

    /// The facts of a vector, from those of each lane.
    pub fn of_lanes(ty: Ty, lanes: impl Iterator<Item = Self>) -> Self {
        let joined = lanes.reduce(|a, b| a.either(&b)).unwrap_or(Self::unknown(ty));
        Self { ty, is_constant: false, ..joined }
    }

    /// The facts of an operation's result.
    pub fn of_op(op: Op, flags: Flags, ty: Ty, args: &[&Self]) -> Self {
        let mut facts = Self::unknown(ty);
        match op {
            Op::Freeze if args[0].is_defined() => return *args[0],
            Op::Freeze => return Self { never_poison: true, never_undef: true, ..facts },
            Op::Summand | Op::Intrinsic => return Self { never_undef: true, ..facts },
            _ if op.effect() == Effect::Ordered || op.takes_state() => return facts,
            _ => {}
        }
        if let Some(less) = op.mirrored_less() {
            return Self::of_op(less, flags, ty, &[args[1], args[0]]);
        }
        let tests_pointers = matches!(op, Op::Eq | Op::Ne | Op::ULt | Op::ULe);
        if facts.is_int() && (tests_pointers || args.iter().all(|arg| arg.is_int())) {
            facts.transfer(op, flags, args);
            facts.tighten();
        } else if matches!(op, Op::Gep | Op::PtrMask | Op::PtrToInt | Op::IntToPtr | Op::Select) {
            facts.transfer_address(op, args);
            facts.tighten();
        }
        facts.never_undef = args.iter().all(|arg| arg.never_undef);
        facts.never_poison = args.iter().all(|arg| arg.never_poison) && !may_make_poison(op, flags, args);
        facts
    }

    /// Like `restrict`, but leaves the other facts to `tighten`.
    pub(super) fn narrow(&mut self, first: u128, last: u128) {
        let (first, last, sign) = (first & self.all(), last & self.all(), self.sign());
        self.unsigned = meet_wrapped(self.unsigned, first, last);
        self.biased = meet_wrapped(self.biased, first ^ sign, last ^ sign);
    }

    /// Lets bits, sign bits and ranges each learn from the others.
    fn tighten(&mut self) {
        let (all, sign, bits) = (self.all(), self.sign(), self.ty.bits());
        (self.zeros, self.ones) = (self.zeros & all, self.ones & all);
        let (least, most) = (self.ones, !self.zeros & all);
        self.unsigned = meet(self.unsigned, (least, most));
        self.biased = meet(self.biased, (least & !sign | self.zeros & sign, most & !sign | !self.ones & sign));
        let limit = mask(bits.saturating_sub(self.sign_bits.into()));
        self.biased = meet(self.biased, (sign - 1 - limit, sign + limit));
        if self.unsigned.0 <= self.unsigned.1 && self.biased.0 <= self.biased.1 {
            self.biased = meet_wrapped(self.biased, self.unsigned.0 ^ sign, self.unsigned.1 ^ sign);
            self.unsigned = meet_wrapped(self.unsigned, self.biased.0 ^ sign, self.biased.1 ^ sign);
        }
        let shared = !mask(128 - (self.unsigned.0 ^ self.unsigned.1).leading_zeros()) & all;
        self.zeros |= shared & !self.unsigned.0;
        self.ones |= shared & self.unsigned.0;
        if self.unsigned.0 > self.unsigned.1 || self.biased.0 > self.biased.1 || self.zeros & self.ones != 0 {
            // No value fits, so this is always poison, and anything holds of it.
            return self.set_value(0);
        }
        let (least, most) = self.signed_range();
        self.sign_bits = equal_top_bits(least, bits).min(equal_top_bits(most, bits));
    }

    fn set_value(&mut self, value: u128) {
        let (value, bits) = (value & self.all(), self.ty.bits());
        (self.zeros, self.ones) = (!value & self.all(), value);
        (self.unsigned, self.biased) = ((value, value), (value ^ self.sign(), value ^ self.sign()));
        self.sign_bits = equal_top_bits(signed(value, bits), bits);
    }

    fn is_int(&self) -> bool {
        matches!(self.ty.scalar, Scalar::Int(_))
    }

    /// Every bit of the type.
    pub fn all(&self) -> u128 {
        mask(self.ty.bits())
    }

    /// The type's top bit.
    pub fn sign(&self) -> u128 {
        1 << (self.ty.bits() - 1)
    }

    /// The value as a shift's amount, if it is known and in range.
    pub fn amount(&self) -> Option<u32> {
        self.only_value().filter(|&amount| amount < self.ty.bits().into()).map(|amount| amount as u32)
    }
}

fn equal_top_bits(value: i128, bits: u32) -> u8 {
    ((value ^ value >> 127).leading_zeros() + bits - 128) as u8
}

fn meet(a: Interval, b: Interval) -> Interval {
    (a.0.max(b.0), a.1.min(b.1))
}

/// The least interval around what `known` shares with `first..=last`, which may wrap round.
fn meet_wrapped(known: Interval, first: u128, last: u128) -> Interval {
    if first <= last {
        return meet(known, (first, last));
    }
    (
        if known.0 > last { known.0.max(first) } else { known.0 },
        if known.1 < first { known.1.min(last) } else { known.1 },
    )
}

/// Whether an operation can give poison though no operand is poison.
pub(crate) fn may_make_poison(op: Op, flags: Flags, args: &[&Facts]) -> bool {
    match op {
        _ if !flags.is_empty() => true,
        Op::Shl | Op::LShr | Op::AShr | Op::SShlSat | Op::UShlSat => args[1].unsigned.1 >= args[1].ty.bits().into(),
        Op::ExtractElement | Op::InsertElement => args[args.len() - 1].unsigned.1 >= args[0].ty.lanes.into(),
        // A mask's `undef` lane means poison.
        Op::ShuffleVector => !args[2].is_defined(),
        Op::FpToSi | Op::FpToUi | Op::Lookup => true,
        _ => false,
    }
}
