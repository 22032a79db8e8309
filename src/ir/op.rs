//! The operations that the IR, the e-graph, rules and target descriptions all know by one name.

use std::sync::LazyLock;

use crate::support::arena::Map;

/// How the types of an operation's result and operands relate. `T` is any type of the family, scalar or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// This many `T`s give a `T`.
    Same(Family, u8),
    /// Two `T`s give an `i1` for each lane.
    Test(Family),
    /// One operand gives a result of another type with as many lanes.
    Convert(Family, Family),
    /// Two integers give an integer of another width with as many lanes.
    ThreeWay,
    /// `i1`, `T`, `T` give a `T`. The condition is a scalar or has `T`'s lanes.
    Select,
    /// A pointer and integers of one type, this many in all, give a pointer of the same type.
    Address(u8),
    /// The operands, this many, and the result have types of their own.
    Free(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Int,
    Float,
    Ptr,
    IntOrPtr,
    /// A struct or an array.
    Tuple,
    Any,
}

/// What holds an operation in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Nothing: it may run wherever its operands are known.
    Pure,
    /// It has undefined behaviour for some operands, so it stays behind its guards; unused, it may go.
    Traps,
    /// It keeps its order with every other such operation.
    Ordered,
    /// It has one place: a phi at the start of its basic block, and an access to memory where the input had one.
    Pinned,
}

