//! Turns expressions into a [`Pattern`] and its terms: binds names, and infers types by unification.

use super::matcher::{MAX_REGISTERS, Program};
use super::pattern::{Fact, Pattern, ScalarVar, Shape, Term, TermKind, TypeVars, Var};
use super::syntax::{Expr, ExprKind, arity_message};
use crate::ir::{Effect, Family, Flags, FloatKind, Op, Signature};
use crate::rewrite::node::Scalar;
use crate::support::diagnostic::{Result, Source, Span};

/// Sets of type variables that must agree, each with what is known of it.
struct Unifier<T> {
    parents: Vec<usize>,
    known: Vec<T>,
}

impl<T: Copy> Unifier<T> {
    fn fresh(&mut self, known: T) -> usize {
        self.known.push(known);
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn find(&self, mut var: usize) -> usize {
        while self.parents[var] != var {
            var = self.parents[var];
        }
        var
    }

    fn unify(&mut self, a: usize, b: usize, meet: fn(T, T) -> Option<T>) -> Result<(), (T, T)> {
        let (a, b) = (self.find(a), self.find(b));
        self.known[a] = meet(self.known[a], self.known[b]).ok_or((self.known[a], self.known[b]))?;
        self.parents[b] = a;
        Ok(())
    }
}

fn meet_scalars(a: ScalarVar, b: ScalarVar) -> Option<ScalarVar> {
    use {Family::*, ScalarVar::*};
    match (a, b) {
        _ if a == b => Some(a),
        (Open(Any), other) | (other, Open(Any)) => Some(other),
        (Fixed(scalar), other) | (other, Fixed(scalar)) => other.admits(scalar).then_some(Fixed(scalar)),
        (Open(IntOrPtr), other @ Open(Int | Ptr)) | (other @ Open(Int | Ptr), Open(IntOrPtr)) => Some(other),
        _ => None,
    }
}

fn meet_shapes(a: Shape, b: Shape) -> Option<Shape> {
    if a == Shape::Open { Some(b) } else { (b == Shape::Open || a == b).then_some(a) }
}

fn describe(scalar: ScalarVar) -> String {
    match scalar {
        ScalarVar::Fixed(scalar) => scalar.to_string(),
        ScalarVar::Open(Family::Float) => "a float".into(),
        ScalarVar::Open(Family::Ptr) => "a pointer".into(),
        ScalarVar::Open(_) => "an integer".into(),
    }
}

pub(crate) fn scalar_named(name: &str) -> Option<ScalarVar> {
    Some(ScalarVar::Fixed(match name {
        "f16" => Scalar::Float(FloatKind::Half),
        "f32" => Scalar::Float(FloatKind::Float),
        "f64" => Scalar::Float(FloatKind::Double),
        "f80" => Scalar::Float(FloatKind::X86Fp80),
        "f128" => Scalar::Float(FloatKind::Fp128),
        "int" => return Some(ScalarVar::Open(Family::Int)),
        "float" => return Some(ScalarVar::Open(Family::Float)),
        "ptr" => return Some(ScalarVar::Open(Family::Ptr)),
        _ => Scalar::Int(name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=128).contains(bits))?),
    }))
}

type NameTypes<'a> = dyn Fn(&str) -> Option<Scalar> + 'a;

/// Takes the pattern first, then its guard and the terms that it gives, and then [`finish`](Self::finish)es.
pub(crate) struct Resolver<'a> {
    source: &'a Source,
    /// Whether an annotation names one of a description's forms or operands. Rules have no such names, and no effects.
    is_role: Option<&'a dyn Fn(&str) -> bool>,
    scalars: Unifier<ScalarVar>,
    shapes: Unifier<Shape>,
    named_scalars: Vec<(String, usize)>,
    vars: Vec<Var>,
    guards: Vec<Term>,
    in_pattern: bool,
    /// The types of the only names that there are, in a `closed` expression.
    known: Option<&'a NameTypes<'a>>,
}

impl<'a> Resolver<'a> {
    pub fn new(source: &'a Source, is_role: Option<&'a dyn Fn(&str) -> bool>) -> Self {
        Self {
            source,
            is_role,
            scalars: Unifier { parents: Vec::new(), known: Vec::new() },
            shapes: Unifier { parents: Vec::new(), known: Vec::new() },
            named_scalars: Vec::new(),
            vars: Vec::new(),
            guards: Vec::new(),
            in_pattern: false,
            known: None,
        }
    }

