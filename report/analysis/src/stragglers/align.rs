//! Finds the same step on each rank of a group.

use gpuprof_model::Profile;
use gpuprof_model::communication::{RankTime, Split};
use rustc_hash::FxHashMap;

/// The steps that all of them have, in order: for each, every rank's. Empty where the ranks' steps
/// are not the same thing.
pub fn common_steps<'a>(profile: &Profile, ranks: &[&'a RankTime]) -> Vec<Vec<&'a Split>> {
    let first = ranks[0];
    let meetings: FxHashMap<u64, usize> = (first.steps.iter().enumerate())
        .filter_map(|(at, step)| Some((step.meeting?, at)))
        .collect();
    let mut rows: Vec<Vec<&Split>> = vec![Vec::new(); first.steps.len()];
    for (column, rank) in ranks.iter().enumerate() {
        let met = |step: &Split| meetings.get(&step.meeting?).copied();
        let has_met = rank.steps.iter().filter_map(met).count() * 2 > rank.steps.len();
        let host = |time: &RankTime| &profile[time.process].info.boot_id;
        let extra = first.steps.len() as isize - rank.steps.len() as isize;
        let is_windowed = profile[rank.process].info.windowed;
        for (at, step) in rank.steps.iter().enumerate() {
            let place = match () {
                () if has_met => met(step),
                () if extra == 0 && !is_windowed => Some(at),
                () if is_windowed || host(rank) == host(first) => most_overlapped(first, step),
                // Ranks differ in how much of their start is warm-up, and they stop together.
                () => at.checked_add_signed(extra),
            };
            let row = place.and_then(|place| rows.get_mut(place));
            if let Some(row) = row.filter(|row| row.len() == column) {
                row.push(step);
            }
        }
    }
    // A last step ends with its kernels, before any wait in MPI.
    let is_whole = |step: &&Split| step.timed || step.meeting.is_some();
    rows.retain(|row| row.len() == ranks.len() && row.iter().all(is_whole));
    let most = ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(0);
    if rows.len() * 3 < most * 2 && rows.len() + 2 < most {
        rows.clear();
    }
    rows
}

/// The one of `rank`'s steps that holds this one's middle.
fn most_overlapped(rank: &RankTime, step: &Split) -> Option<usize> {
    let middle_ns = step.start_ns + step.duration_ns / 2;
    let begun = rank.steps.partition_point(|it| it.start_ns <= middle_ns);
    let holds = |&at: &usize| middle_ns - rank.steps[at].start_ns < rank.steps[at].duration_ns;
    begun.checked_sub(1).filter(holds)
}
