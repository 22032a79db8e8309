//! Variadic arguments. Clang reads a `va_list` with plain loads, so it has to look as the module's ABI says. Every
//! ABI can say that the registers are used up and the arguments are in memory, and that is how the interpreter puts it.

use super::machine::Machine;
use super::memory::Kind;
use super::{Datum, Outcome};
use crate::ir::{Attributes, Type};

/// A `va_list`'s size, where it has the address of the next argument, and the offsets and values of the `i32` fields
/// that say that no register is left.
struct ListLayout {
    size: u64,
    cursor: u64,
    used_up: &'static [(u64, u128)],
}

const SYSTEM_V: ListLayout = ListLayout { size: 24, cursor: 8, used_up: &[(0, 48), (4, 176)] };
const AAPCS64: ListLayout = ListLayout { size: 32, cursor: 0, used_up: &[(24, 0), (28, 0)] };

impl Machine<'_> {
    fn list_layout(&self, list: u64) -> ListLayout {
        let size = self.module.layout.store_size(&Type::PTR);
        let has_room = || self.memory.bounds(list).is_some_and(|bounds| bounds.end - list >= SYSTEM_V.size);
        match self.module.triple.as_deref().unwrap_or_default() {
            triple if triple.starts_with("x86_64") && !triple.contains("windows") => SYSTEM_V,
            triple if triple.starts_with("aarch64") && !triple.contains("windows") && !triple.contains("apple") => {
                AAPCS64
            }
            "" if size == 8 && has_room() => SYSTEM_V,
            _ => ListLayout { size, cursor: 0, used_up: &[] },
        }
    }

    /// The start and the end of an argument that follows `end`. Each takes whole slots of a pointer's size.
    fn slot(&self, end: u64, ty: &Type, align: Option<u64>) -> (u64, u64) {
        let layout = &self.module.layout;
        let word = layout.store_size(&Type::PTR);
        let start = end.next_multiple_of(align.unwrap_or_else(|| layout.align(ty)).max(word));
        (start, start.saturating_add(layout.size(ty)).min(u64::MAX / 2).next_multiple_of(word))
    }

    pub(super) fn lay_out_varargs(&mut self, args: &[(&Type, Datum)], attributes: &[Attributes]) -> Outcome<u64> {
        let (mut starts, mut end) = (Vec::new(), 0);
        for ((ty, _), attributes) in args.iter().zip(attributes) {
            let slot = match attributes.type_of("byval") {
                Some(pointee) => self.slot(end, pointee, attributes.align()),
                None => self.slot(end, ty, None),
            };
            starts.push(slot.0);
            end = slot.1;
        }
        let area = self.memory.allocate(end, 64, Kind::Stack)?;
        for (((ty, arg), attributes), start) in args.iter().zip(attributes).zip(starts) {
            match attributes.type_of("byval") {
                Some(pointee) => {
                    let from = arg.require("a `byval` argument")? as u64;
                    self.memory.copy(area + start, from, self.module.layout.size(pointee))?;
                }
                None => self.store(area + start, ty, arg)?,
            }
        }
        Ok(area)
    }

    pub(super) fn start_varargs(&mut self, list: u64) -> Outcome<()> {
        let (layout, area) = (self.list_layout(list), self.frame().varargs);
        self.memory.write(list, layout.size)?.fill(0.into());
        for &(offset, value) in layout.used_up {
            self.store(list + offset, &Type::Int(32), &Datum::Bits(value))?;
        }
        self.store(list + layout.cursor, &Type::PTR, &Datum::Bits(area.into()))
    }

    pub(super) fn copy_varargs(&mut self, to: u64, from: u64) -> Outcome<()> {
        self.memory.copy(to, from, self.list_layout(from).size)
    }

    /// `va_arg`.
    pub(super) fn next_vararg(&mut self, list: u64, ty: &Type) -> Outcome {
        let field = list.wrapping_add(self.list_layout(list).cursor);
        let mut cursor = self.load(field, &Type::PTR)?.require("the list")? as u64;
        let datum = self.vararg_at(&mut cursor, ty)?;
        self.store(field, &Type::PTR, &Datum::Bits(cursor.into())).map(|()| datum)
    }

    pub(super) fn vararg_at(&mut self, cursor: &mut u64, ty: &Type) -> Outcome {
        let start;
        (start, *cursor) = self.slot((*cursor).min(u64::MAX / 2), ty, None);
        self.load(start, ty)
    }

    /// Where the next argument is, given a `va_list` as C passes it to a function such as `vprintf`.
    pub(super) fn passed_cursor(&mut self, passed: u64) -> Outcome<u64> {
        match self.list_layout(passed) {
            ListLayout { used_up: [], .. } => Ok(passed),
            layout => Ok(self.load(passed.wrapping_add(layout.cursor), &Type::PTR)?.require("the list")? as u64),
        }
    }
}
