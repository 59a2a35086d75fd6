//! What a GPU's idle time can be charged to.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum IdleCause {
    /// Before the process's first kernel.
    Startup,
    /// After its last GPU work.
    Exit,
    Computing,
    Blocked,
    /// Outside CUDA calls, with no host sample to say where.
    NotSampled,
    /// Computing or blocked, where an imported trace says: it cannot tell the two apart.
    HostCode,
    LaunchCall,
    CopyCall,
    SyncCall,
    Jit,
    Allocation,
    Context,
    GraphBuild,
    Migration,
    /// The next work had been submitted, and had not begun.
    Queued,
    /// Between the nodes of one graph launch.
    InGraph,
    /// gpuprof setting up its sampler.
    Profiler,
}

impl IdleCause {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Startup => "start-up",
            Self::Exit => "after the last GPU work",
            Self::Computing => "host computing",
            Self::Blocked => "host blocked",
            Self::NotSampled => "host, not sampled",
            Self::HostCode => "in host code",
            Self::LaunchCall => "in a launch call",
            Self::CopyCall => "in a copy call",
            Self::SyncCall => "in a sync call",
            Self::Jit => "JIT and code loading",
            Self::Allocation => "allocation",
            Self::Context => "context set-up",
            Self::GraphBuild => "building a graph",
            Self::Migration => "unified-memory migration",
            Self::Queued => "launch latency",
            Self::InGraph => "between graph nodes",
            Self::Profiler => "gpuprof's own set-up",
        }
    }
}
