//! GPUs: when they worked, and why they did not.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_record::Device;
use gpuprof_terms::IdleCause;
use gpuprof_terms::order::Order;

use crate::ids::{ProcessId, StackId};
use crate::observed::Observed;

/// A GPU is watched while a process that uses it is recorded. Work of any recorded process makes it busy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gpu {
    /// As the first of its processes saw it; all zeros if that did not describe it.
    pub device: Device,
    pub host: String,
    pub processes: Vec<ProcessId>,
    /// The busy and idle time of `usage` add up to the part that was seen.
    pub observed: Observed,
    pub usage: Usage,
    pub activity: Activity,
    /// At most [`LONGEST_GAPS`], longest first.
    pub longest_gaps: Vec<Gap>,
}

pub const LONGEST_GAPS: usize = 500;
/// Fewer gaps than this are taken for one-offs.
pub const RECURRING_GAPS: usize = 5;

/// How the watched time divides. Overlapping work counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Usage {
    /// Some kernel ran.
    pub kernel_ns: u64,
    /// As `kernel_ns`, but with each of several overlapping kernels counted.
    #[serde(skip)]
    pub kernel_sum_ns: u64,
    /// A copy or memset ran, and no kernel.
    pub copy_ns: u64,
    pub idle_ns: u64,
    /// During graphs with conditional nodes: neither known to be busy nor idle.
    pub untraced_ns: u64,
    /// The idle time between start-up and exit, other than gpuprof's own, is split
    /// four ways. This part is in launch calls, launch latency, and gaps under [`SHORT_GAP_NS`].
    pub idle_for_launches_ns: u64,
    /// In copy calls and migrations.
    pub idle_for_copies_ns: u64,
    pub idle_for_host_ns: u64,
    /// With the next work long submitted: it waited for something that is not in the profile.
    #[serde(skip)]
    pub idle_for_unseen_ns: u64,
}

/// A gap shorter than this is the cost of issuing work piece by piece rather than of host code.
/// Eager PyTorch often takes over half of this to get from one launch to the next.
pub const SHORT_GAP_NS: u64 = 100_000;

impl Usage {
    pub fn merge(&mut self, other: &Self) {
        use gpuprof_terms::sum::add;
        add(&mut self.kernel_ns, other.kernel_ns);
        add(&mut self.kernel_sum_ns, other.kernel_sum_ns);
        add(&mut self.copy_ns, other.copy_ns);
        add(&mut self.idle_ns, other.idle_ns);
        add(&mut self.untraced_ns, other.untraced_ns);
        add(&mut self.idle_for_launches_ns, other.idle_for_launches_ns);
        add(&mut self.idle_for_copies_ns, other.idle_for_copies_ns);
        add(&mut self.idle_for_host_ns, other.idle_for_host_ns);
        add(&mut self.idle_for_unseen_ns, other.idle_for_unseen_ns);
    }

    /// By how much the few longest of one GPU's waits for the host exceed the next one.
    pub fn one_off_ns(mut longest: Vec<u64>) -> u64 {
        longest.sort_by_key(|&ns| std::cmp::Reverse(ns));
        let usual_ns = longest.get(RECURRING_GAPS - 1).copied().unwrap_or(0);
        gpuprof_terms::sum::total(longest.iter().map(|ns| ns.saturating_sub(usual_ns)))
    }

    pub fn busy_ns(&self) -> u64 {
        self.kernel_ns.saturating_add(self.copy_ns)
    }

    /// All of [`Observed::seen`].
    pub fn watched_ns(&self) -> u64 {
        self.busy_ns().saturating_add(self.idle_ns)
    }
}

/// Busy time over the run, in buckets of equal width.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Activity {
    pub start_ns: u64,
    pub bucket_ns: u64,
    pub busy_ns: Vec<u64>,
}

/// A stretch with no GPU work, and what the largest part of it is charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// Its part in [`Usage::idle_for_host_ns`], which is nothing for start-up and exit.
    pub for_host_ns: u64,
    pub process: ProcessId,
    pub cause: IdleCause,
    pub stack: Option<StackId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdleRow {
    pub cause: IdleCause,
    pub stack: Option<StackId>,
    pub idle_ns: u64,
}

impl IdleRow {
    pub fn longest_first(sums: BTreeMap<(IdleCause, Option<StackId>), u64>) -> Vec<Self> {
        let row = |((cause, stack), idle_ns)| Self {
            cause,
            stack,
            idle_ns,
        };
        let mut rows: Vec<Self> = sums.into_iter().map(row).collect();
        rows.order_by_key(|row| Reverse(row.idle_ns));
        rows
    }
}
