//! Terms of SMT-LIB as a graph. Equal terms are one node, so what two functions have in common costs the solver nothing.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, Zero};
use smallvec::SmallVec;

use crate::support::arena::{Key, Map, Set, key};

key!(
    /// A term comes after its operands.
    pub(super) Term
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Bool,
    Bits(u32),
    /// The bits of the exponent, and those of the significand with its hidden one.
    Float(u32, u32),
}

/// Which function a choice belongs to. The target must be right for all of its choices, with some of the source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Source,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// An `undef`: each use of the value that holds it chooses again.
    Use,
    /// An `undef` whose choice is known not to matter, since a difference would be undefined behaviour.
    Settled,
    /// Made once for the whole run, as by `freeze`.
    Run,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    pub side: Side,
    pub reach: Reach,
    /// What it comes from. The source usually does well to choose as the target does for the same origin.
    pub origin: Rc<str>,
    /// What the source may choose if the target has no such choice.
    pub fallback: Option<Term>,
    pub serial: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Bool(bool),
    Bits(BigUint),
    /// A function, perhaps of nothing, that is the same for both sides, and about which nothing else is known.
    Unknown(Rc<str>),
    Choice(Choice),
    /// One of SMT-LIB's functions, with its rounding mode if it has one.
    Apply(&'static str),
    /// The same, with indices.
    Indexed(Rc<str>),
    /// From this bit upwards.
    Extract(u32),
    /// The float with these bits.
    Decode,
    /// The bits of a float, or if that is a NaN the second operand, which must be one too.
    Encode,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub head: Head,
    pub args: SmallVec<[Term; 3]>,
    pub sort: Sort,
}

#[derive(Default)]
pub(super) struct Formula {
    nodes: RefCell<IndexSet<Node, rustc_hash::FxBuildHasher>>,
}

impl Formula {
    pub fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn node(&self, term: Term) -> Node {
        self.nodes.borrow()[term.index()].clone()
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.nodes.borrow()[term.index()].sort
    }

    pub fn width(&self, term: Term) -> u32 {
        match self.sort(term) {
            Sort::Bits(width) => width,
            sort => unreachable!("{sort:?} has no width"),
        }
    }

    pub fn as_bool(&self, term: Term) -> Option<bool> {
        match self.nodes.borrow()[term.index()].head {
            Head::Bool(truth) => Some(truth),
            _ => None,
        }
    }

    pub fn as_bits(&self, term: Term) -> Option<BigUint> {
        match &self.nodes.borrow()[term.index()].head {
            Head::Bits(bits) => Some(bits.clone()),
            _ => None,
        }
    }

    pub fn as_choice(&self, term: Term) -> Option<Choice> {
        match &self.nodes.borrow()[term.index()].head {
            Head::Choice(choice) => Some(choice.clone()),
            _ => None,
        }
    }

    pub fn make(&self, head: Head, args: &[Term], sort: Sort) -> Term {
        let mut args = SmallVec::from_slice(args);
        if matches!(head, Head::Apply("and" | "or" | "=" | "bvadd" | "bvmul" | "bvand" | "bvor" | "bvxor")) {
            args.sort_unstable();
        }
        let node = Node { head, args, sort };
        self.simplify(&node).unwrap_or_else(|| Term::new(self.nodes.borrow_mut().insert_full(node).0))
    }

