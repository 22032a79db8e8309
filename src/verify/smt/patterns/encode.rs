//! An instance of a target's pattern as formulas, and its text with a placeholder in each hole.

use crate::ir::{Op, Reg};
use crate::rewrite::node::{Scalar, Ty, mask};
use crate::rewrite::rules::{self, TermKind};
use crate::support::arena::Map;
use crate::target::{Home, Instance, Modifier, Part, RegClassId, Role, Target, Template};
use crate::verify::smt::formula::{Formula, Side, Sort, Term};
use crate::verify::smt::rules::fact_holds;
use crate::verify::smt::run::{Encoded, Lane, Run, unsupported};

/// Printed numbers are compared at this width, which holds every signed and every unsigned word.
pub(super) const NUMBER_BITS: u32 = 129;
/// A frame is smaller than this many bits can count.
const FRAME_BITS: u32 = 30;

/// What `$N` stands for in a text.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    /// With what it holds at the start. An `input` is read by the instruction.
    Register {
        reg_class: RegClassId,
        bits: Term,
        is_input: bool,
        fixed: Option<Reg>,
    },
    Number(Term),
    /// An offset that emission brings into the instruction's reach.
    Reached(Term),
    Symbol(Term),
}

/// An instance's variables, and how a text prints them.
pub(super) struct Bound<'a> {
    instance: &'a Instance<'a>,
    pub vars: Vec<Lane>,
    pub fields: Vec<Field<'a>>,
}

pub(super) enum Field<'a> {
    Register(usize),
    Glue,
    Constant(Term),
    Symbol(Term),
    Slot { base: usize, offset: Term },
    Nested(Bound<'a>),
}

pub(super) struct Encoder<'a> {
    pub f: &'a Formula,
    pub target: &'a Target,
    pub run: Run<'a>,
    pub holes: Vec<Hole>,
    /// What holds whenever the pattern matches.
    pub assumed: Vec<Term>,
    /// The variables, for a counterexample.
    pub shown: Vec<(String, Term)>,
    /// The widths of the loads so far.
    pub loads: Vec<u32>,
    /// Something in it has a meaning that only its description's author knows.
    pub is_vague: bool,
    /// Only some of the values of a type that its register class `extends` are tried, so it can be refuted but not proved.
    pub is_partial: bool,
    facts: Map<(Term, rules::Fact), Term>,
}

impl<'a> Encoder<'a> {
    pub fn new(f: &'a Formula, target: &'a Target) -> Self {
        let (holes, assumed, shown, loads, facts) = Default::default();
        let run = Run::new(f, &target.layout, Side::Target);
        Self { f, target, run, holes, assumed, shown, loads, is_vague: false, is_partial: false, facts }
    }

    pub fn fresh(&self, name: &str, bits: u32) -> Term {
        self.f.unknown(&format!("{name} {}", self.f.len()), &[], Sort::Bits(bits))
    }

    /// What a register outside the holes, or a `state`, holds at the start.
    pub fn initial(&self, cell: usize, scalar: Scalar) -> Term {
        self.f.unknown(&format!("cell {cell}"), &[], Sort::Bits(scalar.bits()))
    }

    pub fn register(&mut self, reg_class: RegClassId, is_input: bool) -> (usize, Term) {
        let bits = self.fresh("register", self.target.register_scalar(reg_class).bits());
        self.holes.push(Hole::Register { reg_class, bits, is_input, fixed: None });
        (self.holes.len() - 1, bits)
    }

