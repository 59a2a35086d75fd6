//! Outliers, and what differed in them.

use gpuprof_record::ThreadState::{Blocked, Running};

use super::job::Job;
use crate::{MS, US, json, text, whole};

/// Steps of 2.5 ms, of which the GPU waits 0.5.
fn with(odd: impl Fn(&mut Job, u64)) -> Job {
    let mut job = Job::with_stacks();
    job.times(201, |job, step| {
        job.launch("a", 997);
        odd(job, step);
        job.launch("b", 1_000).sync().host(Running, "prepare", 500)
    });
    job
}

#[test]
fn even_steps_have_no_outlier() {
    let report = whole(&with(|_, _| {}).load());
    let (phase, step_ns) = (&report.phases[0], 2_500 * US);
    assert_eq!(
        [phase.step_ns.median, phase.step_ns.p99, phase.step_ns.max],
        [step_ns; 3]
    );
    assert!(phase.slow_steps.is_empty() && report.steady.warm_up.is_none());
}

#[test]
fn each_outlier_has_its_own_cause_and_stack() {
    let odd = |job: &mut Job, step| match step {
        30 => _ = job.host(Blocked, "write_checkpoint", 50 * 1_000),
        70 => _ = job.host(Running, "collect_garbage", 20 * 1_000),
        110 => _ = job.within("rebuild", |job| job.launch("sort", 9_000)),
        150 => _ = job.within("new_shape", |job| job.compile(900 * 1_000)),
        _ => {}
    };
    let profile = with(odd).load();
    let json = json(&profile);
    let phase = &json["phases"][0];
    let told = |slow: &serde_json::Value| {
        let frame = slow["stack"].as_array().unwrap().last().unwrap();
        format!("{} {} {}", slow["step"], slow["cause"], frame["function"]).replace('"', "")
    };
    let slow: Vec<String> = phase["slow_steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(told)
        .collect();
    assert_eq!(
        slow,
        [
            "150 jit new_shape",
            "30 blocked write_checkpoint",
            "70 computing collect_garbage",
            "110 kernel rebuild"
        ]
    );
    assert_eq!(phase["step_ns"]["median"], 2_500 * US);
    assert_eq!(phase["step_ns"]["p99"], phase["slow_steps"][2]["step_ns"]);
    assert_eq!(phase["step_ns"]["max"], phase["slow_steps"][0]["step_ns"]);
    // Compilation outlasts all the steps together, and is set apart.
    assert_eq!(
        (
            &json["verdict"]["bound"],
            &json["steady"]["warm_up"]["cause"]
        ),
        (&"gpu".into(), &"jit".into())
    );
    let text = text(&profile, &Default::default());
    assert!(
        text.contains("Slow steps  4 of 201")
            && text.contains("step 30   host blocked for 49.0 ms"),
        "{text}"
    );
}

#[test]
fn a_kernel_that_ran_longer_is_named_with_its_usual_time() {
    let mut job = Job::new();
    job.times(50, |job, step| {
        job.launch("a", 100)
            .launch("b", if step % 20 == 15 { 3_000 } else { 200 })
    });
    let report = whole(&job.load());
    let slow = &report.phases[0].slow_steps;
    assert_eq!(
        slow.iter()
            .map(|slow| (slow.step, slow.step_ns))
            .collect::<Vec<_>>(),
        [(15, 3_100 * US), (35, 3_100 * US)]
    );
    assert_eq!(slow[0].evidence, "b ran for 3.00 ms, usually 258 µs");
}

#[test]
fn slow_first_steps_are_warm_up_and_no_outliers() {
    let report = whole(
        &with(|job, step| _ = job.host(Running, "trace_graph", if step < 3 { 400_000 } else { 0 }))
            .load(),
    );
    let (phase, warm_up) = (&report.phases[0], report.steady.warm_up.unwrap());
    assert_eq!(
        (phase.steps, phase.first_step, phase.slow_steps.len()),
        (198, 3, 0)
    );
    assert_eq!(
        (warm_up.time_ns / MS, warm_up.launches, &*warm_up.cause),
        (1_204, 6, "computing")
    );
    assert!(
        warm_up.about.ends_with("host computing, in trace_graph."),
        "{}",
        warm_up.about
    );
}
