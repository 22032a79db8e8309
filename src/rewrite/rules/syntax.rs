//! The expressions that rule files and target descriptions share, before names and types are resolved.

use std::sync::LazyLock;

use super::lexer::{self, Bindings, Lexeme, MAX_NESTING, Token, TokenKind};
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result, Source, Span};

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Name(String),
    Int(i128),
    Float(f64),
    /// Infix signs are calls too.
    Call(String, Vec<Expr>),
    /// `expr:name`, where the name is a type's or, in a description, a form's or an operand's.
    Annotated(Box<Expr>, String),
}

/// What may follow a pattern: `if GUARD`, and `where NAME = VALUE, ...`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clauses {
    pub guard: Option<Expr>,
    /// Each is already written out in the guard and in the values after it.
    pub values: Vec<(String, Expr)>,
}

/// The abbreviations that `define NAME(PARAMETERS) = BODY` makes.
pub(crate) type Definitions = Map<String, (Vec<String>, Expr)>;

static PRELUDE: LazyLock<Definitions> = LazyLock::new(|| {
    let source = Source::new("prelude", include_str!("prelude.defs"));
    let read = || {
        let mut parser = Parser::with_definitions(&source, Definitions::default(), None, Bindings::new())?;
        while parser.eat("define") {
            parser.definition()?;
        }
        Ok::<_, Error>(parser.definitions)
    };
    read().expect("the prelude is well formed")
});

/// The level of an infix sign, from the loosest to the tightest as in Rust, and its operation.
fn infix_sign(sign: &str) -> Option<(usize, &'static str)> {
    Some(match sign {
        "||" => (0, "||"),
        "&&" => (1, "&&"),
        "==" => (2, "eq"),
        "!=" => (2, "ne"),
        "<" => (2, "ult"),
        "<=" => (2, "ule"),
        ">" => (2, "ugt"),
        ">=" => (2, "uge"),
        "|" => (3, "or"),
        "^" => (4, "xor"),
        "&" => (5, "and"),
        "<<" => (6, "shl"),
        ">>" => (6, "lshr"),
        "+" => (7, "add"),
        "-" => (7, "sub"),
        "*" => (8, "mul"),
        _ => return None,
    })
}

/// The most terms in one expression, with its abbreviations written out.
const MAX_TERMS: usize = 1000;

