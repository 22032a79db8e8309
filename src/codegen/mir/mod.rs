//! The machine IR: one [`Function`] that selection makes, each later stage changes in place, and emission prints.
//!
//! | after | it holds |
//! | --- | --- |
//! | `isel` | instructions in SSA form. A basic block lists only its phis and its skeleton. |
//! | `place` | the other instructions too, as `floating` in their basic blocks |
//! | `schedule` | all of a basic block's instructions in order |
//! | `regalloc` | a place for each operand, and moves in place of phis |
//! | `frame` | the prologue as one instruction; each basic block runs either with the frame or without it |
//! | `layout` | an order of the basic blocks, in which each edge is taken, or falls through |
//! | `expand` | only what can be printed: no move, prologue or stack slot is left |
//! | `relax` | no branch that may be out of range |
//!
//! Edges do not change before `frame`, so up to there the dominators and loops of the [`Context`] describe them.

mod encoding;
mod glue;
mod inst;
mod listing;
mod size;
mod verify;

use std::collections::BTreeMap;

pub(crate) use encoding::Encoding;
pub(crate) use glue::GlueCopy;
pub(crate) use inst::*;
pub(crate) use listing::listing;
pub(crate) use size::{LINE_BYTES, estimated_bytes, most_bytes};
use smallvec::SmallVec;
pub(crate) use verify::verify;

use crate::codegen::context::Context;
use crate::ir::{Block, Opcode, Reg, Value};
use crate::support::arena::{Arena, Set};
use crate::target::{RegClassId, Target};

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    /// Those that no basic block lists may linger, and mean nothing.
    pub insts: Insts,
    /// The entry is the first.
    pub blocks: Arena<Block, BasicBlock>,
    /// The instructions whose glue something reads.
    pub producers: Set<InstId>,
    /// The entries of each jump table, which is known by the jump that reads it.
    pub tables: Vec<(Value, Vec<Block>)>,
    /// The basic block that each `blockaddress` of this function means.
    pub addressed: Vec<(Box<str>, Block)>,
    /// The bytes of the constant vectors that instructions may take from memory.
    pub vectors: Vec<Vec<u8>>,
    pub spill_bytes: u32,
    /// The register and the offset from which [`Location::Spill`] counts.
    pub spill_area: (Reg, i64),
    /// The basic block that sets up the frame. It is in no cycle, and none that can run without it needs a frame.
    pub frame_start: Block,
    /// The basic blocks that are printed, in order.
    pub layout: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BasicBlock {
    pub phis: Vec<InstId>,
    /// The last is the terminator. Before scheduling these are the skeleton, which a position's epoch counts.
    pub insts: Vec<InstId>,
    /// Before scheduling, what runs here beside the skeleton, operands before their users.
    pub floating: Vec<InstId>,
    /// Before scheduling, the [`Action::Entry`] that has to come first.
    pub entry: Option<InstId>,
    pub exit: Exit,
    pub successors: SmallVec<[Edge; 2]>,
    /// How often it runs for each call of the function.
    pub frequency: f32,
    /// The basic block of the legalized function that it comes from.
    pub origin: Block,
    /// Whether the frame is set up when it starts, and when it ends.
    pub has_frame: (bool, bool),
    pub is_aligned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub to: Block,
    pub probability: f32,
}

/// What a basic block's terminator does, and so what its successors mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Exit {
    #[default]
    Unreachable,
    /// A return or a tail call.
    Leave,
    Jump,
    /// To the first successor if it is taken.
    Branch,
    /// Through a jump table.
    Table,
    /// To the address of a basic block.
    Indirect,
    /// A call that returns to the first successor. The second edge is its unwind edge.
    Invoke,
    /// Inline assembly that runs on into the first successor, or jumps to one of the others.
    AsmGoto,
}

impl Function {
    /// The control-flow graph of a legalized function, with no instructions yet.
    pub fn new(context: &Context<'_>) -> Self {
        let (body, mut tables) = (&context.legal.body, Vec::new());
        let block = |block| {
            let terminator = body.terminator(block);
            let exit = match &body.inst(terminator).opcode {
                Opcode::Jump => Exit::Jump,
                Opcode::Branch => Exit::Branch,
                Opcode::JumpTable => {
                    tables.push((terminator, body.successors(block).to_vec()));
                    Exit::Table
                }
                Opcode::IndirectBr => Exit::Indirect,
                Opcode::Unreachable => Exit::Unreachable,
                Opcode::MachineCall(call) if call.landing.is_some() => Exit::Invoke,
                Opcode::MachineCall(call) if !call.tail => Exit::AsmGoto,
                _ => Exit::Leave,
            };
            let edges = context.cfg.successors[block].iter().zip(&context.frequencies.probabilities[block]);
            let successors = edges.map(|(&to, &probability)| Edge { to, probability }).collect();
            BasicBlock { exit, successors, frequency: context.frequency(block), origin: block, ..BasicBlock::default() }
        };
        let blocks = body.blocks.keys().map(block).collect();
        Self { blocks, tables, addressed: context.legal.addressed.clone(), ..Self::default() }
    }

