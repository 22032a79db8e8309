//! The one pass over a function: each value of the source becomes a list of scalars.

use std::ops::Range;

use super::abi::{Convention, Passing, Role, Variadics};
use super::branch::Dispatch;
use super::builder::Builder;
use super::protector::Canary;
use super::scalar::{Kind, Scalar, Scalars};
use super::shape::{kinds, lanes, unsupported};
use super::slot_colouring::{Colour, colours};
use super::vector::{Use, Vector, load_uses, summed};
use crate::ir::cfg::Cfg;
use crate::ir::{Access, Block, Body, Constant, Function, GlobalId, Module, Op, Opcode, Promises, Type, Value};
use crate::support::arena::{Arena, Map, Set};
use crate::support::diagnostic::Result;

pub(super) struct Lowering<'a> {
    pub builder: &'a Builder<'a>,
    pub module: &'a Module,
    pub id: GlobalId,
    pub function: &'a Function,
    pub source: &'a Body,
    pub convention: Convention,
    pub cfg: Cfg,
    pub survey: Survey,
    /// The source block that is being lowered.
    pub block: Block,
    /// The legal block in which each source block starts.
    pub heads: Arena<Block, Block>,
    pub result: Passing,
    pub result_address: Option<Scalar<'a>>,
    pub variadics: Option<Variadics<'a>>,
    pub dispatch: Option<Dispatch<'a>>,
    pub canary: Option<Canary<'a>>,
    /// The addresses of the parameters that are copies, in order.
    pub copies: Vec<Scalar<'a>>,
    /// The legal blocks that start with a call that may return twice.
    pub resumptions: Vec<Block>,
    /// For the allocas that may share their bytes, and the addresses so far by each colour's owner.
    pub colours: Map<Value, Colour>,
    pub colour_addresses: Map<Value, Scalar<'a>>,
    /// The bytes of the static allocas so far.
    pub frame_bytes: u64,
    /// The statements of inline assembly so far.
    pub statements: u64,
    /// The values that are in vector registers, as far as those hold them.
    pub vectors: Map<Value, Vector<'a>>,
    /// The sums and phis of vectors of which only the sum of all lanes matters.
    pub sums: Set<Value>,
    pub load_uses: Map<Value, Use>,
    /// Where in `scalars` each other source value is.
    ranges: Arena<Value, Option<Range<u32>>>,
    scalars: Vec<Scalar<'a>>,
}

/// What has to be known before the first instruction is lowered.
pub(super) struct Survey {
    pub uses: Arena<Value, u32>,
    /// How many of a value's uses only ask whether it is zero.
    pub zero_tests: Map<Value, u32>,
    /// How many of a vector's uses only store it.
    pub stores: Map<Value, u32>,
    /// The block that holds an instruction.
    pub homes: Arena<Value, Block>,
    /// For each block, the phis of its successors, in order, each with its argument from this block.
    pub incoming: Arena<Block, Vec<(Value, Value)>>,
    pub indirect_branches: usize,
    pub starts_variadics: bool,
    pub returns_twice: bool,
}

impl Survey {
    fn new(module: &Module, source: &Body, cfg: &Cfg) -> Self {
        let mut survey = Self {
            uses: Arena::filled(0, source.values.len()),
            zero_tests: Map::default(),
            stores: Map::default(),
            homes: Arena::filled(Block::default(), source.values.len()),
            incoming: Arena::filled(Vec::new(), source.blocks.len()),
            indirect_branches: 0,
            starts_variadics: false,
            returns_twice: false,
        };
        for &block in &cfg.order {
            for &value in &source.blocks[block].insts {
                survey.homes[value] = block;
                survey.note(module, source, value);
            }
        }
        survey
    }

    fn note(&mut self, module: &Module, source: &Body, value: Value) {
        let inst = source.inst(value);
        match &inst.opcode {
            Opcode::Debug(_) => return,
            Opcode::Phi => {
                for (&from, &arg) in inst.blocks.iter().zip(&inst.args) {
                    if self.incoming[from].last().is_none_or(|last| last.0 != value) {
                        self.incoming[from].push((value, arg));
                    }
                }
            }
            Opcode::Op(Op::Eq | Op::Ne)
                if source.as_constant(inst.args[1]) == Some(&Constant::Bits(0))
                    && source.as_inst(inst.args[0]).is_some_and(|tested| matches!(tested.opcode, Opcode::Call(_))) =>
            {
                *self.zero_tests.entry(inst.args[0]).or_default() += 1;
            }
            Opcode::Store(Access { ordering: None, .. }) if lanes(source.ty(inst.args[0])) > 1 => {
                *self.stores.entry(inst.args[0]).or_default() += 1;
            }
            Opcode::Call(_) | Opcode::Invoke(_) => {
                self.starts_variadics |= module.intrinsic(source, inst) == Some("va_start");
                self.returns_twice |= super::call::returns_twice(module, source, inst);
            }
            Opcode::IndirectBr => self.indirect_branches += 1,
            _ => {}
        }
        inst.args.iter().for_each(|&arg| self.uses[arg] += 1);
    }
}

