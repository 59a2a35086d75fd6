//! Pages of made-up loops and jobs, whose steps have exact times.

use gpuprof_record::{CallKind, Carrier, Collective, MessageSize, Operation, Record, ThreadState};
use gpuprof_report::synthetic::Recording;

use super::recorded::publish;
use crate::harness::Sandbox;

const US: u64 = 1_000;
const MS: u64 = 1_000_000;
const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";

pub fn make(sandbox: &Sandbox) {
    let late = |rank, step| match (rank, step) {
        (2, 0..30) => (0, 6),
        (1, 35) => (9, 0),
        _ => (0, 0),
    };
    let wide = |rank, step| match (rank, step) {
        (37, 201..) => (0, 6),
        _ => (0, 0),
    };
    let profiles = [
        ("phased", vec![phased()]),
        ("long", vec![long()]),
        ("late", job((4, 40), ALL_REDUCE, late)),
        ("wide", job((48, 402), ALL_REDUCE, wide)),
        ("pipeline", job((2, 10), "ncclDevKernel_SendRecv", late)),
    ];
    for (name, recordings) in profiles {
        for recording in recordings {
            recording.write(&sandbox.path("profile"));
        }
        publish(sandbox, name, &[]);
    }
}

/// After 300 ms of set-up, 30 steps of 10 ms, of which step 17 takes 50 ms more to save a checkpoint.
/// Then 20 steps of 4 ms, in which the GPU mostly waits for a tokenizer.
fn phased() -> Recording {
    let mut run = Recording::new(1);
    let (site, fill) = (run.launch_site(&["set_up@app.py:2"]), run.kernel("fill"));
    run.launch(site, fill, MS, MS);
    run.host_samples(
        ThreadState::Running,
        &["set_up@app.py:3"],
        2 * MS..300 * MS,
        MS,
    );
    let training = [("sgemm", 5), ("flash_fwd", 3), ("adam_update", 1)].map(|(name, ms)| {
        let site = run.launch_site(&["main@app.py:9", &format!("train@app.py:2{ms}")]);
        (site, run.kernel(name), ms * MS)
    });
    let sync = run.site(CallKind::Sync, "cuCtxSynchronize", &["main@app.py:10"]);
    let mut now = 300 * MS;
    for step in 0..30 {
        let began = now;
        for (index, (site, shape, ns)) in (0..).zip(training) {
            let correlation = run.call(site, began + index * 10 * US, 10 * US);
            run.op((site, correlation), shape, now + 10 * US, ns);
            now += ns;
        }
        run.call(sync, began + 30 * US, now - began - 20 * US);
        let (work, ns) = match step {
            17 => ("save@app.py:40", 51 * MS),
            _ => ("load@app.py:30", MS),
        };
        let stack = ["main@app.py:11", work];
        run.host_samples(ThreadState::Blocked, &stack, now..now + ns, MS);
        now += ns;
    }
    let scoring = [("embed", 250), ("layer_norm", 250), ("softmax", 500)].map(|(name, us)| {
        let site = run.launch_site(&["main@app.py:14", &format!("{name}@app.py:50")]);
        (site, run.kernel(name), us * US)
    });
    let read = run.site(CallKind::Sync, "cuCtxSynchronize", &["main@app.py:14"]);
    let request = run.enter_range("tokenize");
    run.range = None;
    for step in 0..20 {
        for (site, shape, ns) in scoring {
            run.launch(site, shape, now, ns);
            now += ns;
        }
        run.call(read, now - MS / 2 + US, MS / 2 - US);
        let stack = ["main@app.py:15", "tokenize@app.py:60"];
        run.host_samples(ThreadState::Running, &stack, now..now + 3 * MS, MS);
        if step % 7 == 3 {
            run.range_span(request, now, MS + step * 100 * US);
        }
        now += 3 * MS;
    }
    run.end(now);
    run
}

/// More steps than the chart has bars: 3,000 of 1 ms, of which step 2,222 takes 3 ms.
fn long() -> Recording {
    let mut run = Recording::new(1);
    let kernels = ["flux", "update"].map(|name| (run.launch_site(&[name]), run.kernel(name)));
    let mut now = MS;
    for step in 0..3_000 {
        for (index, (site, shape)) in kernels.into_iter().enumerate() {
            let ns = MS / 2 + 2 * MS * u64::from((step, index) == (2_222, 1));
            run.launch(site, shape, now, ns);
            now += ns;
        }
    }
    run.end(now);
    run
}

/// Ranks compute for 10 ms, and then meet in a kernel that takes 1 ms once all are there. `delay_ms`
/// gives a rank's further time in a step: on the GPU, and then on the host.
fn job(
    (ranks, steps): (u32, u64),
    meeting: &str,
    delay_ms: impl Fn(u32, u64) -> (u64, u64),
) -> Vec<Recording> {
    let latest = |step| {
        let delays = (0..ranks).map(|rank| delay_ms(rank, step));
        delays.map(|(gpu, host)| gpu + host).max().unwrap()
    };
    let latest_ms: Vec<u64> = (0..steps).map(latest).collect();
    let of_rank = |rank: u32| {
        let mut run = Recording::rank(rank, ranks);
        for record in &mut run.records {
            if let Record::Device(device) = record {
                device.uuid = u128::from(rank + 1).to_le_bytes();
            }
        }
        let sites = ["solve@job.py:7", "meet@job.py:9"].map(|own| run.launch_site(&[own]));
        let (solve, meet, world) = (run.kernel("solve"), run.kernel(meeting), run.name("world"));
        let mut now = MS;
        for step in 0..steps {
            let end = now + (11 + latest_ms[step as usize]) * MS;
            let (gpu_ms, host_ms) = delay_ms(rank, step);
            let computed = now + (10 + gpu_ms) * MS;
            let arrived = computed + host_ms * MS;
            run.launch(sites[0], solve, now, computed - now);
            if host_ms > 0 {
                let stack = ["pack_halo@job.py:20"];
                run.host_samples(ThreadState::Running, &stack, computed..arrived, MS);
            }
            let correlation = run.call(sites[1], arrived, 0);
            run.op((sites[1], correlation), meet, arrived, end - arrived);
            if meeting == ALL_REDUCE {
                run.push(Record::Collectives(vec![Collective {
                    carrier: Carrier::Launch { correlation },
                    operation: Operation::AllReduce,
                    communicator: Some(world),
                    ranks: Some(ranks),
                    sequence: Some(step),
                    size: Some(MessageSize::Whole(8_000_000)),
                }]));
            }
            now = end;
        }
        run.end(now);
        run
    };
    (0..ranks).map(of_rank).collect()
}
