//! Random programs on vectors, compiled at each level of features and compared with the interpreter.
//!
//! `GLAIR_SEEDS=1000..2000` draws other functions, and then the same ones for each level.

use std::fs;
use std::ops::Range;

use super::vector_programs::{function, program};
use super::{Bench, GLAIR, seeds};
use crate::common::machines::{AARCH64, Machine, RISCV64, X86_64};

#[test]
fn sse2() {
    compare(X86_64, "+sse2", &[], 0..120);
}

#[test]
fn ssse3() {
    compare(X86_64, "+ssse3", &[], 200..260);
}

#[test]
fn sse4() {
    compare(X86_64, "+sse4.1", &[], 300..360);
    compare(X86_64, "+sse4.2", &[], 400..440);
}

#[test]
fn avx() {
    compare(X86_64, "+avx", &[], 500..580);
}

#[test]
fn avx2() {
    compare(X86_64, "+avx2,+fma", &[], 600..720);
}

#[test]
fn neon() {
    compare(AARCH64, "+neon", &[], 800..920);
}

#[test]
fn scalars_alone() {
    compare(RISCV64, "+m", &[], 1000..1030);
}

#[test]
fn other_engines() {
    compare(X86_64, "+avx2", &["--engine", "worklist"], 1100..1140);
    compare(X86_64, "+sse2", &["--rules", "none"], 1200..1240);
    compare(AARCH64, "+neon", &["--engine", "worklist"], 1300..1340);
    compare(X86_64, "+avx2", &["--allocator", "regalloc2"], 1400..1440);
}

fn compare(machine: Machine, features: &str, options: &[&str], usual: Range<u64>) {
    let (bench, seeds) = (Bench::new(machine), seeds(usual));
    let attributes = format!("attributes #0 = {{ \"target-features\"=\"{features}\" }}");
    fs::write(bench.0.path().join("in.ll"), program(seeds.clone()) + &attributes).unwrap();
    let expected = bench.run(GLAIR, &["run", "in.ll"]);
    assert_eq!(expected.lines().count(), seeds.clone().count());
    bench.run(GLAIR, &[&["compile", "in.ll", "--target", machine.target, "-o", "ours.s"], options].concat());
    // The assembler refuses an instruction of a higher level, which the host would run.
    let level = format!("-Wa,-march=generic64{}", features.replace(',', ""));
    let level = (machine.target == X86_64.target).then_some(&level[..]);
    let actual = bench.output_of(&level.into_iter().chain(["ours.s"]).collect::<Vec<_>>());
    for (seed, line) in seeds.zip(expected.lines()) {
        assert!(actual.contains(line), "with {features} {options:?}, this is compiled wrongly:\n{}", function(seed));
    }
}
