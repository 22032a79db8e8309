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

/// Makes dear the instructions with this in their names.
#[derive(Debug)]
struct Shuns(&'static str);

impl CostModel for Shuns {
    fn cost(&self, instruction: &Instruction<'_>) -> f64 {
        instruction.usual_cost + if instruction.name.contains(self.0) { 100.0 } else { 0.0 }
    }
}

fn tiny_with(more: &str) -> Target {
    Target::parse(&Source::new("examples/targets/more.target", format!("extends \"tiny.target\"\n{more}"))).unwrap()
}

/// Neither instruction may be dropped before its place and the cost model are known.
#[test]
fn the_selected_instruction_is_the_cheapest_where_it_runs() {
    let target = tiny_with(
        r#"quick: gpr = ctpop(a:gpr:i32) => "quick {out}, {a}" cost 1 size 12
           short: gpr = ctpop(a:gpr:i32) => "short {out}, {a}" cost 3 size 2"#,
    );
    let text = "define i32 @f(i32 %x, i32 %y, i1 %c) {
        br i1 %c, label %hot, label %cold, !prof !{!\"branch_weights\", i32 10000, i32 1}
        hot: %a = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %a
        cold: %b = call i32 @llvm.ctpop.i32(i32 %y)  ret i32 %b }";
    let (module, mut options) = (Module::parse(&Source::new("f.ll", text)).unwrap(), Options::default());
    let counts = |options: &Options| {
        ["quick", "short"].map(|it| module.compile(&target, options).unwrap().0.matches(it).count())
    };
    assert_eq!(counts(&options), [1, 1]);
    options.cost_model = Some(Arc::new(Shuns("quick")));
    assert_eq!(counts(&options), [0, 2]);
}

#[test]
fn a_cost_model_may_prefer_a_register_to_an_immediate() {
    let text = "define i64 @f(i64 %x) { %y = xor i64 %x, 1234  ret i64 %y }";
    let (module, mut options) = (Module::parse(&Source::new("f.ll", text)).unwrap(), Options::default());
    let target = Target::named("riscv64").unwrap();
    assert!(module.compile(&target, &options).unwrap().0.contains("xori"));
    options.cost_model = Some(Arc::new(Shuns("xor_imm")));
    assert!(!module.compile(&target, &options).unwrap().0.contains("xori"));
}

#[test]
fn selection_claims_no_optimum_once_it_has_left_out_candidates() {
    let exhausted = |ways: u32| {
        // No way is both quicker and shorter than another.
        let way = |n: u32| format!("a:gpr => \"{{a}}.{n}\" cost {n} size {}\n", ways - n);
        let ways: String = (0..ways).map(way).collect();
        let target = tiny_with(&format!(
            "operand way {{ {ways} }} count: gpr = ctpop(a:way:i32) => \"count {{out}}, {{a}}\"\n plain: gpr = ctpop(a:gpr:i32) => \"count {{out}}, {{a}}\" cost 9"
        ));
        let text = "define i32 @f(i32 %x) { %y = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %y }";
        let (_, stats) =
            Module::parse(&Source::new("f.ll", text)).unwrap().compile(&target, &Options::default()).unwrap();
        let stats = serde_json::to_value(stats).unwrap();
        (stats["exhausted"]["tiles"].is_array(), stats["extraction"]["bound"] == 0.0)
    };
    assert_eq!([exhausted(8), exhausted(40)], [(false, false), (true, true)]);
}