/// Whether lowering goes on with the next instruction, or a tail call has ended the block.
pub(super) enum Outcome<'a> {
    Gives(Scalars<'a>),
    Left,
}

impl<'a> Lowering<'a> {
    pub fn new(
        builder: &'a Builder<'a>,
        module: &'a Module,
        id: GlobalId,
        function: &'a Function,
        source: &'a Body,
    ) -> Result<Self> {
        let convention = builder.convention(function.convention.as_deref(), function.signature.variadic)?;
        let cfg = Cfg::new(source);
        let survey = Survey::new(module, source, &cfg);
        let colours = if survey.returns_twice { None } else { colours(module, builder.layout, source, &cfg) };
        let signature = &function.signature;
        let result = builder.passing(&signature.result, Some(&function.result_attributes))?.returned_under(convention);
        let passing = |(index, ty)| builder.passing(ty, function.param_attributes.get(index));
        let params = signature.params.iter().enumerate().map(passing).collect::<Result<Vec<_>>>()?;
        if !(convention == Convention::Fast && module.globals[id].is_private()) {
            params.iter().chain([&result]).try_for_each(|passing| builder.check_vectors(passing))?;
        }
        // The assembly of a naked function finds the arguments for itself.
        let params = if builder.settings.is_naked { Vec::new() } else { params };
        if builder.settings.is_naked && source.params.iter().any(|&param| survey.uses[param] > 0) {
            return Err(unsupported("a naked function that names its parameters"));
        }
        let entry = builder.enter_function(&params, &result, convention, signature.variadic, survey.starts_variadics);
        let copies =
            params.iter().zip(&entry.params).filter(|(passing, _)| matches!(passing.role, Role::Copied { .. }));
        let copies = copies.map(|(_, address)| address[0]).collect();
        if builder.realigns_stack() {
            builder.align_stack(builder.call_align());
        }
        let head = |block| if block == source.entry() { builder.block() } else { builder.new_block() };
        let sums =
            if builder.target.vectors.is_some() { summed(module, source, &cfg, &survey) } else { Set::default() };
        let mut lowering = Self {
            vectors: Map::default(),
            sums,
            load_uses: if builder.target.vectors.is_some() { load_uses(source) } else { Map::default() },
            builder,
            module,
            id,
            function,
            source,
            convention,
            cfg,
            survey,
            block: source.entry(),
            heads: source.blocks.keys().map(head).collect(),
            result,
            result_address: entry.result_address,
            variadics: entry.variadics,
            dispatch: None,
            canary: None,
            copies,
            resumptions: Vec::new(),
            colours: colours.unwrap_or_default(),
            colour_addresses: Map::default(),
            frame_bytes: 0,
            statements: 0,
            ranges: Arena::filled(None, source.values.len()),
            scalars: Vec::with_capacity(source.values.len()),
        };
        for (index, (&param, scalars)) in source.params.iter().zip(entry.params).enumerate() {
            if let (Some(attributes), &[scalar]) = (function.param_attributes.get(index), &scalars[..]) {
                let ty = source.ty(param);
                lowering.promise(scalar, ty, &Promises::default().with_attributes(attributes, ty));
            }
            lowering.define(param, &scalars);
        }
        lowering.place_canary()?;
        Ok(lowering)
    }

    /// In reverse postorder, so that every operand but a phi's is lowered before its use.
    pub fn run(&mut self) -> Result<()> {
        for rank in 0..self.cfg.order.len() {
            self.block = self.cfg.order[rank];
            self.builder.enter(self.heads[self.block]);
            self.lower_block()?;
        }
        self.finish_dispatch();
        Ok(())
    }

    fn lower_block(&mut self) -> Result<()> {
        let insts = &self.source.blocks[self.block].insts[..];
        let (&terminator, mut rest) = insts.split_last().expect("a block ends in a terminator");
        let phis = rest.split_off(..self.source.phis(self.block).count()).expect("the terminator is no phi");
        self.phis(phis)?;
        while let Some(&value) = rest.split_off_first() {
            let inst = self.source.inst(value);
            self.builder.draft().source = inst.metadata.get("dbg");
            if self.vector_instruction(value, inst)? {
                continue;
            }
            let first = self.builder.draft().legal.body.values.len();
            let outcome = match &inst.opcode {
                Opcode::Debug(_) => continue,
                Opcode::Call(site) => self.call(value, inst, site, rest)?,
                _ => Outcome::Gives(self.instruction(value, inst)?),
            };
            match outcome {
                Outcome::Gives(scalars) => {
                    self.keep_promises(value, inst, &scalars, first);
                    self.define(value, &scalars);
                }
                Outcome::Left => {
                    // A `ret` that nothing leads to any more may still name these.
                    for &skipped in rest.iter().chain([&value]) {
                        let undefined = self.constant(self.source.ty(skipped), &Constant::Undef)?;
                        self.define(skipped, &undefined);
                    }
                    return Ok(());
                }
            }
        }
        self.builder.draft().source = self.source.inst(terminator).metadata.get("dbg");
        self.terminator(terminator)
    }

