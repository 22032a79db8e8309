//! What checks the rest: an interpreter, a simulator, SMT proofs, and the check of a target description.

pub(crate) mod interpret;
pub(crate) mod simulate;
pub(crate) mod smt;
pub(crate) mod target_check;
