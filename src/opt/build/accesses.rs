//! Loads and stores, as e-nodes over states of memory.
//!
//! An access takes a state that agrees with memory at its own bytes, and the most telling one: that of an earlier load
//! of them, or a store of what they are known to hold. Such a store has no anchor, and only says what has happened.
//!
//! A store that is yet to be made is anchored, and is a root. If the next access to its bytes overwrites them, it is
//! that one's operand instead, so that a rule may do without it.

use super::{Builder, Spelling, initializer};
use crate::ir::cfg::Cfg;
use crate::ir::{Args, Block, Body, Flags, Inst, Op, Opcode, Type, Value};
use crate::opt::context::{Context, constant_lanes};
use crate::opt::metadata;
use crate::rewrite::analysis::alias::{Aliases, Base, Location};
use crate::rewrite::analysis::memory::{Contents, MOST_LOCATIONS, Memory, Writes};
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Scalar, Ty};
use crate::support::arena::Map;

pub(super) struct Accesses<'a> {
    aliases: Aliases<'a>,
    memory: Memory<'a>,
    contents: Contents,
    /// The state of all memory, if one has been asked for since the last write; or else that write, if it is a store.
    current: Option<Id>,
    last_store: Option<Value>,
    /// The stores that nothing has had a chance to read.
    unread: Vec<(Location, Value)>,
    /// For each e-class that addresses start from, the value by which alias analysis knows it.
    bases: Map<Id, Value>,
}

impl<'a> Accesses<'a> {
    pub fn new(context: Context<'a>, body: &Body, cfg: &'a Cfg) -> Self {
        let aliases = Aliases::new(context.module, context.function, body);
        let memory = Memory::new(body, cfg, |inst| writes(context, &aliases, body, inst));
        let (contents, current, last_store, unread, bases) = Default::default();
        Self { aliases, memory, contents, current, last_store, unread, bases }
    }

    pub fn enter(&mut self, block: Block) {
        (self.contents, self.current, self.last_store) = (self.memory.enter(block), None, None);
        self.unread.clear();
    }

    pub fn leave(&mut self, block: Block) {
        self.memory.leave(block, std::mem::take(&mut self.contents));
    }
}

fn writes(context: Context<'_>, aliases: &Aliases<'_>, body: &Body, inst: &Inst) -> Option<Writes> {
    let effects = Some(context.effects(body, inst)).filter(|effects| effects.writes && !effects.spares_arguments)?;
    let mut writes = Writes { all_shared: !effects.through_arguments, ..Writes::default() };
    let args = match (&inst.opcode, context.module.intrinsic(body, inst)) {
        (Opcode::Store(_), _) => {
            writes.locations.push(aliases.access(body, inst, inst.args[1], body.ty(inst.args[0])));
            &[]
        }
        (_, Some("memcpy" | "memmove" | "memset")) => &inst.args[1..2],
        (Opcode::Call(_), _) => &inst.args[1..],
        _ => &inst.args[..],
    };
    for &arg in args {
        match body.ty(arg) {
            Type::Ptr(_) => writes.locations.push(aliases.location(body, arg, None)),
            ty => writes.all_shared |= matches!(ty.scalar(), Type::Ptr(_)),
        }
    }
    // What is written after the first return of `setjmp` is there at the second.
    writes.all_private = context.returns_twice(body, inst);
    Some(writes)
}

