//! Public traces of real jobs, each beside its `NAME.expected.json`. They are not the project's, so they
//! are read from the folder in `TEST_TRACES`: docs/traces.md describes it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use flate2::read::MultiGzDecoder;
use serde_json::{Value, json};

use crate::harness::{Report, Sandbox};

struct Case {
    name: String,
    is_marked: bool,
    report: Report,
    expected: Value,
}

/// Every trace, as it is and without its step marks.
static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/traces");
    let folder = std::env::var_os("TEST_TRACES").map_or(usual, PathBuf::from);
    let (sandbox, mut cases) = (Sandbox::new(), Vec::new());
    for entry in fs::read_dir(&folder).expect("TEST_TRACES should name a folder of traces") {
        let answers = entry.unwrap().path();
        let Some(stem) = answers.to_str().unwrap().strip_suffix(".expected.json") else {
            continue;
        };
        let (trace, mut text) = (format!("{stem}.json.gz"), String::new());
        let mut unpacked = MultiGzDecoder::new(File::open(&trace).unwrap());
        unpacked.read_to_string(&mut text).unwrap();
        fs::write(sandbox.path("unmarked.json"), without_marks(&text)).unwrap();
        for (is_marked, path) in [(true, &*trace), (false, "unmarked.json")] {
            cases.push(Case {
                name: stem.rsplit('/').next().unwrap().into(),
                is_marked,
                report: sandbox.report(&[path]),
                expected: serde_json::from_slice(&fs::read(&answers).unwrap()).unwrap(),
            });
        }
    }
    assert!(!cases.is_empty(), "no answers in {}", folder.display());
    cases
});

/// Each mark becomes an empty event. The rest stays as text, since floats would round its times.
fn without_marks(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some(name) = text.find("\"ProfilerStep#") {
        let start = text[..name].rfind('{').unwrap();
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        assert!(values.next().unwrap().unwrap()["ph"].is_string());
        kept.extend([&text[..start], "{}"]);
        text = &text[start + values.byte_offset()..];
    }
    kept + text
}

/// `compare` gives what the report has and what it should have. All misses are shown at once.
#[track_caller]
fn assert_all(compare: impl Fn(&Case) -> Option<(Value, Value)>) {
    let compared: Vec<_> = (CASES.iter())
        .filter_map(|case| Some((case, compare(case)?)))
        .collect();
    let misses: Vec<String> = (compared.iter())
        .filter(|(_, (found, expected))| found != expected)
        .map(|(case, (found, expected))| {
            let marks = if case.is_marked { "" } else { ", unmarked" };
            format!("{}{marks}: {found} should be {expected}", case.name)
        })
        .collect();
    assert!(!compared.is_empty());
    assert!(misses.is_empty(), "\n{}", misses.join("\n"));
}

fn fields(value: &Value, names: &[&str]) -> Value {
    let field = |&name: &&str| (name.to_owned(), value[name].clone());
    Value::Object(names.iter().map(field).collect())
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn launches_and_gpu_times_are_exact() {
    let names = ["launches", "kernel_time_ns", "busy_ns"];
    assert_all(|case| {
        let found = fields(&case.report.0["summary"], &names);
        Some((found, fields(&case.expected, &names)))
    });
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn communication_and_its_exposed_part_are_exact() {
    assert_all(|case| {
        let ns = |field: &str| case.report.0["communication"][field].as_u64().unwrap_or(0);
        let in_kernels = case.report.rows("gpus")[0]["kernel_ns"].as_u64().unwrap();
        let found = json!({
            "compute_ns": in_kernels - ns("exposed_ns"),
            "communication_ns": ns("time_ns"),
            "exposed_ns": ns("exposed_ns"),
        });
        let names = ["compute_ns", "communication_ns", "exposed_ns"];
        Some((found, fields(&case.expected, &names)))
    });
}

/// The answers were worked out in floats, which hold a Unix time in microseconds to this much.
const ROUNDING_NS: u64 = 250;

/// Of each phase, or `null` with none; and the answer.
fn steps(case: &Case) -> (Value, Value) {
    let expected = &case.expected["steps"];
    let row = |phase: &Value| {
        let median_ns = phase["step_ns"]["median"].as_u64().unwrap();
        let answer_ns = expected["median_step_ns"].as_u64();
        let near_ns = answer_ns.filter(|ns| ns.abs_diff(median_ns) <= ROUNDING_NS);
        json!({
            "steps": phase["steps"],
            "launches_per_step": phase["launches_per_step"],
            "median_step_ns": near_ns.unwrap_or(median_ns),
        })
    };
    let found = match case.report.rows("phases") {
        [] => Value::Null,
        [phase] => row(phase),
        phases => phases.iter().map(row).collect(),
    };
    (found, expected.clone())
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn marked_steps_are_exact() {
    assert_all(|case| (case.is_marked).then(|| steps(case)));
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn the_same_steps_are_found_without_marks() {
    assert_all(|case| (!case.is_marked).then(|| steps(case)));
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn categories_make_up_the_step_and_the_floors_lie_within_it() {
    assert_all(|case| {
        let phase = case.report.rows("phases").first()?;
        let ns = |value: &Value| value.as_f64().unwrap_or(0.0);
        let (step_ns, categories) = (ns(&phase["step_ns"]["median"]), &phase["categories"]);
        let sum_ns: f64 = categories.as_object()?.values().map(ns).sum();
        let work_ns = sum_ns - ns(&categories["idle"]);
        let (gpu_ns, host_ns) = (ns(&phase["gpu_floor_ns"]), ns(&phase["host_floor_ns"]));
        let kernels = phase["kernels"].as_array()?.iter();
        let launches: f64 = kernels.map(|kernel| ns(&kernel["launches_per_step"])).sum();
        let holds = [
            (
                "sum",
                ((sum_ns - ns(&phase["overlap_ns"])) / step_ns - 1.0).abs() < 0.1,
            ),
            ("other", ns(&categories["other"]) < work_ns / 3.0),
            (
                "communication",
                (ns(&categories["communication"]) > 0.0)
                    == (ns(&case.expected["communication_ns"]) > 0.0),
            ),
            (
                "gpu floor",
                (0.98 * (step_ns - ns(&categories["idle"]))..=step_ns).contains(&gpu_ns),
            ),
            ("host floor", host_ns > 0.0 && host_ns <= step_ns),
            (
                "launches",
                (launches / ns(&phase["launches_per_step"]) - 1.0).abs() < 0.05,
            ),
            ("both floors", gpu_ns + host_ns >= 0.95 * step_ns),
        ];
        let broken: Vec<_> = holds
            .iter()
            .filter(|rule| !rule.1)
            .map(|rule| rule.0)
            .collect();
        Some((json!(broken), json!([])))
    });
}

#[test]
#[ignore = "needs public traces: run tests/run-heavy"]
fn the_flops_of_matrix_products_are_exact() {
    assert_all(|case| {
        let names = ["aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm"];
        let rows = case.report.rows("operators").iter().filter_map(|row| {
            let name = row["name"].as_str().filter(|name| names.contains(name))?;
            (!row["flops"].is_null()).then(|| (name.to_owned(), row["flops"].clone()))
        });
        let expected = case.expected["gemm_flops"].clone();
        Some((Value::Object(rows.collect()), expected))
    });
}
