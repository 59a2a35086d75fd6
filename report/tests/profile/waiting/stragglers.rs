//! The straggler and its cause.

use gpuprof_record::{Record, ThreadState};
use gpuprof_report::types::{LateCause, Report, Rule, Slowness, StepSplit, Straggler};

use super::job::*;
use crate::{MS, Options, text, whole};

fn straggler(report: &Report) -> &Straggler {
    let comparison = report.rank_comparison.as_ref().unwrap();
    comparison.straggler.as_ref().expect(&comparison.headline)
}

fn headline(report: &Report) -> &str {
    &report.rank_comparison.as_ref().unwrap().headline
}

fn steps_last(report: &Report) -> Vec<u64> {
    let ranks = report.ranks.iter();
    ranks.map(|rank| rank.steps_last.unwrap()).collect()
}

fn only(slow: u32, plan: Plan, usual: Plan) -> impl Fn(u32, u64) -> Plan {
    move |rank, _| if rank == slow { plan } else { usual }
}

#[test]
fn a_rank_that_is_slow_on_the_host_is_named_with_its_function() {
    for usual in [USUAL, IN_MPI] {
        let report = job(4, only(2, Plan { pack: 30, ..usual }, usual));
        let steps = report
            .rank_comparison
            .as_ref()
            .unwrap()
            .compared_steps
            .len() as u64;
        assert!(steps >= 38, "{steps}");
        assert_eq!(
            headline(&report),
            format!("Rank 2 was last in {steps} of {steps} steps, by 30.0 ms, in pack_halo.")
        );
        assert_eq!(steps_last(&report), [0, 0, steps, 0]);
        let first = &report.findings[0];
        assert_eq!((first.rank, &*first.place), (Some(2), "pack_halo"));
        assert_eq!(report.slowest_rank, Some(2));
        // All of an MPI call is waiting, and of a kernel only the part before the last arrival.
        let own_ms = u64::from(usual.meets_in.is_none());
        let expected = [30, 30, 0, 30].map(|ms| Some((ms + own_ms) * 40));
        assert_eq!(waiting_ms(&report), expected);
        assert_eq!(
            report.ranks[0].step,
            Some(StepSplit {
                step_ns: 43 * MS,
                computing_ns: 10 * MS,
                waiting_ns: (30 + own_ms) * MS,
                communicating_ns: (1 - own_ms) * MS,
                host_ns: 2 * MS,
            })
        );
    }
}

#[test]
fn a_spinning_rank_waits_also_while_it_has_no_cpu() {
    let plan = only(1, Plan { pack: 30, ..IN_MPI }, IN_MPI);
    let mut ranks = record((2, 40), plan, |_, _| true);
    for record in &mut ranks[0].records {
        if let Record::HostSamples(samples) = record
            && samples.0.len() == 31
            && samples.0[0].state == ThreadState::Running
        {
            samples.0.drain(5..25);
        }
    }
    let report = whole(&load(&ranks));
    assert_eq!(report.ranks[0].mpi_ns, Some(40 * 31 * MS));
    assert_eq!(straggler(&report).late_ns, 30 * MS);
}

#[test]
fn more_work_is_told_from_a_slower_gpu() {
    let longer = Plan {
        compute: 15,
        ..USUAL
    };
    let more = Plan {
        blocks: 1_500,
        ..longer
    };
    let in_mpi = Plan {
        compute: 15,
        ..IN_MPI
    };
    for (plan, usual, cause) in [
        (longer, USUAL, LateCause::SlowerGpu),
        (more, USUAL, LateCause::MoreWork),
        (in_mpi, IN_MPI, LateCause::SlowerGpu),
    ] {
        let report = job(4, only(1, plan, usual));
        let found = straggler(&report);
        assert_eq!(
            (found.slowness, found.rank, found.cause, found.late_ns),
            (Slowness::Always, Some(1), cause, 5 * MS)
        );
        let evidence = &imbalance(&report).unwrap().evidence;
        assert!(
            evidence.contains("solve for 600 ms, and the median rank for 400 ms"),
            "{evidence}"
        );
    }
}

#[test]
fn slowness_that_moves_names_no_rank_but_its_cause() {
    for usual in [USUAL, IN_MPI] {
        let report = job(4, |rank, step| Plan {
            load: if step % 4 == u64::from(rank) { 22 } else { 2 },
            ..usual
        });
        let found = straggler(&report);
        assert_eq!(
            (found.slowness, found.late_ns, found.place.as_deref()),
            (Slowness::Moves, 20 * MS, Some("load_batch"))
        );
        assert_eq!(
            (imbalance(&report).unwrap().rank, report.slowest_rank),
            (None, None)
        );
        assert!(
            steps_last(&report)
                .iter()
                .all(|steps| (8..=10).contains(steps))
        );
        let cells = &report.rank_comparison.as_ref().unwrap().late_steps;
        assert!(
            cells
                .windows(2)
                .all(|pair| (pair[0].rank + 1) % 4 == pair[1].rank)
        );
        assert!(
            cells
                .iter()
                .all(|cell| cell.last && cell.place.as_deref() == Some("load_batch"))
        );
    }
}

#[test]
fn a_rank_that_pauses_now_and_then_is_not_called_always_slow() {
    let report = job(4, |rank, step| Plan {
        pack: if rank == 0 && step % 10 == 5 { 50 } else { 0 },
        ..USUAL
    });
    let found = straggler(&report);
    assert_eq!((found.slowness, found.rank), (Slowness::Sometimes, Some(0)));
    assert_eq!(steps_last(&report), [4, 0, 0, 0]);
}

