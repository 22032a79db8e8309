//! An instance of a target's pattern as formulas, and its text with a placeholder in each hole.

use std::fmt::Write;

use super::memory::Region;
use crate::ir::{Effect, Flags, Op, Reg};
use crate::rewrite::node::{Scalar, Ty, fold, mask};
use crate::rewrite::rules::{self, TermKind};
use crate::support::arena::Map;
use crate::target::{
    AddressRole, ConditionId, FormId, Home, Instance, Modifier, Part, RegClassId, Role, Target, Template,
};
use crate::verify::smt::formula::{Formula, Side, Sort, Term};
use crate::verify::smt::rules::fact_holds;
use crate::verify::smt::run::{Encoded, Lane, Lanes, Run, unsupported};

/// Printed numbers are compared at this width, which holds every signed and every unsigned word.
pub(super) const NUMBER_BITS: u32 = 129;
/// The names of a pattern's constants start with this.
pub(super) const CONSTANT: &str = "constant ";
/// A frame is smaller than this many bits can count.
const FRAME_BITS: u32 = 30;

/// What `? N VIEW` stands for in a text.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    Register(Register),
    Number(Term),
    Symbol(Term),
}

#[derive(Clone, Copy)]
pub(super) struct Register {
    pub reg_class: RegClassId,
    /// What it holds at the start.
    pub bits: Term,
    pub is_input: bool,
    pub fixed: Option<Reg>,
}

/// An instance's variables, and how a text prints them.
pub(super) struct Bound<'a> {
    pub instance: &'a Instance<'a>,
    /// The variables, and then the values.
    pub values: Vec<Lanes>,
    pub fields: Vec<Field<'a>>,
    /// For each lane of its constants, whether guards heed it.
    defined: Vec<Term>,
}

pub(super) enum Field<'a> {
    Register(usize),
    Glue,
    /// With the number that it is printed as.
    Constant(Term),
    Symbol(Term),
    Slot {
        base: usize,
        offset: Term,
    },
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
    pub regions: Vec<Region>,
    /// The condition that an operand in glue comes with, and whether there is such an operand.
    pub condition: Option<ConditionId>,
    pub takes_condition: bool,
    /// The registers that hold operands, each with its form and its value.
    pub inputs: Vec<(usize, FormId, Ty, Lanes)>,
    /// The operands in glue, likewise.
    pub glue: Vec<(FormId, Term)>,
    /// The holes that a spill slot stands in, each with its base register and its offset.
    pub spilled: Vec<(usize, usize, Term)>,
    facts: Map<(Term, rules::Fact), Term>,
    anonymous: usize,
}

impl<'a> Bound<'a> {
    /// It and the operands in it.
    pub fn all(&self) -> Vec<&Bound<'a>> {
        let inner = self.fields.iter().filter_map(|it| if let Field::Nested(inner) = it { Some(inner) } else { None });
        [self].into_iter().chain(inner.flat_map(Self::all)).collect()
    }

    /// The holes of the registers in a field.
    pub fn registers(&self, field: usize) -> Vec<usize> {
        match &self.fields[field] {
            &Field::Register(hole) => vec![hole],
            Field::Nested(inner) => (0..inner.fields.len()).flat_map(|field| inner.registers(field)).collect(),
            _ => Vec::new(),
        }
    }
}

impl<'a> Encoder<'a> {
    pub fn new(f: &'a Formula, target: &'a Target, condition: Option<ConditionId>) -> Self {
        let (holes, assumed, shown, regions, inputs, glue, spilled, facts) = Default::default();
        let run = Run::new(f, &target.layout, Side::Target);
        Self {
            f,
            target,
            run,
            holes,
            assumed,
            shown,
            regions,
            condition,
            takes_condition: false,
            inputs,
            glue,
            spilled,
            facts,
            anonymous: 0,
        }
    }

    /// Instances that call a variable alike have one term for it, so that their formulas have much in common.
    pub fn named(&self, name: &str, bits: u32) -> Term {
        self.f.unknown(name, &[], Sort::Bits(bits))
    }

    pub fn fresh(&mut self, bits: u32) -> Term {
        self.anonymous += 1;
        self.named(&format!("any {}", self.anonymous), bits)
    }

    pub fn register(&mut self, name: &str, reg_class: RegClassId, is_input: bool) -> (usize, Term) {
        let bits = self.named(&format!("register {name}"), self.target.register_bits(reg_class));
        (self.placeholder(Hole::Register(Register { reg_class, bits, is_input, fixed: None })), bits)
    }

