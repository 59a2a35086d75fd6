//! Each cure for a count that is missing is applied as it is printed, to the imitated machine alone.

use serde_json::Value;

use super::machine::Machine;
use crate::harness::Run;

const PARANOID: &str = "proc/sys/kernel/perf_event_paranoid";

#[track_caller]
fn reason(figure: &Value) -> &str {
    let reason = figure["reason"].as_str();
    reason.unwrap_or_else(|| panic!("no reason in {figure:#}"))
}

/// The first command that a figure's reason gives.
#[track_caller]
fn command(figure: &Value) -> &str {
    reason(figure).split('`').nth(1).unwrap()
}

#[track_caller]
fn assert_counted(events: &[Value]) {
    assert!(
        events.iter().all(|event| event["value"].is_number()),
        "{events:#?}"
    );
}

#[test]
fn an_administrators_one_command_is_enough() {
    let intel = || Machine::new("intel");
    for (machine, event) in [
        (intel().with(PARANOID, "3"), "cycles"),
        (intel().with(PARANOID, "3"), "context-switches"),
        (intel(), "cycles:k"),
        (intel(), "msr/tsc/"),
        (intel(), "sched:*"),
        (intel().with("privileged", "1"), "sched:sched_switch"),
        (intel().with("tracefs/mode", "0700"), "sched:sched_switch"),
        (
            intel().with("tracefs/mode", "0755").with(PARANOID, "1"),
            "sched:*",
        ),
    ] {
        let before = machine.stat(event);
        assert_counted(&machine.stat_after(&format!("{} &&", command(&before[0])), event));
    }
}

#[test]
fn freeing_the_watchdogs_counter_gives_room() {
    let zen = Machine::new("zen")
        .with("counters", "1")
        .with("proc/sys/kernel/nmi_watchdog", "1");
    let before = zen.stat("instructions");
    assert_counted(&zen.stat_after(&format!("{} &&", command(&before[0])), "instructions"));
}

#[test]
fn a_program_can_be_moved_to_the_cores_that_count() {
    let hybrid = Machine::new("hybrid").with("affinity", "10");
    let named = reason(&hybrid.stat("PAPI_DP_OPS")[0]).to_owned();
    let event = named.split(' ').find(|word| word.contains('/')).unwrap();
    assert_counted(&hybrid.stat_after(command(&hybrid.stat(event)[0]), event));
}

#[test]
fn a_low_limit_on_files_costs_counts_until_it_is_raised() {
    let zen = Machine::new("zen");
    let codes: Vec<String> = (4..44).map(|code| format!("r{code:x}")).collect();
    let before = zen.stat_after("ulimit -Sn 40;", &codes.join(","));
    assert_counted(&before[..1]);
    let raised = format!("ulimit -Sn 40; {};", command(&before[39]));
    assert_counted(&zen.stat_after(&raised, &codes.join(",")));
}

#[test]
fn a_change_of_spelling_that_is_advised_works() {
    let intel = Machine::new("intel").privileged();
    let five = "PAPI_L1_DCM,PAPI_L2_ICM,PAPI_L2_ICH,PAPI_L2_LDM,PAPI_LD_INS";
    let (strict, weak) = (format!("{{{five}}}"), format!("{{{five}}}:W"));
    for (asked, advice, advised) in [
        (&*strict, "add `:W`", &*weak),
        (&strict, "leave out its braces", five),
        ("cs:u", "leave out the modifiers", "cs"),
        ("cs:u", "add `k`", "cs:uk"),
        ("msr/tsc/u", "leave out the modifiers", "msr/tsc/"),
    ] {
        assert!(
            reason(intel.stat(asked).last().unwrap()).contains(advice),
            "{asked}"
        );
        assert_counted(&intel.stat(advised));
    }
}

#[test]
fn grouping_is_advised_only_where_the_group_fits() {
    let zen = Machine::new("zen");
    let full = "{cycles,r1,r2,r4,r5,r6}";
    let apart = zen.stat(&format!("instructions,{full},{{instructions,r7,r8,r9}}"));
    assert!(reason(&apart[0]["ratios"][0]).contains("one {group}"));
    let grouped = zen.stat(&format!(
        "{{instructions,cycles}},{full},{{instructions,r7,r8,r9}}"
    ));
    assert_eq!(grouped[0]["ratios"][0]["value"], 1.5);

    let small = Machine::new("neoverse").with("counters", "3");
    let never = small.stat("PAPI_L1_TCH,PAPI_L1_TCA");
    assert_counted(&never);
    assert!(reason(&never[0]["ratios"][0]).starts_with("this CPU cannot count"));
}

#[test]
fn doctor_gates_on_counters_until_they_are_free() {
    let gate = ["doctor", "--require", "hardware-counters"];
    let busy = Machine::new("zen").with("busy", "1");
    let refused = busy.gpuprof(&gate).run();
    assert!(refused.status.code() == Some(1) && refused.stdout.contains("stop the other profiler"));
    busy.with("busy", "0").gpuprof(&gate).succeeds();
}
