//! `glair targets check`. Each file in `tests/descriptions` has mistakes, and its `.out` has the messages.

use crate::common::{expect, for_each_file, glair};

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
    let summaries = glair(["targets", "check"]).success().unwrap_or_else(|errors| panic!("{errors}"));
    assert!(!summaries.contains("undecided"), "{summaries}");
    for name in ["dsp:", "r600:"] {
        let summary = summaries.lines().find(|line| line.starts_with(name)).unwrap();
        let numbers: Vec<u32> = summary.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        // The others are on floats.
        assert!(2 * numbers[1] > numbers[0], "{summary}");
    }
}
