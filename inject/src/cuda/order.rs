//! Tells the writer what calls show about the order of GPU work, and saves a sticky error.
//!
//! Under `--capture request` this is all that a launch does while no window is open.

use cupti_sys::CallbackSite;
use cupti_sys::raw::{CallbackData, DriverStatus};
use gpuprof_process::{Guest, clock};
use gpuprof_record::snapshot::{CallInProgress, Launched, ThreadSnapshot};
use gpuprof_record::sticky::Sticky;
use gpuprof_record::{CallKind, NameId, StackId};
use gpuprof_status::Status;
use gpuprof_writer::events::Passage;
use gpuprof_writer::order::{Order, Place, Step};

use super::api::{Api, Watch};
use super::handles::Link;
use super::parameters;
use super::state::Cuda;
use super::thread::{OpenCall, Thread};
use crate::recorder::{ENDING_LIMIT, Request};

/// `api` describes the call that `data` belongs to.
#[derive(Clone, Copy)]
pub struct Ordered<'a> {
    pub guest: Guest,
    pub cuda: &'static Cuda,
    pub thread: &'a Thread,
    pub api: &'a Api,
    pub data: &'a CallbackData,
}

impl Ordered<'_> {
    /// Either end of a call that neither a window nor a sampler follows.
    #[inline]
    pub fn in_passing(&self) {
        let is_launch = self.api.effect.is_some_and(|effect| effect.is_launch());
        if self.data.site == CallbackSite::ENTER {
            self.thread.loaded.take();
            // A launch has no record to be compared with, so one reading of the clock does for it.
            let start_ns = if is_launch { u64::MAX } else { clock::now_ns() };
            return self.thread.passing_ns.set(start_ns);
        }
        // SAFETY: this is the call's exit.
        let status = unsafe { parameters::status(self.data) };
        let start_ns = self.thread.passing_ns.take();
        if status != DriverStatus::SUCCESS {
            self.failed(status, None);
        } else if start_ns != 0 {
            let (launch, end_ns) = (self.launch(true).map(|it| it.1), clock::now_ns());
            self.succeeded(start_ns.min(end_ns), end_ns, &launch);
        }
    }

    /// At a launch's exit: what it runs, and where. Returned through memory, its small fields would
    /// stall the wide loads that copy them. Unoptimized, inlining only adds to the stack.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn launch(&self, succeeded: bool) -> Option<(Link, (Launched, Place))> {
        let (cuda, data, thread) = (self.cuda, self.data, self.thread);
        let effect = self.api.effect.filter(|effect| effect.is_launch())?;
        // SAFETY: `api` describes the call.
        let launch = unsafe { parameters::launch(self.api.role, data) }.unwrap_or_default();
        // Names are kept by handle, and the oldest way to launch shows none.
        let is_named = succeeded && self.api.kind == Some(CallKind::Launch) && launch.what.0 != 0;
        // SAFETY: this is asked only of a kernel's launch that has succeeded.
        let name = || Some((cuda.recorder.outbox).name(unsafe { parameters::symbol(data) }?));
        let target = cuda.handles.target(
            self.guest,
            (launch.what, is_named.then_some(name)),
            thread.only_module_loaded(),
            &mut thread.targets.borrow_mut(),
        );
        let work = match (self.api.kind, target.link) {
            (Some(CallKind::GraphLaunch), Link::Graph(kernels)) => Launched::Graph(kernels),
            (Some(CallKind::GraphLaunch), _) => Launched::Graph(None),
            _ => Launched::Kernel(target.name),
        };
        let place = effect.place(data.context.0, launch.stream.0);
        Some((target.link, (work, place)))
    }

    /// `launch` is for one that is not on the timeline.
    #[inline]
    pub fn succeeded(&self, start_ns: u64, end_ns: u64, launch: &Option<(Launched, Place)>) {
        let step = match *launch {
            Some((work, place)) if self.cuda.switches.keeps_ring => {
                Some((place, Step::Launched(work, self.stack_of(work, end_ns))))
            }
            _ => self.step(),
        };
        if let Some(step) = &step {
            self.pass(start_ns, end_ns, step);
        }
    }

    #[inline]
    fn pass(&self, start_ns: u64, end_ns: u64, &(place, step): &(Place, Step)) {
        let (recorder, lane) = (self.cuda.recorder, self.thread.lane);
        // A thread that polls an idle stream must not take the room of a window's calls.
        if recorder.window.is_open() && lane.len() > lane.capacity() / 4 {
            return;
        }
        let order = Passage::Order(Order {
            start_ns,
            end_ns,
            thread: self.thread.id,
            place,
            step,
        });
        if lane.push(order).is_err() {
            recorder.inbox.queues.lose_passage();
        }
    }

    #[inline]
    fn stack_of(&self, work: Launched, now_ns: u64) -> Option<StackId> {
        let kernel = match work {
            Launched::Kernel(name) => name,
            Launched::Graph(_) => None,
        };
        self.rationed_stack(now_ns, kernel)
    }

    #[inline]
    fn step(&self) -> Option<(Place, Step)> {
        let (effect, cuda) = (self.api.effect?, self.cuda);
        // A captured event stands for nothing that runs.
        if effect.is_about_event() && (!cuda.switches.keeps_ring || cuda.samplers.is_capturing()) {
            return None;
        }
        // SAFETY: the effect is that of this call, and asks only for handles that it has.
        let handle = |position| unsafe { parameters::handle(self.data, position) };
        effect.step(self.data.context.0, handle)
    }

    #[inline]
    fn rationed_stack(&self, now_ns: u64, kernel: Option<NameId>) -> Option<StackId> {
        let recorder = self.cuda.recorder;
        let is_wanted = recorder.options.stack_every != Some(0)
            && self.thread.ration.borrow_mut().allows(now_ns, kernel);
        match is_wanted {
            true => recorder.host.stack_of_call(self.guest),
            false => None,
        }
    }

    /// Shows a call that may take long to whoever takes a snapshot.
    #[inline]
    pub fn entered(&self, call: &OpenCall) {
        let Some(kind) = call.kind.filter(|_| self.api.watch == Watch::Always) else {
            return;
        };
        let waits = matches!(kind, CallKind::Sync | CallKind::BlockingCopy);
        let stream = self
            .step()
            .filter(|it| kind == CallKind::Sync && matches!(it.1, Step::StreamDone));
        let lacks_stack = waits && !call.in_window && self.cuda.switches.keeps_ring;
        let stack = (call.stack)
            .or_else(|| lacks_stack.then(|| self.rationed_stack(call.start_ns, None))?);
        let api = self.api.name_id(self.guest, self.cuda.recorder.outbox);
        (self.thread.shown).enter((api, waits), call.start_ns, stream.map(|it| it.0), stack);
    }

    #[cold]
    pub fn failed(&self, status: DriverStatus, stack: Option<StackId>) {
        let (guest, cuda, recorder) = (self.guest, self.cuda, self.cuda.recorder);
        if Sticky::of(status.0).is_none() || !recorder.status.is_first_failure() {
            return;
        }
        let stack = stack.or_else(|| recorder.host.stack_of_call(guest));
        guest.aside(|aside| {
            let thread = ThreadSnapshot {
                id: self.thread.id,
                calls_cuda: true,
                stack,
                call: Some(CallInProgress {
                    api: self.api.name_id(guest, recorder.outbox),
                    since_ns: clock::now_ns(),
                    waits: false,
                    stream: None,
                }),
                ..ThreadSnapshot::default()
            };
            Status::save_failure(aside, &recorder.inbox, status.0, cuda.evidence(), thread);
            if recorder.window.is_open() {
                // The dead kernel holds back the records that would clear those before it, and the
                // program may abort next. Kernels still running in other contexts lose their times.
                (recorder.poller).ask(aside, Request::FlushActivity, ENDING_LIMIT / 2);
            }
        });
    }
}
