//! A function's blocks, and the names of its values.

use std::mem::take;

use smallvec::SmallVec;

use super::lexer::Token;
use super::{Name, Parser, upgrade};
use crate::ir::literal::is_number;
use crate::ir::{Args, Block, Body, Constant, Def, Flags, GlobalId, Inst, Opcode, Piece, Type, Value, ValueData};
use crate::support::arena::{Arena, Map};
use crate::support::diagnostic::{Result, Span};

/// The function that is being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub body: Body,
    /// The arguments and blocks of the instruction that is being read.
    pub args: Args,
    blocks: SmallVec<[Block; 2]>,
    pub has_retired_expression: bool,
    /// Values and blocks share their names. One that is not yet defined has the span of its first use.
    locals: Map<Name<'a>, (Local, Option<Span>)>,
    next_number: u64,
    /// Instructions refer to blocks in the order of their first mention until the body ends. This gives the real one.
    mentioned: Arena<Block, Block>,
    numbered_blocks: Vec<(u64, Block)>,
    positions: Vec<(Value, usize)>,
}

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(Block),
}

/// A block's name is a number only if the block is numbered, so a quoted number gets a prefix.
pub(super) fn block_name(name: &Name<'_>) -> Box<str> {
    match name {
        Name::Number(number) => number.to_string().into(),
        Name::Text(bytes) => match String::from_utf8_lossy(bytes) {
            text if is_number(&text) => format!("block.{text}").into(),
            text => text.into(),
        },
    }
}

impl<'a> Parser<'a> {
    /// Reads a value of this type, and makes it the instruction's next argument.
    pub(super) fn value(&mut self, ty: &Type) -> Result<()> {
        let start = self.start();
        let value = if self.token == Token::Local {
            self.local_value(ty)?
        } else {
            let constant = self.constant(ty)?;
            self.scope.body.constant(ty.clone(), constant)
        };
        let index = self.scope.args.len() as u32;
        self.scope.args.push(value);
        self.hole(start, || Piece::Arg(index));
        Ok(())
    }

