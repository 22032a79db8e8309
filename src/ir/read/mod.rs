//! The reader: the text that LLVM 14 to 22 emit in, a verified [`Module`] out.
//!
//! It descends recursively, with one token of lookahead. Types and constants may nest [`MAX_NESTING`] deep, which
//! bounds every recursion over them in later stages too.

mod attributes;
mod body;
mod calls;
mod constants;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod outline;
mod types;
mod upgrade;
mod verbatim;

use std::borrow::Cow;
use std::str::FromStr;

use logos::{Lexer, Logos};

use self::body::Scope;
use self::constants::TakenAddress;
use self::lexer::Token;
use self::outline::Outline;
use super::keywords::{self, Table};
use super::literal::{is_number, unescape};
use super::{Block, FunctionType, GlobalId, Module, Piece, Type, Value};
use crate::support::arena::{Arena, Map};
use crate::support::diagnostic::{Error, Result, Source, Span};

const MAX_NESTING: u32 = 256;

impl Module {
    /// Reads LLVM's text and verifies it.
    ///
    /// ```
    /// use glair::{Module, Source};
    ///
    /// let source = Source::new("old.ll", "declare i32 @puts(i8*)");
    /// assert_eq!(Module::parse(&source)?.to_string(), "declare i32 @puts(ptr)\n");
    /// # Ok::<(), glair::Error>(())
    /// ```
    pub fn parse(source: &Source) -> Result<Self> {
        let mut parser = Parser::new(source);
        let outline = Outline::new(&source.text);
        parser.announce_globals(&outline.globals)?;
        parser.define_types(&outline.types)?;
        parser.seek(0);
        while parser.token != Token::End {
            parser.entity()?;
        }
        parser.finish()
    }
}

/// A name without its sigil. `%1` and `%"1"` differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u64),
    Text(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    fn new(spelling: &'a str) -> Self {
        match is_number(spelling).then(|| spelling.parse::<u32>()) {
            Some(Ok(number)) => Self::Number(number.into()),
            _ => Self::Text(unescape(spelling)),
        }
    }
}

/// Where a global and its parts start in the text.
#[derive(Default)]
struct Positions {
    name: usize,
    values: Arena<Value, usize>,
    numbered_blocks: Vec<(u64, Block)>,
}

struct Parser<'a> {
    source: &'a Source,
    lexer: Lexer<'a, Token>,
    token: Token,
    /// Where the token before this one ends.
    consumed: usize,
    depth: u32,
    module: Module,
    types: Map<Name<'a>, Type>,
    globals: Map<Name<'a>, GlobalId>,
    /// The number of each global that is defined with an empty name, by where that stands.
    unnamed: Map<usize, u64>,
    implicit_intrinsics: Map<(Name<'a>, FunctionType), GlobalId>,
    positions: Arena<GlobalId, Positions>,
    metadata: metadata::Names<'a>,
    /// The first use of each comdat.
    comdat_uses: Map<String, Span>,
    taken_addresses: Vec<TakenAddress<'a>>,
    /// Reported last, since a syntax error further down can hide a definition from the outline.
    undefined_global: Option<Span>,
    scope: Scope<'a>,
    /// While an instruction is read that will be kept as text: the parts of it that must not be.
    holes: Option<Vec<(Span, Piece)>>,
}

impl<'a> Parser<'a> {
    fn new(source: &'a Source) -> Self {
        Self {
            source,
            lexer: Token::lexer(&source.text),
            token: Token::End,
            consumed: 0,
            depth: 0,
            module: Module::default(),
            types: Map::default(),
            globals: Map::default(),
            unnamed: Map::default(),
            implicit_intrinsics: Map::default(),
            positions: Arena::default(),
            metadata: Default::default(),
            comdat_uses: Map::default(),
            taken_addresses: Vec::new(),
            undefined_global: None,
            scope: Scope::default(),
            holes: None,
        }
    }

    fn finish(mut self) -> Result<Module> {
        let comdats = self.comdat_uses.iter().filter(|(name, _)| !self.module.comdats.contains_key(*name));
        let undefined = self.metadata.undefined().chain(comdats.map(|entry| entry.1)).chain(&self.undefined_global);
        if let Some(span) = undefined.min_by_key(|span| span.start) {
            return Err(self.undefined(span.clone()));
        }
        self.name_taken_blocks()?;
        upgrade::update_intrinsics(&mut self.module);
        self.module.verify().map_err(|(global, fault)| {
            let positions = &self.positions[global];
            let start = fault.value.map_or(positions.name, |value| positions.values[value]);
            let line = self.source.text[start..].split(['\r', '\n', ';']).next().unwrap_or_default();
            self.source.error(start..start + line.trim_end().len(), fault.message)
        })?;
        Ok(self.module)
    }

    fn seek(&mut self, position: usize) {
        self.lexer = Token::lexer(&self.source.text);
        self.lexer.bump(position);
        self.advance();
    }

    /// Moves on, and returns the text of the token that it leaves.
    fn advance(&mut self) -> &'a str {
        let text = self.text();
        self.consumed = self.lexer.span().end;
        self.token = lexer::next(&mut self.lexer);
        text
    }

    fn text(&self) -> &'a str {
        self.lexer.slice()
    }

    fn span(&self) -> Span {
        self.lexer.span()
    }

    fn start(&self) -> usize {
        self.lexer.span().start
    }

    /// The token's text if it is a word, else nothing.
    fn word(&self) -> &'a str {
        if self.token == Token::Word { self.text() } else { "" }
    }

    fn error_since(&self, start: usize, message: impl AsRef<str>) -> Error {
        self.source.error(start..self.consumed.max(start), message)
    }

    fn undefined(&self, span: Span) -> Error {
        self.source.error(span.clone(), format!("`{}` is not defined", &self.source.text[span]))
    }

    fn defined_twice(&self, span: Span) -> Error {
        self.source.error(span.clone(), format!("`{}` is defined twice", self.source.text[span].trim_end_matches(':')))
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.token {
            Token::End => return self.error_since(self.consumed, format!("expected {what}, but the file ends")),
            Token::Invalid if self.text().ends_with('"') => "a string that never ends".into(),
            Token::String => "a string".into(),
            _ => format!("`{:.40}`", self.text().escape_debug().to_string()),
        };
        self.source.error(self.span(), format!("expected {what}, found {found}"))
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(Token::Word)
    }

    fn eat_one_of(&mut self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.eat_word(word))
    }

    fn eat_keyword<T: Copy>(&mut self, table: Table<T>) -> Option<T> {
        keywords::meaning(table, self.word()).inspect(|_| _ = self.advance())
    }

    fn expect(&mut self, token: Token) -> Result<&'a str> {
        if self.token == token { Ok(self.advance()) } else { Err(self.expected(token.description())) }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Reads a name after its sigil.
    fn name(&mut self, token: Token) -> Result<(Name<'a>, Span)> {
        let span = self.span();
        Ok((Name::new(&self.expect(token)?[1..]), span))
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let start = self.start();
        self.expect(Token::Integer)?.parse().map_err(|_| self.error_since(start, "this number is out of range"))
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        Ok(unescape(self.expect(Token::String)?).into_owned())
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Token::OpenParen)?;
        let result = inside(self)?;
        self.expect(Token::CloseParen)?;
        Ok(result)
    }

    /// Reads items with commas between them, and then `close`.
    fn list<T>(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(Token::Comma) {
                return Err(self.expected(&format!("`,` or {}", close.description())));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.source.error(self.span(), format!("this nests more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }
}
