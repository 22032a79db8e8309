//! Call instructions: their attributes, and whether they may leave the function for good.

use smallvec::smallvec;

use super::abi::{Call, Convention, Passing, Role};
use super::builder::Builder;
use super::function::{Lowering, Outcome};
use super::instruction::{MAX_FRAME_BYTES, frame_too_large};
use super::memory::Place;
use super::scalar::{Fill, Kind, Scalar, Scalars};
use super::shape::unsupported;
use crate::codegen::attributes::Objective;
use crate::ir::{
    Attribute, Attributes, Body, CallSite, Constant, Flags, Global, Inst, Module, Op, Opcode, Tail, Type, Value,
};
use crate::support::diagnostic::Result;

/// The attributes that move an argument to where no C function has it.
const FOREIGN_ATTRIBUTES: [&str; 6] = ["inalloca", "preallocated", "nest", "swiftself", "swifterror", "swiftasync"];

impl Builder<'_> {
    /// Which registers a convention keeps, and whether the target has it at all, is up to the description.
    pub fn convention(&self, keyword: Option<&str>, is_variadic: bool) -> Result<Convention> {
        match keyword {
            None => Ok(Convention::C),
            Some("fastcc") => Ok(Convention::Fast),
            Some("tailcc") if is_variadic => Err(unsupported("a variadic function with the calling convention tailcc")),
            Some("tailcc") if !self.target.is_structured => Ok(Convention::Tail),
            Some(name @ ("preserve_mostcc" | "coldcc")) if self.target.describes(name, "") => {
                Ok(Convention::Preserving)
            }
            Some(other) => Err(unsupported(format_args!("the calling convention {other}"))),
        }
    }
}

/// Whether a call, or the function that it names, has this function attribute.
pub(super) fn has_attribute(module: &Module, body: &Body, inst: &Inst, name: &str) -> bool {
    let Some(site) = inst.opcode.call_site() else { return false };
    let callee = module.callee(body, inst).and_then(|global| global.as_function());
    let mut lists = [&site.attributes].into_iter().chain(callee.map(|callee| &callee.attributes));
    lists.any(|attributes| module.attribute(attributes, name).is_some())
}

pub(super) fn returns_twice(module: &Module, body: &Body, inst: &Inst) -> bool {
    has_attribute(module, body, inst, "returns_twice") || module.intrinsic(body, inst) == Some("eh.sjlj.setjmp")
}

impl Builder<'_> {
    /// Refuses a vector that other code, with the same features, would pass in a register that the target lacks.
    pub fn check_vectors(&self, passing: &Passing) -> Result<()> {
        let Some((bytes, reason)) = &self.target.convention.wide_vectors else { return Ok(()) };
        match passing.members.iter().find(|member| member.is_vector && member.bits() > 8 * bytes) {
            Some(wide) => Err(unsupported(format_args!("with {reason}, passing a vector of {} bits", wide.bits()))),
            None => Ok(()),
        }
    }

    pub fn passing<'t>(&self, ty: &Type, lists: impl IntoIterator<Item = &'t Attributes>) -> Result<Passing> {
        let mut passing = Passing {
            members: self.members(ty)?,
            is_array: matches!(ty, Type::Array(_)),
            is_aggregate: matches!(ty, Type::Array(_)) || ty.as_struct().is_some(),
            ..Passing::void()
        };
        for attributes in lists {
            for attribute in &attributes.0 {
                let (Attribute::Plain(name, _) | Attribute::Typed(name, _)) = attribute else { continue };
                match (&**name, attribute) {
                    ("alignstack", Attribute::Plain(_, text)) => {
                        passing.stack_align = text.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(1);
                    }
                    ("zeroext", _) => passing.extension = Fill::Zero,
                    ("signext", _) => passing.extension = Fill::Sign,
                    ("sret" | "byval", _) if !matches!(ty, Type::Ptr(_)) => {
                        return Err(unsupported(format_args!("the attribute {name} on what is no pointer")));
                    }
                    ("sret", _) => passing.role = Role::ResultAddress,
                    ("byval", Attribute::Typed(_, copied)) => {
                        let size = self.layout.size(copied);
                        let align = attributes.align().unwrap_or_else(|| self.layout.align(copied));
                        if size.max(align) > MAX_FRAME_BYTES {
                            return Err(frame_too_large());
                        }
                        passing.role = Role::Copied { size, align };
                    }
                    ("byval", _) => return Err(unsupported("the attribute byval without a type")),
                    (name, _) if FOREIGN_ATTRIBUTES.contains(&name) => {
                        return Err(unsupported(format_args!("the attribute {name}")));
                    }
                    _ => {}
                }
            }
        }
        Ok(passing)
    }
}

