//! Finds the bits of each value that its users look at, and bypasses the operations that change none of them.

use super::editor::{Editor, sweep};
use crate::ir::cfg::Cfg;
use crate::ir::{Body, Flags, Op, Opcode, Value};
use crate::opt::context::{Context, constant_lanes};
use crate::rewrite::analysis::{demanded_bits, up_to_highest};
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::{Scalar, Ty, mask};
use crate::support::arena::{Arena, Set};

/// Returns whether the body changed.
pub(super) fn simplify(context: Context<'_>, body: &mut Body, cfg: &Cfg) -> bool {
    let mut demanded: Arena<Value, u128> = Arena::filled(0, body.values.len());
    for &arg in cfg.order.iter().flat_map(|&block| body.phis(block)).flat_map(|phi| &body.inst(phi).args) {
        demanded[arg] = u128::MAX;
    }
    for &value in cfg.order.iter().rev().flat_map(|&block| body.blocks[block].insts.iter().rev()) {
        match integer_operation(context, body, value) {
            Some(operation) => {
                for (index, &arg) in operation.args.iter().enumerate() {
                    demanded[arg] |= of_operand(body, &operation, index, demanded[value] & all(body, value));
                }
            }
            None if matches!(body.inst(value).opcode, Opcode::Debug(_)) => {}
            None => body.inst(value).args.iter().for_each(|&arg| demanded[arg] = u128::MAX),
        }
    }
    // The values that may now differ in the bits that no one demands. A flag on a user could make poison of that.
    let mut disturbed: Set<Value> = Set::default();
    sweep(context, body, cfg, |editor, value| {
        let operation = integer_operation(context, editor.body, value)?;
        let wanted = demanded[value] & all(editor.body, value);
        let mut is_disturbed = operation.args.iter().any(|arg| disturbed.contains(arg));
        let first = editor.body.inst(value).args.len() - operation.args.len();
        for (index, &arg) in operation.args.iter().enumerate() {
            let bits = of_operand(editor.body, &operation, index, wanted) & all(editor.body, arg);
            let simpler = std::iter::successors(Some(arg), |&arg| bypass(editor, arg, bits)).take(MOST_STEPS).last()?;
            if simpler != arg {
                editor.change().args[first + index] = simpler;
                is_disturbed = true;
            }
        }
        if let Some(op) = unsigned_form(editor, &operation, wanted) {
            editor.change().opcode = Opcode::Op(op);
            is_disturbed = true;
        }
        if is_disturbed {
            editor.change().flags = Flags::empty();
            disturbed.insert(value);
        }
        None
    })
}

/// How many operations in a row are bypassed.
const MOST_STEPS: usize = 8;

fn all(body: &Body, value: Value) -> u128 {
    mask(Ty::of(body.ty(value)).bits())
}

/// An operation on integers whose operands are the last arguments of its instruction.
fn integer_operation(context: Context<'_>, body: &Body, value: Value) -> Option<Operation> {
    let is_int = |value: &Value| matches!(Ty::of(body.ty(*value)).scalar, Scalar::Int(_));
    context.operation(body, value).filter(|operation| {
        let is_spelled_out = !operation.op.has_edge_argument() && operation.op.overflow_intrinsic().is_none();
        is_spelled_out && !operation.is_unique && is_int(&value) && operation.args.iter().all(is_int)
    })
}

/// The bits of an operand that decide the `wanted` bits of the result.
fn of_operand(body: &Body, operation: &Operation, index: usize, wanted: u128) -> u128 {
    let Operation { op, ref args, .. } = *operation;
    demanded_bits(op, index, Ty::of(body.ty(args[index])).bits(), wanted, |other| {
        constant_lanes(body, *args.get(other)?)
    })
}

/// A constant, or an operand of `value`, that equals it in the `wanted` bits.
fn bypass(editor: &mut Editor<'_>, value: Value, wanted: u128) -> Option<Value> {
    use Op::*;
    let facts = editor.facts(value);
    if editor.body.as_constant(value).is_none() && wanted & !(facts.zeros | facts.ones) == 0 {
        return Some(editor.constant(facts.ty, facts.ones & wanted));
    }
    let Operation { op, args, .. } = integer_operation(editor.context, editor.body, value)?;
    let is_within = |bits: u128| wanted & !bits == 0;
    let is_idle = |kept: Value, other: Value| {
        let (kept, other) = (editor.facts(kept), editor.facts(other));
        match op {
            And => is_within(other.ones | kept.zeros),
            Or => is_within(other.zeros | kept.ones),
            Xor => is_within(other.zeros),
            Add | Sub => up_to_highest(wanted) & !other.zeros == 0,
            Mul => up_to_highest(wanted) & !(other.zeros | other.ones & 1) == 0 && other.ones & 1 == 1,
            UMax => wanted & up_to_highest(other.unsigned_range().1) == 0,
            UMin => wanted & up_to_highest(!other.unsigned_range().0 & facts.all()) == 0,
            AShr => is_within(!mask(facts.ty.bits() - u32::from(kept.sign_bits))),
            SRem => other.only_value().is_some_and(|by| by.is_power_of_two() && is_within(by - 1)),
            _ => false,
        }
    };
    match args[..] {
        [a, b] if is_idle(a, b) => Some(a),
        [a, b] if op.commutes() && is_idle(b, a) => Some(b),
        [a, b] if op == Mul && a == b && wanted == 1 => Some(a),
        [inner, by] if matches!(op, Shl | LShr | AShr) => {
            let amount = editor.facts(by).amount()?;
            let (undone, kept): (&[Op], _) =
                if op == Shl { (&[LShr, AShr], !mask(amount)) } else { (&[Shl], facts.all() >> amount) };
            let [source, back] = undone.iter().find_map(|&undone| editor.operands(inner, undone))?;
            (back == by && is_within(kept)).then_some(source)
        }
        [narrow] if matches!(op, ZExt | SExt) && is_within(editor.facts(narrow).all()) => {
            editor.operands(narrow, Trunc).map(|[source]| source).filter(|&source| editor.ty(source) == facts.ty)
        }
        _ => None,
    }
}

/// The operation that shifts in zeros, where no one wants the copies of the sign.
fn unsigned_form(editor: &Editor<'_>, operation: &Operation, wanted: u128) -> Option<Op> {
    let operand = editor.facts(operation.args[0]);
    match operation.op {
        Op::SExt => (wanted <= operand.all()).then_some(Op::ZExt),
        Op::AShr => (wanted <= operand.all() >> editor.facts(operation.args[1]).amount()?).then_some(Op::LShr),
        _ => None,
    }
}
