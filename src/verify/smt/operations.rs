//! What each [`Op`] means: its bits, when it is poison, and when it has undefined behaviour.

use super::formula::{Reach, Sort, Term};
use super::run::{Encoded, Lane, Lanes, OBJECT_BITS, Run, lane_types, unsupported};
use crate::ir::{Effect, Flags, Op, Type};

/// An operand with its type.
pub(super) type Operand<'a> = (&'a Type, Lanes);

impl Run<'_> {
    pub fn operation(&mut self, op: Op, flags: Flags, args: &[Operand<'_>], ty: &Type) -> Encoded<Lanes> {
        let (f, types) = (self.f, lane_types(ty)?);
        if matches!(op.effect(), Effect::Ordered | Effect::Pinned) {
            return unsupported(format!("`{}`", op.name()));
        }
        let (from, first) = &args[0];
        let lane = |arg: usize, index: usize| args[arg].1[index % args[arg].1.len()];
        match op {
            Op::Freeze => Ok(self.again(first, Reach::Run).into_iter().map(|lane| self.freeze(lane)).collect()),
            Op::BitCast => Ok(self.bit_cast(first, ty, types.len())),
            Op::Select => {
                (0..types.len()).map(|at| self.select(flags, [0, 1, 2].map(|arg| lane(arg, at)), types[at])).collect()
            }
            Op::ExtractElement => Ok(vec![self.pick(first, args[1].1[0], ty)]),
            Op::InsertElement => {
                let index = args[2].1[0];
                let bits = f.resize(index.bits, f.width(index.bits).max(32), false);
                let is_stray = f.or(index.poison, f.at_most(f.like(bits, first.len()), bits, false));
                let lanes = first.iter().enumerate().map(|(at, &old)| self.merge(f.is(bits, at), args[1].1[0], old));
                Ok(lanes.map(|lane| self.poison_if(lane, is_stray)).collect())
            }
            Op::ShuffleVector => {
                let sources = [&first[..], &args[1].1].concat();
                Ok(args[2].1.iter().map(|&index| self.pick(&sources, index, ty.scalar())).collect())
            }
            Op::Lo => Ok(first[..types.len()].to_vec()),
            Op::Hi => Ok(first[types.len()..].to_vec()),
            Op::Concat => Ok([&first[..], &args[1].1].concat()),
            Op::Splat => Ok(vec![first[0]; types.len()]),
            Op::Lookup => {
                let found = |&index: &Lane| {
                    let zero = Lane { bits: f.like(index.bits, 0), ..index };
                    self.merge(f.is_negative(index.bits), zero, self.pick(first, index, ty.scalar()))
                };
                Ok(args[1].1.iter().map(found).collect())
            }
            Op::Summand | Op::Intrinsic => unsupported(format!("`{}`", op.name())),
            Op::ThreadLocal => unsupported("thread-local variables"),
            Op::Gep => Ok((0..types.len())
                .map(|at| self.offset(lane(0, at), flags, &[(lane(1, at), lane(2, at).bits)]))
                .collect()),
            Op::Indices => Ok((0..types.len()).map(|at| self.defined(f.number(32, at))).collect()),
            Op::Picked => {
                let picks = |at, (pick, wanted): (&Lane, &Lane)| {
                    f.all([f.not(pick.poison), f.is(pick.bits, at), f.not(wanted.poison), f.is(wanted.bits, 1)])
                };
                let is_picked = |at| f.any(args[1].1.iter().zip(&args[2].1).map(|pair| picks(at, pair)));
                Ok((0..types.len()).map(|at| self.defined(f.bit(is_picked(at)))).collect())
            }
            Op::DemandLanes => {
                let is_unwanted = |at| f.or(lane(1, at).poison, f.is(lane(1, at).bits, 0));
                Ok((0..types.len()).map(|at| self.poison_if(lane(0, at), is_unwanted(at))).collect())
            }
            Op::Demand => {
                let demanded = |at| {
                    let (own, wanted) = (lane(0, at), lane(1, at).bits);
                    let noise = f.apply(
                        "bvand",
                        &[self.choose("demand", Reach::Run, f.sort(wanted), None), f.apply("bvnot", &[wanted])],
                    );
                    Lane { bits: f.apply("bvxor", &[own.bits, noise]), ..own }
                };
                Ok((0..types.len()).map(demanded).collect())
            }
            _ if op.reduces_with().is_some() => {
                let step = op.reduces_with().unwrap_or(op);
                first[1..]
                    .iter()
                    .try_fold(first[0], |sum, &lane| self.scalar(step, flags, &[sum, lane], ty, ty))
                    .map(|sum| vec![sum])
            }
            _ => {
                let operands = |at| (0..args.len()).map(|arg| lane(arg, at)).collect::<Lanes>();
                (0..types.len()).map(|at| self.scalar(op, flags, &operands(at), from.scalar(), ty.scalar())).collect()
            }
        }
    }

    fn freeze(&self, lane: Lane) -> Lane {
        let any = self.choose("freeze", Reach::Run, self.f.sort(lane.bits), None);
        self.defined(self.f.ite(lane.poison, any, lane.bits))
    }

    fn select(&mut self, flags: Flags, [condition, yes, no]: [Lane; 3], ty: &Type) -> Encoded<Lane> {
        let chosen = self.merge(self.f.is(condition.bits, 1), yes, no);
        self.float_flags(flags, self.poison_if(chosen, condition.poison), ty)
    }

    /// The lane that `index` names, or poison.
    fn pick(&self, lanes: &[Lane], index: Lane, ty: &Type) -> Lane {
        let bits = self.f.resize(index.bits, self.f.width(index.bits).max(32), false);
        let numbered = lanes.iter().enumerate();
        let picked = numbered.fold(self.poison(ty), |rest, (at, &lane)| self.merge(self.f.is(bits, at), lane, rest));
        self.poison_if(picked, index.poison)
    }

    /// Cuts the bits of `lanes` into `count` equal parts. A part is poison if a lane that it overlaps is.
    pub fn recut(&self, lanes: &[Lane], count: usize) -> Lanes {
        let f = self.f;
        let ordered = |mut lanes: Lanes| {
            if self.layout.big_endian {
                lanes.reverse();
            }
            lanes
        };
        let lanes = ordered(lanes.to_vec());
        let whole = f.concat(&lanes.iter().rev().map(|lane| lane.bits).collect::<Vec<_>>());
        let (old, new) = (f.width(lanes[0].bits) as usize, f.width(whole) as usize / count);
        let part = |at: usize| Lane {
            bits: f.extract(whole, (at * new) as u32, new as u32),
            poison: f.any(lanes[at * new / old..((at + 1) * new).div_ceil(old)].iter().map(|lane| lane.poison)),
        };
        ordered((0..count).map(part).collect())
    }

    fn bit_cast(&self, lanes: &[Lane], ty: &Type, count: usize) -> Lanes {
        if matches!(ty.scalar(), Type::Ptr(_)) { lanes.to_vec() } else { self.recut(lanes, count) }
    }

    pub fn scalar(&mut self, op: Op, flags: Flags, args: &[Lane], from: &Type, to: &Type) -> Encoded<Lane> {
        let f = self.f;
        let mut bits: Vec<_> = args.iter().map(|lane| lane.bits).collect();
        if op == Op::PtrMask {
            let address = self.address(bits[0]);
            let masked = f.apply(
                "bvand",
                &[address, f.resize(f.concat(&[f.like(address, -1), bits[1]]), f.width(address), false)],
            );
            return Ok(Lane {
                bits: f.concat(&[self.object(bits[0]), masked]),
                poison: f.or(args[0].poison, args[1].poison),
            });
        }
        if matches!(op, Op::SShlSat | Op::UShlSat) {
            let shifted = self.scalar(Op::Shl, Flags::empty(), args, from, to)?;
            let exact =
                self.scalar(Op::Shl, if op == Op::SShlSat { Flags::NSW } else { Flags::NUW }, args, from, to)?;
            return Ok(Lane {
                bits: f.ite(exact.poison, self.saturated(bits[0], op == Op::SShlSat), shifted.bits),
                ..shifted
            });
        }
        if matches!(from, Type::Ptr(_)) {
            bits.iter_mut().for_each(|bits| *bits = self.address(*bits));
        }
        if op.effect() == Effect::Traps {
            let could_be_least = f.or(args[0].poison, f.eq(bits[0], f.signed_min(f.width(bits[0]))));
            let overflows = f.all([f.bool(matches!(op, Op::SDiv | Op::SRem)), could_be_least, f.is(bits[1], -1)]);
            self.undefined_if(f.any([args[1].poison, f.is(bits[1], 0), overflows]));
        }
        let result = match (from, to) {
            (Type::Float(_), _) | (_, Type::Float(_)) => self.float(op, flags, &bits, from, to)?,
            (_, Type::Ptr(_)) => {
                let address = f.resize(bits[0], self.width(to) - OBJECT_BITS, false);
                let object = f.unknown(&format!("object at {}", f.width(address)), &[address], Sort::Bits(OBJECT_BITS));
                self.doubt("`inttoptr`");
                self.defined(f.concat(&[f.ite(f.is(address, 0), f.like(object, 0), object), address]))
            }
            _ => {
                let result = self.integer_bits(op, &bits, self.width(to));
                Lane { bits: result, poison: self.integer_poison(op, flags, &bits, result) }
            }
        };
        Ok(self.poison_if(result, f.any(args.iter().map(|lane| lane.poison))))
    }

    /// The result of an addition, a subtraction or a multiplication, in enough bits to be true.
    fn exact(&self, name: &'static str, args: &[Term], is_signed: bool) -> Term {
        let width = self.f.width(args[0]);
        let wide = if name == "bvmul" { 2 * width } else { width + 1 };
        self.f.apply(name, &[0, 1].map(|at| self.f.resize(args[at], wide, is_signed)))
    }

    pub fn overflows(&self, name: &'static str, args: &[Term], is_signed: bool) -> Term {
        let exact = self.exact(name, args, is_signed);
        self.f.ne(exact, self.f.resize(self.f.apply(name, args), self.f.width(exact), is_signed))
    }

    fn integer_poison(&self, op: Op, flags: Flags, args: &[Term], result: Term) -> Term {
        use Op::*;
        let f = self.f;
        let (a, b) = (args[0], args[args.len() - 1]);
        let width = f.width(a);
        let broken = |flag| match (op, flag == Flags::NSW) {
            (Add | Sub | Mul, is_signed) => self.overflows(function(op), args, is_signed),
            (Shl, is_signed) => f.ne(a, f.apply(if is_signed { "bvashr" } else { "bvlshr" }, &[result, b])),
            (Trunc, is_signed) => f.ne(a, f.resize(result, width, is_signed)),
            (LShr | AShr, _) => f.ne(a, f.apply("bvshl", &[result, b])),
            (UDiv | SDiv, _) => f.not(f.is(f.apply(if op == UDiv { "bvurem" } else { "bvsrem" }, args), 0)),
            (Or, _) => f.not(f.is(f.apply("bvand", args), 0)),
            (ZExt, _) => f.is_negative(a),
            (Abs, _) => f.eq(a, f.signed_min(width)),
            (Ctlz | Cttz, _) => f.is(a, 0),
            _ if flag == Flags::SAMESIGN => f.ne(f.is_negative(a), f.is_negative(b)),
            _ => f.bool(false),
        };
        let is_too_far =
            if matches!(op, Shl | LShr | AShr) { f.at_most(f.like(b, width), b, false) } else { f.bool(false) };
        f.or(is_too_far, f.any(flags.iter().map(broken)))
    }

    fn integer_bits(&self, op: Op, args: &[Term], result_width: u32) -> Term {
        use Op::*;
        let f = self.f;
        let (a, b, width) = (args[0], args[args.len().min(2) - 1], f.width(args[0]));
        let is_signed = op.name().starts_with('s');
        let pieces = |size: u32| (0..width / size).map(move |at| f.extract(a, at * size, size));
        let first_set = |bits: Vec<Term>| {
            bits.into_iter()
                .enumerate()
                .rfold(f.like(a, width), |rest, (at, bit)| f.ite(f.is(bit, 1), f.like(a, at), rest))
        };
        match op {
            Trunc | ZExt | SExt | PtrToInt => f.resize(a, result_width, is_signed),
            Eq => f.bit(f.eq(a, b)),
            Ne => f.bit(f.ne(a, b)),
            ULt | SLt => f.bit(f.less(a, b, is_signed)),
            UGt | SGt => f.bit(f.less(b, a, is_signed)),
            ULe | SLe => f.bit(f.at_most(a, b, is_signed)),
            UGe | SGe => f.bit(f.at_most(b, a, is_signed)),
            SMin | UMin => f.ite(f.less(a, b, is_signed), a, b),
            SMax | UMax => f.ite(f.less(a, b, is_signed), b, a),
            SCmp | UCmp => {
                let not_less = f.resize(f.bit(f.ne(a, b)), result_width, false);
                f.ite(f.less(a, b, is_signed), f.number(result_width, -1), not_less)
            }
            UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => {
                f.bit(self.overflows(function(op), args, is_signed))
            }
            SAddSat | UAddSat | SSubSat | USubSat => {
                let limit = if op == USubSat { f.like(a, 0) } else { self.saturated(a, is_signed) };
                f.ite(self.overflows(function(op), args, is_signed), limit, f.apply(function(op), args))
            }
            UMulHigh | SMulHigh => f.extract(self.exact("bvmul", args, is_signed), width, width),
            Abs => f.ite(f.is_negative(a), f.apply("bvneg", &[a]), a),
            CtPop => f.resize(self.count_ones(a), width, false),
            Ctlz => first_set(pieces(1).rev().collect()),
            Cttz => first_set(pieces(1).collect()),
            BSwap => f.concat(&pieces(8).collect::<Vec<_>>()),
            BitReverse => f.concat(&pieces(1).collect::<Vec<_>>()),
            FShl | FShr => {
                let amount = f.resize(f.apply("bvurem", &[args[2], f.like(a, width)]), 2 * width, false);
                let shifted = f.apply(if op == FShl { "bvshl" } else { "bvlshr" }, &[f.concat(&[a, b]), amount]);
                f.extract(shifted, if op == FShl { width } else { 0 }, width)
            }
            _ => f.apply(function(op), args),
        }
    }

    /// What a result is clamped to when it overflows away from zero on the side of `first`.
    pub fn saturated(&self, first: Term, is_signed: bool) -> Term {
        let (f, width) = (self.f, self.f.width(first));
        if is_signed {
            f.ite(f.is_negative(first), f.signed_min(width), f.signed_max(width))
        } else {
            f.like(first, -1)
        }
    }

    /// A tree of sums, each no wider than it must be.
    fn count_ones(&self, bits: Term) -> Term {
        let (f, width) = (self.f, self.f.width(bits));
        if width == 1 {
            return bits;
        }
        let halves = [f.extract(bits, 0, width / 2), f.extract(bits, width / 2, width - width / 2)];
        f.apply("bvadd", &halves.map(|half| f.resize(self.count_ones(half), width.ilog2() + 1, false)))
    }
}

/// The function of SMT-LIB that an operation is, or is built on.
fn function(op: Op) -> &'static str {
    use Op::*;
    match op {
        Add | SAddSat | UAddSat | SAddOverflow | UAddOverflow => "bvadd",
        Sub | SSubSat | USubSat | SSubOverflow | USubOverflow => "bvsub",
        Mul | SMulOverflow | UMulOverflow => "bvmul",
        And => "bvand",
        Or => "bvor",
        Xor => "bvxor",
        Shl => "bvshl",
        LShr => "bvlshr",
        AShr => "bvashr",
        UDiv => "bvudiv",
        SDiv => "bvsdiv",
        URem => "bvurem",
        SRem => "bvsrem",
        _ => unreachable!("{op:?} is no simple operation on integers"),
    }
}
