//! Runs a text with placeholders as the description's semantics say.

use std::cell::RefCell;

use super::encode::{Encoder, Hole, Register};
use super::memory::{Lemmas, Region, byte_at, displaced};
use crate::ir::{Flags, Op, Reg};
use crate::rewrite::node::Scalar;
use crate::support::arena::{Key, Map, OrderedMap};
use crate::target::semantics::{Clause, Expression, Field, Statement, Value, words};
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
    /// The line, with `_` for each hole.
    Operands(String),
}

pub(super) enum Line {
    Label(u32),
    Statements(Vec<Statement>),
}

/// What a `Value::Unknown` is.
#[derive(Clone)]
enum Unknown {
    /// A hole, and the field that it fills.
    Hole(usize, Field),
    /// A numeric label further on in the text.
    Label(u32),
    Term(Term),
}

/// What an assignment changes.
enum Destination {
    Nothing,
    Pc,
    Memory(Term),
    /// All of a register, or the lane with this index.
    Register(Place, Option<Term>),
}

pub(super) struct Execution<'e, 'a> {
    pub encoder: &'e mut Encoder<'a>,
    lemmas: &'e RefCell<Lemmas>,
    unknowns: Vec<Unknown>,
    pub written: OrderedMap<Place, Term>,
    /// What the inputs hold, if they have had to share a register with something that has been written.
    overwritten: OrderedMap<usize, Term>,
    /// The places that an input may be in too. It is in a tied operand's only if the two are one value.
    pub shared: Vec<Place>,
    pub stores: Vec<Region>,
    pub effects: Vec<(Op, Vec<Term>)>,
    /// The address after the text, and where it goes on.
    pub next: Term,
    pub jump: Term,
    /// When the next line runs, and when a jump has led to each label.
    is_reached: Term,
    labels: Map<u32, Term>,
    /// The condition of an `if` that it begins.
    pub begins: Option<Term>,
    /// That each printed number is in the range of its field, and that all else holds which a line requires.
    pub fits: Vec<Term>,
    /// That each byte which it reads is one that it may.
    pub reads_within: Vec<Term>,
}

impl<'e, 'a> Execution<'e, 'a> {
    pub fn new(encoder: &'e mut Encoder<'a>, lemmas: &'e RefCell<Lemmas>) -> Self {
        let (next, is_reached) =
            (encoder.named("the next address", encoder.target.word().bits()), encoder.f.bool(true));
        let (unknowns, written, overwritten, shared, stores, effects, labels, fits, reads_within) = Default::default();
        Self {
            encoder,
            lemmas,
            unknowns,
            written,
            overwritten,
            shared,
            stores,
            effects,
            next,
            jump: next,
            is_reached,
            labels,
            begins: None,
            fits,
            reads_within,
        }
    }

    pub fn decode(&mut self, text: &str) -> Result<Vec<Line>, Undecoded> {
        let (target, holes, unknowns) = (self.encoder.target, &self.encoder.holes, &mut self.unknowns);
        let mut placeholder = |words: &[&str], field: &Field| {
            let (unknown, scalar, length) = match *words {
                ["?", hole, view, ..] => {
                    let (hole, view): (usize, usize) = (hole.parse().ok()?, view.parse().ok()?);
                    let scalar = match (holes.get(hole)?, field) {
                        (Hole::Register(own), _) if *field == Field::Register(own.reg_class, view) => {
                            target.register_scalar(own.reg_class)
                        }
                        (Hole::Number(_), Field::Number(_)) | (Hole::Symbol(_), Field::Address) => target.word(),
                        _ => return None,
                    };
                    (Unknown::Hole(hole, field.clone()), scalar, 3)
                }
                [label, ..] if *field == Field::Address => {
                    (Unknown::Label(label.strip_suffix('f')?.parse().ok()?), target.word(), 1)
                }
                _ => return None,
            };
            unknowns.push(unknown);
            Some((Expression { value: Value::Unknown(unknowns.len() - 1), scalar }, length))
        };
        let decode = |line: &str| {
            if let Some(label) = line.strip_suffix(':').and_then(|label| label.parse().ok()) {
                return Ok(Line::Label(label));
            }
            let words = words(line);
            target.decode(&words, &mut placeholder).map(Line::Statements).ok_or_else(|| {
                match target.semantics.by_mnemonic.contains_key(words[0]) {
                    true => Undecoded::Operands(without_placeholders(line)),
                    false => Undecoded::Unknown,
                }
            })
        };
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(decode).collect()
    }

