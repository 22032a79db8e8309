//! One lane's registers and memory, and what statements and library calls do to them.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::ir::{Flags, FunctionType, Op, Reg, Type};
use crate::rewrite::node::{Folded, Scalar, Ty, fold, mask};
use crate::support::arena::Key;
use crate::target::semantics::{Expression, Statement, Value};
use crate::target::{Abi, Target};
use crate::verify::interpret::{Datum, Host, Stop, evaluate};

type Outcome<T> = Result<T, Stop>;

/// What a cell holds when nothing promises its value, so that code which counts on it goes wrong.
const GARBAGE: u128 = 0xA5C3_96E1_5A3C_691F_A5C3_96E1_5A3C_691F;

pub(super) struct Lane<'a> {
    target: &'a Target,
    pub host: Host<'a>,
    cells: Vec<u128>,
    inputs: Vec<u128>,
    pub outputs: BTreeMap<u128, (Scalar, u128)>,
}

impl<'a> Lane<'a> {
    pub fn new(target: &'a Target, host: Host<'a>, inputs: Vec<u128>) -> Self {
        let cells = vec![GARBAGE; target.registers.len() + target.semantics.state.len()];
        Self { target, host, cells, inputs, outputs: BTreeMap::new() }
    }

    pub fn get(&self, register: Reg) -> u64 {
        (self.cells[register.index()] & mask(self.target.word().bits())) as u64
    }

    pub fn set(&mut self, register: Reg, value: u64) {
        self.cells[register.index()] = value.into();
    }

    /// `pc` is the address of the next instruction.
    pub fn value(&mut self, expression: &Expression, pc: u64) -> Outcome<u128> {
        let (op, args) = match &expression.value {
            &Value::Number(bits) => return Ok(bits),
            &Value::Cell(cell) => return Ok(self.cells[cell] & mask(expression.scalar.bits())),
            Value::Pc => return Ok(pc.into()),
            Value::Field(_) | Value::Unknown(_) => unreachable!("assembling fills in every field"),
            Value::Required(_) | Value::Undefined => unreachable!("assembling refuses these"),
            Value::Op(op, args) => (*op, args),
        };
        let (first, scalar) = (self.value(&args[0], pc)?, expression.scalar);
        match op {
            Op::Select => self.value(&args[if first == 1 { 1 } else { 2 }], pc),
            Op::Load => Ok(self.host.read(first as u64, scalar.bits().div_ceil(8))? & mask(scalar.bits())),
            Op::Input => match usize::try_from(first).ok().and_then(|index| self.inputs.get(index)) {
                Some(bits) => Ok(bits & mask(scalar.bits())),
                None => Err(Stop::Unsupported(format!("a read of input {first}, which no --input gives"))),
            },
            _ => {
                let mut values: SmallVec<[u128; 3]> = smallvec::smallvec![first];
                for arg in &args[1..] {
                    values.push(self.value(arg, pc)?);
                }
                self.operation(op, scalar, args[0].scalar, &values)
            }
        }
    }

    /// Where the IR would have poison, a machine has some bits.
    fn operation(&self, op: Op, result: Scalar, operand: Scalar, values: &[u128]) -> Outcome<u128> {
        let bits = match fold(op, Flags::empty(), result, operand, values) {
            Folded::Bits(bits) => Some(bits),
            Folded::Poison => None,
            Folded::Unknown => {
                let [operand, result] = [operand, result].map(|scalar| Ty::scalar(scalar).to_type());
                let args: Vec<_> = values.iter().map(|&bits| (&operand, Datum::Bits(bits))).collect();
                let datum = evaluate(&self.target.layout, op, Flags::empty(), &args, &result)?;
                (datum != Datum::Poison).then(|| datum.low_bits())
            }
        };
        Ok(bits.unwrap_or(GARBAGE & mask(result.bits())))
    }

