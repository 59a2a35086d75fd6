//! What the rules ask for.

use crate::event::{ContextId, GpuId};

/// How long a wait may take. Each has a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Patience {
    /// Only a look.
    None,
    /// Enough for a short kernel.
    Glance,
    /// Where waiting takes away overlap that the program would have had.
    Short,
    /// Where the launch would wait on the GPU anyway, or samples are lost until the wait succeeds.
    Long,
    /// There will be no other chance.
    Last,
}

/// Why a sampler cannot be stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    Threads,
    Capture,
    Kernels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remark {
    /// Another context on this GPU has its sampler.
    SecondContext(GpuId),
    /// A fine period overflowed, and no launch gave a chance to restart.
    NotRestarted,
    /// It could not be stopped between two windows.
    KeptRunning(GpuId),
    /// Every launch came while a capture was open.
    NeverStarted,
}

/// Actions are done in order. An answer is told at once, and the actions that it brings come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Takes the GPU's lock and asks whether its hardware is free. Beside another GPU's sampler,
    /// CUPTI's profiler must be left initialized.
    Claim {
        gpu: GpuId,
        context: ContextId,
        beside_another: bool,
    },
    /// With no period, CUPTI's own settings serve.
    Enable {
        gpu: GpuId,
        context: ContextId,
        period: Option<u32>,
    },
    Drain(GpuId),
    /// Waits for the other threads to fall quiet, and then keeps them out of CUDA.
    Hold(Patience),
    /// Waits for all that was launched in the context. This too would ruin a capture.
    AwaitKernels(GpuId, ContextId, Patience),
    Disable(GpuId),
    /// Ends a hold.
    Release,
    /// Reads a last time, and says that the rest is given up.
    Leave(GpuId, Obstacle),
    /// Undoes a claim.
    Free(GpuId),
    /// The next launch of each thread must be told, even in a context that was settled.
    Unsettle,
    Note(Remark),
}

/// Which of the program's calls must be seen. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Needs {
    Nothing,
    /// Captures, loads, and calls that may block.
    Captures,
    Launches,
    Everything,
}
