//! Cells that several tables have.

use gpuprof_report_types::Stalls;
use gpuprof_terms::format::{duration, percent, shortened};
use gpuprof_terms::stalls::plain_words;

/// What was not measured is a dash.
pub fn or_dash(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "-".into())
}

pub fn time(ns: Option<u64>) -> String {
    or_dash(ns.map(duration))
}

pub fn share(fraction: Option<f64>) -> String {
    or_dash(fraction.map(percent))
}

pub fn mean(ns: f64) -> String {
    duration(ns.round() as u64)
}

/// Nothing unless `shown`.
pub fn only(shown: bool, cell: impl Into<String>) -> String {
    if shown { cell.into() } else { String::new() }
}

pub fn main_stall(stalls: &Stalls) -> String {
    shortened(stalls.main().map(plain_words).unwrap_or_default(), 40)
}

/// A line of source, with tabs as spaces. Where its text is missing, its PTX.
pub fn code(text: Option<&str>, ptx: Option<&str>) -> String {
    let text = text
        .map(String::from)
        .or_else(|| Some(format!("PTX: {}", ptx?)));
    let start: String = text
        .unwrap_or_default()
        .trim_end()
        .chars()
        .take(400)
        .collect();
    start.replace('\t', "    ")
}
