//! A target's C calling convention.

use crate::ir::Reg;
use crate::support::arena::Map;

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
