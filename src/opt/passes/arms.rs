//! Finds that the arms of a `select` are equal wherever its condition, an equality, would tell them apart.

use super::editor::Editor;
use super::knowledge::lanewise;
use crate::ir::{Args, Flags, Op, Value};
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::Scalar;

/// How far below an arm the equality is applied.
const DEPTH: u32 = 3;

/// A value that is to be made once the condition has been taken back, so that its facts do not depend on that.
pub(super) enum Plan {
    Value(Value),
    /// A copy of this instruction, with these flags and operands.
    Copy(Value, Flags, Vec<Plan>),
}

impl Plan {
    pub fn emit(&self, editor: &mut Editor<'_>) -> Value {
        match self {
            Self::Value(value) => *value,
            Self::Copy(value, flags, operands) => {
                let args: Args = operands.iter().map(|operand| operand.emit(editor)).collect();
                let op = editor.operation(*value).expect("only operations are copied").op;
                editor.emit_op(op, *flags, editor.ty(*value), &args)
            }
        }
    }
}

/// Whether `op(x, operand)` is `x`.
pub(super) fn is_identity(op: Op, operand: u128, all: u128) -> bool {
    use Op::*;
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr | UMax | UAddSat | SAddSat | USubSat | SSubSat => operand == 0,
        Mul | UDiv => operand == 1,
        SDiv => operand == 1 && all > 1,
        And | UMin => operand == all,
        _ => false,
    }
}

/// `select(x == y, a, b)` is `b` if `b` is `a` wherever `x` is `y`.
pub(super) fn equal_arms(editor: &mut Editor<'_>, condition: Value, [a, b]: [Value; 2]) -> Option<Value> {
    let test = lanewise(editor, condition).filter(|test| matches!(editor.ty(test.args[0]).scalar, Scalar::Int(_)))?;
    let (if_equal, otherwise) = match test.op {
        Op::Eq => (a, b),
        Op::Ne => (b, a),
        _ => return None,
    };
    [[test.args[0], test.args[1]], [test.args[1], test.args[0]]].into_iter().find_map(|[from, to]| {
        let equality = Equality { from, to };
        let is_equal = editor.body.as_constant(from).is_none() && equality.holds_of(editor, if_equal, otherwise, DEPTH);
        is_equal
            .then(|| equality.without_flags(editor, otherwise, DEPTH + 1).map_or(otherwise, |plan| plan.emit(editor)))
    })
}

/// Two values that are equal, and not poison.
struct Equality {
    from: Value,
    to: Value,
}

impl Equality {
    /// The value that `value` equals, poison included, were it not for flags.
    fn reduced(&self, editor: &mut Editor<'_>, value: Value, depth: u32) -> Value {
        use Op::*;
        let operation = lanewise(editor, value).filter(|_| depth > 0 && value != self.from && value != self.to);
        let Some(Operation { op, args: written, .. }) = operation else {
            return if value == self.from { self.to } else { value };
        };
        let args: Args = written.iter().map(|&arg| self.reduced(editor, arg, depth - 1)).collect();
        if args == written {
            return value;
        }
        let ty = editor.ty(value);
        let is_idle = |arg| editor.number(arg).is_some_and(|number| is_identity(op, number, editor.facts(arg).all()));
        let is_sure = |arg| arg == self.to || editor.facts(arg).never_poison;
        let absorbs = |arg, other| {
            let absorbing = if op == Or { Some(editor.facts(arg).all()) } else { matches!(op, And | Mul).then_some(0) };
            absorbing.is_some() && editor.number(arg) == absorbing && is_sure(other)
        };
        match args[..] {
            [a, b] if is_idle(b) || absorbs(a, b) || a == b && matches!(op, And | Or | UMin | UMax | SMin | SMax) => a,
            [a, b] if op.commutes() && (is_idle(a) || absorbs(b, a)) => b,
            [a, b] if a == b && is_sure(a) && matches!(op, Sub | Xor | Ne | ULt | UGt | SLt | SGt | SCmp | UCmp) => {
                editor.constant(ty, 0)
            }
            [a, b] if a == b && is_sure(a) && matches!(op, Eq | ULe | UGe | SLe | SGe) => editor.constant(ty, 1),
            [condition, a, b] if op == Select && editor.number(condition).is_some() => {
                if editor.number(condition) == Some(1) { a } else { b }
            }
            _ => editor
                .fold(op, Flags::empty(), ty, &args)
                .filter(|&folded| editor.facts(folded).never_poison)
                .unwrap_or(value),
        }
    }

    fn holds_of(&self, editor: &mut Editor<'_>, a: Value, b: Value, depth: u32) -> bool {
        if self.reduced(editor, a, depth) == self.reduced(editor, b, depth) {
            return true;
        }
        let (Some(x), Some(y)) = (lanewise(editor, a), lanewise(editor, b)) else { return false };
        depth > 0
            && x.op == y.op
            && editor.ty(x.args[0]) == editor.ty(y.args[0])
            && x.args.iter().zip(&y.args).all(|(&x, &y)| self.holds_of(editor, x, y, depth - 1))
    }

    /// A copy of `value` with no flags on the way to the two values, if it has some.
    fn without_flags(&self, editor: &Editor<'_>, value: Value, depth: u32) -> Option<Plan> {
        let operation = lanewise(editor, value).filter(|_| depth > 0 && value != self.from && value != self.to)?;
        let plans: Vec<_> = operation.args.iter().map(|&arg| self.without_flags(editor, arg, depth - 1)).collect();
        (!operation.flags.is_empty() || plans.iter().any(Option::is_some)).then(|| {
            let operands = plans.into_iter().zip(&operation.args).map(|(plan, &arg)| plan.unwrap_or(Plan::Value(arg)));
            Plan::Copy(value, Flags::empty(), operands.collect())
        })
    }
}
