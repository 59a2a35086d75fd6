//! A gzipped pprof profile: GPU time and PC samples, host samples, and the heap.
//!
//! Protobuf messages that follow each other merge, so samples are written one by one, and the tables
//! that they refer to come last.

mod messages;
mod tables;

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use gpuprof_analysis::{host_event, memory_kind_name};
use gpuprof_model::{Process, Profile, StackId, ThreadState};
use prost::Message;

use crate::stacks::{self, Weight};
use messages::{Label, Sample};
use tables::{Tables, signed};

/// Kinds of value, each a name and a unit. Those of the heap are named as Go's are.
type Types = &'static [(&'static str, &'static str)];

const GPU: Types = &[("gpu_time", "nanoseconds"), ("samples", "count")];
const HOST_TIME: Types = &[("host_time", "nanoseconds")];
const HOST: Types = &[("host_samples", "count"), ("blocked_time", "nanoseconds")];
const HEAP: Types = &[
    ("inuse_space", "bytes"),
    ("inuse_objects", "count"),
    ("peak_space", "bytes"),
    ("alloc_space", "bytes"),
    ("alloc_objects", "count"),
];
const PINNED: Types = &[
    ("pinned_inuse_space", "bytes"),
    ("pinned_peak_space", "bytes"),
];

struct Samples<'a, Out> {
    out: Out,
    profile: &'a Profile,
    tables: Tables,
    /// Only what was measured.
    types: Vec<(&'static str, &'static str)>,
}

/// `shown` is what pprof opens with.
pub fn write(profile: &Profile, shown: Weight, out: &mut dyn Write) -> io::Result<()> {
    let has_memory = profile.processes.iter().any(|it| it.memory.is_some());
    let (has_host, by_samples) = (!profile.host.is_empty(), host_event(profile).is_some());
    let groups = [
        (GPU, true),
        (HOST_TIME, has_host && !by_samples),
        (HOST, has_host),
        (HEAP, has_memory),
        (PINNED, has_memory),
    ];
    let groups = groups.into_iter().filter(|&(_, is_measured)| is_measured);
    let mut samples = Samples {
        out: BufWriter::new(GzEncoder::new(out, Compression::fast())),
        profile,
        tables: Tables::default(),
        types: groups.flat_map(|(types, _)| types).copied().collect(),
    };
    let shown = match shown {
        Weight::GpuTimeNs if profile.kernels.is_empty() && has_host => Weight::Host,
        asked => asked,
    };
    let (first, lacking) = match shown {
        Weight::GpuTimeNs | Weight::Samples => (GPU, ""),
        Weight::Host if by_samples => (HOST, "host samples"),
        Weight::Host => (HOST_TIME, "host samples"),
        Weight::Memory => (HEAP, "record of allocations"),
    };
    let default = (samples.position(first))
        .ok_or_else(|| io::Error::other(format!("the profile has no {lacking}")))?;
    // The format wants the empty string first.
    samples.tables.string("");
    samples.of_kernels()?;
    samples.of_host()?;
    samples.of_memory()?;
    let rest = samples.tables.finish(profile, &samples.types, default);
    samples.out.write_all(&rest.encode_to_vec())?;
    samples.out.into_inner()?.finish().map(drop)
}

/// Labels are text, since pprof drops a number that is 0.
fn process_labels(process: &Process) -> Vec<(&'static str, String)> {
    let mut labels = vec![("pid", process.info.pid.to_string())];
    labels.extend(process.info.rank.map(|rank| ("rank", rank.to_string())));
    labels
}

impl<Out: Write> Samples<'_, Out> {
    fn position(&self, types: Types) -> Option<usize> {
        self.types.iter().position(|own| *own == types[0])
    }

    fn write(
        &mut self,
        location_id: Vec<u64>,
        labels: &[(&str, String)],
        values: &[(Types, &[u64])],
    ) -> io::Result<()> {
        let mut value = vec![0; self.types.len()];
        for &(types, own) in values {
            for (at, &figure) in (self.position(types).into_iter().flat_map(|at| at..)).zip(own) {
                value[at] = signed(figure);
            }
        }
        let label = labels.iter().map(|(key, text)| Label {
            key: self.tables.string(key),
            str: self.tables.string(text),
        });
        let sample = vec![Sample {
            location_id,
            value,
            label: label.collect(),
        }];
        let alone = messages::Profile {
            sample,
            ..Default::default()
        };
        self.out.write_all(&alone.encode_to_vec())
    }

    fn locations(&mut self, stack: Option<StackId>) -> Vec<u64> {
        let frames = stack.map_or(&[][..], |id| &self.profile[id].frames);
        self.tables.host_locations(self.profile, stack, frames)
    }

    fn of_kernels(&mut self) -> io::Result<()> {
        stacks::each(self.profile, true, |stack| {
            let mut locations = self.tables.device_locations(&stack);
            locations.extend(self.locations(stack.host));
            let mut labels = Vec::new();
            if let Some((process, gpu)) = stack.owner {
                labels = process_labels(&self.profile[process]);
                labels.push(("gpu", gpu.0.to_string()));
            }
            let values = [stack.gpu_time_ns, stack.samples];
            self.write(locations, &labels, &[(GPU, &values)])
        })
    }

    fn of_host(&mut self) -> io::Result<()> {
        let profile = self.profile;
        for total in &profile.host {
            let (time_ns, values) = match total.state == ThreadState::Blocked {
                false => (total.time_ns, [total.samples, 0]),
                true => (0, [0, total.time_ns]),
            };
            let frames = stacks::sample_frames(profile, total.stack);
            let locations = (self.tables).host_locations(profile, Some(total.stack), &frames);
            let mut labels = process_labels(&profile[total.process]);
            labels.push(("thread", total.thread.0.to_string()));
            let values = [(HOST_TIME, &[time_ns][..]), (HOST, &values)];
            self.write(locations, &labels, &values)?;
        }
        Ok(())
    }

    fn of_memory(&mut self) -> io::Result<()> {
        for process in &self.profile.processes {
            let spaces = process.memory_spaces().iter();
            for (space, held) in spaces.flat_map(|it| it.stacks.iter().map(move |own| (it, own))) {
                let mut labels = process_labels(process);
                labels.extend(space.gpu.map(|gpu| ("gpu", gpu.0.to_string())));
                labels.push(("kind", memory_kind_name(held.kind).into()));
                let (own, locations) = (held.balance, self.locations(held.stack));
                let heap = [
                    own.live_bytes,
                    own.live_allocations,
                    own.at_peak_bytes,
                    own.allocated_bytes,
                    own.allocations,
                ];
                let values = match space.is_host() {
                    true => (PINNED, &[own.live_bytes, own.at_peak_bytes][..]),
                    false => (HEAP, &heap[..]),
                };
                self.write(locations, &labels, &[values])?;
            }
        }
        Ok(())
    }
}
