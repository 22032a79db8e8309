//! Reads a description: its registers, forms and convention here, and its patterns in [`entries`].

mod assembler;
mod entries;
mod semantics;
mod vectors;
mod when;

use std::ops::RangeInclusive;
use std::path::Path;

use super::semantics::Clause;
use super::template::Subject;
use super::{
    ConditionId, Conditions, Form, FormId, GlueId, Home, Offsets, Origin, Reach, RegClass, RegClassId, Register,
    Target, Template,
};
use crate::ir::{DataLayout, Reg};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{Bindings, Parser, ScalarVar, Token, TokenKind, scalar_named};
use crate::support::arena::{Key, Set};
use crate::support::diagnostic::{Error, Result, Source};
use crate::target::Abi;

/// The register allocator's limits, and the bits in a set of glue registers.
const MAX_REG_CLASSES: usize = 3;
const MAX_CLASS_REGISTERS: usize = 63;
const MAX_GLUE: usize = 32;
const MAX_UNPROBED_BYTES: u32 = 2048;

/// The longest chain of descriptions that extend each other.
const MAX_BASES: usize = 16;
/// What an extension may declare anew.
const REPLACEABLE: [&str; 4] = ["instruction", "mode", "setting", "text"];

pub(super) fn read(source: &Source, bases: Option<&[Source]>, conditions: &Conditions) -> Result<Target> {
    let Reader { mut target, mut declared, inherited, .. } =
        Reader::run(source, bases, conditions.clone(), Vec::new(), 0)?;
    declared.extend(inherited);
    assembler::complete(&mut target);
    let moves = target
        .reg_classes
        .values()
        .flat_map(|reg_class| ["move", "spill", "reload"].map(|kind| format!("{kind}_{}", reg_class.name)));
    let wide = target.vectors.iter().map(|it| (it.bits, &target.reg_classes[it.reg_class]));
    let wide = wide.filter(|(bits, reg_class)| *bits > 8 * reg_class.bytes).flat_map(|(bits, reg_class)| {
        ["move", "spill", "reload"].map(|kind| format!("{kind}{bits}_{}", reg_class.name))
    });
    let moves = moves.chain(wide);
    // A branch's own text begins an `if`.
    let clauses = Clause::ALL[1..].iter().map(|clause| clause.name()).filter(|_| target.is_structured);
    let control = clauses.chain((!target.is_structured).then_some("jump"));
    let texts = moves.chain(control.chain(["return", "add"]).map(String::from)).map(|name| ("text", name));
    let settings = ["stack_pointer", "frame_pointer", "stack_align"].map(|name| ("setting", name.to_owned()));
    match texts.chain(settings).find(|required| !declared.contains(required)) {
        Some((kind, name)) => Err(Error::new(format!("{} lacks the {kind} `{name}`", source.name))),
        None => Ok(target),
    }
}

