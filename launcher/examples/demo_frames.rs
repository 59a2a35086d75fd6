//! `demo_frames PROFILE TAPE SOURCE OUTPUT`, a step of `launcher/demo/make`.
//!
//! A replayed profile mixes what a real GPU measured with what the replaying machine did: its
//! name, paths, calls and stacks. This keeps the first alone, on the recording's own clock.
//!
//! It starts at the first kernel. Before that the tape shows mostly its own recorder at work, which
//! a report would charge to the program.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use gpuprof_record::blob::BlobId;
use gpuprof_record::file::{self, Reader};
use gpuprof_record::{Clock, Notice, Process, Record, Tally, folder};
use serde_json::Value;

/// As the recorded cubin spells it.
const SOURCE_PATH: &str = "/src/samples/truth.cu";

/// The least value of a field among the tape's events of these kinds.
fn earliest(tape: &[Value], events: &[&str], field: &str) -> Result<u64> {
    let matching = tape
        .iter()
        .filter(|line| events.iter().any(|event| line["event"] == *event));
    matching
        .filter_map(|line| line[field].as_u64())
        .min()
        .with_context(|| format!("the tape has no {events:?}"))
}

fn first_op_ns(records: &[Record]) -> Result<u64> {
    let ops = records.iter().flat_map(|record| match record {
        Record::Ops(ops) => ops.0.as_slice(),
        _ => &[],
    });
    ops.map(|op| op.start_ns)
        .min()
        .context("the profile has no GPU work")
}

fn process(start_ns: u64) -> Process {
    Process {
        host: "recorded-h100".into(),
        pid: 1,
        command: vec!["truth".into(), "lines".into()],
        job: "demo".into(),
        start_ns,
        clock: Clock {
            monotonic_ns: start_ns,
            ..Clock::default()
        },
        gpuprof_version: env!("CARGO_PKG_VERSION").into(),
        save_source: true,
        ..Process::default()
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [profile, tape, source, output] = &arguments[..] else {
        bail!("usage: demo_frames PROFILE TAPE SOURCE OUTPUT");
    };
    let [frames] = &folder::process_files(profile)?[..] else {
        bail!("the profile should hold one process");
    };
    let reader = Reader::<_, Record>::new(File::open(frames)?)?;
    let tally = reader.tally().context("the profile has no tally")?;
    let replayed = reader.collect::<Result<Vec<_>, _>>()?;
    let tape = fs::read_to_string(tape)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<Value>, _>>()?;

    let shift_ns =
        first_op_ns(&replayed)?.wrapping_sub(earliest(&tape, &["kernel", "memcpy"], "start")?);
    let start_ns = earliest(&tape, &["kernel"], "start")?;
    let end_ns = earliest(&tape, &["atexit"], "t")?;
    let mut records = vec![
        Record::Process(process(start_ns)),
        Record::Note(Notice::DemoRecording.into()),
        Record::CudaStarted { time_ns: start_ns },
    ];
    for mut record in replayed {
        match &mut record {
            Record::Device(device) => device.uuid = [0; 16],
            Record::Sampler(sampler) => {
                sampler.device_uuid = [0; 16];
                sampler.time_ns = start_ns;
            }
            Record::PcSamples(batch) => batch.time_ns = end_ns,
            Record::Ops(ops) => {
                for op in &mut ops.0 {
                    op.start_ns = op.start_ns.wrapping_sub(shift_ns);
                    op.site = None;
                }
                ops.0.retain(|op| op.start_ns >= start_ns);
            }
            Record::Cubin { crc, .. } => records.push(Record::SourceText {
                crc: *crc,
                path: SOURCE_PATH.into(),
                blob: BlobId::of(&fs::read(source)?),
            }),
            Record::Name { .. } | Record::Module(_) | Record::Shape { .. } => {}
            _ => continue,
        }
        records.push(record);
    }
    records.push(Record::End { time_ns: end_ns });
    Ok(fs::write(
        output,
        file::to_bytes(
            &Tally {
                time_ns: end_ns,
                kernels: tally.kernels,
                ..Tally::default()
            },
            &records,
        ),
    )?)
}
