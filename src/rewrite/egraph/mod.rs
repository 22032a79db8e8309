//! Takes a function's dataflow and saturates its e-graph with rules.
//!
//! A class holds equals only, poison included. A rewrite that holds one way is an edge to the class that refines it.
//! Nothing is ever removed, and budgets that count work bound what is added.

mod graph;
mod log;
mod saturate;

pub(crate) use graph::Graph;
pub(crate) use log::{Change, Log, Step};
pub(crate) use saturate::{Budget, Saturation, saturate};
