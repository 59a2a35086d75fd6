//! Kernels whose faults are known by construction, as an H100 sampled them.

use gpuprof_report::analysis::Labels;
use gpuprof_report::findings::{Rule, findings};
use gpuprof_report::model::Profile;
use gpuprof_report::synthetic::Recording;
use serde_json::Value;

use super::{only, rules, silent};
use crate::lines::recorded;

#[test]
fn each_known_fault_is_found_on_its_line_in_order_of_stake() {
    for recording in ["lines", "cupti-12.9"] {
        let profile = recorded(recording).load();
        let found: Vec<_> = findings(&profile)
            .iter()
            .map(|finding| (finding.rule, finding.place(&Labels::of(&profile))))
            .collect();
        let expected = [
            (
                Rule::SpecialFunctionPipe,
                "math_bound (truth.cu:19) and 1 other kernel",
            ),
            (Rule::SharedMemory, "bank_conflict (truth.cu:40)"),
            (Rule::MemoryLatency, "gather (truth.cu:29)"),
            (Rule::BarrierImbalance, "lopsided (truth.cu:47)"),
        ];
        assert_eq!(
            found,
            expected.map(|(rule, place)| (rule, place.to_owned()))
        );
    }
}

#[test]
fn a_tiled_product_is_judged_on_its_optimized_build_alone() {
    assert_eq!(
        only(&recorded("jit-source").load(), Rule::SharedMemory)
            .line
            .unwrap()
            .line,
        13
    );
    assert_eq!(
        only(&recorded("jit-off").load(), Rule::SharedMemory).line,
        None
    );
    silent(&recorded("jit-debug").load());
}

#[test]
fn too_few_warps_to_fill_the_pipe_do_not_make_it_busy() {
    assert!(!rules(&recorded("streams").load()).contains(&Rule::SpecialFunctionPipe));
}

/// The kernels of a recording, at their own times.
fn timeline(name: &str) -> Profile {
    let path = format!(
        "{}/../tests/recordings/{name}/tape.jsonl",
        env!("CARGO_MANIFEST_DIR")
    );
    let (mut run, mut end_ns) = (Recording::new(1), 0);
    let site = run.launch_site(&["main"]);
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["event"] == "kernel" {
            let [start, end] = ["start", "end"].map(|field| event[field].as_u64().unwrap());
            let shape = run.kernel(event["name"].as_str().unwrap());
            run.launch(site, shape, start, end - start);
            end_ns = end.max(end_ns);
        }
    }
    run.end(end_ns).load()
}

#[test]
fn a_host_that_prepares_each_round_starves_the_gpu() {
    let share = only(&timeline("idle"), Rule::StarvedGpu).share;
    assert!((0.85..0.9).contains(&share), "{share}");
    silent(&timeline("callers"));
}
