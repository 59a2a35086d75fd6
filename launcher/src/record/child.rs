//! Runs the program so that its signals and its exit status stay its own.
//!
//! The launcher shares the program's process group. A signal sent to the group, as by Ctrl-C,
//! reaches the program by itself; one sent to the launcher alone must be passed on. The two look
//! the same to the launcher, so it keeps a witness: an idle process in the group, which gets only
//! the first kind.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use libc::{c_int, sigset_t};

const PASSED_ON: [c_int; 8] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGXCPU,
];

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Runs before Rust's start-up code changes how SIGPIPE is handled.
#[ctor::ctor(unsafe)]
fn remember_sigpipe() {
    PIPE_WAS_IGNORED.store(set_ignored(libc::SIGPIPE, true), Relaxed);
}

/// While this lives, the signals of [`PASSED_ON`] wait for [`Signals::run`].
pub struct Signals {
    mask_before: sigset_t,
    child_was_ignored: bool,
    file_size_was_ignored: bool,
    witness: (libc::pid_t, UnixStream),
}

impl Signals {
    pub fn hold() -> io::Result<Self> {
        let mask_before = change_mask(libc::SIG_BLOCK, &awaited());
        // With SIGCHLD ignored there would be no status to wait for; SIGXFSZ would kill us for a
        // profile that is over the size limit.
        let child_was_ignored = set_ignored(libc::SIGCHLD, false);
        let file_size_was_ignored = set_ignored(libc::SIGXFSZ, true);
        Ok(Self {
            mask_before,
            child_was_ignored,
            file_size_was_ignored,
            witness: start_witness()?,
        })
    }

    /// Returns the program's pid, how it ended, and how long it ran. `spawned` gets the pid, and what
    /// it returns is dropped when the program has ended.
    pub fn run<T>(
        mut self,
        command: &mut Command,
        spawned: impl FnOnce(u32) -> T,
    ) -> io::Result<(u32, ExitStatus, Duration)> {
        let mask = self.mask_before;
        let ignored = [
            (libc::SIGPIPE, PIPE_WAS_IGNORED.load(Relaxed)),
            (libc::SIGCHLD, self.child_was_ignored),
            (libc::SIGXFSZ, self.file_size_was_ignored),
        ];
        let restore = move || {
            for (signal, ignored) in ignored {
                set_ignored(signal, ignored);
            }
            change_mask(libc::SIG_SETMASK, &mask);
            Ok(())
        };
        let began = Instant::now();
        // SAFETY: `restore` makes only async-signal-safe calls.
        let mut child = unsafe { command.pre_exec(restore) }.spawn()?;
        let _watching = spawned(child.id());
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok((child.id(), status, began.elapsed()));
            }
            if let Some(signal) =
                take_signal(&awaited(), 1000).filter(|&signal| signal != libc::SIGCHLD)
                && !self.witness_saw(signal)
            {
                // SAFETY: the child is not reaped yet, so the pid is still its own.
                unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            }
        }
    }

    fn witness_saw(&mut self, signal: c_int) -> bool {
        let (witness, mut answer) = (&mut self.witness.1, [0]);
        witness
            .write_all(&[signal as u8])
            .and_then(|()| witness.read_exact(&mut answer))
            .is_ok()
            && answer == [1]
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        // SAFETY: the witness is our child and is not reaped yet.
        unsafe {
            libc::kill(self.witness.0, libc::SIGKILL);
            libc::waitpid(self.witness.0, std::ptr::null_mut(), 0);
        }
        // What ended the program must not also stop its report.
        while take_signal(&awaited(), 0).is_some() {}
        change_mask(libc::SIG_SETMASK, &self.mask_before);
    }
}

fn start_witness() -> io::Result<(libc::pid_t, UnixStream)> {
    let (ours, mut theirs) = UnixStream::pair()?;
    // SAFETY: the child makes only async-signal-safe calls, and never returns.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            drop(ours);
            // SAFETY: the name is a C string. It keeps `pkill gpuprof` from looking like Ctrl-C.
            unsafe { libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr()) };
            let mut asked = [0];
            while theirs.read_exact(&mut asked).is_ok() {
                // `timeout` signals its child first and the group just after.
                let saw = take_signal(&set_of(&[asked[0].into()]), 30).is_some();
                theirs.write_all(&[saw.into()]).ok();
            }
            // SAFETY: ends the child without running the parent's destructors.
            unsafe { libc::_exit(0) }
        }
        pid => Ok((pid, ours)),
    }
}

/// Ends as the program did: by the same signal, or with the same code.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    set_ignored(signal, false);
    change_mask(libc::SIG_UNBLOCK, &set_of(&[signal]));
    // SAFETY: plain system calls. A core of ours would overwrite the program's.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::raise(signal);
    }
    ExitCode::from(128 + signal as u8)
}

fn awaited() -> sigset_t {
    set_of(&[&PASSED_ON[..], &[libc::SIGCHLD]].concat())
}

fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: the set is initialised by `sigemptyset` before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// Returns the mask that was in force.
fn change_mask(how: c_int, set: &sigset_t) -> sigset_t {
    let mut before = set_of(&[]);
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}

/// Returns whether the signal was ignored.
fn set_ignored(signal: c_int, ignored: bool) -> bool {
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(
            signal,
            if ignored {
                libc::SIG_IGN
            } else {
                libc::SIG_DFL
            },
        ) == libc::SIG_IGN
    }
}

fn take_signal(set: &sigset_t, wait_ms: i64) -> Option<c_int> {
    let limit = libc::timespec {
        tv_sec: wait_ms / 1000,
        tv_nsec: wait_ms % 1000 * 1_000_000,
    };
    // SAFETY: the set and the limit are valid, and the details may be null.
    Some(unsafe { libc::sigtimedwait(set, std::ptr::null_mut(), &limit) })
        .filter(|&signal| signal > 0)
}
