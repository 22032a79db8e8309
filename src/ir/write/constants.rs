//! Types and constants.

use std::fmt::{self, Display, Formatter};

use num_bigint::BigInt;

use super::Writer;
use super::names::Names;
use crate::ir::keywords::{FLOATS, is_cast, spelling};
use crate::ir::literal::{Quoted, write_float};
use crate::ir::{Constant, ConstantExpr, FunctionType, GlobalId, Module, Opcode, StructType, Type};

impl Display for Type {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(kind) => out.write_str(spelling(FLOATS, *kind).expect("every float has a keyword")),
            Self::Ptr(0) => out.write_str("ptr"),
            Self::Ptr(space) => write!(out, "ptr addrspace({space})"),
            Self::Vector(vector) => {
                write!(out, "<{}{} x {}>", if vector.scalable { "vscale x " } else { "" }, vector.lanes, vector.element)
            }
            Self::Array(array) => write!(out, "[{} x {}]", array.len, array.element),
            Self::Struct(body) => body.fmt(out),
            Self::Named(named) => write!(out, "%{}", named.name),
            Self::Function(function) => function.fmt(out),
            Self::Other(spelling) => out.write_str(spelling),
        }
    }
}

fn write_types(out: &mut Formatter<'_>, types: &[Type]) -> fmt::Result {
    types.iter().enumerate().try_for_each(|(index, ty)| write!(out, "{}{ty}", if index == 0 { "" } else { ", " }))
}

impl StructType {
    fn brackets(&self) -> (&'static str, &'static str) {
        match (self.packed, self.fields.is_empty()) {
            (false, false) => ("{ ", " }"),
            (false, true) => ("{", "}"),
            (true, false) => ("<{ ", " }>"),
            (true, true) => ("<{", "}>"),
        }
    }
}

impl Display for StructType {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (open, close) = self.brackets();
        out.write_str(open)?;
        write_types(out, &self.fields)?;
        out.write_str(close)
    }
}

impl FunctionType {
    /// What follows the last parameter.
    pub(super) fn ellipsis(&self) -> &'static str {
        match (self.variadic, self.params.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        }
    }
}

impl Display for FunctionType {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} (", self.result)?;
        write_types(out, &self.params)?;
        write!(out, "{})", self.ellipsis())
    }
}

impl Module {
    /// A constant without its type, for a message.
    pub(crate) fn constant_text(&self, ty: &Type, constant: &Constant) -> String {
        Writer::new(self).collect(|writer| writer.constant(ty, constant))
    }
}

impl Writer<'_> {
    pub(super) fn typed_constant(&mut self, ty: &Type, constant: &Constant) -> fmt::Result {
        write!(self, "{ty} ")?;
        self.constant(ty, constant)
    }

    pub(super) fn constant(&mut self, ty: &Type, constant: &Constant) -> fmt::Result {
        match constant {
            Constant::Bits(bits) => self.scalar(ty, *bits),
            Constant::Wide(bits) => match *ty {
                Type::Int(width) if bits.bit(u64::from(width) - 1) => {
                    write!(self, "{}", BigInt::from((**bits).clone()) - (BigInt::from(1) << width))
                }
                _ => write!(self, "{bits}"),
            },
            Constant::Zero => write!(self, "zeroinitializer"),
            Constant::Undef => write!(self, "undef"),
            Constant::Poison => write!(self, "poison"),
            Constant::Global(id) => self.global_name(&self.module.globals[*id]),
            Constant::Symbol(name) => write!(self, "@{name}"),
            Constant::BlockAddress(function, block) => self.block_address(ty, *function, block),
            Constant::Aggregate(members) => {
                let (open, close) = match ty {
                    Type::Vector(_) => ("<", ">"),
                    _ => ty.as_struct().map_or(("[", "]"), StructType::brackets),
                };
                self.out.push_str(open);
                self.separated(members.iter().zip(0..), |writer, (member, index)| {
                    writer.typed_constant(ty.member(index).unwrap_or(&Type::Void), member)
                })?;
                write!(self, "{close}")
            }
            Constant::Splat(lane) => {
                self.out.push_str("splat (");
                self.typed_constant(ty.scalar(), lane)?;
                write!(self, ")")
            }
            Constant::Bytes(bytes) => write!(self, "c{}", Quoted(bytes)),
            Constant::Expr(expr) => self.expression(ty, expr),
            Constant::Metadata(node) => self.node(*node),
            Constant::Other(text) => write!(self, "{text}"),
        }
    }

    fn scalar(&mut self, ty: &Type, bits: u128) -> fmt::Result {
        match *ty {
            Type::Int(1) => write!(self, "{}", bits != 0),
            Type::Int(width @ ..=128) => write!(self, "{}", (bits << (128 - width)) as i128 >> (128 - width)),
            Type::Float(kind) => write_float(&mut self.out, bits, kind),
            Type::Ptr(_) if bits == 0 => write!(self, "null"),
            Type::Ptr(space) => write!(self, "inttoptr (i{} {bits} to {ty})", self.module.layout.pointer_bits(space)),
            _ => write!(self, "{bits}"),
        }
    }

    fn block_address(&mut self, ty: &Type, function: GlobalId, block: &str) -> fmt::Result {
        let global = &self.module.globals[function];
        let labels = self.labels.entry(function).or_insert_with(|| {
            let Some(body) = global.as_function().and_then(|function| function.body.as_ref()) else {
                return Default::default();
            };
            let names = Names::new(body);
            // In reverse, so that the first of several blocks with one name has it.
            let blocks = body.blocks.iter().rev();
            blocks.filter_map(|(block, data)| Some((data.name.as_deref()?, names.blocks[block].to_string()))).collect()
        });
        // What LLVM also puts for the address of a block that has been deleted.
        let Some(label) = labels.get(block).cloned() else { return write!(self, "inttoptr (i32 1 to {ty})") };
        self.out.push_str("blockaddress(");
        self.global_name(global)?;
        write!(self, ", %{label})")
    }

    fn expression(&mut self, ty: &Type, expr: &ConstantExpr) -> fmt::Result {
        self.operation_head(&expr.opcode, expr.flags, ty);
        self.keyword(expr.in_range.as_deref());
        self.out.push_str(" (");
        if let Opcode::Gep(source) = &expr.opcode {
            write!(self, "{source}, ")?;
        }
        self.separated(&expr.args, |writer, (ty, arg)| writer.typed_constant(ty, arg))?;
        self.operation_end(&expr.opcode, ty)?;
        write!(self, ")")
    }

    /// What follows the operands of an instruction or an expression.
    pub(super) fn operation_end(&mut self, opcode: &Opcode, ty: &Type) -> fmt::Result {
        match opcode {
            Opcode::ExtractValue(path) | Opcode::InsertValue(path) => {
                path.iter().try_for_each(|index| write!(self, ", {index}"))
            }
            _ if is_cast(opcode) => write!(self, " to {ty}"),
            _ => Ok(()),
        }
    }
}
