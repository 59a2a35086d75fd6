//! When a GPU's sampler starts, restarts and stops: [`Event`]s in, [`Action`]s out, and no CUPTI
//! call, lock or clock.
//!
//! Stopping a sampler hangs the program while another thread uses the GPU, ruins an open stream
//! capture, and may wait for every running kernel. A second sampler on a GPU ends all tracing.
//! `tests/model` checks over all interleavings of a small program that none of this can happen.

#![forbid(unsafe_code)]

mod action;
mod event;
mod period;
mod rules;
mod slot;
mod stop;

pub use action::{Action, Needs, Obstacle, Patience, Remark};
pub use event::{
    ContextId, Enabled, Ending, Event, GpuId, Place, Reading, Scene, Stream, Upcoming, Window,
};
pub use period::Plan;
pub use rules::Rules;