impl<'a> Lowering<'a> {
    /// `rest` is what stands between the call and its block's terminator.
    pub fn call(&mut self, value: Value, inst: &Inst, site: &CallSite, rest: &[Value]) -> Result<Outcome<'a>> {
        let (builder, module, source) = (self.builder, self.module, self.source);
        let operands = &inst.args[1..=site.arg_attributes.len()];
        let unwind = if inst.is_terminator() { self.unwind_edge(inst)? } else { None };
        if let Some(asm) = &site.asm {
            return Ok(Outcome::Gives(self.inline_assembly(asm, site, operands, 0)?.remove(0).1));
        }
        let returns_twice = self.survey.returns_twice && returns_twice(module, source, inst);
        if returns_twice {
            self.resumptions.push(builder.begin_loop([]).0);
        }
        let may_leave = matches!(site.tail, Tail::May | Tail::Must) && self.is_returned_at_once(value, rest);
        if let Some(name) = module.intrinsic(source, inst) {
            let may_leave = may_leave && self.allows_tail_calls(Convention::C) && self.result_address.is_none();
            return self.intrinsic(name, value, operands, if may_leave { Tail::May } else { Tail::Never });
        }
        let convention = builder.convention(site.convention.as_deref(), site.signature.variadic)?;
        let is_fast = convention == Convention::Fast;
        if let Some((tag, _)) = site.bundles.first() {
            return Err(unsupported(format_args!("the operand bundle {tag}")));
        }
        if let Some(differs) = self.inline_comparison(value, inst, operands)? {
            return Ok(Outcome::Gives(smallvec![differs.zext(builder.kind(source.ty(value))?.bits())]));
        }
        if let Some(root) = self.inline_root(value, inst, operands)? {
            return Ok(Outcome::Gives(smallvec![root]));
        }

        // A direct call has the attributes of the function's parameters too.
        let declared = module.callee(source, inst).and_then(|global| global.as_function());
        let declared = declared.filter(|function| function.signature == site.signature);
        let argument = |(index, &operand): (usize, &Value)| {
            let lists = declared.and_then(|function| function.param_attributes.get(index)).into_iter();
            Ok((builder.passing(source.ty(operand), lists.chain([&site.arg_attributes[index]]))?, self.get(operand)?))
        };
        let args = operands.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        let lists = declared.map(|function| &function.result_attributes).into_iter().chain([&site.result_attributes]);
        let result = builder.passing(source.ty(value), lists)?.returned_under(convention);
        let callee = self.scalar(inst.args[0])?.zext(builder.word);
        if !(is_fast && module.callee(source, inst).is_some_and(Global::is_private)) {
            args.iter().map(|arg| &arg.0).chain([&result]).try_for_each(|passing| builder.check_vectors(passing))?;
        }

