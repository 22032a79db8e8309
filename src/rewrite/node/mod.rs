//! The e-nodes that rules and target patterns match.
//!
//! Both engines hold a function's pure part as e-classes of [`Node`]s behind [`Terms`], so one matcher serves both.

mod fold;
mod forest;
mod repertoire;
mod setting;
mod simplify;
pub(crate) mod summary;

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

pub(crate) use egg::Id;
pub(crate) use fold::{Folded, float_literal, fold, mask, signed};
pub(crate) use forest::Forest;
pub(crate) use repertoire::Repertoire;
use rustc_hash::FxBuildHasher;
pub(crate) use setting::{LoopExit, Position, Scope, Setting};
#[cfg(test)]
pub(crate) use simplify::fold_lanes;
pub(crate) use simplify::{Lanes, constant_lanes, filled_lanes, fold_typed, lanes_of};
use smallvec::SmallVec;
use summary::{Kinds, Operands};

use crate::ir::{ArgumentArea, Flags, FloatKind, Op, Type, Value};
use crate::rewrite::analysis::{Facts, Relation};
use crate::support::arena::Key;

/// The type of a scalar, or of each lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scalar {
    /// Up to 128 bits.
    Int(u8),
    Float(FloatKind),
    /// In this address space.
    Ptr(u8),
    /// A struct or an array, by its place in the graph's [`Setting`].
    Tuple(u8),
    /// A state of memory.
    Memory,
    /// Any other type, or none. No pattern's variable has it.
    Opaque,
}

impl Scalar {
    pub const BOOL: Self = Self::Int(1);

    /// The bits that constants and facts of this type have. All that is known of a pointer fits 64.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Float(kind) => kind.bits(),
            Self::Ptr(_) | Self::Tuple(_) | Self::Memory | Self::Opaque => 64,
        }
    }

    /// Whether its values are bits, which a constant can give.
    pub fn has_bits(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_) | Self::Ptr(_))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(formatter, "i{bits}"),
            Self::Float(FloatKind::BFloat) => formatter.write_str("bfloat"),
            Self::Float(kind) => write!(formatter, "f{}", kind.bits()),
            Self::Ptr(_) => formatter.write_str("ptr"),
            Self::Tuple(_) => formatter.write_str("tuple"),
            Self::Memory => formatter.write_str("memory"),
            Self::Opaque => formatter.write_str("void"),
        }
    }
}

/// A type in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ty {
    pub scalar: Scalar,
    /// A scalar has none.
    pub lanes: u16,
}

impl Ty {
    pub const OPAQUE: Self = Self::scalar(Scalar::Opaque);
    pub const MEMORY: Self = Self::scalar(Scalar::Memory);

    pub const fn scalar(scalar: Scalar) -> Self {
        Self { scalar, lanes: 0 }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 0
    }

    /// Whether it is a vector of `i1`.
    pub fn is_mask(self) -> bool {
        self.is_vector() && self.scalar == Scalar::BOOL
    }

    /// The bits of all its lanes.
    pub fn total_bits(self) -> u32 {
        self.scalar.bits() * u32::from(self.lanes.max(1))
    }

    pub fn of(ty: &Type) -> Self {
        let scalar = match *ty.scalar() {
            Type::Int(bits @ ..=128) => Scalar::Int(bits as u8),
            Type::Float(kind) if kind != FloatKind::PpcFp128 => Scalar::Float(kind),
            Type::Ptr(space @ ..=255) => Scalar::Ptr(space as u8),
            _ => return Self::OPAQUE,
        };
        match ty {
            Type::Vector(vector) if vector.scalable || vector.lanes > 1024 => Self::OPAQUE,
            Type::Vector(vector) => Self { scalar, lanes: vector.lanes as u16 },
            _ => Self::scalar(scalar),
        }
    }

    /// The type that this is [`of`](Self::of), unless it is opaque.
    pub fn to_type(self) -> Type {
        let scalar = match self.scalar {
            Scalar::Int(bits) => Type::Int(bits.into()),
            Scalar::Float(kind) => Type::Float(kind),
            Scalar::Ptr(space) => Type::Ptr(space.into()),
            Scalar::Tuple(_) | Scalar::Memory | Scalar::Opaque => Type::Void,
        };
        if self.lanes == 0 { scalar } else { Type::vector(scalar, self.lanes.into()) }
    }

    pub fn bits(self) -> u32 {
        self.scalar.bits()
    }
}

