//! The rules for the program's threads.

use super::{all_complete, provoke, total, unharmed};
use crate::harness::Sandbox;

#[test]
fn no_callback_uses_more_than_four_kilobytes_of_the_program_s_stack() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/threads.c", &[]);
    for (options, launches) in [
        (&[][..], 10),
        (&["--capture=api"], 10),
        (&["--exact"], 10),
        (&["--capture=request"], 0),
    ] {
        let meter = [("STANDIN_METER", "stack")];
        let (ran, report) = unharmed(&sandbox, &meter, options, &[&program, "stack"]);
        let said = |line: &str| line.strip_prefix("stack bytes: ")?.parse().ok();
        let bytes: u64 = ran.stderr.lines().find_map(said).unwrap();
        assert!((1..=4096).contains(&bytes), "{options:?}: {bytes}");
        assert_eq!(total(&report, "work", "launches"), launches);
    }
}

#[test]
fn a_pending_cancellation_waits_for_the_program_s_own_cancellation_point() {
    assert_eq!(provoke("threads.c", &[], &["cancel"]).launches("work"), 10);
}

#[test]
fn a_process_ends_with_its_last_thread_and_no_sooner() {
    // The storm makes CUPTI start a thread of its own.
    for (how, launches) in [("main-exits", 10), ("main-exits-after-a-storm", 20_000)] {
        let report = provoke("threads.c", &[], &[how]);
        assert_eq!(total(&report, "work", "launches"), launches, "{how}");
        assert!(all_complete(&report), "{how}");
    }
}

#[test]
fn exit_from_a_handler_that_interrupted_malloc_ends_and_counts_every_launch() {
    let report = provoke("threads.c", &[], &["exit-in-malloc"]);
    assert_eq!(super::recorded_and_lost(&report), 10);
}
