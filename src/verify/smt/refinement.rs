//! What it takes for one function to refine another, and how a counterexample is told.

use std::fmt::Write;

use super::calls::{Call, unencoded};
use super::formula::{Formula, Reach, Side, Sort, Term};
use super::function::Encoder;
use super::memory::Region;
use super::run::{
    Encoded, Lane, Lanes, Run, Unsupported, lane_terms, lane_types, lanes_of, show, show_all, unsupported,
};
use super::search::{Obligation, Outcome, Problem};
use super::solver::Solver;
use super::{Subject, Verdict};
use crate::ir::{Body, Function, Module, Promises, Type};
use crate::support::diagnostic::Result;

/// The starts of the attributes that limit what memory a function may touch.
const LIMITS: &[&str] = &[
    "memory",
    "readnone",
    "readonly",
    "writeonly",
    "argmemonly",
    "inaccessiblemem",
    "noalias",
    "initializes",
    "byval",
    "captures",
    "nocapture",
    "speculatable",
    "dereferenceable_or_null",
];

#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub body: &'a Body,
}

impl<'a> Definition<'a> {
    pub fn new((module, id): Subject<'a>) -> Option<Self> {
        let function = module.globals[id].as_function()?;
        Some(Self { module, function, body: function.body.as_ref()? })
    }

    /// The attributes that the encoding leaves out: the function's, the result's, and each parameter's.
    fn unencoded(&self) -> Vec<Vec<String>> {
        let Function { attributes, result_attributes, param_attributes, .. } = self.function;
        let lists = [attributes, result_attributes].into_iter().chain(param_attributes);
        let is_left_out = |text: &String| text != "noreturn" && text != "returned";
        lists.map(|list| unencoded(self.module, list).into_iter().filter(is_left_out).collect()).collect()
    }
}

/// Decides with inputs that may be poison, and if `with_undef` also `undef`.
pub(super) fn decide(
    source: Definition<'_>,
    target: Definition<'_>,
    with_undef: bool,
    solver: &mut Solver,
) -> Result<Verdict> {
    let formula = Formula::default();
    let pair = match Pair::new(&formula, source, target, with_undef) {
        Ok(pair) => pair,
        Err(Unsupported(what)) => return Ok(Verdict::Unknown(format!("the encoding cannot express {what}"))),
    };
    let results = [&pair.source.result[..], &pair.target.result].concat();
    let shown = [pair.input_terms(), lane_terms(&results)].concat();
    let (assumed, excused) = (pair.assumed, pair.source.run.is_undefined());
    let problem = Problem { formula: &formula, assumed, excused, obligations: &pair.obligations, shown: &shown };
    Ok(match problem.solve(solver)? {
        Outcome::Holds => Verdict::Valid,
        Outcome::Undecided => Verdict::Unknown("the solver ran out of effort".into()),
        Outcome::Broken(index, values) => match pair.source.run.doubt.as_ref().or(pair.target.run.doubt.as_ref()) {
            Some(doubt) => Verdict::Unknown(format!("there is no proof, and the encoding only approximates {doubt}")),
            None => Verdict::Invalid(pair.counterexample(index, &values)),
        },
    })
}

struct Pair<'a> {
    f: &'a Formula,
    source: Encoder<'a>,
    target: Encoder<'a>,
    assumed: Term,
    obligations: Vec<Obligation>,
    /// Those from this one on are about the result.
    first_about_result: usize,
}

fn parameter_name(index: usize, lane: usize) -> String {
    format!("parameter {index}.{lane}")
}

