//! Reads the `assembly` block and the builtins.

use super::Reader;
use crate::ir::Reg;
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::TokenKind;
use crate::support::diagnostic::Result;
use crate::target::Target;
use crate::target::assembler::{Choice, Dialect, Duty, RegisterTraits, Spelled, Spelling};

const SPELLED: [(&str, Spelled); 8] = [
    ("stacked", Spelled::Stacked),
    ("number", Spelled::Number),
    ("zero", Spelled::Zero),
    ("symbol", Spelled::Symbol),
    ("memory", Spelled::Memory),
    ("displaced", Spelled::Displaced),
    ("global", Spelled::Global),
    ("slot", Spelled::Slot),
];

/// What marks a register or an immediate in the first dialect, and is left out in the second and in a constraint.
const SIGILS: [char; 2] = ['%', '$'];

impl Reader<'_> {
    pub(super) fn builtin(&mut self) -> Result<()> {
        let (name, text, constraints) = (self.text()?.text, self.text()?.text, self.text()?.text);
        self.target.assembler.builtins.insert(name, (text.replace("; ", "\n\t"), constraints));
        Ok(())
    }

    pub(super) fn assembly_statement(&mut self) -> Result<()> {
        let keyword = self.parser.token(TokenKind::Name, "`constraint`, `print`, `name` or `second_dialect`")?;
        match keyword.text.as_str() {
            "constraint" => {
                let (code, choices) = (self.text()?.text, self.list(Self::choice)?);
                self.target.assembler.constraints.insert(code, choices);
            }
            "print" => self.spelling()?,
            "name" => {
                let (name, register) = (self.text()?.text, self.register()?);
                self.target.assembler.names.insert(name, register);
            }
            "second_dialect" => {
                self.target.assembler.second_dialect =
                    Some(Dialect { enter: self.text()?.text, leave: self.text()?.text });
            }
            other => return Err(self.error(&keyword, format!("`{other}` says nothing about inline assembly"))),
        }
        Ok(())
    }

    /// A register class, a register, or a list of those.
    pub(super) fn registers(&mut self) -> Result<Vec<Reg>> {
        let one = |reader: &mut Self| {
            reader.named("bank or register", |target, name| {
                let reg_class = target
                    .reg_classes
                    .values()
                    .find(|reg_class| reg_class.name == name)
                    .map(|reg_class| reg_class.registers.clone());
                reg_class.or_else(|| Some(vec![target.registers.keys().find(|&id| target.registers[id].name == name)?]))
            })
        };
        if self.parser.peek(0).is_some_and(|token| token.is("(")) { Ok(self.list(one)?.concat()) } else { one(self) }
    }

    fn choice(&mut self) -> Result<Choice> {
        let signed = |reader: &mut Self| {
            let sign = if reader.parser.eat("-") { -1 } else { 1 };
            Ok(sign * reader.parser.int()?.min(u64::MAX.into()) as i128)
        };
        let words = [
            ("memory", Choice::Memory(0, 0)),
            ("symbol", Choice::Symbol),
            ("number", Choice::Between(i128::MIN, i128::MAX)),
            ("encodable", Choice::Encodable),
            ("stacked", Choice::Stacked(None)),
        ];
        if let Some((_, choice)) = words.into_iter().find(|(word, _)| self.parser.eat(word)) {
            return Ok(choice);
        }
        Ok(if self.parser.eat("between") {
            Choice::Between(signed(self)?, signed(self)?)
        } else if self.parser.eat("displaced") {
            Choice::Memory(signed(self)?, signed(self)?)
        } else if self.parser.eat("depth") {
            Choice::Stacked(Some(self.number()? as usize))
        } else if self.parser.eat("flag") {
            Choice::Flag(self.registers()?, self.text()?.text.replace("; ", "\n\t"))
        } else {
            Choice::Registers(self.registers()?)
        })
    }

    /// `"MODIFIER" WHAT [upto BITS] "TEXT" [else "TEXT"]`. A register's text has its views for holes.
    fn spelling(&mut self) -> Result<()> {
        let modifier = self.text()?;
        if modifier.text.len() > 1 {
            return Err(self.error(&modifier, "a modifier is one letter, or none"));
        }
        let subjects = match SPELLED.into_iter().find(|(word, _)| self.parser.eat(word)) {
            Some((_, spelled)) => vec![spelled],
            None => self.registers()?.into_iter().map(Spelled::Register).collect(),
        };
        let most_bits = if self.parser.eat("upto") { self.number()? } else { u32::MAX };
        let first = self.text()?;
        let second = if self.parser.eat("else") { Some(self.text()?.text) } else { None };
        for subject in subjects {
            let fill = |text: &str| {
                let Spelled::Register(register) = subject else { return text.to_owned() };
                let register = &self.target.registers[register];
                let views = self.target.reg_classes[register.reg_class].views.iter().zip(&register.spellings);
                views.fold(text.to_owned(), |text, (view, spelling)| text.replace(&["{", view, "}"].concat(), spelling))
            };
            let texts = [fill(&first.text), fill(second.as_ref().unwrap_or(&first.text)).replace(SIGILS, "")];
            if matches!(subject, Spelled::Register(_)) && texts.iter().any(|text| text.contains('{')) {
                return Err(self.error(&first, "this text names a view that the register does not have"));
            }
            let spellings = self.target.assembler.spellings.entry((modifier.text.chars().next(), subject));
            spellings.or_default().push(Spelling { most_bits, texts });
        }
        Ok(())
    }
}

/// Tells the assembler what the register classes and the convention say.
pub(super) fn complete(target: &mut Target) {
    let Target { assembler, registers, reg_classes, stack, convention, vectors, .. } = target;
    assembler.frame_record = -i64::from(stack.frame_pointer_bias);
    let traits = |(id, register): (Reg, &crate::target::Register)| {
        let duty = match id {
            _ if id == stack.pointer || Some(id) == stack.scratch || stack.reserved.contains(&id) => Duty::Reserved,
            _ if convention.withheld.contains_key(&id) => Duty::Reserved,
            _ if Some(id) == stack.link => Duty::Link,
            _ if id == stack.frame_pointer => Duty::FramePointer,
            _ if stack.callee_saved.contains(&id) => Duty::CalleeSaved,
            _ => Duty::Volatile,
        };
        let reg_class = &reg_classes[register.reg_class];
        RegisterTraits {
            is_float: reg_class.holds.iter().all(|ty| ty.scalar != Scalar::BOOL),
            bits: (reg_class.bytes * 8)
                .max(vectors.as_ref().filter(|it| it.reg_class == register.reg_class).map_or(0, |it| it.bits)),
            duty,
        }
    };
    assembler.registers = registers.iter().map(traits).collect();
    for (id, register) in registers.iter() {
        for name in register.spellings.iter().chain([&register.name]) {
            assembler.names.entry(name.trim_start_matches(SIGILS).to_ascii_lowercase()).or_insert(id);
        }
    }
}
