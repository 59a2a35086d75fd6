//! `--from`, `--to`, `--steps` and `--phase`.

use gpuprof_record::{CubinCrc, Record, ThreadState};
use gpuprof_report::model::{Cut, Profile};
use gpuprof_report::sum::total;

use super::loops::Loop;
use crate::{MS, US, codes, json, kernel, note};

fn time(from_ms: u64, to_ms: u64) -> Cut {
    Cut {
        from_ns: Some(from_ms * MS),
        to_ns: Some(to_ms * MS),
        ..Cut::default()
    }
}

fn steps(first: u32, last: u32) -> Cut {
    Cut {
        steps: Some(first..=last),
        ..Cut::default()
    }
}

fn phase(number: u32) -> Cut {
    Cut {
        phase: Some(number),
        ..Cut::default()
    }
}

fn launches(profile: &Profile) -> u64 {
    total(profile.kernels.iter().map(|kernel| kernel.launches.count))
}

/// From 1 ms on, 20 steps of 1 ms with 400 µs of `small`, and then 10 of 2 ms with two of `large`.
fn two_phases() -> Loop {
    let mut run = Loop::of(20, |run, _| _ = run.launch("small", 400).sync().host(595));
    run.steps(20..30, |run, _| {
        _ = run
            .launch("large", 800)
            .launch("large", 800)
            .sync()
            .host(395)
    });
    run
}

#[test]
fn a_time_cuts_work_calls_samples_ranges_and_idle_time() {
    let mut run = two_phases();
    run.run
        .host_samples(ThreadState::Running, &["main"], 0..40 * MS, MS);
    let profile = run.cut(time(5, 15)).unwrap();
    let usage = profile.gpus[0].usage;
    assert_eq!((profile.kernels.len(), launches(&profile)), (1, 10));
    assert_eq!(
        (profile.wall_ns, usage.busy_ns(), usage.idle_ns),
        (10 * MS, 4 * MS, 6 * MS)
    );
    assert_eq!(total(profile.idle.iter().map(|row| row.idle_ns)), 6 * MS);
    assert_eq!(total(profile.sites.iter().map(|site| site.calls)), 20);
    assert_eq!(total(profile.host.iter().map(|host| host.samples)), 10);
    assert_eq!(
        total(profile.ranges.iter().map(|range| range.host_ns)),
        10 * MS
    );
    assert_eq!(codes(&profile), [""; 0]);
    assert_eq!(json(&profile)["selection"]["to_ns"], 15 * MS);
}

#[test]
fn neighbouring_cuts_add_up_even_through_a_kernel() {
    let (run, edge_ns) = (two_phases(), Some(3_200 * US));
    let cuts = [
        Cut {
            to_ns: edge_ns,
            ..Cut::default()
        },
        Cut {
            from_ns: edge_ns,
            ..Cut::default()
        },
    ];
    let (parts, whole) = (cuts.map(|cut| run.cut(cut).unwrap()), run.load());
    let figures: [fn(&Profile) -> u64; 4] = [
        launches,
        Profile::kernel_time_ns,
        |own| own.wall_ns,
        |own| own.gpus[0].usage.busy_ns(),
    ];
    for of in figures {
        assert_eq!(of(&parts[0]) + of(&parts[1]), of(&whole));
    }
}

#[test]
fn steps_own_their_work_although_the_host_runs_ahead() {
    let run = Loop::of(20, |run, step| {
        _ = run.launch("gemm", 1_000 + step).launch("relu", 500)
    });
    let profile = run.cut(steps(5, 7)).unwrap();
    assert_eq!(kernel(&profile, "gemm").launches.total_ns, 3_018 * US);
    assert_eq!((launches(&profile), profile.wall_ns), (6, 4_518 * US));
    assert_eq!(total(profile.sites.iter().map(|site| site.calls)), 6);
    let phase = &json(&profile)["phases"][0];
    assert_eq!(
        ["steps", "first_step", "last_step"].map(|field| &phase[field]),
        [3, 5, 7]
    );
    assert_eq!(phase["categories"]["gemm"], 1_006 * US);
    assert_eq!(launches(&run.cut(steps(19, u32::MAX)).unwrap()), 2);
    assert_eq!(
        json(&run.cut(steps(9, 9)).unwrap())["phases"][0]["step_ns"]["median"],
        1_509 * US
    );
}

