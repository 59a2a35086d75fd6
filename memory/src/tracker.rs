//! The side that the program's threads and the writer share, and when the sums are written.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gpuprof_process::{Aside, clock};
use gpuprof_record::{MemoryTracking, Notice, Record};

use crate::change::{Change, Origin};
use crate::holdings::Holdings;

/// With no timeline, balances are written this many times in the process's age, within these bounds.
/// So a week takes 10,000 records at most, however many allocations it has.
const WRITES_AN_AGE: u64 = 50;
const LONGEST_PAUSE_NS: u64 = 60_000_000_000;
/// A program may abort at a failure, so the first few wait until they are saved.
const AWAITED_FAILURES: u32 = 8;
const SAVING_LIMIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Tracker {
    /// Held only while it is read or changed, by a thread that takes no signal then.
    state: Mutex<State>,
    awaited_failures: AtomicU32,
    taken_failures: AtomicU32,
    saved_failures: AtomicU32,
}

#[derive(Default)]
struct State {
    holdings: Holdings,
    tracking: Option<MemoryTracking>,
    has_arrays: bool,
    has_told_of_gaps: bool,
    unsent: Vec<Record>,
    began_ns: u64,
    written_ns: u64,
}

impl State {
    fn set(&mut self, tracking: MemoryTracking) {
        if self.tracking.is_none_or(|it| it == MemoryTracking::Began) {
            self.tracking = Some(tracking);
            self.unsent.push(Record::MemoryTracking(tracking));
        }
    }
}

impl Tracker {
    fn state(&self, _: Aside) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every allocation will be told from now on.
    pub fn begin(&self, aside: Aside) {
        let mut state = self.state(aside);
        state.began_ns = clock::now_ns();
        state.set(MemoryTracking::Began);
    }

    /// No longer.
    pub fn end(&self, aside: Aside) {
        self.state(aside).set(MemoryTracking::Ended);
    }

    /// So that the window's track starts from what is held now.
    pub fn window_opens(&self, aside: Aside) {
        let ledger = &mut self.state(aside).holdings.ledger;
        if !ledger.is_capped {
            ledger.catch_up();
        }
    }

    /// `wake` has the writer come soon, and returns whether there is one.
    pub fn tell(&self, aside: Aside, change: Change, origin: Origin, wake: impl FnOnce() -> bool) {
        let mut state = self.state(aside);
        if state.tracking != Some(MemoryTracking::Began) {
            return;
        }
        state.holdings.apply(change, origin, clock::now_ns());
        match change {
            Change::Unsized => state.set(MemoryTracking::Failed),
            Change::ArrayMade if !std::mem::replace(&mut state.has_arrays, true) => {
                (state.unsent).push(Record::Note(Notice::ArraysUncounted.into()));
            }
            Change::Refused(..) if self.awaited_failures.load(SeqCst) < AWAITED_FAILURES => {
                let own = self.awaited_failures.fetch_add(1, SeqCst) + 1;
                drop(state);
                let is_saved = || self.saved_failures.load(SeqCst) >= own;
                if wake() && !aside.wait_until(SAVING_LIMIT, is_saved) {
                    // A writer that is stuck is waited for only once.
                    self.awaited_failures.fetch_max(AWAITED_FAILURES, SeqCst);
                }
            }
            _ => {}
        }
    }

    /// Whether a thread waits for the next flush.
    pub fn is_urgent(&self) -> bool {
        self.awaited_failures.load(SeqCst) > self.saved_failures.load(SeqCst)
    }

    /// For the writer: the records that are due, or `all`. [`Self::saved`] follows their flush.
    pub fn take(&self, aside: Aside, all: bool, is_capped: bool) -> Vec<Record> {
        let (mut state, now_ns) = (self.state(aside), clock::now_ns());
        let pause_ns = LONGEST_PAUSE_NS.min((now_ns - state.began_ns) / WRITES_AN_AGE);
        let is_due = all || self.is_urgent() || now_ns - state.written_ns >= pause_ns;
        (self.taken_failures).store(self.awaited_failures.load(SeqCst), SeqCst);
        let mut records = std::mem::take(&mut state.unsent);
        let ledger = &mut state.holdings.ledger;
        ledger.is_capped = is_capped;
        let with_balances = ledger.is_unwritten() && (is_due || ledger.has_levels());
        records.extend(ledger.take(with_balances));
        if ledger.has_dropped_levels && !std::mem::replace(&mut state.has_told_of_gaps, true) {
            records.push(Record::Note(Notice::MemoryTrackThinned.into()));
        }
        if with_balances {
            state.written_ns = now_ns;
        }
        records
    }

    pub fn saved(&self) {
        (self.saved_failures).store(self.taken_failures.load(SeqCst), SeqCst);
    }
}
