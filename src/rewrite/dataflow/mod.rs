//! Takes a function's body and returns its [`Dataflow`], which both engines start from: the pure part as a graph,
//! beside a skeleton of the instructions that keep their order.

mod build;
mod position;

pub(crate) use build::{BuilderHooks, Dataflow, GraphBuilder, Operation};
pub(crate) use position::{Earliest, Position};
