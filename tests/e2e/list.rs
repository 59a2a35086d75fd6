//! `gpuprof list`.

use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox};

fn events(command: &mut Command) -> Vec<Value> {
    let list: Value =
        serde_json::from_str(&command.arg("--format=json").succeeds().stdout).unwrap();
    list["events"].as_array().unwrap().clone()
}

#[test]
fn everything_is_available_or_has_a_reason() {
    let events = events(&mut Sandbox::new().gpuprof(&["list"]));
    for name in [
        "PAPI_TOT_INS",
        "PAPI_L1_ICA",
        "task-clock",
        "cycles",
        "LLC-loads",
        "dram-read-bytes",
        "long_scoreboard",
    ] {
        assert!(events.iter().any(|event| event["name"] == name), "{name}");
    }
    for event in &events {
        assert_eq!(
            event["available"] == true,
            event["reason"].is_null(),
            "{event}"
        );
        assert!(
            event["reason"]
                .as_str()
                .is_none_or(|reason| reason.len() > 30),
            "{event}"
        );
    }
}

#[test]
fn a_pattern_selects_and_a_typo_gets_the_nearest_name() {
    let sandbox = Sandbox::new();
    let names: Vec<Value> = events(&mut sandbox.gpuprof(&["list", "papi*tlb"]))
        .iter()
        .map(|event| event["name"].clone())
        .collect();
    assert_eq!(names, ["PAPI_TLB_DM", "PAPI_TLB_IM", "PAPI_TLB_TL"]);
    let typo = sandbox.gpuprof(&["list", "page-falts"]).run();
    assert!(
        !typo.status.success() && typo.stderr.contains("did you mean page-faults"),
        "{}",
        typo.stderr
    );
}

#[test]
fn gpu_rows_are_tried_on_the_gpu() {
    let sandbox = Sandbox::new();
    let list = |pattern, variable, value| {
        events(
            sandbox
                .standin(GPUPROF)
                .args(["list", pattern])
                .env(variable, value),
        )
    };
    let counters = list("gpu_counter", "STANDIN_COUNTERS", "two-passes");
    let off: Vec<&Value> = counters
        .iter()
        .filter(|event| event["available"] == false)
        .map(|event| &event["name"])
        .collect();
    assert_eq!(
        (counters.len(), off),
        (7, vec![&Value::from("tensor-active")])
    );

    let stalls = list("stall_reason", "STANDIN_SAMPLING", "");
    assert!(
        stalls.len() == 19 && stalls.iter().all(|event| event["available"] == true),
        "{stalls:?}"
    );
    assert!(
        list("long_scoreboard", "STANDIN_SAMPLING", "forbidden")[0]["reason"]
            .as_str()
            .unwrap()
            .contains("ERR_NVGPUCTRPERM")
    );
}
