//! Fills the operands into the text of a statement.

use crate::codegen::legalize::shape::unsupported;
use crate::ir::{Fragment, Reg, Value};
use crate::support::diagnostic::{Error, Result};
use crate::target::assembler::{Assembler, Spelled};

/// Where the text finds an operand.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    /// With the width of the value in it.
    Register(Reg, u32),
    Stacked(usize),
    Number(i128),
    Symbol(Value, i64),
    /// With the offset from that register.
    Memory(Reg, i64),
    Global(Value, i64),
    Slot(Value, i64),
    /// The statement's successor with this index.
    Label(usize),
}

pub(super) struct Writer<'a> {
    pub assembler: &'a Assembler,
    /// What `${:uid}` stands for.
    pub id: u64,
    pub fragments: Vec<Fragment>,
    /// The registers that only stand for the allocator's choices, each with what it may choose, in the order of places.
    pub placed: &'a [(Reg, Vec<Reg>)],
}

impl Writer<'_> {
    pub fn put(&mut self, text: &str) {
        match self.fragments.last_mut() {
            Some(Fragment::Text(last)) => last.push_str(text),
            _ => self.fragments.push(Fragment::Text(text.into())),
        }
    }

    /// Writes `text` as lines of their own. `$(`, `$|` and `$)` hold a variant for each dialect.
    pub fn lines(&mut self, text: &str, dialect: usize, spots: &[Spot]) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.put("\t");
        let (mut rest, mut variant) = (text, None);
        loop {
            let is_shown = variant.is_none_or(|variant| variant == dialect);
            let (before, after) = rest.split_once('$').map_or((rest, None), |(before, after)| (before, Some(after)));
            self.put(if is_shown { before } else { "" });
            let Some(after) = after else { break };
            let length = match after.chars().next() {
                Some('{') => after.find('}').map(|end| end + 1),
                Some('0'..='9') => after.find(|c: char| !c.is_ascii_digit()).or(Some(after.len())),
                Some('$' | '(' | '|' | ')') => Some(1),
                _ => None,
            };
            let escape;
            (escape, rest) = after.split_at(length.ok_or_else(|| Error::new("inline assembly has a stray `$`"))?);
            match (escape, variant) {
                ("(", _) => variant = Some(0),
                ("|", Some(index)) => variant = Some(index + 1),
                (")", Some(_)) => variant = None,
                _ if !is_shown => {}
                // The second dialect has no sign for an immediate.
                ("$", _) if dialect == 1 => {}
                ("$" | "|", _) => self.put(escape),
                (")", _) => self.put("}"),
                ("{:uid}", _) => self.put(&self.id.to_string()),
                ("{:private}", _) => self.put(".L"),
                _ => self.operand(escape, dialect, spots)?,
            }
        }
        self.put("\n");
        Ok(())
    }

    /// `escape` is `N`, `{N}` or `{N:MODIFIER}`.
    fn operand(&mut self, escape: &str, dialect: usize, spots: &[Spot]) -> Result<()> {
        let inner = escape.trim_matches(['{', '}']);
        let (index, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        let spot = index.parse().ok().and_then(|index: usize| spots.get(index));
        let spot = spot.ok_or_else(|| Error::new(format!("inline assembly has no operand `${escape}`")))?;
        let written = (modifier.len() <= 1).then(|| self.spot(*spot, modifier.chars().next(), dialect));
        written.flatten().ok_or_else(|| unsupported(format_args!("`${escape}` on such an operand of inline assembly")))
    }

    fn spot(&mut self, spot: Spot, modifier: Option<char>, dialect: usize) -> Option<()> {
        let assembler = self.assembler;
        let find = |what, bits| assembler.spelling(what, modifier, bits);
        if let Spot::Register(register, bits) = spot
            && let Some(place) = self.placed.iter().rposition(|placed| placed.0 == register)
        {
            self.fragments.push(Fragment::Register { place, modifier, bits, dialect });
            let is_spelled =
                |&choice| find(Spelled::Register(choice), bits).is_some_and(|it| !it.texts[dialect].contains('{'));
            return self.placed[place].1.iter().all(is_spelled).then_some(());
        }
        let spelling = match spot {
            Spot::Label(index) => {
                self.fragments.push(Fragment::Label(index));
                return matches!(modifier, None | Some('l' | 'c' | 'P')).then_some(());
            }
            Spot::Register(register, bits) => find(Spelled::Register(register), bits),
            Spot::Stacked(_) => find(Spelled::Stacked, 0),
            Spot::Number(0) => find(Spelled::Zero, 0).or_else(|| find(Spelled::Number, 0)),
            Spot::Number(_) => find(Spelled::Number, 0),
            Spot::Symbol(..) => find(Spelled::Symbol, 0),
            Spot::Memory(_, 0) => find(Spelled::Memory, 0),
            Spot::Memory(..) => find(Spelled::Displaced, 0),
            Spot::Global(..) => find(Spelled::Global, 0),
            Spot::Slot(..) => find(Spelled::Slot, 0),
        };
        let mut parts = spelling?.texts[dialect].split('{');
        self.put(parts.next()?);
        for part in parts {
            let (hole, after) = part.split_once('}')?;
            match (hole, spot) {
                ("value", Spot::Number(number)) => self.put(&number.to_string()),
                ("negated", Spot::Number(number)) => self.put(&(-number).to_string()),
                ("value", Spot::Stacked(depth)) => self.put(&depth.to_string()),
                ("value", Spot::Symbol(symbol, offset) | Spot::Global(symbol, offset)) => {
                    self.fragments.push(Fragment::Address(symbol, offset))
                }
                ("offset", Spot::Memory(_, offset)) => self.put(&offset.to_string()),
                ("base", Spot::Memory(base, _)) => self.spot(Spot::Register(base, u32::MAX), None, dialect)?,
                ("offset", Spot::Slot(slot, offset)) => self.fragments.push(Fragment::Address(slot, offset)),
                ("base", Spot::Slot(slot, _)) => self.fragments.push(Fragment::Base(slot)),
                _ => return None,
            }
            self.put(after);
        }
        Some(())
    }
}
