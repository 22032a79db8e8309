//! What is known of values and of memory. Both engines ask here, under either command.
//!
//! | module | says |
//! | --- | --- |
//! | `facts`, `transfer` | the known bits and ranges of a result, from those of its operands |
//! | `implied` | what a condition implies: the same of an operand, from those of the result |
//! | `knowledge` | all that follows for a graph's e-classes where some conditions hold |
//! | `poison`, `equality` | whether one value is poison where another is; whether two agree where two others do |
//! | `alias`, `tbaa`, `memory` | whether two accesses overlap, and which access last had an address |

pub(crate) mod alias;
mod equality;
mod facts;
mod implied;
mod knowledge;
pub(crate) mod memory;
mod poison;
mod tbaa;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use equality::same_if_equal;
pub(crate) use facts::Facts;
pub(crate) use implied::Relation;
pub(crate) use knowledge::{Knowledge, lanewise};
pub(crate) use poison::implies_poison;
