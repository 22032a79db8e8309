//! Turns the constant expressions that LLVM has retired into instructions, so that LLVM 22 can read a function back.

use crate::ir::{Block, Body, Constant, ConstantExpr, Inst, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Map};

impl ConstantExpr {
    pub(super) fn is_retired(&self) -> bool {
        use Op::*;
        !matches!(
            self.opcode,
            Opcode::Gep(_)
                | Opcode::AddrSpaceCast
                | Opcode::Op(Add | Sub | Xor | Trunc | PtrToInt | IntToPtr | BitCast)
                | Opcode::Op(ExtractElement | InsertElement | ShuffleVector)
        )
    }
}

fn holds_retired(constant: &Constant) -> bool {
    match constant {
        Constant::Expr(expr) => expr.is_retired() || expr.args.iter().any(|arg| holds_retired(&arg.1)),
        Constant::Aggregate(members) => members.iter().any(holds_retired),
        _ => false,
    }
}

/// `positions` lists every instruction with its place in the text. A new one gets its user's.
pub(super) fn expand_retired_expressions(body: &mut Body, positions: &mut Vec<(Value, usize)>) {
    let mut before = Map::<Value, Vec<Value>>::default();
    // A phi must get one value for all edges from a block.
    let mut on_edge = Map::<(Block, Value), Value>::default();
    let retired: Arena<Value, bool> =
        body.values.keys().map(|value| body.as_constant(value).is_some_and(holds_retired)).collect();
    for (user, position) in positions.clone() {
        let inst = body.inst(user).clone();
        for (index, &arg) in inst.args.iter().enumerate().filter(|(_, arg)| retired[**arg]) {
            let (ty, constant) = (body.ty(arg).clone(), body.as_constant(arg).cloned().unwrap_or(Constant::Poison));
            let from = (inst.opcode == Opcode::Phi).then(|| inst.blocks[index]);
            let anchor = from.map_or(user, |from| body.terminator(from));
            let mut made = Vec::new();
            let value = match (from, &inst.opcode) {
                (Some(from), _) => {
                    *on_edge.entry((from, arg)).or_insert_with(|| expand(body, &ty, &constant, &mut made))
                }
                (_, Opcode::Debug(_)) => body.constant(ty, Constant::Poison),
                _ => expand(body, &ty, &constant, &mut made),
            };
            body.inst_mut(user).args[index] = value;
            positions.extend(made.iter().map(|&value| (value, position)));
            before.entry(anchor).or_default().extend(made);
        }
    }
    for block in body.blocks.values_mut() {
        let insts = block.insts.iter().flat_map(|inst| before.remove(inst).into_iter().flatten().chain([*inst]));
        block.insts = insts.collect();
    }
}

fn expand(body: &mut Body, ty: &Type, constant: &Constant, made: &mut Vec<Value>) -> Value {
    match constant {
        Constant::Expr(expr) if holds_retired(constant) => {
            let args: Vec<_> = expr.args.iter().map(|(ty, arg)| expand(body, ty, arg, made)).collect();
            made.push(body.create(ty.clone(), Inst::new(expr.opcode.clone(), args).with_flags(expr.flags)));
            made[made.len() - 1]
        }
        Constant::Aggregate(members) if holds_retired(constant) => {
            let start = body.constant(ty.clone(), Constant::Poison);
            members.iter().zip(0u32..).fold(start, |whole, (member, index)| {
                let member_type = ty.member(index.into()).expect("the reader has checked the members");
                let member = expand(body, member_type, member, made);
                let inst = if matches!(ty, Type::Vector(_)) {
                    let lane = body.constant(Type::Int(32), Constant::Bits(index.into()));
                    Inst::new(Opcode::Op(Op::InsertElement), [whole, member, lane])
                } else {
                    Inst::new(Opcode::InsertValue([index].into()), [whole, member])
                };
                made.push(body.create(ty.clone(), inst));
                made[made.len() - 1]
            })
        }
        _ => body.constant(ty.clone(), constant.clone()),
    }
}
