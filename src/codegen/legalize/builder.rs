//! Appends instructions to the legal body. Every method takes `&self`, so that expansions read as expressions.

use std::borrow::Cow;
use std::cell::{RefCell, RefMut};

use smallvec::SmallVec;

use super::scalar::{Kind, Scalar};
use super::{Legal, layout_of};
use crate::codegen::attributes::Settings;
use crate::ir::{
    Block, Constant, DataLayout, Def, Flags, FloatKind, Inst, MetadataId, Module, Op, Opcode, Type, Value, ValueData,
};
use crate::support::arena::{Arena, Map};
use crate::support::diagnostic::Error;
use crate::target::Abi;
use crate::target::Target;

pub(super) struct Builder<'a> {
    pub module: &'a Module,
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub layout: &'a DataLayout,
    /// The width of a pointer, and of each limb of a wider integer.
    pub word: u32,
    /// Whether a register holds an `fp128`. Otherwise it is in limbs, like an `i128`.
    pub has_quads: bool,
    draft: RefCell<Draft>,
}

/// A body whose phis have no arguments yet, and whose critical edges are not split.
#[derive(Default)]
pub(super) struct Draft {
    pub legal: Legal,
    pub block: Block,
    /// The location of the instruction that is being lowered.
    pub source: Option<MetadataId>,
    /// The limbs of every wide integer, each run from its lowest.
    pub limbs: Vec<Value>,
    /// The block whose terminator a block helps to lower. They all pass the same arguments to a successor.
    pub origin: Arena<Block, Block>,
    /// The arguments for the phis of the second block on edges that originate in the first.
    pub edge_args: Map<(Block, Block), Vec<Value>>,
    pub allocas: Vec<Value>,
    /// Stands for `outgoing_bytes`, which only the last call settles.
    pub outgoing: Option<Value>,
    scratch: Option<Value>,
    /// For each position of an operand in memory, the slot that all statements of assembly use for it.
    staging: Map<usize, Value>,
    /// The slots that hold the `x86_fp80`s with these limbs.
    pub homes: Map<SmallVec<[Value; 4]>, Value>,
    /// For a limb that was loaded in pieces, each of those by its offset. Storing it takes them as they are.
    pub pieces: Map<Value, SmallVec<[(u64, Value); 4]>>,
    /// For a scalar that was taken out of a legal vector, that vector and the lane.
    pub extracted: Map<Value, (Value, u8)>,
    /// Inline assembly uses the register that is the frame pointer, if there is one.
    pub names_frame_pointer: bool,
    /// The first builtin that the description got wrong.
    pub fault: Option<Error>,
}

