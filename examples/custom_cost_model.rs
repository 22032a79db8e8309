//! Plugs in a cost model that counts nothing but bytes, and shows the code under it and under glair's own.
//!
//!     cargo run --example custom_cost_model

use std::sync::Arc;

use glair::{CostModel, Error, Instruction, Module, Options, Source, Target};

#[derive(Debug)]
struct Smallest;

impl CostModel for Smallest {
    fn cost(&self, instruction: &Instruction<'_>) -> f64 {
        instruction.bytes.into()
    }
}

fn main() -> Result<(), Error> {
    let source = Source::new("tenth.ll", "define i64 @tenth(i64 %x) { %y = udiv i64 %x, 10  ret i64 %y }");
    let (module, target) = (Module::parse(&source)?, Target::named("x86-64")?);
    let mut small = Options::default();
    small.cost_model = Some(Arc::new(Smallest));
    for (name, options) in [("for speed", Options::default()), ("for size", small)] {
        let (assembly, _) = module.compile(&target, &options)?;
        println!("{name}:");
        assembly
            .lines()
            .filter(|line| line.starts_with('\t') && !line.starts_with("\t."))
            .for_each(|line| println!("{line}"));
    }
    Ok(())
}
