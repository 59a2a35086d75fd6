//! What was recorded, and where.

use gpuprof_model::{Gpu, GpuId, Kernel, Maker, Note, Process, ProcessId, Profile, SourceState};
use gpuprof_report_types::{self as types, Sampling, Selection};
use gpuprof_terms::format::name_list;
use gpuprof_terms::sum::{ratio, total};

use crate::context::Context;
use crate::unobserved::unobserved;

pub fn selection(cx: &Context) -> Selection {
    let cut = &cx.profile.selection.cut;
    Selection {
        from_ns: cut.from_ns,
        to_ns: cut.to_ns,
        first_step: cut.steps.as_ref().map(|steps| *steps.start()),
        last_step: (cut.steps.as_ref().map(|steps| *steps.end())).filter(|&last| last < u32::MAX),
        phase: cut.phase,
        rank: cx.profile.selection.rank,
        range: cx.profile.selection.range.clone(),
        window: cx.profile.selection.window,
        kernel: cx.request.kernel.clone(),
    }
}

pub fn notes(cx: &Context) -> Vec<types::Note> {
    let chosen = || cx.listed.iter().map(|&id| &cx.profile[id]);
    let row = |note: &Note| types::Note {
        code: note.code.clone(),
        message: note.message.clone(),
        about_others: cx.request.kernel.is_some()
            && !chosen().any(|kernel| concerns(&note.code, kernel)),
    };
    cx.profile.notes.iter().map(row).collect()
}

/// Whether a note says anything about a kernel.
fn concerns(code: &str, kernel: &Kernel) -> bool {
    match code {
        "unsampled_kernels" => false,
        "no_lines" | "cubin_missing" => kernel.lines.is_empty(),
        "numba_lines" => kernel.maker() == Maker::Numba,
        "debug_build" | "own_debug_build" => kernel.debug_info,
        "source_stale" | "source_missing" => kernel
            .sources
            .values()
            .any(|source| source.state != SourceState::Saved),
        _ => true,
    }
}

pub fn processes(profile: &Profile) -> Vec<types::Process> {
    let row = |(id, process): (ProcessId, &Process)| types::Process {
        label: process.label(),
        host: process.info.host.clone(),
        pid: process.info.pid,
        rank: process.info.rank,
        complete: process.complete,
        running: process.running,
        command: process.info.command.clone(),
        job: process.info.job.clone(),
        start_ns: process.start_ns,
        last_record_ns: process.end_ns,
        recorded_ns: process.recorded.total_ns(),
        lost_launches: process.lost_launches,
        pc_sampler: profile.sampling.samplers.contains(&id),
        host_event: process
            .host_sampler
            .as_ref()
            .map(|sampler| sampler.event.clone()),
    };
    ProcessId::all(profile).map(row).collect()
}

pub fn gpus(profile: &Profile) -> Vec<types::Gpu> {
    let hosts_differ = profile
        .gpus
        .windows(2)
        .any(|pair| pair[0].host != pair[1].host);
    let row = |(id, gpu): (GpuId, &Gpu)| {
        let (device, usage, described) = (&gpu.device, &gpu.usage, gpu.device.sm_count > 0);
        let (major, minor) = device.compute_capability;
        types::Gpu {
            label: id.label(),
            about: about(profile, gpu, hosts_differ),
            host: gpu.host.clone(),
            name: (!device.name.is_empty()).then(|| device.name.clone()),
            uuid: (device.uuid != [0; 16])
                .then(|| format!("{:032x}", u128::from_be_bytes(device.uuid))),
            compute_capability: described.then(|| format!("{major}.{minor}")),
            sm_count: described.then_some(device.sm_count),
            busy_ns: usage.busy_ns(),
            busy_share: (usage.watched_ns() > 0)
                .then(|| ratio(usage.busy_ns(), usage.watched_ns())),
            kernel_ns: usage.kernel_ns,
            copy_ns: usage.copy_ns,
            idle_ns: usage.idle_ns,
            untraced_ns: usage.untraced_ns,
            observed_ns: gpu.observed.seen.total_ns(),
            unobserved: unobserved(gpu),
        }
    };
    GpuId::all(profile).map(row).collect()
}

fn about(profile: &Profile, gpu: &Gpu, with_host: bool) -> String {
    let mut users: Vec<String> = gpu
        .processes
        .iter()
        .map(|&id| profile[id].label())
        .collect();
    users.dedup();
    let mut facts = vec![gpu.device.name.clone()];
    facts.extend(with_host.then(|| gpu.host.clone()));
    facts.extend((profile.processes.len() > 1).then(|| name_list(users, 3)));
    facts.retain(|fact| !fact.is_empty());
    facts.join(", ")
}

pub fn sampling(profile: &Profile) -> Sampling {
    let sampling = &profile.sampling;
    let sampled = |count: u64| (!sampling.samplers.is_empty()).then_some(count);
    Sampling {
        periods: sampling.periods.clone(),
        exact: sampling.serialized,
        samples: sampled(total(
            profile.kernels.iter().map(|kernel| kernel.samples().count),
        )),
        dropped: sampled(sampling.dropped),
        non_user: sampled(sampling.non_user),
        lost: sampled(sampling.lost),
    }
}
