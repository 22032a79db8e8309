//! Constrained floating point: operations that heed the rounding mode, and raise just their own exceptions.
//!
//! Operands and results pass through empty statements of assembly. No stage can then fold an operation, drop it, or
//! move it past a change of the environment. What would otherwise expand with a flag too many has its own expansion
//! here.

use super::builder::Builder;
use super::float::{format, is_in_class, math};
use super::function::Lowering;
use super::intrinsic::by_lanes;
use super::lanes::lane_of_each;
use super::scalar::{Kind, Scalar, Scalars};
use crate::ir::{Assembly, Constant, Flags, Inst, MachineCall, Op, Opcode, Type, Value};
use crate::support::diagnostic::Result;

/// The classes of `llvm.is.fpclass` that are NaNs.
const NANS: u64 = 3;

impl<'a> Lowering<'a> {
    /// Nothing if the operation is not supported at this type.
    pub fn constrained(&self, name: &str, operands: &[Value], ty: &Type) -> Result<Option<Scalars<'a>>> {
        let (builder, source) = (self.builder, self.source);
        let count = operands.iter().take_while(|&&operand| !source.ty(operand).is("metadata")).count();
        let word = |&operand: &Value| match source.as_constant(operand)? {
            Constant::Other(text) => text.strip_prefix("!\"")?.strip_suffix('"'),
            _ => None,
        };
        let (args, words) = (self.get_all(&operands[..count])?, operands[count..].iter().filter_map(word));
        let (words, kind) = (words.collect::<Vec<_>>(), builder.kind(ty)?);
        // These are rounded by integer arithmetic, which knows no environment.
        let is_soft = |kind: Kind| if kind.is_float() { kind.bits() == 16 } else { kind.bits() > 128 };
        let lanes = super::shape::lanes(ty) as usize;
        let is_regular = |arg: &Scalars| [1, lanes].contains(&arg.len()) && !is_soft(arg[0].kind);
        if is_soft(kind) || args.is_empty() || !args.iter().all(is_regular) {
            return Ok(None);
        }
        let lane = |lane| {
            let args = lane_of_each(&args, lane);
            let args: Scalars = args.iter().enumerate().map(|(nth, arg)| builder.opaque(arg.defined(), nth)).collect();
            operation(name, words.first().copied(), &args, kind)
                .filter(|it| it.kind == kind)
                .map(|it| builder.opaque(it, 0))
        };
        Ok((0..lanes).map(lane).collect())
    }
}

impl<'a> Builder<'a> {
    /// The same value, known no earlier than here and needed no later. It passes through the `nth` argument register.
    fn opaque(&'a self, value: Scalar<'a>, nth: usize) -> Scalar<'a> {
        if value.kind == Kind::BOOL {
            return self.opaque(value.zext(32), nth).trunc(1);
        }
        let (convention, mut registers) = (&self.target.convention, nth..);
        value.map_parts(|part| {
            let list = if part.kind.is_float() { &convention.float_args } else { &convention.int_args };
            let Some(&register) = registers.next().and_then(|nth| list.get(nth).or(list.first())) else { return part };
            let assembly = Some(Assembly { fragments: Vec::new(), is_unique: false, placement: None });
            let call =
                MachineCall { args: vec![register], results: vec![register], assembly, ..MachineCall::default() };
            let args = [self.int(self.word, 0).value(), part.value()];
            let call = self.append(Type::Void, Inst::new(Opcode::MachineCall(Box::new(call)), args));
            self.define(part.kind, Inst::new(Opcode::CallResult(0), [call]))
        })
    }
}

fn operation<'a>(name: &str, predicate: Option<&str>, args: &[Scalar<'a>], kind: Kind) -> Option<Scalar<'a>> {
    use Op::*;
    let (builder, from) = (args[0].builder, args[0].kind);
    let is_alike = args.iter().all(|arg| arg.kind == from && from.is_float());
    Some(match (name, Op::from_name(name), args) {
        ("fcmp" | "fcmps", _, &[a, b]) if is_alike => compare(predicate?, name == "fcmps", a, b)?,
        ("minnum", _, [_, _]) if is_alike => builder.call_math(math!("fmin"), args),
        ("maxnum", _, [_, _]) if is_alike => builder.call_math(math!("fmax"), args),
        (_, Some(op @ (FAdd | FSub | FMul | FDiv | FRem | Sqrt | Fma)), _) if is_alike && args.len() == op.arity() => {
            builder.apply(op, Flags::empty(), from, args)
        }
        (_, Some(FpExt | FpTrunc), &[x]) if is_alike && kind.is_float() => x.to_format(kind),
        (_, Some(UiToFp), &[x]) if from == Kind::Int(builder.word) && kind.is_float() && kind.bits() <= 64 => {
            // Halving with a sticky bit keeps the direction of the rounding, and doubling is exact.
            let converted = x.is_negative().select(x >> 1 | x & 1, x).convert(SiToFp, kind);
            x.is_negative().select(converted.with(FAdd, converted), converted)
        }
        (_, Some(op @ (SiToFp | UiToFp)), &[x]) if !from.is_float() && kind.is_float() => x.convert(op, kind),
        (_, Some(FpToUi), &[x]) if is_alike && kind == Kind::Int(builder.word) => {
            let limit = builder.power_of_two(from, kind.bits() - 1);
            let is_large = x.test(FOGe, limit);
            let reduced = x.with(FSub, builder.opaque(is_large.select(limit, builder.zero(from)), 1));
            reduced.convert(FpToSi, kind) ^ is_large.zext(kind.bits()) << (kind.bits() - 1)
        }
        (_, Some(op @ (FpToSi | FpToUi)), &[x]) if is_alike && !kind.is_float() => x.convert(op, kind),
        ("minimum" | "maximum", ..) => return None,
        _ if from.is_float() => {
            let args: Vec<Scalars> = args.iter().map(|&arg| smallvec::smallvec![arg]).collect();
            by_lanes(name, &args, &[kind])?[0]
        }
        _ => return None,
    })
}

/// Machines differ in which comparisons signal. So this one compares no NaN, and raises "invalid" by itself.
fn compare<'a>(predicate: &str, signals: bool, a: Scalar<'a>, b: Scalar<'a>) -> Option<Scalar<'a>> {
    let (builder, zero) = (a.builder, a.builder.zero(a.kind));
    let op = Op::from_name(&format!("f{predicate}"))?;
    let [a_is_nan, b_is_nan] = [a, b].map(|x| is_in_class(x, NANS));
    let is_unordered = a_is_nan | b_is_nan;
    let keep = |wanted: Scalar<'a>, x: Scalar<'a>| builder.opaque(wanted.select(x, zero), 0);
    let invalid = match signals {
        true => {
            let infinity = keep(is_unordered, builder.power_of_two(a.kind, format(a.kind).1 + 1));
            infinity.with(Op::FSub, infinity)
        }
        false => keep(a_is_nan, a).with(Op::FAdd, keep(b_is_nan, b)),
    };
    builder.opaque(invalid, 0);
    let ordered = keep(!is_unordered, a).test(op, keep(!is_unordered, b));
    Some(if predicate.starts_with('u') { ordered | is_unordered } else { ordered & !is_unordered })
}
