//! What is known of values and of memory. Both engines and `opt`'s passes ask here, under either command.
//!
//! | module | says |
//! | --- | --- |
//! | `facts`, `transfer` | the known bits and ranges of a result, from those of its operands |
//! | `implied` | what a condition implies: the same of an operand, from those of the result |
//! | `demanded` | which bits of an operand decide the bits of a result that are looked at |
//! | `alias`, `memory` | whether two accesses overlap, and which value an address is known to hold |

pub(crate) mod alias;
mod demanded;
mod facts;
mod implied;
pub(crate) mod memory;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use demanded::{demanded_bits, up_to_highest};
pub(crate) use facts::{Facts, may_make_poison};
pub(crate) use implied::Relation;
