//! Rules, the two engines that apply them (equality saturation and a worklist), and extraction.

pub(crate) mod analysis;
pub(crate) mod cost;
pub(crate) mod dataflow;
pub(crate) mod egraph;
pub(crate) mod extract;
pub(crate) mod node;
pub(crate) mod rules;
pub(crate) mod worklist;
