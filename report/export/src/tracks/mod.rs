//! Lays a process's events out as timeline formats want them: in lanes, on each of which time only
//! rises and spans nest.
//!
//! A track has one lane unless its spans overlap, as the branches of a graph and NVTX's started
//! ranges do. No time is ever changed to make a span fit a lane.

mod span;

use std::borrow::Cow;
use std::io;

use gpuprof_model::names::file_name;
use gpuprof_model::{CallKind, IdleCause, Process, ProcessId, Profile, Range, Shape, Site, Work};

pub use span::{Span, Subject, Track};

use crate::events::{self, Progress};
use crate::sorter::Sorter;

/// An open lane costs OTF2 a megabyte, so spans that need more lanes wait for another pass.
const OPEN_LANES: usize = 32;

/// Up to [`OPEN_LANES`] lanes of one track are open together.
pub trait Sink {
    type Lane;
    const TAKES_SAMPLES: bool;

    /// A chance to change a span before it is placed.
    fn adjust(&self, span: Span) -> Span {
        span
    }

    /// `overlap` is 0 for the track's own lane.
    fn open(&mut self, track: Track, overlap: usize, name: &str) -> io::Result<Self::Lane>;
    fn begin(&mut self, lane: &mut Self::Lane, span: &Span) -> io::Result<()>;
    fn end(&mut self, lane: &mut Self::Lane, span: &Span) -> io::Result<()>;
    fn close(&mut self, lane: Self::Lane) -> io::Result<()>;
}

pub fn lay_out<S: Sink>(
    profile: &Profile,
    process: ProcessId,
    progress: &Progress,
    sink: &mut S,
) -> io::Result<()> {
    let mut sorter = Sorter::default();
    let wanted = |span: &Span| S::TAKES_SAMPLES || !matches!(span.subject, Subject::Sample(_));
    events::read(profile, process, |event| {
        match Span::of(profile, event).filter(wanted) {
            Some(span) => sorter.push(sink.adjust(span).to_row()),
            None => {
                progress.count_event();
                Ok(())
            }
        }
    })?;
    let mut first_lane = 0;
    while !sorter.is_empty() {
        let mut lanes = Lanes {
            process: &profile[process],
            sink,
            first_lane,
            track: None,
            lanes: Vec::new(),
        };
        std::mem::take(&mut sorter).drain(|row| {
            if lanes.place(Span::from_row(row))? {
                progress.count_event();
                Ok(())
            } else {
                sorter.push(row)
            }
        })?;
        lanes.close()?;
        first_lane += OPEN_LANES;
    }
    Ok(())
}

struct Lanes<'a, S: Sink> {
    process: &'a Process,
    sink: &'a mut S,
    /// How many lanes earlier passes gave each track that is left.
    first_lane: usize,
    track: Option<Track>,
    /// Each with the spans that have begun on it and not ended, outermost first.
    lanes: Vec<(S::Lane, Vec<Span>)>,
}

impl<S: Sink> Lanes<'_, S> {
    /// Returns whether there was a lane for it.
    fn place(&mut self, span: Span) -> io::Result<bool> {
        if self.track.replace(span.track) != Some(span.track) {
            self.close()?;
        }
        for (lane, begun) in &mut self.lanes {
            while let Some(over) = begun.pop_if(|inner| inner.end_ns <= span.start_ns) {
                self.sink.end(lane, &over)?;
            }
            // A kernel that runs while another does is no part of that one.
            let encloses = |outer: &Span| {
                matches!(span.track, Track::Thread(_)) && outer.end_ns >= span.end_ns
            };
            if begun.last().is_none_or(encloses) {
                begun.push(span);
                return self.sink.begin(lane, &span).map(|()| true);
            }
        }
        if self.lanes.len() == OPEN_LANES {
            return Ok(false);
        }
        let overlap = self.first_lane + self.lanes.len();
        let mut name = span.track.name(self.process);
        if overlap > 0 {
            name += &format!(", overlap {overlap}");
        }
        let mut lane = self.sink.open(span.track, overlap, &name)?;
        self.sink.begin(&mut lane, &span)?;
        self.lanes.push((lane, vec![span]));
        Ok(true)
    }

    fn close(&mut self) -> io::Result<()> {
        for (mut lane, begun) in self.lanes.drain(..) {
            for span in begun.iter().rev() {
                self.sink.end(&mut lane, span)?;
            }
            self.sink.close(lane)?;
        }
        Ok(())
    }
}

/// For each place of the process's memory: a name, and the bytes held from each of some rising times on.
pub fn memory(
    process: &Process,
) -> impl Iterator<Item = (String, impl Iterator<Item = (u64, u64)>)> {
    process.memory_spaces().iter().filter_map(|space| {
        let mut span = process.recorded.extent()?;
        // A free is no record of the timeline, so it may be later than all of them.
        if span.end >= process.end_ns {
            span.end = u64::MAX;
        }
        Some((format!("{} memory", space.label()), space.track(span)))
    })
}

/// Such as `rank 3: python on node7`.
pub fn process_name(process: &Process) -> String {
    let program = process
        .info
        .command
        .first()
        .map_or("", |word| file_name(word));
    format!("{}: {program} on {}", process.label(), process.info.host)
}

pub fn range_name(range: &Range) -> Cow<'_, str> {
    match &range.domain {
        Some(domain) => format!("{domain}:{}", range.name).into(),
        None => Cow::Borrowed(&range.name),
    }
}

/// The time for which gpuprof held a thread is recorded under the name of the call that it was in.
pub fn call_name(site: &Site) -> &str {
    match site.kind {
        CallKind::Profiler => IdleCause::Profiler.describe(),
        _ => &site.api,
    }
}

pub fn op_name<'a>(profile: &'a Profile, shape: &Shape) -> Cow<'a, str> {
    match shape.work {
        Work::Kernel(kernel, _) => Cow::Borrowed(&profile[kernel].name),
        Work::Transfer(kind, _) => kind.describe().into(),
    }
}
