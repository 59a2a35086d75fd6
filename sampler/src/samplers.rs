//! The way in: what the program does, as CUPTI's callbacks see it.

use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, SeqCst},
};
use std::time::Duration;

use cupti_sys::Context;
use gpuprof_process::threads::Descriptors;
use gpuprof_process::{Aside, Guest, Lock, clock};
use gpuprof_record::Notice;
use gpuprof_sampler_rules::{ContextId, Ending, Event, Needs, Patience, Plan, Upcoming, Window};

use crate::presence::{Call, Caller, HOLD_LIMIT};
use crate::rounds::Rounds;
use crate::setup::Setup;
use crate::shared::Shared;
use crate::turn::{self, State, Turn};

pub struct Samplers {
    shared: Shared,
    /// Whoever holds it has the turn. `None` if nothing is sampled.
    state: Option<Lock<State>>,
    rounds: Rounds,
    /// A turn has outlasted its limit, stuck in CUPTI. Nobody waits for one until it is over.
    is_stuck: AtomicBool,
    wants_cubins: bool,
    /// Under `--exact`, until a graph is launched.
    would_miss_graph: AtomicBool,
    unloads: AtomicU64,
    drained_unloads: AtomicU64,
}

impl Samplers {
    pub fn new(setup: Setup) -> Self {
        let plan = setup.plan().map_err(|why| setup.outbox.note(why)).ok();
        if plan == Some(Plan::Counters) {
            setup.outbox.note(Notice::CountersInstead);
        }
        let state = plan.map(State::new);
        let needs =
            (state.as_ref()).map_or(Needs::Nothing, |state| state.rules.needs(Window::Closed));
        let wants_cubins = plan.is_some_and(|plan| plan != Plan::Counters);
        Self {
            shared: Shared::new(setup, needs),
            state: state.map(Lock::new),
            rounds: Rounds::default(),
            is_stuck: AtomicBool::new(false),
            wants_cubins,
            would_miss_graph: AtomicBool::new(wants_cubins && setup.options.exact),
            unloads: AtomicU64::new(0),
            drained_unloads: AtomicU64::new(0),
        }
    }

    /// Starts the samplers' thread. Until [`Self::window_changed`] says so, the window is closed.
    pub fn start(&'static self, _: Aside) {
        let Some(state) = &self.state else { return };
        let run = |aside| self.rounds.run(aside, &self.shared, state);
        if let Err(error) = (self.rounds.worker).start("sampler", Descriptors::Shared, run) {
            let error = format!("its thread could not be started: {error}");
            (self.shared.setup.outbox).note(Notice::SamplingFailed { error });
        }
    }

    pub fn needs(&self) -> Needs {
        self.shared.needs()
    }

