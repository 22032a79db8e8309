//! Turns expressions into a [`Pattern`] and its terms: binds names, and infers types by unification.

mod signatures;

use super::matcher::{MAX_REGISTERS, Program};
use super::pattern::{Derivation, Fact, Pattern, Query, ScalarVar, Shape, Term, TermKind, TypeVars, Var, Zone};
use super::syntax::{Expr, ExprKind, arity_message};
use crate::ir::{Effect, Family, Flags, FloatKind, Op, Signature};
use crate::rewrite::node::Scalar;
use crate::support::diagnostic::{Result, Source, Span};

/// The flags that `same` can stand for.
pub(crate) const KEPT_FLAGS: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::INBOUNDS)
    .union(Flags::NUSW);

const USUAL_TERMS: usize = 32;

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
        ScalarVar::Open(Family::Tuple) => "a tuple".into(),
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

fn note_zones(term: &Term, zone: Zone, zones: &mut [Option<Zone>]) {
    if let Some(var) = term.var() {
        zones[var] = Some(if zones[var].is_none_or(|known| known == zone) { zone } else { Zone::Several });
    }
    for (arg, edge) in term.args().iter().zip([Zone::FirstEdge, Zone::OtherEdges].into_iter().cycle()) {
        note_zones(arg, if term.op() == Some(Op::Phi) { edge } else { zone }, zones);
    }
}

/// Settles the lanes of the vectors that are halves, doubles or bit casts of others, and that no match binds.
fn derive_shapes<'t>(
    terms: impl Iterator<Item = &'t Term>,
    shapes: &[Shape],
    program: &Program,
) -> Vec<(usize, Derivation)> {
    let mut links = Vec::new();
    for term in terms {
        let (Some(op), Some(arg), own) = (term.op(), term.args().first().map(|arg| arg.ty), term.ty) else { continue };
        let halves = |whole: usize, half: usize| [(half, Derivation::Half(whole)), (whole, Derivation::Twice(half))];
        match op {
            Op::Lo | Op::Hi => links.extend(halves(arg.shape, own.shape)),
            Op::Concat => links.extend(halves(own.shape, arg.shape)),
            Op::BitCast => {
                links.extend([(own, arg), (arg, own)].map(|(to, from)| (to.shape, Derivation::Recast(from, to.scalar))))
            }
            _ => {}
        }
    }
    let mut derived: Vec<(usize, Derivation)> = Vec::new();
    loop {
        let is_known = |shape: usize| program.shapes[shape].is_some() || derived.iter().any(|known| known.0 == shape);
        let follows = |&&(shape, how): &&(usize, Derivation)| {
            shapes[shape] == Shape::Vector && !is_known(shape) && is_known(how.source())
        };
        let Some(&link) = links.iter().find(follows) else { return derived };
        derived.push(link);
    }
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
    in_guard: bool,
    /// The type of the address of every access.
    address: Option<TypeVars>,
    /// The types of the only names that there are, in a `closed` expression.
    known: Option<&'a NameTypes<'a>>,
}

impl<'a> Resolver<'a> {
    pub fn new(source: &'a Source, is_role: Option<&'a dyn Fn(&str) -> bool>) -> Self {
        Self {
            source,
            is_role,
            scalars: Unifier { parents: Vec::with_capacity(USUAL_TERMS), known: Vec::with_capacity(USUAL_TERMS) },
            shapes: Unifier { parents: Vec::with_capacity(USUAL_TERMS), known: Vec::with_capacity(USUAL_TERMS) },
            named_scalars: Vec::new(),
            vars: Vec::new(),
            guards: Vec::new(),
            in_pattern: false,
            in_guard: false,
            address: None,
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
            TermKind::Var(_) | TermKind::Int(_) | TermKind::Float(_) | TermKind::Poison | TermKind::Undef => {}
            TermKind::Op(_, _, args) if !term.is_constant => args.iter_mut().for_each(|arg| self.lift_constants(arg)),
            _ => {
                let (name, span) = (format!("K{}'", self.vars.len()), term.span.clone());
                self.vars.push(Var {
                    name,
                    ty: term.ty,
                    is_constant: true,
                    role: None,
                    zone: Zone::Outside,
                    span: span.clone(),
                });
                let var = Term { kind: TermKind::Var(self.vars.len() - 1), ..term.clone() };
                let kind = TermKind::Op(Op::Eq, Flags::empty(), vec![var.clone(), std::mem::replace(term, var)]);
                let ty = self.fresh(ScalarVar::Fixed(Scalar::BOOL));
                self.guards.push(Term { kind, ty, is_constant: true, span });
            }
        }
    }

    pub fn guard(&mut self, expr: &Expr) -> Result<()> {
        self.in_guard = true;
        let guard = self.constant(expr)?;
        self.in_guard = false;
        self.require(&guard, ScalarVar::Fixed(Scalar::BOOL))?;
        self.guards.push(guard);
        Ok(())
    }

