//! Symbolic values, and the run of one side that computes them.

use num_bigint::BigUint;

use super::formula::{Choice, Formula, Reach, Side, Sort, Term};
use crate::ir::{Constant, DataLayout, Module, Promises, Type};

/// A pointer has the number of its object, in this many bits, above its address. Null's is 0.
pub(super) const OBJECT_BITS: u32 = 16;
const MAX_LANES: u64 = 1024;
const MAX_BITS: u32 = 4096;

/// What the encoding cannot express.
pub(super) struct Unsupported(pub String);
pub(super) type Encoded<T> = Result<T, Unsupported>;

pub(super) fn unsupported<T>(what: impl Into<String>) -> Encoded<T> {
    Err(Unsupported(what.into()))
}

/// One scalar of a value. Vectors and aggregates are lists of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lane {
    pub bits: Term,
    pub poison: Term,
}

pub(super) type Lanes = Vec<Lane>;

pub(super) fn lane_terms(lanes: &[Lane]) -> Vec<Term> {
    lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect()
}

pub(super) fn lanes_of(terms: &[Term]) -> Lanes {
    terms.as_chunks().0.iter().map(|&[bits, poison]| Lane { bits, poison }).collect()
}

/// The type of each scalar in a value.
pub(super) fn lane_types(ty: &Type) -> Encoded<Vec<&Type>> {
    let types = match ty {
        Type::Void => Vec::new(),
        Type::Int(..=MAX_BITS) | Type::Float(_) | Type::Ptr(_) => vec![ty],
        Type::Vector(vector) if !vector.scalable && u64::from(vector.lanes) <= MAX_LANES => {
            lane_types(&vector.element)?.repeat(vector.lanes as usize)
        }
        Type::Array(array) if array.len <= MAX_LANES => lane_types(&array.element)?.repeat(array.len as usize),
        _ => match ty.as_struct() {
            Some(body) => body.fields.iter().map(lane_types).collect::<Encoded<Vec<_>>>()?.concat(),
            None => return unsupported(format!("the type {ty}")),
        },
    };
    if types.len() as u64 > MAX_LANES { unsupported(format!("the type {ty}")) } else { Ok(types) }
}

/// How a scalar that the solver has found is written in a counterexample.
pub(super) fn show(module: &Module, formula: &Formula, ty: &Type, lane: Lane) -> String {
    let bits = formula.as_bits(lane.bits).unwrap_or_default();
    match *ty {
        _ if formula.as_bool(lane.poison) == Some(true) => "poison".into(),
        Type::Int(width) => module.constant_text(ty, &Constant::wrapped(width, &bits.into())),
        Type::Ptr(space) if bits != BigUint::ZERO => {
            let width = module.layout.pointer_bits(space);
            format!("{:#x} in object {}", &bits % (BigUint::from(1u8) << width), &bits >> width)
        }
        _ => module.constant_text(ty, &Constant::Bits(bits.try_into().unwrap_or_default())),
    }
}

/// Joins the texts of a value's lanes.
pub(super) fn show_all(ty: &Type, lanes: impl Iterator<Item = String>) -> String {
    let text = lanes.collect::<Vec<_>>().join(", ");
    match ty {
        Type::Int(_) | Type::Float(_) | Type::Ptr(_) => text,
        Type::Vector(_) => format!("<{text}>"),
        _ => format!("{{ {text} }}"),
    }
}

pub(super) struct Run<'a> {
    pub f: &'a Formula,
    pub layout: &'a DataLayout,
    pub side: Side,
    /// When the instruction at hand runs.
    pub reached: Term,
    /// Each way to have undefined behaviour so far.
    pub undefined: Vec<Term>,
    /// Something that the encoding knows less about than LLVM does. Proofs still hold, but a counterexample may not.
    pub doubt: Option<String>,
    /// It is a rule's, which has to hold whatever the function's attributes and the address space are.
    pub is_for_any_function: bool,
}

impl<'a> Run<'a> {
    pub fn new(f: &'a Formula, layout: &'a DataLayout, side: Side) -> Self {
        Self { f, layout, side, reached: f.bool(true), undefined: Vec::new(), doubt: None, is_for_any_function: false }
    }

    pub fn doubt(&mut self, what: impl Into<String>) {
        self.doubt.get_or_insert_with(|| what.into());
    }

    pub fn undefined_if(&mut self, condition: Term) {
        self.undefined.push(self.f.and(self.reached, condition));
    }

    pub fn is_undefined(&self) -> Term {
        self.f.any(self.undefined.iter().copied())
    }

    /// The width of the term for a scalar.
    pub fn width(&self, ty: &Type) -> u32 {
        self.layout.bits(ty) as u32 + if matches!(ty, Type::Ptr(_)) { OBJECT_BITS } else { 0 }
    }

