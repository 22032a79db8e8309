//! The state of a running program, and one step of it.

use std::io::Write;
use std::rc::Rc;

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::calls::Contract;
use super::datum::{check_size, sign_extend};
use super::memory::{Kind, Memory, decode, encode};
use super::operations::{apply_float_flags, lanewise, over_choices, replace};
use super::{Datum, Outcome, Stop, evaluate, float, undefined, unsupported};
use crate::ir::{Access, Block, Body, Def, Flags, GlobalId, Inst, Module, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Map};

pub(super) type Operands<'a> = SmallVec<[(&'a Type, Datum); 4]>;

pub(crate) struct Machine<'a> {
    pub(super) module: &'a Module,
    pub(super) output: &'a mut dyn Write,
    /// How many more instructions may run.
    pub steps_left: u64,
    pub(super) memory: Memory,
    pub(super) addresses: Arena<GlobalId, Option<Datum>>,
    pub(super) labels: Map<(GlobalId, Block), u64>,
    pub(super) frames: Vec<Frame<'a>>,
    /// How many calls there have been, and how many of the running ones came from outside the program.
    pub(super) calls: u64,
    pub(super) entries: u32,
    pub(super) has_aborted: bool,
    /// For each buffer that `setjmp` has filled: the call that it ran in, and where.
    pub(super) jump_buffers: Map<u64, (u64, Block, usize)>,
    pub(super) contracts: Map<(GlobalId, Option<Value>), Rc<Contract>>,
    constants: Map<(GlobalId, Value), Datum>,
    /// What [`Self::place`] tells.
    pub(super) stopped_at: Option<(GlobalId, &'a Body, Value)>,
}

pub(super) struct Frame<'a> {
    pub function: GlobalId,
    pub body: &'a Body,
    /// Which call this is, counting all.
    pub serial: u64,
    pub values: Arena<Value, Datum>,
    pub block: Block,
    /// The place in `block` of the instruction that is running.
    pub index: usize,
    pub stack_objects: Vec<u64>,
    /// Where the variadic arguments are.
    pub varargs: u64,
}

impl Frame<'_> {
    pub fn current(&self) -> Value {
        self.body.blocks[self.block].insts[self.index]
    }
}

impl<'a> Machine<'a> {
    pub(super) fn empty(module: &'a Module, output: &'a mut dyn Write) -> Self {
        Self {
            module,
            output,
            steps_left: u64::MAX,
            memory: Memory::new(module.layout.pointer_bits(0)),
            addresses: Arena::filled(None, module.globals.len()),
            labels: Map::default(),
            frames: Vec::new(),
            calls: 0,
            entries: 0,
            has_aborted: false,
            jump_buffers: Map::default(),
            contracts: Map::default(),
            constants: Map::default(),
            stopped_at: None,
        }
    }

    /// The function and the instruction where the last call stopped, for a message.
    pub fn place(&self) -> Option<String> {
        let (function, body, value) = self.stopped_at?;
        Some(format!("@{}: {}", self.module.globals[function].display_name(), self.module.value_text(body, value)))
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("instructions run in a frame")
    }

    pub(super) fn get(&mut self, value: Value) -> Outcome {
        let frame = self.frame();
        let (key, data) = ((frame.function, value), &frame.body.values[value]);
        match &data.def {
            Def::Constant(crate::ir::Constant::Bits(bits)) => Ok(Datum::Bits(*bits)),
            Def::Constant(constant) => {
                if let Some(known) = self.constants.get(&key) {
                    return Ok(known.clone());
                }
                let datum = self.constant(&data.ty, constant)?;
                self.constants.insert(key, datum.clone());
                Ok(datum)
            }
            _ => Ok(frame.values[value].clone()),
        }
    }

