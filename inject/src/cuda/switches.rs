//! Which of CUPTI's callbacks and activity records are on. Each costs the program time, so each is
//! on only while the window or a sampler needs it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use cupti_sys::{ActivityKind, Domain};
use gpuprof_process::{Aside, Lock, guest};
use gpuprof_sampler::{Needs, Samplers};

use super::api::{Apis, Watch};
use super::subscription::Subscription;
use super::thread;
use crate::window::State;

/// A review that is given up is made in the poller's next round.
const REVIEW_LIMIT: Duration = Duration::from_secs(1);
const GROUPS: [Watch; 3] = [Watch::Always, Watch::Launches, Watch::WhilePeriodMayChange];
const WORK: [ActivityKind; 4] = [
    ActivityKind::CONCURRENT_KERNEL,
    ActivityKind::MEMCPY,
    ActivityKind::MEMCPY2,
    ActivityKind::MEMSET,
];

pub struct Switches {
    pub apis: Apis,
    pub samplers: OnceLock<&'static Samplers>,
    subscription: &'static Subscription,
    /// Calls that tell the order of GPU work are seen in passing while nothing follows them.
    pub keeps_ring: bool,
    /// By [`Watch`]: a window or a sampler needs these calls.
    followed: [AtomicBool; 3],
    tracing: AtomicBool,
    /// The window has closed for good.
    is_over: AtomicBool,
    /// Calls whose parameters may have been changed, so that their exits must be seen.
    forced_calls: AtomicU32,
    /// For each of [`GROUPS`]: all its calls, and those that the ring needs.
    on: Lock<[(bool, bool); 3]>,
}

impl Switches {
    pub fn new(subscription: &'static Subscription, keeps_ring: bool) -> Self {
        Self {
            apis: Apis::list(subscription.cupti),
            samplers: OnceLock::new(),
            subscription,
            keeps_ring,
            followed: Default::default(),
            tracing: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
            forced_calls: AtomicU32::new(0),
            on: Lock::default(),
        }
    }

    pub fn follow(&self, aside: Aside, window: State) -> cupti_sys::Result<()> {
        let cupti = self.subscription.cupti;
        self.tracing.store(window == State::Open, SeqCst);
        self.is_over.store(window == State::Over, SeqCst);
        self.review(aside);
        let idle = [ActivityKind::DEVICE, ActivityKind::UNIFIED_MEMORY_COUNTER];
        let off: &[_] = match window {
            State::Open => {
                return WORK
                    .into_iter()
                    .try_for_each(|kind| cupti.enable_activity(kind));
            }
            State::Closed | State::Resting => &[],
            State::Over => &idle,
        };
        for &kind in WORK.iter().chain(off) {
            cupti.disable_activity(kind).ok();
        }
        Ok(())
    }

    #[inline]
    pub fn follows(&self, group: Watch) -> bool {
        self.followed[group as usize].load(SeqCst)
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(SeqCst)
    }

    /// Returns whether the call may be forced. If so, [`end_forcing`](Self::end_forcing) follows.
    pub fn begin_forcing(&self) -> bool {
        // Counted first, so that either a review sees the call, or the call sees the window's end.
        self.forced_calls.fetch_add(1, SeqCst);
        let is_over = self.is_over();
        if is_over {
            self.end_forcing();
        }
        !is_over
    }

    pub fn end_forcing(&self) {
        self.forced_calls.fetch_sub(1, SeqCst);
    }

    pub fn review(&self, aside: Aside) {
        let (Some(samplers), Some(mut on)) =
            (self.samplers.get(), self.on.lock(aside, REVIEW_LIMIT))
        else {
            return;
        };
        let (needs, is_over) = (samplers.needs(), self.is_over());
        let wanted = [
            !is_over || needs != Needs::Nothing || self.forced_calls.load(SeqCst) > 0,
            // A graph that is captured outside the window may be launched inside it.
            self.tracing.load(SeqCst)
                || !is_over && samplers.is_capturing()
                || matches!(needs, Needs::Launches | Needs::Everything),
            needs == Needs::Everything,
        ];
        for ((group, wanted), on) in GROUPS.into_iter().zip(wanted).zip(on.iter_mut()) {
            let for_ring = wanted || self.keeps_ring && !is_over;
            if std::mem::replace(on, (wanted, for_ring)) == (wanted, for_ring) {
                continue;
            }
            self.followed[group as usize].store(wanted, SeqCst);
            for id in self.apis.ids(group) {
                let has_effect = self.apis.get(id).is_some_and(|api| api.effect.is_some());
                let on = wanted || for_ring && has_effect;
                self.subscription.watch(Domain::DRIVER_API, id, on).ok();
            }
            if group == Watch::Always {
                self.subscription.watch_resources(wanted).ok();
            }
        }
    }
}

impl gpuprof_sampler::Host for Switches {
    fn adopt_thread(&self) {
        thread::ignore_this_thread();
    }

    fn needs_changed(&self) {
        guest::enter_aside(|aside| self.review(aside));
    }
}
