//! Proves that an instruction's texts, run as its description's semantics say, do what its pattern covers.
//!
//! It is proved at every type of the machine, with every alternative of every operand and under every condition. A
//! register has garbage above a narrow value, and `out` may be the register of an operand unless the instruction is
//! `early`.

mod cases;
mod claims;
mod encode;
mod execute;
mod key;
mod memory;

use std::cell::RefCell;
use std::fmt::Write;

use claims::{Case, Fault, Variant};
use encode::Encoder;
use execute::Undecoded;
pub(crate) use key::Keys;
use memory::Lemmas;

use super::formula::{Formula, Term};
use super::run::Unsupported;
use super::solver::{Answer, Solver};
use crate::ir::{Effect, Family, Op, Signature};
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::ScalarVar;
use crate::support::arena::OrderedMap;
use crate::support::diagnostic::Result;
use crate::target::{Entry, Instance, Instruction, Role, Target};

/// The most instances of one instruction that are proved.
const MAX_INSTANCES: usize = 2000;
const EFFORT: u64 = 6_000_000;
const QUESTIONS: u64 = 2;
/// For a first try. A guard that this does not decide is taken to hold somewhere.
const LITTLE_EFFORT: u64 = 200_000;
/// So many ways to be wrong are asked about at once.
const BATCH: usize = 24;

const NO_SEMANTICS: &str = "a line without semantics";

/// What an instruction is about. Semantics are expected for the first two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Integers,
    Vectors,
    Floats,
    Atomics,
    Calls,
    Intrinsics,
}

impl Topic {
    pub fn of(instruction: &Instruction) -> Self {
        let (pattern, root) = (&instruction.entry.pattern, &instruction.entry.pattern.root);
        let is_float =
            |var: &ScalarVar| matches!(var, ScalarVar::Fixed(Scalar::Float(_)) | ScalarVar::Open(Family::Float));
        match root.op() {
            _ if root.has(|op| matches!(op, Op::Intrinsic | Op::OrderedIntrinsic)) => Self::Intrinsics,
            Some(Op::Call | Op::TailCall | Op::ThreadLocal | Op::Assembly) => Self::Calls,
            Some(op) if op.name().starts_with("atomic") || matches!(op, Op::CompareSwap | Op::Fence) => Self::Atomics,
            _ if root.walk().any(|term| is_float(&pattern.scalars[term.ty.scalar])) => Self::Floats,
            _ if instruction.widest.is_some() => Self::Vectors,
            _ => Self::Integers,
        }
    }

    pub fn name(self) -> &'static str {
        let names =
            ["scalar integers", "integer vectors", "floats", "atomics", "calls, thread-locals and inline assembly"];
        names.get(self as usize).unwrap_or(&"intrinsics, which mean what their instruction does")
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Proof {
    Proved,
    /// At the types that it has no arithmetic on floats for. The others are not tried.
    ProvedWithoutFloats,
    /// With what stands in the way.
    NotProved(String),
    Undecided,
    /// A line, with `_` for each hole, whose operands no declaration of its mnemonic has.
    Operands(String),
    /// What is wrong, and the lines of a counterexample.
    Refuted(String, String),
}

/// Instructions that one prover takes share their terms, and what has been shown of their addresses.
pub(crate) struct PatternProver {
    solver: Solver,
    formula: Formula,
    lemmas: RefCell<Lemmas>,
}

impl PatternProver {
    pub fn new() -> Self {
        Self { solver: Solver::new(), formula: Formula::default(), lemmas: Lemmas::new() }
    }