impl<'a> Pair<'a> {
    fn new(f: &'a Formula, source: Definition<'a>, target: Definition<'a>, with_undef: bool) -> Encoded<Self> {
        if source.function.signature != target.function.signature || source.module.layout != target.module.layout {
            return unsupported("functions that differ in type or in data layout");
        }
        let attributes = source.unencoded();
        if let Some(more) = target
            .unencoded()
            .iter()
            .zip(&attributes)
            .find_map(|(own, theirs)| own.iter().find(|text| !theirs.contains(text)))
        {
            return unsupported(format!("`{more}`, which only the target has"));
        }
        let is_unusual =
            |text: &&String| *text == "null_pointer_is_valid" || text.contains("denormal") || *text == "strictfp";
        if let Some(unusual) = attributes[0].iter().find(is_unusual) {
            return unsupported(format!("`{unusual}`"));
        }
        let encode = |own: Definition<'a>, side| {
            let mut encoder =
                Encoder::new(Run::new(f, &own.module.layout, side), own.module, own.function, own.body, with_undef);
            let params = (0..own.body.params.len())
                .map(|index| parameter(&encoder, source.function, index))
                .collect::<Encoded<_>>()?;
            encoder.encode(params).map(|()| encoder)
        };
        let (source, target) = (encode(source, Side::Source)?, encode(target, Side::Target)?);
        let mut pair =
            Self { f, source, target, assumed: f.bool(true), obligations: Vec::new(), first_about_result: 0 };
        pair.assume_globals()?;
        for undefined in pair.target.run.undefined.clone() {
            pair.require("the target has undefined behaviour where the source has none", f.not(undefined), Vec::new());
        }
        pair.compare_calls()?;
        let limit = attributes.iter().flatten().find(|text| LIMITS.iter().any(|start| text.starts_with(start)));
        pair.compare_touches(limit);
        pair.compare_ends()?;
        Ok(pair)
    }

    fn require(&mut self, complaint: impl Into<String>, holds: Term, compared: Vec<(Lane, Lane)>) {
        self.obligations.push(Obligation { complaint: complaint.into(), holds, compared });
    }

    fn assume_globals(&mut self) -> Encoded<()> {
        let (f, run) = (self.f, &self.source.run);
        let mut globals = self.source.memory.globals.clone();
        for (name, global) in &self.target.memory.globals {
            if globals.insert(name.clone(), global.clone()).is_some_and(|other| other.0 != global.0) {
                return unsupported(format!("@{}, which differs between the modules", name.escape_ascii()));
            }
        }
        let mut facts = [&self.source.memory.facts[..], &self.target.memory.facts].concat();
        let apart: Vec<_> =
            globals.values().filter_map(|&(_, pointer, end)| Some((run.address(pointer), end?))).collect();
        for (index, &(start, end)) in apart.iter().enumerate() {
            let others = apart[..index].iter().filter(|other| f.sort(other.0) == f.sort(start));
            facts.extend(others.map(|other| f.or(f.at_most(end, other.0, false), f.at_most(other.1, start, false))));
        }
        self.assumed = f.all(facts);
        Ok(())
    }

    /// Whether memory is alike in each address space, at an address that is left to the solver.
    fn memory_pairs(&self, source: (Term, usize), target: (Term, usize)) -> (Term, Vec<(Lane, Lane)>) {
        let (f, run) = (self.f, &self.source.run);
        let mut spaces: Vec<_> =
            self.source.memory.written_spaces().chain(self.target.memory.written_spaces()).collect();
        spaces.sort_unstable();
        spaces.dedup();
        let bytes = |space| {
            let probe = f.unknown("probe", &[], Sort::Bits(run.layout.pointer_bits(space)));
            let byte = |own: &Encoder<'_>, (calls, writes)| {
                own.run.again(&[own.byte_at(Region::Shared(space), probe, calls, writes)], Reach::Use)[0]
            };
            (byte(&self.source, source), byte(&self.target, target))
        };
        let pairs: Vec<_> = spaces.into_iter().map(bytes).collect();
        // A byte of a pointer may stand for a plain one with the same bits.
        let refines = |&(source, target): &(Lane, Lane)| {
            let plain = Lane { bits: f.resize(f.extract(target.bits, 0, 8), f.width(target.bits), false), ..target };
            f.any([target, plain].map(|target| run.refines(&Type::Void, source, target)))
        };
        (f.all(pairs.iter().map(refines)), pairs)
    }

    /// The lanes of one side's value, each beside the other's. If the source has frozen a choice and the target has not,
    /// a second look at the value tells them apart.
    fn lane_pairs<'t>(&self, ty: &'t Type, source: &[Lane], target: &[Lane]) -> Encoded<Vec<(&'t Type, Lane, Lane)>> {
        let has = |lanes, reach| self.f.choices(&lane_terms(lanes)).iter().any(|choice| choice.1.reach == reach);
        let (mut types, mut sides) = (lane_types(ty)?, [source.to_vec(), target.to_vec()]);
        if has(source, Reach::Run) && has(target, Reach::Use) {
            types.extend(types.clone());
            sides.iter_mut().for_each(|lanes| lanes.extend(self.source.run.again(lanes, Reach::Use)));
            // Arithmetic on another value of an `undef` may give another NaN.
            let (f, second) = (self.f, lane_terms(&sides[0].split_off(source.len())));
            let floats = f.choices(&second).into_iter().filter(|(_, choice)| choice.origin.starts_with("float "));
            let again = floats.map(|(term, choice)| (term, f.choose(choice, f.sort(term))));
            sides[0].extend(lanes_of(&f.substitute(&second, &again.collect())));
        }
        Ok(types
            .into_iter()
            .zip(&sides[0])
            .zip(&sides[1])
            .map(|((ty, &source), &target)| (ty, source, target))
            .collect())
    }

    fn call_matches(&self, source: &Call<'_>, target: &Call<'_>, compared: &mut Vec<(Lane, Lane)>) -> Encoded<Term> {
        let (f, run) = (self.f, &self.source.run);
        let is_counterpart = f.and(source.condition, f.eq(source.index, target.index));
        let is_alike = (&source.name, &source.details) == (&target.name, &target.details);
        if f.as_bool(is_counterpart) == Some(false)
            || !is_alike
            || !source.args.iter().map(|arg| arg.0).eq(target.args.iter().map(|arg| arg.0))
        {
            return Ok(f.bool(false));
        }
        let (mut matches, bytes) = self.memory_pairs((source.index, source.writes), (target.index, target.writes));
        compared.extend(bytes);
        for ((ty, source), (_, target)) in source.args.iter().zip(&target.args) {
            for (ty, source, target) in self.lane_pairs(ty, source, target)? {
                matches = f.and(matches, run.refines(ty, source, target));
                compared.push((source, target));
            }
        }
        Ok(f.and(is_counterpart, matches))
    }

    fn compare_calls(&mut self) -> Encoded<()> {
        let f = self.f;
        for index in 0..self.target.calls.len() {
            let (call, mut compared) = (&self.target.calls[index], Vec::new());
            // The call in the same place comes first, so that the source's first answers are made for it.
            let (before, after) = self.source.calls.split_at(index.min(self.source.calls.len()));
            let matches = after.iter().chain(before).map(|source| self.call_matches(source, call, &mut compared));
            let holds = f.implies(call.condition, f.any(matches.collect::<Encoded<Vec<_>>>()?));
            self.require(format!("the source has no call like the target's of {}", call.name), holds, compared);
        }
        self.require("the target leaves out a call", f.eq(self.source.calls_made, self.target.calls_made), Vec::new());
        Ok(())
    }

    /// Where attributes or metadata restrict accesses in ways that are not encoded, the target may make only those that
    /// the source makes.
    fn compare_touches(&mut self, limit: Option<&String>) {
        let (f, mut holds) = (self.f, Vec::new());
        for touch in self.target.memory.touches.iter().filter(|touch| limit.is_some() || !touch.aliasing.is_empty()) {
            let alike = self.source.memory.touches.iter().filter(|own| {
                own.label == touch.label && touch.aliasing.iter().all(|text| own.aliasing.contains(text))
            });
            holds.push(f.implies(
                touch.condition,
                f.any(alike.map(|own| f.and(own.condition, f.eq(own.pointer, touch.pointer)))),
            ));
        }
        let is_tagged = self.source.memory.touches.iter().any(|touch| !touch.aliasing.is_empty());
        if !holds.is_empty()
            || is_tagged
            || limit.is_some() && !(self.source.memory.touches.is_empty() && self.source.calls.is_empty())
        {
            self.source.run.doubt("what attributes and metadata say about memory");
        }
        holds.into_iter().for_each(|holds| self.require("the target makes another access", holds, Vec::new()));
    }

    fn compare_ends(&mut self) -> Encoded<()> {
        let (f, returns) = (self.f, self.source.returns);
        let end = |own: &Encoder<'_>| (own.calls_made, own.write_count());
        let (is_alike, bytes) = self.memory_pairs(end(&self.source), end(&self.target));
        self.require("the target leaves other contents in memory", f.implies(returns, is_alike), bytes);
        self.first_about_result = self.obligations.len();
        for (ty, source, target) in
            self.lane_pairs(&self.source.function.signature.result, &self.source.result, &self.target.result)?
        {
            let holds = f.implies(returns, self.source.run.refines(ty, source, target));
            self.require("the target returns what the source cannot", holds, vec![(source, target)]);
        }
        Ok(())
    }

    /// For each lane of each parameter: its bits, whether it is poison, and whether it is `undef`.
    fn input_terms(&self) -> Vec<Term> {
        let (f, function) = (self.f, self.source.function);
        let mut terms = Vec::new();
        for (index, ty) in function.signature.params.iter().enumerate() {
            let is_loose = !Promises::default().with_attributes(&function.param_attributes[index], ty).noundef;
            for (lane, ty) in lane_types(ty).unwrap_or_default().into_iter().enumerate() {
                let name = parameter_name(index, lane);
                let input = self.source.run.input(&name, &[], self.source.run.width(ty), false);
                let is_undef =
                    f.and(f.bool(self.source.with_undef), f.unknown(&format!("{name} is undef"), &[], Sort::Bool));
                terms.extend([input.bits, f.and(f.bool(is_loose), input.poison), f.and(f.bool(is_loose), is_undef)]);
            }
        }
        terms
    }

    fn counterexample(&self, obligation: usize, mut values: &[Term]) -> String {
        let (f, Encoder { module, body, function, .. }) = (self.f, &self.source);
        let mut text = self.obligations[obligation].complaint.clone();
        for &param in &body.params {
            let lanes = lane_types(body.ty(param)).unwrap_or_default().into_iter().map(|ty| {
                let terms = values.split_off(..3).expect("each lane has three terms");
                let is_undef = f.as_bool(terms[1]) == Some(false) && f.as_bool(terms[2]) == Some(true);
                if is_undef { "undef".into() } else { show(module, f, ty, Lane { bits: terms[0], poison: terms[1] }) }
            });
            let _ = write!(text, "\n  {} = {}", module.value_text(body, param), show_all(body.ty(param), lanes));
        }
        if obligation >= self.first_about_result {
            let (ty, results) = (&function.signature.result, lanes_of(values));
            for (side, lanes) in ["source", "target"].into_iter().zip(results.chunks(results.len() / 2)) {
                let lanes = lane_types(ty)
                    .unwrap_or_default()
                    .into_iter()
                    .zip(lanes)
                    .map(|(ty, &lane)| show(module, f, ty, lane));
                let _ = write!(text, "\n  the {side} returns {}", show_all(ty, lanes));
            }
        }
        text
    }
}

/// Where the source says `noundef`, anything else would excuse the target, so it need not be considered.
fn parameter(encoder: &Encoder<'_>, source: &Function, index: usize) -> Encoded<Lanes> {
    let (run, ty) = (&encoder.run, &source.signature.params[index]);
    let is_loose = !Promises::default().with_attributes(&source.param_attributes[index], ty).noundef;
    let lane = |(lane, ty)| {
        let input = run.input(&parameter_name(index, lane), &[], run.width(ty), encoder.with_undef && is_loose);
        if is_loose { input } else { run.defined(input.bits) }
    };
    Ok(lane_types(ty)?.into_iter().enumerate().map(lane).collect())
}
