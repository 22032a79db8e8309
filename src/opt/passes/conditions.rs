//! Simplifies what runs under a condition: after a branch or an `assume`, and in the arms of a `select`.

use super::arms::{Plan, equal_arms, is_identity};
use super::editor::{Editor, sweep};
use super::knowledge::{Knowledge, lanewise};
use super::poison::implies_poison;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Effect, Flags, Op, Opcode, Value};
use crate::opt::context::Context;
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::{Scalar, Ty};

/// How far below an arm the condition is applied.
const DEPTH: u32 = 3;

pub(super) fn apply(context: Context<'_>, body: &mut Body, cfg: &Cfg) {
    let mut knowledge = Knowledge::default();
    // The blocks that dominate the current one, each with how much was known before it.
    let mut scopes: Vec<(Block, usize)> = Vec::new();
    sweep(context, body, cfg, |editor, value| {
        let block = editor.block;
        if scopes.last().is_none_or(|scope| scope.0 != block) {
            while let Some((_, mark)) = scopes.pop_if(|scope| !cfg.dominates(scope.0, block)) {
                knowledge.rewind(editor, mark);
            }
            scopes.push((block, knowledge.mark()));
            if let Some((tested, number)) = entry_condition(editor) {
                knowledge.assume(editor, tested, number);
            }
        }
        visit(editor, &mut knowledge, value)
    });
}

/// The value that the only edge into the current block has tested, and what it is.
fn entry_condition(editor: &Editor<'_>) -> Option<(Value, u128)> {
    let [from] = editor.cfg.predecessors[editor.block][..] else { return None };
    let branch = editor.body.inst(editor.body.terminator(from));
    // A search of a long switch for each of its blocks would take quadratic time.
    let mut edges = (0..branch.blocks.len()).filter(|&edge| branch.blocks[edge] == editor.block);
    let edge = (branch.blocks.len() <= 64).then(|| edges.next().filter(|_| edges.next().is_none()))??;
    match branch.opcode {
        Opcode::Branch => Some((branch.args[0], (edge == 0).into())),
        Opcode::Switch if edge > 0 => Some((branch.args[0], editor.number(branch.args[edge])?)),
        _ => None,
    }
}

fn visit(editor: &mut Editor<'_>, knowledge: &mut Knowledge, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    if editor.context.module.intrinsic(editor.body, inst) == Some("assume") {
        let condition = *inst.args.get(1)?;
        knowledge.assume(editor, condition, 1);
        return None;
    }
    if inst.opcode == Opcode::Branch {
        let known =
            editor.facts(inst.args[0]).only_value().filter(|_| editor.body.as_constant(inst.args[0]).is_none())?;
        editor.change().args[0] = editor.constant(Ty::scalar(Scalar::BOOL), known);
        return None;
    }
    let operation = lanewise(editor, value)?;
    let is_test = editor.ty(value).scalar == Scalar::BOOL;
    if knowledge.mark() > 0 {
        if let Some(simpler) = simplified(editor, knowledge, value, if is_test { 2 } else { 1 }, true) {
            return Some(simpler);
        }
        if let Some((op, flags)) = unsigned_form(editor, &operation) {
            let inst = editor.change();
            (inst.opcode, inst.flags) = (Opcode::Op(op), inst.flags | flags);
        }
    }
    match (operation.op, &operation.args[..]) {
        (Op::Select, &[condition, a, b]) if operation.flags.is_empty() => select(editor, knowledge, condition, [a, b]),
        (Op::And | Op::Or, &[a, b]) if is_test => {
            let idle = u128::from(operation.op == Op::And);
            [[a, b], [b, a]].into_iter().find_map(|[first, second]| {
                match knowledge.value_if(editor, (first, idle), second, DEPTH) {
                    Some(known) if known != idle => Some(editor.constant(editor.ty(value), known)),
                    Some(_) => Some(first),
                    // Wherever the first settles the result, so does the second.
                    None => (knowledge.value_if(editor, (first, 1 - idle), second, DEPTH) == Some(1 - idle))
                        .then_some(second),
                }
            })
        }
        _ => None,
    }
}

