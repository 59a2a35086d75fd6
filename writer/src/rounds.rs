//! The one thread that turns the queues into frames.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};

use gpuprof_process::threads::Descriptors;
use gpuprof_process::{clock, guest};
use gpuprof_record::counts::Made;
use gpuprof_record::requests::Question;
use gpuprof_record::{CubinCrc, Record, Tally};

use crate::askers::{Asker, Askers};
use crate::builds::{Builds, Sampled};
use crate::capture::{Capture, Progress};
use crate::events::{Event, Passage, SymbolHash};
use crate::frames::Frames;
use crate::inbox::Request;
use crate::listener::Listener;
use crate::samples::Samples;
use crate::setup::Setup;
use crate::sink::Sink;
use crate::spool::Spool;
use crate::timeline::Timeline;

const ROUND: Duration = Duration::from_millis(20);
/// After a round of this many calls the next comes early, so that no launch has to wake the writer.
const STORM_CALLS: usize = 1000;
const STORM_ROUND: Duration = Duration::from_millis(4);
/// The most that a kill can cost, beyond what CUPTI still holds.
const FLUSH_INTERVAL: Duration = Duration::from_millis(400);

struct Writer {
    setup: Setup,
    /// `None` if nothing can be written.
    folder: Option<PathBuf>,
    /// The same, and once the process has ended.
    listener: Option<Listener>,
    capture: Option<Capture>,
    askers: Askers,
    frames: Frames,
    timeline: Timeline,
    builds: Builds,
    samples: Samples,
    spool: Spool,
    calls: Vec<Passage>,
    /// Before the next round.
    pause: Duration,
    flushed: Option<Instant>,
    /// As of the start of the last round.
    made: Made,
    /// The kernels of graphs that had been launched at the last two requests to flush, older first.
    /// A forced flush lies between those two.
    flushed_graph_kernels: [u64; 2],
    launches_without_record: u64,
}

pub fn start(setup: Setup) -> io::Result<()> {
    (setup.inbox.thread).start("writer", Descriptors::Private, |_| run(setup))
}

fn run(setup: Setup) {
    let inbox = setup.inbox;
    while !inbox.wants_file() {
        std::thread::park();
    }
    let (mut writer, mut has_ended) = (Writer::new(setup), false);
    loop {
        // After a panic the writer goes on, so that the note about it reaches the file.
        guest::enter(|_| {
            for request in [Request::Flush, Request::End, Request::EndForGood] {
                inbox.thread.serve(request, || {
                    writer.round(Some(request));
                    has_ended |= request == Request::EndForGood;
                });
            }
            if !has_ended {
                writer.round(None);
                writer.serve_requests();
            }
        });
        std::thread::park_timeout(writer.pause);
    }
}

fn open(setup: &Setup) -> io::Result<(Frames, (PathBuf, Listener))> {
    let sink = Sink::open(setup)?;
    let (folder, path) = (sink.folder.clone(), sink.path.clone());
    let listener = Listener::new(&path, setup.options);
    let mut frames = Frames::create(sink)?;
    // At once, since a file that does not describe its process cannot be read.
    frames.push(&Record::Process(setup.description.clone()));
    if !setup.options.communication.is_empty() {
        frames.push(&Record::KernelRules(setup.options.communication.clone()));
    }
    frames.end_frame();
    setup.inbox.counts.share(&path);
    setup.inbox.path.get_or_init(|| path);
    Ok((frames, (folder, listener)))
}

impl Writer {
    fn new(setup: Setup) -> Self {
        let (frames, place) = open(&setup)
            .inspect_err(|error| setup.inbox.announcements.push(format!("cannot write the profile ({error}); the program runs on. Choose another folder with GPUPROF_OUTPUT")))
            .ok()
            .unzip();
        let (frames, (folder, listener)) = (frames.unwrap_or_default(), place.unzip());
        Self {
            timeline: Timeline::new(&setup),
            setup,
            folder,
            listener,
            capture: None,
            askers: Askers::default(),
            frames,
            builds: Builds::default(),
            samples: Samples::default(),
            spool: Spool::default(),
            calls: Vec::new(),
            pause: ROUND,
            flushed: None,
            made: Made::default(),
            flushed_graph_kernels: [0; 2],
            launches_without_record: 0,
        }
    }

    /// Empties the queues. They are taken in the reverse of the order in which they are filled, so
    /// that whatever an item refers to has been taken too.
    fn round(&mut self, request: Option<Request>) {
        let Setup { inbox, outbox, .. } = self.setup;
        let queues = &inbox.queues;
        self.made = inbox.counts.made();
        let events: Vec<Event> = queues.take_events().collect();
        self.calls.extend(queues.take_calls());
        self.pause = match self.calls.len() {
            ..STORM_CALLS => ROUND,
            _ => STORM_ROUND,
        };
        let is_snapshot = |event: &Event| matches!(event, Event::Snapshot(_));
        let is_urgent = self.setup.sources.collect()
            || inbox.memory.is_urgent()
            || events.iter().any(is_snapshot);
        for record in outbox.drain() {
            self.timeline.add_record(record, &mut self.frames);
        }
        for call in self.calls.drain(..) {
            match call {
                Passage::Call(call) => self.timeline.add_call(&call, &mut self.frames),
                Passage::Order(order) => _ = self.timeline.snapshots.flight.add(&order),
            }
        }
        for event in events {
            self.handle(event);
        }
        self.timeline
            .retry_waiting(request.is_some(), &mut self.builds, &mut self.frames);
        let accounted = self.timeline.kernels_outside_graphs()
            + outbox.losses.kernels.load(Relaxed)
            + outbox.losses.dropped_by_cupti.load(Relaxed);
        let outstanding = self.made.launches.saturating_sub(accounted);
        inbox.outstanding_launches.store(outstanding, Release);
        let has_no_kernel =
            self.made.kernels() > 0 && accounted == 0 && self.timeline.kernels() == 0;
        inbox.has_no_kernel.store(has_no_kernel, Release);
        let is_due = |flushed: Instant| flushed.elapsed() >= FLUSH_INTERVAL;
        match request {
            None if is_urgent || self.flushed.is_none_or(is_due) => self.flush(false),
            None => {}
            Some(Request::Flush) => {
                self.flushed_graph_kernels =
                    [self.flushed_graph_kernels[1], self.made.graph_kernels];
                self.flush(true);
            }
            Some(Request::End | Request::EndForGood) => {
                self.launches_without_record = outstanding + self.late_graph_kernels();
                self.gather(true);
                self.frames.push(&Record::End {
                    time_ns: clock::now_ns(),
                });
                self.frames.flush(self.tally());
                if request == Some(Request::EndForGood) {
                    inbox.counts.end();
                    self.listener = None;
                }
            }
        }
    }

