//! `compile`: the stages from IR to assembly, in order.

pub(crate) mod attributes;
mod code_motion;
mod context;
mod dataflow;
mod emit;
mod frame;
mod induction;
pub(crate) mod isel;
mod layout;
mod legalize;
mod lower;
mod mir;
pub(crate) mod prepare;
mod pressure;
mod regalloc;
mod schedule;

use crate::codegen::attributes::Unit;
use crate::codegen::context::Context;
use crate::codegen::emit::Assembly;
use crate::codegen::isel::{Selection, price};
use crate::codegen::prepare::prepare;
use crate::driver::observer::{CandidateView, Observer, Turn};
use crate::driver::{Engine, Options, Stage, Stats, each_function};
use crate::ir::{GlobalId, Linkage, Module};
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::{self, Budget};
use crate::rewrite::extract::{self, Extraction, Method};
use crate::rewrite::rules::{Purpose, RuleSet};
use crate::rewrite::worklist::{Combiner, Dag, Order};
use crate::rewrite::{Rewriting, Watch};
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

impl Module {
    /// Compiles the module to assembly text.
    ///
    /// ```
    /// use glair::{Module, Options, Source, Target};
    ///
    /// let source = Source::new("scale.ll", "define i64 @scale(i64 %x) { %y = mul i64 %x, 5  ret i64 %y }");
    /// let (assembly, _stats) = Module::parse(&source)?.compile(&Target::named("x86-64")?, &Options::default())?;
    /// assert!(assembly.contains("leaq (%rdi,%rdi,4), %rax"));
    /// # Ok::<(), glair::Error>(())
    /// ```
    pub fn compile(&self, target: &Target, options: &Options) -> Result<(String, Stats)> {
        self.compile_observed(target, options, || ())
    }

    /// Each function gets an observer of its own.
    pub(crate) fn compile_observed<W: Observer>(
        &self,
        target: &Target,
        options: &Options,
        observer: impl Fn() -> W + Sync,
    ) -> Result<(String, Stats)> {
        options.check(Purpose::Compile)?;
        let unit = prepare(self, target)?;
        let is_emitted = |linkage| linkage != Linkage::AvailableExternally;
        let (functions, mut stats) = each_function(&unit.module, options, is_emitted, |id, stats| {
            function(&unit, id, options, stats, &mut observer())
        })?;
        let target = unit.subtarget()?;
        Ok((stats.timed("emit", || emit::module(&unit.module, &target, &unit.files, functions))?, stats))
    }
}

pub(crate) fn function(
    unit: &Unit<'_>,
    id: GlobalId,
    options: &Options,
    stats: &mut Stats,
    observer: &mut dyn Observer,
) -> Result<Assembly> {
    let module = &*unit.module;
    let name = module.globals[id].display_name();
    let mut stages = || -> Result<Assembly> {
        let (settings, target) = &stats.timed("legalize", || unit.function(id))?;
        let target = &**target;
        let legal = stats.timed("legalize", || legalize::legalize(module, id, settings, target))?;
        observer.stage(&name, Stage::Legalize, &|| module.body_text(&legal.body).lines().map(String::from).collect());
        let context = &stats.timed("legalize", || Context::new(module, target, id, &legal));
        let mut code = select(context, &name, options, stats, observer)?;
        let mut after = |stage: Stage, code: &mir::Function| {
            observer.stage(&name, stage, &|| mir::listing(context, code, stage));
            if cfg!(debug_assertions) { mir::verify(context, code, stage) } else { Ok(()) }
        };
        after(Stage::Isel, &code)?;
        stats.timed("place", || code_motion::place(context, &mut code))?;
        after(Stage::Place, &code)?;
        stats.timed("schedule", || schedule::schedule(target, &mut code))?;
        if options.has_statistics {
            stats.selected = code.instruction_counts(target);
        }
        after(Stage::Schedule, &code)?;
        code =
            stats.timed("allocate", || regalloc::allocate(context, code, options.allocator, cfg!(debug_assertions)))?;
        after(Stage::Regalloc, &code)?;
        stats.timed("emit", || {
            let frame = frame::insert(context, &mut code)?;
            after(Stage::Frame, &code)?;
            layout::arrange(context, &frame, &mut code)?;
            after(Stage::Layout, &code)?;
            frame::expand(context, &frame, &mut code);
            after(Stage::Expand, &code)?;
            layout::relax(context, &mut code);
            after(Stage::Relax, &code)?;
            Ok(emit::function(context, &code, &unit.files))
        })
    };
    stages().map_err(|error| Error::new(format!("in function @{name}: {error}")))
}

