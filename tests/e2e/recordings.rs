//! Real H100 runs, replayed: the report must hold exactly what nvdisasm and the tape say.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::{Report, Run, Sandbox, in_tests};

/// Counts by symbol, measure and key. Zeros are left out, so that both sides spell them alike.
#[derive(Default)]
struct Figures(BTreeMap<[String; 3], u64>);

impl Figures {
    fn add(&mut self, symbol: &str, measure: &str, key: &str, count: &Value) {
        if let Some(count @ 1..) = count.as_u64() {
            *self
                .0
                .entry([symbol, measure, key].map(String::from))
                .or_default() += count;
        }
    }

    /// Takes a number, or an object of numbers.
    fn add_field(&mut self, symbol: &str, measure: &str, value: &Value) {
        self.add(symbol, measure, "", value);
        for (key, count) in value.as_object().into_iter().flatten() {
            self.add(symbol, measure, key, count);
        }
    }

    fn expected(text: &str) -> Self {
        let kernels: BTreeMap<String, BTreeMap<String, Value>> =
            serde_json::from_str(text).unwrap();
        let mut figures = Self::default();
        for (symbol, measures) in &kernels {
            for (measure, value) in measures {
                figures.add_field(symbol, measure, value);
            }
        }
        figures
    }

    fn reported(report: &Report) -> Self {
        let mut figures = Self::default();
        let place =
            |place: &Value| format!("{}:{}", place["file"].as_str().unwrap(), place["line"]);
        for kernel in report.rows("kernels") {
            let symbol = kernel["symbol"].as_str().unwrap();
            for measure in ["launches", "gpu_time_ns", "samples", "stalls"] {
                figures.add_field(symbol, measure, &kernel[measure]);
            }
            for line in kernel["ptx_lines"].as_array().unwrap() {
                figures.add(
                    symbol,
                    "ptx_lines",
                    &line["line"].to_string(),
                    &line["samples"],
                );
            }
            if kernel["line_kind"] == "source" {
                for line in kernel["lines"].as_array().unwrap() {
                    let outermost = line["inlined_at"]
                        .as_array()
                        .unwrap()
                        .last()
                        .unwrap_or(line);
                    figures.add(symbol, "lines", &place(line), &line["samples"]);
                    figures.add(
                        symbol,
                        "outermost_lines",
                        &place(outermost),
                        &line["samples"],
                    );
                }
            }
        }
        figures
    }
}

fn expected_text(sandbox: &Sandbox, recording: &str) -> String {
    let path = in_tests("recordings").join(recording);
    if path.is_dir() {
        return std::fs::read_to_string(path.join("expected.json")).unwrap();
    }
    sandbox
        .command("tar")
        .arg("-xOf")
        .arg(path)
        .args(["--wildcards", "*/expected.json"])
        .succeeds()
        .stdout
}

fn check(recording: &str, options: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.replay(recording).args(options).succeeds();
    let report = sandbox.report(&["profile"]);

    let expected = Figures::expected(&expected_text(&sandbox, recording)).0;
    let reported = Figures::reported(&report).0;
    assert!(!expected.is_empty());
    let wrong: BTreeMap<_, _> = (expected.keys().chain(reported.keys()))
        .map(|key| (key, (expected.get(key), reported.get(key))))
        .filter(|(_, (expected, reported))| expected != reported)
        .collect();
    assert!(
        wrong.is_empty(),
        "(expected, reported): {wrong:?}\nnotes: {}",
        report.0["notes"]
    );

    assert_eq!(report.rows("processes").len(), 1);
    assert_eq!(report.rows("processes")[0]["complete"], true);
    for kernel in report.rows("kernels") {
        let callers = kernel["callers"].as_array().unwrap().iter();
        let launches: u64 = callers
            .map(|caller| caller["launches"].as_u64().unwrap())
            .sum();
        assert_eq!(
            kernel["launches"], launches,
            "callers of {}",
            kernel["name"]
        );
    }
}

macro_rules! recordings {
    ($($test:ident: $recording:literal,)*) => {
        const RECORDINGS: &[&str] = &[$($recording),*];
        $(#[test]
        fn $test() {
            check($recording, &[]);
        })*
    };
}

recordings! {
    callers: "callers",
    cupti_12_9: "cupti-12.9",
    cupy: "cupy",
    graph: "graph",
    idle: "idle",
    jit_debug: "jit-debug",
    jit_off: "jit-off",
    jit_ptx: "jit-ptx",
    jit_source: "jit-source",
    jit_tiny: "jit-tiny",
    lines: "lines",
    numba: "numba",
    serialized: "serialized",
    streams: "streams",
    train: "train.tar.xz",
    triton: "triton",
}

#[test]
fn every_recording_has_its_test() {
    for entry in in_tests("recordings").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            RECORDINGS.contains(&&*name) || ["README.md", "src"].contains(&&*name),
            "{name}"
        );
    }
}

#[test]
fn the_period_asked_for_changes_no_count() {
    check("lines", &["--period", "7"]);
}

#[test]
fn exact_mode_changes_no_count() {
    check("serialized", &["--exact"]);
}

#[test]
fn a_launch_that_loads_its_code_is_not_launch_overhead() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").arg("--no-host").succeeds();
    let report = sandbox.report(&[]);
    let jit = report
        .rows("idle")
        .iter()
        .filter(|row| row["cause"] == "jit");
    // The first launch of the recording takes 329 ms, which the sampler's set-up overlaps.
    let own = report
        .rows("idle")
        .iter()
        .filter(|row| row["cause"] == "profiler");
    assert!(
        jit.chain(own)
            .map(|row| row["idle_ns"].as_u64().unwrap())
            .sum::<u64>()
            > 300_000_000,
        "{:#}",
        report.0["idle"]
    );
}
