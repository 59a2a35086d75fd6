//! Answers a walk's questions from the code map, and fills that in from the images.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, MutexGuard};

use framehop::FrameAddress;
use gpuprof_process::Aside;
use gpuprof_record::{Frame, Notice};

use super::code_map::{Code, CodeMap, LAYOUT_WAIT};
use super::eh_frame::{self, Entry};
use super::images::PythonHome;
use super::layout::Layout;
use super::maps::Maps;
use super::{exports, rule};
use crate::definitions::lock;
use crate::memory::Memory;

/// Past this the table starts afresh.
const MAX_ADDRESSES: usize = 50_000;

impl CodeMap {
    /// In place of [`Self::mapped`], where there is no perf to tell.
    pub fn look_for_unloads(&self, aside: Aside) {
        let lookup = self.for_sample(aside, 0);
        if let Some(mut layout) = lookup.layout().filter(|it| it.is_due_for_patrol()) {
            lookup.list(&mut layout);
        }
    }

    /// Lists the mappings, unless that is done.
    pub fn survey(&self, aside: Aside) {
        self.for_sample(aside, 0).layout();
    }

    pub fn for_sample(&self, aside: Aside, time_ns: u64) -> Lookup<'_> {
        Lookup {
            map: self,
            aside,
            sample_ns: Some(time_ns),
            is_lasting: Cell::new(true),
        }
    }

    pub fn for_launch(&self, aside: Aside) -> Lookup<'_> {
        // The library may be gone already, and another in its place.
        let is_unloading = self.unloading.load(SeqCst) > 0;
        if is_unloading {
            self.note_unload();
        }
        Lookup {
            sample_ns: None,
            is_lasting: Cell::new(!is_unloading),
            ..self.for_sample(aside, 0)
        }
    }
}

/// The code map, as it is used for one stack.
pub struct Lookup<'a> {
    map: &'a CodeMap,
    aside: Aside,
    sample_ns: Option<u64>,
    is_lasting: Cell<bool>,
}

impl Lookup<'_> {
    /// Whether the answers so far hold for as long as the epoch does.
    pub fn is_lasting(&self) -> bool {
        self.is_lasting.get()
    }

    pub fn at(&self, address: FrameAddress) -> Code {
        let (key, epoch) = (address.address_for_lookup(), self.map.epoch());
        if let (known_in, known) = &*lock(&self.map.known)
            && *known_in == epoch
            && let Some(&code) = known.get(&key)
        {
            return code;
        }
        // An address outside every image is not kept, since a library may be loaded there.
        let Some(code) = self.look_up(address) else {
            return Code::UNKNOWN;
        };
        let (known_in, known) = &mut *lock(&self.map.known);
        if std::mem::replace(known_in, epoch) != epoch || known.len() >= MAX_ADDRESSES {
            known.clear();
        }
        known.insert(key, code);
        code
    }

    fn look_up(&self, address: FrameAddress) -> Option<Code> {
        let (mut layout, key) = (self.layout()?, address.address_for_lookup());
        if layout.may_have_missed(key, self.sample_ns) {
            self.list(&mut layout)?;
            layout.note_if_stray(key);
        }
        let python_before = layout.images.python.is_some();
        let image = layout.image_at(&self.map.file, key)?;
        self.announce_python(&mut layout, python_before);
        let entry = Entry::read(&image.elf, key, &mut layout.contents(&self.map.file));
        drop(layout);
        Some(Code {
            frame: Frame::Native {
                image: image.id,
                address: key.wrapping_sub(image.elf.bias),
            },
            role: image.role,
            rule: rule::rule_at(entry, address),
            seen_ns: image.seen_ns,
        })
    }

    /// As of the present epoch.
    fn layout(&self) -> Option<MutexGuard<'_, Layout>> {
        let Some(mut layout) = self.map.layout.lock(self.aside, LAYOUT_WAIT) else {
            self.is_lasting.set(false);
            return None;
        };
        if layout.epoch != Some(self.map.epoch()) {
            self.list(&mut layout)?;
        }
        Some(layout)
    }

    fn list(&self, layout: &mut Layout) -> Option<()> {
        let (epoch, python_before) = (self.map.epoch(), layout.images.python.is_some());
        let is_news = layout.epoch == Some(epoch);
        if !is_news {
            layout.doubt_all();
        }
        let read = layout.read(&self.map.file).map_err(|error| {
            self.is_lasting.set(false);
            let error = format!("/proc/thread-self/maps: {error}");
            self.map.outbox.note(Notice::MappingsUnseen { error });
        });
        if read.ok()? && is_news {
            self.map.note_unload();
        }
        if layout.epoch.replace(epoch).is_some() {
            self.announce_python(layout, python_before);
        }
        Some(())
    }

    /// A thread that knows all its stacks would never ask whether there is an interpreter now.
    fn announce_python(&self, layout: &mut Layout, known_before: bool) {
        if !known_before && layout.images.python.is_some() {
            let before = self.map.epoch.fetch_add(1, SeqCst);
            layout.epoch = layout.epoch.map(|epoch| epoch + u64::from(epoch == before));
        }
    }

    pub(super) fn maps(&self) -> Option<Arc<Maps>> {
        Some(self.layout()?.maps.clone())
    }

    pub(super) fn function_start(&self, address: u64) -> Option<u64> {
        let (mut layout, file) = (self.layout()?, &self.map.file);
        let image = layout.image_at(file, address)?;
        Some(eh_frame::search(&image.elf, address, &mut layout.contents(file))?.0)
    }

    pub fn python_home(&self) -> Option<PythonHome> {
        self.layout()?.images.python.clone()
    }

    /// The executable comes first, since it may hold the copy of a variable that everyone uses.
    pub fn python_symbol(&self, home: &PythonHome, name: &str) -> Option<u64> {
        let (mut layout, file) = (self.layout()?, &self.map.file);
        let first = layout.maps.images().next()?.place.start;
        let executable = layout.image_at(file, first).map(|image| image.elf);
        let mut memory = layout.contents(file);
        (executable.iter().chain([&home.elf])).find_map(|elf| exports::find(elf, name, &mut memory))
    }

    pub fn constant_at(&self, address: u64) -> Option<u64> {
        self.layout()?.contents(&self.map.file).word(address)
    }
}
