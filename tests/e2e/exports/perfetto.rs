//! Perfetto traces, read with Perfetto's protobuf classes.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_record::CallKind;
use gpuprof_report::synthetic::Recording;
use serde::Deserialize;
use serde_json::{Value, json};

use super::timeline::{self, Slice};
use super::{export, job, number, python, sums, text};
use crate::harness::{Report, Run, Sandbox};

#[derive(Deserialize)]
pub struct Trace {
    pub processes: Vec<String>,
    pub slices: Vec<Slice>,
    /// From one of `slices` to another.
    flows: Vec<(usize, usize)>,
    pub counters: Vec<Value>,
}

pub fn read(sandbox: &Sandbox) -> Trace {
    let ran = python(sandbox, "read_perfetto.py")
        .arg("perfetto")
        .succeeds();
    serde_json::from_str(&ran.stdout).unwrap()
}

impl Trace {
    pub fn notes(&self) -> Vec<Value> {
        let notes = self
            .slices
            .iter()
            .filter(|slice| slice.track == "gpuprof notes");
        notes
            .map(|note| json!({ "code": note.name, "message": note.arguments["message"] }))
            .collect()
    }

    fn assert_has_arrows(&self) {
        fn call_of(slice: &Slice) -> Option<(&str, u64)> {
            Some((&slice.owner, slice.arguments["correlation"].as_u64()?))
        }
        let arrows: BTreeMap<usize, usize> =
            self.flows.iter().map(|&(from, to)| (to, from)).collect();
        let on_host = self.slices.iter().filter(|slice| !slice.is_on_gpu());
        let called: BTreeSet<_> = on_host.filter_map(call_of).collect();
        for (index, slice) in self.slices.iter().enumerate() {
            let Some(call) = call_of(slice) else { continue };
            if slice.is_on_gpu() && called.contains(&call) && !slice.track.ends_with("untimed") {
                let from = arrows
                    .get(&index)
                    .and_then(|&from| call_of(&self.slices[from]));
                assert_eq!(from, Some(call), "{slice:?}");
            }
        }
    }
}

pub fn assert_agrees(sandbox: &Sandbox, report: &Report) {
    let trace = read(sandbox);
    timeline::assert_agrees(&trace.slices, report, str::to_owned);
    trace.assert_has_arrows();
    assert_eq!(trace.processes.len(), report.rows("processes").len());
    assert_eq!(trace.notes(), report.rows("notes"));
}

#[test]
#[ignore = "needs Perfetto's classes and the NVTX headers: run tests/run-heavy"]
fn each_rank_has_threads_streams_and_arrows_from_calls_to_their_work() {
    let sandbox = job(&[]);
    export(&sandbox, "perfetto").succeeds();
    let trace = read(&sandbox);
    timeline::assert_shows_the_job(&trace.slices);
    let arrows = sums(trace.flows.iter().map(|&(from, to)| {
        let (from, to) = (&trace.slices[from], &trace.slices[to]);
        assert_eq!(from.owner, to.owner);
        let function = from.arguments["from"]
            .as_str()
            .and_then(|place| place.split(' ').next());
        ((function, &*from.name, &*to.name), 1)
    }));
    let expected = [
        ((Some("forward"), "cuLaunchKernel", "large"), 24),
        ((Some("worker"), "cuLaunchKernel", "small"), 10),
        ((Some("main"), "cuGraphLaunch", "node"), 6),
        ((None, "node", "node"), 6),
        ((Some("main"), "cuMemsetD8_v2", "memset"), 2),
        (
            (
                Some("main"),
                "cuMemcpyHtoD_v2",
                "copy host to device, pageable",
            ),
            6,
        ),
        (
            (
                Some("main"),
                "cuMemcpyDtoHAsync_v2",
                "copy device to host, pageable",
            ),
            6,
        ),
    ];
    assert_eq!(arrows, expected.into());
    let kernel = trace
        .slices
        .iter()
        .find(|slice| slice.name == "large")
        .unwrap();
    assert_eq!(
        kernel.arguments,
        json!({ "correlation": kernel.arguments["correlation"].as_u64().unwrap(), "symbol": "large", "grid": "2000", "block": "32", "registers": 32, "shared_bytes": 0 })
    );
}

