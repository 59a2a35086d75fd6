//! Which phase of the new profile is which of the old.

use std::collections::BTreeMap;

use gpuprof_model::steps::Phase;
use gpuprof_model::{Profile, Work};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

/// Phases that share fewer of their launches are different loops.
const LEAST_LIKENESS: f64 = 0.5;

/// Launches by kernel, once with their grid and once without.
type Launches<'a> = BTreeMap<(&'a str, Option<[u32; 3]>), u64>;

fn launches<'a>(profile: &'a Profile, phase: &Phase) -> Launches<'a> {
    let mut counts = Launches::new();
    for work in &phase.totals.work {
        if let Work::Kernel(id, config) = profile[work.shape].work {
            for grid in [None, Some(config.grid)] {
                let count = counts.entry((&profile[id].symbol, grid)).or_default();
                add(count, work.durations.count);
            }
        }
    }
    counts
}

/// From 0 to 1. The same kernels at other sizes give a half.
fn likeness(old: &Launches, new: &Launches) -> f64 {
    let [old_count, new_count] = [old, new].map(|counts| total(counts.values().copied()));
    let shared = old.iter().filter_map(|(key, &count)| {
        Some(ratio(count, old_count).min(ratio(*new.get(key)?, new_count)))
    });
    // Rounded, so that equally alike phases pair in their order.
    (shared.sum::<f64>() * 100.0).round() / 100.0
}

/// Positions among the old and new phases, by the new. A phase that split in two is in two pairs.
pub fn pairs(old: &Profile, new: &Profile) -> Vec<(usize, usize)> {
    let [of_old, of_new] = [old, new].map(|profile| -> Vec<Launches> {
        let phases = profile.steps.phases.iter();
        phases.map(|phase| launches(profile, phase)).collect()
    });
    let mut candidates = Vec::new();
    for (from, old) in of_old.iter().enumerate() {
        let all = of_new.iter().enumerate();
        candidates.extend(all.map(|(to, new)| (likeness(old, new), from, to)));
    }
    candidates
        .order_by(|a, b| (b.0.total_cmp(&a.0)).then(a.1.abs_diff(a.2).cmp(&b.1.abs_diff(b.2))));
    let mains = (old.steps.main_phase(), new.steps.main_phase());
    let (mut taken, mut partners) = (vec![false; of_old.len()], vec![None; of_new.len()]);
    for &(likeness, from, to) in &candidates {
        // A rewrite may leave no kernel as it was.
        let corresponds = of_old.len() == of_new.len() || mains == (Some(from), Some(to));
        if !taken[from] && partners[to].is_none() && (likeness >= LEAST_LIKENESS || corresponds) {
            (taken[from], partners[to]) = (true, Some(from));
        }
    }
    for &(likeness, from, to) in &candidates {
        if likeness > LEAST_LIKENESS {
            partners[to].get_or_insert(from);
        }
    }
    let numbered = partners.into_iter().enumerate();
    numbered
        .filter_map(|(to, from)| Some((from?, to)))
        .collect()
}
