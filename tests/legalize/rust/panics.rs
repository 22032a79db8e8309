//! Panics that are caught, on this thread and on another, with the drops that they run.

use std::hint::black_box;
use std::{panic, thread};

struct Note(&'static str);

impl Drop for Note {
    fn drop(&mut self) {
        println!("dropped {}, panicking: {}", self.0, thread::panicking());
    }
}

#[inline(never)]
fn element(list: &[u32], index: usize) -> u32 {
    let _note = Note("inner");
    list[index]
}

fn main() {
    panic::set_hook(Box::new(|_| println!("hook")));
    let list: Vec<u32> = (1..=black_box(4)).collect();
    for index in [2, 9] {
        let outcome = panic::catch_unwind(|| {
            let _note = Note("outer");
            element(&list, black_box(index))
        });
        match outcome {
            Ok(found) => println!("found {found}"),
            Err(payload) => println!("caught {:?}", payload.downcast_ref::<String>()),
        }
    }
    let sum = thread::spawn(move || list.iter().sum::<u32>());
    println!("joined {:?}", sum.join().ok());
    let failure = thread::spawn(|| {
        let _note = Note("on a thread");
        panic::panic_any(black_box(7u8))
    });
    println!("joined {:?}", failure.join().map_err(|payload| payload.downcast::<u8>().ok()).err());
}
