//! Takes a body with any control flow, and leaves one that does the same with nested ifs and loops.
//!
//! Afterwards each block ends in a jump, a two-way branch, `unreachable` or the one `ret`. Each loop has one header
//! and at most one exit edge. No instruction is copied, and a body that already has this form keeps its blocks and
//! edges.

mod demote;
mod nest;
mod normalize;
mod repair;
#[cfg(test)]
pub(crate) mod tests;
mod weave;

use crate::ir::cfg::Cfg;
use crate::ir::{Body, DataLayout, GlobalKind, Module, Type};
use crate::support::diagnostic::{Error, Result};
use nest::Nest;

/// How many phi arguments may be made for each instruction and argument of the input, and for any body at all.
const GROWTH: usize = 16;
const ALLOWANCE: usize = 20_000;

impl Module {
    /// Rewrites the control flow of every function as nested ifs and loops with one exit, with one return.
    ///
    /// Fails on `indirectbr`, `callbr` and exception handling. Each function is then either rewritten or as it was.
    pub fn structurize(&mut self) -> Result<()> {
        for global in self.globals.values_mut() {
            let name = global.display_name();
            let GlobalKind::Function(function) = &mut global.kind else { continue };
            if let Some(body) = &mut function.body {
                *body = structurize(body, &self.layout)
                    .map_err(|error| Error::new(format!("cannot structurize @{name}: {error}")))?;
            }
        }
        Ok(())
    }
}

/// The error names the construct that stands in the way, but not the function.
pub(crate) fn structurize(body: &Body, layout: &DataLayout) -> Result<Body> {
    let size: usize =
        body.blocks.values().flat_map(|block| &block.insts).map(|&inst| 1 + body.inst(inst).args.len()).sum();
    structurize_within(body, layout, ALLOWANCE + GROWTH * size)
}

/// Phis for many values at many joins can grow with the square of the input. Past `limit`, memory carries the values.
fn structurize_within(body: &Body, layout: &DataLayout, limit: usize) -> Result<Body> {
    let mut body = body.clone();
    normalize::normalize(&mut body)?;
    let nest = Nest::of(&Cfg::new(&body));
    let rebuild = |mut body: Body, limit| {
        let mut allowance = Allowance(limit);
        weave::weave(&mut body, &nest, &mut allowance)?;
        repair::repair(&mut body, &mut allowance)?;
        Ok(body)
    };
    let rebuilt = rebuild(body.clone(), limit).or_else(|_: Obstacle| {
        demote::demote(&mut body, &nest, &Type::Ptr(layout.alloca_space));
        rebuild(body, usize::MAX)
    });
    rebuilt.map_err(|_| Error::new("a token would have to pass through a phi"))
}

enum Obstacle {
    TooManyPhis,
    Token,
}

/// How many more phi arguments may be made.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, arguments: usize) -> Result<(), Obstacle> {
        self.0 = self.0.checked_sub(arguments).ok_or(Obstacle::TooManyPhis)?;
        Ok(())
    }
}

/// A token can be neither stored nor merged.
fn is_token(ty: &Type) -> bool {
    matches!(ty, Type::Other(name) if **name == "token")
}
