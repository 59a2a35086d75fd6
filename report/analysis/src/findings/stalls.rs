//! The rules that read a kernel's PC samples.

use gpuprof_model::{
    InstructionKind, InstructionKind::*, Kernel, KernelId, LineKind, Maker, Samples,
};
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{bytes, count, percent};

use super::blame::Blamed;
use super::finding::Finding;
use super::run::Run;
use crate::explanation::own_place;

/// A rule that fires when some kinds of instruction account for enough of the samples.
struct ByKind {
    rule: Rule,
    kinds: &'static [InstructionKind],
    /// Fits "wait for …".
    what: &'static str,
    least_share: f64,
    /// A pipe is busy only if warps queue for it. A chain of dependent results just waits.
    least_queued: f64,
}

const BY_KIND: [ByKind; 6] = [
    ByKind {
        rule: Rule::MemoryLatency,
        kinds: &[GlobalLoad, GenericLoad, Texture, AsyncCopy],
        what: "global loads",
        least_share: 0.4,
        least_queued: 0.0,
    },
    ByKind {
        rule: Rule::RegisterSpills,
        kinds: &[LocalLoad, LocalStore],
        what: "local memory",
        least_share: 0.1,
        least_queued: 0.0,
    },
    ByKind {
        rule: Rule::SharedMemory,
        kinds: &[SharedLoad, SharedStore],
        what: "shared memory",
        least_share: 0.3,
        least_queued: 0.0,
    },
    ByKind {
        rule: Rule::Atomics,
        kinds: &[Atomic, SharedAtomic],
        what: "atomics",
        least_share: 0.2,
        least_queued: 0.0,
    },
    ByKind {
        rule: Rule::Fp64Pipe,
        kinds: &[Fp64],
        what: "FP64 operations",
        least_share: 0.3,
        least_queued: 0.1,
    },
    ByKind {
        rule: Rule::SpecialFunctionPipe,
        kinds: &[SpecialFunction],
        what: "special functions",
        least_share: 0.3,
        least_queued: 0.1,
    },
];

const LEAST_BARRIER_SHARE: f64 = 0.3;
/// Higher than with causes, since the reason alone also covers local memory and atomics.
const LEAST_UNEXPLAINED_MEMORY_SHARE: f64 = 0.5;

/// Shares are judged by the low end of their interval.
pub fn findings(run: &Run, id: KernelId) -> Vec<Finding> {
    let kernel = &run.profile[id];
    let surely = |samples: Samples, least: f64| samples.share_of(kernel.samples()).low >= least;
    let finding = |rule, samples: Samples, line: Option<usize>, what: &str| {
        let share = samples.share_of(kernel.samples()).value;
        let evidence = format!(
            "{} of {} samples wait {what}.",
            percent(share),
            count(kernel.samples().count)
        );
        let mut finding = run.finding(rule, run.part_ns(kernel.launches.total_ns, share), evidence);
        finding.kernel = Some(id);
        finding.line = line.map(|line| own_place(&kernel.lines[line]).clone());
        if kernel.line_kind == LineKind::None {
            finding.advice = match kernel.maker() {
                Maker::Other => without_lines(rule).into(),
                maker => format!("To see the line, {}.", maker.line_cure()),
            };
        }
        finding
    };
    let mut found = Vec::new();
    for test in &BY_KIND {
        let blamed = Blamed::of(kernel, test.kinds);
        if surely(blamed.total(), test.least_share) && surely(blamed.queued, test.least_queued) {
            let what = describe(test, &blamed, kernel);
            found.push(finding(test.rule, blamed.total(), blamed.line, &what));
        }
    }
    if is_warp_specialized(kernel) {
        return found;
    }
    let memory = kernel.stalls.of("long_scoreboard");
    let explained = kernel.causes_known && !kernel.lines.is_empty();
    if !explained && found.is_empty() && surely(memory, LEAST_UNEXPLAINED_MEMORY_SHARE) {
        found.push(finding(
            Rule::MemoryLatency,
            memory,
            None,
            "for global or local memory",
        ));
    }
    let barrier = kernel.stalls.of("barrier");
    if surely(barrier, LEAST_BARRIER_SHARE) {
        let line = Blamed::of(kernel, &[Barrier]).line;
        found.push(finding(
            Rule::BarrierImbalance,
            barrier,
            line,
            "at a barrier",
        ));
    }
    found
}

fn describe(test: &ByKind, blamed: &Blamed, kernel: &Kernel) -> String {
    let queued = if blamed.queued.cycles > blamed.awaited.cycles {
        "or queue "
    } else {
        ""
    };
    let mut what = format!("{queued}for {}", test.what);
    if let (Rule::RegisterSpills, Some(config)) = (test.rule, kernel.config()) {
        what += &format!("; a thread has {} registers", config.registers);
        if config.local_bytes_per_thread > 0 {
            what += &format!(
                " and {} of local memory",
                bytes(config.local_bytes_per_thread.into())
            );
        }
    }
    what
}

/// Code with no lines is mostly a library's, which its user cannot edit.
fn without_lines(rule: Rule) -> &'static str {
    match rule {
        Rule::MemoryLatency => {
            "In a library, fuse operations or use narrower types; in your code, -lineinfo shows the load."
        }
        _ => {
            "In a library, try other sizes or another algorithm; in your code, -lineinfo shows the line."
        }
    }
}

/// Such kernels, Hopper's matrix products for one, park whole warps at barriers by design.
pub fn is_warp_specialized(kernel: &Kernel) -> bool {
    let samples: Samples = ["gmma", "warpgroup_arrive"]
        .iter()
        .map(|reason| kernel.stalls.of(reason))
        .sum();
    samples.share_of(kernel.samples()).value >= 0.01
}