    fn serve_requests(&mut self) {
        let sources = self.setup.sources;
        let progress = Progress {
            is_open: self.timeline.has_open_window(),
            awaited: self.made.kernels().saturating_sub(self.timeline.kernels()),
        };
        for ticket in self.listener.as_mut().map_or(Vec::new(), Listener::take) {
            match ticket.question {
                Question::Capture { .. } if self.capture.is_some() => {
                    ticket.refuse("is in the middle of another capture; ask again after it")
                }
                Question::Capture { window, duration } => {
                    self.gather(true);
                    let tally = self.tally();
                    self.frames.push(&Record::Capture { window, tally });
                    self.capture =
                        Some(Capture::begin(ticket, duration, progress.awaited, sources));
                }
                Question::Status => self.askers.add(ticket, self.setup.inbox),
            }
        }
        let served = self.askers.take_served(self.setup.inbox);
        if !served.is_empty() {
            // A round that meets a snapshot flushes it.
            self.round(None);
            self.listener.iter().for_each(Listener::publish);
            served.into_iter().for_each(Asker::answer);
        }
        let outcome = (self.capture.as_mut()).and_then(|it| it.advance(progress, sources));
        match outcome.and_then(|outcome| Some((outcome, self.capture.take()?.ticket))) {
            Some((Ok(()), ticket)) => {
                self.flush(true);
                self.listener.iter().for_each(Listener::publish);
                ticket.answer(&[]);
            }
            Some((Err(why), ticket)) => ticket.refuse(why),
            None => {}
        }
    }

    /// Those that other threads launched after the forced flush, and that have no record.
    fn late_graph_kernels(&self) -> u64 {
        let late = self.made.graph_kernels - self.flushed_graph_kernels[0];
        let recorded = self.timeline.kernels() - self.timeline.kernels_outside_graphs();
        late.min(self.made.graph_kernels.saturating_sub(recorded))
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Snapshot(mut snapshot) => {
                snapshot.lost_calls = self.setup.inbox.queues.lost_passages();
                self.timeline.snapshots.write(*snapshot, &mut self.frames);
            }
            Event::Work(work) => work.into_iter().for_each(|work| {
                self.timeline
                    .add_work(work, &mut self.builds, &mut self.frames)
            }),
            Event::Samples(mut batch, origins) => {
                for (pc, origin) in batch.pcs.iter_mut().zip(&origins) {
                    pc.cubin = self.save_build(pc.cubin, origin.symbol);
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
            Event::NodeCaptured { node, stack, range } => {
                self.timeline.node_captured(node, stack, range)
            }
            Event::NodeCloned { node, original } => self.timeline.node_cloned(node, original),
        }
    }

    /// Saves the cubins that a sample may have fallen in, and gives what it is written under.
    fn save_build(&mut self, checksum: CubinCrc, symbol: SymbolHash) -> CubinCrc {
        let mut save = |crc| {
            if let Some(folder) = &self.folder {
                self.spool.save(crc, &self.setup, folder, &mut self.frames);
            }
        };
        match self.builds.of_sample(checksum, symbol) {
            Sampled::In(build) => {
                save(build);
                build
            }
            Sampled::InNewSet { id, builds } => {
                builds.iter().copied().for_each(save);
                self.frames.push(&Record::SimilarBuilds { id, builds });
                id
            }
        }
    }

    /// Moves what is being summed into frames: all of it, or what is due.
    fn gather(&mut self, all: bool) {
        self.timeline.gather(all, &mut self.frames);
        self.samples
            .take(all)
            .into_iter()
            .for_each(|batch| self.frames.push(&Record::PcSamples(batch)));
        let (memory, is_capped) = (&self.setup.inbox.memory, self.timeline.is_capped());
        let held = guest::enter_aside(|aside| memory.take(aside, all, is_capped));
        for record in self.setup.outbox.drain().chain(held.unwrap_or_default()) {
            self.timeline.add_record(record, &mut self.frames);
        }
    }

    fn flush(&mut self, all: bool) {
        self.flushed = Some(Instant::now());
        self.gather(all);
        self.frames.flush(self.tally());
        self.setup.inbox.memory.saved();
    }

    fn tally(&self) -> Tally {
        let losses = &self.setup.outbox.losses;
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
            made_launches: self.made.launches,
            made_graph_kernels: self.made.graph_kernels,
            made_unsized_graphs: self.made.unsized_graphs,
        }
    }
}