#[test]
fn a_phase_keeps_its_number_and_its_figures() {
    let (whole, part) = (
        json(&two_phases().load()),
        json(&two_phases().cut(phase(2)).unwrap()),
    );
    assert_eq!(part["phases"].as_array().unwrap().len(), 1);
    for field in [
        "number",
        "steps",
        "step_ns",
        "categories",
        "gpu_floor_ns",
        "host_floor_ns",
    ] {
        assert_eq!(
            part["phases"][0][field], whole["phases"][1][field],
            "{field}"
        );
    }
    assert_eq!(part["kernels"].as_array().unwrap().len(), 1);
    assert_eq!(part["kernels"][0]["launches"], 20);
    assert!(part["steady"]["warm_up"].is_null() && part["steady"]["between"].is_null());
}

#[test]
fn notes_say_what_was_not_cut() {
    let mut run = two_phases();
    assert!(note(&run.cut(time(0, 1)).unwrap(), "empty_cut").contains("from about"));
    assert!(note(&run.cut(steps(25, 40)).unwrap(), "cut_past_end").contains("number 29"));
    run.run
        .pc_samples(CubinCrc(1), "small", 10, &[(0, "wait", 500)]);
    let profile = run.cut(time(5, 15)).unwrap();
    assert!(note(&profile, "samples_not_cut").contains("cannot be cut"));
    assert_eq!(kernel(&profile, "small").samples().count, 500);

    run.run.push(Record::TimelineCapped { time_ns: 41 * MS });
    assert!(note(&run.cut(time(30, 50)).unwrap(), "cut_at_cap").contains("41.0 ms"));
    let error = run.cut(time(41, 50)).unwrap_err().to_string();
    assert!(error.contains("--max-size"), "{error}");
}

#[test]
fn a_bad_cut_says_what_there_is() {
    let error = |run: &Loop, cut| run.cut(cut).unwrap_err().to_string();
    for (cut, expected) in [
        (time(9, 3), "--to 3.00 ms is not after --from 9.00 ms"),
        (
            time(50, 60),
            "past the end of the profile, which lasts 42.0 ms",
        ),
        (steps(30, 35), "it has no step 30-35; its steps are 0-29"),
        (phase(3), "it has no phase 3; it has 2 phases"),
        (phase(0), "it has no phase 0"),
        (
            Cut {
                phase: Some(2),
                ..steps(3, 3)
            },
            "phase 2 has no step 3; its steps are 20-29",
        ),
        (
            Cut {
                phase: Some(2),
                ..time(1, 9)
            },
            "no step fits",
        ),
    ] {
        let error = error(&two_phases(), cut);
        assert!(error.contains(expected), "{error}");
    }
    let mut once = Loop::new();
    once.launch("gemm", 100).sync();
    assert!(error(&once, phase(1)).contains("no loop was found"));
}

#[test]
fn a_step_that_the_cut_divides_is_set_apart() {
    let report = json(&two_phases().cut(time(5, 15)).unwrap());
    let phase = &report["phases"][0];
    assert_eq!(
        ["steps", "first_step", "last_step"].map(|field| &phase[field]),
        [9, 4, 12]
    );
    assert_eq!(report["steady"]["between"]["launches"], 1);
    assert!(report["steady"]["warm_up"].is_null());

    let report = json(&two_phases().cut(time(5, 6)).unwrap());
    assert_eq!(report["phases"].as_array().unwrap().len(), 0);
    assert!(
        report["steady"]["found"]
            .as_str()
            .unwrap()
            .contains("in the cut")
    );
}

#[test]
fn a_slow_step_stays_slow_among_enough_others() {
    let run = Loop::of(30, |run, step| {
        run.launch("gemm", if step == 20 { 5_000 } else { 1_000 })
            .sync();
    });
    let slow = |first, last| {
        json(&run.cut(steps(first, last)).unwrap())["phases"][0]["slow_steps"].clone()
    };
    assert_eq!(slow(15, 25)[0]["step"], 20);
    assert_eq!(slow(15, 25)[0]["cause"], "kernel");
    assert!(slow(5, 15)[0].is_null() && slow(20, 20)[0].is_null());
}
