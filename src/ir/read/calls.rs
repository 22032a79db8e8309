//! Calls, and the instructions for exceptions. Those for funclets are kept as text.

use std::sync::Arc;

use super::lexer::Token;
use super::{Name, Parser};
use crate::ir::keywords::TAILS;
use crate::ir::{CallSite, Clause, Constant, Flags, FunctionType, InlineAsm, Inst, Opcode, Tail, Type};
use crate::support::diagnostic::Result;

struct Call {
    site: CallSite,
    flags: Flags,
    /// An argument is metadata around a value, which only text can hold.
    wraps_values: bool,
    is_debug: bool,
}

impl Parser<'_> {
    pub(super) fn call_instruction(&mut self) -> Result<(Type, Inst)> {
        let start = self.start();
        let read = |parser: &mut Self| {
            let tail = parser.eat_keyword(TAILS).unwrap_or_default();
            parser.expect_word("call")?;
            parser.call(tail)
        };
        let call = read(self)?;
        let ty = call.site.signature.result.clone();
        if !call.wraps_values && !call.is_debug {
            return Ok((ty, self.take_inst(Opcode::Call(Box::new(call.site))).with_flags(call.flags)));
        }
        self.scope.args.clear();
        self.seek(start);
        let (_, text) = self.verbatim("call", false, read)?;
        let opcode = if call.is_debug && ty == Type::Void { Opcode::Debug(text) } else { Opcode::Other(text) };
        Ok((ty, self.take_inst(opcode)))
    }

    /// What follows `call`, `invoke` or `callbr`, up to its successors.
    fn call(&mut self, tail: Tail) -> Result<Call> {
        let (flags, convention, result_attributes) = (self.flags(), self.convention()?, self.attributes()?);
        let pointer = Type::Ptr(self.address_space()?.unwrap_or(self.module.layout.program_space));
        let written = self.any_type()?;
        let callee = self.span();
        let intrinsic = (self.token == Token::Global).then(|| Name::new(&self.text()[1..]));
        let intrinsic = intrinsic.filter(|name| matches!(name, Name::Text(text) if text.starts_with(b"llvm.")));
        let is_debug = matches!(&intrinsic, Some(Name::Text(text)) if text.starts_with(b"llvm.dbg."));
        let undeclared = intrinsic.filter(|name| !self.globals.contains_key(name));
        let asm = self.callee(&pointer, undeclared.is_some(), is_debug)?;

        let (start, mut wraps_values) = (self.start(), false);
        let (args, _) = self.parameter_list(|parser| {
            let (ty, attributes) = (parser.ty()?, parser.attributes()?);
            if ty.is("metadata") {
                wraps_values |= parser.metadata_argument(&ty)?
            } else {
                parser.value(&ty)?
            }
            Ok((ty, attributes))
        })?;
        let (types, arg_attributes): (Vec<_>, _) = args.into_iter().unzip();
        let signature = match written {
            Type::Function(signature) if signature.accepts(types.iter()) => Arc::unwrap_or_clone(signature),
            Type::Function(_) => return Err(self.error_since(start, format!("these arguments do not fit {written}"))),
            result => FunctionType { result, params: types, variadic: false },
        };
        if let Some(name) = undeclared.filter(|_| self.holes.is_none()) {
            let id = self.implicit_intrinsic(name, &signature, callee.start);
            self.scope.args[0] = self.scope.body.constant(pointer, Constant::Global(id));
        }
        let (attributes, bundles) = (self.attributes()?, self.bundles()?);
        let site =
            CallSite { signature, tail, convention, result_attributes, arg_attributes, attributes, bundles, asm };
        Ok(Call { site, flags, wraps_values, is_debug })
    }

    /// Inline assembly and an undeclared intrinsic get a placeholder, or stay in the text that is being kept.
    fn callee(&mut self, pointer: &Type, is_undeclared: bool, is_debug: bool) -> Result<Option<InlineAsm>> {
        let mut asm = None;
        if self.eat_word("asm") {
            let keyword = || self.eat_one_of(&["sideeffect", "alignstack", "inteldialect", "unwind"]).map(Box::from);
            let (keywords, text) = (std::iter::from_fn(keyword).collect(), self.string()?);
            self.expect(Token::Comma)?;
            asm = Some(InlineAsm { keywords, text, constraints: self.string()? });
        } else if is_undeclared || is_debug {
            self.advance();
        } else {
            return self.value(pointer).map(|()| None);
        }
        if self.holes.is_none() {
            self.push_constant(pointer, Constant::Other("asm".into()));
        }
        Ok(asm)
    }

    fn bundles(&mut self) -> Result<Vec<(Box<str>, u32)>> {
        if !self.eat(Token::OpenBracket) {
            return Ok(Vec::new());
        }
        self.list(Token::CloseBracket, |parser| {
            let tag = String::from_utf8_lossy(&parser.string()?).into();
            let before = parser.scope.args.len();
            parser.expect(Token::OpenParen)?;
            parser.list(Token::CloseParen, Self::argument)?;
            Ok((tag, (parser.scope.args.len() - before) as u32))
        })
    }

    /// An operand that may be metadata.
    fn argument(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let start = self.start();
        if !ty.is("metadata") {
            self.value(&ty)
        } else if self.metadata_argument(&ty)? && self.holes.is_none() {
            Err(self.error_since(start, "metadata in an operand bundle cannot wrap a value"))
        } else {
            Ok(())
        }
    }

    /// Reads an `invoke` or a `callbr`.
    pub(super) fn call_with_successors(&mut self, flags: &mut Flags) -> Result<(Type, Opcode)> {
        let (start, is_invoke) = (self.start(), self.advance() == "invoke");
        let call = self.call(Tail::Unmarked)?;
        if call.wraps_values || call.is_debug {
            return Err(self.error_since(start, "only a `call` can take metadata that wraps a value"));
        }
        self.expect_word("to")?;
        self.label()?;
        let (ty, site) = (call.site.signature.result.clone(), Box::new(call.site));
        *flags = call.flags;
        if is_invoke {
            self.expect_word("unwind")?;
            self.label().map(|()| (ty, Opcode::Invoke(site)))
        } else {
            self.label_list().map(|_| (ty, Opcode::CallBr(site)))
        }
    }

    pub(super) fn landing_pad(&mut self) -> Result<(Type, Opcode)> {
        self.advance();
        let (ty, is_cleanup, mut clauses) = (self.ty()?, self.eat_word("cleanup"), Vec::new());
        while let Some(word) = self.eat_one_of(&["catch", "filter"]) {
            clauses.push(if word == "catch" { Clause::Catch } else { Clause::Filter });
            self.operand()?;
        }
        Ok((ty, Opcode::LandingPad { is_cleanup, clauses: clauses.into() }))
    }

    pub(super) fn carried_instruction(&mut self) -> Result<(Type, Opcode)> {
        let name = self.text();
        let (ty, text) = self.verbatim(name, !name.ends_with("pad"), |parser| {
            parser.advance();
            parser.funclet_instruction(name)
        })?;
        Ok((ty, Opcode::Other(text)))
    }

    fn funclet_instruction(&mut self, name: &str) -> Result<Type> {
        let (token, returns) = (Type::Other(Arc::new("token".into())), name.ends_with("ret"));
        self.expect_word(if returns { "from" } else { "within" })?;
        self.value(&token)?;
        match name {
            "catchpad" | "cleanuppad" => {
                self.expect(Token::OpenBracket)?;
                self.list(Token::CloseBracket, Self::argument)?;
            }
            "catchret" => {
                self.expect_word("to")?;
                self.label()?;
            }
            _ => {
                if name == "catchswitch" {
                    self.label_list()?;
                }
                self.expect_word("unwind")?;
                if self.eat_word("to") { self.expect_word("caller")? } else { self.label()? }
            }
        }
        Ok(if returns { Type::Void } else { token })
    }
}
