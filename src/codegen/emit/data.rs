//! Global variables with their initializers, aliases, and the lists of constructors.

use num_bigint::BigUint;

use super::sections::{Directive, Group, Sections};
use super::{Assembly, put, symbols};
use crate::codegen::legalize::layout_of;
use crate::ir::{Constant, ConstantExpr, DataLayout, Global, GlobalId, GlobalKind, Linkage, Module, Op, Opcode, Type};
use crate::rewrite::node::{Folded, Ty, fold, mask, signed};
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

/// Ends the walk along aliases that name each other, which the assembler then refuses.
const MAX_ALIAS_STEPS: usize = 1024;

/// Functions have been written already, so this passes over them.
pub(super) fn define(
    out: &mut Assembly,
    module: &Module,
    target: &Target,
    sections: &Sections,
    id: GlobalId,
) -> Result<()> {
    let global = &module.globals[id];
    let mut writer = Writer { module, layout: layout_of(module, target), out, zeros: 0 };
    match (&global.kind, &global.name[..]) {
        (GlobalKind::Variable { initializer: Some(list), .. }, b"llvm.global_ctors") => {
            writer.structors(list, "init_array")
        }
        (GlobalKind::Variable { initializer: Some(list), .. }, b"llvm.global_dtors") => {
            writer.structors(list, "fini_array")
        }
        (_, b"llvm.used" | b"llvm.compiler.used") => Ok(()),
        _ if global.section.as_deref() == Some(b"llvm.metadata") => Ok(()),
        _ if global.linkage == Linkage::Appending => Err(Error::new("appending linkage is not supported")),
        (GlobalKind::Variable { ty, initializer: Some(value), .. }, _) => writer.variable(sections, id, ty, value),
        (GlobalKind::Alias { ty: Type::Function(_), target }, _) => writer.alias(global, "function", target),
        (GlobalKind::Alias { target, .. }, _) => writer.alias(global, "object", target),
        (GlobalKind::IFunc { resolver, .. }, _) => writer.alias(global, "gnu_indirect_function", resolver),
        _ => Ok(()),
    }
}

pub(super) fn is_defined_elsewhere(global: &Global) -> bool {
    match &global.kind {
        _ if global.linkage == Linkage::AvailableExternally => true,
        GlobalKind::Variable { initializer, .. } => initializer.is_none(),
        GlobalKind::Function(function) => function.body.is_none(),
        _ => false,
    }
}

/// The function or the variable that a constant points into, through any aliases.
pub(super) fn object<'a>(module: &'a Module, constant: &'a Constant) -> Option<GlobalId> {
    let step = |constant: &&'a Constant| match *constant {
        &Constant::Global(id) => match &module.globals[id].kind {
            GlobalKind::Alias { target, .. } => Some(target),
            _ => None,
        },
        Constant::Expr(expr) => expr.args.first().map(|arg| &arg.1),
        _ => None,
    };
    let last = std::iter::successors(Some(constant), step).take(MAX_ALIAS_STEPS).last();
    if let Some(&Constant::Global(id)) = last { Some(id) } else { None }
}

/// Whether `holds` is true of every scalar in a constant.
pub(super) fn all_scalars(constant: &Constant, holds: fn(&Constant) -> bool) -> bool {
    match constant {
        Constant::Aggregate(members) => members.iter().all(|member| all_scalars(member, holds)),
        Constant::Splat(lane) => holds(lane),
        _ => holds(constant),
    }
}

pub(super) fn is_zero(constant: &Constant) -> bool {
    matches!(constant, Constant::Bits(0) | Constant::Zero | Constant::Undef | Constant::Poison)
}

pub(super) fn is_number(constant: &Constant) -> bool {
    !matches!(constant, Constant::Global(_) | Constant::BlockAddress(..) | Constant::Expr(_) | Constant::Other(_))
}

/// What a linker can compute: a number, plus some symbols, less some others.
#[derive(Default)]
struct Sum {
    number: u128,
    symbols: Vec<(bool, String)>,
}

impl Sum {
    fn text(&self, bits: u32) -> String {
        let mut text = String::new();
        let mut symbols: Vec<_> = self.symbols.iter().collect();
        symbols.sort_by_key(|(is_added, _)| !is_added);
        symbols.into_iter().for_each(|(is_added, name)| put!(text, "{}{name}", if *is_added { '+' } else { '-' }));
        if self.number != 0 || text.is_empty() {
            put!(text, "{:+}", signed(self.number, bits));
        }
        text.trim_start_matches('+').into()
    }
}

struct Writer<'a> {
    module: &'a Module,
    layout: &'a DataLayout,
    out: &'a mut Assembly,
    /// Bytes of zeros that are not written yet.
    zeros: u64,
}

