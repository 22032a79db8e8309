//! The fields of a metadata tuple, which the module keeps as text.

use logos::Logos;

use super::lexer::{self, Token};
use crate::ir::Module;
use crate::ir::literal::unescape;

/// One field of a tuple such as `!{i32 8, !"PIC Level", i32 2}`, as written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a>(pub &'a str);

impl Field<'_> {
    /// The text of `!"text"`.
    pub fn string(self) -> Option<String> {
        let quoted = self.0.strip_prefix('!')?.trim_start();
        quoted.starts_with('"').then(|| String::from_utf8_lossy(&unescape(quoted)).into_owned())
    }

    /// The number of `i32 7`.
    pub fn integer(self) -> Option<i128> {
        match self.0.strip_prefix('i')?.split_once(' ')?.1.trim_start() {
            "false" => Some(0),
            "true" => Some(1),
            digits => digits.parse().ok(),
        }
    }

    /// The name in `ptr @name`.
    pub fn global(self) -> Option<Vec<u8>> {
        Some(unescape(self.0.strip_prefix("ptr")?.trim_start().strip_prefix('@')?).into_owned())
    }
}

impl Module {
    /// The fields of a node that is named, as by `!7` or `!llvm.module.flags`, or written out. Only a tuple has any.
    pub(crate) fn tuple<'a>(&'a self, node: &'a str) -> Vec<Field<'a>> {
        let text = node.strip_prefix('!').and_then(|name| self.metadata.get(name)).map_or(node, |text| text);
        let mut lexer = Token::lexer(text.trim_start_matches("distinct"));
        if [lexer::next(&mut lexer), lexer::next(&mut lexer)] != [Token::Bang, Token::OpenBrace] {
            return Vec::new();
        }
        let (mut fields, mut start, mut depth) = (Vec::new(), lexer.span().end, 0usize);
        loop {
            match (lexer::next(&mut lexer), depth) {
                (token @ (Token::Comma | Token::CloseBrace), 0) | (token @ Token::End, _) => {
                    let field = lexer.source()[start..lexer.span().start].trim();
                    fields.extend((!field.is_empty()).then_some(Field(field)));
                    start = lexer.span().end;
                    if token != Token::Comma {
                        return fields;
                    }
                }
                (Token::OpenBrace | Token::OpenParen | Token::OpenBracket | Token::Less, _) => depth += 1,
                (Token::CloseBrace | Token::CloseParen | Token::CloseBracket | Token::Greater, 1..) => depth -= 1,
                _ => {}
            }
        }
    }
}
