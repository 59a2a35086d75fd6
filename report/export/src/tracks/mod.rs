//! Lays a process's events out as timeline formats want them: in lanes, on each of which time only
//! rises and spans nest.
//!
//! A track has one lane unless its spans overlap, as the branches of a graph and NVTX's started
//! ranges do. No time is ever changed to make a span fit.

mod span;

use std::borrow::Cow;
use std::io;

use gpuprof_report::model::{Process, ProcessId, Profile, Range, Shape, Work};
use gpuprof_report::names::file_name;
pub use span::{Span, Subject, Track};

use crate::events::{self, Progress};
use crate::sorter::Sorter;

/// Tracks come one after another, threads first. The lanes of one track are open together.
pub trait Sink {
    type Lane;
    const TAKES_SAMPLES: bool;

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
            Some(span) => sorter.push(span.to_row()),
            None => {
                progress.count_event();
                Ok(())
            }
        }
    })?;
    let mut lanes = Lanes {
        process: &profile[process],
        sink,
        track: None,
        lanes: Vec::new(),
    };
    sorter.drain(|row| {
        progress.count_event();
        lanes.place(Span::from_row(row))
    })?;
    lanes.close()
}

struct Lanes<'a, S: Sink> {
    process: &'a Process,
    sink: &'a mut S,
    track: Option<Track>,
    /// Each with the spans that have begun on it and not ended, outermost first.
    lanes: Vec<(S::Lane, Vec<Span>)>,
}

impl<S: Sink> Lanes<'_, S> {
    fn place(&mut self, span: Span) -> io::Result<()> {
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
                return self.sink.begin(lane, &span);
            }
        }
        let (overlap, mut name) = (self.lanes.len(), span.track.name(self.process));
        if overlap > 0 {
            name += &format!(", overlap {overlap}");
        }
        let mut lane = self.sink.open(span.track, overlap, &name)?;
        self.sink.begin(&mut lane, &span)?;
        self.lanes.push((lane, vec![span]));
        Ok(())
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

pub fn op_name<'a>(profile: &'a Profile, shape: &Shape) -> Cow<'a, str> {
    match shape.work {
        Work::Kernel(kernel, _) => Cow::Borrowed(&profile[kernel].name),
        Work::Transfer(kind, _) => kind.describe().into(),
    }
}
