//! Reads what the machine's instructions do, and the intrinsics that a description defines.

use super::Reader;
use crate::ir::{Effect, Op, Signature};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{
    Expr, ExprKind, Pattern, Resolver, ScalarVar, Term, TermKind, Token, TokenKind, is_well_typed,
};
use crate::support::diagnostic::{Result, Span};
use crate::target::semantics::{Clause, Expression, Field, Intrinsic, Mode, Piece, Statement, Syntax, Value, words};

const MAX_MODE_DEPTH: usize = 6;

/// The fields or parameters that an expression may name, in order.
#[derive(Default)]
struct Scope {
    names: Vec<(String, Scalar)>,
    /// Those that can be assigned to.
    registers: Vec<usize>,
    /// It is an intrinsic's, which sees no register.
    is_closed: bool,
}

impl Reader<'_> {
    pub(super) fn state(&mut self) -> Result<()> {
        let name = self.declare("register")?.text;
        self.parser.expect("holds")?;
        let scalar = self.scalar()?;
        self.target.semantics.state.push((name, scalar));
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
        let ((syntax, scope), mut statements) = (self.syntax()?, Vec::new());
        self.parser.expect("{")?;
        while !self.parser.eat("}") {
            if !statements.is_empty() {
                self.parser.expect(",")?;
            }
            statements.push(self.action(&scope)?);
        }
        if statements.len() > 1 && statements.iter().any(|statement| matches!(statement, Statement::Mask(..))) {
            let message = "an instruction that changes which lanes run does nothing else";
            return Err(self.parser.source.error(self.parser.last_span(), message));
        }
        self.target.semantics.instructions.push((syntax, statements));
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
            let field = after.split_once('}').and_then(|(field, after)| Some((field.split_once(':')?, after)));
            let ((name, kind), after) = field.ok_or_else(|| self.error(&text, "a field is written `{NAME:KIND}`"))?;
            if scope.names.iter().any(|(known, _)| known == name) {
                return Err(self.error(&text, format!("this has two fields named `{name}`")));
            }
            let (field, scalar) = self.field_kind(kind, &text)?;
            scope.registers.extend(matches!(field, Field::Register(_)).then_some(scope.names.len()));
            scope.names.push((name.into(), scalar));
            syntax.push(Piece::Field(field));
            rest = after;
        }
    }

    fn field_kind(&self, kind: &str, text: &Token) -> Result<(Field, Scalar)> {
        let (target, modes) = (&self.target, &self.target.semantics.modes);
        let bits = |prefix| kind.strip_prefix(prefix)?.parse::<u32>().ok().filter(|bits| (1..=64).contains(bits));
        if let Some(reg_class) = target.reg_classes.keys().find(|&reg_class| target.reg_classes[reg_class].name == kind)
        {
            return Ok((Field::Register(reg_class), target.register_scalar(reg_class)));
        }
        if let Some(mode) = modes.iter().position(|mode| mode.name == kind) {
            return Ok((Field::Mode(mode), modes[mode].scalar));
        }
        let field = match (bits('s'), bits('u')) {
            (Some(bits), _) => Field::Number(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
            (_, Some(bits)) => Field::Number(0..=(1 << bits) - 1),
            _ if kind == "symbol" => Field::Address,
            _ => return Err(self.error(text, format!("`{kind}` is no bank, no mode, and not `symbol`, `sN` or `uN`"))),
        };
        Ok((field, target.word()))
    }

    fn action(&mut self, scope: &Scope) -> Result<Statement> {
        let expr = self.parser.expr()?;
        let fault = |reader: &Self, message| Err(reader.parser.source.error(expr.span.clone(), message));
        if self.parser.eat("=") {
            let place = self.value(&expr, scope, None)?;
            match place.value {
                Value::Cell(_) | Value::Pc => {}
                Value::Field(field) if scope.registers.contains(&field) => {}
                _ => return fault(self, "only a register or `pc` can be assigned to"),
            }
            let value = self.parser.expr()?;
            let value = self.value(&value, scope, Some(place.scalar))?;
            return Ok(Statement::Set(place, value));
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
        match scope.names.iter().position(|(known, _)| known == name) {
            Some(field) => Some(Expression { value: Value::Field(field), scalar: scope.names[field].1 }),
            None if scope.is_closed => None,
            None if name == "pc" => Some(Expression { value: Value::Pc, scalar: self.target.word() }),
            None => self.target.cell_named(name),
        }
    }

    fn expression(&self, expr: &Expr, scope: &Scope, wanted: Option<Scalar>) -> Result<Expression> {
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

fn is_computed(op: Op, scope: &Scope) -> bool {
    match op {
        Op::BitCast | Op::Input | Op::Output => true,
        Op::Load | Op::Store | Op::Trap => !scope.is_closed,
        Op::PtrToInt | Op::IntToPtr => false,
        _ => op.effect() != Effect::Ordered && !matches!(op.signature(), Signature::Free(_)),
    }
}
