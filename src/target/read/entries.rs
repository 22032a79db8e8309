//! Reads operands and instructions.

use super::{Reader, form_named};
use crate::ir::{Effect, Op};
use crate::rewrite::node::Scalar;
use crate::rewrite::rules::{Expr, ExprKind, Resolver, ScalarVar, Term, TermKind, Token, TokenKind};
use crate::support::arena::Key;
use crate::support::diagnostic::Result;
use crate::target::template::Subject;
use crate::target::{AddressRole, Entry, FormId, Home, Instruction, Operand, Role, Target, Template};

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
            let expr = reader.parser.expr()?;
            let (mut entry, values) = reader.entry(&expr)?;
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
        self.target.operands.push(Operand { name, alternatives, ..Operand::default() });
        Ok(())
    }

    /// Reads from the end of a pattern up to the `=>`. Returns the names of the values too.
    fn entry(&mut self, expr: &Expr) -> Result<(Entry, Vec<String>)> {
        let clauses = self.parser.clauses()?;
        self.parser.expect("=>")?;
        let is_role = |name: &str| role_named(&self.target, name).is_some();
        let mut resolver = Resolver::new(self.parser.source, Some(&is_role));
        let root = resolver.pattern(expr)?;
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
            source: self.source,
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
        let (result, mut expr) = self.part()?;
        let (mut results, mut pending) = (vec![result], Pending::default());
        if self.parser.eat("also") {
            if self.parser.at_label() {
                pending.temps.push(self.parser.token(TokenKind::Name, "a name")?.text);
                self.parser.expect(":")?;
            }
            let (second, other) = self.part()?;
            let span = expr.span.start..other.span.end;
            expr = Expr { kind: ExprKind::Call(Op::Also.name().into(), [expr, other].into()), span };
            results.push(second);
        }
        let (entry, values) = self.entry(&expr)?;
        self.check_parts(&entry, &results, !pending.temps.is_empty())?;
        let second = results.get(1).copied().flatten();
        let glue = results.iter().flatten().filter_map(|&form| self.target.glue_of(form));
        let mut instruction = Instruction {
            name: name.text.clone(),
            entry: Entry { latency: 1, ..entry },
            widest: self.widest.clone(),
            result,
            second,
            alias: None,
            out: result.and_then(|form| self.target.reg_class_of(form)),
            fixed_out: None,
            tied: None,
            untied: None,
            swaps: None,
            updates_spill: false,
            spilled: None,
            fixed: Vec::new(),
            temps: second.and_then(|form| self.target.reg_class_of(form)).into_iter().collect(),
            clobbers: Vec::new(),
            is_early: false,
            is_compressible: false,
            calls: false,
            writes: glue.fold(0, |writes, glue| writes | 1 << glue.index()),
            gives: None,
            tests: None,
            sets: Vec::new(),
            inverse: None,
            twins: None,
            twin_roots: 0,
            mispredict: 0,
            range: None,
        };
        if self.parser.at(TokenKind::Name) && results.len() == 1 {
            let (field, reg_class) = self.register_field(&instruction.entry)?;
            if instruction.out != Some(reg_class) {
                return Err(self.error(&name, "an operand can stand for the result only in the result's own bank"));
            }
            instruction.alias = Some(field);
        } else {
            let text = self.text()?;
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

    /// `FORM = PATTERN`, or `effect = PATTERN`.
    fn part(&mut self) -> Result<(Option<FormId>, Expr)> {
        let result = if self.parser.eat("effect") { None } else { Some(self.named("form", form_named)?) };
        self.parser.expect("=")?;
        let mut expr = self.parser.expr()?;
        self.number_intrinsics(&mut expr, result.is_none())?;
        Ok((result, expr))
    }

    fn check_parts(&self, entry: &Entry, results: &[Option<FormId>], is_second_named: bool) -> Result<()> {
        let (pattern, fault) =
            (&entry.pattern, |term: &Term, message| Err(self.parser.source.error(term.span.clone(), message)));
        let parts = if results.len() > 1 { pattern.root.args() } else { std::slice::from_ref(&pattern.root) };
        for (part, result) in parts.iter().zip(results) {
            match (pattern.scalars[part.ty.scalar] == ScalarVar::Fixed(Scalar::Opaque), result) {
                _ if part.has(|op| op == Op::Also) => return fault(part, "`also` stands between two patterns"),
                (true, Some(_)) => return fault(part, "this has no result, so its form is `effect`"),
                (false, None) => return fault(part, "this has a result, so it needs a form"),
                _ => {}
            }
        }
        let (&[first, second], [_, last]) = (results, parts) else { return Ok(()) };
        let is_register = |form: Option<FormId>| form.is_some_and(|form| self.target.reg_class_of(form).is_some());
        let is_access = |part: &Term| matches!(part.op(), Some(Op::Load | Op::Store));
        let is_other_effect = |op: Op| op.effect() != Effect::Pure && !matches!(op, Op::Also | Op::Load | Op::Store);
        if !parts.iter().any(is_access) || pattern.root.has(is_other_effect) {
            fault(&pattern.root, "one side of `also` is a `load` or a `store`, and nothing else in it has an effect")
        } else if is_register(second) != is_second_named {
            fault(last, "a second result has a name just if it is in a register, as in `also high: gpr = ...`")
        } else if !is_register(first) && (first.is_some() || is_register(second)) {
            fault(&pattern.root, "a result in a register comes first, and one in glue last")
        } else if second.is_some() && !is_register(second) && first.is_some() {
            fault(last, "a result in glue goes with a `store`")
        } else {
            Ok(())
        }
    }

    fn attribute(&mut self, instruction: &mut Instruction, pending: &mut Pending) -> Result<bool> {
        const ATTRIBUTES: [&str; 17] = [
            "in_place",
            "spilled",
            "tied",
            "untied",
            "fixed",
            "temp",
            "clobbers",
            "early",
            "calls",
            "writes",
            "gives",
            "tests",
            "sets",
            "inverse",
            "range",
            "mispredict",
            "compressible",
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
            Some("mispredict") => instruction.mispredict = self.number()?,
            Some("clobbers") => instruction.clobbers = self.list(Self::register)?,
            Some("compressible") => instruction.is_compressible = true,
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
