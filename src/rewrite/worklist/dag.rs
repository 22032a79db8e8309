//! The graph that is rewritten in place: each node knows its users, and no two live nodes are alike.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::egraph::Graph;
use crate::rewrite::node::{Id, Kind, Node, Position, Setting, Terms, constant_lanes, filled_lanes};
use crate::support::arena::{Arena, Key};

impl Key for Id {
    fn new(index: usize) -> Self {
        index.into()
    }

    fn index(self) -> usize {
        self.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Live,
    Dead,
    ReplacedBy(Id),
}

#[derive(Clone)]
struct Slot {
    node: Node,
    facts: Facts,
    earliest: Position,
    life: Life,
    /// An operand's facts have changed since these were computed. The users of a stale node are all stale.
    is_stale: bool,
    /// As an operand of a live node, or as a root.
    uses: u32,
    /// It may still list users that have died.
    users: SmallVec<[Id; 4]>,
    /// For a constant, what patterns take it for: one with no lanes that are poison or `undef`, or its parts.
    finer: Option<Id>,
    /// A hash of the term that the node was made as. Unlike its `Id`, it is the same when the term is made again.
    name: u64,
    /// The sum of a hash for each root that this node is.
    roots: u64,
    /// Its share of [`Dag::state`].
    digest: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Dag {
    slots: Arena<Id, Slot>,
    table: HashTable<Id>,
    state: u64,
    setting: Setting,
    /// The nodes whose operands have changed, or that are down to one use.
    pub(super) touched: Vec<Id>,
    /// The nodes that have gone stale, and those whose facts then turned out to differ.
    pub(super) stale: Vec<Id>,
    pub(super) relearnt: Vec<Id>,
    /// How many users have been updated or marked.
    pub(super) work: u64,
}

fn hash(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

/// A hash that is fit to be summed. Fx alone is linear, so MurmurHash3's finalizer follows it.
fn scramble(value: impl Hash) -> u64 {
    let round = |bits: u64, factor: u64| (bits ^ bits >> 33).wrapping_mul(factor);
    let bits = round(round(hash(value), 0xff51_afd7_ed55_8ccd), 0xc4ce_b9fe_1a85_ec53);
    bits ^ bits >> 33
}

impl Dag {
    /// Every [`Id`] is below this.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn live_nodes(&self) -> usize {
        self.table.len()
    }

    /// A hash of the live operations, their operands and the roots. It is kept up to date with each change.
    pub(super) fn state(&self) -> u64 {
        self.state
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.slots[id].node
    }

    pub(super) fn is_used(&self, id: Id) -> bool {
        self.slots[id].uses > 0
    }

    pub(super) fn users(&mut self, id: Id) -> &[Id] {
        let mut users = std::mem::take(&mut self.slots[id].users);
        self.work += users.len() as u64;
        users.retain(|user| self.slots[*user].life == Life::Live);
        self.slots[id].users = users;
        &self.slots[id].users
    }

    /// Counts the uses from outside the graph, and removes what they do not reach.
    pub(super) fn hold(&mut self, roots: &[Id]) {
        for (index, &root) in roots.iter().enumerate() {
            let slot = &mut self.slots[root];
            (slot.uses, slot.roots) = (slot.uses + 1, slot.roots.wrapping_add(scramble(index + 1)));
            self.update_digest(root);
        }
        self.sweep(0);
        self.touched.clear();
    }

    /// Removes the unused operations among the nodes from `first` on.
    pub(super) fn sweep(&mut self, first: usize) {
        for id in (first..self.len()).rev().map(Id::from) {
            if self.dies(id) {
                self.release(vec![id]);
            }
        }
    }

    /// Takes back the nodes from `first` on, which nothing older uses.
    pub(super) fn truncate(&mut self, first: usize) {
        for id in (first..self.len()).rev().map(Id::from) {
            self.unlist(id);
            let slot = self.slots.pop().expect("the node exists");
            self.state = self.state.wrapping_sub(slot.digest);
            for arg in slot.node.args {
                self.slots[arg].uses -= 1;
                self.slots[arg].users.pop();
            }
        }
    }

    /// Runs `work` with `id` hidden from [`Terms::add`], so that what is built to replace a node cannot use it.
    pub(super) fn without<T>(&mut self, id: Id, work: impl FnOnce(&mut Self) -> T) -> T {
        self.unlist(id);
        let result = work(self);
        self.list(id);
        result
    }

    /// Some of the nodes that would go if `new` replaced `old`: the nearest `most`.
    pub(super) fn freed(&self, old: Id, new: Id, most: usize) -> SmallVec<[Id; 8]> {
        let mut freed: SmallVec<[Id; 8]> = smallvec::smallvec![old];
        let mut released = SmallVec::<[Id; 16]>::new();
        let mut next = 0;
        while next < freed.len().min(most) {
            for &arg in &self.node(freed[next]).args {
                released.push(arg);
                let is_last = released.iter().filter(|&&other| other == arg).count() as u32 == self.slots[arg].uses;
                if is_last && arg != new && self.node(arg).kind.is_computed() {
                    freed.push(arg);
                }
            }
            next += 1;
        }
        freed
    }

    /// Replaces all uses of `old`, merges the users that have become alike, and removes what is then dead.
    pub(super) fn replace(&mut self, old: Id, new: Id) {
        let (mut changed, mut gone) = (Vec::new(), vec![old]);
        self.redirect(old, new, &mut changed);
        while let Some(user) = changed.pop() {
            if self.slots[user].life != Life::Live {
                continue;
            }
            match self.listed(self.node(user)) {
                Some(twin) if twin == user => {}
                Some(twin) => {
                    self.redirect(user, twin, &mut changed);
                    self.touched.push(twin);
                    gone.push(user);
                }
                None => {
                    self.list(user);
                    self.touched.push(user);
                }
            }
        }
        self.release(gone);
    }

    /// Leaves the users out of the table, and in `changed`.
    fn redirect(&mut self, old: Id, new: Id, changed: &mut Vec<Id>) {
        self.unlist(old);
        let slot = &mut self.slots[old];
        slot.life = Life::ReplacedBy(new);
        let (users, uses, roots) =
            (std::mem::take(&mut slot.users), std::mem::take(&mut slot.uses), std::mem::take(&mut slot.roots));
        let slot = &mut self.slots[new];
        (slot.uses, slot.roots) = (slot.uses + uses, slot.roots.wrapping_add(roots));
        // Facts hold unless a value is poison, so those of the old node need not hold of what refines it.
        let is_news = self.slots[new].is_stale || self.slots[new].facts != self.slots[old].facts;
        self.work += users.len() as u64;
        for user in users {
            if self.slots[user].life != Life::Live || !self.node(user).args.contains(&old) {
                continue;
            }
            self.unlist(user);
            let mut node = self.node(user).clone();
            node.args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = new);
            self.slots[user].earliest = self.earliest_of(&node);
            self.slots[user].node = self.normalized(node);
            self.slots[new].users.push(user);
            self.update_digest(user);
            if is_news {
                self.mark_stale(user);
            }
            changed.push(user);
        }
        self.update_digest(old);
        self.update_digest(new);
    }

