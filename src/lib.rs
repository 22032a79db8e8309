//! An optimizer and instruction selector for LLVM IR, built on e-graphs.
//!
//! Read a [`Module`], then [`optimize`](Module::optimize) it or [`compile`](Module::compile) it for a [`Target`].
//! [`Options`] holds the [`RuleSet`], and says which engine applies it and how results are chosen. It also takes
//! an [`Extractor`] and a [`CostModel`] of your own.

// These macros panic where the stream cannot be written. `support::files` has what to use.
#![deny(clippy::print_stdout, clippy::print_stderr)]

// Each group imports only from those above it.
mod support;

mod ir;

mod rewrite;

mod target;

mod driver;

mod opt;

mod codegen;

mod verify;

mod research;

mod cli;

#[doc(hidden)]
pub use cli::command_line;
pub use driver::budget::Budget;
pub use driver::{Allocator, Engine, Options, Passes, Stats};
pub use ir::Module;
pub use rewrite::cost::{CostModel, Instruction};
pub use rewrite::extract::{Choice, Extractor, Method, Problem};
pub use rewrite::rules::RuleSet;
pub use rewrite::worklist::Order;
pub use support::diagnostic::{Error, Source};
pub use target::Target;
