//! What is kept as text: summaries, debug records, and instructions that glair only carries along.

use logos::Logos;

use super::Parser;
use super::lexer::{self, Token};
use crate::ir::{Constant, Field, Inst, Opcode, Piece, Type, Verbatim};
use crate::support::diagnostic::Result;

impl Parser<'_> {
    /// The text of a range on one line, without comments.
    pub(super) fn text_between(&self, start: usize, end: usize) -> Box<str> {
        let text = &self.source.text[start..end];
        if !text.bytes().any(|byte| byte < b' ') {
            return text.into();
        }
        let (mut lexer, mut line, mut last) = (Token::lexer(text), String::new(), 0);
        loop {
            let token = lexer::next(&mut lexer);
            if lexer.span().start > last {
                line.push(' ');
            }
            if token == Token::End {
                return line.into();
            }
            line.push_str(lexer.slice());
            last = lexer.span().end;
        }
    }

    /// Moves past a group in parentheses or braces, and notes the globals that it names.
    pub(super) fn skip_group(&mut self) -> Result<()> {
        let mut closers = smallvec::SmallVec::<[Token; 16]>::new();
        loop {
            match (self.token, closers.last()) {
                (Token::OpenParen, _) => closers.push(Token::CloseParen),
                (Token::OpenBrace, _) => closers.push(Token::CloseBrace),
                (_, None) => return Err(self.expected("`(`")),
                (token, Some(&close)) if token == close => _ = closers.pop(),
                (Token::CloseParen | Token::CloseBrace | Token::Equals | Token::Invalid | Token::End, Some(close)) => {
                    return Err(self.expected(close.description()));
                }
                (Token::Global, _) => {
                    self.global_reference()?;
                    continue;
                }
                _ => {}
            }
            self.advance();
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    pub(super) fn summary_entry(&mut self) -> Result<()> {
        let start = self.start();
        self.advance();
        self.expect(Token::Equals)?;
        self.expect(Token::Label)?;
        if !self.eat(Token::Integer) {
            self.skip_group()?;
        }
        self.module.summary.push(self.text_between(start, self.consumed));
        Ok(())
    }

    /// Takes a comma, and says whether something other than an attachment follows it.
    pub(super) fn more_operands(&mut self) -> bool {
        self.eat(Token::Comma) && self.token != Token::MetadataName
    }

    /// Reads an operand of type `metadata`. The values that it wraps become arguments of the instruction. If it wraps
    /// none, it is returned.
    fn metadata_operand(&mut self) -> Result<Option<Field>> {
        match self.token {
            Token::MetadataName if self.text() == "!DIArgList" => {
                self.advance();
                self.expect(Token::OpenParen)?;
                self.list(Token::CloseParen, Self::operand).map(|_| None)
            }
            Token::MetadataName | Token::MetadataNumber | Token::Bang => self.tuple_field().map(Some),
            _ => self.operand().map(|_| None),
        }
    }

    /// Reads a call's argument of type `metadata`, and says whether it wraps values.
    pub(super) fn metadata_argument(&mut self, ty: &Type) -> Result<bool> {
        let (start, count) = (self.start(), self.scope.args.len());
        let node = self.metadata_operand()?.and_then(|field| field.node());
        let wraps_values = self.scope.args.len() > count;
        if !wraps_values && self.holes.is_none() {
            let spelled = || Constant::Other(self.text_between(start, self.consumed).into());
            let constant = node.map_or_else(spelled, Constant::Metadata);
            self.push_constant(ty, constant);
        }
        Ok(wraps_values)
    }

    pub(super) fn debug_record(&mut self) -> Result<(Type, Inst)> {
        let name = self.text();
        let (_, verbatim) = self.verbatim(name, false, |parser| {
            parser.advance();
            parser.expect(Token::OpenParen)?;
            parser.list(Token::CloseParen, Self::metadata_operand)
        })?;
        Ok((Type::Void, self.take_inst(Opcode::Debug(verbatim))))
    }

    /// Notes that what was read since `start` is to be written as `piece`, if the instruction is being kept as text.
    pub(super) fn hole(&mut self, start: usize, piece: impl FnOnce() -> Piece) {
        if let Some(holes) = &mut self.holes {
            holes.truncate(holes.partition_point(|hole| hole.0.start < start));
            holes.push((start..self.consumed, piece()));
        }
    }

    /// Keeps what `read` reads as text, with holes for its values and blocks.
    pub(super) fn verbatim<T>(
        &mut self,
        name: &str,
        is_terminator: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Box<Verbatim>)> {
        let mut at = self.start();
        self.holes = Some(Vec::new());
        let result = read(self)?;
        let (mut pieces, mut text) = (Vec::new(), String::new());
        for (span, piece) in self.holes.take().unwrap_or_default() {
            text.push_str(&self.text_between(at, span.start));
            match piece {
                Piece::Text(replacement) => text.push_str(&replacement),
                piece => pieces.extend([Piece::Text(std::mem::take(&mut text).into()), piece]),
            }
            at = span.end;
        }
        text.push_str(&self.text_between(at, self.consumed));
        pieces.push(Piece::Text(text.into()));
        Ok((result, Box::new(Verbatim { name: name.into(), is_terminator, pieces })))
    }
}