/// An address that the assembler, the linker or the frame's layout settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Address {
    /// This constant, a global or a block's address, with how code may reach it.
    Symbol(Value, Binding),
    /// The table of this `JumpTable` instruction.
    Table(Value),
    /// The memory of this `alloca`.
    Slot(Value),
    Arguments(ArgumentArea),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Binding {
    /// It is in the same linked object as the code, at a fixed distance.
    Local,
    /// Another object may define it.
    Preemptible,
    /// A thread-local at a distance from the thread pointer that is fixed when the program starts.
    StaticTls,
    DynamicTls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    /// Never a greater-than comparison: those are stated as less-than.
    Op(Op),
    /// These bits, in every lane. Two halves keep an e-node small.
    Constant([u64; 2]),
    Poison,
    Undef,
    /// A constant vector whose lanes differ. Its operands are the lanes.
    Vector,
    /// The value that the anchor names, which comes from outside the graph: a parameter, a phi, a call's result.
    Leaf,
    Address(Address),
    /// Its operand where more is known of it, as the [`Scope`] with this index says. It is e-SSA's pi node.
    Known(u32),
    /// What this instruction does, for which rules have no name. It neither reads nor writes memory.
    Instruction(Value),
}

impl Kind {
    /// Whether an e-node of this kind is work, which goes once nothing uses it.
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Op(_) | Self::Known(_) | Self::Instruction(_))
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    pub kind: Kind,
    pub ty: Ty,
    pub flags: Flags,
    /// The instruction that gives a leaf, an access or a `freeze` its identity, or that a division may not run before.
    /// A phi has the first phi of its basic block, and an add recurrence that of its loop's header.
    /// On any other operation it is an instruction whose attributes or metadata may make more poison than the e-node.
    pub anchor: Option<Value>,
    pub args: SmallVec<[Id; 4]>,
}

/// egg copies and hashes each e-node several times, and what is derived goes through the operands one by one.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self { args: SmallVec::from_slice(&self.args), ..*self }
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let anchor = self.anchor.map_or(0, |anchor| anchor.index() as u64 + 1);
        let kind = match self.kind {
            Kind::Op(op) => op as u64,
            Kind::Constant([low, high]) => low ^ high.rotate_left(32),
            other => FxBuildHasher.hash_one(other),
        };
        let ty = u64::from(self.ty.bits()) << 16 | u64::from(self.ty.lanes);
        let head = kind.rotate_left(24) ^ ty ^ anchor << 40 ^ u64::from(self.flags.bits()) << 32;
        let operand =
            |hash: u64, &arg: &Id| (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ usize::from(arg) as u64;
        hasher.write_u64(self.args.iter().fold(head, operand));
    }
}

impl Node {
    pub fn new(kind: Kind, ty: Ty) -> Self {
        Self { kind, ty, flags: Flags::empty(), anchor: None, args: SmallVec::new() }
    }

    pub fn constant(ty: Ty, bits: u128) -> Self {
        let bits = bits & mask(ty.bits());
        Self::new(Kind::Constant([bits as u64, (bits >> 64) as u64]), ty)
    }

    /// An operation in its one spelling: greater-than is turned round.
    pub fn op(op: Op, flags: Flags, ty: Ty, args: impl IntoIterator<Item = Id>) -> Self {
        let mut node = Self { kind: Kind::Op(op), ty, flags, anchor: None, args: args.into_iter().collect() };
        if let Some(less) = op.mirrored_less() {
            node.kind = Kind::Op(less);
            node.args.swap(0, 1);
        }
        node
    }

    /// The spelling that all e-nodes have which do the same to the same e-classes.
    pub fn canonical(&self, graph: &impl Terms) -> Self {
        let mut node = Self { args: self.args.iter().map(|&arg| graph.find(arg)).collect(), ..*self };
        if matches!(node.kind, Kind::Op(op) if op.commutes()) {
            node.args[..2].sort_unstable();
        }
        node
    }

    /// Whether it is an operation that takes or gives a vector.
    pub fn has_vectors(&self, graph: &impl Terms) -> bool {
        matches!(self.kind, Kind::Op(_))
            && (self.ty.is_vector() || self.args.iter().any(|&arg| graph.facts(arg).ty.is_vector()))
    }

    pub fn anchored(mut self, anchor: Value) -> Self {
        self.anchor = Some(anchor);
        self
    }

    /// Whether something from outside the graph may be known of it, which its operands' facts do not give again.
    pub fn is_described(&self) -> bool {
        matches!(self.kind, Kind::Leaf | Kind::Known(_) | Kind::Instruction(_) | Kind::Op(Op::Load | Op::Read))
    }

    pub fn as_constant(&self) -> Option<u128> {
        match self.kind {
            Kind::Constant([low, high]) => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }
}

/// A graph of e-classes. The members of an e-class are equal, poison included.
pub(crate) trait Terms {
    /// The one name of an e-class that has several.
    fn find(&self, class: Id) -> Id;
    fn nodes(&self, class: Id) -> &[Node];
    fn facts(&self, class: Id) -> &Facts;
    /// The e-classes that may stand for this one, but not it for them.
    fn refinements(&self, class: Id) -> &[Id];
    /// Whether a rule's `one_use` guard holds.
    fn has_one_use(&self, class: Id) -> bool;
    /// Adds a well-typed e-node, and returns an e-class that equals it.
    fn add(&mut self, node: Node) -> Id;

