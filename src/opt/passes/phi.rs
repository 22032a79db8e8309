//! Removes phis that choose nothing, and moves operations across phis where that leaves fewer.

use super::editor::Editor;
use crate::ir::{Args, Constant, Effect, Inst, Op, Opcode, Type, Value};

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    if editor.body.inst(value).opcode != Opcode::Phi {
        return into_constants(editor, value);
    }
    only_input(editor, value).or_else(|| common_operation(editor, value))
}

fn only_input(editor: &mut Editor<'_>, phi: Value) -> Option<Value> {
    let body = &*editor.body;
    let inputs = || body.inst(phi).args.iter().copied().filter(|&arg| arg != phi);
    let has = |constant| inputs().any(|arg| body.as_constant(arg) == Some(constant));
    let mut defined =
        inputs().filter(|&arg| !matches!(body.as_constant(arg), Some(Constant::Undef | Constant::Poison)));
    let Some(only) = defined.next() else {
        return Some(editor.constant_like(phi, if has(&Constant::Undef) { Constant::Undef } else { Constant::Poison }));
    };
    let may_stand_in = || match (has(&Constant::Undef), has(&Constant::Poison)) {
        (false, false) => true,
        (has_undef, _) => editor.is_known_before_block(only) && (!has_undef || editor.facts(only).never_poison),
    };
    (defined.all(|other| other == only) && may_stand_in()).then_some(only)
}

/// `phi(f(a, c), f(b, c))` is `f(phi(a, b), c)`. Where `f` takes a piece of a number, an input may also be zero. The
/// phis of a number's pieces then become one.
fn common_operation(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let body = &*editor.body;
    let phi = body.inst(value);
    let is_movable = |&arg: &Value| {
        let is_pure = || editor.operation(arg).is_some_and(|found| found.op.effect() == Effect::Pure);
        editor.has_one_use(arg)
            && match body.as_inst(arg).map(|inst| &inst.opcode) {
                Some(&Opcode::Op(op)) => op != Op::ShuffleVector && is_pure(),
                opcode => matches!(opcode, Some(Opcode::ExtractValue(_))),
            }
    };
    let is_zero = |arg: Value| body.as_constant(arg) == Some(&Constant::Bits(0));
    let computed = || phi.args.iter().filter(|&&arg| !is_zero(arg));
    if !computed().all(is_movable) {
        return None;
    }
    // An exception's landing pad has to come right after the phis.
    let after_phis = body.blocks[editor.block].insts[body.phis(editor.block).count()];
    let inputs = computed().map(|&arg| editor.inst(arg)).collect::<Option<Vec<_>>>()?;
    let first = inputs.first()?;
    if matches!(body.inst(after_phis).opcode, Opcode::LandingPad { .. } | Opcode::Other(_))
        || inputs.iter().any(|input| input.opcode != first.opcode)
    {
        return None;
    }
    let has_zero = inputs.len() < phi.args.len();
    if has_zero && !takes_piece(editor, first) {
        return None;
    }
    let is_shared = |index: usize| {
        inputs.iter().all(|input| input.args[index] == first.args[index])
            && editor.is_known_before_block(first.args[index])
            && !(has_zero && index == 0)
    };
    let [index] = (0..first.args.len()).filter(|&index| !is_shared(index)).collect::<Vec<_>>()[..] else { return None };
    let ty = body.ty(first.args[index]).clone();
    // A constant operand is free where it is, and a phi of an odd width is dear.
    let suits = |input: &Inst| *body.ty(input.args[index]) == ty && body.as_constant(input.args[index]).is_none();
    let is_odd = ty != *body.ty(value) && matches!(ty, Type::Int(bits) if !bits.is_power_of_two());
    if is_odd || !inputs.iter().all(suits) {
        return None;
    }
    let (zeros, blocks) = (phi.args.iter().map(|&arg| is_zero(arg)).collect::<Vec<_>>(), phi.blocks.clone());
    let flags = inputs.iter().fold(first.flags, |flags, input| flags & input.flags);
    let (result, mut joined) =
        (body.ty(value).clone(), Inst::new(first.opcode.clone(), first.args.clone()).with_flags(flags));
    let mut operands = inputs.iter().map(|input| input.args[index]);
    let operand =
        |is_zero| if is_zero { Some(editor.body.constant(ty.clone(), Constant::Bits(0))) } else { operands.next() };
    let operands = zeros.into_iter().map(operand).collect::<Option<Args>>()?;
    joined.args[index] = editor.emit(ty, Inst::new(Opcode::Phi, operands).with_blocks(blocks));
    Some(editor.emit(result, joined))
}

/// Whether an instruction is a step to the lower or upper bits of a number that has other users. It gives zero for zero.
fn takes_piece(editor: &Editor<'_>, inst: &Inst) -> bool {
    let is_shift = |inst: &Inst| {
        inst.opcode == Opcode::Op(Op::LShr)
            && editor.number(inst.args[1]).is_some_and(|by| by < editor.ty(inst.args[0]).bits().into())
    };
    let source = inst.args[0];
    match inst.opcode {
        Opcode::Op(Op::Trunc) => !editor.has_one_use(source) || editor.body.as_inst(source).is_some_and(is_shift),
        _ => is_shift(inst),
    }
}

/// `f(phi(A, B), C)` is `phi(f(A, C), f(B, C))`, in the phi's own block.
fn into_constants(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let body = &*editor.body;
    let is_phi = |&arg: &Value| body.as_inst(arg).is_some_and(|inst| inst.opcode == Opcode::Phi);
    let phi = body.inst(value).args.iter().copied().find(is_phi)?;
    let operation =
        editor.operation(value).filter(|_| editor.has_one_use(phi) && !editor.is_known_before_block(phi))?;
    let inputs = editor.inst(phi).filter(|_| body.phis(editor.block).any(|own| own == phi))?;
    let ty = editor.ty(value);
    let fold = |&input: &Value| {
        let args: Args = operation.args.iter().map(|&arg| if arg == phi { input } else { arg }).collect();
        editor.fold(operation.op, operation.flags, ty, &args)
    };
    let folded = inputs.args.iter().map(fold).collect::<Option<Args>>()?;
    Some(editor.emit(ty.to_type(), Inst::new(Opcode::Phi, folded).with_blocks(inputs.blocks)))
}