    /// A base register, an offset from it, and their sum.
    pub fn slot(&mut self, name: &str) -> (usize, Term, Term) {
        let (f, target) = (self.f, self.target);
        let (base, bits) = self.register(name, target.registers[target.stack.pointer].reg_class, true);
        let offset = f.resize(self.named(name, FRAME_BITS + 1), NUMBER_BITS, true);
        self.assumed.push(f.less(f.like(offset, -(1i64 << FRAME_BITS)), offset, true));
        (base, offset, f.apply("bvadd", &[bits, offset].map(|part| f.resize(part, target.word().bits(), false))))
    }

    pub fn assume_aligned(&mut self, address: Term, bytes: u32) {
        self.assumed.extend((bytes > 1).then(|| self.f.is(self.f.extract(address, 0, bytes.ilog2()), 0)));
    }

    /// Gives the variables values, and assumes the guards.
    pub fn bind(&mut self, instance: &'a Instance<'a>, path: &str) -> Encoded<Bound<'a>> {
        let (f, entry) = (self.f, instance.entry);
        let mut bound = Bound { instance, values: Vec::new(), fields: Vec::new(), defined: vec![f.bool(true)] };
        for (index, var) in entry.pattern.vars.iter().enumerate() {
            let (field, lanes) = self.variable(instance, index, &format!("{path}{}", var.name))?;
            if var.is_constant && lanes.len() > 1 {
                bound.defined.resize(lanes.len(), f.bool(true));
                bound.defined.iter_mut().zip(&lanes).for_each(|(is, lane)| *is = f.and(*is, f.not(lane.poison)));
            }
            bound.fields.push(field);
            bound.values.push(lanes);
        }
        self.assumed.push(f.any(bound.defined.iter().copied()));
        let undefined = self.run.undefined.len();
        let mut guards: Vec<_> = entry.pattern.guards.iter().collect();
        while let Some(guard) = guards.pop() {
            if guard.op() == Some(Op::And) {
                guards.extend(guard.args().iter().rev());
                continue;
            } else if self.assumed.iter().any(|&it| f.as_bool(it) == Some(false)) {
                break;
            }
            let mut outcomes = Vec::new();
            for (holds, &is_defined) in self.constant(guard, &bound)?.into_iter().zip(&bound.defined) {
                let holds = f.and(f.not(holds.poison), f.is(holds.bits, 1));
                self.assumed.push(f.implies(is_defined, holds));
                outcomes.push(holds);
            }
            // Some lane is not poison. This shows at once where a guard fails in all of them.
            self.assumed.push(f.any(outcomes));
        }
        for value in &entry.values {
            let (lanes, field) = (self.constant(value, &bound)?, bound.fields.len());
            self.assumed.extend(lanes.iter().zip(&bound.defined).map(|(lane, &is)| f.implies(is, f.not(lane.poison))));
            let is_uniform = lanes.iter().all(|lane| lane.bits == lanes[0].bits);
            let number = if is_uniform { lanes[0].bits } else { self.fresh(f.width(lanes[0].bits)) };
            if is_printed(instance, field) {
                self.assumed
                    .extend(lanes.iter().zip(&bound.defined).map(|(it, &is)| f.implies(is, f.eq(it.bits, number))));
            }
            bound.fields.push(Field::Constant(number));
            bound.values.push(lanes);
        }
        self.assumed.extend(self.run.undefined.drain(undefined..).map(|undefined| f.not(undefined)));
        Ok(bound)
    }

    fn variable(&mut self, instance: &'a Instance<'a>, var: usize, name: &str) -> Encoded<(Field<'a>, Lanes)> {
        let (f, target, ty) = (self.f, self.target, instance.variable(var));
        let (field, held) = match (instance.entry.roles[var], &instance.nested[var]) {
            (_, Some(inner)) => {
                let inner = self.bind(inner, &format!("{name}."))?;
                let value = self.term(&inner.instance.entry.pattern.root, &inner)?;
                return Ok((Field::Nested(inner), value));
            }
            (Role::Form(form), _) => match target.forms[form].home {
                Home::RegClass(reg_class) => {
                    let (hole, bits) = self.register(name, reg_class, true);
                    let lanes = self.lanes(bits, target.held_as(form, ty)).into_iter();
                    let lanes: Lanes =
                        lanes.map(|it| Lane { bits: f.resize(it.bits, ty.bits(), false), ..it }).collect();
                    self.inputs.push((hole, form, ty, lanes.clone()));
                    self.shown.push((name.to_owned(), bits));
                    return Ok((Field::Register(hole), lanes));
                }
                Home::Glue(_) => {
                    let value = self.named(name, ty.bits());
                    self.glue.push((form, value));
                    (Field::Glue, value)
                }
            },
            (Role::Address(AddressRole::Slot), _) => {
                let (base, offset, address) = self.slot(name);
                (Field::Slot { base, offset }, address)
            }
            (Role::Address(_), _) => (Field::Symbol(self.named(name, ty.bits())), self.named(name, ty.bits())),
            (Role::Constant | Role::Operand(_), _) if ty.is_vector() => {
                // A shuffle's mask names lanes of its two operands, and nothing else.
                let mut shuffles =
                    instance.entry.pattern.root.walk().filter(|term| term.op() == Some(Op::ShuffleVector));
                let is_mask = shuffles.any(|shuffle| shuffle.args()[2].var() == Some(var));
                let free = |name: &str| {
                    let bits = if is_mask { ty.lanes.ilog2() + 1 } else { ty.bits() };
                    f.resize(self.named(&format!("{CONSTANT}{name}"), bits), ty.bits(), false)
                };
                let (number, mut lanes, mut shown) = (free(name), Lanes::new(), Vec::new());
                for at in 0..ty.lanes {
                    let name = format!("{name}[{at}]");
                    let bits = if is_printed(instance, var) { number } else { free(&name) };
                    let poison = self.named(&format!("{CONSTANT}{name} is poison"), 1);
                    lanes.push(Lane { bits, poison: f.is(poison, 1) });
                    shown.extend([(format!("{name} is poison"), poison), (name, bits)]);
                }
                self.shown.extend(shown);
                return Ok((Field::Constant(number), lanes));
            }
            (Role::Constant | Role::Operand(_), _) => {
                let number = self.named(&format!("{CONSTANT}{name}"), ty.bits());
                (Field::Constant(number), number)
            }
        };
        self.shown.extend((!name.ends_with('\'')).then(|| (name.to_owned(), held)));
        Ok((field, vec![self.run.defined(held)]))
    }

    /// The value of this type in the low bits.
    pub fn lanes(&self, bits: Term, ty: Ty) -> Lanes {
        let lane = |at| self.run.defined(self.f.extract(bits, at * ty.bits(), ty.bits()));
        (0..ty.lanes.max(1).into()).map(lane).collect()
    }

    /// A computed constant in each lane of the entry's constants.
    fn constant(&mut self, term: &rules::Term, bound: &Bound<'_>) -> Encoded<Lanes> {
        let (f, instance, count) = (self.f, bound.instance, bound.defined.len());
        let scalar = instance.scalar(term);
        let fitted = |number: u32| Some(u128::from(number)).filter(|&number| number <= mask(scalar.bits()));
        let number = match &term.kind {
            &TermKind::Var(var) => return Ok(bound.values[var].iter().copied().cycle().take(count).collect()),
            &TermKind::Fact(fact, var) => {
                let (lanes, fresh) = (&bound.values[var], self.fresh(scalar.bits()));
                let known = *self.facts.entry((lanes[0].bits, fact)).or_insert(fresh);
                let holds = |lane: &Lane| f.or(lane.poison, fact_holds(f, fact, known, lane.bits));
                self.assumed.extend(lanes.iter().filter(|_| !fact.is_test()).map(holds));
                return Ok(vec![self.run.defined(known); count]);
            }
            TermKind::Op(Op::Indices, ..) => {
                return Ok((0..count).map(|at| self.run.defined(f.number(32, at))).collect());
            }
            TermKind::Op(op, flags, args) => {
                let values = args.iter().map(|arg| self.constant(arg, bound)).collect::<Encoded<Vec<_>>>()?;
                if let Some(step) = op.reduces_with() {
                    let (mut sum, mut is_begun) = (values[0][0], bound.defined[0]);
                    for (&lane, &is_defined) in values[0].iter().zip(&bound.defined).skip(1) {
                        let both = self.operation(step, *flags, &[(scalar, sum), (scalar, lane)], scalar)?;
                        sum = self.run.merge(is_defined, self.run.merge(is_begun, both, lane), sum);
                        is_begun = f.or(is_begun, is_defined);
                    }
                    return Ok(vec![sum; count]);
                }
                let lane = |at: usize| {
                    let args: Vec<_> =
                        args.iter().zip(&values).map(|(arg, own)| (instance.scalar(arg), own[at])).collect();
                    self.operation(*op, *flags, &args, scalar)
                };
                return (0..count).map(lane).collect();
            }
            TermKind::Reciprocal(_) | TermKind::Query(..) => return unsupported("`reciprocal` or a question"),
            &TermKind::Width(of) => fitted(instance.scalars[of].bits()),
            &TermKind::Lanes(shape) => fitted(instance.lanes[shape].into()),
            _ => term.number(scalar),
        };
        Ok(vec![Lane { bits: f.number(scalar.bits(), number.unwrap_or(0)), poison: f.bool(number.is_none()) }; count])
    }

    /// A term of the pattern.
    pub fn term(&mut self, term: &rules::Term, bound: &Bound<'_>) -> Encoded<Lanes> {
        self.typed(term, bound.instance, &bound.values)
    }

    pub fn typed(&mut self, term: &rules::Term, instance: &Instance<'_>, vars: &[Lanes]) -> Encoded<Lanes> {
        let (f, ty) = (self.f, instance.ty(term.ty));
        let (op, flags, terms) = match &term.kind {
            &TermKind::Var(var) => return Ok(vars[var].clone()),
            TermKind::Op(op, flags, terms) => (*op, *flags, terms),
            _ => {
                let number = term.number(ty.scalar);
                let lane = Lane { bits: f.number(ty.bits(), number.unwrap_or(0)), poison: f.bool(number.is_none()) };
                return Ok(vec![lane; ty.lanes.max(1).into()]);
            }
        };
        let args = terms.iter().map(|arg| self.typed(arg, instance, vars)).collect::<Encoded<Vec<_>>>()?;
        match (op, &args[..]) {
            (Op::Load, [address]) => {
                self.run.undefined_if(address[0].poison);
                let (address, bits) = (address[0].bits, ty.total_bits().next_multiple_of(8));
                self.assume_aligned(address, if flags.contains(Flags::ALIGNED) { bits / 8 } else { 1 });
                let known = self.regions.iter().find(|it| it.address == address && f.width(it.bits) == bits).copied();
                let loaded =
                    known.map_or_else(|| self.named(&format!("load {}", self.regions.len()), bits), |it| it.bits);
                self.regions.extend(known.is_none().then_some(Region { address, bits: loaded }));
                Ok(self.lanes(loaded, ty))
            }
            (Op::Freeze | Op::Summand, [lanes]) => Ok(lanes.clone()),
            (Op::Input | Op::ThreadLocal, [arg]) => {
                Ok(vec![self.operation(op, flags, &[(instance.scalar(&terms[0]), arg[0])], ty.scalar)?])
            }
            _ => {
                let types: Vec<_> = terms.iter().map(|arg| instance.ty(arg.ty).to_type()).collect();
                self.run.operation(op, flags, &types.iter().zip(args).collect::<Vec<_>>(), &ty.to_type())
            }
        }
    }

    pub fn operation(&mut self, op: Op, flags: Flags, args: &[(Scalar, Lane)], result: Scalar) -> Encoded<Lane> {
        let f = self.f;
        let number =
            |lane: Lane| u128::try_from(f.as_bits(lane.bits).filter(|_| f.as_bool(lane.poison) == Some(false))?).ok();
        let numbers =
            args.iter().map(|arg| number(arg.1)).collect::<Option<Vec<_>>>().filter(|_| op.effect() == Effect::Pure);
        if let Some(bits) = numbers.and_then(|it| fold(op, flags, result, args.last()?.0, &it).bits()) {
            return Ok(self.run.defined(f.number(result.bits(), bits)));
        }
        let bits = match (op, args) {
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

    pub fn placeholder(&mut self, hole: Hole) -> usize {
        self.holes.push(hole);
        self.holes.len() - 1
    }

    /// The label of a constant in memory. A lane that is poison there has any bits.
    fn pooled(&mut self, bound: &Bound<'_>, field: usize, least_bytes: u32) -> Term {
        let (f, instance, lanes) = (self.f, bound.instance, &bound.values[field]);
        let constants = instance.entry.pattern.vars.iter().filter(|var| var.is_constant).map(|var| var.ty);
        let shapes = constants.chain(instance.entry.pattern.root.walk().map(|term| term.ty));
        let count = shapes.map(|ty| instance.ty(ty).lanes).find(|&count| count > 0).unwrap_or(1);
        let whole =
            |at: usize| f.resize(lanes[at % lanes.len()].bits, f.width(lanes[0].bits).next_multiple_of(8), false);
        let bits = f.concat(&(0..count.into()).rev().map(whole).collect::<Vec<_>>());
        let bits = f.resize(bits, f.width(bits).max(8 * least_bytes), false);
        if let Some(region) = self.regions.iter().find(|region| region.bits == bits) {
            return region.address;
        }
        let address = self.named(&format!("pool {}", self.regions.len()), self.target.word().bits());
        self.assume_aligned(address, f.width(bits) / 8);
        self.regions.push(Region { address, bits });
        address
    }

    /// `others` are the holes that the names after the fields stand for.
    pub fn render(&mut self, text: &Template, bound: &Bound<'_>, others: &[usize], out: &mut String) -> Encoded<()> {
        let (f, target) = (self.f, self.target);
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
                (None, _) => others[name - bound.fields.len()],
                (Some(&Field::Register(hole)), _) | (Some(&Field::Slot { base: hole, .. }), Modifier::Base) => hole,
                (Some(Field::Constant(_)), Modifier::Pool(bytes)) => {
                    let address = self.pooled(bound, name, bytes);
                    self.placeholder(Hole::Symbol(address))
                }
                (Some(&Field::Constant(bits)), _) => {
                    self.placeholder(Hole::Number(f.resize(bits, NUMBER_BITS, modifier == Modifier::None)))
                }
                (Some(&Field::Symbol(address)), _) => self.placeholder(Hole::Symbol(added(address))),
                (Some(&Field::Slot { offset, .. }), _) => {
                    // Emission brings the offset into reach, and moves the base by as much.
                    let (offset, reach) = (added(offset), &bound.instance.entry.reach.0);
                    let ranges = reach.iter().map(|range| {
                        let [least, most, step] = [range.least, range.most, range.step].map(|it| f.number(32, it));
                        let short = f.extract(offset, 0, 32);
                        let is_multiple = f.is(f.apply("bvsrem", &[short, step]), 0);
                        f.all([f.at_most(least, short, true), f.at_most(short, most, true), is_multiple])
                    });
                    self.assumed.extend((!reach.is_empty()).then(|| f.any(ranges)));
                    self.placeholder(Hole::Number(offset))
                }
                (Some(Field::Nested(inner)), _) => {
                    let entry = inner.instance.entry;
                    let negation = entry.negation.filter(|_| modifier == Modifier::Not);
                    self.render(negation.map_or(&entry.text, |it| &target.alternatives[it].text), inner, &[], out)?;
                    continue;
                }
                (Some(Field::Glue), _) => {
                    let Some(condition) = self.condition else { return unsupported("a condition without semantics") };
                    let named = if modifier == Modifier::Not { target.conditions[condition].1 } else { condition };
                    out.push_str(&target.conditions[named].0);
                    self.takes_condition = true;
                    continue;
                }
            };
            match self.spilled.iter().find(|spilled| spilled.0 == hole) {
                Some(&(_, base, offset)) => self.render_slot(base, offset, out),
                None => _ = write!(out, " ? {hole} {} ", if let Modifier::View(view) = modifier { view } else { 0 }),
            }
        }
        Ok(())
    }

    /// The names of such a text are `from`, `to`, `high`, `base` and `offset`.
    fn render_slot(&mut self, base: usize, offset: Term, out: &mut String) {
        let (target, offset) = (self.target, self.placeholder(Hole::Number(offset)));
        for part in target.text("slot").iter().flat_map(|&text| &target.texts[text][0].0.parts) {
            match *part {
                Part::Text(ref text) => out.push_str(text),
                Part::Hole { name, .. } => _ = write!(out, " ? {} 0 ", if name == 3 { base } else { offset }),
            }
        }
    }
}

/// Whether a text has a constant as one number.
fn is_printed(instance: &Instance<'_>, field: usize) -> bool {
    instance.entry.text.modifiers(field).next().is_some_and(|modifier| !matches!(modifier, Modifier::Pool(_)))
}
