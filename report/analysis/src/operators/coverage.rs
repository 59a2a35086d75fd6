//! How much of the GPU's time has a speed, and why the rest has none.

use gpuprof_report_types::OperatorCoverage;
use gpuprof_terms::format::{percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use super::peaks;
use super::sums::Sums;
use crate::context::Context;

pub fn of(cx: &Context, whole: &Sums, blind_graph_ns: u64) -> OperatorCoverage {
    let share = |ns| ratio(ns, cx.work_time_ns);
    let (flops_share, bytes_share) = (
        share(whole.arithmetic.timed_ns),
        share(whole.memory_only_ns),
    );
    let mut sentences = vec![format!(
        "FLOPs are known for {} of the GPU time, and bytes alone for {} more.",
        percent(flops_share),
        percent(bytes_share)
    )];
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
