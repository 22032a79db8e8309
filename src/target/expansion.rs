//! Finds the cheapest way for a machine to do one operation on vectors: an instruction, or what a lowering rule makes
//! of it, whose operations are found in the same way.
//!
//! What a machine has for vectors depends on masks and other constants, so no table of operations and types can say it.
//! The answer for a [`Probe`] depends on nothing else, so it is kept for all functions.

use std::sync::{Arc, LazyLock, Mutex};

use smallvec::SmallVec;

use super::{Entry, Role, Target};
use crate::ir::{Flags, Op};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Forest, Id, Kind, Lanes, Node, Terms, Ty, lanes_of};
use crate::rewrite::rules::{Match, Purpose, Rule, RuleSet, Site};
use crate::support::arena::{Map, OrderedMap, Set};

static LOWERINGS: LazyLock<RuleSet> = LazyLock::new(|| {
    let is_wanted = |name: &str| name.ends_with("lowering.rules") || name == "division.rules";
    RuleSet::shipped(Some(Purpose::Compile), is_wanted)
});

/// What a constant costs that has to be in a register. It is mostly made outside the loop.
const CONSTANT_COST: f32 = 0.4;
/// What each step of lowering costs, so that the shorter of two equal ways wins.
const STEP_COST: f32 = 0.01;
/// Nothing is looked for beside an instruction, or an expansion, that costs no more than this.
const CHEAP: f32 = 1.5;
/// The costs below which a plan is looked for in turn, before any will do.
const BOUNDS: [f32; 4] = [2.6, 4.7, 7.0, 12.0];
/// What it costs to take one lane out of each operand, compute with it and put it back. An expansion has to do better.
const LANE_COST: f32 = 4.0;

/// What a pattern or a rule may see of an operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shown {
    Value,
    /// It is the earlier operand with this index.
    Same(usize),
    Constant(Lanes),
    Splat,
}

/// An operation, apart from where its operands come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Probe {
    op: Op,
    flags: Flags,
    ty: Ty,
    operands: SmallVec<[(Ty, Shown); 3]>,
}

/// How far a search goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effort {
    /// For an operation of the input, which would otherwise become scalars.
    Thorough,
    /// For one that a rule has offered as an alternative.
    Brief,
}

/// How an operation is done. One that an instruction covers has no steps; otherwise the last step is its result.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub cost: f32,
    steps: Steps,
    /// For each step that is an operation with vectors, in their order.
    parts: Vec<Arc<Plan>>,
}

type Steps = Arc<[Step]>;

#[derive(Debug)]
enum Step {
    Operand(usize),
    /// The scalar of the operand that is a splat.
    Lane(usize),
    Constant(Ty, Lanes),
    /// Its operands are the indices of earlier steps.
    Operation {
        node: Node,
        has_vectors: bool,
    },
}

/// What one rule makes of an operation.
#[derive(Debug)]
struct Expansion {
    steps: Steps,
    /// Of all but its parts.
    cost: f32,
    /// The indices of the probes for its operations with vectors.
    parts: Vec<usize>,
}

/// What has been asked about a probe so far.
#[derive(Debug, Default)]
struct Ways {
    direct: Option<Option<f32>>,
    expansions: Option<Arc<[Expansion]>>,
    /// By effort.
    plans: [Option<Option<Arc<Plan>>>; 2],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plans(Arc<Mutex<OrderedMap<Probe, Ways>>>);

fn splat_of(graph: &impl Terms, class: Id) -> Option<Id> {
    graph.nodes(class).iter().find(|node| node.kind == Kind::Op(Op::Splat)).map(|splat| splat.args[0])
}

impl Probe {
    pub fn new(op: Op, flags: Flags, ty: Ty, operands: impl IntoIterator<Item = (Ty, Shown)>) -> Self {
        let kept = match op {
            Op::Trunc => Flags::NUW | Flags::NSW,
            Op::MinNum | Op::MaxNum => Flags::NNAN | Flags::NSZ,
            _ => Flags::EDGE_POISON,
        };
        let mut probe = Self { op, flags: flags & kept, ty, operands: operands.into_iter().collect() };
        if let Some(less) = op.mirrored_less() {
            probe.op = less;
            probe.operands.swap(0, 1);
        }
        probe
    }

    /// Nothing unless the e-node is an operation with vectors.
    pub fn of(graph: &impl Terms, node: &Node) -> Option<Self> {
        let (Kind::Op(op), true) = (node.kind, node.has_vectors(graph)) else { return None };
        let operand = |(index, &arg): (usize, &Id)| {
            let earlier = node.args[..index].iter().position(|&other| graph.find(other) == graph.find(arg));
            let shown = lanes_of(graph, arg).map(Shown::Constant).or(earlier.map(Shown::Same));
            (graph.facts(arg).ty, shown.unwrap_or(splat_of(graph, arg).map_or(Shown::Value, |_| Shown::Splat)))
        };
        Some(Self::new(op, node.flags, node.ty, node.args.iter().enumerate().map(operand)))
    }

