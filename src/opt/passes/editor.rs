//! One walk over a body, in which a pass may replace each instruction by new ones or by an older value.

use smallvec::SmallVec;

use crate::ir::cfg::Cfg;
use crate::ir::{Body, Inst, Op, Opcode, Value};
use crate::opt::context::{Context, Operation, constant_lanes, constant_of};
use crate::opt::substitution::{Substitution, dominator_order};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{Scalar, Ty, mask, signed};
use crate::support::arena::Key;

pub(super) struct Editor<'a> {
    context: Context<'a>,
    pub body: &'a mut Body,
    current: Value,
    /// The instructions of the current block so far.
    written: Vec<Value>,
    substitution: Substitution,
    /// The facts of each value that has been passed.
    passed: Vec<Option<Facts>>,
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
        passed: vec![None; body.values.len()],
        body,
        current: Value::default(),
        written: Vec::new(),
        substitution: Substitution::default(),
        uses,
        has_changed: false,
    };
    editor.body.params.clone().into_iter().for_each(|param| editor.pass(param));
    for block in dominator_order(cfg) {
        for index in 0..editor.body.blocks[block].insts.len() {
            editor.step(editor.body.blocks[block].insts[index], &mut visit);
        }
        let Editor { body, written, has_changed, .. } = &mut editor;
        if *has_changed {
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
            self.passed[value.index()] = Some(self.derive_facts(value));
        }
    }

    /// The facts of a value, from those of its operands.
    fn derive_facts(&self, value: Value) -> Facts {
        if let Some(Operation { op, flags, args, .. }) = self.context.operation(self.body, value) {
            let args: SmallVec<[Facts; 3]> = args.iter().map(|&arg| self.facts(arg)).collect();
            return Facts::of_op(op, flags, self.ty(value), &args.iter().collect::<SmallVec<[_; 3]>>());
        }
        // What comes round a loop has not been passed, so only its promises count.
        let phi = self.body.as_inst(value).filter(|inst| inst.opcode == Opcode::Phi && inst.flags.is_empty());
        let incoming =
            phi.into_iter().flat_map(|phi| &phi.args).filter(|&&arg| arg != value).map(|&arg| self.facts(arg));
        incoming.reduce(|a, b| a.either(&b)).unwrap_or_else(|| self.context.promised_facts(self.body, value))
    }

    pub fn facts(&self, value: Value) -> Facts {
        let passed = self.passed.get(value.index()).copied().flatten();
        passed.unwrap_or_else(|| self.context.promised_facts(self.body, value))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses.get(value.index()).is_none_or(|&uses| uses <= 1)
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

    /// Puts an operation before the current instruction, at its source location.
    pub fn emit(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let metadata = self.body.inst(self.current).metadata.location();
        args.iter().for_each(|&arg| *self.uses_mut(arg) += 1);
        let value =
            self.body.create(ty.to_type(), Inst { metadata, ..Inst::new(Opcode::Op(op), args.iter().copied()) });
        self.written.push(value);
        self.pass(value);
        self.has_changed = true;
        value
    }

    /// The current instruction, to be changed in place.
    pub fn change(&mut self) -> &mut Inst {
        self.has_changed = true;
        self.body.inst_mut(self.current)
    }
}
