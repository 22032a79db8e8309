//! Reads which vectors a machine holds, the blocks of patterns that are for them, and calls of intrinsics in patterns.

use super::Reader;
use crate::ir::Op;
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::{Expr, ExprKind};
use crate::support::diagnostic::Result;
use crate::target::Vectors;

/// The widths that a vector register may have.
const REGISTER_BITS: [u32; 3] = [64, 128, 256];

impl Reader<'_> {
    /// `vectors BANK (TYPE, ...) bits N`.
    pub(super) fn vectors(&mut self) -> Result<()> {
        let (reg_class, elements) = (self.reg_class_name()?, self.list(Self::scalar)?);
        if !elements.iter().all(|element| matches!(element.bits(), 8 | 16 | 32 | 64)) {
            return Err(self.fault("a lane has 8, 16, 32 or 64 bits"));
        }
        self.parser.expect("bits")?;
        let bits = self.number()?;
        if !REGISTER_BITS.contains(&bits) {
            return Err(self.fault("a vector register has 64, 128 or 256 bits"));
        }
        self.target.vectors = Some(Vectors { reg_class, elements, bits });
        Ok(())
    }

    pub(super) fn mask_bits(&mut self) -> Result<u8> {
        match self.number()? {
            bits @ (8 | 16 | 32 | 64) => Ok(bits as u8),
            _ => Err(self.fault("a lane has 8, 16, 32 or 64 bits")),
        }
    }

    /// `widest LEAST to MOST { ... }`, or `widest BITS { ... }`. One within another holds where both do.
    pub(super) fn widest(&mut self) -> Result<()> {
        let least = self.number()?;
        let most = if self.parser.eat("to") { self.number()? } else { least };
        let outer = self.widest.clone();
        let (from, to) = outer.clone().unwrap_or(1..=u32::MAX).into_inner();
        let range = least.max(from)..=most.min(to);
        if range.is_empty() {
            return self.parser.skip_block();
        }
        self.widest = Some(range);
        self.block(Self::statement)?;
        self.widest = outer;
        Ok(())
    }

    fn fault(&self, message: &str) -> crate::Error {
        self.parser.source.error(self.parser.last_span(), message)
    }

    /// Writes each `llvm.NAME(...)` as the operation that has the intrinsic's number for its first operand. One at the
    /// root of an `effect`, or in `ordered(...)`, keeps its order.
    pub(super) fn number_intrinsics(&mut self, expr: &mut Expr, is_effect: bool) -> Result<()> {
        let is_wrapped = matches!(&expr.kind, ExprKind::Call(name, args) if name == "ordered" && args.len() == 1);
        if let (ExprKind::Call(_, args), true) = (&mut expr.kind, is_wrapped) {
            *expr = args.remove(0);
        }
        let span = expr.span.clone();
        let (name, args) = match &mut expr.kind {
            ExprKind::Annotated(inner, _) => return self.number_intrinsics(inner, false),
            ExprKind::Call(name, args) => (name, args),
            _ => return Ok(()),
        };
        args.iter_mut().try_for_each(|arg| self.number_intrinsics(arg, false))?;
        let fault = |message| Err(self.parser.source.error(span.clone(), message));
        let Some(base) = name.strip_prefix("llvm.") else {
            return if is_wrapped {
                fault("only an intrinsic, such as `llvm.masked.load(p, c)`, is `ordered`")
            } else {
                Ok(())
            };
        };
        let is_ordered = is_wrapped || is_effect;
        let op = if is_ordered { Op::OrderedIntrinsic } else { Op::Intrinsic };
        if args.len() >= op.arity() {
            return fault("an intrinsic in a pattern has at most three operands: make this one a `builtin`");
        }
        let (index, before) = self.target.selected_intrinsics.insert_full(base.into(), is_ordered);
        if before.is_some_and(|before| before != is_ordered) {
            return fault("this intrinsic is `ordered` in one pattern and not in another");
        }
        let annotated =
            |kind, name: &str| ExprKind::Annotated(Box::new(Expr { kind, span: span.clone() }), name.into());
        let number =
            |value| Expr { kind: annotated(ExprKind::Int(value), &Scalar::Int(32).to_string()), span: span.clone() };
        args.insert(0, number(index as i128));
        args.resize(op.arity(), number(0));
        *name = op.name().into();
        if is_effect {
            expr.kind = annotated(expr.kind.clone(), "void");
        }
        Ok(())
    }
}
