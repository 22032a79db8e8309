//! A rule at one instance of its types, as formulas.
//!
//! What an analysis knows of a variable is an unknown of which only its truth is assumed. A variable that depends on
//! `undef` is any set of values: the side that takes the other's place picks one for each use, and the other side must
//! be able to do as well with those.

use num_bigint::BigInt;

use super::types::{Instance, is_conversion, product};
use crate::ir::{DataLayout, Flags, Op, Signature, Type};
use crate::rewrite::node::Ty;
use crate::rewrite::rules::{Fact, Rule, Term, TermKind};
use crate::support::arena::{Map, OrderedMap};
use crate::verify::smt::formula::{self, Formula, Side, Sort};
use crate::verify::smt::run::{Encoded, Lane, Lanes, Run};
use crate::verify::smt::search::Obligation;

/// The most ways to hand the target's picks to the source's uses that are tried.
const MAX_PAIRINGS: usize = 256;

pub(super) struct Encoding<'a> {
    f: &'a Formula,
    rule: &'a Rule,
    instance: &'a Instance,
    /// For constants and inputs, which belong to neither side.
    common: Run<'a>,
    /// How many lanes of the constants may differ.
    distinct_lanes: usize,
    facts: OrderedMap<(usize, &'static str), (Fact, formula::Term)>,
    /// What must hold for the rule to apply.
    conditions: Vec<formula::Term>,
}

/// That one side refines the other.
pub(super) struct Claim {
    pub assumed: formula::Term,
    pub excused: formula::Term,
    pub obligations: Vec<Obligation>,
    /// The values that each variable has at the target's uses.
    pub variables: Vec<Vec<Lanes>>,
    pub source: Lanes,
    pub target: Lanes,
    pub doubt: Option<String>,
}

fn uses(term: &Term, var: usize) -> usize {
    term.walk().filter(|term| !term.is_constant && matches!(term.kind, TermKind::Var(own) if own == var)).count()
}

fn is_under(term: &Term, op: Op, position: usize, var: usize) -> bool {
    term.walk().any(|term| term.op() == Some(op) && uses(&term.args()[position], var) > 0)
}

/// That what is `known` as a fact about bits or ranges is true of these `bits`.
pub(in crate::verify::smt) fn fact_holds(
    f: &Formula,
    fact: Fact,
    known: formula::Term,
    bits: formula::Term,
) -> formula::Term {
    match fact {
        Fact::KnownZeros => f.is(f.apply("bvand", &[bits, known]), 0),
        Fact::KnownOnes => f.eq(f.apply("bvand", &[bits, known]), known),
        Fact::UnsignedLeast | Fact::SignedLeast => f.at_most(known, bits, fact == Fact::SignedLeast),
        Fact::UnsignedMost | Fact::SignedMost => f.at_most(bits, known, fact == Fact::SignedMost),
        _ => {
            let copies = f.apply("bvsub", &[known, f.like(known, 1)]);
            let restored = f.apply("bvashr", &[f.apply("bvshl", &[bits, copies]), copies]);
            f.and(f.less(copies, f.like(known, f.width(known)), false), f.eq(restored, bits))
        }
    }
}

impl<'a> Encoding<'a> {
    pub fn new(f: &'a Formula, layout: &'a DataLayout, rule: &'a Rule, instance: &'a Instance) -> Encoded<Self> {
        let lanes = |ty| usize::from(instance.ty(ty).lanes);
        let vectors =
            rule.pattern.vars.iter().filter(|var| var.is_constant).map(|var| lanes(var.ty)).filter(|&count| count > 0);
        let distinct_lanes = vectors.min().filter(|_| rule.pattern.is_lanewise).unwrap_or(1);
        let common = Run::new(f, layout, Side::Target);
        let mut encoding =
            Self { f, rule, instance, common, distinct_lanes, facts: OrderedMap::default(), conditions: Vec::new() };
        for (guard, lane) in
            rule.pattern.guards.iter().flat_map(|guard| (0..distinct_lanes).map(move |lane| (guard, lane)))
        {
            let value = encoding.constant(guard, lane)?;
            encoding.conditions.push(f.and(f.not(value.poison), f.is(value.bits, 1)));
        }
        // This notes when the result's constants have a value.
        encoding.side(&mut Run::new(f, layout, Side::Target), &rule.result, &mut |_| 0)?;
        Ok(encoding)
    }

    /// When the rule applies to variables that are not poison.
    pub fn applies(&self) -> formula::Term {
        let variables: Vec<_> = (0..self.rule.pattern.vars.len()).map(|var| vec![self.variable(var, 0)]).collect();
        let poison = self.facts.keys().flat_map(|&(var, _)| &variables[var][0]).map(|lane| lane.poison);
        self.f.and(self.assumed(&variables), self.f.not(self.f.any(poison)))
    }

