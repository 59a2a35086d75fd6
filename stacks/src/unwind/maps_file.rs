//! Where the kernel lists a process's mappings.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;

use crate::target::Target;

pub enum MapsFile {
    Own,
    /// It stays with the address space that it was opened on, and is empty once that is gone.
    Other(File),
    /// With the pid.
    Forbidden(u32),
    /// The process had ended.
    Gone,
}

impl MapsFile {
    /// That of the program which this process is running now.
    pub fn open(pid: u32) -> Self {
        let main = File::open(format!("/proc/{pid}/maps"));
        if matches!(&main, Err(error) if error.kind() == io::ErrorKind::PermissionDenied) {
            return Self::Forbidden(pid);
        }
        // The main thread's is empty if that thread has exited.
        let others = std::iter::once_with(|| Target::Other(pid).thread_ids().unwrap_or_default())
            .flatten()
            .map(|thread| File::open(format!("/proc/{pid}/task/{}/maps", thread.0)));
        (std::iter::once(main)
            .chain(others)
            .flatten()
            .map(Self::Other))
        .find(Self::is_current)
        .unwrap_or(Self::Gone)
    }

    /// False once the process has ended or execed.
    pub fn is_current(&self) -> bool {
        match self {
            Self::Own => true,
            Self::Other(file) => matches!(file.read_at(&mut [0], 0), Ok(1)),
            Self::Forbidden(pid) => matches!(Self::open(*pid), Self::Forbidden(_)),
            Self::Gone => false,
        }
    }

    /// Gives `None` if there is no list to be had of this program.
    pub(super) fn read(&self) -> io::Result<Option<Vec<u8>>> {
        match self {
            Self::Own => std::fs::read("/proc/thread-self/maps").map(Some),
            Self::Other(file) => {
                let (mut file, mut text): (&File, _) = (file, Vec::new());
                let read = file.rewind().and_then(|()| file.read_to_end(&mut text));
                // A list that was being read as the process ended is cut short.
                Ok((read.is_ok() && self.is_current()).then_some(text))
            }
            Self::Forbidden(_) | Self::Gone => Ok(None),
        }
    }
}
