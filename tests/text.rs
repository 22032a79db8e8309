//! The reader, the verifier and the writer, through `glair print`.

use crate::common;

use std::fs;

use crate::common::{compare, expect, for_each_file, glair, glair_with_input, run};
use glair::{Module, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn print(text: &str) -> Result<String, String> {
    Module::parse(&Source::new("input.ll", text)).map(|module| module.to_string()).map_err(|error| error.to_string())
}

#[test]
fn modules_are_written_back() {
    for_each_file("tests/text/print", "ll", |path| {
        let printed = glair(["print", path]).success()?;
        expect(path, "out", &printed)?;
        compare(&printed, &print(&printed)?)?;
        let text = fs::read_to_string(path).unwrap();
        compare(&printed, &print(&format!("\u{feff}{}", text.replace('\n', "\r\n").replace("\n  ", "\n\t")))?)
    });
}

/// A file whose name starts with `old-` has syntax that LLVM 22 no longer reads, so only its output is checked.
#[test]
fn llvm_reads_the_output_as_it_reads_the_input() {
    let reprint = |text: &str| {
        let text = run("opt-22", ["-S"], text).success()?;
        Ok::<_, String>(text.lines().map(|line| line.split("; preds").next().unwrap()).collect::<Vec<_>>().join("\n"))
    };
    for_each_file("tests/text/print", "ll", |path| {
        let text = fs::read_to_string(path).unwrap();
        let ours = reprint(&print(&text)?)?;
        if path.contains("/old-") { Ok(()) } else { compare(&reprint(&text)?, &ours) }
    });
}

/// Each paragraph of these files is a module with one mistake.
#[test]
fn mistakes_are_pointed_at() {
    for_each_file("tests/text/errors", "ll", |path| {
        let text = fs::read_to_string(path).unwrap();
        let message = |case| print(case).err().map(|error| error + "\n\n").ok_or(format!("this is accepted:\n{case}"));
        expect(path, "out", &text.split("\n\n").map(message).collect::<Result<String, _>>()?)
    });
}

#[test]
fn a_mistake_leaves_no_output_file() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    let outcome = glair_with_input(["print", "-", "-o", output.to_str().unwrap()], "define void @f() {");
    assert!(outcome.failure().unwrap().contains("<stdin>:1:"));
    assert!(!output.exists());
}

#[test]
fn deep_nesting_is_refused() {
    let nest = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(50_000), close.repeat(50_000));
    let chain = |define: fn(usize) -> String| (1..50_000).map(define).collect::<String>() + "%t0 = type { i8 }";
    for text in [
        format!("@g = external global {}", nest("[1 x ", "i8", "]")),
        format!("@g = external global {}", nest("void (", "i8", ")*")),
        format!("@g = global {}", nest("i8 add (i8 1, ", "i8 1", ")")),
        format!("!0 = {}", nest("!{", "", "}")),
        chain(|n| format!("%t{n} = type {{ %t{} }}\n", n - 1)),
        chain(|n| format!("%t{n} = type [1 x %t{}]\n", n - 1)),
    ] {
        assert!(glair_with_input(["print", "-"], &text).failure().unwrap().contains("nests more than 256 deep"));
    }
    let doubling = chain(|n| format!("%t{n} = type {{ %t{0}, %t{0} }}\n", n - 1));
    assert!(print(&doubling).unwrap_err().contains("parts"));
    assert!(print(&format!("!0 = !{{{}\n}}", "\n; comment".repeat(200_000))).is_ok());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Whatever survives the loss or the replacement of a word can be written and read again.
    #[test]
    fn damaged_text_never_panics(file: prop::sample::Index, at: prop::sample::Index, from: Option<prop::sample::Index>) {
        let text = fs::read_to_string(file.get(&common::files("tests/text/print", "ll"))).unwrap();
        let mut words: Vec<_> = text.split_inclusive([' ', '\n', '(', ',']).collect();
        let at = at.index(words.len());
        words[at] = from.map_or("", |from| words[from.index(words.len())]);
        if let Ok(printed) = print(&words.concat()) {
            prop_assert_eq!(print(&printed), Ok(printed));
        }
    }
}
