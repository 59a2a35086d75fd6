//! The one thread that turns the queues into frames.

mod builds;
mod descriptor;
mod frames;
mod recent;
mod samples;
mod sink;
mod spool;
mod store;
mod timeline;
mod totals;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use gpuprof_record::{Notice, Record, Tally};

pub use self::descriptor::identity_of;

use self::builds::Builds;
use self::frames::Frames;
use self::samples::Samples;
use self::spool::Spool;
use self::timeline::Timeline;
use crate::events::{CallEvent, Event};
use crate::session::{self, Session};
use crate::{clock, guard};

const ROUND: Duration = Duration::from_millis(20);
/// After a round of this many calls the next comes early, so that no launch has to wake the writer.
const STORM_CALLS: usize = 1000;
const STORM_ROUND: Duration = Duration::from_millis(4);
/// The most that a kill can cost, beyond what CUPTI still holds.
const FLUSH_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Flush,
    /// Flush, and mark the file complete.
    End,
}

impl session::Request for Request {
    fn index(self) -> usize {
        self as usize
    }
}

struct Writer {
    session: &'static Session,
    frames: Frames,
    timeline: Timeline,
    builds: Builds,
    samples: Samples,
    spool: Spool,
    calls: Vec<CallEvent>,
    /// Before the next round.
    pause: Duration,
    launches_without_record: u64,
}

pub fn run(session: &'static Session) {
    while !session.wants_file() {
        std::thread::park();
    }
    let mut writer = Writer::new(session);
    let (mut flushed, mut has_ended) = (None, false);
    loop {
        // After a panic the writer goes on, so that the note about it reaches the file.
        guard::catch(|| {
            session
                .writer
                .serve(Request::Flush, || writer.round(Some(Request::Flush)));
            session.writer.serve(Request::End, || {
                writer.round(Some(Request::End));
                has_ended = session.exiting.load(Acquire);
            });
            // The process may vanish at any moment after its end, and must not leave half a frame.
            if !has_ended {
                writer.round(None);
                if flushed.is_none_or(|flushed: Instant| flushed.elapsed() >= FLUSH_INTERVAL) {
                    flushed = Some(Instant::now());
                    writer.flush(false);
                }
            }
        });
        std::thread::park_timeout(writer.pause);
    }
}

impl Writer {
    fn new(session: &'static Session) -> Self {
        let mut frames = Frames::open(session);
        frames.push(&Record::Process(session.description.clone()));
        Self {
            session,
            frames,
            timeline: Timeline::new(session),
            builds: Builds::default(),
            samples: Samples::default(),
            spool: Spool::default(),
            calls: Vec::new(),
            pause: ROUND,
            launches_without_record: 0,
        }
    }

    /// Empties the queues. They are taken in the reverse of the order in which they are filled, so
    /// that whatever an item refers to has been taken too.
    fn round(&mut self, request: Option<Request>) {
        let (queues, process) = (&self.session.queues, self.session.process);
        let events: Vec<Event> = queues.take_events().collect();
        self.calls.extend(queues.take_calls());
        self.pause = match self.calls.len() {
            ..STORM_CALLS => ROUND,
            _ => STORM_ROUND,
        };
        process.host.collect();
        for record in process.outbox.drain() {
            self.timeline.add_record(record, &mut self.frames);
        }
        for call in self.calls.drain(..) {
            self.timeline.add_call(&call, &mut self.frames);
        }
        for event in events {
            self.handle(event);
        }
        self.timeline
            .retry_waiting(request.is_some(), &mut self.builds, &mut self.frames);
        let losses = &process.outbox.losses;
        let outstanding = self
            .timeline
            .outstanding_launches()
            .saturating_sub(losses.kernels.load(Relaxed) + losses.dropped_by_cupti.load(Relaxed));
        self.session
            .outstanding_launches
            .store(outstanding, Release);
        match request {
            None => {}
            Some(Request::Flush) => self.flush(true),
            Some(Request::End) => {
                self.launches_without_record = outstanding;
                self.gather(true);
                self.frames.push(&Record::End {
                    time_ns: clock::now_ns(),
                });
                self.frames.flush(self.tally());
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Work(work) => work.into_iter().for_each(|work| {
                self.timeline
                    .add_work(work, &mut self.builds, &mut self.frames)
            }),
            Event::Samples(mut batch, origins) => {
                for (pc, origin) in batch.pcs.iter_mut().zip(&origins) {
                    match self.builds.of_sample(pc.cubin, origin.symbol) {
                        Some(build) => pc.cubin = build,
                        None => self.session.note(Notice::AmbiguousBuild),
                    }
                    self.spool.save(pc.cubin, self.session, &mut self.frames);
                }
                let correlations = origins.iter().map(|origin| origin.correlation);
                self.samples.add(batch, correlations, |correlation| {
                    self.timeline.site_of(correlation)
                });
            }
            Event::ModuleLoaded(loaded) => {
                if self.builds.load(&loaded) {
                    self.frames.push(&Record::Module(loaded.module.clone()));
                    self.spool.keep(loaded.module.crc, loaded.cubin);
                }
            }
            Event::ModuleUnloaded { id, time_ns } => self.builds.unload(id, time_ns),
            Event::NodeCaptured { node, stack } => self.timeline.node_captured(node, stack),
            Event::NodeCloned { node, original } => self.timeline.node_cloned(node, original),
        }
    }

    /// Moves what is being summed into frames: all of it, or what is due.
    fn gather(&mut self, all: bool) {
        self.timeline.gather(all, &mut self.frames);
        self.samples
            .take(all)
            .into_iter()
            .for_each(|batch| self.frames.push(&Record::PcSamples(batch)));
        for record in self.session.process.outbox.drain() {
            self.timeline.add_record(record, &mut self.frames);
        }
    }

    fn flush(&mut self, all: bool) {
        self.gather(all);
        self.frames.flush(self.tally());
    }

    fn tally(&self) -> Tally {
        let losses = &self.session.process.outbox.losses;
        let (kernels, transfers) = self.timeline.gathered();
        Tally {
            time_ns: clock::now_ns(),
            kernels: kernels + losses.kernels.load(Relaxed),
            transfers: transfers + losses.transfers.load(Relaxed),
            dropped_by_cupti: losses.dropped_by_cupti.load(Relaxed),
            launches_without_record: self.launches_without_record,
            lost_calls: losses.calls.load(Relaxed),
            lost_pc_samples: losses.pc_samples.load(Relaxed),
            lost_host_samples: losses.host_samples.load(Relaxed),
            lost_range_spans: losses.range_spans.load(Relaxed),
            write_errno: 0,
        }
    }
}
