//! Proves that an instruction's text, run as its description's semantics say, does what its pattern covers.
//!
//! It is proved at every type of the machine and with every alternative of every operand. A register has garbage above
//! a narrow value, and `out` may be the register of an operand unless the instruction is `early`.

mod encode;
mod execute;

use std::fmt::Write;

use encode::{Bound, Encoder, Field, Hole};
use execute::{Execution, Place, Undecoded};

use super::formula::{Formula, Term};
use super::run::{Encoded, Lane, Unsupported, unsupported};
use super::solver::{Answer, Solver};
use crate::ir::{Effect, Op, Reg};
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::Key;
use crate::support::diagnostic::Result;
use crate::target::{Entry, Home, Instance, Instruction, Target, Template};

/// The most instances of one instruction that are proved.
const MAX_INSTANCES: usize = 2000;
const EFFORT: u64 = 20_000_000;
const QUESTIONS: u64 = 8;
/// A guard that is hard to decide is taken to hold somewhere, so that question gets little.
const GUARD_EFFORT: u64 = 200_000;

const NO_SEMANTICS: &str = "a line without semantics";
const EXTENDED: &str = "the upper bits of a type that its bank `extends`";
pub(crate) const FLOATS: &str = "floats";

pub(crate) enum Proof {
    Proved,
    /// At the types that have no floats. The others are not tried.
    ProvedWithoutFloats,
    /// With what stands in the way.
    NotProved(String),
    Undecided,
    /// A line, with `_` for each hole, whose operands no declaration of its mnemonic has.
    Operands(String),
    /// What is wrong, and the lines of a counterexample.
    Refuted(String, String),
}

/// One way in which an instance can be wrong.
struct Fault {
    happens: Term,
    complaint: String,
    shown: Vec<(String, Term)>,
}

pub(crate) struct PatternProver(Solver);

impl PatternProver {
    pub fn new() -> Self {
        Self(Solver::new())
    }

    /// Whether the guards may hold at one of these typings of an entry.
    pub fn may_match(&mut self, target: &Target, entry: &Entry, typings: &[Instance<'_>]) -> Result<bool> {
        if entry.pattern.guards.is_empty() {
            return Ok(true);
        }
        self.0.allow(GUARD_EFFORT, 1);
        let f = Formula::default();
        let holds = |typing| {
            let mut encoder = Encoder::new(&f, target);
            encoder.bind(typing, "").map_or(f.bool(true), |_| f.all(encoder.assumed))
        };
        let holds = f.any(typings.iter().map(holds));
        Ok(!matches!(self.0.satisfy(&f, holds, &[])?, Answer::Unsatisfiable))
    }

    pub fn prove(&mut self, target: &Target, instruction: &Instruction) -> Result<Proof> {
        if target.semantics.instructions.is_empty() {
            return Ok(Proof::NotProved(NO_SEMANTICS.into()));
        }
        if instruction.entry.pattern.root.op() == Some(crate::ir::Op::Also) {
            return Ok(Proof::NotProved("two results or accesses".into()));
        }
        if instruction.widest.is_some() {
            return Ok(Proof::NotProved("vectors".into()));
        }
        self.0.allow(EFFORT, QUESTIONS);
        let (f, instances) = (Formula::default(), target.instances(&instruction.entry, None, MAX_INSTANCES + 1));
        let texts = [(Some(&instruction.entry.text), false), (instruction.inverse.as_ref(), true)];
        let mut obstacle = (instances.len() > MAX_INSTANCES).then(|| format!("more than {MAX_INSTANCES} instances"));
        let (mut faults, mut tried, mut skips_floats) = (Vec::new(), 0, false);
        for instance in &instances {
            for (text, is_inverse) in texts.into_iter().filter_map(|(text, is_inverse)| Some((text?, is_inverse))) {
                let (case, mut encoder) = (Case { instruction, instance, text, is_inverse }, Encoder::new(&f, target));
                match case.faults(&mut encoder) {
                    Ok(Ok(own)) => {
                        faults.extend(own);
                        tried += 1;
                        let gives_extended =
                            !target.takes_any_bits(Ty::scalar(instance.scalar(&instruction.entry.pattern.root)));
                        obstacle = obstacle.or((encoder.is_partial || gives_extended).then(|| EXTENDED.into()));
                    }
                    Ok(Err(Undecoded::Operands(line))) => return Ok(Proof::Operands(without_numbers(&line))),
                    _ if has_floats(instance) => skips_floats = true,
                    Ok(Err(Undecoded::Unknown)) => obstacle = obstacle.or(Some(NO_SEMANTICS.into())),
                    Err(Unsupported(what)) => obstacle = obstacle.or(Some(what.to_string())),
                }
            }
        }
        let proved = match (obstacle, tried, skips_floats) {
            (Some(obstacle), ..) => Proof::NotProved(obstacle),
            (None, 0, _) => Proof::NotProved(if skips_floats { FLOATS } else { "no type to try" }.into()),
            (None, _, true) => Proof::ProvedWithoutFloats,
            (None, _, false) => Proof::Proved,
        };
        if let Answer::Unsatisfiable = self.0.satisfy(&f, f.any(faults.iter().map(|fault| fault.happens)), &[])? {
            return Ok(proved);
        }
        for fault in faults {
            let wanted: Vec<_> = fault.shown.iter().map(|shown| shown.1).collect();
            match self.0.satisfy(&f, fault.happens, &wanted)? {
                Answer::Unsatisfiable => {}
                Answer::Unknown => return Ok(Proof::Undecided),
                Answer::Satisfiable(values) => {
                    let mut lines = String::new();
                    for ((name, _), value) in fault.shown.iter().zip(values) {
                        let _ = write!(lines, "\n  {name} = {:#x}", f.as_bits(value).unwrap_or_default());
                    }
                    return Ok(Proof::Refuted(fault.complaint, lines));
                }
            }
        }
        Ok(proved)
    }
}

fn without_numbers(line: &str) -> String {
    let mut parts = line.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "_" + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}

fn has_floats(instance: &Instance<'_>) -> bool {
    instance.entry.pattern.root.walk().any(|term| matches!(instance.scalar(term), Scalar::Float(_)))
        || instance.nested.iter().flatten().any(has_floats)
}

struct Case<'a> {
    instruction: &'a Instruction,
    instance: &'a Instance<'a>,
    text: &'a Template,
    is_inverse: bool,
}

