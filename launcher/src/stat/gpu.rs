//! The GPU's figures, from the profile of each run.

use std::collections::BTreeSet;

use gpuprof_record::{GpuCounter, Note};
use gpuprof_report::analysis::transfers;
use gpuprof_report::model::{GpuId, GpuMetric, Profile};
use gpuprof_report::{Progress, Request};

use super::figure::Figure;
use super::run::Run;

/// Notes on what `stat` turned off itself, or does not show.
const BESIDE_THE_POINT: [&str; 6] = [
    "counters_instead",
    "sampling_off",
    "stacks_thinned",
    "host_off",
    "missing_ranks",
    "counters_short_kernels",
];

const NOT_MEASURED: &str = "not measured; see the notes";
const TOTALS_BEGIN: &str = "the whole device's traffic, from up to a millisecond after the first launch: earlier copies are not in it";
const SAMPLES_MISSING: [&str; 3] = ["counters_overflow", "counters_capped", "counters_failed"];

pub fn figures(runs: &[Run]) -> (Vec<Figure>, Vec<Note>) {
    let load = |folder: &tempfile::TempDir| {
        gpuprof_report::load(&Request::folder(folder.path()), &Progress::default())
    };
    let (mut profiles, mut notes) = (Vec::new(), Vec::<Note>::new());
    for loaded in runs.iter().flat_map(|run| &run.profile).map(load) {
        let own = match &loaded {
            Ok(profile) => profile.notes.clone(),
            Err(error) => vec![Note {
                code: "unreadable".into(),
                message: format!("A run's GPU data was lost: {error}."),
            }],
        };
        for note in own {
            if !BESIDE_THE_POINT.contains(&note.code.as_str())
                && notes.iter().all(|known| known.code != note.code)
            {
                notes.push(note);
            }
        }
        profiles.push(loaded.ok().filter(|profile| !profile.work.is_empty()));
    }
    if profiles.iter().all(Option::is_none) {
        return (Vec::new(), notes);
    }

    let over_runs = |name: &str, unit, value: &dyn Fn(&Profile) -> Option<f64>| {
        let values = profiles.iter().map(|profile| {
            profile
                .as_ref()
                .and_then(value)
                .ok_or_else(|| NOT_MEASURED.to_owned())
        });
        Figure::new(name, unit, values)
    };
    let mut figures = vec![
        over_runs("kernel launches", "", &|profile| {
            Some(
                profile
                    .kernels
                    .iter()
                    .map(|kernel| kernel.launches.count as f64)
                    .sum(),
            )
        }),
        over_runs("kernel time", "msec", &|profile| {
            let timed = profile.kernels.is_empty()
                || profile
                    .kernels
                    .iter()
                    .any(|kernel| kernel.launches.timed() > 0);
            timed.then(|| profile.kernel_time_ns() as f64 / 1e6)
        }),
    ];

    let kinds: BTreeSet<_> = profiles
        .iter()
        .flatten()
        .flat_map(transfers)
        .map(|total| total.kind)
        .collect();
    for kind in kinds {
        let total = |profile: &Profile| {
            transfers(profile)
                .into_iter()
                .find(|total| total.kind == kind)
        };
        let bandwidth = over_runs("while it ran", "GB/s", &|profile| {
            Some(total(profile)?.bytes_per_second()? / 1e9)
        });
        let bytes = over_runs(&format!("bytes: {}", kind.describe()), "", &|profile| {
            Some(total(profile).map_or(0.0, |total| total.bytes as f64))
        });
        figures.push(Figure {
            ratios: vec![bandwidth],
            ..bytes
        });
    }

    let sampled: BTreeSet<GpuId> = profiles
        .iter()
        .flatten()
        .flat_map(|profile| &profile.counters)
        .map(|series| series.gpu)
        .collect();
    for &gpu in &sampled {
        let name = |label: &str| match sampled.len() {
            1 => label.to_owned(),
            _ => format!("GPU {}: {label}", gpu.0),
        };
        for (label, counter) in [
            ("bytes: DRAM read", GpuCounter::DramReadBytes),
            ("bytes: DRAM write", GpuCounter::DramWriteBytes),
        ] {
            let bytes = profiles.iter().map(|profile| {
                total(profile.as_ref().ok_or(NOT_MEASURED)?, gpu, counter).map_err(str::to_owned)
            });
            figures.push(Figure {
                caveat: Some(TOTALS_BEGIN),
                ..Figure::new(name(label), "", bytes)
            });
        }
        for metric in GpuMetric::ALL {
            let (unit, scale) = metric.unit();
            figures.push(over_runs(&name(metric.label()), unit, &|profile| {
                Some(profile.counter_totals(gpu).value(metric)? / scale)
            }));
        }
    }
    (figures, notes)
}

/// A rate holds where samples are missing, but a total would be too low.
fn total(profile: &Profile, gpu: GpuId, counter: GpuCounter) -> Result<f64, &'static str> {
    let series = profile.counters.iter().filter(|series| series.gpu == gpu);
    let samples = series.flat_map(|series| &series.samples);
    let first = samples.clone().next().ok_or(NOT_MEASURED)?;
    let values = samples.map(|sample| f64::from(sample.values[counter as usize]));
    let sum: f64 = values.sum();
    if !sum.is_finite()
        || (profile.notes.iter()).any(|note| SAMPLES_MISSING.contains(&note.code.as_str()))
    {
        Err("some samples of the GPU's counters are missing, so a total would be too low")
    } else if profile.kernel_time_ns() <= first.duration_ns {
        Err(
            "the kernels ran for less than the counters' first sample, which has no true value; run more of them",
        )
    } else {
        Ok(sum.round())
    }
}
