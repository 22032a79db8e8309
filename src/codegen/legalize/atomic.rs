//! Atomic accesses: the machine's own, loops around its compare-and-swap, or libatomic's routines.

use super::builder::Builder;
use super::float::extremum;
use super::memory::Place;
use super::scalar::{Kind, Scalar};
use super::shape::unsupported;
use crate::ir::{Access, Flags, Op, Ordering, Type};
use crate::support::diagnostic::Result;

/// A location that is accessed atomically, as an integer.
#[derive(Clone, Copy)]
pub(super) struct Atomic<'a> {
    address: Scalar<'a>,
    kind: Kind,
    ordering: Flags,
}

pub(super) fn ordering_flags(ordering: Option<Ordering>) -> Flags {
    match ordering {
        Some(Ordering::Acquire) => Flags::ACQUIRE,
        Some(Ordering::Release) => Flags::RELEASE,
        Some(Ordering::AcqRel) => Flags::ACQUIRE | Flags::RELEASE,
        Some(Ordering::SeqCst) => Flags::ACQUIRE | Flags::RELEASE | Flags::SEQ_CST,
        _ => Flags::empty(),
    }
}

/// The names of a routine of libatomic for 1, 2, 4, 8 and 16 bytes.
macro_rules! sized {
    ($name:literal) => {
        [concat!($name, "_1"), concat!($name, "_2"), concat!($name, "_4"), concat!($name, "_8"), concat!($name, "_16")]
    };
}

/// `__ATOMIC_SEQ_CST`, which serves for every ordering.
const STRONGEST: i128 = 5;

