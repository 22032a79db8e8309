//! Rules, the two engines that apply them (equality saturation and a worklist), and extraction.

pub(crate) mod analysis;
pub(crate) mod cost;
pub(crate) mod dataflow;
pub(crate) mod egraph;
pub(crate) mod extract;
pub(crate) mod node;
pub(crate) mod rules;
pub(crate) mod worklist;

/// What somebody who studies the rules asks of either engine.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Watch {
    pub keeps_log: bool,
    pub left_out: Option<rules::RuleId>,
}

/// What an engine did to one function.
pub(crate) enum Rewriting {
    Saturation(egraph::Saturation),
    Worklist(worklist::Report),
}
