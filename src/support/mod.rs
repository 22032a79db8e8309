//! What every group uses: typed indices, errors with spans, and files.

pub(crate) mod arena;
pub(crate) mod diagnostic;
pub(crate) mod files;
pub(crate) mod progress;
pub(crate) mod shipped;
