//! Identifies the files that code was mapped from, and defines each once.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use gpuprof_process::clock;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::{Image, ImageId, Record};
use rustc_hash::FxHashMap;

use super::elf::Elf;
use super::exports;
use super::maps::{Mapping, Maps};
use super::role::{Role, role_of};
use crate::memory::Memory;

/// An image at one address.
#[derive(Clone)]
pub struct Placed {
    pub id: ImageId,
    pub role: Role,
    pub elf: Arc<Elf>,
    /// It has been at this address since this time at the latest.
    pub seen_ns: u64,
    code: Mapping,
    /// False after an unload, until it has been found to be the same still.
    is_checked: bool,
}

/// The image that holds a Python interpreter.
#[derive(Clone, PartialEq)]
pub struct PythonHome {
    pub code: std::ops::Range<u64>,
    pub path: String,
    pub(super) elf: Arc<Elf>,
}

pub struct Images {
    outbox: &'static Outbox,
    first_id: u32,
    /// An address in this library, when it is what is being unwound.
    own_code: Option<u64>,
    /// By the start of their code.
    placed: FxHashMap<u64, Placed>,
    /// By path, build id, size and time, so that a library that is loaded again keeps its id.
    ids: FxHashMap<(String, Vec<u8>, u64, u64), ImageId>,
    pub python: Option<PythonHome>,
}

impl Images {
    pub fn new(outbox: &'static Outbox, first_id: u32, is_own: bool) -> Self {
        Self {
            outbox,
            first_id,
            own_code: is_own.then_some(Self::new as *const () as u64),
            placed: FxHashMap::default(),
            ids: FxHashMap::default(),
            python: None,
        }
    }

    /// Another file may have taken the very place, name and inode of one that was unloaded.
    pub fn doubt_all(&mut self) {
        (self.placed.values_mut()).for_each(|placed| placed.is_checked = false);
    }

    /// Forgets those that are no longer mapped, and returns whether there were any.
    pub fn keep_mapped(&mut self, maps: &Maps) -> bool {
        let before = self.placed.len();
        (self.placed).retain(|&start, placed| maps.code_at(start) == Some(&placed.code));
        self.python
            .take_if(|home| !self.placed.contains_key(&home.code.start));
        self.placed.len() < before
    }

    /// `None` for code that is not in an ELF file.
    pub fn identify(
        &mut self,
        maps: &Maps,
        code: &Mapping,
        memory: &mut impl Memory,
    ) -> Option<Placed> {
        let before = self.placed.get(&code.place.start);
        if let Some(placed) = before.filter(|placed| placed.is_checked) {
            return Some(placed.clone());
        }
        let before = before.map(|placed| (placed.id, placed.seen_ns));
        let elf = Arc::new(code.has_image().then(|| Elf::read(maps, code, memory))??);
        let image = describe(code, &elf);
        if self.python.is_none() && exports::find(&elf, "Py_GetVersion", memory).is_some() {
            let (code, path, elf) = (code.place.clone(), image.path.clone(), elf.clone());
            self.python = Some(PythonHome { code, path, elf });
        }
        // Tests link this code into their executable.
        let is_own = self.own_code.is_some_and(|own| code.place.contains(&own))
            && maps.images().next() != Some(code);
        let role = if is_own {
            Role::Own
        } else {
            role_of(&image.path)
        };
        let id = self.define(image);
        let placed = Placed {
            id,
            role,
            elf,
            seen_ns: before
                .filter(|before| before.0 == id)
                .map_or_else(clock::now_ns, |it| it.1),
            code: code.clone(),
            is_checked: true,
        };
        self.placed.insert(code.place.start, placed.clone());
        Some(placed)
    }

    fn define(&mut self, image: Image) -> ImageId {
        let next = ImageId(self.first_id + self.ids.len() as u32);
        // A build id holds even after the file has been deleted.
        let stamp = |stamp| if image.build_id.is_empty() { stamp } else { 0 };
        let key = (
            image.path.clone(),
            image.build_id.clone(),
            stamp(image.size_bytes),
            stamp(image.modified_unix_ns),
        );
        *self.ids.entry(key).or_insert_with(|| {
            self.outbox.send(Record::Image(Image { id: next, ..image }));
            next
        })
    }
}

fn describe(code: &Mapping, elf: &Elf) -> Image {
    let file = code.file().and_then(|path| path.metadata().ok());
    Image {
        id: ImageId::default(),
        path: String::from_utf8_lossy(code.path()).into_owned(),
        build_id: elf.build_id.clone(),
        size_bytes: file.as_ref().map_or(0, |file| file.size()),
        modified_unix_ns: file.map_or(0, |file| {
            (file.mtime() as u64)
                .wrapping_mul(1_000_000_000)
                .wrapping_add(file.mtime_nsec() as u64)
        }),
    }
}
