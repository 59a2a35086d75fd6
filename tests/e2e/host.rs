//! Launch stacks, host samples and idle blame, with real perf events.

use gpuprof_record::{Record, file, folder};
use serde_json::Value;

use crate::harness::{GPUPROF, Report, Run, Sandbox, in_tests};

/// A row's functions, outermost first, from `main` on where it has that.
pub fn functions(row: &Value) -> Vec<&str> {
    let frames = row["stack"].as_array().unwrap().iter();
    let names: Vec<&str> = frames
        .map(|frame| frame["function"].as_str().unwrap_or("?"))
        .collect();
    names[names.iter().position(|name| *name == "main").unwrap_or(0)..].to_vec()
}

pub fn callers<'a>(report: &'a Report, kernel: &str) -> &'a [Value] {
    report.kernel(kernel)["callers"].as_array().unwrap()
}

/// The line of a test program that ends with `marker`.
pub fn line_of(source: &str, marker: &str) -> u64 {
    let text = std::fs::read_to_string(in_tests("programs").join(source)).unwrap();
    text.lines()
        .position(|line| line.ends_with(marker))
        .unwrap() as u64
        + 1
}

/// The share of the idle time between the first and the last launch that is in the wanted rows. The
/// end of a sync is left out, since on a loaded machine the stand-in wakes from it late.
pub fn steady_idle_share(report: &Report, is_wanted: impl Fn(&Value) -> bool) -> f64 {
    let is_steady = |row: &&Value| {
        !["startup", "exit", "jit", "profiler", "sync_call"]
            .contains(&row["cause"].as_str().unwrap())
    };
    let steady = || report.rows("idle").iter().filter(is_steady);
    let idle_ns = |row: &Value| row["idle_ns"].as_f64().unwrap();
    steady()
        .filter(|row| is_wanted(row))
        .map(idle_ns)
        .sum::<f64>()
        / steady().map(idle_ns).sum::<f64>()
}

/// The names that the profile gives threads, in the order given.
pub fn thread_names(sandbox: &Sandbox) -> Vec<String> {
    let name = |record| match record {
        Record::ThreadName { name, .. } => Some(name),
        _ => None,
    };
    let records =
        |path| file::Reader::<_, Record>::new(std::fs::File::open(path).unwrap()).unwrap();
    let files = folder::process_files(&sandbox.path("profile")).unwrap();
    files
        .into_iter()
        .flat_map(records)
        .map(Result::unwrap)
        .filter_map(name)
        .collect()
}

#[track_caller]
fn assert_blames(report: &Report, function: &str) {
    let share = steady_idle_share(report, |row| {
        functions(row).starts_with(&["main", "train", function])
    });
    assert!(
        share >= 0.8,
        "{function} has {share}: {:#}\n{:#}",
        report.0["idle"],
        report.0["notes"]
    );
}

fn self_samples(report: &Report, function: &str) -> u64 {
    let rows = report
        .rows("host")
        .iter()
        .filter(|row| row["function"] == function);
    rows.map(|row| row["samples"].as_u64().unwrap()).sum()
}

fn built_with(source: &str, flags: &[&str], mode: &str) -> Report {
    let sandbox = Sandbox::new();
    sandbox
        .record(&[&sandbox.compile(source, flags), mode])
        .succeeds();
    sandbox.report(&[])
}

/// `host_idle MODE` under one of the restrictions of `host_confine`.
fn confined(restriction: &str, mode: &str) -> Report {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("host_idle.c", &[]);
    let mut command = sandbox.standin(sandbox.compile("host_confine.c", &[]));
    let ran = command
        .args([restriction, GPUPROF, "record", &program, mode])
        .succeeds();
    assert_eq!(ran.stdout, "done\n");
    let report = sandbox.report(&[]);
    assert_eq!(report.launches("step"), 20);
    assert_eq!(functions(&callers(&report, "step")[0]), ["main", "train"]);
    report
}

