//! Calls and returns, and what attributes promise across them. Frames are on the heap, so recursion costs no stack.

use std::rc::Rc;

use super::datum::member_types;
use super::machine::{Frame, Machine};
use super::memory::Kind;
use super::operations::apply_float_flags;
use super::{Datum, Outcome, float, undefined, unsupported};
use crate::ir::{Attributes, CallSite, Constant, Function, GlobalId, Inst, Opcode, Promises, Tail, Type, Value};
use crate::support::arena::Arena;

const MAX_FRAMES: usize = 1 << 18;
/// How often a library function such as `qsort` may call back into a program that calls it again.
const MAX_ENTRIES: u32 = 64;

/// What a function, a call or a load promises of the values that go in and come out.
#[derive(Default)]
pub(super) struct Contract {
    args: Vec<Promises>,
    result: Promises,
    never_returns: bool,
}

fn number(constant: &Constant) -> num_bigint::BigInt {
    match constant {
        Constant::Wide(bits) => (**bits).clone().into(),
        Constant::Bits(bits) => (*bits).into(),
        _ => unreachable!("a range's bounds are integers"),
    }
}

impl<'a> Machine<'a> {
    /// Runs a function of the module to its end. Memory keeps what earlier calls did to it.
    pub fn call(&mut self, id: GlobalId, args: &[Datum]) -> Outcome {
        let global = &self.module.globals[id];
        let function = global.as_function().filter(|function| function.body.is_some());
        let Some(function) = function.filter(|function| function.signature.params.len() == args.len()) else {
            return unsupported(format!(
                "a call of @{} from outside with {} arguments",
                global.display_name(),
                args.len()
            ));
        };
        if self.entries == MAX_ENTRIES {
            return unsupported(format!("callbacks that nest more than {MAX_ENTRIES} deep"));
        }
        let (depth, args) = (self.frames.len(), function.signature.params.iter().zip(args.iter().cloned()));
        (self.entries, self.stopped_at) = (self.entries + 1, None);
        let result = self.enter(id, function, &args.collect::<Vec<_>>(), &[]).and_then(|()| self.run(depth));
        self.entries -= 1;
        if let (Err(_), None, Some(frame)) = (&result, self.stopped_at, self.frames.last()) {
            self.stopped_at = Some((frame.function, frame.body, frame.current()));
        }
        while self.frames.len() > depth {
            self.leave();
        }
        result
    }

    pub(super) fn call_pointer(&mut self, pointer: &Datum, args: &[Datum]) -> Outcome {
        let (id, function) = self.function_at(pointer)?;
        if !function.signature.params.iter().all(|ty| matches!(ty, Type::Ptr(_))) {
            return undefined(format!("a function of type {} is called back", function.signature));
        }
        self.call(id, args)
    }

    /// Steps until only `depth` frames are left.
    fn run(&mut self, depth: usize) -> Outcome {
        loop {
            if self.frames.len() <= depth {
                return unsupported("a `longjmp` out of a callback");
            }
            let Some(result) = self.step()? else { continue };
            let id = self.frame().function;
            let ty = &self.module.globals[id].as_function().expect("a frame runs a function").signature.result;
            let contract = self.contract(id, None);
            let result = self.keep_returning(&contract, result, ty)?;
            self.leave();
            if self.frames.len() == depth {
                return Ok(result);
            }
            self.finish_call(result)?;
        }
    }

    fn function_at(&mut self, pointer: &Datum) -> Outcome<(GlobalId, &'a Function)> {
        match self.memory.object(pointer.require("the callee")? as u64).map(|object| object.kind) {
            Some(Kind::Function(id)) => Ok((id, self.module.globals[id].as_function().expect("it is a function"))),
            _ => undefined("the callee is no function"),
        }
    }