impl<G: GraphBuilder> Builder<'_, G> {
    /// Builds an instruction if it is an access that rules can name, and returns whether it is.
    pub(super) fn access(&mut self, value: Value) -> bool {
        let (module, inst) = (self.context.module, self.body.inst(value));
        let natural = |value: Value| module.layout.align(self.body.ty(value));
        let (op, args, align): (_, Args, _) = match &inst.opcode {
            Opcode::Load(access) if access.is_plain() => {
                (Op::Read, inst.args.clone(), access.align.unwrap_or_else(|| natural(value)))
            }
            Opcode::Store(access) if access.is_plain() => (
                Op::Write,
                inst.args.iter().rev().copied().collect(),
                access.align.unwrap_or_else(|| natural(inst.args[0])),
            ),
            Opcode::Call(site) if inst.args.len() == 5 && !self.context.effects(self.body, inst).must_run => {
                let op = match module.intrinsic(self.body, inst) {
                    Some("memset") => Op::MemSet,
                    Some("memcpy" | "memmove") if self.body.ty(inst.args[1]) == self.body.ty(inst.args[2]) => {
                        Op::MemCpy
                    }
                    _ => return false,
                };
                (op, inst.args[1..4].into(), site.arg_attributes[0].align().unwrap_or(1))
            }
            _ => return false,
        };
        if !args.iter().chain((op == Op::Read).then_some(&value)).all(|&it| self.ty(it).scalar.has_bits()) {
            return false;
        }
        let mut operands: Vec<Id> = args.iter().map(|&arg| self.operand(arg)).collect();
        operands.push(self.word(align));
        let class = match op {
            Op::Read => self.load(value, args[0], operands),
            Op::Write => self.store(value, [args[0], args[1]], operands),
            _ => self.fill_or_copy(value, op, &args, operands),
        };
        self.flow.define(value, class);
        self.origins.spellings.insert(value, Spelling::new(op, Flags::empty(), args));
        if op != Op::Read {
            self.flow.skeleton[self.block].push(value);
            self.flow.roots.push(class);
        }
        true
    }

    /// Takes note of an instruction of the skeleton.
    pub(super) fn note_effects(&mut self, value: Value) {
        let (accesses, inst) = (&mut self.accesses, self.body.inst(value));
        let effects = self.context.effects(self.body, inst);
        if effects.reads || !effects.is_removable() {
            accesses.unread.clear();
        }
        if let Some(writes) = effects.writes.then(|| writes(self.context, &accesses.aliases, self.body, inst)).flatten()
        {
            accesses.contents.clobber(&writes);
            (accesses.current, accesses.last_store) = (None, None);
        }
    }

    fn word(&mut self, number: u64) -> Id {
        self.flow.graph.add(Node::constant(Ty::scalar(Scalar::Int(64)), number.into()))
    }

    /// Addresses that start from one e-class get one base.
    fn with_common_base(&mut self, mut location: Location) -> Location {
        if let Base::Value(base) = &mut location.base {
            let class = self.operand(*base);
            *base = *self.accesses.bases.entry(class).or_insert(*base);
        }
        location
    }

    fn location(&mut self, access: Value, address: Value, accessed: Value) -> Location {
        let inst = self.body.inst(access);
        self.with_common_base(self.accesses.aliases.access(self.body, inst, address, self.body.ty(accessed)))
    }

    /// The e-node of an access that has been built.
    fn node_of(&self, access: Value) -> &Node {
        &self.flow.graph.nodes(self.flow.built(access).expect("it dominates the next access"))[0]
    }

    /// Memory as it is just before an instruction, of which nothing is known.
    fn unknown_state(&mut self, before: Value) -> Id {
        self.flow.graph.add(Node::new(Kind::Leaf, Ty::MEMORY).anchored(before))
    }

    /// The state after `op` has written at an address, just after an instruction.
    fn state_after(&mut self, writer: Value, op: Op, operands: &[Id]) -> Id {
        let args = [&[self.unknown_state(writer)], operands, &[self.word(1)]].concat();
        self.flow.graph.add(Node::op(op, Flags::empty(), Ty::MEMORY, args))
    }

    fn current_state(&mut self, access: Value) -> Id {
        let state = self.accesses.current.unwrap_or_else(|| match self.accesses.last_store {
            Some(store) => {
                let [address, stored] = [1, 2].map(|index| self.node_of(store).args[index]);
                self.state_after(store, Op::Write, &[address, stored])
            }
            None => self.unknown_state(access),
        });
        *self.accesses.current.insert(state)
    }

    /// The state in which a store, a `memset` or an initializer has left the bytes at an address. A constant is read as a `ty`.
    fn written_state(&mut self, access: Value, location: Location, address: Id, ty: &Type) -> Option<Id> {
        if let (Base::Global(id), Ok(offset)) = (location.base, location.offset.try_into())
            && let Some(constant) = initializer::read(self.context.module, id, offset, ty)
        {
            let held = self.part(ty, constant)?;
            return Some(self.state_after(access, Op::Write, &[address, held]));
        }
        let writer = *self.accesses.contents.covering(location).find(|it| self.node_of(it.value).ty == Ty::MEMORY)?;
        let (kind, written) = (self.node_of(writer.value).kind, self.node_of(writer.value).args[2]);
        if kind == Kind::Op(Op::MemSet) {
            let length = self.word(location.size?);
            return Some(self.state_after(writer.value, Op::MemSet, &[address, written, length]));
        }
        (writer.location.offset == location.offset)
            .then(|| self.state_after(writer.value, Op::Write, &[address, written]))
    }

    fn load(&mut self, value: Value, address: Value, mut args: Vec<Id>) -> Id {
        let (ty, location) = (self.ty(value), self.location(value, address, value));
        let loads = self.accesses.contents.at(location).map(|content| content.value);
        let loads: Args = loads.filter(|&access| self.node_of(access).ty != Ty::MEMORY).collect();
        if let Some(&earlier) = loads.iter().find(|&&earlier| self.node_of(earlier).ty == ty)
            && self.can_stand_for(earlier, value, Flags::empty())
        {
            return self.operand(earlier);
        }
        // A load spreads poison over each of its lanes, so it does not say what narrower lanes would hold.
        let is_telling = |&earlier: &Value| {
            let own = self.node_of(earlier).ty;
            own.total_bits() == ty.total_bits()
                && ty.bits().is_multiple_of(own.bits())
                && !metadata::may_change_result(self.body.inst(earlier))
        };
        let loaded = loads.into_iter().find(is_telling).map(|earlier| (earlier, self.operand(earlier)));
        let state = self.written_state(value, location, args[0], &self.body.ty(value).clone());
        let state =
            state.or_else(|| loaded.map(|(earlier, held)| self.state_after(earlier, Op::Write, &[args[0], held])));
        args.insert(0, state.unwrap_or_else(|| self.current_state(value)));
        self.accesses.unread.retain(|(written, _)| !written.may_overlap(&location));
        self.accesses.contents.load(location, value);
        self.flow.described(
            self.body,
            &self.context,
            value,
            Node::op(Op::Read, Flags::empty(), ty, args).anchored(value),
        )
    }

    fn store(&mut self, value: Value, [address, stored]: [Value; 2], mut args: Vec<Id>) -> Id {
        let location = self.location(value, address, stored);
        let overwritten =
            self.accesses.unread.iter().find(|(written, _)| written.is_same(&location)).map(|unread| unread.1);
        let latest = self.accesses.contents.at(location).next().map(|content| content.value);
        let state = match (overwritten, latest) {
            (Some(earlier), _) => {
                let (earlier, roots) = (self.operand(earlier), &mut self.flow.roots);
                roots.remove(roots.iter().rposition(|&root| root == earlier).expect("an unread store is a root"));
                Some(earlier)
            }
            // What another type has loaded is not quite what memory holds.
            (_, Some(load)) if self.node_of(load).ty != Ty::MEMORY => {
                let state = self.node_of(load).args[0];
                Some(state).filter(|_| self.accesses.contents.at(location).all(|other| other.value == load))
            }
            _ => None,
        };
        let state = state.or_else(|| self.written_state(value, location, args[0], &self.body.ty(stored).clone()));
        args.insert(0, state.unwrap_or_else(|| self.current_state(value)));
        let accesses = &mut self.accesses;
        accesses.unread.retain(|(written, _)| !written.may_overlap_untyped(&location));
        accesses.unread.drain(..accesses.unread.len().saturating_sub(MOST_LOCATIONS));
        accesses.unread.push((location, value));
        accesses.contents.store(location, value);
        (accesses.current, accesses.last_store) = (None, Some(value));
        self.flow.graph.add(Node::op(Op::Write, Flags::empty(), Ty::MEMORY, args).anchored(value))
    }

    fn fill_or_copy(&mut self, value: Value, op: Op, values: &[Value], mut args: Vec<Id>) -> Id {
        let length = constant_lanes(self.body, values[2]).and_then(|lanes| u64::try_from(lanes[0]?).ok());
        let location = |builder: &mut Self, pointer| {
            builder.with_common_base(builder.accesses.aliases.location(builder.body, pointer, length))
        };
        let state = self.current_state(value);
        if op == Op::MemCpy {
            let (source, word) = (location(self, values[1]), length.filter(|length| [1, 2, 4, 8].contains(length)));
            let ty = Type::Int(8 * word.unwrap_or(1) as u32);
            let held = word.or(length.filter(|_| matches!(source.base, Base::Value(_))));
            let held = held.and_then(|_| self.written_state(value, source, args[1], &ty));
            args.insert(1, held.unwrap_or(state));
        }
        args.insert(0, state);
        self.note_effects(value);
        if op == Op::MemSet && length.is_some() {
            let filled = location(self, values[0]);
            self.accesses.contents.store(filled, value);
        }
        self.flow.graph.add(Node::op(op, Flags::empty(), Ty::MEMORY, args).anchored(value))
    }
}
