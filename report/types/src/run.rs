//! What was recorded, and where.

use gpuprof_terms::Blind;
use serde::Serialize;

/// What the options chose.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Selection {
    pub rank: Option<u32>,
    pub range: Option<String>,
    /// The number of a window of `gpuprof capture`.
    pub window: Option<u32>,
    /// These five are of --from, --to, --steps and --phase.
    pub from_ns: Option<u64>,
    pub to_ns: Option<u64>,
    pub first_step: Option<u32>,
    pub last_step: Option<u32>,
    pub phase: Option<u32>,
    /// The pattern. It narrows `kernels` alone.
    pub kernel: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Note {
    pub code: String,
    pub message: String,
    /// It is about other kernels than those that `--kernel` chose.
    #[serde(skip)]
    pub about_others: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Process {
    /// Its rank, or else its pid.
    pub label: String,
    pub host: String,
    pub pid: u32,
    pub rank: Option<u32>,
    /// It flushed everything at its end, and its file is whole.
    pub complete: bool,
    /// It had not ended when this report was made.
    pub running: bool,
    pub command: Vec<String>,
    pub job: String,
    pub start_ns: u64,
    pub last_record_ns: u64,
    pub recorded_ns: u64,
    pub lost_launches: u64,
    pub pc_sampler: bool,
    pub host_event: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gpu {
    /// Its name in every view and export. The number is its position in this list.
    pub label: String,
    /// Its model, and its host and ranks where the profile has several.
    pub about: String,
    pub host: String,
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub compute_capability: Option<String>,
    pub sm_count: Option<u32>,
    pub busy_ns: u64,
    /// Of the time that was observed.
    pub busy_share: Option<f64>,
    pub kernel_ns: u64,
    /// Copies with no kernel beside them.
    pub copy_ns: u64,
    pub idle_ns: u64,
    /// Neither known to be busy nor idle.
    pub untraced_ns: u64,
    /// Busy and idle time together.
    pub observed_ns: u64,
    pub unobserved: Vec<Unobserved>,
}

/// The time in which a GPU was not observed, for one reason.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unobserved {
    pub reason: Blind,
    /// Of all its stretches.
    pub time_ns: u64,
    /// The 500 longest, in time order.
    pub stretches: Vec<Stretch>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stretch {
    pub start_ns: u64,
    pub duration_ns: u64,
}

/// PC sampling over the whole profile.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sampling {
    /// Each SM was sampled once in 2^period cycles.
    pub periods: Vec<u8>,
    /// Recorded with --exact.
    pub exact: bool,
    /// In kernels.
    pub samples: Option<u64>,
    /// By the GPU.
    pub dropped: Option<u64>,
    /// In the driver's own kernels.
    pub non_user: Option<u64>,
    /// On the way to the disk.
    pub lost: Option<u64>,
}