    /// Reads a type and a value, as [`Self::value`] does.
    pub(super) fn operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.value(&ty)?;
        Ok(ty)
    }

    pub(super) fn push_constant(&mut self, ty: &Type, constant: Constant) {
        let value = self.scope.body.constant(ty.clone(), constant);
        self.scope.args.push(value);
    }

    fn local_value(&mut self, ty: &Type) -> Result<Value> {
        let text = self.text();
        let (name, span) = self.name(Token::Local)?;
        let Scope { locals, body, .. } = &mut self.scope;
        let entry = locals.entry(name).or_insert_with(|| {
            let value = body.values.push(ValueData { ty: ty.clone(), name: None, def: Def::Param });
            (Local::Value(value), Some(span.clone()))
        });
        let message = match *entry {
            (Local::Value(value), _) if body.ty(value) == ty => return Ok(value),
            (Local::Value(value), None) => format!("`{text}` has the type {}, not {ty}", body.ty(value)),
            (Local::Value(value), _) => format!("`{text}` is used as {} above, and as {ty} here", body.ty(value)),
            (Local::Block(_), _) => format!("`{text}` is a block, not a value"),
        };
        Err(self.source.error(span, message))
    }

    /// Reads `%name`, and makes that block the instruction's next.
    pub(super) fn block(&mut self) -> Result<()> {
        let text = self.text();
        let (name, span) = self.name(Token::Local)?;
        let Scope { locals, mentioned, blocks, .. } = &mut self.scope;
        let entry =
            locals.entry(name).or_insert_with(|| (Local::Block(mentioned.push(Block::default())), Some(span.clone())));
        let Local::Block(block) = entry.0 else {
            return Err(self.source.error(span, format!("`{text}` is a value, not a block")));
        };
        let index = blocks.len() as u32;
        blocks.push(block);
        self.hole(span.start, || Piece::Block(index));
        Ok(())
    }

    /// Reads `label %name`.
    pub(super) fn label(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.block()
    }

    /// The instruction with the arguments and blocks that were read since the last one.
    pub(super) fn take_inst(&mut self, opcode: Opcode) -> Inst {
        let (args, blocks) = (take(&mut self.scope.args), take(&mut self.scope.blocks));
        Inst { opcode, flags: Flags::empty(), args, blocks, metadata: Default::default() }
    }

    /// The name that a definition gets, and what earlier uses of it made.
    fn claim(&mut self, written: Option<Name<'a>>, span: &Span) -> Result<(Name<'a>, Option<Local>)> {
        let next = self.scope.next_number;
        let name = written.filter(|name| !matches!(name, Name::Text(text) if text.is_empty()));
        let name = name.unwrap_or(Name::Number(next));
        if let Name::Number(number) = name {
            if number < next {
                return Err(self
                    .source
                    .error(span.clone(), format!("numbers must rise, and the next free one is {next}")));
            }
            self.scope.next_number = number + 1;
        }
        match self.scope.locals.get(&name) {
            Some((_, None)) => Err(self.defined_twice(span.clone())),
            known => Ok((name, known.map(|entry| entry.0))),
        }
    }

    fn define_value(&mut self, written: Option<Name<'a>>, span: Span, ty: Type, def: Def) -> Result<Value> {
        let (name, earlier) = self.claim(written, &span)?;
        let text = match &name {
            Name::Number(_) => None,
            Name::Text(bytes) => Some(String::from_utf8_lossy(bytes).into()),
        };
        let (data, values) = (ValueData { ty, name: text, def }, &mut self.scope.body.values);
        let value = match earlier {
            None => values.push(data),
            Some(Local::Value(value)) if values[value].ty == data.ty => {
                values[value] = data;
                value
            }
            Some(Local::Value(value)) => {
                let message = format!("this has the type {}, but is used as {} above", data.ty, values[value].ty);
                return Err(self.source.error(span, message));
            }
            Some(Local::Block(_)) => return Err(self.source.error(span, "this value is used as a block above")),
        };
        self.scope.locals.insert(name, (Local::Value(value), None));
        Ok(value)
    }

    /// Reads a parameter's name, if it has one.
    pub(super) fn parameter(&mut self, ty: &Type) -> Result<()> {
        let span = self.span();
        let name = if self.token == Token::Local { Some(self.name(Token::Local)?.0) } else { None };
        let value = self.define_value(name, span, ty.clone(), Def::Param)?;
        self.scope.body.params.push(value);
        Ok(())
    }

    fn define_block(&mut self) -> Result<Block> {
        let span = self.span();
        let written = (self.token == Token::Label).then(|| Name::new(self.advance().trim_end_matches(':')));
        let (name, earlier) = self.claim(written, &span)?;
        let block = self.scope.body.add_block();
        let mention = match earlier {
            None => self.scope.mentioned.push(block),
            Some(Local::Block(mention)) => mention,
            Some(Local::Value(_)) => return Err(self.source.error(span, "this block is used as a value above")),
        };
        self.scope.mentioned[mention] = block;
        match name {
            Name::Number(number) => self.scope.numbered_blocks.push((number, block)),
            Name::Text(_) => self.scope.body.blocks[block].name = Some(block_name(&name)),
        }
        self.scope.locals.insert(name, (Local::Block(mention), None));
        Ok(block)
    }

    /// Reads an instruction into `block`, and says whether it ends the block.
    fn statement(&mut self, block: Block) -> Result<bool> {
        let span = self.span();
        let mut name = None;
        if self.token == Token::Local {
            name = Some(self.name(Token::Local)?.0);
            self.expect(Token::Equals)?;
        } else if matches!(self.token, Token::Label | Token::CloseBrace) {
            return Err(self.source.error(span, "the block before this does not end in a terminator"));
        }
        let (ty, mut inst) = self.instruction()?;
        inst.metadata = self.attachments()?;
        let is_terminator = inst.is_terminator();
        let value = match (&ty, &name) {
            (Type::Void, None) => self.scope.body.create(ty, inst),
            (Type::Void, _) => return Err(self.source.error(span, "an instruction without a result has no name")),
            _ => self.define_value(name, span.clone(), ty, Def::Inst(inst))?,
        };
        self.scope.body.blocks[block].insts.push(value);
        self.scope.positions.push((value, span.start));
        Ok(is_terminator)
    }

    /// Reads the blocks in braces. The parameters are already in scope.
    pub(super) fn body(&mut self, function: GlobalId) -> Result<Body> {
        self.expect(Token::OpenBrace)?;
        if self.token == Token::CloseBrace {
            return Err(self.expected("a block"));
        }
        while !self.eat(Token::CloseBrace) {
            if self.word() == "uselistorder" && !self.scope.body.blocks.is_empty() {
                self.skip_use_list_order()?;
            } else if matches!(self.word(), "define" | "declare" | "attributes") || self.token == Token::End {
                return Err(self.expected("`}`"));
            } else {
                let block = self.define_block()?;
                while !self.statement(block)? {}
            }
        }
        let Scope { mut body, locals, mentioned, numbered_blocks, mut positions, has_retired_expression, .. } =
            take(&mut self.scope);
        if let Some(span) = locals.into_values().filter_map(|entry| entry.1).min_by_key(|span| span.start) {
            return Err(self.undefined(span));
        }
        for &(value, _) in &positions {
            body.inst_mut(value).blocks.iter_mut().for_each(|block| *block = mentioned[*block]);
        }
        if has_retired_expression {
            upgrade::expand_retired_expressions(&mut body, &mut positions);
        }
        let own = &mut self.positions[function];
        own.values = Arena::filled(own.name, body.values.len());
        positions.into_iter().for_each(|(value, position)| own.values[value] = position);
        own.numbered_blocks = numbered_blocks;
        Ok(body)
    }
}
