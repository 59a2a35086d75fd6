//! Gives snapshots their unfinished launches.

use gpuprof_record::Record;
use gpuprof_record::snapshot::{Occasion, Snapshot};

use crate::flight::{Flight, Ticket};
use crate::frames::Frames;

/// Its frame must stay within the format's limit.
const MAX_LISTED_STREAMS: usize = 256;

/// A running kernel holds back the records of those that finished just before it. They come with
/// the last flush, so a snapshot that explains an ending is written again then.
struct Kept {
    snapshot: Snapshot,
    flight: Flight,
}

#[derive(Default)]
pub struct Snapshots {
    pub flight: Flight,
    kept: Vec<Kept>,
}

fn fill(snapshot: &mut Snapshot, flight: &Flight) -> bool {
    let mut streams = flight.backlogs(snapshot.time_ns);
    streams.truncate(MAX_LISTED_STREAMS);
    std::mem::replace(&mut snapshot.streams, streams) != snapshot.streams
}

impl Snapshots {
    pub fn write(&mut self, mut snapshot: Snapshot, frames: &mut Frames) {
        fill(&mut snapshot, &self.flight);
        frames.end_frame();
        frames.push(&Record::Snapshot(Box::new(snapshot.clone())));
        if snapshot.occasion != Occasion::Asked {
            let flight = self.flight.clone();
            self.kept.push(Kept { snapshot, flight });
        }
    }

    /// One of the launch's kernels ran until `end_ns`.
    #[inline]
    pub fn ran(&mut self, ticket: Ticket, end_ns: u64) {
        self.flight.ran(ticket);
        for kept in &mut self.kept {
            if end_ns <= kept.snapshot.time_ns {
                kept.flight.ran(ticket);
            }
        }
    }

    /// At each flush.
    pub fn revise(&mut self, frames: &mut Frames) {
        self.flight.trim();
        for Kept { snapshot, flight } in &mut self.kept {
            if fill(snapshot, flight) {
                frames.push(&Record::Snapshot(Box::new(snapshot.clone())));
            }
        }
    }
}
