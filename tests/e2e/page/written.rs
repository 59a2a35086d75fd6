//! Pages of profiles that are written record by record, so that their times are exact.

use gpuprof_record::{CubinCrc, Op, Record, Series, ThreadState};
use gpuprof_report::synthetic::Recording;

use super::recorded::publish;
use crate::harness::Sandbox;

const MS: u64 = 1_000_000;

pub fn make(sandbox: &Sandbox) {
    let profiles = [
        ("crowded", vec![crowded()]),
        ("capped", vec![capped()]),
        ("sampled", vec![sampled()]),
        ("uneven", (0..4).map(uneven).collect()),
    ];
    for (name, recordings) in profiles {
        for recording in recordings {
            recording.write(&sandbox.path("profile"));
        }
        publish(sandbox, name, &[]);
    }
}

/// More launches than a timeline holds: three kernels in turn, one each 2 µs.
fn crowded() -> Recording {
    let mut recording = Recording::new(1);
    let kernels = [("long", 1_000), ("brief", 200), ("middling", 500)];
    let kernels = kernels.map(|(name, ns)| (recording.kernel(name), ns));
    let op = |index: u32| {
        let (shape, ns) = kernels[index as usize % 3];
        Op {
            start_ns: u64::from(index) * 2_000,
            duration_ns: Some(ns),
            correlation: index,
            shape,
            site: None,
        }
    };
    for first in (0..1_200_000).step_by(10_000) {
        recording.push(Record::Ops(Series(
            (first..first + 10_000).map(op).collect(),
        )));
    }
    recording.end(2_400 * MS);
    recording
}

/// Busy for a quarter of each millisecond, until `--max-size` ends the timeline half way.
fn capped() -> Recording {
    let mut recording = Recording::new(1);
    let (site, shape) = (recording.launch_site(&["main"]), recording.kernel("tick"));
    for step in 0..100 {
        recording.launch(site, shape, step * MS + 3 * MS / 4, MS / 4);
    }
    recording.push(Record::TimelineCapped { time_ns: 100 * MS });
    recording.end(200 * MS);
    recording
}

/// Samples of both states at one time, two callers through one helper, and 25 kernels with no cubin.
fn sampled() -> Recording {
    let (mut recording, build) = (Recording::new(1), CubinCrc(7));
    recording.host_samples(
        ThreadState::Blocked,
        &["prepare@app.py:3"],
        0..10 * MS,
        10 * MS,
    );
    recording.host_samples(
        ThreadState::Running,
        &["prepare@app.py:3"],
        2 * MS..20 * MS,
        MS,
    );
    let sites = ["forward@app.py:10", "backward@app.py:20"]
        .map(|caller| recording.launch_site(&[caller, "helper@app.py:5"]));
    for index in 0..25 {
        let name = format!("kernel_{index}");
        let shape = recording.kernel_with(&name, |kernel| kernel.build = Some(build));
        for (site, offset_ns) in sites.into_iter().zip([0, MS / 2]) {
            recording.launch(
                site,
                shape,
                (20 + index) * MS + offset_ns,
                400_000 - 1_000 * index,
            );
        }
        recording.pc_samples(
            build,
            &name,
            12,
            &[(0x40, "long_scoreboard", 300), (0x80, "wait", 100)],
        );
    }
    recording.end(50 * MS);
    recording
}

/// Rank 3 alone runs a long kernel, and rank 0 takes twice as long over a tiny one.
fn uneven(rank: u32) -> Recording {
    let mut recording = Recording::rank(rank, 4);
    for record in &mut recording.records {
        if let Record::Device(device) = record {
            device.uuid = [1 + rank as u8; 16];
        }
    }
    let site = recording.launch_site(&["main"]);
    let [main, small, extra] = ["main", "small", "extra"].map(|name| recording.kernel(name));
    recording.launch(site, main, MS, 100 * MS);
    recording.launch(
        site,
        small,
        102 * MS,
        if rank == 0 { 40_000 } else { 20_000 },
    );
    if rank == 3 {
        recording.launch(site, extra, 103 * MS, 60 * MS);
    }
    recording.end(170 * MS);
    recording
}
