//! Takes a function's dataflow and runs equality saturation on its e-graph.
//!
//! An e-class holds equals only, poison included. A rewrite that holds one way is an edge to the e-class that refines
//! it. Nothing is ever removed, and budgets that count work bound what is added.

mod earlier;
mod frozen;
mod graph;
mod log;
mod regions;
mod saturate;

pub(crate) use earlier::Earlier;
pub(crate) use frozen::Frozen;
pub(crate) use graph::Graph;
pub(crate) use log::{Change, Log, Step};
pub(crate) use regions::Exploration;
pub(crate) use saturate::{Budget, Saturation, saturate};
