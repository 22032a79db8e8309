//! `x86_fp80`. A value is held in limbs, like an `i80`, and each operation is a builtin that works on memory.
//!
//! The floating-point stack is empty between operations, but for results on their way from a `ret` to the caller.

use smallvec::smallvec;

use super::builder::Builder;
use super::scalar::{Kind, Scalar, Scalars};
use super::shape::{Member, kinds};
use crate::ir::{Constant, Op};

pub(super) const PUSH: &str = "push_f80";
const POP: &str = "pop_f80";

/// Such as `fadd_f80` and `fptosi_f80_i64`.
fn builtin_name(op: Op, result: Kind, operand: Kind) -> String {
    let name = |kind: Kind| format!("{}{}", if kind.is_float() { 'f' } else { 'i' }, kind.bits());
    match result == operand || result == Kind::BOOL {
        true => format!("{}_{}", op.name(), name(operand)),
        false => format!("{}_{}_{}", op.name(), name(operand), name(result)),
    }
}

impl<'a> Builder<'a> {
    /// Whether an instruction or a builtin does `op` at these kinds.
    pub fn computes(&self, op: Op, result: Kind, operand: Kind) -> bool {
        self.selects(op, result, operand)
            || [result, operand].contains(&Kind::EXTENDED) && self.has_builtin(&builtin_name(op, result, operand))
    }

    pub fn compute_extended(&'a self, op: Op, kind: Kind, args: &[Scalar<'a>]) -> Option<Scalar<'a>> {
        let operand = args[args.len() - 1].kind;
        self.computes(op, kind, operand)
            .then(|| self.expand_builtin(&builtin_name(op, kind, operand), args, &[Member::scalar(kind)])[0])
    }

    /// Expansions cannot fail, so a fault in the description is reported when the function is done.
    fn expand_builtin(&'a self, name: &str, args: &[Scalar<'a>], results: &[Member]) -> Scalars<'a> {
        let args: Vec<Scalars> = args.iter().map(|&arg| smallvec![arg]).collect();
        self.builtin(name, &args, results).unwrap_or_else(|error| {
            self.draft().fault.get_or_insert(error);
            kinds(results).map(|kind| self.constant(kind, Constant::Undef)).collect()
        })
    }

    /// The first ends up on top.
    pub fn push_extended(&'a self, values: &[Scalar<'a>]) {
        values.iter().rev().for_each(|&value| drop(self.expand_builtin(PUSH, &[value], &[])));
    }

    pub fn pop_extended(&'a self, count: usize) -> Scalars<'a> {
        (0..count).map(|_| self.expand_builtin(POP, &[], &[Member::scalar(Kind::EXTENDED)])[0]).collect()
    }
}

impl Scalar<'_> {
    /// The slot that a builtin left this value in. Nothing else writes it, so it holds wherever the value is in scope.
    pub fn home(self) -> Option<Self> {
        let limbs = Some(self).filter(|_| self.kind == Kind::EXTENDED)?.values();
        let slot = *self.builder.draft().homes.get(&limbs)?;
        Some(self.builder.single(self.builder.address(), slot))
    }

    pub fn set_home(self, slot: Self) {
        let limbs = self.values();
        self.builder.draft().homes.insert(limbs, slot.value());
    }

    /// An `x86_fp80` as the `fp128` of the same class and value, and anything else as it is. They have the same
    /// exponents, and only the first spells out the leading bit.
    pub fn with_hidden_bit(self) -> Self {
        if self.kind != Kind::EXTENDED {
            return self;
        }
        let bits = self.to_bits().zext(128);
        ((bits >> 64) << 112).merge((bits << 65) >> 16).reinterpret(Kind::QUAD)
    }
}