    pub fn choose(&self, origin: &str, reach: Reach, sort: Sort, fallback: Option<Term>) -> Term {
        self.f.choose(Choice { side: self.side, reach, origin: origin.into(), fallback, serial: 0 }, sort)
    }

    pub fn defined(&self, bits: Term) -> Lane {
        Lane { bits, poison: self.f.bool(false) }
    }

    pub fn poison(&self, ty: &Type) -> Lane {
        Lane { bits: self.f.number(self.width(ty), 0), poison: self.f.bool(true) }
    }

    pub fn poison_if(&self, lane: Lane, condition: Term) -> Lane {
        Lane { poison: self.f.or(lane.poison, condition), ..lane }
    }

    pub fn merge(&self, condition: Term, yes: Lane, no: Lane) -> Lane {
        Lane { bits: self.f.ite(condition, yes.bits, no.bits), poison: self.f.ite(condition, yes.poison, no.poison) }
    }

    /// A scalar from outside, which may be anything, and is the same for both sides if `name` and `args` are.
    pub fn input(&self, name: &str, args: &[Term], width: u32, may_be_undef: bool) -> Lane {
        let f = self.f;
        let (sort, flag) = (Sort::Bits(width), |flag| f.unknown(&format!("{name} is {flag}"), args, Sort::Bool));
        let bits = f.unknown(name, args, sort);
        let undef = || f.ite(flag("undef"), self.choose(name, Reach::Use, sort, Some(bits)), bits);
        Lane { bits: if may_be_undef { undef() } else { bits }, poison: flag("poison") }
    }

    /// Another use of a value, in which each `undef` may differ.
    pub fn again(&self, lanes: &[Lane], reach: Reach) -> Lanes {
        lanes_of(&self.f.choose_again(&lane_terms(lanes), reach))
    }

    /// The bits of a lane for which it is undefined behaviour to be poison, or to differ between two uses.
    pub fn settle(&mut self, lane: Lane) -> Term {
        let [first, second] = [(); 2].map(|()| self.again(&[lane], Reach::Settled)[0]);
        self.undefined_if(self.f.or(first.poison, self.f.ne(first.bits, second.bits)));
        first.bits
    }

    pub fn address(&self, pointer: Term) -> Term {
        self.f.extract(pointer, 0, self.f.width(pointer) - OBJECT_BITS)
    }

    pub fn object(&self, pointer: Term) -> Term {
        self.f.extract(pointer, self.f.width(pointer) - OBJECT_BITS, OBJECT_BITS)
    }

    /// Whether the target's lane may stand for the source's.
    pub fn refines(&self, ty: &Type, source: Lane, target: Lane) -> Term {
        let f = self.f;
        let mut is_equal = f.eq(source.bits, target.bits);
        if matches!(ty, Type::Ptr(0)) {
            is_equal = f.or(is_equal, f.all([source, target].map(|lane| f.is(self.address(lane.bits), 0))));
        }
        let is_right = f.and(f.not(target.poison), is_equal);
        if source == target { f.bool(true) } else { f.or(source.poison, is_right) }
    }

    pub fn is_aligned(&self, address: Term, bytes: u64) -> Term {
        match bytes.trailing_zeros().min(self.f.width(address)) {
            0 => self.f.bool(true),
            low => self.f.is(self.f.extract(address, 0, low), 0),
        }
    }

    /// Holds a lane to the promises that need no memory.
    pub fn keep(&mut self, promises: &Promises, ty: &Type, lane: Lane) -> Encoded<Lane> {
        let f = self.f;
        let is_in = |bounds: &[Constant; 2]| {
            let [start, end] = bounds.each_ref().map(|bound| self.integer(f.width(lane.bits), bound));
            f.less(f.apply("bvsub", &[lane.bits, start]), f.apply("bvsub", &[end, start]), false)
        };
        let is_kept = match *ty {
            Type::Int(_) => f.all(promises.ranges.iter().map(|ranges| f.any(ranges.iter().map(is_in)))),
            Type::Float(kind) if promises.excluded_classes != 0 => {
                f.not(self.has_class(lane.bits, kind, promises.excluded_classes)?)
            }
            Type::Ptr(_) => {
                let address = self.address(lane.bits);
                let is_null = f.and(f.bool(promises.nonnull), f.is(address, 0));
                f.and(f.not(is_null), self.is_aligned(address, promises.align.unwrap_or(1)))
            }
            _ => f.bool(true),
        };
        let lane = self.poison_if(lane, f.not(is_kept));
        Ok(if promises.noundef { Lane { bits: self.settle(lane), poison: f.bool(false) } } else { lane })
    }

    pub fn integer(&self, width: u32, constant: &Constant) -> Term {
        match constant {
            Constant::Bits(bits) => self.f.number(width, *bits),
            Constant::Wide(bits) => self.f.number(width, (**bits).clone()),
            _ => self.f.number(width, 0),
        }
    }
}