    /// Only what keeps formulas small and lets constants be seen. The solver does the rest.
    fn simplify(&self, node: &Node) -> Option<Term> {
        let numbers = node.args.iter().map(|&arg| self.as_bits(arg).map(BigInt::from));
        let numbers = numbers.collect::<Option<SmallVec<[_; 2]>>>().unwrap_or_default();
        let width = if let Sort::Bits(width) = node.sort { width } else { 0 };
        let is_zero = |term| self.as_bits(term).is_some_and(|bits| bits.is_zero());
        match (&node.head, &node.args[..], &numbers[..]) {
            (Head::Apply("not"), &[a], _) => match self.node(a) {
                Node { head: Head::Apply("not"), args, .. } => Some(args[0]),
                _ => self.as_bool(a).map(|truth| self.bool(!truth)),
            },
            (Head::Apply(name @ ("and" | "or")), &[a, b], _) => match (self.as_bool(a), self.as_bool(b)) {
                (Some(truth), _) => Some(if truth == (*name == "or") { a } else { b }),
                (_, Some(truth)) => Some(if truth == (*name == "or") { b } else { a }),
                _ if self.not(a) == b => Some(self.bool(*name == "or")),
                _ => (a == b).then_some(a),
            },
            (Head::Apply("ite"), &[condition, yes, no], _) => match (self.as_bool(yes), self.as_bool(no)) {
                _ if yes == no => Some(yes),
                _ if self.as_bool(condition).is_some() => Some(if self.as_bool(condition)? { yes } else { no }),
                (Some(truth), _) => {
                    Some(if truth { self.or(condition, no) } else { self.and(self.not(condition), no) })
                }
                (_, Some(truth)) => Some(if truth { self.implies(condition, yes) } else { self.and(condition, yes) }),
                _ => None,
            },
            (Head::Apply("="), [a, b], _) if a == b => Some(self.bool(true)),
            (Head::Apply("="), _, [_, _]) => Some(self.bool(false)),
            (Head::Apply("bvult"), _, [a, b]) => Some(self.bool(a < b)),
            (Head::Apply("bvadd"), _, [a, b]) => Some(self.number(width, a + b)),
            (Head::Apply("bvadd"), &[a, b], _) if is_zero(a) || is_zero(b) => Some(if is_zero(a) { b } else { a }),
            (Head::Apply("concat"), &[_, low], [a, b]) => Some(self.number(width, a << self.width(low) | b)),
            (Head::Extract(low), _, [bits]) => Some(self.number(width, bits >> low)),
            (&Head::Extract(low), &[whole], _) => self.simplify_extract(whole, low, width),
            (Head::Decode, &[bits], _) => self.simplify_decode(bits, node.sort),
            _ => None,
        }
    }

    fn simplify_extract(&self, whole: Term, low: u32, width: u32) -> Option<Term> {
        match self.node(whole) {
            _ if self.width(whole) == width => Some(whole),
            Node { head: Head::Apply("concat"), args, .. } => match self.width(args[1]) {
                split if low >= split => Some(self.extract(args[0], low - split, width)),
                split => (low + width <= split).then(|| self.extract(args[1], low, width)),
            },
            _ => None,
        }
    }

    /// Keeps a chain of arithmetic in floats, where the bits of a NaN do not matter.
    fn simplify_decode(&self, bits: Term, sort: Sort) -> Option<Term> {
        let (node, sign) = (self.node(bits), self.signed_min(self.width(bits)));
        let (name, mask) = match node.head {
            Head::Encode => return Some(node.args[0]),
            Head::Apply("bvxor") => ("fp.neg", sign),
            Head::Apply("bvand") => ("fp.abs", self.signed_max(self.width(bits))),
            _ => return None,
        };
        let inner = node.args[1 - node.args.iter().position(|&arg| arg == mask)?];
        // One level only, so that this recursion is shallow.
        let is_simple = !matches!(self.node(inner).head, Head::Apply("bvxor" | "bvand"));
        is_simple.then(|| self.apply(name, &[self.make(Head::Decode, &[inner], sort)]))
    }

    pub fn bool(&self, truth: bool) -> Term {
        self.make(Head::Bool(truth), &[], Sort::Bool)
    }

    /// It wraps to the width.
    pub fn number(&self, width: u32, value: impl Into<BigInt>) -> Term {
        let bits = value.into() & ((BigInt::one() << width) - 1);
        self.make(Head::Bits(BigInt::into_parts(bits).1), &[], Sort::Bits(width))
    }

    /// A number as wide as `term`.
    pub fn like(&self, term: Term, value: impl Into<BigInt>) -> Term {
        self.number(self.width(term), value)
    }

    pub fn signed_min(&self, width: u32) -> Term {
        self.number(width, BigInt::one() << (width - 1))
    }

    pub fn signed_max(&self, width: u32) -> Term {
        self.number(width, (BigInt::one() << (width - 1)) - 1)
    }

    pub fn unknown(&self, name: &str, args: &[Term], sort: Sort) -> Term {
        self.make(Head::Unknown(name.into()), args, sort)
    }

    /// A new choice like this one.
    pub fn choose(&self, choice: Choice, sort: Sort) -> Term {
        self.make(Head::Choice(Choice { serial: self.len(), ..choice }), &[], sort)
    }

    /// A function whose result has the sort of its last operand.
    pub fn apply(&self, name: &'static str, args: &[Term]) -> Term {
        self.make(Head::Apply(name), args, self.sort(args[args.len() - 1]))
    }

