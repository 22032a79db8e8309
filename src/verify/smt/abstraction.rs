//! Forgets what the costly operations of a formula compute, and keeps only that equal operands give equal results.
//!
//! Many rewrites move a product or a quotient about without caring what it is. They are then as easy to prove at 64
//! bits as at 4. Whatever satisfies a formula also satisfies its abstraction, so only "unsatisfiable" carries over.

use smallvec::SmallVec;

use super::formula::{Formula, Head, Node, Sort, Term};
use crate::support::arena::Map;

/// Narrower integer operations cost the solver less than a second question does.
const LEAST_WIDTH: u32 = 7;
/// Each pair of operations gets a constraint.
const MOST_OPERATIONS: usize = 48;

/// Nothing, if there is too little or too much to forget.
pub(super) fn abstraction(f: &Formula, claim: Term) -> Option<Term> {
    let terms = f.closure(&[claim]);
    let costly = terms.iter().filter(|&&term| is_costly(f, &f.node(term))).count();
    if !(2..=MOST_OPERATIONS).contains(&costly) {
        return None;
    }
    let mut forgotten = Forgotten { f, operations: Vec::new(), congruence: f.bool(true) };
    let mut made = Map::default();
    for term in terms {
        let old = f.node(term);
        let node = Node { args: old.args.iter().map(|arg| made[arg]).collect(), ..old.clone() };
        made.insert(
            term,
            if is_costly(f, &old) { forgotten.add(node) } else { f.make(node.head, &node.args, node.sort) },
        );
    }
    Some(f.and(made[&claim], forgotten.congruence))
}

fn is_costly(f: &Formula, node: &Node) -> bool {
    let is_variable = |&arg: &Term| f.as_bits(arg).is_none();
    match (&node.head, node.sort) {
        (Head::Apply("bvmul" | "bvudiv" | "bvsdiv" | "bvurem" | "bvsrem"), Sort::Bits(width)) => width >= LEAST_WIDTH,
        (Head::Apply("bvshl" | "bvlshr" | "bvashr"), Sort::Bits(width)) => width >= 32 && is_variable(&node.args[1]),
        // These are the operations that round.
        (Head::Apply(name), _) => name.contains(" R"),
        (Head::Indexed(name), _) => name.contains(") R"),
        _ => false,
    }
}

struct Forgotten<'a> {
    f: &'a Formula,
    /// Each with the unknown that stands for its result.
    operations: Vec<(Node, Term)>,
    congruence: Term,
}

impl Forgotten<'_> {
    /// Rounding to nearest is the same on both sides of zero, so a product, a quotient or a conversion between floats
    /// is a function of the magnitudes, with the sign put back.
    fn add(&mut self, node: Node) -> Term {
        let f = self.f;
        let Sort::Float(exponent, significand) = node.sort else { return self.unknown(node) };
        let is_product = matches!(node.head, Head::Apply("fp.mul RNE" | "fp.div RNE"));
        let is_conversion = matches!(node.head, Head::Indexed(_)) && matches!(f.sort(node.args[0]), Sort::Float(..));
        if !is_product && !is_conversion {
            return self.unknown(node);
        }
        let magnitudes = node.args.iter().map(|&arg| f.apply("fp.abs", &[arg])).collect();
        let magnitude = f.apply("fp.abs", &[self.unknown(Node { args: magnitudes, ..node.clone() })]);
        let signs = node.args.iter().map(|&arg| f.test("fp.isNegative", &[arg]));
        let is_negative = signs.fold(f.bool(false), |all, sign| f.ite(all, f.not(sign), sign));

        let has_nan = f.any(node.args.iter().map(|&arg| f.test("fp.isNaN", &[arg])));
        let nan = f.make(Head::Decode, &[f.number(exponent + significand, -1)], node.sort);
        f.ite(has_nan, nan, f.ite(is_negative, f.apply("fp.neg", &[magnitude]), magnitude))
    }

    fn unknown(&mut self, node: Node) -> Term {
        let f = self.f;
        let result = f.unknown(&format!("forgotten {}", self.operations.len()), &[], node.sort);
        let sorts = |node: &Node| node.args.iter().map(|&arg| f.sort(arg)).collect::<SmallVec<[_; 3]>>();
        let commutes = matches!(node.head, Head::Apply("bvmul" | "fp.add RNE" | "fp.mul RNE"));
        for (other, value) in self.operations.iter().filter(|it| it.0.head == node.head && sorts(&it.0) == sorts(&node))
        {
            let mut is_same = f.all(node.args.iter().zip(&other.args).map(|(&a, &b)| f.eq(a, b)));
            if commutes {
                is_same = f.or(is_same, f.and(f.eq(node.args[0], other.args[1]), f.eq(node.args[1], other.args[0])));
            }
            self.congruence = f.and(self.congruence, f.implies(is_same, f.eq(result, *value)));
        }
        self.operations.push((node, result));
        result
    }
}
