//! What the stages from selection on know of a function apart from its instructions.

use crate::codegen::attributes::{FramePointer, Objective};
use crate::codegen::induction::{CountedLoop, Induction, Survey};
use crate::codegen::legalize::Legal;
use crate::codegen::mir::{Inst, Origin, SourceLocation};
use crate::ir::cfg::{Cfg, Loops};
use crate::ir::frequency::{Frequencies, frequencies};
use crate::ir::{
    ArgumentArea, Assembly, Block, Body, Constant, Def, Global, GlobalId, MachineCall, Module, Opcode, Reg, TlsModel,
    Value,
};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::BuilderHooks;
use crate::rewrite::node::{Address, Binding, Kind, Node, Ty};
use crate::support::arena::{Arena, Key, Map, Set};
use crate::target::{RegClassId, Target};

pub(crate) struct Context<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub function: GlobalId,
    pub legal: &'a Legal,
    pub has_frame_pointer: bool,
    pub cfg: Cfg,
    pub loops: Loops,
    pub frequencies: Frequencies,
    /// The phis that are add recurrences in the graph. Selection makes a phi for each recurrence that it keeps.
    pub inductions: Map<Value, Induction>,
    pub counted_loops: Vec<CountedLoop>,
    /// The values that a loop's next iteration has to wait for.
    pub carried: Set<Value>,
    /// The registers that this function cannot count on a call to keep.
    pub volatile: Vec<Reg>,
    spare_registers: Arena<Block, i32>,
    /// The argument that a phi has for a predecessor.
    incoming: Map<(Value, Block), Value>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, target: &'a Target, function: GlobalId, legal: &'a Legal) -> Self {
        let cfg = Cfg::new(&legal.body);
        let loops = Loops::new(&cfg);
        let frequencies = frequencies(&legal.body, &cfg, &loops, &legal.weights, &legal.cold);
        let mut incoming = Map::default();
        for phi in cfg.order.iter().flat_map(|&block| legal.body.phis(block)) {
            let inst = legal.body.inst(phi);
            incoming.extend(inst.blocks.iter().zip(&inst.args).map(|(&from, &arg)| ((phi, from), arg)));
        }
        let calls = || {
            let insts = legal.body.values.keys().filter_map(|value| legal.body.as_inst(value));
            insts.into_iter().any(|inst| matches!(&inst.opcode, Opcode::MachineCall(call) if call.returns()))
        };
        let has_frame_pointer = match legal.settings.frame_pointer {
            FramePointer::None => legal.needs_frame_pointer,
            FramePointer::NonLeaf => legal.needs_frame_pointer || calls(),
            FramePointer::All => true,
        };
        let mut homes = Arena::filled(None, legal.body.values.len());
        for (block, data) in legal.body.blocks.iter() {
            data.insts.iter().for_each(|&value| homes[value] = Some(block));
        }
        let survey = Survey { body: &legal.body, cfg: &cfg, loops: &loops, homes: &homes };
        let inductions = survey.inductions();
        let counted_loops = survey.counted_loops(&inductions);
        let carried = survey.carried(|phi| inductions.contains_key(&phi));
        let integers = target.reg_class_for(Ty::scalar(target.word()));
        let registers = integers.map(|it| target.allocatable(it, has_frame_pointer)).unwrap_or_default();
        let callee_saved = registers.iter().filter(|it| target.stack.callee_saved.contains(it)).count();
        let spare_registers = survey.spare_registers(&frequencies, [registers.len(), callee_saved]);
        Self {
            module,
            target,
            function,
            legal,
            has_frame_pointer,
            cfg,
            loops,
            frequencies,
            inductions,
            counted_loops,
            carried,
            volatile: volatile(target, &legal.body),
            spare_registers,
            incoming,
        }
    }

    /// The phis of a basic block that stay phis whatever is selected.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.legal.body.phis(block).filter(|phi| !self.inductions.contains_key(phi))
    }

    /// About how many integer registers the input leaves free in the innermost loop around `block`.
    pub fn spare_registers(&self, block: Block) -> Option<i32> {
        Some(self.spare_registers[self.loops.innermost[block]?])
    }

    pub fn wants_speed(&self) -> bool {
        self.legal.settings.objective == Objective::Speed
    }

    pub fn incoming(&self, phi: Value, from: Block) -> Value {
        self.incoming[&(phi, from)]
    }

    /// The registers that may hold this function's values, the best first.
    pub fn allocatable(&self, reg_class: RegClassId) -> Vec<Reg> {
        self.target.allocatable(reg_class, self.has_frame_pointer || self.legal.settings.reserves_frame_pointer)
    }

    /// The call or the inline assembly that an instruction carries out.
    pub fn call(&self, inst: &Inst) -> Option<&'a MachineCall> {
        if let Opcode::MachineCall(call) = &self.legal.body.inst(inst.call?).opcode { Some(call) } else { None }
    }

    pub fn assembly(&self, inst: &Inst) -> Option<&'a Assembly> {
        self.call(inst)?.assembly.as_ref()
    }

    pub fn source(&self, (block, index): Origin) -> SourceLocation {
        self.legal.sources.get(self.legal.body.blocks[block].insts[index as usize].index()).copied().flatten()
    }

    /// The location of one instruction that stands for two. If they are on different lines, it has none.
    pub fn merged_source(&self, kept: SourceLocation, dropped: SourceLocation) -> SourceLocation {
        let line = |location: SourceLocation| {
            let node = &self.module.metadata[location?];
            Some(["line", "scope", "inlinedAt"].map(|name| node.get(name)))
        };
        kept.filter(|_| line(kept) == line(dropped))
    }

    pub fn frequency(&self, block: Block) -> f32 {
        self.frequencies.blocks[block]
    }

    /// Whether what is known from `earliest` on is known before the innermost loop around `block`.
    pub fn is_invariant(&self, earliest: Block, block: Block) -> bool {
        self.loops.innermost[block].is_some_and(|header| !self.cfg.dominates(header, earliest))
    }

    /// The block before the innermost loop around `block`.
    pub fn before_loop(&self, block: Block) -> Option<Block> {
        self.cfg.immediate_dominator(self.loops.innermost[block]?)
    }

    /// Where work for `block` runs least often, if it may leave every loop that starts below `earliest`.
    pub fn hoisted(&self, block: Block, earliest: Block) -> Block {
        let outside = std::iter::successors(self.before_loop(block), |&inner| self.before_loop(inner));
        let legal = outside.take_while(|&outer| self.cfg.dominates(earliest, outer));
        legal.fold(block, |best, outer| if self.frequency(outer) < self.frequency(best) { outer } else { best })
    }

    fn binding(&self, global: &Global) -> Binding {
        match global.thread_local {
            Some(TlsModel::InitialExec | TlsModel::LocalExec) => Binding::StaticTls,
            Some(_) => Binding::DynamicTls,
            None if global.is_near() => Binding::Local,
            None => Binding::Preemptible,
        }
    }
}

