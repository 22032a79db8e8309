//! Lets extraction pay once for an instruction that serves several needs: a value in two forms, a result and the flags
//! that it sets, and twins such as a quotient and a remainder.

use smallvec::SmallVec;

use super::Pin;
use super::candidates::{Builder, Candidate, NeedInfo, Subject};
use crate::rewrite::extract::{Choice, Need};
use crate::support::arena::OrderedMap;
use crate::target::{ConditionId, InstructionId};

/// The share of its cost that is left of a test which the scheduler drops unless something comes between.
const DROPPED_TEST: f64 = 0.2;
/// How many needs that only hand on their operand are followed to the instruction that sets the flags.
const LONGEST_DETOUR: u32 = 3;

impl Builder<'_> {
    /// Where an e-class is needed both plain and in a form that promises more, one register can serve both.
    pub fn share_between_forms(&mut self) {
        let target = self.context.target;
        for special in self.found.needs.keys() {
            let NeedInfo { subject: Subject::Class((class, form)), home, scope, .. } = self.found.needs[special] else {
                continue;
            };
            let wanted = (class, self.plain_form(class));
            let plain = self.found.by_class.get(&(wanted, scope));
            let Some(&plain) = plain.filter(|&&plain| plain != special && target.satisfies(form, wanted.1)) else {
                continue;
            };
            // In another block the same tile has another cost, unless a load ties it to its place.
            let has_same_home = self.found.needs[plain].home == home;
            if matches!(self.found.needs[plain].candidates.first(), Some(Candidate::Leaf(_))) {
                continue;
            }
            self.take_candidates(plain, |candidate| match candidate {
                Candidate::Tile(id, _, pin) => {
                    target.instructions[*id].result == Some(form) && (has_same_home || matches!(pin, Pin::At(_)))
                }
                _ => false,
            });
            self.add_same(plain, special);
        }
    }

    fn take_candidates(&mut self, need: Need, is_taken: impl Fn(&Candidate) -> bool) -> Vec<(Choice, Candidate)> {
        let (choices, candidates) = (&mut self.found.problem.needs[need], &mut self.found.needs[need].candidates);
        let mut taken = candidates.iter().map(&is_taken);
        let choices: Vec<Choice> = choices.extract_if(.., |_| taken.next() == Some(true)).collect();
        choices.into_iter().zip(candidates.extract_if(.., |candidate| is_taken(candidate))).collect()
    }

    /// A test against zero costs next to nothing after an instruction that `sets` its condition.
    pub fn share_flags(&mut self) {
        let target = self.context.target;
        for need in self.found.needs.keys() {
            for index in 0..self.found.needs[need].candidates.len() {
                let Candidate::Tile(id, tile, pin) = self.found.needs[need].candidates[index] else { continue };
                let instruction = &target.instructions[id];
                let (Some(_), Some(condition)) = (instruction.tests, instruction.gives) else { continue };
                let choice = self.found.problem.needs[need][index].clone();
                let &[tested] = &choice.operands[..] else { continue };
                if let Some(setter) = self.setter(tested, need, condition, LONGEST_DETOUR) {
                    let choice =
                        Choice { cost: choice.cost * DROPPED_TEST, operands: smallvec::smallvec![setter], ..choice };
                    self.add_choice(need, choice, Candidate::Tile(id, tile, pin));
                }
            }
        }
    }

    /// A need for just those ways to meet `need` that set a condition in the basic block of `test`.
    fn setter(&mut self, need: Need, test: Need, condition: ConditionId, depth: u32) -> Option<Need> {
        let (target, NeedInfo { subject, scope, home, readers, .. }) = (self.context.target, &self.found.needs[need]);
        let (subject, scope, home, readers) = (*subject, *scope, *home, *readers);
        // An increment runs where its first user does.
        let is_near = home == self.found.needs[test].home || matches!(subject, Subject::Increment(_));
        let sets = |it: &Candidate| matches!(it, Candidate::Tile(id, ..) if is_near && target.instructions[*id].sets.contains(&condition));
        let candidates = self.found.needs[need].candidates.iter().zip(&self.found.problem.needs[need]);
        let handed = candidates.filter(|it| depth > 0 && matches!(it.0, Candidate::Same)).map(|it| it.1.operands[0]);
        let handed: SmallVec<[Need; 2]> = handed.collect();
        let mut ways: SmallVec<[Need; 2]> =
            handed.into_iter().filter_map(|inner| self.setter(inner, test, condition, depth - 1)).collect();
        if self.found.needs[need].candidates.iter().all(sets) && !self.found.needs[need].candidates.is_empty() {
            return Some(need);
        }
        let own = self.take_candidates(need, sets);
        if !own.is_empty() {
            let setter = self.add_need(subject, scope, home, readers);
            own.into_iter().for_each(|(choice, candidate)| self.add_choice(setter, choice, candidate));
            self.add_same(need, setter);
            // The test may be all that reads an induction variable, and then only this need gives its next value.
            if let Some(&(_, phi)) = self.variables.get(&need) {
                self.found.increments.entry(phi).or_default().push(setter);
            }
            ways.push(setter);
        }
        match ways[..] {
            [] | [_] => ways.first().copied(),
            _ => {
                let any = self.add_need(subject, scope, home, readers);
                ways.into_iter().for_each(|way| self.add_same(any, way));
                Some(any)
            }
        }
    }

    /// Instructions with the same text and operands, of which one gives glue or a fixed register, become one.
    pub fn share_twins(&mut self) {
        let target = self.context.target;
        let is_special = |id: InstructionId| target.fixes_result(&target.instructions[id]);
        let mut groups = OrderedMap::<_, SmallVec<[(Need, usize); 2]>>::default();
        for wants_special in [true, false] {
            for (need, info) in self.found.needs.iter() {
                for (index, candidate) in info.candidates.iter().enumerate() {
                    let Candidate::Tile(id, tile, Pin::After(_)) = candidate else { continue };
                    let Some(text) = target.instructions[*id].twins.filter(|_| is_special(*id) == wants_special) else {
                        continue;
                    };
                    let key = (info.home, text, self.tiler.tiles.fields(tile), &target.instructions[*id].fixed);
                    match groups.get_mut(&key) {
                        Some(group) => group.push((need, index)),
                        None if wants_special => drop(groups.insert(key, smallvec::smallvec![(need, index)])),
                        None => {}
                    }
                }
            }
        }
        let shared = groups.into_values().filter(|group| group.iter().any(|member| member.0 != group[0].0));
        for group in shared.collect::<Vec<_>>() {
            let costs = group.iter().map(|&(need, index)| self.found.problem.needs[need][index].cost);
            let (cost, &NeedInfo { scope, home, readers, .. }) =
                (costs.fold(f64::MAX, f64::min), &self.found.needs[group[0].0]);
            let twins = self.add_need(Subject::Part(None, "an instruction with several results"), scope, home, readers);
            self.add_choice(twins, Choice { cost, ..Choice::default() }, Candidate::Note("once"));
            for (need, index) in group {
                let choice = &mut self.found.problem.needs[need][index];
                choice.cost -= cost;
                choice.operands.push(twins);
            }
        }
    }
}
