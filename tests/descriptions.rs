//! `glair targets check`. Each file in `tests/descriptions` has mistakes, and its `.out` has the messages.

use crate::common::{Outcome, expect, for_each_file, glair};

#[test]
fn each_kind_of_mistake_has_its_message() {
    for_each_file("tests/descriptions", "target", |path| {
        let errors = glair(["targets", "check", path]).failure()?;
        // Which counterexample is found is up to the solver.
        let without_value =
            |line: &str| line.split_once(" = 0x").map_or(line.into(), |(name, _)| format!("{name} = ..."));
        expect(path, "out", &errors.lines().map(|line| without_value(line) + "\n").collect::<String>())
    });
}

#[test]
fn the_shipped_targets_pass_and_those_with_semantics_are_proved() {
    // What a commit has changed is not among the stored proofs, and is proved here.
    let cache = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy("tests/prove/targets.proofs", &cache).unwrap();
    let summaries = glair(["targets", "check", "--cache", cache.path().to_str().unwrap()]).success();
    let summaries = summaries.unwrap_or_else(|errors| panic!("{errors}"));
    for (topic, least, count) in [("  scalar integers: ", 95, 4), ("  integer vectors: ", 80, 2)] {
        let real = summaries.lines().scan(false, |is_real, line| {
            *is_real =
                if line.starts_with(' ') { *is_real } else { !line.starts_with("dsp") && !line.starts_with("r600") };
            Some(line.strip_prefix(topic).filter(|_| *is_real))
        });
        let shares: Vec<Vec<u32>> =
            real.flatten().map(|it| it.split(" of ").map(|it| it.parse().unwrap()).collect()).collect();
        assert!(shares.len() == count && shares.iter().all(|it| 100 * it[0] >= least * it[1]), "{summaries}");
    }
    for name in ["dsp:", "r600:"] {
        let summary = summaries.lines().find(|line| line.starts_with(name)).unwrap();
        let numbers: Vec<u32> = summary.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        // The others are on floats.
        assert!(2 * numbers[1] > numbers[0], "{summary}");
    }
}

fn check(description: &str, flags: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::with_suffix(".target").unwrap();
    std::fs::write(&file, description).unwrap();
    glair([&["targets", "check", file.path().to_str().unwrap()], flags].concat())
}

fn tiny_with(more: &str) -> String {
    format!("extends {:?}\n{more}", std::path::absolute("examples/targets/tiny.target").unwrap())
}

#[test]
fn impossible_conventions_are_refused() {
    for (line, complaint) in [
        ("int_args (r0, r1, r0)", "`r0` is in `int_args` twice"),
        ("int_args (r0, sp)", "`sp` is in both `stack_pointer` and `int_args`"),
        ("int_results (r5)", "`r5` is in both `preserved` and `int_results`"),
        ("indirect_result r1", "`r1` is in both `int_args` and `indirect_result`"),
        ("link_register fp", "`fp` is in both `preserved` and `link_register`"),
        ("preserved (r5)", "`fp` is not `preserved`"),
        ("float_args (r4)", "`r4` holds no floats"),
    ] {
        let said = check(&tiny_with(&format!("convention {{ {line} }}")), &[]).failure().unwrap();
        assert!(said.contains(complaint), "{said}");
    }
}

#[test]
fn what_is_not_proved_is_named() {
    let description = tiny_with(r#"triple: gpr = a:gpr:i32 * 3 => "thrice {out}, {a}""#);
    let said = check(&description, &[]).success().unwrap();
    assert!(said.contains("not proved, for a line without semantics: triple\n"), "{said}");
    assert_eq!(check(&description, &["--strict"]).status, Some(1));
}

#[test]
fn an_extension_may_outdo_its_base_and_is_held_to_its_semantics() {
    let extension = |mnemonic: &str| {
        format!(
            r#"extends "riscv64"
            instruction "czero.eqz {{d:gpr}}, {{a:gpr}}, {{c:gpr}}" {{ d = select(c == 0, 0, a) }}
            instruction "czero.nez {{d:gpr}}, {{a:gpr}}, {{c:gpr}}" {{ d = select(c != 0, 0, a) }}
            or_zero: gpr = select(c:gpr, a:gpr, 0) => "{mnemonic} {{out}}, {{a}}, {{c}}""#
        )
    };
    let said = check(&extension("czero.eqz"), &[]).success().unwrap();
    assert!(said.contains("instructions: 1, proved: 1,"), "{said}");
    assert!(check(&extension("czero.nez"), &[]).failure().unwrap().contains("`or_zero` is wrong"));
}
