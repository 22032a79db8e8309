//! Joins stores of constants to neighbouring bytes of a legal body, as when a struct's fields are set one by one.

use crate::ir::{Access, Body, Constant, Effect, Op, Opcode, Type, Value};
use crate::support::arena::Set;

/// How many stores back a neighbour may be.
const WINDOW: usize = 16;

#[derive(Clone, Copy)]
struct Store {
    inst: Value,
    base: Value,
    offset: u64,
    bytes: u64,
    align: u64,
    constant: Option<u64>,
}

pub(super) fn join(body: &mut Body, word: u32) {
    for block in body.blocks.keys() {
        // The latest stores: they have one base and no byte in common, and nothing has looked at memory since the
        // first.
        let (mut run, mut gone) = (Vec::<Store>::new(), Set::default());
        for index in 0..body.blocks[block].insts.len() {
            let inst = body.blocks[block].insts[index];
            if matches!(body.inst(inst).opcode, Opcode::Op(op) if op.effect() == Effect::Pure) {
                continue;
            }
            let Some(mut store) = plain_store(body, inst) else {
                run.clear();
                continue;
            };
            if !run.iter().all(|&other| are_apart(store, other, word)) {
                run.clear();
            }
            while let Some((at, both)) = run.iter().enumerate().find_map(|(at, &it)| Some((at, pair(it, store, word)?)))
            {
                gone.insert(run.remove(at).inst);
                let address = body.inst(both.inst).args[1];
                store = Store { inst, ..both };
                rewrite(body, store, address);
            }
            run.drain(..run.len().saturating_sub(WINDOW));
            run.push(store);
        }
        body.blocks[block].insts.retain(|inst| !gone.contains(inst));
    }
}

fn number(body: &Body, value: Value) -> Option<u64> {
    if let Some(&Constant::Bits(bits)) = body.as_constant(value) { bits.try_into().ok() } else { None }
}

fn plain_store(body: &Body, inst: Value) -> Option<Store> {
    let Opcode::Store(Access { volatile: false, align, .. }) = body.inst(inst).opcode else { return None };
    let (value, mut base, mut offset) = (body.inst(inst).args[0], body.inst(inst).args[1], 0);
    let &Type::Int(bits) = body.ty(value) else { return None };
    if let Some(sum) = body.as_inst(base).filter(|sum| sum.opcode == Opcode::Op(Op::Add))
        && let Some(constant) = number(body, sum.args[1])
    {
        (base, offset) = (sum.args[0], constant);
    }
    Some(Store {
        inst,
        base,
        offset,
        bytes: (bits / 8).into(),
        align: align.unwrap_or(1),
        constant: number(body, value),
    })
}

/// How far `to` is above `from`, as addresses wrap round.
fn distance(from: Store, to: Store, word: u32) -> u64 {
    to.offset.wrapping_sub(from.offset) & u64::MAX >> (64 - word)
}

fn are_apart(a: Store, b: Store, word: u32) -> bool {
    a.base == b.base && distance(a, b, word) >= a.bytes && distance(b, a, word) >= b.bytes
}

/// One aligned store that does both, with the lower one's instruction. Its constant must be no dearer than theirs.
fn pair(a: Store, b: Store, word: u32) -> Option<Store> {
    let (low, high) = if distance(a, b, word) == a.bytes { (a, b) } else { (b, a) };
    let bytes = 2 * low.bytes;
    let are_halves = high.bytes == low.bytes && distance(low, high, word) == low.bytes;
    if !are_halves || bytes > low.align || 8 * bytes > word.into() {
        return None;
    }
    let constant = low.constant? | high.constant? << (8 * low.bytes);
    (bytes < 8 || i32::try_from(constant as i64).is_ok()).then_some(Store { bytes, constant: Some(constant), ..low })
}

fn rewrite(body: &mut Body, store: Store, address: Value) {
    let bits = store.constant.expect("only constants are joined");
    let value = body.constant(Type::Int(8 * store.bytes as u32), Constant::Bits(bits.into()));
    let inst = body.inst_mut(store.inst);
    inst.opcode = Opcode::Store(Access { align: Some(store.align), ..Access::default() });
    inst.args.copy_from_slice(&[value, address]);
}
