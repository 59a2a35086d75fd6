//! What a process was doing when it was asked, when a signal ended it, or when CUDA failed.

use gpuprof_record::NameId;
use gpuprof_record::snapshot::Snapshot;
use rustc_hash::FxHashMap;

use crate::ids::Text;

/// They have the file's own times and stacks, which the process's key turns into the model's.
#[derive(Clone, Debug, Default)]
pub struct Snapshots {
    /// The latest with all threads. One that was asked for does not outlast an orderly end.
    pub last: Option<Snapshot>,
    pub failure: Option<Snapshot>,
    /// Those that the two use.
    pub names: FxHashMap<NameId, Text>,
    /// The process has not started CUDA, so `last` is made of the launcher's samples of it.
    pub is_before_cuda: bool,
}
