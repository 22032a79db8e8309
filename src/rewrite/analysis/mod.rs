//! What is known of values.

mod facts;
mod transfer;

pub(crate) use facts::{Facts, may_make_poison};
