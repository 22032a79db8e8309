//! Lists the candidates that extraction had for each value that it computes.

use super::notation::{Notation, listed};
use crate::driver::observer::Turn;
use crate::rewrite::extract::Need;
use crate::rewrite::node::Kind;

pub(super) fn candidates(turn: &Turn<'_>, notation: &Notation<'_>) -> Option<Vec<String>> {
    let (view, _) = turn.selection?;
    let subject = |need: Need| match view.subject(need) {
        (Some(class), "") => notation.class(class),
        (Some(class), form) => format!("{} in {form}", notation.class(class)),
        (None, effect) => effect.into(),
    };
    let mut lines = Vec::new();
    for (need, selected) in turn.selected() {
        let choices = &view.problem().needs[need];
        if choices.len() == 1 && choices[0].operands.is_empty() && view.name(need, 0).is_none() {
            continue;
        }
        lines.push(subject(need));
        let mut order: Vec<usize> = (0..choices.len()).collect();
        order.sort_by(|&a, &b| choices[a].cost.total_cmp(&choices[b].cost));
        for index in order {
            let (choice, covered) = (&choices[index], view.covered(need, index));
            let operands = listed(choice.operands.iter().map(|&operand| subject(operand)));
            let what = match (view.name(need, index), &covered[..]) {
                (Some(name), _) => {
                    let heads = covered.iter().filter(|node| node.kind != Kind::Leaf).map(|node| notation.head(node));
                    let clause = |word, list: String| if list.is_empty() { list } else { format!("; {word} {list}") };
                    format!("{name}{}{}", clause("covers", listed(heads)), clause("needs", operands))
                }
                (None, [node]) => notation.node(node),
                (None, _) => format!("as {operands}"),
            };
            lines.push(format!("  {} {:6.2}  {what}", if index == selected { '*' } else { ' ' }, choice.cost));
        }
    }
    Some(lines)
}
