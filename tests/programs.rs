//! Each program in `tests/programs` is compiled, linked and run, and has to print its `.out` file.

use crate::common;

use crate::common::machines::{MACHINES, Machine, RISCV64_ZBA_ZBB, X86_64};

fn prints_on(machine: Machine, flags: &[&str]) {
    common::for_each_file("tests/programs", "ll", |path| {
        let assembly = common::glair([&["compile", path, "--target", machine.target], flags].concat()).success();
        let output = assembly.and_then(|assembly| common::run_assembly_on(machine, &assembly));
        output
            .and_then(|output| common::expect_printed(path, &output))
            .map_err(|error| format!("{}: {error}", machine.target))
    });
}

fn prints_on_every_machine(flags: &[&str]) {
    MACHINES.into_iter().for_each(|machine| prints_on(machine, flags));
}

#[test]
fn with_an_extended_target() {
    prints_on(RISCV64_ZBA_ZBB, &[]);
}

#[test]
fn with_the_ilp() {
    prints_on_every_machine(&[]);
}

#[test]
fn with_the_greedy_extractor() {
    prints_on(X86_64, &["--extract", "greedy"]);
}

#[test]
fn with_regalloc2() {
    prints_on(X86_64, &["--allocator", "regalloc2"]);
}

#[test]
fn with_the_worklist() {
    prints_on_every_machine(&["--engine", "worklist"]);
}

#[test]
fn with_the_worklist_from_users_to_operands() {
    prints_on(X86_64, &["--engine", "worklist", "--order", "users-first"]);
}

#[test]
fn with_each_engine_under_the_selector_of_the_other() {
    prints_on(X86_64, &["--engine", "worklist", "--extract", "ilp"]);
    prints_on(X86_64, &["--engine", "egraph", "--extract", "munch"]);
}

/// Selection must never depend on a rule.
#[test]
fn with_no_rules() {
    prints_on_every_machine(&["--rules", "none"]);
}
