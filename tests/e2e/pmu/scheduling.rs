//! Each distinct event is opened once, in groups that fit.

use serde_json::{Value, json};

use super::machine::{Machine, column, in_user_mode};

const L1: &str = "PAPI_L1_ICA,PAPI_L1_ICH,PAPI_L1_TCA,PAPI_L1_TCH";

fn all_are_whole(events: &[Value]) -> bool {
    events.iter().all(|event| event["counted_share"] == 1.0)
}

#[test]
fn presets_share_their_counters() {
    let grace = Machine::new("neoverse");
    for list in [L1.to_owned(), format!("{{{L1}}}")] {
        let events = grace.stat(&list);
        assert_eq!(grace.logged("open"), ["8 0x1", "8 0x14", "8 0x3", "8 0x4"]);
        assert_eq!(
            column(&events, "value"),
            json!([500, 498, 1300, 1294].map(in_user_mode))
        );
        assert!(all_are_whole(&events));
        assert_eq!(events[1]["ratios"][0]["value"], 99.6);
    }
}

#[test]
fn all_spellings_of_an_event_share_one_counter() {
    for (kind, list, read) in [
        (
            "neoverse",
            "cycles,cpu_cycles,r11,PAPI_TOT_CYC,armv8_pmuv3_0/event=0x11/u",
            &["8 0x11"][..],
        ),
        (
            "intel",
            "LONGEST_LAT_CACHE.REFERENCE,cache-references,PAPI_L2_TCM,PAPI_L3_TCA",
            &["4 0x4f2e"],
        ),
        (
            "zen",
            "branches,ex_ret_brn,PAPI_BR_INS,faults,page-faults",
            &["1 0x2", "4 0xc2"],
        ),
        (
            "hybrid",
            "cycles,cpu_core/cycles/,cpu_atom/event=0x3c/,r3c",
            &["10 0x3c", "4 0x3c"],
        ),
    ] {
        let machine = Machine::new(kind);
        let events = machine.stat(list);
        assert_eq!(machine.logged("open"), read, "{list}");
        assert!(
            events.iter().all(|event| event["value"].is_number()),
            "{events:#?}"
        );
    }
    let modes = Machine::new("zen")
        .privileged()
        .stat("cycles,cycles:u,cycles:k");
    assert_eq!(
        column(&modes, "value"),
        json!([2_000_000_000_u64, 1_800_000_000, 200_000_000])
    );
}

#[test]
fn events_that_take_turns_are_scaled_and_keep_their_ratios() {
    let zen = Machine::new("zen");
    let events =
        zen.stat("task-clock,cycles,r1,r2,branches,r4,r5,r6,r7,instructions,branch-misses");
    assert_eq!(zen.logged("read").len(), events.len());
    assert_eq!(events[0]["counted_share"], 1.0);
    assert!(events[1..].iter().all(|event| event["scaled"] == true));
    assert_eq!(events[1]["value"], in_user_mode(2000));
    assert_eq!(events[9]["ratios"][0]["value"], 1.5);
    assert_eq!(events[10]["ratios"][0]["value"], 0.5);
}

#[test]
fn each_preset_counts_the_same_among_all_as_with_room_for_all() {
    for kind in ["neoverse", "intel", "zen"] {
        let machine = Machine::new(kind).with("proc/sys/kernel/nmi_watchdog", "1");
        let list = machine.list();
        let presets = list
            .iter()
            .filter(|row| row["kind"] == "preset" && row["available"] == true);
        let names: Vec<&str> = presets.map(|row| row["name"].as_str().unwrap()).collect();
        let crowded = machine.stat(&names.join(","));
        assert!(
            crowded.iter().all(|event| event["scaled"] == true),
            "{crowded:#?}"
        );
        for (names, crowded) in names.chunks(8).zip(crowded.chunks(8)) {
            let fewer = machine.stat(&names.join(","));
            assert_eq!(
                column(&fewer, "value"),
                column(crowded, "value"),
                "{names:?}"
            );
        }
    }
}

#[test]
fn a_sum_too_large_for_the_pmu_is_counted_in_parts() {
    let whole = Machine::new("intel").stat("PAPI_DP_OPS");
    let parts = Machine::new("intel")
        .with("counters", "2")
        .stat("PAPI_DP_OPS");
    // The rates of its four events, by width.
    assert_eq!(
        whole[0]["value"],
        in_user_mode(68 + 2 * 60 + 4 * 28 + 8 * 94)
    );
    assert_eq!(
        (&parts[0]["value"], &parts[0]["counted_share"]),
        (&whole[0]["value"], &json!(0.5))
    );
}

#[test]
fn a_difference_is_made_of_counts_of_the_same_moments() {
    let grace = Machine::new("neoverse");
    let events = grace.stat("{L1I_CACHE,r70,r71,r73,r74,r75},PAPI_L1_ICH,L1I_CACHE");
    let read = grace.logged("read");
    assert_eq!(
        read.iter().filter(|counter| *counter == "8 0x14").count(),
        2
    );
    assert_eq!(events[6]["value"], in_user_mode(498));
}

#[test]
fn groups_leave_room_for_the_watchdog_and_for_pinned_events() {
    let six = "{r1,r2,r4,r5,r6,r7}:W";
    assert!(all_are_whole(&Machine::new("zen").stat(six)));
    let watched = Machine::new("zen").with("proc/sys/kernel/nmi_watchdog", "1");
    let beside_pinned = Machine::new("zen").stat(&format!("{six},r8:D"));
    for events in [&watched.stat(six)[..], &beside_pinned[..6]] {
        assert!(
            events.iter().all(|event| event["scaled"] == true),
            "{events:#?}"
        );
    }
    assert!(all_are_whole(&beside_pinned[6..]));
}

#[test]
fn a_hybrid_cpu_has_groups_for_each_kind_of_core() {
    let events = Machine::new("hybrid")
        .stat("cycles,instructions,cpu_core/PAPI_L1_DCM/,cpu_atom/instructions/");
    assert_eq!(
        column(&events[..2], "value"),
        json!([1700, 2400].map(in_user_mode))
    );
    assert_eq!(
        column(&events, "counted_share"),
        json!([1.0, 1.0, 0.7, 0.3])
    );
    assert_eq!(
        column(&events, "scaled"),
        json!([false, false, false, false])
    );
    let reason = events[3]["ratios"][0]["reason"].as_str().unwrap();
    assert!(reason.starts_with("this CPU cannot count"), "{reason}");
}

#[test]
fn topdown_shares_get_the_leader_that_they_need() {
    let intel = Machine::new("intel");
    let events = intel.stat("topdown-retiring,{cycles,topdown-be-bound},slots");
    assert!(all_are_whole(&events), "{events:#?}");
}
