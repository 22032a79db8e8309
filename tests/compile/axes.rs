//! The engine, the selector, the rules and the passes are chosen apart.

use crate::common;

const INPUTS: [&str; 5] = [
    "tests/select/ilp-beats-greedy.ll",
    "tests/select/division.ll",
    "examples/rules/visiting-order.ll",
    "examples/corpus/numbers.ll",
    "examples/corpus/containers.ll",
];

fn output(words: &str, input: &str) -> String {
    common::glair(words.split_whitespace().chain([input])).success().unwrap_or_else(|error| panic!("{words}: {error}"))
}

/// With all else held still, any two values of an axis differ on some input.
#[test]
fn every_value_of_every_axis_changes_some_output() {
    let axes: [(&str, &str, &[&str]); 14] = [
        ("compile --extract ilp", "--engine", &["egraph", "worklist"]),
        ("compile --extract greedy", "--engine", &["egraph", "worklist"]),
        ("compile --extract munch", "--engine", &["egraph", "worklist"]),
        ("compile --engine egraph", "--extract", &["ilp", "greedy", "munch"]),
        ("compile --engine worklist", "--extract", &["ilp", "greedy", "munch"]),
        ("compile --engine egraph", "--rules", &["standard", "none"]),
        ("compile --engine worklist", "--rules", &["standard", "none"]),
        ("opt", "--engine", &["egraph", "worklist"]),
        ("opt", "--extract", &["ilp", "greedy"]),
        ("opt --engine egraph", "--rules", &["standard", "none"]),
        ("opt --engine worklist", "--rules", &["standard", "none"]),
        ("opt --engine egraph", "--passes", &["standard", "none"]),
        ("opt --engine worklist", "--passes", &["standard", "none"]),
        ("opt --engine worklist", "--order", &["operands-first", "users-first"]),
    ];
    let mut alike = Vec::new();
    for (command, flag, values) in axes {
        let target = if command.starts_with("compile") { "--target x86-64" } else { "" };
        let result = |value: &str, input: &str| output(&format!("{command} {target} {flag} {value}"), input);
        for (index, first) in values.iter().enumerate() {
            let is_alike = |second: &&&str| INPUTS.iter().all(|input| result(first, input) == result(second, input));
            let twins = values[index + 1..].iter().filter(is_alike);
            alike.extend(twins.map(|second| format!("{command} {flag} {first}|{second}")));
        }
    }
    assert!(alike.is_empty(), "{alike:#?}");
}

/// So what differs between the engines under one selector is the work of the rules.
#[test]
fn without_rules_the_engines_reach_the_same_cost() {
    for selector in ["ilp", "munch"] {
        let [egraph, worklist] = ["egraph", "worklist"].map(|engine| {
            let flags = format!("--rules none --engine {engine} --extract {selector} -o /dev/null --stats -");
            let stats = output(&format!("compile --target x86-64 {flags}"), "examples/corpus/numbers.ll");
            serde_json::from_str::<serde_json::Value>(&stats).unwrap()["extraction"]["cost"].as_f64().unwrap()
        });
        assert!((egraph / worklist - 1.0).abs() < 1e-3, "{selector}: {egraph} and {worklist}");
    }
}

#[test]
fn without_passes_only_dead_code_goes() {
    let input = "define i8 @f(ptr %p, i8 %x) { %dead = mul i8 %x, 3  store i8 %x, ptr %p  %v = load i8, ptr %p
        %half = lshr i8 %v, 1  %sum = add i8 %half, 1  ret i8 %sum }";
    let output =
        common::glair_with_input(["opt", "-", "--passes", "none", "--rules", "none"], input).success().unwrap();
    assert!(!output.contains("mul") && output.contains("load") && output.contains("add i8"), "{output}");
}

#[test]
fn what_means_nothing_is_refused() {
    for (words, reason) in [
        ("opt --extract munch", "for `compile` alone"),
        ("opt --engine worklist --extract ilp", "nothing to extract"),
        ("opt --engine worklist --budget 2", "neither runs"),
        ("opt --order operands-first", "for the worklist"),
        ("compile --order users-first", "for the worklist"),
        ("compile --engine worklist --budget 2", "neither runs"),
        ("compile --engine worklist --extract ilp --budget nodes=2", "`nodes` is for the e-graph"),
        ("compile --extract greedy --budget ilp=2", "`ilp` is for the extractor"),
        ("compile --rules none --rules standard", "cannot be added"),
        ("compile --passes none", "--passes"),
        ("explain --passes none", "--under opt"),
        ("rules bench --under opt --extract munch", "for `compile` alone"),
        ("extract --extract munch", "munch"),
    ] {
        let said = common::glair(words.split(' ').chain([INPUTS[0]])).failure().unwrap();
        assert!(said.contains(reason), "{words}: {said}");
    }
    output("compile --engine worklist --extract ilp --budget 2", INPUTS[0]);
    output("compile --extract greedy --budget 2,nodes=3", INPUTS[0]);
}

/// The first rule's result is ready before the volatile load, and neither a target nor LLVM has an instruction for it.
#[test]
fn a_result_that_cannot_be_selected_spoils_no_other_rule() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    let odd = "odd: (x + z) - z <=> bitreverse(bitreverse(x)) + umulh(x, 0)";
    std::fs::write(&rules, format!("{odd}\nhalve: udiv(x, 2) => x >> 1")).unwrap();
    let input = "define i32 @f(i32 %x, ptr %p) { %z = load volatile i32, ptr %p
        %a = add i32 %x, %z  %b = sub i32 %a, %z  %c = udiv i32 %b, 2  ret i32 %c }";
    for command in
        ["opt", "compile --target x86-64", "compile --target riscv64", "compile --target x86-64 --extract munch"]
    {
        for engine in ["egraph", "worklist"] {
            let flags = ["-", "--engine", engine, "--rules", rules.path().to_str().unwrap()];
            let output = common::glair_with_input(command.split(' ').chain(flags), input).success().unwrap();
            assert!(!output.contains("div"), "{command} {engine}: {output}");
        }
    }
}
