//! Types, and the definitions of named ones.

use std::sync::{Arc, OnceLock};

use super::lexer::Token;
use super::{MAX_NESTING, Name, Parser};
use crate::ir::keywords::{self, FLOATS};
use crate::ir::literal::Identifier;
use crate::ir::{FunctionType, NamedType, Piece, StructType, Type, VectorType};
use crate::support::arena::{Map, OrderedMap};
use crate::support::diagnostic::{Result, Span};

/// LLVM's own limits.
const MAX_INTEGER_BITS: u32 = 1 << 23;
const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
/// The most types that one may hold, with every name in it written out. Finding a size walks over them all.
const MAX_PARTS: u32 = 1 << 20;

impl Parser<'_> {
    /// Reads any type, `void` and function types included.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        let start = self.start();
        let mut ty = self.simple_type()?;
        let mut is_function = false;
        loop {
            ty = match self.token {
                Token::Star => self.expect(Token::Star).map(|_| Type::PTR)?,
                Token::Word if self.text() == "addrspace" => {
                    let space = self.address_space()?.unwrap_or_default();
                    self.expect(Token::Star).map(|_| Type::Ptr(space))?
                }
                Token::OpenParen if !is_function => self.nested(|parser| parser.function_type(ty))?,
                _ => break,
            };
            is_function = matches!(ty, Type::Function(_));
        }
        self.hole(start, || Piece::Text(ty.to_string().into()));
        Ok(ty)
    }

    /// Reads a type that a value can have.
    pub(super) fn ty(&mut self) -> Result<Type> {
        let start = self.start();
        match self.any_type()? {
            ty @ (Type::Void | Type::Function(_)) => {
                Err(self.error_since(start, format!("no value has the type {ty}")))
            }
            ty => Ok(ty),
        }
    }

    fn simple_type(&mut self) -> Result<Type> {
        match self.token {
            Token::Word => self.keyword_type(),
            Token::Local => {
                let (name, span) = self.name(Token::Local)?;
                self.types.get(&name).cloned().ok_or_else(|| self.undefined(span))
            }
            Token::OpenBracket => self.nested(|parser| {
                parser.advance();
                let len = parser.number()?;
                parser.expect_word("x")?;
                let element = parser.member_type()?;
                parser.expect(Token::CloseBracket)?;
                Ok(Type::array(element, len))
            }),
            Token::OpenBrace | Token::Less => self.nested(|parser| {
                let packed = parser.eat(Token::Less);
                if !parser.eat(Token::OpenBrace) {
                    return parser.vector_type();
                }
                let fields = parser.list(Token::CloseBrace, Self::member_type)?;
                if packed {
                    parser.expect(Token::Greater)?;
                }
                Ok(Type::Struct(Arc::new(StructType { fields, packed })))
            }),
            _ => Err(self.expected("a type")),
        }
    }

    fn keyword_type(&mut self) -> Result<Type> {
        let (word, start) = (self.text(), self.start());
        let ty = match word {
            "ptr" => {
                self.advance();
                return Ok(Type::Ptr(self.address_space()?.unwrap_or_default()));
            }
            "target" => {
                self.advance();
                self.skip_group()?;
                return Ok(Type::Other(Arc::new(self.text_between(start, self.consumed).into())));
            }
            "void" => Type::Void,
            "label" | "metadata" | "token" | "x86_amx" => Type::Other(Arc::new(word.into())),
            // LLVM has dropped this type, and reads it so.
            "x86_mmx" => Type::vector(Type::Int(64), 1),
            _ => match word.strip_prefix('i').map(str::parse) {
                Some(Ok(bits @ 1..=MAX_INTEGER_BITS)) => Type::Int(bits),
                Some(Ok(_)) => {
                    return Err(self.source.error(self.span(), format!("an integer has 1 to {MAX_INTEGER_BITS} bits")));
                }
                _ => Type::Float(keywords::meaning(FLOATS, word).ok_or_else(|| self.expected("a type"))?),
            },
        };
        self.advance();
        Ok(ty)
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.start();
        let ty = self.ty()?;
        if ty.is("label") || ty.is("metadata") || ty.is("token") {
            return Err(self.error_since(start, format!("an aggregate cannot hold {ty}")));
        }
        Ok(ty)
    }

    /// What follows the `<`.
    fn vector_type(&mut self) -> Result<Type> {
        let start = self.start();
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let lanes = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        if lanes == 0 || !matches!(element, Type::Int(_) | Type::Float(_) | Type::Ptr(_)) {
            return Err(self.error_since(start, "a vector has one or more integers, floats or pointers"));
        }
        self.expect(Token::Greater)?;
        Ok(Type::Vector(Arc::new(VectorType { element, lanes, scalable })))
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let (params, variadic) = self.parameter_list(Self::ty)?;
        Ok(Type::Function(Arc::new(FunctionType { result, params, variadic })))
    }

    /// Reads items in parentheses, and says whether `...` ends them.
    pub(super) fn parameter_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<(Vec<T>, bool)> {
        self.expect(Token::OpenParen)?;
        let (mut items, mut variadic) = (Vec::new(), false);
        self.list(Token::CloseParen, |parser| {
            variadic = parser.eat(Token::Ellipsis);
            if !variadic {
                items.push(item(parser)?);
            } else if parser.token != Token::CloseParen {
                return Err(parser.expected("`)`"));
            }
            Ok(())
        })?;
        Ok((items, variadic))
    }

    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        let start = self.start();
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        match self.parenthesized(Self::number)? {
            space @ 0..=MAX_ADDRESS_SPACE => Ok(Some(space)),
            _ => Err(self.error_since(start, "an address space is a number of 24 bits")),
        }
    }

    /// Reads `%name = type ...`. An opaque type has no body.
    pub(super) fn type_definition(&mut self) -> Result<Option<Type>> {
        self.advance();
        self.expect(Token::Equals)?;
        self.expect_word("type")?;
        if self.eat_word("opaque") { Ok(None) } else { self.any_type().map(Some) }
    }

    /// Reads the definitions at these names before all else, so that every struct is complete when it is used.
    pub(super) fn define_types(&mut self, names: &[Span]) -> Result<()> {
        let text = &self.source.text;
        let mut definitions = Vec::new();
        for span in names {
            // Anything else is a mistake, perhaps an instruction after a stray brace, and is reported in its turn.
            self.seek(span.end);
            if !(self.eat(Token::Equals) && self.eat_word("type")) {
                continue;
            }
            let name = Name::new(&text[span.start + 1..span.end]);
            let spelling = match &name {
                Name::Number(number) => number.to_string(),
                Name::Text(bytes) => Identifier(bytes).to_string(),
            };
            let named = Arc::new(NamedType { name: spelling, body: OnceLock::new() });
            if self.types.insert(name.clone(), Type::Named(named.clone())).is_some() {
                return Err(self.defined_twice(span.clone()));
            }
            definitions.push((name, named, span, matches!(self.token, Token::OpenBrace | Token::Less)));
        }
        let mut extents = Extents::default();
        for (name, named, span, starts_as_struct) in definitions {
            self.seek(span.start);
            let is_mentioned = Arc::strong_count(&named) > 2;
            match self.type_definition()? {
                Some(ty @ Type::Struct(_)) if starts_as_struct => {
                    extents.bodies.insert(named.name.clone(), (named.clone(), ty, span.clone()));
                }
                Some(_) if is_mentioned || Arc::strong_count(&named) > 2 => {
                    return Err(self.source.error(span.clone(), "only a struct may be used before its definition"));
                }
                Some(alias) => {
                    Extents::default()
                        .measure(&alias, 0)
                        .map_err(|message| self.source.error(span.clone(), message))?;
                    self.types.insert(name, alias);
                    continue;
                }
                None => {}
            }
            self.module.named_types.push(Type::Named(named));
        }
        self.complete_structs(extents)
    }

    /// Gives the structs their bodies only when all are finite and shallow, since even dropping a type recurses.
    fn complete_structs(&self, mut extents: Extents) -> Result<()> {
        for index in 0..extents.bodies.len() {
            let (named, _, span) = extents.bodies[index].clone();
            extents.measure(&Type::Named(named), 0).map_err(|message| self.source.error(span, message))?;
        }
        for (named, ty, _) in extents.bodies.values() {
            named.body.get_or_init(|| ty.as_struct().expect("only structs are kept as bodies").clone());
        }
        Ok(())
    }
}

