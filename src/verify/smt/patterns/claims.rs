//! All that an instruction claims of one of its texts, at one instance, as the ways in which that can be wrong.

use std::cell::RefCell;

use super::encode::{Bound, Encoder, Hole};
use super::execute::{Execution, Place, Undecoded};
use super::memory::{Lemmas, Region, byte_at};
use crate::ir::{Effect, Flags, Op, Reg};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules;
use crate::support::arena::Key;
use crate::target::{ConditionId, FormId, Home, Instance, Instruction, Role, Template};
use crate::verify::smt::formula::Term;
use crate::verify::smt::run::{Encoded, Lane, Lanes, unsupported};

const PROMISE: &str = "a form's promise";

/// One way in which an instance can be wrong.
pub(super) struct Fault {
    pub happens: Term,
    pub complaint: String,
    pub shown: Vec<(String, Term)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Plain,
    Inverse,
    Untied,
    /// A spill slot stands in the spillable field with this index, of all that the instance has.
    Spilled(usize),
    InPlace,
}

pub(super) struct Case<'a> {
    pub instruction: &'a Instruction,
    pub instance: &'a Instance<'a>,
    pub variant: Variant,
}

/// What has to hold, what is wrong otherwise, and perhaps what the pattern and the text give.
type Obligation = (Term, String, Option<[Term; 2]>);

/// One of the things that an instruction does.
struct Part<'a> {
    term: &'a rules::Term,
    /// Its value, or the operands of its effect.
    values: Vec<Lanes>,
    /// Its form, and the hole of its register.
    home: Option<(FormId, usize)>,
}

fn effect(term: &rules::Term) -> Option<Op> {
    term.op().filter(|op| op.effect() == Effect::Ordered && !matches!(op, Op::Load | Op::Input))
}

