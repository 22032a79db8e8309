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

/// Checks each rule's figures against runs without it, and returns the rules that help.
fn helpful_rules(engine: &str) -> Vec<String> {
    let total = |left_out| {
        let table = study(&["rules", "bench", "--quick", "--engine", engine], left_out).success().unwrap();
        table.split("cost: ").nth(1).unwrap().lines().next().unwrap().parse::<f64>().unwrap()
    };
    let csv = study(&["rules", "bench", "--csv", "-", "--engine", engine], "").success().unwrap();
    let mut helpful = Vec::new();
    for row in csv.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>()) {
        let (rule, used, lost) = (row[0], row[5], row[8].parse::<f64>().unwrap());
        assert!((total(rule) - total("") - lost).abs() < 0.02, "{csv}");
        assert!(used != "0" || lost == 0.0, "{csv}");
        helpful.extend((lost != 0.0).then(|| format!("{rule} {}", if lost > 0.0 { "helps" } else { "harms" })));
    }
    helpful.sort_unstable();
    helpful
}

#[test]
fn what_is_lost_without_a_rule_is_what_removing_it_loses() {
    assert_eq!(helpful_rules("egraph"), ["flip helps", "join helps", "zero helps"]);
    assert!(helpful_rules("worklist").contains(&"detour harms".into()));
}

#[test]
fn observing_changes_no_result() {
    for engine in ["egraph", "worklist"] {
        for_each_file("tests/select", "ll", |path| {
            let common = [path, "--target", "x86-64", "--engine", engine];
            let stats = glair([&["compile", "-o", "/dev/null", "--stats", "-"], &common[..]].concat()).success()?;
            let stats: serde_json::Value = serde_json::from_str(&stats).unwrap();
            let text = glair([&["explain"], &common[..]].concat()).success()?;
            let mut costs = stats["costs"].as_object().unwrap().iter();
            let missing =
                costs.find(|(name, cost)| !text.contains(&format!("@{name} costs {:.2}\n", cost.as_f64().unwrap())));
            missing.map_or(Ok(()), |(name, cost)| Err(format!("@{name} should cost {cost}")))
        });
    }
}

fn steps(text: &str, title: &str) -> Vec<String> {
    let lines = text.lines().skip_while(|&line| line != title).skip(1).take_while(|line| line.starts_with(' '));
    lines.map(|line| line.trim().to_owned()).collect()
}

#[test]
fn the_worklist_lists_its_rewrites_in_their_order() {
    let text = study(&["explain", "-f", "a\"b", "--engine", "worklist", "--passes", "none"], "").success().unwrap();
    let names: Vec<_> = steps(&text, "rules:").iter().map(|step| step.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(names[..4], ["join", "flip", "join", "zero"], "{text}");
    assert!(text.contains("zero: add(%\"x\\22\", 0) => %\"x\\22\"  ; at %same, saves 1.03\n"), "{text}");
}

/// Runs `explain` under `opt` with no passes, on the body of a function of `%x` and `%y`.
fn explain(rules: &str, body: &str, flags: &[&str]) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    fs::write(&file, rules).unwrap();
    let args = ["explain", "-", "--under", "opt", "--passes", "none", "--rules", file.path().to_str().unwrap()];
    let module = format!("define i32 @f(i32 %x, i32 %y, ptr %p) {{ {body} ret i32 %r }}");
    glair_with_input([&args, flags].concat(), &module).success().unwrap()
}

#[test]
fn the_worklist_tells_each_reason_for_not_firing() {
    let shared =
        "%a = add i32 %x, %y  store i32 %a, ptr %p  %b = sub i32 0, %a  store i32 %b, ptr %p  %r = xor i32 %b, -1";
    let doubled = "%a = mul i32 %x, 2  %r = udiv i32 %a, 2";
    for (rules, body, reason) in [
        ("asked: x * 2 => x + x  shift: x * 2 => x << 1", doubled, "`shift` saves no less there"),
        (
            "asked: udiv(x * 2, 2) => x & 0x7fffffff  shift: x * 2 => x << 1",
            doubled,
            "matches the input, but another rewrite",
        ),
        ("asked: udiv(x, 2) => umulh(x, 0x80000000)", doubled, "an operation that the output cannot have"),
        ("asked: ~(0 - (x + y)) => (x - 1) + y", shared, "has other users"),
        ("asked: ~(0 - x) => x - 1 if one_use(x)", shared, "`one_use` guard failed"),
        ("asked: x * C => x if C == 1", doubled, "`C == 1` does not hold"),
        ("only opt explore { asked: x * 2 => x << 1 }", doubled, "leaves it out"),
        ("asked: x * 2 => (x << 2) - (x << 1)", doubled, "made the function no cheaper"),
    ] {
        let text = explain(rules, body, &["--engine", "worklist", "--why", "asked"]);
        assert!(text.contains(reason), "{text}");
    }
}

#[test]
fn the_engines_part_where_the_worklist_commits_too_early() {
    let rules = "zero: x + 0 <=> x  shift: x * 2 <=> x << 1  undo: udiv(x * 2, 2) => x & 0x7fffffff";
    let body = "%z = add i32 %y, 0  %a = mul i32 %x, 2  %b = udiv i32 %a, 2  %r = xor i32 %b, %z";
    let text = explain(rules, body, &["--both-engines"]);
    assert!(text.starts_with("@f costs 3.02 with the e-graph and 4.34 with the worklist\nthey part at %a\n"), "{text}");
    let rules_in =
        |title| steps(&text, title).iter().map(|step| step.split(':').next().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(rules_in("both:"), ["zero"]);
    assert_eq!(rules_in("only the e-graph:"), ["undo", "with the worklist"]);
    assert_eq!(rules_in("only the worklist:"), ["shift", "with the e-graph"]);
    let text = explain(rules, body, &["--both-engines", "--order", "users-first"]);
    assert!(text.contains("their results rest on the same rules"), "{text}");
}