/// The unsigned twin of a signed operation whose operands are not negative.
fn unsigned_form(editor: &Editor<'_>, operation: &Operation) -> Option<(Op, Flags)> {
    let twin = match operation.op {
        Op::SExt => (Op::ZExt, Flags::NNEG),
        Op::AShr => (Op::LShr, Flags::empty()),
        Op::SDiv => (Op::UDiv, Flags::empty()),
        Op::SRem => (Op::URem, Flags::empty()),
        _ => return None,
    };
    let signs = if operation.op == Op::AShr { &operation.args[..1] } else { &operation.args[..] };
    signs.iter().all(|&arg| editor.facts(arg).signed_range().0 >= 0).then_some(twin)
}

/// A constant or an operand that refines `value`, given what is known. If that is not `firm`, it holds for just one
/// choice of an `undef`, and says nothing about the next use of it.
fn simplified(editor: &mut Editor<'_>, knowledge: &Knowledge, value: Value, depth: u32, firm: bool) -> Option<Value> {
    use Op::*;
    if let Some(only) = knowledge.facts(editor, value, depth).only_value() {
        return editor.body.as_constant(value).is_none().then(|| editor.constant(editor.ty(value), only));
    }
    let Operation { op, args, .. } = lanewise(editor, value)?;
    let facts = |value| knowledge.facts(editor, value, depth.saturating_sub(1));
    if op == Select {
        return facts(args[0]).only_value().map(|holds| args[2 - holds as usize]);
    }
    let stays = |kept: Value, other: Value| {
        let (a, b) = (facts(kept), facts(other));
        let holds = |op| {
            let test =
                Operation { op, flags: Flags::empty(), args: [kept, other].into_iter().collect(), is_unique: false };
            let by_range = || Facts::of_op(op, test.flags, Ty::scalar(Scalar::BOOL), &[&a, &b]).ones == 1;
            knowledge.decide(&test).unwrap_or_else(by_range)
        };
        let because_of_kept = || match op {
            And => a.zeros | b.ones == a.all(),
            Or => a.ones | b.zeros == a.all(),
            UMin => holds(ULe),
            UMax => holds(UGe),
            SMin => holds(SLe),
            SMax => holds(SGe),
            URem => holds(ULt),
            Abs => a.signed_range().0 >= 0,
            _ => false,
        };
        b.only_value().is_some_and(|only| is_identity(op, only, b.all()))
            || (firm || a.never_undef) && because_of_kept()
    };
    let (a, b) = (args[0], args[args.len() - 1]);
    if stays(a, b) { Some(a) } else { (op.commutes() && stays(b, a)).then_some(b) }
}

fn select(editor: &mut Editor<'_>, knowledge: &mut Knowledge, condition: Value, arms: [Value; 2]) -> Option<Value> {
    if let Some(arm) = equal_arms(editor, condition, arms) {
        return Some(arm);
    }
    for (index, arm) in arms.into_iter().enumerate() {
        let (taken, other) = ((condition, (index == 0).into()), arms[1 - index]);
        if editor.number(arm).is_some_and(|number| knowledge.value_if(editor, taken, other, DEPTH) == Some(number))
            && implies_poison(editor, other, condition, DEPTH)
        {
            return Some(other);
        }
        let mark = knowledge.mark();
        knowledge.assume(editor, condition, (index == 0).into());
        let plan = plan(editor, knowledge, arm, DEPTH);
        knowledge.rewind(editor, mark);
        if let Some(plan) = plan {
            editor.change().args[1 + index] = plan.emit(editor);
        }
    }
    None
}

/// A simpler form of an arm, or of what only the arm uses.
fn plan(editor: &mut Editor<'_>, knowledge: &Knowledge, value: Value, depth: u32) -> Option<Plan> {
    if let Some(simpler) = simplified(editor, knowledge, value, depth, false) {
        return Some(Plan::Value(simpler));
    }
    let operation = lanewise(editor, value).filter(|found| {
        depth > 1
            && editor.has_one_use(value)
            && found.op.effect() == Effect::Pure
            && found.op.overflow_intrinsic().is_none()
    })?;
    let plans: Vec<_> = operation.args.iter().map(|&arg| plan(editor, knowledge, arg, depth - 1)).collect();
    plans.iter().any(Option::is_some).then(|| {
        let operands = plans.into_iter().zip(&operation.args).map(|(plan, &arg)| plan.unwrap_or(Plan::Value(arg)));
        Plan::Copy(value, operation.flags, operands.collect())
    })
}
