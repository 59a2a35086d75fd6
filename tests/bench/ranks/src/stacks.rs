//! `bench-stacks FOLDER STACKS`: makes up a profile in which every launch has a stack of its own,
//! 80 frames deep. The host is sampled in that stack while the GPU waits for the launch.

use std::io::Write;
use std::path::Path;

use gpuprof_record::file::FrameBuilder;
use gpuprof_record::{CallKind, HostSample, Record, Series, Site, Stack, StackId, ThreadState};
use gpuprof_report::synthetic::Recording;

const DEPTH: usize = 80;
/// The innermost frames spell a stack's number, a digit each.
const DIGITS: u32 = 6;
const KERNELS: usize = 50;
const STEP_NS: u64 = 1_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, stacks] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bench-stacks FOLDER STACKS".into());
    };
    let (folder, stacks): (_, u32) = (Path::new(folder), stacks.parse()?);
    std::fs::create_dir(folder)?;
    let mut run = Recording::new(1);
    let mut frame =
        |depth: usize, line: u32| run.frames(&[&format!("layer{depth}@/app/model.py:{line}")])[0];
    let lines: Vec<Vec<_>> = (0..DEPTH)
        .map(|depth| (1..=10).map(|line| frame(depth, line)).collect())
        .collect();
    let kernels: Vec<_> = (0..KERNELS)
        .map(|index| run.kernel(&format!("kernel{index}")))
        .collect();
    let (api, thread) = (run.name("cuLaunchKernel"), run.thread);
    let mut file = std::fs::File::options()
        .append(true)
        .open(run.write(folder))?;
    run.records.clear();

    let mut builder = FrameBuilder::default();
    for index in 0..stacks {
        let digit = |place: u32| {
            if place < DIGITS {
                index / 10u32.pow(place) % 10
            } else {
                0
            }
        };
        let frames = lines
            .iter()
            .zip((0..DEPTH as u32).rev())
            .map(|(lines, place)| lines[digit(place) as usize]);
        let (id, time_ns) = (StackId(index), u64::from(index + 1) * STEP_NS);
        run.push(Record::Stack(Stack {
            id,
            frames: frames.collect(),
            ..Stack::default()
        }));
        let site = run.define_site(Site {
            thread,
            api,
            kind: CallKind::Launch,
            stack: Some(id),
            range: None,
            captured_by: None,
        });
        let sample = HostSample {
            time_ns,
            weight_ns: STEP_NS,
            thread,
            state: ThreadState::Running,
            stack: id,
        };
        run.push(Record::HostSamples(Series(vec![sample])));
        run.launch(
            site,
            kernels[index as usize % KERNELS],
            time_ns,
            STEP_NS / 10,
        );
        if index + 1 == stacks {
            run.end(time_ns + STEP_NS);
        }
        if index % 100 == 99 || index + 1 == stacks {
            run.records
                .drain(..)
                .for_each(|record| builder.push(&record));
            file.write_all(&builder.finish())?;
        }
    }
    Ok(())
}
