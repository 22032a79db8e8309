//! Presents scheduled code to regalloc2.

use regalloc2::{InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, VReg};

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, Inst, InstId};
use crate::ir::Reg;
use crate::support::arena::Key;
use crate::support::diagnostic::{Error, Result};
use crate::target::{RegClassId, Target};

const CLASSES: [regalloc2::RegClass; 3] =
    [regalloc2::RegClass::Int, regalloc2::RegClass::Float, regalloc2::RegClass::Vector];

fn physical(target: &Target, register: Reg) -> PReg {
    let reg_class = target.registers[register].reg_class;
    PReg::new(register.index() - target.reg_classes[reg_class].registers[0].index(), CLASSES[reg_class.index()])
}

pub(super) fn register_of(target: &Target, preg: PReg) -> Reg {
    target.reg_classes[RegClassId::new(preg.class() as usize)].registers[preg.hw_enc()]
}

#[derive(Default)]
struct Block {
    insts: (usize, usize),
    successors: Vec<regalloc2::Block>,
    predecessors: Vec<regalloc2::Block>,
    params: Vec<VReg>,
    args: Vec<VReg>,
    is_cold: bool,
}

/// Its blocks are in reverse postorder.
pub(super) struct Presented {
    pub machine: MachineEnv,
    pub insts: Vec<InstId>,
    /// The size of regalloc2's unit of spill space.
    pub slot_bytes: u32,
    slots_for_class: [usize; 3],
    blocks: Vec<Block>,
    /// For each instruction: where its operands end, what it clobbers, and whether it branches or leaves.
    details: Vec<(usize, PRegSet, Option<bool>)>,
    operands: Vec<Operand>,
    vregs: usize,
}

impl Presented {
    pub fn new(context: &Context<'_>, code: &Function) -> Result<Self> {
        let (target, cfg) = (context.target, &context.cfg);
        let bytes = code.slot_bytes(target);
        let slot_bytes = bytes.values().copied().min().unwrap_or(1);
        let mut function = Self {
            machine: machine(context),
            insts: Vec::new(),
            slot_bytes,
            slots_for_class: std::array::from_fn(|class| {
                bytes.values().nth(class).map_or(1, |bytes| (bytes / slot_bytes) as usize)
            }),
            blocks: Vec::new(),
            details: Vec::new(),
            operands: Vec::new(),
            vregs: code.insts.len(),
        };
        // Temporaries are numbered after the instructions.
        if code.insts.len() > VReg::MAX / 2 {
            return Err(Error::new(format!("it has more than {} instructions", VReg::MAX / 2)));
        }
        let allocatable = target.reg_classes.keys().flat_map(|reg_class| context.allocatable(reg_class));
        let volatile = allocatable.filter(|it| context.volatile.contains(it)).map(|it| physical(target, it)).collect();
        let numbered =
            |blocks: &[_]| blocks.iter().map(|&block| regalloc2::Block::new(cfg.rank(block) as usize)).collect();
        for &block in &cfg.order {
            let start = function.insts.len();
            let call = cfg.predecessors[block].first().map(|&from| code.terminator(from));
            code.blocks[block].insts.iter().for_each(|&id| function.add(target, code, id, volatile, call));
            function.details.last_mut().expect("a block has a terminator").2 = Some(cfg.successors[block].is_empty());
            let terminator = &code.insts[function.insts[function.insts.len() - 1]];
            let args = terminator.operands().filter(|_| terminator.action == Action::Jump);
            function.blocks.push(Block {
                insts: (start, function.insts.len()),
                successors: numbered(&cfg.successors[block]),
                predecessors: numbered(&cfg.predecessors[block]),
                params: code.blocks[block].phis.iter().map(|&phi| virtual_register(code, phi)).collect(),
                args: args.map(|arg| virtual_register(code, arg)).collect(),
                is_cold: context.frequency(block) < 0.01,
            });
        }
        Ok(function)
    }

