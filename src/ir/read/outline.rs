//! A quick first pass that finds where globals and types are defined, so that the second meets no unknown name.

use logos::{Lexer, Logos};

use super::lexer::{self, Token};
use crate::support::diagnostic::Span;

/// The spans of the names that the text defines, in its order.
#[derive(Default)]
pub(super) struct Outline {
    pub globals: Vec<Span>,
    pub types: Vec<Span>,
}

impl Outline {
    /// Mistakes are left for the parser to report.
    pub fn new(text: &str) -> Self {
        let mut outline = Self::default();
        let mut lexer = Token::lexer(text);
        let (mut previous, mut in_header) = ((Token::End, 0..0), false);
        loop {
            let token = lexer::next(&mut lexer);
            match (token, previous.0) {
                (Token::End | Token::Invalid, _) if lexer.remainder().is_empty() => return outline,
                (Token::Word, _) if matches!(lexer.slice(), "define" | "declare") => in_header = true,
                (Token::Global, _) if in_header => {
                    outline.globals.push(lexer.span());
                    in_header = false;
                }
                (Token::Equals, Token::Global) => outline.globals.push(previous.1),
                (Token::Equals, Token::Local) => outline.types.push(previous.1),
                (Token::OpenBrace, _) => skip_group(&mut lexer, b'{', b'}'),
                (Token::OpenParen, _) => skip_group(&mut lexer, b'(', b')'),
                _ => {}
            }
            previous = (token, lexer.span());
        }
    }
}

/// Moves past the bracket that closes the one just read, several times faster than lexing would.
fn skip_group(lexer: &mut Lexer<'_, Token>, open: u8, close: u8) {
    let text = lexer.remainder();
    let bytes = text.as_bytes();
    let past = |at: usize, end: &str| text[at..].find(end).map_or(text.len(), |found| at + found + end.len());
    let (mut at, mut depth) = (0, 1usize);
    while depth > 0 {
        let matters = |&byte: &u8| byte == open || byte == close || matches!(byte, b'"' | b';' | b'/');
        let Some(found) = bytes[at..].iter().position(matters) else { return lexer.bump(text.len()) };
        at += found + 1;
        match bytes[at - 1] {
            b'"' => at = past(at, "\""),
            b';' => at = past(at, "\n"),
            b'/' if bytes.get(at) == Some(&b'*') => at = past(at + 1, "*/"),
            b'/' => {}
            byte if byte == open => depth += 1,
            _ => depth -= 1,
        }
    }
    lexer.bump(at);
}
