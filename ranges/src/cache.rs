//! One thread's copy of the ids that it has used, which spares it a shared lock.

use gpuprof_process::{Aside, Guest};
use gpuprof_record::{NameId, RangeId};
use rustc_hash::FxHashMap;

use crate::open::Label;
use crate::outlet::Trouble;
use crate::pytorch::lasting_name;
use crate::shared::Ranges;

const NAME_BYTES: usize = 256 << 10;
const CHILDREN: usize = 4096;
const SPARE_NAME: &[u8] = b"(begun before the capture)";

#[derive(Default)]
pub struct Cache {
    names: FxHashMap<Box<[u8]>, NameId>,
    name_bytes: usize,
    /// Room for the name of a PyTorch operator.
    scratch: Vec<u8>,
    children: FxHashMap<(Option<RangeId>, Label), RangeId>,
}

impl Cache {
    #[inline]
    pub fn name(&mut self, guest: Guest, ranges: &Ranges, text: &[u8]) -> Option<NameId> {
        match lasting_name(text) {
            None => self.exact_name(guest, ranges, text),
            Some(parts) => self.joined_name(guest, ranges, parts),
        }
    }

    fn joined_name(&mut self, guest: Guest, ranges: &Ranges, parts: [&[u8]; 2]) -> Option<NameId> {
        let (mut text, length) = (
            std::mem::take(&mut self.scratch),
            parts[0].len() + parts[1].len(),
        );
        text.clear();
        if text.capacity() < length {
            guest.aside(|_| text.reserve(length));
        }
        parts.iter().for_each(|part| text.extend_from_slice(part));
        let id = self.exact_name(guest, ranges, &text);
        self.scratch = text;
        id
    }

    #[inline]
    fn exact_name(&mut self, guest: Guest, ranges: &Ranges, text: &[u8]) -> Option<NameId> {
        match self.names.get(text) {
            Some(&id) => Some(id),
            None if text != SPARE_NAME && ranges.outlet.is_spare_name() => {
                self.name(guest, ranges, SPARE_NAME)
            }
            None if !ranges.outlet.has_room() => None,
            None => Some(guest.aside(|aside| self.add_name(aside, ranges, text))),
        }
    }

    #[cold]
    fn add_name(&mut self, aside: Aside, ranges: &Ranges, text: &[u8]) -> NameId {
        if self.name_bytes > NAME_BYTES {
            self.names.clear();
            self.name_bytes = 0;
        }
        self.name_bytes += text.len() + 48;
        let id = ranges.outlet.name(aside, text);
        self.names.insert(text.into(), id);
        id
    }

    #[inline]
    pub fn child(
        &mut self,
        guest: Guest,
        ranges: &Ranges,
        parent: Option<RangeId>,
        label: Label,
    ) -> Option<RangeId> {
        match self.children.get(&(parent, label)) {
            Some(&id) => Some(id),
            None => guest.aside(|aside| self.add_child(aside, ranges, parent, label)),
        }
    }

    #[cold]
    fn add_child(
        &mut self,
        aside: Aside,
        ranges: &Ranges,
        parent: Option<RangeId>,
        label: Label,
    ) -> Option<RangeId> {
        if self.children.len() >= CHILDREN {
            self.children.clear();
        }
        let id = ranges.child(aside, parent, label);
        match id {
            Some(id) => _ = self.children.insert((parent, label), id),
            None => ranges.outlet.note(aside.into(), Trouble::TooMany),
        }
        id
    }
}