    fn register(&self, hole: usize) -> Register {
        let Hole::Register(register) = self.encoder.holes[hole] else { unreachable!("only a register is a place") };
        register
    }

    pub fn place_of(&self, hole: usize) -> Place {
        self.register(hole).fixed.map_or(Place::Hole(hole), |register| Place::Cell(register.index()))
    }

    pub fn initial(&self, place: Place) -> Term {
        let target = self.encoder.target;
        let cell = match place {
            Place::Hole(hole) => return self.register(hole).bits,
            Place::Cell(cell) => cell,
        };
        let held = self.encoder.holes.iter().find_map(|hole| match *hole {
            Hole::Register(it) if it.is_input && it.fixed.map(Key::index) == Some(cell) => Some(it.bits),
            _ => None,
        });
        let bits = match cell.checked_sub(target.registers.len()) {
            Some(state) => target.semantics.state[state].1.bits(),
            None => target.register_bits(target.registers[Reg::new(cell)].reg_class),
        };
        held.unwrap_or_else(|| self.encoder.named(&format!("cell {cell}"), bits))
    }

    pub fn read(&self, place: Place) -> Term {
        let overwritten = || if let Place::Hole(hole) = place { self.overwritten.get(&hole) } else { None };
        self.written.get(&place).or_else(overwritten).copied().unwrap_or_else(|| self.initial(place))
    }

    fn write(&mut self, place: Place, value: Term) {
        let f = self.encoder.f;
        let value = f.ite(self.is_reached, value, self.read(place));
        for (input, hole) in self.encoder.holes.iter().enumerate().filter(|_| self.shared.contains(&place)) {
            let &Hole::Register(Register { bits, is_input: true, fixed: None, reg_class }) = hole else { continue };
            let (name, own, is_tied) = match place {
                Place::Hole(hole) => {
                    (format!("hole {hole}"), self.register(hole).reg_class, self.register(hole).is_input)
                }
                Place::Cell(cell) => {
                    (format!("cell {cell}"), self.encoder.target.registers[Reg::new(cell)].reg_class, false)
                }
            };
            if own == reg_class && place != Place::Hole(input) && !self.written.contains_key(&Place::Hole(input)) {
                let shares = f.unknown(&format!("{name} shares with {input}"), &[], Sort::Bool);
                let is_alike = if is_tied || matches!(place, Place::Cell(_)) {
                    f.eq(bits, self.initial(place))
                } else {
                    f.bool(true)
                };
                self.overwritten.insert(input, f.ite(f.and(shares, is_alike), value, self.read(Place::Hole(input))));
            }
        }
        self.written.insert(place, value);
    }

    /// Whether an address is sure to be a known one.
    pub fn same_address(&self, address: Term, known: Term) -> bool {
        self.lemmas.borrow_mut().are_equal(self.encoder.f, &self.encoder.assumed, address, known)
    }

    fn load(&mut self, address: Term, bits: u32) -> Encoded<Term> {
        let (f, regions) = (self.encoder.f, &self.encoder.regions);
        if !self.stores.is_empty() || !self.effects.is_empty() {
            return unsupported("a load after a store");
        }
        // The upper half of a long vector is a load of its own.
        for (region, offset) in [0, 16].into_iter().flat_map(|offset| regions.iter().rev().map(move |it| (it, offset)))
        {
            if 8 * offset + bits <= f.width(region.bits)
                && self.same_address(address, displaced(f, region.address, offset))
            {
                return Ok(f.extract(region.bits, 8 * offset, bits));
            }
        }
        let bytes = (0..bits.div_ceil(8)).rev().map(|offset| byte_at(f, regions, displaced(f, address, offset)));
        let (bytes, are_held): (Vec<Term>, Vec<Term>) = bytes.unzip();
        self.reads_within.push(f.implies(self.is_reached, f.all(are_held)));
        Ok(f.resize(f.concat(&bytes), bits, false))
    }

    /// An expression that is no instruction's, with these terms for its fields.
    pub fn apply(&mut self, expression: &Expression, fields: &[Term]) -> Encoded<Term> {
        let field = |&term: &Term| {
            self.unknowns.push(Unknown::Term(term));
            let scalar = Scalar::Int(self.encoder.f.width(term) as u8);
            Expression { value: Value::Unknown(self.unknowns.len() - 1), scalar }
        };
        let fields: Vec<_> = fields.iter().map(field).collect();
        self.value(&expression.filled(&fields))
    }

