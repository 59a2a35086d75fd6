//! The GPU's hardware counters.

use gpuprof_terms::GpuMetric;
use serde::Serialize;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Metrics {
    pub dram_read_bytes_per_s: Option<f64>,
    pub dram_write_bytes_per_s: Option<f64>,
    pub dram_percent_of_peak: Option<f64>,
    pub sm_active_percent: Option<f64>,
    pub warp_instructions_per_s: Option<f64>,
    pub tensor_active_percent: Option<f64>,
}

impl Metrics {
    pub fn new(value: &dyn Fn(GpuMetric) -> Option<f64>) -> Self {
        Self {
            dram_read_bytes_per_s: value(GpuMetric::DramRead),
            dram_write_bytes_per_s: value(GpuMetric::DramWrite),
            dram_percent_of_peak: value(GpuMetric::DramOfPeak),
            sm_active_percent: value(GpuMetric::SmActive),
            warp_instructions_per_s: value(GpuMetric::Instructions),
            tensor_active_percent: value(GpuMetric::TensorActive),
        }
    }

    pub fn value(&self, metric: GpuMetric) -> Option<f64> {
        match metric {
            GpuMetric::DramRead => self.dram_read_bytes_per_s,
            GpuMetric::DramWrite => self.dram_write_bytes_per_s,
            GpuMetric::DramOfPeak => self.dram_percent_of_peak,
            GpuMetric::SmActive => self.sm_active_percent,
            GpuMetric::Instructions => self.warp_instructions_per_s,
            GpuMetric::TensorActive => self.tensor_active_percent,
        }
    }
}

/// Means over some samples.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Counters {
    pub samples: u64,
    pub sampled_ns: u64,
    #[serde(flatten)]
    pub metrics: Metrics,
}

/// Means over one step of a series.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CounterStep {
    #[serde(flatten)]
    pub counters: Counters,
    pub start_ns: u64,
}

/// They count the whole device, other programs' work too.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GpuCounters {
    /// A position in gpus.
    pub gpu: u32,
    pub times_are_exact: bool,
    pub mean: Counters,
    /// Of single samples.
    pub highest: Metrics,
    /// At most 1,000 steps of equal length.
    pub over_time: Vec<CounterStep>,
    /// The same in few enough steps for a line of text.
    #[serde(skip)]
    pub outline: Vec<Metrics>,
}
