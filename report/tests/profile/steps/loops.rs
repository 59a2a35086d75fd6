//! Loops with no marks and no telling names.

use gpuprof_record::ThreadState;

use super::job::{Job, chance, phases};
use crate::{US, text};

#[test]
fn a_solvers_time_step_is_found_between_its_set_up_and_its_result() {
    let profile = Job::new()
        .launch("mesh seed", 50)
        .times(40, |job, _| job.launch("flux advance walls", 100))
        .launch("checksum", 10)
        .load();
    assert_eq!(phases(&profile), [(40, 3)]);
    assert_eq!(profile.steps.phases[0].median_ns, 300 * US);
    assert!(text(&profile, &Default::default()).contains("Steps: inferred from the launches."));
}

#[test]
fn a_run_with_no_loop_says_so() {
    for kernels in ["a", "a b c d e f g", "a a a", "a b a c a d b e"] {
        let profile = Job::new().launch(kernels, 100).load();
        assert_eq!(phases(&profile), [], "{kernels}");
        let text = text(&profile, &Default::default());
        assert!(
            text.contains("Steps: none found") && text.contains("Bound by the GPU. Of "),
            "{text}"
        );
    }
}

#[test]
fn the_outer_loop_makes_the_steps() {
    let fixed = |job: &mut Job| {
        job.times(12, |job, _| {
            job.launch("advect", 90)
                .times(20, |job, _| job.launch("jacobi walls", 10))
                .launch("project", 90)
        })
        .phases()
    };
    assert_eq!(fixed(&mut Job::new()), [(12, 42)]);
    let mut halves = Job::new();
    halves.times(9, |job, _| {
        job.times(6, |job, _| job.launch("down", 10))
            .times(6, |job, _| job.launch("up", 10))
    });
    assert_eq!(halves.phases(), [(9, 12)]);
    let mut batches = Job::new();
    batches.times(30, |job, _| {
        job.times(200, |job, _| job.launch("tiny", 1)).sync()
    });
    assert_eq!(batches.phases(), [(30, 200)]);
}

#[test]
fn an_inner_solver_may_take_any_number_of_turns() {
    let converge = |job: &mut Job, step| {
        _ = job.times(8 + chance(step, 25), |job, _| {
            job.launch("spmv dot axpy", 20).sync()
        })
    };
    let mut first = Job::new();
    first.times(30, |job, step| {
        converge(job.launch("assemble", 20), step);
        job.launch("advance", 20)
    });
    let mut last = Job::new();
    last.times(30, |job, step| {
        converge(job, step);
        job.launch("advance walls", 20)
    });
    for mut job in [first, last] {
        let found = job.phases();
        assert!(
            matches!(found[..], [(30, launches)] if launches % 3 == 2),
            "{found:?}"
        );
    }
}

#[test]
fn occasional_work_is_part_of_a_step() {
    let with = |extra: &str, when: fn(u64) -> bool| {
        let mut job = Job::new();
        job.times(100, |job, step| {
            job.launch("a b c d", 100)
                .launch(if when(step) { extra } else { "" }, 30)
        });
        job.phases()
    };
    let schedules: [fn(u64) -> bool; 5] = [
        |step| step % 10 == 9,
        |step| step % 5 == 0,
        |step| step % 3 == 1,
        |step| chance(step, 6) == 0,
        |step| step == 50,
    ];
    for (number, when) in schedules.into_iter().enumerate() {
        assert_eq!(with("extra", when), [(100, 4)], "{number}");
        assert_eq!(with("residual_norm sum", when), [(100, 4)], "{number}");
    }
}

#[test]
fn steps_may_lack_a_kernel_or_swap_one() {
    let mut job = Job::new();
    job.times(60, |job, step| {
        job.launch("a b c", 100)
            .launch(["d", "d", "d", "d2", ""][chance(step, 5) as usize], 100);
        job.launch("e f g h i j", 100).sync()
    });
    assert_eq!(job.phases(), [(60, 10)]);
}

#[test]
fn a_graphs_launch_is_one_step_whatever_repeats_in_it() {
    let nodes = "a b ".repeat(25);
    assert_eq!(
        Job::new()
            .times(21, |job, _| job.graph(&nodes, 10))
            .phases(),
        [(21, 50)]
    );
    let mut mixed = Job::new();
    mixed.times(15, |job, _| {
        job.launch("feed", 10)
            .graph(&nodes, 10)
            .graph("c d", 10)
            .launch("read", 5)
            .sync()
    });
    assert_eq!(mixed.phases(), [(15, 54)]);
}

