//! Takes assembly text and the target that it is for, and runs its `main` as the description's semantics say.
//!
//! All lanes share one program counter, and each has registers and memory of its own. A machine without lanes is
//! simulated as one lane. Nothing here looks at a pattern, so wrong selection shows as wrong behaviour.

mod assemble;
mod lane;
mod masks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::Write;

use assemble::{Object, Program, STRIDE};
use lane::Lane;
use masks::{Mask, Masks};

use crate::ir::{FunctionType, Module, Type};
use crate::rewrite::node::Scalar;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;
use crate::target::semantics::Statement;
use crate::verify::interpret::{Host, Stop};

pub(crate) const MAX_LANES: usize = Mask::BITS as usize;
const STACK_BYTES: u64 = 8 << 20;
const LANE_STACK_BYTES: u64 = 256 << 10;

pub(crate) struct Simulation<'a> {
    pub target: &'a Target,
    /// It gives the types of `main` and of the library functions that the code calls.
    pub module: &'a Module,
    pub assembly: &'a str,
    pub arguments: &'a [String],
    /// Input 0 is the lane's number. These are the next inputs, each with values that repeat across the lanes.
    pub inputs: &'a [Vec<u128>],
    pub max_steps: u64,
}

/// How a lane has ended.
pub(crate) struct Ending {
    pub status: u8,
    /// The last value that it has written to each output.
    pub outputs: BTreeMap<u128, (Scalar, u128)>,
}

fn failure(stop: &Stop) -> String {
    match stop {
        Stop::Undefined(what) => format!("the simulated machine faults: {what}"),
        Stop::Unsupported(what) => format!("cannot simulate {what}"),
        Stop::OutOfSteps => "the program hangs, or needs a higher --max-steps: the step limit is reached".into(),
        Stop::Exit(_) => stop.to_string(),
    }
}

impl Simulation<'_> {
    /// Runs one lane for each of the `printed`, which takes what that lane prints.
    pub fn run(&self, printed: &mut [impl Write]) -> Result<Vec<Ending>> {
        let target = self.target;
        if target.semantics.instructions.is_empty() {
            return Err(Error::new(format!("{} does not say what its instructions do, so it cannot run", target.name)));
        }
        let (object, library) = (Object::read(self.assembly)?, Host::library(&target.layout));
        let error = |stop| Error::new(failure(&stop));
        let (mut lanes, mut start) = (Vec::new(), 0);
        for (index, printed) in printed.iter_mut().enumerate() {
            let mut host = Host::new(&library, printed).map_err(error)?;
            start = host.allocate(object.size + object.code_size(), object.align).map_err(error)?;
            let inputs = self.inputs.iter().map(|values| values[index % values.len()]);
            lanes.push(Lane::new(target, host, [index as u128].into_iter().chain(inputs).collect()));
        }
        let program = object.link(target, start, &|name| lanes[0].host.variable(name))?;
        lanes.iter_mut().try_for_each(|lane| lane.host.write(start, &program.data)).map_err(error)?;
        let statuses = vec![None; lanes.len()];
        let mut machine =
            Machine { simulation: self, program: &program, lanes, statuses, steps_left: self.max_steps, line: None };
        if let Err(stop) = machine.run() {
            let place = machine.line.map(|line| format!("\n  in `{}`", program.lines[line].text));
            return Err(Error::new(failure(&stop) + &place.unwrap_or_default()));
        }
        let endings = machine.lanes.into_iter().zip(machine.statuses);
        Ok(endings.map(|(lane, status)| Ending { status: status.unwrap_or(0), outputs: lane.outputs }).collect())
    }

    fn signature(&self, name: &str) -> Option<FunctionType> {
        let declared = self.module.globals.values().find(|global| global.name == name.as_bytes());
        let word = Type::Int(self.target.word().bits());
        match declared.and_then(|global| global.as_function()) {
            Some(function) => Some(function.signature.clone()),
            // Legalization calls these whether the module declares them or not.
            None => matches!(name, "memcpy" | "memmove" | "memset").then(|| FunctionType {
                result: Type::PTR,
                params: vec![Type::PTR, Type::PTR, word],
                variadic: false,
            }),
        }
    }
}

struct Machine<'a, 'h> {
    simulation: &'a Simulation<'a>,
    program: &'a Program<'a>,
    lanes: Vec<Lane<'h>>,
    statuses: Vec<Option<u8>>,
    steps_left: u64,
    /// The line that ran last.
    line: Option<usize>,
}

fn members(mask: Mask) -> impl Iterator<Item = usize> {
    (0..(Mask::BITS - mask.leading_zeros()) as usize).filter(move |lane| mask >> lane & 1 == 1)
}

impl Machine<'_, '_> {
    fn lanes_where(&self, holds: impl Fn(usize) -> bool) -> Mask {
        (0..self.lanes.len()).filter(|&lane| holds(lane)).fold(0, |mask, lane| mask | 1 << lane)
    }