/// Finds how deep types nest and how many parts they have.
#[derive(Default)]
struct Extents {
    bodies: OrderedMap<String, (Arc<NamedType>, Type, Span)>,
    /// By a body's index. Nothing while it is being measured.
    known: Map<usize, Option<(u32, u32)>>,
}

impl Extents {
    fn measure(&mut self, ty: &Type, above: u32) -> Result<(u32, u32), String> {
        let too_deep = || format!("this type nests more than {MAX_NESTING} deep");
        let members: Vec<_> = match ty {
            _ if above > MAX_NESTING => return Err(too_deep()),
            Type::Named(named) => return self.measure_named(&named.name, above),
            Type::Array(array) => vec![&array.element],
            Type::Struct(body) => body.fields.iter().collect(),
            Type::Function(function) => function.params.iter().chain([&function.result]).collect(),
            _ => return Ok((0, 1)),
        };
        let (mut depth, mut parts) = (0, 1);
        for member in members {
            let inner = self.measure(member, above + 1)?;
            (depth, parts) = (depth.max(inner.0 + 1), parts + inner.1);
            if parts > MAX_PARTS {
                return Err(format!("written out, this type has more than {MAX_PARTS} parts"));
            }
        }
        if depth > MAX_NESTING { Err(too_deep()) } else { Ok((depth, parts)) }
    }

    fn measure_named(&mut self, name: &str, above: u32) -> Result<(u32, u32), String> {
        let Some((index, _, (_, body, _))) = self.bodies.get_full(name) else { return Ok((0, 1)) };
        if let Some(known) = self.known.get(&index) {
            return known.ok_or_else(|| format!("%{name} contains itself"));
        }
        self.known.insert(index, None);
        let extent = self.measure(&body.clone(), above)?;
        self.known.insert(index, Some(extent));
        Ok(extent)
    }
}
