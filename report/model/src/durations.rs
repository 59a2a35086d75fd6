//! Statistics of many durations.

use gpuprof_terms::sum::add;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Durations {
    /// Includes `untimed`.
    pub count: u64,
    /// Those whose times CUPTI got wrong. They are in no other figure.
    pub untimed: u64,
    pub total_ns: u64,
    min_ns: u64,
    max_ns: u64,
    sum_of_squares_ns2: f64,
}

impl Default for Durations {
    fn default() -> Self {
        Self {
            count: 0,
            untimed: 0,
            total_ns: 0,
            min_ns: u64::MAX,
            max_ns: 0,
            sum_of_squares_ns2: 0.0,
        }
    }
}

impl From<&gpuprof_record::OpTotal> for Durations {
    fn from(total: &gpuprof_record::OpTotal) -> Self {
        Self {
            count: total.count,
            untimed: total.untimed.min(total.count),
            total_ns: total.total_ns,
            min_ns: total.min_ns,
            max_ns: total.max_ns,
            sum_of_squares_ns2: total.sum_of_squares_ns2,
        }
    }
}

impl Durations {
    #[inline]
    pub fn push(&mut self, duration_ns: Option<u64>) {
        add(&mut self.count, 1);
        let Some(ns) = duration_ns else {
            return add(&mut self.untimed, 1);
        };
        add(&mut self.total_ns, ns);
        self.min_ns = self.min_ns.min(ns);
        self.max_ns = self.max_ns.max(ns);
        self.sum_of_squares_ns2 += ns as f64 * ns as f64;
    }

    pub fn merge(&mut self, other: &Self) {
        add(&mut self.count, other.count);
        add(&mut self.untimed, other.untimed);
        add(&mut self.total_ns, other.total_ns);
        self.min_ns = self.min_ns.min(other.min_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
        self.sum_of_squares_ns2 += other.sum_of_squares_ns2;
    }

    pub fn timed(&self) -> u64 {
        self.count.saturating_sub(self.untimed)
    }

    /// The total, or `None` when nothing was timed.
    pub fn measured_ns(&self) -> Option<u64> {
        (self.timed() > 0).then_some(self.total_ns)
    }

    pub fn min_ns(&self) -> Option<u64> {
        (self.timed() > 0).then_some(self.min_ns)
    }

    pub fn max_ns(&self) -> Option<u64> {
        (self.timed() > 0).then_some(self.max_ns)
    }

    pub fn mean_ns(&self) -> Option<f64> {
        (self.timed() > 0).then(|| self.total_ns as f64 / self.timed() as f64)
    }

    /// The sample standard deviation, which needs two timed items.
    pub fn deviation_ns(&self) -> Option<f64> {
        let (count, mean) = (self.timed() as f64, self.mean_ns()?);
        let variance = (self.sum_of_squares_ns2 - count * mean * mean) / (count - 1.0);
        (count > 1.0 && variance.is_finite()).then(|| variance.max(0.0).sqrt())
    }
}