    /// An entry reads what the `call` before its basic block left, so that no move on the edge loses that.
    fn add(&mut self, target: &Target, code: &Function, id: InstId, volatile: PRegSet, call: Option<&Inst>) {
        let (inst, start) = (&code.insts[id], self.operands.len());
        let instruction = inst.described(target);
        let mut tied = None;
        for &(result, register) in
            call.filter(|_| inst.action == Action::Entry).iter().flat_map(|call| &call.extra_results)
        {
            if inst.extra_results.iter().any(|own| own.1 == register) {
                self.operands.push(Operand::reg_fixed_use(virtual_register(code, result), physical(target, register)));
            }
        }
        for (field, arg) in inst.args.iter().enumerate().filter(|_| inst.action != Action::Jump) {
            let is_tied = instruction.is_some_and(|instruction| instruction.tied == Some(field));
            let is_late = !is_tied && instruction.is_some_and(|instruction| instruction.is_early);
            tied = tied.or(is_tied.then_some(self.operands.len() - start));
            self.operands.push(match *arg {
                Arg::Fixed(value, register) => {
                    Operand::reg_fixed_use(virtual_register(code, value), physical(target, register))
                }
                Arg::Value(value) if is_late => Operand::reg_use_at_end(virtual_register(code, value)),
                Arg::Value(value) => Operand::reg_use(virtual_register(code, value)),
                _ => continue,
            });
        }
        let mut clobbers = PRegSet::empty();
        if let Some(instruction) = instruction {
            clobbers = instruction.clobbers.iter().map(|&register| physical(target, register)).collect();
            clobbers.union_from(if instruction.calls { volatile } else { PRegSet::empty() });
        }
        let mut fixed = |register| {
            clobbers.remove(physical(target, register));
            OperandConstraint::FixedReg(physical(target, register))
        };
        let define = |value, constraint| {
            Operand::new(virtual_register(code, value), constraint, OperandKind::Def, OperandPos::Late)
        };
        if inst.reg_class.is_some() {
            let constraint = instruction.and_then(|instruction| instruction.fixed_out).map(&mut fixed);
            self.operands
                .push(define(id, constraint.or(tied.map(OperandConstraint::Reuse)).unwrap_or(OperandConstraint::Reg)));
        }
        self.operands.extend(inst.second.map(|second| define(second, OperandConstraint::Reg)));
        for reg_class in instruction.iter().flat_map(|it| &it.temps).skip(inst.second.iter().len()) {
            self.operands.push(Operand::reg_temp(VReg::new(self.vregs, CLASSES[reg_class.index()])));
            self.vregs += 1;
        }
        self.operands.extend(inst.extra_results.iter().map(|&(result, register)| define(result, fixed(register))));
        self.insts.push(id);
        self.details.push((self.operands.len(), clobbers, None));
    }
}

fn virtual_register(code: &Function, value: InstId) -> VReg {
    VReg::new(value.index(), CLASSES[code.insts[value].reg_class.expect("a value in a register has a bank").index()])
}

/// Callee-saved registers come last, since each costs a save and a restore.
fn machine(context: &Context<'_>) -> MachineEnv {
    let (target, stack) = (context.target, &context.target.stack);
    let (mut volatile, mut callee_saved) = ([PRegSet::empty(); 3], [PRegSet::empty(); 3]);
    for reg_class in target.reg_classes.keys() {
        for register in context.allocatable(reg_class) {
            let sets = if stack.callee_saved.contains(&register) { &mut callee_saved } else { &mut volatile };
            sets[reg_class.index()].add(physical(target, register));
        }
    }
    MachineEnv {
        preferred_regs_by_class: volatile,
        non_preferred_regs_by_class: callee_saved,
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

impl regalloc2::Function for Presented {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> regalloc2::Block {
        regalloc2::Block::new(0)
    }

    fn block_insns(&self, block: regalloc2::Block) -> InstRange {
        let (start, end) = self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(start), regalloc2::Inst::new(end))
    }

    fn block_succs(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: regalloc2::Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.details[inst.index()].2 == Some(true)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.details[inst.index()].2 == Some(false)
    }

    fn branch_blockparams(&self, block: regalloc2::Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        let start = inst.index().checked_sub(1).map_or(0, |before| self.details[before].0);
        &self.operands[start..self.details[inst.index()].0]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.details[inst.index()].1
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: regalloc2::RegClass) -> usize {
        self.slots_for_class[class as usize]
    }

    fn is_block_cold(&self, block: regalloc2::Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