    /// Whether any cubin may be sampled.
    pub fn wants_cubins(&self) -> bool {
        self.wants_cubins
    }

    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.shared.captures.load(SeqCst) != 0
    }

    pub fn window_changed(&self, window: Window) {
        self.shared.set_window(window);
    }

    fn take_turn<T>(
        &self,
        aside: Aside,
        caller: Option<&Caller>,
        body: impl FnOnce(&mut State, Turn) -> T,
    ) -> Option<T> {
        let limit = match self.is_stuck.load(Relaxed) || self.rounds.is_exiting() {
            true => Duration::ZERO,
            false => HOLD_LIMIT,
        };
        let state = self.state.as_ref()?.lock(aside, limit);
        self.is_stuck.store(state.is_none(), Relaxed);
        let mut state = state.filter(|_| !self.rounds.is_exiting())?;
        let turn = Turn {
            aside,
            shared: &self.shared,
            caller,
            deadline_ns: u64::MAX,
        };
        Some(body(&mut state, turn))
    }

    fn tell(&self, aside: Aside, caller: Option<&Caller>, event: Event) {
        self.take_turn(aside, caller, |state, turn| state.tell(turn, event));
    }

    /// At a thread's first call.
    pub fn join(&self, aside: Aside) -> Caller {
        let (caller, is_first) = self.shared.presence.join(aside);
        if !is_first && self.needs() == Needs::Everything {
            self.tell(aside, Some(&caller), Event::ThreadWaits);
            // The first thread either changes the period at its next launch, or falls quiet.
            let is_ready = || {
                !self.shared.has_fine_period.load(SeqCst)
                    || self.shared.presence.others_are_quiet(aside, Some(&caller))
            };
            if aside.wait_until(turn::limits(Patience::Last).0, is_ready) {
                self.tell(aside, Some(&caller), Event::ThreadEnters);
            }
        }
        caller
    }

    /// At the entry of every watched call. It waits while a sampler is being stopped.
    #[inline]
    pub fn enter(&self, guest: Guest, caller: &Caller, call: Call, now_ns: u64) {
        self.shared.presence.enter(guest, caller, call, now_ns);
        // Another thread's unload may be announced and not yet done, so this read settles nothing.
        if call == Call::Load {
            self.read_before_reload(guest);
        }
    }

    #[inline]
    pub fn leave(&self, guest: Guest, caller: &Caller, now_ns: u64) {
        if let Some(context) = caller.destroying.take() {
            let gone = Event::ContextGone(ContextId(context.0));
            guest.aside(|aside| self.tell(aside, Some(caller), gone));
        }
        caller.leave(now_ns);
    }

    /// At the entry of a launch, in the window or not. If the thread was held up, returns since when.
    #[inline]
    pub fn launching(
        &self,
        guest: Guest,
        caller: &Caller,
        context: Context,
        launch: Upcoming,
    ) -> Option<u64> {
        self.state.as_ref()?;
        if matches!(launch, Upcoming::Graph { .. }) && self.would_miss_graph.load(Relaxed) {
            guest.aside(|aside| self.note_graph(aside));
        }
        let (generation, settled) = (
            self.shared.generation.load(Acquire),
            caller.settled.borrow(),
        );
        if settled.0 == generation && settled.1.contains(&context) || context == Context::default()
        {
            return None;
        }
        drop(settled);
        Some(guest.aside(|aside| self.settle(aside, caller, context, launch)))
    }

    #[cold]
    fn note_graph(&self, _: Aside) {
        if self.shared.scene().window == Window::Open {
            self.would_miss_graph.store(false, Relaxed);
            self.shared.setup.outbox.note(Notice::ExactSkipsGraphs);
        }
    }

    #[cold]
    fn settle(&self, aside: Aside, caller: &Caller, context: Context, launch: Upcoming) -> u64 {
        let (began_ns, generation) = (clock::now_ns(), self.shared.generation.load(SeqCst));
        let is_watched = self.take_turn(aside, Some(caller), |state, turn| {
            if let Some(place) = state.place(&self.shared, context) {
                state.tell(turn, Event::Launch(place, launch));
            }
            state.rules.watches_launches(self.shared.scene())
        });
        if is_watched == Some(false) || self.rounds.is_exiting() {
            let settled = &mut *caller.settled.borrow_mut();
            if std::mem::replace(&mut settled.0, generation) != generation {
                settled.1.clear();
            }
            settled.1.push(context);
        }
        if self.shared.has_fine_period.load(SeqCst) {
            self.rounds.worker.wake();
        }
        began_ns
    }

    /// At the entry of a call that begins a stream capture. If that fails, the capture has ended.
    /// If the thread was held up, returns since when.
    pub fn capture_beginning(&self, aside: Aside, caller: &Caller) -> Option<u64> {
        let held_since_ns = self.shared.has_fine_period.load(SeqCst).then(clock::now_ns);
        let count = || self.shared.captures.fetch_add(1, SeqCst);
        // Counted within the turn, so that nothing is claimed or stopped in between.
        let told = self.take_turn(aside, Some(caller), |state, turn| {
            state.tell(turn, Event::Capture);
            count()
        });
        told.unwrap_or_else(count);
        held_since_ns
    }

    pub fn capture_ended(&self) {
        let captures = &self.shared.captures;
        (captures.fetch_update(SeqCst, SeqCst, |open| open.checked_sub(1))).ok();
        self.shared.unsettle();
    }

    pub fn module_unloaded(&self) {
        self.unloads.fetch_add(1, SeqCst);
    }

    /// In the callback that announces a module. New code may get the addresses of old code, whose
    /// samples must so be read first.
    pub fn module_loading(&self, guest: Guest) {
        let unloads = self.read_before_reload(guest);
        self.drained_unloads.fetch_max(unloads, SeqCst);
    }

    /// Returns how many unloads came before.
    fn read_before_reload(&self, guest: Guest) -> u64 {
        let unloads = self.unloads.load(SeqCst);
        if self.drained_unloads.load(SeqCst) < unloads {
            guest.aside(|aside| self.tell(aside, None, Event::Reload));
        }
        unloads
    }

    /// In the callback that announces a context's destruction. A short run's samples come only now.
    pub fn context_ending(&self, aside: Aside, caller: Option<&Caller>, context: Context) {
        self.tell(aside, caller, Event::ContextEnding(ContextId(context.0)));
        match caller.filter(|caller| caller.is_using_gpu()) {
            Some(caller) => caller.destroying.set(Some(context)),
            // The end of the call will not be seen.
            None => self.tell(aside, caller, Event::ContextGone(ContextId(context.0))),
        }
    }

    /// Has our thread stop all samplers, where that is safe. It takes no lock and no memory, and
    /// returns within `limit`. After [`Ending::Final`] no call into CUPTI is begun.
    pub fn end(&self, aside: Aside, ending: Ending, limit: Duration) {
        self.rounds.end(aside, ending, limit);
    }
}
