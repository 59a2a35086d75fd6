//! `bench-ranks FOLDER RANKS LAUNCHES [collectives]`: makes up the profile of a job too large to run here.
//! LAUNCHES is per rank. With `collectives`, every tenth is an all-reduce.

use std::io::Write;
use std::path::Path;

use gpuprof_record::file::FrameBuilder;
use gpuprof_record::{Call, Op, Record, Series};
use gpuprof_report::synthetic::Recording;

const KERNELS: usize = 50;
const BATCH: u64 = 10_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let ([_, folder, ranks, launches] | [_, folder, ranks, launches, _]) = &arguments[..] else {
        return Err("usage: bench-ranks FOLDER RANKS LAUNCHES [collectives]".into());
    };
    let collectives = arguments.len() == 5;
    let (folder, ranks, launches) = (Path::new(folder), ranks.parse()?, launches.parse()?);
    std::fs::create_dir(folder)?;
    Ok((0..ranks).try_for_each(|rank| write_rank(folder, (rank, ranks), launches, collectives))?)
}

/// Launch-bound, the hardest case: a gap follows every kernel. Eight ranks share a host, each with its own GPU.
fn write_rank(
    folder: &Path,
    (rank, ranks): (u32, u32),
    launches: u64,
    collectives: bool,
) -> std::io::Result<()> {
    let mut run = Recording::rank(rank, ranks);
    (run.process.host, run.process.boot_id) =
        (format!("node{}", rank / 8), format!("boot{}", rank / 8));
    for record in &mut run.records {
        if let Record::Device(device) = record {
            device.uuid = u128::from(rank + 1).to_le_bytes();
        }
    }
    let define = |index| {
        let stem = match collectives && index % 10 == 0 {
            true => "ncclDevKernel_AllReduce",
            false => "kernel",
        };
        (
            run.launch_site(&["main@app.c:9", &format!("step@app.c:{index}")]),
            run.kernel(&format!("{stem}{index}")),
        )
    };
    let kinds: Vec<_> = (1..=KERNELS).map(define).collect();
    let mut file = std::fs::File::options()
        .append(true)
        .open(run.write(folder))?;
    let mut frame = FrameBuilder::default();
    for first in (0..launches).step_by(BATCH as usize) {
        let launch = |index: u64| {
            let ((site, shape), jitter) = (
                kinds[index as usize % KERNELS],
                index.wrapping_mul(0x9e37_79b9) % 997,
            );
            let call = Call {
                start_ns: index * 8_000 + jitter,
                duration_ns: 3_000 + jitter,
                correlation: index as u32,
                site,
            };
            (
                call,
                Op {
                    start_ns: call.start_ns + 5_000,
                    duration_ns: Some(1_500 + jitter),
                    correlation: call.correlation,
                    shape,
                    site: Some(site),
                },
            )
        };
        let (calls, ops) = (first..launches.min(first + BATCH)).map(launch).unzip();
        frame.push(&Record::Calls(Series(calls)));
        frame.push(&Record::Ops(Series(ops)));
        file.write_all(&frame.finish())?;
    }
    frame.push(&Record::End {
        time_ns: (launches + 1) * 8_000,
    });
    file.write_all(&frame.finish())
}
