//! Runs the program so that its signals, its stops and its exit status stay its own.
//!
//! The launcher shares the program's process group. It passes on every signal that was sent to it
//! alone, and stops when the program does, so that a shell sees the job as it would without us.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use libc::{pid_t, siginfo_t};

use super::signal_set::{SignalSet, set_ignored, stopped_by, suffer};
use super::witness::Witness;

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Runs before Rust's start-up code changes how SIGPIPE is handled.
#[ctor::ctor(unsafe)]
fn remember_sigpipe() {
    PIPE_WAS_IGNORED.store(set_ignored(libc::SIGPIPE, true), Relaxed);
}

/// While this lives, all signals wait for [`Signals::run`].
pub struct Signals {
    witness: Witness,
    child_was_ignored: bool,
    file_size_was_ignored: bool,
    /// Last, so that the witness's end is among what it discards.
    held: Held,
}

struct Held {
    mask_before: SignalSet,
}

impl Drop for Held {
    fn drop(&mut self) {
        // What ended the program must not also stop its report.
        while SignalSet::all().take(Duration::ZERO).is_some() {}
        self.mask_before.apply(libc::SIG_SETMASK);
    }
}

impl Signals {
    pub fn hold() -> io::Result<Self> {
        let mask_before = SignalSet::all().apply(libc::SIG_BLOCK);
        Ok(Self {
            held: Held { mask_before },
            // With SIGCHLD ignored there would be no status to wait for; SIGXFSZ would kill us for a
            // profile that is over the size limit.
            child_was_ignored: set_ignored(libc::SIGCHLD, false),
            file_size_was_ignored: set_ignored(libc::SIGXFSZ, true),
            witness: Witness::start()?,
        })
    }

    /// Returns the program's pid, how it ended, and how long it ran. `spawned` gets the pid, and what
    /// it returns is dropped when the program has ended. `signalled` hears of each signal that came.
    pub fn run<T>(
        mut self,
        command: &mut Command,
        spawned: impl FnOnce(u32) -> T,
        mut signalled: impl FnMut(libc::c_int),
    ) -> io::Result<(u32, ExitStatus, Duration)> {
        let mask = self.held.mask_before;
        let ignored = [
            (libc::SIGPIPE, PIPE_WAS_IGNORED.load(Relaxed)),
            (libc::SIGCHLD, self.child_was_ignored),
            (libc::SIGXFSZ, self.file_size_was_ignored),
        ];
        let restore = move || {
            for (signal, ignored) in ignored {
                set_ignored(signal, ignored);
            }
            mask.apply(libc::SIG_SETMASK);
            Ok(())
        };
        let began = Instant::now();
        // SAFETY: `restore` makes only async-signal-safe calls.
        let mut child = unsafe { command.pre_exec(restore) }.spawn()?;
        let _watching = spawned(child.id());
        let pid = child.id() as pid_t;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok((child.id(), status, began.elapsed()));
            }
            // What is pending comes first: it may be the SIGCONT that ends the stop.
            let stop = stopped_by(pid);
            let patience = Duration::from_secs(stop.is_none().into());
            match (SignalSet::all().take(patience), stop) {
                (Some(signal), _) => {
                    self.pass_on(&signal, pid);
                    signalled(signal.si_signo);
                }
                (None, Some(stop)) => {
                    self.witness.wake_us_with(pid);
                    suffer(stop);
                    // In an orphaned group only SIGSTOP stops, and this loop would spin.
                    std::thread::sleep(Duration::from_millis(5));
                }
                (None, None) => {}
            }
        }
    }

    fn pass_on(&mut self, details: &siginfo_t, child: pid_t) {
        let signal = details.si_signo;
        // SAFETY: a signal that a process sent has a sender, and one that was queued has a value.
        let (sender, value) = unsafe {
            (
                (details.si_code <= 0).then(|| details.si_pid()),
                (details.si_code == libc::SI_QUEUE).then(|| details.si_value()),
            )
        };
        let is_our_own = match sender {
            Some(sender) => sender == self.witness.pid || sender as u32 == std::process::id(),
            None => signal == libc::SIGCHLD,
        };
        if is_our_own {
            return;
        }
        // A stop that we passed on late may have come after the group's SIGCONT.
        let reached_it =
            self.witness.saw(signal) && !(signal == libc::SIGCONT && stopped_by(child).is_some());
        // SAFETY: the child is not reaped yet, so the pid is still its own.
        unsafe {
            match value {
                _ if reached_it => 0,
                Some(value) => libc::sigqueue(child, signal, value),
                None => libc::kill(child, signal),
            }
        };
    }
}

/// Ends as the program did: by the same signal, or with the same code.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // SAFETY: it takes no pointer. A core of ours would overwrite the program's.
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
    suffer(signal);
    ExitCode::from(128 + signal as u8)
}
