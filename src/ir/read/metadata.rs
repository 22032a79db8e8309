//! Metadata nodes, their definitions and their attachments.

use std::borrow::Cow;
use std::sync::Arc;

use super::Parser;
use super::lexer::{self, Token};
use crate::ir::{Attachment, Attachments, Field, Label, MetadataId, MetadataNode};
use crate::support::arena::Map;
use crate::support::diagnostic::{Result, Span};

/// The kinds that most attachments have, which therefore take no memory of their own.
const COMMON_KINDS: [&str; 8] = ["dbg", "tbaa", "noalias", "alias.scope", "noundef", "nonnull", "range", "prof"];

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Each number's node, and its first use for as long as it has no definition.
    numbered: Map<u32, (MetadataId, Option<Span>)>,
    /// One copy of each name of a record or a field, and of each word.
    words: Map<&'a str, Arc<str>>,
}

impl Names<'_> {
    pub fn undefined(&self) -> impl Iterator<Item = &Span> {
        self.numbered.values().filter_map(|(_, first_use)| first_use.as_ref())
    }
}

impl<'a> Parser<'a> {
    fn interned(&mut self, word: &'a str) -> Arc<str> {
        self.metadata.words.entry(word).or_insert_with(|| word.into()).clone()
    }

    /// Reads `!7`.
    fn numbered_node(&mut self) -> Result<&mut (MetadataId, Option<Span>)> {
        let span = self.span();
        let number =
            self.advance()[1..].parse().map_err(|_| self.error_since(span.start, "this number is out of range"))?;
        let empty = MetadataNode { label: Label::Number(number), ..MetadataNode::default() };
        Ok(self.metadata.numbered.entry(number).or_insert_with(|| (self.module.metadata.nodes.push(empty), Some(span))))
    }

    /// Reads a node's number, or a node that is written in place.
    pub(super) fn node(&mut self) -> Result<MetadataId> {
        if self.token == Token::MetadataNumber {
            return Ok(self.numbered_node()?.0);
        }
        let node = self.nested(Self::node_contents)?;
        Ok(self.module.metadata.nodes.push(node))
    }

    fn node_contents(&mut self) -> Result<MetadataNode> {
        let is_distinct = self.eat_word("distinct");
        let (kind, mut fields) = if self.token == Token::MetadataName {
            let kind = &self.advance()[1..];
            self.expect(Token::OpenParen)?;
            (Some(self.interned(kind)), self.list(Token::CloseParen, Self::record_field)?)
        } else if self.eat(Token::Bang) {
            self.expect(Token::OpenBrace)?;
            (None, self.list(Token::CloseBrace, |parser| Ok((None, parser.tuple_field()?)))?)
        } else {
            return Err(self.expected("metadata"));
        };
        fields.shrink_to_fit();
        Ok(MetadataNode { label: Label::InPlace, is_distinct, kind, fields })
    }

    fn token_after(&self) -> Token {
        lexer::next(&mut self.lexer.clone())
    }

    pub(super) fn tuple_field(&mut self) -> Result<Field> {
        Ok(match self.token {
            Token::Bang if self.token_after() == Token::String => {
                self.advance();
                Field::String(self.string()?.into())
            }
            Token::Bang | Token::MetadataName | Token::MetadataNumber => Field::Node(self.node()?),
            _ if self.word() == "distinct" => Field::Node(self.node()?),
            _ if self.word() == "null" => {
                self.advance();
                Field::Null
            }
            _ => Field::Value(Box::new(self.typed_constant()?)),
        })
    }

    fn record_field(&mut self) -> Result<(Option<Arc<str>>, Field)> {
        let name = (self.token == Token::Label).then(|| self.advance().trim_end_matches(':'));
        let name = name.map(|name| self.interned(name));
        // A type has a value after it.
        let is_bare = || matches!(self.token_after(), Token::Comma | Token::CloseParen | Token::Bar);
        let field = match self.token {
            Token::String => Field::Text(self.string()?.into()),
            Token::Integer => self.words()?,
            Token::Word if self.text() != "null" && is_bare() => self.words()?,
            Token::OpenBrace if name.as_deref() == Some("operands") => {
                self.advance();
                Field::List(self.list(Token::CloseBrace, Self::tuple_field)?.into())
            }
            _ => self.tuple_field()?,
        };
        Ok((name, field))
    }

    /// Reads a word or a number, or several with `|` between them.
    fn words(&mut self) -> Result<Field> {
        let start = self.start();
        let first = self.advance();
        if self.token != Token::Bar {
            return Ok(first.parse().map_or_else(|_| Field::Word(self.interned(first)), Field::Number));
        }
        while self.eat(Token::Bar) {
            if !self.eat(Token::Integer) {
                self.expect(Token::Word)?;
            }
        }
        Ok(Field::Word(self.text_between(start, self.consumed).into()))
    }

    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        if self.token == Token::MetadataName {
            return self.named_list();
        }
        let span = self.span();
        let (id, first_use) = self.numbered_node()?;
        let (id, is_new) = (*id, first_use.take().is_some());
        if !is_new {
            return Err(self.defined_twice(span));
        }
        self.expect(Token::Equals)?;
        let (node, metadata) = (self.node_contents()?, &mut self.module.metadata);
        metadata.nodes[id] = MetadataNode { label: metadata[id].label.clone(), ..node };
        metadata.definitions.push(id);
        Ok(())
    }

    /// A second list of one name adds to the first.
    fn named_list(&mut self) -> Result<()> {
        let name: Arc<str> = self.advance()[1..].into();
        self.expect(Token::Equals)?;
        if self.token != Token::Bang {
            return Err(self.expected("a list such as `!{!0, !1}`"));
        }
        let (members, metadata) = (self.node_contents()?.fields, &mut self.module.metadata);
        let id = *metadata.named.entry(name.clone()).or_insert_with(|| {
            let id = metadata.nodes.push(MetadataNode { label: Label::Name(name), ..MetadataNode::default() });
            metadata.definitions.push(id);
            id
        });
        metadata.nodes[id].fields.extend(members);
        Ok(())
    }

    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        if self.token != Token::MetadataName {
            return Err(self.expected("a metadata attachment such as `!dbg !0`"));
        }
        let kind = &self.advance()[1..];
        let kind =
            COMMON_KINDS.into_iter().find(|&common| common == kind).map_or_else(|| kind.to_owned().into(), Cow::from);
        Ok(Attachment { kind, node: self.node()? })
    }

    /// Reads all attachments of an instruction. [`Self::more_operands`] may have taken the comma before them.
    pub(super) fn attachments(&mut self) -> Result<Attachments> {
        let mut attachments = smallvec::SmallVec::<[Attachment; 4]>::new();
        while self.eat(Token::Comma) || attachments.is_empty() && self.token == Token::MetadataName {
            attachments.push(self.attachment()?);
        }
        Ok(attachments.into_iter().collect())
    }
}