fn with_plugins(mode: &str) -> Report {
    let sandbox = Sandbox::new();
    for (file, name) in [
        ("first.so", "-DNAME=in_plugin_1"),
        ("second.so", "-DNAME=in_plugin_2"),
    ] {
        let built = sandbox.compile("host_plugin.c", &["-shared", "-fPIC", name]);
        std::fs::rename(sandbox.path(&built), sandbox.path(file)).unwrap();
    }
    sandbox
        .record(&[&sandbox.compile("host_stacks.c", &[]), mode])
        .succeeds();
    sandbox.report(&[])
}

#[test]
fn two_callers_at_three_to_one_get_exactly_that() {
    for flags in [&[][..], &["-O0"], &["-no-pie"]] {
        let report = built_with("host_stacks.c", flags, "callers");
        let [often, seldom] = callers(&report, "work") else {
            panic!("{:#}", report.kernel("work"))
        };
        assert_eq!(functions(often), ["main", "often", "launch"]);
        assert_eq!(functions(seldom), ["main", "seldom", "launch"]);
        assert_eq!([&often["launches"], &seldom["launches"]], [300, 100]);
        assert_eq!(
            [&often["gpu_time_ns"], &seldom["gpu_time_ns"]],
            [30_000_000, 10_000_000]
        );
        assert_eq!(often["truncated"], false);
        let frame = often["stack"]
            .as_array()
            .unwrap()
            .iter()
            .nth_back(1)
            .unwrap();
        assert_eq!(
            frame["line"],
            line_of("host_stacks.c", "/* line of often */")
        );
    }
}

#[test]
fn a_function_that_spins_gets_the_idle_time() {
    let report = built_with("host_idle.c", &[], "spin");
    assert_blames(&report, "prepare_batch");
    assert!(
        self_samples(&report, "prepare_batch") + self_samples(&report, "spin_ms") > 250,
        "{:#}",
        report.0["host"]
    );
}

#[test]
fn a_function_that_sleeps_a_millisecond_at_a_time_gets_the_idle_time() {
    assert_blames(&built_with("host_idle.c", &[], "sleep"), "take_a_nap");
}

#[test]
fn a_blocked_stack_is_right_where_frames_need_the_frame_pointer() {
    for flags in ["-O0", "-fno-omit-frame-pointer"] {
        assert_blames(&built_with("host_idle.c", &[flags], "sleep"), "take_a_nap");
    }
}

#[test]
fn a_function_that_waits_for_another_thread_gets_the_idle_time() {
    assert_blames(&built_with("host_idle.c", &[], "read"), "wait_for_loader");
}

#[test]
fn host_sampling_follows_its_options() {
    let off = Sandbox::new().profile("host_idle.c", &["--no-host", "--", "spin"]);
    assert!(off.0["host"].as_array().is_none_or(Vec::is_empty));
    assert_eq!(functions(&callers(&off, "step")[0]), ["main", "train"]);
    let slow = Sandbox::new().profile("host_idle.c", &["--host-frequency", "100", "--", "spin"]);
    let samples = self_samples(&slow, "prepare_batch") + self_samples(&slow, "spin_ms");
    assert!((25..=100).contains(&samples), "{samples}");
}

#[test]
fn a_late_thread_among_500_is_sampled_and_named_with_few_descriptors() {
    let sandbox = Sandbox::new();
    let script = format!(
        "ulimit -n 32; exec {} crowd",
        sandbox.compile("host_idle.c", &[])
    );
    sandbox.record(&["sh", "-c", &script]).succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(report.launches("step"), 20);
    assert!(!report.has_note("host_descriptor_limit"));
    assert_blames(&report, "prepare_batch");
    let names = thread_names(&sandbox);
    assert!(names.contains(&"latecomer".into()), "{names:?}");
    assert!(
        !names.iter().any(|name| name.starts_with("gpuprof-")),
        "{names:?}"
    );
}

#[test]
fn with_perf_denied_the_note_names_the_filter_and_waits_are_still_blamed() {
    let report = confined("no-perf", "read");
    let note = report.note("perf_refused");
    assert!(
        note.contains("seccomp") && note.contains("PERFMON"),
        "{note}"
    );
    assert_blames(&report, "wait_for_loader");
}

