use gpuprof_record::Record;
use gpuprof_record::ThreadState::{Blocked, Running};

use super::recorded::Recorded;
use crate::harness::{GPUPROF, Run, Sandbox};
use crate::nvtx::tools;

#[test]
fn a_program_without_cuda_has_its_host_profile() {
    for flags in [&[][..], &["-no-pie"]] {
        let recorded = Recorded::built_with(&Sandbox::new(), flags, &[], "spin nap");
        recorded.assert_spun("spin");
        recorded.assert_waited("nap");
        assert!(recorded.ms(Running, "_start") >= recorded.ms(Running, "spin") * 9 / 10);
        assert_eq!(recorded.files.len(), 1);
        assert_eq!(recorded.report.rows("processes")[0]["complete"], true);
    }
}

#[test]
fn before_cuda_a_program_has_no_thread_descriptor_or_handler_of_ours() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("outside.c", &[]);
    let alone = sandbox.standin(&program).args(["spin", "stock"]).succeeds();
    let recorded = sandbox.record(&[&program, "spin", "stock"]).succeeds();
    assert_eq!(recorded.stdout, alone.stdout);
}

#[test]
fn samples_before_and_after_cuda_starts_are_of_one_process() {
    let recorded = Recorded::of(&[], "spin cuda spin-more");
    assert_eq!(
        (
            recorded.files.len(),
            recorded.report.rows("processes").len()
        ),
        (1, 1)
    );
    recorded.assert_spun("spin");
    recorded.assert_spun("spin_more");
    assert_eq!(recorded.report.launches("work"), 1);
}

#[test]
fn a_wait_across_the_hand_over_has_no_gap_and_no_overlap() {
    let recorded = Recorded::of(&[], "cuda-beside");
    recorded.assert_waited("wait_through_start");
    let mut waits: Vec<_> = recorded.under(Blocked, "wait_through_start").collect();
    waits.sort_by_key(|wait| wait.time_ns);
    // The launcher's stacks have the upper half of the ids.
    let seam = waits.partition_point(|wait| wait.stack.0 >= 1 << 31);
    let [last, first] = waits[seam - 1..=seam] else {
        unreachable!()
    };
    let gap_ns = (first.time_ns - first.weight_ns).checked_sub(last.time_ns);
    assert!(
        gap_ns.is_some_and(|gap_ns| gap_ns < 1_000_000),
        "{last:?}, then {first:?}"
    );
}

#[test]
fn every_program_that_the_process_execs_is_sampled() {
    let recorded = Recorded::of(&[], "spin exec cuda exec spin-more");
    assert_eq!(recorded.files.len(), 3);
    recorded.assert_spun("spin");
    recorded.assert_spun("spin_more");
    assert_eq!(recorded.report.launches("work"), 1);
    let Record::Process(last) = &recorded.files[2][0] else {
        panic!()
    };
    assert_eq!(last.command, ["exec", "spin-more"]);
}

#[test]
fn a_program_is_followed_past_its_main_thread_and_up_to_a_kill() {
    Recorded::of(&[], "leave spin kill").assert_spun("spin");
}

#[test]
fn a_library_is_not_taken_for_the_one_unloaded_from_its_address() {
    let sandbox = Sandbox::new();
    for (file, name) in [
        ("first.so", "-DNAME=in_first"),
        ("second.so", "-DNAME=in_other"),
    ] {
        let built = sandbox.compile("host_plugin.c", &["-shared", "-fPIC", name]);
        std::fs::rename(sandbox.path(&built), sandbox.path(file)).unwrap();
    }
    let recorded = Recorded::built_with(&sandbox, &[], &[], "./first.so ./second.so");
    recorded.assert_spun("in_first");
    recorded.assert_spun("in_other");
    for (_, names) in &recorded.samples {
        let has = |function: &str| names.iter().any(|name| name == function);
        assert!(!(has("in_first") && has("spin_more") || has("in_other") && has("spin")));
    }
}

