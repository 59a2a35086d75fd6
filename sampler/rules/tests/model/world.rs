//! A small machine: two program threads, ours, and three contexts on two GPUs.

use gpuprof_sampler_rules::{Action, ContextId, Event, GpuId, Plan, Rules, Scene, Window};

pub const CONTEXTS: usize = 3;

/// Contexts 0 and 1 share a GPU.
pub fn gpu_of(context: usize) -> GpuId {
    GpuId(context as u32 / 2)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kernel {
    Small,
    Large,
    /// Small, and it never ends.
    Endless,
}

/// A call of the program's, with its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Launch(usize, Kernel),
    Synchronize(usize),
    Destroy(usize),
    BeginCapture,
    EndCapture,
    Unload,
    Load,
    Exit,
    FailedExec,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    #[default]
    Outside,
    /// The second thread, before its first call, and then with `ThreadWaits` told.
    Joining(Call),
    Joined(Call),
    /// Marked, in the entry callback, and kept there by any hold.
    Entering(Call),
    /// Past the hold, and about to tell the rules.
    Telling(Call),
    InDriver(Call),
    /// In the driver, past the callback that announces the destruction.
    Destroying(usize),
    Leaving(usize),
    /// Waits for our thread to do the ending.
    Ending(Call),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Thread {
    pub stage: Stage,
    /// How much of its script it has done or skipped.
    pub position: usize,
    pub is_capturing: bool,
    pub settled: [bool; CONTEXTS],
}

impl Thread {
    pub fn is_marked(&self) -> bool {
        matches!(
            self.stage,
            Stage::Entering(_) | Stage::Telling(_) | Stage::Leaving(_)
        ) || self.is_in_driver()
    }

    pub fn is_in_driver(&self) -> bool {
        matches!(self.stage, Stage::InDriver(_) | Stage::Destroying(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub is_doomed: bool,
    /// The longest of its kernels that have not ended.
    pub running: Option<Kernel>,
    /// The name that the rules gave the GPU when they enabled a sampler here.
    pub sampler: Option<GpuId>,
    pub has_overflowed: bool,
    /// Its sampler holds samples of code that has been unloaded.
    pub has_stale_samples: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    /// `None` for our own thread.
    pub thread: Option<usize>,
    pub event: Event,
    /// The next is last.
    pub actions: Vec<Action>,
    /// The context whose sampler CUPTI is disabling.
    pub disabling: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Harm {
    RuinedCapture,
    SecondSampler,
    StopBesideThread,
    StopBesideKernel,
    DeinitializedBesideSampler,
    MixedModules,
    CuptiAfterExit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub rules: Rules,
    pub turn: Option<Turn>,
    pub threads: [Thread; 2],
    pub contexts: [Context; CONTEXTS],
    pub window: Window,
    pub is_held: bool,
    /// Captures that the rules are told of, and that the driver has open.
    pub counted_captures: u8,
    pub open_captures: u8,
    pub has_unloaded: bool,
    pub has_exited: bool,
    /// One overflow in a run is enough.
    pub has_overflowed: bool,
    pub harm: Option<Harm>,
}

impl World {
    pub fn new(plan: Plan, window: Window) -> Self {
        Self {
            rules: Rules::new(plan),
            turn: None,
            threads: Default::default(),
            contexts: Default::default(),
            window,
            is_held: false,
            counted_captures: 0,
            open_captures: 0,
            has_unloaded: false,
            has_exited: false,
            has_overflowed: false,
            harm: None,
        }
    }

    pub fn scene(&self) -> Scene {
        Scene {
            window: self.window,
            capturing: self.counted_captures != 0,
        }
    }

    pub fn suffer(&mut self, harm: Harm, happens: bool) {
        self.harm = self.harm.or(happens.then_some(harm));
    }

    pub fn unsettle(&mut self) {
        for thread in &mut self.threads {
            thread.settled = Default::default();
        }
    }

    pub fn sampled_context(&self, gpu: GpuId) -> Option<usize> {
        (self.contexts.iter()).position(|context| context.sampler == Some(gpu))
    }

    pub fn context(&mut self, id: ContextId) -> &mut Context {
        &mut self.contexts[id.0]
    }

    /// The threads other than the one that has the turn.
    pub fn others(&self) -> impl Iterator<Item = &Thread> {
        let own = self.turn.as_ref().and_then(|turn| turn.thread);
        let threads = self.threads.iter().enumerate();
        threads.filter_map(move |(index, thread)| (Some(index) != own).then_some(thread))
    }
}
