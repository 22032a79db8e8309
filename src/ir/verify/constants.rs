//! Checks that a constant has the type that its holder gives it.

use super::operations::Operand;
use super::{Check, Verifier, require};
use crate::ir::{Constant, Type};
use crate::support::arena::Key;

impl Verifier<'_> {
    pub(super) fn constant(&mut self, ty: &Type, constant: &Constant) -> Check {
        let is_address = matches!(ty, Type::Ptr(_));
        let fits = match (constant, ty) {
            (Constant::Bits(bits), Type::Int(..=128) | Type::Float(_) | Type::Ptr(_)) => {
                u64::from(128 - bits.leading_zeros()) <= self.module.layout.bits(ty)
            }
            (Constant::Wide(bits), Type::Int(width @ 129..)) => bits.bits() <= u64::from(*width),
            (Constant::Zero, _) => !matches!(ty, Type::Int(_) | Type::Float(_) | Type::Ptr(_)) && self.is_sized(ty),
            (Constant::Undef | Constant::Poison | Constant::Metadata(_) | Constant::Other(_), _) => {
                !matches!(ty, Type::Void | Type::Function(_))
            }
            (Constant::Global(id), Type::Ptr(space)) if id.index() < self.module.globals.len() => {
                let global = &self.module.globals[*id];
                let (name, own) = (&global.name, global.address_space);
                require!(own == *space, "@{} is in address space {own}, not {space}", String::from_utf8_lossy(name));
                true
            }
            (Constant::Global(id) | Constant::BlockAddress(id, _), _) => {
                is_address && id.index() < self.module.globals.len()
            }
            (Constant::Symbol(_), _) => false,
            (Constant::Aggregate(members), _) => {
                let len = match ty {
                    Type::Array(array) => Some(array.len),
                    Type::Vector(vector) => (!vector.scalable).then_some(vector.lanes.into()),
                    _ => ty.as_struct().map(|body| body.fields.len() as u64),
                };
                let types = (0..).map_while(|index| ty.member(index));
                members.iter().zip(types).try_for_each(|(member, ty)| self.constant(ty, member))?;
                len == Some(members.len() as u64)
            }
            (Constant::Splat(lane), Type::Vector(vector)) => self.constant(&vector.element, lane).map(|()| true)?,
            (Constant::Bytes(bytes), Type::Array(array)) => {
                array.element == Type::Int(8) && array.len == bytes.len() as u64
            }
            (Constant::Expr(expr), _) => {
                expr.args.iter().try_for_each(|(ty, arg)| self.constant(ty, arg))?;
                let args: Vec<_> = expr.args.iter().map(|(ty, arg)| Operand { ty, constant: Some(arg) }).collect();
                self.operation(&expr.opcode, expr.flags, ty, &args).map(|()| true)?
            }
            _ => false,
        };
        require!(fits, "a constant does not fit its type {ty}");
        Ok(())
    }
}
