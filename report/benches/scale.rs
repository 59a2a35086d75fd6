//! How long a summary takes, and how much memory, for many launches and for many ranks.
//!
//! Run with `cargo bench -p gpuprof-report --bench scale`. Each summary is made by a process of its
//! own, so that the peak is the summary's alone.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use gpuprof_record::file::FrameBuilder;
use gpuprof_record::{Call, Op, Record, Series};
use gpuprof_report::synthetic::Recording;
use gpuprof_report::{Progress, Request, view};

const KERNELS: usize = 50;
const BATCH: u64 = 10_000;

/// Ranks, launches of each, and the goal.
const CASES: [(u32, u64, &str); 4] = [
    (1, 1_000_000, ""),
    (1, 10_000_000, "goal: 3 s, 500 MB"),
    (102, 10_000, ""),
    (1024, 10_000, "goal: 5 s"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let [_, flag, folder] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--summarize"
    {
        return summarize(Path::new(folder));
    }
    for (ranks, launches, goal) in CASES {
        let folder = tempfile::tempdir()?;
        (0..ranks).try_for_each(|rank| write_rank(folder.path(), rank, ranks, launches))?;
        let child = std::process::Command::new(std::env::current_exe()?)
            .arg("--summarize")
            .arg(folder.path())
            .output()?;
        assert!(
            child.status.success(),
            "{}",
            String::from_utf8_lossy(&child.stderr)
        );
        println!(
            "{ranks:>5} ranks of {launches:>8} launches: {}  {goal}",
            String::from_utf8_lossy(&child.stdout).trim()
        );
    }
    Ok(())
}

/// Launch-bound, the hardest case: a gap follows every kernel. Eight ranks share a host, each with its own GPU.
fn write_rank(folder: &Path, rank: u32, ranks: u32, launches: u64) -> std::io::Result<()> {
    let mut run = Recording::rank(rank, ranks);
    (run.process.host, run.process.boot_id) =
        (format!("node{}", rank / 8), format!("boot{}", rank / 8));
    for record in &mut run.records {
        if let Record::Device(device) = record {
            device.uuid = u128::from(rank + 1).to_le_bytes();
        }
    }
    let define = |index| {
        (
            run.launch_site(&["main@app.c:9", &format!("step@app.c:{index}")]),
            run.kernel(&format!("kernel{index}")),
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
        let (calls, ops) = (first..first + BATCH).map(launch).unzip();
        frame.push(&Record::Calls(Series(calls)));
        frame.push(&Record::Ops(Series(ops)));
        file.write_all(&frame.finish())?;
    }
    frame.push(&Record::End {
        time_ns: (launches + 1) * 8_000,
    });
    file.write_all(&frame.finish())
}

fn summarize(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let start = Instant::now();
    let profile = gpuprof_report::load(&Request::folder(folder), &Progress::default())?;
    let summary = view::sections::report(&profile, &view::Options::default());
    view::text::write(&summary, view::text::DEFAULT_WIDTH, &mut std::io::sink())?;
    let seconds = start.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    let peak_mb = peak
        .ok_or("no peak memory in /proc/self/status")?
        .parse::<f64>()?
        * 1024.0
        / 1e6;
    let counted: u64 = profile
        .kernels
        .iter()
        .map(|kernel| kernel.launches.count)
        .sum();
    println!("{seconds:.2} s, {peak_mb:.0} MB, {counted} launches counted");
    Ok(())
}