    fn value(&mut self, expression: &Expression) -> Encoded<Term> {
        let whole = self.whole(expression)?;
        Ok(self.encoder.f.resize(whole, expression.scalar.bits(), false))
    }

    /// What is computed only if a condition holds can trap or be required only then.
    fn guarded(&mut self, condition: Term, expression: &Expression) -> Encoded<Term> {
        let (f, fits, undefined) = (self.encoder.f, self.fits.len(), self.encoder.run.undefined.len());
        let value = self.value(expression)?;
        self.fits[fits..].iter_mut().for_each(|fits| *fits = f.implies(condition, *fits));
        self.encoder.run.undefined[undefined..].iter_mut().for_each(|traps| *traps = f.and(condition, *traps));
        Ok(value)
    }

    /// It may have more bits than its type.
    fn whole(&mut self, expression: &Expression) -> Encoded<Term> {
        let (f, scalar) = (self.encoder.f, expression.scalar);
        Ok(match &expression.value {
            &Value::Number(bits) => f.number(scalar.bits(), bits),
            &Value::Cell(cell) => self.read(Place::Cell(cell)),
            Value::Pc => self.next,
            Value::Undefined => self.encoder.fresh(scalar.bits()),
            Value::Field(_) => unreachable!("decoding fills in every field"),
            &Value::Unknown(unknown) => match &self.unknowns[unknown] {
                &Unknown::Term(term) => term,
                Unknown::Label(_) => return unsupported("the address of a label"),
                &Unknown::Hole(hole, ref field) => match (self.encoder.holes[hole], field) {
                    (Hole::Number(number), Field::Number(range)) => {
                        let [least, most] = [range.start(), range.end()].map(|&end| f.like(number, end));
                        self.fits.push(f.and(f.at_most(least, number, true), f.at_most(number, most, true)));
                        f.resize(number, scalar.bits(), true)
                    }
                    (Hole::Number(bits) | Hole::Symbol(bits), _) => f.resize(bits, scalar.bits(), true),
                    (Hole::Register(_), _) => self.read(self.place_of(hole)),
                },
            },
            Value::Required(args) => {
                let holds = self.value(&args[0])?;
                self.fits.push(f.is(holds, 1));
                self.whole(&args[1])?
            }
            Value::Op(Op::Load, args) => {
                let address = self.value(&args[0])?;
                self.load(address, scalar.bits())?
            }
            Value::Op(Op::Concat, args) => f.concat(&[self.value(&args[1])?, self.value(&args[0])?]),
            Value::Op(Op::ExtractElement, args) => {
                let (whole, index, bits) = (self.whole(&args[0])?, self.value(&args[1])?, scalar.bits());
                let lanes = (0..f.width(whole) / bits).map(|at| (f.is(index, at), f.extract(whole, at * bits, bits)));
                lanes.fold(f.number(bits, 0), |other, (is_picked, lane)| f.ite(is_picked, lane, other))
            }
            Value::Op(Op::Select, args) => {
                let condition = self.value(&args[0]).map(|bit| f.is(bit, 1))?;
                f.ite(condition, self.guarded(condition, &args[1])?, self.guarded(f.not(condition), &args[2])?)
            }
            Value::Op(op, args) => {
                let typed = |arg: &Expression| self.value(arg).map(|bits| (arg.scalar, self.encoder.run.defined(bits)));
                let args = args.iter().map(typed).collect::<Encoded<Vec<_>>>()?;
                let lane = self.encoder.operation(*op, Flags::empty(), &args, scalar)?;
                if f.as_bool(lane.poison) == Some(false) {
                    lane.bits
                } else {
                    f.ite(lane.poison, self.encoder.fresh(scalar.bits()), lane.bits)
                }
            }
        })
    }

    fn destination(&mut self, place: &Expression) -> Encoded<Destination> {
        Ok(match &place.value {
            &Value::Cell(cell) => Destination::Register(Place::Cell(cell), None),
            &Value::Unknown(unknown) => match self.unknowns[unknown] {
                Unknown::Hole(hole, _) => Destination::Register(self.place_of(hole), None),
                _ => unreachable!("only a register's field is a place"),
            },
            Value::Pc => Destination::Pc,
            Value::Op(Op::Load, args) => Destination::Memory(self.value(&args[0])?),
            Value::Op(Op::Trunc, args) => self.destination(&args[0])?,
            Value::Op(_, args) => match self.destination(&args[0])? {
                Destination::Register(place, None) => Destination::Register(place, Some(self.value(&args[1])?)),
                Destination::Nothing => Destination::Nothing,
                _ => return unsupported("a lane of a lane or of memory as a place"),
            },
            Value::Required(args) => {
                let holds = self.value(&args[0])?;
                self.fits.push(self.encoder.f.is(holds, 1));
                self.destination(&args[1])?
            }
            _ => Destination::Nothing,
        })
    }

