//! Instructions.

use std::fmt;

use super::Writer;
use super::names::{Label, Names};
use crate::ir::keywords::{FLAGS, FLOAT_PREDICATES, INT_PREDICATES, ORDERINGS, TAILS, allowed_flags, spelling};
use crate::ir::literal::Quoted;
use crate::ir::{
    Access, Block, CallSite, Clause, Constant, Effect, Flags, Inst, Op, Opcode, Piece, Reg, Signature, Type, Value,
    Verbatim,
};
use crate::support::arena::Key;

impl Opcode {
    /// The keyword that starts the instruction. An operation that LLVM has no instruction for has its own name.
    pub(crate) fn mnemonic(&self) -> &str {
        match self {
            Self::Op(op) if spelling(INT_PREDICATES, *op).is_some() => "icmp",
            Self::Op(op) if spelling(FLOAT_PREDICATES, *op).is_some() => "fcmp",
            Self::Op(op) => op.name(),
            Self::Gep(_) => "getelementptr",
            Self::AddrSpaceCast => "addrspacecast",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::Alloca { .. } => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::CmpXchg { .. } => "cmpxchg",
            Self::Fence(_) => "fence",
            Self::VaArg => "va_arg",
            Self::Call(_) => "call",
            Self::Invoke(_) => "invoke",
            Self::CallBr(_) => "callbr",
            Self::LandingPad { .. } => "landingpad",
            Self::Resume => "resume",
            Self::Phi => "phi",
            Self::Jump | Self::Branch => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Ret => "ret",
            Self::Unreachable => "unreachable",
            Self::Debug(verbatim) | Self::Other(verbatim) => &verbatim.name,
            Self::MachineCall(call) => {
                if call.tail {
                    "tail_call"
                } else {
                    "machine_call"
                }
            }
            Self::CallResult(_) => "call_result",
            Self::ArgumentArea(_) => "argument_area",
            Self::JumpTable => "jump_table",
        }
    }
}

