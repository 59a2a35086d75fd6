//! The stand-in is only worth something if it punishes what the real libraries punish.

use std::process::{Command, Output};
use std::sync::LazyLock;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
const SCENES: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/standin-scenes");

fn standin() -> Command {
    let mut command = Command::new("../standin");
    command.current_dir(FOLDER);
    command
}

fn play(scene: &str) -> Output {
    static COMPILED: LazyLock<bool> = LazyLock::new(|| {
        let compile = "cc -Wall -Wextra -Werror -pthread -I../programs tests/scenes.c -lcuda -l:libcupti.so.13 -o";
        standin()
            .args(compile.split(' '))
            .arg(SCENES)
            .status()
            .unwrap()
            .success()
    });
    assert!(*COMPILED);
    standin().args([SCENES, scene]).output().unwrap()
}

fn printed(scene: &str) -> String {
    let output = play(scene);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

#[test]
fn a_short_run_arrives_at_disable_as_far_as_it_fits() {
    // 24 SMs for 24 µs at 1.98 GHz, every 2^11 cycles, on three instructions.
    assert_eq!(printed("short_run"), "samples 556 kept 2 lost 1");
}

#[test]
fn a_long_run_can_be_polled() {
    // 132 SMs for 250 ms at 1.98 GHz, every 2^20 cycles.
    assert_eq!(printed("long_run"), "polled 62313 at disable 0");
}

#[test]
fn an_overflow_lasts_until_the_sampler_is_enabled_again() {
    assert_eq!(printed("overflow"), "0 8 8 0 8 8");
}

#[test]
fn only_a_forced_flush_gives_unfinished_kernels_and_without_times() {
    // The ninth has finished, but shares its buffer with the tenth.
    assert_eq!(printed("flushes"), "0/8 1/10");
}

#[test]
fn disabling_beside_a_busy_thread_fails() {
    assert_eq!(play("disable_beside_a_thread").status.code(), Some(91));
}

#[test]
fn disabling_in_a_capture_fails() {
    assert_eq!(play("disable_in_capture").status.code(), Some(92));
}

#[test]
fn a_forked_child_may_not_touch_cupti() {
    assert_eq!(printed("forked_child"), "93");
}

#[test]
fn a_second_sampler_loses_everything_and_an_ended_one_frees_the_gpu() {
    let free = "asked 0 polled 0 kernels 1;";
    assert_eq!(
        printed("shared_gpu"),
        format!("asked 26 polled 999 kernels 0; {free} {free}")
    );
}

#[test]
fn one_subscriber_changes_only_the_calls_that_it_enabled() {
    assert_eq!(printed("callbacks"), "39 0 218");
}

#[test]
fn a_wrong_size_order_or_handle_is_refused() {
    assert_eq!(printed("misuse"), "1 7 400");
}

#[test]
fn what_is_not_imitated_is_refused_and_logged_once() {
    let output = play("not_imitated");
    assert_eq!(output.stdout, b"801 801 ");
    assert_eq!(
        output.stderr,
        b"stand-in: cuGraphicsUnregisterResource is not supported\n"
    );
}

#[test]
fn a_lookup_gives_the_variant_of_its_version() {
    assert_eq!(printed("lookups"), "0/2/none 0/0/v2 0/0/v4 1/-1/none");
}

#[test]
fn a_recapture_keeps_the_graph_and_its_shape_and_is_a_capture() {
    let output = play("recapture");
    assert_eq!(output.stdout, b"0 901 same");
    assert_eq!(output.status.code(), Some(92));
}

#[test]
fn the_flag_kernel_runs_until_its_flag_is_set() {
    assert_eq!(printed("flag_kernel"), "600 0");
}

#[test]
fn queries_give_an_h100s_answers() {
    assert_eq!(
        printed("queries"),
        "warp 32 blocks 8 range 1 100 twice 712 gone 1"
    );
}

#[test]
#[ignore = "needs NVIDIA's headers: run tests/run-heavy"]
fn every_function_of_cuda_h_is_exported_and_can_be_looked_up() {
    let output = standin()
        .args(["python3", "-B", "tests/against_headers.py"])
        .env("STANDIN_DRIVER_VERSION", "99000")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
