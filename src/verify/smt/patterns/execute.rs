//! Runs a text with placeholders as the description's semantics say.

use super::encode::{Encoder, Hole};
use crate::ir::{Flags, Op};
use crate::rewrite::node::Scalar;
use crate::support::arena::{Key, OrderedMap};
use crate::target::semantics::{Clause, Expression, Field, Piece, Statement, Value, words};
use crate::verify::smt::formula::{Sort, Term};
use crate::verify::smt::run::{Encoded, unsupported};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Hole(usize),
    Cell(usize),
}

/// Why a line has no meaning.
pub(super) enum Undecoded {
    /// No instruction has its first word.
    Unknown,
    /// The line, with `$N` for each hole.
    Operands(String),
}

pub(super) struct Execution<'e, 'a> {
    pub encoder: &'e mut Encoder<'a>,
    /// What each `Value::Unknown` is: a hole, and the field that it fills.
    unknowns: Vec<(usize, Field)>,
    pub written: OrderedMap<Place, Term>,
    /// What the inputs hold, if they have had to share a register with something that has been written.
    overwritten: OrderedMap<usize, Term>,
    pub may_share: bool,
    pub effects: Vec<(Op, Vec<Term>)>,
    /// The address after the text, and where it goes on.
    pub next: Term,
    pub jump: Option<Term>,
    /// The condition of an `if` that it begins.
    pub begins: Option<Term>,
    /// That each printed number is in the range of its field.
    pub fits: Vec<Term>,
}

impl<'e, 'a> Execution<'e, 'a> {
    pub fn new(encoder: &'e mut Encoder<'a>) -> Self {
        let next = encoder.fresh("next", encoder.target.word().bits());
        let (unknowns, written, overwritten, effects, fits) = Default::default();
        Self { encoder, unknowns, written, overwritten, may_share: true, effects, next, jump: None, begins: None, fits }
    }

    pub fn decode(&mut self, text: &str) -> Result<Vec<Vec<Statement>>, Undecoded> {
        let (target, holes, unknowns) = (self.encoder.target, &self.encoder.holes, &mut self.unknowns);
        let mut placeholder = |words: &[&str], field: &Field| {
            let hole: usize = words.first()?.strip_prefix('$')?.parse().ok()?;
            let scalar = match (*holes.get(hole)?, field) {
                (Hole::Register { reg_class, .. }, &Field::Register(wanted)) if reg_class == wanted => {
                    target.register_scalar(reg_class)
                }
                (Hole::Number(_) | Hole::Reached(_), Field::Number(_)) | (Hole::Symbol(_), Field::Address) => {
                    target.word()
                }
                _ => return None,
            };
            unknowns.push((hole, field.clone()));
            Some((Expression { value: Value::Unknown(unknowns.len() - 1), scalar }, 1))
        };
        let decode = |line: &str| {
            let words = words(line);
            target.decode(&words, &mut placeholder).ok_or_else(|| {
                let mut starts = target.semantics.instructions.iter().filter_map(|(syntax, _)| syntax.first());
                match starts.any(|start| matches!(start, Piece::Word(word) if word == words[0])) {
                    true => Undecoded::Operands(line.into()),
                    false => Undecoded::Unknown,
                }
            })
        };
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(decode).collect()
    }

    pub fn place_of(&self, hole: usize) -> Place {
        match self.encoder.holes[hole] {
            Hole::Register { fixed: Some(register), .. } => Place::Cell(register.index()),
            _ => Place::Hole(hole),
        }
    }

    pub fn read(&self, place: Place, scalar: Scalar) -> Term {
        match (self.written.get(&place), place) {
            (Some(&bits), _) => bits,
            (_, Place::Cell(cell)) => self.encoder.initial(cell, scalar),
            (_, Place::Hole(hole)) => match self.encoder.holes[hole] {
                Hole::Register { bits, .. } => self.overwritten.get(&hole).copied().unwrap_or(bits),
                _ => unreachable!("only a register is a place"),
            },
        }
    }

    fn write(&mut self, place: Place, value: Term) {
        let (f, holes) = (self.encoder.f, &self.encoder.holes);
        if let Place::Hole(written) = place
            && let Hole::Register { reg_class: own, is_input: false, .. } = holes[written]
            && self.may_share
        {
            for (input, hole) in holes.iter().enumerate() {
                if matches!(*hole, Hole::Register { reg_class, is_input: true, fixed: None, .. } if reg_class == own) {
                    let shares = f.unknown(&format!("{written} shares with {input}"), &[], Sort::Bool);
                    let old = self.read(Place::Hole(input), Scalar::Opaque);
                    self.overwritten.insert(input, f.ite(shares, value, old));
                }
            }
        }
        self.written.insert(place, value);
    }

    fn value(&mut self, expression: &Expression) -> Encoded<Term> {
        let (f, scalar) = (self.encoder.f, expression.scalar);
        Ok(match &expression.value {
            &Value::Number(bits) => f.number(scalar.bits(), bits),
            &Value::Cell(cell) => self.read(Place::Cell(cell), scalar),
            Value::Pc => self.next,
            Value::Field(_) => unreachable!("decoding fills in every field"),
            &Value::Unknown(unknown) => match (self.encoder.holes[self.unknowns[unknown].0], &self.unknowns[unknown].1)
            {
                (Hole::Number(number), Field::Number(range)) => {
                    let [least, most] = [range.start(), range.end()].map(|&end| f.like(number, end));
                    self.fits.push(f.and(f.at_most(least, number, true), f.at_most(number, most, true)));
                    f.resize(number, scalar.bits(), true)
                }
                (Hole::Number(bits) | Hole::Reached(bits) | Hole::Symbol(bits), _) => {
                    f.resize(bits, scalar.bits(), true)
                }
                (Hole::Register { .. }, _) => self.read(self.place_of(self.unknowns[unknown].0), scalar),
            },
            Value::Op(Op::Load, _) if !self.effects.is_empty() => return unsupported("a load after a store"),
            Value::Op(op, args) => {
                let typed = |arg: &Expression| self.value(arg).map(|bits| (arg.scalar, self.encoder.run.defined(bits)));
                let args = args.iter().map(typed).collect::<Encoded<Vec<_>>>()?;
                let lane = self.encoder.operation(*op, Flags::empty(), &args, scalar)?;
                f.ite(lane.poison, self.encoder.fresh("any", scalar.bits()), lane.bits)
            }
        })
    }

    pub fn run(&mut self, statements: &[Statement]) -> Encoded<()> {
        if self.jump.or(self.begins).is_some() {
            return unsupported("a jump within a text");
        }
        let (mut writes, mut effects) = (Vec::new(), Vec::new());
        for statement in statements {
            match statement {
                Statement::Set(place, value) => writes.push((&place.value, self.value(value)?)),
                Statement::Perform(Expression { value: Value::Op(op, args), .. }) => {
                    effects.push((*op, args.iter().map(|arg| self.value(arg)).collect::<Encoded<_>>()?));
                }
                Statement::Mask(Clause::If, Some(condition)) => self.begins = Some(self.value(condition)?),
                _ => return unsupported("a clause"),
            }
        }
        self.effects.extend(effects);
        for (place, value) in writes {
            match *place {
                Value::Cell(cell) => self.write(Place::Cell(cell), value),
                Value::Unknown(unknown) => self.write(self.place_of(self.unknowns[unknown].0), value),
                _ => self.jump = Some(value),
            }
        }
        Ok(())
    }
}