    pub fn pattern(&mut self, expr: &Expr) -> Result<Term> {
        self.in_pattern = true;
        let mut root = self.term(expr)?;
        self.in_pattern = false;
        if let TermKind::Op(_, _, args) = &mut root.kind {
            args.iter_mut().for_each(|arg| self.lift_constants(arg));
        }
        if root.walk().count() > MAX_REGISTERS {
            return Err(self.source.error(root.span, format!("a pattern has at most {MAX_REGISTERS} terms")));
        }
        for (index, var) in self.vars.iter().enumerate() {
            if !root.walk().any(|term| matches!(term.kind, TermKind::Var(used) if used == index)) {
                let message = format!("`{}` occurs only in a computed constant, so nothing gives its value", var.name);
                return Err(self.source.error(var.span.clone(), message));
            }
        }
        Ok(root)
    }

    /// An expression that stands alone, over names whose types are known.
    pub fn closed(mut self, expr: &Expr, wanted: Option<Scalar>, known: &'a NameTypes<'a>) -> Result<Pattern> {
        (self.in_pattern, self.known) = (true, Some(known));
        let root = self.term(expr)?;
        wanted.map_or(Ok(()), |wanted| self.require(&root, ScalarVar::Fixed(wanted)))?;
        self.finish(root, &mut [])
    }

    /// Replaces each computed constant by a variable that a guard compares with it.
    fn lift_constants(&mut self, term: &mut Term) {
        match &mut term.kind {
            TermKind::Var(_) | TermKind::Int(_) | TermKind::Float(_) | TermKind::Poison => {}
            TermKind::Op(_, _, args) if !term.is_constant => args.iter_mut().for_each(|arg| self.lift_constants(arg)),
            _ => {
                let (name, span) = (format!("K{}'", self.vars.len()), term.span.clone());
                self.vars.push(Var { name, ty: term.ty, is_constant: true, role: None, span: span.clone() });
                let var = Term { kind: TermKind::Var(self.vars.len() - 1), ..term.clone() };
                let kind = TermKind::Op(Op::Eq, Flags::empty(), vec![var.clone(), std::mem::replace(term, var)]);
                let ty = self.fresh(ScalarVar::Fixed(Scalar::BOOL));
                self.guards.push(Term { kind, ty, is_constant: true, span });
            }
        }
    }

    pub fn guard(&mut self, expr: &Expr) -> Result<()> {
        let guard = self.constant(expr)?;
        self.require(&guard, ScalarVar::Fixed(Scalar::BOOL))?;
        self.guards.push(guard);
        Ok(())
    }

    /// A term that is computed when the pattern matches.
    pub fn constant(&mut self, expr: &Expr) -> Result<Term> {
        let term = self.term(expr)?;
        let unknown = term.walk().find(|term| !term.is_constant && term.args().is_empty());
        if let Some(unknown) = unknown {
            let message = "this has to be known when the pattern matches: use a constant, whose name has a capital, \
                           or a fact such as `known_zeros(x)`";
            return Err(self.source.error(unknown.span.clone(), message));
        }
        Ok(term)
    }

    /// A term that takes the place of `root`.
    pub fn replacement(&mut self, expr: &Expr, root: &Term) -> Result<Term> {
        let term = self.term(expr)?;
        self.unify(root.ty, &term, true)?;
        Ok(term)
    }