    /// Runs an instruction that changes no mask, and gives the address of the next.
    pub fn run(&mut self, statements: &[Statement], pc: u64) -> Outcome<u64> {
        let mut operands = SmallVec::<[[u128; 2]; 2]>::new();
        for statement in statements {
            operands.push(match statement {
                Statement::Set(_, value) => [0, self.value(value, pc)?],
                Statement::Perform(Expression { value: Value::Op(_, args), .. }) if args.len() == 2 => {
                    [self.value(&args[0], pc)?, self.value(&args[1], pc)?]
                }
                _ => return Err(Stop::Undefined("the machine traps".into())),
            });
        }
        let mut next = pc;
        for (statement, [place, bits]) in statements.iter().zip(operands) {
            match statement {
                Statement::Set(Expression { value: Value::Cell(cell), .. }, _) => self.cells[*cell] = bits,
                Statement::Perform(Expression { value: Value::Op(Op::Store, args), .. }) => {
                    self.host.write(place as u64, &bits.to_le_bytes()[..args[1].scalar.bits().div_ceil(8) as usize])?;
                }
                Statement::Perform(Expression { value: Value::Op(_, args), .. }) => {
                    self.outputs.insert(place, (args[1].scalar, bits));
                }
                _ => next = bits as u64,
            }
        }
        Ok(next)
    }

    fn word_bytes(&self) -> u32 {
        self.target.word().bits() / 8
    }

    /// Moves the stack pointer down over a word, and gives the word's address.
    pub fn push(&mut self, word: u64) -> Outcome<u64> {
        let (pointer, size) = (self.target.stack.pointer, self.word_bytes());
        let address = self.get(pointer).wrapping_sub(size.into());
        self.set(pointer, address);
        self.host.write(address, &word.to_le_bytes()[..size as usize]).map(|()| address)
    }

    /// Does what a call instruction does before it jumps.
    pub fn prepare_return(&mut self, address: u64) -> Outcome<()> {
        match self.target.stack.link {
            Some(link) => self.set(link, address),
            None => _ = self.push(address)?,
        }
        Ok(())
    }

    /// Runs a function of the library that has just been called, and gives the address that it returns to.
    pub fn call_library(&mut self, name: &str, signature: &FunctionType) -> Outcome<u64> {
        let (target, word) = (self.target, self.word_bytes());
        let (convention, stack) = (&target.convention, &target.stack);
        if convention.abi != Abi::RiscV || !convention.float_args.is_empty() {
            return Err(Stop::Unsupported("a library call unless the ABI is `risc_v` with no `float_args`".into()));
        }
        let entered = self.get(stack.pointer);
        let (back, after) = match stack.link {
            Some(link) => (self.get(link), entered),
            None => (self.host.read(entered, word)? as u64, entered + u64::from(word)),
        };
        // With the registers stored below the others, all the arguments are in a row.
        self.set(stack.pointer, after);
        let mut cursor = convention.int_args.iter().try_rfold(after, |_, &register| self.push(self.get(register)))?;
        let mut args = Vec::new();
        for ty in &signature.params {
            let bits = target.layout.bits(ty).min(128) as u32;
            args.push((ty, Datum::Bits(self.host.read(cursor, bits.div_ceil(8))? & mask(bits))));
            cursor += u64::from(bits.div_ceil(8).next_multiple_of(word));
        }
        let list = Type::PTR;
        args.extend(signature.variadic.then_some((&list, Datum::Bits(cursor.into()))));
        let name = if signature.variadic && name.ends_with("printf") { &format!("v{name}") } else { name };
        let result = self.host.call(name, &args, &signature.result)?;

        let is_kept = |cell: usize| {
            [&stack.callee_saved, &stack.reserved].into_iter().flatten().any(|register| register.index() == cell)
        };
        self.cells.iter_mut().enumerate().filter(|(cell, _)| !is_kept(*cell)).for_each(|(_, bits)| *bits = GARBAGE);
        self.set(stack.pointer, after);
        let result = match signature.result {
            Type::Int(bits @ 8..=128) => crate::rewrite::node::signed(result, bits) as u128,
            _ => result,
        };
        for (index, &register) in (0..2).zip(&convention.int_results) {
            self.set(register, (result >> (8 * word * index)) as u64);
        }
        Ok(back)
    }
}
