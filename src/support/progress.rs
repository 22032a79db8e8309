//! Shows on standard error how far a long check has got, and what it is working on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::files;

/// How often a terminal's bar is drawn, and how often a log gets a line in its place.
const REDRAW: Duration = Duration::from_millis(250);
const REPORT: Duration = Duration::from_secs(5);

#[derive(Default)]
struct State {
    done: usize,
    running: Vec<String>,
}

/// It shows nothing of work that ends soon, and clears up when it is dropped.
pub(crate) struct Progress {
    state: Arc<Mutex<State>>,
    /// The reporter ends when the sender goes.
    reporter: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let (state, (alive, ended)) = (Arc::<Mutex<State>>::default(), mpsc::channel());
        let shared = state.clone();
        let reporter = std::thread::spawn(move || {
            let style = ProgressStyle::with_template("{bar:30} {wide_msg}").expect("the template is well formed");
            let bar = ProgressBar::new(total as u64).with_style(style);
            while ended.recv_timeout(if bar.is_hidden() { REPORT } else { REDRAW }) == Err(RecvTimeoutError::Timeout) {
                let (done, running) = {
                    let state = lock(&shared);
                    (state.done, state.running.join(", "))
                };
                let line = format!("checked {done} of {total}, now at {running}");
                if bar.is_hidden() {
                    files::tell(format_args!("{line}"));
                } else {
                    bar.set_position(done as u64);
                    bar.set_message(line);
                }
            }
            bar.finish_and_clear();
        });
        Self { state, reporter: Some((alive, reporter)) }
    }

    /// Does one of the steps. Several may run at once.
    pub fn step<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        lock(&self.state).running.push(name.into());
        let result = work();
        let mut state = lock(&self.state);
        state.running.retain(|other| other != name);
        state.done += 1;
        result
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((alive, reporter)) = self.reporter.take() {
            drop(alive);
            let _ = reporter.join();
        }
    }
}
