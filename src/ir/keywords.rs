//! The keywords that the reader and the writer share.

use super::{Family, Flags, FloatKind, Linkage, Op, Opcode, Ordering, Signature, Tail, TlsModel, Type, Visibility};

pub(super) type Table<T> = &'static [(&'static str, T)];

pub(super) fn meaning<T: Copy>(table: Table<T>, word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
}

/// Nothing for a default, which has no keyword.
pub(super) fn spelling<T: PartialEq>(table: Table<T>, value: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
}

pub(super) const FLOATS: Table<FloatKind> = &[
    ("double", FloatKind::Double),
    ("float", FloatKind::Float),
    ("half", FloatKind::Half),
    ("bfloat", FloatKind::BFloat),
    ("x86_fp80", FloatKind::X86Fp80),
    ("fp128", FloatKind::Fp128),
    ("ppc_fp128", FloatKind::PpcFp128),
];

pub(super) const LINKAGES: Table<Linkage> = &[
    ("external", Linkage::External),
    ("private", Linkage::Private),
    ("internal", Linkage::Internal),
    ("available_externally", Linkage::AvailableExternally),
    ("linkonce", Linkage::LinkOnce),
    ("linkonce_odr", Linkage::LinkOnceOdr),
    ("weak", Linkage::Weak),
    ("weak_odr", Linkage::WeakOdr),
    ("common", Linkage::Common),
    ("appending", Linkage::Appending),
    ("extern_weak", Linkage::ExternWeak),
];

pub(super) const VISIBILITIES: Table<Visibility> =
    &[("hidden", Visibility::Hidden), ("protected", Visibility::Protected)];

pub(super) const TLS_MODELS: Table<TlsModel> = &[
    ("localdynamic", TlsModel::LocalDynamic),
    ("initialexec", TlsModel::InitialExec),
    ("localexec", TlsModel::LocalExec),
];

pub(super) const ORDERINGS: Table<Ordering> = &[
    ("unordered", Ordering::Unordered),
    ("monotonic", Ordering::Monotonic),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcqRel),
    ("seq_cst", Ordering::SeqCst),
];

pub(super) const TAILS: Table<Tail> = &[("tail", Tail::May), ("musttail", Tail::Must), ("notail", Tail::Never)];

pub(super) const INT_PREDICATES: Table<Op> = &[
    ("eq", Op::Eq),
    ("ne", Op::Ne),
    ("ult", Op::ULt),
    ("ule", Op::ULe),
    ("ugt", Op::UGt),
    ("uge", Op::UGe),
    ("slt", Op::SLt),
    ("sle", Op::SLe),
    ("sgt", Op::SGt),
    ("sge", Op::SGe),
];

pub(super) const FLOAT_PREDICATES: Table<Op> = &[
    ("false", Op::FFalse),
    ("oeq", Op::FOEq),
    ("ogt", Op::FOGt),
    ("oge", Op::FOGe),
    ("olt", Op::FOLt),
    ("ole", Op::FOLe),
    ("one", Op::FONe),
    ("ord", Op::FOrd),
    ("ueq", Op::FUEq),
    ("ugt", Op::FUGt),
    ("uge", Op::FUGe),
    ("ult", Op::FULt),
    ("ule", Op::FULe),
    ("une", Op::FUNe),
    ("uno", Op::FUno),
    ("true", Op::FTrue),
];

const FAST: Flags = Flags::NNAN
    .union(Flags::NINF)
    .union(Flags::NSZ)
    .union(Flags::ARCP)
    .union(Flags::CONTRACT)
    .union(Flags::AFN)
    .union(Flags::REASSOC);

/// In the order that LLVM writes them. A keyword that implies others comes before those.
pub(super) const FLAGS: Table<Flags> = &[
    ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("fast", FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inalloca", Flags::INALLOCA),
    ("swifterror", Flags::SWIFTERROR),
    ("acquire", Flags::ACQUIRE),
    ("release", Flags::RELEASE),
    ("seq_cst", Flags::SEQ_CST),
];

/// The flags that LLVM lets an instruction with this opcode and result type have.
pub(super) fn allowed_flags(opcode: &Opcode, ty: &Type) -> Flags {
    use Op::*;
    match opcode {
        Opcode::Op(Add | Sub | Mul | Shl | Trunc) => Flags::NUW | Flags::NSW,
        Opcode::Op(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
        Opcode::Op(Or) => Flags::DISJOINT,
        Opcode::Op(ZExt | UiToFp) => Flags::NNEG,
        Opcode::Op(Abs | Ctlz | Cttz) => Flags::EDGE_POISON,
        Opcode::Op(PtrToInt) => Flags::ADDRESS_ONLY,
        Opcode::Op(Select) | Opcode::Phi | Opcode::Call(_) | Opcode::Invoke(_) if holds_floats(ty) => FAST,
        Opcode::Op(op) if op.effect() == super::Effect::Ordered => Flags::ACQUIRE | Flags::RELEASE | Flags::SEQ_CST,
        Opcode::Op(op) => match op.signature() {
            Signature::Test(Family::IntOrPtr) => Flags::SAMESIGN,
            Signature::Same(Family::Float, _) | Signature::Test(Family::Float) => FAST,
            Signature::Convert(Family::Float, Family::Float) => FAST,
            _ => Flags::empty(),
        },
        Opcode::Gep(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        Opcode::Alloca { .. } => Flags::INALLOCA | Flags::SWIFTERROR,
        _ => Flags::empty(),
    }
}

fn holds_floats(ty: &Type) -> bool {
    match ty {
        Type::Array(array) => holds_floats(&array.element),
        Type::Struct(body) => !body.fields.is_empty() && body.fields.iter().all(holds_floats),
        _ => matches!(ty.scalar(), Type::Float(_)),
    }
}

/// Whether the opcode is written `NAME value to type`.
pub(super) fn is_cast(opcode: &Opcode) -> bool {
    match opcode {
        Opcode::Op(op) => *op == Op::BitCast || matches!(op.signature(), Signature::Convert(..)),
        _ => *opcode == Opcode::AddrSpaceCast,
    }
}
