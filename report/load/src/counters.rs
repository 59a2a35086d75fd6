//! Puts the GPU counters on the profile's axis, and gives kernels the samples that are theirs alone.

use gpuprof_model::timeline::{self, Event};
use gpuprof_model::{
    CounterSample, CounterSeries, GpuId, KernelId, Note, ProcessId, Profile, Work,
};
use gpuprof_record::file;
use gpuprof_record::{DeviceId, GpuCounter, GpuCounterBatch};
use gpuprof_terms::format::{counted, duration, percent};
use gpuprof_terms::sum::{ratio, total};

use super::note::note;

/// A sample is a kernel's when it ran for this much of the sample, and nothing else ran at all.
const OWN_SHARE: f64 = 0.9;

/// One device's samples in one process file, on that file's clock.
pub struct Scanned {
    pub device: DeviceId,
    aligned: bool,
    samples: Vec<CounterSample>,
}

pub fn scan(scanned: &mut Vec<Scanned>, batch: GpuCounterBatch) {
    let place = scanned
        .iter()
        .position(|known| known.device == batch.device)
        .unwrap_or_else(|| {
            scanned.push(Scanned {
                device: batch.device,
                aligned: true,
                samples: Vec::new(),
            });
            scanned.len() - 1
        });
    scanned[place].aligned &= batch.aligned;
    scanned[place]
        .samples
        .extend(batch.samples.iter().map(|sample| {
            let mut values = [f32::NAN; GpuCounter::ALL.len()];
            batch
                .counters
                .iter()
                .zip(&sample.values)
                .for_each(|(&counter, &value)| values[counter as usize] = value);
            CounterSample {
                start_ns: sample.start_ns,
                duration_ns: sample.duration_ns,
                values,
            }
        }));
}

/// Adds the samples whose middle is in the process's recorded time.
pub fn merge(profile: &mut Profile, process: ProcessId, gpu: GpuId, scanned: &Scanned) {
    let process = &profile[process];
    let shifted = scanned.samples.iter().map(|sample| CounterSample {
        start_ns: process.key.shift.apply(sample.start_ns),
        ..*sample
    });
    let mut samples: Vec<_> = shifted
        .filter(|sample| {
            process
                .recorded
                .contains(sample.start_ns.saturating_add(sample.duration_ns / 2))
        })
        .collect();
    let mut aligned = scanned.aligned;
    if let Some(place) = profile.counters.iter().position(|series| series.gpu == gpu) {
        let earlier = profile.counters.remove(place);
        aligned &= earlier.aligned;
        samples.extend(earlier.samples);
    }
    samples.sort_by_key(|sample| sample.start_ns);
    samples.dedup_by(|next, kept| next.end_ns() <= kept.end_ns());
    if !samples.is_empty() {
        profile.counters.push(CounterSeries {
            gpu,
            aligned,
            samples,
        });
        profile.counters.sort_by_key(|series| series.gpu);
    }
}

#[derive(Clone, Copy)]
enum Owner {
    Nobody,
    /// Time in which launches overlap counts once.
    Kernel {
        id: KernelId,
        covered_ns: u64,
        until_ns: u64,
    },
    Shared,
}

/// Fills in `Kernel::counters`, and says which kernels got none.
pub fn attribute(profile: &mut Profile) -> Option<Note> {
    if profile.counters.iter().all(|series| !series.aligned) {
        return None;
    }
    if profile.selection.range.is_some() {
        return Some(note(
            "counters_not_per_kernel",
            "GPU counters count all the work on a GPU, which a range hides in part, so they are not given per kernel. Report without --range for that.",
        ));
    }
    let mut owned = Vec::new();
    for series in profile.counters.iter().filter(|series| series.aligned) {
        let owners = match owners(profile, series) {
            Ok(owners) => owners,
            Err(error) => {
                return Some(note(
                    "counters_not_per_kernel",
                    format!(
                        "GPU counters are not given per kernel, because a file could not be read again: {error}."
                    ),
                ));
            }
        };
        owned.extend(
            owners
                .into_iter()
                .zip(&series.samples)
                .filter_map(|(owner, sample)| match owner {
                    Owner::Kernel { id, covered_ns, .. }
                        if ratio(covered_ns, sample.duration_ns) >= OWN_SHARE =>
                    {
                        Some((id, *sample, covered_ns))
                    }
                    _ => None,
                }),
        );
    }
    for (id, sample, covered_ns) in owned {
        profile.kernels[id.index()]
            .counters
            .get_or_insert_default()
            .add(&sample, covered_ns);
    }
    let without: Vec<_> = profile
        .kernels
        .iter()
        .filter(|kernel| kernel.counters.is_none())
        .collect();
    let share = percent(ratio(
        total(without.iter().map(|kernel| kernel.launches.total_ns)),
        profile.kernel_time_ns(),
    ));
    let interval = duration(profile.counters.first()?.samples.first()?.duration_ns);
    (!without.is_empty()).then(|| {
        let kernels = counted(without.len() as u64, "kernel");
        note("counters_short_kernels", format!("There are no GPU counters of their own for {kernels} ({share} of kernel time), which never had a sampled GPU alone for a whole sample of {interval}. Record with a shorter --counter-interval."))
    })
}

fn owners(profile: &Profile, series: &CounterSeries) -> Result<Vec<Owner>, file::Error> {
    let mut owners = vec![Owner::Nobody; series.samples.len()];
    for &process in &profile[series.gpu].processes {
        timeline::stream::<file::Error>(profile, process, |event| {
            if let Event::Op {
                start_ns,
                duration_ns,
                shape,
                ..
            } = event
                && profile[shape].gpu == series.gpu
            {
                // Work without times spoils the sample in which it was launched.
                let kernel = match (profile[shape].work, duration_ns) {
                    (Work::Kernel(id, _), Some(_)) => Some(id),
                    _ => None,
                };
                claim(
                    &mut owners,
                    &series.samples,
                    kernel,
                    start_ns,
                    start_ns.saturating_add(duration_ns.unwrap_or(1)),
                );
            }
            Ok(())
        })?;
    }
    Ok(owners)
}

fn claim(
    owners: &mut [Owner],
    samples: &[CounterSample],
    kernel: Option<KernelId>,
    start_ns: u64,
    end_ns: u64,
) {
    let first = samples.partition_point(|sample| sample.end_ns() <= start_ns);
    for (owner, sample) in owners
        .iter_mut()
        .zip(samples)
        .skip(first)
        .take_while(|(_, sample)| sample.start_ns < end_ns)
    {
        let (id, covered_ns, from_ns) = match (*owner, kernel) {
            (Owner::Nobody, Some(id)) => (id, 0, sample.start_ns),
            (
                Owner::Kernel {
                    id,
                    covered_ns,
                    until_ns,
                },
                Some(same),
            ) if id == same => (id, covered_ns, until_ns),
            _ => {
                *owner = Owner::Shared;
                continue;
            }
        };
        let until_ns = end_ns.min(sample.end_ns()).max(from_ns);
        *owner = Owner::Kernel {
            id,
            covered_ns: covered_ns + until_ns.saturating_sub(start_ns.max(from_ns)),
            until_ns,
        };
    }
}
