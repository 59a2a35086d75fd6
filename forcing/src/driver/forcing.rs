//! The entry and the exit of a call that compiles.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cupti_sys::Driver;
use cupti_sys::raw::{CallbackData, DriverStatus, Handle};
use gpuprof_process::Aside;
use gpuprof_record::options::JitInfo;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::{CubinCrc, Notice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::call::Call;
use super::options::{Asked, Options};
use super::retry::{self, Attempt};
use super::substitute::{self, Substitute};

pub struct Forcing<'a> {
    wanted: JitInfo,
    driver: Option<Driver>,
    outbox: &'a Outbox,
    /// Never held across a call of the driver's.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A link writes outputs to its options until it is destroyed, and a library may compile
    /// lazily, so their lists outlive the call.
    kept: FxHashMap<Handle, Options>,
    debug_builds: FxHashSet<CubinCrc>,
}

/// What has been done to a call in progress.
pub struct Pending(Box<Change>);

enum Change {
    Options(Options),
    Image {
        own: *const c_void,
        _copy: Substitute,
    },
    /// Taken out at the entry, since another thread may get the same handle before the exit.
    Destroying {
        handle: Handle,
        kept: Options,
    },
}

impl Pending {
    pub fn forces_debug_info(&self) -> bool {
        matches!(&*self.0, Change::Options(it) if it.asked.given.debug && !it.asked.own.debug)
    }
}

impl<'a> Forcing<'a> {
    pub fn new(wanted: JitInfo, driver: Option<Driver>, outbox: &'a Outbox) -> Self {
        Self {
            wanted,
            driver,
            outbox,
            state: Mutex::default(),
        }
    }

    fn state(&self, _: Aside) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a cubin with debug info that is loaded during a call which
    /// [forces it](Pending::forces_debug_info).
    pub fn add_debug_build(&self, aside: Aside, crc: CubinCrc) {
        self.state(aside).debug_builds.insert(crc);
    }

    pub fn forced_debug_on(&self, aside: Aside, crc: CubinCrc) -> bool {
        self.state(aside).debug_builds.contains(&crc)
    }

    /// Does nothing to a call that compiles nothing.
    ///
    /// # Safety
    /// `data` is that of the entry of a driver call, and the result goes to [`Self::exit`].
    pub unsafe fn enter(&self, aside: Aside, data: &CallbackData) -> Option<Pending> {
        // SAFETY: the caller vouches for the block, and the program for its arguments.
        let change = unsafe {
            match Call::of(data).filter(|_| self.wanted != JitInfo::Off)? {
                Call::Load(source, params) => {
                    let copy = substitute::of(source, params.image)?;
                    let own = std::mem::replace(&mut params.image, copy.argument);
                    Change::Image { own, _copy: copy }
                }
                Call::Destroy(handle) => {
                    let kept = self.state(aside).kept.remove(&handle)?;
                    Change::Destroying { handle, kept }
                }
                mut call => {
                    let link = self.link_of(aside, &call);
                    Change::Options(Options::force(&mut call, self.wanted, link, self.outbox)?)
                }
            }
        };
        Some(Pending(Box::new(change)))
    }

    /// What the program has asked of the link that a call works on, and what the link was given.
    fn link_of(&self, aside: Aside, call: &Call) -> Asked {
        let of_link = |link| self.state(aside).kept.get(&link).map(|link| link.asked);
        call.link().and_then(of_link).unwrap_or_default()
    }

    /// # Safety
    /// `data` is that of the exit of a driver call, and `pending` is what its entry gave.
    pub unsafe fn exit(
        &self,
        aside: Aside,
        data: &CallbackData,
        pending: Option<Pending>,
    ) -> Option<()> {
        // SAFETY: the caller vouches for the block. The program vouches for its arguments, and keeps
        // its options valid as long as the driver writes to them.
        unsafe {
            let (mut call, mut no_result) = (Call::of(data)?, DriverStatus::SUCCESS);
            let result =
                (data.return_value.cast::<DriverStatus>().as_mut()).unwrap_or(&mut no_result);
            match (pending.map(|pending| *pending.0), &mut call) {
                (Some(Change::Image { own, .. }), Call::Load(_, params)) => {
                    params.image = own;
                    if retry::may_be_ours(*result) {
                        let own = Attempt {
                            options: None,
                            notice: Notice::JitRefused,
                        };
                        retry::run(self.driver, &mut call, vec![own], result, self.outbox);
                    }
                }
                (Some(Change::Options(options)), _) => {
                    self.restore_options(aside, &mut call, options, result)
                }
                (Some(Change::Destroying { handle, kept }), _)
                    if *result != DriverStatus::SUCCESS =>
                {
                    self.state(aside).kept.insert(handle, kept);
                }
                _ => {}
            }
            self.state(aside)
                .kept
                .get_mut(&call.link()?)?
                .list
                .copy_outputs_back();
        }
        Some(())
    }

    unsafe fn restore_options(
        &self,
        aside: Aside,
        call: &mut Call,
        mut options: Options,
        result: &mut DriverStatus,
    ) {
        call.swap_options(Some(options.list.caller));
        // SAFETY: as in `exit`.
        unsafe {
            if options.asked.given != options.asked.own && retry::may_be_ours(*result) {
                if let Some(link) = call.link() {
                    (self.state(aside).kept.get(&link)).inspect(|link| link.list.clear_error_log());
                }
                let attempts = options.attempts();
                if let Some(list) = retry::run(self.driver, call, attempts, result, self.outbox) {
                    (options.list, options.asked.given) = (list, options.asked.own);
                }
            }
            options.list.copy_outputs_back();
            if *result == DriverStatus::SUCCESS
                && let Some(made) = call.made()
            {
                self.state(aside).kept.insert(made, options);
            }
        }
    }
}
