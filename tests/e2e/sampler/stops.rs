//! A sampler is stopped only when that cannot hang the program.

use super::scene::play;

/// Drivers before CUDA 12.5 must be asked in another way whether kernels have ended.
const DRIVERS: [&str; 2] = [
    "STANDIN_DRIVER_VERSION=13000",
    "STANDIN_DRIVER_VERSION=12020 STANDIN_CUPTI_VERSION=28",
];

#[test]
fn a_kernel_that_waits_for_the_host_is_not_waited_for() {
    for driver in DRIVERS {
        for stream in ["stream", "sleep=0"] {
            let scene = play(&format!(
                "{driver} spin {stream} large:2000:2000 flag sync sleep=1000 later:2000:50000 sync"
            ));
            assert_eq!(scene.report.launches("spin"), 1);
            scene.assert_whole("later", 132, 50_000);
        }
    }
}

#[test]
fn a_program_ends_beside_a_kernel_that_does_not() {
    for driver in DRIVERS {
        for ending in ["sleep=0", "_exit"] {
            let scene = play(&format!(
                "{driver} done:2000:50000 sync sleep=1500 endless {ending}"
            ));
            scene.assert_whole("done", 132, 50_000);
            assert_eq!(scene.notes(), ["sampler_beside_kernel"]);
            assert_eq!(scene.report.rows("processes")[0]["complete"], true);
        }
    }
}

/// A signal's ending has a second, which a loaded machine can use up before the note is written.
#[test]
fn sigterm_ends_a_program_beside_a_kernel_that_never_ends() {
    play("done:2000:50000 sync sleep=1500 endless terminate").assert_whole("done", 132, 50_000);
}

#[test]
fn a_kernel_that_ends_soon_after_the_program_is_sampled() {
    play("last:2000:100000").assert_whole("last", 132, 100_000);
}

#[test]
fn an_open_capture_is_left_alone_at_the_end() {
    let scene = play("work:2000:2000 sync capture");
    assert_eq!(scene.notes(), ["sampler_in_capture"]);
}

#[test]
fn the_sampler_is_given_up_once_the_duration_has_passed() {
    let scene = play("--duration=4s await-no-sampler");
    assert!(scene.report.samples("steady") > 0 && scene.notes().is_empty());
}

#[test]
fn builds_that_replace_each_other_keep_their_own_samples() {
    let scene = play("autotune");
    for build in 0..8 {
        scene.assert_whole(&format!("build_{build}"), 132, 2000);
    }
}