        let tail = match site.tail {
            Tail::Must if self.function.signature.variadic => {
                return Err(unsupported("a musttail call that forwards variadic arguments"));
            }
            Tail::Must if !is_fast && args.iter().any(|arg| builder.has_member_in_memory(&arg.0)) => {
                return Err(unsupported("a musttail call with an integer or a vector that is passed in memory"));
            }
            Tail::Must if (convention == Convention::Tail) != (self.convention == Convention::Tail) => {
                return Err(unsupported("a musttail call between tailcc and another convention"));
            }
            Tail::Must if self.convention == Convention::Preserving => {
                return Err(unsupported("a musttail call in a function that keeps more registers than C's do"));
            }
            Tail::Must if may_leave => Tail::Must,
            Tail::May if may_leave && [convention, self.convention] == [Convention::Tail; 2] => {
                let copies = args.iter().any(|arg| builder.needs_callers_frame(&arg.0));
                if copies || !self.returns_alike(&args, &result) {
                    return Err(unsupported("a tail call under tailcc that needs its caller's frame"));
                }
                Tail::Must
            }
            Tail::Must => return Err(unsupported("a musttail call whose result is not returned at once")),
            Tail::May if may_leave && self.allows_tail_calls(convention) && self.returns_alike(&args, &result) => {
                Tail::May
            }
            _ => Tail::Never,
        };
        if ["cold", "noreturn"].iter().any(|name| has_attribute(module, source, inst, name)) {
            let block = builder.block();
            builder.draft().legal.cold.extend([self.heads[self.block], block]);
        }
        // An exception that a call throws leaves the frame without a `ret`.
        let has = |name| has_attribute(module, source, inst, name);
        if self.canary.is_some() && (tail == Tail::Must || has("noreturn") && !has("nounwind") && unwind.is_none()) {
            self.check_canary()?;
        }
        let named = site.signature.variadic.then_some(site.signature.params.len());
        let (result_address, copies) = (self.result_address, &self.copies[..]);
        let (may_unwind, unwind) = (!has("nounwind"), unwind.as_ref());
        let call = Call::new(callee, &args, &result);
        let call = Call { named, convention, returns_twice, may_unwind, unwind, tail, result_address, copies, ..call };
        Ok(builder.call(&call).map_or(Outcome::Left, Outcome::Gives))
    }

    fn allows_tail_calls(&self, callee: Convention) -> bool {
        let builder = self.builder;
        !(callee == Convention::Tail
            || matches!(self.convention, Convention::Tail | Convention::Preserving)
            || self.survey.returns_twice
            || builder.settings.avoids_tail_calls
            || builder.realigns_stack()
            || self.canary.is_some())
    }

    /// Whether a callee leaves in the result registers what this function's caller expects there.
    fn returns_alike(&self, args: &[(Passing, Scalars<'a>)], result: &Passing) -> bool {
        if ![result, &self.result].iter().all(|result| self.builder.is_returned_in_registers(result)) {
            return *result == self.result;
        }
        let passed = args.iter().find(|arg| arg.0.role == Role::ResultAddress).map(|arg| arg.1[0].value());
        self.result_address.is_none_or(|own| passed == Some(own.value()))
            && [Fill::Any, result.extension].contains(&self.result.extension)
    }

    /// Whether nothing happens after this call but the return of its result, or of none.
    fn is_returned_at_once(&self, call: Value, rest: &[Value]) -> bool {
        let source = self.source;
        // IR with typed pointers casts a result before it returns it.
        let is_pointer_cast = |value: Value| {
            source.as_inst(value).is_some_and(|inst| inst.opcode == Opcode::Op(Op::BitCast))
                && matches!(source.ty(value), Type::Ptr(_))
        };
        let is_idle = |&value: &Value| {
            let inst = source.inst(value);
            matches!(inst.opcode, Opcode::Debug(_) | Opcode::Phi)
                || is_pointer_cast(value)
                || matches!(self.module.intrinsic(source, inst), Some("lifetime.end" | "assume"))
        };
        let mut exit = self.block;
        if !rest.iter().all(is_idle) {
            return false;
        }
        if let Inst { opcode: Opcode::Jump, blocks, .. } = source.inst(source.terminator(exit)) {
            exit = blocks[0];
        }
        let (&last, before) = source.blocks[exit].insts.split_last().expect("a block ends in a terminator");
        let ret = source.inst(last);
        if !matches!(ret.opcode, Opcode::Ret) || (exit != self.block && !before.iter().all(is_idle)) {
            return false;
        }
        ret.args.iter().all(|&returned| {
            let passed = self.survey.incoming[self.block].iter().find(|entry| entry.0 == returned);
            let returned = passed.map_or(returned, |entry| entry.1);
            returned == call || (is_pointer_cast(returned) && source.inst(returned).args[0] == call)
        })
    }

    /// The library's `sqrt` only has to be called for a negative number, to set `errno`.
    fn inline_root(&self, value: Value, inst: &Inst, operands: &[Value]) -> Result<Option<Scalar<'a>>> {
        let (builder, module, source) = (self.builder, self.module, self.source);
        let (Some(callee), &[operand], Opcode::Call(site)) = (module.callee(source, inst), operands, &inst.opcode)
        else {
            return Ok(None);
        };
        let (name, kind) = match &callee.name[..] {
            b"sqrt" => ("sqrt", Kind::DOUBLE),
            b"sqrtf" => ("sqrtf", Kind::FLOAT),
            _ => return Ok(None),
        };
        let is_the_librarys = callee.as_function().is_some_and(|function| function.body.is_none())
            && [value, operand].iter().all(|&it| *source.ty(it) == builder.part_type(kind))
            && site.convention.is_none()
            && site.tail != Tail::Must
            && !["nobuiltin", "strictfp"].iter().any(|name| has_attribute(module, source, inst, name));
        if !is_the_librarys
            || builder.settings.objective != Objective::Speed
            || !builder.is_native(kind)
            || !builder.selects(Op::Sqrt, kind, kind)
        {
            return Ok(None);
        }
        let (x, [negative, done]) = (self.scalar(operand)?.freeze(), [(); 2].map(|()| builder.new_block()));
        builder.pass(done, &[builder.emit(Op::Sqrt, Flags::empty(), kind, &[x])]);
        let is_negative = builder.emit(Op::FOLt, Flags::empty(), Kind::BOOL, &[x, builder.zero(kind)]);
        builder.branch(is_negative, [negative, done], Some([1.0, 2000.0]));
        builder.enter(negative);
        builder.pass(done, &[builder.call_library(name, kind, &[x])]);
        builder.jump(done);
        builder.enter(done);
        Ok(Some(builder.phi(kind)))
    }

    /// For a small `memcmp` or `bcmp` of which only equality matters, whether the bytes differ.
    fn inline_comparison(&self, value: Value, inst: &Inst, operands: &[Value]) -> Result<Option<Scalar<'a>>> {
        let (module, source) = (self.module, self.source);
        let (Some(callee), &[a, b, size]) = (module.callee(source, inst), operands) else { return Ok(None) };
        let only_equality = match &callee.name[..] {
            b"bcmp" => true,
            b"memcmp" => self.survey.zero_tests.get(&value) == Some(&self.survey.uses[value]),
            _ => false,
        };
        let Some(&Constant::Bits(size)) = source.as_constant(size).filter(|_| only_equality) else { return Ok(None) };
        let is_the_librarys = callee.as_function().is_some_and(|function| function.body.is_none())
            && [a, b].iter().all(|&pointer| *source.ty(pointer) == Type::PTR)
            && *source.ty(value) == Type::Int(32)
            && !has_attribute(module, source, inst, "nobuiltin");
        if !is_the_librarys {
            return Ok(None);
        }
        let [a, b] = [self.scalar(a)?, self.scalar(b)?].map(|address| Place::new(address, 1, false));
        Ok(self.builder.differ(a, b, size as u64))
    }
}