/// What the pattern asks for.
struct Demand {
    /// The value of a pure root, or else the operands of its effect.
    values: Vec<Lane>,
    out: Option<usize>,
    label: Term,
}

type Obligations = Vec<(Term, String, Option<[Term; 2]>)>;

impl<'a> Case<'a> {
    fn effect(&self) -> Option<Op> {
        let root = self.instruction.entry.pattern.root.op();
        root.filter(|op| op.effect() == Effect::Ordered && !matches!(op, Op::Load | Op::Input))
    }

    /// The holes for `out`, `target` and the temporaries, in the order of a text's names.
    fn other_holes(&self, encoder: &mut Encoder<'a>, bound: &Bound<'_>, label: Term) -> Encoded<Vec<usize>> {
        let instruction = self.instruction;
        let hole_of = |field: usize| match bound.fields[field] {
            Field::Register(hole) => Ok(hole),
            _ => unsupported("an operand in a fixed register"),
        };
        let out = match (instruction.tied.or(instruction.alias), instruction.out) {
            (Some(field), _) => hole_of(field)?,
            (_, reg_class) => encoder.register(reg_class.unwrap_or_default(), false).0,
        };
        let inputs = instruction.fixed.iter().map(|&(field, register)| Ok((hole_of(field)?, register)));
        for (hole, register) in inputs
            .chain(instruction.fixed_out.map(|register| Ok((out, register))))
            .collect::<Encoded<Vec<(usize, Reg)>>>()?
        {
            let Hole::Register { reg_class, bits, is_input, .. } = encoder.holes[hole] else { continue };
            let initial = encoder.initial(register.index(), encoder.target.register_cell(register).scalar);
            encoder.assumed.extend(
                (is_input && encoder.f.sort(initial) == encoder.f.sort(bits)).then(|| encoder.f.eq(bits, initial)),
            );
            encoder.holes[hole] = Hole::Register { reg_class, bits, is_input, fixed: Some(register) };
        }
        encoder.holes.push(Hole::Symbol(label));
        let mut holes = vec![out, encoder.holes.len() - 1];
        holes.extend(instruction.temps.iter().map(|&reg_class| encoder.register(reg_class, false).0));
        Ok(holes)
    }

