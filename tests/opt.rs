//! `glair opt`, and the messages about mistakes in rule files.

use crate::common;

use std::fmt::Write;

use crate::common::{expect, for_each_file, glair, glair_with_input};

#[test]
fn optimizes_as_expected() {
    for_each_file("tests/opt", "ll", |file| expect(file, "expected", &glair(["opt", file]).success()?));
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
