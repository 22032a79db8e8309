//! What an e-class holds, in a few words, from which most patterns can be seen not to match there.
//!
//! Each set is a Bloom filter: several things share a bit, so it only rules matches out.

use super::{Id, Kind, Node, Scalar, Terms, Ty, mask};
use crate::ir::Op;

/// Kinds of e-node, and the type that they have.
pub(crate) type Kinds = u128;

const OPERATIONS: u32 = 112;
pub(crate) const CONSTANT: Kinds = 1 << OPERATIONS;
/// `poison` or `undef`.
pub(crate) const UNSET: Kinds = CONSTANT << 1;
pub(crate) const ADDRESS: Kinds = CONSTANT << 2;
const OTHER: Kinds = CONSTANT << 3;
/// Each e-node has one of these bits.
pub(crate) const HEADS: Kinds = (OTHER << 1) - 1;
/// For zero, one and minus one.
const NUMBERS: [Kinds; 3] = [OTHER << 1, OTHER << 2, OTHER << 3];
const FIRST_TYPE: Kinds = OTHER << 4;
pub(crate) const VECTOR: Kinds = FIRST_TYPE << 7;

pub(crate) fn operation_kind(op: Op) -> Kinds {
    1 << (op as u32 % OPERATIONS)
}

pub(crate) fn number_kinds(number: i128) -> Kinds {
    CONSTANT | [0, 1, -1].iter().position(|&it| it == number).map_or(0, |at| NUMBERS[at])
}

pub(crate) fn scalar_kind(scalar: Scalar) -> Kinds {
    match scalar {
        Scalar::Int(1) => FIRST_TYPE,
        Scalar::Int(bits @ (8 | 16 | 32 | 64)) => FIRST_TYPE << (bits.ilog2() - 2),
        Scalar::Ptr(_) => FIRST_TYPE << 5,
        Scalar::Float(_) => FIRST_TYPE << 6,
        _ => 0,
    }
}

impl Ty {
    pub fn kinds(self) -> Kinds {
        scalar_kind(self.scalar) | if self.is_vector() { VECTOR } else { 0 }
    }
}

impl Node {
    pub fn kinds(&self) -> Kinds {
        match self.kind {
            Kind::Op(op) => operation_kind(op),
            Kind::Constant(_) => {
                let numbers = [0, 1, mask(self.ty.bits())].into_iter().zip(NUMBERS);
                numbers.fold(
                    CONSTANT,
                    |all, (number, kind)| if self.as_constant() == Some(number) { all | kind } else { all },
                )
            }
            Kind::Vector => CONSTANT,
            Kind::Poison | Kind::Undef => UNSET,
            Kind::Address(_) => ADDRESS,
            Kind::Leaf | Kind::Known(_) | Kind::Instruction(_) => OTHER,
        }
    }
}

/// Of an e-class and of those that refine it.
pub(crate) fn kinds_of(graph: &(impl Terms + ?Sized), class: Id) -> Kinds {
    let mut kinds = graph.facts(class).ty.kinds();
    for view in graph.views(class) {
        kinds = graph.nodes(view).iter().fold(kinds, |kinds, node| kinds | node.kinds());
    }
    kinds
}

/// The kinds of an operand, marked with the operation that has it and with its place there.
pub(crate) fn marked(kinds: Kinds, op: Op, place: usize) -> Kinds {
    let place = if op == Op::Phi || place < 2 && op.commutes() { 0 } else { place as u32 };
    kinds.rotate_left(op as u32 * 37 + place * 53)
}

/// The operands of the operations in an e-class and in those that refine it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operands {
    /// Each [`marked`].
    pub kinds: Kinds,
    /// A bit for the e-class itself, and one for each operand's.
    pub classes: [u64; 2],
}

impl Operands {
    /// A phi may have thousands of operands, which each of its users would go through.
    const MOST: usize = 8;

    pub fn of(graph: &(impl Terms + ?Sized), class: Id) -> Self {
        let bit = |class| 1 << (usize::from(graph.bare(class)) % 64);
        let mut operands = Self { kinds: 0, classes: [bit(class), 0] };
        for view in graph.views(class) {
            for node in graph.nodes(view) {
                let Kind::Op(op) = node.kind else { continue };
                if node.args.len() > Self::MOST {
                    return Self { kinds: Kinds::MAX, classes: [bit(class), u64::MAX] };
                }
                for (place, &arg) in node.args.iter().enumerate() {
                    operands.kinds |= marked(graph.kinds(arg), op, place);
                    operands.classes[1] |= bit(arg);
                }
            }
        }
        operands
    }
}
