//! CUPTI's version numbers, and the layouts that depend on them.

use std::fmt;

use crate::raw::{PC_DATA_BYTES_WITHOUT_CORRELATION, PcData};

/// What `cuptiGetVersion` returns: a serial number up to CUDA 12, and `MMmmpp` from 13.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    /// CUDA 12.0.
    pub const OLDEST: Self = Self(18);
    /// The last release whose headers the layouts were checked against, with all its updates.
    pub const NEWEST_CHECKED: Self = Self(130_599);
    const FIRST_WITH_PC_CORRELATION: Self = Self(22);
    /// Both 12.8 and its Update 1, which was the first to sample continuously beside kernel tracing.
    const CUDA_12_8: Self = Self(26);

    pub fn samples_beside_tracing(self) -> bool {
        self >= Self::CUDA_12_8
    }

    /// The version does not tell.
    pub fn may_not_sample_beside_tracing(self) -> bool {
        self == Self::CUDA_12_8
    }

    /// A newer CUPTI is used all the same, since NVIDIA only appends to its records.
    pub fn is_newer_than_checked(self) -> bool {
        self > Self::NEWEST_CHECKED
    }

    /// The CUDA major version that a driver must have to run this CUPTI.
    pub fn cuda_major(self) -> u32 {
        match self.0 {
            ..18 => 11,
            18..10_000 => 12,
            number => number / 10_000,
        }
    }

    /// The distance between two records in an array of sampled PCs.
    pub fn pc_data_bytes(self) -> usize {
        if self >= Self::FIRST_WITH_PC_CORRELATION {
            size_of::<PcData>()
        } else {
            PC_DATA_BYTES_WITHOUT_CORRELATION
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..18 => f.write_str("11 or older"),
            18..=19 => f.write_str("12.0"),
            serial @ 20..=27 => write!(f, "12.{}", serial - 18),
            28..10_000 => f.write_str("12.9"),
            number => write!(f, "{}.{}", number / 10_000, number / 100 % 100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_real_releases_read_as_their_names() {
        for (number, name) in [
            (22, "12.4"),
            (26, "12.8"),
            (28, "12.9"),
            (130_001, "13.0"),
            (130_501, "13.5"),
        ] {
            assert_eq!(Version(number).to_string(), name);
            assert_eq!(Version(number).cuda_major().to_string(), name[..2]);
            assert!(!Version(number).is_newer_than_checked());
        }
        assert!(Version(140_000).is_newer_than_checked());
    }
}
