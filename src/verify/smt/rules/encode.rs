//! A rule at one instance of its types, as formulas.
//!
//! What an analysis knows of a variable is an unknown of which only its truth is assumed. A variable that depends on
//! `undef` is any set of values: the side that takes the other's place picks one for each use, and the other side must
//! be able to do as well with those.

use num_bigint::BigInt;

use super::accesses::Access;
use super::types::{Instance, product, width as width_of};
use crate::ir::{DataLayout, Flags, Op, Signature, Type};
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{Fact, Rule, Term, TermKind, TypeVars, Zone, is_conversion};
use crate::support::arena::{Map, OrderedMap};
use crate::verify::smt::formula::{self, Formula, Reach, Side, Sort};
use crate::verify::smt::run::{Encoded, Lane, Lanes, Run, lane_types};
use crate::verify::smt::search::Obligation;

/// The most ways to hand the target's picks to the source's uses that are tried.
const MAX_PAIRINGS: usize = 256;

/// Says which value each use of a variable sees, from left to right.
pub(super) type Pick<'a> = &'a mut dyn FnMut(usize) -> usize;

pub(super) struct Encoding<'a> {
    pub f: &'a Formula,
    pub rule: &'a Rule,
    pub instance: &'a Instance,
    /// For constants and inputs, which belong to neither side.
    pub common: Run<'a>,
    /// How many lanes of the constants may differ.
    distinct_lanes: usize,
    facts: OrderedMap<(usize, &'static str), (Fact, formula::Term)>,
    /// Each question of a guard, with the unknown that is its answer.
    pub queries: Vec<(&'a Term, formula::Term)>,
    /// What must hold for the rule to apply.
    pub conditions: Vec<formula::Term>,
    /// Those of the side that is being encoded.
    pub accesses: Vec<Access>,
    /// A `freeze` of the target's has one value, however often that side is looked at.
    frozen: Vec<(&'a Term, Lanes)>,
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
    /// What else a counterexample has to show.
    pub notes: Vec<(&'static str, Type, Lane)>,
}

fn uses(term: &Term, var: usize) -> usize {
    term.walk().filter(|term| !term.is_constant && matches!(term.kind, TermKind::Var(own) if own == var)).count()
}

pub(super) fn run<'a>(f: &'a Formula, layout: &'a DataLayout, side: Side) -> Run<'a> {
    Run { is_for_any_function: true, ..Run::new(f, layout, side) }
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
        let common = run(f, layout, Side::Target);
        let (facts, queries, conditions, accesses, frozen) = Default::default();
        let mut encoding =
            Self { f, rule, instance, common, distinct_lanes, facts, queries, conditions, accesses, frozen };
        for (guard, lane) in
            rule.pattern.guards.iter().flat_map(|guard| (0..distinct_lanes).map(move |lane| (guard, lane)))
        {
            let value = encoding.constant(guard, lane)?;
            encoding.conditions.push(f.and(f.not(value.poison), f.is(value.bits, 1)));
        }
        // This notes when the constants have a value, and one that LLVM can spell.
        for side in [&rule.pattern.root, &rule.result] {
            encoding.side(&mut run(f, layout, Side::Target), side, &mut |_| 0)?;
        }
        Ok(encoding)
    }

    /// When the rule applies to variables that are not poison.
    pub fn applies(&mut self) -> Encoded<formula::Term> {
        let vars = self.facts.keys().map(|key| key.0);
        let plain = vars.filter(|&var| self.instance.ty(self.rule.pattern.vars[var].ty).scalar.has_bits());
        let is_defined = self.f.not(self.f.any(plain.flat_map(|var| self.variable(var, 0)).map(|lane| lane.poison)));
        Ok(self.f.and(self.assumed(&vec![1; self.rule.pattern.vars.len()])?, is_defined))
    }

    /// Whether control came by a phi's first edge.
    fn first_edge(&self) -> formula::Term {
        self.f.unknown("first edge", &[], Sort::Bool)
    }

    /// When a variable has a value. What is known of one on an edge says nothing if control came by another.
    pub fn exists(&self, var: usize) -> formula::Term {
        match self.rule.pattern.vars[var].zone {
            Zone::FirstEdge => self.first_edge(),
            Zone::OtherEdges => self.f.not(self.first_edge()),
            Zone::Outside | Zone::Several => self.f.bool(true),
        }
    }

    /// `picks` says how many values each variable has.
    fn assumed(&mut self, picks: &[usize]) -> Encoded<formula::Term> {
        let (f, mut all) = (self.f, self.answers(picks)?);
        for (&(var, _), &(fact, known)) in &self.facts {
            let first = self.variable(var, 0);
            let lanes =
                (0..picks[var]).flat_map(|pick| self.variable(var, pick).into_iter().zip(first.iter().copied()));
            let holds = lanes.map(|(lane, first)| match fact {
                Fact::NeverPoison => f.implies(f.is(known, 1), f.not(lane.poison)),
                Fact::NeverUndef => f.implies(f.is(known, 1), f.eq(lane.bits, first.bits)),
                Fact::NullIsInvalid => {
                    f.implies(f.is(known, 1), f.not(self.common.null_is_valid(f.width(self.common.address(lane.bits)))))
                }
                Fact::OneUse | Fact::BigEndian | Fact::Fields => f.bool(true),
                _ => f.or(lane.poison, fact_holds(f, fact, known, lane.bits)),
            });
            all.push(f.implies(self.exists(var), f.all(holds)));
        }
        Ok(f.and(f.all(self.conditions.iter().copied()), f.all(all)))
    }

    /// Whether `undef` can make a difference: the target has a variable twice, or the source freezes one.
    pub fn is_open_to_undef(&self, source: &Term, target: &Term) -> bool {
        (0..self.rule.pattern.vars.len()).any(|var| self.picks(source, target, var) > 1)
    }

    /// How many values the target gets to see of a variable. It is looked at twice if the source freezes it.
    fn picks(&self, source: &Term, target: &Term, var: usize) -> usize {
        let (root, looks) = (&self.rule.pattern.root, 1 + usize::from(is_under(source, Op::Freeze, 0, var)));
        // A mask is a constant, and an access to an address that is `undef` has undefined behaviour.
        let is_address = |term: &Term| term.op().is_some_and(Op::takes_state) && term.args()[1].var() == Some(var);
        let is_mask = is_under(root, Op::ShuffleVector, 2, var) || is_under(root, Op::DemandLanes, 1, var);
        if is_mask || root.walk().any(is_address) || self.instance.ty(self.rule.pattern.vars[var].ty) == Ty::MEMORY {
            return 1;
        }
        let vars = 0..self.rule.pattern.vars.len();
        let group = vars.filter(|&other| other == var || self.is_tied(var) && self.is_tied(other));
        (group.map(|var| uses(target, var)).sum::<usize>() * looks).max(1)
    }

    pub fn claim(&mut self, source: &'a Term, target: &'a Term, with_undef: bool) -> Encoded<Claim> {
        let (f, layout, vars) = (self.f, self.common.layout, 0..self.rule.pattern.vars.len());
        let picks: Vec<_> =
            vars.clone().map(|var| if with_undef { self.picks(source, target, var) } else { 1 }).collect();
        let (mut theirs, mut counts) = (run(f, layout, Side::Target), Map::<usize, usize>::default());
        let is_tied: Vec<_> = vars.clone().map(|var| self.is_tied(var)).collect();
        let mut next = |var: usize| {
            let count = counts.entry(if is_tied[var] { usize::MAX } else { var }).or_default();
            *count += 1;
            (*count - 1) % picks[var]
        };
        let has_freeze = with_undef && source.walk().any(|term| term.op() == Some(Op::Freeze));
        // Of what is demanded, only the wanted bits are compared.
        let (source, wanted) = match source.op() {
            Some(Op::Demand) => (&source.args()[0], Some(self.side(&mut theirs, &source.args()[1], &mut |_| 0)?)),
            _ => (source, None),
        };
        let mask = |lane: Lane, wanted: &Lane| Lane { bits: f.apply("bvand", &[lane.bits, wanted.bits]), ..lane };
        let masked = |lanes: Lanes| match &wanted {
            Some(wanted) => lanes.into_iter().zip(wanted).map(|(lane, wanted)| mask(lane, wanted)).collect(),
            None => lanes,
        };
        self.accesses.clear();
        self.frozen.clear();
        let looks = (0..=usize::from(has_freeze))
            .map(|_| self.side(&mut theirs, target, &mut next).map(masked))
            .collect::<Encoded<Vec<_>>>()?;
        let their_accesses = std::mem::take(&mut self.accesses);
        let used = source.walk().filter_map(|term| match term.kind {
            TermKind::Var(var) if !term.is_constant => Some((0..picks[var]).collect()),
            _ => None,
        });
        let ty = self.shown_type(source.ty);
        let mut claim = Claim {
            assumed: f.bool(true),
            excused: f.bool(false),
            obligations: Vec::new(),
            variables: vars.map(|var| (0..picks[var]).map(|pick| self.variable(var, pick)).collect()).collect(),
            source: Lanes::new(),
            target: looks[0].clone(),
            doubt: theirs.doubt.take(),
            notes: Vec::new(),
        };
        if source.has(|op| op == Op::Phi) {
            claim.notes.push((
                "control came by the first edge",
                Type::BOOL,
                self.common.defined(f.bit(self.first_edge())),
            ));
        }
        claim
            .notes
            .extend(self.probe().map(|(ty, probe)| ("the byte that is looked at", ty, self.common.defined(probe))));
        let (mut matches, mut keeps_within, mut compared) = (f.bool(false), f.bool(false), Vec::new());
        for pairing in product(used, MAX_PAIRINGS).into_iter().rev() {
            let (mut own, mut pairing) = (run(f, layout, Side::Source), pairing.into_iter());
            claim.source = masked(self.side(&mut own, source, &mut |_| pairing.next().unwrap_or(0))?);
            let own_accesses = std::mem::take(&mut self.accesses);
            keeps_within = f.or(keeps_within, self.keeps_within(&own_accesses, &their_accesses));
            let pairs: Vec<_> =
                looks.iter().flat_map(|look| claim.source.iter().copied().zip(look.iter().copied())).collect();
            let refines = |&(old, new): &(Lane, Lane)| match self.instance.ty(source.ty) {
                Ty::MEMORY => self.refines_byte(old, new),
                _ => own.refines(ty.scalar(), old, new),
            };
            matches = f.or(matches, f.all(pairs.iter().map(refines)));
            compared.extend(pairs);
            (claim.excused, claim.doubt) = (f.or(claim.excused, own.is_undefined()), claim.doubt.or(own.doubt));
        }
        claim.assumed = self.assumed(&picks)?;
        claim.obligations = vec![
            Obligation {
                complaint: "adds undefined behaviour".into(),
                holds: f.not(theirs.is_undefined()),
                compared: Vec::new(),
            },
            Obligation { complaint: "gives another value".into(), holds: matches, compared },
            Obligation {
                complaint: "touches memory that the pattern does not, or does not see its stores".into(),
                holds: keeps_within,
                compared: Vec::new(),
            },
        ];
        Ok(claim)
    }

    fn scalar_type(&self, scalar: usize) -> Type {
        Ty::scalar(self.instance.scalars[scalar]).to_type()
    }

    /// The type of a term's lanes. Those of a state of memory are one byte of it.
    pub fn shown_type(&self, ty: TypeVars) -> Type {
        match self.instance.ty(ty) {
            Ty::MEMORY => Type::Int(8),
            Ty { scalar: Scalar::Tuple(fields), .. } => self.tuple_type(fields),
            own => own.to_type(),
        }
    }

    /// The value that a variable has at the uses that make this pick.
    pub fn variable(&self, var: usize, pick: usize) -> Lanes {
        let (f, own) = (self.f, &self.rule.pattern.vars[var]);
        match self.instance.scalars[own.ty.scalar] {
            Scalar::Memory => return Lanes::new(),
            Scalar::Tuple(_) => return self.tuple(var, pick),
            _ => {}
        }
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
            // Lanes are wanted or not.
            let is_wanted = is_under(&self.rule.pattern.root, Op::DemandLanes, 1, var);
            Lane { bits: input(pick).bits, poison: if is_wanted { f.bool(false) } else { input(0).poison } }
        };
        (0..lanes.into()).map(lane).collect()
    }

    /// A pattern or a result.
    pub fn side(&mut self, run: &mut Run<'_>, term: &'a Term, pick: Pick<'_>) -> Encoded<Lanes> {
        let (f, own) = (self.f, self.instance.ty(term.ty));
        let (ty, lanes) = (self.shown_type(term.ty), usize::from(own.lanes.max(1)));
        match &term.kind {
            _ if own == Ty::MEMORY => self.stored_byte(run, term, pick).map(|byte| vec![byte]),
            TermKind::Op(Op::Freeze, _, args) if run.side == Side::Target && !term.is_constant => {
                if !self.frozen.iter().any(|known| std::ptr::eq(known.0, term)) {
                    let operand = [(&ty, self.side(run, &args[0], pick)?)];
                    self.frozen.push((term, run.operation(Op::Freeze, Flags::empty(), &operand, &ty)?));
                }
                Ok(self
                    .frozen
                    .iter()
                    .filter(|known| std::ptr::eq(known.0, term))
                    .flat_map(|known| known.1.clone())
                    .collect())
            }
            TermKind::Op(Op::Read, _, args) => self.load(run, args, &ty, pick),
            TermKind::Op(Op::ExtractValue | Op::InsertValue, ..) => self.field_operation(run, term, pick),
            TermKind::Op(Op::Phi, _, args) => {
                let (first, other) = (self.side(run, &args[0], pick)?, self.side(run, &args[1], pick)?);
                Ok(first
                    .into_iter()
                    .zip(other)
                    .map(|(first, other)| run.merge(self.first_edge(), first, other))
                    .collect())
            }
            TermKind::Undef => {
                let any = |ty: &Type| run.defined(run.choose("undef", Reach::Use, Sort::Bits(run.width(ty)), None));
                Ok(lane_types(&ty)?.into_iter().map(any).collect())
            }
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
                let types: Vec<_> = args.iter().map(|arg| self.shown_type(arg.ty)).collect();
                let args = types.iter().zip(args).map(|(ty, arg)| Ok((ty, self.side(run, arg, pick)?)));
                let mut args = args.collect::<Encoded<Vec<_>>>()?;
                if *op == Op::Gep {
                    let strides = &args[2].1;
                    let is_size =
                        |stride: &Lane| f.and(f.not(f.is_negative(stride.bits)), f.eq(stride.bits, strides[0].bits));
                    self.conditions.extend(strides.iter().map(is_size));
                }
                if is_conversion(*op) && types[0] == ty {
                    Ok(args.swap_remove(0).1)
                } else {
                    run.operation(*op, self.flags(*op, *flags), &args, &ty)
                }
            }
            _ => Ok(lane_types(&ty)?.into_iter().map(|ty| run.poison(ty)).collect()),
        }
    }

    fn flags(&self, op: Op, written: Flags) -> Flags {
        if written.contains(Flags::SAME) { (written | self.instance.same) & op.allowed_flags() } else { written }
    }

    /// One lane of a constant term. It is poison where the term has no value.
    pub fn constant(&mut self, term: &'a Term, lane: usize) -> Encoded<Lane> {
        let (f, scalar, ty) = (self.f, self.instance.scalars[term.ty.scalar], self.scalar_type(term.ty.scalar));
        let width = self.common.width(&ty);
        let count = |count: u32| Some(u128::from(count)).filter(|count| width >= 128 || count >> width == 0);
        let number = match &term.kind {
            &TermKind::Var(var) => {
                let lanes = self.variable(var, 0);
                return Ok(lanes[lane.min(lanes.len() - 1)]);
            }
            TermKind::Fact(Fact::BigEndian, _) => Some(self.instance.is_big_endian.into()),
            &TermKind::Fact(Fact::Fields, var) => match self.instance.scalars[self.rule.pattern.vars[var].ty.scalar] {
                Scalar::Tuple(fields) => Some(fields.into()),
                _ => None,
            },
            TermKind::Query(..) => return self.answer(term),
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
            TermKind::Op(op, flags, args) => {
                return self.constant_operation(*op, self.flags(*op, *flags), args, &ty, lane);
            }
            &TermKind::Width(of) => {
                Some(self.instance.scalars[of]).filter(|of| of.has_bits()).and_then(|of| count(width_of(of)))
            }
            &TermKind::Lanes(shape) => count(self.instance.lanes[shape].into()),
            _ => term.number(scalar),
        };
        Ok(number.map_or(self.common.poison(&ty), |bits| self.common.defined(f.number(width, bits))))
    }

    fn constant_operation(&mut self, op: Op, flags: Flags, args: &'a [Term], ty: &Type, lane: usize) -> Encoded<Lane> {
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
