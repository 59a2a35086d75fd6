//! The rules' names and their usual cures.

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    MemoryLatency,
    RegisterSpills,
    SharedMemory,
    BarrierImbalance,
    Atomics,
    Fp64Pipe,
    SpecialFunctionPipe,
    SmallGrid,
    LowOccupancy,
    TinyKernels,
    PageableCopies,
    SyncsInLoop,
    StarvedGpu,
    RankImbalance,
}

impl Rule {
    pub fn title(self) -> &'static str {
        match self {
            Self::MemoryLatency => "Memory latency",
            Self::RegisterSpills => "Register spills or local arrays",
            Self::SharedMemory => "Shared-memory pressure",
            Self::BarrierImbalance => "Barrier imbalance",
            Self::Atomics => "Atomics",
            Self::Fp64Pipe => "Busy FP64 pipe",
            Self::SpecialFunctionPipe => "Busy special-function pipe",
            Self::SmallGrid => "Grid too small",
            Self::LowOccupancy => "Low occupancy",
            Self::TinyKernels => "Tiny kernels",
            Self::PageableCopies => "Pageable copies",
            Self::SyncsInLoop => "Syncs in a loop",
            Self::StarvedGpu => "Starved GPU",
            Self::RankImbalance => "Rank imbalance",
        }
    }

    /// A rule that knows more about its case may say something else.
    pub fn advice(self) -> &'static str {
        match self {
            Self::MemoryLatency => {
                "Have neighbouring threads read neighbouring addresses; if they do already, move fewer bytes."
            }
            Self::RegisterSpills => {
                "Keep fewer values live, relax __launch_bounds__ or -maxrregcount, and index arrays by constants."
            }
            Self::SharedMemory => {
                "If a warp reads down a column, pad the rows against bank conflicts; else reuse values in registers."
            }
            Self::BarrierImbalance => {
                "Spread the work before the barrier over all warps, or use smaller blocks."
            }
            Self::Atomics => {
                "Reduce within the warp or block first, and issue one atomic for all of it."
            }
            Self::Fp64Pipe => {
                "Use float where it is enough, and look for double literals such as 0.5 for 0.5f."
            }
            Self::SpecialFunctionPipe => {
                "Call sin, exp, log, sqrt and division less often: hoist them, or use a polynomial."
            }
            Self::SmallGrid => {
                "Split the work into more blocks, or batch several launches into one."
            }
            Self::LowOccupancy => "Use larger blocks, of a multiple of 32 threads.",
            Self::TinyKernels => {
                "Replay them as a CUDA graph, or fuse them (in PyTorch: torch.compile)."
            }
            Self::PageableCopies => {
                "If a buffer is used again, pin it (cudaMallocHost, pin_memory=True) and copy asynchronously."
            }
            Self::SyncsInLoop => {
                "Wait once after the loop, or read results back every few steps, so that the host runs ahead."
            }
            Self::StarvedGpu => {
                "Prepare the next batch while the GPU works on this one, or speed that host code up."
            }
            Self::RankImbalance => {
                "Even out the work; if it is even, check that GPU's clocks and what else runs on it."
            }
        }
    }
}
