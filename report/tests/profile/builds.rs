//! `diff` pairs the builds of one symbol, and gates on each.

use gpuprof_record::CubinCrc;
use gpuprof_report::diff::{Outcome, Settings, compare};
use gpuprof_report::model::Profile;
use gpuprof_report::synthetic::Recording;

use crate::{MS, US};

/// Each build is a checksum, a block size, a count of launches and their microseconds.
fn tuned(builds: &[(u64, u32, u64, u64)]) -> Profile {
    let (mut run, mut at_ns) = (Recording::new(1), 0);
    let site = run.launch_site(&["main"]);
    for &(crc, threads, launches, us) in builds {
        let shape = run.kernel_with("matmul", |kernel| {
            (kernel.build, kernel.block) = (Some(CubinCrc(crc)), [threads, 1, 1]);
        });
        for _ in 0..launches {
            run.launch(site, shape, at_ns, us * US);
            at_ns += MS;
        }
    }
    run.end(at_ns).load()
}

/// The rise, in percent, of each mean that regressed.
fn regressions(old: &Profile, new: &Profile) -> Vec<i64> {
    let diff = compare(old, new, Settings::default()).unwrap();
    let found = diff.kernels.iter().flat_map(|kernel| kernel.regressions());
    let rises: Vec<i64> = found
        .map(|(_, mean)| (mean.rise().unwrap() * 100.0).round() as i64)
        .collect();
    assert_eq!(diff.outcome == Outcome::Regression, !rises.is_empty());
    rises
}

#[test]
fn one_slower_build_fails_however_the_builds_are_recognised() {
    let old = tuned(&[(1, 32, 20, 900), (2, 64, 20, 100), (3, 64, 20, 500)]);
    for new in [
        [(3, 64, 20, 500), (2, 64, 20, 130), (1, 32, 20, 900)],
        [(1, 32, 20, 900), (9, 64, 20, 130), (3, 64, 20, 500)],
        [(1, 32, 20, 900), (9, 128, 20, 130), (3, 64, 20, 500)],
        [(7, 32, 20, 900), (8, 64, 20, 130), (9, 64, 20, 500)],
    ] {
        assert_eq!(regressions(&old, &tuned(&new)), [30], "{new:?}");
    }
}

#[test]
fn kernels_are_paired_across_checkouts_and_edits() {
    let run = |symbols: [String; 3], us: [u64; 3]| {
        let mut run = Recording::new(1);
        let site = run.launch_site(&["main"]);
        for launch in 0..60 {
            let kernel = launch as usize % 3;
            let shape = run.kernel(&symbols[kernel]);
            run.launch(site, shape, launch * MS, us[kernel] * US);
        }
        run.end(60 * MS).load()
    };
    let checkout = |hash: &str, line: u32| {
        let local = |file| format!("__nv_static_25__{hash}_4_{file}_cu__Z3runPf__Z6smoothPf");
        [
            local("a"),
            local("b"),
            format!("__omp_offloading_803_{hash}_main_l{line}"),
        ]
    };
    let old = run(checkout("ecfc7f48", 12), [500, 100, 200]);
    let new = run(checkout("7cef41f7", 14), [500, 130, 240]);
    assert_eq!(regressions(&old, &new), [20, 30]);
}

#[test]
fn a_faster_build_does_not_hide_a_slower_one_and_the_headline_names_it() {
    let old = tuned(&[(1, 32, 20, 500), (2, 64, 20, 500)]);
    let new = tuned(&[(1, 32, 20, 300), (2, 64, 20, 600)]);
    assert_eq!(regressions(&old, &new), [20]);
    let diff = compare(&old, &new, Settings::default()).unwrap();
    let slower = format!("{} +20%", new.kernels[0].name);
    assert!(gpuprof_report::diff::report(&diff).reason.contains(&slower));
}

#[test]
fn builds_that_trade_places_or_hardly_run_or_have_no_partner_fail_nothing() {
    let old = tuned(&[(1, 32, 90, 500), (2, 64, 91, 490), (3, 128, 5, 10)]);
    for new in [
        [(7, 64, 91, 490), (8, 32, 90, 500), (9, 128, 5, 10)],
        [(1, 32, 90, 500), (2, 64, 91, 490), (3, 128, 5, 20)],
        [(1, 32, 90, 500), (2, 64, 91, 490), (9, 256, 4, 400)],
    ] {
        assert_eq!(regressions(&old, &tuned(&new)), [0; 0], "{new:?}");
    }
}
