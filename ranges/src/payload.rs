//! NVTX's payload extension: the schemas that a library registers, and the data that it attaches to ranges.
//!
//! Fields are found by their names in the schema, since NCCL's versions lay them out differently.

use std::ffi::{CStr, c_char};

/// `NVTX_PAYLOAD_TYPE_EXT`: an event's payload is a list of [`Data`].
pub const EXTENDED: u32 = 0xDFBD_0009;

const HAS_TYPE: u64 = 1 << 2;
const HAS_ENTRIES: u64 = 1 << 4;
const HAS_COUNT: u64 = 1 << 5;
const HAS_ALIGNMENT: u64 = 1 << 7;
const HAS_ID: u64 = 1 << 8;
const STATIC_LAYOUT: u64 = 1;
/// The flags that make an entry a pointer, an offset or an array.
const INDIRECT: u64 = 0xFE;
const MAX_ENTRIES: usize = 64;

/// `nvtxPayloadData_t`.
#[repr(C)]
pub struct Data {
    pub schema: u64,
    size: usize,
    bytes: *const u8,
}

/// `nvtxPayloadSchemaEntry_t`.
#[repr(C)]
struct Entry {
    flags: u64,
    kind: u64,
    name: *const c_char,
    description_and_detail: [u64; 2],
    offset: u64,
    semantics_and_reserved: [u64; 2],
}

/// `nvtxPayloadSchemaAttr_t`, as far as every version has it.
#[repr(C)]
pub struct Schema {
    fields: u64,
    name: *const c_char,
    kind: u64,
    flags: u64,
    entries: *const Entry,
    count: usize,
    static_size: usize,
    alignment: usize,
    id: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    offset: usize,
    width: usize,
}

/// Where a schema has the fields that we use.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Layout {
    communicator: Option<Field>,
    bytes: Option<Field>,
    ranks: Option<Field>,
}

#[derive(Clone, Copy, Default)]
pub struct Values {
    pub communicator: Option<u64>,
    pub bytes: Option<u64>,
    pub ranks: Option<u32>,
}

/// Of one of NVTX's integer types.
fn width_of(kind: u64) -> Option<usize> {
    match kind {
        1 | 2 | 11 | 12 => Some(1),
        3 | 4 | 13 | 14 => Some(2),
        5 | 6 | 15 | 16 => Some(4),
        7..=10 | 17 | 18 | 22 | 23 => Some(8),
        _ => None,
    }
}

impl Schema {
    /// The id that the library chose.
    pub fn id(&self) -> Option<u64> {
        (self.fields & HAS_ID != 0).then_some(self.id)
    }

    /// # Safety
    /// The schema must be valid, as NVTX requires.
    pub unsafe fn layout(&self) -> Layout {
        let (mut layout, has) = (Layout::default(), |field| self.fields & field != 0);
        if !has(HAS_TYPE) || self.kind != STATIC_LAYOUT || !has(HAS_ENTRIES) {
            return layout;
        }
        let stated = |field, value: usize| Some(value).filter(|&value| has(field) && value > 0);
        let count = stated(HAS_COUNT, self.count).map_or(MAX_ENTRIES, |it| it.min(MAX_ENTRIES));
        let packing = stated(HAS_ALIGNMENT, self.alignment).unwrap_or(usize::MAX);
        // Not known after an entry of a type whose size is not.
        let mut free_from = Some(0usize);
        for index in 0..count {
            // SAFETY: the list has `count` entries, or else ends with one of type 0.
            let entry = unsafe { self.entries.wrapping_add(index).as_ref() };
            let Some(entry) = entry.filter(|entry| entry.kind != 0) else {
                break;
            };
            let width = width_of(entry.kind).filter(|_| entry.flags & INDIRECT == 0);
            let field = width.and_then(|width| {
                let offset = match entry.offset {
                    0 => free_from?.checked_next_multiple_of(width.min(packing))?,
                    given => given.try_into().ok()?,
                };
                Some(Field { offset, width })
            });
            free_from = field.and_then(|field| field.offset.checked_add(field.width));
            // SAFETY: a name is null or a C string.
            let name = (!entry.name.is_null()).then(|| unsafe { CStr::from_ptr(entry.name) });
            match name.map(CStr::to_bytes) {
                Some(b"NCCL communicator ID") => layout.communicator = field,
                Some(b"Message size [bytes]" | b"Bytes") => layout.bytes = field,
                Some(b"No. of ranks" | b"No. of devices") => layout.ranks = field,
                _ => {}
            }
        }
        layout
    }
}

impl Layout {
    /// # Safety
    /// `data` must point to as many bytes as it says, or to none.
    #[inline]
    pub unsafe fn read(&self, data: &Data) -> Values {
        let read = |field: Option<Field>| {
            let Field { offset, width } = field.filter(|_| !data.bytes.is_null())?;
            (offset.checked_add(width)? <= data.size).then(|| {
                let mut word = [0; 8];
                // SAFETY: the field lies within the payload, and is at most a word wide.
                unsafe { data.bytes.add(offset).copy_to(word.as_mut_ptr(), width) };
                u64::from_le_bytes(word)
            })
        };
        Values {
            // A communicator that does not block has no hash yet when its creation returns.
            communicator: read(self.communicator).filter(|&hash| hash != 0),
            bytes: read(self.bytes),
            ranks: read(self.ranks).and_then(|ranks| ranks.try_into().ok()),
        }
    }
}
