//! What the timeline merges, leaves out or may misplace.

use gpuprof_model::{ClockError, LONGEST_GAPS, Profile};
use gpuprof_terms::format::{counted, duration};

/// `cells_ns` are those of GPU work, of gaps, of the host and of steps.
pub fn remarks(profile: &Profile, cells_ns: [Option<u64>; 4], untimed: u64) -> Vec<String> {
    let mut remarks = Vec::new();
    let merged: Vec<String> = (["GPU work", "idle gaps", "host spans", "steps"]
        .iter()
        .zip(cells_ns))
    .filter_map(|(what, ns)| Some(format!("{what} under {}", duration(ns?))))
    .collect();
    if !merged.is_empty() {
        remarks.push(format!(
            "To keep this page small, short neighbours are merged: {}. A block keeps the count and time of each name in it, and spreads that time evenly. `gpuprof export --format perfetto` has every span.",
            merged.join(", ")
        ));
    }
    if (profile.gpus.iter()).any(|gpu| gpu.longest_gaps.len() >= LONGEST_GAPS) {
        remarks.push(format!("All idle time is drawn, but only each GPU's {LONGEST_GAPS} longest gaps name their cause."));
    }
    if untimed > 0 {
        let operations = counted(untimed, "GPU operation");
        remarks.push(format!("Not drawn: {operations} with no valid times."));
    }
    let caps_ns = profile.processes.iter().filter_map(|own| own.capped_ns);
    if let Some(ns) = caps_ns.min() {
        remarks.push(format!(
            "From {} on, --max-size kept totals but no timeline.",
            duration(ns)
        ));
    }
    if profile.counters.iter().any(|series| !series.aligned) {
        remarks.push("The counters' times may be some milliseconds off.".into());
    }
    match profile.clock_error {
        ClockError::OneClock => {}
        ClockError::AtMostNs(ns) => remarks.push(format!("Times on different hosts may be off by {}.", duration(ns))),
        ClockError::Unknown => remarks.push("The hosts' clocks are not synchronized, so their lanes may be shifted against each other.".into()),
    }
    remarks
}