macro_rules! ops {
    ($($effect:ident { $($signature:expr => $($(#[$doc:meta])* $op:ident $name:literal),+;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Op {
            $($($($(#[$doc])* $op,)+)*)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$($($(Self::$op,)+)*)*];

            /// The name in rules and target descriptions.
            pub fn name(self) -> &'static str {
                match self { $($($(Self::$op => $name,)+)*)* }
            }

            pub fn signature(self) -> Signature {
                use {Family::*, Signature::*};
                match self { $($($(Self::$op)|+ => $signature,)*)* }
            }

            pub fn effect(self) -> Effect {
                match self { $($($(Self::$op)|+ => Effect::$effect,)*)* }
            }
        }
    };
}

ops! {
    Pure {
        Same(Int, 2) => Add "add", Sub "sub", Mul "mul", And "and", Or "or", Xor "xor",
            Shl "shl", LShr "lshr", AShr "ashr", SMin "smin", SMax "smax", UMin "umin", UMax "umax",
            SAddSat "sadd_sat", UAddSat "uadd_sat", SSubSat "ssub_sat", USubSat "usub_sat",
            /// The high half of the double-width product. LLVM has no name for these two.
            UMulHigh "umulh", SMulHigh "smulh";
        Same(Int, 1) => Abs "abs", CtPop "ctpop", Ctlz "ctlz", Cttz "cttz", BSwap "bswap", BitReverse "bitreverse";
        Same(Int, 3) => FShl "fshl", FShr "fshr";
        Test(IntOrPtr) => Eq "eq", Ne "ne", ULt "ult", ULe "ule", UGt "ugt", UGe "uge",
            SLt "slt", SLe "sle", SGt "sgt", SGe "sge";
        Test(Int) =>
            /// These six are the second result of LLVM's `with.overflow` intrinsics.
            UAddOverflow "uadd_overflow", SAddOverflow "sadd_overflow", USubOverflow "usub_overflow",
            SSubOverflow "ssub_overflow", UMulOverflow "umul_overflow", SMulOverflow "smul_overflow";
        ThreeWay => SCmp "scmp", UCmp "ucmp";
        Same(Float, 1) => FNeg "fneg", FAbs "fabs", Sqrt "sqrt";
        Same(Float, 2) => FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
            CopySign "copysign", MinNum "minnum", MaxNum "maxnum";
        Same(Float, 3) => Fma "fma";
        Test(Float) => FFalse "ffalse", FOEq "foeq", FOGt "fogt", FOGe "foge", FOLt "folt", FOLe "fole", FONe "fone",
            FOrd "ford", FUEq "fueq", FUGt "fugt", FUGe "fuge", FULt "fult", FULe "fule", FUNe "fune", FUno "funo",
            FTrue "ftrue";
        Convert(Int, Int) => Trunc "trunc", ZExt "zext", SExt "sext";
        Convert(Float, Float) => FpTrunc "fptrunc", FpExt "fpext";
        Convert(Float, Int) => FpToSi "fptosi", FpToUi "fptoui";
        Convert(Int, Float) => SiToFp "sitofp", UiToFp "uitofp";
        Convert(Ptr, Int) => PtrToInt "ptrtoint";
        Convert(Int, Ptr) => IntToPtr "inttoptr";
        Select => Select "select";
        Free(1) => BitCast "bitcast",
            /// Pure, yet no two are equal: each has an identity of its own in the e-graph.
            Freeze "freeze",
            /// The address of the running thread's copy of a thread-local global.
            ThreadLocal "thread_local";
        Free(2) => ExtractElement "extractelement";
        Free(3) => InsertElement "insertelement",
            /// The third operand is the mask, a constant.
            ShuffleVector "shufflevector";
    }
    Traps {
        Same(Int, 2) => UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem";
    }
    // What follows occurs as an `Opcode::Op` in legalized functions only. An address is always the first operand.
    Ordered {
        Free(1) => Load "load", AtomicLoad "atomic_load";
        Free(2) => Store "store", AtomicStore "atomic_store",
            /// These give the value that memory had before.
            AtomicSwap "atomic_swap", AtomicAdd "atomic_add", AtomicAnd "atomic_and", AtomicOr "atomic_or",
            AtomicXor "atomic_xor";
        Free(3) =>
            /// Address, expected value, new value. It never fails spuriously, and gives the value that memory had.
            CompareSwap "compare_swap";
        Free(0) => Fence "fence", Trap "trap", DebugTrap "debug_trap", StackPointer "stack_pointer",
            /// `llvm.frameaddress` and `llvm.returnaddress` of the running function.
            FrameAddress "frame_address", ReturnAddress "return_address";
        Free(1) => SetStackPointer "set_stack_pointer", Prefetch "prefetch",
            /// These four are for patterns only. They take an `i1`, a block's address, and a callee.
            Branch "branch", JumpTo "jump_to", Call "call", TailCall "tail_call";
        Free(0) =>
            /// For patterns only: a statement of inline assembly, which brings its own text.
            Assembly "assembly";
        Free(1) =>
            /// These two read and write a numbered port of the machine. Only a description's intrinsics make them.
            Input "input";
        Free(2) => Output "output",
            /// For patterns only: the two things that one instruction does.
            Also "also";
        Free(4) =>
            /// Like `Intrinsic`, for one that touches memory or has another effect.
            OrderedIntrinsic "ordered_intrinsic";
    }
    // What follows is for the vectors of `compile`.
    Pure {
        Free(1) =>
            /// The lower and the upper half of a vector's lanes.
            Lo "lo", Hi "hi",
            /// A scalar in every lane.
            Splat "splat",
            /// For patterns only: some vector whose lanes have the same sum as the operand's.
            Summand "summand";
        Free(2) => Concat "concat",
            /// The lanes of the first operand that those of the second number. A negative number gives zero, and one
            /// that is too large poison.
            Lookup "lookup";
        Free(4) =>
            /// For patterns only: an intrinsic that a description names. Its number comes first, and zeros stand for
            /// the operands that it does not have.
            Intrinsic "intrinsic";
    }
    // What follows is for the loops of `compile`.
    Pinned {
        Same(Int, 2) =>
            /// An add recurrence: its start in a loop's first iteration, and its step more in each that follows.
            AddRec "addrec";
        Same(Int, 1) =>
            /// In a result only: its operand, which has to be known before the loop that the match is in.
            Invariant "invariant";
        Free(2) =>
            /// At a pattern's root only: a test that ends its loop, and an address that each iteration accesses.
            Ends "ends";
    }
    // What follows is for `opt` alone, since legalization leaves none of it.
    Pure {
        Address(3) =>
            /// A pointer, an index and the constant number of bytes that each step takes.
            Gep "gep";
        Address(2) => PtrMask "ptrmask";
        Same(Int, 2) => SShlSat "sshl_sat", UShlSat "ushl_sat";
        Same(Float, 1) => Floor "floor", Ceil "ceil", FTrunc "ftrunc", Round "round", RoundEven "roundeven",
            Rint "rint", NearbyInt "nearbyint";
        Same(Float, 2) => Minimum "minimum", Maximum "maximum";
        Convert(Float, Int) => FpToSiSat "fptosi_sat", FpToUiSat "fptoui_sat";
        Free(1) => ReduceAdd "reduce_add", ReduceMul "reduce_mul", ReduceAnd "reduce_and", ReduceOr "reduce_or",
            ReduceXor "reduce_xor", ReduceSMin "reduce_smin", ReduceSMax "reduce_smax", ReduceUMin "reduce_umin",
            ReduceUMax "reduce_umax";
        Free(2) => IsFpClass "is_fpclass", ExtractValue "extractvalue";
        Free(3) => InsertValue "insertvalue";
        Free(1) =>
            /// The number of each of a vector's lanes. It is a constant, whatever the vector holds.
            Indices "indices";
        Free(3) =>
            /// Of the lanes of a vector, those that a mask names in one of its wanted lanes.
            Picked "picked";
        Same(Int, 2) =>
            /// Some value that has the first operand's bits where the second has ones.
            Demand "demand";
        Free(2) =>
            /// A vector in its wanted lanes, and poison in the others.
            DemandLanes "demand_lanes";
    }
    // An access takes the state of memory, then its address, and its alignment last. One that writes gives a state.
    Pinned {
        Same(Any, 2) =>
            /// An e-node has an operand for each predecessor. A pattern has one for some edge, and one for all others.
            Phi "phi";
        Free(3) => Read "load";
        Free(4) => Write "store";
        Free(5) =>
            /// Its byte and its length follow the address.
            MemSet "memset";
        Free(6) =>
            /// The state and the address of its source, and its length, follow the address.
            MemCpy "memcpy";
    }
}

impl Op {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::named(name).find(|op| op.is_for_compile() && !op.is_for_loops())
    }

    /// In a rule, `load` and `store` are the operations on a state of memory.
    pub fn from_name_in_rule(name: &str) -> Option<Self> {
        Self::named(name).rfind(|op| !matches!(op, Self::Summand | Self::Intrinsic))
    }

    fn named(name: &str) -> impl DoubleEndedIterator<Item = Self> {
        static BY_NAME: LazyLock<Map<&str, Vec<Op>>> = LazyLock::new(|| {
            let mut by_name = Map::<_, Vec<_>>::default();
            Op::ALL.iter().for_each(|&op| by_name.entry(op.name()).or_default().push(op));
            by_name
        });
        BY_NAME.get(name).into_iter().flatten().copied()
    }

    pub fn is_for_opt(self) -> bool {
        self >= Self::Gep
    }

    /// Whether a legalized function may have it, or a rule may compute a mask with it there.
    pub fn is_for_compile(self) -> bool {
        !self.is_for_opt() || self.reduces_with().is_some() || matches!(self, Self::Indices | Self::Picked)
    }

    pub fn is_for_vectors(self) -> bool {
        (Self::Lo..=Self::Intrinsic).contains(&self)
    }

    pub fn is_for_loops(self) -> bool {
        matches!(self, Self::AddRec | Self::Invariant | Self::Ends)
    }

    /// Whether it only says what a user looks at. The rules that are rooted at it apply at once, so it is no e-node.
    pub fn is_context(self) -> bool {
        matches!(self, Self::Demand | Self::DemandLanes)
    }

    pub fn writes_state(self) -> bool {
        matches!(self, Self::Write | Self::MemSet | Self::MemCpy)
    }

    pub fn takes_state(self) -> bool {
        self == Self::Read || self.writes_state()
    }

    /// The operation that a reduction folds its operand's lanes with.
    pub fn reduces_with(self) -> Option<Self> {
        use Op::*;
        Some(match self {
            ReduceAdd => Add,
            ReduceMul => Mul,
            ReduceAnd => And,
            ReduceOr => Or,
            ReduceXor => Xor,
            ReduceSMin => SMin,
            ReduceSMax => SMax,
            ReduceUMin => UMin,
            ReduceUMax => UMax,
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        match self.signature() {
            Signature::Same(_, count) | Signature::Address(count) | Signature::Free(count) => count.into(),
            Signature::Convert(..) => 1,
            Signature::Test(_) | Signature::ThreeWay => 2,
            Signature::Select => 3,
        }
    }

    /// Whether the first two operands can trade places.
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SAddSat | UAddSat | UMulHigh | SMulHigh)
            || matches!(self, Eq | Ne | UAddOverflow | SAddOverflow | UMulOverflow | SMulOverflow)
            || matches!(self, FAdd | FMul | Fma | MinNum | MaxNum | FOEq | FONe | FOrd | FUEq | FUNe | FUno)
            || matches!(self, Minimum | Maximum)
    }

    /// The flags that mean something on this operation.
    pub fn allowed_flags(self) -> Flags {
        use Op::*;
        let fast_math =
            Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::REASSOC;
        match (self, self.signature()) {
            (Add | Sub | Mul | Shl | Trunc | AddRec, _) => Flags::NUW | Flags::NSW,
            (UDiv | SDiv | LShr | AShr, _) => Flags::EXACT,
            (Or, _) => Flags::DISJOINT,
            (Gep, _) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            (ZExt | UiToFp, _) => Flags::NNEG,
            (Abs | Ctlz | Cttz, _) => Flags::EDGE_POISON,
            (_, Signature::Test(Family::IntOrPtr)) => Flags::SAMESIGN,
            (Select | FpTrunc | FpExt, _) | (_, Signature::Same(Family::Float, _) | Signature::Test(Family::Float)) => {
                fast_math
            }
            (Load, _) => Flags::ALIGNED | Flags::ACQUIRE | Flags::RELEASE | Flags::SEQ_CST,
            _ if self.effect() == Effect::Ordered => Flags::ACQUIRE | Flags::RELEASE | Flags::SEQ_CST,
            _ => Flags::empty(),
        }
    }

    /// For a greater-than comparison, the less-than one that is equal to it when the operands trade places.
    pub fn mirrored_less(self) -> Option<Self> {
        use Op::*;
        Some(match self {
            UGt => ULt,
            UGe => ULe,
            SGt => SLt,
            SGe => SLe,
            FOGt => FOLt,
            FOGe => FOLe,
            FUGt => FULt,
            FUGe => FULe,
            _ => return None,
        })
    }
}

bitflags::bitflags! {
    /// The keywords that qualify an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// `inbounds` implies `nusw`, so the reader sets both.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// The `i1 true` argument of `abs`, `ctlz` and `cttz`: the least integer, or zero, gives poison.
        const EDGE_POISON = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;
        /// The ordering of a legalized atomic operation: `acq_rel` has two of these, and `seq_cst` all three.
        const ACQUIRE = 1 << 16;
        const RELEASE = 1 << 17;
        const SEQ_CST = 1 << 18;
        /// In a rule only: the flags that all operations of the pattern which say `same` have in common.
        const SAME = 1 << 19;
        /// On an e-node only: an access that a rule made, which has none of its anchor's metadata.
        const MADE = 1 << 20;
        /// In a legalized function only: the load of a vector from a multiple of its size.
        const ALIGNED = 1 << 21;
        /// A `ptrtoint` that is written `ptrtoaddr`: it does not let the pointer's provenance escape.
        const ADDRESS_ONLY = 1 << 29;
        /// The two keywords of `alloca`.
        const INALLOCA = 1 << 30;
        const SWIFTERROR = 1 << 31;
    }
}
