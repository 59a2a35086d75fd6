//! Divides a kernel's GPU time and samples among its callers and lines, in whole numbers.
//!
//! Time is measured by caller and samples by line, and both of those sums are kept. A caller's time
//! goes to the lines by their samples. A line's samples go to the callers by their time, unless
//! `--exact` recorded whose they are.

use std::io;

use gpuprof_analysis::Caller;
use gpuprof_cubin::split_samples;
use gpuprof_model::{Kernel, Samples};
use gpuprof_terms::sum::total;
use rustc_hash::FxHashMap;

/// Gives `visit` a position in `callers`, one in the kernel's lines, the time and the samples. The position
/// after the last stands for no line. There must be a caller. Samples go only to the
/// callers that `is_sampled` passes, if there are any.
pub fn divide(
    kernel: &Kernel,
    callers: &[Caller],
    is_sampled: impl Fn(usize) -> bool,
    mut visit: impl FnMut(usize, usize, u64, u64) -> io::Result<()>,
) -> io::Result<()> {
    let no_line = kernel.lines.len();
    let lines: Vec<Samples> = kernel
        .lines
        .iter()
        .map(|line| line.samples())
        .chain([kernel.unplaced])
        .collect();
    let own = own_samples(kernel, callers);
    let mut unowned: Vec<u64> = lines.iter().map(|samples| samples.count).collect();
    for (&line, samples) in own.iter().flatten() {
        unowned[line] = unowned[line].saturating_sub(samples.count);
    }
    let exact = own.iter().any(|own| !own.is_empty());
    let any_sampled = (0..callers.len()).any(&is_sampled);
    let takes_part = |at: usize| u64::from(is_sampled(at) || !any_sampled);
    let times_ns: Vec<u64> = (0..callers.len())
        .map(|at| callers[at].launches.total_ns * takes_part(at))
        .collect();
    let quotas = split_samples(total(unowned.iter().copied()), &times_ns);
    for (at, ((caller, own), quota)) in callers.iter().zip(&own).zip(quotas).enumerate() {
        let own = |line| own.get(&line).copied().unwrap_or_default();
        let weight = |line| if exact { own(line) } else { lines[line] }.cycles as u64;
        let mut weights: Vec<u64> = (0..=no_line).map(weight).collect();
        if weights.iter().all(|&weight| weight == 0) {
            weights[no_line] = 1;
        }
        // Taking each quota from what is left makes the last caller take exactly the rest.
        let taken = split_samples(quota, &unowned);
        for (line, time_ns) in split_samples(caller.launches.total_ns, &weights)
            .into_iter()
            .enumerate()
        {
            unowned[line] = unowned[line].saturating_sub(taken[line]);
            let samples = taken[line].saturating_add(own(line).count);
            if time_ns > 0 || samples > 0 {
                visit(at, line, time_ns, samples)?;
            }
        }
    }
    Ok(())
}

/// For each caller, by line: the samples that name one of its launches.
fn own_samples(kernel: &Kernel, callers: &[Caller]) -> Vec<FxHashMap<usize, Samples>> {
    let sites = callers
        .iter()
        .enumerate()
        .flat_map(|(index, caller)| caller.sites.iter().map(move |site| (site, index)));
    let caller_of: FxHashMap<_, _> = sites.collect();
    let mut own = vec![FxHashMap::<usize, Samples>::default(); callers.len()];
    for instruction in kernel.instructions.values() {
        for (site, &samples) in &instruction.by_site {
            if let Some(&caller) = caller_of.get(site) {
                own[caller]
                    .entry(instruction.line.unwrap_or(kernel.lines.len()))
                    .or_default()
                    .merge(samples);
            }
        }
    }
    own
}
