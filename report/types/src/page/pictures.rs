//! Figures over time, and over ranks.

use serde::Serialize;

/// A counter in the unit in which people read it.
#[derive(Debug, Serialize)]
pub struct Reading {
    pub label: &'static str,
    pub unit: &'static str,
    pub value: f64,
}

/// Means over equal steps of time, or for bytes the most in each. `None` was not observed.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    pub label: &'static str,
    pub unit: &'static str,
    pub start_ns: u64,
    pub step_ns: u64,
    /// The value at the top of its chart.
    pub full: f32,
    pub values: Vec<Option<f32>>,
}

#[derive(Debug, Serialize)]
pub struct Activity {
    pub busy: Series,
    pub counters: Vec<Series>,
}

#[derive(Debug, Serialize)]
pub struct HeatMap {
    /// A cell this far from its kernel's median has the full colour. It is one time for all kernels,
    /// so colour shows the time at stake.
    pub full_ns: u64,
    pub longest_ns: u64,
    /// The most at stake first.
    pub rows: Vec<HeatRow>,
    pub note: String,
}

#[derive(Debug, Serialize)]
pub struct HeatRow {
    pub kernel: u32,
    pub median_ns: u64,
    /// One for each of the report's ranks.
    pub cells: Vec<HeatCell>,
}

#[derive(Debug, Serialize)]
pub struct HeatCell {
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    /// Above the median, or below it.
    pub off_ns: i64,
}
