//! The intrinsics on vectors, and those that a description's patterns name.

use smallvec::SmallVec;

use super::{Kind, Lane, Operand, Scalar, Scalars, Vector};
use crate::codegen::legalize::atomic::combiner;
use crate::codegen::legalize::float::class_ranges;
use crate::codegen::legalize::function::Lowering;
use crate::codegen::legalize::intrinsic::by_lanes;
use crate::codegen::legalize::shape::lanes;
use crate::ir::{Flags, Inst, Op, Type, Value};
use crate::rewrite::node::Ty;
use crate::support::diagnostic::Result;
use crate::target::{Effort, Probe, Shown};

/// LLVM's own intrinsics that work on each lane alone, so that they can be split.
const LANEWISE: &[&str] = &[
    "ceil",
    "floor",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "roundeven",
    "minimum",
    "maximum",
    "fptosi.sat",
    "fptoui.sat",
    "lrint",
    "llrint",
    "lround",
    "llround",
];

impl<'a> Lowering<'a> {
    pub(super) fn vector_intrinsic(&self, value: Value, inst: &Inst) -> Result<Option<Vector<'a>>> {
        let (builder, source, ty) = (self.builder, self.source, self.source.ty(value));
        let Some(name) = self.module.intrinsic(source, inst) else { return Ok(None) };
        let args = &inst.args[1..];
        let is_legal = |ty: &Type| {
            self.held(ty).is_some() || builder.kind(ty).is_ok_and(|it| lanes(ty) == 1 && builder.is_native(it))
        };
        let is_held = |&value: &Value| self.held(source.ty(value)).is_some();
        let is_wanted = builder.target.selected_intrinsics.contains_key(name) || args.iter().any(is_held);
        if !is_wanted || !args.iter().all(|&arg| is_legal(source.ty(arg))) || !(is_legal(ty) || *ty == Type::Void) {
            return Ok(None);
        }
        let operands = args.iter().map(|&arg| self.vector(arg)).collect::<Result<Vec<_>>>()?;
        let kind = builder.kind(ty).ok();
        let is_alike = |vector: &Vector<'a>| Some(vector.kind) == kind && vector.lanes.len() == lanes(ty) as usize;
        Ok(match (name, &operands[..]) {
            ("fmuladd", [a, b, c]) if operands.iter().all(is_alike) && lanes(ty) > 1 => {
                let piece = builder.piece_type(a.kind, 2);
                let fused = builder.target.plan(
                    &Probe::new(Op::Fma, Flags::empty(), piece, [(); 3].map(|()| (piece, Shown::Value))),
                    Effort::Brief,
                );
                Some(match fused {
                    Some(_) => builder.apply_to(Op::Fma, Flags::empty(), a.kind, &[a, b, c].map(Operand::Vector)),
                    None => a.with(Op::FMul, b).with(Op::FAdd, c),
                })
            }
            ("is.fpclass", [x, classes])
                if x.kind.is_float() && lanes(ty) as usize == x.lanes.len() && kind == Some(Kind::BOOL) =>
            {
                classes.lanes[0].constant().flatten().map(|classes| x.is_in_class(classes as u64))
            }
            ("masked.load", [address, .., mask, otherwise]) if is_alike(otherwise) => {
                self.masked_access(name, address, mask, otherwise)
            }
            ("masked.store", [stored, address, .., mask]) => self.masked_access(name, address, mask, stored),
            (_, [.., vector]) if name.starts_with("vector.reduce.") && kind == Some(vector.kind) && lanes(ty) == 1 => {
                let is_sum = name == "vector.reduce.add";
                let vector = if is_sum { self.summand(args[args.len() - 1], vector) } else { vector.clone() };
                let start = operands[..operands.len() - 1].first().map(|start| start.scalars()[0]);
                vector.reduced(name, inst.flags, start).map(|scalar| builder.vector_of(&[scalar]))
            }
            _ => self.named_intrinsic(name, kind, lanes(ty) as usize, &operands),
        })
    }

    /// The operands of the operation that stands for an intrinsic of a pattern: its number, its own, and zeros.
    fn numbered<'v>(
        &self,
        name: &str,
        own: impl Iterator<Item = Operand<'v, 'a>>,
    ) -> Option<(Op, Vec<Operand<'v, 'a>>)> {
        let (number, _, &is_ordered) = self.builder.target.selected_intrinsics.get_full(name)?;
        let op = if is_ordered { Op::OrderedIntrinsic } else { Op::Intrinsic };
        let number_of = |number: usize| Operand::Scalar(self.builder.int(32, number as i128));
        let mut operands: Vec<_> = [number_of(number)].into_iter().chain(own).collect();
        (operands.len() <= op.arity()).then(|| {
            operands.resize(op.arity(), number_of(0));
            (op, operands)
        })
    }

    /// An intrinsic on whole registers, if a pattern covers it. Without a `kind` it has no result.
    fn whole_intrinsic(&self, name: &str, kind: Option<Kind>, count: usize, own: &[Vector<'a>]) -> Option<Vector<'a>> {
        let builder = self.builder;
        let (op, operands) = self.numbered(name, own.iter().map(Vector::operand))?;
        let run = |operand: &Operand<'_, 'a>| match *operand {
            Operand::Vector(vector) => (vector.kind, vector.lanes.clone()),
            Operand::Scalar(scalar) => (scalar.kind, vec![Lane::Scalar(scalar.defined())]),
        };
        let runs: SmallVec<[_; 4]> = operands.iter().map(run).collect();
        let fits = |kind: Kind, count: usize| count.is_power_of_two() && count <= builder.most_lanes(kind);
        let ty = kind.map_or(Ty::OPAQUE, |kind| builder.piece_type(kind, count));
        let shown = runs.iter().map(|(kind, lanes)| (builder.piece_type(*kind, lanes.len()), Lane::shown(lanes)));
        let are_legal =
            runs.iter().all(|(kind, lanes)| fits(*kind, lanes.len())) && kind.is_none_or(|kind| fits(kind, count));
        (are_legal && builder.can(op, Flags::empty(), ty, shown)).then_some(())?;
        let args: SmallVec<[Value; 4]> = runs.iter().map(|(kind, lanes)| builder.piece(*kind, lanes)).collect();
        let result = builder.piece_operation(op, Flags::empty(), ty, args);
        kind.map_or(self.nothing(), |kind| {
            Some(Vector { builder, kind, lanes: builder.lanes_of(kind, result).collect() })
        })
    }

    fn named_intrinsic(&self, name: &str, kind: Option<Kind>, count: usize, own: &[Vector<'a>]) -> Option<Vector<'a>> {
        if count == 1 || !LANEWISE.contains(&name) || own.iter().any(|vector| vector.lanes.len() != count) {
            return self.whole_intrinsic(name, kind, count, own);
        }
        let ((op, operands), kind) = (self.numbered(name, own.iter().map(Operand::Vector))?, kind?);
        let by_lane = |args: &[Scalar<'a>]| {
            let args = &args[1..=own.len()];
            let vectors: Vec<_> = args.iter().map(|&arg| self.builder.vector_of(&[arg])).collect();
            let selected = self.whole_intrinsic(name, Some(kind), 1, &vectors).map(|it| it.scalars());
            let args: Vec<Scalars<'a>> = args.iter().map(|&arg| smallvec::smallvec![arg]).collect();
            selected.or_else(|| by_lanes(name, &args, &[kind]))?.first().copied().filter(|result| result.kind == kind)
        };
        self.builder.lanewise((op, Flags::empty()), kind, &operands, &by_lane)
    }

    /// A pattern for a masked load has the address and the mask, and gives zero in the lanes that are off. One for a
    /// store has the value first.
    fn masked_access(
        &self,
        name: &str,
        address: &Vector<'a>,
        mask: &Vector<'a>,
        vector: &Vector<'a>,
    ) -> Option<Vector<'a>> {
        let (builder, kind, count) = (self.builder, vector.kind, vector.lanes.len());
        let is_typed = mask.kind == Kind::BOOL
            && mask.lanes.len() == count
            && address.lanes.len() == 1
            && address.kind == builder.address();
        (is_typed && kind != Kind::BOOL && count.is_power_of_two()).then_some(())?;
        let (length, mut lanes) = (count.min(builder.most_lanes(kind)), Vec::new());
        // Poison in a lane of the mask must not let that lane be touched at one use and not at another.
        let mask = mask.convert(Op::Freeze, Flags::empty(), Kind::BOOL);
        // The pieces are all alike, so none is accessed unless all can be.
        for start in (0..count).step_by(length) {
            let address = builder.vector_of(&[address.scalars()[0].displace(start as u64 * kind.bytes())]);
            let [mask, part] = [&mask, vector].map(|it| it.with_lanes(it.run(start, length)));
            lanes.extend(match name {
                "masked.load" => self.whole_intrinsic(name, Some(kind), length, &[address, mask])?.lanes,
                _ => self.whole_intrinsic(name, None, 1, &[part, address, mask])?.lanes,
            });
        }
        let loaded = vector.with_lanes(lanes);
        if loaded.lanes.is_empty() || vector.lanes.iter().all(|lane| matches!(lane.constant(), Some(None | Some(0)))) {
            return Some(loaded);
        }
        Some(builder.apply_to(Op::Select, Flags::empty(), kind, &[&mask, &loaded, vector].map(Operand::Vector)))
    }
}

impl<'a> Vector<'a> {
    /// `llvm.vector.reduce.*`. The sum and the product of floats keep their order unless the flags let them leave it.
    fn reduced(self, name: &str, flags: Flags, start: Option<Scalar<'a>>) -> Option<Scalar<'a>> {
        let (builder, step) = (self.builder, Op::from_reduction(name)?);
        let combine = combiner(name.strip_prefix("vector.reduce.")?)?;
        if self.kind == Kind::BOOL {
            let bits = self.mask_bits();
            return Some(match step {
                Op::And | Op::Mul | Op::UMin | Op::SMax => bits.test(Op::Eq, -1),
                Op::Or | Op::UMax | Op::SMin => bits.test(Op::Ne, 0),
                _ => bits.unary(Op::CtPop).trunc(1),
            });
        } else if matches!(step, Op::FAdd | Op::FMul) && !flags.contains(Flags::REASSOC) {
            return None;
        }
        let whole = Op::from_intrinsic(name);
        let (mut vector, mut rest) = (self, Vec::from_iter(start));
        loop {
            let count = vector.lanes.len();
            let (ty, piece) = (builder.piece_type(vector.kind, 1), builder.piece_type(vector.kind, count));
            let is_piece = count > 1 && count.is_power_of_two() && count <= builder.most_lanes(vector.kind);
            if let Some(op) =
                whole.filter(|&op| is_piece && builder.can(op, Flags::empty(), ty, [(piece, Shown::Value)]))
            {
                let reduced =
                    builder.piece_operation(op, Flags::empty(), ty, [builder.piece(vector.kind, &vector.lanes)]);
                rest.push(builder.single(vector.kind, reduced));
                return rest.into_iter().reduce(combine);
            } else if count <= 2 {
                let is_idle =
                    |start: &Scalar<'a>| step == Op::FAdd && start.constant_bits() == Some(1 << (start.bits() - 1));
                return vector.scalars().into_iter().chain(rest.into_iter().filter(|it| !is_idle(it))).reduce(combine);
            }
            rest.extend(vector.lanes[count / 2 * 2..].iter().map(|&odd| builder.scalar_of(vector.kind, odd)));
            let [low, high] = [0, count / 2].map(|start| vector.with_lanes(vector.run(start, count / 2)));
            let kept = if matches!(step, Op::MinNum | Op::MaxNum) {
                flags & (Flags::NNAN | Flags::NSZ)
            } else {
                Flags::empty()
            };
            vector = builder.apply_to(step, kept, vector.kind, &[&low, &high].map(Operand::Vector));
        }
    }

    /// `llvm.is.fpclass`.
    fn is_in_class(&self, classes: u64) -> Self {
        let (builder, bits, count) = (self.builder, self.kind.bits(), self.lanes.len());
        let number = |number: i128| Self::splat(builder.int(bits, number), count);
        let whole = self.recast(Kind::Int(bits));
        let within = |(low, high, signs): (i128, i128, (bool, bool))| {
            let (own, sign) = match signs {
                (true, true) => (whole.with(Op::And, &number((1 << (bits - 1)) - 1)), 0),
                (is_negative, _) => (whole.clone(), i128::from(is_negative) << (bits - 1)),
            };
            match low == high {
                true => own.test(Op::Eq, &number(low + sign)),
                false => own.with(Op::Add, &number(-low - sign)).test(Op::ULt, &number(high - low + 1)),
            }
        };
        let tests = class_ranges(self.kind, classes).into_iter().map(within);
        tests.reduce(|a, b| a.with(Op::Or, &b)).unwrap_or_else(|| Self::splat(builder.zero(Kind::BOOL), count))
    }
}
