//! Offers the instructions that do two things, one of which is an access: a pair of loads or of stores, an access that
//! moves its address on, a store that sets flags.
//!
//! Such an instruction is a need of its own, and each of the two things has a candidate that needs it and costs nothing.
//! It makes its accesses, so that no other candidate may.

use smallvec::{SmallVec, smallvec};

use super::Pin;
use super::candidates::{Builder, Candidate, NeedInfo, Scope, Subject};
use super::skeleton::{Readers, Skeleton};
use super::tiler::FUEL;
use super::tiles::Tile;
use crate::ir::{Flags, Op, Opcode, Value};
use crate::rewrite::extract::{Choice, Need};
use crate::rewrite::node::{Id, Kind, Node, Position, Terms, Ty, signed};
use crate::support::arena::{Arena, Map, OrderedMap, Set};
use crate::target::{FormId, InstructionId};

/// With how many sums of its address and a constant an access is tried.
const MOST_SUMS: usize = 4;
/// How many needs are searched for a user that comes too early.
const MOST_USERS: usize = 48;

/// How many times as much an instruction costs if its tied operand has to be copied first.
const COPYING: f64 = 2.0;

/// A load or a store. A store runs at the end of its position.
#[derive(Clone, Copy)]
struct Access {
    class: Id,
    address: Id,
    bytes: i128,
    at: Position,
    store: Option<Value>,
}

/// One of the two things that an instruction may do.
type Part = (Id, Option<Value>);

/// A candidate that is yet to be added, and where its result is ready.
struct Offer {
    need: Need,
    operands: SmallVec<[Need; 4]>,
    part: usize,
    ready: Position,
}

