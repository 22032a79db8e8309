//! `glair verify` and `glair rules check`. They need z3.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::common::{for_each_file, glair, glair_with_input};

/// Each paragraph of a file is a case. Its first line is a comment with a text that the output must contain.
fn for_each_case(extension: &str, output: impl Fn(&str, &str) -> String) {
    for_each_file("tests/prove", extension, |path| {
        let text = fs::read_to_string(path).unwrap();
        let (prelude, cases) = text.split_once("\n\n").unwrap();
        let complaints = cases.split("\n\n").filter_map(|case| {
            let (wanted, said) = (&case.lines().next().unwrap()[2..], output(prelude, case));
            (!said.contains(wanted)).then(|| format!("\n{case}\n-- gives --\n{said}"))
        });
        complaints.reduce(|all, more| all + &more).map_or(Ok(()), Err)
    });
}

#[test]
fn functions_get_their_verdicts() {
    for_each_case("ll", |prelude, case| {
        format!("says {}", glair_with_input(["verify", "-"], &format!("{prelude}\n{case}")).transcript())
    });
}

#[test]
fn rules_are_proved_or_refuted() {
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    for_each_case("rules", |_, case| {
        fs::write(&file, case).unwrap();
        let outcome = glair(["rules", "check", "--no-cache", "--effort", "100000", file.path().to_str().unwrap()]);
        assert_eq!(outcome.status, Some(outcome.stderr.contains("error: ").into()));
        outcome.transcript()
    });
}

#[test]
fn running_out_of_effort_is_no_proof() {
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    fs::write(&file, "spread: x:i64 * (y | z) + x * (y & z) => x * (y + z)").unwrap();
    let outcome = glair(["rules", "check", "--no-cache", "--effort", "1000", file.path().to_str().unwrap()]);
    assert!(outcome.failure().unwrap().contains("`spread` is proved at no type"));
}

#[test]
fn opt_verifies_what_it_changes() {
    let module =
        "define i8 @f(i8 %x) { %y = add i8 %x, 1 ret i8 %y } define i8 @g(i8 %x) { %y = or i8 %x, 0 ret i8 %y }";
    let said = glair_with_input(["opt", "-", "--verify"], module);
    assert!(said.stderr.contains("1 valid, 0 invalid, 0 unknown"), "{said:?}");
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    fs::write(&file, "wrong: x + 1 => x").unwrap();
    let said = glair_with_input(["opt", "-", "--verify", "--rules", file.path().to_str().unwrap()], module);
    assert!(said.stdout.is_empty() && said.failure().unwrap().contains("@f: invalid"));
}

#[test]
fn a_missing_solver_is_named() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_glair"));
    let output = command.args(["rules", "check", "--no-cache", "--only", "mul_pow2"]).env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot start z3"));
}

/// Each lane is a question that z3 cannot answer. A script in its place notes how many it is asked.
#[test]
fn a_verdict_keeps_to_its_effort_however_many_questions_it_has() {
    let folder = tempfile::tempdir().unwrap();
    let (solver, log) = (folder.path().join("z3"), folder.path().join("questions"));
    let script = format!("#!/bin/sh\ntee -a {log:?} | PATH={:?} z3 \"$@\"\n", std::env::var("PATH").unwrap());
    fs::write(&solver, script).unwrap();
    fs::set_permissions(&solver, fs::Permissions::from_mode(0o755)).unwrap();
    let function = |name: &str, step: &str| {
        let ty = "<16 x i64>";
        let step = step.replace('T', ty);
        format!("define {ty} @{name}({ty} noundef %x, {ty} noundef %y, {ty} noundef %z) {{ {step} ret {ty} %r }}\n")
    };
    let input = folder.path().join("spread.ll");
    let source = function("src", "%s = add T %y, %z  %r = mul T %x, %s");
    fs::write(&input, source + &function("tgt", "%a = mul T %x, %y  %b = mul T %x, %z  %r = add T %a, %b")).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_glair"));
    let output = command.args(["verify", "--effort", "20000"]).arg(input).env("PATH", path).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    let questions = fs::read_to_string(log).unwrap().matches("check-sat").count();
    assert!((2..=12).contains(&questions), "{questions} questions about 16 lanes");
}

#[test]
fn no_effort_is_spent_on_what_the_encoding_cannot_prove() {
    let file = tempfile::NamedTempFile::with_suffix(".rules").unwrap();
    fs::write(&file, "turn: fmul.reassoc(fmul.reassoc(x, y), z) => fmul.reassoc(x, fmul.reassoc(y, z))").unwrap();
    let said =
        glair(["rules", "check", "--no-cache", "--effort", "50000", file.path().to_str().unwrap()]).failure().unwrap();
    assert!(said.contains("only approximates fast-math flags"), "{said}");
}
