//! Type-based alias analysis, by the struct-path tags of `!tbaa`.

use crate::ir::{Body, Field, Inst, Metadata, MetadataId};
use crate::support::arena::OrderedMap;

/// How many tags of one function are told apart, and how deep their types may nest.
const MOST_TAGS: usize = 64;
const DEPTH: usize = 32;

/// An access's tag as one bit, with the bits of the tags that it cannot alias. The default may alias all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct AccessType {
    own: u64,
    apart: u64,
}

impl AccessType {
    pub fn is_apart_from(self, other: Self) -> bool {
        self.apart & other.own != 0
    }
}

/// An access to a value of type `accessed`, at an offset in an object of type `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: MetadataId,
    accessed: MetadataId,
    offset: u128,
}

pub(super) struct AccessTypes(OrderedMap<MetadataId, AccessType>);

impl AccessTypes {
    pub fn new(metadata: &Metadata, body: &Body) -> Self {
        let insts = body.blocks.values().flat_map(|block| &block.insts);
        let mut tags = OrderedMap::<MetadataId, Tag>::default();
        for id in insts.filter_map(|&value| body.inst(value).metadata.get("tbaa")) {
            if tags.len() < MOST_TAGS && !tags.contains_key(&id) {
                tags.extend(Tag::read(metadata, id).map(|tag| (id, tag)));
            }
        }
        let mut types: OrderedMap<_, _> =
            tags.keys().zip(0..).map(|(&id, bit)| (id, AccessType { own: 1 << bit, apart: 0 })).collect();
        for (a, b) in (0..tags.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if tags[a].is_apart_from(tags[b], metadata) == Some(true) {
                types[a].apart |= 1 << b;
                types[b].apart |= 1 << a;
            }
        }
        Self(types)
    }

    pub fn of(&self, inst: &Inst) -> AccessType {
        inst.metadata.get("tbaa").and_then(|id| self.0.get(&id)).copied().unwrap_or_default()
    }
}

/// The field of a type that holds an offset, and the offset in it. A scalar's one field is the type that it is a kind of.
fn field_at(metadata: &Metadata, ty: MetadataId, offset: u128) -> Option<(MetadataId, u128)> {
    let node = &metadata[ty];
    let field = |index: usize| {
        let start = node.operand(index + 1).map_or(Some(0), Field::unsigned)?;
        Some((node.operand(index)?.node()?, offset.checked_sub(start)?))
    };
    (1..node.fields.len()).step_by(2).map_while(field).last()
}

/// A type and the ever smaller fields of it that hold an offset, up to the root of their tree.
fn path(metadata: &Metadata, ty: MetadataId, offset: u128) -> impl Iterator<Item = (MetadataId, u128)> {
    std::iter::successors(Some((ty, offset)), |&(ty, offset)| field_at(metadata, ty, offset)).take(DEPTH)
}

impl Tag {
    /// The types of the newer format, which have sizes, start with their parent and not with a name.
    fn read(metadata: &Metadata, id: MetadataId) -> Option<Self> {
        let node = &metadata[id];
        let (base, accessed) = (node.operand(0)?.node()?, node.operand(1)?.node()?);
        let tag = Self { base, accessed, offset: node.operand(2)?.unsigned()? };
        let is_named = matches!(metadata[accessed].operand(0), Some(Field::String(_)));
        (is_named && path(metadata, base, tag.offset).count() < DEPTH).then_some(tag)
    }

    /// Nothing is known of types from two trees.
    fn is_apart_from(self, other: Self, metadata: &Metadata) -> Option<bool> {
        let is_shared = |ty| path(metadata, other.accessed, 0).any(|step| metadata.is_same(step.0, ty));
        let common = path(metadata, self.accessed, 0).map(|step| step.0).find(|&ty| is_shared(ty))?;
        let overlap = self.holds(other, common, metadata).or_else(|| other.holds(self, common, metadata));
        Some(overlap != Some(true))
    }

    /// If the object of `inner` may be a part of this one's, whether the two accesses can then overlap.
    fn holds(self, inner: Self, common: MetadataId, metadata: &Metadata) -> Option<bool> {
        let is_same = |a, b| metadata.is_same(a, b);
        if is_same(self.accessed, self.base) && is_same(self.accessed, common) {
            return Some(true);
        }
        let (ty, offset) = path(metadata, self.base, self.offset).find(|step| is_same(step.0, inner.base))?;
        Some(offset == inner.offset || is_same(ty, self.accessed) || is_same(inner.base, inner.accessed))
    }
}
