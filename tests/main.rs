//! All the tests that use glair from outside, in one binary. `cargo test NAME::` runs one module's.

mod cc;
mod common;
mod compile;
mod descriptions;
mod experiment;
mod layers;
mod legalize;
mod library;
mod opt;
mod pages;
mod probes;
mod programs;
mod prove;
mod run;
mod simulators;
mod study;
mod targets;
mod text;
mod worklist;
