//! Starts commands so that none of their processes outlives them, or a signal to the experiment.
//!
//! A process group would not do, since `timeout`, `setsid` and shells with job control leave it. So glair and each
//! command are subreapers: an orphan stays below its command while that runs, and then becomes a child of glair.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use libc::{c_int, pid_t};

use crate::support::diagnostic::{Error, Result};

const STOPPING_SIGNALS: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

/// A signal to a whole job may end a command this long before it reaches glair.
const SIGNAL_SKEW: Duration = Duration::from_millis(200);

/// The last of those signals that has come, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// The children that are no orphans: the running commands, and what glair has inherited from its shell.
static KNOWN: LazyLock<Mutex<BTreeSet<pid_t>>> = LazyLock::new(|| {
    extern "C" fn note(signal: c_int) {
        SIGNAL.store(signal, Ordering::SeqCst);
    }
    // SAFETY: these calls take only numbers and a handler, which does nothing but store to an atomic.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
        for signal in STOPPING_SIGNALS {
            let before = libc::signal(signal, note as extern "C" fn(c_int) as libc::sighandler_t);
            // That is how `nohup` works.
            if signal == libc::SIGHUP && before == libc::SIG_IGN {
                libc::signal(signal, before);
            }
        }
    }
    Mutex::new(children().collect())
});

fn known() -> MutexGuard<'static, BTreeSet<pid_t>> {
    KNOWN.lock().expect("nothing panics while it holds the lock")
}

fn children() -> impl Iterator<Item = pid_t> {
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // It reads `ID (NAME) STATE PARENT ...`, and the name may hold anything.
        let parent = String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse();
        (parent == Ok(std::process::id())).then_some(id)
    })
}

/// Fails once a signal has asked the experiment to stop. Whatever was being measured then is void.
pub(super) fn may_go_on() -> Result<()> {
    if SIGNAL.load(Ordering::SeqCst) == 0 { Ok(()) } else { Err(Error::new("a signal has stopped the experiment")) }
}

/// Ends this process as the signal would have, if one has come.
pub(crate) fn obey_signal() {
    let signal = SIGNAL.load(Ordering::SeqCst);
    if signal != 0 {
        // SAFETY: both calls take only numbers.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

/// A command that started meanwhile would hold the copy open for writing, and then that could not be run.
pub(super) fn copy_executable(original: &Path, copy: &Path) -> io::Result<()> {
    let _nothing_starts = known();
    std::fs::copy(original, copy).map(drop)
}

/// A running command. Dropping it ends the command and all that it has started.
pub(super) struct Child(pid_t);

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // SAFETY: the closure makes only system calls, which are allowed between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
                // For when glair is killed outright.
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                Ok(())
            })
        };
        let mut known = known();
        let id = command.spawn()?.id() as pid_t;
        known.insert(id);
        Ok(Self(id))
    }

    /// The status and the CPU seconds, once it has ended. The standard library gives only the former.
    pub fn try_wait(&mut self) -> io::Result<Option<(ExitStatus, f64)>> {
        may_go_on().map_err(io::Error::other)?;
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, and `wait4` writes only through the two pointers, which are valid.
        let (ended, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(self.0, &mut status, libc::WNOHANG, &mut usage), usage)
        };
        match ended {
            -1 => return Err(io::Error::last_os_error()),
            0 => return Ok(None),
            _ => {}
        }
        let status = ExitStatus::from_raw(status);
        // A shell reports its own child's signal as a status above 128.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        if signal.is_some_and(|signal| STOPPING_SIGNALS.contains(&signal)) {
            std::thread::sleep(SIGNAL_SKEW);
        }
        let microseconds = |time: libc::timeval| time.tv_sec as f64 * 1e6 + time.tv_usec as f64;
        Ok(Some((status, (microseconds(usage.ru_utime) + microseconds(usage.ru_stime)) / 1e6)))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut known = known();
        known.remove(&self.0);
        // The end of each generation makes orphans of the next.
        loop {
            let mut strays: Vec<_> = children().filter(|id| !known.contains(id)).collect();
            // SAFETY: this takes only numbers, and an id is not reused before its parent has waited for it.
            strays.retain(|&id| unsafe { libc::kill(id, libc::SIGKILL) } == 0);
            if strays.is_empty() {
                return;
            }
            for id in strays {
                // SAFETY: a null pointer asks for no status.
                unsafe { libc::waitpid(id, std::ptr::null_mut(), 0) };
            }
        }
    }
}
