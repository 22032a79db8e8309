//! What a machine's instructions do. It is stated of assembly text, so it owes nothing to the patterns that print it.

use std::ops::RangeInclusive;

use super::{ConditionId, FormId, GlueId, RegClassId, Target};
use crate::ir::{Effect, Flags, Op, Reg};
use crate::rewrite::node::{Scalar, fold, mask};
use crate::support::arena::{Key, Map};

#[derive(Clone, Debug, Default)]
pub(crate) struct Semantics {
    /// The registers that are in no register class, glue among them.
    pub state: Vec<(String, Scalar)>,
    /// Those of them that are parts of a glue register, such as single flags.
    pub glued: Vec<(Cell, GlueId)>,
    pub conditions: Map<ConditionId, Expression>,
    /// For a form and a width, what holds of a register and of the value in it, which are the fields. For a form in
    /// glue it is the value.
    pub promises: Map<(FormId, u32), Expression>,
    pub modes: Vec<Mode>,
    pub instructions: Vec<(Syntax, Vec<Statement>)>,
    /// The instructions by their first word, which is empty for those that start with a field.
    pub by_mnemonic: Map<String, Vec<usize>>,
}

/// An operand as an assembler reads it, with the value of each way to write it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Mode {
    pub name: String,
    pub scalar: Scalar,
    /// How many modes nest in it, itself included.
    pub depth: usize,
    pub alternatives: Vec<(Syntax, Expression)>,
}

pub(crate) type Syntax = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    Word(String),
    Field(Field),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    /// As it is spelled in this view. Its value is the whole register.
    Register(RegClassId, usize),
    /// Its value is a word, which has to be in this range.
    Number(RangeInclusive<i128>),
    /// A symbol or a label, perhaps with an offset.
    Address,
    Mode(usize),
}

/// The cells are the registers and then the `state`.
pub(crate) type Cell = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Expression {
    pub value: Value,
    pub scalar: Scalar,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Number(u128),
    Cell(Cell),
    /// Read, the address of the next instruction. Written, a jump.
    Pc,
    /// A field of a syntax, or a parameter of an intrinsic. Decoding fills in the fields.
    Field(usize),
    /// What whoever decodes a line knows by this number.
    Unknown(usize),
    /// `ExtractElement` takes a lane of its own type from any bits. Only it sees all of a `Concat`, or of a register
    /// that is wider than an integer can be.
    Op(Op, Vec<Expression>),
    /// The second, if the first holds. Otherwise the line cannot be assembled or run.
    Required(Box<[Expression; 2]>),
    Undefined,
}

/// All of an instruction's statements read the state as it was before any of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statement {
    /// A lane keeps the rest of its register, a truncation clears it, a load is a store, and a number takes nothing.
    Set(Expression, Expression),
    /// For so many lanes, whose number is a field after all others.
    Each(u32, Box<Statement>),
    /// A `store`, an `output` or a `trap`.
    Perform(Expression),
    /// Only `If` has a condition.
    Mask(Clause, Option<Expression>),
}

/// What changes the set of lanes that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
            Value::Op(Op::Select, args) => match args[0].filled(fields) {
                Self { value: Value::Number(truth), .. } if !args[1 + truth as usize].loads(fields) => {
                    return args[2 - truth as usize].filled(fields);
                }
                condition => Value::Op(Op::Select, vec![condition, args[1].filled(fields), args[2].filled(fields)]),
            },
            Value::Op(op, args) => {
                let args: Vec<_> = args.iter().map(|arg| arg.filled(fields)).collect();
                let number = |arg: &Self| if let Value::Number(bits) = arg.value { Some(bits) } else { None };
                let numbers =
                    args.iter().map(number).collect::<Option<Vec<_>>>().filter(|_| op.effect() == Effect::Pure);
                let folded =
                    numbers.and_then(|it| fold(*op, Flags::empty(), self.scalar, args.last()?.scalar, &it).bits());
                folded.map_or(Value::Op(*op, args), Value::Number)
            }
            Value::Required(args) => Value::Required(Box::new(args.each_ref().map(|arg| arg.filled(fields)))),
            other => other.clone(),
        };
        Self { value, scalar: self.scalar }
    }

    fn loads(&self, fields: &[Self]) -> bool {
        match &self.value {
            &Value::Field(field) => fields.get(field).is_some_and(|own| own.loads(&[])),
            Value::Op(op, args) => *op == Op::Load || args.iter().any(|arg| arg.loads(fields)),
            Value::Required(args) => args[1].loads(fields),
            _ => false,
        }
    }

    /// Whether it has nothing but whole registers, numbers and operations on them.
    fn is_plain(&self) -> bool {
        match &self.value {
            Value::Op(Op::ExtractElement | Op::Concat, _) | Value::Required(_) | Value::Undefined => false,
            Value::Op(_, args) => args.iter().all(Self::is_plain),
            _ => true,
        }
    }
}

