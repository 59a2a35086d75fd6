//! The rules about the run as a whole.

use gpuprof_record::{CallKind, Direction, ThreadState, Work};
use gpuprof_report::analysis::Labels;
use gpuprof_report::findings::Rule;
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use super::{only, rules, silent};
use crate::{MS, US};

#[test]
fn tiny_kernels_cost_launches_unless_they_are_in_a_graph() {
    let storm = |launches, duration_ns, in_graph| {
        let mut run = Recording::new(1);
        let site = run.launch_site(&["main", "step@app.c:9"]);
        let shape = run.kernel_with("add", |kernel| kernel.in_graph = in_graph);
        for index in 0..launches {
            run.launch(
                site,
                shape,
                MS + index * (duration_ns + 8 * US),
                duration_ns,
            );
        }
        run.end(100 * MS).load()
    };
    let profile = storm(500, 2 * US, false);
    let finding = only(&profile, Rule::TinyKernels);
    assert_eq!(
        (&*finding.place(&Labels::of(&profile)), finding.at_stake_ns),
        ("step (app.c:9)", 499 * 8 * US)
    );
    silent(&storm(500, 2 * US, true));
    silent(&storm(500, 20 * US, false));
    silent(&storm(50, 2 * US, false));
}

#[test]
fn large_pageable_copies_are_found_at_their_call() {
    let upload = |pageable, bytes, copy_ns| {
        let mut run = Recording::new(1);
        let site = run.site(
            CallKind::BlockingCopy,
            "cuMemcpyHtoD",
            &["main", "upload@app.c:4"],
        );
        let copy = run.shape(Work::Copy {
            direction: Direction::HostToDevice,
            pageable,
            bytes,
        });
        let (launch, kernel) = (run.launch_site(&["main"]), run.kernel("k"));
        run.launch(site, copy, MS, copy_ns)
            .launch(launch, kernel, MS + copy_ns, 8 * MS);
        run.end(20 * MS).load()
    };
    let profile = upload(true, 16_000_000, 2 * MS);
    let finding = only(&profile, Rule::PageableCopies);
    assert_eq!(
        (&*finding.place(&Labels::of(&profile)), finding.share),
        ("upload (app.c:4)", 0.2)
    );
    assert_eq!(
        finding.evidence,
        "1 copy of 16.0 MB took 2.00 ms, at 8.00 GB/s."
    );
    silent(&upload(false, 16_000_000, 2 * MS));
    silent(&upload(true, 4, 2 * MS));
    silent(&upload(true, 800_000, 100 * US));
}

/// Kernels of `kernel_ns`, each after its gap, in which the host runs `prepare`.
fn with_gaps(gaps_ns: &[u64], kernel_ns: u64, syncs: bool) -> Profile {
    let mut run = Recording::new(1);
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("k"));
    let sync = run.site(
        CallKind::Sync,
        "cuStreamSynchronize",
        &["main", "log_loss@app.c:30"],
    );
    let mut now = MS;
    for &gap_ns in [0].iter().chain(gaps_ns) {
        if gap_ns >= MS {
            run.host_samples(
                ThreadState::Running,
                &["main", "prepare@app.c:12"],
                now..now + gap_ns,
                gap_ns / 4,
            );
        }
        now += gap_ns;
        run.launch(site, kernel, now, kernel_ns);
        if syncs {
            run.call(sync, now, kernel_ns);
        }
        now += kernel_ns;
    }
    run.end(now + MS).load()
}

#[test]
fn a_gpu_starves_in_gaps_that_recur_or_are_long() {
    let profile = with_gaps(&[6 * MS; 10], MS, false);
    let finding = only(&profile, Rule::StarvedGpu);
    assert_eq!(
        (&*finding.place(&Labels::of(&profile)), finding.at_stake_ns),
        ("prepare (app.c:12)", 60 * MS)
    );
    silent(&with_gaps(&[MS; 10], 6 * MS, false));
    silent(&with_gaps(&[60 * MS, 0, 0, 0, 0, 0], MS, false));
    only(&with_gaps(&[2_000 * MS], MS, false), Rule::StarvedGpu);
}

#[test]
fn a_slow_start_neither_hides_a_starved_gpu_nor_is_blamed_for_it() {
    let mut run = Recording::new(1);
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("k"));
    let load = run.site(
        CallKind::Jit,
        "cuModuleLoadData",
        &["main", "start@app.c:2"],
    );
    let allocate = run.site(
        CallKind::Allocation,
        "cuMemAlloc",
        &["main", "step@app.c:8"],
    );
    run.call(load, 0, 900 * MS);
    for start_ns in (0..10).map(|step| (900 + 4 * step) * MS) {
        run.launch(site, kernel, start_ns, MS)
            .call(allocate, start_ns + MS, 3 * MS);
    }
    let profile = run.end(940 * MS).load();
    let finding = only(&profile, Rule::StarvedGpu);
    assert_eq!(finding.place(&Labels::of(&profile)), "step (app.c:8)");
    assert!(finding.advice.starts_with("Allocate once"), "{finding:?}");
}

#[test]
fn syncs_matter_when_the_gpu_drains_after_each() {
    let profile = with_gaps(&[30 * US; 99], 100 * US, true);
    let finding = only(&profile, Rule::SyncsInLoop);
    assert_eq!(
        (&*finding.place(&Labels::of(&profile)), finding.at_stake_ns),
        ("log_loss (app.c:30)", 99 * 30 * US)
    );
    silent(&with_gaps(&[30 * US; 99], 100 * US, false));
    silent(&with_gaps(&[30 * US; 99], 5 * MS, true));
    silent(&with_gaps(&[30 * US; 9], 100 * US, true));
}

#[test]
fn the_pauses_of_exact_mode_are_not_the_programs() {
    let mut profile = with_gaps(&[6 * MS; 30], 2 * MS, true);
    assert_eq!(rules(&profile), [Rule::StarvedGpu, Rule::SyncsInLoop]);
    profile.sampling.serialized = true;
    silent(&profile);
}

#[test]
fn the_slow_rank_is_the_one_that_computes_longest() {
    let job = |compute_ms: [u64; 4], ended: bool| {
        let rank = |rank: u32| {
            let mut run = Recording::rank(rank, 4);
            run.process.host = format!("node{rank}");
            for record in &mut run.records {
                if let gpuprof_record::Record::Device(device) = record {
                    device.uuid[0] = rank as u8;
                }
            }
            let (site, work, reduce) = (
                run.launch_site(&["main"]),
                run.kernel("work"),
                run.kernel("ncclDevKernel_AllReduce"),
            );
            let ns = compute_ms[rank as usize] * MS;
            run.launch(site, work, MS, ns)
                .launch(site, reduce, MS + ns, 100 * MS - ns);
            if ended {
                run.end(101 * MS);
            }
            run
        };
        load_all(&[0, 1, 2, 3].map(rank), Selection::default()).unwrap()
    };
    let finding = only(&job([40, 40, 80, 40], true), Rule::RankImbalance);
    assert_eq!((finding.rank, percent(finding.share)), (Some(2), 30));
    silent(&job([40, 41, 44, 40], true));
    silent(&job([40, 40, 80, 40], false));
}

fn percent(share: f64) -> u32 {
    (share * 100.0).round() as u32
}
