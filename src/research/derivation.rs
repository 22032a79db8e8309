//! Finds the steps of a saturation that lead from the input to what was extracted.
//!
//! Each [`Id`] was made for one e-node, so it names a term. A step is an edge from the term that it matched to its
//! result, and holds because of earlier paths, from that term's operands to what the pattern found in them. The
//! derivation is the shortest paths from the input's terms to the extracted ones, with all that those rest on.

use std::collections::{BTreeSet, VecDeque};

use smallvec::SmallVec;

use crate::driver::observer::Turn;
use crate::rewrite::egraph::{Change, Graph, Log, Step};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::rewrite::rules::{Match, Rule, RuleSet, TermKind};
use crate::support::arena::{Map, Set};

/// A step, stated in terms.
#[derive(Clone, Default)]
pub(super) struct Link {
    /// A term for each of the pattern's bindings. The first is the term that was rewritten.
    pub matched: Vec<Id>,
    pub result: Id,
    /// Pairs of terms, of which the first had already led to the second.
    premises: Vec<(Id, Id)>,
}

/// For each term that a search has come to, the one before it, and the step between them unless they are twins.
type Trail = Map<Id, (Id, Option<usize>)>;

pub(super) struct History<'a> {
    graph: &'a Graph,
    pub log: &'a Log,
    /// The terms of each e-class, and those of each canonical e-node, the oldest first.
    members: Map<Id, Vec<Id>>,
    twins: Map<Node, Vec<Id>>,
    /// An e-node that a rule makes names an e-class as its operand. These are the terms that it stands on.
    operands: Vec<SmallVec<[Id; 4]>>,
    /// For each step that changed the graph.
    pub links: Map<usize, Link>,
    edges: Map<Id, Vec<(Id, usize)>>,
}

impl<'a> History<'a> {
    pub fn new(graph: &'a Graph, log: &'a Log, rules: &RuleSet) -> Self {
        let (members, twins, operands, links, edges) = Default::default();
        let mut history = Self { graph, log, members, twins, operands, links, edges };
        for id in (0..graph.ids()).map(Id::from) {
            history.members.entry(graph.find(id)).or_default().push(id);
            history.twins.entry(graph.original(id).canonical(graph)).or_default().push(id);
            history.operands.push(graph.original(id).args.clone());
        }
        for (index, step) in log.steps.iter().enumerate() {
            let Some(result) = step.result.filter(|_| step.change != Change::Nothing) else { continue };
            let link = match &step.rule {
                Some((rule, found)) => history.rewrite(step, &rules.rules[*rule], found, result),
                None => history.fold(step, result),
            };
            history.edges.entry(link.matched[0]).or_default().push((link.result, index));
            if step.change == Change::Merged {
                history.edges.entry(link.result).or_default().push((link.matched[0], index));
            }
            history.links.insert(index, link);
        }
        history
    }

    pub fn operands(&self, term: Id) -> &[Id] {
        &self.operands[usize::from(term)]
    }

    pub fn members(&self, class: Id) -> &[Id] {
        &self.members[&self.graph.find(class)]
    }

    fn twins(&self, node: &Node) -> &[Id] {
        &self.twins[&node.canonical(self.graph)]
    }

    fn member(&self, class: Id, is_wanted: impl Fn(&Node) -> bool) -> Option<Id> {
        self.members(class).iter().copied().find(|&id| is_wanted(self.graph.original(id)))
    }

    fn constant(&self, class: Id) -> Option<Id> {
        self.member(class, |node| matches!(node.kind, Kind::Constant(_) | Kind::Vector | Kind::Poison))
    }

    fn rewrite(&mut self, step: &Step, rule: &Rule, found: &Match, result: Id) -> Link {
        let graph = self.graph;
        let (mut link, mut bound) = (Link::default(), Map::default());
        for binding in rule.pattern.bindings(graph, found) {
            let class = graph.find(binding.class);
            let operands = binding.parent.map_or(&[][..], |parent| self.operands(link.matched[parent]));
            let own = operands.iter().find(|&&operand| graph.find(operand) == class);
            let entry =
                own.or_else(|| operands.iter().find(|&&operand| graph.views(operand).contains(&class))).copied();
            let term = match binding.node {
                Some(node) => self.twins(node)[0],
                None => *bound.entry(class).or_insert(entry.unwrap_or(binding.class)),
            };
            link.premises.extend(entry.map(|entry| (entry, term)));
            link.matched.push(term);
        }
        let is_new = |id: Id| step.added.contains(&usize::from(id));
        let old_term =
            |history: &Self, id: Id| bound.get(&graph.find(id)).copied().or_else(|| history.constant(id)).unwrap_or(id);
        for id in step.added.clone() {
            self.operands[id] =
                self.operands[id].iter().map(|&arg| if is_new(arg) { arg } else { old_term(self, arg) }).collect();
        }
        link.result = match rule.result.kind {
            _ if is_new(result) => result,
            TermKind::Op(op, flags, _) if !rule.result.is_constant => {
                let is_result = |node: &Node| {
                    (node.kind, node.flags) == (Kind::Op(op), flags) && node != graph.original(link.matched[0])
                };
                self.member(result, is_result).unwrap_or_else(|| old_term(self, result))
            }
            _ => old_term(self, result),
        };
        link
    }