#[test]
fn two_slow_ranks_do_not_hide_each_other() {
    let report = job(4, |rank, _| Plan {
        compute: [10, 10, 14, 15][rank as usize],
        ..USUAL
    });
    assert_eq!(straggler(&report).rank, Some(3));
    assert!(
        imbalance(&report)
            .unwrap()
            .evidence
            .ends_with("Rank 2 is slow too.")
    );
}

#[test]
fn a_balanced_job_gets_no_finding() {
    for usual in [USUAL, IN_MPI] {
        let report = job(8, |rank, step| Plan {
            compute: 100 + (u64::from(rank) * 5 + step * 3) % 7,
            ..usual
        });
        assert!(imbalance(&report).is_none());
        assert_eq!(headline(&report), "The ranks are even.");
    }
}

#[test]
fn a_gpu_that_waits_for_mpi_is_not_advised_to_prepare_its_batch() {
    for (load, is_mpi) in [(0, true), (5, false)] {
        let report = job(4, |_, _| Plan {
            load,
            compute: 2,
            ..IN_MPI
        });
        let starved = report
            .findings
            .iter()
            .find(|it| it.rule == Rule::StarvedGpu);
        assert_eq!(starved.unwrap().advice.contains("time in MPI"), is_mpi);
    }
}

/// Rank 0 reads a file for 30 ms a step, and the others yield meanwhile. All of it is kernel time.
#[test]
fn a_rank_that_yields_waits_though_most_of_its_waits_get_no_stack() {
    let rank = |rank| {
        let mut run = on_own_host(rank, 3);
        let (site, solve) = (run.launch_site(&["main"]), run.kernel("solve"));
        for step in 0..30 {
            let at = |ms: u64| (step * 40 + ms) * MS;
            run.launch(site, solve, at(0), 10 * MS);
            run.host_samples(ThreadState::Blocked, &["main", "finish"], at(0)..at(10), MS);
            run.host_samples(ThreadState::Running, &[], at(10)..at(39), MS);
            if step % 4 == 0 {
                let stack = [
                    "main",
                    "libmpi.so.40!PMPI_Allreduce",
                    "libc.so.6!sched_yield",
                ];
                let stack = &stack[..if rank == 0 { 2 } else { 3 }];
                run.host_samples(ThreadState::Running, stack, at(39)..at(40), MS);
            }
        }
        run.end(1_200 * MS);
        run
    };
    let report = whole(&load(&[0, 1, 2].map(rank)));
    let waits = waiting_ms(&report);
    assert!(
        waits[0] <= Some(30) && waits[1..].iter().all(|&ms| ms >= Some(850)),
        "{waits:?}"
    );
    assert_eq!(report.slowest_rank, Some(0));
}

#[test]
fn a_rank_that_only_lacked_a_cpu_is_not_blamed() {
    let plan = only(1, Plan { pack: 3, ..USUAL }, USUAL);
    let mut ranks = record((4, 40), plan, |_, _| true);
    let is_packing =
        |it: &Record| matches!(it, Record::HostSamples(samples) if samples.0.len() == 3);
    ranks[1].records.retain(|record| !is_packing(record));
    let report = whole(&load(&ranks));
    assert!(imbalance(&report).is_none());
    assert_eq!(
        headline(&report),
        "Rank 1 was last in 40 steps, for want of a CPU."
    );
    for rank in &mut ranks {
        (rank.records).retain(|record| !matches!(record, Record::HostSamples(_)));
    }
    assert!(headline(&whole(&load(&ranks))).ends_with("by 3.00 ms, on the host."));
}

#[test]
fn host_work_that_gets_a_tenth_of_a_cpu_is_still_named() {
    let plan = only(1, Plan { pack: 30, ..USUAL }, USUAL);
    let mut ranks = record((4, 40), plan, |_, _| true);
    for record in &mut ranks[1].records {
        if let Record::HostSamples(samples) = record
            && samples.0.len() == 30
        {
            samples.0.truncate(3);
        }
    }
    assert!(headline(&whole(&load(&ranks))).ends_with("by 30.0 ms, in pack_halo."));
}

#[test]
fn chance_on_a_crowded_machine_is_no_finding_and_the_split_is_called_rough() {
    let mut ranks = record(
        (4, 40),
        |rank, step| Plan {
            pack: if rank == 3 && step % 2 == 0 { 30 } else { 20 },
            ..IN_MPI
        },
        |_, _| true,
    );
    for record in ranks.iter_mut().flat_map(|rank| &mut rank.records) {
        match record {
            Record::HostSamples(samples) if samples.0.len() == 30 => samples.0.truncate(5),
            Record::HostSamples(samples) if samples.0.len() == 20 => samples.0.truncate(2),
            _ => continue,
        }
        if let Record::HostSamples(samples) = record {
            (samples.0.iter_mut()).for_each(|sample| sample.state = ThreadState::Running);
        }
    }
    let report = whole(&load(&ranks));
    assert!(imbalance(&report).is_none(), "{}", headline(&report));
    assert!(not_compared(&report).contains("often had no CPU"));
    assert_eq!(not_compared(&job(4, |_, _| IN_MPI)), "");
}

#[test]
fn the_summary_shows_each_rank_s_step() {
    let usual = Plan {
        declared: true,
        ..USUAL
    };
    let plan = only(2, Plan { pack: 30, ..usual }, usual);
    let text = text(
        &load(&record((4, 40), plan, |_, _| true)),
        &Options::default(),
    );
    let part = &text[text.find("\nCommunication").unwrap()..text.find("\nFindings").unwrap()];
    insta::assert_snapshot!(part);
}
