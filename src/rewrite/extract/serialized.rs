//! Extraction from an e-graph in egraph-serialize's JSON, as extraction-gym keeps them.

use egraph_serialize::{Class, ClassId, EGraph, NodeId};

use super::{Budget, Choice, Extraction, Method, Need, Problem, extract};
use crate::support::arena::{Key, OrderedMap};
use crate::support::diagnostic::{Error, Result, Source};

#[derive(serde::Serialize)]
struct Report<'a> {
    choices: OrderedMap<&'a ClassId, &'a NodeId>,
    cost: f64,
    bound: f64,
    optimal: bool,
}

/// Returns the JSON text of the choices, their cost, a proved lower bound, and whether the two meet.
pub(crate) fn extract_serialized(source: &Source, method: Method, budget: &Budget) -> Result<String> {
    let egraph: EGraph = serde_json::from_str(&source.text).map_err(|error| syntax_error(source, &error))?;
    let in_file = |message| Error::new(format!("{}: {message}", source.name));
    let problem = problem(&egraph).map_err(in_file)?;
    let classes = egraph.classes();
    let Extraction { solution, stats } = extract(&problem, method, budget).map_err(|infeasible| {
        in_file(format!(
            "a root needs class `{}`, which has no term without a cycle or a subsumed node",
            classes[infeasible.need.index()].id
        ))
    })?;
    let chosen = classes.values().zip(solution.choices.values());
    let choices = chosen
        .filter_map(|(class, &choice)| Some((&class.id, selectable(&egraph, class).nth(choice? as usize)?)))
        .collect();
    let report = Report { choices, cost: solution.cost, bound: stats.bound, optimal: stats.bound == solution.cost };
    Ok(serde_json::to_string_pretty(&report).expect("the keys of a report are strings") + "\n")
}

fn syntax_error(source: &Source, error: &serde_json::Error) -> Error {
    let line: usize = source.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = line + error.column().saturating_sub(1);
    let offset = (0..=offset).rev().find(|&offset| source.text.is_char_boundary(offset)).unwrap_or(0);
    let message = error.to_string();
    source.error(offset..offset, message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message))
}

fn selectable<'a>(egraph: &'a EGraph, class: &'a Class) -> impl Iterator<Item = &'a NodeId> {
    class.nodes.iter().filter(|&id| !egraph[id].subsumed)
}

/// A need for each e-class, and a candidate for each selectable e-node, in the order of [`EGraph::classes`].
fn problem(egraph: &EGraph) -> Result<Problem, String> {
    let classes = egraph.classes();
    let need = |class: &ClassId| classes.get_index_of(class).map(Need::new);
    let choice = |id: &NodeId| {
        let node = &egraph[id];
        let cost = node.cost.into_inner();
        if cost < 0.0 {
            return Err(format!("node `{id}` has the cost {cost}, and negative costs are not supported"));
        }
        let operands = node.children.iter().map(|child| {
            let operand = egraph.nodes.get(child).and_then(|child| need(&child.eclass));
            operand.ok_or_else(|| format!("node `{id}` has the child `{child}`, which is not a node"))
        });
        Ok(Choice { cost, operands: operands.collect::<Result<_, _>>()?, ..Choice::default() })
    };
    if egraph.root_eclasses.is_empty() {
        return Err("`root_eclasses` names no class, so there is nothing to extract".into());
    }
    if egraph.nodes.values().map(|node| node.cost.into_inner()).sum::<f64>().is_infinite() {
        return Err("the costs are too large to add up".into());
    }
    let roots =
        egraph.root_eclasses.iter().map(|root| need(root).ok_or(format!("the root class `{root}` has no node")));
    Ok(Problem {
        needs: classes
            .values()
            .map(|class| selectable(egraph, class).map(choice).collect())
            .collect::<Result<_, _>>()?,
        roots: roots.collect::<Result<_, _>>()?,
        accesses: 0,
    })
}
