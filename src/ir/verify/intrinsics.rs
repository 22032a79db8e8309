//! Checks the signatures of the intrinsics that later stages look into.

use super::operations::{Operand, is_of, shape};
use super::{Check, require};
use crate::ir::{Constant, Family, FunctionType, Type};

/// The forms that LLVM 14 to 22 give an intrinsic, with `|` between them. A form has a letter for the result and then
/// one for each parameter.
///
/// | letter | type |
/// | --- | --- |
/// | `I`, `F`, `P`, `A` | the overloaded type: integers, floats or pointers, in a vector or not; or any type |
/// | `e` | a lane of the overloaded type, which is a vector |
/// | `i`, `q`, `m` | any integers, pointers or `i1`s, with the lanes of the overloaded type |
/// | `o`, `x` | a struct of the overloaded type and `m`, or `i` |
/// | `v`, `b`, `c`, `w`, `n`, `p`, `?` | `void`, `i1`, `i8`, `i32`, any integer, any pointer, anything |
/// | `B`, `W`, `N` | as `b`, `w` and `n`, and the argument is a constant |
#[rustfmt::skip]
fn forms(name: &str) -> Option<&'static str> {
    Some(match name {
        "smin" | "smax" | "umin" | "umax" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat"
        | "ushl.sat" | "expect" => "III",
        "ctpop" | "bswap" | "bitreverse" => "II",
        "abs" | "ctlz" | "cttz" => "IIB",
        "fshl" | "fshr" => "IIII",
        "scmp" | "ucmp" => "iII",
        "uadd.with.overflow" | "sadd.with.overflow" | "usub.with.overflow" | "ssub.with.overflow"
        | "umul.with.overflow" | "smul.with.overflow" => "oII",
        "expect.with.probability" => "III?",
        "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" | "canonicalize"
        | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp" | "exp2" | "exp10"
        | "log" | "log2" | "log10" => "FF",
        "copysign" | "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" | "pow" | "atan2" => "FFF",
        "fma" | "fmuladd" => "FFFF",
        "powi" => "FFn",
        "ldexp" => "FFi|FFn",
        "frexp" => "xF",
        "lround" | "llround" | "lrint" | "llrint" | "fptosi.sat" | "fptoui.sat" => "iF",
        "is.fpclass" => "mFW",
        "vector.reduce.add" | "vector.reduce.mul" | "vector.reduce.and" | "vector.reduce.or" | "vector.reduce.xor"
        | "vector.reduce.smax" | "vector.reduce.smin" | "vector.reduce.umax" | "vector.reduce.umin" => "eI",
        "vector.reduce.fadd" | "vector.reduce.fmul" => "eeF",
        "vector.reduce.fmax" | "vector.reduce.fmin" | "vector.reduce.fmaximum" | "vector.reduce.fminimum" => "eF",
        "experimental.cttz.elts" => "nIB",
        "masked.load" => "ApWmA|ApmA",
        "masked.store" => "vApWm|vApm",
        "masked.gather" => "AqWmA|AqmA",
        "masked.scatter" => "vAqWm|vAqm",
        "memcpy" | "memmove" | "memcpy.inline" => "vppnB",
        "memset" | "memset.inline" => "vpcnB",
        "lifetime.start" | "lifetime.end" => "vnp|vp",
        "va_start" | "va_end" | "stackrestore" => "vp",
        "va_copy" => "vpp",
        "stacksave" | "thread.pointer" => "p",
        "frameaddress" | "returnaddress" => "pW",
        "prefetch" => "vpWWW",
        "trap" | "debugtrap" | "donothing" | "sideeffect" => "v",
        "ubsantrap" => "vN",
        "assume" => "vb",
        "is.constant" => "b?",
        "objectsize" => "npBBB",
        "ptrmask" => "PPi",
        "threadlocal.address" | "launder.invariant.group" | "strip.invariant.group" => "PP",
        "load.relative" => "ppn",
        "ssa.copy" | "arithmetic.fence" => "AA",
        _ => return None,
    })
}

fn fits(form: &str, signature: &FunctionType) -> bool {
    let mut pairs = form.bytes().zip([&signature.result].into_iter().chain(&signature.params));
    let own = pairs.clone().find(|(letter, _)| b"IFPA".contains(letter)).map_or(&Type::Void, |pair| pair.1);
    form.len() == 1 + signature.params.len() && !signature.variadic && pairs.all(|(letter, ty)| is(letter, ty, own))
}

fn is(letter: u8, ty: &Type, own: &Type) -> bool {
    let with_lanes = |family| is_of(family, ty) && shape(ty) == shape(own);
    match letter {
        b'I' => ty == own && is_of(Family::Int, ty),
        b'F' => ty == own && is_of(Family::Float, ty),
        b'P' => ty == own && is_of(Family::Ptr, ty),
        b'A' => ty == own && *ty != Type::Void,
        b'e' => shape(own).is_some() && ty == own.scalar(),
        b'i' => with_lanes(Family::Int),
        b'q' => with_lanes(Family::Ptr),
        b'm' => *ty == own.with_scalar(Type::BOOL),
        b'o' | b'x' => matches!(
            ty.as_struct().map(|body| &body.fields[..]),
            Some([first, second]) if first == own && is(if letter == b'o' { b'm' } else { b'i' }, second, own)
        ),
        b'v' => *ty == Type::Void,
        b'b' | b'B' => *ty == Type::BOOL,
        b'c' => *ty == Type::Int(8),
        b'w' | b'W' => *ty == Type::Int(32),
        b'n' | b'N' => matches!(ty, Type::Int(_)),
        b'p' => matches!(ty, Type::Ptr(_)),
        _ => true,
    }
}

/// The form that the signature has. An unknown intrinsic has an empty one.
fn form(name: &str, signature: &FunctionType) -> Check<&'static str> {
    let Some(forms) = forms(name) else { return Ok("") };
    let widths_fit = match (name, signature.result.scalar()) {
        ("bswap", Type::Int(width)) => width % 16 == 0,
        ("scmp" | "ucmp", Type::Int(width)) => *width > 1,
        ("experimental.cttz.elts", _) => signature.params.first().is_some_and(|ty| shape(ty).is_some()),
        _ => !name.starts_with("masked.") || signature.params.iter().any(|ty| shape(ty).is_some()),
    };
    let form = forms.split('|').find(|form| widths_fit && fits(form, signature));
    form.ok_or_else(|| format!("`llvm.{name}` cannot have the type {signature}"))
}

pub(super) fn check_declaration(name: &str, signature: &FunctionType) -> Check {
    form(name, signature).map(drop)
}

pub(super) fn check_call(name: &str, signature: &FunctionType, args: &[Operand<'_>]) -> Check {
    for ((letter, arg), position) in form(name, signature)?.bytes().skip(1).zip(args).zip(1..) {
        let is_constant = matches!(arg.constant, Some(Constant::Bits(_)));
        require!(is_constant || !b"BWN".contains(&letter), "argument {position} of `llvm.{name}` must be a constant");
    }
    Ok(())
}
