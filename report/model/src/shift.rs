//! The move of a process's times onto the profile's axis.

/// From one host's monotonic clock to the profile's axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift(pub i128);

impl Shift {
    pub fn apply(self, time_ns: u64) -> u64 {
        (i128::from(time_ns) + self.0).clamp(0, u64::MAX.into()) as u64
    }
}
