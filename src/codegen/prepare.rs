//! Takes a module and returns a [`Unit`] that legalization can take for a target: the intrinsics that its description
//! defines are written out as operations, and if it is structured then so is the control flow.

use std::borrow::Cow;

use crate::codegen::attributes::Unit;
use crate::ir::{Block, Body, Constant, GlobalId, GlobalKind, Inst, Module, Op, Opcode, Tail, Type, Value};
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;
use crate::target::semantics::{self, Expression, Intrinsic};

pub(crate) fn prepare<'a>(module: &'a Module, target: &'a Target) -> Result<Unit<'a>> {
    let intrinsics = declared(module, target);
    if intrinsics.is_empty() && !target.is_structured {
        return Unit::new(Cow::Borrowed(module), target);
    }
    let mut module = module.clone();
    for global in module.globals.values_mut() {
        let name = global.display_name();
        let GlobalKind::Function(function) = &mut global.kind else { continue };
        if let Some(body) = &mut function.body {
            rewrite_calls(body, &intrinsics, target)
                .map_err(|error| Error::new(format!("in function @{name}: {error}")))?;
        }
    }
    if target.is_structured {
        module.structurize()?;
    }
    Unit::new(Cow::Owned(module), target)
}

fn type_of(scalar: Scalar) -> Type {
    Ty::scalar(scalar).to_type()
}

type Intrinsics<'a> = Map<GlobalId, (String, &'a Intrinsic)>;

fn declared<'a>(module: &Module, target: &'a Target) -> Intrinsics<'a> {
    let declarations =
        module.globals.iter().filter(|(_, global)| global.as_function().is_some_and(|it| it.body.is_none()));
    let known = declarations.filter_map(|(id, global)| {
        let (name, intrinsic) = target.intrinsics.get_key_value(str::from_utf8(&global.name).ok()?)?;
        Some((id, (name.clone(), intrinsic)))
    });
    known.collect()
}

fn rewrite_calls(body: &mut Body, intrinsics: &Intrinsics<'_>, target: &Target) -> Result<()> {
    for block in body.blocks.keys() {
        for value in std::mem::take(&mut body.blocks[block].insts) {
            if let Opcode::Call(site) = &mut body.inst_mut(value).opcode {
                // A jump out of the function would leave its constructs open.
                if target.is_structured && std::mem::replace(&mut site.tail, Tail::Never) == Tail::Must {
                    return Err(Error::new("a structured target cannot make a musttail call"));
                }
                if let Some(Constant::Global(callee)) = body.as_constant(body.inst(value).args[0])
                    && let Some((name, intrinsic)) = intrinsics.get(callee)
                {
                    let args = body.inst(value).args[1..].to_vec();
                    check_types(body, value, &args, name, intrinsic)?;
                    let Some(expression) = &intrinsic.body else { continue };
                    *body.inst_mut(value) = instruction(body, block, expression, &args);
                }
            }
            body.blocks[block].insts.push(value);
        }
    }
    Ok(())
}

fn check_types(body: &Body, call: Value, args: &[Value], name: &str, intrinsic: &Intrinsic) -> Result<()> {
    let result = intrinsic.body.as_ref().map_or(Type::Void, |expression| type_of(expression.scalar));
    let params: Vec<_> = intrinsic.params.iter().map(|&scalar| type_of(scalar)).collect();
    if *body.ty(call) == result && args.iter().map(|&arg| body.ty(arg)).eq(&params) {
        return Ok(());
    }
    let params = params.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    Err(Error::new(format!("the target's intrinsic @{name} has the type {result} ({params})")))
}

/// The instruction that gives an expression's value, after those for its operands, which go into `block`.
fn instruction(body: &mut Body, block: Block, expression: &Expression, args: &[Value]) -> Inst {
    match &expression.value {
        semantics::Value::Op(op, operands) => {
            Inst::new(Opcode::Op(*op), operands.iter().map(|operand| value(body, block, operand, args)))
        }
        _ => Inst::new(Opcode::Op(Op::Freeze), [value(body, block, expression, args)]),
    }
}

fn value(body: &mut Body, block: Block, expression: &Expression, args: &[Value]) -> Value {
    match expression.value {
        semantics::Value::Field(param) => args[param],
        semantics::Value::Number(bits) => body.constant(type_of(expression.scalar), Constant::Bits(bits)),
        semantics::Value::Op(..) => {
            let inst = instruction(body, block, expression, args);
            body.append(block, type_of(expression.scalar), inst)
        }
        _ => unreachable!("an intrinsic names only its parameters"),
    }
}
