//! What each operation asks of its operands' types, and which type it gives.

use super::Resolver;
use crate::ir::{Family, Op, Signature};
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::pattern::{ScalarVar, Shape, Term, TermKind, TypeVars};
use crate::support::diagnostic::{Result, Span};

impl Resolver<'_> {
    /// The type of an operation's result, once its operands agree with its signature.
    pub(super) fn infer(&mut self, op: Op, args: &[Term], span: &Span) -> Result<TypeVars> {
        use ScalarVar::{Fixed, Open};
        let (family, result) = match op.signature() {
            Signature::Same(family, _) => (family, None),
            Signature::Test(family) => (family, Some(Fixed(Scalar::BOOL))),
            Signature::Convert(from, to) => (from, Some(Open(to))),
            Signature::ThreeWay => (Family::Int, Some(Open(Family::Int))),
            Signature::Select => {
                self.require(&args[0], Fixed(Scalar::BOOL))?;
                self.unify(args[1].ty, &args[2], true)?;
                return Ok(args[1].ty);
            }
            Signature::Address(_) => {
                self.require(&args[0], Open(Family::Ptr))?;
                self.require(&args[1], Open(Family::Int))?;
                self.unify(args[0].ty, &args[1], false)?;
                for stride in &args[2..] {
                    self.unify(args[1].ty, stride, true)?;
                    self.require_constant(stride, Open(Family::Int))?;
                }
                return Ok(args[0].ty);
            }
            Signature::Free(_) if op.takes_state() => return self.infer_access(op, args),
            Signature::Free(_) => return self.infer_free(op, args, span),
        };
        let operands = self.fresh(Open(family));
        args.iter().try_for_each(|arg| self.unify(operands, arg, true))?;
        if op == Op::AddRec {
            self.require_shape(&args[0], Shape::Scalar)?;
        }
        Ok(result.map_or(operands, |result| TypeVars { scalar: self.scalars.fresh(result), ..operands }))
    }

    fn infer_access(&mut self, op: Op, args: &[Term]) -> Result<TypeVars> {
        use ScalarVar::{Fixed, Open};
        let address = *self.address.get_or_insert(args[1].ty);
        for pair in args.chunks(2).take(if op == Op::MemCpy { 2 } else { 1 }) {
            self.require(&pair[0], Fixed(Scalar::Memory))?;
            self.require_shape(&pair[0], Shape::Scalar)?;
            self.require(&pair[1], Open(Family::Ptr))?;
            self.require_shape(&pair[1], Shape::Scalar)?;
            self.unify(address, &pair[1], true)?;
        }
        let [.., last, align] = args else { unreachable!("an access has several operands") };
        self.require_constant(align, Fixed(Scalar::Int(64)))?;
        self.require_shape(align, Shape::Scalar)?;
        if matches!(op, Op::MemSet | Op::MemCpy) {
            self.require(last, Open(Family::Int))?;
            self.require_shape(last, Shape::Scalar)?;
        }
        if op == Op::MemSet {
            self.require(&args[2], Fixed(Scalar::Int(8)))?;
            self.require_shape(&args[2], Shape::Scalar)?;
        }
        Ok(if op == Op::Read { self.fresh(Open(Family::Any)) } else { args[0].ty })
    }

    fn infer_free(&mut self, op: Op, args: &[Term], span: &Span) -> Result<TypeVars> {
        use Op::*;
        let ty = self.fresh(ScalarVar::Open(Family::Any));
        let result = Term { kind: TermKind::Poison, ty, is_constant: false, span: span.clone() };
        match op {
            Freeze | ThreadLocal | Ends => return Ok(args[0].ty),
            AtomicSwap | AtomicAdd | AtomicAnd | AtomicOr | AtomicXor | CompareSwap => {
                args[1..].iter().try_for_each(|arg| self.unify(ty, arg, true))?;
            }
            ExtractElement | InsertElement => {
                let (lane, index) = (if op == InsertElement { &args[1] } else { &result }, &args[args.len() - 1]);
                self.require_shape(&args[0], Shape::Vector)?;
                self.require_shape(lane, Shape::Scalar)?;
                self.unify_scalar(args[0].ty.scalar, lane)?;
                self.require_shape(index, Shape::Scalar)?;
                self.require(index, ScalarVar::Open(Family::Int))?;
                return Ok(if op == InsertElement { args[0].ty } else { ty });
            }
            ShuffleVector => {
                self.unify(args[0].ty, &args[1], true)?;
                self.require_shape(&args[0], Shape::Vector)?;
                self.require_shape(&args[2], Shape::Vector)?;
                self.require(&args[2], ScalarVar::Fixed(Scalar::Int(32)))?;
                return Ok(TypeVars { scalar: args[0].ty.scalar, shape: args[2].ty.shape });
            }
            Lo | Hi | Concat | Splat => {
                args[1..].iter().try_for_each(|arg| self.unify(args[0].ty, arg, true))?;
                self.require_shape(&args[0], if op == Splat { Shape::Scalar } else { Shape::Vector })?;
                self.require_shape(&result, Shape::Vector)?;
                self.unify_scalar(args[0].ty.scalar, &result)?;
            }
            Lookup | Summand => {
                self.require(&args[0], ScalarVar::Open(Family::Int))?;
                self.require_shape(&args[0], Shape::Vector)?;
                args[1..].iter().try_for_each(|arg| self.unify(args[0].ty, arg, true))?;
                return Ok(args[0].ty);
            }
            ExtractValue | InsertValue => {
                let index = &args[args.len() - 1];
                self.require(&args[0], ScalarVar::Open(Family::Tuple))?;
                self.require_shape(&args[0], Shape::Scalar)?;
                self.require_constant(index, ScalarVar::Fixed(Scalar::Int(32)))?;
                self.require_shape(index, Shape::Scalar)?;
                return Ok(if op == InsertValue { args[0].ty } else { ty });
            }
            _ if op.reduces_with().is_some() => {
                self.require(&args[0], ScalarVar::Open(Family::Int))?;
                self.require_shape(&args[0], Shape::Vector)?;
                self.require_shape(&result, Shape::Scalar)?;
                self.unify_scalar(args[0].ty.scalar, &result)?;
            }
            IsFpClass => {
                self.require(&args[0], ScalarVar::Open(Family::Float))?;
                self.require_constant(&args[1], ScalarVar::Fixed(Scalar::Int(32)))?;
                self.require_shape(&args[1], Shape::Scalar)?;
                self.require(&result, ScalarVar::Fixed(Scalar::BOOL))?;
                self.unify(args[0].ty, &result, false)?;
            }
            Indices | Picked => {
                self.require_shape(&args[0], Shape::Vector)?;
                self.unify(args[0].ty, &result, false)?;
                self.require(&result, ScalarVar::Fixed(if op == Indices { Scalar::Int(32) } else { Scalar::BOOL }))?;
                if op == Picked {
                    self.require(&args[1], ScalarVar::Fixed(Scalar::Int(32)))?;
                    self.require(&args[2], ScalarVar::Fixed(Scalar::BOOL))?;
                    self.unify(args[1].ty, &args[2], false)?;
                }
            }
            DemandLanes => {
                self.require_shape(&args[0], Shape::Vector)?;
                self.require(&args[1], ScalarVar::Fixed(Scalar::BOOL))?;
                self.unify(args[0].ty, &args[1], false)?;
                return Ok(args[0].ty);
            }
            Branch => {
                self.require(&args[0], ScalarVar::Fixed(Scalar::BOOL))?;
                return Ok(self.fresh(ScalarVar::Fixed(Scalar::Opaque)));
            }
            BitCast | Load | AtomicLoad | Input | StackPointer | FrameAddress | ReturnAddress | Intrinsic
            | OrderedIntrinsic => {}
            _ => return Ok(self.fresh(ScalarVar::Fixed(Scalar::Opaque))),
        }
        Ok(ty)
    }
}