impl<'a> Case<'a> {
    fn text(&self) -> &'a Template {
        let own = match self.variant {
            Variant::Plain => &None,
            Variant::Inverse => &self.instruction.inverse,
            Variant::Untied => &self.instruction.untied,
            Variant::Spilled(_) | Variant::InPlace => &self.instruction.spilled,
        };
        own.as_ref().unwrap_or(&self.instruction.entry.text)
    }

    /// The holes for `out`, `target` and the temporaries, in the order of a text's names.
    fn other_holes(&self, encoder: &mut Encoder<'a>, bound: &Bound<'_>, label: Term) -> Encoded<Vec<usize>> {
        let instruction = self.instruction;
        let tied = instruction.tied.or(instruction.alias).filter(|_| self.variant != Variant::Untied);
        let out = match tied.map(|field| bound.registers(field)).as_deref() {
            Some(&[hole]) => hole,
            Some(_) => return unsupported("a tied operand that is no register"),
            None => encoder.register("out", instruction.out.unwrap_or_default(), false).0,
        };
        let inputs = instruction
            .fixed
            .iter()
            .flat_map(|&(field, it)| bound.registers(field).into_iter().map(move |hole| (hole, it)));
        for (hole, fixed) in inputs.chain(instruction.fixed_out.map(|register| (out, register))) {
            if let Hole::Register(register) = &mut encoder.holes[hole] {
                register.fixed = Some(fixed);
            }
        }
        let mut holes = vec![out, encoder.placeholder(Hole::Symbol(label))];
        let temps = instruction.temps.iter().enumerate();
        holes.extend(temps.map(|(index, &reg_class)| encoder.register(&format!("temp {index}"), reg_class, false).0));
        Ok(holes)
    }

    /// Puts a register's contents in a spill slot. Nothing, if the variant has no such register.
    fn spill(&self, encoder: &mut Encoder<'a>, bound: &Bound<'_>, out: usize) -> Option<Option<Region>> {
        let spillable = |own: &Bound<'_>| {
            own.instance.entry.spillable.iter().flat_map(|&field| own.registers(field)).collect::<Vec<_>>()
        };
        let hole = match self.variant {
            Variant::Spilled(index) => bound.all().into_iter().flat_map(spillable).nth(index)?,
            Variant::InPlace => out,
            _ => return Some(None),
        };
        // An instruction has room for one operand in memory.
        let Hole::Register(register) = encoder.holes[hole] else { return None };
        (encoder.regions.is_empty() && (hole == out) == (self.variant == Variant::InPlace)).then_some(())?;
        let (base, offset, address) = encoder.slot("a spill slot");
        if encoder.target.vectors.as_ref().is_some_and(|vectors| vectors.reg_class == register.reg_class) {
            encoder.assume_aligned(address, encoder.target.reg_classes[register.reg_class].bytes);
        }
        encoder.spilled.push((hole, base, offset));
        encoder.regions.push(Region { address, bits: register.bits });
        Some(encoder.regions.last().copied())
    }

    /// Nothing, if there is no such case.
    pub fn faults(
        &self,
        encoder: &mut Encoder<'a>,
        lemmas: &RefCell<Lemmas>,
    ) -> Encoded<Option<Result<Vec<Fault>, Undecoded>>> {
        let (f, target, instruction) = (encoder.f, encoder.target, self.instruction);
        let (root, bound) = (&instruction.entry.pattern.root, encoder.bind(self.instance, "")?);
        let label = encoder.named("the branch's target", target.word().bits());
        let others = self.other_holes(encoder, &bound, label)?;
        let terms = if root.op() == Some(Op::Also) { root.args() } else { std::slice::from_ref(root) };
        let homes =
            [instruction.result.zip(Some(others[0])), instruction.second.zip(others.get(2).copied().or(Some(0)))];
        let mut parts = Vec::new();
        for (term, home) in terms.iter().zip(homes) {
            let terms = if effect(term).is_some() { term.args() } else { std::slice::from_ref(term) };
            let values = terms.iter().map(|term| encoder.term(term, &bound)).collect::<Encoded<Vec<_>>>()?;
            parts.push(Part { term, values, home });
        }
        encoder.assumed.push(f.not(f.any(encoder.run.undefined.drain(..))));
        let Some(slot) = self
            .spill(encoder, &bound, others[0])
            .filter(|_| encoder.assumed.iter().all(|&it| f.as_bool(it) != Some(false)))
        else {
            return Ok(None);
        };
        let mut text = String::new();
        encoder.render(self.text(), &bound, &others, &mut text)?;

        let mut checker = Checker { case: self, execution: Execution::new(encoder, lemmas), obligations: Vec::new() };
        let lines = match checker.execution.decode(&text) {
            Ok(lines) => lines,
            Err(undecoded) => return Ok(Some(Err(undecoded))),
        };
        checker.assume_operands()?;
        checker.execution.shared = self.shared(&checker.execution, &others);
        checker.execution.run(&lines)?;
        let execution = &checker.execution;
        checker.obligations = vec![
            (f.all(execution.fits.iter().copied()), "prints a number that its field does not hold".into(), None),
            (f.not(execution.encoder.run.is_undefined()), "traps".into(), None),
            (f.all(execution.reads_within.iter().copied()), "reads more memory".into(), None),
        ];
        checker.side_effects(&others);
        checker.outcome(&parts, label, slot.filter(|_| self.variant == Variant::InPlace))?;

        let shown = terms[0].args().last().filter(|_| effect(&terms[0]).is_some()).unwrap_or(&terms[0]);
        let ty = self.instance.ty(shown.ty);
        let ty = if ty.is_vector() { ty.to_type().to_string() } else { ty.scalar.to_string() };
        let which = match self.variant {
            Variant::Plain => "its text",
            Variant::Inverse => "its inverse text",
            Variant::Untied => "its untied text",
            Variant::Spilled(_) | Variant::InPlace => "with an operand in a spill slot, its text",
        };
        let Checker { execution: Execution { encoder, .. }, obligations, .. } = checker;
        let assumed = f.all(encoder.assumed.iter().copied());
        let fault = |(holds, complaint, compared): Obligation| {
            let compared = compared
                .into_iter()
                .flat_map(|pair| ["the pattern", "the text"].map(String::from).into_iter().zip(pair));
            let shown = encoder.shown.iter().cloned().chain(compared).collect();
            Fault { happens: f.and(assumed, f.not(holds)), complaint: format!("at {ty}: {which} {complaint}"), shown }
        };
        Ok(Some(Ok(obligations.into_iter().filter(|it| f.as_bool(it.0) != Some(true)).map(fault).collect())))
    }

    /// The places that the allocator may put an input in, although the text writes them.
    fn shared(&self, execution: &Execution<'_, '_>, others: &[usize]) -> Vec<Place> {
        let instruction = self.instruction;
        let is_tied = instruction.tied.is_some() && self.variant != Variant::Untied;
        let has_own = is_tied && (instruction.updates_spill || !instruction.temps.is_empty());
        let second = instruction.second.and(others.get(2));
        let holes = others.first().filter(|_| !has_own).into_iter().chain(second).map(|&hole| execution.place_of(hole));
        let clobbers = instruction.clobbers.iter().map(|register| Place::Cell(register.index()));
        holes.chain(clobbers).filter(|_| !instruction.is_early).collect()
    }
}

