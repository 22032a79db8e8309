//! The instruction that an e-node is written as.

use super::context::constant_lanes;
use super::literals::element;
use crate::ir::{Access, Args, Body, Flags, Inst, Op, Opcode};
use crate::rewrite::node::{Kind, Node};

/// `args` has the operands that are no states of memory. A constant goes on the right where it can, as LLVM has it.
pub(crate) fn instruction(body: &Body, node: &Node, mut args: Args) -> Inst {
    let mut op = match node.kind {
        Kind::Op(op) => op,
        Kind::Instruction(like) => return Inst::new(body.inst(like).opcode.clone(), args).with_flags(node.flags),
        _ => unreachable!("only operations are instructions"),
    };
    let mut last = || args.pop().and_then(|last| constant_lanes(body, last)?[0]).expect("this operand is a number");
    let access = |align: u128| Access { align: Some(align as u64), ..Access::default() };
    let opcode = match op {
        Op::Gep => Opcode::Gep(element(last())),
        Op::ExtractValue => Opcode::ExtractValue([last() as u32].into()),
        Op::InsertValue => Opcode::InsertValue([last() as u32].into()),
        Op::Read => Opcode::Load(access(last())),
        Op::Write => {
            let opcode = Opcode::Store(access(last()));
            args.reverse();
            opcode
        }
        _ => {
            let is_constant = |index: usize| args.get(index).is_some_and(|&arg| body.as_constant(arg).is_some());
            let greater = || Op::ALL.iter().copied().find(|greater| greater.mirrored_less() == Some(op));
            if is_constant(0)
                && !is_constant(1)
                && let Some(mirrored) = op.commutes().then_some(op).or_else(greater)
            {
                op = mirrored;
                args.swap(0, 1);
            }
            Opcode::Op(op)
        }
    };
    Inst::new(opcode, args).with_flags(node.flags - Flags::MADE)
}
