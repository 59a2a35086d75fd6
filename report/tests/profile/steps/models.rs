//! A model's layers repeat too, and are never its steps.

use super::job::{Job, chance, phases};
use crate::{US, whole};

const LAYER: &str =
    "layer_norm gemm_qkv attention gemm_out add layer_norm gemm_up gelu gemm_down add";

fn forward(job: &mut Job) -> &mut Job {
    job.launch("embedding", 10)
        .times(6, |job, _| job.launch(LAYER, 20))
        .launch("gemm_head loss", 20)
}

fn backward(job: &mut Job) -> &mut Job {
    let layer = "gemm_a gemm_b gelu_grad gemm_a norm_grad add attention_grad gemm_b norm_grad add";
    job.on_thread(2, |job| {
        job.launch("loss_grad", 10)
            .times(6, |job, _| job.launch(layer, 40))
    })
}

fn train(job: &mut Job) -> &mut Job {
    backward(forward(job)).launch("adam adam adam", 30)
}

const FORWARD: u64 = 63;
const BACKWARD: u64 = 61;
const TRAIN: u64 = FORWARD + BACKWARD + 3;

#[test]
fn a_single_pass_has_no_steps() {
    assert_eq!(forward(&mut Job::new()).phases(), []);
    assert_eq!(train(&mut Job::new()).phases(), []);
    assert_eq!(
        Job::new()
            .times(24, |job, _| job.launch(LAYER, 20))
            .phases(),
        []
    );
    let mut perceptron = Job::new();
    perceptron
        .launch("flatten", 5)
        .times(12, |job, _| job.launch("sgemm relu", 20))
        .launch("argmax", 5);
    assert_eq!(perceptron.phases(), []);
    let mut unfused = Job::new();
    backward(forward(&mut unfused)).times(80, |job, _| job.launch("mul lerp sqrt addcdiv", 2));
    assert_eq!(unfused.phases(), []);
}

#[test]
fn stacks_tell_layers_whatever_their_kernels_are_called() {
    let pass = |job: &mut Job| {
        job.within("forward@model.py:10", |job| job.launch("k0", 10));
        job.within("forward@model.py:12", |job| {
            job.times(16, |job, _| job.launch("k1 k2 k3", 20).sync())
        });
        job.within("forward@model.py:13", |job| job.launch("k4", 10));
    };
    for (passes, expected) in [(1, vec![]), (8, vec![(8, 50)])] {
        let mut job = Job::with_stacks();
        (0..passes).for_each(|_| pass(&mut job));
        assert_eq!(job.phases(), expected);
    }
}

#[test]
fn repeated_passes_are_steps_with_or_without_syncs() {
    assert_eq!(
        Job::new().times(10, |job, _| forward(job)).phases(),
        [(10, FORWARD)]
    );
    assert_eq!(
        Job::new().times(3, |job, _| train(job).sync()).phases(),
        [(3, TRAIN)]
    );
    let mut bare = Job::new();
    bare.times(10, |job, _| {
        job.times(6, |job, _| job.launch(LAYER, 20)).sync()
    });
    assert_eq!(bare.phases(), [(10, 60)]);
    let mut benchmark = Job::new();
    benchmark
        .launch("randn", 5)
        .times(50, |job, _| job.launch("sgemm softmax", 20));
    assert_eq!(benchmark.phases(), [(50, 2)]);
}

#[test]
fn initializing_the_weights_is_warm_up_and_no_phase() {
    let mut job = Job::new();
    job.times(150, |job, _| job.launch("cast", 2).sync());
    backward(forward(job.launch("randn", 5)).compile(90_000))
        .times(100, |job, _| job.launch("zero", 1))
        .launch("adam adam adam", 30);
    let report = whole(&job.times(7, |job, _| train(job.sync())).load());
    let [phase] = &report.phases[..] else {
        panic!("{:?}", report.phases)
    };
    assert_eq!(
        (phase.steps, phase.launches_per_step, phase.first_step),
        (7, TRAIN, 1)
    );
    let warm_up = report.steady.warm_up.unwrap();
    assert_eq!(
        (warm_up.launches, &*warm_up.cause),
        (150 + 1 + TRAIN + 100, "jit")
    );
}

#[test]
fn with_gradient_accumulation_a_step_ends_with_the_optimizer() {
    for batches in [2, 4, 16] {
        let mut job = Job::new();
        job.times(6, |job, _| {
            job.times(batches, |job, _| backward(forward(job)).sync())
                .launch("adam", 30)
        });
        assert_eq!(job.phases(), [(6, batches * (FORWARD + BACKWARD) + 1)]);
    }
}

#[test]
fn evaluation_between_training_steps_is_set_apart() {
    let with = |passes| {
        let mut job = Job::new();
        job.times(4, |job, _| {
            job.times(10, |job, _| train(job))
                .times(passes, |job, _| forward(job).launch("accuracy", 5).sync())
        });
        job.load()
    };
    for passes in [1, 5, 30] {
        let profile = with(passes);
        assert_eq!(phases(&profile), [(40, TRAIN), (4 * passes, FORWARD + 1)]);
        assert!(profile.steps.phases[0].slow.is_empty());
    }
    let mut once = Job::new();
    forward(once.times(10, |job, _| train(job))).times(10, |job, _| train(job));
    let report = whole(&once.load());
    assert_eq!((report.phases.len(), report.phases[0].steps), (1, 20));
    assert_eq!(
        report.phases[0].step_ns.max,
        report.phases[0].step_ns.median
    );
    assert_eq!(report.steady.between.unwrap().launches, FORWARD);
}

