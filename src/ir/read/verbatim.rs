//! What is kept as text: metadata, debug records, and instructions that glair only carries along.

use logos::Logos;

use super::Parser;
use super::lexer::{self, Token};
use crate::ir::{Constant, Inst, Opcode, Piece, Type, Verbatim};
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

    /// Moves past a group in parentheses or braces, and notes the globals and metadata that it names.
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
                (Token::MetadataNumber, _) => self.note_metadata_use(),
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

    fn note_metadata_use(&mut self) {
        let (name, span) = (&self.text()[1..], self.span());
        self.metadata_uses.entry(name).or_insert(span);
    }

    /// Moves past a reference to a node, a node written in place, or a string.
    fn skip_node(&mut self) -> Result<()> {
        self.eat_word("distinct");
        match self.token {
            Token::MetadataNumber => self.note_metadata_use(),
            Token::MetadataName | Token::Bang => {
                self.advance();
                if self.token != Token::String {
                    return self.skip_group();
                }
            }
            _ => return Err(self.expected("metadata")),
        }
        self.advance();
        Ok(())
    }

    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let (span, is_named) = (self.span(), self.token == Token::MetadataName);
        let name = &self.advance()[1..];
        self.expect(Token::Equals)?;
        let start = self.start();
        self.skip_node()?;
        let mut text = self.text_between(start, self.consumed);
        // A second list of one name adds to the first.
        if let Some(earlier) = self.module.metadata.get(name) {
            let lists = [&**earlier, &*text].map(|list| Some(list.strip_prefix("!{")?.strip_suffix('}')?.trim()));
            let (true, [Some(first), Some(second)]) = (is_named, lists) else { return Err(self.defined_twice(span)) };
            let comma = if first.is_empty() || second.is_empty() { "" } else { ", " };
            text = format!("!{{{first}{comma}{second}}}").into();
        }
        self.module.metadata.insert(name.into(), text);
        Ok(())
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

    fn skip_attachment(&mut self) -> Result<()> {
        if !self.eat(Token::MetadataName) {
            return Err(self.expected("a metadata attachment such as `!dbg !0`"));
        }
        self.skip_node()
    }

    /// Reads one attachment of a global.
    pub(super) fn attachment(&mut self) -> Result<Box<str>> {
        let start = self.start();
        self.skip_attachment()?;
        Ok(self.text_between(start, self.consumed))
    }

    /// Reads all attachments of an instruction. [`Self::more_operands`] may have taken the comma before them.
    pub(super) fn attachments(&mut self) -> Result<Option<Box<str>>> {
        if !self.eat(Token::Comma) && self.token != Token::MetadataName {
            return Ok(None);
        }
        let start = self.start();
        self.skip_attachment()?;
        while self.eat(Token::Comma) {
            self.skip_attachment()?;
        }
        Ok(Some(self.text_between(start, self.consumed)))
    }

    /// Takes a comma, and says whether something other than an attachment follows it.
    pub(super) fn more_operands(&mut self) -> bool {
        self.eat(Token::Comma) && self.token != Token::MetadataName
    }

    /// Reads an operand of type `metadata`. The values that it wraps become arguments of the instruction.
    pub(super) fn metadata_operand(&mut self) -> Result<()> {
        match self.token {
            Token::MetadataName if self.text() == "!DIArgList" => {
                self.advance();
                self.expect(Token::OpenParen)?;
                self.list(Token::CloseParen, Self::operand).map(drop)
            }
            Token::MetadataName | Token::MetadataNumber | Token::Bang => self.skip_node(),
            _ => self.operand().map(drop),
        }
    }

    /// Reads a call's argument of type `metadata`, and says whether it wraps values.
    pub(super) fn metadata_argument(&mut self, ty: &Type) -> Result<bool> {
        let (start, count) = (self.start(), self.scope.args.len());
        self.metadata_operand()?;
        let wraps_values = self.scope.args.len() > count;
        if !wraps_values && self.holes.is_none() {
            let constant = Constant::Other(self.text_between(start, self.consumed).into());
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
        Ok((result, Box::new(Verbatim { name: name.into(), is_terminator, pieces, invoked: None })))
    }
}
