//! What a machine's instructions do. It is stated of assembly text, so it owes nothing to the patterns that print it.

use std::ops::RangeInclusive;

use super::{GlueId, RegClassId, Target};
use crate::ir::{Op, Reg};
use crate::rewrite::node::{Scalar, mask};
use crate::support::arena::Key;

#[derive(Clone, Debug, Default)]
pub(crate) struct Semantics {
    /// The registers that are in no register class, glue among them.
    pub state: Vec<(String, Scalar)>,
    pub modes: Vec<Mode>,
    pub instructions: Vec<(Syntax, Vec<Statement>)>,
}

/// An operand as an assembler reads it, with the value of each way to write it.
#[derive(Clone, Debug)]
pub(crate) struct Mode {
    pub name: String,
    pub scalar: Scalar,
    /// How many modes nest in it, itself included.
    pub depth: usize,
    pub alternatives: Vec<(Syntax, Expression)>,
}

pub(crate) type Syntax = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Word(String),
    Field(Field),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Register(RegClassId),
    /// Its value is a word, which has to be in this range.
    Number(RangeInclusive<i128>),
    /// A symbol or a label, perhaps with an offset.
    Address,
    Mode(usize),
}

/// The cells are the registers and then the `state`.
pub(crate) type Cell = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Expression {
    pub value: Value,
    pub scalar: Scalar,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Number(u128),
    Cell(Cell),
    /// Read, the address of the next instruction. Written, a jump.
    Pc,
    /// A field of a syntax, or a parameter of an intrinsic. Decoding fills in the fields.
    Field(usize),
    /// What whoever decodes a line knows by this number.
    Unknown(usize),
    Op(Op, Vec<Expression>),
}

/// All of an instruction's statements read the state as it was before any of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    Set(Expression, Expression),
    /// A `store`, an `output` or a `trap`.
    Perform(Expression),
    /// Only `If` has a condition.
    Mask(Clause, Option<Expression>),
}

/// What changes the set of lanes that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    If,
    Else,
    EndIf,
    Loop,
    Break,
    Continue,
    EndLoop,
}

impl Clause {
    pub const ALL: [Self; 7] =
        [Self::If, Self::Else, Self::EndIf, Self::Loop, Self::Break, Self::Continue, Self::EndLoop];

    /// Of the statement, and of the text that a structured target prints for it.
    pub fn name(self) -> &'static str {
        ["begin_if", "begin_else", "end_if", "begin_loop", "break_loop", "continue_loop", "end_loop"][self as usize]
    }
}

/// A function that a description defines in terms of operations.
#[derive(Clone, Debug)]
pub(crate) struct Intrinsic {
    pub params: Vec<Scalar>,
    /// One that does nothing has none.
    pub body: Option<Expression>,
}

impl Expression {
    pub fn number(bits: u128, scalar: Scalar) -> Self {
        Self { value: Value::Number(bits & mask(scalar.bits())), scalar }
    }

    pub fn filled(&self, fields: &[Self]) -> Self {
        let value = match &self.value {
            &Value::Field(field) => return fields[field].clone(),
            Value::Op(op, args) => Value::Op(*op, args.iter().map(|arg| arg.filled(fields)).collect()),
            other => other.clone(),
        };
        Self { value, scalar: self.scalar }
    }
}

impl Statement {
    fn filled(&self, fields: &[Expression]) -> Self {
        match self {
            Self::Set(place, value) => Self::Set(place.filled(fields), value.filled(fields)),
            Self::Perform(effect) => Self::Perform(effect.filled(fields)),
            Self::Mask(clause, condition) => Self::Mask(*clause, condition.as_ref().map(|it| it.filled(fields))),
        }
    }
}

/// Splits assembly text into names, numbers, quoted names and single signs.
pub(crate) fn words(mut text: &str) -> Vec<&str> {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    let mut words = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return words };
        let length = match first {
            '"' => text[1..].find('"').map_or(text.len(), |end| end + 2),
            _ if is_plain(first) => text.find(|c| !is_plain(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        words.push(&text[..length]);
        text = &text[length..];
    }
}

/// The number that these words start with, and how many of them it takes.
pub(crate) fn leading_number(words: &[&str]) -> Option<(i128, usize)> {
    let signs = usize::from(words.first() == Some(&"-"));
    let digits = words.get(signs)?;
    let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16)).ok()?;
    Some((if signs == 1 { -number } else { number }, signs + 1))
}

