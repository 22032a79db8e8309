//! The intrinsics that are not an [`Op`]. The verifier has checked their arguments.

use num_bigint::BigInt;

use super::datum::member_types;
use super::machine::Machine;
use super::memory::{Byte, Kind, encode};
use super::operations::{lanewise, over_choices};
use super::{Datum, Outcome, float, integer, undefined, unsupported};
use crate::ir::{CallSite, FloatKind, Op, Type};

impl Machine<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, args: &[(&Type, Datum)], site: &CallSite, ty: &Type) -> Outcome {
        let address = |index: usize| args[index].1.require("the address").map(|bits| bits as u64);
        match name {
            "expect"
            | "expect.with.probability"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy"
            | "arithmetic.fence" => return Ok(args[0].1.clone()),
            "is.constant" => return Ok(false.into()),
            "objectsize" => return Ok(Datum::wrapped(self.width(ty), &(args[1].1.low_bits() as i8 - 1).into())),
            "stacksave" => return Ok(Datum::Bits(self.frame().stack_objects.len() as u128)),
            "load.relative" => {
                let index = integer::signed(&args[1].1, self.width(args[1].0));
                let entry = Datum::wrapped(64, &(index + address(0)?)).low_bits() as u64;
                let offset = self.load(entry, &Type::Int(32))?;
                return Ok(Datum::wrapped(self.width(ty), &(integer::signed(&offset, 32) + address(0)?)));
            }
            "masked.load" | "masked.store" | "masked.gather" | "masked.scatter" => return self.masked(args, ty),
            "donothing" | "sideeffect" | "prefetch" | "va_end" => {}
            "assume" if args[0].1.require("the assumption")? == 0 => return undefined("the assumption is false"),
            "assume" => {}
            "trap" | "debugtrap" | "ubsantrap" => return self.abort(),
            "va_start" => self.start_varargs(address(0)?)?,
            "va_copy" => self.copy_varargs(address(0)?, address(1)?)?,
            "stackrestore" => {
                let (keep, objects) = (address(0)? as usize, &mut self.frame().stack_objects);
                objects.split_off(keep.min(objects.len())).into_iter().for_each(|object| self.memory.release(object));
            }
            "lifetime.start" | "lifetime.end" => {
                let object = self.memory.object(args[args.len() - 1].1.low_bits() as u64);
                if let Some(object) = object.filter(|object| matches!(object.kind, Kind::Stack | Kind::Dormant)) {
                    let starts = name == "lifetime.start";
                    object.kind = if starts { Kind::Stack } else { Kind::Dormant };
                    object.bytes.fill(if starts { Byte::UNDEF } else { Byte::POISON });
                }
            }
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.block_operation(name, &args[0].1, &args[1].1, &args[2].1)?;
            }
            "is.fpclass" => return self.pure_intrinsic(name, args, site, ty),
            _ => return self.in_denormal_mode(args, ty, |args| self.pure_intrinsic(name, args, site, ty)),
        }
        Ok(Datum::void())
    }

    pub(super) fn width(&self, ty: &Type) -> u32 {
        self.module.layout.bits(ty.scalar()) as u32
    }

    /// `memcpy`, `memmove` or `memset`.
    pub(super) fn block_operation(&mut self, name: &str, to: &Datum, source: &Datum, size: &Datum) -> Outcome<()> {
        let size = u64::try_from(size.require("the size")?).unwrap_or(u64::MAX);
        if size == 0 {
            return Ok(());
        }
        let to = to.require("the address")? as u64;
        if name.starts_with("memset") {
            let mut byte = [Byte::UNDEF];
            encode(&self.module.layout, &Type::Int(8), source, &mut byte);
            return self.memory.write(to, size).map(|bytes| bytes.fill(byte[0]));
        }
        let from = source.require("the address")? as u64;
        if name != "memmove" && (1..size).contains(&to.abs_diff(from)) {
            return undefined("the two sides of a `memcpy` overlap");
        }
        self.memory.copy(to, from, size)
    }

    fn masked(&mut self, args: &[(&Type, Datum)], ty: &Type) -> Outcome {
        let (is_store, last) = (*ty == Type::Void, args.len() - 1);
        let ((vector, values), pointers, mask) =
            if is_store { (&args[0], &args[1].1, &args[last].1) } else { (&args[last], &args[0].1, &args[last - 1].1) };
        let size = self.module.layout.store_size(vector.scalar());
        let mut lanes = values.members().to_vec();
        for (index, (lane, ty)) in lanes.iter_mut().zip(member_types(vector)).enumerate() {
            if mask.members()[index].require("the mask")? == 1 {
                let address = match pointers {
                    Datum::Members(pointers) => pointers[index].require("the address")? as u64,
                    _ => (pointers.require("the address")? as u64).wrapping_add(size * index as u64),
                };
                if is_store { self.store(address, ty, lane)? } else { *lane = self.load(address, ty)? }
            }
        }
        Ok(lanes.into_iter().collect())
    }

    fn pure_intrinsic(&self, name: &str, args: &[(&Type, Datum)], site: &CallSite, ty: &Type) -> Outcome {
        if let Some((op, test)) = Op::from_overflow_intrinsic(name) {
            return [op, test].into_iter().map(|op| self.binary(op, args[0].0, &args[0].1, &args[1].1)).collect();
        }
        if let Some(op) = Op::from_reduction(name) {
            let mut lanes = args.iter().flat_map(|arg| arg.1.members());
            let first = lanes.next().expect("a vector has lanes").clone();
            return lanes.try_fold(first, |sum, lane| self.binary(op, ty, &sum, lane));
        }
        if name == "experimental.cttz.elts" {
            return self.zero_lanes(args[0].1.members(), args[1].1.low_bits() == 1, ty);
        }
        let types = &site.signature.params;
        let lane = |lanes: &[Datum]| match self.scalar_intrinsic(name, lanes, types, ty.scalar())? {
            Some(result) => Ok(result),
            None => unsupported(format!("@llvm.{name}")),
        };
        lanewise(ty, args, |lanes| over_choices(lanes, lane))
    }

    fn zero_lanes(&self, lanes: &[Datum], all_is_poison: bool, ty: &Type) -> Outcome {
        let end = lanes.iter().position(|lane| lane.is_defined() && lane.big() != BigInt::ZERO);
        over_choices(&lanes[..end.map_or(lanes.len(), |end| end + 1)], |lanes| {
            let count = lanes.iter().take_while(|lane| lane.big() == BigInt::ZERO).count();
            let is_poison = all_is_poison && count == lanes.len();
            Ok(if is_poison { Datum::Poison } else { Datum::wrapped(self.width(ty), &count.into()) })
        })
    }

    fn scalar_intrinsic(&self, name: &str, args: &[Datum], types: &[Type], ty: &Type) -> Outcome<Option<Datum>> {
        let width = self.width(ty);
        let clamped = |value: BigInt, is_signed| {
            let (least, greatest) = integer::big_limits(width, is_signed);
            Datum::wrapped(width, &value.clamp(least, greatest))
        };
        let exponent = || {
            let value = integer::signed(&args[1], self.width(&types[1])).clamp(i32::MIN.into(), i32::MAX.into());
            i32::try_from(value).expect("it is clamped")
        };
        Ok(Some(match (name, types.first().map(Type::scalar)) {
            ("ushl.sat" | "sshl.sat", _) if args[1].low_bits() >= width.into() => Datum::Poison,
            ("ushl.sat", _) => clamped(args[0].big() << args[1].low_bits(), false),
            ("sshl.sat", _) => clamped(integer::signed(&args[0], width) << args[1].low_bits(), true),
            ("ptrmask", _) => {
                Datum::wrapped(width, &(args[0].big() & (args[1].big() | BigInt::from(-1) << self.width(&types[1]))))
            }
            ("is.fpclass", Some(&Type::Float(kind))) => {
                (u128::from(float::class(&args[0], kind)?) & args[1].low_bits() != 0).into()
            }
            ("fptosi.sat" | "fptoui.sat", Some(&Type::Float(kind))) => {
                clamped(float::to_integer(&args[0], kind, width)?.unwrap_or_default(), name == "fptosi.sat")
            }
            ("lround" | "llround" | "lrint" | "llrint", Some(&Type::Float(kind))) => {
                let rounded = float::function(name.trim_start_matches('l'), kind, args)?.unwrap_or(Datum::Poison);
                clamped(float::to_integer(&rounded, kind, width)?.unwrap_or_default(), true)
            }
            ("ldexp", Some(&Type::Float(kind))) => float::scale(&args[0], kind, exponent())?,
            ("powi", Some(&Type::Float(kind))) => self.power(&args[0], kind, exponent())?,
            (_, Some(first @ &Type::Float(kind))) if first == ty && types.iter().all(|own| own.scalar() == ty) => {
                return float::function(name, kind, args);
            }
            _ => return Ok(None),
        }))
    }

    /// By repeated squaring, as the run-time libraries do it.
    fn power(&self, base: &Datum, kind: FloatKind, exponent: i32) -> Outcome {
        let (ty, one) =
            (Type::Float(kind), float::convert(&Datum::Bits(1f64.to_bits().into()), FloatKind::Double, kind)?.0);
        let (mut square, mut product) = (base.clone(), one.clone());
        for bit in 0..32 {
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                product = self.binary(Op::FMul, &ty, &product, &square)?;
            }
            square = self.binary(Op::FMul, &ty, &square, &square)?;
        }
        if exponent < 0 { self.binary(Op::FDiv, &ty, &one, &product) } else { Ok(product) }
    }
}