    fn assumed(&self, variables: &[Vec<Lanes>]) -> formula::Term {
        let f = self.f;
        let facts = self.facts.iter().flat_map(|(&(var, _), &(fact, known))| {
            let picks = &variables[var];
            picks.iter().flat_map(|lanes| lanes.iter().zip(&picks[0])).map(move |(&lane, &first)| match fact {
                Fact::NeverPoison => f.implies(f.is(known, 1), f.not(lane.poison)),
                Fact::NeverUndef => f.implies(f.is(known, 1), f.eq(lane.bits, first.bits)),
                Fact::OneUse => f.bool(true),
                _ => f.or(lane.poison, fact_holds(f, fact, known, lane.bits)),
            })
        });
        f.and(f.all(self.conditions.iter().copied()), f.all(facts))
    }

    /// Whether `undef` can make a difference: the target has a variable twice, or the source freezes one.
    pub fn is_open_to_undef(&self, source: &Term, target: &Term) -> bool {
        (0..self.rule.pattern.vars.len()).any(|var| self.picks(source, target, var) > 1)
    }

    /// How many values the target gets to see of a variable. It is looked at twice if the source freezes it.
    fn picks(&self, source: &Term, target: &Term, var: usize) -> usize {
        let looks = 1 + usize::from(is_under(source, Op::Freeze, 0, var));
        if is_under(&self.rule.pattern.root, Op::ShuffleVector, 2, var) {
            1
        } else {
            (uses(target, var) * looks).max(1)
        }
    }

    pub fn claim(&mut self, source: &Term, target: &Term, with_undef: bool) -> Encoded<Claim> {
        let (f, layout, vars) = (self.f, self.common.layout, 0..self.rule.pattern.vars.len());
        let picks: Vec<_> =
            vars.clone().map(|var| if with_undef { self.picks(source, target, var) } else { 1 }).collect();
        let (mut theirs, mut counts) = (Run::new(f, layout, Side::Target), Map::<usize, usize>::default());
        let mut next = |var| {
            let count = counts.entry(var).or_default();
            *count += 1;
            (*count - 1) % picks[var]
        };
        let has_freeze = with_undef && source.walk().any(|term| term.op() == Some(Op::Freeze));
        let looks = (0..=usize::from(has_freeze))
            .map(|_| self.side(&mut theirs, target, &mut next))
            .collect::<Encoded<Vec<_>>>()?;
        let used = source.walk().filter_map(|term| match term.kind {
            TermKind::Var(var) if !term.is_constant => Some((0..picks[var]).collect()),
            _ => None,
        });
        let ty = self.instance.ty(source.ty).to_type();
        let mut claim = Claim {
            assumed: f.bool(true),
            excused: f.bool(false),
            obligations: Vec::new(),
            variables: vars.map(|var| (0..picks[var]).map(|pick| self.variable(var, pick)).collect()).collect(),
            source: Lanes::new(),
            target: looks[0].clone(),
            doubt: theirs.doubt.take(),
        };
        let (mut matches, mut compared) = (f.bool(false), Vec::new());
        for pairing in product(used, MAX_PAIRINGS).into_iter().rev() {
            let (mut own, mut pairing) = (Run::new(f, layout, Side::Source), pairing.into_iter());
            claim.source = self.side(&mut own, source, &mut |_| pairing.next().unwrap_or(0))?;
            let pairs: Vec<_> =
                looks.iter().flat_map(|look| claim.source.iter().copied().zip(look.iter().copied())).collect();
            matches =
                f.or(matches, f.all(pairs.iter().map(|&(source, target)| own.refines(ty.scalar(), source, target))));
            compared.extend(pairs);
            (claim.excused, claim.doubt) = (f.or(claim.excused, own.is_undefined()), claim.doubt.or(own.doubt));
        }
        claim.assumed = self.assumed(&claim.variables);
        claim.obligations = vec![
            Obligation {
                complaint: "adds undefined behaviour".into(),
                holds: f.not(theirs.is_undefined()),
                compared: Vec::new(),
            },
            Obligation { complaint: "gives another value".into(), holds: matches, compared },
        ];
        Ok(claim)
    }

    fn scalar_type(&self, scalar: usize) -> Type {
        Ty::scalar(self.instance.scalars[scalar]).to_type()
    }

    /// The value that a variable has at the uses that make this pick.
    fn variable(&self, var: usize, pick: usize) -> Lanes {
        let (f, own) = (self.f, &self.rule.pattern.vars[var]);
        let (ty, lanes) = (self.scalar_type(own.ty.scalar), self.instance.ty(own.ty).lanes.max(1));
        let lane = |lane: usize| {
            if own.is_constant {
                let lane = if lanes == 1 { 0 } else { lane.min(self.distinct_lanes - 1) };
                let bits =
                    f.unknown(&format!("{} {lane}", own.name), &[], Sort::Bits(self.common.layout.bits(&ty) as u32));
                return self.common.defined(f.resize(bits, self.common.width(&ty), false));
            }
            let input =
                |pick| self.common.input(&format!("{} {lane} {pick}", own.name), &[], self.common.width(&ty), false);
            Lane { bits: input(pick).bits, ..input(0) }
        };
        (0..lanes.into()).map(lane).collect()
    }