    pub fn finish(self, mut root: Term, terms: &mut [Term]) -> Result<Pattern> {
        let Self { source, scalars, shapes, mut vars, mut guards, .. } = self;
        let settle = |ty: TypeVars| TypeVars { scalar: scalars.find(ty.scalar), shape: shapes.find(ty.shape) };
        let mut pending: Vec<&mut Term> = terms.iter_mut().chain(&mut guards).chain([&mut root]).collect();
        while let Some(term) = pending.pop() {
            term.ty = settle(term.ty);
            match &mut term.kind {
                TermKind::Width(scalar) => *scalar = scalars.find(*scalar),
                TermKind::Lanes(shape) => *shape = shapes.find(*shape),
                TermKind::Reciprocal(args) => pending.extend(args.iter_mut()),
                TermKind::Op(_, _, args) => pending.extend(args),
                _ => {}
            }
        }
        vars.iter_mut().for_each(|var| var.ty = settle(var.ty));
        let (mut scalars, shapes) = (scalars.known, shapes.known);
        for term in terms.iter().chain(&guards).flat_map(Term::walk) {
            let scalar = &mut scalars[term.ty.scalar];
            if matches!(scalar, ScalarVar::Open(_)) && !root.walk().any(|bound| bound.ty.scalar == term.ty.scalar) {
                if !term.is_constant || !scalar.admits(Scalar::Int(128)) {
                    let message = "nothing settles the type of this: give it one of the pattern's, as in `zext(x):T`";
                    return Err(source.error(term.span.clone(), message));
                }
                *scalar = ScalarVar::Fixed(Scalar::Int(128));
            }
        }
        let mixes_lanes = |term: &Term| term.op().is_some_and(|op| matches!(op.signature(), Signature::Free(_)));
        let is_lanewise = !terms.iter().chain([&root]).flat_map(Term::walk).any(mixes_lanes);
        let program = Program::compile(&root, &vars, &scalars, &shapes);
        Ok(Pattern { root, guards, vars, scalars, shapes, is_lanewise, program })
    }

    fn fresh(&mut self, scalar: ScalarVar) -> TypeVars {
        TypeVars { scalar: self.scalars.fresh(scalar), shape: self.shapes.fresh(Shape::Open) }
    }

    fn unify(&mut self, wanted: TypeVars, term: &Term, scalar_too: bool) -> Result<()> {
        if scalar_too {
            self.unify_scalar(wanted.scalar, term)?;
        }
        let unified = self.shapes.unify(wanted.shape, term.ty.shape, meet_shapes);
        unified.map_err(|_| self.source.error(term.span.clone(), "this has to be both a scalar and a vector"))
    }

    fn unify_scalar(&mut self, wanted: usize, term: &Term) -> Result<()> {
        self.scalars.unify(wanted, term.ty.scalar, meet_scalars).map_err(|(wanted, found)| {
            self.source.error(term.span.clone(), format!("expected {}, found {}", describe(wanted), describe(found)))
        })
    }

    fn require(&mut self, term: &Term, scalar: ScalarVar) -> Result<()> {
        let wanted = self.scalars.fresh(scalar);
        self.unify_scalar(wanted, term)
    }

    fn require_shape(&mut self, term: &Term, shape: Shape) -> Result<()> {
        let wanted = TypeVars { shape: self.shapes.fresh(shape), ..term.ty };
        self.unify(wanted, term, false)
    }

    fn term(&mut self, expr: &Expr) -> Result<Term> {
        let span = expr.span.clone();
        let (kind, family) = match &expr.kind {
            ExprKind::Int(value) => (TermKind::Int(*value), Family::Any),
            ExprKind::Float(value) => (TermKind::Float(*value), Family::Float),
            ExprKind::Name(name) if name == "width" => {
                let ty = self.fresh(ScalarVar::Open(Family::Int));
                return Ok(Term { kind: TermKind::Width(ty.scalar), ty, is_constant: true, span });
            }
            ExprKind::Name(name) if name == "poison" => (TermKind::Poison, Family::Any),
            ExprKind::Name(name) => return self.variable(name, span),
            ExprKind::Call(name, args) => return self.call(name, args, span),
            ExprKind::Annotated(inner, name) => return self.annotated(inner, name, span),
        };
        let is_constant = !matches!(kind, TermKind::Poison);
        Ok(Term { kind, ty: self.fresh(ScalarVar::Open(family)), is_constant, span })
    }