    pub(super) fn call_instruction(&mut self, inst: &'a Inst, site: &'a CallSite) -> Outcome<()> {
        let (module, frame) = (self.module, self.frame());
        let (body, caller, value) = (frame.body, frame.function, frame.current());
        let (ty, intrinsic) = (body.ty(value), module.intrinsic(body, inst));
        if let Some(asm) = &site.asm {
            let is_barrier = asm.text.is_empty() && *ty == Type::Void;
            return if is_barrier { self.finish_call(Datum::void()) } else { unsupported("inline assembly") };
        }
        if intrinsic == Some("experimental.noalias.scope.decl") {
            return self.finish_call(Datum::void());
        }
        let mut args = self.operands(&inst.args[1..=site.arg_attributes.len()])?;
        for ((ty, arg), promises) in args.iter_mut().zip(&self.contract(caller, Some(value)).args) {
            *arg = apply_float_flags(self.keep(promises, arg.clone(), ty, "an argument")?, ty, inst.flags)?;
        }
        let result = if let Some((op, flags, operands)) = module.as_op(body, inst) {
            self.operation(&Opcode::Op(op), flags, &args[..operands.len()], ty)?
        } else if let Some(name) = intrinsic {
            self.intrinsic(name, &args, site, ty)?
        } else {
            let callee = self.get(inst.args[0])?;
            let (id, function) = self.function_at(&callee)?;
            if function.body.is_none() {
                let result = self.library(&module.globals[id].display_name(), &args, ty)?;
                return self.finish_call(result);
            }
            let signature = &function.signature;
            if !signature.accepts(args.iter().map(|arg| arg.0)) || *ty != signature.result && *ty != Type::Void {
                return undefined(format!("the callee has the type {signature}"));
            }
            self.enter(id, function, &args, &site.arg_attributes)?;
            if site.tail == Tail::Must {
                // The caller's frame goes, so that a loop of such calls runs in constant space.
                let last = self.frames.len() - 1;
                self.frames.swap(last - 1, last);
                self.leave();
            }
            return Ok(());
        };
        self.finish_call(result)
    }

    fn finish_call(&mut self, result: Datum) -> Outcome<()> {
        let frame = self.frame();
        let (body, value) = (frame.body, frame.current());
        let result = apply_float_flags(result, body.ty(value), body.inst(value).flags)?;
        self.keep_result_promises(result, body.ty(value)).map(|result| self.complete(result))
    }

    fn enter(
        &mut self,
        id: GlobalId,
        function: &'a Function,
        args: &[(&Type, Datum)],
        site: &[Attributes],
    ) -> Outcome<()> {
        if self.frames.len() == MAX_FRAMES {
            return unsupported(format!("calls that nest more than {MAX_FRAMES} deep"));
        }
        let (layout, body) = (&self.module.layout, function.body.as_ref().expect("only a definition is entered"));
        let (mut values, mut stack_objects) = (Arena::filled(Datum::Poison, body.values.len()), Vec::new());
        let contract = self.contract(id, None);
        for (index, &param) in body.params.iter().enumerate() {
            let (ty, arg) = &args[index];
            values[param] = self.keep(&contract.args[index], arg.clone(), ty, "an argument")?;
            let attributes = &function.param_attributes[index];
            if let Some(pointee) = attributes.type_of("byval") {
                let (size, align) = (layout.size(pointee), attributes.align().unwrap_or_else(|| layout.align(pointee)));
                let copy = self.memory.allocate(size, align, Kind::Stack)?;
                self.memory.copy(copy, arg.require("a `byval` argument")? as u64, size)?;
                stack_objects.push(copy);
                values[param] = Datum::Bits(copy.into());
            }
        }
        let mut varargs = 0;
        if function.signature.variadic {
            varargs =
                self.lay_out_varargs(&args[body.params.len()..], site.get(body.params.len()..).unwrap_or_default())?;
            stack_objects.push(varargs);
        }
        self.calls += 1;
        let (serial, block) = (self.calls, body.entry());
        self.frames.push(Frame { function: id, body, serial, values, block, index: 0, stack_objects, varargs });
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        let frame = self.frames.pop().expect("there is a frame to leave");
        frame.stack_objects.into_iter().for_each(|object| self.memory.release(object));
    }

