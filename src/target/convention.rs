//! A target's C calling convention.

use super::Target;
use crate::ir::Reg;
use crate::rewrite::node::Scalar;
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};

/// The part of an ABI that a description states as data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Convention {
    pub abi: Abi,
    pub int_args: Vec<Reg>,
    pub float_args: Vec<Reg>,
    pub int_results: Vec<Reg>,
    pub float_results: Vec<Reg>,
    /// Where a variadic callee is told how many float registers hold arguments.
    pub float_count: Option<Reg>,
    /// Where the address of an `sret` result goes, if that is not the first integer argument.
    pub indirect_result: Option<Reg>,
    pub stack_align: u32,
    /// Further registers for a result, which only vectors take.
    pub vector_results: Vec<Reg>,
    /// The argument registers of `fastcc`, where it is not C's convention.
    pub fast_int_args: Vec<Reg>,
    pub fast_float_args: Vec<Reg>,
    /// Other code passes a vector of more than this many bytes in a register that this machine lacks, for this reason.
    pub wide_vectors: Option<(u32, String)>,
    /// No access may be wider than its address is aligned.
    pub splits_misaligned: bool,
    /// Where the stack protector's guard value is in the thread's control block.
    pub stack_guard_offset: i32,
    /// The registers that the function may not use, each with what forbids it.
    pub withheld: Map<Reg, String>,
}

/// The part that data says badly: how arguments are split and spilled, and what a `va_list` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Abi {
    /// The System V psABI's register save area.
    #[default]
    SystemV,
    /// Floats overflow into integer registers, and a `va_list` is a pointer.
    RiscV,
    /// Arrays stay together, and a `va_list` has two save areas.
    Aapcs64,
}

impl Abi {
    /// Whether the linker shortens code, so that the assembler does not know the distance between two labels.
    pub fn relaxes_at_link_time(self) -> bool {
        self == Self::RiscV
    }

    /// The ABI that a description names.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "system_v" => Some(Self::SystemV),
            "risc_v" => Some(Self::RiscV),
            "aapcs64" => Some(Self::Aapcs64),
            _ => None,
        }
    }
}

/// The registers that a line of the convention names.
type Duty<'a> = (&'static str, &'a [Reg]);

impl Target {
    /// Refuses a convention that gives one register two duties at one time, or a value a register that cannot hold it.
    pub(super) fn check_convention(&self) -> Result<()> {
        let (convention, stack, one) = (&self.convention, &self.stack, std::slice::from_ref);
        let [int_args, float_args, fast_int_args, fast_float_args, int_results, float_results]: [Duty<'_>; 6] = [
            ("int_args", &convention.int_args),
            ("float_args", &convention.float_args),
            ("fast_int_args", &convention.fast_int_args),
            ("fast_float_args", &convention.fast_float_args),
            ("int_results", &convention.int_results),
            ("float_results", &convention.float_results),
        ];
        let hidden_args: [Duty<'_>; 2] = [
            ("float_count", convention.float_count.as_slice()),
            ("indirect_result", convention.indirect_result.as_slice()),
        ];
        let (link, scratch) = (("link_register", stack.link.as_slice()), ("scratch", stack.scratch.as_slice()));
        let frame =
            [("stack_pointer", one(&stack.pointer)), ("frame_pointer", one(&stack.frame_pointer)), link, scratch];
        let (callee_saved, reserved) = (("preserved", &stack.callee_saved[..]), ("reserved", &stack.reserved[..]));
        self.keep_apart(&[callee_saved, link, scratch])?;
        for values in [
            [&[int_args, float_args][..], &hidden_args].concat(),
            vec![fast_int_args, fast_float_args],
            vec![int_results, float_results, ("vector_results", &convention.vector_results)],
        ] {
            for others in [&frame[..], &[callee_saved], &[reserved]] {
                self.keep_apart(&[others, &values].concat())?;
            }
        }
        let pointer = stack.frame_pointer;
        if !stack.callee_saved.contains(&pointer) && !stack.reserved.contains(&pointer) {
            let name = &self.registers[pointer].name;
            return Err(self.convention_error(
                "frame_pointer",
                format!("`{name}` is not `preserved`, so a call would lose the frame"),
            ));
        }
        let classes =
            [(false, [int_args, fast_int_args, int_results]), (true, [float_args, fast_float_args, float_results])];
        for (is_float, duties) in classes {
            for (key, register) in
                duties.iter().flat_map(|&(key, registers)| registers.iter().map(move |&it| (key, it)))
            {
                let register = &self.registers[register];
                if !self.reg_classes[register.reg_class]
                    .holds
                    .iter()
                    .any(|held| matches!(held.scalar, Scalar::Float(_)) == is_float)
                {
                    let values = if is_float { "floats" } else { "integers" };
                    return Err(self.convention_error(key, format!("`{}` holds no {values}", register.name)));
                }
            }
        }
        Ok(())
    }

    fn keep_apart(&self, duties: &[Duty<'_>]) -> Result<()> {
        let mut taken = Map::default();
        for &(key, registers) in duties {
            for &register in registers {
                let name = &self.registers[register].name;
                match taken.insert(register, key) {
                    Some(other) if other == key => {
                        return Err(self.convention_error(key, format!("`{name}` is in `{key}` twice")));
                    }
                    Some(other) => {
                        return Err(self.convention_error(key, format!("`{name}` is in both `{other}` and `{key}`")));
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Points at the last place that sets this key.
    fn convention_error(&self, key: &str, message: String) -> Error {
        let message = format!("this convention is impossible: {message}");
        let place = self.sources.iter().rev().find_map(|source| {
            let is_key = |&(at, _): &(usize, _)| {
                let line = source.text[..at].rsplit(['\n', '\r']).next().unwrap_or_default();
                !line.contains('#') && !line.ends_with('_')
            };
            source.text.rmatch_indices(key).find(is_key).map(|(at, _)| source.error(at..at + key.len(), &message))
        });
        place.unwrap_or_else(|| Error::new(message))
    }
}