    /// Drops the uses that these nodes make, and in turn those of each operation that loses its last.
    fn release(&mut self, mut gone: Vec<Id>) {
        while let Some(id) = gone.pop() {
            for index in 0..self.node(id).args.len() {
                let arg = self.resolve(self.node(id).args[index]);
                self.slots[arg].uses -= 1;
                if self.dies(arg) {
                    gone.push(arg);
                } else if self.slots[arg].uses == 1 && self.slots[arg].facts.constant().is_none() {
                    self.touched.push(arg);
                }
            }
        }
    }

    /// Marks a node as dead if it is an operation with no use left.
    fn dies(&mut self, id: Id) -> bool {
        let slot = &mut self.slots[id];
        let dies = slot.uses == 0 && slot.life == Life::Live && slot.node.kind.is_computed();
        if dies {
            slot.life = Life::Dead;
            self.unlist(id);
            self.update_digest(id);
        }
        dies
    }

    /// The node that has taken the place of `id` by now.
    fn resolve(&mut self, mut id: Id) -> Id {
        let mut last = id;
        while let Life::ReplacedBy(next) = self.slots[last].life {
            last = next;
        }
        while let Life::ReplacedBy(next) = &mut self.slots[id].life {
            id = std::mem::replace(next, last);
        }
        last
    }

