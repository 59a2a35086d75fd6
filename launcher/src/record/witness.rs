//! An idle process in the launcher's group, which tells who else got a signal.
//!
//! A signal sent to the group, as by Ctrl-C, reaches the program by itself; one sent to the launcher
//! alone must be passed on. The two look the same to the launcher, but the witness gets only the first.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::{c_int, pid_t};

use super::signal_set::{SignalSet, stopped_by};

/// `timeout` signals its child first and the group just after.
const LATENESS: Duration = Duration::from_millis(30);
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

pub struct Witness {
    pub pid: pid_t,
    /// A request is a signal to ask about, or the negated pid of a process to watch.
    socket: UnixStream,
}

impl Witness {
    /// Call it with all signals blocked.
    pub fn start() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        // SAFETY: the launcher has one thread here, and the child never returns.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(socket);
                // SAFETY: the name is a C string. It keeps `pkill gpuprof` from looking like Ctrl-C.
                unsafe { libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr()) };
                serve(theirs).ok();
                // SAFETY: ends the child without running the parent's destructors.
                unsafe { libc::_exit(0) }
            }
            pid => Ok(Self { pid, socket }),
        }
    }

    pub fn saw(&mut self, signal: c_int) -> bool {
        // The group was stopped, and the launcher alone continued.
        if stopped_by(self.pid).is_some() {
            // SAFETY: the witness is our child and is not reaped yet.
            unsafe { libc::kill(self.pid, libc::SIGCONT) };
            self.ask(libc::SIGCONT);
        }
        self.ask(signal)
    }

    fn ask(&mut self, signal: c_int) -> bool {
        let mut answer = [0];
        let asked = self.socket.write_all(&signal.to_ne_bytes());
        asked.is_ok() && self.socket.read_exact(&mut answer).is_ok() && answer == [1]
    }

    /// The launcher is about to stop because this process has, and must go on when that does.
    pub fn wake_us_with(&mut self, stopped: pid_t) {
        self.socket.write_all(&(-stopped).to_ne_bytes()).ok();
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: the witness is our child and is not reaped yet.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, std::ptr::null_mut(), 0);
        }
    }
}

fn serve(mut launcher: UnixStream) -> io::Result<()> {
    let mut watched = None;
    loop {
        let mut request = [0; 4];
        launcher.set_read_timeout(watched.and(Some(WATCH_INTERVAL)))?;
        match launcher.read_exact(&mut request) {
            Ok(()) => match c_int::from_ne_bytes(request) {
                signal @ 0.. => {
                    let saw = SignalSet::only(signal).take(LATENESS).is_some();
                    launcher.write_all(&[saw.into()])?;
                    watched = None;
                }
                negated => watched = Some(-negated),
            },
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            Err(_) => {
                // SAFETY: these take no pointer.
                unsafe {
                    let parent = libc::getppid();
                    if !watched.is_some_and(is_stopped) && is_stopped(parent) {
                        libc::kill(parent, libc::SIGCONT);
                        watched = None;
                    }
                }
            }
        }
    }
}

fn is_stopped(pid: pid_t) -> bool {
    let status = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    let after_name = status.rsplit(|&byte| byte == b')').next();
    after_name.is_some_and(|rest| rest.starts_with(b" T"))
}
