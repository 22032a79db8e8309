//! What moves the stack pointer after the prologue, and what walks up the stack.

use super::builder::Builder;
use super::memory::Place;
use super::scalar::{Kind, Scalar};
use super::shape::Member;
use crate::ir::{Flags, Op};
use crate::support::diagnostic::Result;

/// The prologue has a probe for each page, so larger allocas are made by a loop.
pub(super) const MAX_PROBED_BYTES: u64 = 1 << 16;

/// The builtin that takes the signature off a return address.
const STRIP: &str = "strip_return_address";

impl<'a> Builder<'a> {
    fn conventional_align(&self) -> u64 {
        u64::from(self.target.convention.stack_align).max(1)
    }

    /// What the stack pointer moves by a multiple of.
    pub fn stack_align(&self) -> u64 {
        self.conventional_align().max(self.settings.outgoing_stack_align.unwrap_or(1))
    }

    /// The most alignment that a slot of the frame has by itself.
    pub fn frame_align(&self) -> u64 {
        let incoming = self.settings.incoming_stack_align.map_or(u64::MAX, |align| align.max(self.word_bytes()));
        self.conventional_align().min(incoming)
    }

    /// The alignment of the stack pointer at a call. Less than the convention's is passed on as it came.
    pub fn call_align(&self) -> u64 {
        let (incoming, outgoing) = (self.settings.incoming_stack_align, self.settings.outgoing_stack_align);
        incoming.filter(|_| incoming == outgoing).unwrap_or_else(|| self.stack_align())
    }

    /// Whether callees get a better aligned stack than the frame has.
    pub fn realigns_stack(&self) -> bool {
        self.call_align() > self.frame_align() && !self.settings.is_naked
    }

    pub fn stack_pointer(&self) -> Scalar<'_> {
        self.emit(Op::StackPointer, Flags::empty(), self.address(), &[])
    }

    pub fn set_stack_pointer(&self, address: Scalar) {
        self.draft().legal.needs_frame_pointer = true;
        self.perform(Op::SetStackPointer, Flags::empty(), &[address]);
    }

    /// Aligns the argument area, and gives the stack pointer to go back to.
    pub fn align_stack(&'a self, align: u64) -> Scalar<'a> {
        let before = self.stack_pointer();
        self.grow_stack(before & -i128::from(align));
        before
    }

    /// The new space takes over the argument area, which moves below it.
    pub fn allocate(&'a self, size: Scalar<'a>, align: u64) -> Scalar<'a> {
        let outgoing = self.outgoing_bytes();
        let address = (self.stack_pointer() + outgoing - size) & -i128::from(align.max(self.stack_align()));
        self.grow_stack(address - outgoing);
        address
    }

    fn grow_stack(&'a self, goal: Scalar<'a>) {
        match self.settings.probe_interval {
            Some(interval) => self.descend(goal, interval),
            None => self.set_stack_pointer(goal),
        }
    }

    /// Moves the stack pointer down to `goal`, and touches each page on the way.
    fn descend(&'a self, goal: Scalar<'a>, interval: u32) {
        let (header, [current]) = self.begin_loop([self.stack_pointer()]);
        let next = current - (current - goal).with(Op::UMin, interval);
        self.set_stack_pointer(next);
        Place::new(next, 1, true).load(Kind::Int(8));
        self.end_loop(header, next.test(Op::Ne, goal), &[next], [1.0, 3.0]);
    }

    /// `llvm.frameaddress`, by the chain of saved frame pointers.
    pub fn frame_address(&'a self, depth: u64) -> Scalar<'a> {
        self.draft().legal.needs_frame_pointer = true;
        let own = self.emit(Op::FrameAddress, Flags::empty(), self.address(), &[]);
        (0..depth).fold(own, |frame, _| self.read(self.address(), frame + self.target.assembler.frame_record, 0))
    }

    pub fn return_address(&'a self, depth: u64) -> Result<Scalar<'a>> {
        let frame = self.frame_address(depth);
        let address = match depth {
            0 => self.emit(Op::ReturnAddress, Flags::empty(), self.address(), &[]),
            _ => self.read(self.address(), frame + self.target.assembler.frame_record, self.word_bytes()),
        };
        if !self.has_builtin(STRIP) {
            return Ok(address);
        }
        Ok(self.builtin(STRIP, &[smallvec::smallvec![address]], &[Member::scalar(self.address())])?[0])
    }
}