    /// A term that is computed when the pattern matches.
    pub fn constant(&mut self, expr: &Expr) -> Result<Term> {
        let term = self.term(expr)?;
        let varies = |term: &&Term| !term.is_constant;
        if let Some(unknown) =
            std::iter::successors(Some(&term).filter(varies), |term| term.args().iter().find(varies)).last()
        {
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
        let is_described = self.is_role.is_some();
        let Self { source, scalars, shapes, mut vars, mut guards, .. } = self;
        let settle = |ty: TypeVars| TypeVars { scalar: scalars.find(ty.scalar), shape: shapes.find(ty.shape) };
        let mut pending: Vec<&mut Term> = terms.iter_mut().chain(&mut guards).chain([&mut root]).collect();
        while let Some(term) = pending.pop() {
            term.ty = settle(term.ty);
            match &mut term.kind {
                TermKind::Width(scalar) => *scalar = scalars.find(*scalar),
                TermKind::Lanes(shape) => *shape = shapes.find(*shape),
                TermKind::Reciprocal(args) => pending.extend(args.iter_mut()),
                TermKind::Op(_, _, args) | TermKind::Query(_, args) => pending.extend(args),
                _ => {}
            }
        }
        vars.iter_mut().for_each(|var| var.ty = settle(var.ty));
        let mut zones = vec![None; vars.len()];
        terms.iter().chain([&root]).for_each(|term| note_zones(term, Zone::Outside, &mut zones));
        vars.iter_mut().zip(zones).for_each(|(var, zone)| var.zone = zone.unwrap_or(Zone::Outside));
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
        let computed = || terms.iter().chain(&guards).flat_map(Term::walk);
        let is_lanewise = !computed().any(mixes_lanes) && (is_described || !root.walk().any(mixes_lanes));
        let program = Program::compile(&root, &vars, &scalars, &shapes);
        let derived = derive_shapes(computed(), &shapes, &program);
        Ok(Pattern { root, guards, vars, scalars, shapes, derived, is_lanewise, is_described, program })
    }

    fn is_rule(&self) -> bool {
        self.is_role.is_none() && self.known.is_none()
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
            ExprKind::Name(name)
                if name == "undef"
                    && (self.is_rule() || self.known.is_some_and(|known| known(name).is_none()))
                    && self.in_pattern =>
            {
                (TermKind::Undef, Family::Any)
            }
            ExprKind::Name(name) => return self.variable(name, span),
            ExprKind::Call(name, args) => return self.call(name, args, span),
            ExprKind::Annotated(inner, name) => return self.annotated(inner, name, span),
        };
        let is_constant = !matches!(kind, TermKind::Poison | TermKind::Undef);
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
            self.vars.push(Var {
                name: name.into(),
                ty,
                is_constant,
                role: None,
                zone: Zone::Outside,
                span: span.clone(),
            });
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
        } else if name == "void" && matches!(term.op(), Some(Op::OrderedIntrinsic)) {
            self.require(&term, ScalarVar::Fixed(Scalar::Opaque))?;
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
        let one = || Expr { kind: ExprKind::Int(1), span: span.clone() };
        if base == "ptradd" && args.len() == 2 {
            return self.call(&name.replacen(base, "gep", 1), &[args, &[one()]].concat(), span);
        }
        let op = if self.is_rule() { Op::from_name_in_rule(base) } else { Op::from_name(base) };
        // An access that names no alignment matches any, and a result's has the least.
        if op.is_some_and(|op| op.takes_state() && args.len() + 1 == op.arity()) {
            let any = Expr { kind: ExprKind::Name(format!("Align{}'", span.start)), span: span.clone() };
            return self.call(name, &[args, &[if self.in_pattern { any } else { one() }]].concat(), span);
        }
        let fact = Fact::NAMED.iter().find(|(known, _)| op.is_none() && *known == name);
        let query = Query::NAMED.iter().find(|query| op.is_none() && query.0 == name && self.is_rule());
        let arity = match (op, query, name) {
            (Some(op), ..) => op.arity(),
            (_, Some(query), _) => query.2,
            (.., "reciprocal" | "ptradd") => 2,
            _ if fact.is_some() || name == "width" || name == "lanes" => 1,
            _ => return Err(self.source.error(span, format!("there is no operation or function `{base}`"))),
        };
        if args.len() != arity {
            return Err(self.source.error(span, arity_message(base, arity, args.len())));
        }
        if let Some(op) = op {
            let may_be_same = self.is_rule() && op.allowed_flags().intersects(KEPT_FLAGS);
            let allowed = op.allowed_flags() | if may_be_same { Flags::SAME } else { Flags::empty() };
            let mut flags = Flags::empty();
            for word in words {
                let flag = Flags::from_name(&word.to_uppercase()).filter(|&flag| allowed.contains(flag));
                flags |=
                    flag.ok_or_else(|| self.source.error(span.clone(), format!("`{base}` has no flag `{word}`")))?;
            }
            flags.set(Flags::NUSW, flags.intersects(Flags::NUSW | Flags::INBOUNDS));
            return self.operation(op, flags, args, span);
        }
        if let Some(&(name, query, _)) = query {
            return self.query(name, query, args, span);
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
                match fact {
                    Fact::NullIsInvalid => self.require(&subject, ScalarVar::Open(Family::Ptr))?,
                    Fact::BigEndian => self.require(&subject, ScalarVar::Fixed(Scalar::Memory))?,
                    Fact::Fields => self.require(&subject, ScalarVar::Open(Family::Tuple))?,
                    _ if fact.is_test() => {}
                    _ => self.unify_scalar(ty.scalar, &subject)?,
                }
                if fact.is_test() || fact == Fact::Fields {
                    ty = self.fresh(ScalarVar::Fixed(if fact.is_test() { Scalar::BOOL } else { Scalar::Int(32) }));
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

    fn query(&mut self, name: &str, query: Query, args: &[Expr], span: Span) -> Result<Term> {
        use ScalarVar::{Fixed, Open};
        if !self.in_guard {
            return Err(self.source.error(span, format!("only a guard may ask `{name}`")));
        }
        self.in_guard = false;
        let args = args.iter().map(|arg| self.term(arg)).collect::<Result<Vec<_>>>()?;
        self.in_guard = true;
        let variables = match query {
            Query::Holds | Query::Implies => {
                args.iter().try_for_each(|arg| self.require(arg, Fixed(Scalar::BOOL)))?;
                let condition = if args[0].is_not() { &args[0].args()[0] } else { &args[0] };
                Vec::from_iter((query == Query::Implies).then_some(condition))
            }
            Query::Poisons => args.iter().collect(),
            Query::SameIfEqual => {
                self.unify(args[0].ty, &args[1], true)?;
                self.require(&args[0], Open(Family::Int))?;
                self.unify(args[2].ty, &args[3], true)?;
                args.iter().collect()
            }
            Query::NoAlias => {
                self.unify(args[0].ty, &args[2], true)?;
                self.require(&args[0], Open(Family::Ptr))?;
                self.require_shape(&args[0], Shape::Scalar)?;
                [&args[1], &args[3]]
                    .into_iter()
                    .try_for_each(|size| self.require_constant(size, Fixed(Scalar::Int(64))))?;
                vec![&args[0], &args[2]]
            }
        };
        if let Some(other) = variables.into_iter().find(|term| !matches!(term.kind, TermKind::Var(_))) {
            return Err(self.source.error(other.span.clone(), format!("`{name}` takes a variable here")));
        }
        Ok(Term { kind: TermKind::Query(query, args), ty: self.fresh(Fixed(Scalar::BOOL)), is_constant: true, span })
    }

    fn require_constant(&mut self, term: &Term, scalar: ScalarVar) -> Result<()> {
        if !term.is_constant {
            return Err(self.source.error(term.span.clone(), "this has to be a constant, whose name has a capital"));
        }
        self.require(term, scalar)
    }

    fn operation(&mut self, op: Op, flags: Flags, args: &[Expr], span: Span) -> Result<Term> {
        if op.effect() == Effect::Ordered && (self.is_role.is_none() || !self.in_pattern) {
            let message = format!("`{}` has an effect, so only an instruction's pattern may have it", op.name());
            return Err(self.source.error(span, message));
        }
        let mut args = args.iter().map(|arg| self.term(arg)).collect::<Result<Vec<_>>>()?;
        let spans_lanes = op == Op::Indices || op.reduces_with().is_some();
        if spans_lanes && self.is_role.is_some() && args[0].is_constant {
            // Like any computed constant, it takes the shape of wherever it is used.
            let ty = self.fresh(if op == Op::Indices {
                ScalarVar::Fixed(Scalar::Int(32))
            } else {
                ScalarVar::Open(Family::Int)
            });
            if op != Op::Indices {
                self.unify_scalar(ty.scalar, &args[0])?;
            }
            return Ok(Term { kind: TermKind::Op(op, flags, args), ty, is_constant: true, span });
        }
        let is_computed = !op.is_for_opt() && !op.is_for_vectors()
            || matches!(op.signature(), Signature::Same(..) | Signature::Convert(..));
        let is_placed = matches!(op.effect(), Effect::Ordered | Effect::Pinned) || op.is_context();
        let is_constant = is_computed && !is_placed && args.iter().all(|arg| arg.is_constant);
        let ty = self.infer(op, &args, &span)?;
        let op = op.mirrored_less().inspect(|_| args.swap(0, 1)).unwrap_or(op);
        Ok(Term { kind: TermKind::Op(op, flags, args), ty, is_constant, span })
    }
}