    fn variable(&mut self, name: &str, span: Span) -> Result<Term> {
        let known = self.vars.iter().position(|var| var.name == name);
        if known.is_none() {
            if !self.in_pattern {
                return Err(self.source.error(span, format!("the pattern has no variable `{name}`")));
            }
            let scalar =
                self.known.map_or(Some(ScalarVar::Open(Family::Any)), |known| known(name).map(ScalarVar::Fixed));
            let scalar =
                scalar.ok_or_else(|| self.source.error(span.clone(), format!("nothing here is named `{name}`")))?;
            let (ty, is_constant) = (self.fresh(scalar), name.starts_with(char::is_uppercase));
            self.vars.push(Var { name: name.into(), ty, is_constant, role: None, span: span.clone() });
        }
        let index = known.unwrap_or(self.vars.len() - 1);
        let Var { mut ty, is_constant, .. } = self.vars[index];
        // Constants are computed lane by lane, so they take the shape of wherever they are used.
        if is_constant && !self.in_pattern {
            ty.shape = self.shapes.fresh(Shape::Open);
        }
        Ok(Term { kind: TermKind::Var(index), ty, is_constant, span })
    }

    /// The shape that an expression has in a match. A constant's is not that of the place where it is used.
    fn matched_shape(&mut self, expr: &Expr) -> Result<usize> {
        let term = self.term(expr)?;
        match term.kind {
            TermKind::Var(index) => Ok(self.vars[index].ty.shape),
            _ if term.is_constant => Err(self.source.error(term.span, "a computed constant has no lanes of its own")),
            _ => Ok(term.ty.shape),
        }
    }

    fn annotated(&mut self, inner: &Expr, name: &str, span: Span) -> Result<Term> {
        let term = self.term(inner)?;
        if let Some(scalar) = scalar_named(name) {
            self.require(&term, scalar)?;
        } else if name == "scalar" || name == "vector" {
            self.require_shape(&term, if name == "scalar" { Shape::Scalar } else { Shape::Vector })?;
        } else if name.starts_with(char::is_uppercase) {
            match self.named_scalars.iter().find(|(known, _)| known == name) {
                Some(&(_, scalar)) => self.unify_scalar(scalar, &term)?,
                None => self.named_scalars.push((name.into(), term.ty.scalar)),
            }
        } else if self.is_role.is_some_and(|is_role| is_role(name)) {
            let TermKind::Var(index) = term.kind else {
                return Err(self.source.error(span, format!("only a variable can be a `{name}`")));
            };
            if let Some(role) = self.vars[index].role.replace(name.into()).filter(|role| role != name) {
                return Err(self.source.error(span, format!("this is already a `{role}`")));
            }
        } else {
            let what = if self.is_role.is_some() { "type, form or operand" } else { "type" };
            return Err(self.source.error(span, format!("there is no {what} `{name}`")));
        }
        Ok(term)
    }

    fn call(&mut self, name: &str, args: &[Expr], span: Span) -> Result<Term> {
        let mut words = name.split('.');
        let base = words.next().unwrap_or_default();
        let (op, fact) = (Op::from_name(base), Fact::NAMED.iter().find(|(known, _)| *known == name));
        let arity = match (op, name) {
            (Some(op), _) => op.arity(),
            (_, "reciprocal") => 2,
            _ if fact.is_some() || name == "width" || name == "lanes" => 1,
            _ => return Err(self.source.error(span, format!("there is no operation or function `{base}`"))),
        };
        if args.len() != arity {
            return Err(self.source.error(span, arity_message(base, arity, args.len())));
        }
        if let Some(op) = op {
            let mut flags = Flags::empty();
            for word in words {
                let flag = Flags::from_name(&word.to_uppercase()).filter(|&flag| op.allowed_flags().contains(flag));
                flags |=
                    flag.ok_or_else(|| self.source.error(span.clone(), format!("`{base}` has no flag `{word}`")))?;
            }
            return self.operation(op, flags, args, span);
        }
        let mut ty = self.fresh(ScalarVar::Open(Family::Int));
        let kind = match (name, fact) {
            ("width", _) => TermKind::Width(self.term(&args[0])?.ty.scalar),
            ("lanes", _) => TermKind::Lanes(self.matched_shape(&args[0])?),
            (_, Some(&(_, fact))) => {
                let subject = self.term(&args[0])?;
                let TermKind::Var(index) = subject.kind else {
                    return Err(self.source.error(subject.span, format!("`{name}` takes a variable")));
                };
                match fact.is_test() {
                    true => ty = self.fresh(ScalarVar::Fixed(Scalar::BOOL)),
                    false => self.unify_scalar(ty.scalar, &subject)?,
                }
                TermKind::Fact(fact, index)
            }
            _ => {
                let args = [self.constant(&args[0])?, self.constant(&args[1])?];
                args.iter().try_for_each(|arg| self.unify(ty, arg, true))?;
                TermKind::Reciprocal(Box::new(args))
            }
        };
        Ok(Term { kind, ty, is_constant: true, span })
    }

