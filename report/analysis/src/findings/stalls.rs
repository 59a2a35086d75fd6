//! The rules that read a kernel's PC samples.

use gpuprof_model::names::file_name;
use gpuprof_model::{InstructionKind::*, Kernel, KernelId, Pipe, Samples, Sort};
use gpuprof_record::Device;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{count, percent, shortened};

use super::blame::Blamed;
use super::diagnosis::{self, Case, Diagnosis};
use super::finding::Finding;
use super::run::Run;
use super::{audience, memory};

/// A rule that fires when some sorts of instruction account for enough of the samples.
struct BySort {
    rule: Rule,
    covers: fn(&Sort) -> bool,
    least_share: f64,
    /// A pipe is busy only if warps queue for it. A chain of dependent results just waits.
    least_queued: f64,
    diagnose: fn(&Case) -> Diagnosis,
}

const BY_SORT: [BySort; 6] = [
    BySort {
        rule: Rule::MemoryLatency,
        covers: |sort| matches!(sort.kind, GlobalLoad | GenericLoad | Texture | AsyncCopy),
        least_share: 0.4,
        least_queued: 0.0,
        diagnose: memory::global,
    },
    BySort {
        rule: Rule::RegisterSpills,
        covers: |sort| matches!(sort.kind, LocalLoad | LocalStore),
        least_share: 0.1,
        least_queued: 0.0,
        diagnose: memory::local,
    },
    BySort {
        rule: Rule::SharedMemory,
        covers: |sort| matches!(sort.kind, SharedLoad | SharedStore),
        least_share: 0.3,
        least_queued: 0.0,
        diagnose: memory::shared,
    },
    BySort {
        rule: Rule::Atomics,
        covers: |sort| matches!(sort.kind, Atomic | SharedAtomic),
        least_share: 0.2,
        least_queued: 0.0,
        diagnose: diagnosis::atomics,
    },
    BySort {
        rule: Rule::Fp64Pipe,
        covers: |sort| sort.pipe == Pipe::Fp64,
        least_share: 0.3,
        least_queued: 0.1,
        diagnose: diagnosis::fp64,
    },
    BySort {
        rule: Rule::SpecialFunctionPipe,
        covers: |sort| sort.pipe == Pipe::SpecialFunction,
        least_share: 0.3,
        least_queued: 0.1,
        diagnose: diagnosis::special_functions,
    },
];

const LEAST_BARRIER_SHARE: f64 = 0.3;
/// Higher than with causes, since the reason alone also covers local memory and atomics.
const LEAST_UNEXPLAINED_MEMORY_SHARE: f64 = 0.5;

/// Shares are judged by the low end of their interval.
pub fn findings(run: &Run, id: KernelId, device: &Device) -> Vec<Finding> {
    let kernel = &run.profile[id];
    let surely = |samples: Samples, least: f64| samples.share_of(kernel.samples()).low >= least;
    let finding = |rule, samples: Samples, blamed: Blamed, diagnose: fn(&Case) -> Diagnosis| {
        let (share, total_ns) = (
            samples.share_of(kernel.samples()).value,
            run.kernel_time_ns(id),
        );
        let case = Case {
            kernel,
            device,
            blamed,
            share,
        };
        let Diagnosis {
            what,
            detail,
            advice,
        } = diagnose(&case);
        let queued = case.blamed.queued.cycles > case.blamed.awaited.cycles;
        let mut evidence = format!(
            "{} of {} samples wait {}{what}: {} of its {}{}.",
            percent(share),
            count(kernel.samples().count),
            if queued { "or queue " } else { "" },
            run.duration((total_ns as f64 * share) as u64),
            run.duration(total_ns),
            run.a_step()
        );
        for sentence in detail.into_iter().chain(second_line(&case.blamed)) {
            evidence += &format!(" {sentence}");
        }
        let finding = Finding {
            kernel: Some(id),
            line: case.blamed.place().cloned(),
            advice,
            ..run.finding(rule, run.part_ns(total_ns, share), evidence)
        };
        audience::addressed(finding, kernel)
    };
    let mut found = Vec::new();
    for test in &BY_SORT {
        let blamed = Blamed::of(kernel, test.covers);
        if surely(blamed.total(), test.least_share) && surely(blamed.queued, test.least_queued) {
            found.push(finding(test.rule, blamed.total(), blamed, test.diagnose));
        }
    }
    if is_warp_specialized(kernel) {
        return found;
    }
    let waiting = kernel.stalls.of("long_scoreboard");
    if kernel.code.is_none() && surely(waiting, LEAST_UNEXPLAINED_MEMORY_SHARE) {
        let nothing = Blamed::of(kernel, |_| false);
        found.push(finding(
            Rule::MemoryLatency,
            waiting,
            nothing,
            memory::unexplained,
        ));
    }
    let waiting = kernel.stalls.of("barrier");
    if surely(waiting, LEAST_BARRIER_SHARE) {
        let barriers = Blamed::of(kernel, |sort| sort.kind == Barrier);
        found.push(finding(
            Rule::BarrierImbalance,
            waiting,
            barriers,
            diagnosis::barrier,
        ));
    }
    found
}

fn second_line(blamed: &Blamed) -> Option<String> {
    let (place, is_tied) = blamed.second()?;
    let place = format!("{}:{}", shortened(file_name(&place.file), 60), place.line);
    Some(match is_tied {
        true => format!("The samples do not tell this line from {place}."),
        false => format!("Nearly as much is due to {place}."),
    })
}

/// Such kernels, the matrix products of Hopper and later for one, park whole warps at barriers by design.
pub fn is_warp_specialized(kernel: &Kernel) -> bool {
    let samples: Samples = (["gmma", "warpgroup_arrive"].iter())
        .map(|reason| kernel.stalls.of(reason))
        .sum();
    let holds =
        |kind| (kernel.code.as_ref()).is_some_and(|code| code.holds(|sort| sort.kind == kind) > 0);
    samples.share_of(kernel.samples()).value >= 0.01 || holds(MatrixMultiply) && holds(AsyncBarrier)
}
