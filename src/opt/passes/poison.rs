//! Removes the guards against poison that guard nothing: `freeze`s, and `select`s that stand for `and` or `or`.

use super::editor::Editor;
use super::knowledge::lanewise;
use crate::ir::{Constant, Flags, Op, Opcode, Value};
use crate::rewrite::analysis::{Facts, may_make_poison};
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::Scalar;

/// How far below a value its poison is traced.
const DEPTH: u32 = 3;

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    match (&inst.opcode, &inst.args[..]) {
        (Opcode::Op(Op::Freeze), &[operand]) => freeze(editor, value, operand),
        (Opcode::Op(Op::Select), &[condition, a, b]) if editor.ty(condition) == editor.ty(value) => {
            let (op, other) = match (editor.number(a), editor.number(b)) {
                (Some(1), None) => (Op::Or, b),
                (None, Some(0)) => (Op::And, a),
                _ => return None,
            };
            let ty = Some(editor.ty(value)).filter(|ty| ty.scalar == Scalar::BOOL)?;
            implies_poison(editor, other, condition, DEPTH)
                .then(|| editor.emit_op(op, Flags::empty(), ty, &[condition, other]))
        }
        (Opcode::Op(Op::Select), &[condition, a, b]) => {
            // Any value refines `undef`, but poison does not.
            let is_undef = |arm| editor.body.as_constant(arm) == Some(&Constant::Undef);
            let only = [[a, b], [b, a]]
                .into_iter()
                .find(|&[arm, other]| is_undef(other) && implies_poison(editor, arm, condition, DEPTH));
            only.map(|[arm, _]| arm).or_else(|| guarded_product(editor, condition, [a, b]))
        }
        _ => None,
    }
}

fn freeze(editor: &mut Editor<'_>, value: Value, operand: Value) -> Option<Value> {
    let ty = Some(editor.ty(value)).filter(|ty| ty.scalar != Scalar::Opaque)?;
    let is_open = |constant: &Constant| matches!(constant, Constant::Undef | Constant::Poison);
    match editor.body.as_constant(operand) {
        _ if editor.facts(operand).is_defined() => Some(operand),
        Some(constant) if is_open(constant) => Some(editor.constant(ty, 0)),
        Some(Constant::Aggregate(lanes))
            if lanes.iter().all(|lane| is_open(lane) || matches!(lane, Constant::Bits(_))) =>
        {
            let lanes = lanes.iter().map(|lane| if is_open(lane) { Constant::Bits(0) } else { lane.clone() }).collect();
            Some(editor.constant_like(value, Constant::Aggregate(lanes)))
        }
        _ => {
            // Freezing the one doubtful operand instead lets rules see the operation.
            let inner = editor
                .operation(operand)
                .filter(|inner| editor.has_one_use(operand) && inner.op.effect() == crate::ir::Effect::Pure)?;
            let mut doubtful = inner.args.iter().copied().filter(|&arg| !editor.facts(arg).is_defined());
            let first = doubtful.next();
            let bare = Operation { flags: Flags::empty(), args: inner.args.clone(), ..inner };
            if doubtful.any(|other| Some(other) != first)
                || makes_poison(editor, &bare, first)
                || bare.op.overflow_intrinsic().is_some()
            {
                return None;
            }
            let frozen = first.map(|first| editor.emit_op(Op::Freeze, Flags::empty(), editor.ty(first), &[first]));
            let args: Vec<_> =
                bare.args.iter().map(|&arg| frozen.filter(|_| Some(arg) == first).unwrap_or(arg)).collect();
            Some(editor.emit_op(bare.op, Flags::empty(), ty, &args))
        }
    }
}

/// Whether an operation can make poison of its own. Nothing is known of the operand that will be `frozen`.
fn makes_poison(editor: &Editor<'_>, operation: &Operation, frozen: Option<Value>) -> bool {
    let of = |&arg: &Value| if Some(arg) == frozen { Facts::unknown(editor.ty(arg)) } else { editor.facts(arg) };
    let facts: Vec<Facts> = operation.args.iter().map(of).collect();
    facts.iter().any(|facts| facts.ty.scalar == Scalar::Opaque)
        || may_make_poison(operation.op, operation.flags, &facts.iter().collect::<Vec<_>>())
}

/// `select(x == 0, 0, x * y)` is `x * freeze(y)`, and likewise for `and`.
fn guarded_product(editor: &mut Editor<'_>, condition: Value, [a, b]: [Value; 2]) -> Option<Value> {
    let if_equal = editor.operands(condition, Op::Eq).map(|args| (args, a, b));
    let ([tested, zero], arm, product) = if_equal.or_else(|| Some((editor.operands(condition, Op::Ne)?, b, a)))?;
    let is_guard = editor.number(zero) == Some(0) && editor.number(arm) == Some(0) && editor.has_one_use(product);
    let product = lanewise(editor, product).filter(|found| is_guard && matches!(found.op, Op::Mul | Op::And))?;
    let other = product.args[1 - product.args.iter().position(|&arg| arg == tested)?];
    let frozen = editor.emit_op(Op::Freeze, Flags::empty(), editor.ty(other), &[other]);
    Some(editor.emit_op(product.op, Flags::empty(), editor.ty(other), &[tested, frozen]))
}

/// Whether `other` is poison in each lane in which `value` is.
pub(super) fn implies_poison(editor: &Editor<'_>, value: Value, other: Value, depth: u32) -> bool {
    let through_operands = |operation: Operation| {
        !makes_poison(editor, &operation, None)
            && operation.args.iter().all(|&arg| implies_poison(editor, arg, other, depth - 1))
    };
    editor.facts(value).never_poison
        || spreads_to(editor, value, other, DEPTH)
        || depth > 0 && lanewise(editor, value).is_some_and(through_operands)
}

fn spreads_to(editor: &Editor<'_>, value: Value, user: Value, depth: u32) -> bool {
    let through_operands = |operation: Operation| {
        let spreading = if operation.op == Op::Select { &operation.args[..1] } else { &operation.args[..] };
        spreading.iter().any(|&arg| spreads_to(editor, value, arg, depth - 1))
    };
    value == user || depth > 0 && lanewise(editor, user).is_some_and(through_operands)
}
