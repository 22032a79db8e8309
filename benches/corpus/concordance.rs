//! Indexes generated text on two threads, and answers queries: maps, strings, formatting, and a panic that is caught.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::{panic, thread};

/// The lines that each word is on. The usual hasher is seeded at random, and would do other work in each run.
type Index = HashMap<String, BTreeSet<usize>, BuildHasherDefault<DefaultHasher>>;

fn text(lines: usize) -> Vec<String> {
    const SYLLABLES: [&str; 12] = ["an", "Bor", "ce", "dü", "el", "fi", "gra", "ho", "is", "Ku", "lø", "men"];
    let mut state = 1_u64;
    let mut below = move |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let mut word = move || {
        let letters: String = (0..=below(4)).map(|_| SYLLABLES[below(SYLLABLES.len())]).collect();
        if below(9) == 0 { format!("{letters} ({}),", below(500)) } else { letters }
    };
    (0..lines).map(|_| (0..12).map(|_| word()).collect::<Vec<_>>().join(" ")).collect()
}

fn index(lines: &[String], first: usize) -> Index {
    let mut index = Index::default();
    for (line, number) in lines.iter().zip(first..) {
        for word in line.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty()) {
            index.entry(word.to_lowercase()).or_default().insert(number);
        }
    }
    index
}

fn edit_distance(one: &str, other: &str) -> usize {
    let mut row: Vec<_> = (0..=other.chars().count()).collect();
    for (own, done) in one.chars().zip(1..) {
        let mut diagonal = std::mem::replace(&mut row[0], done);
        for (theirs, at) in other.chars().zip(1..) {
            let best = (diagonal + usize::from(own != theirs)).min(row[at] + 1).min(row[at - 1] + 1);
            diagonal = std::mem::replace(&mut row[at], best);
        }
    }
    row[row.len() - 1]
}

fn main() {
    let lines = text(20_000);
    let (front, back) = lines.split_at(lines.len() / 2);
    let halves = thread::scope(|scope| {
        let other = scope.spawn(|| index(back, front.len()));
        [index(front, 0), other.join().expect("indexing does not panic")]
    });
    let mut words = BTreeMap::<_, BTreeSet<_>>::new();
    halves.into_iter().flatten().for_each(|(word, lines)| words.entry(word).or_default().extend(lines));

    let mut ranking: Vec<_> = words.iter().map(|(word, lines)| (lines.len(), word)).collect();
    ranking.sort_unstable_by(|left, right| right.cmp(left));
    println!("{} words", words.len());
    for (count, word) in &ranking[..3] {
        println!("{word:>5} is on {:.2}% of the lines", 100.0 * *count as f64 / lines.len() as f64);
    }

    panic::set_hook(Box::new(|_| {}));
    for query in ["an gra", "borel dü", "menkuu is", "fi lohogra"] {
        let shared = panic::catch_unwind(|| {
            let sets = query.split(' ').map(|word| words[word].clone());
            sets.reduce(|left, right| &left & &right).map_or(0, |lines| lines.len())
        });
        let nearest = |word| words.keys().min_by_key(|known| edit_distance(word, known));
        match shared {
            Ok(count) => println!("{query:?} share {count} lines"),
            Err(_) => println!("{query:?} may mean {:?}", query.split(' ').filter_map(nearest).collect::<Vec<_>>()),
        }
    }
}
