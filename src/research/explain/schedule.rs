//! Lists scheduled code, before it has registers, with the glue that each instruction writes and reads.

use super::notation::{address, listed};
use crate::codegen::isel::{Action, Arg, Context, InstId};
use crate::codegen::schedule::Code;
use crate::rewrite::node::signed;
use crate::support::arena::Key;

pub(super) fn schedule(context: &Context<'_>, code: &Code) -> Vec<String> {
    let (target, (values, blocks)) = (context.target, context.module.labels(&context.legal.body));
    let name = |id: InstId| format!("v{}", id.index());
    let glue = |id: InstId| {
        let writes = code.insts[id].described(target).map_or(0, |instruction| instruction.writes);
        listed(target.glue.iter().filter(|(glue, _)| writes >> glue.index() & 1 == 1).map(|(_, name)| name.clone()))
    };
    let operand = |arg: &Arg| match *arg {
        Arg::Value(value) => Some(name(value)),
        Arg::Fixed(value, register) => Some(format!("{} in {}", name(value), target.registers[register].name)),
        Arg::Glue(producer, condition) => {
            let condition = condition.map(|condition| format!("{} in ", target.conditions[condition].0));
            Some(format!("{}the {} of {}", condition.unwrap_or_default(), glue(producer), name(producer)))
        }
        Arg::Number([low, high], width) => {
            Some(signed(u128::from(high) << 64 | u128::from(low), width.into()).to_string())
        }
        Arg::Address(own) => Some(address(&values, own)),
        Arg::Nested(..) => None,
    };
    let line = |&id: &InstId| {
        let inst = &code.insts[id];
        let own = (inst.bank.is_some() || code.producers.contains(&id)).then(|| name(id));
        let extra = inst
            .extra_results
            .iter()
            .map(|&(id, register)| format!("{} in {}", name(id), target.registers[register].name));
        let results = listed(own.into_iter().chain(extra));
        let action = match inst.action {
            Action::Described(instruction) => target.instructions[instruction].name.clone(),
            action => format!("{action:?}").to_lowercase(),
        };
        let note = match glue(id) {
            written if written.is_empty() => written,
            written => format!("  ; {} {written}", if code.producers.contains(&id) { "glued by" } else { "clobbers" }),
        };
        let (equals, operands) =
            (if results.is_empty() { "" } else { " = " }, listed(inst.args.iter().filter_map(operand)));
        format!("  {results}{equals}{}{note}", format!("{action} {operands}").trim_end())
    };
    let mut lines = Vec::new();
    for &block in &context.cfg.order {
        lines.push(format!("{}:  ; frequency {:.2}", blocks[block], context.frequency(block)));
        lines.extend(code.phis[block].iter().chain(&code.blocks[block]).map(line));
    }
    lines
}