/// The size of the slot that [`Builder::scratch`] gives.
const SCRATCH_BYTES: u64 = 16;

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module, settings: &'a Settings, target: &'a Target) -> Self {
        let layout = layout_of(module, target);
        let word = layout.pointer_bits(0);
        let has_quads = target.selects(Op::Load, &Type::Float(FloatKind::Fp128), Some(&Type::Int(word)));
        let builder = Self { module, settings, target, layout, word, has_quads, draft: RefCell::default() };
        builder.new_block();
        builder
    }

    pub fn draft(&self) -> RefMut<'_, Draft> {
        self.draft.borrow_mut()
    }

    pub fn address(&self) -> Kind {
        Kind::Int(self.word)
    }

    pub fn word_bytes(&self) -> u64 {
        u64::from(self.word / 8)
    }

    pub fn abi(&self) -> Abi {
        self.target.convention.abi
    }

    pub fn append(&self, ty: Type, inst: Inst) -> Value {
        let draft = &mut *self.draft();
        draft.legal.sources.resize(draft.legal.body.values.len(), None);
        draft.legal.sources.push(draft.source);
        draft.legal.body.append(draft.block, ty, inst)
    }

    /// Appends an instruction whose result is one legal value.
    pub fn define(&self, kind: Kind, inst: Inst) -> Scalar<'_> {
        self.single(kind, self.append(self.part_type(kind), inst))
    }

    /// Appends `op` as it is.
    pub fn emit(&self, op: Op, flags: Flags, kind: Kind, args: &[Scalar]) -> Scalar<'_> {
        self.define(kind, Inst::new(Opcode::Op(op), args.iter().map(|arg| arg.value())).with_flags(flags))
    }

    /// Appends an `op` that has no result.
    pub fn perform(&self, op: Op, flags: Flags, args: &[Scalar]) {
        self.append(Type::Void, Inst::new(Opcode::Op(op), args.iter().map(|arg| arg.value())).with_flags(flags));
    }

    /// Whether the machine has `op` at these kinds, which must then be its own.
    pub fn selects(&self, op: Op, result: Kind, operand: Kind) -> bool {
        self.is_native(result)
            && self.is_native(operand)
            && self.target.selects(op, &self.part_type(result), Some(&self.part_type(operand)))
    }

    pub fn constant(&self, kind: Kind, constant: Constant) -> Scalar<'_> {
        if let (Kind::Float(_), &Constant::Bits(bits), 2..) = (kind, &constant, self.part_count(kind)) {
            return self.int(kind.bits(), bits as i128).relabel(kind);
        }
        let value = self.draft().legal.body.constant(self.part_type(kind), constant);
        self.assemble(kind, std::iter::repeat_n(value, self.part_count(kind)))
    }

    pub fn symbol(&self, name: impl Into<Cow<'static, str>>) -> Scalar<'_> {
        self.constant(self.address(), Constant::Symbol(name.into()))
    }

    /// The address of a new piece of the frame.
    pub fn slot(&self, size: u64, align: u64) -> Scalar<'_> {
        let granted = align.min(self.frame_align());
        let address = self.single(self.address(), self.alloca(size + (align - granted), granted));
        if granted == align { address } else { (address + (align - 1)) & -i128::from(align) }
    }

    fn alloca(&self, size: u64, align: u64) -> Value {
        let one = self.int(self.word, 1).value();
        let opcode = Opcode::Alloca { ty: Type::array(Type::Int(8), size.max(1)), align: Some(align) };
        let mut draft = self.draft();
        let value = draft.legal.body.create(Type::Int(self.word), Inst::new(opcode, [one]));
        draft.allocas.push(value);
        value
    }

    /// A slot of `size` bytes, of which nothing is expected to last beyond the current expansion.
    pub fn scratch(&self, size: u64) -> Scalar<'_> {
        let align = SCRATCH_BYTES.min(self.stack_align());
        if size > SCRATCH_BYTES || align > self.frame_align() {
            return self.slot(size, align);
        }
        let known = self.draft().scratch;
        let value = known.unwrap_or_else(|| self.alloca(SCRATCH_BYTES, align));
        self.draft().scratch = Some(value);
        self.single(self.address(), value)
    }

    /// A slot for an operand of assembly, of which nothing is expected to last beyond the statement.
    pub fn staging(&self, operand: usize, size: u64) -> Scalar<'_> {
        if size > SCRATCH_BYTES || SCRATCH_BYTES.min(self.stack_align()) > self.frame_align() {
            return self.slot(size, SCRATCH_BYTES);
        }
        let known = self.draft().staging.get(&operand).copied();
        let value = known.unwrap_or_else(|| self.alloca(SCRATCH_BYTES, SCRATCH_BYTES.min(self.stack_align())));
        self.draft().staging.insert(operand, value);
        self.single(self.address(), value)
    }

    /// The number of bytes above the stack pointer that calls use for their arguments.
    pub fn outgoing_bytes(&self) -> Scalar<'_> {
        let value = {
            let draft = &mut *self.draft();
            let placeholder = ValueData { ty: Type::Int(self.word), name: None, def: Def::Param };
            *draft.outgoing.get_or_insert_with(|| draft.legal.body.values.push(placeholder))
        };
        self.single(self.address(), value)
    }

    pub fn block(&self) -> Block {
        self.draft().block
    }

    pub fn new_block(&self) -> Block {
        let mut draft = self.draft();
        let block = draft.legal.body.add_block();
        draft.origin.push(block)
    }

    /// A block that takes over part of the current block's terminator.
    pub fn fork(&self) -> Block {
        let block = self.new_block();
        let draft = &mut *self.draft();
        draft.origin[block] = draft.origin[draft.block];
        block
    }

    pub fn enter(&self, block: Block) {
        self.draft().block = block;
    }

    /// Appends phis, whose arguments each predecessor states with [`Self::pass`].
    pub fn phi(&self, kind: Kind) -> Scalar<'_> {
        let parts = (0..self.part_count(kind)).map(|_| self.append(self.part_type(kind), Inst::new(Opcode::Phi, [])));
        self.assemble(kind, parts)
    }

    /// Gives the next phis of `to` their arguments for the edges from the current block and its forks.
    pub fn pass(&self, to: Block, args: &[Scalar]) {
        let values: SmallVec<[Value; 4]> = args.iter().flat_map(|arg| arg.values()).collect();
        let draft = &mut *self.draft();
        draft.edge_args.entry((draft.block, to)).or_default().extend(values);
    }

    pub fn jump(&self, to: Block) {
        self.append(Type::Void, Inst::new(Opcode::Jump, []).with_blocks([to]));
    }

    /// Makes a block that only the current one leads to, with a phi for each of `args`, and enters it.
    pub fn begin_loop<const N: usize>(&self, args: [Scalar; N]) -> (Block, [Scalar<'_>; N]) {
        let header = self.new_block();
        self.pass(header, &args);
        self.jump(header);
        self.enter(header);
        (header, args.map(|arg| self.phi(arg.kind)))
    }

    /// Goes back to `header` while `again` holds, and enters a new block after the loop.
    pub fn end_loop(&self, header: Block, again: Scalar, args: &[Scalar], weights: [f32; 2]) {
        let exit = self.new_block();
        self.pass(header, args);
        self.branch(again, [header, exit], Some(weights));
        self.enter(exit);
    }

    pub fn branch(&self, condition: Scalar, targets: [Block; 2], weights: Option<[f32; 2]>) {
        match condition.defined().known() {
            Some(holds) => self.jump(targets[usize::from(holds == 0)]),
            None if targets[0] == targets[1] => self.jump(targets[0]),
            None => {
                self.append(Type::Void, Inst::new(Opcode::Branch, [condition.value()]).with_blocks(targets));
                self.weigh(weights.map(Vec::from));
            }
        }
    }

    /// Records the branch weights of the current block's successors.
    pub fn weigh(&self, weights: Option<Vec<f32>>) {
        if let Some(weights) = weights.filter(|weights| weights.iter().any(|&weight| weight > 0.0)) {
            let draft = &mut *self.draft();
            draft.legal.weights.insert(draft.block, weights);
        }
    }
}
