//! What to try next: rules that read a [`Profile`] and name a place, the evidence and a change.
//!
//! A rule stays silent where the data cannot carry it: see [`withheld`].

mod audience;
mod blame;
mod copies;
mod diagnosis;
mod finding;
mod gain;
mod grid;
mod idle;
mod memory;
mod occupancy;
mod ranks;
mod run;
mod stalls;

use std::cmp::Reverse;

use gpuprof_model::{Kernel, KernelId, Profile, residency};
pub use gpuprof_report_types::Rule;
use gpuprof_terms::format::shortened;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

pub use finding::Finding;
use run::Run;

pub const MOST: usize = 5;
/// With less of the run at stake, a finding is not worth a place in the summary.
const LEAST_SHARE: f64 = 0.005;

/// Those of the main phase, or of a run that has none.
pub fn findings(profile: &Profile) -> Vec<Finding> {
    match profile.steps.main_phase() {
        Some(position) => of_phase(profile, position),
        None => Run::of(profile).map(of_run).unwrap_or_default(),
    }
}

pub fn of_phase(profile: &Profile, position: usize) -> Vec<Finding> {
    of_run(Run::of_phase(profile, position))
}

/// At most [`MOST`], the largest stake first. Kernels make one for each rule, and libraries' another.
fn of_run(run: Run) -> Vec<Finding> {
    let profile = run.profile;
    let mut found: Vec<Finding> = Vec::new();
    for finding in ranked(in_kernels(&run).into_iter().flatten().collect()) {
        let alike = |first: &&mut Finding| {
            (first.rule, first.is_for_caller) == (finding.rule, finding.is_for_caller)
        };
        match found.iter_mut().find(alike) {
            Some(first) => {
                if first.also.is_empty() {
                    first.evidence.insert_str(0, "In the first: ");
                }
                first.at_stake_ns = total([first.at_stake_ns, finding.at_stake_ns]);
                first.share = run.share(first.at_stake_ns);
                first.also.extend(finding.kernel);
            }
            None => found.push(finding),
        }
    }
    // `--exact` puts a pause after each kernel, so its idle time says nothing about the program.
    if !profile.sampling.serialized && profile.outweighed_by().is_none() {
        let rules = [idle::starved, idle::syncs, idle::tiny_kernels];
        found.extend(rules.iter().filter_map(|rule| rule(&run)));
    }
    found.extend(copies::pageable(&run));
    ranks::imbalance(&run, &mut found);
    found.retain(|finding| finding.share >= LEAST_SHARE);
    for finding in &mut found {
        finding.gain = (run.phase).and_then(|phase| gain::most(phase, run.overlap, finding));
    }
    ranked(found).into_iter().take(MOST).collect()
}

/// By [`KernelId::index`]: at most [`MOST`] about each kernel, however small its part of the run.
pub fn of_kernels(profile: &Profile) -> Vec<Vec<Finding>> {
    let mut found = Run::of(profile)
        .map(|run| in_kernels(&run))
        .unwrap_or_default();
    found.resize(profile.kernels.len(), Vec::new());
    let top = |own| ranked(own).into_iter().take(MOST).collect();
    found.into_iter().map(top).collect()
}

fn in_kernels(run: &Run) -> Vec<Vec<Finding>> {
    let profile = run.profile;
    let devices = residency::devices(profile);
    let of_kernel = |(id, kernel): (KernelId, &Kernel)| {
        let mut found = Vec::new();
        let Some(device) = devices[id.index()].filter(|_| !run.configs(id).is_empty()) else {
            return found;
        };
        if !kernel.is_communication() {
            found.extend(grid::too_small(run, id, device));
        }
        if withheld(kernel).is_none() {
            found.extend(stalls::findings(run, id, device));
            found.extend(occupancy::low(run, id, device));
        }
        found
    };
    KernelId::all(profile).map(of_kernel).collect()
}

/// A reader would take silence about the main kernel's samples for a clean bill.
pub(crate) fn not_judged(profile: &Profile) -> Option<String> {
    let main = profile.kernels.first().filter(|kernel| {
        kernel.debug_info
            && kernel.samples().count > 0
            && ratio(kernel.launches.total_ns, profile.kernel_time_ns()) >= 0.1
    })?;
    Some(format!(
        "The stalls of {} are not judged: {}.",
        shortened(&main.name, 48),
        withheld(main)?
    ))
}

/// Why a kernel's stalls give no finding, whatever they are.
pub fn withheld(kernel: &Kernel) -> Option<&'static str> {
    match kernel {
        _ if kernel.is_communication() => Some("a collective mostly waits for other ranks"),
        _ if kernel.debug_info && kernel.debug_forced => {
            Some("a debug build does not stall as the real one does; record with --jit-info=lines")
        }
        _ if kernel.debug_info => {
            Some("a debug build does not stall as the real one does; build with -lineinfo, not -G")
        }
        _ if !kernel.sampled => Some("there are no PC samples"),
        _ if kernel.has_few_samples() => Some("there are too few samples"),
        _ => None,
    }
}

fn ranked(mut found: Vec<Finding>) -> Vec<Finding> {
    found.order_by_key(|finding| Reverse(finding.at_stake_ns));
    found
}
