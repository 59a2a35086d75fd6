//! Descriptors that are checked before each use.
//!
//! Before Linux 5.9 the writer shares the program's descriptor table. The program may then close
//! our descriptor and open a file of its own under the same number, which we must never touch.

use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, RawFd};

/// The device and inode behind a descriptor.
pub fn identity_of(descriptor: RawFd) -> Option<(u64, u64)> {
    // SAFETY: all zeros is a valid `stat`, and `fstat` accepts any descriptor.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(descriptor, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}

pub struct Checked<T: AsRawFd> {
    opened: ManuallyDrop<T>,
    identity: Option<(u64, u64)>,
}

impl<T: AsRawFd> Checked<T> {
    pub fn new(opened: T) -> Self {
        Self {
            identity: identity_of(opened.as_raw_fd()),
            opened: ManuallyDrop::new(opened),
        }
    }

    /// `None` once it is no longer ours.
    pub fn get(&mut self) -> Option<&mut T> {
        (identity_of(self.opened.as_raw_fd()) == self.identity).then_some(&mut self.opened)
    }
}

impl<T: AsRawFd> Drop for Checked<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.opened) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_number_is_neither_used_nor_closed() {
        let (mut ours, theirs) = (
            Checked::new(tempfile::tempfile().unwrap()),
            tempfile::tempfile().unwrap(),
        );
        let number = ours.get().unwrap().as_raw_fd();
        // SAFETY: both descriptors are this test's own.
        unsafe { libc::dup2(theirs.as_raw_fd(), number) };
        assert!(ours.get().is_none());
        drop(ours);
        assert_eq!(identity_of(number), identity_of(theirs.as_raw_fd()));
    }
}
