//! The capture window: the time for which `--delay`, `--duration` and `--capture=api` all say yes.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gpuprof_record::Record;
use gpuprof_record::options::{Capture, Options};

use crate::session::Session;
use crate::{clock, load};

pub struct Window {
    open: AtomicBool,
    timed_ns: Range<u64>,
    /// Whether the program has asked for profiling, if it is asked. Held while the window changes.
    requested: Mutex<Option<bool>>,
}

impl Window {
    pub fn new(options: &Options) -> Self {
        let after = |time_ns: u64, wait: Duration| {
            time_ns.saturating_add(wait.as_nanos().try_into().unwrap_or(u64::MAX))
        };
        let opens_ns = after(load::start_ns(), options.delay.unwrap_or_default());
        Self {
            open: AtomicBool::new(!options.windowed()),
            timed_ns: opens_ns..after(opens_ns, options.duration.unwrap_or(Duration::MAX)),
            requested: Mutex::new((options.capture == Capture::Api).then_some(false)),
        }
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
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
}

/// Opens or closes the window if that is due. `request` is a call of `cuProfilerStart` or `Stop`.
pub fn update(session: &Session, request: Option<bool>) {
    let window = &session.window;
    let mut requested = window
        .requested
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    *requested = requested.map(|before| request.unwrap_or(before));
    let open = *requested != Some(false) && window.timed_ns.contains(&clock::now_ns());
    if open == window.is_open() {
        if let Some(cuda) = session
            .cuda
            .get()
            .filter(|_| clock::now_ns() >= window.timed_ns.end)
        {
            cuda.samplers.window_changed(gpuprof_sampler::Window::Over);
        }
        return;
    }
    // Tracing starts before the window opens and stops after it closes, so it covers every call in it.
    let trace = |on| session.cuda.get().map(|cuda| cuda.trace(on));
    if open {
        trace(true);
    }
    session.process.outbox.send(Record::Window {
        time_ns: clock::now_ns(),
        open,
    });
    window.open.store(open, Relaxed);
    session.process.host.set_recording(open);
    if !open {
        trace(false);
    }
}

/// Runs `start` with the window's state, which cannot change meanwhile.
pub fn while_steady(session: &Session, start: impl FnOnce(bool)) {
    let _held = session.window.requested.lock();
    start(session.window.is_open());
}
