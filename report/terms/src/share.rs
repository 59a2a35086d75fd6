//! A share of samples, with its error.

/// A fraction of a kernel's samples, weighted by period, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Share {
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub value: f64,
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub low: f64,
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub high: f64,
}

impl Share {
    /// The half-width of the interval in points, such as `±3`.
    pub fn margin(self) -> String {
        match (self.high - self.value).max(self.value - self.low) * 100.0 {
            points @ ..0.95 => format!("±{:.1}", points.max(0.1)),
            points => format!("±{points:.0}"),
        }
    }
}
