//! The least that a step could take.

use crate::durations::Durations;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floors {
    /// With an infinitely fast host.
    pub gpu_ns: u64,
    /// With an infinitely fast GPU. `None` if the host waits for the GPU in a way that was not seen.
    pub host_ns: Option<u64>,
    /// The part of `gpu_ns` in which work was queued, but none ran.
    pub stalled_ns: u64,
    /// No call that waits was recorded, so waits were told from the host's pauses.
    pub infers_waits: bool,
    /// The GPU's busy time in each of the steps that were measured.
    pub busy: Durations,
}

impl Floors {
    /// They come from some of the steps, so they may lie a little above the median of all.
    pub fn at_most(self, step_ns: u64) -> Self {
        Self {
            gpu_ns: self.gpu_ns.min(step_ns),
            host_ns: self.host_ns.map(|ns| ns.min(step_ns)),
            ..self
        }
    }

    /// Of one phase on two GPUs. A job goes at the pace of its slowest host. Where GPUs communicate,
    /// each one's work holds its wait for the others, and the one that waits least has the true floor.
    pub fn with(mut self, other: Self, communicate: bool) -> Self {
        self.busy.merge(&other.busy);
        let on_gpu = match (self.gpu_ns <= other.gpu_ns) == communicate {
            true => self,
            false => other,
        };
        Self {
            gpu_ns: on_gpu.gpu_ns,
            stalled_ns: on_gpu.stalled_ns,
            infers_waits: self.infers_waits || other.infers_waits,
            host_ns: self.host_ns.max(other.host_ns),
            busy: self.busy,
        }
    }
}