    /// Gives the variables values, and assumes the guards.
    pub fn bind(&mut self, instance: &'a Instance<'a>, path: &str) -> Encoded<Bound<'a>> {
        let mut bound = Bound { instance, vars: Vec::new(), fields: Vec::new() };
        for (index, var) in instance.entry.pattern.vars.iter().enumerate() {
            let (field, lane) = self.variable(instance, index, &format!("{path}{}", var.name))?;
            bound.fields.push(field);
            bound.vars.push(lane);
        }
        let undefined = self.run.undefined.len();
        for guard in &instance.entry.pattern.guards {
            let holds = self.term(guard, &bound)?;
            self.assumed.extend([self.f.not(holds.poison), self.f.is(holds.bits, 1)]);
        }
        for value in &instance.entry.values {
            let value = self.term(value, &bound)?;
            self.assumed.push(self.f.not(value.poison));
            bound.fields.push(Field::Constant(value.bits));
        }
        self.assumed.extend(self.run.undefined.drain(undefined..).map(|undefined| self.f.not(undefined)));
        Ok(bound)
    }

    fn variable(&mut self, instance: &'a Instance<'a>, var: usize, name: &str) -> Encoded<(Field<'a>, Lane)> {
        let (f, target, scalar) = (self.f, self.target, instance.variable(var));
        let free = self.fresh(name, scalar.bits());
        let (field, held) = match (instance.entry.roles[var], &instance.nested[var]) {
            (_, Some(inner)) => {
                let inner = self.bind(inner, &format!("{name}."))?;
                let value = self.term(&inner.instance.entry.pattern.root, &inner)?;
                return Ok((Field::Nested(inner), value));
            }
            (Role::Form(form), _) => match target.forms[form].home {
                Home::RegClass(reg_class) => {
                    self.is_vague |= target.reg_classes[reg_class].form != form;
                    let (hole, bits) = self.register(reg_class, true);
                    if !target.takes_any_bits(Ty::scalar(scalar)) {
                        // Zeros and copies of the sign are the same above a value that is not negative.
                        self.assumed
                            .push(f.is(f.extract(bits, scalar.bits() - 1, f.width(bits) + 1 - scalar.bits()), 0));
                        self.is_partial = true;
                    }
                    (Field::Register(hole), bits)
                }
                Home::Glue(glue) => {
                    let cell = target.glue_cell(glue).filter(|cell| cell.1.bits() >= scalar.bits());
                    self.is_vague |= cell.is_none();
                    (Field::Glue, cell.map_or(free, |(cell, scalar)| self.initial(cell, scalar)))
                }
            },
            (Role::Address(crate::target::AddressRole::Slot), _) => {
                let (base, bits) = self.register(target.registers[target.stack.pointer].reg_class, true);
                let offset = f.resize(self.fresh(name, FRAME_BITS + 1), NUMBER_BITS, true);
                self.assumed.push(f.less(f.like(offset, -(1i64 << FRAME_BITS)), offset, true));
                let parts = [bits, offset].map(|part| f.resize(part, scalar.bits(), false));
                (Field::Slot { base, offset }, f.apply("bvadd", &parts))
            }
            (Role::Address(_), _) => (Field::Symbol(free), free),
            (Role::Constant | Role::Operand(_), _) => (Field::Constant(free), free),
        };
        self.shown.extend((!name.ends_with('\'')).then(|| (name.to_owned(), held)));
        Ok((field, self.run.defined(f.resize(held, scalar.bits(), false))))
    }

    pub fn term(&mut self, term: &rules::Term, bound: &Bound<'_>) -> Encoded<Lane> {
        let (f, scalar) = (self.f, bound.instance.scalar(term));
        let number = match &term.kind {
            &TermKind::Var(var) => return Ok(bound.vars[var]),
            &TermKind::Fact(fact, var) => {
                let (value, fresh) = (bound.vars[var], self.fresh("fact", scalar.bits()));
                let known = *self.facts.entry((value.bits, fact)).or_insert(fresh);
                self.assumed
                    .extend((!fact.is_test()).then(|| f.or(value.poison, fact_holds(f, fact, known, value.bits))));
                return Ok(self.run.defined(known));
            }
            TermKind::Op(op, flags, args) => {
                let typed = |arg| Ok((bound.instance.scalar(arg), self.term(arg, bound)?));
                let args = args.iter().map(typed).collect::<Encoded<Vec<_>>>()?;
                return self.operation(*op, *flags, &args, scalar);
            }
            TermKind::Reciprocal(_) => return unsupported("`reciprocal`"),
            &TermKind::Width(of) => {
                Some(bound.instance.scalars[of].bits().into()).filter(|&bits| bits <= mask(scalar.bits()))
            }
            TermKind::Lanes(_) => Some(0),
            _ => term.number(scalar),
        };
        Ok(Lane { bits: f.number(scalar.bits(), number.unwrap_or(0)), poison: f.bool(number.is_none()) })
    }

    pub fn operation(
        &mut self,
        op: Op,
        flags: crate::ir::Flags,
        args: &[(Scalar, Lane)],
        result: Scalar,
    ) -> Encoded<Lane> {
        let f = self.f;
        let bits = match (op, args) {
            (Op::Load, [(_, address)]) => {
                self.loads.push(result.bits());
                self.run.undefined_if(address.poison);
                let at = |offset| f.apply("bvadd", &[address.bits, f.like(address.bits, offset)]);
                let bytes = (0..result.bits().div_ceil(8))
                    .rev()
                    .map(|offset| f.unknown("memory", &[at(offset)], Sort::Bits(8)));
                f.concat(&bytes.collect::<Vec<_>>())
            }
            (Op::Input, [(_, port)]) => f.unknown("input", &[f.resize(port.bits, 128, false)], Sort::Bits(128)),
            (Op::ThreadLocal | Op::Freeze, [(_, value)]) => value.bits,
            _ => {
                let types: Vec<_> = args.iter().map(|arg| Ty::scalar(arg.0).to_type()).collect();
                let args: Vec<_> = types.iter().zip(args).map(|(ty, arg)| (ty, vec![arg.1])).collect();
                return Ok(self.run.operation(op, flags, &args, &Ty::scalar(result).to_type())?[0]);
            }
        };
        Ok(self.run.defined(f.resize(bits, result.bits(), false)))
    }

    fn placeholder(&mut self, hole: Hole) -> usize {
        self.holes.push(hole);
        self.holes.len() - 1
    }

    /// `others` are the holes that the names after the fields stand for.
    pub fn render(&mut self, text: &Template, bound: &Bound<'_>, others: &[usize], out: &mut String) -> Encoded<()> {
        let f = self.f;
        for part in &text.parts {
            let (name, plus, modifier) = match *part {
                Part::Text(ref text) => {
                    out.push_str(text);
                    continue;
                }
                Part::Hole { name, plus, modifier } => (name, plus, modifier),
            };
            let added = |to: Term| match plus.map(|plus| &bound.fields[plus]) {
                Some(&Field::Constant(more)) => f.apply("bvadd", &[to, f.resize(more, f.width(to), true)]),
                _ => to,
            };
            let hole = match (bound.fields.get(name), modifier) {
                (None, Modifier::None) => others[name - bound.fields.len()],
                (Some(&Field::Register(hole)), Modifier::None)
                | (Some(&Field::Slot { base: hole, .. }), Modifier::Base) => hole,
                (Some(&Field::Constant(bits)), Modifier::None | Modifier::Unsigned) => {
                    self.placeholder(Hole::Number(f.resize(bits, NUMBER_BITS, modifier == Modifier::None)))
                }
                (Some(&Field::Symbol(address)), _) => self.placeholder(Hole::Symbol(added(address))),
                (Some(&Field::Slot { offset, .. }), _) => match bound.instance.entry.reach.0.is_empty() {
                    true => self.placeholder(Hole::Number(added(offset))),
                    false => self.placeholder(Hole::Reached(added(offset))),
                },
                (Some(Field::Nested(inner)), Modifier::None | Modifier::Not) => {
                    let entry = inner.instance.entry;
                    let negation = entry.negation.filter(|_| modifier == Modifier::Not);
                    let text = negation.map_or(&entry.text, |negation| &self.target.alternatives[negation].text);
                    self.render(text, inner, &[], out)?;
                    continue;
                }
                _ => return unsupported("a view, a condition or a pooled constant"),
            };
            out.push_str(&format!("${hole}"));
        }
        Ok(())
    }
}
