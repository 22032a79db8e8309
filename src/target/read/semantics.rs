//! Reads what the machine's instructions do, and the intrinsics that a description defines.

use super::Reader;
use crate::ir::{Effect, Op, Signature};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{
    Expr, ExprKind, Pattern, Resolver, ScalarVar, Term, TermKind, Token, TokenKind, is_well_typed, scalar_named,
};
use crate::support::diagnostic::{Result, Span};
use crate::target::semantics::{Clause, Expression, Field, Intrinsic, Mode, Piece, Statement, Syntax, Value, words};

const MAX_MODE_DEPTH: usize = 6;

/// The fields or parameters that an expression may name, in order.
#[derive(Clone, Default)]
struct Scope {
    names: Vec<(String, Scalar)>,
    /// Those that can be assigned to.
    places: Vec<usize>,
    /// What `let` has named, and the parts of an expression that the rule language has no words for.
    locals: Vec<(String, Expression)>,
    /// It is an intrinsic's, which sees no register.
    is_closed: bool,
}

impl Reader<'_> {
    pub(super) fn state(&mut self) -> Result<()> {
        let name = self.declare("register")?.text;
        self.parser.expect("holds")?;
        let scalar = self.scalar()?;
        if !self.parser.at_label() && self.parser.eat("in") {
            let part = (self.target.registers.len() + self.target.semantics.state.len(), self.glue()?);
            self.target.semantics.glued.push(part);
        }
        self.target.semantics.state.push((name, scalar));
        Ok(())
    }

    /// `condition NAME = TEST`. Its negation follows.
    pub(super) fn condition_meaning(&mut self) -> Result<()> {
        let condition = self.condition()?;
        self.parser.expect("=")?;
        let expr = self.parser.expr()?;
        let test = self.value(&expr, &Scope::default(), Some(Scalar::BOOL))?;
        let negation = Value::Op(Op::Xor, vec![test.clone(), Expression::number(1, Scalar::BOOL)]);
        let negation = (self.target.conditions[condition].1, Expression { value: negation, scalar: Scalar::BOOL });
        self.target.semantics.conditions.extend([(condition, test), negation]);
        Ok(())
    }

    /// `promise FORM = TEST`, of the register `r` and the bits `v` of the value in it.
    pub(super) fn promise(&mut self) -> Result<()> {
        let form = self.named("form", super::form_named)?;
        self.parser.expect("=")?;
        let (expr, register) =
            (self.parser.expr()?, self.target.reg_class_of(form).map(|it| self.target.register_scalar(it)));
        for bits in [1, 8, 16, 32, 64, 128].into_iter().filter(|&bits| bits <= register.map_or(1, Scalar::bits)) {
            let names = register.into_iter().flat_map(|it| [("r".into(), it), ("v".into(), Scalar::Int(bits as u8))]);
            let test = self.value(&expr, &Scope { names: names.collect(), ..Scope::default() }, Some(Scalar::BOOL))?;
            self.target.semantics.promises.insert((form, bits), test);
        }
        Ok(())
    }

    pub(super) fn mode(&mut self) -> Result<()> {
        let name = self.declare("mode")?;
        let mut alternatives: Vec<(Syntax, Expression)> = Vec::new();
        self.block(|reader| {
            let (syntax, scope) = reader.syntax()?;
            reader.parser.expect("=")?;
            let (expr, wanted) = (reader.parser.expr()?, alternatives.first().map(|first| first.1.scalar));
            alternatives.push((syntax, reader.value(&expr, &scope, wanted)?));
            Ok(())
        })?;
        let inner = alternatives.iter().flat_map(|(syntax, _)| syntax).map(|piece| match *piece {
            Piece::Field(Field::Mode(mode)) => self.target.semantics.modes[mode].depth,
            _ => 0,
        });
        let depth = 1 + inner.max().unwrap_or(0);
        let Some(scalar) = alternatives.first().map(|first| first.1.scalar).filter(|_| depth <= MAX_MODE_DEPTH) else {
            return Err(
                self.error(&name, format!("a mode has an alternative, and nests at most {MAX_MODE_DEPTH} deep"))
            );
        };
        self.target.semantics.modes.push(Mode { name: name.text, scalar, depth, alternatives });
        Ok(())
    }

    pub(super) fn machine_instruction(&mut self) -> Result<()> {
        let ((syntax, mut scope), mut statements) = (self.syntax()?, Vec::new());
        self.parser.expect("{")?;
        while !self.parser.eat("}") {
            if !statements.is_empty() || !scope.locals.is_empty() {
                self.parser.expect(",")?;
            }
            if self.parser.peek(2).is_some_and(|token| token.is("=")) && self.parser.eat("let") {
                let name = self.parser.token(TokenKind::Name, "a name")?.text;
                self.parser.expect("=")?;
                let expr = self.parser.expr()?;
                scope.locals.push((name, self.value(&expr, &scope, None)?));
            } else {
                statements.push(self.action(&scope)?);
            }
        }
        if statements.len() > 1 && statements.iter().any(|statement| matches!(statement, Statement::Mask(..))) {
            let message = "an instruction that changes which lanes run does nothing else";
            return Err(self.parser.source.error(self.parser.last_span(), message));
        }
        let (semantics, start) = (&mut self.target.semantics, syntax.first());
        let mnemonic = if let Some(Piece::Word(word)) = start { word.clone() } else { String::new() };
        semantics.by_mnemonic.entry(mnemonic).or_default().push(semantics.instructions.len());
        semantics.instructions.push((syntax, statements));
        Ok(())
    }

    pub(super) fn intrinsic(&mut self) -> Result<()> {
        let name = self.text()?;
        let names = self.list(|reader| {
            let name = reader.parser.token(TokenKind::Name, "a parameter")?.text;
            reader.parser.expect(":")?;
            Ok((name, reader.scalar()?))
        })?;
        let scope = Scope { names, is_closed: true, ..Scope::default() };
        let body = if self.parser.eat("=") { Some(self.parser.expr()?) } else { None };
        let body = body.map(|body| self.expression(&body, &scope, None)).transpose()?;
        let intrinsic = Intrinsic { params: scope.names.iter().map(|name| name.1).collect(), body };
        match self.target.intrinsics.insert(name.text.clone(), intrinsic) {
            Some(_) => Err(self.error(&name, format!("the intrinsic `{}` is already declared", name.text))),
            None => Ok(()),
        }
    }

    fn syntax(&mut self) -> Result<(Syntax, Scope)> {
        let text = self.text()?;
        let (mut syntax, mut scope, mut rest) = (Syntax::new(), Scope::default(), text.text.as_str());
        loop {
            let (before, after) = rest.split_once('{').map_or((rest, None), |(before, after)| (before, Some(after)));
            syntax.extend(words(before).into_iter().map(|word| Piece::Word(word.into())));
            let Some(after) = after else { return Ok((syntax, scope)) };
            if let Some(after) = after.strip_prefix('{') {
                syntax.push(Piece::Word("{".into()));
                rest = after;
                continue;
            }
            let field = after.split_once('}').and_then(|(field, after)| Some((field.split_once(':')?, after)));
            let ((name, kind), after) = field.ok_or_else(|| self.error(&text, "a field is written `{NAME:KIND}`"))?;
            if scope.names.iter().any(|(known, _)| known == name) {
                return Err(self.error(&text, format!("this has two fields named `{name}`")));
            }
            let (field, scalar) = self.field_kind(kind, &text)?;
            scope.places.extend(self.takes_values(&field).then_some(scope.names.len()));
            scope.names.push((name.into(), scalar));
            syntax.push(Piece::Field(field));
            rest = after;
        }
    }

    fn takes_values(&self, field: &Field) -> bool {
        let &Field::Mode(mode) = field else { return matches!(field, Field::Register(..)) };
        self.target.semantics.modes[mode].alternatives.iter().all(|(syntax, value)| {
            let fields = syntax.iter().filter_map(|it| if let Piece::Field(field) = it { Some(field) } else { None });
            let fields: Vec<&Field> = fields.collect();
            matches!(value.value, Value::Number(_)) || is_place(value, &|field| self.takes_values(fields[field]))
        })
    }

    fn field_kind(&self, kind: &str, text: &Token) -> Result<(Field, Scalar)> {
        let (target, modes) = (&self.target, &self.target.semantics.modes);
        let bits = |prefix| kind.strip_prefix(prefix)?.parse::<u32>().ok().filter(|bits| (1..=64).contains(bits));
        let (bank, view) = kind.split_once('.').map_or((kind, None), |(bank, view)| (bank, Some(view)));
        if let Some((reg_class, class)) = target.reg_classes.iter().find(|(_, class)| class.name == bank) {
            let index = view.map_or(Some(0), |view| class.views.iter().position(|known| known == view));
            let index = index.ok_or_else(|| self.error(text, format!("`{kind}` is no view of its bank")))?;
            return Ok((Field::Register(reg_class, index), target.register_scalar(reg_class)));
        }
        if let Some(mode) = modes.iter().rposition(|mode| mode.name == kind) {
            return Ok((Field::Mode(mode), modes[mode].scalar));
        }
        let field = match (bits('s'), bits('u'), bits('n')) {
            (.., Some(bits)) => Field::Number(-(1 << (bits - 1))..=(1 << bits) - 1),
            (Some(bits), ..) => Field::Number(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
            (_, Some(bits), _) => Field::Number(0..=(1 << bits) - 1),
            _ if kind == "symbol" => Field::Address,
            _ => {
                return Err(
                    self.error(text, format!("`{kind}` is no bank, no mode, and not `symbol`, `sN`, `uN` or `nN`"))
                );
            }
        };
        Ok((field, target.word()))
    }

    fn action(&mut self, scope: &Scope) -> Result<Statement> {
        let expr = self.parser.expr()?;
        let fault = |reader: &Self, message| Err(reader.parser.source.error(expr.span.clone(), message));
        if self.parser.eat("=") {
            let place = self.value(&expr, scope, None)?;
            if !is_place(&place, &|field| scope.places.contains(&field)) {
                return fault(self, "only a register, a part of one, memory or `pc` can be assigned to");
            }
            let value = self.parser.expr()?;
            let value = self.value(&value, scope, Some(place.scalar))?;
            return Ok(Statement::Set(place, value));
        }
        if let ExprKind::Call(name, args) = &expr.kind
            && name == "each"
        {
            let mut inner = scope.clone();
            inner.names.push(("i".into(), self.target.word()));
            return match (&args[..], self.action(&inner)?) {
                (&[Expr { kind: ExprKind::Int(bits @ 1..=1024), .. }], Statement::Set(place, value)) => {
                    Ok(Statement::Each(bits as u32 / place.scalar.bits(), Box::new(Statement::Set(place, value))))
                }
                _ => fault(self, "`each` takes a number of bits up to 1024, and an assignment follows it"),
            };
        }
        if let ExprKind::Call(name, args) = &expr.kind
            && let Some(clause) = Clause::ALL.into_iter().find(|clause| clause.name() == name)
        {
            if args.len() != usize::from(clause == Clause::If) {
                return fault(self, "`begin_if` takes a condition, and the other clauses take nothing");
            }
            let condition = args.first().map(|arg| self.value(arg, scope, Some(Scalar::BOOL)));
            return Ok(Statement::Mask(clause, condition.transpose()?));
        }
        match self.expression(&expr, scope, None)? {
            effect if effect.scalar == Scalar::Opaque => Ok(Statement::Perform(effect)),
            _ => fault(self, "this value goes nowhere: assign it, as in `d = a + b`"),
        }
    }

    fn value(&self, expr: &Expr, scope: &Scope, wanted: Option<Scalar>) -> Result<Expression> {
        let value = Some(self.expression(expr, scope, wanted)?).filter(|value| value.scalar != Scalar::Opaque);
        value.ok_or_else(|| self.parser.source.error(expr.span.clone(), "this has no value"))
    }

    fn meaning(&self, name: &str, scope: &Scope) -> Option<Expression> {
        if let Some(local) = scope.locals.iter().rfind(|local| local.0 == name) {
            return Some(local.1.clone());
        }
        match scope.names.iter().rposition(|(known, _)| known == name) {
            Some(field) => Some(Expression { value: Value::Field(field), scalar: scope.names[field].1 }),
            None if scope.is_closed => None,
            None if name == "pc" => Some(Expression { value: Value::Pc, scalar: self.target.word() }),
            None => self.target.cell_named(name),
        }
    }

    /// Gives a name to each lane, `concat` and `require`, so that what is left is in the rule language.
    fn lifted(&self, expr: &Expr, scope: &Scope, parts: &mut Vec<(String, Expression)>) -> Result<Expr> {
        let kind = match &expr.kind {
            ExprKind::Annotated(inner, name) => {
                ExprKind::Annotated(Box::new(self.lifted(inner, scope, parts)?), name.clone())
            }
            ExprKind::Call(name, args) => match (scalar_named(name), name.as_str(), &args[..]) {
                (Some(ScalarVar::Fixed(Scalar::Int(_))), _, [first, second])
                | (_, "concat" | "require", [first, second])
                    if !scope.is_closed =>
                {
                    let first = self.value(first, scope, (name == "require").then_some(Scalar::BOOL))?;
                    let second = self.value(second, scope, (name == "concat").then_some(first.scalar))?;
                    let (scalar, value) = match scalar_named(name) {
                        Some(ScalarVar::Fixed(lane)) => (lane, Value::Op(Op::ExtractElement, vec![first, second])),
                        _ if name == "concat" => (first.scalar, Value::Op(Op::Concat, vec![first, second])),
                        _ => (second.scalar, Value::Required(Box::new([first, second]))),
                    };
                    let name = format!("part {}", parts.len());
                    parts.push((name.clone(), Expression { value, scalar }));
                    ExprKind::Name(name)
                }
                _ => ExprKind::Call(
                    name.clone(),
                    args.iter().map(|arg| self.lifted(arg, scope, parts)).collect::<Result<_>>()?,
                ),
            },
            other => other.clone(),
        };
        Ok(Expr { kind, span: expr.span.clone() })
    }

    fn expression(&self, expr: &Expr, scope: &Scope, wanted: Option<Scalar>) -> Result<Expression> {
        let mut inner = scope.clone();
        let (expr, scope) = (&self.lifted(expr, scope, &mut inner.locals)?, &inner);
        let known = |name: &str| self.meaning(name, scope).map(|meaning| meaning.scalar);
        let typed = Resolver::new(self.parser.source, Some(&|_| false)).closed(expr, wanted, &known)?;
        self.convert(&typed.root, &typed, scope)
    }

    fn convert(&self, term: &Term, typed: &Pattern, scope: &Scope) -> Result<Expression> {
        let fault = |span: &Span, message: &str| self.parser.source.error(span.clone(), message);
        let settled = |scalar: usize| match typed.scalars[scalar] {
            ScalarVar::Fixed(scalar) => Ok(scalar),
            open if term.is_constant && open.admits(self.target.word()) => Ok(self.target.word()),
            _ => Err(fault(&term.span, "nothing settles the type of this: state it, as in `trunc(a):i32`")),
        };
        let scalar = settled(term.ty.scalar)?;
        let (op, args) = match &term.kind {
            &TermKind::Var(var) => return Ok(self.meaning(&typed.vars[var].name, scope).expect("it has been typed")),
            &TermKind::Width(of) => return Ok(Expression::number(settled(of)?.bits().into(), scalar)),
            TermKind::Int(_) | TermKind::Float(_) => {
                let bits = term.number(scalar).ok_or_else(|| fault(&term.span, &format!("this is no {scalar}")))?;
                return Ok(Expression::number(bits, scalar));
            }
            TermKind::Undef if !scope.is_closed => return Ok(Expression { value: Value::Undefined, scalar }),
            TermKind::Op(op, flags, args) if flags.is_empty() && is_computed(*op, scope) => (*op, args),
            _ => return Err(fault(&term.span, "only a pattern may have this")),
        };
        let mut args = args.iter().map(|arg| self.convert(arg, typed, scope)).collect::<Result<Vec<_>>>()?;
        let from = args.first().map_or(scalar, |arg| arg.scalar);
        if from == scalar && (op == Op::BitCast || matches!(op.signature(), Signature::Convert(..))) {
            return Ok(args.remove(0));
        }
        if !is_well_typed(op, Ty::scalar(from), Ty::scalar(scalar))
            || args.iter().any(|arg| arg.scalar == Scalar::Opaque)
        {
            return Err(fault(&term.span, &format!("`{}` cannot make {scalar} from {from}", op.name())));
        }
        Ok(Expression { value: Value::Op(op, args), scalar })
    }
}

fn is_place(place: &Expression, takes_values: &dyn Fn(usize) -> bool) -> bool {
    match &place.value {
        Value::Cell(_) | Value::Pc | Value::Op(Op::Load, _) => true,
        &Value::Field(field) => takes_values(field),
        Value::Op(Op::ExtractElement | Op::Trunc, args) => is_place(&args[0], takes_values),
        Value::Required(args) => is_place(&args[1], takes_values),
        _ => false,
    }
}

fn is_computed(op: Op, scope: &Scope) -> bool {
    match op {
        Op::BitCast | Op::Input | Op::Output => true,
        Op::Load | Op::Store | Op::Trap => !scope.is_closed,
        Op::PtrToInt | Op::IntToPtr => false,
        _ => op.effect() != Effect::Ordered && !matches!(op.signature(), Signature::Free(_)),
    }
}
