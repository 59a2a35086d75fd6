//! What any thread may read or change without a turn.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};

use crossbeam_utils::atomic::AtomicCell;
use gpuprof_process::clock;
use gpuprof_sampler_rules::{Needs, Scene, Window};

use crate::presence::Presence;
use crate::setup::Setup;

pub struct Shared {
    pub setup: Setup,
    pub presence: Presence,
    /// Stream captures in progress.
    pub captures: AtomicU32,
    /// Rises to void each thread's settled contexts.
    pub generation: AtomicU64,
    pub has_fine_period: AtomicBool,
    window: AtomicCell<Window>,
    /// When the window last closed; 0 while it is open.
    closed_ns: AtomicU64,
    needs: AtomicCell<Needs>,
}

impl Shared {
    pub fn new(setup: Setup, needs: Needs) -> Self {
        let presence = Presence::new();
        presence.watch_minor_calls(needs == Needs::Everything);
        Self {
            setup,
            presence,
            captures: AtomicU32::new(0),
            generation: AtomicU64::new(1),
            has_fine_period: AtomicBool::new(false),
            window: AtomicCell::new(Window::Closed),
            closed_ns: AtomicU64::new(0),
            needs: AtomicCell::new(needs),
        }
    }

    pub fn scene(&self) -> Scene {
        Scene {
            window: self.window.load(),
            capturing: self.captures.load(SeqCst) != 0,
        }
    }

    pub fn unsettle(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    pub fn set_window(&self, window: Window) {
        let before = self.window.swap(window);
        if before == window {
            return;
        }
        if before == Window::Open || window == Window::Open {
            let closed_ns = (window != Window::Open).then(clock::now_ns);
            self.closed_ns.store(closed_ns.unwrap_or(0), SeqCst);
        }
        self.unsettle();
    }

    /// `None` while the window is open.
    pub fn closed_ns(&self) -> Option<u64> {
        Some(self.closed_ns.load(SeqCst)).filter(|&time_ns| time_ns != 0)
    }

    pub fn needs(&self) -> Needs {
        self.needs.load()
    }

    /// Only in a turn.
    pub fn set_needs(&self, needs: Needs) {
        if self.needs.swap(needs) != needs {
            self.setup.host.needs_changed();
            self.presence.watch_minor_calls(needs == Needs::Everything);
        }
    }
}
