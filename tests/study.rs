//! `glair explain` and `glair rules bench`. The manual's page on them is run by `pages.rs`.

use crate::common;

use std::fs;

use crate::common::{for_each_file, glair, glair_with_input};

const MODULE: &str = r#"
define i32 @"a\22b"(i32 %"x\22", i32 %y) {
  %sum = add i32 %"x\22", 1
  %more = add i32 %sum, 2
  %same = sub i32 %more, 3
  %idle = xor i32 %same, %y
  ret i32 %idle
}
define i32 @other(i32 %x) {
  %y = mul i32 %x, 4
  ret i32 %y
}"#;

const RULES: &str = "
zero: x + 0 <=> x
join: (x + A) + B <=> x + (A + B)
flip: x - C <=> x + -C
detour: x ^ y => (x | y) - (x & y) if never_undef(x) || true
wide: x * C <=> x << log2(C) if is_pow2(C) && width(x) == 64
never: udiv(x, 1) => x
only compile { late: x * 4 <=> x << 2 }";

/// Runs a command under `opt` on the module, with those of the rules that are not `left_out`.
fn study(command: &[&str], left_out: &str) -> common::Outcome {
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    let kept = RULES.lines().filter(|rule| !rule.starts_with(&format!("{left_out}:")));
    fs::write(&file, kept.collect::<Vec<_>>().join("\n")).unwrap();
    glair_with_input([command, &["-", "--under", "opt", "--rules", file.path().to_str().unwrap()]].concat(), MODULE)
}

#[test]
fn the_chain_has_the_rules_that_the_result_rests_on_and_no_others() {
    let text = study(&["explain", "-f", "a\"b"], "").success().unwrap();
    let steps = text.lines().skip_while(|&line| line != "rules:").skip(1).take_while(|line| line.starts_with(' '));
    let mut names: Vec<_> = steps.map(|step| step.trim().split(':').next().unwrap()).collect();
    assert_eq!(names.last(), Some(&"zero"), "{text}");
    names.sort_unstable();
    names.dedup();
    assert_eq!(names, ["flip", "join", "zero"], "{text}");
}

#[test]
fn each_reason_for_not_firing_is_told() {
    for (function, rule, reason) in [
        ("other", "never", "no match: there is no `udiv`"),
        ("other", "wide", "`width(x) == 64` does not hold"),
        ("other", "late", "try --under compile"),
        ("a\"b", "detour", "the result does not use what it made"),
    ] {
        let text = study(&["explain", "-f", function, "--why", rule], "").success().unwrap();
        assert!(text.contains(reason), "{text}");
    }
}

#[test]
fn wrong_names_are_refused() {
    assert!(study(&["explain", "--why", "zero"], "zero").failure().unwrap().contains("no rule is named `zero`"));
    assert!(study(&["explain", "-f", "absent"], "").failure().unwrap().contains("no function `absent`"));
    assert!(study(&["explain", "--dot", "-"], "").failure().unwrap().contains("pick one with --function"));
}

#[test]
fn the_exported_graph_has_the_optimum_and_keeps_names_as_text() {
    let graph = study(&["explain", "-f", "a\"b", "--json", "-"], "").success().unwrap();
    let answer = glair_with_input(["extract", "-", "-o", "-"], &graph).success().unwrap();
    let cost = serde_json::from_str::<serde_json::Value>(&answer).unwrap()["cost"].as_f64().unwrap();
    assert_eq!(cost.round(), 1.0, "only the xor is left");

    let dot = study(&["explain", "-f", "a\"b", "--dot", "-"], "").success().unwrap();
    assert!(dot.contains(r#"[label="%\"x\\22\"" style=filled]"#), "{dot}");
}

#[test]
fn what_is_lost_without_a_rule_is_what_removing_it_loses() {
    let total = |left_out| {
        let table = study(&["rules", "bench", "--quick"], left_out).success().unwrap();
        table.split("cost: ").nth(1).unwrap().lines().next().unwrap().parse::<f64>().unwrap()
    };
    let csv = study(&["rules", "bench", "--csv", "-"], "").success().unwrap();
    let mut helpful = Vec::new();
    for row in csv.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>()) {
        let (rule, used, lost) = (row[0], row[5], row[8].parse::<f64>().unwrap());
        assert!((total(rule) - total("") - lost).abs() < 0.02, "{csv}");
        assert!(used != "0" || lost == 0.0, "{csv}");
        helpful.extend((lost > 0.0).then_some(rule));
    }
    helpful.sort_unstable();
    // One of `opt`'s passes does the work of `zero` too.
    assert_eq!(helpful, ["flip", "join"]);
}

#[test]
fn watching_changes_no_result() {
    for_each_file("tests/select", "ll", |path| {
        let args = ["compile", path, "--target", "x86-64", "-o", "/dev/null", "--stats", "-"];
        let stats: serde_json::Value = serde_json::from_str(&glair(args).success()?).unwrap();
        let text = glair(["explain", path, "--target", "x86-64"]).success()?;
        let mut costs = stats["costs"].as_object().unwrap().iter();
        let missing =
            costs.find(|(name, cost)| !text.contains(&format!("@{name} costs {:.2}\n", cost.as_f64().unwrap())));
        missing.map_or(Ok(()), |(name, cost)| Err(format!("@{name} should cost {cost}")))
    });
}
