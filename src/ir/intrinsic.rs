//! Calls of LLVM's intrinsics, and the pure ones among them that are an [`Op`].

use super::{Body, Constant, Flags, Global, Inst, Module, Op, Opcode, Value};

/// The pure operations that LLVM spells as a call, each with its intrinsic's base name.
const SPELLED_AS_CALLS: &[(Op, &str)] = &[
    (Op::SMin, "smin"),
    (Op::SMax, "smax"),
    (Op::UMin, "umin"),
    (Op::UMax, "umax"),
    (Op::SAddSat, "sadd.sat"),
    (Op::UAddSat, "uadd.sat"),
    (Op::SSubSat, "ssub.sat"),
    (Op::USubSat, "usub.sat"),
    (Op::Abs, "abs"),
    (Op::CtPop, "ctpop"),
    (Op::Ctlz, "ctlz"),
    (Op::Cttz, "cttz"),
    (Op::BSwap, "bswap"),
    (Op::BitReverse, "bitreverse"),
    (Op::FShl, "fshl"),
    (Op::FShr, "fshr"),
    (Op::SCmp, "scmp"),
    (Op::UCmp, "ucmp"),
    (Op::FAbs, "fabs"),
    (Op::Sqrt, "sqrt"),
    (Op::CopySign, "copysign"),
    (Op::MinNum, "minnum"),
    (Op::MaxNum, "maxnum"),
    (Op::Fma, "fma"),
    (Op::ThreadLocal, "threadlocal.address"),
];

/// The intrinsics that give a wrapped result and whether it overflowed, with the operation for each of the two.
const WITH_OVERFLOW: &[(&str, Op, Op)] = &[
    ("uadd.with.overflow", Op::Add, Op::UAddOverflow),
    ("sadd.with.overflow", Op::Add, Op::SAddOverflow),
    ("usub.with.overflow", Op::Sub, Op::USubOverflow),
    ("ssub.with.overflow", Op::Sub, Op::SSubOverflow),
    ("umul.with.overflow", Op::Mul, Op::UMulOverflow),
    ("smul.with.overflow", Op::Mul, Op::SMulOverflow),
];

/// The base names that LLVM has retired and still reads, each after the name that now has the same operands.
#[rustfmt::skip]
const RENAMED: &[(&str, &[&str])] = &[
    ("get.rounding", &["flt.rounds"]),
    ("launder.invariant.group", &["invariant.group.barrier"]),
    ("thread.pointer", &["aarch64.thread.pointer", "arm.thread.pointer"]),
    ("stepvector", &["experimental.stepvector"]),
    ("bitreverse", &["aarch64.rbit", "aarch64.neon.rbit"]),
    ("roundeven", &["aarch64.neon.frintn"]),
    ("sqrt", &["x86.sse.sqrt.ps", "x86.sse2.sqrt.pd"]),
    ("sadd.sat", &["x86.sse2.padds.b", "x86.sse2.padds.w"]),
    ("uadd.sat", &["x86.sse2.paddus.b", "x86.sse2.paddus.w"]),
    ("ssub.sat", &["x86.sse2.psubs.b", "x86.sse2.psubs.w"]),
    ("usub.sat", &["x86.sse2.psubus.b", "x86.sse2.psubus.w"]),
    ("smax", &["x86.sse2.pmaxs.w", "x86.sse41.pmaxsb", "x86.sse41.pmaxsd"]),
    ("smin", &["x86.sse2.pmins.w", "x86.sse41.pminsb", "x86.sse41.pminsd"]),
    ("umax", &["x86.sse2.pmaxu.b", "x86.sse41.pmaxuw", "x86.sse41.pmaxud"]),
    ("umin", &["x86.sse2.pminu.b", "x86.sse41.pminuw", "x86.sse41.pminud"]),
];

