//! What the writer is given.

use std::path::PathBuf;
use std::sync::Arc;

use gpuprof_record::Process;
use gpuprof_record::job::Job;
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;

use crate::inbox::Inbox;

pub struct Setup {
    pub options: &'static Options,
    pub outbox: &'static Outbox,
    pub inbox: &'static Inbox,
    pub sources: &'static dyn Sources,
    pub job: Job,
    pub description: Process,
    /// What a relative output folder is relative to.
    pub working_dir: PathBuf,
}

/// What the writer fetches for itself.
pub trait Sources: Sync {
    /// Moves pending records to the outbox. Returns whether the file should be flushed now.
    fn collect(&self) -> bool;

    /// Has the window opened or closed, soon, under `--capture request`.
    fn request_window(&self, open: bool);

    /// The source that a cubin was compiled from in this process, by file name.
    fn texts_of(&self, cubin: &[u8]) -> Vec<(String, Arc<[u8]>)>;
}
