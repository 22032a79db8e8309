//! The functions of C's library that small programs use.

use std::cmp::Ordering;
use std::io::Write;

use super::datum::sign_extend;
use super::machine::Machine;
use super::memory::{Byte, Kind};
use super::operations::over_choices;
use super::{Datum, Outcome, Stop, float, undefined, unsupported};
use crate::ir::{Attributes, Type};

/// What a shell reports for a process that `SIGABRT` has ended.
const ABORTED: u8 = 134;

impl Machine<'_> {
    pub(super) fn abort<T>(&mut self) -> Outcome<T> {
        self.has_aborted = true;
        Err(Stop::Exit(ABORTED))
    }

    /// Runs a function that the module only declares.
    pub(super) fn library(&mut self, name: &str, args: &[(&Type, Datum)], ty: &Type) -> Outcome {
        let unknown = || unsupported(format!("this call of @{name}, which the module only declares"));
        if let (&Type::Float(kind), [_, ..]) = (ty, args) {
            let base = name.strip_suffix(if kind.bits() == 32 {
                "f"
            } else if kind.bits() > 64 {
                "l"
            } else {
                ""
            });
            let values: Vec<_> = args.iter().map(|arg| arg.1.clone()).collect();
            return match (base, args) {
                (Some("ldexp"), [(own, value), (Type::Int(32), exponent)]) if *own == ty => {
                    float::scale(value, kind, exponent.require("the exponent")? as i32)
                }
                (Some(base), _) if args.iter().all(|arg| arg.0 == ty) => {
                    over_choices(&values, |values| float::function(base, kind, values)?.map_or_else(unknown, Ok))
                }
                _ => unknown(),
            };
        }
        if !matches!(ty, Type::Void | Type::Int(_) | Type::Ptr(_)) {
            return unknown();
        }
        let result = if name.ends_with("printf") {
            self.formatted(name, args)?
        } else {
            let words =
                args.iter().map(|arg| arg.1.require(&format!("an argument of @{name}")).map(|bits| bits as u64));
            self.plain(name, &words.collect::<Outcome<Vec<_>>>()?, args)?
        };
        // After a `longjmp`, the result is that of another call.
        let ty = self.frames.last().map_or(ty, |frame| frame.body.ty(frame.current()));
        result.map_or_else(unknown, |result| Ok(Datum::wrapped(self.width(ty), &result.into())))
    }

    fn plain(&mut self, name: &str, words: &[u64], args: &[(&Type, Datum)]) -> Outcome<Option<i128>> {
        let done = |(): ()| 0;
        Ok(Some(match (name, words) {
            ("exit", &[status]) => return Err(Stop::Exit(status as u8)),
            ("abort" | "__assert_fail", _) => return self.abort(),
            ("abs" | "labs" | "llabs", &[value]) => sign_extend(value.into(), self.width(args[0].0).max(1)).abs(),
            ("putchar", &[byte]) => self.print(None, &[byte as u8]).map(|()| (byte as u8).into())?,
            ("putc" | "fputc", &[byte, stream]) => {
                self.print(Some(stream), &[byte as u8]).map(|()| (byte as u8).into())?
            }
            ("puts", &[text]) => {
                let line = [self.string(text, u64::MAX)?, vec![b'\n']].concat();
                self.print(None, &line).map(|()| line.len() as i128)?
            }
            ("fputs", &[text, stream]) => {
                self.string(text, u64::MAX).and_then(|text| self.print(Some(stream), &text)).map(done)?
            }
            ("fwrite", &[from, size, count, stream]) => {
                let bytes = (0..size.saturating_mul(count))
                    .map(|at| self.byte(from.wrapping_add(at)))
                    .collect::<Outcome<Vec<_>>>()?;
                self.print(Some(stream), &bytes).map(|()| count.into())?
            }
            ("fflush", [_]) => 0,
            ("malloc", &[size]) => self.allocate_on_heap(size, 16, Byte::UNDEF),
            ("calloc", &[count, size]) => self.allocate_on_heap(count.saturating_mul(size), 16, 0.into()),
            ("aligned_alloc", &[align @ ..=0xFFFF_FFFF, size]) => self.allocate_on_heap(size, align, Byte::UNDEF),
            ("free", &[old]) => self.heap_size(old).map(|_| self.memory.release(old)).map(done)?,
            ("realloc", &[old, size]) => self.reallocate(old, size)?,
            ("memcpy" | "memmove" | "memset", &[to, source, _]) => {
                let source = if name == "memset" { source & 0xFF } else { source };
                self.block_operation(name, &args[0].1, &Datum::Bits(source.into()), &args[2].1).map(|()| to.into())?
            }
            ("qsort", &[base, count, size, _]) => self.sort(base, count, size, &args[3].1).map(done)?,
            ("setjmp" | "_setjmp" | "__sigsetjmp", &[buffer, ..]) => {
                let frame = self.frame();
                let place = (frame.serial, frame.block, frame.index);
                self.jump_buffers.insert(buffer, place);
                0
            }
            ("longjmp" | "_longjmp" | "siglongjmp", &[buffer, value]) => {
                self.long_jump(buffer).map(|()| value.max(1).into())?
            }
            _ => return self.string_function(name, words),
        }))
    }

    fn string_function(&mut self, name: &str, words: &[u64]) -> Outcome<Option<i128>> {
        let found = |start: u64, at: Option<usize>| at.map_or(0, |at| i128::from(start) + at as i128);
        Ok(Some(match (name, words) {
            ("strlen", &[text]) => self.string(text, u64::MAX)?.len() as i128,
            ("strcmp", &[a, b]) => self.compare(a, b, u64::MAX, true)?,
            ("strncmp" | "memcmp" | "bcmp", &[a, b, limit]) => self.compare(a, b, limit, name == "strncmp")?,
            ("strcpy" | "stpcpy" | "strcat", &[to, from]) => {
                let start = to + if name == "strcat" { self.string(to, u64::MAX)?.len() as u64 } else { 0 };
                let text = self.string(from, u64::MAX)?;
                self.write_string(start, &text)?;
                found(to, Some(if name == "stpcpy" { text.len() } else { 0 }))
            }
            ("strncpy", &[to, from, size]) => {
                let mut text = self.string(from, size)?.into_iter();
                self.memory.write(to, size)?.fill_with(|| text.next().unwrap_or(0).into());
                to.into()
            }
            ("strchr" | "strrchr", &[start, wanted]) => {
                let text = [self.string(start, u64::MAX)?, vec![0]].concat();
                let is_wanted = |&byte: &u8| byte == wanted as u8;
                found(
                    start,
                    if name == "strchr" { text.iter().position(is_wanted) } else { text.iter().rposition(is_wanted) },
                )
            }
            ("memchr", &[start, wanted, size]) => {
                let mut at = 0;
                while at < size && self.byte(start.wrapping_add(at))? != wanted as u8 {
                    at += 1;
                }
                found(start, (at < size).then_some(at as usize))
            }
            ("atoi" | "atol", &[text]) => self.parse_integer(text, 0, 10)?,
            ("strtol" | "strtoll", &[text, end, radix @ 2..=10]) => self.parse_integer(text, end, radix as u32)?,
            _ => return Ok(None),
        }))
    }

    /// `strtol`, for the bases that have no prefix.
    fn parse_integer(&mut self, start: u64, end: u64, radix: u32) -> Outcome<i128> {
        let whole = self.string(start, u64::MAX)?;
        let text = whole.trim_ascii_start();
        let sign = usize::from(matches!(text, [b'+' | b'-', ..]));
        let digits: Vec<_> = text[sign..].iter().map_while(|&byte| char::from(byte).to_digit(radix)).collect();
        if end != 0 {
            let length = if digits.is_empty() { 0 } else { whole.len() - text.len() + sign + digits.len() };
            self.store(end, &Type::PTR, &Datum::Bits(u128::from(start) + length as u128))?;
        }
        let size = digits.iter().fold(0, |size, &digit| (size * i128::from(radix) + i128::from(digit)).min(1 << 64));
        let frame = self.frame();
        let ty = frame.body.ty(frame.current());
        let limit = 1i128 << (self.width(ty).clamp(1, 64) - 1);
        Ok((if text.starts_with(b"-") { -size } else { size }).clamp(-limit, limit - 1))
    }

    /// `printf` and its kin.
    fn formatted(&mut self, name: &str, args: &[(&Type, Datum)]) -> Outcome<Option<i128>> {
        let (base, takes_list) = name.strip_prefix('v').map_or((name, false), |base| (base, true));
        let fixed = match base {
            "printf" => 1,
            "fprintf" | "sprintf" => 2,
            "snprintf" => 3,
            _ => return Ok(None),
        };
        let Some((named, rest)) = args.split_at_checked(fixed + usize::from(takes_list)) else { return Ok(None) };
        let words = named.iter().map(|arg| Ok(arg.1.require("an argument")? as u64)).collect::<Outcome<Vec<_>>>()?;
        let area = self.lay_out_varargs(rest, &vec![Attributes::default(); rest.len()])?;
        let cursor = if takes_list { self.passed_cursor(words[fixed])? } else { area };
        let text = self.format(words[fixed - 1], cursor)?;
        self.memory.release(area);
        match (base, &words[..]) {
            ("printf", _) => self.print(None, &text)?,
            ("fprintf", _) => self.print(Some(words[0]), &text)?,
            ("sprintf", _) => self.write_string(words[0], &text)?,
            (_, [_, 0, ..]) => {}
            _ => self.write_string(words[0], &text[..text.len().min(words[1] as usize - 1)])?,
        }
        Ok(Some(text.len() as i128))
    }

    fn print(&mut self, stream: Option<u64>, bytes: &[u8]) -> Outcome<()> {
        let address = |name| self.addresses[self.find(name)?].as_ref().map(|address| address.low_bits() as u64);
        let written = match stream {
            Some(_) if stream == address("stderr") => {
                self.output.flush().and_then(|()| std::io::stderr().write_all(bytes))
            }
            Some(_) if stream != address("stdout") => return unsupported("a stream other than `stdout` and `stderr`"),
            _ => self.output.write_all(bytes),
        };
        written.or_else(|error| unsupported(format!("a program whose output fails: {error}")))
    }

    fn byte(&mut self, address: u64) -> Outcome<u8> {
        let byte = self.memory.read(address, 1)?[0];
        if byte.is_defined() {
            Ok(byte.bits)
        } else {
            undefined("a library function reads a byte that is undef or poison")
        }
    }

    /// The bytes before the first zero, but no more than `limit`.
    pub(super) fn string(&mut self, start: u64, limit: u64) -> Outcome<Vec<u8>> {
        (0..limit).map(|at| self.byte(start.wrapping_add(at))).take_while(|byte| *byte != Ok(0)).collect()
    }

    pub(super) fn write_string(&mut self, start: u64, text: &[u8]) -> Outcome<()> {
        let mut text = text.iter().copied();
        self.memory.write(start, text.len() as u64 + 1).map(|bytes| bytes.fill_with(|| text.next().unwrap_or(0).into()))
    }

    fn compare(&mut self, a: u64, b: u64, limit: u64, stops_at_zero: bool) -> Outcome<i128> {
        for at in 0..limit {
            let (a, b) = (self.byte(a.wrapping_add(at))?, self.byte(b.wrapping_add(at))?);
            if a != b || a == 0 && stops_at_zero {
                return Ok(i128::from(a) - i128::from(b));
            }
        }
        Ok(0)
    }

    /// Null if there is no room.
    fn allocate_on_heap(&mut self, size: u64, align: u64, content: Byte) -> i128 {
        let address = self.memory.allocate(size, align, Kind::Heap).unwrap_or(0);
        self.memory.object(address).into_iter().for_each(|object| object.bytes.fill(content));
        address.into()
    }

    fn heap_size(&mut self, start: u64) -> Outcome<u64> {
        match self.memory.object(start) {
            Some(object) if object.kind == Kind::Heap => Ok(object.bytes.len() as u64),
            _ if start == 0 => Ok(0),
            _ => undefined("what is freed is no live object from the heap"),
        }
    }

    fn reallocate(&mut self, old: u64, size: u64) -> Outcome<i128> {
        let (kept, new) = (self.heap_size(old)?.min(size), self.allocate_on_heap(size, 16, Byte::UNDEF));
        if new != 0 {
            self.memory.copy(new as u64, old, kept)?;
            self.memory.release(old);
        }
        Ok(new)
    }

    /// A merge sort of its own, since the standard library's may panic if the program's order is not total.
    fn sort(&mut self, base: u64, count: u64, size: u64, compare: &Datum) -> Outcome<()> {
        let bytes = self.memory.read(base, count.saturating_mul(size))?.to_vec();
        let mut order: Vec<u64> = (0..if size == 0 { 0 } else { count }).map(|index| index * size).collect();
        let mut run = 1;
        while run < order.len() {
            let mut merged = Vec::with_capacity(order.len());
            for pair in order.chunks(2 * run) {
                let (mut left, mut right) = pair.split_at(run.min(pair.len()));
                while let ([a, ..], [b, ..]) = (left, right) {
                    let args = [a, b].map(|offset| Datum::Bits((base + offset).into()));
                    let verdict = (self.call_pointer(compare, &args)?.require("the comparison")? as i32).cmp(&0);
                    merged.extend(if verdict == Ordering::Greater {
                        right.split_off_first()
                    } else {
                        left.split_off_first()
                    });
                }
                merged.extend(left.iter().chain(right));
            }
            (order, run) = (merged, 2 * run);
        }
        let sorted: Vec<_> =
            order.iter().flat_map(|&offset| &bytes[offset as usize..][..size as usize]).copied().collect();
        self.memory.write(base, sorted.len() as u64).map(|target| target.copy_from_slice(&sorted))
    }

    /// Makes the call of `setjmp` the running instruction again, so that it gets this call's result.
    fn long_jump(&mut self, buffer: u64) -> Outcome<()> {
        let place = self.jump_buffers.get(&buffer).copied();
        let Some((serial, block, index)) =
            place.filter(|place| self.frames.iter().any(|frame| frame.serial == place.0))
        else {
            return undefined("a `longjmp` to a function that is not running");
        };
        while self.frame().serial != serial {
            self.leave();
        }
        let frame = self.frame();
        (frame.block, frame.index) = (block, index);
        Ok(())
    }
}
