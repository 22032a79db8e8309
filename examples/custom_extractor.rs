//! Plugs in the textbook extractor, which finds the cheapest tree and so pays for shared work at each use.
//!
//!     cargo run --example custom_extractor [IN.ll]

use std::sync::Arc;

use glair::{Error, Extractor, Module, Options, Problem, Source};

#[derive(Debug)]
struct CheapestTree;

impl Extractor for CheapestTree {
    fn extract(&self, problem: &Problem) -> Vec<Option<usize>> {
        let mut best = vec![(f64::INFINITY, None); problem.needs().len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for need in problem.needs().rev() {
                for (index, choice) in problem.choices(need).iter().enumerate() {
                    let cost = choice.cost() + choice.operands().map(|operand| best[operand].0).sum::<f64>();
                    if cost < best[need].0 {
                        (best[need], has_changed) = ((cost, Some(index)), true);
                    }
                }
            }
        }
        best.into_iter().map(|(_, index)| index).collect()
    }
}

/// The lines of the optimized module that are instructions.
fn instructions(mut module: Module, options: &Options) -> Result<usize, Error> {
    module.optimize(options)?.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(module.to_string().lines().filter(|line| line.starts_with("  ")).count())
}

fn main() -> Result<(), Error> {
    let path = std::env::args().nth(1).unwrap_or("examples/shared.ll".into());
    let module = Module::parse(&Source::read(path)?)?;
    let mut options = Options::default();
    println!("the cheapest DAG:  {} instructions", instructions(module.clone(), &options)?);
    options.extractor = Some(Arc::new(CheapestTree));
    println!("the cheapest tree: {} instructions", instructions(module, &options)?);
    Ok(())
}