pub(crate) struct Parser<'a> {
    pub source: &'a Source,
    pub definitions: Definitions,
    tokens: Vec<Lexeme<'a>>,
    includes: Vec<(usize, Bindings)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        Self::without_section(source, None)
    }

    /// Passes over each `only NAME { ... }`.
    pub(super) fn without_section(source: &'a Source, name: Option<&str>) -> Result<Self> {
        Self::with_definitions(source, PRELUDE.clone(), name, Bindings::new())
    }

    /// Reads the keyword `include`, and gives what the loops around it have named.
    pub fn eat_include(&mut self) -> Option<Bindings> {
        let bindings = self.includes.iter().find(|include| include.0 == self.next)?.1.clone();
        self.next += 1;
        Some(bindings)
    }

    pub fn with_definitions(
        source: &'a Source,
        definitions: Definitions,
        skipped: Option<&str>,
        bindings: Bindings,
    ) -> Result<Self> {
        let lexer::Tokens { list: tokens, includes } = lexer::tokens(source, skipped, bindings)?;
        Ok(Self { source, definitions, tokens, includes, next: 0, depth: 0 })
    }

    pub fn peek(&self, ahead: usize) -> Option<&Lexeme<'a>> {
        self.tokens.get(self.next + ahead)
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.peek(0).is_some_and(|token| token.kind == kind)
    }

    /// Whether a name and a colon come next, as at the start of a rule or an instruction.
    pub fn at_label(&self) -> bool {
        self.at(TokenKind::Name) && self.peek(1).is_some_and(|token| token.is(":"))
    }

    /// The span of the token that was read last.
    pub fn last_span(&self) -> Span {
        self.tokens[..self.next].last().map_or(0..0, |token| token.span.clone())
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0).is_some_and(|token| token.is(text));
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.peek(0) {
            Some(token) => self.source.error(token.span.clone(), format!("expected {what}, found `{}`", token.text)),
            None => self.source.error(self.last_span(), format!("expected {what} after this, but the file ends")),
        }
    }

    pub fn token(&mut self, kind: TokenKind, what: &str) -> Result<Token> {
        let token = self.peek(0).filter(|token| token.kind == kind).ok_or_else(|| self.expected(what))?;
        let token = token.with_text(token.text.as_ref().into());
        self.next += 1;
        Ok(token)
    }

    pub fn int(&mut self) -> Result<u128> {
        let token = self.token(TokenKind::Int, "a number")?;
        let digits = token.text.replace('_', "");
        let parsed = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16));
        parsed.map_err(|_| self.source.error(token.span, "this is no number of up to 128 bits"))
    }

    /// Passes over `{ ... }`.
    pub fn skip_block(&mut self) -> Result<()> {
        self.expect("{")?;
        let mut level = 1;
        while level > 0 {
            let token = self.peek(0).ok_or_else(|| self.expected("`}`"))?;
            level += i32::from(token.is("{")) - i32::from(token.is("}"));
            self.next += 1;
        }
        Ok(())
    }

    /// Reads `(ITEM, ...)`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while self.continues_list(items.len())? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads the `,` or the `)` that comes after this many items of a list.
    pub fn continues_list(&mut self, items: usize) -> Result<bool> {
        if self.eat(")") {
            return Ok(false);
        }
        if items == 0 || self.eat(",") { Ok(true) } else { Err(self.expected("`,` or `)`")) }
    }

    /// Reads what follows the keyword `define`.
    pub fn definition(&mut self) -> Result<()> {
        let name = self.token(TokenKind::Name, "a name")?.text;
        let has_parameters = self.peek(0).is_some_and(|token| token.is("("));
        let parameter = |parser: &mut Self| Ok(parser.token(TokenKind::Name, "a parameter")?.text);
        let parameters = if has_parameters { self.list(parameter)? } else { Vec::new() };
        self.expect("=")?;
        let body = self.expr()?;
        self.definitions.insert(name, (parameters, body));
        Ok(())
    }

    pub fn clauses(&mut self) -> Result<Clauses> {
        let guard = if self.eat("if") { Some(self.expr()?) } else { None };
        let mut values: Vec<(String, Expr)> = Vec::new();
        while self.eat(if values.is_empty() { "where" } else { "," }) {
            let name = self.token(TokenKind::Name, "a name")?.text;
            self.expect("=")?;
            let value = self.expr()?;
            values.push((name, self.substitute(value, &values)?));
        }
        Ok(Clauses { guard: guard.map(|guard| self.substitute(guard, &values)).transpose()?, values })
    }

    /// Writes out the names that `values` gives.
    pub fn substitute(&self, expr: Expr, values: &[(String, Expr)]) -> Result<Expr> {
        self.checked(if values.is_empty() { expr } else { expr.replaced(values, None) })
    }

    fn checked(&self, expr: Expr) -> Result<Expr> {
        if expr.size() > MAX_TERMS {
            return Err(self.source.error(expr.span, format!("this expression has more than {MAX_TERMS} terms")));
        }
        Ok(expr)
    }

    pub fn expr(&mut self) -> Result<Expr> {
        self.infix(0)
    }

    fn infix(&mut self, loosest: usize) -> Result<Expr> {
        let mut left = self.prefix()?;
        loop {
            let sign = self.peek(0).filter(|token| token.kind == TokenKind::Sign).and_then(|it| infix_sign(&it.text));
            let Some((level, op)) = sign.filter(|sign| sign.0 >= loosest) else { return Ok(left) };
            self.next += 1;
            let right = self.infix(level + 1)?;
            let span = left.span.start..right.span.end;
            let int = |value| Expr { kind: ExprKind::Int(value), span: span.clone() };
            let (op, args) = match op {
                "&&" => ("select", vec![left, right, int(0)]),
                "||" => ("select", vec![left, int(1), right]),
                _ => (op, vec![left, right]),
            };
            left = self.checked(Expr { kind: ExprKind::Call(op.into(), args), span })?;
        }
    }

    fn prefix(&mut self) -> Result<Expr> {
        let start = self.peek(0).map_or(0, |token| token.span.start);
        if self.depth == MAX_NESTING {
            return Err(self.source.error(self.last_span(), format!("this nests more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let mut expr = Expr { kind: self.primary()?, span: start..self.last_span().end };
        self.depth -= 1;
        while self.eat(":") {
            let name = self.token(TokenKind::Name, "a type")?;
            expr = self
                .checked(Expr { kind: ExprKind::Annotated(Box::new(expr), name.text), span: start..name.span.end })?;
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Result<ExprKind> {
        let int = |value, beside: &Expr| Expr { kind: ExprKind::Int(value), span: beside.span.clone() };
        if self.eat("-") {
            let operand = self.prefix()?;
            return Ok(match operand.kind {
                ExprKind::Int(value) => ExprKind::Int(value.wrapping_neg()),
                ExprKind::Float(value) => ExprKind::Float(-value),
                _ => ExprKind::Call("sub".into(), vec![int(0, &operand), operand]),
            });
        }
        if self.eat("~") || self.eat("!") {
            let operand = self.prefix()?;
            let ones = int(-1, &operand);
            return Ok(ExprKind::Call("xor".into(), vec![operand, ones]));
        }
        if self.eat("(") {
            let inner = self.expr()?;
            self.expect(")")?;
            return Ok(inner.kind);
        }
        // Only a loop's value has its sign in its token.
        if let Some(token) = self.tokens.get_mut(self.next).filter(|token| token.kind == TokenKind::Int)
            && let Some(digits) = token.text.strip_prefix('-')
        {
            token.text = digits.to_owned().into();
            return Ok(ExprKind::Int((self.int()? as i128).wrapping_neg()));
        }
        if self.at(TokenKind::Int) {
            return Ok(ExprKind::Int(self.int()? as i128));
        }
        if self.at(TokenKind::Float) {
            let digits = self.token(TokenKind::Float, "a number")?.text;
            return Ok(ExprKind::Float(digits.parse().expect("the lexer matched a decimal")));
        }
        let name = self.token(TokenKind::Name, "an expression")?;
        // A bracket further on starts the next entry.
        let is_call = self.peek(0).is_some_and(|token| token.is("(") && token.is_attached);
        let args = if is_call { self.list(Self::expr)? } else { Vec::new() };
        let span = name.span.start..self.last_span().end;
        match self.definitions.get(&name.text) {
            Some((parameters, body)) if parameters.len() == args.len() => {
                let values: Vec<_> = parameters.iter().cloned().zip(args).collect();
                Ok(self.checked(body.replaced(&values, Some(&span)))?.kind)
            }
            Some((parameters, _)) => {
                Err(self.source.error(span, arity_message(&name.text, parameters.len(), args.len())))
            }
            None if is_call => Ok(ExprKind::Call(name.text, args)),
            None => Ok(ExprKind::Name(name.text)),
        }
    }
}

pub(super) fn arity_message(name: &str, wanted: usize, given: usize) -> String {
    format!("`{name}` takes {wanted} operand{}, but has {given} here", if wanted == 1 { "" } else { "s" })
}

impl Expr {
    /// An abbreviation's body may come from another file, so it takes the `span` of its use.
    fn replaced(&self, values: &[(String, Self)], span: Option<&Span>) -> Self {
        let kind = match &self.kind {
            ExprKind::Name(name) => match values.iter().find(|(bound, _)| bound == name) {
                Some((_, value)) => return value.clone(),
                None => self.kind.clone(),
            },
            ExprKind::Call(name, args) => {
                ExprKind::Call(name.clone(), args.iter().map(|arg| arg.replaced(values, span)).collect())
            }
            ExprKind::Annotated(inner, name) => {
                ExprKind::Annotated(Box::new(inner.replaced(values, span)), name.clone())
            }
            ExprKind::Int(_) | ExprKind::Float(_) => self.kind.clone(),
        };
        Self { kind, span: span.unwrap_or(&self.span).clone() }
    }

    fn size(&self) -> usize {
        1 + match &self.kind {
            ExprKind::Call(_, args) => args.iter().map(Self::size).sum(),
            ExprKind::Annotated(inner, _) => inner.size(),
            _ => 0,
        }
    }
}