impl Builder<'_> {
    pub fn add_joints(&mut self, skeleton: &Skeleton, tiles: &mut Vec<(InstructionId, Tile)>) {
        if self.context.target.rooted_at(Some(Op::Also), Ty::OPAQUE).is_empty() {
            return;
        }
        let mut needs = OrderedMap::<Id, SmallVec<[Need; 2]>>::default();
        for (need, info) in self.found.needs.iter() {
            if let Subject::Class((class, _)) | Subject::Increment((class, _)) = info.subject {
                needs.entry(class).or_default().push(need);
            }
        }
        let mut offers = Vec::new();
        for (parts, at) in self.pairs(skeleton, &needs) {
            let node = Node::op(Op::Also, Flags::empty(), Ty::OPAQUE, parts.map(|part| part.0));
            self.tiler.node(skeleton.void, &node, |_| true, &mut FUEL.clone(), tiles);
            for (id, tile) in std::mem::take(tiles) {
                self.add_joint(parts, at, (id, tile), &needs, &mut offers);
            }
        }
        self.finish(tiles);
        let users = if offers.is_empty() { Users::default() } else { self.users() };
        for Offer { need, operands, part, ready } in offers {
            // An induction variable that is accessed later too has to be copied before it moves on.
            if let (0, Some(&(variable, _))) = (part, self.variables.get(&need)) {
                let mut later = needs.get(&variable).into_iter().flatten().flat_map(|&need| &users[need]);
                let (cfg, own) = (&self.context.cfg, self.found.needs[operands[0]].readers);
                let is_later = |user: &User| match *user {
                    User::At(at) => Readers::AllAt(at) != own && at.rank(cfg) >= ready.rank(cfg),
                    User::Effect(at) => at.rank(cfg) >= ready.rank(cfg),
                    User::Floating(_) => false,
                };
                if later.any(is_later) {
                    self.found.problem.needs[operands[0]][0].cost *= COPYING;
                }
            }
            if self.is_in_time(need, operands[0], ready, &users) {
                self.add_choice(need, Choice { operands, ..Choice::default() }, Candidate::Joined(part));
            }
        }
    }

    /// Each way to write an address as an e-class and a constant.
    fn displacements(&self, address: Id) -> SmallVec<[(Id, i128); 3]> {
        let graph = self.graph;
        let sums = graph.views(address).into_iter().flat_map(|view| graph.nodes(view));
        let sums = sums.filter(|node| node.kind == Kind::Op(Op::Add)).filter_map(|sum| {
            Some((graph.find(sum.args[0]), signed(graph.facts(sum.args[1]).constant()?, sum.ty.bits())))
        });
        [(address, 0)].into_iter().chain(sums).collect()
    }

    /// What may be done together, and where: neighbouring accesses of one size, an access and a sum of its address, a store and the
    /// condition of the branch after it.
    fn pairs(&self, skeleton: &Skeleton, needs: &OrderedMap<Id, SmallVec<[Need; 2]>>) -> Vec<([Part; 2], Position)> {
        let (flow, graph, body) = (self.flow, self.graph, &self.context.legal.body);
        let (mut accesses, mut sums) = (Vec::new(), Map::<Id, SmallVec<[Id; 2]>>::default());
        let mut note = |class, node: &Node, ty: Ty, store: Option<Value>| {
            let after = graph.setting().available(node.anchor.expect("an access has an anchor"));
            let at = Position { epoch: after.epoch - u32::from(store.is_some()), ..after };
            accesses.push(Access {
                class,
                address: graph.find(node.args[0]),
                bytes: (ty.total_bits() / 8).into(),
                at,
                store,
            });
        };
        for class in flow.graph.classes() {
            for node in graph.nodes(class).iter().filter(|node| node.kind == Kind::Op(Op::Load)) {
                note(class, node, node.ty, None);
            }
        }
        for &(store, class) in &skeleton.stores {
            let node = &graph.nodes(class)[0];
            note(class, node, graph.facts(node.args[1]).ty, Some(store));
        }
        for &class in needs.keys() {
            self.displacements(class)[1..].iter().for_each(|&(base, _)| sums.entry(base).or_default().push(class));
        }
        let has_loads: Set<Position> = accesses.iter().filter(|it| it.store.is_none()).map(|it| it.at).collect();
        accesses.retain(|access| access.store.is_some() || needs.contains_key(&access.class));
        let mut starts = Map::default();
        for access in &accesses {
            let places = self.displacements(access.address).into_iter();
            starts.extend(places.map(|place| ((access.at, access.store.is_some(), place), *access)));
        }

        let mut pairs = OrderedMap::default();
        for &Access { class, address, bytes, at, store } in &accesses {
            let (own, places, next) =
                ((class, store), self.displacements(address), Position { epoch: at.epoch + 1, ..at });
            // Two stores run where the later one does, so no load may stand between them.
            let before = at.epoch.checked_sub(1).map(|epoch| (Position { epoch, ..at }, at));
            let beside = if store.is_some() { [before, Some((next, next))] } else { [Some((at, at)), None] };
            for (there, both) in beside.into_iter().flatten().filter(|it| store.is_none() || !has_loads.contains(&it.1))
            {
                for &(base, offset) in &places {
                    let above = starts.get(&(there, store.is_some(), (base, offset + bytes)));
                    let above = above.filter(|above| above.bytes == bytes);
                    pairs.extend(above.map(|above| ([own, (above.class, above.store)], both)));
                }
            }
            let moved = sums.get(&address).into_iter().flatten().take(MOST_SUMS);
            let moved = moved.chain(Some(&address).filter(|_| places.len() > 1 && needs.contains_key(&address)));
            pairs.extend(moved.map(|&sum| ([(sum, None), own], at)));
            let after = flow.skeleton[at.block].get(next.epoch as usize).map(|&value| body.inst(value));
            let condition = after.filter(|inst| store.is_some() && inst.opcode == Opcode::Branch);
            let condition = condition.and_then(|branch| flow.class(branch.args[0]));
            let condition = condition.filter(|&it| self.usage[usize::from(it)].readers == Readers::AllAt(next));
            pairs.extend(condition.map(|condition| ([own, (condition, None)], at)));
        }
        pairs.into_iter().collect()
    }

    fn add_joint(
        &mut self,
        parts: [Part; 2],
        at: Position,
        (id, tile): (InstructionId, Tile),
        needs: &OrderedMap<Id, SmallVec<[Need; 2]>>,
        offers: &mut Vec<Offer>,
    ) {
        let (graph, context, target) = (self.graph, self.context, self.context.target);
        let tile = self.tiler.tiles.deduplicated(tile);
        let tiles = &self.tiler.tiles;
        let tied = target.instructions[id].tied.and_then(|field| tiles.field(&tile, field)?.register());
        let has_store = parts.iter().any(|part| part.1.is_some());
        let is_ready = tiles.operands(&tile).iter().all(|&(class, _)| graph.earliest(class).reaches(at, &context.cfg));
        if !is_ready || tiles.loads(&tile).any(|load| graph.setting().available(load) != at) {
            return;
        }
        let forms = [target.instructions[id].result, target.instructions[id].second];
        let takers = [0, 1].map(|part| match parts[part] {
            (_, Some(store)) => smallvec![self.found.effects[&store]],
            (class, None) => {
                let takes = |need: &Need| self.takes(*need, forms[part], at);
                needs.get(&class).into_iter().flatten().copied().filter(takes).collect::<SmallVec<[Need; 2]>>()
            }
        });
        // An increment has to come from its variable's phi, so there the instruction is offered once more.
        let is_increment = |need: &Need| matches!(self.found.needs[*need].subject, Subject::Increment(_));
        let (increments, plain): (SmallVec<[Need; 2]>, _) = takers[0].iter().copied().partition(is_increment);
        let from_phis = increments.into_iter().filter_map(|increment| {
            let (variable, phi) = self.variables[&increment];
            let replaced = (variable, self.plain_form(variable));
            let is_from_phi = tiles.operands(&tile).contains(&replaced);
            is_from_phi.then(|| (smallvec![increment], Some((replaced, phi))))
        });
        let versions: Vec<_> = [(plain, None)].into_iter().chain(from_phis).filter(|it| !it.0.is_empty()).collect();
        let ready = Position { epoch: at.epoch + u32::from(has_store), ..at };
        for (firsts, substitute) in versions.into_iter().filter(|_| !takers[1].is_empty()) {
            let subject = Subject::Part(Some(parts[1].0).filter(|_| !has_store), "two at once");
            let joint = self.add_need(subject, Scope::Block(at.block), at.block, Readers::AllAt(at));
            let pin = if has_store { Pin::Skeleton(at.block) } else { Pin::At(at) };
            self.substitute = substitute;
            self.add_tiles(joint, &mut vec![(id, tile)], |_, _| Some(pin));
            self.substitute = None;
            // What is overwritten has to be copied first if a later instruction wants it.
            let mut users = tied.into_iter().flat_map(|(class, _)| self.usage[usize::from(class)].last_users).flatten();
            let is_later = |(user, class): (Position, Option<Id>)| {
                let is_next_effect = user == at && class.is_none() && !has_store;
                is_next_effect || user.rank(&context.cfg) > at.rank(&context.cfg) && class != Some(parts[0].0)
            };
            if substitute.is_none() && users.any(is_later) {
                self.found.problem.needs[joint][0].cost *= COPYING;
            }
            for store in parts.iter().filter_map(|part| part.1) {
                let access = self.access(store);
                self.found.problem.needs[joint][0].folds.push(access);
                self.found.problem.needs[self.found.effects[&store]].iter_mut().for_each(|it| it.owns = Some(access));
            }
            self.found.joints.insert(joint, parts);
            offers.extend(firsts.iter().map(|&need| Offer { need, operands: smallvec![joint], part: 0, ready }));
            // A phi is complete only with its increment.
            let operands: SmallVec<_> = [joint].into_iter().chain(substitute.map(|_| firsts[0])).collect();
            offers.extend(takers[1].iter().map(|&need| Offer { need, operands: operands.clone(), part: 1, ready }));
        }
    }

    /// Whether a result in this form, from this position, will do for a need.
    fn takes(&self, need: Need, given: Option<FormId>, at: Position) -> bool {
        let (target, info) = (self.context.target, &self.found.needs[need]);
        let (Subject::Class((class, form)) | Subject::Increment((class, form))) = info.subject else { return false };
        given.is_some_and(|given| target.satisfies(given, form))
            && (!self.is_local((class, form)) || info.scope == Scope::Block(at.block))
    }

    fn users(&self) -> Users {
        let mut users: Users = Arena::filled(SmallVec::new(), self.found.needs.len());
        self.deadlines.iter().for_each(|&(need, at)| users[need].push(User::At(at)));
        for (need, NeedInfo { candidates, readers, .. }) in self.found.needs.iter() {
            for (candidate, choice) in candidates.iter().zip(&self.found.problem.needs[need]) {
                let user = match (candidate, *readers) {
                    (&Candidate::Tile(_, _, Pin::At(at)), _) => User::At(at),
                    (Candidate::Tile(_, _, Pin::Skeleton(_)), Readers::AllAt(at)) => User::Effect(at),
                    (Candidate::Tile(..) | Candidate::Same, _) => User::Floating(need),
                    _ => continue,
                };
                choice.operands.iter().for_each(|&operand| users[operand].push(user));
            }
        }
        users
    }

    /// Whether all that may use a need comes no earlier than `ready`.
    fn is_in_time(&self, need: Need, joint: Need, ready: Position, users: &Users) -> bool {
        let has_store = self.found.joints[&joint].iter().any(|part| part.1.is_some());
        let store = has_store.then(|| Position { epoch: ready.epoch - 1, ..ready });
        let (cfg, graph) = (&self.context.cfg, self.graph);
        let (Subject::Class((class, _)) | Subject::Increment((class, _))) = self.found.needs[need].subject else {
            return true;
        };
        if ready.reaches(graph.earliest(class), cfg) {
            return true;
        }
        let (mut seen, mut next) = (vec![need], 0);
        while let Some(&user) = seen.get(next) {
            for &user in &users[user] {
                match user {
                    // The store that the instruction stands for has no other candidate then.
                    User::Effect(at) if Some(at) == store => {}
                    User::At(at) | User::Effect(at) if !ready.reaches(at, cfg) => return false,
                    User::Floating(_) if seen.len() > MOST_USERS => return false,
                    User::Floating(user) if !seen.contains(&user) => seen.push(user),
                    _ => {}
                }
            }
            next += 1;
        }
        true
    }
}

/// For each need, what may use it.
type Users = Arena<Need, SmallVec<[User; 2]>>;

#[derive(Clone, Copy)]
enum User {
    At(Position),
    /// The instruction of the skeleton that ends this position.
    Effect(Position),
    /// It runs before its own users.
    Floating(Need),
}
