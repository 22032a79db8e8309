//! `glair opt`, and the messages about mistakes in rule files.

use crate::common;

use std::fmt::Write;
use std::fs;

use crate::common::{calls, expect, for_each_file, glair, glair_with_input};

/// Each output is put to the prover and run first, so no wrong code can be blessed.
#[test]
fn optimizes_as_expected() {
    for_each_file("tests/opt", "ll", |file| {
        let (input, output) = (fs::read_to_string(file).unwrap(), glair(["opt", file, "--verify"]).success()?);
        let (defined, _) = calls::defined_calls(&input);
        let [before, after] = [&input, &output].map(|module| calls::interpret(&calls::program(module, &defined)));
        common::compare(&before?, &after?)?;
        expect(file, "expected", &output)
    });
}

/// The interpreter follows poison bit by bit and heeds the denormal mode, so it sees what a machine might hide.
#[test]
fn the_output_refines_the_input() {
    for_each_file("tests/opt/refines", "ll", |file| {
        common::expect_printed(file, &glair(["run", file]).success()?)?;
        ["egraph", "worklist"].into_iter().try_for_each(|engine| {
            let output = glair(["opt", file, "--engine", engine]).success()?;
            common::expect_printed(file, &glair_with_input(["run", "-"], &output).success()?)
        })
    });
}

#[test]
fn compiling_folds_nothing_against_the_denormal_mode() {
    let module = |mode: &str| {
        let body = "%least = bitcast i32 1 to float  %r = fcmp oeq float %least, 0.0  ret i1 %r";
        format!(r#"define i1 @f() "denormal-fp-math-f32"="{mode}" {{ {body} }}"#)
    };
    for engine in ["egraph", "worklist"] {
        let compares = |mode| {
            let args = ["compile", "-", "--target", "aarch64", "--engine", engine];
            glair_with_input(args, &module(mode)).success().unwrap().contains("fcmp")
        };
        assert_eq!(["ieee,ieee", "preserve-sign", "dynamic,dynamic"].map(compares), [false, true, true]);
    }
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    for_each_file("tests/opt", "ll", |file| {
        common::compare(&glair(["opt", file, "-j1"]).success()?, &glair(["opt", file, "-j4"]).success()?)
    });
}

#[test]
fn mistakes_in_rules_are_pointed_at() {
    for_each_file("tests/rule-errors", "rules", |file| {
        expect(file, "expected", &glair(["opt", "-", "--rules", file]).failure()?)
    });
}

#[test]
fn rules_replace_the_standard_set_or_add_to_it() {
    let input = "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n %z = mul i32 %y, 1000003\n ret i32 %z\n}\n";
    let opt = |rules: &[&str]| glair_with_input(["opt", "-"].iter().chain(rules), input).success().unwrap();
    let alone = opt(&["--rules", "tests/opt/marker.rules"]);
    assert!(alone.contains("i32 %x, 0") && alone.contains("ret i32 %y"), "{alone}");
    let added = opt(&["--rules", "standard", "--rules", "tests/opt/marker.rules"]);
    assert!(added.contains("ret i32 %x"), "{added}");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let mut input = String::from("define i32 @f(i32 %v0, ptr %p) {\n");
    for index in 0..20_000 {
        let step = ["add i32 %v#, 7", "mul i32 %v#, %v0", "xor i32 %v#, 0"][index % 3].replace('#', &index.to_string());
        writeln!(input, "%v{} = {step}\nbr label %b{index}\nb{index}:\nstore i32 %v0, ptr %p", index + 1).unwrap();
    }
    let output = glair_with_input(["opt", "-"], &(input + "ret i32 %v20000\n}\n")).success().unwrap();
    assert_eq!((output.matches("store").count(), output.matches("xor").count()), (1, 0));
}
