//! Accesses to arrays of records, whose fields the users want in a vector each. A description has builtins for them, as
//! `interleaved_load3.v16i8`, if the machine can sort the lanes on their way.

use super::{Kind, Lane, Scalars, Vector};
use crate::codegen::legalize::function::Lowering;
use crate::codegen::legalize::shape::{Member, lanes};
use crate::ir::{Body, Constant, Op, Opcode, Type, Value};
use crate::support::arena::Map;
use crate::support::diagnostic::Result;

const FIELDS: [usize; 3] = [2, 3, 4];

/// How the users of a loaded vector take it apart.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::codegen::legalize) enum Use {
    Fields(usize),
    /// They extend its lanes to so many bits.
    Extended(u32),
    Whole,
}

/// The lanes that a shuffle picks, where none is poison.
fn picks(body: &Body, value: Value) -> Option<Vec<usize>> {
    let inst = body.as_inst(value).filter(|inst| inst.opcode == Opcode::Op(Op::ShuffleVector))?;
    let Constant::Aggregate(lanes) = body.as_constant(inst.args[2])? else { return None };
    let pick = |lane: &Constant| match *lane {
        Constant::Bits(bits) => Some(bits as usize),
        Constant::Zero => Some(0),
        _ => None,
    };
    lanes.iter().map(pick).collect()
}

pub(in crate::codegen::legalize) fn load_uses(body: &Body) -> Map<Value, Use> {
    let mut uses = Map::default();
    for &user in body.blocks.values().flat_map(|block| &block.insts) {
        let is_loaded = |arg: Value| body.as_inst(arg).is_some_and(|inst| matches!(inst.opcode, Opcode::Load(_)));
        let inst = body.inst(user);
        for &load in inst.args.iter().filter(|&&arg| lanes(body.ty(arg)) > 1 && is_loaded(arg)) {
            let fields = picks(body, user).filter(|_| load == inst.args[0]).and_then(|picks| {
                let count = lanes(body.ty(load)) as usize / picks.len();
                let is_field = picks.iter().enumerate().all(|(at, &pick)| pick == picks[0] + at * count);
                (is_field && picks[0] < count && count * picks.len() == lanes(body.ty(load)) as usize).then_some(count)
            });
            let own = match (&inst.opcode, body.ty(user).scalar()) {
                (Opcode::Op(Op::ZExt | Op::SExt), &Type::Int(bits)) => Use::Extended(bits),
                _ => fields.map_or(Use::Whole, Use::Fields),
            };
            uses.entry(load).and_modify(|known| *known = if *known == own { own } else { Use::Whole }).or_insert(own);
        }
    }
    uses
}

impl<'a> Lowering<'a> {
    /// The builtin for so many lanes in all, and the lanes of each field that it takes at once.
    fn sorting(&self, access: &str, fields: usize, kind: Kind, count: usize) -> Option<(String, usize)> {
        let (builder, length) = (self.builder, (count / fields).min(self.builder.most_lanes(kind)));
        let name = format!("interleaved_{access}{fields}.v{length}{}", builder.piece_type(kind, 1).scalar);
        let is_whole = count.is_multiple_of(fields * length.max(1));
        (is_whole && !builder.target.convention.splits_misaligned && builder.has_builtin(&name))
            .then_some((name, length))
    }

    pub(super) fn interleaved_load(&self, load: Value, kind: Kind, address: Value) -> Result<Option<Vector<'a>>> {
        let (builder, count) = (self.builder, lanes(self.source.ty(load)) as usize);
        let Some(&Use::Fields(fields)) = self.load_uses.get(&load) else { return Ok(None) };
        let Some((name, length)) = self.sorting("load", fields, kind, count) else { return Ok(None) };
        let mut lanes = Vec::with_capacity(count);
        while lanes.len() < count {
            let address = self.pointer(address)?.displace(lanes.len() as u64 * kind.bytes());
            let members = vec![Member::with_lanes(kind, length as u32); fields];
            let sorted = builder.vector_of(&builder.builtin(&name, &[smallvec::smallvec![address]], &members)?);
            lanes.extend((0..fields * length).map(|at| sorted.lanes[at % fields * length + at / fields]));
        }
        Ok(Some(Vector { builder, kind, lanes }))
    }

    /// The same for a shuffle that is only stored, with the number of its fields.
    pub(super) fn stored_fields(&self, shuffle: Value) -> Option<(usize, String, usize)> {
        (self.survey.stores.get(&shuffle) == Some(&self.survey.uses[shuffle])).then_some(())?;
        let (picks, kind) = (picks(self.source, shuffle)?, self.held(self.source.ty(shuffle))?);
        FIELDS.into_iter().find_map(|fields| {
            let is_woven = picks.iter().enumerate().all(|(at, &pick)| pick == picks[at % fields] + at / fields);
            let (name, length) = self.sorting("store", fields, kind, picks.len()).filter(|_| is_woven)?;
            Some((fields, name, length))
        })
    }

    pub(super) fn interleaved_store(&self, value: Value, address: Value) -> Result<bool> {
        let Some((fields, name, length)) = self.stored_fields(value) else { return Ok(false) };
        let (builder, vector) = (self.builder, self.vector(value)?);
        for (index, records) in vector.lanes.chunks(fields * length).enumerate() {
            let field = |field: usize| {
                let lanes: Vec<Lane<'a>> = records.iter().skip(field).step_by(fields).copied().collect();
                vector.with_lanes(lanes).settled().scalars()
            };
            let address = self.pointer(address)?.displace((index * records.len()) as u64 * vector.kind.bytes());
            let args: Vec<Scalars<'a>> = (0..fields).map(field).chain([smallvec::smallvec![address]]).collect();
            builder.builtin(&name, &args, &[])?;
        }
        Ok(true)
    }
}
