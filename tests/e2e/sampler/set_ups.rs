//! GPUs, contexts and versions of CUPTI on which the sampler cannot do it all.

use super::scene::play;

const WORK: &str = "work:2000:50000 sync";

#[test]
fn cupti_before_12_8_keeps_timings_and_names_the_cure() {
    let scene = play(&format!("STANDIN_CUPTI_VERSION=24 {WORK}"));
    let kernel = scene.report.kernel("work");
    assert!(kernel["gpu_time_ns"] == 50_000_000 && kernel["samples"].is_null());
    let note = scene.report.note("sampling_needs_newer_cupti");
    assert!(
        ["12.6", "CUPTI 12.8", "--exact"]
            .iter()
            .all(|word| note.contains(word))
    );
    play(&format!("STANDIN_CUPTI_VERSION=24 --exact {WORK}")).assert_whole("work", 132, 50_000);
}

#[test]
fn cupti_12_8_is_blamed_only_if_no_sample_comes() {
    assert!(
        play(&format!("STANDIN_CUPTI_VERSION=26 {WORK}"))
            .notes()
            .is_empty()
    );
    let scene = play(&format!(
        "STANDIN_CUPTI_VERSION=26 STANDIN_SAMPLING=silent {WORK}"
    ));
    assert!(
        scene
            .report
            .note("sampler_silent")
            .contains("12.8 Update 1")
    );
}

#[test]
fn compute_capability_12_is_given_no_buffer_size() {
    play(&format!("STANDIN_SAMPLING=sm_120 {WORK}")).assert_whole("work", 132, 50_000);
}

#[test]
fn a_gpu_that_cannot_be_asked_whether_it_is_free_is_sampled() {
    play(&format!("STANDIN_SAMPLING=unaskable {WORK}")).assert_whole("work", 132, 50_000);
}

#[test]
fn a_sampler_that_a_period_silences_names_the_way_out() {
    let scene = play(&format!("STANDIN_SAMPLING=sm_120-silent {WORK}"));
    assert!(
        scene
            .report
            .note("sampler_silent")
            .contains("--sampler-defaults")
    );
    let scene = play(&format!(
        "STANDIN_SAMPLING=sm_120-silent --sampler-defaults {WORK}"
    ));
    assert!(scene.report.samples("work") > 0 && scene.notes().is_empty());
}

#[test]
fn so_does_one_that_is_full_before_its_first_sample() {
    let scene = play(&format!("--period=5 {WORK}"));
    assert!(
        scene
            .report
            .note("sampler_full_at_once")
            .contains("--sampler-defaults")
    );
}

#[test]
fn a_second_context_on_a_gpu_keeps_its_timings() {
    let scene = play(&format!("{WORK} context=0 other:2000:30000 sync"));
    scene.assert_whole("work", 132, 50_000);
    assert_eq!(scene.report.kernel("other")["gpu_time_ns"], 30_000_000);
    assert_eq!(scene.notes(), ["second_context"]);
    assert!(!scene.report.note("unsampled_kernels").contains("--period"));
}

#[test]
fn a_context_inherits_the_sampler_of_one_that_was_destroyed() {
    let scene = play(&format!("{WORK} destroy context=0 other:2000:30000 sync"));
    scene.assert_whole("work", 132, 50_000);
    scene.assert_whole("other", 132, 30_000);
}

#[test]
fn starting_on_a_second_gpu_leaves_the_first_sampler_running() {
    let scene = play(&format!(
        "STANDIN_DEVICES=2 {WORK} context=1 other:2000:30000 sync"
    ));
    scene.assert_whole("work", 132, 50_000);
    scene.assert_whole("other", 132, 30_000);
}

#[test]
fn the_gpu_that_refuses_is_named() {
    for (refusal, code) in [
        ("unsupported", "sampling_unsupported"),
        ("busy", "sampling_busy"),
        ("no-stall-reasons", "no_stall_reasons"),
    ] {
        let scene = play(&format!(
            "STANDIN_DEVICES=2 STANDIN_SAMPLING={refusal} STANDIN_SAMPLING_DEVICE=1 {WORK} context=1 other:9:9 sync"
        ));
        scene.assert_whole("work", 132, 50_000);
        assert!(scene.report.note(code).contains("GPU 1 (Stand-in GPU)"));
    }
}

#[test]
fn exact_mode_warns_first_and_owns_up_to_graphs() {
    let scene = play(&format!("--exact {WORK} graph sync"));
    assert!(
        scene
            .ran
            .stderr
            .lines()
            .next()
            .unwrap()
            .contains("waits for the host")
    );
    assert_eq!(
        (scene.report.samples("node"), scene.notes()),
        (0, vec!["exact_skips_graphs"])
    );
    assert!(play(&format!("--exact {WORK}")).notes().is_empty());
}

#[test]
fn a_launch_that_is_only_captured_starts_no_sampler() {
    let scene = play("capture captured:2000:1");
    assert_eq!(scene.notes(), ["sampler_never_started"]);
}
