//! On random control-flow graphs, each lane of a diverging simulation does what the interpreter does with its input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::driver::Options;
use crate::ir::structurize::tests::programs;
use crate::rewrite::rules::RuleSet;
use crate::support::diagnostic::Source;

const LANES: usize = 4;

/// The program, with this instruction giving the seed of its walk.
fn seeded(text: &str, seed: &str) -> Module {
    let text =
        text.replace("@main() {", &format!("@main() {{\n  %lane = {seed}")).replace("[ 1, %0 ]", "[ %lane, %0 ]");
    Module::parse(&Source::new("test.ll", text + "declare i32 @llvm.r600.read.tidig.x()")).unwrap()
}

fn interpreted(module: &Module) -> String {
    let mut printed = Vec::new();
    crate::verify::interpret::Machine::new(module, &mut printed).unwrap().run_main(&[]).unwrap();
    String::from_utf8(printed).unwrap()
}

#[test]
fn every_lane_agrees_with_the_original_and_the_structurized_function() {
    let (target, options) = (Target::named("r600").unwrap(), Options::with_rules(RuleSet::standard()));
    let config = Config {
        cases: 100,
        max_shrink_iters: 50,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let diverged = std::cell::Cell::new(0);
    proptest!(config, |(text in programs())| {
        let module = seeded(&text, "call i32 @llvm.r600.read.tidig.x()");
        let (assembly, _) = module.compile(&target, &options).unwrap();
        let mut printed = vec![Vec::new(); LANES];
        let (target, module, assembly) = (&target, &module, assembly.as_str());
        Simulation { target, module, assembly, arguments: &[], inputs: &[], max_steps: 1 << 20 }.run(&mut printed).unwrap();
        let mut paths = Vec::new();
        for (lane, printed) in printed.iter().enumerate() {
            let mut original = seeded(&text, &format!("add i32 0, {lane}"));
            let expected = interpreted(&original);
            original.structurize().unwrap();
            prop_assert_eq!(&interpreted(&original), &expected);
            prop_assert_eq!(&String::from_utf8_lossy(printed), &expected, "lane {} of\n{}", lane, assembly);
            paths.push(expected.split_whitespace().step_by(2).collect::<String>());
        }
        diverged.set(diverged.get() + u32::from(paths.iter().any(|path| *path != paths[0])));
    });
    assert!(diverged.get() > 50, "the lanes took different paths in only {} programs", diverged.get());
}