impl<'a> Atomic<'a> {
    /// `ordering` adds to that of the access.
    pub fn new(address: Scalar<'a>, bits: u64, access: &Access, ordering: Option<Ordering>) -> Result<Self> {
        if !matches!(bits, 8 | 16 | 32 | 64 | 128) {
            return Err(unsupported(format_args!("an atomic access of {bits} bits")));
        }
        if access.align.is_some_and(|align| align < bits / 8) {
            return Err(unsupported("an atomic access that is not aligned to its size"));
        }
        let ordering = ordering_flags(access.ordering) | ordering_flags(ordering);
        Ok(Self { address: address.zext(address.builder.word), kind: Kind::Int(bits as u32), ordering })
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    fn builder(self) -> &'a Builder<'a> {
        self.address.builder
    }

    /// The machine's instruction, if it has one.
    fn native(self, op: Op, operands: &[Scalar<'a>]) -> Option<Scalar<'a>> {
        let args = [&[self.address], operands].concat();
        let is_selected = self.builder().selects(op, self.kind, args[args.len() - 1].kind);
        is_selected.then(|| self.builder().emit(op, self.ordering, self.kind, &args))
    }

    fn call(self, names: [&'static str; 5], result: Kind, operands: &[Scalar<'a>], orderings: usize) -> Scalar<'a> {
        let args = [&[self.address], operands, &vec![self.builder().int(32, STRONGEST); orderings]].concat();
        self.builder().call_library(names[self.kind.bytes().ilog2() as usize], result, &args)
    }

    pub fn load(self) -> Scalar<'a> {
        self.native(Op::AtomicLoad, &[]).unwrap_or_else(|| self.call(sized!("__atomic_load"), self.kind, &[], 1))
    }

    pub fn store(self, value: Scalar<'a>) {
        let builder = self.builder();
        let ty = builder.part_type(self.kind);
        if builder.is_native(self.kind) && builder.target.selects(Op::AtomicStore, &Type::Void, Some(&ty)) {
            builder.perform(Op::AtomicStore, self.ordering, &[self.address, value]);
        } else {
            self.exchange(value);
        }
    }

    fn exchange(self, value: Scalar<'a>) -> Scalar<'a> {
        self.native(Op::AtomicSwap, &[value]).unwrap_or_else(|| self.retry(|_| value))
    }

    /// Gives what memory held.
    pub fn compare_swap(self, expected: Scalar<'a>, new: Scalar<'a>) -> Scalar<'a> {
        self.native(Op::CompareSwap, &[expected, new]).unwrap_or_else(|| {
            let slot = self.builder().scratch(self.kind.bytes());
            self.builder().write(expected, slot, 0);
            self.call(sized!("__atomic_compare_exchange"), Kind::Int(8), &[slot, new], 2);
            self.builder().read(self.kind, slot, 0)
        })
    }

    /// Replaces the contents by `update` of them, until no other thread comes between.
    fn retry(self, update: impl FnOnce(Scalar<'a>) -> Scalar<'a>) -> Scalar<'a> {
        // The first guess may be torn: the swap then fails, and gives a better one.
        let guess = Place::new(self.address, self.kind.bytes(), true).load(self.kind).freeze();
        let (header, [expected]) = self.builder().begin_loop([guess]);
        let found = self.compare_swap(expected, update(expected));
        self.builder().end_loop(header, found.test(Op::Ne, expected), &[found], [1.0, 16.0]);
        found
    }

    /// `atomicrmw`, with an operand of one lane or more. Gives the bits that memory held.
    pub fn modify(self, operation: &str, lanes: &[Scalar<'a>]) -> Result<Scalar<'a>> {
        let builder = self.builder();
        let bits = builder.regroup(lanes, self.kind)[0];
        let direct = match operation {
            "xchg" => Some(self.exchange(bits)),
            "add" => self.native(Op::AtomicAdd, &[bits]),
            "sub" => self.native(Op::AtomicAdd, &[-bits]),
            "and" => self.native(Op::AtomicAnd, &[bits]),
            "or" => self.native(Op::AtomicOr, &[bits]),
            "xor" => self.native(Op::AtomicXor, &[bits]),
            _ => None,
        };
        if let Some(old) = direct {
            return Ok(old);
        }
        let combine = combiner(operation).ok_or_else(|| unsupported(format_args!("atomicrmw {operation}")))?;
        Ok(self.retry(|old| {
            let old = builder.regroup(&[old], lanes[0].kind);
            let new: Vec<_> = old.into_iter().zip(lanes).map(|(old, &operand)| combine(old, operand)).collect();
            builder.regroup(&new, self.kind)[0]
        }))
    }
}

pub(super) type Combiner<'a> = fn(Scalar<'a>, Scalar<'a>) -> Scalar<'a>;

/// A binary operation by the name that `atomicrmw` or a vector reduction gives it.
pub(super) fn combiner<'a>(name: &str) -> Option<Combiner<'a>> {
    Some(match name {
        "add" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "mul" => |a, b| a * b,
        "and" => |a, b| a & b,
        "nand" => |a, b| !(a & b),
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "max" | "smax" => |a, b| a.with(Op::SMax, b),
        "min" | "smin" => |a, b| a.with(Op::SMin, b),
        "umax" => |a, b| a.with(Op::UMax, b),
        "umin" => |a, b| a.with(Op::UMin, b),
        "fadd" => |a, b| a.with(Op::FAdd, b),
        "fsub" => |a, b| a.with(Op::FSub, b),
        "fmul" => |a, b| a.with(Op::FMul, b),
        "fmax" => |a, b| a.with(Op::MaxNum, b),
        "fmin" => |a, b| a.with(Op::MinNum, b),
        "fmaximum" => |a, b| extremum(Op::FOGt, true, a, b),
        "fminimum" => |a, b| extremum(Op::FOLt, true, a, b),
        "uinc_wrap" => |a, b| a.test(Op::ULt, b).select(a + 1, 0),
        "udec_wrap" => |a, b| (a - 1).test(Op::ULt, b).select(a - 1, b),
        "usub_cond" => |a, b| a.test(Op::UGe, b).select(a - b, a),
        "usub_sat" => |a, b| a.with(Op::USubSat, b),
        _ => return None,
    })
}