    /// The e-class of an e-node, if the graph has it.
    fn lookup(&self, node: Node) -> Option<Id>;
    fn setting(&self) -> &Setting;

    /// The first position at which an e-class has all its operands.
    ///
    /// That is the same for all its members, since saturation merges no e-classes that differ in it. So whichever member
    /// is extracted serves every user, and the input's own e-nodes always stay a solution.
    fn earliest(&self, _class: Id) -> Position {
        Position::default()
    }

    /// If an e-class is another where more is known of that, the other and the index of the scope.
    fn known(&self, _class: Id) -> Option<(Id, u32)> {
        None
    }

    /// The value that an e-class is, apart from what is known of it in one scope.
    fn bare(&self, mut class: Id) -> Id {
        // A value may have been replaced by, or merged with, one that has a scope itself.
        while let Some((inner, _)) = self.known(class).filter(|known| self.find(known.0) != self.find(class)) {
            class = inner;
        }
        self.find(class)
    }

    /// What is known of how two e-classes compare, wherever both are available.
    fn relation(&self, a: Id, b: Id) -> Relation {
        let one_way = |a: Id, b: Id| {
            let relations =
                self.known(a).map_or(&[][..], |(_, scope)| &self.setting().scopes[scope as usize].relations);
            relations
                .iter()
                .find(|entry| self.bare(entry.0) == self.bare(b))
                .map_or(Relation::default(), |entry| entry.1)
        };
        one_way(a, b).and(one_way(b, a).mirrored())
    }

    /// Whether the input had several uses of an e-class. It only steers the search.
    fn is_shared(&self, class: Id) -> bool {
        !self.has_one_use(class)
    }

    /// Whether an e-node is a longer spelling of its e-class, as `~~x` is of `x`. E-matching for rules passes over it.
    /// The opposite of an opposite test is such a member too, except to a pattern that looks for `~x`.
    fn is_non_minimal(&self, _class: Id, _node: &Node, _wants_not: bool) -> bool {
        false
    }

    /// Whether an e-class may have a member that is a constant or `poison`.
    fn may_be_literal(&self, _class: Id) -> bool {
        true
    }

    fn kinds(&self, class: Id) -> Kinds {
        summary::kinds_of(self, class)
    }

    fn operands(&self, class: Id) -> Operands {
        Operands::of(self, class)
    }

    /// The e-class, then the nearest e-classes that refine it, directly or not.
    #[inline]
    fn views(&self, class: Id) -> Views {
        let own = Views { ids: [self.find(class); MAX_VIEWS], len: 1 };
        if self.refinements(class).is_empty() { own } else { own.with_refinements(self) }
    }

    /// The bits of one lane of a constant, or of a constant scalar.
    fn lane(&self, class: Id, lane: usize) -> Option<u128> {
        self.facts(class).constant().or_else(|| {
            let vector = self.nodes(class).iter().find(|node| node.kind == Kind::Vector)?;
            self.facts(*vector.args.get(lane)?).constant()
        })
    }

    /// Adds the constant with these lanes. `None` is a poison lane.
    fn add_lanes(&mut self, ty: Ty, lanes: &[Option<u128>]) -> Id {
        let node = |ty, lane: Option<u128>| lane.map_or(Node::new(Kind::Poison, ty), |bits| Node::constant(ty, bits));
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            return self.add(node(ty, lanes[0]));
        }
        let args = lanes.iter().map(|&lane| self.add(node(Ty::scalar(ty.scalar), lane))).collect();
        self.add(Node { args, ..Node::new(Kind::Vector, ty) })
    }
}

/// How many e-classes a pattern looks into for one operand. It bounds the matcher's work.
const MAX_VIEWS: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Views {
    ids: [Id; MAX_VIEWS],
    len: usize,
}

impl Views {
    fn with_refinements(mut self, graph: &(impl Terms + ?Sized)) -> Self {
        let mut next = 0;
        while let Some(&view) = self.get(next) {
            let refinements = graph.refinements(view);
            // All users of a `freeze` have to see one value, so none of them takes a refinement for itself.
            let picks = |node: &Node| node.kind == Kind::Op(Op::Freeze) && !graph.facts(node.args[0]).is_defined();
            let is_hidden = !refinements.is_empty() && graph.nodes(view).iter().any(picks);
            for &finer in if is_hidden { &[] } else { refinements } {
                let finer = graph.find(finer);
                if self.len == MAX_VIEWS {
                    return self;
                } else if !self.contains(&finer) {
                    self.ids[self.len] = finer;
                    self.len += 1;
                }
            }
            next += 1;
        }
        self
    }
}

impl std::ops::Deref for Views {
    type Target = [Id];

    fn deref(&self) -> &[Id] {
        &self.ids[..self.len]
    }
}

impl IntoIterator for Views {
    type Item = Id;
    type IntoIter = std::iter::Take<std::array::IntoIter<Id, MAX_VIEWS>>;

    fn into_iter(self) -> Self::IntoIter {
        self.ids.into_iter().take(self.len)
    }
}
