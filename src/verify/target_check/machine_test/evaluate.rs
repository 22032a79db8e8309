//! Runs one line's statements on numbers.

use std::ops::Range;

use crate::ir::{Flags, Op};
use crate::rewrite::node::{Folded, fold, mask};
use crate::target::semantics::{Expression, Statement, Value};

/// It stands for the address after the line, and is no edge value.
const NEXT: u64 = 0x1357_9bdf_2468_ace0;

/// Up to 256 bits, of which some may be undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Bits {
    pub halves: [u128; 2],
    pub undefined: [u128; 2],
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub cells: Vec<Bits>,
    pub memory: Vec<u8>,
    /// Where that is.
    pub window: Range<u64>,
    pub jump: Option<u64>,
}

pub(super) enum Stop {
    /// The line traps, or something that it requires does not hold.
    Refused,
    /// It accesses this address.
    Outside(u64),
}

impl Bits {
    pub fn of(bits: u128) -> Self {
        Self { halves: [bits, 0], undefined: [0; 2] }
    }

    fn lane(self, index: u128, bits: u32) -> Self {
        let at = index.saturating_mul(bits.into());
        let part =
            |halves: [u128; 2]| [if at < 256 { halves[at as usize / 128] >> (at % 128) & mask(bits) } else { 0 }, 0];
        Self { halves: part(self.halves), undefined: part(self.undefined) }
    }

    fn set_lane(&mut self, index: u128, bits: u32, value: Self) {
        let (half, at) = (index as usize * bits as usize / 128, index as u32 * bits % 128);
        for (own, new) in [(&mut self.halves, value.halves[0]), (&mut self.undefined, value.undefined[0])] {
            own[half] = own[half] & !(mask(bits) << at) | new << at;
        }
    }

    fn number(self) -> Option<u128> {
        (self.undefined[0] == 0).then_some(self.halves[0])
    }
}

impl State {
    fn bytes(&self, address: &Expression, bits: u32) -> Result<Range<usize>, Stop> {
        let address = self.value(address)?.halves[0] as u64;
        let start = address.wrapping_sub(self.window.start) as usize;
        (start <= self.memory.len() - 32).then(|| start..start + bits as usize / 8).ok_or(Stop::Outside(address))
    }

    fn value(&self, expression: &Expression) -> Result<Bits, Stop> {
        Ok(self.whole(expression)?.lane(0, expression.scalar.bits()))
    }

    fn require(&self, condition: &Expression) -> Result<(), Stop> {
        (self.value(condition)? == Bits::of(1)).then_some(()).ok_or(Stop::Refused)
    }

    /// A value that is not chosen still loads, and what it requires of printed numbers alone still has to hold.
    fn pass_over(&self, expression: &Expression) -> Result<(), Stop> {
        fn is_closed(expression: &Expression) -> bool {
            match &expression.value {
                Value::Op(_, args) => args.iter().all(is_closed),
                other => matches!(other, Value::Number(_)),
            }
        }
        match &expression.value {
            Value::Required(args) if is_closed(&args[0]) || matches!(args[1].value, Value::Op(Op::Load, _)) => {
                self.pass_over(&args[1]).and_then(|()| self.require(&args[0]))
            }
            Value::Required(args) => self.pass_over(&args[1]),
            Value::Op(Op::Load, _) => self.value(expression).map(drop),
            Value::Op(_, args) => args.iter().try_for_each(|arg| self.pass_over(arg)),
            _ => Ok(()),
        }
    }

    fn whole(&self, expression: &Expression) -> Result<Bits, Stop> {
        let (scalar, undefined) = (expression.scalar, Bits { halves: [0; 2], undefined: [u128::MAX, 0] });
        Ok(match &expression.value {
            &Value::Number(bits) => Bits::of(bits),
            &Value::Cell(cell) => self.cells[cell],
            Value::Pc => Bits::of(NEXT.into()),
            Value::Undefined => undefined,
            Value::Field(_) | Value::Unknown(_) => unreachable!("the line has no holes"),
            Value::Required(args) => {
                let value = self.whole(&args[1])?;
                self.require(&args[0]).map(|()| value)?
            }
            Value::Op(Op::Load, args) => {
                let bytes = self.memory[self.bytes(&args[0], scalar.bits())?].iter().rev();
                Bits::of(bytes.fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
            }
            Value::Op(Op::Concat, args) => {
                let (mut low, high) = (self.value(&args[0])?, self.value(&args[1])?);
                low.set_lane(1, scalar.bits(), high);
                low
            }
            Value::Op(Op::ExtractElement, args) => {
                self.whole(&args[0])?.lane(self.value(&args[1])?.halves[0], scalar.bits())
            }
            Value::Op(Op::Select, args) => match self.value(&args[0])?.number() {
                Some(condition) => {
                    self.pass_over(&args[1 + condition as usize])?;
                    self.value(&args[2 - condition as usize])?
                }
                None => undefined,
            },
            Value::Op(op, args) => {
                let values =
                    args.iter().map(|arg| Ok(self.value(arg)?.number())).collect::<Result<Option<Vec<_>>, Stop>>()?;
                match values.map(|values| fold(*op, Flags::empty(), scalar, args[args.len() - 1].scalar, &values)) {
                    Some(Folded::Bits(bits)) => Bits::of(bits),
                    Some(Folded::Unknown) => return Err(Stop::Refused),
                    _ => undefined,
                }
            }
        })
    }

    /// `lane` is the part of the place that changes, with its width.
    fn assign(&self, place: &Expression, lane: Option<(u128, u32)>, value: Bits, after: &mut Self) -> Result<(), Stop> {
        match (&place.value, lane) {
            (&Value::Cell(cell), None) => after.cells[cell] = value,
            (&Value::Cell(cell), Some((index, bits))) => after.cells[cell].set_lane(index, bits, value),
            (Value::Pc, _) => after.jump = Some(value.halves[0] as u64).filter(|&address| address != NEXT),
            (Value::Op(Op::Load, args), _) => self.store(&args[0], place.scalar.bits(), value, after)?,
            (Value::Op(Op::Trunc, args), _) => self.assign(&args[0], lane, value, after)?,
            (Value::Op(_, args), _) => {
                self.assign(&args[0], Some((self.value(&args[1])?.halves[0], place.scalar.bits())), value, after)?
            }
            (Value::Required(args), _) => {
                self.assign(&args[1], lane, value, after).and_then(|()| self.require(&args[0]))?
            }
            _ => {}
        }
        Ok(())
    }

    fn store(&self, address: &Expression, bits: u32, value: Bits, after: &mut Self) -> Result<(), Stop> {
        let bytes = self.bytes(address, bits)?;
        after.memory[bytes.clone()].copy_from_slice(&value.halves[0].to_le_bytes()[..bytes.len()]);
        Ok(())
    }

    pub fn run(&self, statements: &[Statement]) -> Result<Self, Stop> {
        let mut after = self.clone();
        for statement in statements {
            match statement {
                Statement::Set(place, value) => self.assign(place, None, self.value(value)?, &mut after)?,
                Statement::Perform(Expression { value: Value::Op(Op::Store, args), .. }) => {
                    self.store(&args[0], args[1].scalar.bits(), self.value(&args[1])?, &mut after)?;
                }
                _ => return Err(Stop::Refused),
            }
        }
        Ok(after)
    }
}
