//! Constants.

use std::sync::Arc;

use super::body::block_name;
use super::lexer::Token;
use super::{Name, Parser};
use crate::ir::literal::{parse_float, parse_integer};
use crate::ir::{Block, Constant, ConstantExpr, GlobalId, GlobalKind, Op, Opcode, Type};
use crate::support::arena::Map;
use crate::support::diagnostic::{Result, Span};

/// A `blockaddress`, whose block may come later in the text.
pub(super) struct TakenAddress<'a> {
    function: GlobalId,
    block: Name<'a>,
    span: Span,
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<(Type, Constant)> {
        let ty = self.ty()?;
        let constant = self.constant(&ty)?;
        Ok((ty, constant))
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Result<Constant> {
        let start = self.start();
        let constant = match (self.token, ty) {
            (Token::Integer, Type::Int(width)) => parse_integer(self.advance(), *width),
            (Token::Float, Type::Float(kind)) => {
                let bits = parse_float(self.advance(), *kind);
                Some(Constant::Bits(bits.ok_or_else(|| self.error_since(start, format!("no {ty} has this value")))?))
            }
            (Token::Global, Type::Ptr(_)) => Some(Constant::Global(self.global_reference()?)),
            (Token::Integer | Token::Float | Token::Global, _) => {
                self.advance();
                None
            }
            (Token::OpenBracket | Token::OpenBrace | Token::Less, _) => self.nested(|parser| parser.aggregate(ty))?,
            (Token::Word, _) => self.nested(|parser| parser.keyword_constant(ty))?,
            (Token::Local, _) => return Err(self.expected("a constant")),
            _ => return Err(self.expected("a value")),
        };
        constant.ok_or_else(|| self.error_since(start, format!("this is not a constant of type {ty}")))
    }

    /// Nothing if the constant cannot have this type.
    fn keyword_constant(&mut self, ty: &Type) -> Result<Option<Constant>> {
        let (word, start) = (self.text(), self.start());
        let constant = match (word, ty) {
            ("true" | "false", _) => (*ty == Type::BOOL).then_some(Constant::Bits((word == "true").into())),
            ("null", _) => matches!(ty, Type::Ptr(_)).then_some(Constant::Bits(0)),
            ("none", _) => ty.is("token").then(|| Constant::Other(word.into())),
            ("undef" | "poison" | "zeroinitializer", _) if ty.is("label") || ty.is("metadata") => None,
            ("undef", _) => Some(Constant::Undef),
            ("poison", _) => Some(Constant::Poison),
            ("zeroinitializer", Type::Int(width)) => parse_integer("0", *width),
            ("zeroinitializer", Type::Float(_) | Type::Ptr(_)) => Some(Constant::Bits(0)),
            ("zeroinitializer", _) => Some(Constant::Zero),
            (_, Type::Int(width)) if word.get(1..3) == Some("0x") => parse_integer(word, *width),
            ("c" | "splat" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth", _) => {
                self.advance();
                return self.compound_constant(word, start, ty);
            }
            _ => return self.expression().map(|(found, constant)| (found == *ty).then_some(constant)),
        };
        self.advance();
        Ok(constant)
    }

    fn compound_constant(&mut self, word: &str, start: usize, ty: &Type) -> Result<Option<Constant>> {
        let (constant, fits) = match word {
            "c" => {
                let bytes = self.string()?;
                let fits = *ty == Type::array(Type::Int(8), bytes.len() as u64);
                (Constant::Bytes(bytes.into()), fits)
            }
            "splat" => {
                let (element, constant) = self.parenthesized(Self::typed_constant)?;
                (Constant::Splat(Arc::new(constant)), matches!(ty, Type::Vector(vector) if vector.element == element))
            }
            "blockaddress" => (self.parenthesized(Self::block_address)?, matches!(ty, Type::Ptr(_))),
            _ => {
                if word == "ptrauth" {
                    self.skip_group()?
                } else {
                    _ = self.global_reference()?
                }
                (Constant::Other(self.text_between(start, self.consumed).into()), matches!(ty, Type::Ptr(_)))
            }
        };
        Ok(fits.then_some(constant))
    }

    fn block_address(&mut self) -> Result<Constant> {
        let function = self.global_reference()?;
        self.expect(Token::Comma)?;
        let (block, span) = self.name(Token::Local)?;
        let constant = Constant::BlockAddress(function, block_name(&block).into());
        self.taken_addresses.push(TakenAddress { function, block, span });
        Ok(constant)
    }

    /// Checks that each block whose address is taken exists, and gives a numbered one its number as a name.
    pub(super) fn name_taken_blocks(&mut self) -> Result<()> {
        let mut tables = Map::<GlobalId, Map<Box<str>, Block>>::default();
        for taken in std::mem::take(&mut self.taken_addresses) {
            let body = match &mut self.module.globals[taken.function].kind {
                GlobalKind::Function(function) => function.body.as_mut(),
                _ => None,
            };
            let Some(body) = body else { return Err(self.undefined(taken.span)) };
            let table = tables.entry(taken.function).or_insert_with(|| {
                let numbered = self.positions[taken.function].numbered_blocks.iter();
                let named = body.blocks.iter().filter_map(|(block, data)| Some((data.name.clone()?, block)));
                named.chain(numbered.map(|&(number, block)| (number.to_string().into(), block))).collect()
            });
            let name = block_name(&taken.block);
            let Some(&block) = table.get(&name) else { return Err(self.undefined(taken.span)) };
            if block == body.entry() {
                return Err(self.source.error(taken.span, "the entry block has no address"));
            }
            body.blocks[block].name = Some(name);
        }
        Ok(())
    }

    fn aggregate(&mut self, ty: &Type) -> Result<Option<Constant>> {
        let start = self.start();
        let is_angled = self.eat(Token::Less);
        let (close, len) = match (is_angled, self.token, ty) {
            (_, Token::OpenBrace, _) => (
                Token::CloseBrace,
                ty.as_struct().filter(|body| body.packed == is_angled).map(|body| body.fields.len()),
            ),
            (false, _, Type::Array(array)) => (Token::CloseBracket, usize::try_from(array.len).ok()),
            (true, _, Type::Vector(vector)) => (Token::Greater, (!vector.scalable).then_some(vector.lanes as usize)),
            _ => (Token::End, None),
        };
        if close != Token::Greater {
            self.advance();
        }
        let Some(len) = len else { return Ok(None) };
        let mut index = 0;
        let members = self.list(close, |parser| {
            let start = parser.start();
            let (found, constant) = parser.typed_constant()?;
            index += 1;
            match ty.member(index - 1) {
                Some(wanted) if *wanted != found => Err(parser.error_since(start, format!("expected {wanted} here"))),
                _ => Ok(constant),
            }
        })?;
        if is_angled && close == Token::CloseBrace {
            self.expect(Token::Greater)?;
        }
        if members.len() != len {
            return Err(self.error_since(start, format!("{ty} has {len} members, and this has {}", members.len())));
        }
        Ok(Some(Constant::Aggregate(members.into())))
    }

    pub(super) fn expression(&mut self) -> Result<(Type, Constant)> {
        let Some((mut opcode, flags)) = self.operation_head()? else { return Err(self.expected("a value")) };
        let range_start = self.start();
        let mut in_range = None;
        if self.eat_word("inrange") {
            self.skip_group()?;
            in_range = Some(self.text_between(range_start, self.consumed));
        }
        self.expect(Token::OpenParen)?;
        let mut args = Vec::new();
        let mut operand = |parser: &mut Self| {
            // Up to LLVM 18 this marked an index. It only allows optimizations, so it can go.
            parser.eat_word("inrange");
            args.push(parser.typed_constant()?);
            Ok(args[args.len() - 1].0.clone())
        };
        let result = self.operation_tail(&mut opcode, |parser, _| operand(parser))?;
        self.expect(Token::CloseParen)?;
        if opcode == Opcode::Op(Op::BitCast) && args[0].0 == result {
            return Ok(args.swap_remove(0));
        }
        let expression = ConstantExpr { opcode, flags, args, in_range };
        self.scope.has_retired_expression |= expression.is_retired();
        Ok((result, Constant::Expr(Arc::new(expression))))
    }
}
