//! What bounds the run.

use gpuprof_model::{Profile, Usage};
use gpuprof_terms::format::{duration, percent};
use gpuprof_terms::sum::{ratio, total};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Gpu,
    Host,
    Launches,
    Copies,
}

/// Times are sums over GPUs. The four parts add up to `working_ns`, and the largest names the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Verdict {
    pub bound: Bound,
    /// All watched time but `outside_ns`.
    pub working_ns: u64,
    pub kernels_ns: u64,
    /// Copies with no kernel beside them, and idle time in copy calls and migrations.
    pub copies_ns: u64,
    /// Idle time in launch calls, launch latency and short gaps.
    pub launches_ns: u64,
    /// All other idle time.
    pub host_ns: u64,
    /// Idle time in start-up, exit and gpuprof's own set-up.
    pub outside_ns: u64,
}

/// `None` when no GPU work was timed, or too little of the run was observed.
pub fn verdict(profile: &Profile) -> Option<Verdict> {
    of_observed_time(profile).filter(|_| profile.outweighed_by().is_none())
}

/// Whether or not that time speaks for the run.
pub(crate) fn of_observed_time(profile: &Profile) -> Option<Verdict> {
    let sum = |of: fn(&Usage) -> u64| total(profile.gpus.iter().map(|gpu| of(&gpu.usage)));
    let kernels_ns = sum(|usage| usage.kernel_ns);
    let copies_ns = sum(|usage| usage.copy_ns + usage.idle_for_copies_ns);
    let (launches_ns, host_ns) = (
        sum(|usage| usage.idle_for_launches_ns),
        sum(|usage| usage.idle_for_host_ns),
    );
    let parts = [
        (Bound::Host, host_ns),
        (Bound::Launches, launches_ns),
        (Bound::Copies, copies_ns),
        (Bound::Gpu, kernels_ns),
    ];
    let (bound, _) = parts.into_iter().max_by_key(|&(_, ns)| ns)?;
    let working_ns = total(parts.map(|(_, ns)| ns));
    let outside_ns = sum(|usage| usage.busy_ns() + usage.idle_ns).saturating_sub(working_ns);
    (sum(Usage::busy_ns) > 0).then_some(Verdict {
        bound,
        working_ns,
        kernels_ns,
        copies_ns,
        launches_ns,
        host_ns,
        outside_ns,
    })
}

impl Verdict {
    pub fn headline(&self) -> &'static str {
        match self.bound {
            Bound::Gpu => "Bound by the GPU",
            Bound::Host => "Bound by the host",
            Bound::Launches => "Bound by launches",
            Bound::Copies => "Bound by copies",
        }
    }

    /// The figures behind the headline, as a sentence.
    pub fn figures(&self) -> String {
        let mut parts = [
            ("kernels", self.kernels_ns),
            ("waiting for the host", self.host_ns),
            ("launch overhead", self.launches_ns),
            ("copies", self.copies_ns),
        ];
        parts.sort_by_key(|&(_, ns)| std::cmp::Reverse(ns));
        let shares = parts
            .iter()
            .map(|&(what, ns)| (what, ratio(ns, self.working_ns)))
            .filter(|&(what, share)| share >= 0.005 || what == "kernels");
        let shares: Vec<String> = shares
            .map(|(what, share)| format!("{what} {}", percent(share)))
            .collect();
        let outside = match self.outside_ns > self.working_ns / 10 {
            true => format!(
                " Set-up and exit took another {}.",
                duration(self.outside_ns)
            ),
            false => String::new(),
        };
        format!(
            "Of {}: {}.{outside}",
            duration(self.working_ns),
            shares.join(", ")
        )
    }
}
