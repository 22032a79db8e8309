//! Encodes a function without loops: all paths at once, each instruction under the condition that it is reached.

use super::calls::Call;
use super::formula::{Reach, Sort, Term};
use super::memory::Memory;
use super::operations::Operand;
use super::run::{Encoded, Lane, Lanes, Run, lane_types, unsupported};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Constant, Flags, Function, Inst, Module, Op, Opcode, Promises, Type, Value};
use crate::support::arena::{Arena, Map};

/// Every use of a value that may be `undef` copies its term, so a formula can grow exponentially.
const MAX_TERMS: usize = 60_000;
const MAX_INSTRUCTIONS: usize = 2_000;
/// The width of a count of calls.
const COUNT_BITS: u32 = 16;

pub(super) struct Encoder<'a> {
    pub run: Run<'a>,
    pub module: &'a Module,
    pub function: &'a Function,
    pub body: &'a Body,
    /// Whether what comes from outside may be `undef`, and not only poison.
    pub with_undef: bool,
    /// Each value, and whether it has been used.
    values: Arena<Value, (Lanes, bool)>,
    /// For each edge, when it is taken.
    edges: Map<(Block, Block), Term>,
    pub memory: Memory,
    pub calls: Vec<Call<'a>>,
    /// How many calls have been made on the way to the instruction at hand.
    pub calls_made: Term,
    /// When the function returns, and what.
    pub returns: Term,
    pub result: Lanes,
}

impl<'a> Encoder<'a> {
    pub fn new(run: Run<'a>, module: &'a Module, function: &'a Function, body: &'a Body, with_undef: bool) -> Self {
        let f = run.f;
        Self {
            run,
            module,
            function,
            body,
            with_undef,
            values: Arena::filled((Lanes::new(), false), body.values.len()),
            edges: Map::default(),
            memory: Memory::default(),
            calls: Vec::new(),
            calls_made: f.number(COUNT_BITS, 0),
            returns: f.bool(false),
            result: Lanes::new(),
        }
    }

    pub fn encode(&mut self, params: Vec<Lanes>) -> Encoded<()> {
        let (f, body, cfg) = (self.run.f, self.body, Cfg::new(self.body));
        if cfg.order.iter().any(|&from| cfg.successors[from].iter().any(|&to| cfg.rank(to) <= cfg.rank(from))) {
            return unsupported("loops");
        }
        if cfg.order.iter().map(|&block| body.blocks[block].insts.len()).sum::<usize>() > MAX_INSTRUCTIONS {
            return unsupported(format!("more than {MAX_INSTRUCTIONS} instructions"));
        }
        for ((&param, lanes), attributes) in body.params.iter().zip(params).zip(&self.function.param_attributes) {
            let ty = body.ty(param);
            self.values[param].0 = self.keep(&Promises::default().with_attributes(attributes, ty), ty, lanes)?;
        }
        self.result = lane_types(&self.function.signature.result)?.into_iter().map(|ty| self.run.poison(ty)).collect();
        for &block in &cfg.order {
            if block != body.entry() {
                self.run.reached = f.any(cfg.predecessors[block].iter().map(|&from| self.edges[&(from, block)]));
            }
            for &value in &body.blocks[block].insts {
                self.values[value].0 = self.instruction(block, body.inst(value), body.ty(value))?;
                if f.len() > MAX_TERMS {
                    return unsupported(format!("a formula of more than {MAX_TERMS} terms"));
                }
            }
        }
        Ok(())
    }

    /// One use of a value.
    pub fn get(&mut self, value: Value) -> Encoded<Lanes> {
        if let Some(constant) = self.body.as_constant(value) {
            return self.constant(self.body.ty(value), constant);
        }
        let (lanes, is_used) = &mut self.values[value];
        Ok(if std::mem::replace(is_used, true) { self.run.again(lanes, Reach::Use) } else { lanes.clone() })
    }

