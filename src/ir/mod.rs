//! LLVM's IR: text in, a [`Module`] in memory, and text out again.
//!
//! A module that the reader returns has passed the verifier: it is well typed, and definitions dominate their uses.

pub(crate) mod cfg;
mod constant;
mod denormals;
pub(crate) mod frequency;
mod function;
mod intrinsic;
mod keywords;
mod layout;
mod literal;
mod metadata;
mod module;
mod op;
mod promises;
mod read;
pub(crate) mod structurize;
mod types;
mod verify;
mod write;

pub(crate) use constant::*;
pub(crate) use denormals::{DenormalMode, Denormals};
pub(crate) use function::*;
pub(crate) use layout::*;
pub(crate) use metadata::*;
pub use module::Module;
pub(crate) use module::*;
pub(crate) use op::*;
pub(crate) use promises::Promises;
pub(crate) use types::*;
