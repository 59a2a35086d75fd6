//! Elects one sampler among the processes that share a GPU.
//!
//! Processes that start together can all be told that the hardware is free, and all but one would
//! then lose every record. The lock is an abstract socket name: it has no file to plant or to leave
//! behind, it holds between users, and the kernel frees it when the process dies.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_utils::atomic::AtomicCell;
use crossbeam_utils::sync::{Parker, Unparker};
use gpuprof_process::Aside;
use gpuprof_process::threads::{self, Descriptors};

/// For the holding thread to be scheduled.
const LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Asked,
    Held,
    Elsewhere,
    Released,
}

/// A thread of its own holds the socket, out of reach of the program and its forked children.
pub struct GpuLock {
    state: Arc<AtomicCell<State>>,
    holder: Unparker,
}

impl GpuLock {
    /// `None` if another process has it. Where there can be no lock, asking CUPTI is the only guard.
    pub fn acquire(aside: Aside, uuid: [u8; 16]) -> Option<Self> {
        let name = gpuprof_record::wire::sampler_lock_name(uuid);
        let (state, parker) = (Arc::new(AtomicCell::new(State::Asked)), Parker::new());
        let lock = Self {
            state: state.clone(),
            holder: parker.unparker().clone(),
        };
        let hold = move |_| {
            let socket = SocketAddr::from_abstract_name(name)
                .and_then(|address| UnixDatagram::bind_addr(&address));
            if (socket.as_ref()).is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse) {
                return state.store(State::Elsewhere);
            }
            state.store(State::Held);
            parker.park();
            drop(socket);
            state.store(State::Released);
        };
        if threads::spawn("lock", Descriptors::Private, hold).is_ok() {
            aside.wait_until(LIMIT, || lock.state.load() != State::Asked);
        }
        (lock.state.load() != State::Elsewhere).then_some(lock)
    }

    pub fn release(self, aside: Aside) {
        self.holder.unpark();
        aside.wait_until(LIMIT, || self.state.load() != State::Held);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_has_one_holder_at_a_time() {
        let uuid = |gpu: u128| (u128::from(std::process::id()) << 8 | gpu).to_be_bytes();
        let granted = gpuprof_process::guest::enter_aside(|aside| {
            let first = GpuLock::acquire(aside, uuid(0)).unwrap();
            let while_held = [0, 1].map(|gpu| GpuLock::acquire(aside, uuid(gpu)).is_some());
            first.release(aside);
            (while_held, GpuLock::acquire(aside, uuid(0)).is_some())
        });
        assert_eq!(granted, Some(([false, true], true)));
    }
}
