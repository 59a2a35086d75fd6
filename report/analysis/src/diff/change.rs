//! A time before and after, and how far the two may differ by chance.

use gpuprof_model::Durations;
use gpuprof_report_types::diff::Trend;

use super::settings::Settings;

/// The margin of a launch that has no others to be compared with, as a fraction of its time.
const LONE_MARGIN: f64 = 0.1;
/// Clocks drift between runs, which the spread within a run cannot show.
pub(super) const LEAST_NOISE: f64 = 0.005;
/// Two ticks of the GPU's timer, for each launch.
const LEAST_NOISE_NS: f64 = 64.0;

/// The total time of some launches, with the half-width of its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    ns: f64,
    margin_ns: f64,
    launches: f64,
}

impl Estimate {
    /// `groups` are the launches of each call site and configuration. That these differ from each
    /// other is the program's doing and no noise, so the spread is taken within them where it can be.
    pub(super) fn total(groups: &[Durations]) -> Option<Self> {
        let mut all = Durations::default();
        groups.iter().for_each(|group| all.merge(group));
        let ns = all.measured_ns()? as f64;
        let timed = || groups.iter().filter(|group| group.timed() > 0);
        let repeated = timed().count() as u64 * 2 <= all.timed();
        let (mut variance, mut freedom, mut lone) = (0.0, 0, 0.0);
        for group in if repeated {
            groups
        } else {
            std::slice::from_ref(&all)
        } {
            match group.deviation_ns() {
                Some(deviation) => {
                    variance += group.timed() as f64 * deviation * deviation;
                    gpuprof_terms::sum::add(&mut freedom, group.timed() - 1);
                }
                None => lone += (group.total_ns as f64 * LONE_MARGIN).powi(2),
            }
        }
        let margin_ns = (student(freedom).powi(2) * variance + lone).sqrt();
        Some(Self {
            ns,
            margin_ns,
            launches: all.timed() as f64,
        })
    }

    pub(super) fn one(ns: f64, margin_ns: f64) -> Self {
        Self {
            ns,
            margin_ns,
            launches: 1.0,
        }
    }

    /// Shared evenly among so many steps.
    pub(super) fn divided(self, steps: f64) -> Self {
        self.scaled(self.launches / steps)
    }

    pub(super) fn no_noisier_than(self, margin_ns: f64) -> Self {
        Self {
            margin_ns: self.margin_ns.min(margin_ns),
            ..self
        }
    }

    /// The same for another number of launches.
    fn scaled(self, launches: f64) -> Self {
        let factor = launches / self.launches;
        Self {
            ns: self.ns * factor,
            margin_ns: self.margin_ns * factor,
            launches,
        }
    }
}

/// Of `times`, which are worth `count` independent ones.
pub(super) fn margin_of_mean_ns(times: &Durations, count: u64) -> f64 {
    match times.deviation_ns().filter(|_| count > 1) {
        Some(deviation_ns) => student(count - 1) * deviation_ns / (count as f64).sqrt(),
        None => times.mean_ns().unwrap_or(0.0) * LONE_MARGIN,
    }
}

/// Student's t for a two-sided 95% interval.
fn student(freedom: u64) -> f64 {
    match freedom {
        0 | 1 => 12.71,
        2 => 4.3,
        3 => 3.18,
        4 => 2.78,
        _ => 1.96 + 2.4 / (freedom as f64 - 1.0),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub old_ns: f64,
    pub new_ns: f64,
    /// A difference up to this is called no change.
    pub noise_ns: f64,
}

impl Change {
    pub(super) fn of_means(old: Estimate, new: Estimate) -> Self {
        Self::between(old.scaled(1.0), new.scaled(1.0))
    }

    pub(super) fn of_totals(
        pairs: impl Iterator<Item = (Option<Estimate>, Option<Estimate>)>,
        settings: Settings,
    ) -> Self {
        let mut sums = [Estimate {
            ns: 0.0,
            margin_ns: 0.0,
            launches: 0.0,
        }; 2];
        for (old, new) in pairs {
            let old = match (old, new) {
                (Some(old), Some(new)) if settings.per_launch => Some(old.scaled(new.launches)),
                _ => old,
            };
            for (sum, part) in sums.iter_mut().zip([old, new]) {
                let Some(part) = part else { continue };
                sum.ns += part.ns;
                sum.margin_ns = sum.margin_ns.hypot(part.margin_ns);
                sum.launches += part.launches;
            }
        }
        Self::between(sums[0], sums[1])
    }

    pub(super) fn between(old: Estimate, new: Estimate) -> Self {
        let least_ns = (old.ns * LEAST_NOISE).max(LEAST_NOISE_NS * old.launches.min(new.launches));
        Self {
            old_ns: old.ns,
            new_ns: new.ns,
            noise_ns: old.margin_ns.hypot(new.margin_ns).max(least_ns),
        }
    }

    pub fn rise_ns(self) -> f64 {
        self.new_ns - self.old_ns
    }

    /// The rise as a fraction of the old time, if there was any.
    pub fn rise(self) -> Option<f64> {
        (self.old_ns > 0.0).then(|| self.rise_ns() / self.old_ns)
    }

    /// The noise as a fraction of the old time, if there was any.
    pub fn noise(self) -> Option<f64> {
        (self.old_ns > 0.0).then(|| self.noise_ns / self.old_ns)
    }

    pub fn trend(self) -> Trend {
        match self.rise_ns() {
            ns if ns > self.noise_ns => Trend::Slower,
            ns if ns < -self.noise_ns => Trend::Faster,
            _ => Trend::NoChange,
        }
    }

    pub(super) fn is_above(self, threshold: f64) -> bool {
        self.rise_ns() > self.old_ns * threshold
    }

    pub fn regressed(self, threshold: f64) -> bool {
        self.trend() == Trend::Slower && self.is_above(threshold)
    }
}
