//! Plays a program's host code against a GPU with in-order streams. Times are in microseconds.

use std::collections::BTreeMap;

use gpuprof_record::{
    CallKind, DeviceId, Record, Shape, ShapeId, SiteId, ThreadId, ThreadState, Work,
};
use gpuprof_report::model::Profile;
use gpuprof_report::synthetic::Recording;

use crate::US;

/// What a launch call takes.
pub const CALL_US: u64 = 2;

pub struct Job {
    pub run: Recording,
    pub now_ns: u64,
    pub stream: u32,
    pub device: u32,
    /// Without it, launches have no stack.
    pub has_stacks: bool,
    frames: Vec<String>,
    /// When each stream of each GPU is free.
    free_ns: BTreeMap<(u32, u32), u64>,
    sites: BTreeMap<String, SiteId>,
    shapes: BTreeMap<(String, u32, u32, bool), ShapeId>,
}

impl Job {
    pub fn new() -> Self {
        Self::of(Recording::new(1))
    }

    pub fn with_stacks() -> Self {
        Self {
            has_stacks: true,
            ..Self::new()
        }
    }

    pub fn of(run: Recording) -> Self {
        Self {
            run,
            now_ns: 1_000 * US,
            stream: 7,
            device: 0,
            has_stacks: false,
            frames: vec!["main".into()],
            free_ns: BTreeMap::new(),
            sites: BTreeMap::new(),
            shapes: BTreeMap::new(),
        }
    }

    fn site(&mut self, kind: CallKind, api: &str) -> SiteId {
        let frames: Vec<&str> = self
            .frames
            .iter()
            .filter(|_| self.has_stacks)
            .map(|frame| &**frame)
            .collect();
        let key = format!("{api} {frames:?} {:?}", self.run.thread);
        *self
            .sites
            .entry(key)
            .or_insert_with(|| self.run.site(kind, api, &frames))
    }

    fn call(&mut self, kind: CallKind, api: &str, ns: u64) -> (SiteId, u32) {
        let site = self.site(kind, api);
        self.now_ns += ns;
        (site, self.run.call(site, self.now_ns - ns, ns))
    }

    fn work(&mut self, call: (SiteId, u32), name: &str, us: u64, in_graph: bool) {
        let (device, stream, run) = (self.device, self.stream, &mut self.run);
        let shape = *self
            .shapes
            .entry((name.into(), device, stream, in_graph))
            .or_insert_with(|| {
                let kernel = gpuprof_record::Kernel {
                    symbol: run.name(name),
                    grid: [1024, 1, 1],
                    block: [256, 1, 1],
                    in_graph,
                    ..Default::default()
                };
                let id = run.shape(Work::Kernel(kernel));
                let shape = Shape {
                    device: DeviceId(device),
                    stream,
                    work: Work::Kernel(kernel),
                };
                *run.records.last_mut().unwrap() = Record::Shape { id, shape };
                id
            });
        let free_ns = self.free_ns.entry((device, stream)).or_default();
        let start_ns = self.now_ns.max(*free_ns);
        *free_ns = start_ns + us * US;
        self.run.op(call, shape, start_ns, us * US);
    }

    /// Launches each of the kernels, whose names are divided by spaces.
    pub fn launch(&mut self, names: &str, us: u64) -> &mut Self {
        for name in names.split_whitespace() {
            let call = self.call(CallKind::Launch, "cuLaunchKernel", CALL_US * US);
            self.work(call, name, us, false);
        }
        self
    }

    pub fn graph(&mut self, names: &str, us: u64) -> &mut Self {
        let call = self.call(CallKind::GraphLaunch, "cuGraphLaunch", CALL_US * US);
        names
            .split_whitespace()
            .for_each(|name| self.work(call, name, us, true));
        self
    }

    /// Holds the stream, as another process's work does.
    pub fn unrecorded(&mut self, us: u64) -> &mut Self {
        *self.free_ns.entry((self.device, self.stream)).or_default() += us * US;
        self
    }

    pub fn sync(&mut self) -> &mut Self {
        let free_ns = self.free_ns.values().max().copied().unwrap_or(0);
        self.call(
            CallKind::Sync,
            "cuCtxSynchronize",
            free_ns.saturating_sub(self.now_ns) + US,
        );
        self
    }

    pub fn compile(&mut self, us: u64) -> &mut Self {
        self.call(CallKind::Jit, "cuModuleLoadData", us * US);
        self
    }

    /// Host code, sampled every 100 µs.
    pub fn host(&mut self, state: ThreadState, function: &str, us: u64) -> &mut Self {
        let frames: Vec<&str> = self
            .frames
            .iter()
            .map(|frame| &**frame)
            .chain([function])
            .collect();
        self.run
            .host_samples(state, &frames, self.now_ns..self.now_ns + us * US, 100 * US);
        self.now_ns += us * US;
        self
    }

    pub fn times(
        &mut self,
        count: u64,
        mut body: impl FnMut(&mut Self, u64) -> &mut Self,
    ) -> &mut Self {
        (0..count).for_each(|turn| _ = body(self, turn));
        self
    }

    pub fn within(&mut self, frame: &str, body: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.frames.push(frame.into());
        body(self).frames.pop();
        self
    }

    pub fn range(&mut self, name: &str, body: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let (outer, start_ns, range) = (self.run.range, self.now_ns, self.run.enter_range(name));
        body(self).run.range = outer;
        self.run.range_span(range, start_ns, self.now_ns - start_ns);
        self
    }

    pub fn on_thread(
        &mut self,
        thread: u32,
        body: impl FnOnce(&mut Self) -> &mut Self,
    ) -> &mut Self {
        let own = std::mem::replace(&mut self.run.thread, ThreadId(thread));
        body(self).run.thread = own;
        self
    }

    pub fn window(&mut self, open: bool) -> &mut Self {
        self.run.process.windowed = true;
        self.run.push(Record::Window {
            time_ns: self.now_ns,
            open,
        });
        self
    }

    pub fn finish(&mut self) -> Recording {
        let end_ns = self.sync().now_ns + 1_000 * US;
        self.run.end(end_ns).clone()
    }

    pub fn load(&mut self) -> Profile {
        self.finish().load()
    }

    /// See [`phases`].
    pub fn phases(&mut self) -> Vec<(u64, u64)> {
        phases(&self.load())
    }
}

/// Each one's steps, and launches in a step.
pub fn phases(profile: &Profile) -> Vec<(u64, u64)> {
    let phases = profile.steps.phases.iter();
    phases
        .map(|phase| (phase.steps, phase.launches_per_step))
        .collect()
}

/// Evenly below `limit`, and the same in every run.
pub fn chance(seed: u64, limit: u64) -> u64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 33) % limit
}