    fn run(&mut self) -> Result<(), Stop> {
        let (simulation, program) = (self.simulation, self.program);
        let (target, convention) = (simulation.target, &simulation.target.convention);
        let (mut stack, mut list) = (0, 0);
        for lane in &mut self.lanes {
            let size = if target.is_structured { LANE_STACK_BYTES } else { STACK_BYTES };
            stack = lane.host.allocate(size, convention.stack_align.into())? + size;
            list = argument_list(&mut lane.host, simulation.arguments, target.word())?;
        }
        let args = [simulation.arguments.len() as u64, list];
        for &function in program.constructors.iter().chain([&program.main]) {
            self.call(function, self.lanes_where(|lane| self.statuses[lane].is_none()), stack, args)?;
        }
        let gives_status = simulation.signature("main").is_some_and(|main| matches!(main.result, Type::Int(_)));
        let result = convention.int_results.first().filter(|_| gives_status);
        for (status, lane) in self.statuses.iter_mut().zip(&self.lanes) {
            status.get_or_insert(result.map_or(0, |&register| lane.get(register) as u8));
        }
        let lanes = self.lanes_where(|lane| !self.lanes[lane].host.has_aborted());
        program.destructors.iter().try_for_each(|&function| self.call(function, lanes, stack, args))
    }

    /// Runs a function until each of these lanes has returned from it or has exited.
    fn call(&mut self, mut pc: u64, lanes: Mask, stack: u64, args: [u64; 2]) -> Result<(), Stop> {
        let (target, program) = (self.simulation.target, self.program);
        let address = |line: usize| program.code + STRIDE * line as u64;
        let end = address(program.lines.len() + program.imports.len());
        for lane in &mut self.lanes {
            lane.set(target.stack.pointer, stack);
            target.convention.int_args.iter().zip(args).for_each(|(&register, arg)| lane.set(register, arg));
            lane.prepare_return(end)?;
        }
        let mut masks = Masks::default();
        masks.active = lanes;
        loop {
            match masks.next_clause() {
                Some(line) if masks.active == 0 => pc = address(line),
                None if masks.active == 0 || pc == end => return Ok(()),
                _ => {}
            }
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::OutOfSteps)?;
            if !(program.code..end).contains(&pc) || !pc.is_multiple_of(STRIDE) {
                return Err(Stop::Undefined(format!("a jump to {pc:#x}, where there is no instruction")));
            }
            let at = ((pc - program.code) / STRIDE) as usize;
            pc = match program.lines.get(at) {
                None => self.library(&program.imports[at - program.lines.len()], &mut masks)?,
                Some(line) => {
                    self.line = Some(at);
                    match &line.statements[..] {
                        [Statement::Mask(clause, condition)] => {
                            let mut chosen = 0;
                            for (lane, condition) in members(masks.active).zip(condition.iter().cycle()) {
                                chosen |= (self.lanes[lane].value(condition, pc + STRIDE)? as Mask) << lane;
                            }
                            address(masks.apply(*clause, chosen, at, line.partner)?)
                        }
                        statements => self.in_step(&mut masks, |lane| lane.run(statements, pc + STRIDE))?,
                    }
                }
            };
        }
    }

    fn library(&mut self, name: &str, masks: &mut Masks) -> Result<u64, Stop> {
        let unknown = || Stop::Unsupported(format!("a call of {name}, which is not in the simulator's library"));
        let signature = self.simulation.signature(name).ok_or_else(unknown)?;
        self.in_step(masks, |lane| lane.call_library(name, &signature))
    }

    /// Lets each running lane act, and gives the address at which they all go on.
    fn in_step(&mut self, masks: &mut Masks, act: impl Fn(&mut Lane<'_>) -> Result<u64, Stop>) -> Result<u64, Stop> {
        let mut next = None;
        for lane in members(masks.active) {
            match act(&mut self.lanes[lane]) {
                Ok(own) if *next.get_or_insert(own) == own => {}
                Ok(_) => return Err(Stop::Undefined("lanes in lock step jump to different places".into())),
                Err(Stop::Exit(status)) => {
                    self.statuses[lane] = Some(status);
                    masks.withdraw(1 << lane, 0);
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(next.unwrap_or_default())
    }
}

/// Lays out `argv`.
fn argument_list(host: &mut Host<'_>, arguments: &[String], word: Scalar) -> Result<u64, Stop> {
    let size = u64::from(word.bits() / 8);
    let list = host.allocate(size * (arguments.len() as u64 + 1), size)?;
    for (index, argument) in (0..).zip(arguments) {
        let text = host.allocate(argument.len() as u64 + 1, 1)?;
        host.write(text, argument.as_bytes())?;
        host.write(list + index * size, &text.to_le_bytes()[..size as usize])?;
    }
    Ok(list)
}
