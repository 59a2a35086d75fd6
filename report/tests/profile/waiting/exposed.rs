//! Communication that no other kernel hides.

use gpuprof_record::{Direction, Work};
use gpuprof_report::synthetic::Recording;

use super::job::*;
use crate::{MS, json, whole};

#[test]
fn only_another_kernel_hides_communication_and_overlaps_count_once() {
    let mut run = Recording::new(1);
    let site = run.launch_site(&["main"]);
    let copy = |direction| Work::Copy {
        direction,
        pageable: false,
        bytes: 6_000_000,
    };
    let work = [
        (run.kernel("solve"), 0, 10),
        (run.kernel(ALL_REDUCE), 6, 10),
        (run.kernel(SEND_RECV), 14, 4),
        (run.shape(copy(Direction::HostToDevice)), 10, 20),
        (run.shape(copy(Direction::PeerToPeer)), 40, 3),
    ];
    for (shape, start_ms, ms) in work {
        run.launch(site, shape, start_ms * MS, ms * MS);
    }
    let communication = whole(&run.end(50 * MS).load()).communication.unwrap();
    assert_eq!(
        communication.headline,
        "15.0 ms of communication, 11.0 ms of it with no other kernel running."
    );
    let rows = communication.collectives.iter();
    let rows: Vec<_> = rows
        .map(|it| (it.operation, it.exposed_ns / MS, it.bytes_per_s))
        .collect();
    assert_eq!(
        rows,
        [
            ("all-reduce", 6, None),
            ("peer copy", 3, Some(2e9)),
            ("send-recv", 2, None)
        ]
    );
}

#[test]
fn a_run_with_no_communication_has_null() {
    let mut run = Recording::new(1);
    let (site, solve) = (run.launch_site(&["main"]), run.kernel("solve"));
    let profile = run.launch(site, solve, 0, MS).end(MS).load();
    assert!(json(&profile)["communication"].is_null());
}

#[test]
fn bus_bandwidth_leaves_out_the_wait_and_a_step_is_one_gpu_s() {
    let report = job(4, |rank, _| Plan {
        pack: if rank == 3 { 4 } else { 0 },
        declared: true,
        ..USUAL
    });
    let communication = report.communication.unwrap();
    assert_eq!(
        (communication.time_ns, communication.step_exposed_ns),
        (40 * 16 * MS, Some(4 * MS))
    );
    let [row] = &communication.collectives[..] else {
        panic!("{:?}", communication.collectives);
    };
    assert_eq!(
        (row.bytes, row.ranks, row.waiting_ns, row.bytes_per_s),
        (Some(8_000_000), Some(4), Some(40 * 12 * MS), Some(12e9))
    );
}