fn select(
    context: &Context<'_>,
    name: &str,
    options: &Options,
    stats: &mut Stats,
    observer: &mut dyn Observer,
) -> Result<mir::Function> {
    let (body, rules, watch) = (&context.legal.body, &options.rules, observer.watch());
    let (flow, rewriting) = match options.engine {
        Engine::Egraph => saturate(context, name, rules, &options.budget.saturation(Budget::default()), watch, stats),
        Engine::Worklist => combine(context, name, rules, options.order, watch, stats),
    };
    (stats.egraph.nodes, stats.egraph.classes) = (flow.graph.ids(), flow.graph.classes().count());

    // Where a class has several members, a tile's size depends on which of them it covers.
    let keeps_nodes = watch.keeps_log || options.engine == Engine::Egraph && options.method() == Some(Method::Munch);
    let selection = stats.timed("match", || Selection::new(context, flow, options.cost_model.as_deref(), keeps_nodes));
    let Extraction { solution, stats: mut extraction } = choose(&selection, name, options, stats)?;
    if selection.is_cut_short() {
        stats.note_exhausted("tiles", name);
        // What is proved of some of the candidates says nothing of all.
        (extraction.bound, extraction.optimal_parts) = (0.0, 0);
    }
    stats.note_extraction(name, extraction);
    observer.turn(&Turn {
        body,
        flow: selection.flow(),
        rewriting: &rewriting,
        selection: Some((&selection, &solution)),
    });
    Ok(stats.timed("place", move || selection.cover(&solution)))
}

/// Runs the selector.
fn choose(selection: &Selection<'_>, name: &str, options: &Options, stats: &mut Stats) -> Result<Extraction> {
    let (problem, usual) = (selection.problem(), extract::Budget::default());
    let unmet = |infeasible| selection.explain(&infeasible);
    if options.method() != Some(Method::Munch) {
        return stats.timed("extract", || options.solve(problem, usual, unmet));
    }
    if let Some(extraction) = stats.timed("extract", || selection.largest_first()) {
        return Ok(extraction);
    }
    // Keeping accesses apart is NP-hard, so where the repairs of the tiling run out, only a search can do it.
    stats.note_exhausted("munch", name);
    stats.timed("extract", || extract::extract(problem, Method::Greedy, &usual)).map_err(unmet)
}

fn saturate(
    context: &Context<'_>,
    name: &str,
    rules: &RuleSet,
    budget: &Budget,
    watch: Watch,
    stats: &mut Stats,
) -> (Dataflow, Rewriting) {
    let mut flow = stats.timed("build", || dataflow::build::<egraph::Graph>(context));
    stats.timed("build", || lower::lower(&mut flow.graph, context.target, Some(rules)));
    stats.egraph.built_nodes = flow.graph.ids();
    let saturation =
        stats.timed("saturate", || egraph::saturate(&mut flow, rules, Purpose::Compile, budget, None, watch));
    let built = stats.egraph.built_nodes;
    stats.timed("saturate", || lower::lower_offered(&mut flow.graph, context.target, built));
    stats.note_saturation(name, rules, &saturation);
    (flow, Rewriting::Saturation(saturation))
}

fn combine(
    context: &Context<'_>,
    name: &str,
    rules: &RuleSet,
    order: Order,
    watch: Watch,
    stats: &mut Stats,
) -> (Dataflow, Rewriting) {
    let flow = stats.timed("build", || dataflow::build::<Dag>(context));
    stats.egraph.built_nodes = flow.graph.len();
    let price = &|dag: &_, node: &_| price(context.target, dag, node);
    let combiner = Combiner { rules, purpose: Purpose::Compile, order, price };
    let (mut flow, report) = stats.timed("combine", || combiner.rewrite(&context.legal.body, flow, watch));
    stats.timed("build", || lower::lower(&mut flow.graph, context.target, None));
    stats.note_combination(name, rules, &report);
    (flow, Rewriting::Worklist(report))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    /// A load with a narrow user and a widened one is read once, and the code is no longer, whichever rule comes first.
    #[test]
    fn the_order_of_the_rules_does_not_matter() {
        let module = Module::parse(&Source::new("memory.ll", include_str!("../../tests/select/memory.ll"))).unwrap();
        let (target, standard) = (Target::named("x86-64").unwrap(), RuleSet::standard());
        let mut rules: Vec<_> = standard.rules.values().cloned().collect();
        for stride in [1, 7, 101, 997] {
            rules = (0..stride).flat_map(|start| rules.iter().skip(start).step_by(stride)).rev().cloned().collect();
            let mut shuffled = RuleSet::default();
            rules.iter().for_each(|rule| shuffled.insert(rule.clone()).unwrap());
            let (assembly, _) = module.compile(&target, &Options::with_rules(shuffled)).unwrap();
            let flip = assembly.split("flip:").nth(1).and_then(|rest| rest.split("\t.cfi_endproc").next()).unwrap();
            assert_eq!(flip.matches("latch(%rip),").count(), 1, "{flip}");
            assert_eq!(
                flip.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t.")).count(),
                5,
                "{flip}"
            );
        }
    }
}