    /// The contract of a function, or of one of its instructions.
    fn contract(&mut self, id: GlobalId, value: Option<Value>) -> Rc<Contract> {
        let module = self.module;
        let contract = self.contracts.entry((id, value)).or_insert_with(|| {
            let function = module.globals[id].as_function().expect("only functions have contracts");
            let from_attributes = |args: &[Attributes], types: &[&Type], result, ty, own| Contract {
                args: args.iter().zip(types).map(|(arg, ty)| Promises::default().with_attributes(arg, ty)).collect(),
                result: Promises::default().with_attributes(result, ty),
                never_returns: module.attribute(own, "noreturn").is_some(),
            };
            let Some((body, value)) = function.body.as_ref().zip(value) else {
                let Function { signature, param_attributes, result_attributes, attributes, .. } = function;
                let types: Vec<_> = signature.params.iter().collect();
                return Rc::new(from_attributes(
                    param_attributes,
                    &types,
                    result_attributes,
                    &signature.result,
                    attributes,
                ));
            };
            let (inst, ty) = (body.inst(value), body.ty(value));
            let types: Vec<_> = inst.args[1..].iter().map(|&arg| body.ty(arg)).collect();
            let mut contract = match &inst.opcode {
                Opcode::Call(site) => {
                    from_attributes(&site.arg_attributes, &types, &site.result_attributes, ty, &site.attributes)
                }
                _ => Contract::default(),
            };
            contract.result = contract.result.with_metadata(module, inst, ty);
            Rc::new(contract)
        });
        contract.clone()
    }

    /// Holds the result of the running load or call to what that promises.
    pub(super) fn keep_result_promises(&mut self, result: Datum, ty: &Type) -> Outcome {
        let frame = self.frame();
        let (function, value) = (frame.function, frame.current());
        let contract = self.contract(function, Some(value));
        self.keep_returning(&contract, result, ty)
    }

    fn keep_returning(&mut self, contract: &Contract, result: Datum, ty: &Type) -> Outcome {
        if contract.never_returns {
            return undefined("a `noreturn` function returns");
        }
        self.keep(&contract.result, result, ty, "the result")
    }

    fn keep(&mut self, promises: &Promises, datum: Datum, ty: &Type, role: &str) -> Outcome {
        let (bits, is_pointer) = (datum.low_bits(), matches!(ty, Type::Ptr(_)));
        let is_in = |[start, end]: &[Constant; 2]| {
            let (start, end, value) = (number(start), number(end), datum.choice(false).big());
            if start <= end { start <= value && value < end } else { start <= value || value < end }
        };
        let is_broken = match (&datum, ty) {
            (Datum::Members(members), _) => {
                let members = members.iter().zip(member_types(ty));
                return members.map(|(member, ty)| self.keep(promises, member.clone(), ty, role)).collect();
            }
            (_, Type::Int(_)) => !promises.ranges.iter().all(|ranges| ranges.iter().any(is_in)),
            (_, Type::Float(kind)) => {
                promises.excluded_classes != 0 && float::class(&datum, *kind)? & promises.excluded_classes != 0
            }
            _ => promises.nonnull && bits == 0 || promises.align.is_some_and(|align| bits % u128::from(align) != 0),
        };
        let datum = if is_broken { Datum::Poison } else { datum };
        if promises.noundef && !datum.is_defined() {
            datum.require(&format!("{role}, which is `noundef`,"))?;
        }
        let size = promises.dereferenceable;
        if is_pointer
            && size > 0
            && self.memory.bounds(bits as u64).is_none_or(|bounds| bounds.end - (bits as u64) < size)
        {
            return undefined(format!("{role} is not dereferenceable for {size} bytes"));
        }
        Ok(datum)
    }
}
