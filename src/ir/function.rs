//! The body of a function: SSA values and blocks in arenas.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Attachments, Attributes, Constant, Flags, FunctionType, Op, Type};
use crate::support::arena::{Arena, Map, key};

key!(
    /// A parameter, a constant or an instruction, whether or not that has a result.
    pub(crate) Value
);
key!(pub(crate) Block);
key!(
    /// A machine register, by its place in the target's description.
    pub(crate) Reg
);

pub(crate) type Args = SmallVec<[Value; 4]>;

/// The entry is block 0. Values that no block lists may linger in the arena, and mean nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub params: Vec<Value>,
    pub values: Arena<Value, ValueData>,
    pub blocks: Arena<Block, BlockData>,
    constants: Map<(Type, Constant), Value>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    /// Without the `%`. A block whose address is taken always has one, even if it is a number.
    pub name: Option<Box<str>>,
    /// Phis first, and a terminator last.
    pub insts: Vec<Value>,
}

#[derive(Clone, Debug)]
pub(crate) struct ValueData {
    pub ty: Type,
    /// Without the `%`. Numbered values have none.
    pub name: Option<Box<str>>,
    pub def: Def,
}

#[derive(Clone, Debug)]
pub(crate) enum Def {
    Param,
    Constant(Constant),
    Inst(Inst),
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub opcode: Opcode,
    pub flags: Flags,
    /// Every value that the instruction reads, in the order of LLVM's text.
    pub args: Args,
    /// A terminator's successors, or the blocks that a phi's arguments come from, one for each edge.
    pub blocks: SmallVec<[Block; 2]>,
    pub metadata: Attachments,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Opcode {
    /// The reader gives these for instructions, and leaves intrinsics as calls. A pass may make any pure one that LLVM
    /// can spell: the writer then calls and declares the intrinsic.
    Op(Op),
    /// `getelementptr` over this type.
    Gep(Type),
    AddrSpaceCast,
    ExtractValue(Box<[u32]>),
    InsertValue(Box<[u32]>),
    /// The one argument is the number of elements.
    Alloca {
        ty: Type,
        align: Option<u64>,
    },
    Load(Access),
    /// The value, then the address.
    Store(Access),
    /// The operation as LLVM names it, such as `umax`.
    AtomicRmw(&'static str, Access),
    CmpXchg {
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    Fence(Access),
    VaArg,
    /// The callee, its arguments, then the values in operand bundles.
    Call(Box<CallSite>),
    /// A call that returns to its first block, or unwinds to its second, which starts with a `LandingPad`.
    Invoke(Box<CallSite>),
    /// Inline assembly that runs on into its first block, or jumps to one of the others.
    CallBr(Box<CallSite>),
    /// Gives the exception and the selector of the clause that took it. It has an argument for each clause.
    LandingPad {
        is_cleanup: bool,
        clauses: Box<[Clause]>,
    },
    /// Goes on unwinding with what a `LandingPad` gave.
    Resume,
    Phi,
    Jump,
    /// To the first block if the condition holds, else to the second.
    Branch,
    /// The value and then each case; the default block and then each case's.
    Switch,
    IndirectBr,
    /// In a legalized function it has one argument for each result register.
    Ret,
    Unreachable,
    /// A `#dbg_` record, or a call to an `llvm.dbg.` intrinsic. Its arguments are not uses: they keep nothing alive,
    /// and need not dominate it.
    Debug(Box<Verbatim>),
    /// Funclets, and whatever else glair only carries along. It may have any effect.
    Other(Box<Verbatim>),
    /// Only in legalized functions: a call that passes each argument after the callee in a register, and has no value
    /// itself. A tail call is a terminator, and so is a call with the blocks of an `Invoke` or a `CallBr`.
    MachineCall(Box<MachineCall>),
    /// Only in legalized functions, right after the `MachineCall` that is its argument or first in a successor of that:
    /// one of its result registers.
    CallResult(u32),
    /// Only in legalized functions: the address where stack arguments start.
    ArgumentArea(ArgumentArea),
    /// Only in legalized functions: to the block that the argument, which is in range, indexes.
    JumpTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Clause {
    /// Takes exceptions of one type, or of any if that is null.
    Catch,
    /// Takes those that are of none of an array of types.
    Filter,
}

impl Opcode {
    /// What a call of any kind says of its callee and its arguments.
    pub fn call_site(&self) -> Option<&CallSite> {
        if let Self::Call(site) | Self::Invoke(site) | Self::CallBr(site) = self { Some(site) } else { None }
    }
}

/// How memory is read or written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub align: Option<u64>,
    pub volatile: bool,
    pub ordering: Option<Ordering>,
    pub scope: Option<Box<str>>,
}

impl Access {
    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(&self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallSite {
    pub signature: FunctionType,
    pub tail: Tail,
    /// The calling convention's keyword, such as `fastcc`, unless it is C's.
    pub convention: Option<Box<str>>,
    pub result_attributes: Attributes,
    /// One entry for each argument, variadic ones included.
    pub arg_attributes: Vec<Attributes>,
    pub attributes: Attributes,
    /// Each operand bundle's tag, and how many values it has.
    pub bundles: Vec<(Box<str>, u32)>,
    /// If this is set, the callee is a placeholder.
    pub asm: Option<InlineAsm>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Tail {
    #[default]
    Unmarked,
    May,
    Must,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InlineAsm {
    /// Such as `sideeffect` and `inteldialect`.
    pub keywords: Vec<Box<str>>,
    pub text: Vec<u8>,
    pub constraints: Vec<u8>,
}

/// Text with holes for an instruction's arguments and successors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Verbatim {
    /// Such as `catchpad`, for messages.
    pub name: Box<str>,
    pub is_terminator: bool,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    Text(Box<str>),
    /// An argument, without its type.
    Arg(u32),
    Block(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct MachineCall {
    pub args: Vec<Reg>,
    pub results: Vec<Reg>,
    pub tail: bool,
    /// It may come back a second time, by an indirect jump.
    pub returns_twice: bool,
    /// What runs in place of a call. It changes no register but its results, and the callee means nothing.
    pub assembly: Option<Assembly>,
    pub may_unwind: bool,
    /// For an `Invoke`, the exceptions for which it goes to its second block.
    pub landing: Option<Arc<Landing>>,
    /// How far the callee moves the stack pointer up. For a tail call, how far this function does before it jumps.
    pub popped_bytes: i32,
}

/// The clauses of a landing pad. A type is its index, from 1, in the function's table of types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Landing {
    pub is_cleanup: bool,
    pub clauses: Vec<(Clause, Vec<u32>)>,
}

/// Lines of assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assembly {
    pub fragments: Vec<Fragment>,
    /// It may define labels, so it has to be written exactly once.
    pub is_unique: bool,
    /// If the allocator picks its registers. Otherwise they are the call's.
    pub placement: Option<Placement>,
}

/// What the allocator has to know of a statement whose inputs, and whose output if it has one, may be in any register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    /// The output is in the first input's register.
    pub is_tied: bool,
    /// The output is in no other input's register.
    pub is_early: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fragment {
    Text(String),
    /// A symbol's name or the offset of an `alloca`, plus a constant.
    Address(Value, i64),
    /// The register that the offset of an `alloca` counts from.
    Base(Value),
    /// The label of the block with this index among the statement's successors.
    Label(usize),
    /// The register that the allocator has picked for the input with this index, or after those for the output.
    Register {
        place: usize,
        modifier: Option<char>,
        bits: u32,
        dialect: usize,
    },
    /// A whole line that copies a register.
    Move {
        from: Reg,
        to: Reg,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ArgumentArea {
    /// The stack pointer that the caller had at the call.
    Incoming,
    /// The stack pointer now.
    Outgoing,
}

impl MachineCall {
    /// Whether it leaves the function and comes back.
    pub fn returns(&self) -> bool {
        !self.tail && self.assembly.is_none()
    }
}

impl Inst {
    pub fn assembly(&self) -> Option<&Assembly> {
        if let Opcode::MachineCall(call) = &self.opcode { call.assembly.as_ref() } else { None }
    }

    pub fn new(opcode: Opcode, args: impl IntoIterator<Item = Value>) -> Self {
        let args = args.into_iter().collect();
        Self { opcode, flags: Flags::empty(), args, blocks: SmallVec::new(), metadata: Attachments::default() }
    }

    pub fn with_blocks(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.blocks = blocks.into_iter().collect();
        self
    }

    pub fn with_flags(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    pub fn is_terminator(&self) -> bool {
        use Opcode::*;
        match &self.opcode {
            Jump | Branch | Switch | IndirectBr | Ret | Unreachable | JumpTable => true,
            Invoke(_) | CallBr(_) | Resume => true,
            MachineCall(call) => call.tail || !self.blocks.is_empty(),
            Other(verbatim) => verbatim.is_terminator,
            _ => false,
        }
    }
}

impl Body {
    pub fn entry(&self) -> Block {
        Block::default()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, name: None, def: Def::Param });
        self.params.push(value);
        value
    }

    /// Makes an instruction that no block lists yet.
    pub fn create(&mut self, ty: Type, inst: Inst) -> Value {
        self.values.push(ValueData { ty, name: None, def: Def::Inst(inst) })
    }

    pub fn append(&mut self, block: Block, ty: Type, inst: Inst) -> Value {
        let value = self.create(ty, inst);
        self.blocks[block].insts.push(value);
        value
    }

    /// Equal constants are one value.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        *self.constants.entry((ty, constant)).or_insert_with_key(|(ty, constant)| {
            self.values.push(ValueData { ty: ty.clone(), name: None, def: Def::Constant(constant.clone()) })
        })
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value].ty
    }

    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        match &self.values[value].def {
            Def::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_inst(&self, value: Value) -> Option<&Inst> {
        match &self.values[value].def {
            Def::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    pub fn inst(&self, value: Value) -> &Inst {
        self.as_inst(value).expect("blocks list only instructions")
    }

    pub fn inst_mut(&mut self, value: Value) -> &mut Inst {
        match &mut self.values[value].def {
            Def::Inst(inst) => inst,
            _ => unreachable!("blocks list only instructions"),
        }
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self.blocks[block].insts.last().expect("a block ends in a terminator")
    }

    /// One entry for each edge, so a block may occur twice.
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.inst(self.terminator(block)).blocks
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.blocks[block].insts.iter().copied().take_while(|&value| matches!(self.inst(value).opcode, Opcode::Phi))
    }
}
