//! The worklist engine under `opt`, and the rule sets in `examples/rules` that set it apart from the e-graph.

use crate::common;

use serde_json::{Value, json};

const ORDERS: [&str; 2] = ["operands-first", "users-first"];

/// Runs a command that must succeed, and returns its output, its warnings and its statistics.
fn run(args: &[&str], input: &str) -> (String, String, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = common::glair_with_input([args, &["--stats", file.path().to_str().unwrap()]].concat(), input);
    assert_eq!(outcome.status, Some(0), "{args:?}: {}", outcome.stderr);
    (outcome.stdout, outcome.stderr, serde_json::from_str(&std::fs::read_to_string(file.path()).unwrap()).unwrap())
}

fn interpret(module: &str) -> Result<String, String> {
    common::glair_with_input(["run", "-"], module).success()
}

fn rule_file(rules: &str) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, rules).unwrap();
    path
}

/// What the worklist engine makes of a module with these rules alone.
fn optimize(rules: &str, module: &str, order: &str) -> (String, String, Value) {
    let rules = rule_file(rules);
    run(&["opt", "-", "--engine", "worklist", "--order", order, "--rules", rules.to_str().unwrap()], module)
}

#[test]
fn optimized_programs_print_what_they_should() {
    common::for_each_file("tests/programs", "ll", |path| {
        let module = common::glair(["opt", path, "--engine", "worklist"]).success()?;
        let assembly =
            common::glair_with_input(["compile", "-", "--target", "x86-64", "--rules", "/dev/null"], &module);
        common::expect_printed(path, &common::run_assembly(&assembly.success()?)?)
    });
}

/// The worklist engine goes round just this cycle, the e-graph comes to an end, and `rules loops` needs no program.
fn demonstrate(name: &str, program: &str, cycle: &[&str]) -> [String; 2] {
    let rules = format!("examples/rules/{name}.rules");
    let round = format!("{} -> {}", cycle.join(" -> "), cycle[0]);
    let (rewritten, warnings, stats) = run(&["opt", program, "--rules", &rules, "--engine", "worklist"], "");
    assert!(warnings.starts_with("warning: ") && warnings.contains(&round), "{warnings}");
    assert!(stats["cycles"].as_array().unwrap().iter().any(|found| found["rules"] == json!(cycle)), "{stats}");

    let (extracted, warnings, stats) = run(&["opt", program, "--rules", &rules], "");
    assert_eq!((warnings.as_str(), &stats["exhausted"]), ("", &json!({})));
    assert!(cycle.iter().any(|rule| stats["rules"].get(rule).is_some()), "{stats}");

    let found = common::glair(["rules", "loops", &rules]);
    assert!(found.status == Some(1) && found.stdout.contains(&format!("; cycle: {round}\n")), "{found:?}");
    let (_, warnings, _) = run(&["opt", "-", "--rules", &rules, "--engine", "worklist"], &found.stdout);
    assert!(warnings.contains(&round), "{warnings}");
    [rewritten, extracted]
}

fn demonstrate_on_program(name: &str, cycle: &[&str]) {
    let program = format!("tests/programs/loop-{name}.ll");
    for module in demonstrate(name, &program, cycle) {
        common::expect_printed(&program, &interpret(&module).unwrap()).unwrap();
    }
    let rules = format!("examples/rules/{name}.rules");
    for engine in ["egraph", "worklist"] {
        let (assembly, ..) =
            run(&["compile", &program, "--target", "x86-64", "--rules", &rules, "--engine", engine], "");
        common::expect_printed(&program, &common::run_assembly(&assembly).unwrap()).unwrap();
    }
}

#[test]
fn a_select_and_a_not_play_ping_pong() {
    demonstrate("select-not", "examples/rules/select-not.ll", &["absorb_not", "logical_or", "undemanded_lanes"]);
}

#[test]
fn a_bitcast_goes_through_logic_and_back() {
    demonstrate_on_program("bitcast-through-logic", &["or_on_lanes", "or_on_integers"]);
}

#[test]
fn a_shared_constant_fights_a_range_test() {
    demonstrate_on_program("select-constant-vs-range-test", &["share_constant", "range_test"]);
}

#[test]
fn a_sign_test_fights_a_shifted_not() {
    let cycle = ["sign_test_to_shift", "not_before_shift", "shifted_not_to_sign_test"];
    demonstrate_on_program("sign-test-vs-shifted-not", &cycle);
}

