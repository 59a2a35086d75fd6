//! The samplers' own thread: it reads them, and stops them as the process ends.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use gpuprof_process::worker::{self, Worker};
use gpuprof_process::{Aside, Lock, clock};
use gpuprof_record::Notice;
use gpuprof_sampler_rules::{Ending, Event};

use crate::running::FINE_INTERVAL;
use crate::shared::Shared;
use crate::turn::{State, Turn};

const INTERVAL: Duration = Duration::from_millis(50);
/// A drain can race with the loading of a module, so it gives way, but not for ever.
const MAX_SKIPPED_ROUNDS: u32 = 5;

#[derive(Clone, Copy)]
pub struct End(Ending);

impl worker::Request for End {
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub struct Rounds {
    pub worker: Worker<End>,
    /// When whoever asked for an ending stops waiting.
    deadline_ns: AtomicU64,
    exiting: AtomicBool,
}

impl Rounds {
    pub fn run(&self, aside: Aside, shared: &Shared, state: &Lock<State>) {
        shared.setup.host.adopt_thread();
        let turn = |deadline_ns| Turn {
            aside,
            shared,
            caller: None,
            deadline_ns,
        };
        let mut skipped = 0;
        loop {
            for ending in [Ending::MayGoOn, Ending::Final] {
                self.worker.serve(End(ending), || {
                    let deadline_ns = self.deadline_ns.load(SeqCst);
                    let left = Duration::from_nanos(deadline_ns.saturating_sub(clock::now_ns()));
                    match state.lock(aside, left / 2).filter(|_| !left.is_zero()) {
                        Some(mut state) => state.tell(turn(deadline_ns), Event::Ending(ending)),
                        None => shared.setup.outbox.note(Notice::SamplerOutOfTime),
                    }
                });
            }
            skipped += 1;
            if !self.is_exiting()
                && (skipped > MAX_SKIPPED_ROUNDS || !shared.presence.any_loading(aside))
                && let Some(mut state) = state.try_lock()
            {
                skipped = 0;
                state.tell(turn(u64::MAX), Event::Round);
            }
            std::thread::park_timeout(match shared.has_fine_period.load(SeqCst) {
                true => FINE_INTERVAL,
                false => INTERVAL,
            });
        }
    }

    pub fn is_exiting(&self) -> bool {
        self.exiting.load(SeqCst)
    }

    pub fn end(&self, aside: Aside, ending: Ending, limit: Duration) {
        if !self.exiting.fetch_or(ending == Ending::Final, SeqCst) {
            let deadline_ns = clock::now_ns() + limit.as_nanos() as u64;
            self.deadline_ns.store(deadline_ns, SeqCst);
            self.worker.ask(aside, End(ending), limit);
        }
    }
}
