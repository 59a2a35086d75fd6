//! The launcher's end.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::{Relaxed, Release};

use rustix::fs::{FallocateFlags, fallocate};

use crate::mailbox::{FILE_BYTES, Mailbox};
use crate::message::Message;

pub struct Receiver(Mailbox);

impl Receiver {
    /// Makes an empty file the shared one.
    pub fn create(file: &File) -> io::Result<Self> {
        // A page that the disk has no room for would kill the program with SIGBUS.
        match fallocate(file, FallocateFlags::empty(), 0, FILE_BYTES as u64) {
            Err(rustix::io::Errno::OPNOTSUPP) => {
                io::Write::write_all(&mut &*file, &vec![0; FILE_BYTES])?
            }
            allocated => allocated?,
        }
        Mailbox::map(file).map(Self)
    }

    /// Lets the calling process send, and no other. It is async-signal-safe.
    pub fn admit_this_process(&self) {
        self.0.header().child.store(std::process::id(), Release);
    }

    pub fn receive(&self) -> Vec<Message> {
        let bytes = self.0.take_all();
        let mut rest = &bytes[..];
        std::iter::from_fn(|| Message::decode(&mut rest)).collect()
    }

    /// If the sender has given up since the last call: how many spans it has not sent.
    pub fn take_unsent(&self) -> Option<u64> {
        let header = self.0.header();
        (header.has_given_up.swap(0, Relaxed) != 0).then(|| header.unsent_spans.swap(0, Relaxed))
    }

    /// Tells the program that attached with `start_ns` which file has its early records, if any has.
    pub fn hand_over(&self, start_ns: u64, file: Option<&Path>) {
        let header = self.0.header();
        let path = file.map_or(&[][..], |path| path.as_os_str().as_bytes());
        for (slot, &byte) in header.path.iter().zip(path.iter().chain(&[0])) {
            slot.store(byte, Relaxed);
        }
        header.finished_for.store(start_ns, Release);
    }
}
