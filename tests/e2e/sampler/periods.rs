//! Whatever the first launches are, a run gets its lines without a flag.

use gpuprof_record::{Record, file::Reader, folder};

use super::scene::play;

const NO_NOTES: [&str; 0] = [];

#[test]
fn a_small_first_launch_and_then_long_kernels() {
    let scene = play("small:6:6 long:2000:300000 long:2000:300000 sync");
    assert!(scene.report.samples("small") >= 100);
    scene.assert_whole("long", 132, 600_000);
    assert_eq!(scene.notes(), NO_NOTES);
}

#[test]
fn long_kernels_and_then_a_small_launch() {
    let scene = play("long:2000:300000 long:2000:300000 small:6:6 sync");
    scene.assert_whole("long", 132, 600_000);
    assert_eq!((scene.report.launches("small"), scene.notes()), (1, vec![]));
}

#[test]
fn a_long_first_launch_of_few_blocks_costs_only_its_own_end() {
    for between in ["sync", "sleep=0"] {
        let scene = play(&format!(
            "first:16:1000000 {between} next:16:400000 next:16:400000 sync"
        ));
        scene.assert_whole("next", 16, 800_000);
        assert!(scene.report.samples("first") > 0);
        assert_eq!(scene.notes(), ["sampler_overflow"]);
        assert!(!scene.report.note("sampler_overflow").contains("--period"));
    }
}

#[test]
fn so_does_one_that_follows_a_short_one() {
    let scene = play("small:24:6 first:24:600000 next:24:400000 sync");
    scene.assert_whole("next", 24, 400_000);
}

#[test]
fn a_lone_long_launch_keeps_what_was_read() {
    let scene = play("lone:16:1500000 sync");
    assert_eq!(scene.report.kernel("lone")["lines"][0]["line"], 10);
    assert_eq!(scene.notes(), ["sampler_not_restarted", "sampler_overflow"]);
}

/// At the finest period for its blocks, the buffer is full before a decoder that sleeps has woken.
#[test]
fn a_fine_period_keeps_the_decoder_awake() {
    let is_read = |_| play("lone:127:300000 sync").report.samples("lone") > 0;
    // Its 88 ms can pass without our thread being scheduled.
    assert!((0..5).any(is_read));
}

#[test]
fn a_training_run_with_tiny_first_kernels_and_a_second_thread() {
    let scene = play("train");
    scene.assert_whole("gemm", 128, 100_000);
    scene.assert_whole("backward", 132, 200_000);
    assert_eq!(scene.notes(), NO_NOTES);
}

#[test]
fn samples_stand_for_the_same_cycles_on_both_sides_of_a_change() {
    let scene = play("same:16:2000 sync same:2000:100000 sync");
    let file = &folder::process_files(&scene.sandbox.path("profile")).unwrap()[0];
    let mut cycles = std::collections::BTreeMap::<u8, u64>::new();
    for record in Reader::<_, Record>::new(std::fs::File::open(file).unwrap()).unwrap() {
        if let Record::PcSamples(batch) = record.unwrap() {
            let samples = batch.pcs.iter().flat_map(|pc| &pc.stalls);
            *cycles.entry(batch.period).or_default() +=
                samples.map(|(_, count)| count << batch.period).sum::<u64>();
        }
    }
    let sm_microseconds = (cycles.into_iter()).map(|(period, cycles)| (period, cycles / 1980));
    let rounded = sm_microseconds.map(|(period, time)| (period, (time + 500) / 1000));
    assert_eq!(Vec::from_iter(rounded), [(10, 16 * 2), (18, 132 * 100)]);
}

#[test]
fn a_coarse_sampler_is_restarted_after_an_overflow() {
    // A full GPU at period 13 makes twice what the decoder takes, and a single block very little.
    let scene = play("--period=13 full:2000:600000 sync sleep=1000 after:1:100000 sync");
    assert!(scene.report.samples("after").abs_diff(24_169) < 10);
    assert!(scene.report.note("sampler_overflow").contains("--period"));
}

#[test]
fn a_kernel_of_many_instructions_fits_the_scratch_buffer() {
    let scene = play("wide");
    scene.assert_whole("wide", 132, 400_000);
    assert_eq!(scene.notes(), NO_NOTES);
}