#[test]
fn windows_hold_before_cuda_starts() {
    let closed = Recorded::of(&["--duration", "150ms"], "nap spin cuda spin-more");
    assert!(
        (1..=160).contains(&closed.ms(Blocked, "nap")),
        "{}",
        closed.ms(Blocked, "nap")
    );
    assert_eq!(
        closed.ms(Running, "spin") + closed.ms(Running, "spin_more"),
        0
    );
    assert_eq!(
        closed.report.0["wall_ns"]
            .as_u64()
            .unwrap()
            .div_ceil(151_000_000),
        1
    );

    let late = Recorded::of(&["--delay", "200ms"], "nap spin cuda");
    late.assert_spun("spin");
    let Record::Process(process) = &late.files[0][0] else {
        panic!()
    };
    let first_ns = late
        .samples
        .iter()
        .map(|it| it.0.time_ns - it.0.weight_ns)
        .min();
    let opened = late.files[0].iter().filter_map(|record| match record {
        Record::Window {
            time_ns,
            open: true,
        } => Some(*time_ns),
        _ => None,
    });
    let opened = opened.min();
    assert!(
        first_ns >= opened && opened >= Some(process.start_ns),
        "{first_ns:?} {opened:?}"
    );
}

#[test]
fn nothing_is_sampled_from_outside_unless_it_is_wanted() {
    for option in ["--no-host", "--capture=api"] {
        let recorded = Recorded::of(&[option], "spin cuda");
        assert_eq!(
            (recorded.samples.len(), recorded.files.len()),
            (0, 1),
            "{option}"
        );
        assert!(!recorded.report.has_note("hand_over_failed"));
    }
}

#[test]
fn the_event_and_the_size_limit_hold_from_outside() {
    let slow = Recorded::of(&["-e", "cpu-clock/period=10000000/"], "spin");
    assert!((15..=45).contains(&slow.under(Running, "spin").count()));

    for steps in ["spin spin spin", "spin spin spin cuda"] {
        let capped = Recorded::of(&["--max-size", "1000"], steps);
        assert!(capped.ms(Running, "spin") < 400);
        let rows = capped.report.rows("host").iter();
        let spinning = rows.filter(|row| row["function"] == "spin_ms" || row["function"] == "spin");
        let samples: u64 = spinning.map(|row| row["samples"].as_u64().unwrap()).sum();
        assert!((450..=1200).contains(&samples), "{samples}");
    }
}

#[test]
fn where_the_program_cannot_be_read_perf_still_gives_stacks_and_a_note_says_so() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("outside.c", &[]);
    let mut command = sandbox.standin(sandbox.compile("host_confine.c", &[]));
    command.args([
        "no-peeking",
        GPUPROF,
        "-o",
        "profile",
        &program,
        "spin",
        "nap",
    ]);
    let recorded = Recorded::read(&sandbox, command.succeeds());
    recorded.assert_spun("run");
    assert_eq!(recorded.ms(Blocked, "nap"), 0);
    assert!(
        recorded
            .report
            .note("program_unreadable")
            .contains("process_vm_readv")
    );
}

/// Root may read any process, so it gives up the capabilities that let it.
fn unprivileged(steps: &[&str]) -> Recorded {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("outside.c", &[]);
    let mut command = sandbox.standin(sandbox.compile("host_confine.c", &[]));
    command.args(["no-privilege", GPUPROF, "-o", "profile", &program]);
    Recorded::read(&sandbox, command.args(steps).succeeds())
}

#[test]
fn a_program_that_makes_itself_undumpable_keeps_its_samples_and_gets_a_note() {
    let recorded = unprivileged(&["spin", "hide", "spin-more", "nap"]);
    recorded.assert_spun("spin");
    recorded.assert_spun("spin_more");
    recorded.report.note("program_unreadable");
    assert!(!recorded.report.has_note("perf_refused"));
    assert!(
        !unprivileged(&["leave", "spin"])
            .report
            .has_note("program_unreadable")
    );
}

#[test]
#[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
fn python_frames_are_read_from_outside() {
    const SCRIPT: &str = "
import time
def compute():
    end = time.thread_time() + 0.3
    while time.thread_time() < end: sum(range(10000))
def rest(): time.sleep(0.3)
compute(); rest()";
    for minor in 10..=14 {
        let (sandbox, python) = (
            Sandbox::new(),
            format!("{}/python3.{minor}/bin/python", tools()),
        );
        let recorded = Recorded::read(
            &sandbox,
            sandbox.record(&[&python, "-c", SCRIPT]).succeeds(),
        );
        let (computed, rested) = (
            recorded.ms(Running, "compute"),
            recorded.ms(Blocked, "rest"),
        );
        assert!(
            computed >= 30 && rested >= 200,
            "3.{minor}: {computed} and {rested} ms"
        );
    }
}
