//! The reference interpreter: a verified [`Module`](crate::ir::Module) in, its behaviour out.
//!
//! It tracks poison exactly, lane by lane. Of a value that depends on `undef` it keeps two of the values that it can
//! have. So the undefined behaviour that it reports is real, though it can miss some.

mod calls;
mod datum;
mod denormals;
mod float;
mod format;
mod host;
mod integer;
mod intrinsics;
mod libc;
mod machine;
mod memory;
mod operations;
mod program;
mod varargs;

use std::fmt;

pub(crate) use datum::Datum;
pub(crate) use host::Host;
pub(crate) use machine::Machine;
pub(crate) use operations::evaluate;

/// Why a computation gave no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The program has undefined behaviour.
    Undefined(String),
    /// The program needs what the interpreter lacks, or more than it allows.
    Unsupported(String),
    OutOfSteps,
    /// The program called `exit` or `abort`.
    Exit(u8),
}

type Outcome<T = Datum> = Result<T, Stop>;

fn undefined<T>(what: impl Into<String>) -> Outcome<T> {
    Err(Stop::Undefined(what.into()))
}

fn unsupported<T>(what: impl Into<String>) -> Outcome<T> {
    Err(Stop::Unsupported(what.into()))
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(what) => write!(out, "undefined behaviour: {what}"),
            Self::Unsupported(what) => write!(out, "cannot interpret {what}"),
            Self::OutOfSteps => write!(out, "the step limit is reached"),
            Self::Exit(status) => write!(out, "the program exits with status {status}"),
        }
    }
}