    fn fold(&self, step: &Step, result: Id) -> Link {
        let constant = |&arg: &Id| self.graph.views(arg).into_iter().find_map(|view| self.constant(view));
        let is_settled =
            |node: &Node| matches!(node.kind, Kind::Op(_)) && node.args.iter().all(|arg| constant(arg).is_some());
        let term = self.member(step.class, is_settled).unwrap_or(self.members(step.class)[0]);
        let premises = self.operands(term).iter().filter_map(|arg| Some((*arg, constant(arg)?))).collect();
        Link { matched: vec![term], result: self.constant(result).unwrap_or(result), premises }
    }

    /// Searches breadth first, along the steps `before` one, and perhaps between twins.
    fn path(&self, from: Id, before: usize, by_twins: bool, is_end: impl Fn(Id) -> bool) -> Option<(Id, Trail)> {
        let (mut came_by, mut queue) = (Trail::default(), VecDeque::from([from]));
        while let Some(term) = queue.pop_front() {
            if is_end(term) {
                return Some((term, came_by));
            }
            let steps = self.edges.get(&term).into_iter().flatten().filter(|edge| edge.1 < before);
            let twins = if by_twins { self.twins(self.graph.original(term)) } else { &[] };
            for (next, step) in
                steps.map(|&(next, step)| (next, Some(step))).chain(twins.iter().map(|&twin| (twin, None)))
            {
                if next != from && came_by.try_insert(next, (term, step)).is_ok() {
                    queue.push_back(next);
                }
            }
        }
        None
    }

    /// The steps that the turn's solution rests on, by their places in the log.
    pub fn derivation(&self, turn: &Turn<'_>) -> BTreeSet<usize> {
        let kept: BTreeSet<Id> = turn.extracted().into_iter().map(|node| self.twins(&node)[0]).collect();
        let roots = turn.flow.roots.iter().copied();
        let (steps, seen, reached, pending) = Default::default();
        let mut search = Search { history: self, kept: &kept, steps, seen, reached, pending };
        search.run(roots);
        // An e-class that is needed in two forms may be refined for only one of them.
        for &term in &kept {
            let step = self.log.steps.partition_point(|step| step.added.end <= usize::from(term));
            let made_it = self.links.contains_key(&step) && self.log.steps[step].added.contains(&usize::from(term));
            if made_it && !search.reached.contains(&term) {
                search.take(step);
                search.run(self.operands(term).iter().copied());
            }
        }
        search.steps
    }
}

struct Search<'a> {
    history: &'a History<'a>,
    /// The oldest term of each e-node that was extracted.
    kept: &'a BTreeSet<Id>,
    steps: BTreeSet<usize>,
    /// The tasks so far, and those of the kept terms that a path has ended in.
    seen: Set<(Id, Option<Id>)>,
    reached: Set<Id>,
    /// A term, the one that it leads to if that is known, and how many of the log's steps the path may use.
    pending: Vec<(Id, Option<Id>, usize)>,
}

impl Search<'_> {
    fn run(&mut self, terms: impl Iterator<Item = Id>) {
        let (history, kept) = (self.history, self.kept);
        self.pending.extend(terms.map(|term| (term, None, usize::MAX)));
        while let Some((from, to, before)) = self.pending.pop() {
            if !self.seen.insert((from, to)) {
                continue;
            }
            if let Some(to) = to {
                self.follow(from, before, |term| term == to);
                continue;
            }
            let own: Vec<Id> = history.members(from).iter().copied().filter(|term| kept.contains(term)).collect();
            let oldest = |term| history.twins(history.graph.original(term))[0];
            let ends: Vec<Id> = match own[..] {
                [] => self.follow(from, before, |term| kept.contains(&oldest(term))).into_iter().collect(),
                _ => own.iter().filter_map(|&end| self.follow(from, before, |term| oldest(term) == end)).collect(),
            };
            for end in ends {
                self.reached.insert(oldest(end));
                self.pending.extend(history.operands(end).iter().map(|&operand| (operand, None, usize::MAX)));
            }
        }
    }

    /// Takes the shortest path to a term that `is_end`, and returns that term. A path that only arrives at an end's twin
    /// is a detour more often than not, so it is the second choice.
    fn follow(&mut self, from: Id, before: usize, is_end: impl Fn(Id) -> bool) -> Option<Id> {
        let (history, graph) = (self.history, self.history.graph);
        let oldest = |term| history.twins(graph.original(term))[0];
        let direct = history.path(from, before, false, |term| is_end(term) && [from, oldest(term)].contains(&term));
        let (end, came_by) = direct.or_else(|| history.path(from, before, true, is_end))?;
        let mut term = end;
        while let Some(&(earlier, step)) = came_by.get(&term) {
            match step {
                Some(step) => self.take(step),
                // Twins are equal because their operands are.
                None => self.pending.extend(history.operands(earlier).iter().map(|&operand| {
                    let other = history.operands(term).iter().find(|&&other| graph.find(other) == graph.find(operand));
                    (operand, Some(other.copied().unwrap_or(operand)), before)
                })),
            }
            term = earlier;
        }
        Some(end)
    }

    fn take(&mut self, step: usize) {
        if self.steps.insert(step) {
            self.pending.extend(self.history.links[&step].premises.iter().map(|&(from, to)| (from, Some(to), step)));
        }
    }
}
