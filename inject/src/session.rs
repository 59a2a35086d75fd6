//! A process that is being recorded.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use gpuprof_process::Aside;
use gpuprof_record::snapshot::{Evidence, Progress};
use gpuprof_stacks::Program;
use gpuprof_writer::Request;

use crate::cuda::Cuda;
use crate::recorder::Recorder;

const OPENING_LIMIT: Duration = Duration::from_secs(2);

pub struct Session {
    pub recorder: Recorder,
    /// Unset where CUPTI cannot be had.
    pub cuda: OnceLock<Cuda>,
    /// A child of `vfork` shares this memory, but not our threads.
    pub pid: u32,
    pub is_rank: bool,
    /// The first ending for good has done all that it could.
    pub has_ended: AtomicBool,
}

impl Session {
    /// Waits until the file is there, so that a process that is killed after its first launch is
    /// not missing from the profile.
    pub fn open_file(&self, aside: Aside) {
        let inbox = &self.recorder.inbox;
        inbox.open_file();
        inbox.ask(aside, Request::Flush, OPENING_LIMIT);
    }

    pub fn update_window(&self, aside: Aside) {
        match self.cuda.get() {
            Some(cuda) => cuda.update_window(aside),
            None => self.recorder.update_window(aside, |_| ()),
        }
    }
}

impl gpuprof_status::Subject for Session {
    fn program(&self) -> &Program {
        self.recorder.host.program()
    }

    fn evidence(&self) -> Evidence {
        self.cuda.get().map_or(Evidence::Nothing, Cuda::evidence)
    }

    fn sees_calls(&self) -> bool {
        self.cuda.get().is_some_and(Cuda::sees_calls)
    }

    fn communicators(&self) -> Vec<Progress> {
        let progress = |count: gpuprof_ranges::CommunicatorCount| Progress {
            communicator: count.id,
            ranks: count.ranks,
            collectives: count.collectives,
        };
        let counts = self.recorder.host.ranges().communicators();
        counts.into_iter().map(progress).collect()
    }
}
