//! Lays a structured function's basic blocks out as nested ifs and loops, with no label and no jump.

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, BasicBlock, Exit, Function, Inst, InstId, Pin, Variant};
use crate::ir::Block;
use crate::support::arena::Arena;
use crate::support::diagnostic::{Error, Result};
use crate::target::semantics::Clause;

#[derive(Clone, Copy)]
enum Item {
    Inst(InstId),
    /// A branch, and whether the first arm is for when its condition is false.
    If(InstId, bool),
    Clause(Clause),
}

/// What lanes reach from some place in the text without a jump.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// By running off the end of the arm or the loop.
    follow: Option<Block>,
    /// The header of the innermost loop.
    header: Option<Block>,
}

enum Task {
    /// Writes whatever takes lanes to the block.
    Reach(Block, Scope),
    /// Writes the block, and the loop that it is the header of.
    Enter(Block, Scope),
    Write(Block, Scope),
    Clause(Clause),
}

struct Nester<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    /// For each loop's header, the block after the loop.
    exits: Arena<Block, Option<Block>>,
    tasks: Vec<Task>,
    items: Vec<Item>,
    /// The function returns from an arm that other code follows, so its lanes break out of a loop around it all.
    breaks_to_return: bool,
}

/// Leaves one basic block. Lanes return together, at its end.
pub(super) fn flatten(context: &Context<'_>, code: &mut Function) -> Result<()> {
    let (tasks, exits) = (vec![Task::Enter(Block::default(), Scope::default())], exits(context)?);
    let mut nester = Nester { context, code, exits, tasks, items: Vec::new(), breaks_to_return: false };
    while let Some(task) = nester.tasks.pop() {
        nester.perform(task)?;
    }
    if nester.breaks_to_return {
        nester.items.insert(0, Item::Clause(Clause::Loop));
        nester.items.extend([Clause::Break, Clause::EndLoop].map(Item::Clause));
    }
    let mut insts = Vec::new();
    for item in nester.items {
        insts.extend(match item {
            Item::Inst(id) | Item::If(id, false) => Some(id),
            Item::If(id, true) => {
                code.insts[id].variant = Variant::Inverse;
                Some(id)
            }
            Item::Clause(clause) => context.target.text(clause.name()).map(|text| code.insts.push(named(text))),
        });
    }
    for &id in &insts {
        if code.insts[id].action == Action::Return {
            code.insts[id].variant = Variant::Silent;
        }
    }
    insts.extend(context.target.text("return").map(|text| code.insts.push(named(text))));
    let block =
        BasicBlock { insts, exit: Exit::Leave, frequency: 1.0, has_frame: (false, true), ..BasicBlock::default() };
    (code.blocks, code.layout) = (Arena::filled(block, 1), vec![Block::default()]);
    Ok(())
}

fn named(text: crate::target::TextId) -> Inst {
    Inst::new(Action::Text(text, 0), Pin::Constant)
}

fn unnested() -> Error {
    Error::new("an operation that the target lacks needs control flow that does not nest")
}

fn exits(context: &Context<'_>) -> Result<Arena<Block, Option<Block>>> {
    let (cfg, loops) = (&context.cfg, &context.loops);
    let mut exits = Arena::filled(None, loops.innermost.len());
    for &from in &cfg.order {
        let Some(header) = loops.innermost[from] else { continue };
        for &to in cfg.successors[from].iter().filter(|&&to| !loops.contains(header, to)) {
            if exits[header].replace(to).is_some()
                || loops.outer[header].is_some_and(|outer| !loops.contains(outer, to))
            {
                return Err(unnested());
            }
        }
    }
    Ok(exits)
}

impl Nester<'_> {
    /// Whether more than one edge leads to a block, apart from those of its own loop.
    fn is_join(&self, block: Block) -> bool {
        let cfg = &self.context.cfg;
        cfg.predecessors[block].iter().filter(|&&from| !cfg.dominates(block, from)).nth(1).is_some()
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        match task {
            Task::Reach(to, scope) if scope.follow == Some(to) => {}
            Task::Reach(to, scope) if scope.header == Some(to) => self.clause(Clause::Continue),
            Task::Reach(to, scope) if scope.header.is_some_and(|header| self.exits[header] == Some(to)) => {
                self.clause(Clause::Break);
            }
            Task::Reach(to, _) if self.is_join(to) => return Err(unnested()),
            Task::Reach(block, scope) | Task::Enter(block, scope) if self.context.loops.is_header(block) => {
                self.clause(Clause::Loop);
                self.tasks.extend(self.exits[block].map(|exit| Task::Enter(exit, scope)));
                let inside = Scope { follow: Some(block), header: Some(block) };
                self.tasks.extend([Task::Clause(Clause::EndLoop), Task::Write(block, inside)]);
            }
            Task::Reach(block, scope) | Task::Enter(block, scope) | Task::Write(block, scope) => {
                self.block(block, scope)?
            }
            Task::Clause(clause) => self.clause(clause),
        }
        Ok(())
    }

    fn block(&mut self, block: Block, mut scope: Scope) -> Result<()> {
        let (cfg, data) = (&self.context.cfg, &self.code.blocks[block]);
        self.items.extend(data.body().iter().copied().map(Item::Inst));
        let mut joins: Vec<Block> = cfg.children[block].iter().copied().filter(|&child| self.is_join(child)).collect();
        joins.sort_unstable_by_key(|&join| std::cmp::Reverse(cfg.rank(join)));
        for join in joins {
            self.tasks.push(Task::Enter(join, scope));
            scope.follow = Some(join);
        }
        match (data.exit, &data.successors[..]) {
            (Exit::Jump, [edge]) => self.tasks.push(Task::Reach(edge.to, scope)),
            (Exit::Branch, [yes, no]) => {
                self.items.push(Item::If(data.terminator(), false));
                let [first, second] = [yes.to, no.to].map(|to| Task::Reach(to, scope));
                self.tasks.extend([Task::Clause(Clause::EndIf), second, Task::Clause(Clause::Else), first]);
            }
            (Exit::Leave, _) => {
                self.items.push(Item::Inst(data.terminator()));
                if scope.follow.is_some() && self.code.terminator(block).action == Action::Return {
                    self.breaks_to_return = true;
                    self.clause(Clause::Break);
                }
            }
            (Exit::Unreachable, _) => {}
            _ => return Err(unnested()),
        }
        Ok(())
    }

    /// Leaves out an arm that is empty.
    fn clause(&mut self, clause: Clause) {
        match (clause, self.items.last_mut()) {
            (Clause::EndIf, Some(Item::If(..))) => _ = self.items.pop(),
            (Clause::EndIf, Some(last @ Item::Clause(Clause::Else))) => *last = Item::Clause(clause),
            (Clause::Else, Some(Item::If(_, is_inverse))) => *is_inverse ^= true,
            _ => self.items.push(Item::Clause(clause)),
        }
    }
}
