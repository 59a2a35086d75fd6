//! Joins GPU work to the calls that caused it, by correlation id, and interns what they share.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use gpuprof_process::clock;
use gpuprof_record::{
    Call, CallKind, CubinCrc, Op, RangeId, Record, Shape, ShapeId, Site, SiteId, StackId, Work,
};

use crate::builds::Builds;
use crate::events::{CallEvent, GpuWork};
use crate::flight::Ticket;
use crate::frames::Frames;
use crate::order::{Order, Step};
use crate::recent::{Recent, RecentInOrder};
use crate::setup::Setup;
use crate::snapshots::Snapshots;
use crate::store::Store;

/// A record can come before its call has returned, as that of a blocking copy does.
const WAIT_FOR_CALL_NS: u64 = 200_000_000;
const MAX_WAITING: usize = 16 << 10;
const MAX_WINDOWS: usize = 16 << 10;
/// GPU times further than this outside the life of the process are nonsense.
const CLOCK_SLACK_NS: u64 = 60_000_000_000;

/// A call whose GPU work is still to come.
#[derive(Clone, Copy)]
struct Cause {
    site: SiteId,
    end_ns: u64,
    build: Option<CubinCrc>,
    ticket: Option<Ticket>,
}

pub struct Timeline {
    pub snapshots: Snapshots,
    process_start_ns: u64,
    /// Serialized samples name their launch, and may come after its record.
    keeps_launches: bool,
    /// The latest capture windows, if there are any to mind.
    windows: Option<VecDeque<Range<u64>>>,
    launches: RecentInOrder<Cause>,
    /// Copies and graph launches, which can each cause many records.
    other_calls: Recent<u32, (Cause, Site)>,
    /// With the time until which each waits for its call.
    waiting: VecDeque<(GpuWork, u64)>,
    captured_by: Recent<u64, (StackId, Option<RangeId>)>,
    /// With the range that their work was captured in.
    sites: Interner<(Site, Option<RangeId>)>,
    shapes: Interner<Shape>,
    store: Store,
    now_ns: u64,
    kernels_outside_graphs: u64,
    /// Kernels and transfers: so far, and as of when the store last held nothing back.
    counts: (u64, u64),
    gathered: (u64, u64),
}

impl Timeline {
    pub fn new(setup: &Setup) -> Self {
        let options = setup.options;
        Self {
            snapshots: Snapshots::default(),
            process_start_ns: setup.description.start_ns,
            keeps_launches: options.exact,
            windows: options.windowed().then(VecDeque::new),
            launches: RecentInOrder::new(128 << 10, 100_000),
            other_calls: Recent::new(25_000),
            waiting: VecDeque::new(),
            captured_by: Recent::new(100_000),
            sites: Interner::new(),
            shapes: Interner::new(),
            store: Store::new(options.max_size_bytes),
            now_ns: clock::now_ns(),
            kernels_outside_graphs: 0,
            counts: (0, 0),
            gathered: (0, 0),
        }
    }

    pub fn add_record(&mut self, record: Record, frames: &mut Frames) {
        if let (Some(windows), &Record::Window { time_ns, open }) = (&mut self.windows, &record) {
            match windows.back_mut() {
                Some(last) if !open => last.end = time_ns,
                _ => windows.push_back(time_ns..u64::MAX),
            }
            if windows.len() > MAX_WINDOWS {
                windows.pop_front();
            }
        }
        self.store.add_record(record, frames);
    }

    pub fn add_call(&mut self, call: &CallEvent, frames: &mut Frames) {
        let CallEvent {
            thread,
            api,
            kind,
            stack,
            range,
            correlation,
            start_ns,
            end_ns,
            build,
            ..
        } = *call;
        let site = Site {
            thread,
            api,
            kind,
            stack,
            range,
            captured_by: None,
        };
        let launched = |(work, place)| Order {
            start_ns,
            end_ns,
            thread,
            place,
            step: Step::Launched(work, stack),
        };
        let cause = Cause {
            ticket: (call.launch).and_then(|launch| self.snapshots.flight.add(&launched(launch))),
            site: self.site_id(site, frames),
            end_ns,
            build,
        };
        match kind {
            CallKind::Launch if call.succeeded => {
                self.launches.insert(correlation, cause);
            }
            CallKind::GraphLaunch | CallKind::AsyncCopy | CallKind::BlockingCopy => {
                self.other_calls.insert(correlation, (cause, site))
            }
            _ => {}
        }
        // The time of such a launch is that of the loading, and must not look like launch overhead.
        let site = match kind {
            CallKind::Launch if call.loaded_code => self.site_id(
                Site {
                    kind: CallKind::Jit,
                    ..site
                },
                frames,
            ),
            _ => cause.site,
        };
        self.store.add_call(
            Call {
                start_ns,
                duration_ns: end_ns - start_ns,
                correlation,
                site,
            },
            frames,
        );
    }

    pub fn add_work(&mut self, work: GpuWork, builds: &mut Builds, frames: &mut Frames) {
        let cause = self.cause_of(&work, frames);
        if cause.is_none() && work.correlation != 0 && self.waiting.len() < MAX_WAITING {
            self.waiting
                .push_back((work, self.now_ns + WAIT_FOR_CALL_NS));
        } else {
            self.store_work(work, cause, builds, frames);
        }
    }

    /// Stores the waiting work whose call has come or whose time is up, or `all` of it.
    pub fn retry_waiting(&mut self, all: bool, builds: &mut Builds, frames: &mut Frames) {
        self.now_ns = clock::now_ns();
        for (work, until_ns) in std::mem::take(&mut self.waiting) {
            match self.cause_of(&work, frames) {
                None if !all && self.now_ns < until_ns => self.waiting.push_back((work, until_ns)),
                cause => self.store_work(work, cause, builds, frames),
            }
        }
    }

