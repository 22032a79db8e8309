//! The selected nodes that are written as constants, and take no instruction.

use super::build::member;
use super::context::constant_of;
use crate::ir::{Body, Constant, ConstantExpr, Op, Opcode, Type, Value};
use crate::rewrite::node::{Id, Kind, Node, Setting};
use crate::support::arena::Arena;

/// The most fields of a tuple that is written out, and how deep constant expressions may nest.
const MOST_FIELDS: u64 = 16;
const DEPTH: usize = 4;

/// Whether LLVM has a constant for what an operation makes of constants.
pub(super) fn folds_into_constant(setting: &Setting, node: &Node) -> bool {
    match node.kind {
        Kind::Op(Op::Gep | Op::PtrToInt | Op::IntToPtr) => node.ty.lanes == 0,
        Kind::Op(Op::InsertValue) => setting.fields(node.ty) <= MOST_FIELDS,
        _ => false,
    }
}

/// The type that a `getelementptr` with this stride steps over.
pub(super) fn element(stride: u128) -> Type {
    if stride == 1 { Type::Int(8) } else { Type::array(Type::Int(8), stride as u64) }
}

/// The constant of each node that is one.
pub(super) fn literals(body: &mut Body, setting: &Setting, nodes: &Arena<Id, Node>) -> Arena<Id, Option<Value>> {
    let mut literals = Arena::<Id, Option<Value>>::default();
    for node in nodes.values() {
        let literal = match node.kind {
            Kind::Leaf => node.anchor.filter(|&value| body.as_constant(value).is_some()),
            Kind::Constant(_) | Kind::Poison => {
                Some(constant_of(body, &setting.to_type(node.ty), &[node.as_constant()]))
            }
            Kind::Undef => Some(body.constant(setting.to_type(node.ty), Constant::Undef)),
            Kind::Vector => {
                let lanes: Vec<_> = node.args.iter().map(|&lane| nodes[lane].as_constant()).collect();
                Some(constant_of(body, &node.ty.to_type(), &lanes))
            }
            Kind::Op(op) if folds_into_constant(setting, node) => {
                let args = node.args.iter().map(|&arg| literals[arg]).collect::<Option<Vec<_>>>();
                let constant = args.and_then(|args| folded(body, setting, op, node, &args));
                constant.map(|constant| body.constant(setting.to_type(node.ty), constant))
            }
            _ => None,
        };
        literals.push(literal);
    }
    literals
}

fn folded(body: &Body, setting: &Setting, op: Op, node: &Node, args: &[Value]) -> Option<Constant> {
    let typed = |index: usize| Some((body.ty(args[index]).clone(), body.as_constant(args[index])?.clone()));
    let number =
        |index: usize| if let Constant::Bits(bits) = body.as_constant(args[index])? { Some(*bits) } else { None };
    let (ty, first) = typed(0)?;
    if op == Op::InsertValue {
        let field =
            |index: u64| if number(2)? == index.into() { Some(typed(1)?.1) } else { member(&ty, &first, index) };
        return (0..setting.fields(node.ty)).map(field).collect::<Option<_>>().map(Constant::Aggregate);
    }
    let inner =
        |constant: &Constant| if let Constant::Expr(expr) = constant { Some(expr.args[0].1.clone()) } else { None };
    std::iter::successors(Some(first.clone()), inner).nth(DEPTH).is_none().then_some(())?;
    let (opcode, args) = match op {
        Op::Gep => (Opcode::Gep(element(number(1).and(number(2))?)), vec![(ty, first), typed(1)?]),
        _ => (Opcode::Op(op), vec![(ty, first)]),
    };
    Some(Constant::Expr(ConstantExpr { opcode, flags: node.flags, args, in_range: None }.into()))
}
