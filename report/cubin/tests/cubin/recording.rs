//! The cubins and PC samples of a recording.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub struct Sample {
    pub function: String,
    pub offset: u64,
    pub stall: String,
    pub count: u64,
}

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/recordings")
        .join(name)
}

pub fn all() -> Vec<PathBuf> {
    let entries = fs::read_dir(folder(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .filter(|path| path.join("tape.jsonl").exists())
        .collect()
}

pub fn cubin_path(name: &str) -> PathBuf {
    let mut entries = fs::read_dir(folder(name))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .find(|path| path.extension().is_some_and(|end| end == "cubin"))
        .unwrap()
}

pub fn cubin(name: &str) -> Vec<u8> {
    fs::read(cubin_path(name)).unwrap()
}

/// The samples of each cubin that the recording kept.
pub fn samples(folder: &Path) -> BTreeMap<PathBuf, Vec<Sample>> {
    let tape = fs::read_to_string(folder.join("tape.jsonl")).unwrap();
    let mut reasons = Value::Null;
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for line in tape.lines().filter(|line| line.contains("\"pc_")) {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["event"] == "pc_config" {
            reasons = event["reasons"].clone();
        }
        for pc in event["pcs"].as_array().into_iter().flatten() {
            let cubin = folder.join(format!("{}.cubin", pc["crc"].as_str().unwrap()));
            for stall in pc["stalls"].as_array().unwrap() {
                let name = reasons[stall[0].to_string()].as_str().unwrap();
                let name = name.strip_prefix("smsp__pcsamp_warps_issue_stalled_");
                if let Some(name) = name.filter(|name| !name.ends_with("_not_issued")) {
                    samples.entry(cubin.clone()).or_default().push(Sample {
                        function: pc["function"].as_str().unwrap().to_owned(),
                        offset: pc["pc"].as_u64().unwrap(),
                        stall: name.to_owned(),
                        count: stall[1].as_u64().unwrap(),
                    });
                }
            }
        }
    }
    samples.retain(|cubin, _| cubin.exists());
    samples
}
