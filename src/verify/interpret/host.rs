//! The interpreter's memory and C library, lent to a simulated machine.

use std::io::Write;

use super::machine::Machine;
use super::memory::{Byte, Kind};
use super::{Datum, Outcome, unsupported};
use crate::Source;
use crate::ir::{DataLayout, Module, Type};

/// These would have to run or unwind the program's own code.
const REENTRANT: [&str; 7] = ["qsort", "setjmp", "_setjmp", "__sigsetjmp", "longjmp", "_longjmp", "siglongjmp"];

pub(crate) struct Host<'a>(Machine<'a>);

impl<'a> Host<'a> {
    /// What stands for the library. Its triple is no known one, so a `va_list` is a plain pointer.
    pub fn library(layout: &DataLayout) -> Module {
        let text = "target triple = \"simulated\"\n@stdout = external global ptr\n@stderr = external global ptr\n";
        let mut library = Module::parse(&Source::new("library", text)).expect("the library is well formed");
        library.layout = layout.clone();
        library
    }

    /// Hosts of one library give equal addresses to equal series of allocations.
    pub fn new(library: &'a Module, output: &'a mut dyn Write) -> Outcome<Self> {
        Machine::new(library, output).map(Self)
    }

    /// The address of one of the library's variables.
    pub fn variable(&self, name: &str) -> Option<u64> {
        self.0.addresses[self.0.find(name)?].as_ref().map(|address| address.low_bits() as u64)
    }

    /// Its bytes are zero.
    pub fn allocate(&mut self, size: u64, align: u64) -> Outcome<u64> {
        let address = self.0.memory.allocate(size, align, Kind::Variable)?;
        self.0.memory.write(address, size)?.fill(Byte::default());
        Ok(address)
    }

    /// A little-endian number of up to 16 bytes.
    pub fn read(&mut self, address: u64, size: u32) -> Outcome<u128> {
        Ok(self.0.memory.read(address, size.into())?.iter().rfold(0, |bits, byte| bits << 8 | u128::from(byte.bits)))
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Outcome<()> {
        let target = self.0.memory.write(address, bytes.len() as u64)?;
        target.iter_mut().zip(bytes).for_each(|(target, &byte)| *target = byte.into());
        Ok(())
    }

    pub fn call(&mut self, name: &str, args: &[(&Type, Datum)], result: &Type) -> Outcome<u128> {
        if REENTRANT.contains(&name) {
            return unsupported(format!("a call of @{name}"));
        }
        Ok(self.0.library(name, args, result)?.low_bits())
    }

    pub fn has_aborted(&self) -> bool {
        self.0.has_aborted
    }
}
