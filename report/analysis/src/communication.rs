//! Exposed communication, in all and for each collective.

use gpuprof_model::communication::{CollectiveKind, CollectiveTotal, Exposure};
use gpuprof_model::{Operation, Profile};
use gpuprof_report_types::{Collective, Communication};
use gpuprof_terms::format::{counted, duration};

pub fn section(profile: &Profile) -> Option<Communication> {
    let communication = profile.communication.as_ref()?;
    let (total, step) = (communication.total, mean_step(profile));
    let (shown, scope) = match (step, profile.gpus.len() as u64) {
        (Some(step), _) => (step, " a step".into()),
        (None, 1) => (total, String::new()),
        (None, gpus) => (total, format!(" on {}", counted(gpus, "GPU"))),
    };
    let is_capped = profile.processes.iter().any(|own| own.capped_ns.is_some());
    let caveat = match () {
        () if is_capped => Some("What came after --max-size is left out."),
        () if profile.sampling.serialized => Some("Under --exact no kernel overlaps another."),
        () if profile.selection.range.is_some() => {
            Some("Kernels from outside the range hide none of it here.")
        }
        () if profile.gpus.len() > 1 && profile.rank_times.is_empty() => {
            Some("No launcher gave ranks, so who waits for whom is not worked out.")
        }
        () => None,
    };
    let rows = communication.collectives.iter();
    Some(Communication {
        time_ns: total.time_ns,
        exposed_ns: total.exposed_ns,
        step_time_ns: step.map(|step| step.time_ns),
        step_exposed_ns: step.map(|step| step.exposed_ns),
        headline: format!(
            "{} of communication{scope}, {} of it with no other kernel running.",
            duration(shown.time_ns),
            duration(shown.exposed_ns)
        ),
        caveat: caveat.map(String::from),
        collectives: rows.map(|total| row(profile, total)).collect(),
    })
}

/// `None` unless the main phase communicates.
fn mean_step(profile: &Profile) -> Option<Exposure> {
    let (main, by_step) = (
        profile.steps.main_phase()?,
        &profile.communication.as_ref()?.by_step,
    );
    let (mut sum, mut count) = (Exposure::default(), 0);
    for (own, exposures) in profile.steps.loops.iter().zip(by_step) {
        for (step, &exposure) in own.steps.iter().zip(exposures) {
            if step.phase.map(usize::from) == Some(main) {
                sum.add(exposure);
                count += 1;
            }
        }
    }
    (sum.time_ns > 0).then(|| Exposure {
        time_ns: sum.time_ns / count,
        exposed_ns: sum.exposed_ns / count,
    })
}

fn row(profile: &Profile, total: &CollectiveTotal) -> Collective {
    let (kind, moving_ns) = (total.kind, total.time_ns - total.waiting_ns.unwrap_or(0));
    let kernel = kind.kernel.map(|id| &profile[id]);
    let rate = |bytes: f64| bytes * total.launches as f64 * 1e9 / moving_ns as f64;
    Collective {
        operation: kernel.map_or("peer copy", |_| kind.operation.name()),
        kernel: kernel.map(|kernel| kernel.id.clone()),
        name: kernel.map(|kernel| kernel.name.clone()),
        communicator: total.communicator.as_ref().map(Into::into),
        ranks: kind.ranks,
        bytes: kind.bytes,
        launches: total.launches,
        time_ns: total.time_ns,
        exposed_ns: total.exposed_ns,
        waiting_ns: total.waiting_ns,
        bytes_per_s: bus_bytes(kind).filter(|_| moving_ns > 0).map(rate),
    }
}

/// What one launch must send over a rank's link, so that rates compare across operations and sizes.
fn bus_bytes(kind: CollectiveKind) -> Option<f64> {
    use Operation::*;
    let others = || {
        let ranks = f64::from(kind.ranks.filter(|&ranks| ranks > 1)?);
        Some((ranks - 1.0) / ranks)
    };
    let factor = match kind.operation {
        AllReduce => 2.0 * others()?,
        AllGather | ReduceScatter | AllToAll | Gather | Scatter => others()?,
        Broadcast | Reduce | SendRecv => 1.0,
        Barrier | Collective => return None,
    };
    Some(kind.bytes? as f64 * factor)
}
