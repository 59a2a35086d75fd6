//! An OTF2 archive: processes as location groups, and their threads and streams as locations.
//!
//! OTF2 forbids plain enter and leave events in a trace that has samples, so kernels, calls and ranges
//! are calling-context events too. A sample must lie below the regions that are entered on its
//! location, which a host stack does not, so a thread's samples have a location of their own.

mod attributes;
mod binding;
mod contexts;
mod definitions;
mod metrics;

use std::io;
use std::path::Path;
use std::rc::Rc;

use gpuprof_model::{GpuId, Process, ProcessId, Profile, ShapeId};
use rustc_hash::FxHashMap;

use crate::Progress;
use crate::omitted::{Format, omitted};
use crate::tracks::{self, Sink, Span, Subject, Track};
use binding::{Archive, Events};
use contexts::Step;
use definitions::{Definitions, Generator, Kind, Location, UNDEFINED, printable};
use metrics::Metrics;

#[derive(Debug, thiserror::Error)]
#[error("{}. {}", Self::CAUSE, Self::CURE)]
pub struct NoLibrary;

impl NoLibrary {
    pub const CAUSE: &str = "libotf2 3.0 or later does not load, so there is no OTF2 export";
    pub const CURE: &str = "Run `sudo apt install libopen-trace-format2-10`, or put the folder of libotf2.so on LD_LIBRARY_PATH";
}

/// Loads libotf2, and returns the file name under which it was found.
pub fn library() -> Result<&'static str, NoLibrary> {
    binding::load().map(|otf2| otf2.file_name).ok_or(NoLibrary)
}

/// Into a folder that exists. Fails if there is no event, since no reader takes such an archive.
pub fn write(profile: &Profile, progress: &Progress, folder: &Path) -> io::Result<()> {
    let otf2 = binding::load().ok_or_else(|| io::Error::other(NoLibrary))?;
    let omitted = omitted(profile, Format::Otf2);
    let notes = profile.notes.iter().map(|note| &*note.message);
    let notes: Vec<&str> = notes.chain(omitted.as_deref()).collect();
    let archive = otf2.create(folder, &printable(&notes.join(" ")))?;
    let mut definitions = Definitions::default();
    let machine = definitions.node("machine", "machine", UNDEFINED);
    for (id, process) in ProcessId::all(profile) {
        let node = definitions.node("node", &process.info.host, machine);
        let group = definitions.group(&tracks::process_name(process), Kind::Host, node, UNDEFINED);
        let mut locations = Locations {
            profile,
            process,
            archive: &archive,
            definitions: &mut definitions,
            node,
            group,
            gpu_groups: FxHashMap::default(),
            paths: FxHashMap::default(),
            attributes: FxHashMap::default(),
        };
        tracks::lay_out(profile, id, progress, &mut locations)?;
        let mut metrics = Metrics {
            archive: &archive,
            definitions: &mut definitions,
            group,
        };
        metrics.write(profile, id)?;
    }
    if definitions.locations.is_empty() {
        return Err(io::Error::other(
            "the profile has no event to put on a timeline; `gpuprof report` says why",
        ));
    }
    archive.finish(definitions.in_order(profile.start_unix_ns))
}

/// Those of one process.
struct Locations<'a> {
    profile: &'a Profile,
    process: &'a Process,
    archive: &'a Archive,
    definitions: &'a mut Definitions,
    node: u32,
    group: u32,
    gpu_groups: FxHashMap<GpuId, u32>,
    /// By subject and parent context.
    paths: FxHashMap<(Subject, u32), Rc<[Step]>>,
    attributes: FxHashMap<ShapeId, Vec<(u32, u64)>>,
}

struct Lane {
    location: usize,
    events: Events,
    /// Contexts, outermost first.
    entered: Vec<u32>,
    generator: u32,
    last_sample: Rc<[Step]>,
}

impl Locations<'_> {
    fn gpu_group(&mut self, gpu: GpuId) -> u32 {
        *self.gpu_groups.entry(gpu).or_insert_with(|| {
            let name = format!(
                "{}: GPU {} {}",
                self.process.label(),
                gpu.0,
                self.profile[gpu].device.name
            );
            self.definitions
                .group(&name, Kind::Accelerator, self.node, self.group)
        })
    }

    fn generator(&mut self) -> u32 {
        let sampler = self.process.host_sampler.as_ref();
        let period_ns =
            sampler.and_then(|sampler| 1_000_000_000_u64.checked_div(sampler.frequency_hz.into()));
        let generator = Generator {
            name: self
                .definitions
                .string(sampler.map_or("unknown", |sampler| &sampler.event)),
            counts_events: period_ns.is_none(),
            exponent: if period_ns.is_some() { -9 } else { 0 },
            period: period_ns.or(self.process.host_sample_period).unwrap_or(0),
        };
        self.definitions.generators.of(&generator).0
    }

    fn count_event(&mut self, lane: &Lane, time_ns: u64) {
        self.definitions.locations[lane.location].events += 1;
        self.definitions.length_ns = self.definitions.length_ns.max(time_ns);
    }
}

impl Sink for Locations<'_> {
    type Lane = Lane;
    const TAKES_SAMPLES: bool = true;

    fn open(&mut self, track: Track, _: usize, name: &str) -> io::Result<Lane> {
        let (kind, group, generator) = match track {
            Track::Thread(_) => (Kind::Host, self.group, UNDEFINED),
            Track::Samples(_) => (Kind::Host, self.group, self.generator()),
            Track::Stream(gpu, _) | Track::Untimed(gpu, _) => {
                (Kind::Accelerator, self.gpu_group(gpu), UNDEFINED)
            }
        };
        let (location, name) = (
            self.definitions.locations.len(),
            self.definitions.string(name),
        );
        self.definitions.locations.push(Location {
            name,
            kind,
            events: 0,
            group,
        });
        Ok(Lane {
            location,
            events: self.archive.events(location as u64)?,
            entered: Vec::new(),
            generator,
            last_sample: Rc::default(),
        })
    }

    fn begin(&mut self, lane: &mut Lane, span: &Span) -> io::Result<()> {
        self.count_event(lane, span.start_ns);
        let parent = lane.entered.last().copied().unwrap_or(UNDEFINED);
        let path = self.paths.entry((span.subject, parent)).or_insert_with(|| {
            contexts::path(self.profile, self.definitions, span.subject, parent).into()
        });
        let context = path.last().map_or(UNDEFINED, |step| step.context);
        if let Subject::Sample(_) = span.subject {
            let distance = contexts::unwind_distance(&lane.last_sample, path);
            lane.last_sample = path.clone();
            return lane
                .events
                .sample(span.start_ns, context, distance, lane.generator);
        }
        lane.entered.push(context);
        let attributes = match span.subject {
            Subject::Op(shape) => (self.attributes.entry(shape))
                .or_insert_with(|| attributes::of(&self.profile[shape], self.definitions)),
            _ => &[][..],
        };
        lane.events.enter(span.start_ns, context, attributes)
    }

    fn end(&mut self, lane: &mut Lane, span: &Span) -> io::Result<()> {
        // A sample enters nothing.
        let Some(context) = lane.entered.pop() else {
            return Ok(());
        };
        self.count_event(lane, span.end_ns);
        lane.events.leave(span.end_ns, context)
    }

    fn close(&mut self, lane: Lane) -> io::Result<()> {
        lane.events.close()
    }
}
