//! The system calls on one counter.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::{Event, Machine, Modes, Reading, Refusal};

/// A failed `perf_event_open`: its errno and what was asked.
pub(crate) type Failure = (i32, Box<perf_event_attr>);

pub(crate) fn is_denial(errno: i32) -> bool {
    matches!(errno, libc::EACCES | libc::EPERM)
}

/// Tries `open` with the modes asked for and then, if the event allows it, with user mode alone.
pub(crate) fn with_true_modes<T>(
    event: &Event,
    machine: &Machine,
    mut open: impl FnMut(Modes) -> Result<T, Failure>,
) -> Result<(Modes, T), Refusal> {
    let asked = event.modifiers.modes();
    let (errno, attr) = match open(asked) {
        Ok(opened) => return Ok((asked, opened)),
        Err(failure) => failure,
    };
    let denied = is_denial(errno);
    if denied && event.may_narrow() {
        return match open(asked.user_only()) {
            Ok(opened) => Ok((asked.user_only(), opened)),
            // A PMU other than a core's may be unable to leave out kernel mode: then permission is what is missing.
            Err((libc::EINVAL | libc::EOPNOTSUPP, _)) if !machine.is_core_event(attr.type_) => {
                Err(Refusal::of(errno, &attr, machine))
            }
            Err((errno, attr)) => Err(Refusal::of(errno, &attr, machine)),
        };
    }
    if !denied && asked != Modes::ALL && open(Modes::ALL).is_ok() {
        return Err(Refusal::CannotSeparateModes);
    }
    Err(Refusal::of(errno, &attr, machine))
}

pub(crate) fn open_on_this_thread(
    mut attr: perf_event_attr,
    leader: Option<RawFd>,
) -> Result<File, Failure> {
    // SAFETY: `attr` is a whole `perf_event_attr` that gives its own size.
    let fd = unsafe {
        perf_event_open_sys::perf_event_open(
            &mut attr,
            0,
            -1,
            leader.unwrap_or(-1),
            sys::PERF_FLAG_FD_CLOEXEC.into(),
        )
    };
    if fd < 0 {
        return Err((
            io::Error::last_os_error()
                .raw_os_error()
                .unwrap_or(libc::EIO),
            Box::new(attr),
        ));
    }
    // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Stops the group that `leader` leads, in programs that still run too.
pub(crate) fn stop(leader: &File) {
    // SAFETY: the descriptor is an open perf event, and this request takes no pointer.
    unsafe { perf_event_open_sys::ioctls::DISABLE(leader.as_raw_fd(), sys::PERF_IOC_FLAG_GROUP) };
}

pub(crate) fn read(mut file: &File, watchdog: bool) -> Result<Reading, Refusal> {
    let mut words = [[0; 8]; 3];
    file.read_exact(words.as_flattened_mut())
        .map_err(|error| match error.raw_os_error() {
            Some(errno) => Refusal::Os { errno },
            // A pinned event that lost its counter reads as the end of a file.
            None => Refusal::NeverScheduled { watchdog },
        })?;
    let [value, enabled_ns, running_ns] = words.map(u64::from_ne_bytes);
    Ok(Reading {
        value,
        enabled_ns,
        running_ns,
    })
}
