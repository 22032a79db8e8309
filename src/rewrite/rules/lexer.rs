//! The tokens of rule files and target descriptions, with their `for` loops written out.

use std::borrow::Cow;

use logos::Logos;

use crate::support::diagnostic::{Result, Source, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
pub(crate) enum TokenKind {
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$.]*")]
    Name,
    #[regex(r"[0-9][0-9_]*|0x[0-9a-fA-F_]+")]
    Int,
    #[regex(r"[0-9]+\.[0-9]+")]
    Float,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r"<=>|=>|==|!=|<=|>=|<<|>>|&&|\|\||[-+*&|^~!<>=:,(){}\[\]]")]
    Sign,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<Text = String> {
    pub kind: TokenKind,
    /// Without its quotes.
    pub text: Text,
    pub span: Span,
    /// No space stands before it.
    pub is_attached: bool,
}

/// A token that has not been taken yet. Its text is the source's, unless a loop has made it.
pub(crate) type Lexeme<'a> = Token<Cow<'a, str>>;

impl<Text: AsRef<str>> Token<Text> {
    /// Whether this is the sign or the keyword `text`.
    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.kind != TokenKind::Text && self.text.as_ref() == text
    }

    pub(super) fn with_text<Other>(&self, text: Other) -> Token<Other> {
        Token { kind: self.kind, text, span: self.span.clone(), is_attached: self.is_attached }
    }
}

/// Limits on what loops may write out, and on how deep loops and expressions may nest.
const MAX_TOKENS: usize = 4_000_000;
pub(super) const MAX_NESTING: usize = 64;

/// What the loops around a token have named, from the outermost. A value in square brackets is any number of tokens.
pub(crate) type Bindings = Vec<(String, Vec<Token>)>;

/// The tokens of a file, and the bindings at each `include` by its index among them.
pub(super) struct Tokens<'a> {
    pub list: Vec<Lexeme<'a>>,
    pub includes: Vec<(usize, Bindings)>,
}

/// Each section `only SKIPPED { ... }` is left out.
pub(super) fn tokens<'a>(source: &'a Source, skipped: Option<&str>, bindings: Bindings) -> Result<Tokens<'a>> {
    let mut written: Vec<Token<&str>> = Vec::new();
    let mut lexer = TokenKind::lexer(&source.text).spanned();
    while let Some((kind, span)) = lexer.next() {
        let text = &source.text[span.clone()];
        if skipped == Some(text) && written.pop_if(|last| last.is("only")).is_some() {
            let mut level = 0;
            lexer.find(|(_, span)| {
                let text = &source.text[span.clone()];
                level += i32::from(text == "{") - i32::from(text == "}");
                text == "}" && level == 0
            });
            continue;
        }
        let kind = kind.map_err(|()| match text.chars().next() {
            Some('"') => source.error(span.clone(), "this text has no closing quote on its line"),
            _ => source.error(span.clone(), format!("unexpected character `{text}`")),
        })?;
        let text = if kind == TokenKind::Text { &text[1..text.len() - 1] } else { text };
        let is_attached = written.last().is_some_and(|last| last.span.end == span.start);
        written.push(Token { kind, text, span, is_attached });
    }
    let mut expander =
        Expander { source, bindings, output: Tokens { list: Vec::new(), includes: Vec::new() }, work: 0 };
    expander.expand(&written, 0)?;
    Ok(expander.output)
}

struct Expander<'a> {
    source: &'a Source,
    bindings: Bindings,
    output: Tokens<'a>,
    work: usize,
}

