//! Gives instructions the flags that the facts of their operands prove.

use super::editor::Editor;
use crate::ir::{Flags, Op, Opcode, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{Scalar, Ty, mask};

pub(super) fn infer(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let (inst, ty) = (editor.body.inst(value), editor.ty(value));
    let Opcode::Op(op) = inst.opcode else { return None };
    let (a, b) = (editor.facts(*inst.args.first()?), editor.facts(*inst.args.last()?));
    if !matches!((ty.scalar, a.ty.scalar), (Scalar::Int(_), Scalar::Int(_))) {
        return None;
    }
    let never = |test| Facts::of_op(test, Flags::empty(), Ty::scalar(Scalar::BOOL), &[&a, &b]).only_value() == Some(0);
    let when = |flag, holds: bool| if holds { flag } else { Flags::empty() };
    let wrapping = |unsigned, signed| when(Flags::NUW, unsigned) | when(Flags::NSW, signed);
    let losing = |bits: u32| wrapping(a.unsigned_range().1 <= mask(a.ty.bits() - bits), u32::from(a.sign_bits) > bits);
    let proved = match op {
        Op::Add => wrapping(never(Op::UAddOverflow), never(Op::SAddOverflow)),
        Op::Sub => wrapping(never(Op::USubOverflow), never(Op::SSubOverflow)),
        Op::Mul => wrapping(never(Op::UMulOverflow), never(Op::SMulOverflow)),
        Op::Shl => losing(b.amount()?),
        Op::Trunc => losing(a.ty.bits() - ty.bits()),
        Op::LShr | Op::AShr => when(Flags::EXACT, a.zeros.trailing_ones() >= b.amount()?),
        Op::Or => when(Flags::DISJOINT, a.zeros | b.zeros == a.all()),
        Op::ZExt => when(Flags::NNEG, a.zeros & a.sign() != 0),
        _ => return None,
    };
    editor.change().flags |= proved;
    None
}
