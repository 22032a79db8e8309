//! LLVM's constraint strings, and the choice of one way to pass each operand.

use std::ops::RangeInclusive;

use crate::codegen::legalize::scalar::{Kind, Scalar, Scalars, signed};
use crate::codegen::legalize::shape::{Member, unsupported};
use crate::ir::Reg;
use crate::support::diagnostic::{Error, Result};
use crate::target::assembler::{Assembler, Choice};

pub(super) struct Constraint<'t> {
    pub text: &'t str,
    pub is_output: bool,
    /// The argument is the operand's address.
    pub is_indirect: bool,
    pub is_early: bool,
    /// The codes of each alternative.
    alternatives: Vec<Vec<&'t str>>,
}

/// The constraints of the operands, and the names of what is clobbered, with their braces.
pub(super) fn parse(list: &str) -> Result<(Vec<Constraint<'_>>, Vec<&str>)> {
    let (mut operands, mut clobbers) = (Vec::new(), Vec::new());
    for text in list.split(',').filter(|_| !list.is_empty()) {
        match text.strip_prefix('~') {
            Some(name) => clobbers.push(name),
            // A label of `asm goto` is no operand that has to be passed.
            None if text.starts_with('!') => {}
            None => operands.push(Constraint::parse(text).ok_or_else(|| unknown(text))?),
        }
    }
    Ok((operands, clobbers))
}

fn unknown(text: &str) -> Error {
    unsupported(format_args!("the constraint `{text}` of inline assembly"))
}

impl<'t> Constraint<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let codes = text.trim_start_matches(['=', '*', '&', '%']);
        let has = |sign| text[..text.len() - codes.len()].contains(sign);
        let alternatives = codes.split('|').map(split_codes).collect::<Option<_>>()?;
        Some(Self { text, is_output: has('='), is_indirect: has('*'), is_early: has('&'), alternatives })
    }

    fn codes(&self, alternative: usize) -> &[&'t str] {
        &self.alternatives[alternative.min(self.alternatives.len() - 1)]
    }

    /// The output whose register an input shares.
    fn tie(&self, alternative: usize) -> Option<usize> {
        self.codes(alternative).iter().find_map(|code| code.parse().ok())
    }
}

/// A code is a letter, a number, a name in braces, two letters after `^`, or a count and as many letters after `@`.
fn split_codes(mut rest: &str) -> Option<Vec<&str>> {
    let mut codes = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (start, end) = match first {
            '{' => (0, rest.find('}')? + 1),
            '^' => (1, 3),
            '@' => (2, 2 + rest.get(1..2)?.parse::<usize>().ok()?),
            '0'..='9' => (0, rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())),
            _ => (0, 1),
        };
        codes.push(rest.get(start..end)?);
        rest = &rest[end..];
    }
    Some(codes)
}

pub(super) struct Operand<'t, 'a> {
    pub constraint: Constraint<'t>,
    /// Of its value. What an address points at has none if no register could hold it.
    pub shape: Option<Member>,
    /// An input's lanes, or the address of an indirect operand.
    pub given: Scalars<'a>,
}

/// How an operand is passed.
#[derive(Clone)]
pub(super) enum Way<'a> {
    /// In one of these. A flag has the text that puts it there.
    Register(Vec<Reg>, Option<&'a str>),
    /// Where this output is.
    Tied(usize),
    Stacked(Option<usize>),
    /// With the offsets that may be added to its base register.
    Memory(RangeInclusive<i128>),
    Number(i128),
    Symbol(Scalar<'a>, i64),
}

impl Assembler {
    /// The register that a name in braces means.
    pub(super) fn register(&self, code: &str) -> Option<Reg> {
        self.names.get(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase()).copied()
    }

    /// The first alternative that has a way for every operand.
    pub(super) fn choose<'a>(&'a self, operands: &[Operand<'_, 'a>]) -> Result<Vec<Way<'a>>> {
        let attempt = |alternative: usize| {
            let ties: Vec<_> = operands.iter().filter_map(|operand| operand.constraint.tie(alternative)).collect();
            let way = |(index, operand): (usize, &Operand<'_, 'a>)| match operand.constraint.tie(alternative) {
                Some(output) => {
                    let is_proper = operands.get(output).is_some_and(|tied| tied.constraint.is_output)
                        && !operand.constraint.is_output;
                    if is_proper { Ok(Way::Tied(output)) } else { Err(unknown(operand.constraint.text)) }
                }
                None => self.way(operand, alternative, ties.contains(&index)),
            };
            operands.iter().enumerate().map(way).collect::<Result<Vec<_>>>()
        };
        let count = operands.iter().map(|operand| operand.constraint.alternatives.len()).max().unwrap_or(1);
        (1..count).fold(attempt(0), |chosen, next| chosen.or_else(|error| attempt(next).map_err(|_| error)))
    }

    /// A constant is best, and then what the operand is already in: memory if it is indirect, else a register.
    fn way<'a>(&'a self, operand: &Operand<'_, 'a>, alternative: usize, is_tied: bool) -> Result<Way<'a>> {
        let Operand { constraint, shape, given } = operand;
        let holds = |register: &Reg| shape.is_some_and(|shape| shape.bits() <= self.registers[*register].bits);
        let constant =
            given.first().copied().filter(|first| !constraint.is_indirect && given.len() == 1 && !first.is_wide());
        let number = constant.and_then(|constant| Some((constant.constant_bits()? as u64, constant.bits().min(64))));
        let readings = number
            .map(|(number, bits)| [if bits == 1 { number.into() } else { signed(number, bits).into() }, number.into()]);
        let offer = |choice: &'a Choice| match choice {
            Choice::Between(least, most) => {
                Some((0, Way::Number(readings?.into_iter().find(|number| (least..=most).contains(&number))?)))
            }
            Choice::Symbol => constant?.as_symbol().map(|(symbol, offset)| (0, Way::Symbol(symbol, offset))),
            &Choice::Memory(least, most) => {
                Some((if constraint.is_indirect && !is_tied { 1 } else { 3 }, Way::Memory(least..=most)))
            }
            Choice::Registers(registers) => {
                holds(registers.first()?).then(|| (2, Way::Register(registers.clone(), None)))
            }
            Choice::Flag(registers, text) => (constraint.is_output && holds(registers.first()?))
                .then(|| (2, Way::Register(registers.clone(), Some(text)))),
            Choice::Stacked(depth) => {
                let is_float = [Kind::FLOAT, Kind::DOUBLE, Kind::EXTENDED].map(Member::scalar).contains(&(*shape)?);
                is_float.then_some((2, Way::Stacked(*depth)))
            }
            Choice::Encodable => Some((4, Way::Number(readings?[0]))),
        };
        let (mut offers, mut is_known) = (Vec::new(), false);
        for &code in constraint.codes(alternative) {
            let (choices, register) = (self.constraints.get(code), self.register(code));
            is_known |= choices.is_some() || register.is_some();
            offers.extend(choices.into_iter().flatten().filter_map(offer));
            offers.extend(register.filter(holds).map(|register| (2, Way::Register(vec![register], None))));
        }
        offers.into_iter().min_by_key(|offer| offer.0).map(|offer| offer.1).ok_or_else(|| match is_known {
            true => {
                Error::new(format!("an operand of inline assembly does not fit its constraint `{}`", constraint.text))
            }
            false => unknown(constraint.text),
        })
    }
}
