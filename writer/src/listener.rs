//! Shows that this process is running, and looks for what commands ask of it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gpuprof_record::options::{Capture, Options};
use gpuprof_record::requests::{Mailbox, Ticket};
use gpuprof_record::running::{Mark, Role};

/// A look lists one folder, which on a cluster is a call to a file server from every rank.
const INTERVAL: Duration = Duration::from_millis(250);

pub struct Listener {
    _mark: Option<Mark>,
    mailbox: Mailbox,
    process_file: PathBuf,
    looked: Instant,
}

impl Listener {
    pub fn new(process_file: &Path, options: &Options) -> Self {
        let role = match options.capture {
            Capture::Request => Role::OnRequest,
            _ => Role::Recording,
        };
        Self {
            mailbox: Mailbox::open(process_file),
            _mark: Mark::beside(process_file, role).ok(),
            process_file: process_file.into(),
            looked: Instant::now(),
        }
    }

    pub fn take(&mut self) -> Vec<Ticket> {
        if self.looked.elapsed() < INTERVAL {
            return Vec::new();
        }
        self.looked = Instant::now();
        self.mailbox.take()
    }

    /// So that a command on another host reads all that has been written.
    pub fn publish(&self) {
        if let Ok(file) = File::open(&self.process_file) {
            file.sync_data().ok();
        }
    }
}
