//! Tokens. They carry no data: the parser looks at their text.

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
pub(super) enum Token {
    #[regex("[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    /// With its colon.
    #[regex("[-a-zA-Z$._0-9]+:")]
    Label,
    #[regex("%([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+)")]
    #[token("%\"", closing_quote)]
    Local,
    #[regex("@([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+)")]
    #[token("@\"", closing_quote)]
    Global,
    #[regex(r"\$[-a-zA-Z$._][-a-zA-Z$._0-9]*")]
    #[token("$\"", closing_quote)]
    Comdat,
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex("![0-9]+")]
    MetadataNumber,
    #[regex("#[0-9]+")]
    AttributeGroup,
    #[regex("#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex("-?[0-9]+")]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex("0x[KLMHR]?[0-9A-Fa-f]+")]
    Float,
    #[token("\"", string_or_label)]
    String,
    #[token(";", |lexer| lexer.bump(lexer.remainder().find(['\r', '\n']).unwrap_or(lexer.remainder().len())))]
    #[token("/*", |lexer| lexer.remainder().find("*/").map(|at| lexer.bump(at + 2)))]
    Comment,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("*")]
    Star,
    #[token("!")]
    Bang,
    #[token("|")]
    Bar,
    #[token(":")]
    Colon,
    #[token("...")]
    Ellipsis,
    Invalid,
    End,
}

fn closing_quote(lexer: &mut Lexer<'_, Token>) -> Option<()> {
    lexer.remainder().find('"').map(|at| lexer.bump(at + 1))
}

fn string_or_label(lexer: &mut Lexer<'_, Token>) -> Option<()> {
    closing_quote(lexer)?;
    if lexer.remainder().starts_with(':') {
        lexer.bump(1);
    }
    Some(())
}

/// The next token that is not a comment.
pub(super) fn next(lexer: &mut Lexer<'_, Token>) -> Token {
    loop {
        return match lexer.next() {
            Some(Ok(Token::Comment)) => continue,
            Some(Ok(Token::String)) if lexer.slice().ends_with(':') => Token::Label,
            Some(Ok(token)) => token,
            Some(Err(())) => Token::Invalid,
            None => Token::End,
        };
    }
}

impl Token {
    /// What a message calls a token that was expected.
    pub fn description(self) -> &'static str {
        match self {
            Self::Local => "a name with `%`",
            Self::Global => "a name with `@`",
            Self::Comdat => "a name with `$`",
            Self::AttributeGroup => "an attribute group such as `#0`",
            Self::Integer => "an integer",
            Self::String => "a string",
            Self::Label => "a label",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenBracket => "`[`",
            Self::CloseBracket => "`]`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::Less => "`<`",
            Self::Greater => "`>`",
            Self::Comma => "`,`",
            Self::Equals => "`=`",
            Self::Star => "`*`",
            _ => "a keyword",
        }
    }
}
