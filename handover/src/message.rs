//! What a process can say. Both ends are of one build, so the encoding is no file format.

use gpuprof_record::file::{self, Reader};
use gpuprof_record::{RangeId, RangeSpan, Record, Tally, ThreadId};

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// The first from each program that the process execs, with the time at which it was loaded.
    Attached {
        start_ns: u64,
    },
    /// A definition or a note. The process keeps its own copy.
    Record(Box<Record>),
    /// With no duration yet.
    Opened(RangeSpan),
    Closed(RangeSpan),
    /// Samples from now on may turn out to be the process's to take.
    TakingOver,
    TookOver {
        time_ns: u64,
    },
}

pub(crate) const HEAD_BYTES: usize = 32;
/// A kind, and three numbers. For a record, the last is how many bytes follow.
pub(crate) type Head = [[u8; 8]; HEAD_BYTES / 8];

const RECORD: u64 = 1;

impl Message {
    /// It allocates only for a record.
    #[inline]
    pub(crate) fn encode(&self) -> (Head, Vec<u8>) {
        let of_span = |kind, span: &RangeSpan| {
            let ids = u64::from(span.thread.0) << 32 | u64::from(span.range.0);
            [kind, span.start_ns, span.duration_ns, ids]
        };
        let mut body = Vec::new();
        let [a, b, c, d] = match self {
            Self::Attached { start_ns } => [0, *start_ns, 0, 0],
            Self::Record(record) => {
                body = file::to_bytes(&Tally::default(), [&**record]);
                [RECORD, 0, 0, body.len() as u64]
            }
            Self::Opened(span) => of_span(2, span),
            Self::Closed(span) => of_span(3, span),
            Self::TakingOver => [4, 0, 0, 0],
            Self::TookOver { time_ns } => [5, *time_ns, 0, 0],
        };
        (
            [
                a.to_ne_bytes(),
                b.to_ne_bytes(),
                c.to_ne_bytes(),
                d.to_ne_bytes(),
            ],
            body,
        )
    }

    /// Takes one from the front. `None` also for rubbish, which a faulty program may have written.
    pub(crate) fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let head = bytes.split_off(..HEAD_BYTES)?.as_chunks().0;
        let [kind, time_ns, duration_ns, last] =
            [0, 1, 2, 3].map(|at| u64::from_ne_bytes(head[at]));
        let span = RangeSpan {
            start_ns: time_ns,
            duration_ns,
            thread: ThreadId((last >> 32) as u32),
            range: RangeId(last as u32),
        };
        Some(match kind {
            0 => Self::Attached { start_ns: time_ns },
            RECORD => {
                let mut records = Reader::new(bytes.split_off(..last as usize)?).ok()?;
                Self::Record(Box::new(records.next()?.ok()?))
            }
            2 => Self::Opened(span),
            3 => Self::Closed(span),
            4 => Self::TakingOver,
            5 => Self::TookOver { time_ns },
            _ => return None,
        })
    }
}
