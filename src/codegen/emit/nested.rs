//! Writes a structured function's blocks as nested ifs and loops, with no label and no jump.

use super::graph::{Exit, Graph, Line};
use super::operands::Texts;
use crate::codegen::isel::Context;
use crate::ir::{Block, Opcode};
use crate::support::arena::Arena;
use crate::support::diagnostic::{Error, Result};
use crate::target::semantics::Clause;

#[derive(Clone, Copy)]
enum Item {
    Line(Line),
    /// The texts that enter the first arm if the condition is true, and if it is false.
    If([Line; 2]),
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
    graph: &'a Graph,
    /// For each loop's header, the block after the loop.
    exits: Arena<Block, Option<Block>>,
    tasks: Vec<Task>,
    items: Vec<Item>,
    /// The function returns from an arm that other code follows, so its lanes break out of a loop around it all.
    breaks_to_return: bool,
}

/// The graph's nodes are the body's blocks, and the one that returns has all of its lines but the `return` text.
pub(super) fn write(context: &Context<'_>, graph: &Graph, out: &mut String) -> Result<()> {
    let (tasks, exits) = (vec![Task::Enter(Block::default(), Scope::default())], exits(context)?);
    let mut nester = Nester { context, graph, exits, tasks, items: Vec::new(), breaks_to_return: false };
    while let Some(task) = nester.tasks.pop() {
        nester.perform(task)?;
    }
    if nester.breaks_to_return {
        nester.items.insert(0, Item::Clause(Clause::Loop));
        nester.items.extend([Clause::Break, Clause::EndLoop].map(Item::Clause));
    }
    let texts = Texts(context.target);
    for item in nester.items {
        match item {
            Item::Line(line) | Item::If([line, _]) => out.push_str(graph.line(line)),
            Item::Clause(clause) => texts.plain(out, clause.name()),
        }
    }
    texts.plain(out, "return");
    Ok(())
}

fn tangled() -> Error {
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
                return Err(tangled());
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
            Task::Reach(to, _) if self.is_join(to) => return Err(tangled()),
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
        let (cfg, body, node) = (&self.context.cfg, &self.context.legal.body, &self.graph.nodes[block]);
        self.items.extend(node.lines.iter().copied().map(Item::Line));
        let mut joins: Vec<Block> = cfg.children[block].iter().copied().filter(|&child| self.is_join(child)).collect();
        joins.sort_unstable_by_key(|&join| std::cmp::Reverse(cfg.rank(join)));
        for join in joins {
            self.tasks.push(Task::Enter(join, scope));
            scope.follow = Some(join);
        }
        match node.exit {
            Exit::Jump(to) => self.tasks.push(Task::Reach(to, scope)),
            Exit::Branch([yes, no]) => {
                self.items.push(Item::If([yes.1, no.1]));
                let [first, second] = [yes.0, no.0].map(|to| Task::Reach(to, scope));
                self.tasks.extend([Task::Clause(Clause::EndIf), second, Task::Clause(Clause::Else), first]);
            }
            Exit::End if scope.follow.is_some() && body.inst(body.terminator(block)).opcode == Opcode::Ret => {
                self.breaks_to_return = true;
                self.clause(Clause::Break);
            }
            Exit::End => {}
            Exit::Indirect(_) => return Err(tangled()),
        }
        Ok(())
    }

    /// Leaves out an arm that is empty.
    fn clause(&mut self, clause: Clause) {
        match (clause, self.items.last_mut()) {
            (Clause::EndIf, Some(Item::If(_))) => _ = self.items.pop(),
            (Clause::EndIf, Some(last @ Item::Clause(Clause::Else))) => *last = Item::Clause(clause),
            (Clause::Else, Some(Item::If(texts))) => texts.swap(0, 1),
            _ => self.items.push(Item::Clause(clause)),
        }
    }
}
