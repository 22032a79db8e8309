//! Inline assembly, and the builtins that a description writes in the same notation.
//!
//! Each operand gets a register, a constant or a place in memory here, and the text is filled in at once. Later stages
//! see a `MachineCall` that changes nothing but its results, the glue and memory. The registers are fixed, unless the
//! statement is as plain as an instruction of a description: then the allocator picks them.

mod constraints;
mod registers;
mod statement;
mod text;

use statement::Statement;

use super::builder::Builder;
use super::function::Lowering;
use super::scalar::{Kind, Scalars};
use super::shape::{Member, unsupported};
use crate::ir::{Attributes, Block, CallSite, Constant, InlineAsm, Type, Value};
use crate::support::arena::Key;
use crate::support::diagnostic::{Error, Result};
use crate::target::assembler::Duty;

impl<'a> Lowering<'a> {
    /// Gives the block in which it goes on, and one for each of its `labels`, each with the outputs there.
    pub(super) fn inline_assembly(
        &mut self,
        asm: &InlineAsm,
        site: &CallSite,
        operands: &[Value],
        labels: usize,
    ) -> Result<Vec<(Block, Scalars<'a>)>> {
        let builder = self.builder;
        let has = |keyword: &str| asm.keywords.iter().any(|own| **own == *keyword);
        let [text, constraints] = [&asm.text, &asm.constraints]
            .map(|bytes| std::str::from_utf8(bytes).map_err(|_| unsupported("inline assembly that is not UTF-8")));
        if builder.target.assembler.constraints.is_empty() {
            return Err(unsupported("inline assembly on this target"));
        }
        // Such a frame is aligned for a call, and keeps nothing below the stack pointer.
        builder.draft().legal.needs_frame_pointer |= has("alignstack");
        let argument = |(&operand, attributes): (&Value, &Attributes)| {
            let shape = match attributes.type_of("elementtype") {
                Some(pointee) => builder.pointee_shape(pointee),
                None => Some(builder.operand_shape(self.source.ty(operand))?),
            };
            Ok((self.get(operand)?, shape))
        };
        let args = operands.iter().zip(&site.arg_attributes).map(argument).collect::<Result<_>>()?;
        // Cantor's pairing keeps the number small enough for a numeric label.
        let (function, count) = (self.id.index() as u64, self.statements);
        let id = (function + count) * (function + count + 1) / 2 + count;
        self.statements += 1;
        let statement = Statement {
            text: text?,
            constraints: constraints?,
            dialect: has("inteldialect").into(),
            id: Some(id),
            labels,
            may_unwind: has("unwind"),
        };
        builder.statement_exits(&statement, args, &builder.members(&site.signature.result)?)
    }

    /// Reads or writes a global register variable. The first operand is metadata that names the register.
    pub(super) fn named_register(&self, operands: &[Value], result: &Type) -> Result<Scalars<'a>> {
        let (builder, assembler) = (self.builder, &self.builder.target.assembler);
        let name = || {
            let &Constant::Metadata(node) = self.source.as_constant(*operands.first()?)? else { return None };
            Some(format!("{{{}}}", self.module.metadata[node].operand(0)?.string()?))
        };
        let is_reserved = |register| assembler.registers[register].duty == Duty::Reserved;
        let name = name().filter(|name| assembler.register(name).is_some_and(is_reserved));
        let name =
            name.ok_or_else(|| unsupported("a global variable in a register that glair allocates or does not know"))?;
        let argument = |&value: &Value| Ok((self.get(value)?, Some(builder.operand_shape(self.source.ty(value))?)));
        let args = operands[1..].iter().map(argument).collect::<Result<Vec<_>>>()?;
        // It may be the stack pointer.
        builder.draft().legal.needs_frame_pointer |= !args.is_empty();
        let constraints = &if args.is_empty() { format!("={name}") } else { name };
        builder.statement(&Statement { constraints, ..Statement::default() }, args, &builder.members(result)?)
    }
}

impl<'a> Builder<'a> {
    fn operand_shape(&self, ty: &Type) -> Result<Member> {
        match self.members(ty)?[..] {
            [only] => Ok(only),
            _ => Err(unsupported("an aggregate as an operand of inline assembly")),
        }
    }

    fn pointee_shape(&self, ty: &Type) -> Option<Member> {
        let bytes = Some(self.layout.store_size(ty)).filter(|bytes| (1..=16).contains(bytes))?;
        let own = self.kind(ty).ok().filter(|_| matches!(ty, Type::Float(_)));
        Some(Member::scalar(own.unwrap_or(Kind::Int(bytes as u32 * 8))))
    }

    pub(super) fn has_builtin(&self, name: &str) -> bool {
        self.target.assembler.builtins.contains_key(name)
    }

    pub(super) fn builtin(&'a self, name: &str, args: &[Scalars<'a>], results: &[Member]) -> Result<Scalars<'a>> {
        let missing = || Error::new(format!("the target has no builtin `{name}`"));
        let (text, constraints) = self.target.assembler.builtins.get(name).ok_or_else(missing)?;
        let shape = |lanes: &Scalars<'a>| Member::with_lanes(lanes[0].kind, lanes.len() as u32);
        let args = args.iter().map(|lanes| (lanes.clone(), Some(shape(lanes)))).collect();
        let scalars = self.statement(&Statement { text, constraints, ..Statement::default() }, args, results);
        scalars.map_err(|error| Error::new(format!("in {name}: {error}")))
    }
}
