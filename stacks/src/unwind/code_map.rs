//! What is known about each code address that has been on a stack, until a library is unloaded.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use gpuprof_process::{Aside, Lock, clock};
use gpuprof_record::Frame;
use gpuprof_record::outbox::Outbox;
use rustc_hash::FxHashMap;

use super::images::Images;
use super::layout::Layout;
use super::maps_file::MapsFile;
use super::role::Role;
use super::rule::Rule;
use crate::target::Target;

/// For the layout, whose holder may be stuck on a network file system.
pub(super) const LAYOUT_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct Code {
    pub frame: Frame,
    pub role: Role,
    /// `None` for the outermost frame of a thread.
    pub rule: Option<Rule>,
    /// Its image has been at this address since this time at the latest.
    pub seen_ns: u64,
}

impl Code {
    pub const UNKNOWN: Self = Self {
        frame: Frame::Unknown,
        role: Role::Program,
        rule: Some(Rule::FRAME_POINTER),
        seen_ns: 0,
    };
}

pub struct CodeMap {
    pub(super) outbox: &'static Outbox,
    pub(super) file: MapsFile,
    pub(super) epoch: AtomicU64,
    /// How many threads are unloading a library.
    pub(super) unloading: AtomicU32,
    last_unload_ns: AtomicU64,
    /// With the epoch that it holds for.
    pub(super) known: Mutex<(u64, FxHashMap<u64, Code>)>,
    pub(super) layout: Lock<Layout>,
}

impl CodeMap {
    pub fn new(target: Target, file: MapsFile, outbox: &'static Outbox, first_id: u32) -> Self {
        let images = Images::new(outbox, first_id, target.is_own());
        Self {
            outbox,
            file,
            epoch: AtomicU64::new(0),
            unloading: AtomicU32::new(0),
            last_unload_ns: AtomicU64::new(0),
            known: Mutex::default(),
            layout: Lock::new(Layout::new(target, images)),
        }
    }

    pub fn maps_file(&self) -> &MapsFile {
        &self.file
    }

    /// What is known about an address holds until this changes.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }

    /// No earlier than the latest unload that the epoch stands for.
    pub fn last_unload_ns(&self) -> u64 {
        self.last_unload_ns.load(SeqCst)
    }

    pub(super) fn note_unload(&self) {
        self.last_unload_ns.store(clock::now_ns(), SeqCst);
        self.epoch.fetch_add(1, SeqCst);
    }

    #[inline]
    pub fn while_unloading<T>(&self, unload: impl FnOnce() -> T) -> T {
        self.unloading.fetch_add(1, SeqCst);
        self.note_unload();
        let result = unload();
        self.note_unload();
        self.unloading.fetch_sub(1, SeqCst);
        result
    }

    /// Code was mapped here. An image that is in its way was unloaded where `dlclose` could not tell:
    /// the C library closes its own modules, `RTLD_DEEPBIND` goes past us, and so does all outside.
    pub fn mapped(&self, aside: Aside, place: Range<u64>) {
        let overlaps = |layout: MutexGuard<Layout>| {
            (layout.maps.images())
                .any(|it| it.place.start < place.end && place.start < it.place.end)
        };
        if self.layout.lock(aside, LAYOUT_WAIT).is_none_or(overlaps) {
            self.note_unload();
        }
    }
}