    /// Whether the guards may hold at one of these typings of an entry.
    pub fn may_match(&mut self, target: &Target, entry: &Entry, typings: &[Instance<'_>]) -> Result<bool> {
        if entry.pattern.guards.is_empty() {
            return Ok(true);
        }
        self.solver.allow(LITTLE_EFFORT, 1);
        let f = &self.formula;
        let holds = |typing| {
            let mut encoder = Encoder::new(f, target, None);
            encoder.bind(typing, "").map_or(f.bool(true), |_| f.all(encoder.assumed))
        };
        let holds = f.any(typings.iter().map(holds));
        Ok(!matches!(self.solver.satisfy(f, holds, &[])?, Answer::Unsatisfiable))
    }

    pub fn prove(&mut self, target: &Target, instruction: &Instruction) -> Result<Proof> {
        let topic = Topic::of(instruction);
        let is_expected = matches!(topic, Topic::Integers | Topic::Vectors);
        let excuse = |obstacle: &str| Proof::NotProved(if is_expected { obstacle } else { topic.name() }.into());
        if target.semantics.instructions.is_empty() {
            return Ok(Proof::NotProved(NO_SEMANTICS.into()));
        } else if matches!(topic, Topic::Atomics | Topic::Intrinsics) {
            return Ok(excuse(NO_SEMANTICS));
        }
        let instances = target.instances(instruction, MAX_INSTANCES + 1);
        let mut obstacle = (instances.len() > MAX_INSTANCES).then(|| format!("more than {MAX_INSTANCES} instances"));
        let (mut faults, mut tried, mut skips_floats) = (OrderedMap::default(), 0, false);
        for instance in &instances {
            let is_skipped = computes_floats(instance);
            skips_floats |= is_skipped;
            for case in variants(instruction, instance).map(|variant| Case { instruction, instance, variant }) {
                let conditions = target.conditions.keys().map(Some);
                for condition in conditions.chain(target.conditions.is_empty().then_some(None)) {
                    let mut encoder = Encoder::new(&self.formula, target, condition);
                    match case.faults(&mut encoder, &self.lemmas) {
                        // A mnemonic may be declared for integers alone.
                        Ok(Some(Err(Undecoded::Operands(line))))
                            if is_expected || target.semantics.promises.is_empty() =>
                        {
                            return Ok(Proof::Operands(line));
                        }
                        _ if is_skipped => {}
                        Ok(None) => {}
                        Ok(Some(Ok(own))) => {
                            faults.extend(own.into_iter().map(|fault| (fault.happens, fault)));
                            tried += 1;
                        }
                        Ok(Some(Err(_))) => obstacle = obstacle.or(Some(NO_SEMANTICS.into())),
                        Err(Unsupported(what)) => obstacle = obstacle.or(Some(what.to_string())),
                    }
                    if !encoder.takes_condition {
                        break;
                    }
                }
            }
        }
        self.lemmas.get_mut().error.take().map_or(Ok(()), Err)?;
        let proved = match (obstacle, tried, skips_floats) {
            (Some(obstacle), ..) => excuse(&obstacle),
            (None, 0, _) => excuse(if skips_floats { Topic::Floats.name() } else { "no type to try" }),
            (None, _, true) => Proof::ProvedWithoutFloats,
            (None, _, false) => Proof::Proved,
        };
        Ok(self.refute(&faults.into_values().collect::<Vec<_>>())?.unwrap_or(proved))
    }

    /// Nothing, if no fault can happen.
    fn refute(&mut self, faults: &[Fault]) -> Result<Option<Proof>> {
        let f = &self.formula;
        for batch in faults.chunks(BATCH) {
            self.solver.allow(EFFORT / 6, 1);
            if let Answer::Unsatisfiable =
                self.solver.satisfy(f, f.any(batch.iter().map(|fault| fault.happens)), &[])?
            {
                continue;
            }
            for fault in batch {
                let wanted: Vec<_> = fault.shown.iter().map(|shown| shown.1).collect();
                match satisfy(&mut self.solver, f, fault.happens, &wanted)? {
                    Answer::Unsatisfiable => {}
                    Answer::Unknown => return Ok(Some(Proof::Undecided)),
                    Answer::Satisfiable(values) => {
                        let mut lines = String::new();
                        for ((name, _), value) in fault.shown.iter().zip(values) {
                            let value = f.as_bits(value).unwrap_or_default();
                            let _ = match (name.ends_with("is poison"), value.bit(0)) {
                                (true, true) => write!(lines, "\n  {name}"),
                                (true, false) => Ok(()),
                                _ => write!(lines, "\n  {name} = {value:#x}"),
                            };
                        }
                        return Ok(Some(Proof::Refuted(fault.complaint.clone(), lines)));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Tries with little effort, then case by case, and then with all.
fn satisfy(solver: &mut Solver, f: &Formula, claim: Term, wanted: &[Term]) -> Result<Answer> {
    solver.allow(LITTLE_EFFORT, 1);
    let mut answer = solver.satisfy(f, claim, wanted)?;
    if let Answer::Unknown = answer {
        solver.allow(EFFORT, QUESTIONS);
        answer = cases::satisfy(solver, f, claim, wanted)?;
    }
    if let Answer::Unknown = answer {
        solver.allow(EFFORT, 1);
        answer = solver.satisfy(f, claim, wanted)?;
    }
    Ok(answer)
}

fn variants(instruction: &Instruction, instance: &Instance<'_>) -> impl Iterator<Item = Variant> {
    fn spillable(instance: &Instance<'_>) -> usize {
        instance.entry.spillable.len() + instance.nested.iter().flatten().map(spillable).sum::<usize>()
    }
    let has_registers = instruction.entry.roles.iter().any(|role| matches!(role, Role::Form(_)));
    let others = [
        (instruction.inverse.is_some(), Variant::Inverse),
        (instruction.untied.is_some(), Variant::Untied),
        (instruction.updates_spill && has_registers, Variant::InPlace),
    ];
    let others = others.into_iter().filter(|other| other.0).map(|other| other.1);
    [Variant::Plain].into_iter().chain(others).chain((0..spillable(instance)).map(Variant::Spilled))
}

/// Whether it does more with a float than to move it.
fn computes_floats(instance: &Instance<'_>) -> bool {
    let is_float = |term| matches!(instance.scalar(term), Scalar::Float(_));
    instance.entry.pattern.root.walk().any(|term| {
        let computes = term.op().is_some_and(|op| {
            !matches!(op.signature(), Signature::Free(_))
                && !matches!(op, Op::Select | Op::BitCast)
                && op.effect() != Effect::Ordered
        });
        computes && (is_float(term) || term.args().iter().any(is_float))
    }) || instance.nested.iter().flatten().any(computes_floats)
}