    fn cause_of(&mut self, work: &GpuWork, frames: &mut Frames) -> Option<Cause> {
        if matches!(work.shape.work, Work::Kernel(kernel) if !kernel.in_graph) {
            let launch = if self.keeps_launches {
                self.launches.get(&work.correlation)
            } else {
                self.launches.remove(&work.correlation)
            };
            if launch.is_some() {
                return launch;
            }
        }
        let (mut cause, site) = self.other_calls.get(&work.correlation)?;
        if let Some((stack, range)) = Some(work.graph_node)
            .filter(|&node| node != 0)
            .and_then(|node| self.captured_by.get(&node))
        {
            cause.site = self.captured_site_id(
                Site {
                    captured_by: Some(stack),
                    ..site
                },
                range,
                frames,
            );
        }
        Some(cause)
    }

    fn store_work(
        &mut self,
        work: GpuWork,
        cause: Option<Cause>,
        builds: &mut Builds,
        frames: &mut Frames,
    ) {
        if work.end_ns > self.now_ns {
            self.now_ns = clock::now_ns();
        }
        let plausible = self.process_start_ns.saturating_sub(CLOCK_SLACK_NS).max(1)
            ..self.now_ns + CLOCK_SLACK_NS;
        let is_timed = plausible.contains(&work.start_ns)
            && plausible.contains(&work.end_ns)
            && work.start_ns <= work.end_ns;
        let start_ns = if is_timed {
            work.start_ns
        } else {
            cause.map_or(self.now_ns, |cause| cause.end_ns)
        };
        // Work belongs to the window in which it was launched, whenever it ran.
        if cause.is_none()
            && self.windows.as_ref().is_some_and(|windows| {
                !windows
                    .iter()
                    .rev()
                    .any(|window| window.contains(&start_ns))
            })
        {
            return;
        }
        let mut shape = work.shape;
        if let Work::Kernel(kernel) = &mut shape.work {
            kernel.build = builds.of_kernel(
                work.symbol,
                cause.and_then(|cause| cause.build),
                cause.map_or(start_ns, |cause| cause.end_ns),
            );
            // One with no times may be running still, or have died of a fault.
            if let Some(ticket) = cause.and_then(|cause| cause.ticket).filter(|_| is_timed) {
                self.snapshots.ran(ticket, work.end_ns);
            }
            self.kernels_outside_graphs += u64::from(!kernel.in_graph);
            self.counts.0 += 1;
        } else {
            self.counts.1 += 1;
        }
        let op = Op {
            start_ns,
            duration_ns: is_timed.then(|| work.end_ns - work.start_ns),
            correlation: work.correlation,
            shape: ShapeId(self.shapes.id(shape, |id| {
                frames.push(&Record::Shape {
                    id: ShapeId(id),
                    shape,
                })
            })),
            site: cause.map(|cause| cause.site),
        };
        self.store.add_op(op, frames);
    }

    fn site_id(&mut self, site: Site, frames: &mut Frames) -> SiteId {
        self.captured_site_id(site, None, frames)
    }

    fn captured_site_id(
        &mut self,
        site: Site,
        range: Option<RangeId>,
        frames: &mut Frames,
    ) -> SiteId {
        SiteId(self.sites.id((site, range), |id| {
            let id = SiteId(id);
            frames.push(&Record::Site { id, site });
            if let Some(range) = range {
                frames.push(&Record::CapturedIn { site: id, range });
            }
        }))
    }

    pub fn site_of(&mut self, correlation: u32) -> Option<SiteId> {
        self.launches
            .get(&correlation)
            .or_else(|| Some(self.other_calls.get(&correlation)?.0))
            .map(|cause| cause.site)
    }

    pub fn node_captured(&mut self, node: u64, stack: StackId, range: Option<RangeId>) {
        self.captured_by.insert(node, (stack, range));
    }

    pub fn node_cloned(&mut self, node: u64, original: u64) {
        if let Some(capture) = self.captured_by.get(&original) {
            self.captured_by.insert(node, capture);
        }
    }

    pub fn has_open_window(&self) -> bool {
        let last = self.windows.as_ref().and_then(VecDeque::back);
        last.is_some_and(|window| window.end == u64::MAX)
    }

    pub fn is_capped(&self) -> bool {
        self.store.is_capped()
    }

    pub fn kernels(&self) -> u64 {
        self.counts.0
    }

    pub fn kernels_outside_graphs(&self) -> u64 {
        self.kernels_outside_graphs
    }

    pub fn gather(&mut self, all: bool, frames: &mut Frames) {
        self.snapshots.revise(frames);
        if self.store.write(all, frames) {
            self.gathered = self.counts;
        }
    }

    /// The kernels and the transfers that have been put into frames.
    pub fn gathered(&self) -> (u64, u64) {
        self.gathered
    }
}

struct Interner<T> {
    ids: Recent<T, u32>,
    next_id: u32,
}

impl<T: Hash + Eq + Copy> Interner<T> {
    fn new() -> Self {
        Self {
            ids: Recent::new(25_000),
            next_id: 0,
        }
    }

    /// `define` is called with each new id.
    fn id(&mut self, value: T, define: impl FnOnce(u32)) -> u32 {
        self.ids.get(&value).unwrap_or_else(|| {
            let id = self.next_id;
            self.next_id = id.wrapping_add(1);
            self.ids.insert(value, id);
            define(id);
            id
        })
    }
}
