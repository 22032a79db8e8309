//! The execution-mask stack: which lanes run, and where the others wait.

use crate::target::semantics::Clause;
use crate::verify::interpret::Stop;

/// One bit for each lane.
pub(super) type Mask = u64;

const MAX_DEPTH: usize = 1 << 20;

struct Construct {
    is_loop: bool,
    /// The lanes that go on after it.
    after: Mask,
    /// The lanes that wait for the second arm, or for the next time round.
    waiting: Mask,
    /// The lines of its first instruction and of its next clause.
    start: usize,
    next_clause: usize,
}

#[derive(Default)]
pub(super) struct Masks {
    pub active: Mask,
    open: Vec<Construct>,
}

impl Masks {
    /// Runs the clause at `line` and gives the next line. `chosen` has the lanes whose condition is true.
    pub fn apply(&mut self, clause: Clause, chosen: Mask, line: usize, partner: usize) -> Result<usize, Stop> {
        let active = self.active;
        match (clause, self.open.last_mut()) {
            (Clause::If | Clause::Loop, _) => {
                let is_loop = clause == Clause::Loop;
                self.active = if is_loop { active } else { chosen };
                let waiting = active & !self.active;
                self.open.push(Construct { is_loop, after: active, waiting, start: line + 1, next_clause: partner });
                if self.open.len() > MAX_DEPTH {
                    return Err(Stop::Undefined("the mask stack overflows".into()));
                }
            }
            (Clause::Break | Clause::Continue, _) => {
                let innermost = self.open.iter().rposition(|construct| construct.is_loop).ok_or_else(misplaced)?;
                self.open[innermost].waiting |= if clause == Clause::Continue { active } else { 0 };
                self.withdraw(active, innermost + 1);
            }
            (_, None) => return Err(misplaced()),
            (_, Some(top)) if top.next_clause != line => return Err(misplaced()),
            (Clause::Else, Some(top)) => (self.active, top.next_clause) = (std::mem::take(&mut top.waiting), partner),
            (Clause::EndLoop, Some(top)) if active | top.waiting != 0 => {
                self.active |= std::mem::take(&mut top.waiting);
                return Ok(top.start);
            }
            (Clause::EndIf | Clause::EndLoop, Some(top)) => {
                self.active = top.after;
                self.open.pop();
            }
        }
        Ok(line + 1)
    }

    /// Takes running lanes out of the constructs from this depth inwards.
    pub fn withdraw(&mut self, lanes: Mask, depth: usize) {
        self.active &= !lanes;
        self.open[depth..].iter_mut().for_each(|construct| construct.after &= !lanes);
    }

    /// Where to go on when no lane runs.
    pub fn next_clause(&self) -> Option<usize> {
        self.open.last().map(|construct| construct.next_clause)
    }
}

fn misplaced() -> Stop {
    Stop::Undefined("this clause is outside its construct".into())
}
