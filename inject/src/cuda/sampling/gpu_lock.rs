//! Elects one sampler among the processes that share a GPU.
//!
//! Processes that start together can all be told that the hardware is free, and all but one would
//! then lose every record. The lock is an abstract socket name: it has no file to plant or to leave
//! behind, it holds between users, and the kernel frees it when the process dies.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use crate::threads::{self, Descriptors};

/// A thread of its own holds the socket, out of reach of the program and its forked children.
pub struct GpuLock(Option<(Sender<()>, JoinHandle<()>)>);

impl GpuLock {
    /// `None` if another process has it. Where there can be no lock, asking CUPTI is the only guard.
    pub fn acquire(uuid: [u8; 16]) -> Option<Self> {
        let name = gpuprof_record::wire::sampler_lock_name(uuid);
        let ((answer, answered), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
        let hold = move || {
            let socket = SocketAddr::from_abstract_name(name)
                .and_then(|address| UnixDatagram::bind_addr(&address));
            answer
                .send(
                    socket
                        .as_ref()
                        .is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse),
                )
                .ok();
            released.recv().ok();
        };
        let lock = Self(
            threads::spawn("lock", Descriptors::Private, |_| hold())
                .ok()
                .map(|thread| (release, thread)),
        );
        (answered.recv() != Ok(true)).then_some(lock)
    }
}

impl Drop for GpuLock {
    fn drop(&mut self) {
        if let Some((release, thread)) = self.0.take() {
            drop(release);
            thread.join().ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_has_one_holder_at_a_time() {
        let uuid = |gpu: u128| (u128::from(std::process::id()) << 8 | gpu).to_be_bytes();
        let first = GpuLock::acquire(uuid(0));
        assert!(
            first.is_some()
                && GpuLock::acquire(uuid(0)).is_none()
                && GpuLock::acquire(uuid(1)).is_some()
        );
        drop(first);
        assert!(GpuLock::acquire(uuid(0)).is_some());
    }
}
