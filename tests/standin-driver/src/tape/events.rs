//! The lines of `tape.jsonl`, which `tests/recordings/README.md` describes.

use serde::Deserialize;
use std::collections::BTreeMap;

/// One flat struct for all events: serde reads it several times faster than a tagged enum.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub t: u64,
    pub tid: u32,
    pub event: String,
    pub domain: u32,
    pub id: u32,
    pub name: String,
    pub correlation: u32,
    pub symbol: String,
    pub module: u32,
    pub crc: String,
    pub mode: u32,
    pub period: u32,
    pub reasons: BTreeMap<u32, String>,
    pub why: String,
    pub total: u64,
    pub dropped: u64,
    pub non_user: u64,
    pub pcs: Vec<TapedPc>,
    pub file: String,
    pub at: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub stream: u32,
    pub bytes: u64,
}

#[derive(Deserialize)]
pub struct TapedPc {
    pub crc: String,
    pub function: String,
    pub index: u32,
    pub pc: u64,
    pub correlation: u32,
    pub stalls: Vec<[u32; 2]>,
}

pub fn parse(text: &str) -> Result<Vec<Event>, String> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    lines
        .map(|(line, number)| {
            serde_json::from_str(line)
                .map_err(|error| format!("line {number} of tape.jsonl: {error}"))
        })
        .collect()
}
