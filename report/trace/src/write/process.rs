//! The records that open the file: the process, its GPUs, names and threads.

use gpuprof_record::{Clock, NameId, Process, Record, Work};

use super::output::Output;
use crate::read::{Events, Header, Role};

pub fn process(header: &Header, events: &Events, texts: &[String], start_ns: u64) -> Process {
    let pid = events.pid.unwrap_or(0);
    let host = header.host.clone().unwrap_or("an unnamed host".into());
    let is_job = header.world_size != Some(1);
    let (rank, program) = (
        header.rank.filter(|_| is_job),
        events.process_names.get(&pid),
    );
    Process {
        // A trace numbers GPUs as its process saw them, so each process counts as a machine.
        boot_id: format!("trace of {host} {rank:?} {pid}"),
        host,
        pid,
        command: Vec::from_iter(program.map(|name| texts[name.0 as usize].clone())),
        job: "torch.profiler".into(),
        rank,
        world_size: header.world_size.filter(|_| rank.is_some()),
        start_ns,
        clock: Clock {
            monotonic_ns: start_ns,
            unix_ns: start_ns,
            max_error_ns: None,
        },
        save_source: true,
        ..Process::default()
    }
}

/// `range_names` is by label.
pub fn define(
    out: &mut Output,
    header: &Header,
    events: &Events,
    texts: &[String],
    range_names: &[NameId],
) {
    for device in header.devices.values() {
        out.push(Record::Device(device.clone()));
    }
    let mut is_used = vec![false; texts.len()];
    for id in used_names(events, range_names) {
        if !std::mem::replace(&mut is_used[id.0 as usize], true) {
            let text = texts[id.0 as usize].clone();
            out.push(Record::Name { id, text });
        }
    }
    for &thread in &events.threads.items {
        if let Some(name) = events.thread_names.get(&thread) {
            let name = texts[name.0 as usize].clone();
            out.push(Record::ThreadName { thread, name });
        }
    }
}

/// Frames carry their own text.
fn used_names(events: &Events, range_names: &[NameId]) -> impl Iterator<Item = NameId> {
    let (labels, works) = (events.labels.items.iter(), events.works.items.iter());
    let collectives = (labels.clone().map(|label| label.collective))
        .chain(works.clone().map(|work| work.collective));
    let ranges = labels.zip(range_names);
    let kernels = works.filter_map(|work| match work.shape.work {
        Work::Kernel(kernel) => Some(kernel.symbol),
        _ => None,
    });
    (ranges.filter_map(|(label, &name)| (label.role != Role::Python).then_some(name)))
        .chain(kernels)
        .chain(collectives.filter_map(|it| it?.group))
        .chain(events.callers.items.iter().map(|caller| caller.api))
}
