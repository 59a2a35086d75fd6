//! Records on their way to the writer, from any thread. Sending never waits.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crossbeam_queue::SegQueue;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{NameId, Note, Notice, Record, limits};

/// How much bulk data may wait for the writer.
const BULK_BYTES: usize = 16 << 20;
/// Past this the table of names starts afresh, and names that come again get new ids.
const NAME_TABLE_BYTES: usize = 8 << 20;
const MAX_NOTES: usize = 100;

/// What had to be dropped.
#[derive(Default)]
pub struct Losses {
    pub dropped_by_cupti: AtomicU64,
    pub kernels: AtomicU64,
    pub transfers: AtomicU64,
    pub calls: AtomicU64,
    pub pc_samples: AtomicU64,
    pub host_samples: AtomicU64,
    pub range_spans: AtomicU64,
}

#[derive(Default)]
pub struct Outbox {
    /// Each record with the share of [`BULK_BYTES`] that it holds.
    queue: SegQueue<(Record, usize)>,
    bulk_bytes: AtomicUsize,
    names: Mutex<Names>,
    next_name: AtomicU32,
    noted: Mutex<FxHashSet<Note>>,
    pub losses: Losses,
}

#[derive(Default)]
struct Names {
    ids: FxHashMap<Box<[u8]>, NameId>,
    bytes: usize,
}

impl Outbox {
    /// For definitions, which are never dropped. Send one before its id is used anywhere.
    pub fn send(&self, record: Record) {
        self.queue.push((record, 0));
    }

    /// For bulk data of about `bytes` in memory, at most 4 MB. On `false` it was dropped, and the
    /// caller adds it to [`Losses`].
    #[must_use]
    pub fn offer(&self, record: Record, bytes: usize) -> bool {
        let fits = |held: usize| Some(held + bytes).filter(|&held| held <= BULK_BYTES);
        let accepted = self.bulk_bytes.fetch_update(Relaxed, Relaxed, fits).is_ok();
        if accepted {
            self.queue.push((record, bytes));
        }
        accepted
    }

    /// Records a notice once.
    pub fn note(&self, notice: Notice) {
        let note = Note::from(notice);
        let mut noted = self.noted.lock().unwrap_or_else(PoisonError::into_inner);
        if noted.len() < MAX_NOTES && noted.insert(note.clone()) {
            self.send(Record::Note(note));
        }
    }

    /// Interns a name. This takes a lock, so hot paths keep the result.
    pub fn name(&self, bytes: &[u8]) -> NameId {
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&id) = names.ids.get(bytes) {
            return id;
        }
        if names.bytes > NAME_TABLE_BYTES {
            *names = Names::default();
        }
        let id = NameId(self.next_name.fetch_add(1, Relaxed));
        self.send(Record::Name {
            id,
            text: limits::name_text(bytes),
        });
        names.bytes += bytes.len() + 64;
        names.ids.insert(bytes.into(), id);
        id
    }

    /// The records that are waiting now, oldest first.
    pub fn drain(&self) -> impl Iterator<Item = Record> {
        (0..self.queue.len())
            .map_while(|_| self.queue.pop())
            .map(|(record, bytes)| {
                self.bulk_bytes.fetch_sub(bytes, Relaxed);
                record
            })
    }
}
