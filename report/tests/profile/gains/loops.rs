//! Made-up loops, on a GPU whose streams are queues. Times are in microseconds.

use std::collections::{BTreeMap, VecDeque};

use gpuprof_record::{CallKind, DeviceId, Kernel, Record, Shape, ShapeId, SiteId, ThreadId, Work};
use gpuprof_report::LoadError;
use gpuprof_report::model::{Cut, Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::US;

/// What a launch call takes.
pub const CALL: u64 = 5;

pub struct Loop {
    pub run: Recording,
    pub now: u64,
    /// A launch blocks while this many have not ended.
    pub queue_depth: usize,
    pub blocks: u32,
    /// A launch returns when its kernel has ended.
    pub blocks_host: bool,
    call: u64,
    queued: VecDeque<u64>,
    free_at: BTreeMap<u32, u64>,
    shapes: BTreeMap<(String, u32), ShapeId>,
    sites: BTreeMap<(ThreadId, String), SiteId>,
}

impl Loop {
    pub fn new() -> Self {
        Self {
            run: Recording::new(1),
            now: 1_000,
            queue_depth: usize::MAX,
            blocks: 1024,
            blocks_host: false,
            call: CALL,
            queued: VecDeque::new(),
            free_at: BTreeMap::new(),
            shapes: BTreeMap::new(),
            sites: BTreeMap::new(),
        }
    }

    /// Each within a range `ProfilerStep#N`, from 0.
    pub fn of(steps: u64, body: impl Fn(&mut Self, u64)) -> Self {
        let mut this = Self::new();
        this.steps(0..steps, body);
        this
    }

    pub fn steps(&mut self, numbers: std::ops::Range<u64>, body: impl Fn(&mut Self, u64)) {
        for step in numbers {
            let (from, range) = (
                self.now,
                self.run.enter_range(&format!("ProfilerStep#{step}")),
            );
            self.sites.clear();
            body(self, step);
            self.on(1).run.range = None;
            self.run
                .range_span(range, from * US, (self.now - from) * US);
        }
    }

    pub fn on(&mut self, thread: u32) -> &mut Self {
        self.run.thread = ThreadId(thread);
        self
    }

    pub fn host(&mut self, time: u64) -> &mut Self {
        self.now += time;
        self
    }

    fn call(&mut self, kind: CallKind, api: &str, until: u64) -> (SiteId, u32) {
        let site = self.sites.entry((self.run.thread, api.into()));
        let site = *site.or_insert_with(|| self.run.site(kind, api, &["main"]));
        let correlation = self.run.call(site, self.now * US, (until - self.now) * US);
        self.now = until;
        (site, correlation)
    }

    pub fn launch(&mut self, name: &str, time: u64) -> &mut Self {
        self.launch_on(1, name, time)
    }

    pub fn launch_taking(&mut self, name: &str, time: u64, call: u64) -> &mut Self {
        self.call = call;
        self.launch(name, time).call = CALL;
        self
    }

    /// The stream waits for something that is not recorded.
    pub fn hold(&mut self, time: u64) -> &mut Self {
        *self.free_at.entry(1).or_default() += time;
        self
    }

    pub fn launch_on(&mut self, stream: u32, name: &str, time: u64) -> &mut Self {
        let is_full = self.queued.len() >= self.queue_depth;
        let room_at = if is_full {
            self.queued.pop_front()
        } else {
            None
        };
        let held = if self.blocks_host { time } else { 0 };
        let until = (self.now + self.call + held).max(room_at.unwrap_or(0));
        let call = self.call(CallKind::Launch, "cuLaunchKernel", until);
        let (shape, free_at) = (
            self.shape(name, stream),
            self.free_at.entry(stream).or_default(),
        );
        let start = (self.now - held).max(*free_at);
        *free_at = start + time;
        self.queued.push_back(start + time);
        self.run.op(call, shape, start * US, time * US);
        self
    }

    fn shape(&mut self, name: &str, stream: u32) -> ShapeId {
        let id = ShapeId(1_000_000 + self.shapes.len() as u32);
        *self.shapes.entry((name.into(), stream)).or_insert_with(|| {
            let work = Work::Kernel(Kernel {
                symbol: self.run.name(name),
                grid: [self.blocks, 1, 1],
                block: [256, 1, 1],
                ..Kernel::default()
            });
            let device = DeviceId(0);
            let shape = Shape {
                device,
                stream,
                work,
            };
            self.run.push(Record::Shape { id, shape });
            id
        })
    }

    fn done_at(&self) -> u64 {
        self.free_at.values().fold(self.now, |a, &b| a.max(b))
    }

    pub fn wait_in(&mut self, kind: CallKind, api: &str) -> &mut Self {
        self.call(kind, api, self.done_at());
        self
    }

    pub fn sync(&mut self) -> &mut Self {
        self.wait_in(CallKind::Sync, "cuCtxSynchronize")
    }

    /// With no call that is recorded.
    pub fn wait_unseen(&mut self) -> &mut Self {
        self.now = self.done_at();
        self
    }

    pub fn recording(&self) -> Recording {
        self.run.clone().end((self.done_at() + 1_000) * US).clone()
    }

    pub fn load(&self) -> Profile {
        self.recording().load()
    }

    pub fn cut(&self, cut: Cut) -> Result<Profile, LoadError> {
        let selection = Selection {
            cut,
            ..Selection::default()
        };
        load_all(&[self.recording()], selection)
    }
}