    /// The same with nothing known of its operands, but for those that have to be constants.
    fn general(&self) -> Self {
        let is_literal = |index: usize| match self.op {
            Op::ShuffleVector | Op::InsertElement | Op::ExtractElement => index + 1 == self.operands.len(),
            op => matches!(op, Op::Intrinsic | Op::OrderedIntrinsic),
        };
        let mut general = self.clone();
        general.operands.iter_mut().enumerate().filter(|it| !is_literal(it.0)).for_each(|(_, it)| it.1 = Shown::Value);
        general
    }

    /// The operation on made-up operands, with a class that stands for it.
    fn sketch(&self) -> (Forest, Id, Node) {
        let mut forest = Forest::folding();
        let leaf = |forest: &mut Forest, ty| forest.add_with(Node::new(Kind::Leaf, ty), Facts::of_register(ty));
        let mut args = SmallVec::<[Id; 4]>::new();
        for (ty, shown) in &self.operands {
            args.push(match shown {
                Shown::Value => leaf(&mut forest, *ty),
                &Shown::Same(earlier) => args[earlier],
                Shown::Constant(lanes) => forest.add_lanes(*ty, lanes),
                Shown::Splat => {
                    let lane = leaf(&mut forest, Ty::scalar(ty.scalar));
                    let splat = Node::op(Op::Splat, Flags::empty(), *ty, [lane]);
                    forest.add_with(splat, Facts::of_register(*ty))
                }
            });
        }
        let class = leaf(&mut forest, self.ty);
        (forest, class, Node::op(self.op, self.flags, self.ty, args))
    }
}

impl Plan {
    /// Lets the plan's result stand for the e-class of an operation on `operands`.
    pub fn carry_out(&self, graph: &mut impl GraphBuilder, class: Id, operands: &[Id]) {
        let mut classes: Vec<Id> = Vec::with_capacity(self.steps.len());
        let mut parts = self.parts.iter();
        for step in &*self.steps {
            classes.push(match step {
                &Step::Operand(index) => operands[index],
                // A splat of a constant has been folded.
                &Step::Lane(index) => splat_of(graph, operands[index]).unwrap_or_else(|| {
                    let lanes = lanes_of(graph, operands[index]).expect("the probe saw a splat");
                    graph.add_lanes(Ty::scalar(graph.facts(operands[index]).ty.scalar), &lanes)
                }),
                Step::Constant(ty, lanes) => graph.add_lanes(*ty, lanes),
                Step::Operation { node, has_vectors } => {
                    let args: SmallVec<[Id; 4]> = node.args.iter().map(|&step| classes[usize::from(step)]).collect();
                    let made = graph.add(Node { args: args.clone(), ..*node });
                    if let Some(plan) = has_vectors.then(|| parts.next()).flatten()
                        && lanes_of(graph, made).is_none()
                    {
                        plan.carry_out(graph, made, &args);
                    }
                    made
                }
            });
        }
        classes.last().into_iter().for_each(|&result| _ = graph.refine(class, result));
    }

