//! Where ranges go: to the launcher until CUDA starts, and otherwise to the outbox.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crossbeam_queue::ArrayQueue;
use gpuprof_handover::{Message, Sender};
use gpuprof_process::{Aside, Guest, clock};
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::{Collective, NameId, Notice, RangeSpan, Record, Series, limits};

use crate::open::OpenRange;

const QUEUED_SPANS: usize = 16_384;
const QUEUED_COLLECTIVES: usize = 4096;
const MAX_BACKLOG_BYTES: usize = 12 << 20;
/// A server that numbers its requests would otherwise fill its file while nothing is captured.
const MAX_NAMES_BETWEEN_CAPTURES: usize = 20_000;

#[derive(Clone, Copy)]
pub enum Trouble {
    NotOpen,
    LeftOpen,
    TooMany,
}

pub struct Outlet {
    outbox: &'static Outbox,
    window: &'static Window,
    pub launcher: &'static Sender,
    spans: OnceLock<ArrayQueue<RangeSpan>>,
    collectives: OnceLock<ArrayQueue<Collective>>,
    /// What has been defined since the writer last came. The outbox never drops a definition.
    backlog_bytes: AtomicUsize,
    names_between_captures: AtomicUsize,
    has_writer: AtomicBool,
    noted: [AtomicBool; 3],
}

impl Outlet {
    pub fn new(
        outbox: &'static Outbox,
        window: &'static Window,
        launcher: &'static Sender,
    ) -> Self {
        Self {
            outbox,
            window,
            launcher,
            spans: OnceLock::new(),
            collectives: OnceLock::new(),
            backlog_bytes: AtomicUsize::new(0),
            names_between_captures: AtomicUsize::new(0),
            has_writer: AtomicBool::new(false),
            noted: Default::default(),
        }
    }

    /// Whether more may be defined.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.backlog_bytes.load(Relaxed) < MAX_BACKLOG_BYTES
    }

    /// Counts a new name, and says whether it is one too many.
    pub fn is_spare_name(&self) -> bool {
        self.window.awaits_request()
            && self.names_between_captures.fetch_add(1, Relaxed) >= MAX_NAMES_BETWEEN_CAPTURES
    }

    /// The outbox keeps a copy of what the launcher gets, for the launches that may follow.
    pub fn define(&self, aside: Aside, record: Record, heap_bytes: usize) {
        self.account(aside, heap_bytes, || record.clone());
        self.outbox.send(record);
    }

    pub fn name(&self, aside: Aside, bytes: &[u8]) -> NameId {
        let (id, text) = (self.outbox.name(bytes), || limits::name_text(bytes));
        self.account(aside, bytes.len(), || Record::Name { id, text: text() });
        id
    }

    fn account(&self, aside: Aside, heap_bytes: usize, record: impl FnOnce() -> Record) {
        (self.backlog_bytes).fetch_add(size_of::<Record>() + heap_bytes, Relaxed);
        if self.launcher.is_open() {
            self.launcher
                .send(aside.into(), &Message::Record(Box::new(record())));
        }
    }

    #[cold]
    pub fn note(&self, guest: Guest, trouble: Trouble) {
        if self.noted[trouble as usize].swap(true, Relaxed) {
            return;
        }
        guest.aside(|aside| {
            let notice = match trouble {
                Trouble::NotOpen => Notice::RangeNotOpen,
                Trouble::LeftOpen => Notice::RangeLeftOpen,
                Trouble::TooMany => Notice::TooManyRanges,
            };
            self.send_notice(aside, notice);
        });
    }

    pub fn send_notice(&self, aside: Aside, notice: Notice) {
        self.account(aside, 0, || Record::Note(notice.clone().into()));
        self.outbox.note(notice);
    }

    /// The launcher ends it if the process does not.
    #[inline]
    pub fn opened(&self, guest: Guest, mut open: OpenRange) {
        if self.launcher.is_open() {
            self.launcher
                .send(guest, &Message::Opened(open.take_span(open.began_ns)));
        }
    }

    /// Sends the span up to now.
    pub fn finish(&self, guest: Guest, open: &mut OpenRange) {
        let now_ns = clock::now_ns();
        let span = open.take_span(now_ns);
        if self.launcher.is_open() && self.launcher.send(guest, &Message::Closed(span))
            || !self.window.was_open(span.start_ns, now_ns)
        {
            return;
        }
        self.launcher.count_unsent();
        match self.spans.get().map(|spans| spans.push(span)) {
            Some(Ok(())) => {}
            Some(Err(_)) if !self.has_writer.load(Relaxed) => self.lose(1),
            _ => guest.aside(|_| self.make_room_for(span)),
        }
    }

    #[cold]
    fn make_room_for(&self, span: RangeSpan) {
        let spans = self.spans.get_or_init(|| ArrayQueue::new(QUEUED_SPANS));
        if spans.is_full() {
            self.send_spans();
        }
        spans.push(span).unwrap_or_else(|_| self.lose(1));
    }

    /// Whether the window was open at some time in a stretch that has just ended.
    #[inline]
    pub fn was_recording(&self, start_ns: u64, now_ns: u64) -> bool {
        self.window.was_open(start_ns, now_ns)
    }

    /// The kernel of one that is dropped is recorded all the same, with no size or communicator.
    pub fn collective(&self, guest: Guest, collective: Collective) {
        let pushed = self.collectives.get().map(|queue| queue.push(collective));
        if !matches!(pushed, Some(Ok(()))) {
            guest.aside(|_| {
                self.send_collectives();
                let queue = (self.collectives).get_or_init(|| ArrayQueue::new(QUEUED_COLLECTIVES));
                queue.push(collective).ok();
            });
        }
    }

    fn send_collectives(&self) {
        if let Some(queue) = self.collectives.get().filter(|queue| !queue.is_empty()) {
            let all: Vec<Collective> = (0..queue.len()).map_while(|_| queue.pop()).collect();
            let bytes = all.capacity() * size_of::<Collective>();
            _ = self.outbox.offer(Record::Collectives(all), bytes);
        }
    }

    fn lose(&self, spans: u64) {
        self.outbox.losses.range_spans.fetch_add(spans, Relaxed);
    }

    /// For ranges that their thread or process is leaving open.
    pub fn cut<'a>(&self, aside: Aside, ranges: impl Iterator<Item = &'a mut OpenRange>) {
        // A process may be told more than once that it is ending.
        for open in ranges.filter(|open| open.unsent_from_ns == open.began_ns) {
            self.finish(aside.into(), open);
            // With a window, the end of the recording is not that of the program.
            if self.window.is_open(clock::now_ns()) {
                self.note(aside.into(), Trouble::LeftOpen);
            }
        }
    }

    /// For the writer, just before it empties the outbox.
    pub fn collect(&self) {
        self.backlog_bytes.store(0, Relaxed);
        self.has_writer.store(true, Relaxed);
        self.send_collectives();
        self.send_spans();
    }

    fn send_spans(&self) {
        let Some(queue) = self.spans.get().filter(|queue| !queue.is_empty()) else {
            return;
        };
        let spans: Vec<RangeSpan> = (0..queue.len()).map_while(|_| queue.pop()).collect();
        let (count, bytes) = (spans.len(), spans.capacity() * size_of::<RangeSpan>());
        if !self.outbox.offer(Record::RangeSpans(Series(spans)), bytes) {
            self.lose(count as u64);
        }
    }
}