    fn operation(&mut self, op: Op, flags: Flags, args: &[Expr], span: Span) -> Result<Term> {
        if op.effect() == Effect::Ordered && (self.is_role.is_none() || !self.in_pattern) {
            let message = format!("`{}` has an effect, so only an instruction's pattern may have it", op.name());
            return Err(self.source.error(span, message));
        }
        let mut args = args.iter().map(|arg| self.term(arg)).collect::<Result<Vec<_>>>()?;
        let is_constant = op.effect() != Effect::Ordered && args.iter().all(|arg| arg.is_constant);
        let ty = self.infer(op, &args, &span)?;
        let op = op.mirrored_less().inspect(|_| args.swap(0, 1)).unwrap_or(op);
        Ok(Term { kind: TermKind::Op(op, flags, args), ty, is_constant, span })
    }

    /// The type of an operation's result, once its operands agree with its signature.
    fn infer(&mut self, op: Op, args: &[Term], span: &Span) -> Result<TypeVars> {
        use ScalarVar::{Fixed, Open};
        let (family, result) = match op.signature() {
            Signature::Same(family, _) => (family, None),
            Signature::Test(family) => (family, Some(Fixed(Scalar::BOOL))),
            Signature::Convert(from, to) => (from, Some(Open(to))),
            Signature::ThreeWay => (Family::Int, Some(Open(Family::Int))),
            Signature::Select => {
                self.require(&args[0], Fixed(Scalar::BOOL))?;
                self.unify(args[1].ty, &args[2], true)?;
                return Ok(args[1].ty);
            }
            Signature::Free(_) => return self.infer_free(op, args, span),
        };
        let operands = self.fresh(Open(family));
        args.iter().try_for_each(|arg| self.unify(operands, arg, true))?;
        Ok(result.map_or(operands, |result| TypeVars { scalar: self.scalars.fresh(result), ..operands }))
    }

    fn infer_free(&mut self, op: Op, args: &[Term], span: &Span) -> Result<TypeVars> {
        use Op::*;
        let ty = self.fresh(ScalarVar::Open(Family::Any));
        let result = Term { kind: TermKind::Poison, ty, is_constant: false, span: span.clone() };
        match op {
            Freeze | ThreadLocal => return Ok(args[0].ty),
            AtomicSwap | AtomicAdd | AtomicAnd | AtomicOr | AtomicXor | CompareSwap => {
                args[1..].iter().try_for_each(|arg| self.unify(ty, arg, true))?;
            }
            ExtractElement | InsertElement => {
                let (lane, index) = (if op == InsertElement { &args[1] } else { &result }, &args[args.len() - 1]);
                self.require_shape(&args[0], Shape::Vector)?;
                self.require_shape(lane, Shape::Scalar)?;
                self.unify_scalar(args[0].ty.scalar, lane)?;
                self.require_shape(index, Shape::Scalar)?;
                self.require(index, ScalarVar::Open(Family::Int))?;
                return Ok(if op == InsertElement { args[0].ty } else { ty });
            }
            ShuffleVector => {
                self.unify(args[0].ty, &args[1], true)?;
                self.require_shape(&args[0], Shape::Vector)?;
                self.require_shape(&args[2], Shape::Vector)?;
                self.require(&args[2], ScalarVar::Fixed(Scalar::Int(32)))?;
                return Ok(TypeVars { scalar: args[0].ty.scalar, shape: args[2].ty.shape });
            }
            Branch => {
                self.require(&args[0], ScalarVar::Fixed(Scalar::BOOL))?;
                return Ok(self.fresh(ScalarVar::Fixed(Scalar::Opaque)));
            }
            BitCast | Load | AtomicLoad | Input | StackPointer | FrameAddress | ReturnAddress => {}
            _ => return Ok(self.fresh(ScalarVar::Fixed(Scalar::Opaque))),
        }
        Ok(ty)
    }
}
