//! How terms and e-classes are written in an explanation: by the input's names, and else as the rule language has them.

use crate::ir::{Body, Constant, Flags, Module, Value};
use crate::research::derivation::History;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::{Change, Graph};
use crate::rewrite::node::{Address, Id, Kind, Node, Terms, Ty};
use crate::rewrite::rules::{Binding, Match, Pattern, RuleId, RuleSet};
use crate::rewrite::worklist::{Rewrite, Snapshot};
use crate::support::arena::{Arena, Key, Map};

/// Deeper parts of a term are written as their e-classes.
const DEPTH: usize = 4;

pub(super) struct Notation<'a> {
    module: &'a Module,
    pub graph: &'a Graph,
    pub history: &'a History<'a>,
    values: Arena<Value, String>,
    /// The first value of the input that each term is.
    inputs: Map<Id, Value>,
}

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Names the rules that a rewrite took on the way, each once.
fn by_way_of(rules: &RuleSet, helpers: &[RuleId]) -> Option<String> {
    let names = helpers.iter().enumerate().filter(|&(index, helper)| !helpers[..index].contains(helper));
    (!helpers.is_empty()).then(|| format!("by way of {}", listed(names.map(|(_, &id)| rules.rules[id].name.clone()))))
}

pub(super) fn address(values: &Arena<Value, String>, address: Address) -> String {
    match address {
        Address::Symbol(value, _) | Address::Slot(value) => values[value].clone(),
        Address::Table(jump) => format!("table{}", jump.index()),
        Address::Arguments(area) => format!("{area:?} arguments").to_lowercase(),
    }
}

impl<'a> Notation<'a> {
    pub fn new(module: &'a Module, body: &Body, flow: &'a Dataflow, history: &'a History<'a>) -> Self {
        let listed = body.params.iter().chain(body.blocks.values().flat_map(|block| &block.insts));
        let inputs = listed.rev().filter_map(|&value| Some((flow.built(value)?, value))).collect();
        Self { module, graph: &flow.graph, history, values: module.labels(body).0, inputs }
    }

    pub fn value(&self, value: Value) -> &str {
        &self.values[value]
    }

    /// The value of the input that a step of the log starts from, unless a rule made that term.
    pub fn site(&self, index: usize) -> Option<Value> {
        self.inputs.get(&self.history.links[&index].matched[0]).copied()
    }

    pub fn snapshot(&self, snapshot: &Snapshot) -> String {
        match snapshot {
            &Snapshot::Named(value) => self.values[value].clone(),
            Snapshot::Node(node, operands) if operands.is_empty() => self.head(node),
            Snapshot::Node(node, operands) => {
                format!("{}({})", self.head(node), listed(operands.iter().map(|operand| self.snapshot(operand))))
            }
            Snapshot::Elided => "...".into(),
        }
    }

    /// A rewrite of the worklist engine, in the form of a rule.
    pub fn rewrite(&self, rules: &RuleSet, rewrite: &Rewrite) -> String {
        let change = format!("{} => {}", self.snapshot(&rewrite.before), self.snapshot(&rewrite.after));
        let site = rewrite.site.map(|value| format!("at {}", self.values[value]));
        let (name, gain) = rewrite.rule.map_or(("(folding)".into(), None), |(rule, gain)| {
            (format!("{}:", rules.rules[rule].name), Some(format!("saves {:.2}", gain as f64 / 100.0)))
        });
        let remark = listed(site.into_iter().chain(gain).chain(by_way_of(rules, &rewrite.helpers)));
        format!("{name} {change}{}{remark}", if remark.is_empty() { "" } else { "  ; " })
    }

