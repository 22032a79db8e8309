//! Runs lines on a real machine, or under QEMU. Each starts from a record of registers, flags and memory.

use std::fmt::Write;
use std::fs;
use std::process::Command;

/// The record lies here: six integer registers, the flags, the address to go to, four vectors, and memory. Afterwards that
/// address has become whether the line has jumped.
pub(super) const RECORD: u64 = 0x1000_0000;
pub(super) const FLAGS: usize = 48;
pub(super) const ENTRY: usize = 56;
pub(super) const VECTORS: usize = 64;
pub(super) const MEMORY: usize = 192;
pub(super) const RECORD_BYTES: usize = 320;
/// Each line has a stub of its own, with the label that it may jump to halfway down.
const STUBS: u64 = 0x1010_0000;
const STUB_BYTES: u64 = 128;

pub(super) struct Machine {
    pub target: &'static str,
    architecture: &'static str,
    pub integers: [&'static str; 6],
    pub vectors: &'static [&'static str],
    /// Each with its bit.
    pub flags: &'static [(&'static str, u32)],
    header: &'static str,
    /// For an integer register and for a vector, with `R` for it and `N` for its offset.
    loads: [&'static str; 2],
    stores: [&'static str; 2],
    /// What comes before those, and what follows the loads and the stores.
    begin: &'static str,
    enter: &'static str,
    leave: &'static str,
    /// It notes the number `N`, and goes to `done`.
    note: &'static str,
}

pub(super) const X86_64: Machine = Machine {
    target: "x86-64",
    architecture: "x86_64",
    integers: ["rax", "rcx", "rdx", "rsi", "rdi", "r8"],
    vectors: &["xmm0", "xmm1", "xmm2", "xmm3"],
    flags: &[("cf", 0), ("pf", 2), ("zf", 6), ("sf", 7), ("of", 11)],
    header: "",
    loads: ["movq N(%r11), %R", "vmovups N(%r11), %R"],
    stores: ["movq %R, N(%r11)", "vmovups %R, N(%r11)"],
    begin: "leaq record(%rip), %r11",
    enter: "pushq 48(%r11); popfq; jmpq *56(%r11)",
    leave: "pushfq; popq 48(%r11); movq %r10, 56(%r11); vzeroupper; retq",
    note: "movl $N, %r10d; jmp done",
};

pub(super) const AARCH64: Machine = Machine {
    target: "aarch64",
    architecture: "aarch64",
    integers: ["x0", "x1", "x2", "x3", "x4", "x5"],
    vectors: &["v0", "v1", "v2", "v3"],
    flags: &[("vf", 28), ("cf", 29), ("zf", 30), ("nf", 31)],
    header: "",
    loads: ["ldr R, [x9, #N]"; 2],
    stores: ["str R, [x9, #N]"; 2],
    begin: "adrp x9, record",
    enter: "ldp x10, x11, [x9, #48]; msr nzcv, x10; br x11",
    leave: "mrs x11, nzcv; stp x11, x10, [x9, #48]; ret",
    note: "mov x10, #N; b done",
};

pub(super) const RISCV64: Machine = Machine {
    target: "riscv64",
    architecture: "riscv64",
    integers: ["a0", "a1", "a2", "a3", "a4", "a5"],
    vectors: &[],
    flags: &[],
    header: ".option norelax; .option arch, +zba, +zbb",
    loads: ["ld R, N(t1)"; 2],
    stores: ["sd R, N(t1)"; 2],
    begin: "lla t1, record",
    enter: "ld t2, 56(t1); jr t2",
    leave: "sd t2, 56(t1); ret",
    note: "li t2, N; j done",
};

/// Where the line with this index is, and its label.
pub(super) fn stub(index: usize) -> [u64; 2] {
    let start = STUBS + index as u64 * STUB_BYTES;
    [start, start + STUB_BYTES / 2]
}

impl Machine {
    fn accesses(&self, [integer, vector]: [&str; 2]) -> String {
        let access =
            |text: &str, name: &str, offset: usize| text.replace('N', &offset.to_string()).replace('R', name) + "\n";
        let integers = self.integers.iter().enumerate().map(|(at, name)| access(integer, name, 8 * at));
        let whole = |name: &str| name.replace("xmm", "ymm").replace('v', "q");
        integers
            .chain(self.vectors.iter().enumerate().map(|(at, name)| access(vector, &whole(name), VECTORS + 32 * at)))
            .collect()
    }

    /// A line may name the symbols `cell`, which is within the record's memory, and `taken`.
    pub fn run(&self, lines: &[String], records: &[u8]) -> Vec<u8> {
        let Self { header, begin, enter, leave, .. } = self;
        let mut text = format!(
            "{header}\n.section .record,\"aw\"\n.globl record\nrecord: .zero {}\ncell: .zero 96\n",
            MEMORY + 32
        );
        text += ".section .stubs,\"ax\"\n";
        for (index, line) in lines.iter().enumerate() {
            let ([start, label], [stays, jumps]) =
                (stub(index).map(|it| it - STUBS), ["0", "1"].map(|it| self.note.replace('N', it)));
            let line = line.replace("taken", &format!("taken{index}"));
            writeln!(text, ".org {start}\n{line}\n{stays}\n.org {label}\ntaken{index}: {jumps}").unwrap();
        }
        let (loads, stores) = (self.accesses(self.loads), self.accesses(self.stores));
        writeln!(
            text,
            ".globl start\nstart: {begin}\n{loads}{enter}\ndone: {stores}{leave}\n.section .note.GNU-stack,\"\""
        )
        .unwrap();
        let driver = format!(
            "#include <stdio.h>\nextern char record[]; void start(void); void (*volatile run)(void) = start;
             int main(void) {{ while (fread(record, {RECORD_BYTES}, 1, stdin)) run(), fwrite(record, {RECORD_BYTES}, 1, stdout), fflush(0); }}"
        );
        let folder = tempfile::tempdir().unwrap();
        for (name, contents) in [("lines.s", text.as_bytes()), ("driver.c", driver.as_bytes()), ("records", records)] {
            fs::write(folder.path().join(name), contents).unwrap();
        }
        let emulator = if self.architecture == std::env::consts::ARCH {
            String::new()
        } else {
            format!("qemu-{}", self.architecture)
        };
        let script = format!(
            "{}-linux-gnu-gcc -static -Wl,--section-start=.record={RECORD:#x},--section-start=.stubs={STUBS:#x} driver.c lines.s &&
             timeout 120 {emulator} ./a.out <records",
            self.architecture
        );
        let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
        let last =
            records.get(output.stdout.len() + ENTRY..).and_then(|rest| Some(u64::from_le_bytes(*rest.first_chunk()?)));
        let last = last.map(|entry| &lines[((entry - STUBS) / STUB_BYTES) as usize]);
        assert!(
            output.status.success(),
            "{}, at or after {last:?}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }
}