    fn mark_stale(&mut self, id: Id) {
        let mut pending: SmallVec<[Id; 16]> = smallvec::smallvec![id];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.slots[id].is_stale, true) {
                self.stale.push(id);
                pending.extend_from_slice(self.users(id));
            }
        }
    }

    /// Brings the facts of a live node up to date, and those of all that it uses.
    pub(super) fn refresh(&mut self, id: Id) {
        if !self.slots[id].is_stale {
            return;
        }
        let mut pending: SmallVec<[Id; 16]> = smallvec::smallvec![id];
        while let Some(&id) = pending.last() {
            let node = self.node(id);
            if let Some(&arg) = node.args.iter().find(|&&arg| self.slots[arg].is_stale) {
                pending.push(arg);
                continue;
            }
            // What is known of a load does not come from its address.
            if !node.is_described() {
                let facts = self.facts_of(node);
                if std::mem::replace(&mut self.slots[id].facts, facts) != facts {
                    self.relearnt.push(id);
                }
            }
            self.slots[id].is_stale = false;
            pending.pop();
        }
    }

    fn facts_of(&self, node: &Node) -> Facts {
        Facts::of(node, &node.args.iter().map(|&arg| self.facts(arg)).collect::<SmallVec<[_; 4]>>())
    }

    fn earliest_of(&self, node: &Node) -> Position {
        self.setting.earliest(node, node.args.iter().map(|&arg| self.slots[arg].earliest))
    }

    /// Gives the operands of a commutative operation one order, so that both spellings are one node.
    fn normalized(&self, mut node: Node) -> Node {
        let rank = |id: Id| (self.facts(id).constant().is_some(), self.slots[id].name);
        if matches!(node.kind, Kind::Op(op) if op.commutes()) && rank(node.args[0]) > rank(node.args[1]) {
            node.args.swap(0, 1);
        }
        node
    }

    fn name_of(&self, node: &Node) -> u64 {
        let own = scramble((node.kind, node.ty, node.flags, node.anchor));
        node.args.iter().fold(own, |name, &arg| scramble((name, self.slots[arg].name)))
    }

    fn update_digest(&mut self, id: Id) {
        let slot = &self.slots[id];
        let counts = slot.life == Life::Live && (matches!(slot.node.kind, Kind::Op(_)) || slot.roots != 0);
        let digest = if counts { scramble((slot.name, self.name_of(&slot.node), slot.roots)) } else { 0 };
        let before = std::mem::replace(&mut self.slots[id].digest, digest);
        self.state = self.state.wrapping_sub(before).wrapping_add(digest);
    }

    fn listed(&self, node: &Node) -> Option<Id> {
        self.table.find(hash(node), |&id| self.node(id) == node).copied()
    }

    fn list(&mut self, id: Id) {
        let hash_of = |id: &Id| hash(&self.slots[*id].node);
        self.table.insert_unique(hash_of(&id), id, hash_of);
    }

    fn unlist(&mut self, id: Id) {
        if let Ok(entry) = self.table.find_entry(hash(&self.slots[id].node), |&other| other == id) {
            entry.remove();
        }
    }

    /// Adds to `graph` the term that stands for `root` by now. `copies` remembers the class of each node.
    pub(super) fn copy_into(&mut self, graph: &mut Graph, root: Id, copies: &mut [Option<Id>]) -> Id {
        let root = self.resolve(root);
        let mut pending: SmallVec<[Id; 16]> = smallvec::smallvec![root];
        while let Some(id) = pending.pop() {
            if copies[id.index()].is_some() {
                continue;
            }
            let mut node = self.node(id).clone();
            node.args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
            let Some(args) = node.args.iter().map(|arg| copies[arg.index()]).collect() else {
                pending.push(id);
                pending.extend(node.args);
                continue;
            };
            let is_described = node.is_described();
            let class = graph.add(Node { args, ..node });
            if is_described {
                graph.assume(class, self.facts(id));
            }
            copies[id.index()] = Some(class);
        }
        copies[root.index()].expect("the root was copied last")
    }
}

