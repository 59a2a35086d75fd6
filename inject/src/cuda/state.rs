//! What is kept of a process whose CUDA use is traced.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_queue::SegQueue;
use cupti_sys::raw::{BufferCompleted, BufferRequested};
use cupti_sys::{ActivityKind, Context, Cupti, Driver};
use gpuprof_forcing::driver::Forcing;
use gpuprof_process::Aside;
use gpuprof_record::options::Capture;
use gpuprof_record::snapshot::Evidence;
use gpuprof_record::{Device, Notice, Record};
use gpuprof_sampler::{Samplers, Setup};

use super::buffers::Buffers;
use super::handles::Handles;
use super::subscription::Subscription;
use super::switches::Switches;
use super::{checksum, thread};
use crate::recorder::Recorder;
use crate::window::State;

pub struct Cuda {
    pub samplers: &'static Samplers,
    pub buffers: Buffers,
    pub subscription: &'static Subscription,
    pub(super) cupti: Cupti,
    pub(super) recorder: &'static Recorder,
    pub(super) switches: &'static Switches,
    pub(super) handles: Handles,
    pub(super) jit: Forcing<'static>,
    pub(super) threads_seen: AtomicUsize,
    /// As CUPTI describes them. They wait for the poller, since a callback may not ask the driver.
    pub(super) devices: SegQueue<Device>,
    /// Why migrations are not traced, which matters only to a program with unified memory.
    pub(super) untraced_migrations: OnceLock<Notice>,
    driver: Option<Driver>,
}

impl Cuda {
    /// # Safety
    /// The two functions pass buffers to and from [`Cuda::buffers`].
    pub unsafe fn new(
        aside: Aside,
        recorder: &'static Recorder,
        subscription: &'static Subscription,
        (lend, take_back): (BufferRequested, BufferCompleted),
    ) -> Result<Self, Notice> {
        let (cupti, options, driver) = (subscription.cupti, recorder.options, Driver::loaded());
        for notice in subscription.caveats() {
            recorder.note(aside, notice);
        }
        // SAFETY: the caller vouches for the functions.
        unsafe { cupti.register_buffers(lend, take_back) }
            .map_err(|error| subscription.failure(error))?;
        checksum::register(cupti);
        if let Some(every) = options.stack_every.filter(|&every| every != 1) {
            recorder.note(aside, Notice::StacksThinned { every });
        }
        let keeps_ring = options.capture == Capture::Request;
        let switches = &*Box::leak(Box::new(Switches::new(subscription, keeps_ring)));
        let samplers = Samplers::new(Setup {
            cupti,
            driver,
            options,
            outbox: recorder.outbox,
            queues: &recorder.inbox.queues,
            start_ns: recorder.start_ns,
            host: switches,
        });
        Ok(Self {
            samplers: switches
                .samplers
                .get_or_init(|| Box::leak(Box::new(samplers))),
            buffers: Buffers::default(),
            cupti,
            recorder,
            switches,
            handles: Handles::default(),
            jit: Forcing::new(options.jit_info, driver, recorder.outbox),
            threads_seen: AtomicUsize::new(0),
            devices: SegQueue::new(),
            untraced_migrations: OnceLock::new(),
            driver,
            subscription,
        })
    }

    /// Once the callbacks can find this.
    pub fn start(&self, aside: Aside) {
        self.cupti.enable_activity(ActivityKind::DEVICE).ok();
        self.samplers.start(aside);
        self.recorder.inbox.memory.begin(aside);
        self.switches.review(aside);
    }

    pub fn update_window(&self, aside: Aside) {
        self.recorder.update_window(aside, |window| {
            self.samplers.window_changed(window);
            match window {
                State::Open => self.recorder.inbox.memory.window_opens(aside),
                State::Over => self.recorder.inbox.memory.end(aside),
                _ => {}
            }
            if let Err(error) = self.switches.follow(aside, window) {
                self.recorder.note(aside, self.subscription.failure(error));
                self.recorder.inbox.open_file();
            }
        });
    }

    pub fn evidence(&self) -> Evidence {
        match self.recorder.window.is_open() {
            true => Evidence::Records,
            false if self.switches.keeps_ring && self.sees_calls() => Evidence::Waits,
            false => Evidence::Nothing,
        }
    }

    pub fn sees_calls(&self) -> bool {
        !self.switches.is_over()
    }

    /// The poller's round.
    pub fn poll(&self, aside: Aside) {
        self.flush_activity(false).ok();
        self.buffers.adapt();
        self.switches.review(aside);
    }

    /// For the poller. A plain flush is safe at any time; a forced one takes running work too, which
    /// then has no times.
    pub fn flush_activity(&self, forced: bool) -> cupti_sys::Result<()> {
        let flushed = match forced {
            true => self.cupti.force_flush_activity(),
            false => self.cupti.flush_activity(),
        };
        while let Some(mut device) = self.devices.pop() {
            let uuid = |driver: Driver| driver.device_uuid(driver.device(device.id.0).ok()?).ok();
            device.uuid = self.driver.and_then(uuid).unwrap_or(device.uuid);
            self.recorder.outbox.send(Record::Device(device));
        }
        flushed
    }

    pub fn count_dropped(&self, context: Context, stream: u32) {
        let dropped = self.cupti.dropped_records(context, stream).unwrap_or(0);
        (self.recorder.outbox.losses.dropped_by_cupti).fetch_add(dropped, Relaxed);
    }

    /// With `for_good`, the thread's later calls are those of the program's static destructors.
    pub fn this_thread_ends_the_process(&self, for_good: bool) {
        thread::set_exiting(for_good);
        if let Some(thread) = thread::existing() {
            thread.caller.is_ending_process();
        }
    }
}
