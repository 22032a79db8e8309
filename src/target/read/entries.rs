//! Reads operands and instructions.

use super::{Reader, form_named};
use crate::ir::Op;
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::{Resolver, ScalarVar, TermKind, Token, TokenKind};
use crate::support::arena::Key;
use crate::support::diagnostic::Result;
use crate::target::template::Subject;
use crate::target::{AddressRole, Entry, Home, Instruction, Operand, Role, Target, Template};

fn role_named(target: &Target, name: &str) -> Option<Role> {
    let operand = || target.operands.keys().find(|&id| target.operands[id].name == name).map(Role::Operand);
    let address = || AddressRole::NAMED.iter().find(|(known, _)| *known == name).map(|&(_, role)| Role::Address(role));
    form_named(target, name).map(Role::Form).or_else(operand).or_else(address)
}

/// What an instruction's attributes leave to be read once all its names are known.
#[derive(Default)]
struct Pending {
    temps: Vec<String>,
    untied: Option<Token>,
    inverse: Option<Token>,
    spilled: Option<Token>,
    cost: Option<f32>,
}

impl Reader<'_> {
    pub(super) fn operand(&mut self) -> Result<()> {
        let name = self.declare("form or operand")?.text;
        let mut alternatives = Vec::new();
        self.block(|reader| {
            let (mut entry, values) = reader.entry()?;
            let (text, mut cost) = (reader.text()?, None);
            let inverse =
                if !reader.parser.at_label() && reader.parser.eat("inverse") { Some(reader.text()?) } else { None };
            while reader.price(&mut entry, &mut cost)? {}
            let template = |text| reader.template(text, &reader.field_names(&entry, &values));
            let (text, inverse) = (template(&text)?, inverse.as_ref().map(template).transpose()?);
            let entry = Entry { text, cost: cost.unwrap_or(0.0), ..entry };
            let all = &mut reader.target.alternatives;
            let id = all.push(entry);
            all[id].negation = inverse.map(|text| all.push(Entry { text, negation: Some(id), ..all[id].clone() }));
            alternatives.push(id);
            Ok(())
        })?;
        self.target.operands.push(Operand { name, alternatives });
        Ok(())
    }

    /// Reads up to the `=>`. Returns the names of the values too.
    fn entry(&mut self) -> Result<(Entry, Vec<String>)> {
        let (expr, clauses) = (self.parser.expr()?, self.parser.clauses()?);
        self.parser.expect("=>")?;
        let is_role = |name: &str| role_named(&self.target, name).is_some();
        let mut resolver = Resolver::new(self.parser.source, Some(&is_role));
        let root = resolver.pattern(&expr)?;
        if let Some(guard) = &clauses.guard {
            resolver.guard(guard)?;
        }
        let mut values =
            clauses.values.iter().map(|(_, value)| resolver.constant(value)).collect::<Result<Vec<_>>>()?;
        let pattern = resolver.finish(root, &mut values)?;
        let roles = pattern.vars.iter().map(|var| {
            let named = var.role.as_deref().and_then(|name| role_named(&self.target, name));
            named.or(var.is_constant.then_some(Role::Constant)).ok_or_else(|| {
                let message = format!("say where `{0}` is, with a form or an operand as in `{0}:gpr`", var.name);
                self.parser.source.error(var.span.clone(), message)
            })
        });
        let roles = roles.collect::<Result<_>>()?;
        let (text, reach, spillable) = Default::default();
        let entry = Entry {
            pattern,
            source: self.target.sources.len() - 1,
            roles,
            values,
            text,
            cost: 0.0,
            bytes: 0,
            latency: 0,
            spillable,
            reach,
            negation: None,
        };
        Ok((entry, clauses.values.into_iter().map(|(name, _)| name).collect()))
    }

    /// Reads an attribute that operands and instructions both have, if one comes next.
    fn price(&mut self, entry: &mut Entry, cost: &mut Option<f32>) -> Result<bool> {
        if self.parser.at_label() {
            return Ok(false);
        } else if self.parser.eat("size") {
            entry.bytes = self.number()?;
        } else if self.parser.eat("spillable") {
            if self.target.text("slot").is_none() {
                return Err(self.parser.source.error(self.parser.last_span(), "this needs the text `slot` first"));
            }
            entry.spillable.push(self.register_field(entry)?.0);
        } else if self.parser.eat("latency") {
            entry.latency = self.number()?;
        } else if self.parser.eat("reach") {
            entry.reach.0.push(self.offsets()?);
        } else if !self.parser.eat("cost") {
            return Ok(false);
        } else if self.parser.at(TokenKind::Float) {
            *cost = self.parser.token(TokenKind::Float, "a number")?.text.parse().ok().map(|cost: f32| cost.min(1e6));
        } else {
            *cost = Some(self.number()? as f32);
        }
        Ok(true)
    }

    pub(super) fn instruction(&mut self) -> Result<()> {
        let name = self.declare("instruction")?;
        self.parser.expect(":")?;
        let result = if self.parser.eat("effect") { None } else { Some(self.named("form", form_named)?) };
        self.parser.expect("=")?;
        let (entry, values) = self.entry()?;
        let is_effect = entry.pattern.scalars[entry.pattern.root.ty.scalar] == ScalarVar::Fixed(Scalar::Opaque);
        if is_effect != result.is_none() {
            let message = if is_effect {
                "this has no result, so its form is `effect`"
            } else {
                "this has a result, so it needs a form"
            };
            return Err(self.parser.source.error(entry.pattern.root.span, message));
        }
        let mut instruction = Instruction {
            name: name.text.clone(),
            entry: Entry { latency: 1, ..entry },
            result,
            alias: None,
            out: result.and_then(|form| self.target.reg_class_of(form)),
            fixed_out: None,
            tied: None,
            untied: None,
            swaps: None,
            updates_spill: false,
            spilled: None,
            fixed: Vec::new(),
            temps: Vec::new(),
            clobbers: Vec::new(),
            is_early: false,
            calls: false,
            writes: result.and_then(|form| self.target.glue_of(form)).map_or(0, |glue| 1 << glue.index()),
            gives: None,
            tests: None,
            sets: Vec::new(),
            inverse: None,
            range: None,
        };
        if self.parser.at(TokenKind::Name) {
            let (field, reg_class) = self.register_field(&instruction.entry)?;
            if instruction.out != Some(reg_class) {
                return Err(self.error(&name, "an operand can stand for the result only in the result's own bank"));
            }
            instruction.alias = Some(field);
        } else {
            let (text, mut pending) = (self.text()?, Pending::default());
            while self.price(&mut instruction.entry, &mut pending.cost)?
                || self.attribute(&mut instruction, &mut pending)?
            {}
            self.complete(&mut instruction, &text, &values, pending)?;
            self.check(&instruction, &name)?;
        }
        let inherited = self.inherited.contains(&("instruction", name.text));
        let mut instructions = self.target.instructions.values_mut().take_while(|_| inherited);
        match instructions.find(|old| old.name == instruction.name) {
            Some(old) => *old = instruction,
            None => drop(self.target.instructions.push(instruction)),
        }
        Ok(())
    }

    fn attribute(&mut self, instruction: &mut Instruction, pending: &mut Pending) -> Result<bool> {
        const ATTRIBUTES: [&str; 15] = [
            "in_place", "spilled", "tied", "untied", "fixed", "temp", "clobbers", "early", "calls", "writes", "gives",
            "tests", "sets", "inverse", "range",
        ];
        if self.parser.at_label() {
            return Ok(false);
        }
        match ATTRIBUTES.into_iter().find(|keyword| self.parser.eat(keyword)) {
            None => return Ok(false),
            Some("tied") => {
                let (field, reg_class) = self.register_field(&instruction.entry)?;
                if instruction.out.replace(reg_class).is_some_and(|result| result != reg_class) {
                    return Err(self.parser.source.error(self.parser.last_span(), "this is not in the result's bank"));
                }
                instruction.tied = Some(field);
            }
            Some("fixed") if self.parser.eat("out") => instruction.fixed_out = Some(self.register()?),
            Some("fixed") => instruction.fixed.push((self.field(&instruction.entry)?, self.register()?)),
            Some("temp") => {
                pending.temps.push(self.parser.token(TokenKind::Name, "a name")?.text);
                instruction.temps.push(self.reg_class_name()?);
            }
            Some("untied") => pending.untied = Some(self.text()?),
            Some("in_place") => instruction.updates_spill = true,
            Some("spilled") => pending.spilled = Some(self.text()?),
            Some("inverse") => pending.inverse = Some(self.text()?),
            Some("range") => instruction.range = Some(self.range()?),
            Some("clobbers") => instruction.clobbers = self.list(Self::register)?,
            Some("early") => instruction.is_early = true,
            Some("calls") => (instruction.calls, instruction.writes) = (true, u32::MAX),
            Some("writes") => instruction.writes |= 1 << self.glue()?.index(),
            Some("gives") => instruction.gives = Some(self.condition()?),
            Some("tests") => instruction.tests = Some(self.register_field(&instruction.entry)?.0),
            Some(_) => instruction.sets = self.list(Self::condition)?,
        }
        Ok(true)
    }

    fn field(&mut self, entry: &Entry) -> Result<usize> {
        self.named("variable", |_, name| entry.pattern.vars.iter().position(|var| var.name == name))
    }

    fn register_field(&mut self, entry: &Entry) -> Result<(usize, crate::target::RegClassId)> {
        let field = self.field(entry)?;
        let reg_class = if let Role::Form(form) = entry.roles[field] { self.target.reg_class_of(form) } else { None };
        let message = "this has to be a variable whose form is a register's";
        Ok((field, reg_class.ok_or_else(|| self.parser.source.error(self.parser.last_span(), message))?))
    }

    /// An instruction's names are its fields, `out`, `target`, and its temporaries. One that it lacks ends in `-`.
    fn complete(&self, instruction: &mut Instruction, text: &Token, values: &[String], pending: Pending) -> Result<()> {
        let register = |reg_class| Subject::Register { views: &self.target.reg_classes[reg_class].views };
        let root = &instruction.entry.pattern.root;
        let mut names = self.field_names(&instruction.entry, values);
        names.push(instruction.out.map_or(("out-", Subject::Other), |reg_class| ("out", register(reg_class))));
        names.push((if root.op() == Some(Op::Branch) { "target" } else { "target-" }, Subject::Other));
        names.extend(
            pending
                .temps
                .iter()
                .map(String::as_str)
                .zip(instruction.temps.iter().map(|&reg_class| register(reg_class))),
        );
        let template = |text: Option<Token>| text.map(|text| self.template(&text, &names)).transpose();
        let spilled = template(pending.spilled)?;
        let (untied, inverse, text) =
            (template(pending.untied)?, template(pending.inverse)?, self.template(text, &names)?);

        let swappable = match (root.op(), root.args()) {
            (Some(Op::Select), [condition, a, b]) => match condition.kind {
                TermKind::Var(var) if self.is_condition(instruction.entry.roles[var]) => Some((a, b)),
                _ => None,
            },
            (Some(op), [a, b]) if op.commutes() => Some((a, b)),
            _ => None,
        };
        if let Some((TermKind::Var(a), TermKind::Var(b))) = swappable.map(|(a, b)| (&a.kind, &b.kind))
            && instruction.entry.roles[*a] == instruction.entry.roles[*b]
            && instruction.fixed.is_empty()
        {
            instruction.swaps =
                [(*a, *b), (*b, *a)].into_iter().find(|pair| instruction.tied == Some(pair.0)).map(|pair| pair.1);
        }
        instruction.spilled = spilled;
        if instruction.entry.bytes == 0 {
            instruction.entry.bytes = self.target.instruction_bytes * text.instructions() as u32;
        }
        instruction.entry.cost = pending.cost.unwrap_or(text.instructions() as f32);
        (instruction.entry.text, instruction.untied, instruction.inverse) = (text, untied, inverse);
        Ok(())
    }

    fn check(&self, instruction: &Instruction, name: &Token) -> Result<()> {
        let fault = if instruction.entry.pattern.root.op() == Some(Op::Branch) && instruction.inverse.is_none() {
            "a branch needs an `inverse` text"
        } else if (instruction.untied.is_some() || instruction.updates_spill) && instruction.tied.is_none() {
            "only a `tied` instruction has an `untied` text, or works `in_place`"
        } else if instruction.fixed_out.is_some_and(|out| Some(self.target.registers[out].reg_class) != instruction.out)
        {
            "`fixed out` needs a register of the result's bank"
        } else if instruction.tied.is_some_and(|tied| instruction.fixed.iter().any(|fixed| fixed.0 == tied))
            || instruction.tied.is_some() && instruction.fixed_out.is_some()
        {
            "what is `tied` cannot be `fixed` too: fix both the operand and `out` instead"
        } else {
            return Ok(());
        };
        Err(self.error(name, fault))
    }

    /// Whether a text can state the negation of a variable.
    fn is_condition(&self, role: Role) -> bool {
        let target = &self.target;
        match role {
            Role::Form(form) => target.glue_of(form).is_some(),
            Role::Operand(id) => {
                target.operands[id].alternatives.iter().all(|&id| target.alternatives[id].negation.is_some())
            }
            _ => false,
        }
    }

    fn field_names<'n>(&'n self, entry: &'n Entry, values: &'n [String]) -> Vec<(&'n str, Subject<'n>)> {
        let subjects = entry.roles.iter().map(|role| match *role {
            Role::Form(form) => match self.target.forms[form].home {
                Home::RegClass(reg_class) => Subject::Register { views: &self.target.reg_classes[reg_class].views },
                Home::Glue(_) => Subject::Condition,
            },
            Role::Constant => Subject::Constant,
            Role::Address(AddressRole::Slot) => Subject::Slot,
            Role::Address(_) => Subject::Symbol,
            Role::Operand(_) if self.is_condition(*role) => Subject::Condition,
            Role::Operand(_) => Subject::Other,
        });
        let variables = entry.pattern.vars.iter().map(|var| var.name.as_str()).zip(subjects);
        variables.chain(values.iter().map(|name| (name.as_str(), Subject::Constant))).collect()
    }

    fn template(&self, text: &Token, names: &[(&str, Subject<'_>)]) -> Result<Template> {
        Template::parse(&text.text, names).map_err(|message| self.error(text, message))
    }
}
