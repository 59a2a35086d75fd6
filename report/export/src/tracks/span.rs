//! An event as a stretch of time on a track, and its form while it is sorted.

use gpuprof_model::timeline::Event;
use gpuprof_model::{
    GpuId, Process, Profile, RangeId, ShapeId, SiteId, StackId, ThreadId, ThreadState,
};

use crate::sorter::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Track {
    /// Ranges and driver calls.
    Thread(ThreadId),
    Samples(ThreadId),
    Stream(GpuId, u32),
    /// A stream's operations whose times CUPTI got wrong, with no length.
    Untimed(GpuId, u32),
}

impl Track {
    pub fn name(self, process: &Process) -> String {
        let thread_name = |thread: ThreadId| match process.thread_names.get(&thread) {
            Some(name) => format!("thread {} {name}", thread.0),
            None => format!("thread {}", thread.0),
        };
        match self {
            Self::Thread(thread) => thread_name(thread),
            Self::Samples(thread) => format!("{}, samples", thread_name(thread)),
            Self::Stream(gpu, stream) => format!("GPU {} stream {stream}", gpu.0),
            Self::Untimed(gpu, stream) => format!("GPU {} stream {stream}, untimed", gpu.0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Range(RangeId),
    Call(SiteId),
    Op(ShapeId),
    Sample(StackId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub track: Track,
    pub start_ns: u64,
    pub end_ns: u64,
    pub subject: Subject,
    /// The call that this is, or that caused this.
    pub site: Option<SiteId>,
    pub correlation: u32,
}

impl Span {
    /// `None` for a sample of a blocked thread.
    pub fn of(profile: &Profile, event: Event) -> Option<Self> {
        let span = |track, start_ns: u64, duration_ns, subject| Self {
            track,
            start_ns,
            end_ns: start_ns.saturating_add(duration_ns),
            subject,
            site: None,
            correlation: 0,
        };
        Some(match event {
            Event::Op {
                start_ns,
                duration_ns,
                correlation,
                shape,
                site,
            } => {
                let track = if duration_ns.is_some() {
                    Track::Stream
                } else {
                    Track::Untimed
                };
                let track = track(profile[shape].gpu, profile[shape].stream);
                Self {
                    site,
                    correlation,
                    ..span(
                        track,
                        start_ns,
                        duration_ns.unwrap_or(0),
                        Subject::Op(shape),
                    )
                }
            }
            Event::Call {
                start_ns,
                duration_ns,
                correlation,
                site,
            } => {
                let track = Track::Thread(profile[site].thread);
                Self {
                    site: Some(site),
                    correlation,
                    ..span(track, start_ns, duration_ns, Subject::Call(site))
                }
            }
            Event::RangeSpan {
                start_ns,
                duration_ns,
                thread,
                range,
            } => span(
                Track::Thread(thread),
                start_ns,
                duration_ns,
                Subject::Range(range),
            ),
            Event::HostSample {
                state: ThreadState::Blocked,
                ..
            } => return None,
            Event::HostSample {
                time_ns,
                thread,
                stack,
                ..
            } => span(Track::Samples(thread), time_ns, 0, Subject::Sample(stack)),
        })
    }

    /// Rows sort by track, threads first, then by start, and then with what encloses before what it
    /// encloses: the longer span, a range before a call, a parent range before its child.
    pub fn to_row(self) -> Row {
        let track = match self.track {
            Track::Thread(thread) => pack(0, thread.0),
            Track::Samples(thread) => pack(1, thread.0),
            Track::Stream(gpu, stream) => pack(2 + 2 * gpu.0, stream),
            Track::Untimed(gpu, stream) => pack(3 + 2 * gpu.0, stream),
        };
        let subject = match self.subject {
            Subject::Range(range) => pack(0, range.0),
            Subject::Call(site) => pack(1, site.0),
            Subject::Op(shape) => pack(2, shape.0),
            Subject::Sample(stack) => pack(3, stack.0),
        };
        let cause = pack(self.site.map_or(0, |site| site.0 + 1), self.correlation);
        [track, self.start_ns, !self.end_ns, subject, cause]
    }

    pub fn from_row([track, start_ns, inverted_end, subject, cause]: Row) -> Self {
        let (site, correlation) = unpack(cause);
        Self {
            track: match unpack(track) {
                (0, thread) => Track::Thread(ThreadId(thread)),
                (1, thread) => Track::Samples(ThreadId(thread)),
                (kind, stream) if kind % 2 == 0 => Track::Stream(GpuId(kind / 2 - 1), stream),
                (kind, stream) => Track::Untimed(GpuId(kind / 2 - 1), stream),
            },
            start_ns,
            end_ns: !inverted_end,
            subject: match unpack(subject) {
                (0, range) => Subject::Range(RangeId(range)),
                (1, site) => Subject::Call(SiteId(site)),
                (2, shape) => Subject::Op(ShapeId(shape)),
                (_, stack) => Subject::Sample(StackId(stack)),
            },
            site: site.checked_sub(1).map(SiteId),
            correlation,
        }
    }
}

fn pack(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn unpack(word: u64) -> (u32, u32) {
    ((word >> 32) as u32, word as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_keeps_everything() {
        for (track, subject, site) in [
            (
                Track::Thread(ThreadId(u32::MAX)),
                Subject::Range(RangeId(4)),
                None,
            ),
            (
                Track::Thread(ThreadId(0)),
                Subject::Call(SiteId(0)),
                Some(SiteId(0)),
            ),
            (
                Track::Samples(ThreadId(9)),
                Subject::Sample(StackId(5)),
                None,
            ),
            (
                Track::Stream(GpuId(3), u32::MAX),
                Subject::Op(ShapeId(6)),
                Some(SiteId(7)),
            ),
            (Track::Untimed(GpuId(0), 7), Subject::Op(ShapeId(0)), None),
        ] {
            let span = Span {
                track,
                start_ns: 5,
                end_ns: u64::MAX,
                subject,
                site,
                correlation: u32::MAX,
            };
            assert_eq!(Span::from_row(span.to_row()), span);
        }
    }
}