    /// A pattern or a result. `pick` says which value each use of a variable sees, from left to right.
    fn side(&mut self, run: &mut Run<'_>, term: &Term, pick: &mut dyn FnMut(usize) -> usize) -> Encoded<Lanes> {
        let own = self.instance.ty(term.ty);
        let (ty, lanes) = (own.to_type(), usize::from(own.lanes.max(1)));
        match &term.kind {
            _ if term.is_constant => {
                let values = (0..lanes.max(self.distinct_lanes))
                    .map(|lane| self.constant(term, lane))
                    .collect::<Encoded<Lanes>>()?;
                // Constants whose lanes differ only go where there are as many lanes.
                let is_uniform = |value: &Lane| self.f.eq(value.bits, values[0].bits);
                self.conditions
                    .extend(values.iter().filter(|_| lanes != self.distinct_lanes).map(is_uniform).collect::<Vec<_>>());
                self.conditions.extend(values.iter().map(|value| self.f.not(value.poison)));
                Ok(values[..lanes].iter().map(|value| run.defined(value.bits)).collect())
            }
            &TermKind::Var(var) => Ok(self.variable(var, pick(var))),
            TermKind::Op(op, flags, args) => {
                let types: Vec<_> = args.iter().map(|arg| self.instance.ty(arg.ty).to_type()).collect();
                let args = types.iter().zip(args).map(|(ty, arg)| Ok((ty, self.side(run, arg, pick)?)));
                let mut args = args.collect::<Encoded<Vec<_>>>()?;
                if is_conversion(*op) && types[0] == ty {
                    Ok(args.swap_remove(0).1)
                } else {
                    run.operation(*op, *flags, &args, &ty)
                }
            }
            _ => Ok(vec![run.poison(ty.scalar()); lanes]),
        }
    }

    /// One lane of a constant term. It is poison where the term has no value.
    fn constant(&mut self, term: &Term, lane: usize) -> Encoded<Lane> {
        let (f, scalar, ty) = (self.f, self.instance.scalars[term.ty.scalar], self.scalar_type(term.ty.scalar));
        let width = self.common.width(&ty);
        let count = |count: u32| Some(u128::from(count)).filter(|count| width >= 128 || count >> width == 0);
        let number = match &term.kind {
            &TermKind::Var(var) => {
                let lanes = self.variable(var, 0);
                return Ok(lanes[lane.min(lanes.len() - 1)]);
            }
            &TermKind::Fact(fact, var) => {
                let name = Fact::NAMED.iter().find(|entry| entry.1 == fact).map_or("", |entry| entry.0);
                let known = f.unknown(&format!("{name} {var}"), &[], Sort::Bits(width));
                self.facts.insert((var, name), (fact, known));
                return Ok(self.common.defined(known));
            }
            TermKind::Reciprocal(args) => {
                let (divisor, shift) = (self.constant(&args[0], lane)?, self.constant(&args[1], lane)?);
                let [wide_divisor, wide_shift] = [divisor, shift].map(|lane| f.resize(lane.bits, 2 * width + 1, false));
                let power = f.apply("bvshl", &[f.like(wide_shift, BigInt::from(1) << width), wide_shift]);
                let is_too_far = f.less(f.like(wide_shift, width), wide_shift, false);
                let poison = f.any([divisor.poison, shift.poison, f.is(divisor.bits, 0), is_too_far]);
                return Ok(Lane { bits: f.extract(f.apply("bvudiv", &[power, wide_divisor]), 0, width), poison });
            }
            TermKind::Op(op, flags, args) => return self.constant_operation(*op, *flags, args, &ty, lane),
            &TermKind::Width(of) => count(self.instance.scalars[of].bits()),
            &TermKind::Lanes(shape) => count(self.instance.lanes[shape].into()),
            _ => term.number(scalar),
        };
        Ok(number.map_or(self.common.poison(&ty), |bits| self.common.defined(f.number(width, bits))))
    }

    fn constant_operation(&mut self, op: Op, flags: Flags, args: &[Term], ty: &Type, lane: usize) -> Encoded<Lane> {
        let types: Vec<_> = args.iter().map(|arg| self.scalar_type(arg.ty.scalar)).collect();
        let args = types.iter().zip(args).map(|(ty, arg)| Ok((ty, vec![self.constant(arg, lane)?])));
        let args = args.collect::<Encoded<Vec<_>>>()?;
        let is_same_size = self.common.width(&types[0]) == self.common.width(ty);
        match op {
            Op::Freeze => return Ok(args[0].1[0]),
            Op::BitCast | Op::FpExt | Op::FpTrunc if is_same_size => return Ok(args[0].1[0]),
            _ if matches!(op.signature(), Signature::Free(_)) => return Ok(self.common.poison(ty)),
            _ => {}
        }
        let mut value = self.common.operation(op, flags, &args, ty)?[0];
        // Nothing is folded that has undefined behaviour or may give any of several NaNs.
        if let (&Type::Float(kind), false) = (ty, matches!(op, Op::FNeg | Op::FAbs | Op::CopySign | Op::Select)) {
            value = self.common.poison_if(value, self.common.has_class(value.bits, kind, 3)?);
        }
        let undefined = self.f.any(std::mem::take(&mut self.common.undefined));
        Ok(self.common.poison_if(value, undefined))
    }
}
