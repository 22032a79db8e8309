//! Extractors and cost models that plug in, and the examples that show them.

mod common;

use std::sync::Arc;

use common::{compare, for_each_file, run, run_assembly};
use glair::{CostModel, Extractor, Instruction, Module, Options, Problem, Source, Target};

fn example(name: &str) -> String {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let features = if cfg!(feature = "highs") { "highs" } else { "" };
    let args = ["run", "--quiet", "--profile", profile, "--features", features, "--example", name];
    run(env!("CARGO"), args, "").success().unwrap()
}

#[test]
fn the_cheapest_tree_is_dearer_than_the_cheapest_dag() {
    assert_eq!(example("custom_extractor"), "the cheapest DAG:  6 instructions\nthe cheapest tree: 7 instructions\n");
}

#[test]
fn a_model_of_size_keeps_a_division() {
    let text = example("custom_cost_model");
    let (fast, small) = text.split_once("for size").unwrap();
    assert!(!fast.contains("div") && small.contains("div"), "{text}");
}

/// Takes the choice with this index, counted round, whatever comes of it.
#[derive(Debug)]
struct Careless(usize);

impl Extractor for Careless {
    fn extract(&self, problem: &Problem) -> Vec<Option<usize>> {
        problem.needs().map(|need| self.0.checked_rem(problem.choices(need).len())).collect()
    }
}

#[derive(Debug)]
struct Silent;

impl Extractor for Silent {
    fn extract(&self, _: &Problem) -> Vec<Option<usize>> {
        Vec::new()
    }
}

/// Prefers what is dear, and at times gives no cost at all.
#[derive(Debug)]
struct Perverse;

impl CostModel for Perverse {
    fn cost(&self, instruction: &Instruction<'_>) -> f64 {
        if instruction.name.len().is_multiple_of(5) { f64::NAN } else { 2.0 - instruction.usual_cost }
    }
}

#[test]
fn an_answer_that_is_no_solution_is_replaced_with_a_warning() {
    let module = Module::parse(&Source::read("examples/shared.ll").unwrap()).unwrap();
    let (target, mut options) = (Target::named("x86-64").unwrap(), Options::default());
    options.extract = glair::Method::Greedy;
    let (greedy, stats) = module.compile(&target, &options).unwrap();
    assert!(stats.warnings().is_empty());
    options.extractor = Some(Arc::new(Silent));
    let (assembly, stats) = module.compile(&target, &options).unwrap();
    assert_eq!(assembly, greedy);
    assert!(stats.warnings()[0].starts_with("in @shared, the extractor's answer"));
}

#[test]
fn no_plug_in_can_make_wrong_code() {
    let target = Target::named("x86-64").unwrap();
    let mut settings = [Options::default(), Options::default(), Options::default()];
    settings[0].extractor = Some(Arc::new(Careless(0)));
    settings[1].extractor = Some(Arc::new(Careless(1)));
    settings[2].cost_model = Some(Arc::new(Perverse));
    for_each_file("tests/programs", "ll", |path| {
        let expected = std::fs::read_to_string(path.replace(".ll", ".out")).unwrap();
        settings.iter().try_for_each(|options| {
            let mut module = Module::parse(&Source::read(path).unwrap()).unwrap();
            module.optimize(options).map_err(|error| error.to_string())?;
            let (assembly, _) = module.compile(&target, options).map_err(|error| error.to_string())?;
            compare(&expected, &run_assembly(&assembly)?)
        })
    });
}