    pub(super) fn operands(&mut self, values: &[Value]) -> Outcome<Operands<'a>> {
        let body = self.frame().body;
        let mut operands = Operands::new();
        for &value in values {
            operands.push((body.ty(value), self.get(value)?));
        }
        Ok(operands)
    }

    /// Gives the running instruction its result, and moves past it.
    pub(super) fn complete(&mut self, result: Datum) {
        let frame = self.frame();
        let value = frame.current();
        frame.values[value] = result;
        frame.index += 1;
    }

    /// Runs one instruction. A `ret` gives its value, and leaves its frame for the caller to remove.
    pub(super) fn step(&mut self) -> Outcome<Option<Datum>> {
        let frame = self.frame();
        let (body, value) = (frame.body, frame.current());
        let (inst, ty) = (body.inst(value), body.ty(value));
        if !matches!(inst.opcode, Opcode::Debug(_)) {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::OutOfSteps)?;
        }
        match &inst.opcode {
            Opcode::Debug(_) => self.frame().index += 1,
            Opcode::Call(site) => self.call_instruction(inst, site)?,
            Opcode::Ret => return inst.args.first().map_or(Ok(Datum::void()), |&arg| self.get(arg)).map(Some),
            Opcode::Invoke(_) | Opcode::CallBr(_) | Opcode::LandingPad { .. } | Opcode::Resume | Opcode::Other(_) => {
                return unsupported(format!("`{}`", inst.opcode.mnemonic()));
            }
            _ if inst.is_terminator() => self.successor(inst).and_then(|block| self.jump(block))?,
            _ => {
                let args = self.operands(&inst.args)?;
                let result = self.instruction(inst, &args, ty)?;
                self.complete(result);
            }
        }
        Ok(None)
    }

    fn successor(&mut self, inst: &Inst) -> Outcome<Block> {
        let operand = inst.args.first().map(|&arg| self.get(arg)).transpose()?;
        match (&inst.opcode, operand) {
            (Opcode::Jump, _) => Ok(inst.blocks[0]),
            (Opcode::Branch, Some(condition)) => Ok(inst.blocks[1 - condition.require("the condition")? as usize]),
            (Opcode::Switch, Some(value)) => {
                value.require("the condition")?;
                for (&case, &block) in inst.args[1..].iter().zip(&inst.blocks[1..]) {
                    if self.get(case)? == value {
                        return Ok(block);
                    }
                }
                Ok(inst.blocks[0])
            }
            (Opcode::IndirectBr, Some(address)) => {
                let function = self.frame().function;
                match self.memory.object(address.require("the address")? as u64).map(|object| object.kind) {
                    Some(Kind::Label(own, block)) if own == function && inst.blocks.contains(&block) => Ok(block),
                    _ => undefined("a jump to none of the listed blocks"),
                }
            }
            (Opcode::Unreachable, _) => undefined("`unreachable` is reached"),
            _ => unsupported(format!("`{}`", inst.opcode.mnemonic())),
        }
    }

    fn jump(&mut self, to: Block) -> Outcome<()> {
        let Frame { body, block: from, .. } = *self.frame();
        let mut incoming = SmallVec::<[_; 4]>::new();
        for phi in body.phis(to) {
            let inst = body.inst(phi);
            let edge = inst.blocks.iter().position(|&block| block == from).expect("a phi has every edge");
            incoming.push((phi, apply_float_flags(self.get(inst.args[edge])?, body.ty(phi), inst.flags)?));
        }
        let frame = self.frame();
        (frame.block, frame.index) = (to, incoming.len());
        incoming.into_iter().for_each(|(phi, datum)| frame.values[phi] = datum);
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst, args: &[(&Type, Datum)], ty: &Type) -> Outcome {
        let layout = &self.module.layout;
        match (&inst.opcode, args) {
            (Opcode::Alloca { ty: element, align }, [(_, count)]) => {
                let size = u128::from(layout.size(element)).saturating_mul(count.require("the size")?);
                let size = u64::try_from(size).unwrap_or(u64::MAX);
                Ok(Datum::Bits(self.allocate_on_stack(size, align.unwrap_or_else(|| layout.align(element)))?.into()))
            }
            (Opcode::Load(access), [(_, pointer)]) => {
                let loaded = self.load(self.address(pointer, access, ty)?, ty)?;
                if inst.metadata.is_empty() { Ok(loaded) } else { self.keep_result_promises(loaded, ty) }
            }
            (Opcode::Store(access), [(ty, stored), (_, pointer)]) => {
                self.store(self.address(pointer, access, ty)?, ty, stored).map(|()| Datum::Poison)
            }
            (Opcode::AtomicRmw(operation, access), [(_, pointer), (_, operand)]) => {
                let address = self.address(pointer, access, ty)?;
                let old = self.load(address, ty)?;
                self.store(address, ty, &self.modified(operation, &old, operand, ty)?).map(|()| old)
            }
            (Opcode::CmpXchg { access, .. }, [(_, pointer), (ty, expected), (_, new)]) => {
                let address = self.address(pointer, access, ty)?;
                let old = self.load(address, ty)?;
                let is_equal = self.binary(Op::Eq, ty, &old, expected)?;
                let stored = [(&Type::BOOL, is_equal.clone()), (*ty, new.clone()), (*ty, old.clone())];
                self.store(address, ty, &evaluate(layout, Op::Select, Flags::empty(), &stored, ty)?)?;
                Ok([old, is_equal].into_iter().collect())
            }
            (Opcode::Fence(_), _) => Ok(Datum::Poison),
            (Opcode::VaArg, [(_, list)]) => self.next_vararg(list.require("the list")? as u64, ty),
            (opcode, _) => self.operation(opcode, inst.flags, args, ty),
        }
    }

    /// What can be either an instruction or a constant expression.
    pub(super) fn operation(&self, opcode: &Opcode, flags: Flags, args: &[(&Type, Datum)], ty: &Type) -> Outcome {
        let layout = &self.module.layout;
        match opcode {
            Opcode::Op(op) if op.heeds_denormal_mode() => {
                self.in_denormal_mode(args, ty, |args| evaluate(layout, *op, flags, args, ty))
            }
            Opcode::Op(op) => evaluate(layout, *op, flags, args, ty),
            Opcode::AddrSpaceCast => evaluate(layout, Op::IntToPtr, flags, args, ty),
            Opcode::Gep(source) => lanewise(ty, args, |lanes| {
                over_choices(lanes, |lanes| self.element_address(source, flags, args, lanes))
            }),
            Opcode::ExtractValue(path) => {
                Ok(path.iter().fold(&args[0].1, |whole, &at| &whole.members()[at as usize]).clone())
            }
            Opcode::InsertValue(path) => Ok(replace(&args[0].1, path, &args[1].1)),
            _ => unsupported(format!("`{}`", opcode.mnemonic())),
        }
    }

    /// Applies an operation without flags to two values of one type.
    pub(super) fn binary(&self, op: Op, ty: &Type, a: &Datum, b: &Datum) -> Outcome {
        let is_test = matches!(op.signature(), crate::ir::Signature::Test(_));
        let result = if is_test { ty.with_scalar(Type::BOOL) } else { ty.clone() };
        self.operation(&Opcode::Op(op), Flags::empty(), &[(ty, a.clone()), (ty, b.clone())], &result)
    }

    /// One lane of a `getelementptr`. `args` gives the types of `lanes`.
    fn element_address(&self, source: &Type, flags: Flags, args: &[(&Type, Datum)], lanes: &[Datum]) -> Outcome {
        let layout = &self.module.layout;
        let Type::Ptr(space) = *args[0].0.scalar() else { unreachable!("the verifier has checked the base") };
        let width = layout.index_bits(space);
        if !(1..=64).contains(&width) || matches!(source, Type::Vector(vector) if vector.scalable) {
            return unsupported("this `getelementptr`");
        }
        let (mask, base) = (u128::MAX >> (128 - width), lanes[0].low_bits());
        let fits = |number: i128| sign_extend(number as u128, width) == number;
        let bounds = flags.contains(Flags::INBOUNDS).then(|| self.memory.bounds(base as u64)).flatten();
        let (mut ty, mut address, mut total) = (source, base & mask, 0i128);
        let (mut wraps_signed, mut wraps_unsigned, mut leaves) = (false, false, false);
        for (position, (index, (index_type, _))) in lanes.iter().zip(args).enumerate().skip(1) {
            let (index, scale) = match ty.as_struct().filter(|_| position > 1) {
                Some(body) => {
                    ty = &body.fields[index.low_bits() as usize];
                    (1, layout.field_offset(body, index.low_bits() as usize))
                }
                None => {
                    ty = if position == 1 {
                        source
                    } else {
                        ty.member(0).expect("the verifier has checked the indices")
                    };
                    let index = match index {
                        Datum::Wide(_) => Datum::wrapped(128, &index.big()).low_bits(),
                        _ => index.low_bits(),
                    };
                    (sign_extend(index, layout.bits(index_type.scalar()) as u32), layout.size(ty))
                }
            };
            let product = i128::from(sign_extend(index as u128, width) as i64) * i128::from(scale);
            let offset = sign_extend(product as u128, width);
            total += offset;
            wraps_signed |= !fits(index)
                || !fits(product)
                || !fits(total)
                || !(0..=mask as i128).contains(&(address as i128 + offset));
            wraps_unsigned |= address + (index as u128 & mask) * u128::from(scale) > mask;
            address = address.wrapping_add(offset as u128) & mask;
            leaves |= bounds.as_ref().map_or(base == 0 && space == 0 && offset != 0, |bounds| {
                !(bounds.start..=bounds.end).contains(&(address as u64))
            });
        }
        let broken = [(Flags::NUSW, wraps_signed), (Flags::NUW, wraps_unsigned), (Flags::INBOUNDS, leaves)];
        let is_poison = broken.iter().any(|&(flag, is_broken)| is_broken && flags.contains(flag));
        Ok(if is_poison { Datum::Poison } else { Datum::Bits(base & !mask | address) })
    }

    /// What `atomicrmw` stores.
    fn modified(&self, operation: &str, old: &Datum, operand: &Datum, ty: &Type) -> Outcome {
        let op = |op| self.binary(op, ty, old, operand);
        let width = self.module.layout.bits(ty) as u32;
        let both = [(ty, old.clone()), (ty, operand.clone())];
        let number = |function: fn(BigInt, BigInt) -> BigInt| {
            over_choices(&[old.clone(), operand.clone()], |args| {
                Ok(Datum::wrapped(width, &function(args[0].big(), args[1].big())))
            })
        };
        match (operation, ty.scalar()) {
            ("xchg", _) => Ok(operand.clone()),
            ("max", _) => op(Op::SMax),
            ("min", _) => op(Op::SMin),
            ("fmax", _) => op(Op::MaxNum),
            ("fmin", _) => op(Op::MinNum),
            ("fmaximum" | "fminimum", &Type::Float(kind)) => lanewise(ty, &both, |lanes| {
                over_choices(lanes, |lanes| Ok(float::function(&operation[1..], kind, lanes)?.unwrap_or(Datum::Poison)))
            }),
            ("nand", _) => number(|old, operand| !(old & operand)),
            ("uinc_wrap", _) => number(|old, limit| if old >= limit { BigInt::ZERO } else { old + 1 }),
            ("udec_wrap", _) => number(|old, limit| if old == BigInt::ZERO || old > limit { limit } else { old - 1 }),
            ("usub_cond", _) => number(|old, operand| if old >= operand { old - operand } else { old }),
            _ => op(Op::from_name(operation).expect("the other operations have an instruction's name")),
        }
    }

    fn address(&self, pointer: &Datum, access: &Access, ty: &Type) -> Outcome<u64> {
        let address = pointer.require("the address")? as u64;
        let align = access.align.unwrap_or_else(|| self.module.layout.align(ty));
        if address.is_multiple_of(align) {
            Ok(address)
        } else {
            undefined(format!("the address is not aligned to {align} bytes"))
        }
    }

    pub(super) fn allocate_on_stack(&mut self, size: u64, align: u64) -> Outcome<u64> {
        let address = self.memory.allocate(size, align, Kind::Stack)?;
        self.frame().stack_objects.push(address);
        Ok(address)
    }

    pub fn load(&mut self, address: u64, ty: &Type) -> Outcome {
        check_size(ty)?;
        let layout = &self.module.layout;
        Ok(decode(layout, ty, self.memory.read(address, layout.store_size(ty))?))
    }

    pub fn store(&mut self, address: u64, ty: &Type, datum: &Datum) -> Outcome<()> {
        let layout = &self.module.layout;
        self.memory.write(address, layout.store_size(ty)).map(|bytes| encode(layout, ty, datum, bytes))
    }
}