#[test]
fn one_extension_fights_the_other() {
    demonstrate_on_program("zero-extend-vs-sign-extend", &["compare_sign_extended", "clear_sign_to_mask"]);
}

#[test]
fn the_result_depends_on_the_order() {
    let common = ["opt", "examples/rules/visiting-order.ll", "--rules", "examples/rules/visiting-order.rules"];
    let divides = |flags: &[&str]| run(&[&common, flags].concat(), "").0.contains("udiv");
    assert!(divides(&["--engine", "worklist", "--order", "operands-first"]));
    assert!(!divides(&["--engine", "worklist", "--order", "users-first"]));
    assert!(!divides(&["--engine", "egraph"]));
}

const SUM: &str = "define i8 @f(i8 noundef %x, i8 noundef %y) { %sum = add i8 %x, %y  ret i8 %sum }";

#[test]
fn rules_that_only_grow_stop_at_the_budget() {
    let (module, warnings, stats) = optimize("pad: x + y <=> (x + y) * 1", SUM, ORDERS[0]);
    assert_eq!(warnings, "warning: in @f, the worklist engine ran out of budget, still applying pad\n");
    assert_eq!(stats["exhausted"], json!({"worklist": ["f"]}));
    assert!(module.contains("%sum = add i8 %x, %y"), "{module}");
}

#[test]
fn a_rule_that_changes_nothing_is_no_cycle() {
    let (_, warnings, stats) = optimize("commute: x + y <=> y + x", SUM, ORDERS[0]);
    assert_eq!((warnings.as_str(), &stats["rules"]), ("", &json!({})));
}

#[test]
fn a_rule_waits_until_what_it_matches_has_one_use() {
    let rules = "factor: x * z + y * z <=> (x + y) * z if never_undef(z)\ncancel: (a ^ b) ^ b => a";
    let function = |last: &str| {
        format!(
            "define i8 @f(i8 %x, i8 %y, i8 noundef %z) {{
               %a = mul i8 %x, %z  %b = mul i8 %y, %z  %sum = add i8 %a, %b  %both = or i8 %a, %b
               %mixed = xor i8 %sum, %both  %result = xor i8 %mixed, {last}  ret i8 %result }}"
        )
    };
    for order in ORDERS {
        assert_eq!(optimize(rules, &function("%x"), order).2["rules"], json!({}));
        assert_eq!(optimize(rules, &function("%both"), order).2["rules"], json!({"cancel": 1, "factor": 1}));
    }
}

#[test]
fn one_use_counts_the_uses_that_are_left() {
    let rules = "negate: x * -1 <=> -x if one_use(x)";
    let function = |other: &str| {
        format!("define i8 @f(i8 %x, i8 %y) {{ %a = mul i8 %x, -1  %b = udiv i8 %a, {other}  ret i8 %b }}")
    };
    assert_eq!(optimize(rules, &function("%x"), ORDERS[0]).2["rules"], json!({}));
    assert_eq!(optimize(rules, &function("%y"), ORDERS[0]).2["rules"], json!({"negate": 1}));
}

#[test]
fn a_long_chain_stays_within_the_budget() {
    let steps: String = (0..5_000).map(|step| format!("%v{} = add i32 %v{step}, 3\n", step + 1)).collect();
    let module = format!("define i32 @f(i32 %v0) {{\n{steps}ret i32 %v5000 }}");
    for order in ORDERS {
        let (module, warnings, _) = optimize("join: (x + A) + B <=> x + (A + B)", &module, order);
        assert!(warnings.is_empty() && module.contains("add i32 %v0, 15000"), "{warnings}");
    }
}

#[test]
fn a_cycle_that_needs_a_narrower_instance_is_found() {
    let rules = rule_file("flip: ~(x * y) - z <=> ~(x * y + z)\nflop: ~(w + (a & b)) <=> ~w - (a & b)");
    let found = common::glair(["rules", "loops", rules.to_str().unwrap()]);
    assert!(found.stdout.starts_with("; cycle: flip -> flop -> flip\n"), "{found:?}");
}

#[test]
fn rules_that_come_to_an_end_have_no_loops() {
    let found = common::glair(["rules", "loops", "examples/rules/visiting-order.rules"]).success();
    assert_eq!(found.as_deref(), Ok("; 0 loops found among 2 rules\n"));
}
