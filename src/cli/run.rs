//! `glair run`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::compile::load_target;
use super::files;
use crate::driver::Options;
use crate::ir::{FloatKind, Module};
use crate::rewrite::node::{Scalar, signed};
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;
use crate::verify::interpret::{Machine, Stop};
use crate::verify::simulate::{Ending, MAX_LANES, Simulation};

const DEFAULT_LANES: usize = 4;
/// A lane that never ends would hang a card, so lock step always has a limit.
const LOCK_STEP_LIMIT: u64 = 10_000_000;

/// Interpret a module's `main` and report undefined behaviour, or compile and simulate it; exit with its status
#[derive(clap::Args)]
pub(super) struct Run {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Compile for this target, and simulate the assembly as its description says
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// How many lanes a structured target runs [default: as many as the longest --input has, else 4]
    #[arg(long, value_name = "N", requires = "target", value_parser = clap::value_parser!(u8).range(1..=MAX_LANES as i64))]
    lanes: Option<u8>,
    /// One input of the simulated machine, with a value for each lane: integers, or `float`s with a point. Repeatable
    #[arg(long = "input", value_name = "A,B,...", requires = "target", value_parser = input_values, allow_hyphen_values = true)]
    inputs: Vec<Vec<u128>>,
    /// Stop with an error after this many instructions [default: 10000000 for lanes, else no limit]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The program's arguments
    #[arg(last = true)]
    arguments: Vec<String>,
}

fn input_values(list: &str) -> Result<Vec<u128>, String> {
    let value = |text: &str| {
        let float = |_| text.parse().map(|value: f32| value.to_bits().into());
        text.parse().map(|value: i128| value as u128).or_else(float).map_err(|_| format!("`{text}` is no number"))
    };
    let values = list.split(',').map(str::trim).map(value).collect::<Result<Vec<_>, _>>()?;
    if values.len() > MAX_LANES { Err(format!("there are at most {MAX_LANES} lanes")) } else { Ok(values) }
}

fn unwritten(error: io::Error) -> Error {
    Error::new(format!("cannot write standard output: {error}"))
}

impl Run {
    pub fn run(mut self) -> Result<ExitCode> {
        let module = Module::parse(&files::read(&self.input)?)?;
        self.arguments.insert(0, self.input.display().to_string());
        let stdout = io::stdout().lock();
        let mut output = BufWriter::with_capacity(if stdout.is_terminal() { 0 } else { 1 << 13 }, stdout);
        let status = match &self.target {
            Some(name) => self.simulate(&module, &load_target(name)?, &mut output),
            None => self.interpret(&module, &mut output),
        };
        output.flush().map_err(unwritten)?;
        status.map(ExitCode::from)
    }

    fn interpret(&self, module: &Module, output: &mut dyn Write) -> Result<u8> {
        let mut machine = Machine::new(module, output).map_err(|stop| Error::new(stop.to_string()))?;
        machine.steps_left = self.max_steps.unwrap_or(u64::MAX);
        machine.run_main(&self.arguments).or_else(|stop| match (&stop, machine.place()) {
            (Stop::Exit(status), _) => Ok(*status),
            (_, Some(place)) => Err(Error::new(format!("{stop}\n  in {place}"))),
            (_, None) => Err(Error::new(stop.to_string())),
        })
    }

    /// The status of lanes is that of the first one whose status is not zero.
    fn simulate(&self, module: &Module, target: &Target, output: &mut dyn Write) -> Result<u8> {
        let lanes = self.lanes.map(usize::from).or(self.inputs.iter().map(Vec::len).max());
        if !target.is_structured && lanes.is_some_and(|lanes| lanes > 1) {
            return Err(Error::new(format!("{} is not structured, so it has one lane", target.name)));
        }
        let (assembly, _) = module.compile(target, &Options::default())?;
        let max_steps = self.max_steps.unwrap_or(if target.is_structured { LOCK_STEP_LIMIT } else { u64::MAX });
        let (arguments, inputs) = (&self.arguments, &self.inputs);
        let simulation = Simulation { target, module, assembly: &assembly, arguments, inputs, max_steps };
        if !target.is_structured {
            let ending = simulation.run(&mut [&mut *output])?.remove(0);
            outputs(&ending).map_or(Ok(()), |values| writeln!(output, "{values}")).map_err(unwritten)?;
            return Ok(ending.status);
        }
        let mut printed = vec![Vec::new(); lanes.unwrap_or(DEFAULT_LANES)];
        let endings = simulation.run(&mut printed);
        for (lane, printed) in printed.iter().enumerate() {
            let values = endings.as_ref().ok().and_then(|endings| outputs(&endings[lane]));
            for line in String::from_utf8_lossy(printed).lines().chain(values.as_deref()) {
                writeln!(output, "lane {lane}: {line}").map_err(unwritten)?;
            }
        }
        Ok(endings?.iter().map(|ending| ending.status).find(|&status| status != 0).unwrap_or(0))
    }
}

/// The values that a lane has written, in order. One whose number does not follow from its place shows that too.
fn outputs(ending: &Ending) -> Option<String> {
    let show = |(place, (&channel, &(scalar, bits))): (u128, _)| {
        let value = match scalar {
            Scalar::Float(FloatKind::Float) => format!("{:?}", f32::from_bits(bits as u32)),
            Scalar::Float(FloatKind::Double) => format!("{:?}", f64::from_bits(bits as u64)),
            _ => signed(bits, scalar.bits()).to_string(),
        };
        if channel == place { value } else { format!("{channel}={value}") }
    };
    Some((0..).zip(&ending.outputs).map(show).collect::<Vec<_>>().join(" ")).filter(|values| !values.is_empty())
}
