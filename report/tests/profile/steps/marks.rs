//! Steps that ranges mark.

use gpuprof_record::ThreadState;

use super::job::{Job, phases};
use crate::{US, text, whole};

fn marked(name: fn(u64) -> String) -> Job {
    let mut job = Job::new();
    job.times(10, |job, step| {
        job.range(&name(step), |job| job.launch("k k k", 100))
    });
    job
}

#[test]
fn marks_overrule_the_launches_and_give_their_numbers() {
    let report = whole(&marked(|step| format!("ProfilerStep#{}", 550 + step)).load());
    let phase = &report.phases[0];
    assert_eq!(
        (
            phase.steps,
            phase.launches_per_step,
            phase.first_step,
            phase.last_step
        ),
        (10, 3, 550, 559)
    );
    assert_eq!(
        (phase.marked_by.as_deref(), &*report.steady.found),
        (Some("ProfilerStep"), "marked by ProfilerStep.")
    );
    let names: [fn(u64) -> String; 5] = [
        |_| "train_step".into(),
        |_| "TimeStep".into(),
        |step| format!("iter[{step}]"),
        |step| format!("epoch {} batch {}", step / 5, step % 5),
        |step| format!("frame {step}"),
    ];
    for name in names {
        assert_eq!(marked(name).phases(), [(10, 3)], "{}", name(0));
    }
}

#[test]
fn other_ranges_mark_nothing() {
    let names: [fn(u64) -> String; 5] = [
        |step| format!("layer {step}"),
        |step| format!("epoch {step}"),
        |_| "Optimizer.step#SGD.step".into(),
        |_| "aten::batch_norm, sizes = []".into(),
        |_| "work".into(),
    ];
    for name in names {
        let profile = marked(name).load();
        assert_eq!(
            (phases(&profile), &profile.steps.loops[0].mark),
            (vec![(30, 1)], &None),
            "{}",
            name(0)
        );
    }
}

#[test]
fn one_profiler_step_is_no_loop() {
    let mut job = Job::new();
    job.range("ProfilerStep#6", |job| {
        job.times(24, |job, _| job.launch("a b c", 10))
    });
    assert!(text(&job.load(), &Default::default()).contains("Steps: none found"));
}

#[test]
fn a_step_is_timed_on_the_gpu_however_far_the_host_runs_ahead() {
    let profile = marked(|step| format!("step {step}")).load();
    let step = profile.steps.loops[0].steps[4];
    assert_eq!(
        (step.duration_ns(), step.host_end_ns - step.host_start_ns),
        (300 * US, 6 * US)
    );
    assert_eq!(profile.steps.phases[0].max_ns, 300 * US);
}

#[test]
fn the_outermost_marks_count_with_other_threads_work_and_what_always_follows() {
    let mut job = Job::new();
    job.range("all steps", |job| {
        job.times(8, |job, _| {
            job.range("step", |job| {
                job.times(4, |job, _| {
                    job.range("iteration", |job| {
                        job.launch("a", 50).on_thread(2, |job| job.launch("b", 50))
                    })
                })
            });
            job.launch("c", 50)
                .sync()
                .host(ThreadState::Running, "next", 100)
        })
    });
    assert_eq!(job.phases(), [(8, 9)]);
}

#[test]
fn each_name_has_its_phase_and_every_marked_step_is_in_one() {
    let mut job = Job::new();
    job.times(3, |job, epoch| {
        job.times(6, |job, step| {
            job.range("train_step", |job| {
                job.launch(if epoch + step == 7 { "x y z" } else { "a b c" }, 100)
            })
        });
        job.times(2, |job, _| {
            job.range("eval_step", |job| job.launch("a b", 100))
        })
    });
    assert_eq!(job.phases(), [(18, 3), (6, 2)]);
}
