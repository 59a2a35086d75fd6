//! The names and units of the GPU's counters.

use crate::format::percent;

/// A figure that views show, made from one or two counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuMetric {
    DramRead,
    DramWrite,
    DramOfPeak,
    SmActive,
    Instructions,
    TensorActive,
}

impl GpuMetric {
    pub const ALL: [Self; 6] = [
        Self::DramRead,
        Self::DramWrite,
        Self::DramOfPeak,
        Self::SmActive,
        Self::Instructions,
        Self::TensorActive,
    ];

    /// Its name in JSON, which ends in the unit of its values.
    pub fn key(self) -> &'static str {
        self.facts().0
    }

    pub fn label(self) -> &'static str {
        self.facts().1
    }

    /// The unit in which people read it, and how much of a value makes one of those.
    pub fn unit(self) -> (&'static str, f64) {
        match self {
            Self::DramRead | Self::DramWrite => ("GB/s", 1e9),
            Self::Instructions => ("G/s", 1e9),
            Self::DramOfPeak | Self::SmActive | Self::TensorActive => ("%", 1.0),
        }
    }

    /// With its unit, as people read it.
    pub fn shown(self, value: f64) -> String {
        match self.unit() {
            ("%", _) => percent(value / 100.0),
            (unit, scale) if value / scale < 10.0 => format!("{:.2} {unit}", value / scale),
            (unit, scale) => format!("{:.0} {unit}", value / scale),
        }
    }

    fn facts(self) -> (&'static str, &'static str) {
        match self {
            Self::DramRead => ("dram_read_bytes_per_s", "DRAM read"),
            Self::DramWrite => ("dram_write_bytes_per_s", "DRAM write"),
            Self::DramOfPeak => ("dram_percent_of_peak", "DRAM of peak"),
            Self::SmActive => ("sm_active_percent", "SM active"),
            Self::Instructions => ("warp_instructions_per_s", "warp instructions"),
            Self::TensorActive => ("tensor_active_percent", "tensor active"),
        }
    }
}
