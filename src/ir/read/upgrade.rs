//! Brings what LLVM has retired up to date: constant expressions become instructions, and intrinsics get the
//! parameters that they have now.

use crate::ir::{
    Attribute, Attributes, Block, Body, Constant, ConstantExpr, FunctionType, GlobalId, GlobalKind, Inst, Module, Op,
    Opcode, Type, Value,
};
use crate::support::arena::{Arena, Map};

impl ConstantExpr {
    pub(super) fn is_retired(&self) -> bool {
        use Op::*;
        !matches!(
            self.opcode,
            Opcode::Gep(_)
                | Opcode::AddrSpaceCast
                | Opcode::Op(Add | Sub | Xor | Trunc | PtrToInt | IntToPtr | BitCast)
                | Opcode::Op(ExtractElement | InsertElement | ShuffleVector)
        )
    }
}

fn holds_retired(constant: &Constant) -> bool {
    match constant {
        Constant::Expr(expr) => expr.is_retired() || expr.args.iter().any(|arg| holds_retired(&arg.1)),
        Constant::Aggregate(members) => members.iter().any(holds_retired),
        _ => false,
    }
}

/// `positions` lists every instruction with its place in the text. A new one gets its user's.
pub(super) fn expand_retired_expressions(body: &mut Body, positions: &mut Vec<(Value, usize)>) {
    let mut before = Map::<Value, Vec<Value>>::default();
    // A phi must get one value for all edges from a block.
    let mut on_edge = Map::<(Block, Value), Value>::default();
    let retired: Arena<Value, bool> =
        body.values.keys().map(|value| body.as_constant(value).is_some_and(holds_retired)).collect();
    for (user, position) in positions.clone() {
        let inst = body.inst(user).clone();
        for (index, &arg) in inst.args.iter().enumerate().filter(|(_, arg)| retired[**arg]) {
            let (ty, constant) = (body.ty(arg).clone(), body.as_constant(arg).cloned().unwrap_or(Constant::Poison));
            let from = (inst.opcode == Opcode::Phi).then(|| inst.blocks[index]);
            let anchor = from.map_or(user, |from| body.terminator(from));
            let mut made = Vec::new();
            let value = match (from, &inst.opcode) {
                (Some(from), _) => {
                    *on_edge.entry((from, arg)).or_insert_with(|| expand(body, &ty, &constant, &mut made))
                }
                (_, Opcode::Debug(_)) => body.constant(ty, Constant::Poison),
                _ => expand(body, &ty, &constant, &mut made),
            };
            body.inst_mut(user).args[index] = value;
            positions.extend(made.iter().map(|&value| (value, position)));
            before.entry(anchor).or_default().extend(made);
        }
    }
    for block in body.blocks.values_mut() {
        let insts = block.insts.iter().flat_map(|inst| before.remove(inst).into_iter().flatten().chain([*inst]));
        block.insts = insts.collect();
    }
}

fn expand(body: &mut Body, ty: &Type, constant: &Constant, made: &mut Vec<Value>) -> Value {
    match constant {
        Constant::Expr(expr) if holds_retired(constant) => {
            let args: Vec<_> = expr.args.iter().map(|(ty, arg)| expand(body, ty, arg, made)).collect();
            made.push(body.create(ty.clone(), Inst::new(expr.opcode.clone(), args).with_flags(expr.flags)));
            made[made.len() - 1]
        }
        Constant::Aggregate(members) if holds_retired(constant) => {
            let start = body.constant(ty.clone(), Constant::Poison);
            members.iter().zip(0u32..).fold(start, |whole, (member, index)| {
                let member_type = ty.member(index.into()).expect("the reader has checked the members");
                let member = expand(body, member_type, member, made);
                let inst = if matches!(ty, Type::Vector(_)) {
                    let lane = body.constant(Type::Int(32), Constant::Bits(index.into()));
                    Inst::new(Opcode::Op(Op::InsertElement), [whole, member, lane])
                } else {
                    Inst::new(Opcode::InsertValue([index].into()), [whole, member])
                };
                made.push(body.create(ty.clone(), inst));
                made[made.len() - 1]
            })
        }
        _ => body.constant(ty.clone(), constant.clone()),
    }
}

/// How the parameters of an intrinsic have changed.
#[derive(Clone, Copy)]
enum Change {
    /// So many have come at the end, each of this width and with this value.
    Added { count: usize, bits: u32, value: u128 },
    /// The fourth was the alignment of the pointers.
    Alignment,
}

impl Change {
    fn of(name: &str, params: usize) -> Option<Self> {
        match (name, params) {
            ("ctlz" | "cttz", 1) => Some(Self::Added { count: 1, bits: 1, value: 0 }),
            ("objectsize", 2 | 3) => Some(Self::Added { count: 4 - params, bits: 1, value: 0 }),
            ("prefetch", 3) => Some(Self::Added { count: 1, bits: 32, value: 1 }),
            ("memcpy" | "memmove" | "memset", 5) => Some(Self::Alignment),
            _ => None,
        }
    }

    fn apply(self, signature: &mut FunctionType, attributes: &mut Vec<Attributes>) {
        match self {
            Self::Added { count, bits, .. } => signature.params.extend(std::iter::repeat_n(Type::Int(bits), count)),
            Self::Alignment => drop((signature.params.remove(3), attributes.remove(3))),
        }
        attributes.resize(signature.params.len(), Attributes::default());
    }
}

pub(super) fn update_intrinsics(module: &mut Module) {
    let change = |(id, global): (GlobalId, &crate::ir::Global)| {
        let signature = global.as_function().map(|function| &function.signature).filter(|it| !it.variadic)?;
        Some((id, (Change::of(global.intrinsic()?, signature.params.len())?, signature.clone())))
    };
    let changes: Map<GlobalId, (Change, FunctionType)> = module.globals.iter().filter_map(change).collect();
    for id in module.globals.keys().filter(|_| !changes.is_empty()) {
        let GlobalKind::Function(function) = &mut module.globals[id].kind else { continue };
        if let Some((change, _)) = changes.get(&id) {
            change.apply(&mut function.signature, &mut function.param_attributes);
        }
        if let Some(body) = &mut function.body {
            body.values.keys().for_each(|value| _ = update_call(body, value, &changes));
        }
    }
}

fn update_call(body: &mut Body, value: Value, changes: &Map<GlobalId, (Change, FunctionType)>) -> Option<()> {
    let inst = body.as_inst(value)?;
    let Constant::Global(callee) = body.as_constant(*inst.args.first()?)? else { return None };
    let (change, signature) = changes.get(callee)?;
    let mut inst = inst.clone();
    let Opcode::Call(site) = &mut inst.opcode else { return None };
    (site.signature == *signature).then(|| change.apply(&mut site.signature, &mut site.arg_attributes))?;
    match *change {
        Change::Added { count, bits, value } => {
            let added = body.constant(Type::Int(bits), Constant::Bits(value));
            inst.args.insert_many(1 + signature.params.len(), std::iter::repeat_n(added, count));
        }
        Change::Alignment => {
            if let Some(&Constant::Bits(align)) = body.as_constant(inst.args.remove(4))
                && align.is_power_of_two()
            {
                let pointers =
                    site.arg_attributes.iter_mut().zip(&signature.params).filter(|it| matches!(it.1, Type::Ptr(_)));
                pointers.for_each(|(attributes, _)| attributes.0.push(Attribute::Align(align as u64)));
            }
        }
    }
    *body.inst_mut(value) = inst;
    Some(())
}
