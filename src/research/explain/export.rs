//! Writes a saturated e-graph for other tools: Graphviz's DOT, and the JSON of egraph-serialize.
//!
//! In both, a refinement is one more member of the e-class that it refines, with the finer e-class as its operand.

use std::fmt::Write;

use egraph_serialize::{ClassData, Cost, EGraph};

use super::notation::Notation;
use crate::driver::observer::Turn;
use crate::opt::cost_under;
use crate::rewrite::node::{Id, Kind, Terms};
use crate::support::arena::Set;

const REFINEMENT: &str = "=>";

struct Member {
    label: String,
    operands: Vec<Id>,
    cost: f64,
    is_extracted: bool,
}

pub(super) struct Export {
    /// Each with its name, its type and its members.
    classes: Vec<(Id, String, String, Vec<Member>)>,
    roots: Vec<Id>,
}

impl Export {
    pub fn new(turn: &Turn<'_>, notation: &Notation<'_>) -> Self {
        let graph = notation.graph;
        let extracted: Set<_> = turn.extracted().into_iter().map(|node| node.canonical(graph)).collect();
        let members = |class: Id| {
            let nodes = graph.nodes(class).iter().map(|node| Member {
                label: notation.head(node),
                operands: node.args.iter().map(|&arg| graph.find(arg)).collect(),
                cost: if let Kind::Op(op) = node.kind { cost_under(op, None) } else { 0.0 },
                is_extracted: extracted.contains(&node.canonical(graph)),
            });

            let refinement =
                |finer| Member { label: REFINEMENT.into(), operands: vec![finer], cost: 0.0, is_extracted: false };
            nodes.chain(graph.finer(class).into_iter().map(refinement)).collect()
        };
        let class = |class| (class, notation.class(class), graph.facts(class).ty.to_type().to_string(), members(class));
        let mut roots = turn.flow.roots.iter().map(|&root| graph.find(root)).collect::<Vec<_>>();
        roots.sort_unstable();
        roots.dedup();
        Self { classes: graph.classes().map(class).collect(), roots }
    }

    pub fn json(&self) -> String {
        let mut egraph = EGraph::default();
        for (class, _, ty, members) in &self.classes {
            for (index, member) in members.iter().enumerate() {
                let node = egraph_serialize::Node {
                    op: member.label.clone(),
                    children: member.operands.iter().map(|operand| format!("e{operand}.0").into()).collect(),
                    eclass: format!("e{class}").into(),
                    cost: Cost::new(member.cost).expect("a cost is a number"),
                    subsumed: false,
                };
                egraph.add_node(format!("e{class}.{index}"), node);
            }
            egraph
                .class_data
                .insert(format!("e{class}").into(), ClassData { typ: Some(ty.clone()), extra: Default::default() });
        }
        egraph.root_eclasses = self.roots.iter().map(|root| format!("e{root}").into()).collect();
        serde_json::to_string_pretty(&egraph).expect("the keys of an e-graph are strings") + "\n"
    }

    /// What was extracted is filled, and the roots' boxes are bold.
    pub fn dot(&self) -> String {
        let (mut text, mut edges) = (String::from("digraph {\n  compound=true\n  node [shape=box]\n"), String::new());
        for (class, name, ty, members) in &self.classes {
            let style = if self.roots.binary_search(class).is_ok() { "bold" } else { "dashed" };
            let _ = writeln!(
                text,
                "  subgraph cluster_{class} {{\n    label={} style={style}",
                quoted(&format!("{ty} {name}"))
            );
            for (index, member) in members.iter().enumerate() {
                let style = if member.is_extracted { "filled" } else { "solid" };
                let _ = writeln!(text, "    n{class}_{index} [label={} style={style}]", quoted(&member.label));
                for (position, operand) in member.operands.iter().enumerate() {
                    // Graphviz cannot clip an edge at the box that it starts in.
                    let head = if operand == class { String::new() } else { format!(" lhead=cluster_{operand}") };
                    let _ = writeln!(edges, "  n{class}_{index} -> n{operand}_0 [taillabel={position}{head}]");
                }
            }
            text += "  }\n";
        }
        text + &edges + "}\n"
    }
}

/// In a label, Graphviz reads backslashes and HTML's entities.
fn quoted(label: &str) -> String {
    format!("\"{}\"", label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