struct Reader<'a> {
    parser: Parser<'a>,
    target: Target,
    declared: Set<(&'static str, String)>,
    /// What the descriptions that this one extends have declared.
    inherited: Set<(&'static str, String)>,
    conditions: Conditions,
    /// The features that an extension turns on for every function.
    given: Vec<String>,
    /// In a `when` block, what turned it on.
    reason: Option<String>,
    /// Which of the target's sources is being read, and within how many others.
    source: usize,
    includes: usize,
    /// In a `widest` block, its range.
    widest: Option<RangeInclusive<u32>>,
}

impl<'a> Reader<'a> {
    fn run(
        source: &'a Source,
        bases: Option<&[Source]>,
        conditions: Conditions,
        given: Vec<String>,
        depth: usize,
    ) -> Result<Self> {
        let (target, declared, inherited, reason, includes, widest) = Default::default();
        let parser = Parser::new(source)?;
        let mut reader =
            Self { parser, target, declared, inherited, conditions, given, reason, source: 0, includes, widest };
        if !reader.parser.at_label() && reader.parser.eat("extends") {
            reader.base(bases, depth)?;
        }
        reader.target.descriptions.push(source.clone());
        reader.statements()
    }

    fn statements(mut self) -> Result<Self> {
        self.source = self.target.sources.len();
        self.target.sources.push(self.parser.source.clone());
        while self.parser.peek(0).is_some() {
            self.statement()?;
        }
        Ok(self)
    }

    /// Reads a file whose path is relative to this one, as if it stood here.
    fn include(&mut self, bindings: Bindings) -> Result<()> {
        let name = self.text()?;
        if self.includes == MAX_BASES {
            return Err(self.error(&name, format!("this includes itself, or more than {MAX_BASES} others in a row")));
        }
        let path = Path::new(&self.parser.source.name).with_file_name(&name.text);
        let source = match super::is_shipped(self.parser.source) {
            true => super::shipped_file(&path).ok_or_else(|| Error::new("glair ships no such file")).flatten(),
            false => Source::read(path),
        };
        let source = source.map_err(|error| self.error(&name, error.to_string()))?;
        let inner = Reader {
            parser: Parser::with_definitions(&source, std::mem::take(&mut self.parser.definitions), None, bindings)?,
            target: std::mem::take(&mut self.target),
            declared: std::mem::take(&mut self.declared),
            inherited: std::mem::take(&mut self.inherited),
            conditions: self.conditions.clone(),
            given: self.given.clone(),
            reason: self.reason.clone(),
            source: 0,
            includes: self.includes + 1,
            widest: self.widest.clone(),
        };
        let inner = inner.statements()?;
        (self.target, self.declared, self.inherited) = (inner.target, inner.declared, inner.inherited);
        (self.parser.definitions, self.conditions) = (inner.parser.definitions, inner.conditions);
        Ok(())
    }

    /// Starts from a shipped description, or from a file whose path is relative to this one.
    fn base(&mut self, bases: Option<&[Source]>, depth: usize) -> Result<()> {
        let name = self.text()?;
        if depth == MAX_BASES {
            return Err(self.error(&name, format!("this extends itself, or more than {MAX_BASES} others in a row")));
        }
        let known = bases.and_then(<[Source]>::split_last);
        let source = match known {
            Some((source, _)) => Ok(source.clone()),
            None if name.text.contains(['.', '/']) => {
                Source::read(Path::new(&self.parser.source.name).with_file_name(&name.text))
            }
            None => super::shipped(&name.text),
        };
        let source = source.map_err(|error| self.error(&name, error.to_string()))?;
        if !self.parser.at_label() && self.parser.eat("with") {
            let features = self.list(|reader| Ok(reader.text()?.text))?;
            self.given.extend(features);
        }
        let base =
            Reader::run(&source, known.map(|known| known.1), self.conditions.clone(), self.given.clone(), depth + 1)?;
        if let Some(unknown) = self.given.iter().find(|it| depth == 0 && !base.target.switches.names.contains_key(*it))
        {
            return Err(self.error(&name, format!("no `when` block of this description asks about `{unknown}`")));
        }
        self.parser.definitions = base.parser.definitions;
        self.target = Target { triples: Vec::new(), ..base.target };
        self.conditions = base.conditions;
        self.inherited = base.declared.into_iter().chain(base.inherited).collect();
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        if self.parser.at_label() {
            return self.instruction();
        }
        if let Some(bindings) = self.parser.eat_include() {
            return self.include(bindings);
        }
        let keyword = self.parser.token(TokenKind::Name, "a declaration or an instruction")?;
        match keyword.text.as_str() {
            "bank" | "triples" | "layout" | "structured" | "intrinsic" | "implies" if self.reason.is_some() => {
                return Err(self.error(&keyword, "this holds for a whole module, so it cannot be in a `when` block"));
            }
            "define" => self.parser.definition()?,
            "triples" => self.target.triples = self.list(|reader| Ok(reader.text()?.text))?,
            "layout" => {
                let text = self.text()?;
                let layout = DataLayout::parse(&text.text);
                self.target.layout = layout.map_err(|part| self.error(&text, format!("`{part}` is malformed")))?;
            }
            "instruction_bytes" => self.target.instruction_bytes = self.number()?,
            "line_bytes" => self.target.line_bytes = self.number()?,
            "jump_range" => self.target.jump_range = Some(self.range()?),
            "bank" if !self.target.semantics.state.is_empty() => {
                return Err(self.error(&keyword, "every `bank` comes before any `state`"));
            }
            "bank" => self.reg_class()?,
            "glue" => {
                let name = self.declare("glue register")?;
                if self.target.glue.push(name.text.clone()).index() == MAX_GLUE {
                    return Err(self.error(&name, format!("a target has at most {MAX_GLUE} glue registers")));
                }
            }
            "form" => self.form()?,
            "conditions" => drop(self.list(Self::condition_pair)?),
            "convention" => self.block(Self::setting)?,
            "assembly" => self.block(Self::assembly_statement)?,
            "builtin" => self.builtin()?,
            "text" => self.named_text()?,
            "operand" => self.operand()?,
            "structured" => self.target.is_structured = true,
            "intrinsic" => self.intrinsic()?,
            "state" => self.state()?,
            "condition" => self.condition_meaning()?,
            "promise" => self.promise()?,
            "mode" => self.mode()?,
            "instruction" => self.machine_instruction()?,
            "compact" => self.target.compact = self.list(Self::register)?,
            "directive" => {
                let text = self.text()?.text;
                self.target.directives.push(text);
            }
            "when" => self.when()?,
            "implies" => self.implies()?,
            "vectors" => self.vectors()?,
            "widest" => self.widest()?,
            "without" => self.without()?,
            "refuse" => self.target.refused = Some(self.reason()?),
            "property" => self.property()?,
            "extends" => return Err(self.error(&keyword, "`extends` has to come first in its file")),
            other => {
                return Err(self.error(&keyword, format!("`{other}` starts no declaration, and is no attribute here")));
            }
        }
        Ok(())
    }

    fn reg_class(&mut self) -> Result<()> {
        let name = self.declare("form or operand")?;
        if self.target.reg_classes.len() == MAX_REG_CLASSES {
            return Err(self.error(&name, format!("a target has at most {MAX_REG_CLASSES} banks")));
        }
        self.parser.expect("bytes")?;
        let bytes = self.power_of_two()?;
        self.parser.expect("holds")?;
        let holds = self.list(|reader| reader.scalar().map(Ty::scalar))?;
        let extends =
            if self.parser.eat("extends") { self.list(|reader| reader.scalar().map(Ty::scalar))? } else { Vec::new() };
        self.parser.expect("views")?;
        let views = self.list(|reader| Ok(reader.parser.token(TokenKind::Name, "a view")?.text))?;
        let reg_class = RegClassId::new(self.target.reg_classes.len());
        let form =
            self.target.forms.push(Form { name: name.text.clone(), home: Home::RegClass(reg_class), mask_bits: None });
        let origin = Origin { source: self.source, span: name.span };
        self.target.reg_classes.push(RegClass {
            name: name.text,
            origin,
            bytes,
            holds,
            extends,
            views,
            registers: Vec::new(),
            form,
        });
        self.block(|reader| reader.reg_class_register(reg_class))
    }

    fn scalar(&mut self) -> Result<Scalar> {
        self.named("type", |_, name| match scalar_named(name)? {
            ScalarVar::Fixed(scalar) => Some(scalar),
            ScalarVar::Open(_) => None,
        })
    }

    fn reg_class_register(&mut self, reg_class: RegClassId) -> Result<()> {
        let name = self.declare("register")?;
        let spellings = self.list(|reader| Ok(reader.text()?.text))?;
        if spellings.is_empty() || spellings.len() != self.target.reg_classes[reg_class].views.len() {
            return Err(self.error(&name, "a register has one spelling for each view of its bank"));
        }
        if self.target.reg_classes[reg_class].registers.len() == MAX_CLASS_REGISTERS {
            return Err(self.error(&name, format!("a bank has at most {MAX_CLASS_REGISTERS} registers")));
        }
        let dwarf = if self.parser.eat("dwarf") { Some(self.number()?) } else { None };
        let register = self.target.registers.push(Register { name: name.text, reg_class, spellings, dwarf });
        self.target.reg_classes[reg_class].registers.push(register);
        Ok(())
    }

    fn form(&mut self) -> Result<()> {
        let name = self.declare("form or operand")?.text;
        let home = match self.parser.eat("in") {
            true => Home::Glue(self.glue()?),
            false => self.parser.expect("is").and_then(|()| self.reg_class_name()).map(Home::RegClass)?,
        };
        let has_masks = matches!(home, Home::RegClass(_)) && !self.parser.at_label() && self.parser.eat("masks");
        let mask_bits = has_masks.then(|| self.mask_bits()).transpose()?;
        self.target.forms.push(Form { name, home, mask_bits });
        Ok(())
    }

    fn condition_pair(&mut self) -> Result<()> {
        let [first, second] = <[Token; 2]>::try_from(self.list(|reader| reader.declare("condition"))?)
            .map_err(|_| self.parser.source.error(self.parser.last_span(), "a condition comes with its negation"))?;
        let id = self.target.conditions.push((first.text, ConditionId::new(self.target.conditions.len() + 1)));
        self.target.conditions.push((second.text, id));
        Ok(())
    }

    fn setting(&mut self) -> Result<()> {
        let name = self.declare("setting")?;
        match name.text.as_str() {
            "abi" => self.target.convention.abi = self.named("ABI", |_, name| Abi::named(name))?,
            "int_args" => self.target.convention.int_args = self.list(Self::register)?,
            "float_args" => self.target.convention.float_args = self.list(Self::register)?,
            "int_results" => self.target.convention.int_results = self.list(Self::register)?,
            "float_results" => self.target.convention.float_results = self.list(Self::register)?,
            "vector_results" => self.target.convention.vector_results = self.list(Self::register)?,
            "fast_int_args" => self.target.convention.fast_int_args = self.list(Self::register)?,
            "fast_float_args" => self.target.convention.fast_float_args = self.list(Self::register)?,
            "wide_vectors" => self.target.convention.wide_vectors = Some((self.number()?, self.reason()?)),
            "misaligned" => {
                let is_split =
                    |_: &Target, name: &str| [("split", true), ("allowed", false)].into_iter().find(|it| it.0 == name);
                self.target.convention.splits_misaligned = self.named("way to treat an access", is_split)?.1;
            }
            "stack_guard_offset" => self.target.convention.stack_guard_offset = self.number()? as i32,
            "unprobed_bytes" => {
                self.target.stack.unprobed_bytes = self.number()?;
                if self.target.stack.unprobed_bytes > MAX_UNPROBED_BYTES {
                    let message = format!("this is at most {MAX_UNPROBED_BYTES}, half of the least guard page");
                    return Err(self.parser.source.error(self.parser.last_span(), message));
                }
            }
            "float_count" => self.target.convention.float_count = Some(self.register()?),
            "indirect_result" => self.target.convention.indirect_result = Some(self.register()?),
            "stack_align" => self.target.convention.stack_align = self.power_of_two()?,
            "preserved" => self.target.stack.callee_saved = self.list(Self::register)?,
            "also_preserved" => self.target.stack.also_callee_saved = self.list(Self::registers)?.concat(),
            "reserved" => self.target.stack.reserved = self.list(Self::register)?,
            "scratch" => self.target.stack.scratch = Some(self.register()?),
            "preserved_bytes" => self.target.stack.callee_saved_bytes = Some(self.power_of_two()?),
            "push_bytes" => self.target.stack.push_bytes = self.power_of_two()?,
            "frame_pointer_bias" => self.target.stack.frame_pointer_bias = self.number()?,
            "link_register" => self.target.stack.link = Some(self.register()?),
            "stack_pointer" => self.target.stack.pointer = self.register()?,
            "frame_pointer" => self.target.stack.frame_pointer = self.register()?,
            "return_address_bytes" => self.target.stack.return_address_bytes = self.number()?,
            "red_zone" => self.target.stack.red_zone = self.number()?,
            other => return Err(self.error(&name, format!("a convention has no setting `{other}`"))),
        }
        Ok(())
    }

    /// Every such text has the same names, in the order that emission fills them in.
    fn named_text(&mut self) -> Result<()> {
        let name = self.declare("text")?.text;
        let mut variants = Vec::new();
        while variants.is_empty() || !self.parser.at_label() && self.parser.eat("else") {
            let (text, mut reach) = (self.text()?, Reach::default());
            while !self.parser.at_label() && self.parser.eat("reach") {
                reach.0.push(self.offsets()?);
            }
            let reg_classes = || self.target.reg_classes.values();
            let reg_class = reg_classes()
                .find(|reg_class| name.ends_with(&format!("_{}", reg_class.name)))
                .or(reg_classes().next());
            let register = Subject::Register { views: reg_class.map_or(&[], |reg_class| &reg_class.views) };
            let registers = ["from", "to", "high"].map(|name| (name, register));
            let names = [registers, ["base", "offset", "target"].map(|name| (name, Subject::Other))].concat();
            variants.push((Template::parse(&text.text, &names).map_err(|message| self.error(&text, message))?, reach));
        }
        if name == "add" && variants.last().is_some_and(|(_, reach)| !reach.0.is_empty()) {
            let message = "`add` has to reach any offset: give it an `else` text with no `reach`";
            return Err(self.parser.source.error(self.parser.last_span(), message));
        }
        self.target.text_ids.insert(name, self.target.texts.push(variants));
        Ok(())
    }

    /// Reads `(LEAST, MOST)` or `(LEAST, MOST, STEP)`.
    fn offsets(&mut self) -> Result<Offsets> {
        let numbers = self.list(|reader| {
            let sign = if reader.parser.eat("-") { -1 } else { 1 };
            Ok(sign * reader.parser.int()?.min(1 << 40) as i64)
        })?;
        let fault = match numbers[..] {
            _ if self.target.stack.scratch.is_none() => "`reach` needs a `scratch` register in the convention above",
            [least, most] if least <= 0 && most >= 0 => return Ok(Offsets { least, most, step: 1 }),
            [least, most, step] if least <= 0 && most >= 0 && step > 0 => return Ok(Offsets { least, most, step }),
            _ => "a reach is `(LEAST, MOST)` or `(LEAST, MOST, STEP)`, and includes 0",
        };
        Err(self.parser.source.error(self.parser.last_span(), fault))
    }

    fn error(&self, token: &Token, message: impl AsRef<str>) -> Error {
        self.parser.source.error(token.span.clone(), message)
    }

    fn declare(&mut self, kind: &'static str) -> Result<Token> {
        let name = self.parser.token(TokenKind::Name, &format!("the name of the {kind}"))?;
        let key = (kind, name.text.clone());
        if self.inherited.contains(&key) && !REPLACEABLE.contains(&kind) || !self.declared.insert(key) {
            return Err(self.error(&name, format!("the {kind} `{}` is already declared", name.text)));
        }
        Ok(name)
    }

    fn block(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.parser.expect("{")?;
        while !self.parser.eat("}") {
            item(self)?;
        }
        Ok(())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parser.expect("(")?;
        let mut items = Vec::new();
        while self.parser.continues_list(items.len())? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn text(&mut self) -> Result<Token> {
        self.parser.token(TokenKind::Text, "a text in quotes")
    }

    fn number(&mut self) -> Result<u32> {
        let number = u16::try_from(self.parser.int()?).map(u32::from);
        number.map_err(|_| self.parser.source.error(self.parser.last_span(), "this number is too large"))
    }

    /// How far a branch can go, in bytes.
    fn range(&mut self) -> Result<u32> {
        let range = self.parser.int()?.min(u32::MAX.into()) as u32;
        let message = "a range needs `line_bytes` above, to measure distances with";
        (self.target.line_bytes > 0)
            .then_some(range)
            .ok_or_else(|| self.parser.source.error(self.parser.last_span(), message))
    }

    fn power_of_two(&mut self) -> Result<u32> {
        let number = Some(self.number()?).filter(|number| number.is_power_of_two());
        number.ok_or_else(|| self.parser.source.error(self.parser.last_span(), "this has to be a power of two"))
    }

    fn named<T>(&mut self, kind: &str, find: impl Fn(&Target, &str) -> Option<T>) -> Result<T> {
        let name = self.parser.token(TokenKind::Name, &format!("the name of the {kind}"))?;
        find(&self.target, &name.text).ok_or_else(|| self.error(&name, format!("there is no {kind} `{}`", name.text)))
    }

    fn register(&mut self) -> Result<Reg> {
        self.named("register", |target, name| target.registers.keys().find(|&id| target.registers[id].name == name))
    }

    fn reg_class_name(&mut self) -> Result<RegClassId> {
        self.named("bank", |target, name| target.reg_classes.keys().find(|&id| target.reg_classes[id].name == name))
    }

    fn glue(&mut self) -> Result<GlueId> {
        self.named("glue register", |target, name| target.glue.keys().find(|&id| target.glue[id] == name))
    }

    fn condition(&mut self) -> Result<ConditionId> {
        self.named("condition", |target, name| target.conditions.keys().find(|&id| target.conditions[id].0 == name))
    }
}

fn form_named(target: &Target, name: &str) -> Option<FormId> {
    target.forms.keys().find(|&id| target.forms[id].name == name)
}
