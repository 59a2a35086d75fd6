//! Step times before and after, and which kind of work changed.

use gpuprof_model::steps::Phase;
use gpuprof_model::{Category, Durations, Profile};
use gpuprof_report_types::diff::Trend;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

use super::change::{Change, Estimate, LEAST_NOISE, margin_of_mean_ns};
use super::pairing::pairs;
use super::settings::{LEAST_KERNEL_SHARE, Settings};
use crate::categories::{Sorter, idle_ns, overlap_ns};

/// Fewer steps give no 95% interval of a median.
const LEAST_FOR_MEDIAN: u64 = 6;

#[derive(Clone, Debug)]
pub struct PhaseDiff<'a> {
    pub old: &'a Phase,
    pub new: &'a Phase,
    pub median: Change,
    /// It also sees a change that slows only some of the steps.
    pub mean: Change,
    /// Of a mean step. The largest change first, and those within the noise last.
    pub categories: Vec<(Category, Change)>,
    /// The time that those count twice. `None` where no work overlaps.
    pub overlap: Option<Change>,
    /// It has enough of the steady time to fail a comparison.
    pub significant: bool,
    /// Only with [`Settings::per_step`].
    pub regressed: bool,
}

struct Side<'a> {
    phase: &'a Phase,
    median: Estimate,
    mean: Estimate,
    /// In the order of [`Category::ALL`].
    categories: Vec<Estimate>,
    overlap: Estimate,
    share: f64,
}

fn sides(profile: &Profile) -> Vec<Side<'_>> {
    let phases = &profile.steps.phases;
    let mut times = vec![(Vec::new(), Durations::default()); phases.len()];
    for step in profile.steps.loops.iter().flat_map(|own| &own.steps) {
        if let Some((timed, summed)) = step.phase.map(|at| &mut times[usize::from(at)]) {
            timed.extend(step.timed.then(|| step.duration_ns()));
            if step.summed {
                summed.push(Some(step.duration_ns()));
            }
        }
    }
    let (sorter, steady_ns) = (
        Sorter::of(profile),
        total(phases.iter().map(|own| own.time_ns)),
    );
    let sides = phases
        .iter()
        .zip(times)
        .map(|(phase, (mut timed, summed))| {
            // The ranks of a job wait for each other, so their steps are not so many more measurements.
            let loops = (timed.len() as u64).div_ceil(phase.steps.max(1)).max(1);
            let mean_margin_ns = margin_of_mean_ns(&summed, summed.timed().div_ceil(loops));
            timed.order();
            let median_margin_ns = margin_of_median_ns(&timed, timed.len() as u64 / loops);
            Side {
                phase,
                median: Estimate::one(
                    phase.median_ns as f64,
                    median_margin_ns.unwrap_or(mean_margin_ns),
                ),
                mean: Estimate::one(summed.mean_ns().unwrap_or(0.0), mean_margin_ns),
                categories: categories(&sorter, phase, mean_margin_ns),
                overlap: Estimate::one(overlap_ns(phase) as f64, mean_margin_ns),
                share: ratio(phase.time_ns, steady_ns),
            }
        });
    sides.collect()
}

/// Half the distance between the order statistics that hold the true median 19 times in 20.
fn margin_of_median_ns(sorted_ns: &[u64], count: u64) -> Option<f64> {
    let reach = 0.98 / (count as f64).sqrt();
    let last = sorted_ns
        .len()
        .checked_sub(1)
        .filter(|_| count >= LEAST_FOR_MEDIAN)?;
    let low = ((0.5 - reach) * sorted_ns.len() as f64) as usize;
    Some((sorted_ns[last - low] - sorted_ns[low]) as f64 / 2.0)
}

fn categories(sorter: &Sorter, phase: &Phase, step_margin_ns: f64) -> Vec<Estimate> {
    let mut groups = vec![Vec::new(); Category::ALL.len()];
    for work in &phase.totals.work {
        groups[sorter.category(work.shape) as usize].push(work.durations);
    }
    let steps = phase.summed_steps.max(1) as f64;
    // Launches that differ by design, such as collectives of many sizes, would hide what moves the step.
    let per_step = |groups: &Vec<Durations>| {
        Estimate::total(groups).map_or(Estimate::one(0.0, 0.0), |total| {
            total.divided(steps).no_noisier_than(step_margin_ns)
        })
    };
    let mut estimates: Vec<Estimate> = groups.iter().map(per_step).collect();
    let idle_ns = idle_ns(phase) as f64;
    estimates[Category::Idle as usize] = Estimate::one(idle_ns, step_margin_ns);
    estimates
}

/// In the order of the new profile's phases.
pub fn compare<'a>(old: &'a Profile, new: &'a Profile, settings: Settings) -> Vec<PhaseDiff<'a>> {
    let (of_old, of_new) = (sides(old), sides(new));
    let pair = |(from, to): (usize, usize)| {
        let (old, new) = (&of_old[from], &of_new[to]);
        let (median, mean) = (
            Change::between(old.median, new.median),
            Change::between(old.mean, new.mean),
        );
        let change = |category: Category| {
            let at = category as usize;
            (
                category,
                Change::between(old.categories[at], new.categories[at]),
            )
        };
        let mut categories = Vec::from(Category::ALL.map(change));
        categories.retain(|(_, change)| change.old_ns + change.new_ns > 0.0);
        categories.order_by_key(|(_, change)| {
            let changed = change.trend() != Trend::NoChange;
            let size_ns = if changed {
                change.rise_ns().abs()
            } else {
                change.new_ns
            };
            std::cmp::Reverse((changed, size_ns as u64))
        });
        let significant = old.share.max(new.share) >= LEAST_KERNEL_SHARE;
        let rose = [median, mean]
            .iter()
            .any(|time| time.regressed(settings.threshold));
        PhaseDiff {
            old: old.phase,
            new: new.phase,
            median,
            mean,
            categories,
            overlap: Some(Change::between(old.overlap, new.overlap))
                .filter(|own| own.old_ns.max(own.new_ns) > mean.old_ns * LEAST_NOISE),
            significant,
            regressed: settings.per_step && significant && rose,
        }
    };
    pairs(old, new).into_iter().map(pair).collect()
}