/// The nap's share of the idle time of `host_idle mixed` or `kernel`, which is about a tenth.
fn share_of_short_nap(report: &Report) -> f64 {
    steady_idle_share(report, |row| functions(row).contains(&"short_nap"))
}

#[test]
fn with_perf_denied_computing_is_not_blamed_on_the_sleep_beside_it() {
    let report = confined("no-perf", "mixed");
    assert!(share_of_short_nap(&report) < 0.5, "{:#}", report.0["idle"]);
}

#[test]
fn time_in_the_kernel_is_not_blamed_on_the_sleep_beside_it() {
    let report = built_with("host_idle.c", &[], "kernel");
    assert!(share_of_short_nap(&report) < 0.5, "{:#}", report.0["idle"]);
}

#[test]
fn where_memory_cannot_be_read_a_note_says_that_waits_are_unseen() {
    let report = confined("no-peeking", "spin");
    assert!(report.note("waits_unseen").contains("process_vm_readv"));
    assert!(self_samples(&report, "prepare_batch") + self_samples(&report, "spin_ms") > 100);
}

#[test]
fn with_no_locked_memory_the_samples_are_whole_or_a_note_names_the_limit() {
    let report = confined("no-memlock", "crowd");
    // The kernel grants half a megabyte a CPU whatever the limit, which is enough on a large machine.
    if !report.has_note("host_memory_limit") {
        assert_blames(&report, "prepare_batch");
    }
}

#[test]
fn deep_recursion_is_cut_and_noted() {
    let report = built_with("host_stacks.c", &[], "recursion");
    let stack = functions(&callers(&report, "work")[0]);
    assert_eq!(
        (stack.len(), &stack[254..]),
        (256, &["recurse", "launch"][..])
    );
    report.note("stacks_truncated");
}

#[test]
fn a_coroutine_keeps_its_own_frames() {
    let report = built_with("host_stacks.c", &[], "coroutine");
    let caller = &callers(&report, "work")[0];
    assert!(
        functions(caller).ends_with(&["often", "launch"]),
        "{caller:#}"
    );
    assert_eq!(caller["truncated"], true);
}

#[test]
fn a_corrupt_stack_harms_nothing() {
    let report = built_with("host_stacks.c", &[], "corrupt");
    assert_eq!(report.launches("work"), 49);
    for caller in callers(&report, "work") {
        assert!(
            functions(caller).ends_with(&["with_rubbish", "launch"]),
            "{caller:#}"
        );
    }
}

#[test]
fn a_library_is_not_taken_for_the_one_unloaded_from_its_address() {
    let report = with_plugins("plugins");
    let launches_under = |function| -> u64 {
        let rows = callers(&report, "work")
            .iter()
            .filter(|row| functions(row).contains(&function));
        rows.map(|row| row["launches"].as_u64().unwrap()).sum()
    };
    assert_eq!(["in_plugin_1", "in_plugin_2"].map(launches_under), [30, 10]);
}

#[test]
fn a_child_forked_while_stacks_are_taken_can_load_libraries() {
    assert!(with_plugins("forks").launches("work") > 0);
}

#[test]
fn a_stripped_program_keeps_its_callers_apart_and_is_noted() {
    let report = built_with("host_stacks.c", &["-s"], "callers");
    let launches: Vec<_> = callers(&report, "work")
        .iter()
        .map(|row| &row["launches"])
        .collect();
    assert_eq!(launches, [300, 100]);
    assert!(report.note("host_stripped").contains("host_stacks"));
}

#[test]
fn a_program_rebuilt_since_the_run_gives_no_wrong_names() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("host_stacks.c", &[]);
    let script = format!("{program} callers && mv rebuilt {program}");
    std::fs::rename(
        sandbox.path(&sandbox.compile("host_idle.c", &[])),
        sandbox.path("rebuilt"),
    )
    .unwrap();
    sandbox.record(&["sh", "-c", &script]).succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(report.launches("work"), 400);
    assert!(report.note("host_rebuilt").contains("host_stacks"));
    assert!(
        callers(&report, "work")
            .iter()
            .all(|row| !functions(row).contains(&"main"))
    );
}