    /// If a jump is to a label of the text, that label, and when it is taken.
    fn local_jump(&mut self, to: &Expression) -> Encoded<Option<(u32, Term)>> {
        Ok(match &to.value {
            &Value::Unknown(at) => {
                if let Unknown::Label(label) = self.unknowns[at] {
                    Some((label, self.encoder.f.bool(true)))
                } else {
                    None
                }
            }
            Value::Op(Op::Select, args) if args[2].value == Value::Pc => match self.local_jump(&args[1])? {
                Some((label, _)) => Some((label, self.value(&args[0]).map(|bit| self.encoder.f.is(bit, 1))?)),
                None => None,
            },
            _ => None,
        })
    }

    pub fn run(&mut self, lines: &[Line]) -> Encoded<()> {
        let f = self.encoder.f;
        for line in lines {
            match line {
                Line::Label(label) => {
                    self.is_reached = f.any(self.labels.remove(label).into_iter().chain([self.is_reached]))
                }
                Line::Statements(_) if self.begins.is_some() => return unsupported("a line after a clause"),
                Line::Statements(statements) => self.step(statements)?,
            }
        }
        if self.labels.is_empty() { Ok(()) } else { unsupported("a jump to a label that does not follow") }
    }

    fn step(&mut self, statements: &[Statement]) -> Encoded<()> {
        let (f, undefined) = (self.encoder.f, self.encoder.run.undefined.len());
        let (mut writes, mut effects, mut leaves) = (Vec::new(), Vec::new(), f.bool(false));
        for statement in statements {
            match statement {
                Statement::Set(place, value) => {
                    match if place.value == Value::Pc { self.local_jump(value)? } else { None } {
                        Some((label, is_taken)) => {
                            let arrives = self.labels.entry(label).or_insert(f.bool(false));
                            (*arrives, leaves) = (f.or(*arrives, f.and(self.is_reached, is_taken)), is_taken);
                        }
                        None => writes.push((self.destination(place)?, self.value(value)?)),
                    }
                }
                Statement::Perform(Expression { value: Value::Op(Op::Store, args), .. }) => {
                    writes.push((Destination::Memory(self.value(&args[0])?), self.value(&args[1])?));
                }
                Statement::Perform(Expression { value: Value::Op(op, args), .. }) => {
                    effects.push((*op, args.iter().map(|arg| self.value(arg)).collect::<Encoded<_>>()?));
                }
                Statement::Mask(Clause::If, Some(condition)) => self.begins = Some(self.value(condition)?),
                _ => return unsupported("a clause"),
            }
        }
        self.encoder.run.undefined[undefined..].iter_mut().for_each(|traps| *traps = f.and(self.is_reached, *traps));
        let has_effects = !effects.is_empty() || writes.iter().any(|write| matches!(write.0, Destination::Memory(_)));
        if has_effects && f.as_bool(self.is_reached) != Some(true) {
            return unsupported("an effect after a jump");
        }
        self.effects.extend(effects);
        for (destination, value) in writes {
            match destination {
                Destination::Nothing => {}
                Destination::Pc => {
                    (self.jump, leaves) = (f.ite(self.is_reached, value, self.jump), f.ne(value, self.next))
                }
                Destination::Memory(address) => self.stores.push(Region { address, bits: value }),
                Destination::Register(place, None) => {
                    self.write(place, f.resize(value, f.width(self.read(place)), false))
                }
                Destination::Register(place, Some(index)) => {
                    let (old, bits) = (self.read(place), f.width(value));
                    let lane = |at: u32| f.ite(f.is(index, at), value, f.extract(old, at * bits, bits));
                    self.write(place, f.concat(&(0..f.width(old) / bits).rev().map(lane).collect::<Vec<_>>()));
                }
            }
        }
        self.is_reached = f.and(self.is_reached, f.not(leaves));
        Ok(())
    }
}

fn without_placeholders(line: &str) -> String {
    let mut parts = line.split(" ? ");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "_" + part.splitn(3, ' ').nth(2).unwrap_or_default())
}