    pub fn is_direct(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Target {
    pub(crate) fn plan(&self, probe: &Probe, effort: Effort) -> Option<Arc<Plan>> {
        let general = probe.general();
        if general == *probe {
            return self.searched(general, effort);
        }
        let general = self.searched(general, effort);
        if general.as_ref().is_some_and(|plan| plan.cost <= CHEAP) {
            return general;
        }
        [self.searched(probe.clone(), effort), general].into_iter().flatten().min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn search<T>(&self, run: impl FnOnce(&mut Search<'_>) -> T) -> T {
        let probes = &mut *self.plans.0.lock().expect("a search does not panic");
        run(&mut Search { target: self, probes, known: Map::default(), expanded: Set::default(), fuel: 0 })
    }

    fn searched(&self, probe: Probe, effort: Effort) -> Option<Arc<Plan>> {
        self.search(|search| {
            let lanes = probe.operands.iter().map(|operand| operand.0.lanes).fold(probe.ty.lanes, u16::max);
            let index = search.index(probe);
            if let Some(known) = &search.probes[index].plans[effort as usize] {
                return known.clone();
            }
            let (limit, fuel) = match effort {
                Effort::Thorough => (LANE_COST * (f32::from(lanes) + 2.0), 120),
                Effort::Brief => (BOUNDS[1], 8),
            };
            let plan = BOUNDS.into_iter().filter(|&bound| bound < limit).chain([limit]).find_map(|bound| {
                search.fuel = fuel;
                search.best(index, bound)
            });
            // An instruction is taken at any cost.
            let plan = plan.or_else(|| Some(Arc::new(Plan { cost: search.direct(index)?, ..Plan::default() })));
            search.probes[index].plans[effort as usize] = Some(plan.clone());
            plan
        })
    }

    /// What each of the `lower` rules of a set makes of an operation, where instructions cover all of that.
    pub(crate) fn alternatives(&self, probe: &Probe, rules: &RuleSet) -> Vec<Plan> {
        self.search(|search| {
            let expansions = search.expand(probe, rules, |rule| rule.lowers);
            expansions.iter().filter_map(|expansion| search.planned(expansion, f32::INFINITY)).collect()
        })
    }

    /// The cost of the cheapest instruction that covers an e-node whatever its operands are.
    fn direct_cost(&self, forest: &Forest, class: Id, node: &Node) -> Option<f32> {
        let (site, mut least) = (Site::new(class, node), None::<f32>);
        for instruction in
            self.instructions_at(forest, super::Root::Node(node)).into_iter().map(|id| &self.instructions[id])
        {
            if instruction.widest.is_some() && least.is_none_or(|least| instruction.entry.cost < least) {
                instruction.entry.pattern.search_node(forest, &site, &mut u64::MAX.clone(), &mut |found| {
                    if self.suits(instruction, forest, found) {
                        least = self
                            .entry_cost(&instruction.entry, forest, found)
                            .into_iter()
                            .chain(least)
                            .reduce(f32::min);
                    }
                });
            }
        }
        least
    }

    fn entry_cost(&self, entry: &Entry, forest: &Forest, found: &Match) -> Option<f32> {
        let field_cost =
            |field: usize| {
                let Some(&role) = entry.roles.get(field).filter(|&&role| role != Role::Constant) else {
                    return entry.literal(field, forest, found).map(|_| 0.0);
                };
                let class = entry.pattern.class_of(field, found);
                match role {
                    Role::Form(form) => {
                        // Any mask can be had in any form that holds it. No other promise about a vector is counted on.
                        let (ty, is_plain) =
                            (forest.facts(class).ty, self.reg_classes.values().any(|it| it.form == form));
                        let is_constant = lanes_of(forest, class).is_some();
                        (self.holds(form, ty) && (is_plain || ty.is_mask() || !ty.is_vector()))
                            .then_some(if is_constant { CONSTANT_COST } else { 0.0 })
                    }
                    Role::Operand(operand) => {
                        let mut costs = SmallVec::<[f32; 2]>::new();
                        for inner in self.operands[operand].alternatives.iter().map(|&id| &self.alternatives[id]) {
                            inner.pattern.search_class(forest, class, &mut u64::MAX.clone(), &mut |found| {
                                costs.extend(self.entry_cost(inner, forest, found));
                            });
                        }
                        costs.into_iter().reduce(f32::min)
                    }
                    Role::Constant | Role::Address(_) => None,
                }
            };
        Some(entry.cost + (0..entry.roles.len() + entry.values.len()).map(field_cost).sum::<Option<f32>>()?)
    }
}

/// Iterative deepening. What it finds does not depend on what earlier searches have left in `probes`.
struct Search<'a> {
    target: &'a Target,
    probes: &'a mut OrderedMap<Probe, Ways>,
    /// The best plan for each probe so far, or a cost that none stays below. That is infinite while it is searched.
    known: Map<usize, Result<Arc<Plan>, f32>>,
    expanded: Set<usize>,
    /// How many more probes may be expanded.
    fuel: u32,
}

impl Search<'_> {
    fn index(&mut self, probe: Probe) -> usize {
        let entry = self.probes.entry(probe);
        let index = entry.index();
        entry.or_default();
        index
    }

    fn direct(&mut self, index: usize) -> Option<f32> {
        let (probe, ways) = self.probes.get_index_mut(index).expect("the probe has been entered");
        *ways.direct.get_or_insert_with(|| {
            let (forest, class, node) = probe.sketch();
            if probe.op == Op::Freeze { Some(0.0) } else { self.target.direct_cost(&forest, class, &node) }
        })
    }

    /// What a probe costs at least, unless it turns out to be no operation at all.
    fn estimate(&mut self, index: usize) -> f32 {
        match self.known.get(&index) {
            Some(Ok(plan)) => plan.cost,
            Some(&Err(least)) => least,
            None => self.direct(index).map_or(1.0, |cost| cost.min(CHEAP)),
        }
    }

    fn best(&mut self, index: usize, bound: f32) -> Option<Arc<Plan>> {
        match self.known.get(&index) {
            Some(Ok(plan)) => return Some(plan.clone()).filter(|plan| plan.cost < bound),
            Some(&Err(least)) if bound <= least => return None,
            _ => {}
        }
        let direct = self.direct(index);
        let mut best = direct.filter(|&cost| cost < bound).map(|cost| Plan { cost, ..Plan::default() });
        if direct.is_none_or(|cost| cost > CHEAP) && (self.fuel > 0 || self.expanded.contains(&index)) {
            self.fuel -= u32::from(self.expanded.insert(index));
            self.known.insert(index, Err(f32::INFINITY));
            let expansions = self.probes[index].expansions.clone().unwrap_or_else(|| {
                let probe = self.probes.get_index(index).expect("the probe has been entered").0.clone();
                let expansions = self.expand(&probe, &LOWERINGS, |_| true);
                self.probes[index].expansions.insert(expansions.into()).clone()
            });
            let mut order: Vec<_> = expansions.iter().map(|it| (self.least_cost(it, bound), it)).collect();
            order.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, expansion) in order {
                best =
                    self.planned(expansion, best.as_ref().map_or(bound, |best| best.cost - STEP_COST / 2.0)).or(best);
            }
        }
        let best = best.map(Arc::new);
        self.known.insert(index, best.clone().ok_or(bound));
        best
    }

    /// It looks no further once it has reached the bound.
    fn least_cost(&mut self, expansion: &Expansion, bound: f32) -> f32 {
        let add = |sum: f32, &part: &usize| if sum < bound { sum + self.estimate(part) } else { sum };
        expansion.parts.iter().fold(expansion.cost, add)
    }

    /// The plan that follows an expansion, if that costs less than the bound.
    fn planned(&mut self, expansion: &Expansion, bound: f32) -> Option<Plan> {
        (self.least_cost(expansion, bound) < bound).then_some(())?;
        let mut plan = Plan { cost: expansion.cost, steps: expansion.steps.clone(), parts: Vec::new() };
        for (at, &part) in expansion.parts.iter().enumerate() {
            let later: f32 = expansion.parts[at + 1..].iter().map(|&later| self.estimate(later)).sum();
            plan.parts.push(self.best(part, bound - plan.cost - later)?);
            plan.cost += plan.parts[at].cost;
        }
        Some(plan)
    }

    fn expand(&mut self, probe: &Probe, rules: &RuleSet, is_wanted: impl Fn(&Rule) -> bool) -> Vec<Expansion> {
        let ((mut forest, class, root), mut expansions) = (probe.sketch(), Vec::new());
        for result in rules.results(&mut forest, (class, &root), is_wanted) {
            let mut steps = Vec::new();
            if self.step(&forest, &root, result, &mut steps).is_none() {
                continue;
            }
            let operations = steps.iter().filter(|it| matches!(it.1, Step::Operation { .. }));
            let probes: Vec<_> = operations.map(|it| Probe::of(&forest, &forest.nodes(it.0)[0])).collect();
            expansions.push(Expansion {
                cost: STEP_COST + probes.iter().filter(|probe| probe.is_none()).count() as f32,
                parts: probes.into_iter().flatten().map(|probe| self.index(probe)).collect(),
                steps: steps.into_iter().map(|it| it.1).collect(),
            });
        }
        expansions
    }

    /// Adds the steps that give a class, and returns the last one's index.
    fn step(&self, forest: &Forest, root: &Node, class: Id, steps: &mut Vec<(Id, Step)>) -> Option<Id> {
        if let Some(index) = steps.iter().position(|step| step.0 == class) {
            return Some(index.into());
        }
        let (node, machine) = (&forest.nodes(class)[0], &self.target.repertoire);
        let step = if let Some(lanes) = lanes_of(forest, class) {
            Step::Constant(node.ty, lanes)
        } else if let Some(index) = root.args.iter().position(|&arg| arg == class) {
            Step::Operand(index)
        } else if node.kind == Kind::Leaf {
            Step::Lane(root.args.iter().position(|&arg| splat_of(forest, arg) == Some(class))?)
        } else {
            (machine.vectors.contains(&node.ty) || machine.held.contains(&node.ty)).then_some(())?;
            let args = node.args.iter().map(|&arg| self.step(forest, root, arg, steps)).collect::<Option<_>>()?;
            Step::Operation { node: Node { args, anchor: None, ..*node }, has_vectors: node.has_vectors(forest) }
        };
        steps.push((class, step));
        Some((steps.len() - 1).into())
    }
}
