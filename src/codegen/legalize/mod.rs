//! Takes a function of the IR and returns a [`Legal`] one, which has only the target's types, and its ABI made explicit.
//!
//! In a legalized body:
//!
//! - Values are `i1`, `i8`, `i16`, `i32`, `i64`, `float`, `double`, `fp128`, or a vector that a register holds.
//!   Pointers are integers. `fp128` is only loaded, stored, passed and merged by phis, and also carries 16-byte vectors
//!   across calls. Where no register holds one, it is in limbs. No mask is loaded, stored, passed or merged by a phi.
//! - Constants are `Bits`, `Undef`, `Global`, `Symbol` and `BlockAddress`, and for a vector `Poison` and `Aggregate`. A thread-local `Global` is only ever the
//!   operand of `Op::ThreadLocal`.
//! - Every `Opcode::Op` is one that the target selects, or that `rules/lowering.rules` rewrites into such.
//!   `Load` and `Store` are plain or volatile, and never of an `i1`. `Alloca`s have a count of one, are in the entry, and state their alignment, which
//!   is at most the stack's. The only other opcodes are `Phi`, `Jump`, `Branch`, `JumpTable`, `IndirectBr`, `Ret`,
//!   `Unreachable`, `MachineCall`, `CallResult` and `ArgumentArea`.
//! - Inline assembly is a `MachineCall` with a text. So is each operation on an `x86_fp80`, whose bits are in integers.
//! - Parameters, arguments and results are in registers; what the ABI passes on the stack is loaded and stored.
//! - Every block is reachable. An edge from a block with several successors leads to a block with no other predecessor
//!   and no phis, and a phi has one argument for each predecessor.

mod abi;
mod atomic;
mod bits;
mod branch;
mod builder;
mod call;
mod check;
mod constrained;
mod convert;
mod demote;
mod edges;
mod exceptions;
mod extended;
mod float;
mod function;
mod inline_asm;
mod instruction;
mod integer;
mod intrinsic;
mod lanes;
mod memory;
mod promises;
mod protector;
mod scalar;
mod shape;
mod slot_colouring;
mod stack;
mod stores;
mod switch;
mod vector;
mod wide;

pub(crate) use protector::SlotRank;

use crate::codegen::attributes::{FramePointer, Settings};
use crate::ir::{Block, Body, DataLayout, GlobalId, MetadataId, Module, Reg, Value};
use crate::rewrite::analysis::Facts;
use crate::support::arena::{Map, OrderedMap};
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

#[derive(Clone, Debug, Default)]
pub(crate) struct Legal {
    pub body: Body,
    /// Where each of the body's parameters arrives.
    pub params: Vec<Reg>,
    /// Where each argument of a `Ret` goes.
    pub results: Vec<Reg>,
    /// The most bytes that any call passes on the stack. That much stays free above the stack pointer.
    pub outgoing_bytes: u32,
    /// The bytes just below the incoming arguments that the body uses. The frame starts below them.
    pub homed_bytes: u32,
    /// The stack pointer moves after the prologue, or the frame's address is taken.
    pub needs_frame_pointer: bool,
    pub settings: Settings,
    /// The slots whose place in the frame a stack protector settles.
    pub slot_ranks: Map<Value, SlotRank>,
    /// The block that the address of each named block now means.
    pub addressed: Vec<(Box<str>, Block)>,
    /// For a block whose terminator has known branch probabilities, a weight for each entry of its `blocks`.
    pub weights: Map<Block, Vec<f32>>,
    /// For a select with known probabilities, that of its less likely arm.
    pub rarities: Map<Value, f32>,
    /// What the input promises of parameters, loads and the results of calls.
    pub promises: Map<Value, Facts>,
    /// Blocks that call a function marked `cold` or `noreturn`.
    pub cold: Vec<Block>,
    /// The types that its landing pads speak of. A null pointer is `None`.
    pub exception_types: OrderedMap<Option<GlobalId>, ()>,
    /// Its personality routine, if a call has a landing pad.
    pub personality: Option<GlobalId>,
    /// Its prologue saves every callee-saved register, for an unwinder to find.
    pub saves_all: bool,
    /// The bytes of arguments that it takes off the stack when it returns.
    pub popped_bytes: u32,
    /// By a value's index, the source location of the input's instruction that it helps to carry out.
    pub sources: Vec<Option<MetadataId>>,
}

/// The layout that `module` is compiled with: its own, or the machine's if it states none.
pub(crate) fn layout_of<'a>(module: &'a Module, target: &'a Target) -> &'a DataLayout {
    if module.layout_text.is_some() { &module.layout } else { &target.layout }
}

/// Legalizes the function `id`, which has a body. An error names what it holds that is not supported.
pub(crate) fn legalize(module: &Module, id: GlobalId, settings: &Settings, target: &Target) -> Result<Legal> {
    let function = module.globals[id].as_function().expect("only functions are legalized");
    let source = function.body.as_ref().expect("only definitions are legalized");
    let layout = layout_of(module, target);
    if layout.big_endian || layout.pointer_bits(0) != target.layout.pointer_bits(0) {
        return Err(Error::new("the module's data layout has another byte order or pointer width than the target"));
    }
    let builder = builder::Builder::new(module, settings, target);
    let mut lowering = function::Lowering::new(&builder, module, id, function, source)?;
    lowering.run()?;
    let mut draft = std::mem::take(&mut *builder.draft());
    if let Some(fault) = draft.fault.take() {
        return Err(fault);
    }
    draft.legal.settings = settings.clone();
    draft.legal.needs_frame_pointer &= !settings.is_naked;
    let has_frame_pointer = draft.legal.needs_frame_pointer || settings.frame_pointer != FramePointer::None;
    if draft.names_frame_pointer && has_frame_pointer {
        return Err(shape::unsupported("inline assembly that uses the frame pointer of a function that has one"));
    }
    if u64::from(draft.legal.outgoing_bytes) > instruction::MAX_FRAME_BYTES {
        return Err(instruction::frame_too_large());
    }
    let renumbered = edges::finish(&mut draft, builder.word);
    let mut legal = draft.legal;
    if target.vectors.is_some() {
        vector::remove_unused(&mut legal.body);
    }
    stores::join(&mut legal.body, builder.word);
    if lowering.dispatch.is_some() {
        demote::restore_dominance(&mut legal.body, builder.word);
    }
    let resumptions: Vec<_> = lowering.resumptions.iter().filter_map(|&block| renumbered[block]).collect();
    if !resumptions.is_empty() {
        demote::survive_second_returns(&mut legal.body, &resumptions, builder.word);
    }
    check::withheld_registers(&legal, target)?;
    debug_assert_eq!(check::violation(&legal, target), None);
    Ok(legal)
}
