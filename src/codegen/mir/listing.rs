//! Lists the machine IR for people, after any stage.

use super::{Action, Arg, BasicBlock, Exit, Function, InstId, Location, Variant};
use crate::codegen::context::Context;
use crate::driver::Stage;
use crate::ir::{Block, Value};
use crate::rewrite::node::{Address, signed};
use crate::support::arena::{Arena, Key};

pub(crate) fn listing(context: &Context<'_>, code: &Function, stage: Stage) -> Vec<String> {
    let (values, labels) = context.module.labels(&context.legal.body);
    let lister = Lister { context, code, values, labels };
    let is_reached = code.reachable();
    let added = code.blocks.keys().skip(context.legal.body.blocks.len());
    let order: Vec<Block> = match stage >= Stage::Layout {
        true => code.layout.clone(),
        false => context.cfg.order.iter().copied().chain(added).filter(|&block| is_reached[block]).collect(),
    };
    let (mut lines, mut is_listed) = (Vec::new(), Arena::filled(false, code.insts.len()));
    for block in order {
        let data = &code.blocks[block];
        lines.push(format!("{}:  ; frequency {:.2}", lister.label(block), data.frequency));
        for &id in data.phis.iter().chain(&data.entry).chain(&data.floating).chain(&data.insts) {
            is_listed[id] = true;
            let edges = if id == data.terminator() { lister.edges(data) } else { String::new() };
            lines.push(lister.line(id, &edges));
        }
    }
    if stage < Stage::Schedule {
        let is_loose = |&id: &InstId| !is_listed[id] && !matches!(code.insts[id].action, Action::ResultOf(_));
        lines.push("in no basic block yet:".into());
        lines.extend(code.insts.keys().filter(is_loose).map(|id| lister.line(id, "")));
    }
    lines
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn name(id: InstId) -> String {
    format!("v{}", id.index())
}

struct Lister<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    values: Arena<Value, String>,
    labels: Arena<Block, String>,
}

impl Lister<'_> {
    fn label(&self, block: Block) -> String {
        if block.index() < self.labels.len() { self.labels[block].clone() } else { format!("b{}", block.index()) }
    }

    fn edges(&self, block: &BasicBlock) -> String {
        let edge = |(index, to)| match (block.exit, index) {
            (Exit::Invoke, 1) => format!("unwind {}", self.label(to)),
            _ => self.label(to),
        };
        let edges = listed(block.targets().enumerate().map(edge));
        if edges.is_empty() { edges } else { format!(" -> {edges}") }
    }

    fn glue(&self, id: InstId) -> String {
        let target = self.context.target;
        let writes = self.code.insts[id].described(target).map_or(0, |instruction| instruction.writes);
        listed(target.glue.iter().filter(|(glue, _)| writes >> glue.index() & 1 == 1).map(|(_, name)| name.clone()))
    }

    fn place(&self, place: Location) -> String {
        match place {
            Location::Register(register) => self.context.target.registers[register].name.clone(),
            Location::Spill(offset) => format!("spill{offset}"),
        }
    }

    fn value(&self, value: InstId, place: Option<Location>) -> String {
        place.map_or_else(|| name(value), |place| format!("{} in {}", name(value), self.place(place)))
    }

    fn operand(&self, arg: Arg, place: Option<Location>) -> Option<String> {
        let target = self.context.target;
        Some(match arg {
            Arg::Value(value) => self.value(value, place),
            Arg::Fixed(value, register) => self.value(value, Some(Location::Register(register))),
            Arg::Glue(producer, condition) => {
                let condition = condition.map(|condition| format!("{} in ", target.conditions[condition].0));
                format!("{}the {} of {}", condition.unwrap_or_default(), self.glue(producer), name(producer))
            }
            Arg::Number([low, high], width) => {
                signed(u128::from(high) << 64 | u128::from(low), width.into()).to_string()
            }
            Arg::Address(Address::Symbol(value, _) | Address::Slot(value)) => self.values[value].clone(),
            Arg::Pooled(index) => format!("vector{index}"),
            Arg::Address(Address::Table(jump)) => format!("table{}", jump.index()),
            Arg::Address(Address::Arguments(area)) => format!("{area:?} arguments").to_lowercase(),
            Arg::Frame(base, offset) => format!("{}{offset:+}", target.registers[base].name),
            Arg::Nested(..) => return None,
        })
    }

    fn line(&self, id: InstId, edges: &str) -> String {
        let (target, inst, is_producer) =
            (self.context.target, &self.code.insts[id], self.code.producers.contains(&id));
        let mut places = inst.places.iter().copied();
        let mut operand = |arg: &Arg| self.operand(*arg, arg.register().and_then(|_| places.next()));
        let mut operands: Vec<String> = inst.args.iter().filter_map(&mut operand).collect();
        let own = (inst.reg_class.is_some() || is_producer)
            .then(|| self.value(id, inst.reg_class.and_then(|_| places.next())));
        let second = inst.second.map(|second| self.value(second, places.next()));
        operands.extend(places.map(|place| self.place(place)));
        let extra = inst.extra_results.iter().map(|&(id, register)| self.value(id, Some(Location::Register(register))));
        let results = listed(own.into_iter().chain(second).chain(extra));
        let action = match inst.action {
            Action::Described(instruction) => target.instructions[instruction].name.clone(),
            Action::Move(text) | Action::Text(text, _) => target.text_name(text).into(),
            Action::Cfi(cfi) => format!("cfi {cfi:?}"),
            action => format!("{action:?}").to_lowercase(),
        };
        let variant = match inst.variant {
            Variant::Plain => String::new(),
            variant => format!(".{variant:?}").to_lowercase(),
        };
        let note = match self.glue(id) {
            written if written.is_empty() => written,
            written => format!("  ; {} {written}", if is_producer { "glued by" } else { "clobbers" }),
        };
        let equals = if results.is_empty() { "" } else { " = " };
        format!("  {results}{equals}{}{edges}{note}", format!("{action}{variant} {}", listed(operands)).trim_end())
    }
}
