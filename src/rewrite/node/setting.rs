//! What a graph knows of the function that it was built from.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Id, Kind, Node, Repertoire, Scalar, Ty};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, DataLayout, Op, Type, Value};
use crate::rewrite::analysis::Relation;
use crate::support::arena::{Key, OrderedMap, Set};

/// The stretch of a basic block that follows `epoch` of its skeleton's instructions. Nothing in it has an effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub block: Block,
    pub epoch: u32,
}

impl Position {
    pub fn start(block: Block) -> Self {
        Self { block, epoch: 0 }
    }

    /// Whether every path to `other` comes through here, or `other` is here.
    pub fn reaches(self, other: Self, cfg: &Cfg) -> bool {
        if self.block == other.block { self.epoch <= other.epoch } else { cfg.dominates(self.block, other.block) }
    }

    /// An order in which a position comes after all that reach it.
    pub fn rank(self, cfg: &Cfg) -> (u32, u32) {
        (cfg.preorder(self.block), self.epoch)
    }
}

/// Where a branch or an `assume` has proved something of a value, and how the value compares with others there.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub start: Position,
    pub relations: SmallVec<[(Id, Relation); 2]>,
}

/// The test that ends a loop, and addresses of which none comes twice before that, unless its step is zero or huge.
#[derive(Clone, Debug)]
pub(crate) struct LoopExit {
    pub test: Id,
    pub addresses: SmallVec<[Id; 4]>,
}

/// The default is that of a function with one basic block, under LLVM's default layout.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setting {
    /// The function's arithmetic may take a denormal for zero. Rules are proved for IEEE's arithmetic, so then none that
    /// has such an operation applies, and nothing is folded that reads or gives a denormal.
    pub flushes_denormals: bool,
    /// An object may be at address zero of address space 0, as it may in any other.
    pub null_is_valid: bool,
    pub layout: DataLayout,
    pub scopes: Vec<Scope>,
    /// The leaves that point to objects which overlap no other of them.
    pub objects: Set<Value>,
    /// What the machine can select, under `compile`.
    pub repertoire: Option<Arc<Repertoire>>,
    /// Under `compile`, the exits by their loops' headers, and how many loops each basic block is in.
    pub exits: OrderedMap<Block, LoopExit>,
    pub depths: Vec<u32>,
    tuples: Vec<Type>,
    /// Where each value is first known. A load has to run at just that position.
    available: Vec<Position>,
    /// For each basic block, its place in the dominator tree's preorder and the place after those that it dominates.
    dominated: Vec<(u32, u32)>,
}

impl Setting {
    pub fn new(cfg: &Cfg, layout: &DataLayout, flushes_denormals: bool) -> Self {
        let dominated = cfg.successors.keys().map(|block| cfg.dominated(block)).collect();
        Self { flushes_denormals, layout: layout.clone(), dominated, ..Self::default() }
    }

    pub fn available(&self, value: Value) -> Position {
        self.available.get(value.index()).copied().unwrap_or_default()
    }

    pub fn make_available(&mut self, value: Value, position: Position) {
        self.available.resize(self.available.len().max(value.index() + 1), Position::default());
        self.available[value.index()] = position;
    }

    pub fn depth(&self, at: Position) -> u32 {
        self.depths.get(at.block.index()).copied().unwrap_or(0)
    }

    fn dominated(&self, block: Block) -> (u32, u32) {
        self.dominated.get(block.index()).copied().unwrap_or((0, 1))
    }

    /// See [`Position::reaches`].
    pub fn reaches(&self, a: Position, b: Position) -> bool {
        let ((first, end), other) = (self.dominated(a.block), self.dominated(b.block).0);
        if a.block == b.block { a.epoch <= b.epoch } else { (first..end).contains(&other) }
    }

    /// The first position at which an e-node has its anchor and its operands, whose own are given.
    pub fn earliest(&self, node: &Node, operands: impl Iterator<Item = Position>) -> Position {
        let anchor = node.anchor.map(|anchor| self.available(anchor));
        match (node.kind, anchor) {
            (Kind::Known(scope), _) => self.scopes[scope as usize].start,
            (Kind::Op(Op::Phi | Op::AddRec), Some(start)) => start,
            (Kind::Leaf, _) if node.ty == Ty::MEMORY => Position::default(),
            _ => operands.chain(anchor).max_by_key(|at| (self.dominated(at.block).0, at.epoch)).unwrap_or_default(),
        }
    }

    /// The bits of a scalar in memory or in a register.
    pub fn width(&self, scalar: Scalar) -> u32 {
        if let Scalar::Ptr(space) = scalar { self.layout.pointer_bits(space.into()) } else { scalar.bits() }
    }

    /// Like [`Ty::of`], but for a struct or an array too. Facts cannot describe a very narrow or very wide pointer.
    pub fn intern(&mut self, ty: &Type) -> Ty {
        if matches!(ty, Type::Array(_)) || ty.as_struct().is_some() {
            let index = self.tuples.iter().position(|known| known == ty).unwrap_or(self.tuples.len());
            let Ok(small) = u8::try_from(index) else { return Ty::OPAQUE };
            self.tuples.extend((index == self.tuples.len()).then(|| ty.clone()));
            return Ty::scalar(Scalar::Tuple(small));
        }
        let own = Ty::of(ty);
        let is_odd = matches!(own.scalar, Scalar::Ptr(_)) && !(16..=64).contains(&self.width(own.scalar));
        if is_odd { Ty::OPAQUE } else { own }
    }

    pub fn to_type(&self, ty: Ty) -> Type {
        if let Scalar::Tuple(index) = ty.scalar { self.tuples[usize::from(index)].clone() } else { ty.to_type() }
    }

    pub fn fields(&self, tuple: Ty) -> u64 {
        match self.to_type(tuple) {
            Type::Array(array) => array.len,
            other => other.as_struct().map_or(0, |body| body.fields.len() as u64),
        }
    }

    pub fn has_field(&self, tuple: Ty, index: u128, field: Ty) -> bool {
        index < self.fields(tuple).into() && self.to_type(tuple).member(index as u64) == Some(&self.to_type(field))
    }
}