    /// For each register class, the bytes that a register's contents may have: more than its bank's if a vector does.
    pub fn slot_bytes(&self, target: &Target) -> Arena<RegClassId, u32> {
        let mut bytes: Arena<RegClassId, u32> = target.reg_classes.values().map(|reg_class| reg_class.bytes).collect();
        for inst in self.insts.values().take_while(|_| target.vectors.is_some()).filter(|inst| inst.ty.is_vector()) {
            inst.reg_class.into_iter().for_each(|it| bytes[it] = bytes[it].max(inst.ty.total_bits() / 8));
        }
        bytes
    }

    pub fn terminator(&self, block: Block) -> &Inst {
        &self.insts[self.blocks[block].terminator()]
    }

    /// Ends a basic block, which has no terminator, with a jump.
    pub fn jump(&mut self, from: Block, to: Block) {
        let (jump, block) = (self.insts.push(Inst::new(Action::Jump, Pin::Skeleton(from))), &mut self.blocks[from]);
        block.insts.push(jump);
        (block.exit, block.successors) = (Exit::Jump, smallvec::smallvec![Edge { to, probability: 1.0 }]);
    }

    /// Adds a basic block that follows `before` and only jumps.
    pub fn add_jump_block(&mut self, before: Block, to: Block) -> Block {
        let BasicBlock { origin, has_frame: (_, has_frame), .. } = self.blocks[before];
        let block = self.blocks.push(BasicBlock { origin, has_frame: (has_frame, has_frame), ..BasicBlock::default() });
        self.jump(block, to);
        block
    }

    /// Copies of these instructions, for another place.
    pub fn copies(&mut self, insts: &[InstId]) -> Vec<InstId> {
        insts.iter().map(|&id| self.insts.push(self.insts[id].clone())).collect()
    }

    pub fn reachable(&self) -> Arena<Block, bool> {
        let mut is_reached = Arena::filled(false, self.blocks.len());
        let mut pending = vec![Block::default()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.blocks[block].targets());
            }
        }
        is_reached
    }

    /// How often each of the description's instructions occurs, by name.
    pub fn instruction_counts(&self, target: &Target) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::<&str, u64>::new();
        let insts = self.blocks.values().flat_map(|block| &block.insts);
        for instruction in insts.filter_map(|&id| self.insts[id].described(target)) {
            *counts.entry(&instruction.name).or_default() += 1;
        }
        counts.into_iter().map(|(name, count)| (name.into(), count)).collect()
    }
}

impl BasicBlock {
    pub fn terminator(&self) -> InstId {
        *self.insts.last().expect("a basic block ends in a terminator")
    }

    /// All of its instructions but the terminator.
    pub fn body(&self) -> &[InstId] {
        &self.insts[..self.insts.len() - 1]
    }

    pub fn targets(&self) -> impl Iterator<Item = Block> + '_ {
        self.successors.iter().map(|edge| edge.to)
    }

    /// Where it goes, if all that it does is to jump.
    pub fn forwards(&self) -> Option<Block> {
        (self.exit == Exit::Jump && self.insts.len() == 1).then(|| self.successors[0].to)
    }

    /// Which of its edges can fall through to the next basic block.
    pub fn fall_through(&self) -> Option<usize> {
        match self.exit {
            Exit::Jump | Exit::Invoke | Exit::AsmGoto => Some(0),
            Exit::Branch => Some(1),
            Exit::Unreachable | Exit::Leave | Exit::Table | Exit::Indirect => None,
        }
    }

    /// The successors that are entered by an indirect jump, as a landing pad is by the unwinder.
    pub fn indirect_targets(&self) -> impl Iterator<Item = Block> + '_ {
        let direct = match self.exit {
            Exit::Table | Exit::Indirect => 0,
            Exit::Invoke | Exit::AsmGoto => 1,
            _ => self.successors.len(),
        };
        self.targets().skip(direct)
    }
}
