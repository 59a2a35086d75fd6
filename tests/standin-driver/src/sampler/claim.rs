//! One sampler per GPU, across processes.
//!
//! The holder binds an abstract socket named after the GPU's UUID. That leaves no file behind, and
//! the kernel frees the name when the holder dies.

use crate::settings::{SETTINGS, Sampling};
use std::collections::BTreeMap;
use std::os::fd::{IntoRawFd, RawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

static CLAIMS: Mutex<BTreeMap<u32, Weak<Claim>>> = Mutex::new(BTreeMap::new());
static POISONED: AtomicBool = AtomicBool::new(false);

pub struct Claim {
    descriptor: RawFd,
    inode: Option<libc::ino_t>,
}

fn inode(descriptor: RawFd) -> Option<libc::ino_t> {
    let mut status = std::mem::MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `status` has room for the result, and is read only once filled.
    unsafe {
        (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init().st_ino)
    }
}

impl Claim {
    fn close(&self) {
        // The program may have closed the descriptor and reused its number.
        if inode(self.descriptor) == self.inode {
            // SAFETY: it is still our socket.
            unsafe { libc::close(self.descriptor) };
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.close();
    }
}

fn address(device: u32) -> SocketAddr {
    let name = format!(
        "gpuprof-standin-{:032x}",
        u128::from_be_bytes(SETTINGS.uuid(device))
    );
    SocketAddr::from_abstract_name(name).expect("the name is short")
}

fn ours(device: u32) -> Option<Arc<Claim>> {
    CLAIMS.lock().unwrap().get(&device)?.upgrade()
}

pub fn held_elsewhere(device: u32) -> bool {
    let bound = || {
        UnixDatagram::unbound()
            .and_then(|probe| probe.connect_addr(&address(device)))
            .is_ok()
    };
    SETTINGS.sampling(device) == Sampling::Busy || ours(device).is_none() && bound()
}

/// Where another process has the sampler, this one silently loses all tracing.
pub fn take(device: u32) -> Option<Arc<Claim>> {
    let mut claims = CLAIMS.lock().unwrap();
    let claim = claims.get(&device).and_then(Weak::upgrade).or_else(|| {
        let socket = UnixDatagram::bind_addr(&address(device))
            .ok()
            .filter(|_| SETTINGS.sampling(device) != Sampling::Busy)?;
        let descriptor = socket.into_raw_fd();
        Some(Arc::new(Claim {
            descriptor,
            inode: inode(descriptor),
        }))
    });
    match &claim {
        Some(claim) => drop(claims.insert(device, Arc::downgrade(claim))),
        None => poison(),
    }
    claim
}

pub fn poison() {
    POISONED.store(true, Relaxed);
}

pub fn poisoned() -> bool {
    POISONED.load(Relaxed)
}

/// A forked child must not keep its parent's sampler busy.
pub extern "C" fn forget_inherited() {
    if let Ok(claims) = CLAIMS.try_lock() {
        claims
            .values()
            .filter_map(Weak::upgrade)
            .for_each(|claim| claim.close());
    }
}