    /// Only loads, stores and address arithmetic may see an `alloca`, since its address is made up.
    pub fn operands(&mut self, values: &[Value]) -> Encoded<Vec<Operand<'a>>> {
        if values.iter().any(|&value| self.local_region(value).is_some()) {
            return unsupported("an `alloca` whose address escapes");
        }
        values.iter().map(|&value| Ok((self.body.ty(value), self.get(value)?))).collect()
    }

    pub fn constant(&mut self, ty: &Type, constant: &Constant) -> Encoded<Lanes> {
        let types = lane_types(ty)?;
        let each = |lane: &dyn Fn(&Type) -> Lane| Ok(types.iter().map(|ty| lane(ty)).collect());
        let run = &self.run;
        match constant {
            Constant::Bits(_) | Constant::Wide(_) | Constant::Zero => {
                each(&|ty| run.defined(run.integer(run.width(ty), constant)))
            }
            Constant::Poison => each(&|ty| run.poison(ty)),
            Constant::Undef => {
                each(&|ty| run.defined(run.choose("undef", Reach::Use, Sort::Bits(run.width(ty)), None)))
            }
            Constant::Bytes(bytes) => Ok(bytes.iter().map(|&byte| run.defined(run.f.number(8, byte))).collect()),
            Constant::Splat(lane) => {
                Ok(types.iter().map(|ty| self.constant(ty, lane)).collect::<Encoded<Vec<_>>>()?.concat())
            }
            Constant::Aggregate(members) => {
                let members = members.iter().zip((0..).map_while(|index| ty.member(index)));
                Ok(members.map(|(member, ty)| self.constant(ty, member)).collect::<Encoded<Vec<_>>>()?.concat())
            }
            Constant::Global(id) => Ok(vec![self.global(*id)?]),
            Constant::Expr(expr) if expr.in_range.is_none() => {
                let args = expr.args.iter().map(|(ty, arg)| Ok((ty, self.constant(ty, arg)?)));
                let args = args.collect::<Encoded<Vec<_>>>()?;
                self.operation(&expr.opcode, expr.flags, args, ty)
            }
            _ => unsupported(format!("the constant {}", self.module.constant_text(ty, constant))),
        }
    }

    /// Holds a value to what attributes or metadata promise of it.
    pub fn keep(&mut self, promises: &Promises, ty: &Type, lanes: Lanes) -> Encoded<Lanes> {
        let kept = lanes.into_iter().zip(lane_types(ty)?).map(|(lane, ty)| self.run.keep(promises, ty, lane));
        let lanes = kept.collect::<Encoded<Lanes>>()?;
        if let (Type::Ptr(_), size @ 1..) = (ty, promises.dereferenceable) {
            let pointer = self.run.settle(lanes[0]);
            self.run.undefined_if(self.run.f.not(self.is_dereferenceable(pointer, size, false)));
        }
        Ok(lanes)
    }

    fn instruction(&mut self, block: Block, inst: &'a Inst, ty: &'a Type) -> Encoded<Lanes> {
        match &inst.opcode {
            Opcode::Debug(_) => Ok(Lanes::new()),
            Opcode::Phi => self.phi(block, inst, ty),
            Opcode::Call(site) => self.call(inst, site, ty),
            Opcode::Alloca { .. } | Opcode::Load(_) | Opcode::Store(_) => self.memory_instruction(inst, ty),
            Opcode::AtomicRmw(..) | Opcode::CmpXchg { .. } | Opcode::Fence(_) | Opcode::VaArg => self.opaque(inst, ty),
            Opcode::Invoke(_) | Opcode::CallBr(_) | Opcode::LandingPad { .. } | Opcode::Resume | Opcode::Other(_) => {
                unsupported(format!("`{}`", inst.opcode.mnemonic()))
            }
            _ if inst.is_terminator() => self.terminator(block, inst).map(|()| Lanes::new()),
            Opcode::Gep(_) => {
                let base = (self.body.ty(inst.args[0]), self.get(inst.args[0])?);
                if matches!(ty, Type::Vector(_)) && self.local_region(inst.args[0]).is_some() {
                    return unsupported("a vector of pointers into an `alloca`");
                }
                let args = [vec![base], self.operands(&inst.args[1..])?].concat();
                self.operation(&inst.opcode, inst.flags, args, ty)
            }
            opcode => {
                let mut args = self.operands(&inst.args)?;
                // LLVM reads `undef` in a mask as poison.
                if *opcode == Opcode::Op(Op::ShuffleVector) {
                    let is_undef = |lane: &&mut Lane| self.run.f.as_bits(lane.bits).is_none();
                    args[2].1.iter_mut().filter(is_undef).for_each(|lane| *lane = self.run.poison(&Type::Int(32)));
                }
                self.operation(opcode, inst.flags, args, ty)
            }
        }
    }

    fn operation(&mut self, opcode: &Opcode, flags: Flags, mut args: Vec<Operand<'_>>, ty: &Type) -> Encoded<Lanes> {
        match opcode {
            Opcode::Op(op) => self.run.operation(*op, flags, &args, ty),
            Opcode::Gep(source) => {
                (0..lane_types(ty)?.len()).map(|lane| self.run.element_address(source, flags, &args, lane)).collect()
            }
            Opcode::AddrSpaceCast => {
                self.run.doubt("`addrspacecast`");
                let (name, sort) =
                    (format!("{} to {}", args[0].0.scalar(), ty.scalar()), Sort::Bits(self.run.width(ty.scalar())));
                Ok(args[0]
                    .1
                    .iter()
                    .map(|&lane| Lane { bits: self.run.f.unknown(&name, &[lane.bits], sort), ..lane })
                    .collect())
            }
            Opcode::ExtractValue(path) => {
                Ok(args[0].1[first_lane(args[0].0, path)?..][..lane_types(ty)?.len()].to_vec())
            }
            Opcode::InsertValue(path) => {
                let (part, mut whole) = (args.swap_remove(1).1, args.swap_remove(0).1);
                whole[first_lane(ty, path)?..][..part.len()].copy_from_slice(&part);
                Ok(whole)
            }
            _ => unsupported(format!("`{}`", opcode.mnemonic())),
        }
    }

    fn phi(&mut self, block: Block, inst: &Inst, ty: &Type) -> Encoded<Lanes> {
        let mut merged: Option<Lanes> = None;
        for (&arg, &from) in inst.args.iter().zip(&inst.blocks) {
            let Some(&taken) = self.edges.get(&(from, block)) else { continue };
            let lanes = self.operands(&[arg])?.swap_remove(0).1;
            merged = Some(match merged {
                Some(rest) => {
                    lanes.into_iter().zip(rest).map(|(lane, rest)| self.run.merge(taken, lane, rest)).collect()
                }
                None => lanes,
            });
        }
        let lanes = merged.unwrap_or_default().into_iter().zip(lane_types(ty)?);
        lanes.map(|(lane, ty)| self.run.float_flags(inst.flags, lane, ty)).collect()
    }

    fn terminator(&mut self, block: Block, inst: &Inst) -> Encoded<()> {
        let (f, args) = (self.run.f, self.operands(&inst.args)?);
        let conditions = match inst.opcode {
            Opcode::Jump => vec![f.bool(true)],
            Opcode::Branch => {
                let holds = f.is(self.run.settle(args[0].1[0]), 1);
                vec![holds, f.not(holds)]
            }
            Opcode::Switch => {
                let value = self.run.settle(args[0].1[0]);
                let cases: Vec<_> = args[1..].iter().map(|case| f.eq(value, case.1[0].bits)).collect();
                [vec![f.not(f.any(cases.iter().copied()))], cases].concat()
            }
            Opcode::Ret => return self.leave(args.into_iter().next().map(|arg| arg.1).unwrap_or_default()),
            Opcode::Unreachable => {
                self.run.undefined_if(f.bool(true));
                Vec::new()
            }
            _ => return unsupported(format!("`{}`", inst.opcode.mnemonic())),
        };
        for (&to, condition) in inst.blocks.iter().zip(conditions) {
            let taken = self.edges.entry((block, to)).or_insert(f.bool(false));
            *taken = f.or(*taken, f.and(self.run.reached, condition));
        }
        Ok(())
    }

    fn leave(&mut self, lanes: Lanes) -> Encoded<()> {
        let (f, function) = (self.run.f, self.function);
        let ty = &function.signature.result;
        self.run.undefined_if(f.bool(self.module.attribute(&function.attributes, "noreturn").is_some()));
        let lanes = self.keep(&Promises::default().with_attributes(&function.result_attributes, ty), ty, lanes)?;
        for (&param, _) in
            self.body.params.iter().zip(&function.param_attributes).filter(|(_, own)| own.has("returned"))
        {
            // Two uses of an `undef` may differ, and that is no fault of the function's.
            let is_plain = |lane: &Lane| f.choices(&[lane.bits]).iter().all(|choice| choice.1.reach != Reach::Use);
            let passed = self.get(param)?;
            if self.body.ty(param) != ty || !passed.iter().all(is_plain) {
                return unsupported("a `returned` parameter that may be undef");
            }
            self.run.undefined_if(
                f.not(f.all(passed.iter().zip(&lanes).map(|(&passed, &lane)| self.run.refines(ty, passed, lane)))),
            );
        }
        let is_first = f.as_bool(self.returns) == Some(false);
        for (result, lane) in self.result.iter_mut().zip(lanes) {
            *result = if is_first { lane } else { self.run.merge(self.run.reached, lane, *result) };
        }
        self.returns = f.or(self.returns, self.run.reached);
        Ok(())
    }
}

/// How many lanes of an aggregate come before the member at `path`.
fn first_lane(mut ty: &Type, path: &[u32]) -> Encoded<usize> {
    let mut start = 0;
    for &index in path {
        for before in (0..index.into()).filter_map(|before| ty.member(before)) {
            start += lane_types(before)?.len();
        }
        ty = ty.member(index.into()).expect("the verifier has checked the indices");
    }
    Ok(start)
}