    pub fn test(&self, name: &'static str, args: &[Term]) -> Term {
        self.make(Head::Apply(name), args, Sort::Bool)
    }

    pub fn not(&self, a: Term) -> Term {
        self.test("not", &[a])
    }

    pub fn and(&self, a: Term, b: Term) -> Term {
        self.test("and", &[a, b])
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.test("or", &[a, b])
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.or(self.not(a), b)
    }

    pub fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(self.bool(true), |all, term| self.and(all, term))
    }

    pub fn any(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(self.bool(false), |any, term| self.or(any, term))
    }

    pub fn ite(&self, condition: Term, yes: Term, no: Term) -> Term {
        self.apply("ite", &[condition, yes, no])
    }

    pub fn eq(&self, a: Term, b: Term) -> Term {
        self.test("=", &[a, b])
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn is(&self, term: Term, value: impl Into<BigInt>) -> Term {
        self.eq(term, self.like(term, value))
    }

    pub fn less(&self, a: Term, b: Term, is_signed: bool) -> Term {
        self.test(if is_signed { "bvslt" } else { "bvult" }, &[a, b])
    }

    pub fn at_most(&self, a: Term, b: Term, is_signed: bool) -> Term {
        self.not(self.less(b, a, is_signed))
    }

    pub fn is_negative(&self, term: Term) -> Term {
        self.is(self.extract(term, self.width(term) - 1, 1), 1)
    }

    /// The `i1` for a condition.
    pub fn bit(&self, condition: Term) -> Term {
        self.ite(condition, self.number(1, 1), self.number(1, 0))
    }

    pub fn extract(&self, term: Term, low: u32, width: u32) -> Term {
        self.make(Head::Extract(low), &[term], Sort::Bits(width))
    }

    /// Joins parts, the most significant first, in a balanced tree.
    pub fn concat(&self, parts: &[Term]) -> Term {
        let (high, low) = parts.split_at(parts.len() / 2);
        if high.is_empty() {
            return low[0];
        }
        let (high, low) = (self.concat(high), self.concat(low));
        self.make(Head::Apply("concat"), &[high, low], Sort::Bits(self.width(high) + self.width(low)))
    }

    /// Truncates or extends.
    pub fn resize(&self, term: Term, width: u32, is_signed: bool) -> Term {
        match width.saturating_sub(self.width(term)) {
            0 => self.extract(term, 0, width),
            more if is_signed => {
                self.make(Head::Indexed(format!("(_ sign_extend {more})").into()), &[term], Sort::Bits(width))
            }
            more => self.concat(&[self.number(more, 0), term]),
        }
    }

    /// These terms and all that they are made of, each once, operands first.
    pub fn closure(&self, roots: &[Term]) -> Vec<Term> {
        let (nodes, mut seen, mut pending) = (self.nodes.borrow(), Set::default(), roots.to_vec());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(&nodes[term.index()].args);
            }
        }
        let mut terms: Vec<_> = seen.into_iter().collect();
        terms.sort_unstable();
        terms
    }

    /// The choices in these terms, in the order in which they were made.
    pub fn choices(&self, roots: &[Term]) -> Vec<(Term, Choice)> {
        self.closure(roots).into_iter().filter_map(|term| Some((term, self.as_choice(term)?))).collect()
    }

    pub fn substitute(&self, roots: &[Term], replacements: &Map<Term, Term>) -> Vec<Term> {
        if replacements.is_empty() {
            return roots.to_vec();
        }
        let mut made = replacements.clone();
        for term in self.closure(roots) {
            let node = self.node(term);
            if !made.contains_key(&term) && node.args.iter().any(|arg| made.contains_key(arg)) {
                let args: SmallVec<[_; 3]> = node.args.iter().map(|arg| *made.get(arg).unwrap_or(arg)).collect();
                made.insert(term, self.make(node.head, &args, node.sort));
            }
        }
        roots.iter().map(|root| *made.get(root).unwrap_or(root)).collect()
    }

    /// The same terms with a new choice of this reach for each `undef` in them.
    pub fn choose_again(&self, roots: &[Term], reach: Reach) -> Vec<Term> {
        let undefs = self.choices(roots).into_iter().filter(|(_, choice)| choice.reach == Reach::Use);
        let again = undefs.map(|(term, choice)| (term, self.choose(Choice { reach, ..choice }, self.sort(term))));
        self.substitute(roots, &again.collect())
    }
}