    fn faults(&self, encoder: &mut Encoder<'a>) -> Encoded<Result<Vec<Fault>, Undecoded>> {
        let (f, root) = (encoder.f, &self.instruction.entry.pattern.root);
        let bound = encoder.bind(self.instance, "")?;
        let (label, mut text) = (encoder.fresh("target", encoder.target.word().bits()), String::new());
        let others = self.other_holes(encoder, &bound, label)?;
        encoder.render(self.text, &bound, &others, &mut text)?;
        let terms = if self.effect().is_some() { root.args() } else { std::slice::from_ref(root) };
        let values = terms.iter().map(|term| encoder.term(term, &bound)).collect::<Encoded<Vec<_>>>()?;
        let assumed = f.and(f.all(encoder.assumed.drain(..)), f.not(f.any(encoder.run.undefined.drain(..))));
        let loads = std::mem::take(&mut encoder.loads);

        let mut execution = Execution::new(encoder);
        execution.may_share = !self.instruction.is_early;
        let lines = match execution.decode(&text) {
            Ok(lines) => lines,
            Err(undecoded) => return Ok(Err(undecoded)),
        };
        if execution.encoder.is_vague || has_floats(self.instance) {
            return unsupported("a form's promise");
        }
        lines.iter().try_for_each(|statements| execution.run(statements))?;
        let demand = Demand { values, out: self.instruction.out.map(|_| others[0]), label };
        let mut obligations = vec![
            (f.all(execution.fits.iter().copied()), "prints a number that its field does not hold".into(), None),
            (f.not(execution.encoder.run.is_undefined()), "traps".into(), None),
            (
                f.bool(execution.encoder.loads.iter().sum::<u32>() <= loads.iter().sum()),
                "reads more memory".into(),
                None,
            ),
        ];
        self.side_effects(&execution, &demand, &others[2..], &mut obligations);
        self.outcome(&execution, &demand, &mut obligations)?;

        let ty = self.instance.scalar(terms.last().unwrap_or(root));
        let which = if self.is_inverse { "its inverse text" } else { "its text" };
        let fault = |(holds, complaint, compared): (Term, String, Option<[Term; 2]>)| {
            let compared = compared
                .into_iter()
                .flat_map(|pair| ["the pattern", "the text"].map(String::from).into_iter().zip(pair));
            let shown = execution.encoder.shown.iter().cloned().chain(compared).collect();
            Fault { happens: f.and(assumed, f.not(holds)), complaint: format!("at {ty}: {which} {complaint}"), shown }
        };
        Ok(Ok(obligations.into_iter().map(fault).collect()))
    }

    /// It changes nothing that the allocator and the scheduler are not told of.
    fn side_effects(
        &self,
        execution: &Execution<'_, '_>,
        demand: &Demand,
        temps: &[usize],
        obligations: &mut Obligations,
    ) {
        let (instruction, target, f) = (self.instruction, execution.encoder.target, execution.encoder.f);
        let stack = &target.stack;
        let moves_stack = (self.effect() == Some(Op::SetStackPointer)).then_some(stack.pointer);
        let registers = instruction.clobbers.iter().chain(&stack.reserved).chain(&stack.scratch).chain(&moves_stack);
        let unpreserved =
            target.registers.keys().filter(|register| instruction.calls && !stack.callee_saved.contains(register));
        let mut free: Vec<_> =
            registers.copied().chain(unpreserved).map(|register| Place::Cell(register.index())).collect();
        free.extend(temps.iter().chain(&demand.out).map(|&hole| execution.place_of(hole)));
        for (&place, &bits) in execution.written.iter().filter(|(place, _)| !free.contains(place)) {
            let complaint = match place {
                Place::Hole(_) => "overwrites an operand that is not `tied`".into(),
                Place::Cell(cell) if cell < target.registers.len() => {
                    format!("changes `{}`, which is not among its `clobbers`", target.registers[Reg::new(cell)].name)
                }
                Place::Cell(cell) => {
                    let glue = target.glue.keys().find(|&glue| target.glue_cell(glue).is_some_and(|own| own.0 == cell));
                    let Some(glue) = glue.filter(|glue| instruction.writes >> glue.index() & 1 == 0) else { continue };
                    format!("changes glue, so it needs `writes {}`", target.glue[glue])
                }
            };
            let initial = match place {
                Place::Cell(cell) => Some(execution.encoder.initial(cell, Scalar::Int(f.width(bits) as u8))),
                Place::Hole(_) => None,
            };
            obligations.push((initial.map_or(f.bool(false), |initial| f.eq(initial, bits)), complaint, None));
        }
    }

