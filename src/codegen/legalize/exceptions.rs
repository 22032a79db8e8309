//! Exceptions under the Itanium ABI. An `invoke` becomes a call that ends its block.
//!
//! Each such call unwinds to a block of its own, which takes the exception and the selector from their registers and
//! passes them to the phis that the `landingpad` becomes.

use std::sync::Arc;

use smallvec::smallvec;

use super::abi::{Call, Passing};
use super::builder::Builder;
use super::call::has_attribute;
use super::function::Lowering;
use super::scalar::{Kind, Scalar, Scalars};
use super::shape::{kinds, unsupported};
use crate::ir::{Block, Clause, Constant, GlobalId, Inst, Landing, MachineCall, Opcode, Type, Value};
use crate::support::diagnostic::{Error, Result};

/// The weights of a call's return and of its unwinding.
const WEIGHTS: [f32; 2] = [1e5, 1.0];

/// Where a call unwinds to.
pub(super) struct Unwind<'a> {
    landing: Arc<Landing>,
    pad: Block,
    /// For the phis that the input has there.
    args: Scalars<'a>,
}

/// The global that a pointer is, through any casts, or `None` inside if it is null.
fn global(constant: &Constant) -> Option<Option<GlobalId>> {
    match constant {
        &Constant::Global(id) => Some(Some(id)),
        Constant::Zero | Constant::Bits(0) => Some(None),
        Constant::Expr(expr) if expr.opcode == Opcode::Op(crate::ir::Op::BitCast) => global(&expr.args[0].1),
        _ => None,
    }
}

impl<'a> Lowering<'a> {
    /// Nothing if the callee cannot unwind.
    pub fn unwind_edge(&self, invoke: &Inst) -> Result<Option<Unwind<'a>>> {
        let (module, source, to) = (self.module, self.source, invoke.blocks[1]);
        let mut insts = source.blocks[to].insts.iter().map(|&value| source.inst(value));
        let pad = insts.find(|inst| !matches!(inst.opcode, Opcode::Phi | Opcode::Debug(_)));
        let Some(Inst { opcode: Opcode::LandingPad { is_cleanup, clauses }, args, .. }) = pad else {
            return Err(unsupported("exception handling with funclets"));
        };
        if has_attribute(module, source, invoke, "nounwind") || module.intrinsic(source, invoke).is_some() {
            return Ok(None);
        }
        if let Some(asm) = invoke.opcode.call_site().and_then(|site| site.asm.as_ref()) {
            let unwinds = asm.keywords.iter().any(|word| &**word == "unwind");
            return if unwinds { Err(unsupported("an invoke of inline assembly that may unwind")) } else { Ok(None) };
        }
        self.note_personality()?;
        let clause = |(&clause, &arg): (&Clause, &Value)| {
            let types = match (clause, source.as_constant(arg), source.ty(arg)) {
                (Clause::Catch, Some(ty), _) => vec![self.type_index(ty)?],
                (_, Some(Constant::Aggregate(types)), _) => {
                    types.iter().map(|ty| self.type_index(ty)).collect::<Result<_>>()?
                }
                (_, _, Type::Array(array)) if array.len == 0 => Vec::new(),
                _ => vec![self.type_index(&Constant::Zero)?],
            };
            Ok((clause, types))
        };
        let clauses = clauses.iter().zip(args).map(clause).collect::<Result<_>>()?;
        let landing = Arc::new(Landing { is_cleanup: *is_cleanup, clauses });
        Ok(Some(Unwind { landing, pad: self.heads[to], args: self.phi_args(to)? }))
    }

    fn note_personality(&self) -> Result<()> {
        let (module, convention) = (self.module, &self.builder.target.convention);
        if convention.int_results.len() < 2 || self.builder.target.is_structured {
            return Err(unsupported("exception handling on this target"));
        }
        let operand = module.globals[self.id].details.operands.iter().find(|operand| operand.0 == "personality");
        let routine = operand.and_then(|operand| global(&operand.2)?);
        let routine = routine.ok_or_else(|| Error::new("a landing pad needs a function as its personality"))?;
        let name = module.globals[routine].display_name();
        if ["_sj0", "_seh0"].iter().any(|end| name.ends_with(end)) {
            return Err(unsupported(format_args!("the personality {name}")));
        }
        self.builder.draft().legal.personality = Some(routine);
        Ok(())
    }

    /// The selector that a landing pad gets if it catches this type.
    pub fn type_index(&self, ty: &Constant) -> Result<u32> {
        let ty = global(ty).ok_or_else(|| unsupported("an exception's type that is neither a global nor null"))?;
        Ok(self.builder.draft().legal.exception_types.insert_full(ty, ()).0 as u32 + 1)
    }

    pub fn landing_pad(&self, ty: &Type) -> Result<Scalars<'a>> {
        let builder = self.builder;
        if !kinds(&builder.members(ty)?).eq([builder.address(), Kind::Int(32)]) {
            return Err(unsupported(format_args!("a landingpad of the type {ty}")));
        }
        let [exception, selector] = [(); 2].map(|()| builder.phi(builder.address()));
        Ok(smallvec![exception, selector.trunc(32)])
    }

    pub fn resume(&self, pad: &[Scalar<'a>]) -> Result<()> {
        let builder = self.builder;
        let exception = pad.first().filter(|first| first.kind == builder.address());
        let exception = *exception.ok_or_else(|| unsupported("a resume of what does not start with a pointer"))?;
        self.check_canary()?;
        let (args, result) = (&[(Passing::scalar(exception.kind), smallvec![exception])], &Passing::void());
        builder.call(&Call { may_unwind: true, ..Call::new(builder.symbol("_Unwind_Resume"), args, result) });
        builder.append(Type::Void, Inst::new(Opcode::Unreachable, []));
        Ok(())
    }
}

impl<'a> Builder<'a> {
    /// Ends the block with a call, and enters the one that it returns to. The unwinder uses the first two result
    /// registers.
    pub fn invoke(&self, mut call: MachineCall, args: Vec<Value>, unwind: &Unwind<'a>) -> Value {
        let mut index = |register| {
            call.results.extend((!call.results.contains(&register)).then_some(register));
            call.results.iter().position(|&own| own == register).expect("it has just been added") as u32
        };
        let indices = [0, 1].map(|nth| index(self.target.convention.int_results[nth]));
        call.landing = Some(unwind.landing.clone());
        let [returned, unwound] = [self.new_block(), self.new_block()];
        let inst = Inst::new(Opcode::MachineCall(Box::new(call)), args).with_blocks([returned, unwound]);
        let inst = self.append(Type::Void, inst);
        self.weigh(Some(WEIGHTS.into()));
        self.draft().legal.cold.push(unwound);
        self.enter(unwound);
        self.pass(unwind.pad, &unwind.args);
        self.pass(
            unwind.pad,
            &indices.map(|index| self.define(self.address(), Inst::new(Opcode::CallResult(index), [inst]))),
        );
        self.jump(unwind.pad);
        self.enter(returned);
        inst
    }
}