/// Where a call keeps only part of a register, a wider value would not survive in it. Rules may widen any vector.
fn volatile(target: &Target, body: &Body) -> Vec<Reg> {
    let mut registers = target.volatile.clone();
    if let Some(kept) = target.stack.callee_saved_bytes {
        let types = body.values.values().map(|value| Ty::of(&value.ty));
        let wide = types.filter(|ty| ty.is_vector() || ty.total_bits() > 8 * kept);
        let classes: Set<RegClassId> = wide.filter_map(|ty| target.reg_class_for(ty)).collect();
        let is_cut = |register: &&Reg| classes.contains(&target.registers[**register].reg_class);
        registers.extend(target.stack.callee_saved.iter().filter(is_cut));
    }
    registers
}

impl BuilderHooks for Context<'_> {
    fn node(&self, body: &Body, value: Value) -> Option<Node> {
        let data = &body.values[value];
        let address = match &data.def {
            Def::Constant(Constant::Undef) => return Some(Node::constant(Ty::of(&data.ty), 0)),
            &Def::Constant(Constant::Global(id)) => Address::Symbol(value, self.binding(&self.module.globals[id])),
            Def::Constant(Constant::Symbol(_)) => Address::Symbol(value, Binding::Preemptible),
            Def::Constant(Constant::BlockAddress(..)) => Address::Symbol(value, Binding::Local),
            Def::Inst(inst) => match inst.opcode {
                Opcode::Alloca { .. } => Address::Slot(value),
                // Where the stack pointer moves, it is read in its place in the skeleton.
                Opcode::ArgumentArea(ArgumentArea::Outgoing) if self.legal.needs_frame_pointer => return None,
                Opcode::ArgumentArea(area) => Address::Arguments(area),
                _ => return None,
            },
            _ => return None,
        };
        Some(Node::new(Kind::Address(address), Ty::of(&data.ty)))
    }

    fn describe(&self, body: &Body, value: Value, facts: &mut Facts) {
        if let Some(&Constant::Global(id)) = body.as_constant(value) {
            facts.zeros |= u128::from(self.module.globals[id].align.unwrap_or(1) - 1);
        }
        self.legal.promises.get(&value).into_iter().for_each(|promised| _ = facts.learn(promised));
        // A register holds one value, however often it is read.
        facts.never_undef = true;
    }
}
