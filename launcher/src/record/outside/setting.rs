//! What stays the same for all that one process execs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gpuprof_handover::Receiver;
use gpuprof_record::job::Job;
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;

pub struct Setting {
    pub folder: PathBuf,
    pub options: Options,
    pub job: Job,
    /// As it was started, for when it is gone before it can be looked at.
    pub command: Vec<OsString>,
    pub outbox: &'static Outbox,
    /// Without it, the program is not sampled: there would be no telling when to stop.
    pub mailbox: std::io::Result<Arc<Receiver>>,
    pub has_ended: AtomicBool,
}
