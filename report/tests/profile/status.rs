//! The status that a job's processes have left.

use gpuprof_record::Record;
use gpuprof_record::snapshot::*;
use gpuprof_report::synthetic::{Recording, load_all};
use gpuprof_report::types::Status;

use crate::{MS, whole};

const TERM: Occasion = Occasion::Signal(15);
const SECOND: u64 = 1000 * MS;

/// With a kernel, the thread has waited for it since one second into the run.
fn leave(run: &mut Recording, occasion: Occasion, time_ns: u64, kernel: Option<&str>) {
    let leaf = match kernel {
        Some(_) => "step@train.py:9",
        None => "load_batch@train.py:4",
    };
    let (stack, stream) = (
        Some(run.stack(&["main@train.py:20", leaf])),
        StreamName::Default { context: 0 },
    );
    let backlog = kernel.map(|kernel| Backlog {
        stream,
        launches: vec![Unfinished {
            time_ns: SECOND,
            thread: run.thread,
            work: Launched::Kernel(Some(run.name(kernel))),
            stack,
        }],
        omitted: 0,
        has_forgotten: false,
    });
    let thread = ThreadSnapshot {
        id: run.thread,
        calls_cuda: true,
        stack,
        call: kernel.map(|_| CallInProgress {
            api: run.name("cuCtxSynchronize"),
            since_ns: SECOND,
            waits: true,
            stream: None,
        }),
        ..ThreadSnapshot::default()
    };
    let communicator = run.process.rank.map(|rank| Progress {
        communicator: Some(7),
        ranks: run.process.world_size,
        collectives: if rank == 17 { 40 } else { 41 },
    });
    run.push(Record::Snapshot(Box::new(Snapshot {
        time_ns,
        occasion,
        evidence: Evidence::Records,
        streams: Vec::from_iter(backlog),
        threads: vec![thread],
        communicators: Vec::from_iter(communicator),
        lost_calls: 0,
    })));
}

fn status(job: &[Recording]) -> Option<Status> {
    whole(&load_all(job, Default::default()).unwrap()).status
}

/// Rank 17 leaves its status as `odd` says. The others do after 100 s, in `kernel`.
fn ranks(odd: (Occasion, u64), kernel: Option<&str>) -> Status {
    let rank = |rank| {
        let mut run = Recording::rank(rank, 64);
        match rank {
            17 => leave(&mut run, odd.0, odd.1, None),
            _ => leave(&mut run, TERM, 100 * SECOND, kernel),
        }
        run
    };
    status(&Vec::from_iter((0..64).map(rank))).unwrap()
}

const ALL_REDUCE: Option<&str> = Some("ncclDevKernel_AllReduce_Sum_f32_RING_LL");

#[test]
fn one_rank_among_64_stands_out_and_is_behind() {
    let status = ranks((TERM, 99 * SECOND), ALL_REDUCE);
    assert_eq!(
        status.headline,
        "63 ranks waited in an all-reduce; rank 17 was in `load_batch`."
    );
    assert_eq!(
        status.communicators[0].text,
        "ranks 0-16, 18-63 have begun 41 collectives; rank 17 is behind, at 40."
    );
    assert_eq!(status.processes[0].unfinished[0].age_ns, 99 * SECOND);
}

#[test]
fn a_rank_that_answered_before_others_that_were_moving_may_not_be_behind() {
    let has_caveat = |time_ns| {
        let status = ranks((TERM, time_ns), None);
        status.communicators[0].text.contains("different moments")
    };
    assert!(has_caveat(99 * SECOND) && !has_caveat(101 * SECOND));
}

#[test]
fn what_a_killed_rank_said_long_ago_is_not_set_beside_the_others() {
    let status = ranks((Occasion::Asked, 2 * SECOND), ALL_REDUCE);
    assert_eq!(
        status.headline,
        "63 ranks waited in an all-reduce; rank 17 has ended."
    );
    assert_eq!(
        status.communicators[0].text,
        "ranks 0-16, 18-63 have begun 41 collectives; 1 of its 64 ranks gave no count."
    );
}

#[test]
fn a_pool_that_closes_its_idle_workers_is_no_news() {
    let pool = |kernel| {
        let (mut parent, mut worker) = (Recording::new(1), Recording::new(2));
        parent.end(3 * SECOND);
        leave(&mut worker, TERM, 2 * SECOND, kernel);
        status(&[parent, worker]).map(|status| status.moment)
    };
    assert_eq!(pool(None), None);
    assert_eq!(pool(Some("solve")).unwrap(), "When SIGTERM ended pid 2");
}

#[test]
fn a_wrapper_that_the_program_replaced_is_not_listed() {
    let (mut wrapper, mut program) = (Recording::new(1), Recording::new(1));
    wrapper.end(MS);
    program.process.start_ns = MS;
    leave(&mut program, TERM, 2 * SECOND, Some("solve"));
    let status = status(&[wrapper, program]).unwrap();
    assert_eq!(status.moment, "When SIGTERM ended the job");
    assert_eq!(status.processes.len(), 1);
}
