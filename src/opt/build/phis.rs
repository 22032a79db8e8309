//! Phis. One of a join is an e-node, with an operand for each predecessor. One of a loop would close a cycle, so its
//! users see a leaf, and the e-node that gives that its value is a root.

use smallvec::SmallVec;

use super::scopes::MOST_EDGES;
use super::{Builder, Spelling};
use crate::ir::{Block, Flags, Op, Opcode, Value};
use crate::opt::context::Operation;
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Kind, Node, Scalar, Ty};

/// How often a guess at what holds round a loop is widened, and how far back from the phi each is checked.
const MOST_GUESSES: usize = 4;
const DEPTH: u32 = 4;

impl<G: GraphBuilder> Builder<'_, G> {
    /// Builds those of the current basic block, and returns how many there are.
    pub(super) fn phis(&mut self) -> usize {
        let (block, cfg) = (self.block, self.cfg);
        let phis: SmallVec<[Value; 8]> = self.body.phis(block).collect();
        let is_open = !phis.is_empty() && self.is_open(block);
        let is_join = cfg.predecessors[block].iter().all(|&from| cfg.rank(from) < cfg.rank(block));
        for &phi in &phis {
            self.flow.arrive(phi, block);
            if let Some(input) = self.only_input(phi, is_open && is_join) {
                self.compute(phi, Spelling::copy(input));
                continue;
            }
            let is_node = is_open && self.ty(phi) != Ty::OPAQUE && self.body.inst(phi).flags.is_empty();
            let node = if is_node && is_join {
                self.phi_node(phi, block)
            } else {
                Node::new(Kind::Leaf, self.ty(phi)).anchored(phi)
            };
            let class = self.flow.graph.add(node);
            if let Some(facts) = self.incoming_facts(phi) {
                self.flow.graph.assume(class, &facts);
            }
            self.flow.define(phi, class);
            self.origins.spellings.extend(is_node.then(|| (phi, Spelling::new(Op::Phi, Flags::empty(), []))));
            self.origins.loop_phis.extend((is_node && !is_join).then_some((phi, 0)));
        }
        phis.len()
    }

    /// Makes roots of what the phis that are leaves are made from, once all of that has been built.
    pub(super) fn close_phis(&mut self) {
        for &block in &self.cfg.order {
            for phi in self.body.phis(block).collect::<SmallVec<[Value; 8]>>() {
                if self.origins.loop_phis.contains_key(&phi) {
                    let node = self.phi_node(phi, block);
                    self.origins.loop_phis.insert(phi, self.flow.roots.len());
                    let root = self.flow.graph.add(node);
                    self.flow.roots.push(root);
                } else if !self.origins.spellings.contains_key(&phi) {
                    self.body.inst(phi).args.clone().into_iter().for_each(|arg| self.need(arg));
                }
            }
        }
    }

    /// Whether instructions can go at the end of each predecessor, and after the phis.
    fn is_open(&self, block: Block) -> bool {
        let is_plain = |&from: &Block| {
            matches!(self.body.inst(self.body.terminator(from)).opcode, Opcode::Jump | Opcode::Branch | Opcode::Switch)
        };
        let edges = self.body.inst(self.body.blocks[block].insts[0]).args.len();
        edges <= MOST_EDGES && self.cfg.predecessors[block].iter().all(is_plain)
    }

    /// The value that a phi has on every edge that does not bring its own back. If instructions can go after it, the
    /// inputs need only be of one e-class.
    fn only_input(&self, phi: Value, by_class: bool) -> Option<Value> {
        let mut inputs = self.body.inst(phi).args.iter().copied().filter(|&arg| arg != phi);
        let first = inputs.next()?;
        let is_alike = |other| {
            other == first || by_class && self.flow.built(first).is_some_and(|it| self.flow.built(other) == Some(it))
        };
        inputs.all(is_alike).then_some(first)
    }

    fn phi_node(&mut self, phi: Value, block: Block) -> Node {
        let (ty, cfg, inst) = (self.ty(phi), self.cfg, self.body.inst(phi).clone());
        let input =
            |from: &Block| inst.args[inst.blocks.iter().position(|own| own == from).expect("each edge has an input")];
        let args: Vec<_> = cfg.predecessors[block].iter().map(|from| self.operand(input(from))).collect();
        Node::op(Op::Phi, Flags::empty(), ty, args).anchored(self.body.blocks[block].insts[0])
    }

    /// What holds on entry, and then by induction round the loops.
    fn incoming_facts(&mut self, phi: Value) -> Option<Facts> {
        let inst = self.body.inst(phi).clone();
        (self.ty(phi).scalar.has_bits() && inst.flags.is_empty()).then_some(())?;
        let (mut facts, mut later) = (None, SmallVec::<[Value; 2]>::new());
        for (&from, &arg) in inst.blocks.iter().zip(&inst.args) {
            if self.cfg.rank(from) >= self.cfg.rank(self.block) {
                later.push(arg);
                continue;
            }
            let class = self.operand(arg);
            let own = *self.edge_facts.get(&(phi, from)).unwrap_or(self.flow.graph.facts(class));
            facts = Some(own.either(&facts.unwrap_or(own)));
        }
        let mut guess = facts.filter(|_| later.len() <= MOST_EDGES)?;
        for _ in 0..MOST_GUESSES {
            let next = later.iter().fold(guess, |sum, &arg| sum.either(&self.estimate(arg, (phi, &guess), DEPTH)));
            if next == guess {
                return Some(guess);
            }
            guess = guess.widened(&next);
        }
        None
    }

    /// What holds of a value that may not have been built yet, if a guess holds of a phi.
    fn estimate(&self, value: Value, guess: (Value, &Facts), depth: u32) -> Facts {
        let (body, ty) = (&*self.body, Ty::of(self.body.ty(value)));
        let estimates =
            |args: &[Value]| args.iter().map(|&arg| self.estimate(arg, guess, depth - 1)).collect::<Vec<_>>();
        match (self.flow.built(value), body.as_inst(value).filter(|_| depth > 0 && matches!(ty.scalar, Scalar::Int(_))))
        {
            _ if value == guess.0 => *guess.1,
            (Some(class), _) => *self.flow.graph.facts(class),
            (_, Some(inst)) if inst.opcode == Opcode::Phi && inst.args.len() <= 3 => {
                Facts::of_lanes(ty, estimates(&inst.args).into_iter())
            }
            (_, Some(_)) => match self.context.operation(body, value) {
                Some(Operation { op, flags, args, is_unique: false }) => {
                    Facts::of_op(op, flags, ty, &estimates(&args).iter().collect::<Vec<_>>())
                }
                _ => self.context.promised_facts(body, value),
            },
            _ => self.context.promised_facts(body, value),
        }
    }
}
