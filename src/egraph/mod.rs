//! Takes a function's body and returns its [`Dataflow`]: the pure part as an e-graph, which rules then saturate, beside
//! a skeleton of the instructions that keep their order.
//!
//! A class holds equals only, poison included. A rewrite that holds one way is an edge to the class that refines it.
//! Nothing is ever removed, and budgets that count work bound what is added.

mod build;
mod frequency;
mod graph;
mod log;
mod memory;
mod position;
mod saturate;

pub(crate) use build::{Dataflow, Operation, Outside, Store};
pub(crate) use frequency::{Frequencies, frequencies};
pub(crate) use graph::Graph;
pub(crate) use log::{Change, Log, Step};
pub(crate) use position::{Earliest, Position};
pub(crate) use saturate::{Budget, Saturation, Watch, saturate};