#[test]
fn a_servers_prefill_and_decode_are_two_phases() {
    let serve = |prefill: &str, tokens: fn(u64) -> u64| {
        let pass = |job: &mut Job, layer: &str, us| {
            _ = job
                .launch("embedding", 5)
                .times(4, |job, _| job.launch(layer, us))
                .launch("gemm_head sample", 5)
                .sync()
        };
        let mut job = Job::new();
        for request in 0..12 {
            pass(
                &mut job,
                &LAYER.replace("attention", prefill),
                100 + chance(request, 200),
            );
            (0..tokens(request)).for_each(|_| pass(&mut job, LAYER, 10));
        }
        let profile = job.load();
        assert_eq!(
            phases(&profile),
            [(12, 43), ((0..12).map(tokens).sum(), 43)],
            "{prefill}"
        );
        assert_eq!(profile.steps.phases[1].max_ns, 418 * US);
    };
    serve("flash_varlen", |_| 16);
    serve("flash_varlen", |request| chance(request + 50, 40));
    serve("attention", |request| 2 + chance(request, 6));
}

#[test]
fn layers_that_wait_for_their_experts_are_no_steps() {
    let pass = |job: &mut Job| {
        job.launch("embedding arange", 5).times(16, |job, layer| {
            job.launch("rms_norm gemm_qkv attention gemm_out gemm_gate topk", 9)
                .times(8, |job, expert| {
                    let is_used = chance(layer * 8 + expert, 5) > 0;
                    job.launch("nonzero", 2).sync().launch(
                        if is_used {
                            "gemm_up silu gemm_down"
                        } else {
                            ""
                        },
                        9,
                    )
                })
        });
        job.launch("gemm_head argmax", 9).sync();
    };
    for (passes, expected) in [(1, vec![]), (6, vec![6])] {
        let mut job = Job::new();
        (0..passes).for_each(|_| pass(&mut job));
        assert_eq!(
            Vec::from_iter(job.phases().iter().map(|phase| phase.0)),
            expected
        );
    }
}

#[test]
fn a_denoising_loop_between_two_other_models_makes_steps() {
    let mut job = Job::new();
    forward(&mut job).times(5, |job, _| {
        job.launch("timestep gemm_in", 10)
            .times(10, |job, _| job.launch(LAYER, 30))
            .launch("blend", 5)
    });
    assert_eq!(
        job.times(4, |job, _| job.launch("conv2d group_norm upsample", 20))
            .phases(),
        [(5, 103)]
    );
}

#[test]
fn a_server_may_decode_with_a_graph() {
    let decode = format!("embedding {} gemm_head", format!("{LAYER} ").repeat(6));
    let tokens = |request| 3 + chance(request, 20);
    let mut job = Job::new();
    job.times(8, |job, request| {
        forward(job)
            .launch("sample", 5)
            .sync()
            .times(tokens(request), |job, _| {
                job.launch("copy_ids", 2)
                    .graph(&decode, 3)
                    .launch("sample", 5)
                    .sync()
            })
    });
    assert_eq!(
        job.phases(),
        [(8, FORWARD + 1), ((0..8).map(tokens).sum(), 64)]
    );
}

#[test]
fn accumulation_is_seen_with_an_optimizer_that_has_no_name() {
    for batches in [2, 4] {
        let mut job = Job::new();
        job.times(6, |job, _| {
            job.times(batches, |job, _| backward(forward(job)))
                .times(30, |job, _| job.launch("axpy", 2))
        });
        assert_eq!(job.phases(), [(6, batches * (FORWARD + BACKWARD) + 30)]);
    }
}

#[test]
fn odd_launches_in_a_few_steps_neither_join_nor_lose_them() {
    for (steps, seed) in (2..=5).flat_map(|steps| (0..12).map(move |seed| (steps, seed))) {
        let mut job = Job::new();
        job.times(steps, |job, step| {
            let odd = |place: u64| {
                ["", "", "", "odd", "add", "log_a log_b"]
                    [chance(seed * 100 + step * 3 + place, 6) as usize]
            };
            forward(job).launch(odd(0), 2);
            backward(job)
                .launch(odd(1), 2)
                .launch("adam adam adam", 30)
                .launch(odd(2), 2)
        });
        assert_eq!(
            Vec::from_iter(job.phases().iter().map(|phase| phase.0)),
            [steps],
            "seed {seed}"
        );
    }
}

#[test]
fn the_layers_of_a_step_that_is_cut_off_make_no_phase() {
    let mut job = Job::new();
    forward(job.times(4, |job, _| train(job).sync()));
    assert_eq!(job.phases(), [(4, TRAIN)]);
}

#[test]
fn two_steps_are_found_by_name_where_their_stacks_differ() {
    let mut job = Job::with_stacks();
    job.times(2, |job, step| job.within(&format!("call_{step}"), train));
    assert_eq!(job.phases(), [(2, TRAIN)]);
}