impl<'a> Expander<'a> {
    fn expand(&mut self, mut tokens: &[Token<&'a str>], depth: usize) -> Result<()> {
        while let Some((token, rest)) = tokens.split_first() {
            tokens = if token.is("for") {
                self.expand_loop(token, rest, depth)?
            } else {
                if token.is("include") {
                    self.output.includes.push((self.output.list.len(), self.bindings.clone()));
                }
                substitute(self.source, &self.bindings, token, &mut self.output.list)?;
                rest
            };
        }
        Ok(())
    }

    /// Writes out `for (a, b) in (1, 2), (3, 4) { ... }`, and returns what follows it.
    fn expand_loop<'t>(
        &mut self,
        keyword: &Token<&str>,
        tokens: &'t [Token<&'a str>],
        depth: usize,
    ) -> Result<&'t [Token<&'a str>]> {
        let source = self.source;
        let malformed = |message| source.error(keyword.span.clone(), message);
        let usage = "a loop reads `for NAME in A, B { ... }` or `for (NAME, NAME) in (A, B), (C, D) { ... }`";
        let open = tokens.iter().position(|token| token.is("{")).ok_or_else(|| malformed(usage))?;
        let split = tokens[..open].iter().position(|token| token.is("in")).ok_or_else(|| malformed(usage))?;
        let mut level = 0;
        let close = tokens.iter().skip(open).position(|token| {
            level += i32::from(token.is("{")) - i32::from(token.is("}"));
            level == 0
        });
        let close = open + close.ok_or_else(|| malformed("this loop has no closing `}`"))?;
        let names = self.rows(&tokens[..split])?;
        let names = <[_; 1]>::try_from(names).ok().map(|[names]| names.concat()).ok_or_else(|| malformed(usage))?;
        for row in self.rows(&tokens[split + 1..open])? {
            if row.len() != names.len() {
                let message = format!("this row has {} values, but the loop names {}", row.len(), names.len());
                return Err(
                    source.error(row.iter().flatten().next().map_or(&keyword.span, |it| &it.span).clone(), message)
                );
            }
            self.work += close;
            if depth == MAX_NESTING || self.work > MAX_TOKENS {
                return Err(malformed("these loops nest too deeply, or write out too much"));
            }
            self.bindings.extend(names.iter().map(|name| name.text.clone()).zip(row));
            self.expand(&tokens[open + 1..close], depth + 1)?;
            self.bindings.truncate(self.bindings.len() - names.len());
        }
        Ok(&tokens[close + 1..])
    }

    fn rows(&self, tokens: &[Token<&'a str>]) -> Result<Vec<Vec<Vec<Token>>>> {
        let (mut rows, mut in_row) = (Vec::<Vec<Vec<Token>>>::new(), false);
        let mut tokens = tokens.iter().cloned().peekable();
        while let Some(token) = tokens.next() {
            let mut value = Vec::new();
            let negated = tokens.next_if(|next| token.is("-") && next.kind == TokenKind::Int);
            match (token.kind, token.text) {
                _ if negated.is_some() => value.extend(negated.map(|number| Token {
                    span: token.span.start..number.span.end,
                    ..number.with_text(format!("-{}", number.text).into())
                })),
                (TokenKind::Sign, "(") if !in_row => {
                    in_row = true;
                    rows.push(Vec::new());
                    continue;
                }
                (TokenKind::Sign, sign @ (")" | ",")) if in_row || sign == "," => {
                    in_row &= sign == ",";
                    continue;
                }
                (TokenKind::Sign, "[") => {
                    while let Some(inner) = tokens.next_if(|inner| !inner.is("]")) {
                        substitute(self.source, &self.bindings, &inner, &mut value)?;
                    }
                    tokens.next().ok_or_else(|| self.source.error(token.span.clone(), "this has no closing `]`"))?;
                }
                (TokenKind::Sign, _) => {
                    let message = "a loop's value is one name, number or text, or anything in square brackets";
                    return Err(self.source.error(token.span.clone(), message));
                }
                _ => substitute(self.source, &self.bindings, &token, &mut value)?,
            }
            let value = value.iter().map(|token| token.with_text(token.text.to_string())).collect();
            match rows.last_mut() {
                Some(row) if in_row => row.push(value),
                _ => rows.push(vec![value]),
            }
        }
        Ok(rows)
    }
}

/// Replaces each `$name` by the value of the loop variable whose name is the longest that fits.
fn substitute<'a>(
    source: &Source,
    bindings: &Bindings,
    token: &Token<&'a str>,
    output: &mut Vec<Lexeme<'a>>,
) -> Result<()> {
    if !token.text.bytes().any(|byte| byte == b'$') {
        output.push(token.with_text(token.text.into()));
        return Ok(());
    }
    let mut parts = token.text.split('$');
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let fitting = bindings.iter().filter(|(name, _)| part.starts_with(name));
        match fitting.max_by_key(|(name, _)| name.len()) {
            Some((name, value)) if token.kind == TokenKind::Name && token.text[1..] == **name => {
                output.extend(
                    value
                        .iter()
                        .map(|own| Token { span: token.span.clone(), ..own.with_text(own.text.clone().into()) }),
                );
                return Ok(());
            }
            Some((name, value)) => text.extend(value.iter().map(|own| &own.text[..]).chain([&part[name.len()..]])),
            // Assembly text has dollar signs of its own.
            None if token.kind == TokenKind::Text => text.extend(["$", part]),
            None => return Err(source.error(token.span.clone(), format!("no loop here names `{part}`"))),
        }
    }
    output.push(token.with_text(text.into()));
    Ok(())
}