struct Checker<'c, 'e, 'a> {
    case: &'c Case<'a>,
    execution: Execution<'e, 'a>,
    obligations: Vec<Obligation>,
}

impl Checker<'_, '_, '_> {
    /// That a register with a value in its low bits has it in a form.
    fn promise(&mut self, form: FormId, ty: Ty, register: Term) -> Encoded<Term> {
        let (f, target) = (self.execution.encoder.f, self.execution.encoder.target);
        let reg_class = target.reg_class_of(form).expect("the form is a register's");
        let (whole, plain) = (target.register_scalar(reg_class).bits(), target.reg_classes[reg_class].form);
        let mut promises = Vec::new();
        for own in [plain].into_iter().chain((form != plain && !ty.is_mask()).then_some(form)) {
            match target.semantics.promises.get(&(own, ty.total_bits())).filter(|_| !ty.is_mask()) {
                Some(promise) => {
                    let fields = [whole, ty.total_bits()].map(|bits| f.resize(register, bits, false));
                    promises.push(f.is(self.execution.apply(promise, &fields)?, 1));
                }
                None if own == plain && target.takes_any_bits(ty) => {}
                None => return unsupported(PROMISE),
            }
        }
        Ok(f.all(promises))
    }

    fn condition(&mut self, condition: ConditionId) -> Encoded<Term> {
        match self.execution.encoder.target.semantics.conditions.get(&condition) {
            Some(test) => self.execution.apply(test, &[]),
            None => unsupported("a condition without semantics"),
        }
    }

    /// The value that glue has now in a form, which comes with this condition.
    fn glue(&mut self, form: FormId, condition: Option<ConditionId>, bits: u32) -> Encoded<Term> {
        let (f, target) = (self.execution.encoder.f, self.execution.encoder.target);
        let cell = target.glue_of(form).and_then(|glue| target.glue_cell(glue)).filter(|cell| cell.1.bits() >= bits);
        match (target.semantics.promises.get(&(form, 1)), condition, cell) {
            (Some(value), ..) if bits == 1 => self.execution.apply(value, &[]),
            (None, Some(condition), _) if bits == 1 => self.condition(condition),
            (None, None, Some((cell, _))) => Ok(f.resize(self.execution.read(Place::Cell(cell)), bits, false)),
            _ => unsupported(PROMISE),
        }
    }

    fn assume_operands(&mut self) -> Encoded<()> {
        let (f, target) = (self.execution.encoder.f, self.execution.encoder.target);
        for (hole, form, ty, lanes) in std::mem::take(&mut self.execution.encoder.inputs) {
            let register = self.execution.initial(self.execution.place_of(hole));
            let promised = self.promise(form, ty, register)?;
            let held = self.execution.encoder.lanes(register, target.held_as(form, ty));
            let filled = lanes
                .iter()
                .zip(held)
                .map(|(lane, held)| f.eq(f.resize(lane.bits, f.width(held.bits), true), held.bits));
            self.execution.encoder.assumed.extend(filled.chain([promised]));
        }
        for (form, value) in std::mem::take(&mut self.execution.encoder.glue) {
            let condition = self.execution.encoder.condition.filter(|_| self.execution.encoder.takes_condition);
            let held = self.glue(form, condition, f.width(value))?;
            self.execution.encoder.assumed.push(f.eq(value, held));
        }
        Ok(())
    }

    /// It changes nothing that the allocator and the scheduler are not told of.
    fn side_effects(&mut self, others: &[usize]) {
        let (instruction, execution) = (self.case.instruction, &self.execution);
        let (target, f, stack) = (execution.encoder.target, execution.encoder.f, &execution.encoder.target.stack);
        let moves_stack = (instruction.entry.pattern.root.op() == Some(Op::SetStackPointer)).then_some(stack.pointer);
        let registers = instruction.clobbers.iter().chain(&stack.reserved).chain(&stack.scratch).chain(&moves_stack);
        let unpreserved = target.registers.keys().filter(|it| instruction.calls && !stack.callee_saved.contains(it));
        let mut free: Vec<_> = registers.copied().chain(unpreserved).map(|it| Place::Cell(it.index())).collect();
        free.extend(
            others[2..].iter().chain(instruction.out.and(others.first())).map(|&hole| execution.place_of(hole)),
        );
        let writes = if self.case.variant == Variant::Untied { 0 } else { instruction.writes };
        for (&place, &bits) in execution.written.iter().filter(|(place, _)| !free.contains(place)) {
            let complaint = match place {
                Place::Hole(_) => "overwrites an operand that is not `tied`".into(),
                Place::Cell(cell) if cell < target.registers.len() => {
                    format!("changes `{}`, which is not among its `clobbers`", target.registers[Reg::new(cell)].name)
                }
                Place::Cell(cell) => {
                    let Some(glue) = target.glue_in(cell).filter(|glue| writes >> glue.index() & 1 == 0) else {
                        continue;
                    };
                    format!("changes glue, so it needs `writes {}`", target.glue[glue])
                }
            };
            self.obligations.push((f.eq(execution.initial(place), bits), complaint, None));
        }
    }

    fn same(&mut self, wanted: &[Lane], given: Term, complaint: &str) {
        let (f, width) = (self.execution.encoder.f, self.execution.encoder.f.width(wanted[0].bits));
        let whole = f.concat(&wanted.iter().rev().map(|lane| lane.bits).collect::<Vec<_>>());
        let agrees = |(lane, at): (&Lane, u32)| f.or(lane.poison, f.eq(lane.bits, f.extract(given, at * width, width)));
        let holds =
            if f.sort(whole) == f.sort(given) { f.all(wanted.iter().zip(0..).map(agrees)) } else { f.bool(false) };
        self.obligations.push((holds, complaint.into(), Some([whole, given])));
    }

    /// A value is in its register or in glue, as its form promises, and leaves the conditions that it `sets`.
    fn result(&mut self, part: &Part<'_>, lanes: &[Lane], slot: Option<Term>) -> Encoded<()> {
        let (f, target, instruction) = (self.execution.encoder.f, self.execution.encoder.target, self.case.instruction);
        let (Some((form, hole)), ty) = (part.home, self.case.instance.ty(part.term.ty)) else {
            return unsupported("this effect");
        };
        if let Home::Glue(_) = target.forms[form].home {
            let given = self.glue(form, instruction.gives, ty.bits())?;
            self.same(lanes, given, "gives another value");
            return Ok(());
        }
        let (register, held) =
            (slot.unwrap_or_else(|| self.execution.read(self.execution.place_of(hole))), target.held_as(form, ty));
        let lanes: Lanes =
            lanes.iter().map(|lane| Lane { bits: f.resize(lane.bits, held.bits(), true), ..*lane }).collect();
        if part.term.op() == Some(Op::Summand) {
            let mut sums = [lanes.clone(), self.execution.encoder.lanes(register, held)].into_iter().map(|lanes| {
                self.execution.encoder.run.operation(
                    Op::ReduceAdd,
                    Flags::empty(),
                    &[(&ty.to_type(), lanes)],
                    ty.to_type().scalar(),
                )
            });
            let (Some(wanted), Some(given)) = (sums.next().transpose()?, sums.next().transpose()?) else {
                unreachable!("there are two")
            };
            self.same(&wanted, given[0].bits, "gives another sum");
        } else {
            self.same(&lanes, f.resize(register, held.total_bits(), false), "gives another value");
        }
        // A result stays in its spill slot only if nothing counts on its form.
        if slot.is_none() {
            let (promised, name) = (self.promise(form, ty, register)?, &target.forms[form].name);
            let is_poison = f.any(lanes.iter().map(|lane| lane.poison));
            self.obligations.push((
                f.or(is_poison, promised),
                format!("breaks the promise of the form `{name}`"),
                None,
            ));
        }
        if self.case.variant == Variant::Untied { Ok(()) } else { self.conditions(form, ty, lanes[0]) }
    }

    /// Each test that the scheduler may leave out would have said the same.
    fn conditions(&mut self, form: FormId, ty: Ty, value: Lane) -> Encoded<()> {
        let (f, target, sets) = (self.execution.encoder.f, self.execution.encoder.target, &self.case.instruction.sets);
        for test in target.written().filter(|it| !sets.is_empty() && it.tests.is_some() && it.entry.roles.len() == 1) {
            let (Some(gives), Role::Form(wanted)) = (test.gives, test.entry.roles[0]) else { continue };
            for typing in
                target.typings(&test.entry).iter().filter(|it| it.variable(0) == ty && target.satisfies(form, wanted))
            {
                let outcome = self.execution.encoder.typed(&test.entry.pattern.root, typing, &[vec![value]])?[0];
                let negation = Lane { bits: f.apply("bvnot", &[outcome.bits]), ..outcome };
                for (condition, wanted) in [(gives, outcome), (target.conditions[gives].1, negation)] {
                    if sets.contains(&condition) {
                        let (given, name) = (self.condition(condition)?, &target.conditions[condition].0);
                        self.same(&[wanted], given, &format!("does not set `{name}` as `{}` would", test.name));
                    }
                }
            }
        }
        Ok(())
    }

    /// Memory holds in the end what the pattern stores, and is otherwise as it was.
    fn stores(&mut self, wanted: &[(Lane, &Lanes)]) {
        let (f, mut given) = (self.execution.encoder.f, self.execution.stores.clone());
        let whole = |lanes: &Lanes| f.concat(&lanes.iter().rev().map(|lane| lane.bits).collect::<Vec<_>>());
        for store in &mut given {
            let known =
                wanted.iter().map(|it| it.0.bits).find(|&known| self.execution.same_address(store.address, known));
            store.address = known.unwrap_or(store.address);
        }
        let is_alike =
            |(own, it): (&Region, &(Lane, &Lanes))| own.address == it.0.bits && f.sort(own.bits) == f.sort(whole(it.1));
        if given.len() == wanted.len() && given.iter().zip(wanted).all(is_alike) {
            return given.iter().zip(wanted).for_each(|(own, it)| self.same(it.1, own.bits, "writes another value"));
        }
        let is_poison = f.any(wanted.iter().flat_map(|it| it.1.iter().chain([&it.0])).map(|lane| lane.poison));
        let wanted: Vec<_> = wanted.iter().map(|it| Region { address: it.0.bits, bits: whole(it.1) }).collect();
        let is_wanted = given.iter().flat_map(|it| it.bytes(f)).map(|byte| byte_at(f, &wanted, byte.address).1);
        self.obligations.push((
            f.or(is_poison, f.all(is_wanted)),
            "writes to another place, or more bytes".into(),
            None,
        ));
        let memory = [&self.execution.encoder.regions[..], &given].concat();
        let holds = wanted.iter().flat_map(|it| it.bytes(f)).map(|byte| {
            let (bits, is_known) = byte_at(f, &memory, byte.address);
            f.and(is_known, f.eq(bits, byte.bits))
        });
        self.obligations.push((f.or(is_poison, f.all(holds)), "writes another value, or fewer bytes".into(), None));
    }

    /// It gives the pattern's values, has its effects and no others, and goes on where the pattern does.
    fn outcome(&mut self, parts: &[Part<'_>], label: Term, slot: Option<Region>) -> Encoded<()> {
        let (f, target) = (self.execution.encoder.f, self.execution.encoder.target);
        let defined = |bits| Lane { bits, poison: f.bool(false) };
        let (mut next, mut stores) = (defined(self.execution.next), Vec::new());
        let mut effects = std::mem::take(&mut self.execution.effects).into_iter();
        let mut lacks_effect = false;
        let slot = slot.map(|slot| match self.execution.stores.pop() {
            Some(store)
                if f.width(store.bits) <= f.width(slot.bits)
                    && self.execution.same_address(store.address, slot.address) =>
            {
                let (low, all) = (f.width(store.bits), f.width(slot.bits));
                if low == all { store.bits } else { f.concat(&[f.extract(slot.bits, low, all - low), store.bits]) }
            }
            other => {
                self.execution.stores.extend(other);
                slot.bits
            }
        });
        for part in parts {
            let register = |register: Reg| {
                f.resize(self.execution.read(Place::Cell(register.index())), target.word().bits(), false)
            };
            match (effect(part.term), &part.values[..]) {
                (None, [lanes]) => self.result(part, lanes, slot)?,
                (Some(Op::Store), [place, value]) => stores.push((place[0], value)),
                (Some(Op::Output), [port, value]) => match effects.next() {
                    Some((Op::Output, args)) => {
                        self.same(port, args[0], "writes to another place");
                        self.same(value, args[1], "writes another value, or another width");
                    }
                    _ => lacks_effect = true,
                },
                (Some(Op::Trap | Op::DebugTrap), _) => lacks_effect = !matches!(effects.next(), Some((Op::Trap, _))),
                (Some(Op::Prefetch), _) => {}
                (Some(Op::Branch), [condition]) => {
                    let taken = f.is(condition[0].bits, u8::from(self.case.variant != Variant::Inverse));
                    match self.execution.begins.take_if(|_| target.is_structured) {
                        Some(given) => {
                            self.same(&[Lane { bits: f.bit(taken), ..condition[0] }], given, "tests another condition")
                        }
                        None => next = Lane { bits: f.ite(taken, label, self.execution.next), ..condition[0] },
                    }
                }
                (Some(Op::JumpTo | Op::Call | Op::TailCall), [address]) => next = address[0],
                (Some(Op::SetStackPointer), [value]) => {
                    self.same(value, register(target.stack.pointer), "sets another value")
                }
                (Some(op @ (Op::StackPointer | Op::FrameAddress)), _) => {
                    let source = if op == Op::StackPointer { target.stack.pointer } else { target.stack.frame_pointer };
                    let Scalar::Int(bits) = self.case.instance.scalar(part.term) else {
                        return unsupported("this effect");
                    };
                    self.result(part, &[defined(f.resize(register(source), bits.into(), false))], None)?;
                }
                _ => return unsupported("this effect"),
            }
        }
        self.stores(&stores);
        self.same(&[next], self.execution.jump, "goes on at another address");
        let has_more = effects.next().is_some() || self.execution.begins.is_some();
        self.obligations.push((f.bool(!lacks_effect && !has_more), "has other effects than its pattern".into(), None));
        Ok(())
    }
}
