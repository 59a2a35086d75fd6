//! The top of a report.

use serde::Serialize;

/// The run's totals, which shares are taken of, and the sentences that open every view.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Summary {
    /// The program's command line, shortened.
    pub command: Option<String>,
    /// Its ranks, hosts and GPUs, and what was selected.
    pub about: String,
    /// What was captured, as a sentence.
    pub captured: String,
    /// Where the time went, as a sentence.
    pub time: String,
    pub kernels: u64,
    pub launches: u64,
    /// The sum over all launches, which is more than the busy time where kernels overlap.
    pub kernel_time_ns: u64,
    /// The sum over all copies, memsets and migrations.
    pub transfer_time_ns: u64,
    /// This and the next two are over all GPUs.
    pub busy_ns: u64,
    pub busy_share: Option<f64>,
    pub idle_ns: u64,
    pub host_samples: u64,
    /// Those of running threads, which `host` divides.
    pub running_host_samples: u64,
    /// The event that running threads were sampled on, if that is not time.
    pub host_event: Option<String>,
    /// The command to try next. It depends on the working folder, so it is not in the JSON.
    #[serde(skip)]
    pub next: Next,
}

#[derive(Debug)]
pub enum Next {
    Command(String),
    /// The same report with every row.
    All(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Gpu,
    Host,
    Launches,
    Copies,
}

/// What bounds a phase, or a run that has none. Sums over GPUs; its parts add up to working_ns.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Verdict {
    pub bound: Bound,
    /// All observed time but outside_ns.
    pub working_ns: u64,
    pub kernels_ns: u64,
    /// Copies with no kernel beside them, and idle time in copy calls and migrations.
    pub copies_ns: u64,
    /// Idle time in launch calls, launch latency and short gaps.
    pub launches_ns: u64,
    /// All other idle time.
    pub host_ns: u64,
    /// Idle time in start-up, exit and gpuprof's own set-up; for a phase, also all the time outside its steps.
    pub outside_ns: u64,
    pub headline: &'static str,
    /// The figures behind the headline, as a sentence.
    pub figures: String,
    /// Those four, and any time in which queued work waited for work that was not recorded.
    pub parts: Vec<VerdictPart>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct VerdictPart {
    pub bound: Bound,
    pub label: &'static str,
    pub time_ns: u64,
    /// Of working_ns.
    pub share: f64,
}
