//! The cost of IR: first the number of instructions, and then which of two forms is the more canonical.

use crate::ir::{Body, Inst, Module, Op, Opcode};
use crate::rewrite::cost::{CostModel, Instruction};
use crate::rewrite::node::{Kind, Node};

/// What one instruction costs. The differences between operations are small beside it.
const INSTRUCTION: u64 = 100;

/// An operation that LLVM cannot spell has no cost.
fn op_cost(op: Op) -> Option<u64> {
    use Op::*;
    let extra = match op {
        UMulHigh | SMulHigh | Indices | Picked => return None,
        // A call, and an `extractvalue`.
        _ if op.overflow_intrinsic().is_some() => INSTRUCTION,
        Trunc | ZExt | BitCast | Freeze | Eq | Ne | And | FNeg | FAbs => 0,
        Gep | ExtractValue | InsertValue | Phi | Write => 0,
        Or | SExt | ULt | UGt => 1,
        Xor | SLt | SGt | Shl | LShr => 2,
        Add | AShr | ULe | UGe | UMin | UMax => 3,
        Sub | SLe | SGe | SMin | SMax | FSub => 4,
        Select => 6,
        Mul | FMul => 8,
        Read | MemSet | MemCpy => 10,
        UDiv | URem | FDiv => 30,
        SDiv | SRem | FRem => 35,
        _ if op.intrinsic().is_some() => 5,
        _ => 2,
    };
    Some(INSTRUCTION + extra)
}

/// Whether LLVM has an instruction or an intrinsic for it.
pub(super) fn is_spelled(op: Op) -> bool {
    op_cost(op).is_some()
}

pub(crate) fn price(node: &Node) -> Option<u64> {
    if let Kind::Op(op) = node.kind { op_cost(op) } else { Some(INSTRUCTION) }
}

/// What an operation that LLVM can spell costs, in instructions.
pub(crate) fn cost_under(op: Op, model: Option<&dyn CostModel>) -> f64 {
    let usual_cost = op_cost(op).unwrap_or(INSTRUCTION) as f64 / INSTRUCTION as f64;
    Instruction { name: op.name(), usual_cost, frequency: 1.0, bytes: 0, latency: 0 }.cost_under(model)
}

/// In instructions. What is no operation of the rule language costs 1.
pub(crate) fn instruction_cost(module: &Module, body: &Body, inst: &Inst, model: Option<&dyn CostModel>) -> f64 {
    let op = match (&inst.opcode, module.intrinsic(body, inst)) {
        (Opcode::Debug(_), _) => return 0.0,
        (Opcode::Gep(_), _) => Some(Op::Gep),
        (Opcode::ExtractValue(_), _) => Some(Op::ExtractValue),
        (Opcode::InsertValue(_), _) => Some(Op::InsertValue),
        (Opcode::Phi, _) => Some(Op::Phi),
        (Opcode::Load(_), _) => Some(Op::Read),
        (Opcode::Store(_), _) => Some(Op::Write),
        (_, Some("memset")) => Some(Op::MemSet),
        (_, Some("memcpy" | "memmove")) => Some(Op::MemCpy),
        _ => module.as_any_op(body, inst).map(|found| found.0),
    };
    op.map_or(1.0, |op| cost_under(op, model))
}

pub(crate) fn body_cost(module: &Module, body: &Body, model: Option<&dyn CostModel>) -> f64 {
    let insts = body.blocks.values().flat_map(|block| &block.insts);
    insts.map(|&value| instruction_cost(module, body, body.inst(value), model)).sum()
}