impl Writer<'_> {
    fn value(&mut self, names: &Names<'_>, value: Value) -> fmt::Result {
        match names.body.as_constant(value) {
            Some(constant) => self.constant(names.body.ty(value), constant),
            None => write!(self, "%{}", names.values[value]),
        }
    }

    pub(super) fn operand(&mut self, names: &Names<'_>, value: Value) -> fmt::Result {
        write!(self, "{} ", names.body.ty(value))?;
        self.value(names, value)
    }

    fn operands(&mut self, names: &Names<'_>, values: &[Value]) -> fmt::Result {
        self.separated(values, |writer, &value| writer.operand(names, value))
    }

    fn labels(&mut self, names: &Names<'_>, blocks: &[Block]) -> fmt::Result {
        self.separated(blocks, |writer, &block| write!(writer, "label %{}", names.blocks[block]))
    }

    fn flags(&mut self, mut flags: Flags) {
        for &(word, meaning) in FLAGS {
            if flags.contains(meaning) {
                self.keyword(word);
                flags -= meaning;
            }
        }
    }

    /// The name, flags and predicate of an instruction or an expression.
    pub(super) fn operation_head(&mut self, opcode: &Opcode, flags: Flags, ty: &Type) {
        let flags = flags & allowed_flags(opcode, ty);
        self.out.push_str(if flags.contains(Flags::ADDRESS_ONLY) { "ptrtoaddr" } else { opcode.mnemonic() });
        self.flags(flags);
        if let Opcode::Op(op) = *opcode {
            self.keyword(spelling(INT_PREDICATES, op).or(spelling(FLOAT_PREDICATES, op)));
        }
    }

    pub(super) fn instruction(&mut self, names: &Names<'_>, value: Value) -> fmt::Result {
        let (inst, ty) = (names.body.inst(value), names.body.ty(value));
        if let Some(&pair) = names.pairs.get(&value) {
            self.overflow_test(names, value, pair)?;
        } else {
            if names.values[value] != Label::Missing {
                write!(self, "%{} = ", names.values[value])?;
            }
            match &inst.opcode {
                Opcode::Op(op) if op.intrinsic().is_some() => self.intrinsic_call(names, inst, *op, ty)?,
                Opcode::Call(site) => self.call(names, inst, site)?,
                Opcode::Invoke(site) | Opcode::CallBr(site) => {
                    self.call(names, inst, site)?;
                    let is_invoke = matches!(inst.opcode, Opcode::Invoke(_));
                    write!(
                        self,
                        " to label %{} {}",
                        names.blocks[inst.blocks[0]],
                        if is_invoke { "unwind " } else { "[" }
                    )?;
                    self.labels(names, &inst.blocks[1..])?;
                    self.out.push_str(if is_invoke { "" } else { "]" });
                }
                Opcode::Debug(verbatim) | Opcode::Other(verbatim) => self.verbatim(names, inst, verbatim)?,
                opcode => {
                    self.operation_head(opcode, inst.flags, ty);
                    self.after_head(names, inst, ty)?;
                }
            }
        }
        self.attachments(&inst.metadata, ", ")
    }

    fn after_head(&mut self, names: &Names<'_>, inst: &Inst, ty: &Type) -> fmt::Result {
        match &inst.opcode {
            Opcode::Op(op) if op.effect() == Effect::Ordered => return self.legalized(names, inst, ty),
            Opcode::MachineCall(_) | Opcode::CallResult(_) | Opcode::ArgumentArea(_) => {
                return self.legalized(names, inst, ty);
            }
            Opcode::Op(op) if matches!(op.signature(), Signature::Same(..) | Signature::Test(_)) => {
                write!(self, " {} ", inst.args.first().map_or(ty, |&first| names.body.ty(first)))?;
                return self.separated(&inst.args, |writer, &arg| writer.value(names, arg));
            }
            Opcode::Phi => {
                write!(self, " {ty} ")?;
                return self.separated(inst.args.iter().zip(&inst.blocks), |writer, (&arg, &from)| {
                    writer.out.push_str("[ ");
                    writer.value(names, arg)?;
                    write!(writer, ", %{} ]", names.blocks[from])
                });
            }
            Opcode::LandingPad { is_cleanup, clauses } => {
                write!(self, " {ty}{}", if *is_cleanup { " cleanup" } else { "" })?;
                return clauses.iter().zip(&inst.args).try_for_each(|(&clause, &arg)| {
                    self.out.push_str(if clause == Clause::Catch { " catch " } else { " filter " });
                    self.operand(names, arg)
                });
            }
            Opcode::Load(access)
            | Opcode::Store(access)
            | Opcode::AtomicRmw(_, access)
            | Opcode::CmpXchg { access, .. }
            | Opcode::Fence(access) => return self.access(names, inst, ty, access),
            Opcode::Alloca { ty: element, align } => return self.alloca(names, inst, ty, element, *align),
            _ if inst.is_terminator() => return self.terminator(names, inst),
            Opcode::Gep(source) => write!(self, " {source},")?,
            _ => {}
        }
        self.out.push(' ');
        self.operands(names, &inst.args)?;
        if inst.opcode == Opcode::VaArg { write!(self, ", {ty}") } else { self.operation_end(&inst.opcode, ty) }
    }

    fn alloca(&mut self, names: &Names<'_>, inst: &Inst, ty: &Type, element: &Type, align: Option<u64>) -> fmt::Result {
        write!(self, " {element}")?;
        for &count in &inst.args {
            if (names.body.ty(count), names.body.as_constant(count)) != (&Type::Int(32), Some(&Constant::Bits(1))) {
                self.out.push_str(", ");
                self.operand(names, count)?;
            }
        }
        align.map_or(Ok(()), |bytes| write!(self, ", align {bytes}"))?;
        match ty {
            Type::Ptr(space @ 1..) => write!(self, ", addrspace({space})"),
            _ => Ok(()),
        }
    }

    fn access(&mut self, names: &Names<'_>, inst: &Inst, ty: &Type, access: &Access) -> fmt::Result {
        match inst.opcode {
            Opcode::Load(_) | Opcode::Store(_) => self.keyword(access.ordering.map(|_| "atomic")),
            Opcode::CmpXchg { weak: true, .. } => self.keyword("weak"),
            _ => {}
        }
        self.keyword(access.volatile.then_some("volatile"));
        match inst.opcode {
            Opcode::Load(_) => write!(self, " {ty}, ")?,
            Opcode::AtomicRmw(operation, _) => write!(self, " {operation} ")?,
            Opcode::Fence(_) => {}
            _ => self.out.push(' '),
        }
        self.operands(names, &inst.args)?;
        if let Some(scope) = &access.scope {
            write!(self, " syncscope({})", Quoted(scope.as_bytes()))?;
        }
        self.keyword(access.ordering.and_then(|ordering| spelling(ORDERINGS, ordering)));
        if let Opcode::CmpXchg { failure, .. } = inst.opcode {
            self.keyword(spelling(ORDERINGS, failure));
        }
        access.align.map_or(Ok(()), |bytes| write!(self, ", align {bytes}"))
    }

    fn terminator(&mut self, names: &Names<'_>, inst: &Inst) -> fmt::Result {
        let (args, blocks) = (&inst.args[..], &inst.blocks[..]);
        match inst.opcode {
            Opcode::Unreachable => return Ok(()),
            Opcode::Ret if args.is_empty() => return write!(self, " void"),
            _ => self.out.push(' '),
        }
        match (&inst.opcode, args, blocks) {
            (Opcode::Switch, [value, cases @ ..], [default, targets @ ..]) => {
                self.operand(names, *value)?;
                write!(self, ", label %{} [", names.blocks[*default])?;
                for (&case, &target) in cases.iter().zip(targets) {
                    self.out.push_str("\n    ");
                    self.operand(names, case)?;
                    write!(self, ", label %{}", names.blocks[target])?;
                }
                write!(self, "\n  ]")
            }
            (Opcode::IndirectBr | Opcode::JumpTable, ..) => {
                self.operands(names, args)?;
                self.out.push_str(", [");
                self.labels(names, blocks)?;
                write!(self, "]")
            }
            _ => {
                self.operands(names, args)?;
                self.out.push_str(if args.is_empty() || blocks.is_empty() { "" } else { ", " });
                self.labels(names, blocks)
            }
        }
    }

    /// What only legalized functions have. A register is shown by its number.
    fn legalized(&mut self, names: &Names<'_>, inst: &Inst, ty: &Type) -> fmt::Result {
        write!(self, " {ty} (")?;
        self.operands(names, &inst.args)?;
        self.out.push(')');
        let numbers = |registers: &[Reg]| registers.iter().map(|register| register.index()).collect::<Vec<_>>();
        match &inst.opcode {
            Opcode::MachineCall(call) => {
                write!(self, " in {:?} out {:?}", numbers(&call.args), numbers(&call.results))?;
                self.out.push_str(if inst.blocks.is_empty() { "" } else { " to " });
                self.labels(names, &inst.blocks)
            }
            Opcode::CallResult(index) => write!(self, " {index}"),
            Opcode::ArgumentArea(area) => write!(self, " {}", format!("{area:?}").to_lowercase()),
            _ => Ok(()),
        }
    }

    fn verbatim(&mut self, names: &Names<'_>, inst: &Inst, verbatim: &Verbatim) -> fmt::Result {
        let is_gone = |value| names.values[value] == Label::Missing && names.body.as_constant(value).is_none();
        verbatim.pieces.iter().try_for_each(|piece| match *piece {
            Piece::Text(ref text) => write!(self, "{text}"),
            Piece::Block(index) => write!(self, "%{}", names.blocks[inst.blocks[index as usize]]),
            Piece::Arg(index) => match inst.args[index as usize] {
                arg if matches!(inst.opcode, Opcode::Debug(_)) && is_gone(arg) => write!(self, "poison"),
                arg => self.value(names, arg),
            },
        })
    }

    fn call(&mut self, names: &Names<'_>, inst: &Inst, site: &CallSite) -> fmt::Result {
        let (callee, signature) = (inst.args[0], &site.signature);
        spelling(TAILS, site.tail).map_or(Ok(()), |tail| write!(self, "{tail} "))?;
        self.operation_head(&inst.opcode, inst.flags, &signature.result);
        self.keyword(site.convention.as_deref());
        write!(self, "{}", site.result_attributes)?;
        if let Type::Ptr(space) = *names.body.ty(callee) {
            self.code_address_space(space)?;
        }
        if signature.variadic {
            write!(self, " {signature} ")?
        } else {
            write!(self, " {} ", signature.result)?
        }
        if let Some(asm) = &site.asm {
            self.out.push_str("asm");
            asm.keywords.iter().for_each(|word| self.keyword(&**word));
            write!(self, " {}, {}", Quoted(&asm.text), Quoted(&asm.constraints))?;
        } else {
            self.value(names, callee)?;
        }
        self.out.push('(');
        self.separated(inst.args[1..].iter().zip(&site.arg_attributes), |writer, (&arg, attributes)| {
            write!(writer, "{}{attributes} ", names.body.ty(arg))?;
            writer.value(names, arg)
        })?;
        // A `musttail` call passes its caller's variadic arguments on, and says so.
        if site.tail == crate::ir::Tail::Must && signature.variadic {
            self.out.push_str(if site.arg_attributes.is_empty() { "..." } else { ", ..." });
        }
        write!(self, "){}", site.attributes)?;
        self.bundles(names, site, inst.args.get(1 + site.arg_attributes.len()..).unwrap_or_default())
    }

    fn bundles(&mut self, names: &Names<'_>, site: &CallSite, mut values: &[Value]) -> fmt::Result {
        if site.bundles.is_empty() {
            return Ok(());
        }
        self.out.push_str(" [ ");
        self.separated(&site.bundles, |writer, (tag, count)| {
            write!(writer, "{}(", Quoted(tag.as_bytes()))?;
            writer.operands(names, values.split_off(..*count as usize).unwrap_or_default())?;
            write!(writer, ")")
        })?;
        write!(self, " ]")
    }

    fn overflow_test(&mut self, names: &Names<'_>, value: Value, pair: u32) -> fmt::Result {
        let inst = names.body.inst(value);
        let Opcode::Op(op) = inst.opcode else { unreachable!("only overflow tests are pairs") };
        let ty = Type::structure(vec![names.body.ty(inst.args[0]).clone(), names.body.ty(value).clone()]);
        write!(self, "%{pair} = ")?;
        self.intrinsic_call(names, inst, op, &ty)?;
        write!(self, "\n  %{} = extractvalue {ty} %{pair}, 1", names.values[value])
    }

    fn intrinsic_call(&mut self, names: &Names<'_>, inst: &Inst, op: Op, ty: &Type) -> fmt::Result {
        let mut params: Vec<_> = inst.args.iter().map(|&arg| names.body.ty(arg)).collect();
        let name = op.intrinsic_name(ty, &params);
        self.out.push_str("call");
        self.flags(inst.flags & allowed_flags(&inst.opcode, ty));
        write!(self, " {ty} @{name}(")?;
        self.operands(names, &inst.args)?;
        if op.has_edge_argument() {
            write!(self, ", i1 {}", inst.flags.contains(Flags::EDGE_POISON))?;
            params.push(&Type::BOOL);
        }
        self.intrinsics.entry(name).or_insert_with_key(|name| {
            format!("declare {ty} @{name}({})", params.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        });
        write!(self, ")")
    }
}
