//! What a script finds in `stat`'s JSON and CSV.

use serde_json::json;

use super::machine::{Machine, column};
use crate::harness::Run;

#[test]
fn an_event_is_found_as_it_was_asked_for_by_root_and_by_others() {
    let list = "instructions, CPU-cycles:u,{papi_br_ins,faults}:u,r76/name=my:cycles/,sched:sched_switch,PAPI_L3_TCM";
    let asked = json!([
        "instructions",
        "CPU-cycles:u",
        "papi_br_ins",
        "faults",
        "r76/name=my:cycles/",
        "sched:sched_switch",
        "PAPI_L3_TCM"
    ]);
    let user = Machine::new("zen").stat(list);
    let root = Machine::new("zen").privileged().stat(list);
    for (events, name) in [(user, "instructions:u"), (root, "instructions")] {
        assert_eq!(column(&events, "requested"), asked);
        assert_eq!(
            (&events[0]["name"], &events[4]["name"]),
            (&json!(name), &json!("my:cycles"))
        );
    }
}

#[test]
fn ipc_appears_under_any_spelling() {
    for (kind, lists) in [
        (
            "neoverse",
            &[
                "INST_RETIRED,CPU_CYCLES",
                "inst_retired,cycles",
                "r8,armv8_pmuv3_0/cpu_cycles/",
                "PAPI_TOT_INS,r11/name=c/",
            ][..],
        ),
        (
            "intel",
            &[
                "INST_RETIRED.ANY,CPU_CLK_UNHALTED.THREAD",
                "cpu/event=0xc0/,PAPI_TOT_CYC",
                "INST_RETIRED:ANY_P,0:0",
            ],
        ),
        (
            "zen",
            &["ex_ret_instr,ls_not_halted_cyc", "RETIRED_INSTRUCTIONS,r76"],
        ),
        (
            "hybrid",
            &[
                "cpu_core/instructions/,cpu_core/event=0x3c/",
                "INST_RETIRED.ANY,cpu_core/PAPI_TOT_CYC/",
            ],
        ),
    ] {
        let machine = Machine::new(kind);
        for list in lists {
            let ratios = &machine.stat(list)[0]["ratios"];
            assert_eq!(
                (&ratios[0]["name"], &ratios[0]["value"]),
                (&json!("instructions per cycle"), &json!(1.5)),
                "{list}"
            );
        }
    }
}

#[test]
fn a_ratio_appears_once_under_the_name_that_suits_its_event() {
    let grace = Machine::new("neoverse");
    for (list, name) in [
        ("cache-misses,PAPI_L1_DCA", "of cache references"),
        ("PAPI_L1_DCM,cache-references", "of L1 data accesses"),
        ("PAPI_BR_MSP,PAPI_BR_INS", "of branches"),
        ("br_mis_pred,br_retired", "of branches"),
        ("stall_backend,cpu_cycles", "of cycles"),
        ("LLC-misses,LLC-loads", "of last-level loads"),
    ] {
        let ratios = grace.stat(list)[0]["ratios"].clone();
        assert_eq!(
            column(ratios.as_array().unwrap(), "name"),
            json!([name]),
            "{list}"
        );
    }
}

#[test]
fn papis_l2_misses_on_intel_are_no_share_of_its_accesses() {
    let events =
        Machine::new("intel").stat("PAPI_L2_TCM,PAPI_L2_TCA,l2_rqsts.miss,l2_rqsts.references");
    assert!(
        events[0]["ratios"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("prefetches")
    );
    assert!(events[2]["ratios"][0]["value"].is_number());
}

#[test]
fn list_and_stat_say_how_a_preset_differs_from_papis() {
    let skylake = Machine::new("intel").with(
        "proc/cpuinfo",
        "vendor_id: GenuineIntel\ncpu family: 6\nmodel: 85\n",
    );
    for (name, words) in [
        ("PAPI_L2_DCW", "PAPI counts only the writes that hit"),
        ("PAPI_FP_OPS", "PAPI has no such preset for this core"),
        ("PAPI_L2_TCA", "code reads count twice"),
    ] {
        for format in ["--format=text", "--format=json"] {
            for command in [
                &["list", format, name][..],
                &["stat", format, "--no-gpu", "-e", name, "true"],
            ] {
                let ran = skylake.gpuprof(command).succeeds();
                assert!((ran.stdout + &ran.stderr).contains(words), "{command:?}");
            }
        }
    }
    let same = &skylake.stat("PAPI_L1_ICM")[0];
    assert!(same["differs_from_papi"].is_null() && same["maps_to"] == "L2_RQSTS.ALL_CODE_RD");
}

#[test]
fn csv_has_a_row_for_each_figure() {
    let list = "cycles,cpu/event=0xc0,name='=1,2'/,PAPI_L3_TCM";
    let zen = Machine::new("zen");
    let ran = zen
        .gpuprof(&[
            "stat",
            "--no-gpu",
            "--format=csv",
            "-r2",
            "-e",
            list,
            "false",
        ])
        .run();
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert_eq!(
        lines[..4],
        [
            "section,requested,name,of,value,unit,standard_deviation,modes,scaled,counted_share,reason,maps_to,caveat,differs_from_papi",
            "events,cycles,cycles:u,,1800000000,,0,user,false,1,,,,",
            "events,\"cpu/event=0xc0,name='=1,2'/\",\"'=1,2\",,2700000000,,0,user,false,1,,,,",
            "ratios,,instructions per cycle,\"cpu/event=0xc0,name='=1,2'/\",1.5,,0,,false,1,,,,",
        ]
    );
    assert!(lines[4].starts_with("events,PAPI_L3_TCM,PAPI_L3_TCM,,,,,,false,,\"no true mapping"));
    assert!(lines.len() == 8 && lines[5].starts_with("times,,elapsed,"));
    assert!(ran.status.code() == Some(1) && ran.stderr.contains("failed in 2 of 2 runs"));
}
