//! What the rules are told.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(pub usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream(pub usize);

/// Where a launch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub gpu: GpuId,
    pub context: ContextId,
    pub sm_count: u64,
}

/// What is about to be launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Upcoming {
    Kernel { blocks: Option<u64>, stream: Stream },
    Graph { stream: Stream },
}

impl Upcoming {
    pub(crate) fn stream(self) -> Stream {
        let (Self::Kernel { stream, .. } | Self::Graph { stream }) = self;
        stream
    }
}

/// The capture window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Window {
    Open,
    Closed,
    /// Closed, perhaps for days.
    Resting,
    /// Closed for good.
    Over,
}

/// What holds as an event is told. These change without waiting for the rules' turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scene {
    pub window: Window,
    /// A stream capture is open.
    pub capturing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// The process exits, and CUPTI may be torn down at any moment afterwards.
    Final,
    /// As before an exec, which can fail.
    MayGoOn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Enabled {
    Yes,
    /// It took the hardware and then failed: it gives nothing, but must be stopped.
    Broken,
    No,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Normal,
    /// Far more samples have come than a few short kernels give.
    Plenty,
    /// The sampler gives nothing more until it is restarted.
    Overflow {
        lasted_long: bool,
    },
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Launch(Place, Upcoming),
    /// A stream capture is about to begin.
    Capture,
    /// A thread other than the first is kept at its first CUDA call.
    ThreadWaits,
    /// That thread is about to go on, and the others are quiet.
    ThreadEnters,
    /// Code is about to be loaded, for the first time since some was unloaded.
    Reload,
    /// The driver is destroying the context, for which it awaits the context's kernels.
    ContextEnding(ContextId),
    ContextGone(ContextId),
    /// Some milliseconds have passed. Told on a thread of ours.
    Round,
    /// Told on a thread of ours.
    Ending(Ending),

    /// Answers `Claim`.
    Claimed {
        gpu: GpuId,
        granted: bool,
    },
    /// Answers `Enable`.
    Enabled(GpuId, Enabled),
    /// Answers `Drain`.
    Drained(GpuId, Reading),
    /// Answers `Hold`: whether all other threads have stopped calling CUDA.
    Held {
        quiet: bool,
    },
    /// Answers `Release`.
    Released,
    /// Answers `AwaitKernels`, and says whether the other threads are still quiet.
    Waited {
        gpu: GpuId,
        ended: bool,
        quiet: bool,
    },
}
