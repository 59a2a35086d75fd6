//! What counts as a regression.

/// A kernel with less of the kernel time than this, in both profiles, is no regression by itself.
pub const LEAST_KERNEL_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The rise that is tolerated, as a fraction.
    pub threshold: f64,
    /// The runs differ in length on purpose: OLD's totals are scaled to NEW's launch counts.
    pub per_launch: bool,
    /// Step times decide, and nothing else does.
    pub per_step: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threshold: 0.05,
            per_launch: false,
            per_step: false,
        }
    }
}
