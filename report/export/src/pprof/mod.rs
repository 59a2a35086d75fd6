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

/// All that was measured, unless the weight is the host's or memory. A profile of those alone has the
/// same types as a job goes on, which pprof needs to compare two.
pub fn write(profile: &Profile, weight: Weight, out: &mut dyn Write) -> io::Result<()> {
    let is_whole = weight.is_of_kernels();
    let is_wanted = |part| is_whole || weight == part;
    let has_host = is_wanted(Weight::Host) && !profile.host.is_empty();
    let has_memory =
        is_wanted(Weight::Memory) && profile.processes.iter().any(|it| it.memory.is_some());
    let groups = [
        (GPU, is_whole),
        (HOST_TIME, has_host && host_event(profile).is_none()),
        (HOST, has_host),
        (HEAP, has_memory),
        (PINNED, has_memory),
    ];
    let groups = groups.into_iter().filter(|&(_, is_held)| is_held);
    let types = Vec::from_iter(groups.flat_map(|(types, _)| types).copied());
    if types.is_empty() {
        return Err(io::Error::other(match weight {
            Weight::Host => "the profile has no host samples",
            _ => "the profile has no record of allocations",
        }));
    }
    let mut samples = Samples {
        out: BufWriter::new(GzEncoder::new(out, Compression::fast())),
        profile,
        tables: Tables::default(),
        types,
    };
    // The format wants the empty string first.
    samples.tables.string("");
    if is_whole {
        samples.of_kernels()?;
    }
    if has_host {
        samples.of_host()?;
    }
    if has_memory {
        samples.of_memory()?;
    }
    let opens_with_host = is_whole && has_host && profile.kernels.is_empty();
    let default = if opens_with_host { GPU.len() } else { 0 };
    let rest = (samples.tables).finish(profile, weight, &samples.types, default);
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