    pub fn define(&mut self, value: Value, scalars: &[Scalar<'a>]) {
        let start = self.scalars.len() as u32;
        self.scalars.extend(scalars);
        self.ranges[value] = Some(start..self.scalars.len() as u32);
    }

    pub fn get(&self, value: Value) -> Result<Scalars<'a>> {
        match &self.ranges[value] {
            Some(range) => Ok(Scalars::from_slice(&self.scalars[range.start as usize..range.end as usize])),
            None => match self.source.as_constant(value) {
                Some(constant) => self.constant(self.source.ty(value), constant),
                None => Ok(self.vectors.get(&value).expect("a definition dominates its uses").scalars()),
            },
        }
    }

    /// An operand that is no vector and no aggregate.
    pub fn scalar(&self, value: Value) -> Result<Scalar<'a>> {
        match self.get(value)?[..] {
            [only] => Ok(only),
            _ => Err(unsupported("a vector or an aggregate in place of a scalar")),
        }
    }

    pub fn get_all(&self, values: &[Value]) -> Result<smallvec::SmallVec<[Scalars<'a>; 3]>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Whether the legal block that a source block starts in has phis.
    pub fn keeps_phis(&self, block: Block) -> bool {
        self.cfg.predecessors[block].len() > 1
    }

    fn phis(&mut self, phis: &[Value]) -> Result<()> {
        let mut vectors = Vec::new();
        for &phi in phis {
            let (inst, ty) = (self.source.inst(phi), self.source.ty(phi));
            self.builder.draft().source = inst.metadata.get("dbg");
            if !self.keeps_phis(self.block) {
                let only = inst.blocks.iter().position(|&from| self.cfg.is_reachable(from));
                let arg = inst.args[only.expect("a phi has an argument for each predecessor")];
                match self.vectors.get(&arg).cloned() {
                    Some(vector) => drop(self.vectors.insert(phi, vector)),
                    None => self.define(phi, &self.get(arg)?),
                }
            } else if let Some(kind) = self.merged_as(phi) {
                vectors.push((phi, self.builder.vector_phi(kind, lanes(ty) as usize)));
            } else {
                self.define(
                    phi,
                    &kinds(&self.builder.members(ty)?).map(|kind| self.builder.phi(kind)).collect::<Scalars>(),
                );
            }
        }
        // Nothing may come between phis.
        for (phi, vector) in vectors {
            let is_mask = *self.source.ty(phi).scalar() == Type::BOOL;
            self.vectors.insert(phi, if is_mask { vector.as_mask() } else { vector });
        }
        Ok(())
    }

    pub fn constant(&self, ty: &Type, constant: &Constant) -> Result<Scalars<'a>> {
        let builder = self.builder;
        let each = |make: &dyn Fn(Kind) -> Scalar<'a>| Ok(kinds(&builder.members(ty)?).map(make).collect());
        let scalar = match constant {
            Constant::Bits(bits) => match builder.kind(ty)? {
                Kind::Int(width) if width > 128 => builder.int(128, *bits as i128).zext(width),
                Kind::Int(width) => builder.int(width, *bits as i128),
                kind => builder.constant(kind, constant.clone()),
            },
            Constant::Wide(number) => builder.big_int(builder.kind(ty)?.bits(), number),
            Constant::Zero => return each(&|kind| builder.zero(kind)),
            Constant::Undef | Constant::Poison => return each(&|kind| builder.constant(kind, Constant::Undef)),
            Constant::Global(_) | Constant::Symbol(_) | Constant::BlockAddress(..) => {
                let mut address = builder.constant(builder.address(), constant.clone());
                if matches!(constant, Constant::Global(id) if self.module.globals[*id].thread_local.is_some()) {
                    address = builder.emit(Op::ThreadLocal, Default::default(), address.kind, &[address]);
                }
                address.zext(builder.kind(ty)?.bits())
            }
            Constant::Aggregate(members) => {
                builder.members(ty)?;
                let mut scalars = Scalars::new();
                for (index, member) in (0..).zip(members.iter()) {
                    scalars.extend(self.constant(ty.member(index).expect("a constant fits its type"), member)?);
                }
                return Ok(scalars);
            }
            Constant::Splat(lane) => {
                builder.kind(ty)?;
                return Ok(smallvec::smallvec![self.constant(ty.scalar(), lane)?[0]; lanes(ty) as usize]);
            }
            Constant::Bytes(bytes) => {
                builder.members(ty)?;
                return Ok(bytes.iter().map(|&byte| builder.int(8, byte.into())).collect());
            }
            Constant::Expr(expr) => {
                let args = expr.args.iter().map(|(ty, arg)| self.constant(ty, arg)).collect::<Result<Vec<_>>>()?;
                let types: Vec<_> = expr.args.iter().map(|arg| &arg.0).collect();
                return self.compute(&expr.opcode, expr.flags, ty, &types, &args);
            }
            Constant::Metadata(_) => return Err(unsupported("metadata as a value")),
            Constant::Other(spelling) => return Err(unsupported(format_args!("the constant {spelling}"))),
        };
        Ok(smallvec::smallvec![scalar])
    }
}