    /// Where the result is when the text has run.
    fn result(&self, execution: &Execution<'_, '_>, demand: &Demand) -> Encoded<Term> {
        let (instruction, target) = (self.instruction, execution.encoder.target);
        let scalar = self.instance.scalar(&instruction.entry.pattern.root);
        let place = instruction.result.and_then(|form| match target.forms[form].home {
            Home::RegClass(reg_class) if target.reg_classes[reg_class].form == form => {
                Some((execution.place_of(demand.out?), target.register_scalar(reg_class)))
            }
            Home::Glue(glue) if instruction.gives.is_none() => {
                target.glue_cell(glue).map(|(cell, scalar)| (Place::Cell(cell), scalar))
            }
            _ => None,
        });
        let Some((place, held)) = place.filter(|place| place.1.bits() >= scalar.bits()) else {
            return unsupported("a form's promise");
        };
        Ok(execution.encoder.f.resize(execution.read(place, held), scalar.bits(), false))
    }

    /// It gives the pattern's value, has its effect and no other, and goes on where the pattern does.
    fn outcome(&self, execution: &Execution<'_, '_>, demand: &Demand, obligations: &mut Obligations) -> Encoded<()> {
        let (f, target) = (execution.encoder.f, execution.encoder.target);
        let mut same = |wanted: Lane, given: Term, complaint: &str| {
            let holds = if f.sort(wanted.bits) == f.sort(given) { f.eq(wanted.bits, given) } else { f.bool(false) };
            obligations.push((f.or(wanted.poison, holds), complaint.into(), Some([wanted.bits, given])));
        };
        let defined = |bits| execution.encoder.run.defined(bits);
        let register =
            |register: Reg| execution.read(Place::Cell(register.index()), target.register_cell(register).scalar);
        let (mut effects, mut next, mut begins) = (&execution.effects[..], defined(execution.next), execution.begins);
        let mut lacks_effect = false;
        match (self.effect(), &demand.values[..]) {
            (None, &[value]) => same(value, self.result(execution, demand)?, "gives another value"),
            (Some(op @ (Op::Store | Op::Output)), &[place, value]) => match effects.split_off_first() {
                Some((own, args)) if *own == op => {
                    same(place, args[0], "writes to another place");
                    same(value, args[1], "writes another value, or another width");
                }
                _ => lacks_effect = true,
            },
            (Some(Op::Trap | Op::DebugTrap), _) => {
                lacks_effect = !matches!(effects.split_off_first(), Some((Op::Trap, _)))
            }
            (Some(Op::Branch), &[condition]) => {
                let taken = f.is(condition.bits, u8::from(!self.is_inverse));
                match begins.take_if(|_| target.is_structured) {
                    Some(given) => same(Lane { bits: f.bit(taken), ..condition }, given, "tests another condition"),
                    None => next = Lane { bits: f.ite(taken, demand.label, execution.next), ..condition },
                }
            }
            (Some(Op::JumpTo | Op::Call | Op::TailCall), &[address]) => next = address,
            (Some(Op::SetStackPointer), &[value]) => same(value, register(target.stack.pointer), "sets another value"),
            (Some(op @ (Op::StackPointer | Op::FrameAddress)), _) => {
                let source = if op == Op::StackPointer { target.stack.pointer } else { target.stack.frame_pointer };
                same(defined(register(source)), self.result(execution, demand)?, "gives another value");
            }
            _ => return unsupported("this effect"),
        }
        same(next, execution.jump.unwrap_or(execution.next), "goes on at another address");
        let has_more = !effects.is_empty() || begins.is_some();
        obligations.push((f.bool(!lacks_effect && !has_more), "has other effects than its pattern".into(), None));
        Ok(())
    }
}