impl GraphBuilder for Dag {
    fn new(setting: Setting) -> Self {
        Self { setting, ..Self::default() }
    }

    fn setting_mut(&mut self) -> &mut Setting {
        &mut self.setting
    }

    fn assume(&mut self, id: Id, facts: &Facts) {
        self.slots[id].facts.learn(facts);
    }

    /// Only patterns see it: they take the constant `id` for `finer`. Any other node has just one form.
    fn refine(&mut self, id: Id, finer: Id) -> bool {
        let is_news = !self.node(id).kind.is_computed() && self.slots[id].finer.replace(finer) != Some(finer);
        self.slots[finer].uses += u32::from(is_news);
        is_news
    }
}

impl Terms for Dag {
    fn find(&self, mut id: Id) -> Id {
        while let Life::ReplacedBy(next) = self.slots[id].life {
            id = next;
        }
        id
    }

    fn nodes(&self, id: Id) -> &[Node] {
        std::slice::from_ref(self.node(id))
    }

    fn facts(&self, id: Id) -> &Facts {
        &self.slots[id].facts
    }

    fn refinements(&self, id: Id) -> &[Id] {
        let slot = &self.slots[id];
        if matches!(slot.node.kind, Kind::Known(_)) { &slot.node.args } else { slot.finer.as_slice() }
    }

    fn lookup(&self, node: Node) -> Option<Id> {
        self.listed(&self.normalized(node))
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    fn earliest(&self, id: Id) -> Position {
        self.slots[id].earliest
    }

    fn known(&self, id: Id) -> Option<(Id, u32)> {
        let node = self.node(id);
        if let Kind::Known(scope) = node.kind { Some((node.args[0], scope)) } else { None }
    }

    fn has_one_use(&self, id: Id) -> bool {
        self.slots[id].uses.max(self.slots[self.bare(id)].uses) <= 1 || self.facts(id).constant().is_some()
    }

    fn add(&mut self, node: Node) -> Id {
        if let Some(lanes) = constant_lanes(self, &node) {
            return self.add_lanes(node.ty, &lanes);
        }
        let node = self.normalized(node);
        if let Some(known) = self.listed(&node) {
            self.refresh(known);
            return known;
        }
        let (id, kind, ty) = (Id::from(self.len()), node.kind, node.ty);
        for &arg in &node.args {
            self.slots[arg].uses += 1;
            self.slots[arg].users.push(id);
        }
        let (facts, earliest, name) = (self.facts_of(&node), self.earliest_of(&node), self.name_of(&node));
        let (is_stale, uses, users, finer, roots, digest) = Default::default();
        self.slots.push(Slot {
            node,
            facts,
            earliest,
            life: Life::Live,
            is_stale,
            uses,
            users,
            finer,
            name,
            roots,
            digest,
        });
        self.list(id);
        self.update_digest(id);
        if let Some(lanes) = (kind == Kind::Vector).then(|| filled_lanes(self, id)).flatten() {
            self.slots[id].finer = Some(self.add_lanes(ty, &lanes));
        }
        id
    }
}
