//! The capture window: the time for which `--delay`, `--duration` and `--capture` all say yes.

use std::ops::Range;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Relaxed, SeqCst},
};
use std::time::Duration;

use gpuprof_process::{Aside, Lock, clock};
use gpuprof_record::options::{Capture, Options};
pub use gpuprof_sampler::Window as State;

const CHANGE_LIMIT: Duration = Duration::from_secs(2);
/// The clock or a request closes the window beside running calls, which get this long to be traced.
const LAST_CALLS: Duration = Duration::from_millis(10);

pub struct Window {
    open: AtomicBool,
    timed_ns: Range<u64>,
    /// Who decides, beside the clock.
    capture: Capture,
    requested: AtomicBool,
    /// Held while the window changes.
    state: Lock<State>,
}

impl Window {
    pub fn new(options: &Options, start_ns: u64) -> Self {
        Self {
            open: AtomicBool::new(false),
            timed_ns: gpuprof_record::window::Window::new(options, start_ns).timed_ns(),
            capture: options.capture,
            requested: AtomicBool::new(options.capture == Capture::All),
            state: Lock::new(State::Closed),
        }
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    /// It takes effect at the next update, if `by` is the one who decides.
    pub fn request(&self, by: Capture, open: bool) {
        if by == self.capture {
            self.requested.store(open, SeqCst);
        }
    }

    /// How long until the clock may open or close the window.
    pub fn next_change(&self) -> Duration {
        let now_ns = clock::now_ns();
        let next_ns = [self.timed_ns.start, self.timed_ns.end]
            .into_iter()
            .find(|&time_ns| time_ns > now_ns);
        next_ns.map_or(Duration::MAX, |time_ns| {
            Duration::from_nanos(time_ns - now_ns)
        })
    }

    /// Makes the change that is due, if any. `trace` is told before the window opens and after it
    /// closes, so that tracing covers every call in it. `mark` is told at the edge itself.
    pub fn update(&self, aside: Aside, trace: impl Fn(State), mark: impl FnOnce(bool)) {
        let Some(mut state) = self.state.lock(aside, CHANGE_LIMIT) else {
            return;
        };
        let now_ns = clock::now_ns();
        let is_wanted = self.requested.load(SeqCst);
        let due = match now_ns {
            _ if now_ns >= self.timed_ns.end => State::Over,
            _ if now_ns >= self.timed_ns.start && is_wanted => State::Open,
            _ if self.capture == Capture::Request => State::Resting,
            _ => State::Closed,
        };
        let was = std::mem::replace(&mut *state, due);
        if due == was {
            return;
        }
        let open = due == State::Open;
        if open {
            trace(due);
        }
        if open != self.is_open() {
            mark(open);
            self.open.store(open, Relaxed);
        }
        if due == State::Over || due == State::Resting && was == State::Open {
            aside.wait_until(LAST_CALLS, || false);
        }
        if !open {
            trace(due);
        }
    }
}
