//! An optimizer and instruction selector for LLVM IR, built on e-graphs.
//!
//! Read a [`Module`], then [`optimize`](Module::optimize) it or [`compile`](Module::compile) it for a [`Target`].
//! [`Options`] holds the [`RuleSet`], and says which engine applies it and how results are chosen. It also takes
//! an [`Extractor`] and a [`CostModel`] of your own.

// These macros panic where the stream cannot be written. `files` has what to use.
#![deny(clippy::print_stdout, clippy::print_stderr)]

// What every stage uses.
mod arena;
mod cost;
mod diagnostic;
mod files;
mod ir;

// Rules, and the two engines that apply them.
mod egraph;
mod extract;
mod rules;
mod term;
mod worklist;

// The stages of `compile`, which lists them in order.
mod allocate;
mod attributes;
mod emit;
mod legalize;
mod place;
mod prepare;
mod schedule;
mod select;
mod target;

// What the commands do.
mod budget;
mod check;
mod cli;
mod compile;
mod driver;
mod experiment;
mod interpret;
mod loops;
mod opt;
mod prove;
mod simulate;
mod structurize;
mod study;
mod watch;

pub use allocate::Allocator;
pub use budget::Budget;
#[doc(hidden)]
pub use cli::command_line;
pub use cost::{CostModel, Instruction};
pub use diagnostic::{Error, Source};
pub use driver::{Engine, Options, Passes, Stats};
pub use extract::{Choice, Extractor, Method, Problem};
pub use ir::Module;
pub use rules::RuleSet;
pub use target::Target;
pub use worklist::Order;
