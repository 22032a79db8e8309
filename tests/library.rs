//! Extractors and cost models that plug in, and the examples that show them.

use std::cell::Cell;
use std::sync::Arc;

use crate::common::{compare, for_each_file, run, run_assembly};
use glair::{CostModel, Engine, Extractor, Instruction, Method, Module, Options, Problem, Source, Target};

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

/// Takes the dearest choice whose operands are met and that leaves memory alone if it can. That is mostly a solution.
#[derive(Debug)]
struct Dearest;

impl Extractor for Dearest {
    fn extract(&self, problem: &Problem) -> Vec<Option<usize>> {
        let mut chosen = vec![None; problem.needs().len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for need in problem.needs().rev() {
                let choices = problem.choices(need).iter().enumerate();
                let ready = choices.filter(|(_, choice)| choice.operands().all(|operand| chosen[operand].is_some()));
                let rank = |choice: &glair::Choice| (choice.accesses().count() == 0, choice.cost().to_bits());
                let best = ready.max_by_key(|(_, choice)| rank(choice)).map(|(index, _)| index);
                if chosen[need].is_none() && best.is_some() {
                    (chosen[need], has_changed) = (best, true);
                }
            }
        }
        chosen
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
fn an_answer_that_is_no_solution_is_an_error() {
    let mut module = Module::parse(&Source::read("examples/shared.ll").unwrap()).unwrap();
    let (target, mut options) = (Target::named("x86-64").unwrap(), Options::default());
    options.extractor = Some(Arc::new(Silent));
    for error in [module.compile(&target, &options).unwrap_err(), module.optimize(&options).unwrap_err()] {
        let said = error.to_string();
        assert!(said.starts_with("in function @shared: the extractor's answer has no choice for need "), "{said}");
    }
}

#[test]
fn no_plug_in_can_make_wrong_code() {
    let target = Target::named("x86-64").unwrap();
    let mut settings = [Options::default(), Options::default(), Options::default(), Options::default()];
    settings[0].extractor = Some(Arc::new(Careless(0)));
    settings[1].extractor = Some(Arc::new(Careless(1)));
    settings[2].extractor = Some(Arc::new(Dearest));
    settings[3].cost_model = Some(Arc::new(Perverse));
    let accepted = settings.each_ref().map(|options| {
        let accepted = Cell::new(0);
        for_each_file("tests/programs", "ll", |path| {
            let mut module = Module::parse(&Source::read(path).unwrap()).unwrap();
            let compiled = module.optimize(options).and_then(|_| module.compile(&target, options));
            match compiled.map_err(|error| error.to_string()) {
                Err(error) if error.contains("the extractor's answer") => Ok(()),
                compiled => {
                    accepted.set(accepted.get() + 1);
                    let expected = std::fs::read_to_string(path.replace(".ll", ".out")).unwrap();
                    compare(&expected, &run_assembly(&compiled?.0)?)
                }
            }
        });
        accepted.get()
    });
    assert!(accepted[2] >= 10, "{accepted:?}");
}

#[test]
fn the_worklist_tiles_unless_it_is_given_another_selector() {
    let module = Module::parse(&Source::read("examples/corpus/containers.ll").unwrap()).unwrap();
    let (target, mut options) = (Target::named("x86-64").unwrap(), Options::default());
    options.engine = Engine::Worklist;
    let usual = module.compile(&target, &options).unwrap().0;
    options.extract = Method::Munch;
    assert_eq!(module.compile(&target, &options).unwrap().0, usual);
    options.extract = Method::Ilp;
    assert_ne!(module.compile(&target, &options).unwrap().0, usual);
    assert!(module.clone().optimize(&options).unwrap_err().to_string().contains("nothing to extract"));
    options.budget.rounds = 2.0;
    assert!(module.compile(&target, &options).unwrap_err().to_string().contains("`rounds`"));
}
