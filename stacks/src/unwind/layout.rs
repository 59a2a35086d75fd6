//! What is mapped where, and when that is worth asking the kernel again: listing the mappings of a
//! large program takes milliseconds.

use std::sync::Arc;

use gpuprof_process::clock;
use rustc_hash::FxHashSet;

use super::images::{Images, Placed};
use super::maps::{Contents, Maps};
use super::maps_file::MapsFile;
use super::role::{Role, role_of};
use crate::memory::Checked;
use crate::target::Target;

/// Listings that find nothing new take at most this part of the sampler's time.
const VAIN_SHARE: u64 = 20;
/// Those that only look for unloads take at most this part.
const PATROL_SHARE: u64 = 100;
const MAX_STRAYS: usize = 10_000;

pub struct Layout {
    target: Target,
    pub maps: Arc<Maps>,
    pub images: Images,
    /// The code map's epoch when the list was read, or `None` before the first.
    pub epoch: Option<u64>,
    read_ns: u64,
    took_ns: u64,
    was_in_vain: bool,
    /// Addresses that were outside all code just after a listing, such as the rubbish that ends a
    /// coroutine's stack.
    strays: FxHashSet<u64>,
}

impl Layout {
    pub fn new(target: Target, images: Images) -> Self {
        Self {
            target,
            maps: Arc::default(),
            images,
            epoch: None,
            read_ns: 0,
            took_ns: 0,
            was_in_vain: false,
            strays: FxHashSet::default(),
        }
    }

    /// Lists the mappings again, and returns whether an image that was known has gone.
    pub fn read(&mut self, file: &MapsFile) -> std::io::Result<bool> {
        let began_ns = clock::now_ns();
        // The last list still serves for the samples that a program has left behind.
        let Some(text) = file.read()? else {
            return Ok(false);
        };
        let maps = Arc::new(Maps::parse(&text));
        self.maps = maps.clone();
        (self.read_ns, self.took_ns) = (began_ns, clock::now_ns() - began_ns);
        self.was_in_vain = false;
        let has_lost = self.images.keep_mapped(&maps);
        // Ahead of any stack that shows it, since a thread may borrow another's Python frames.
        for (index, code) in maps.images().enumerate() {
            let role = || role_of(&String::from_utf8_lossy(code.path()));
            if self.images.python.is_none() && (index == 0 || role() == Role::Interpreter) {
                self.image_at(file, code.place.start);
            }
        }
        Ok(has_lost)
    }

    /// Whether code may have been mapped at `address` since the listing. A sample has a time, and can
    /// do without; a launch has neither.
    pub fn may_have_missed(&self, address: u64, sample_ns: Option<u64>) -> bool {
        let is_worth_it = |sample_ns| {
            sample_ns > self.read_ns && (!self.was_in_vain || self.has_rested(VAIN_SHARE))
        };
        self.maps.code_at(address).is_none()
            && !self.strays.contains(&address)
            && sample_ns.is_none_or(is_worth_it)
    }

    /// After the listing that `address` called for.
    pub fn note_if_stray(&mut self, address: u64) {
        self.was_in_vain = self.maps.code_at(address).is_none();
        if !self.was_in_vain || self.strays.len() >= MAX_STRAYS {
            self.strays.clear();
        } else {
            self.strays.insert(address);
        }
    }

    pub fn doubt_all(&mut self) {
        self.strays.clear();
        self.images.doubt_all();
    }

    pub fn is_due_for_patrol(&self) -> bool {
        self.has_rested(PATROL_SHARE)
    }

    fn has_rested(&self, share: u64) -> bool {
        clock::now_ns() > self.read_ns + share * self.took_ns
    }

    pub fn image_at(&mut self, file: &MapsFile, address: u64) -> Option<Placed> {
        let maps = self.maps.clone();
        let code = maps.code_at(address).filter(|code| code.has_image())?;
        let mut memory = contents(&maps, self.target, file);
        self.images.identify(&maps, code, &mut memory)
    }

    pub fn contents(&self, file: &MapsFile) -> Checked<Contents<'_>> {
        contents(&self.maps, self.target, file)
    }
}

fn contents<'a>(maps: &'a Maps, target: Target, file: &MapsFile) -> Checked<Contents<'a>> {
    let target = file.is_current().then_some(target);
    Checked::new(Contents { maps, target })
}
