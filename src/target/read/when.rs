//! Reads `when` blocks, and the statements that only they have.

use super::Reader;
use crate::rewrite::rules::TokenKind;
use crate::support::diagnostic::Result;
use crate::target::subtarget::{Literal, SEMANTICS, VECTORS};

impl Reader<'_> {
    /// `when "A" && !"B" || module "C" { ... }`. What it declares may replace what stands before it.
    pub(super) fn when(&mut self) -> Result<()> {
        let (keyword, is_included) = (self.parser.last_span(), self.includes > 0);
        if self.reason.is_some() && !is_included {
            return Err(self.parser.source.error(keyword, "`when` blocks do not nest: use `&&`"));
        }
        let alternatives = self.separated("||", |reader| reader.separated("&&", Self::literal))?;
        let is_feature = |literal: &Literal| self.target.switches.features().any(|feature| feature == literal.0);
        if self.reason.is_some() && !alternatives.iter().flatten().all(is_feature) {
            let message = "within another `when`, only what an `implies` above has named can be asked about";
            return Err(self.parser.source.error(keyword, message));
        }
        let met = alternatives.iter().find(|literals| self.conditions.meet(literals));
        let reason = met.map(|literals| self.spell(literals));
        // What is defined for a check alone must not change how an extension reads.
        let semantics = self.target.switches.names.get_index_of(SEMANTICS).map(|name| (name, true));
        let is_for_checks = met.zip(semantics).is_some_and(|(met, semantics)| met.contains(&semantics));
        let definitions = is_for_checks.then(|| self.parser.definitions.clone());
        if self.reason.is_none() && !self.parser.peek(1).is_some_and(|token| token.is("}")) {
            let mut level = 0;
            let mut inside = (0..).map_while(|ahead| self.parser.peek(ahead)).take_while(|token| {
                level += i32::from(token.is("{")) - i32::from(token.is("}"));
                level > 0
            });
            let has_patterns = inside.any(|token| token.is("=>") || token.is("include"));
            self.target.switches.blocks.push((alternatives, has_patterns));
        }
        if reason.is_none() {
            return self.parser.skip_block();
        }
        let outside = std::mem::take(&mut self.declared);
        let added: Vec<_> = outside.iter().filter(|&key| self.inherited.insert(key.clone())).cloned().collect();
        let outer = std::mem::replace(&mut self.reason, reason);
        self.block(Self::statement)?;
        self.reason = outer;
        definitions.into_iter().for_each(|definitions| self.parser.definitions = definitions);
        added.iter().for_each(|key| _ = self.inherited.remove(key));
        self.declared.extend(outside);
        Ok(())
    }

    fn separated<T>(&mut self, sign: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.parser.eat(sign) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn literal(&mut self) -> Result<Literal> {
        let holds = !self.parser.eat("!");
        let prefix = if self.parser.eat("module") { "module " } else { "" };
        let word = [VECTORS, SEMANTICS].into_iter().find(|name| self.parser.eat(&name[1..]));
        let name =
            word.map_or_else(|| self.text().map(|text| [prefix, &text.text].concat()), |word| Ok(word.into()))?;
        Ok((self.switch(name), holds))
    }

    fn switch(&mut self, name: String) -> usize {
        let switches = &mut self.target.switches;
        let (is_given, index) = (self.given.contains(&name), switches.names.insert_full(name, ()).0);
        self.conditions.0.extend(is_given.then_some(index));
        switches.given.0.extend(is_given.then_some(index));
        index
    }

    /// `implies "NAME" ("+FEATURE", ...)`.
    pub(super) fn implies(&mut self) -> Result<()> {
        let name = |reader: &mut Self| {
            let name = reader.text()?.text;
            name.strip_prefix('+').into_iter().for_each(|feature| _ = reader.switch(format!("-{feature}")));
            Ok(reader.switch(name))
        };
        let implication = (name(self)?, self.list(name)?);
        self.target.switches.implications.push(implication);
        if !self.given.is_empty() {
            self.target.switches.complete(&mut self.conditions);
        }
        Ok(())
    }

    /// The names that hold, for a message.
    fn spell(&self, literals: &[Literal]) -> String {
        let names = literals.iter().filter(|it| it.1).filter_map(|it| self.target.switches.names.get_index(it.0));
        let spell = |(name, ()): (&String, &())| match name.strip_prefix("module ") {
            Some(flag) => format!("the module flag `{flag}`"),
            None if name == VECTORS => "a vector".into(),
            None if name == SEMANTICS => "a check".into(),
            None if name.starts_with(['+', '-']) => format!("the feature `{name}`"),
            None => format!("the attribute `{name}`"),
        };
        let spelled = names.map(spell).collect::<Vec<_>>().join(" with ");
        if spelled.is_empty() { "this function's set of features".into() } else { spelled }
    }

    /// The condition of the block that a statement has to be in.
    pub(super) fn reason(&self) -> Result<String> {
        let misplaced = || self.parser.source.error(self.parser.last_span(), "this belongs in a `when` block");
        self.reason.clone().ok_or_else(misplaced)
    }

    /// `without (REGISTER, BANK, "BUILTIN", ...)`.
    pub(super) fn without(&mut self) -> Result<()> {
        let reason = self.reason()?;
        let item = |reader: &mut Self| {
            if reader.parser.at(TokenKind::Text) {
                let name = reader.text()?;
                let removed = reader.target.assembler.builtins.remove(&name.text);
                return removed.map(drop).ok_or_else(|| reader.error(&name, "there is no such builtin"));
            }
            let registers = reader.registers()?;
            reader.target.convention.withheld.extend(registers.into_iter().map(|register| (register, reason.clone())));
            Ok(())
        };
        self.list(item).map(drop)
    }

    /// `property TYPE BITS`: bits of a property in the object's `.note.gnu.property`.
    pub(super) fn property(&mut self) -> Result<()> {
        let mut word = || {
            let number = u32::try_from(self.parser.int()?);
            number.map_err(|_| self.parser.source.error(self.parser.last_span(), "this has more than 32 bits"))
        };
        let (kind, bits) = (word()?, word()?);
        *self.target.properties.entry(kind).or_default() |= bits;
        Ok(())
    }
}
