//! The GPU's hardware counters, sampled at intervals for the whole device (CUPTI's PM sampling).

use std::ffi::CStr;

use bincode::{Decode, Encode};

use crate::DeviceId;

/// In order of worth: where a GPU cannot count them all at once, the last ones are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum GpuCounter {
    DramReadBytes,
    DramWriteBytes,
    SmActivePercent,
    DramReadPercent,
    DramWritePercent,
    Instructions,
    TensorActivePercent,
}

impl GpuCounter {
    pub const ALL: [Self; 7] = [
        Self::DramReadBytes,
        Self::DramWriteBytes,
        Self::SmActivePercent,
        Self::DramReadPercent,
        Self::DramWritePercent,
        Self::Instructions,
        Self::TensorActivePercent,
    ];

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn meaning(self) -> &'static str {
        self.facts().1
    }

    /// NVIDIA's names for it, which differ between chips. The first that the chip knows is used.
    pub fn metrics(self) -> &'static [&'static CStr] {
        self.facts().2
    }

    #[rustfmt::skip]
    fn facts(self) -> (&'static str, &'static str, &'static [&'static CStr]) {
        match self {
            Self::DramReadBytes => ("dram-read-bytes", "Bytes read from the GPU's memory",
                &[c"dram__bytes_read.sum", c"dram__bytes_op_read.sum"]),
            Self::DramWriteBytes => ("dram-write-bytes", "Bytes written to the GPU's memory",
                &[c"dram__bytes_write.sum", c"dram__bytes_op_write.sum"]),
            Self::SmActivePercent => ("sm-active", "Share of SM cycles with a warp resident",
                &[c"sm__cycles_active.avg.pct_of_peak_sustained_elapsed"]),
            Self::DramReadPercent => ("dram-read-of-peak", "Reads, as a share of peak memory bandwidth",
                &[c"dram__read_throughput.avg.pct_of_peak_sustained_elapsed"]),
            Self::DramWritePercent => ("dram-write-of-peak", "Writes, as a share of peak memory bandwidth",
                &[c"dram__write_throughput.avg.pct_of_peak_sustained_elapsed"]),
            Self::Instructions => ("gpu-instructions", "Warp instructions executed",
                &[c"sm__inst_executed_realtime.sum", c"sm__inst_executed.sum"]),
            Self::TensorActivePercent => ("tensor-active", "Share of SM cycles with the tensor cores busy",
                &[c"sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
                  c"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"]),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct GpuCounterBatch {
    pub device: DeviceId,
    /// False when CUPTI's times were on no known clock, and were placed by when sampling began.
    /// They may then be some milliseconds off, which is too much to match them with kernels.
    pub aligned: bool,
    pub counters: Vec<GpuCounter>,
    pub samples: Vec<GpuCounterSample>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct GpuCounterSample {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// One for each of the batch's counters. NaN is a value that CUPTI could not work out.
    pub values: Vec<f32>,
}
