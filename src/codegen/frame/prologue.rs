//! The code that sets a frame up and tears it down, with its rows of the unwind table.

use super::shape::{Frame, Save};
use super::texts::Texts;
use crate::codegen::mir::Cfi;

impl Frame<'_> {
    fn sets_pointer(&self, save: &Save) -> bool {
        self.context.has_frame_pointer && save.low == self.context.target.stack.frame_pointer
    }

    /// Moves the stack pointer between two depths. `tells` is whether the unwind table counts from it.
    fn adjust(&self, texts: &mut Texts<'_>, from: i64, to: i64, tells: bool) {
        if from != to {
            let pointer = self.context.target.stack.pointer;
            let word = i64::from(self.context.target.word().bits() / 8);
            let short = [(-word, "push_any"), (word, "pop_any")].into_iter().find(|it| it.0 == from - to);
            let target = self.context.target;
            match short.and_then(|it| target.text(it.1)).filter(|&it| !target.texts[it][0].0.parts.is_empty()) {
                Some(text) => texts.push(Some(text), &[], None),
                None => texts.add(pointer, pointer, from - to),
            }
            if tells {
                texts.cfi(Cfi::DefCfaOffset(to as i32));
            }
        }
    }

    /// Like [`Self::adjust`], but never further than the probe interval below `touched`, the lowest depth accessed.
    fn grow(&self, texts: &mut Texts<'_>, mut from: i64, to: i64, tells: bool, touched: &mut i64) {
        while let Some(interval) = self.context.legal.settings.probe_interval
            && to > *touched + i64::from(interval)
        {
            *touched += i64::from(interval);
            self.adjust(texts, std::mem::replace(&mut from, *touched), *touched, tells);
            self.probe(texts);
        }
        self.adjust(texts, from, to, tells);
    }

    /// Any store into the new space touches its page.
    fn probe(&self, texts: &mut Texts<'_>) {
        let stack = &self.context.target.stack;
        texts.spill(stack.frame_pointer, (stack.pointer, 0));
    }

    pub(super) fn prologue(&self, texts: &mut Texts<'_>) {
        let (target, pushes) = (self.context.target, self.pushes);
        let (stack, mut depth, mut tells) = (&target.stack, self.saving, true);
        if self.is_signed {
            texts.plain("sign_return_address");
        }
        let mut touched = self.entered - i64::from(stack.unprobed_bytes);
        self.grow(texts, self.entered, depth, tells, &mut touched);
        for save in &self.saves {
            if pushes {
                texts.stack("push", save.low, save.high);
                depth = save.depth;
                if tells {
                    texts.cfi(Cfi::DefCfaOffset(depth as i32));
                }
            } else {
                texts.spill(save.low, (stack.pointer, depth - save.depth));
            }
            touched = touched.max(save.depth);
            texts.cfi(Cfi::Offset(save.low, -save.depth as i32));
            if let Some(high) = save.high {
                texts.cfi(Cfi::Offset(high, target.callee_saved_bytes(high) as i32 - save.depth as i32));
            }
            if self.sets_pointer(save) {
                match depth - self.pointer {
                    0 => texts.copy(stack.pointer, stack.frame_pointer),
                    offset => texts.add(stack.frame_pointer, stack.pointer, offset),
                }
                texts.cfi(Cfi::DefCfa(stack.frame_pointer, self.pointer as i32));
                tells = false;
            }
        }
        self.grow(texts, depth, self.depth, tells, &mut touched);
        if self.context.legal.settings.probe_interval.is_some() && self.depth - touched > self.may_leave_unprobed {
            self.probe(texts);
        }
    }

    pub(super) fn epilogue(&self, texts: &mut Texts<'_>) {
        let (stack, pushes) = (&self.context.target.stack, self.pushes);
        let mut depth = self.saves.last().filter(|_| pushes).map_or(self.saving, |save| save.depth);
        let mut tells = !self.context.has_frame_pointer;
        if self.context.legal.needs_frame_pointer {
            texts.add(stack.pointer, stack.frame_pointer, self.pointer - depth);
        } else {
            self.adjust(texts, self.depth, depth, tells);
        }
        for (index, save) in self.saves.iter().enumerate().rev() {
            if pushes {
                texts.stack("pop", save.low, save.high);
                depth = index.checked_sub(1).map_or(self.saving, |above| self.saves[above].depth);
            } else {
                texts.reload((stack.pointer, depth - save.depth), save.low);
            }
            if pushes && tells || self.sets_pointer(save) {
                texts.cfi(Cfi::DefCfa(stack.pointer, depth as i32));
                tells = true;
            }
            for register in [save.low].into_iter().chain(save.high) {
                texts.cfi(Cfi::Restore(register));
            }
        }
        self.adjust(texts, depth, self.entered, tells);
        if self.is_signed {
            texts.plain("authenticate_return_address");
        }
    }

    pub fn epilogue_statements(&self) -> u32 {
        let (target, mut texts) = (self.context.target, Texts::new(self.context.target));
        self.epilogue(&mut texts);
        texts.insts.iter().filter_map(|inst| inst.template(target)).map(|text| text.statements).sum()
    }
}