/// Reads a field that is neither a register's name nor a number, and says how many words it takes.
pub(crate) type Symbols<'a> = dyn FnMut(&[&str], &Field) -> Option<(Expression, usize)> + 'a;

impl Target {
    pub(crate) fn word(&self) -> Scalar {
        Scalar::Int(self.layout.pointer_bits(0).min(64) as u8)
    }

    /// The integer that fills a register.
    pub(crate) fn register_scalar(&self, reg_class: RegClassId) -> Scalar {
        Scalar::Int((self.reg_classes[reg_class].bytes.min(16) * 8) as u8)
    }

    pub(crate) fn register_cell(&self, register: Reg) -> Expression {
        Expression {
            value: Value::Cell(register.index()),
            scalar: self.register_scalar(self.registers[register].reg_class),
        }
    }

    /// The register or the `state` of this name.
    pub(crate) fn cell_named(&self, name: &str) -> Option<Expression> {
        let state = &self.semantics.state;
        match state.iter().position(|(known, _)| known == name) {
            Some(at) => Some(Expression { value: Value::Cell(self.registers.len() + at), scalar: state[at].1 }),
            None => self.registers.keys().find(|&id| self.registers[id].name == name).map(|id| self.register_cell(id)),
        }
    }

    /// The `state` that has a glue register's name.
    pub(crate) fn glue_cell(&self, glue: GlueId) -> Option<(Cell, Scalar)> {
        match self.cell_named(&self.glue[glue])? {
            Expression { value: Value::Cell(cell), scalar } => Some((cell, scalar)),
            _ => None,
        }
    }

    /// What a line does, according to the first instruction whose syntax it has.
    pub(crate) fn decode(&self, line: &[&str], symbols: &mut Symbols<'_>) -> Option<Vec<Statement>> {
        self.semantics.instructions.iter().find_map(|(syntax, statements)| {
            let (fields, _) = self.readings(syntax, line, symbols).into_iter().find(|(_, end)| *end == line.len())?;
            Some(statements.iter().map(|statement| statement.filled(&fields)).collect())
        })
    }

    /// For each number of words at the start of `line` that have this syntax, the values of its fields.
    fn readings(&self, syntax: &Syntax, line: &[&str], symbols: &mut Symbols<'_>) -> Vec<(Vec<Expression>, usize)> {
        let mut readings = vec![(Vec::new(), 0)];
        for piece in syntax {
            let mut longer: Vec<(Vec<Expression>, usize)> = Vec::new();
            for (fields, at) in readings {
                match piece {
                    Piece::Word(word) => {
                        longer.extend((line.get(at) == Some(&word.as_str())).then_some((fields, at + 1)))
                    }
                    Piece::Field(field) => {
                        for (value, length) in self.values(field, &line[at..], symbols) {
                            if longer.iter().all(|(_, end)| *end != at + length) {
                                longer.push(([&fields[..], &[value]].concat(), at + length));
                            }
                        }
                    }
                }
            }
            readings = longer;
        }
        readings
    }

    fn values(&self, field: &Field, line: &[&str], symbols: &mut Symbols<'_>) -> Vec<(Expression, usize)> {
        let literal = match field {
            &Field::Mode(mode) => {
                let read = |(syntax, value): &(Syntax, Expression)| {
                    let readings = self.readings(syntax, line, symbols).into_iter();
                    readings.map(|(fields, length)| (value.filled(&fields), length)).collect::<Vec<_>>()
                };
                return self.semantics.modes[mode].alternatives.iter().flat_map(read).collect();
            }
            &Field::Register(reg_class) => {
                let is_named = |&&id: &&Reg| line.first() == Some(&self.registers[id].spellings[0].as_str());
                self.reg_classes[reg_class].registers.iter().find(is_named).map(|&id| (self.register_cell(id), 1))
            }
            Field::Number(range) => leading_number(line)
                .filter(|(number, _)| range.contains(number))
                .map(|(number, length)| (Expression::number(number as u128, self.word()), length)),
            Field::Address => None,
        };
        literal.or_else(|| symbols(line, field)).into_iter().collect()
    }
}
