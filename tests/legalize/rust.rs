//! The IR that rustc emits.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::{Bench, GLAIR, assert_same_lines, files, path};
use crate::common::machines::X86_64;

const RUSTC: [&str; 2] = ["--edition=2021", "-Ccodegen-units=1"];

/// Builds `ours` from glair's code, with an empty crate to bring in the standard library.
fn build(bench: &Bench, source: &str, level: &str) {
    bench.run("rustc", &[&RUSTC[..], &[level, "--emit=llvm-ir", source, "-o", "ours.ll"]].concat());
    bench.run(GLAIR, &["compile", "ours.ll", "-o", "ours.s"]);
    bench.run("gcc", &["-c", "ours.s"]);
    bench.run("ar", &["rcs", "libours.a", "ours.o"]);
    fs::write(bench.0.path().join("empty.rs"), "#![no_main]").unwrap();
    bench.run("rustc", &[&RUSTC[..], &["empty.rs", "-L.", "-lstatic=ours", "-o", "ours"]].concat());
}

#[test]
fn programs_print_what_rustcs_builds_do() {
    let bench = Bench::new(X86_64);
    for source in files("legalize/rust", "rs") {
        bench.run("rustc", &[&RUSTC[..], &[&source, "-o", "theirs"]].concat());
        let expected = bench.run("./theirs", &[]);
        for level in ["-Copt-level=0", "-Copt-level=3"] {
            build(&bench, &source, level);
            assert_same_lines(&bench.run("./ours", &[]), &expected, &format!("{source} {level}"));
        }
    }
}

/// With link-time optimization the module holds the standard library too, with its personality and its unwinding.
#[test]
fn a_whole_program_catches_a_panic_and_joins_a_thread() {
    let (bench, source) = (Bench::new(X86_64), path("legalize/rust/panics.rs"));
    bench.run("rustc", &[&RUSTC[..], &["-O", "-Clto", "--emit=llvm-ir=whole.ll,link=theirs", &source]].concat());
    bench.run(GLAIR, &["compile", "whole.ll", "-o", "whole.s"]);
    let expected = bench.run("./theirs", &[]);
    assert!(expected.contains("caught") && expected.contains("joined"), "{expected}");
    assert_same_lines(&bench.output_of(&["whole.s"]), &expected, &source);
}

/// The run-time library names an overflow only if the first access beyond the stack falls in the guard page.
#[test]
fn large_frames_do_not_skip_the_guard_page() {
    let bench = Bench::new(X86_64);
    build(&bench, &path("legalize/overflow/frames.rs"), "-Copt-level=1");
    for frame in ["pages", "megabytes"] {
        let output = Command::new(bench.0.path().join("ours")).arg(frame).current_dir(&bench.0).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("overflowed its stack"), "{frame}: {:?} {message}", output.status.signal());
    }
}