#[test]
fn streams_and_callers_tell_one_kernels_launches_apart() {
    let mut streams = Job::new();
    streams.times(80, |job, launch| {
        job.stream = launch as u32 % 4;
        job.launch("k", 100)
    });
    let profile = streams.load();
    assert_eq!(
        (phases(&profile), profile.steps.phases[0].median_ns),
        (vec![(20, 4)], 100 * US)
    );
    let mut callers = Job::with_stacks();
    callers.times(20, |job, _| {
        job.within("heavy", |job| job.launch("k", 300))
            .within("light", |job| job.launch("k", 100))
    });
    assert_eq!(callers.phases(), [(20, 2)]);
}

#[test]
fn threads_may_interleave_in_any_order() {
    let mut job = Job::new();
    job.times(25, |job, step| {
        let mut left = [vec!["e", "d", "c", "b", "a"], vec!["z", "y", "x"]];
        for draw in step * 100.. {
            let thread = chance(draw, 2) as usize;
            job.stream = thread as u32;
            job.on_thread(2 + thread as u32, |job| {
                job.launch(left[thread].pop().unwrap_or(""), 50)
            });
            if left.iter().all(Vec::is_empty) {
                break;
            }
        }
        job.sync()
    });
    assert_eq!(job.phases(), [(25, 8)]);
}

#[test]
fn two_large_steps_are_found_even_when_shuffled() {
    let mut job = Job::new();
    job.times(2, |job, step| {
        let mut order: Vec<u64> = (0..120).collect();
        order.sort_by_key(|&at| at + chance(at + 1000 * step, 12));
        job.times(120, |job, at| {
            job.launch(&format!("k{}", order[at as usize] * 2 / 3), 10)
        })
    });
    assert_eq!(job.phases(), [(2, 120)]);
}

#[test]
fn a_recording_may_begin_and_end_within_a_step() {
    let mut job = Job::new();
    job.launch("d e f", 100)
        .sync()
        .host(ThreadState::Running, "next", 500);
    job.times(6, |job, _| {
        job.launch("a b c d e f", 100)
            .sync()
            .host(ThreadState::Running, "next", 500)
    });
    let profile = job.launch("a b", 100).load();
    assert_eq!(phases(&profile), [(6, 6)]);
    let step = profile.steps.loops[0].steps[0];
    assert_eq!(
        (step.start_ns, step.duration_ns()),
        (1_805 * US, 1_103 * US)
    );
}

#[test]
fn other_kernels_or_other_sizes_make_another_phase() {
    let two = |names, us| {
        Job::new()
            .times(30, |job, _| job.launch("a b c", 100).sync())
            .times(20, |job, _| job.launch(names, us).sync())
            .phases()
    };
    assert_eq!(two("x y z w", 100), [(30, 3), (20, 4)]);
    assert_eq!(two("a b c", 400), [(30, 3), (20, 3)]);
    assert_eq!(two("a b c", 110), [(50, 3)]);
}

#[test]
fn one_loop_from_two_lines_is_one_phase() {
    let mut job = Job::with_stacks();
    for (line, steps) in [("run@a.c:3", 1), ("run@a.c:5", 8), ("run@a.c:9", 30)] {
        job.within(line, |job| {
            job.times(steps, |job, _| job.launch("a b c", 100))
        })
        .sync();
    }
    assert_eq!(job.phases(), [(39, 3)]);
}

#[test]
fn launches_in_no_order_have_no_steps() {
    for (launches, kinds) in [(40, 30), (300, 40), (500, 6), (2_000, 100)] {
        for seed in 0..6 {
            let mut job = Job::new();
            job.times(launches, |job, at| {
                job.launch(&format!("k{}", chance(at + seed * 100_000, kinds)), 20)
            });
            assert_eq!(
                job.phases(),
                [],
                "{launches} of {kinds} kernels, seed {seed}"
            );
        }
    }
}

#[test]
fn a_long_inner_solve_is_part_of_its_time_step() {
    let mut job = Job::new();
    job.times(12, |job, step| {
        let iterate = |job: &mut Job| _ = job.launch("spmv dot", 20).sync().launch("axpy xpay", 20);
        job.launch("sources", 50);
        (0..60 + chance(step, 60)).for_each(|_| iterate(job));
        job.launch("correct", 20)
    });
    assert!(matches!(job.phases()[..], [(12, _)]));
}

#[test]
fn a_collectives_wait_makes_no_other_phase() {
    let mut job = Job::new();
    job.times(40, |job, step| {
        job.launch("a b", 100)
            .launch("ncclDevKernel_AllReduce", if step < 20 { 50 } else { 900 })
    });
    assert_eq!(job.phases(), [(40, 3)]);
}
