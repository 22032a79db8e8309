//! A prover's own source is part of the key under which its proofs are remembered.

use sha2::{Digest, Sha256};

macro_rules! sources {
    ($($name:literal),*) => { [$(include_str!($name)),*] };
}
pub(super) use sources;

/// Comments and layout make no difference to it.
pub(super) fn digest_of_sources(sources: impl Iterator<Item = &'static str>) -> Sha256 {
    let lines = sources.flat_map(str::lines).filter(|line| !line.trim_start().starts_with("//"));
    lines.flat_map(str::split_whitespace).fold(Sha256::new(), Digest::chain_update)
}