    /// An e-node without its operands.
    pub fn head(&self, node: &Node) -> String {
        match node.kind {
            Kind::Op(op) => {
                let flags =
                    (node.flags - Flags::MADE).iter_names().map(|(name, _)| format!(".{}", name.to_lowercase()));
                format!("{}{}", op.name(), flags.collect::<String>())
            }
            Kind::Constant(_) => {
                let bits = Constant::Bits(node.as_constant().unwrap_or_default());
                self.module.constant_text(&Ty::scalar(node.ty.scalar).to_type(), &bits)
            }
            Kind::Poison => "poison".into(),
            Kind::Undef => "undef".into(),
            Kind::Known(_) => "known".into(),
            Kind::Instruction(like) => format!("like({})", self.values[like]),
            Kind::Leaf if node.ty == Ty::MEMORY => "memory".into(),
            Kind::Vector => "vector".into(),
            Kind::Leaf => node.anchor.map_or("void".into(), |value| self.values[value].clone()),
            Kind::Address(own) => address(&self.values, own),
        }
    }

    /// The name that a term has without being written out.
    fn name(&self, term: Id) -> Option<String> {
        let node = self.graph.original(term);
        if node.args.is_empty() {
            Some(self.head(node))
        } else {
            self.inputs.get(&term).map(|&value| self.values[value].clone())
        }
    }

    pub fn class(&self, class: Id) -> String {
        let named = self.history.members(class).iter().find_map(|&term| self.name(term));
        named.unwrap_or_else(|| format!("e{}", self.graph.find(class)))
    }

    fn term(&self, term: Id, depth: usize) -> String {
        self.name(term).unwrap_or_else(|| if depth == 0 { self.class(term) } else { self.written_out(term, depth) })
    }

    fn written_out(&self, term: Id, depth: usize) -> String {
        let head = self.head(self.graph.original(term));
        match self.history.operands(term) {
            [] => head,
            operands => format!("{head}({})", listed(operands.iter().map(|&operand| self.term(operand, depth - 1)))),
        }
    }

    /// A member of an e-class, with its operands' e-classes.
    pub fn node(&self, node: &Node) -> String {
        match node.args[..] {
            [] => self.head(node),
            _ => format!("{}({})", self.head(node), listed(node.args.iter().map(|&arg| self.class(arg)))),
        }
    }

    /// What a pattern matched.
    pub fn instance(&self, pattern: &Pattern, found: &Match) -> String {
        let bindings = pattern.bindings(self.graph, found);
        self.bound(&bindings, 0, &|index| self.class(bindings[index].class))
    }

    fn bound(&self, bindings: &[Binding<'_>], index: usize, leaf: &dyn Fn(usize) -> String) -> String {
        let Some(node) = bindings[index].node.filter(|_| bindings[index].term.op().is_some()) else {
            return leaf(index);
        };
        let operands = (0..bindings.len()).filter(|&operand| bindings[operand].parent == Some(index));
        format!("{}({})", self.head(node), listed(operands.map(|operand| self.bound(bindings, operand, leaf))))
    }

    /// A step of the log that changed the graph, in the form of a rule.
    pub fn step(&self, rules: &RuleSet, index: usize) -> String {
        let (step, link) = (&self.history.log.steps[index], &self.history.links[&index]);
        let arrow = if step.change == Change::Merged { "<=>" } else { "=>" };
        let remark = by_way_of(rules, &step.helpers).map(|helpers| format!("  ; {helpers}")).unwrap_or_default();
        let Some((rule, found)) = &step.rule else {
            return format!(
                "(folding) {} {arrow} {}{remark}",
                self.written_out(link.matched[0], DEPTH),
                self.term(link.result, DEPTH)
            );
        };
        let rule = &rules.rules[*rule];
        let before =
            self.bound(&rule.pattern.bindings(self.graph, found), 0, &|index| self.term(link.matched[index], DEPTH));
        let after = if rule.result.op().is_some() {
            self.written_out(link.result, DEPTH)
        } else {
            self.term(link.result, DEPTH)
        };
        format!("{}: {before} {arrow} {after}{remark}", rule.name)
    }
}
