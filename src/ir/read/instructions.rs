//! Instructions other than calls. The reader finds each result's type, and the verifier checks the operands.

use super::Parser;
use super::lexer::Token;
use crate::ir::keywords::{FLAGS, FLOAT_PREDICATES, INT_PREDICATES, ORDERINGS, is_cast};
use crate::ir::{Access, Constant, Flags, Inst, Op, Opcode, Ordering, Signature, Type};
use crate::support::diagnostic::Result;

#[rustfmt::skip]
const ATOMIC_OPERATIONS: &[&str] = &[
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "fmaximum", "fminimum", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat",
];

/// The opcode of what can be an instruction or a constant expression. A comparison's is completed later.
#[rustfmt::skip]
fn operation(word: &str) -> Option<Opcode> {
    use Op::*;
    Some(Opcode::Op(match word {
        "getelementptr" => return Some(Opcode::Gep(Type::Void)),
        "addrspacecast" => return Some(Opcode::AddrSpaceCast),
        "extractvalue" => return Some(Opcode::ExtractValue(Box::default())),
        "insertvalue" => return Some(Opcode::InsertValue(Box::default())),
        "icmp" => Eq, "fcmp" => FTrue, "select" => Select, "freeze" => Freeze,
        "add" => Add, "sub" => Sub, "mul" => Mul, "udiv" => UDiv, "sdiv" => SDiv, "urem" => URem, "srem" => SRem,
        "and" => And, "or" => Or, "xor" => Xor, "shl" => Shl, "lshr" => LShr, "ashr" => AShr,
        "fneg" => FNeg, "fadd" => FAdd, "fsub" => FSub, "fmul" => FMul, "fdiv" => FDiv, "frem" => FRem,
        "trunc" => Trunc, "zext" => ZExt, "sext" => SExt, "fptrunc" => FpTrunc, "fpext" => FpExt,
        "fptosi" => FpToSi, "fptoui" => FpToUi, "sitofp" => SiToFp, "uitofp" => UiToFp,
        "ptrtoint" | "ptrtoaddr" => PtrToInt, "inttoptr" => IntToPtr, "bitcast" => BitCast,
        "extractelement" => ExtractElement, "insertelement" => InsertElement, "shufflevector" => ShuffleVector,
        _ => return None,
    }))
}

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Result<(Type, Inst)> {
        let mut flags = Flags::empty();
        let (ty, opcode) = match self.word() {
            "load" | "store" => self.load_or_store()?,
            "br" | "ret" | "switch" | "indirectbr" | "unreachable" => (Type::Void, self.terminator()?),
            "call" | "tail" | "musttail" | "notail" => return self.call_instruction(),
            "phi" => self.phi(&mut flags)?,
            "alloca" => self.alloca(&mut flags)?,
            "atomicrmw" => self.atomic_rmw()?,
            "cmpxchg" => self.compare_exchange()?,
            "fence" => {
                self.advance();
                (Type::Void, Opcode::Fence(self.atomicity(false)?))
            }
            "va_arg" => {
                self.advance();
                self.operand()?;
                self.expect(Token::Comma)?;
                (self.ty()?, Opcode::VaArg)
            }
            "invoke" | "callbr" => self.call_with_successors(&mut flags)?,
            "landingpad" => self.landing_pad()?,
            "resume" => {
                self.advance();
                self.operand().map(|_| (Type::Void, Opcode::Resume))?
            }
            "catchswitch" | "catchpad" | "cleanuppad" | "catchret" | "cleanupret" => self.carried_instruction()?,
            _ if self.token == Token::DebugRecord => return self.debug_record(),
            _ => {
                let mut opcode;
                (opcode, flags) = self.operation_head()?.ok_or_else(|| self.expected("an instruction"))?;
                let ty = self.operation_tail(&mut opcode, |parser, shared| match shared {
                    Some(ty) => parser.value(ty).map(|()| ty.clone()),
                    None => parser.operand(),
                })?;
                (ty, opcode)
            }
        };
        Ok((ty, self.take_inst(opcode).with_flags(flags)))
    }

    pub(super) fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.eat_keyword(FLAGS)).collect()
    }

    /// Reads an operation's name, flags and predicate, if this is one.
    pub(super) fn operation_head(&mut self) -> Result<Option<(Opcode, Flags)>> {
        let Some(mut opcode) = operation(self.word()) else { return Ok(None) };
        let word = self.advance();
        let mut flags = self.flags();
        flags.set(Flags::ADDRESS_ONLY, word == "ptrtoaddr");
        if matches!(word, "icmp" | "fcmp") {
            let predicate = self.eat_keyword(if word == "icmp" { INT_PREDICATES } else { FLOAT_PREDICATES });
            opcode = Opcode::Op(predicate.ok_or_else(|| self.expected(&format!("a predicate of `{word}`")))?);
        }
        Ok(Some((opcode, flags)))
    }

    /// Reads an operation's operands, completes its opcode, and gives the type of its result. `operand` reads one and
    /// gives its type; it is told the type where an instruction does not repeat it.
    pub(super) fn operation_tail(
        &mut self,
        opcode: &mut Opcode,
        mut operand: impl FnMut(&mut Self, Option<&Type>) -> Result<Type>,
    ) -> Result<Type> {
        if let Opcode::Gep(source) = opcode {
            *source = self.ty()?;
            self.expect(Token::Comma)?;
        }
        let start = self.start();
        let mut first = operand(self, None)?;
        if is_cast(opcode) {
            self.expect_word("to")?;
            return self.ty();
        }
        let mut next = |parser: &mut Self, shared| parser.expect(Token::Comma).and_then(|_| operand(parser, shared));
        match opcode {
            Opcode::Op(Op::FNeg | Op::Freeze) => Ok(first),
            Opcode::Op(Op::ExtractElement) => next(self, None).map(|_| first.scalar().clone()),
            Opcode::Op(op @ (Op::Select | Op::InsertElement | Op::ShuffleVector)) => {
                let (second, third) = (next(self, None)?, next(self, None)?);
                Ok(match op {
                    Op::Select => second,
                    Op::InsertElement => first,
                    _ => third.with_scalar(first.scalar().clone()),
                })
            }
            Opcode::Op(op) => {
                next(self, Some(&first))?;
                Ok(if matches!(op.signature(), Signature::Test(_)) { first.with_scalar(Type::BOOL) } else { first })
            }
            Opcode::InsertValue(path) => {
                next(self, None)?;
                *path = self.indices()?;
                Ok(first)
            }
            Opcode::ExtractValue(path) => {
                *path = self.indices()?;
                first
                    .member_at(path)
                    .cloned()
                    .ok_or_else(|| self.error_since(start, format!("{first} has no such member")))
            }
            _ => {
                while self.more_operands() {
                    if let index @ Type::Vector(_) = operand(self, None)? {
                        first = index.with_scalar(first.scalar().clone());
                    }
                }
                Ok(first)
            }
        }
    }

    fn indices(&mut self) -> Result<Box<[u32]>> {
        self.expect(Token::Comma)?;
        let mut path = vec![self.number()?];
        while self.more_operands() {
            path.push(self.number()?);
        }
        Ok(path.into())
    }

    fn phi(&mut self, flags: &mut Flags) -> Result<(Type, Opcode)> {
        self.advance();
        *flags = self.flags();
        let ty = self.ty()?;
        // A block that nothing jumps to has phis without arguments.
        let mut more = self.token == Token::OpenBracket;
        while more {
            self.expect(Token::OpenBracket)?;
            self.value(&ty)?;
            self.expect(Token::Comma)?;
            self.block()?;
            self.expect(Token::CloseBracket)?;
            more = self.more_operands();
        }
        Ok((ty, Opcode::Phi))
    }

    fn terminator(&mut self) -> Result<Opcode> {
        Ok(match self.advance() {
            "br" if self.word() == "label" => self.label().map(|()| Opcode::Jump)?,
            "br" => {
                self.operand()?;
                self.next_label()?;
                self.next_label()?;
                Opcode::Branch
            }
            "ret" => {
                let ty = self.any_type()?;
                if ty != Type::Void {
                    self.value(&ty)?;
                }
                Opcode::Ret
            }
            "switch" => {
                self.operand()?;
                self.next_label()?;
                self.expect(Token::OpenBracket)?;
                while !self.eat(Token::CloseBracket) {
                    self.operand()?;
                    self.next_label()?;
                }
                Opcode::Switch
            }
            "indirectbr" => {
                self.operand()?;
                self.expect(Token::Comma)?;
                self.label_list()?;
                Opcode::IndirectBr
            }
            _ => Opcode::Unreachable,
        })
    }

    fn next_label(&mut self) -> Result<()> {
        self.expect(Token::Comma)?;
        self.label()
    }

    pub(super) fn label_list(&mut self) -> Result<()> {
        self.expect(Token::OpenBracket)?;
        self.list(Token::CloseBracket, Self::label).map(drop)
    }

    fn alloca(&mut self, flags: &mut Flags) -> Result<(Type, Opcode)> {
        self.advance();
        *flags = self.flags();
        let (ty, mut align, mut space) = (self.ty()?, None, 0);
        while self.more_operands() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(written) = self.address_space()? {
                space = written;
            } else if self.scope.args.is_empty() {
                self.operand()?;
            } else {
                return Err(self.expected("`align` or `addrspace`"));
            }
        }
        if self.scope.args.is_empty() {
            self.push_constant(&Type::Int(32), Constant::Bits(1));
        }
        Ok((Type::Ptr(space), Opcode::Alloca { ty, align }))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.eat_keyword(ORDERINGS).ok_or_else(|| self.expected("an ordering such as `seq_cst`"))
    }

    /// Reads a scope and an ordering.
    fn atomicity(&mut self, volatile: bool) -> Result<Access> {
        let mut scope = None;
        if self.eat_word("syncscope") {
            scope = Some(String::from_utf8_lossy(&self.parenthesized(Self::string)?).into());
        }
        Ok(Access { align: None, volatile, ordering: Some(self.ordering()?), scope })
    }

    /// Reads the `align` at the end of an access, if there is one.
    fn aligned(&mut self, mut access: Access) -> Result<Access> {
        if self.more_operands() {
            self.expect_word("align")?;
            access.align = Some(self.alignment()?);
        }
        Ok(access)
    }

    fn next_operand(&mut self) -> Result<Type> {
        self.expect(Token::Comma)?;
        self.operand()
    }

    fn load_or_store(&mut self) -> Result<(Type, Opcode)> {
        let is_load = self.advance() == "load";
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let ty = if is_load { self.ty()? } else { self.operand()? };
        self.next_operand()?;
        let access = if atomic { self.atomicity(volatile)? } else { Access { volatile, ..Access::default() } };
        let access = self.aligned(access)?;
        Ok(if is_load { (ty, Opcode::Load(access)) } else { (Type::Void, Opcode::Store(access)) })
    }

    fn atomic_rmw(&mut self) -> Result<(Type, Opcode)> {
        self.advance();
        let volatile = self.eat_word("volatile");
        let operation =
            self.eat_one_of(ATOMIC_OPERATIONS).ok_or_else(|| self.expected("an operation such as `add`"))?;
        self.operand()?;
        let (ty, access) = (self.next_operand()?, self.atomicity(volatile)?);
        Ok((ty, Opcode::AtomicRmw(operation, self.aligned(access)?)))
    }

    fn compare_exchange(&mut self) -> Result<(Type, Opcode)> {
        self.advance();
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        self.operand()?;
        let ty = self.next_operand()?;
        self.next_operand()?;
        let (access, failure) = (self.atomicity(volatile)?, self.ordering()?);
        Ok((Type::structure(vec![ty, Type::BOOL]), Opcode::CmpXchg { access: self.aligned(access)?, failure, weak }))
    }
}