impl Op {
    /// The base name of the intrinsic that is this operation.
    pub fn intrinsic(self) -> Option<&'static str> {
        SPELLED_AS_CALLS.iter().find(|entry| entry.0 == self).map(|entry| entry.1)
    }

    pub fn from_intrinsic(name: &str) -> Option<Self> {
        SPELLED_AS_CALLS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The base name of the intrinsic whose second result is this operation.
    pub fn overflow_intrinsic(self) -> Option<&'static str> {
        WITH_OVERFLOW.iter().find(|entry| entry.2 == self).map(|entry| entry.0)
    }

    /// The operations that give the two results of a `with.overflow` intrinsic.
    pub fn from_overflow_intrinsic(name: &str) -> Option<(Self, Self)> {
        WITH_OVERFLOW.iter().find(|entry| entry.0 == name).map(|entry| (entry.1, entry.2))
    }

    /// The operation that a `vector.reduce` intrinsic folds its arguments' lanes with.
    pub fn from_reduction(name: &str) -> Option<Self> {
        match name.strip_prefix("vector.reduce.")? {
            "fmax" => Some(Self::MaxNum),
            "fmin" => Some(Self::MinNum),
            name @ ("add" | "mul" | "and" | "or" | "xor" | "smax" | "smin" | "umax" | "umin" | "fadd" | "fmul") => {
                Self::from_name(name)
            }
            _ => None,
        }
    }

    /// Whether the intrinsic has a last argument of type `i1`, for which [`Flags::EDGE_POISON`] stands.
    pub fn has_edge_argument(self) -> bool {
        matches!(self, Self::Abs | Self::Ctlz | Self::Cttz)
    }
}

impl Global {
    /// An intrinsic's name without `llvm.` and without the types at its end, such as `vector.reduce.add`.
    pub fn intrinsic(&self) -> Option<&str> {
        let name = str::from_utf8(self.name.strip_prefix(b"llvm.")?).ok()?;
        self.as_function()?;
        // LLVM still reads the names that the vector intrinsics had while they were new.
        let name = name.strip_prefix("experimental.").filter(|rest| rest.starts_with("vector.")).unwrap_or(name);
        if let Some(rest) = name.strip_prefix("vector.reduce.v2.") {
            return Some(if rest.starts_with("fadd") { "vector.reduce.fadd" } else { "vector.reduce.fmul" });
        }
        // The first type ends the name: a struct's name in a later one may hold dots of its own.
        let end = name.match_indices('.').map(|(at, _)| at).find(|&at| starts_with_mangled_type(&name[at + 1..]));
        let name = &name[..end.unwrap_or(name.len())];
        let renamed = RENAMED.iter().find(|(_, old)| old.contains(&name));
        Some(renamed.map_or(name, |(new, _)| new))
    }
}

fn starts_with_mangled_type(text: &str) -> bool {
    let numbered = |prefix: &&str| text.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
    ["i", "f", "p", "v", "a", "bf", "nxv", "ppcf"].iter().any(numbered)
        || ["s_", "sl_", "f_", "isVoid", "Metadata"].iter().any(|prefix| text.starts_with(prefix))
}

impl Module {
    /// The global that a call names as its callee.
    pub(crate) fn callee(&self, body: &Body, inst: &Inst) -> Option<&Global> {
        match (&inst.opcode, body.as_constant(*inst.args.first()?)?) {
            (Opcode::Call(_) | Opcode::Invoke(_), Constant::Global(id)) => Some(&self.globals[*id]),
            _ => None,
        }
    }

    /// The base name of the intrinsic that `inst` calls, such as `memcpy`.
    pub(crate) fn intrinsic(&self, body: &Body, inst: &Inst) -> Option<&str> {
        self.callee(body, inst)?.intrinsic()
    }

    /// Sees an `Opcode::Op` and a call of a pure intrinsic alike: as an operation, its flags and its operands.
    /// A call's attributes, such as `range`, are left out, so the operation may be more defined than the call.
    pub(crate) fn as_op<'a>(&self, body: &Body, inst: &'a Inst) -> Option<(Op, Flags, &'a [Value])> {
        match &inst.opcode {
            Opcode::Op(op) => Some((*op, inst.flags, &inst.args)),
            Opcode::Call(call) if call.bundles.is_empty() => {
                let op = Op::from_intrinsic(self.intrinsic(body, inst)?)?;
                let (operands, rest) = inst.args[1..].split_at_checked(op.arity())?;
                let mut flags = inst.flags;
                flags.set(
                    Flags::EDGE_POISON,
                    rest.iter().any(|&edge| body.as_constant(edge) == Some(&Constant::Bits(1))),
                );
                Some((op, flags, operands))
            }
            _ => None,
        }
    }
}
