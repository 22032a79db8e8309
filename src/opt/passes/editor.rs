//! One walk over a body, in which a pass may replace each instruction by new ones or by an older value.

use smallvec::SmallVec;

use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Constant, Flags, Inst, Op, Opcode, Type, Value};
use crate::opt::context::{Context, constant_lanes, constant_of};
use crate::opt::substitution::{Substitution, dominator_order};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::{Lanes, Scalar, Ty, fold_lanes, mask, meets_denormal, signed};
use crate::support::arena::Key;

pub(super) struct Editor<'a> {
    pub context: Context<'a>,
    pub body: &'a mut Body,
    pub cfg: &'a Cfg,
    pub block: Block,
    current: Value,
    /// The instructions of the current block so far.
    written: Vec<Value>,
    substitution: Substitution,
    /// For each value that has been passed: its facts, and the block that defines it.
    passed: Vec<Option<(Facts, Block)>>,
    /// An estimate, for judging what pays. Nothing is sound only because of it.
    uses: Vec<u32>,
    has_changed: bool,
}

/// Visits each instruction after its operands, phis' aside. One for which `visit` gives a value is removed, and that
/// value takes its place. Returns whether the body changed.
pub(super) fn sweep(
    context: Context<'_>,
    body: &mut Body,
    cfg: &Cfg,
    mut visit: impl FnMut(&mut Editor<'_>, Value) -> Option<Value>,
) -> bool {
    let mut uses = vec![0; body.values.len()];
    let users = body.blocks.values().flat_map(|block| &block.insts).map(|&value| body.inst(value));
    for user in users.filter(|user| !matches!(user.opcode, Opcode::Debug(_))) {
        user.args.iter().for_each(|arg| uses[arg.index()] += 1);
    }
    let mut editor = Editor {
        context,
        block: body.entry(),
        passed: vec![None; body.values.len()],
        body,
        cfg,
        current: Value::default(),
        written: Vec::new(),
        substitution: Substitution::default(),
        uses,
        has_changed: false,
    };
    editor.body.params.clone().into_iter().for_each(|param| editor.pass(param));
    for block in dominator_order(cfg) {
        editor.block = block;
        for index in 0..editor.body.blocks[block].insts.len() {
            editor.step(editor.body.blocks[block].insts[index], &mut visit);
        }
        let Editor { body, written, has_changed, .. } = &mut editor;
        if *has_changed {
            written.sort_by_key(|&value| body.inst(value).opcode != Opcode::Phi);
            body.blocks[block].insts.clone_from(written);
        }
        written.clear();
    }
    editor.substitution.finish(editor.body);
    editor.has_changed
}

impl Editor<'_> {
    fn step(&mut self, value: Value, visit: &mut impl FnMut(&mut Self, Value) -> Option<Value>) {
        self.current = value;
        self.substitution.update(self.body, value);
        // Passes look for a constant on the right.
        if let Inst { opcode: Opcode::Op(op), args, .. } = self.body.inst(value)
            && op.commutes()
            && self.body.as_constant(args[0]).is_some()
            && self.body.as_constant(args[1]).is_none()
        {
            self.body.inst_mut(value).args.swap(0, 1);
        }
        let is_debug = matches!(self.body.inst(value).opcode, Opcode::Debug(_));
        let Some(new) = (!is_debug).then(|| visit(self, value)).flatten() else {
            self.written.push(value);
            return self.pass(value);
        };
        self.has_changed = true;
        if self.written.last() == Some(&new) && new > value && self.body.values[new].name.is_none() {
            self.body.values[new].name = self.body.values[value].name.take();
        }
        for index in 0..self.body.inst(value).args.len() {
            let uses = self.uses_mut(self.body.inst(value).args[index]);
            *uses = uses.saturating_sub(1);
        }
        *self.uses_mut(new) += self.uses[value.index()];
        self.substitution.replace(value, new);
    }

    fn uses_mut(&mut self, value: Value) -> &mut u32 {
        self.uses.resize(self.body.values.len(), 0);
        &mut self.uses[value.index()]
    }

    fn pass(&mut self, value: Value) {
        if Ty::of(self.body.ty(value)).scalar != Scalar::Opaque {
            self.passed.resize(self.body.values.len(), None);
            self.passed[value.index()] = Some((self.derive_facts(value, |arg| self.facts(arg)), self.block));
        }
    }

    /// The facts of a value, from those of its operands.
    pub fn derive_facts(&self, value: Value, of: impl Fn(Value) -> Facts) -> Facts {
        let (body, ty) = (&*self.body, Ty::of(self.body.ty(value)));
        if let Some(Operation { op, flags, args, is_unique }) = self.context.operation(body, value) {
            let args: SmallVec<[Facts; 3]> = args.iter().map(|&arg| of(arg)).collect();
            let mut facts = Facts::of_op(op, flags, ty, &args.iter().collect::<SmallVec<[_; 3]>>());
            facts.never_poison &= !is_unique;
            return facts;
        }
        let mut facts = self.context.promised_facts(body, value);
        match body.as_inst(value) {
            Some(Inst { opcode: Opcode::Phi, args, .. }) => {
                // What comes round a loop has not been passed, so only its promises count.
                let incoming = args.iter().filter(|&&arg| arg != value).map(|&arg| self.facts(arg));
                let is_exact = body.inst(value).flags.is_empty();
                facts = incoming.reduce(|a, b| a.either(&b)).filter(|_| is_exact).unwrap_or(facts);
            }
            Some(Inst { opcode: Opcode::Gep(_), flags, args, .. })
                if flags.contains(Flags::INBOUNDS)
                    && of(args[0]).unsigned_range().0 > 0
                    && self.context.null_is_invalid(body.ty(value)) =>
            {
                facts.restrict(1, facts.all());
            }
            _ => {}
        }
        facts
    }

    pub fn facts(&self, value: Value) -> Facts {
        match self.passed.get(value.index()) {
            Some(Some((facts, _))) => *facts,
            _ => self.context.promised_facts(self.body, value),
        }
    }

    /// Sets the facts of a value that has been passed.
    pub fn set_facts(&mut self, value: Value, facts: Facts) {
        if let Some(Some(entry)) = self.passed.get_mut(value.index()) {
            entry.0 = facts;
        }
    }

    /// Whether a value is known on entry to the current block.
    pub fn is_known_before_block(&self, value: Value) -> bool {
        let home = self.passed.get(value.index()).and_then(|entry| Some(entry.as_ref()?.1));
        self.body.as_inst(value).is_none()
            || home.is_some_and(|home| home != self.block && self.cfg.dominates(home, self.block))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses.get(value.index()).is_none_or(|&uses| uses <= 1)
    }

    /// An instruction whose operands are up to date, even if it has not been passed.
    pub fn inst(&self, value: Value) -> Option<Inst> {
        let mut inst = self.body.as_inst(value)?.clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.substitution.get(*arg));
        Some(inst)
    }

    /// A value as an operation that has nothing attached which could make poison.
    pub fn operation(&self, value: Value) -> Option<Operation> {
        self.context.operation(self.body, value).filter(|operation| !operation.is_unique)
    }

    /// The operands of a value that is this operation.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let (found, _, args) = self.context.module.as_op(self.body, self.body.as_inst(value)?)?;
        args.try_into().ok().filter(|_| found == op)
    }

    /// The number in every lane of a constant.
    pub fn number(&self, value: Value) -> Option<u128> {
        let lanes = constant_lanes(self.body, value)?;
        lanes[0].filter(|_| lanes.iter().all(|lane| *lane == lanes[0]))
    }

    pub fn signed_number(&self, value: Value) -> Option<i128> {
        self.number(value).map(|bits| signed(bits, self.ty(value).bits()))
    }

    pub fn ty(&self, value: Value) -> Ty {
        Ty::of(self.body.ty(value))
    }

    /// The constant with these bits in every lane.
    pub fn constant(&mut self, ty: Ty, bits: u128) -> Value {
        constant_of(self.body, &ty.to_type(), &[Some(bits & mask(ty.bits()))])
    }

    /// A constant of the same type as `value`.
    pub fn constant_like(&mut self, value: Value, constant: Constant) -> Value {
        self.body.constant(self.body.ty(value).clone(), constant)
    }

    /// The constant that an operation on these values gives.
    pub fn fold(&mut self, op: Op, flags: Flags, ty: Ty, args: &[Value]) -> Option<Value> {
        let lanes: SmallVec<[Option<Lanes>; 3]> = args.iter().map(|&arg| constant_lanes(self.body, arg)).collect();
        let operand = self.ty(args[usize::from(op == Op::Select)]);
        let is_typed = ty.scalar != Scalar::Opaque && operand.scalar != Scalar::Opaque;
        let folded = is_typed.then(|| fold_lanes(op, flags, ty, operand, &lanes))??;
        let Context { module, function } = self.context;
        if meets_denormal(op, (operand, &lanes), (ty, &folded)) && module.flushes_denormals(function) {
            return None;
        }
        Some(constant_of(self.body, &ty.to_type(), &folded))
    }

    /// Puts an instruction before the current one, at its source location.
    pub fn emit(&mut self, ty: Type, mut inst: Inst) -> Value {
        if inst.metadata.is_empty() {
            inst.metadata = self.body.inst(self.current).metadata.location();
        }
        inst.args.iter().for_each(|&arg| *self.uses_mut(arg) += 1);
        let value = self.body.create(ty, inst);
        self.written.push(value);
        self.pass(value);
        self.has_changed = true;
        value
    }

    pub fn emit_op(&mut self, op: Op, flags: Flags, ty: Ty, args: &[Value]) -> Value {
        self.fold(op, flags, ty, args).unwrap_or_else(|| {
            self.emit(ty.to_type(), Inst::new(Opcode::Op(op), args.iter().copied()).with_flags(flags))
        })
    }

    /// The current instruction, to be changed in place.
    pub fn change(&mut self) -> &mut Inst {
        self.has_changed = true;
        self.body.inst_mut(self.current)
    }
}
