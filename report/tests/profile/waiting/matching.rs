//! Which collectives are the same, and which ranks may be compared.

use gpuprof_record::{KernelRule, Operation, Record};

use super::job::*;
use crate::whole;

#[test]
fn an_engine_s_own_kernel_is_a_collective_by_the_table_or_the_flag() {
    let plan = |name| {
        move |rank, _| Plan {
            compute: if rank == 2 { 20 } else { 10 },
            meets_in: Some(name),
            ..USUAL
        }
    };
    let waits = [Some(400), Some(400), Some(0), Some(400)];
    let report = job(4, plan("_ZN4vllm26cross_device_reduce_2stageIfLi4EEEvPT_"));
    assert_eq!(
        (report.slowest_rank, waiting_ms(&report)),
        (Some(2), waits.into())
    );

    let mut ranks = record((4, 40), plan("our_ring_sum"), |_, _| true);
    assert!(whole(&load(&ranks)).communication.is_none());
    let rule = |pattern: &str| KernelRule {
        operation: Some(Operation::AllReduce),
        pattern: pattern.into(),
    };
    ranks[0].push(Record::KernelRules(vec![rule("RING*sum"), rule("typo")]));
    let profile = load(&ranks);
    assert_eq!(waiting_ms(&whole(&profile)), waits);
    assert!(crate::note(&profile, "communication_unmatched").contains("`typo`"));
}

#[test]
fn pipeline_stages_are_compared_only_among_themselves() {
    let stages = |slow_ms| {
        job(4, move |rank, _| Plan {
            kernel: ["embed", "head"][rank as usize / 2],
            compute: [10, slow_ms, 30, 30][rank as usize],
            communicator: rank / 2,
            declared: true,
            ..USUAL
        })
    };
    let even = stages(10);
    assert!(imbalance(&even).is_none() && even.slowest_rank.is_none());
    assert!(not_compared(&even).contains("2 kinds of work"));
    let report = stages(14);
    assert_eq!(report.slowest_rank, Some(1));
    assert_eq!(waiting_ms(&report), [160, 0, 0, 0].map(Some));
    let groups: Vec<_> = report.ranks.iter().map(|rank| rank.group).collect();
    assert_eq!(groups, [0, 0, 1, 1].map(Some));
}

#[test]
fn sends_and_unlike_sequences_name_no_straggler_and_say_why() {
    let other = "ncclDevKernel_AllGather_RING_LL";
    for (names, why) in [
        ([SEND_RECV; 3], "Sends and receives"),
        ([ALL_REDUCE, ALL_REDUCE, other], "unlike sequences"),
    ] {
        let report = job(3, |rank, _| Plan {
            compute: if rank == 1 { 20 } else { 10 },
            meets_in: Some(names[rank as usize]),
            ..USUAL
        });
        assert!(imbalance(&report).is_none() && report.slowest_rank.is_none());
        assert!(not_compared(&report).contains(why), "{why}");
        assert_eq!(waiting_ms(&report), [None; 3]);
        assert!(report.ranks.iter().all(|rank| rank.steps_last.is_none()));
    }
}

#[test]
fn windows_that_open_at_other_steps_are_paired_by_number_or_by_rhythm() {
    let windows = |declared, has_one_clock: bool| {
        let plan = |rank, step: u64| Plan {
            compute: 10 + step * step % 11 + if rank == 1 { 5 } else { 0 },
            declared,
            ..USUAL
        };
        let recorded = |rank, step| (u64::from(rank)..38 + u64::from(rank)).contains(&step);
        let mut ranks = record((2, 40), plan, recorded);
        for rank in &mut ranks {
            rank.process.windowed = true;
            rank.process.clock.unix_ns *= u64::from(!has_one_clock);
            let (time_ns, open) = (0, true);
            rank.records.insert(0, Record::Window { time_ns, open });
        }
        waiting_ms(&whole(&load(&ranks)))
    };
    assert_eq!(windows(true, false), [Some(37 * 5), Some(0)]);
    assert_eq!(windows(false, true), [Some(37 * 5), Some(0)]);
    assert_eq!(windows(false, false), [None, None]);
}

#[test]
fn a_job_that_was_killed_is_matched_as_far_as_all_ranks_came() {
    let plan = |rank, _| Plan {
        pack: if rank == 0 { 8 } else { 0 },
        ..USUAL
    };
    let mut ranks = record((3, 40), plan, |rank, step| step < 38 + u64::from(rank));
    assert_eq!(waiting_ms(&whole(&load(&ranks))), [None; 3]);
    (ranks.iter_mut()).for_each(|rank| _ = rank.records.pop());
    let report = whole(&load(&ranks));
    assert_eq!(waiting_ms(&report), [0, 38 * 8, 38 * 8].map(Some));
    assert_eq!(report.slowest_rank, Some(0));
}
