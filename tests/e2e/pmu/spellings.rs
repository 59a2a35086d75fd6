//! perf's spellings, and the names that `list` shows.

use serde_json::json;

use super::machine::{KINDS, Machine, column};
use crate::harness::Run;

#[test]
fn perfs_short_names_patterns_and_times_are_counted() {
    let intel = Machine::new("intel").privileged();
    let events = intel.stat("LLC-misses,dTLB-misses,sched:*,*:soft?rq_entry,{cycles,duration_time}:S,user_time,mem:0x1000/8:w");
    assert_eq!(
        column(&events, "name"),
        json!([
            "LLC-misses",
            "dTLB-misses",
            "sched:sched_switch",
            "sched:sched_wakeup",
            "irq:softirq_entry",
            "cycles",
            "duration_time",
            "user_time",
            "mem:0x1000/8:w"
        ])
    );
    assert!(
        events.iter().all(|event| event["value"].is_number()),
        "{events:#?}"
    );
    assert_eq!(events[3]["requested"], "sched:*");
    assert!(events[6]["unit"] == "ns" && events[6]["value"].as_u64() > Some(0));

    let refused = intel.stat("uncore_imc/cas_count_read/,PAPI_CUDA_FP32_FMA");
    for (event, words) in refused.iter().zip(["a whole socket", "replays kernels"]) {
        assert!(event["reason"].as_str().unwrap().contains(words), "{event}");
    }
}

#[test]
fn every_listed_name_works_in_e() {
    for kind in KINDS {
        let machine = Machine::new(kind);
        let mut rows = machine.list();
        rows.retain(|row| row["kind"] != "gpu_counter" && row["kind"] != "stall_reason");
        for rows in rows.chunks(100) {
            let mut asked = Vec::new();
            for row in rows {
                let others = row["other_names"].as_array().unwrap();
                let names = [&row["name"], &row["counts_as"]].into_iter().chain(others);
                asked.extend(names.filter_map(|name| Some((name.as_str()?, row))));
            }
            let names: Vec<&str> = asked.iter().map(|&(name, _)| name).collect();
            let events = machine.stat(&names.join(","));
            assert_eq!(column(&events, "requested"), json!(names));
            for (event, (_, row)) in events.iter().zip(&asked) {
                assert_eq!(event["reason"], row["reason"], "{kind}: {event}");
            }
        }
    }
}

#[test]
fn a_listed_name_that_e_does_not_take_is_told_its_flag() {
    let grace = Machine::new("neoverse");
    let error = |command, name: &str| {
        let ran = grace.gpuprof(&[command, "-e", name, "true"]).run();
        assert_eq!(ran.status.code(), Some(2), "{name}");
        ran.stderr
    };
    for row in grace.list() {
        let flag = match row["kind"].as_str().unwrap() {
            "gpu_counter" => "record --gpu-counters",
            "stall_reason" => "report --kernel",
            _ => continue,
        };
        assert!(
            error("stat", row["name"].as_str().unwrap()).contains(flag),
            "{row}"
        );
    }
    assert!(error("record", "sm-active").contains("record --gpu-counters"));
    for name in ["PAPI_L1_TCH", "duration_time"] {
        assert!(error("record", name).contains(&format!("gpuprof stat -e {name}")));
    }
}