#[test]
#[ignore = "needs Perfetto's classes: run tests/run-heavy"]
fn counters_are_tracks_that_rise_under_a_kernel() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile("long_kernels.c", &["--gpu-counters", "--no-host"]);
    export(&sandbox, "perfetto").succeeds();
    assert_agrees(&sandbox, &report);
    let (trace, mean) = (read(&sandbox), &report.rows("gpu_counters")[0]["mean"]);
    let kernel = trace
        .slices
        .iter()
        .find(|slice| slice.name == "long_one")
        .unwrap();
    let middle_ns = kernel.start_ns + kernel.duration_ns / 2;
    for (track, unit, expected) in [
        ("DRAM read (GB/s)", "GB/s", 1000.0),
        ("DRAM write (GB/s)", "GB/s", 500.0),
        ("DRAM of peak (%)", "%", 45.0),
        ("SM active (%)", "%", 100.0),
        ("warp instructions (G/s)", "G/s", 200.0),
        ("tensor active (%)", "%", 25.0),
    ] {
        let points: Vec<_> = trace
            .counters
            .iter()
            .filter(|point| point["track"] == track)
            .collect();
        assert_eq!(points.len() as u64, number(&mean["samples"]), "{track}");
        let at = |time_ns| {
            let point = points
                .iter()
                .rfind(|point| number(&point["start_ns"]) <= time_ns)
                .unwrap();
            assert!(point["unit"] == unit && text(&point["owner"]).starts_with("GPU 0 counters"));
            point["value"].as_f64().unwrap()
        };
        assert!((at(middle_ns) / expected - 1.0).abs() < 0.01, "{track}");
        assert_eq!(
            at(kernel.start_ns + kernel.duration_ns + 10_000_000),
            0.0,
            "{track}"
        );
    }
    let sampled = trace.slices.iter().filter(|slice| slice.name == "sampled");
    let sampled_ns: u64 = sampled.map(|slice| slice.duration_ns).sum();
    assert!(sampled_ns.abs_diff(number(&mean["sampled_ns"])) < sampled_ns / 100);
}

#[test]
#[ignore = "needs Perfetto's classes: run tests/run-heavy"]
fn a_launch_that_loads_its_kernel_has_an_arrow() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    let loading = run.site(CallKind::Jit, "cuLaunchKernel", &["main"]);
    let (launch, kernel) = (run.launch_site(&["main"]), run.kernel("work"));
    let correlation = run.call(loading, 1_000, 3_000);
    run.op((launch, correlation), kernel, 4_000, 500);
    run.end(10_000).write(&sandbox.path("profile"));
    export(&sandbox, "perfetto").succeeds();
    let trace = read(&sandbox);
    let named = |&(from, to): &(usize, usize)| [from, to].map(|end| &*trace.slices[end].name);
    assert_eq!(
        trace.flows.iter().map(named).collect::<Vec<_>>(),
        [["cuLaunchKernel", "work"]]
    );
}

#[test]
#[ignore = "needs Perfetto's classes: run tests/run-heavy"]
fn work_that_starts_before_its_call_keeps_its_arrow_and_its_length() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    let kernel = run.kernel("work");
    let launch = run.launch_site(&["main"]);
    let graph = run.site(CallKind::GraphLaunch, "cuGraphLaunch", &["main"]);
    let calls = [(launch, 5_000), (graph, 9_000)].map(|(site, ns)| (site, run.call(site, ns, 100)));
    for (call, start_ns) in [(calls[0], 4_000), (calls[1], 8_000), (calls[1], 8_600)] {
        run.op(call, kernel, start_ns, 500);
    }
    run.end(20_000).write(&sandbox.path("profile"));
    export(&sandbox, "perfetto").succeeds();
    let (trace, report) = (read(&sandbox), sandbox.report(&["profile"]));
    assert_agrees(&sandbox, &report);
    let arrow =
        |&(from, to): &(usize, usize)| (&*trace.slices[from].name, trace.slices[to].start_ns);
    assert_eq!(
        trace.flows.iter().map(arrow).collect::<Vec<_>>(),
        [
            ("cuLaunchKernel", 5_000),
            ("cuGraphLaunch", 9_000),
            ("work", 9_600)
        ]
    );
    assert!(report.note("early_starts").starts_with("3 GPU operations"));
}