impl Writer<'_> {
    fn variable(&mut self, sections: &Sections, id: GlobalId, ty: &Type, value: &Constant) -> Result<()> {
        let global = &self.module.globals[id];
        let (name, size) = (symbols::name(global), self.layout.size(ty));
        if size >= 1 << 31 {
            return Err(Error::new("a global of 2 GB or more is out of the reach of code"));
        }
        // Other objects may count on the 16 bytes that C compilers give to larger arrays.
        let preferred = if size >= 16 && global.section.is_none() { 16 } else { 1 };
        let align = global.align.unwrap_or_else(|| self.layout.align(ty).max(preferred));
        let out = &mut self.out.text;
        if global.linkage == Linkage::Common && global.thread_local.is_none() && global.section.is_none() {
            symbols::visibility(out, global);
            put!(out, "\t.comm {name},{},{align}\n", size.max(1));
            return Ok(());
        }
        sections.enter(out, id);
        symbols::introduce(out, global, if global.thread_local.is_some() { "tls_object" } else { "object" });
        put!(out, "\t.p2align {}\n{name}:\n", align.ilog2());
        self.value(ty, value)?;
        // Two objects never share an address.
        self.zeros += u64::from(size == 0);
        self.line(format_args!(".size {name}, {size}"));
        Ok(())
    }

    fn alias(&mut self, global: &Global, kind: &str, target: &Constant) -> Result<()> {
        let target = self.sum(target)?.text(self.layout.pointer_bits(0));
        symbols::introduce(&mut self.out.text, global, if global.thread_local.is_some() { "tls_object" } else { kind });
        self.line(format_args!(".set {}, {target}", symbols::name(global)));
        Ok(())
    }

    fn structors(&mut self, list: &Constant, kind: &str) -> Result<()> {
        let Constant::Aggregate(entries) = list else { return Ok(()) };
        for entry in entries.iter() {
            let Constant::Aggregate(fields) = entry else { continue };
            let [Constant::Bits(priority), function, key @ ..] = &fields[..] else {
                return Err(Error::new("an entry is not a priority, a function and a key"));
            };
            if is_zero(function) {
                break;
            }
            // The entry is kept only with this object's definition of its key, so that the function runs once.
            let key = key.first().and_then(|key| object(self.module, key)).map(|id| &self.module.globals[id]);
            if key.is_some_and(is_defined_elsewhere) {
                continue;
            }
            let name = &if *priority == 65535 { format!(".{kind}") } else { format!(".{kind}.{priority:05}") };
            let group = key.and_then(|key| Group::of(self.module, key));
            Directive { name, flags: "aw", kind, group, ..Directive::default() }.write(&mut self.out.text);
            self.line(format_args!(".p2align {}", self.layout.align(&Type::PTR).ilog2()));
            self.value(&Type::PTR, function)?;
        }
        Ok(())
    }

    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        if self.zeros > 0 {
            put!(self.out.text, "\t.zero {}\n", std::mem::take(&mut self.zeros));
        }
        put!(self.out.text, "\t{line}\n");
    }

    /// Writes as many bytes as the type takes in an array.
    fn value(&mut self, ty: &Type, constant: &Constant) -> Result<()> {
        let layout = self.layout;
        let written = match (constant, ty) {
            _ if is_zero(constant) => 0,
            (Constant::Bytes(bytes), _) => self.bytes(bytes),
            (Constant::Aggregate(members), Type::Array(array)) => {
                members.iter().try_for_each(|member| self.value(&array.element, member))?;
                layout.size(ty)
            }
            (Constant::Aggregate(lanes), Type::Vector(vector)) => self.vector(ty, &vector.element, lanes.iter())?,
            (Constant::Splat(lane), Type::Vector(vector)) => {
                self.vector(ty, &vector.element, std::iter::repeat_n(&**lane, vector.lanes as usize))?
            }
            (Constant::Aggregate(members), _) => {
                let body = ty.as_struct().expect("any other aggregate is a struct");
                let mut end = 0u64;
                for (field, member) in body.fields.iter().zip(members.iter()) {
                    let start = if body.packed { end } else { end.next_multiple_of(layout.align(field)) };
                    self.zeros += start - end;
                    self.value(field, member)?;
                    end = start + layout.size(field);
                }
                end
            }
            (Constant::Wide(number), _) => self.number(number, layout.store_size(ty)),
            _ => {
                let (sum, size) = (self.sum(constant)?, layout.store_size(ty));
                match size {
                    1 => self.line(format_args!(".byte {}", sum.text(8))),
                    2 | 4 | 8 => self.line(format_args!(".{size}byte {}", sum.text(size as u32 * 8))),
                    _ if sum.symbols.is_empty() => drop(self.number(&sum.number.into(), size)),
                    _ => return Err(Error::new(format!("the linker cannot fill an address into {ty}"))),
                }
                size
            }
        };
        self.zeros += layout.size(ty) - written;
        Ok(())
    }

    /// Lanes are packed without padding, the first in the lowest bits.
    fn vector<'c>(&mut self, ty: &Type, element: &Type, lanes: impl Iterator<Item = &'c Constant>) -> Result<u64> {
        let bits = self.layout.bits(element);
        if bits == 8 * self.layout.size(element) {
            lanes.into_iter().try_for_each(|lane| self.value(element, lane))?;
            return Ok(self.layout.store_size(ty));
        }
        let mut packed = BigUint::ZERO;
        for (index, lane) in lanes.enumerate() {
            let lane =
                if let Constant::Wide(number) = lane { (**number).clone() } else { self.plain_number(lane)?.into() };
            packed |= lane << (index as u64 * bits);
        }
        Ok(self.number(&packed, self.layout.store_size(ty)))
    }

    fn number(&mut self, number: &BigUint, size: u64) -> u64 {
        let mut bytes = number.to_bytes_le();
        bytes.resize(size as usize, 0);
        self.bytes(&bytes)
    }

    fn bytes(&mut self, bytes: &[u8]) -> u64 {
        for chunk in bytes.chunks(256) {
            self.line(format_args!(".ascii {}", super::quoted_bytes(chunk)));
        }
        bytes.len() as u64
    }

    fn plain_number(&mut self, constant: &Constant) -> Result<u128> {
        Some(self.sum(constant)?).filter(|sum| sum.symbols.is_empty()).map(|sum| sum.number).ok_or_else(unlinkable)
    }

    fn sum(&mut self, constant: &Constant) -> Result<Sum> {
        let symbol = |name: String| Ok(Sum { number: 0, symbols: vec![(true, name)] });
        match constant {
            _ if is_zero(constant) => Ok(Sum::default()),
            &Constant::Bits(number) => Ok(Sum { number, symbols: Vec::new() }),
            &Constant::Global(id) => symbol(symbols::name(&self.module.globals[id]).into()),
            Constant::BlockAddress(function, block) => {
                self.out.block_addresses.push((*function, block.clone()));
                symbol(symbols::block_address(*function, block))
            }
            Constant::Expr(expr) => self.expression(expr),
            _ => Err(unlinkable()),
        }
    }

    fn expression(&mut self, expr: &ConstantExpr) -> Result<Sum> {
        let (ty, first) = expr.args.first().filter(|(ty, _)| !matches!(ty, Type::Vector(_))).ok_or_else(unlinkable)?;
        let mut sum = self.sum(first)?;
        match &expr.opcode {
            Opcode::Op(Op::PtrToInt | Op::IntToPtr | Op::BitCast | Op::Trunc) | Opcode::AddrSpaceCast => {
                if sum.symbols.is_empty() {
                    sum.number &= mask(self.layout.bits(ty) as u32);
                }
            }
            Opcode::Op(op @ (Op::Add | Op::Sub)) => {
                let (other, is_added) = (self.sum(&expr.args[1].1)?, *op == Op::Add);
                sum.number = sum.number.wrapping_add(if is_added { other.number } else { other.number.wrapping_neg() });
                sum.symbols.extend(other.symbols.into_iter().map(|(sign, name)| (sign == is_added, name)));
            }
            Opcode::Gep(source) => {
                let mut ty = source;
                for (position, (index_ty, index)) in expr.args[1..].iter().enumerate() {
                    let index = signed(self.plain_number(index)?, self.layout.bits(index_ty).min(128) as u32);
                    let field = ty
                        .as_struct()
                        .filter(|_| position > 0)
                        .map(|body| self.layout.field_offset(body, index as usize));
                    ty = if position == 0 { ty } else { ty.member(index as u64).ok_or_else(unlinkable)? };
                    let offset = field.map_or((index as u128).wrapping_mul(self.layout.size(ty).into()), u128::from);
                    sum.number = sum.number.wrapping_add(offset);
                }
            }
            &Opcode::Op(op) if matches!(op.signature(), crate::ir::Signature::Same(..)) => {
                let args = expr.args.iter().map(|(_, arg)| self.plain_number(arg)).collect::<Result<Vec<_>>>()?;
                let scalar = Ty::of(ty).scalar;
                let Folded::Bits(number) = fold(op, expr.flags, scalar, scalar, &args) else {
                    return Err(unlinkable());
                };
                sum.number = number;
            }
            _ => return Err(unlinkable()),
        }
        Ok(sum)
    }
}

fn unlinkable() -> Error {
    Error::new("the initializer has a constant expression that a linker cannot compute")
}
