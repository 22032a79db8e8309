//! `glair run --target`: the examples use the instructions that they are about, and simulate to what they should.

use crate::common::{compare, expect_printed, for_each_file, glair, glair_with_input};

/// The instructions of one function.
fn code(target: &str, path: &str, function: &str) -> Vec<String> {
    let assembly = glair(["compile", "--target", target, path]).success().unwrap();
    let body = assembly.split_once(&format!("\n{function}:\n")).unwrap().1.split_once(".cfi_endproc").unwrap().0;
    body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('.')).map(String::from).collect()
}

/// What each instruction does with the IO register.
fn io_traffic(example: &str) -> Vec<&'static str> {
    let role = |line: &String| match line.split_once(' ')? {
        ("ld.d", operands) if operands.starts_with("io") => Some("load"),
        ("mov", operands) if operands.starts_with("io, r") => Some("write"),
        ("mov", operands) if operands.starts_with("io") => Some("constant"),
        ("mov", operands) if operands.ends_with("io") => Some("save"),
        ("add.d", operands) if operands.contains("], io, ") => Some("add to memory"),
        ("st.d", _) => Some("store"),
        _ => None,
    };
    code("dsp", &format!("examples/dsp/{example}.ll"), "example").iter().filter_map(role).collect()
}

#[test]
fn one_write_of_the_io_register_serves_two_readers() {
    assert_eq!(io_traffic("io-kept"), ["write", "add to memory", "add to memory"]);
}

#[test]
fn a_harmless_producer_is_repeated() {
    assert_eq!(io_traffic("io-repeated"), ["write", "add to memory", "constant", "store", "write", "add to memory"]);
}

#[test]
fn what_a_load_produced_is_copied() {
    let traffic = ["load", "save", "add to memory", "constant", "store", "write", "add to memory"];
    assert_eq!(io_traffic("io-copied"), traffic);
}

#[test]
fn the_nested_operand_stands_beside_the_plain_ones() {
    let code = code("dsp", "examples/dsp/nested-operand.ll", "example");
    for address in ["[r0 + (r1 << 3)]", "[r0 + r2]", "[r0 + 24]"] {
        assert!(code.iter().any(|line| line.starts_with("ld.d") && line.ends_with(address)), "{address}: {code:?}");
    }
}

#[test]
fn the_dsp_agrees_with_the_interpreter() {
    for folder in ["examples/dsp", "tests/programs"] {
        for_each_file(folder, "ll", |path| {
            // Millions of calls show that a real stack does not grow. A simulation has no time for them.
            let text = std::fs::read_to_string(path).unwrap().replace("i64 300000", "i64 30");
            let interpreted = glair_with_input(["run", "-"], &text).success();
            let expected = interpreted.or_else(|_| std::fs::read_to_string(path.replace(".ll", ".out"))).unwrap();
            compare(&expected, &glair_with_input(["run", "--target", "dsp", "-"], &text).success()?)
        });
    }
}

#[test]
fn a_roundabout_loop_test_is_one_compare_and_equal_clamps_are_one() {
    let code = code("r600", "examples/r600/self-loop.ll", "main");
    let count = |word: &str| code.iter().filter(|line| line.contains(word)).count();
    assert_eq!(["PRED_SET", "_SAT", "CND", "FLT_TO", "MIN", "ENDLOOP"].map(count), [1, 1, 0, 0, 0, 1], "{code:#?}");
}

#[test]
fn modifiers_take_no_instruction() {
    let code = code("r600", "examples/r600/modifiers.ll", "main");
    assert!(code.iter().any(|line| line.starts_with("ADD_SAT") && line.contains(", -|T")), "{code:#?}");
    assert!(!code.iter().any(|line| line.starts_with("MOV")), "{code:#?}");
}

/// A first line `; flags: ...` gives the flags, which otherwise are `--target r600`.
#[test]
fn simulations_give_their_transcripts() {
    for folder in ["examples/r600", "tests/simulators"] {
        for_each_file(folder, "ll", |path| {
            let text = std::fs::read_to_string(path).unwrap();
            let flags = text.lines().next().and_then(|line| line.strip_prefix("; flags: ")).unwrap_or("--target r600");
            expect_printed(path, &glair(["run", path].into_iter().chain(flags.split(' '))).transcript())
        });
    }
}
