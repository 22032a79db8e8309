//! The stages of `compile`.

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Stage {
    /// IR with only the target's types and operations
    Legalize,
    /// The selected instructions
    Isel,
    /// Each in a basic block
    Place,
    /// In order
    Schedule,
    /// With registers, spill slots and moves
    Regalloc,
    /// With a place for the prologue
    Frame,
    /// After tail merging, with the basic blocks in order
    Layout,
    /// With prologue, epilogues and stack slots spelled out
    Expand,
    /// After branch relaxation, as it is printed
    Relax,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}
