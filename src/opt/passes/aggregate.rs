//! Finds the member that an `extractvalue` takes, and the struct that `insertvalue`s put together again.

use super::editor::Editor;
use super::initializer::member;
use crate::ir::{Body, Flags, Inst, Opcode, Value};

/// How many `insertvalue`s are looked through.
const MOST_STEPS: usize = 32;

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    reassembled(editor.body, value).or_else(|| extracted(editor, value))
}

/// The struct of which each field has been put in its own place.
fn reassembled(body: &Body, value: Value) -> Option<Value> {
    let (mut missing, mut source, mut partial) = (body.ty(value).as_struct()?.fields.len(), None, value);
    // Front ends fill a struct in order, so the last field comes first here.
    while missing > 0 && missing <= MOST_STEPS {
        missing -= 1;
        let path = || Box::from([missing as u32]);
        let insert = body.as_inst(partial).filter(|inst| inst.opcode == Opcode::InsertValue(path()))?;
        let extract = body.as_inst(insert.args[1]).filter(|inst| inst.opcode == Opcode::ExtractValue(path()))?;
        if *source.get_or_insert(extract.args[0]) != extract.args[0] {
            return None;
        }
        partial = insert.args[0];
    }
    source.filter(|&source| body.ty(source) == body.ty(value))
}

fn extracted(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    let Opcode::ExtractValue(path) = inst.opcode.clone() else { return None };
    let (start, mut path) = (inst.args[0], &path[..]);
    let mut whole = start;
    for _ in 0..MOST_STEPS {
        let Some(Inst { opcode: Opcode::InsertValue(at), args, .. }) = editor.body.as_inst(whole) else { break };
        match path.strip_prefix(&at[..]) {
            Some([]) => return Some(args[1]),
            Some(rest) => (whole, path) = (args[1], rest),
            None if at.starts_with(path) => break,
            None => whole = args[0],
        }
    }
    if let Some(constant) = editor.body.as_constant(whole) {
        let part = path.iter().try_fold((editor.body.ty(whole), constant.clone()), |(ty, whole), &index| {
            Some((ty.member(index.into())?, member(ty, &whole, index.into())?))
        });
        return part.map(|(_, part)| part).map(|part| editor.constant_like(value, part));
    }
    if whole != start {
        let inst = editor.change();
        (inst.opcode, inst.args[0]) = (Opcode::ExtractValue(path.into()), whole);
        return None;
    }
    // With no one to ask whether it overflowed, the result is the plain operation's.
    let (op, _, args) =
        editor.context.with_overflow(editor.body, whole).filter(|_| *path == [0] && editor.has_one_use(whole))?;
    let inst = Inst::new(Opcode::Op(op), args.iter().copied()).with_flags(Flags::empty());
    Some(editor.emit(editor.body.ty(value).clone(), inst))
}
