//! How much of the GPU's time has a speed, and why the rest has none.

use gpuprof_report_types::OperatorCoverage;
use gpuprof_terms::format::{percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use super::peaks;
use super::sums::Sums;
use crate::context::Context;

const WORTH_SAYING: f64 = 0.01;

pub fn of(cx: &Context, whole: &Sums, blind_graph_ns: u64, has_shapes: bool) -> OperatorCoverage {
    let share = |ns| ratio(ns, cx.work_time_ns);
    let (flops_share, bytes_share) = (
        share(whole.arithmetic.timed_ns),
        share(whole.memory_only_ns),
    );
    let mut sentences = vec![match has_shapes {
        true => format!(
            "FLOPs are known for {} of the GPU time, and bytes alone for {} more.",
            percent(flops_share),
            percent(bytes_share)
        ),
        false => "The operators have no shapes, so no FLOPs are known: use record --pytorch, \
            or give PyTorch's profiler record_shapes=True."
            .into(),
    }];
    let outside_share = share(cx.work_time_ns.saturating_sub(whole.work.total_ns));
    if outside_share >= WORTH_SAYING {
        let part = percent(outside_share);
        sentences.push(format!("Work in no operator's range is {part}."));
    }
    let triton = (cx.profile.kernels.iter()).filter(|kernel| kernel.symbol.starts_with("triton_"));
    let triton_ns = total(triton.map(|kernel| kernel.launches.total_ns));
    if triton_ns > 0 {
        let part = percent(share(triton_ns));
        sentences.push(format!(
            "Triton kernels, whose work no shape tells, are {part}."
        ));
    }
    if blind_graph_ns > 0 {
        let part = percent(share(blind_graph_ns));
        sentences.push(format!("Graphs whose capture was not seen are {part}."));
    }
    if whole.arithmetic.no_peak_ns > 0 {
        sentences.push(
            match cx.profile.gpus.iter().find(|gpu| !peaks::is_known(gpu)) {
                Some(gpu) if gpu.device.name.is_empty() => {
                    "The GPU is not named, so its peak is not known.".into()
                }
                Some(gpu) => format!(
                    "The peak of {} is not known.",
                    shortened(&gpu.device.name, 60)
                ),
                None => {
                    "A product whose kernel does not name its data type is given no peak.".into()
                }
            },
        );
    }
    OperatorCoverage {
        flops_share,
        bytes_share,
        text: sentences.join(" "),
    }
}
