//! The tables with a row for each event: launches, copies and host samples.

use std::io;
use std::num::NonZero;
use std::path::Path;

use gpuprof_analysis::self_function;
use gpuprof_model::timeline::Event;
use gpuprof_model::{ProcessId, Profile, ThreadState, Work};
use rustc_hash::FxHashMap;

use super::table::Column::{self, Number, Text};
use super::table::{Table, cells};
use crate::events::{self, Progress};
use crate::tracks::range_name;

const PROCESS: &[(&str, Column)] = &[("host", Text), ("pid", Number), ("rank", Number)];
const OPERATION: &[(&str, Column)] = &[
    ("gpu", Number),
    ("stream", Number),
    ("start_ns", Number),
    ("duration_ns", Number),
    ("correlation", Number),
    ("thread", Number),
    ("api", Text),
    ("stack_id", Number),
    ("nvtx_range", Text),
];
const KERNEL: &[(&str, Column)] = &[
    ("kernel_id", Text),
    ("kernel", Text),
    ("registers", Number),
    ("shared_bytes", Number),
];
const GRID: &[(&str, Column)] = &[("grid_x", Number), ("grid_y", Number), ("grid_z", Number)];
const BLOCK: &[(&str, Column)] = &[
    ("block_x", Number),
    ("block_y", Number),
    ("block_z", Number),
];
const COPY: &[(&str, Column)] = &[("kind", Text), ("bytes", Number)];
const SAMPLE: &[(&str, Column)] = &[
    ("thread", Number),
    ("time_ns", Number),
    ("weight_ns", Number),
    ("state", Text),
    ("function", Text),
    ("stack_id", Number),
];

pub fn write(profile: &Profile, progress: &Progress, folder: &Path) -> io::Result<()> {
    let mut launches = Table::create(
        folder,
        "launches",
        &[PROCESS, OPERATION, KERNEL, GRID, BLOCK],
    )?;
    let mut copies = Table::create(folder, "copies", &[PROCESS, OPERATION, COPY])?;
    let mut samples = Table::create(folder, "host_samples", &[PROCESS, SAMPLE])?;
    let mut functions = FxHashMap::default();
    for (id, process) in ProcessId::all(profile) {
        let process = cells![&process.info.host, process.info.pid, process.info.rank];
        events::read(profile, id, |event| {
            progress.count_event();
            match event {
                Event::Op {
                    start_ns,
                    duration_ns,
                    correlation,
                    shape,
                    site,
                } => {
                    let (shape, site) = (&profile[shape], site.map(|site| &profile[site]));
                    let range = site
                        .and_then(|site| site.range)
                        .map(|range| range_name(&profile[range]));
                    let operation = cells![
                        shape.gpu.0,
                        shape.stream,
                        start_ns,
                        duration_ns,
                        correlation,
                        site.map(|site| site.thread.0),
                        site.map(|site| &site.api),
                        site.and_then(|site| site.captured_by.or(site.stack))
                            .map(|stack| stack.0),
                        range.as_ref(),
                    ];
                    match shape.work {
                        Work::Kernel(kernel, config) => {
                            let kernel = cells![
                                &profile[kernel].id,
                                &profile[kernel].name,
                                config.registers,
                                config.shared_bytes
                            ];
                            let (grid, block) =
                                (config.grid.map(Into::into), config.block.map(Into::into));
                            launches.push(&[&process, &operation, &kernel, &grid, &block])
                        }
                        Work::Transfer(kind, bytes) => {
                            copies.push(&[&process, &operation, &cells![&kind.describe(), bytes]])
                        }
                    }
                }
                Event::HostSample {
                    time_ns,
                    weight_ns,
                    thread,
                    state,
                    stack,
                } => {
                    let function = &*functions
                        .entry(stack)
                        .or_insert_with(|| self_function(profile, stack));
                    let state = match state {
                        ThreadState::Running => "running",
                        ThreadState::Blocked => "blocked",
                        ThreadState::Traced => "traced",
                    };
                    // A sample on an event that is not time has no weight.
                    let weight_ns = NonZero::new(weight_ns).map(NonZero::get);
                    samples.push(&[
                        &process,
                        &cells![thread.0, time_ns, weight_ns, state, function, stack.0],
                    ])
                }
                Event::Call { .. } | Event::RangeSpan { .. } => Ok(()),
            }
        })?;
    }
    [launches, copies, samples]
        .into_iter()
        .try_for_each(Table::finish)
}
