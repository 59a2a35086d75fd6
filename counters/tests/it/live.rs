//! Real software counters. Where the kernel forbids perf events, these fail with its reason.

use std::process::Command;

use gpuprof_counters::{Counters, Machine, Modes, Pace, Refusal, resolve, sampling_event};

fn count(events: &str, script: Option<&str>) -> Vec<gpuprof_counters::Count> {
    let machine = Machine::here();
    let counters = Counters::open(&resolve(events, &machine).unwrap(), &machine);
    if let Some(script) = script {
        assert!(
            Command::new("sh")
                .args(["-c", script])
                .status()
                .unwrap()
                .success()
        );
    }
    counters.finish(&Default::default())
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn grandchildren_are_counted() {
    let faults = |script| {
        count("{task-clock,page-faults}", Some(script))[1]
            .result
            .clone()
            .unwrap()
            .value
    };
    assert!(faults("for i in 1 2 3 4 5 6 7 8 9 10; do env true; done") > 5.0 * faults(":"));
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn a_clock_is_labelled_with_the_modes_that_it_really_counts() {
    let counts = count("task-clock:u,page-faults:u", Some(":"));
    assert_eq!(
        (counts[0].modes, counts[1].label().as_str()),
        (Modes::ALL, "page-faults:u")
    );
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn nothing_is_counted_before_a_program_starts() {
    assert_eq!(count("page-faults", None)[0].result, Err(Refusal::NeverRan));
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn one_event_can_be_sampled() {
    let event = sampling_event("page-faults/period=10/u", &Machine::here())
        .unwrap()
        .unwrap();
    assert_eq!(
        (
            event.pace,
            event.attrs[0].config,
            event.attrs[0].exclude_kernel()
        ),
        (Pace::Every(10), 2, 1)
    );
    assert!(sampling_event("faults,cs", &Machine::here()).is_err());
}