impl Statement {
    /// Adds what it comes to with these fields, which has no `Each`.
    fn fill(&self, fields: &[Expression], word: Scalar, filled: &mut Vec<Self>) {
        match self {
            Self::Set(place, value) => filled.push(Self::Set(place.filled(fields), value.filled(fields))),
            Self::Perform(effect) => filled.push(Self::Perform(effect.filled(fields))),
            Self::Mask(clause, test) => filled.push(Self::Mask(*clause, test.as_ref().map(|it| it.filled(fields)))),
            Self::Each(count, statement) => {
                for lane in 0..*count {
                    statement.fill(&[fields, &[Expression::number(lane.into(), word)]].concat(), word, filled);
                }
            }
        }
    }

    /// Whether a simulator can run it.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Set(place, value) => matches!(place.value, Value::Cell(_) | Value::Pc) && value.is_plain(),
            Self::Perform(value) | Self::Mask(_, Some(value)) => value.is_plain(),
            Self::Mask(_, None) => true,
            Self::Each(..) => false,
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
            '$' if text[1..].starts_with(|c: char| c.is_ascii_digit()) => 1,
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

    /// All the bits of a register of this class.
    pub(crate) fn register_bits(&self, reg_class: RegClassId) -> u32 {
        let vectors = self.vectors.iter().filter(|vectors| vectors.reg_class == reg_class);
        vectors.map(|vectors| vectors.bits).fold(self.register_scalar(reg_class).bits(), u32::max)
    }

    /// The glue register that a cell is, or is a part of.
    pub(crate) fn glue_in(&self, cell: Cell) -> Option<GlueId> {
        let whole = self.glue.keys().find(|&glue| self.glue_cell(glue).is_some_and(|own| own.0 == cell));
        whole.or_else(|| Some(self.semantics.glued.iter().find(|part| part.0 == cell)?.1))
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
        let starting = |word: &str| self.semantics.by_mnemonic.get(word).into_iter().flatten().copied();
        let mut tried: Vec<usize> = starting(line.first()?).chain(starting("")).collect();
        tried.sort_unstable();
        tried.into_iter().map(|index| &self.semantics.instructions[index]).find_map(|(syntax, statements)| {
            let (fields, _) = self.readings(syntax, line, symbols).into_iter().find(|(_, end)| *end == line.len())?;
            let mut filled = Vec::new();
            statements.iter().for_each(|statement| statement.fill(&fields, self.word(), &mut filled));
            Some(filled)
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
            &Field::Register(reg_class, view) => {
                // A sign, such as `%`, is a word of its own.
                let length = |id: Reg| {
                    let mut rest = self.registers[id].spellings[view].as_str();
                    let taken = line
                        .iter()
                        .take_while(|word| rest.strip_prefix(**word).inspect(|after| rest = after).is_some());
                    Some(taken.count()).filter(|_| rest.is_empty())
                };
                let mut registers = self.reg_classes[reg_class].registers.iter();
                registers.find_map(|&id| Some((self.register_cell(id), length(id)?)))
            }
            Field::Number(range) => leading_number(line)
                .filter(|(number, _)| range.contains(number))
                .map(|(number, length)| (Expression::number(number as u128, self.word()), length)),
            Field::Address => None,
        };
        literal.or_else(|| symbols(line, field)).into_iter().collect()
    }
}
