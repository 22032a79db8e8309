//! Gives each value and block of a body a name or a number of its own.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use crate::ir::literal::{Identifier, is_number};
use crate::ir::{Block, Body, Opcode, Type, Value};
use crate::support::arena::{Arena, Map};

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Label<'a> {
    /// No block lists the instruction, or it has no result.
    Missing,
    Number(u32),
    Name(Cow<'a, str>),
}

impl Label<'_> {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }
}

impl Display for Label<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => out.write_str("<missing>"),
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => Identifier(name.as_bytes()).fmt(out),
        }
    }
}

pub(super) struct Names<'a> {
    pub body: &'a Body,
    pub values: Arena<Value, Label<'a>>,
    pub blocks: Arena<Block, Label<'a>>,
    /// An overflow test is written as two instructions. This is the number of the first.
    pub pairs: Map<Value, u32>,
}

impl<'a> Names<'a> {
    pub fn new(body: &'a Body) -> Self {
        let value_name = |value: Value| body.values[value].name.as_deref().filter(|name| !name.is_empty());
        let block_name = |block: Block| body.blocks[block].name.as_deref().filter(|name| !is_number(name));
        let listed = body.params.iter().chain(body.blocks.values().flat_map(|block| &block.insts));
        let wished = listed.filter_map(|&value| value_name(value)).chain(body.blocks.keys().filter_map(block_name));
        let mut pool = Pool { next_number: 0, takers: wished.map(|name| (Cow::Borrowed(name), 0)).collect() };

        let mut values = Arena::filled(Label::Missing, body.values.len());
        let (mut blocks, mut pairs) = (Arena::default(), Map::default());
        for &param in &body.params {
            values[param] = pool.take(value_name(param));
        }
        for (block, data) in body.blocks.iter() {
            blocks.push(pool.take(block_name(block)));
            for &value in &data.insts {
                let opcode = &body.inst(value).opcode;
                if matches!(opcode, Opcode::Op(op) if op.overflow_intrinsic().is_some()) {
                    pairs.insert(value, pool.number());
                }
                if *body.ty(value) != Type::Void || matches!(opcode, Opcode::MachineCall(_)) {
                    values[value] = pool.take(value_name(value));
                }
            }
        }
        Self { body, values, blocks, pairs }
    }
}

struct Pool<'a> {
    next_number: u32,
    /// Every name that is wished for or made up, and how often it has been asked for.
    takers: Map<Cow<'a, str>, u32>,
}

impl<'a> Pool<'a> {
    fn number(&mut self) -> u32 {
        self.next_number += 1;
        self.next_number - 1
    }

    /// The first to ask for a name gets it, and the others get it with a suffix.
    fn take(&mut self, wish: Option<&'a str>) -> Label<'a> {
        let Some(wish) = wish else { return Label::Number(self.number()) };
        loop {
            let takers = self.takers.get_mut(wish).expect("all wishes are in the pool");
            *takers += 1;
            if *takers == 1 {
                return Label::Name(wish.into());
            }
            let name = format!("{wish}.{}", *takers - 1);
            if !self.takers.contains_key(name.as_str()) {
                self.takers.insert(name.clone().into(), 1);
                return Label::Name(name.into());
            }
        }
    }
}
