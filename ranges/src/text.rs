//! The names that a program hands to NVTX, and the handles that stand for them.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};

use rustc_hash::FxHashMap;

use crate::payload::{Data, EXTENDED};

/// Registered strings can never be freed, so past this they all share [`TOO_MANY`].
const MAX_HANDLE_BYTES: usize = 8 << 20;

pub const UNNAMED: &[u8] = b"(unnamed)";
pub static TOO_MANY: &[u8] = b"(too many names)";

/// A domain or a registered string. It holds only its text, so it stays good in a forked child.
pub type Handle = Option<&'static &'static [u8]>;

#[derive(Default)]
pub struct Handles {
    by_text: FxHashMap<&'static [u8], &'static &'static [u8]>,
    bytes: usize,
}

impl Handles {
    pub fn get(&mut self, text: &[u8]) -> &'static &'static [u8] {
        if let Some(handle) = self.by_text.get(text) {
            return handle;
        }
        if self.bytes > MAX_HANDLE_BYTES {
            return &TOO_MANY;
        }
        self.bytes += text.len() + 96;
        let text: &[u8] = Box::leak(text.into());
        let handle = Box::leak(Box::new(text));
        self.by_text.insert(text, handle);
        handle
    }
}

/// `nvtxEventAttributes_t`.
#[repr(C)]
pub struct Attributes {
    version: u16,
    size: u16,
    category_and_colour: [u32; 3],
    payload_type: u32,
    payload_count: u32,
    payload: *const Data,
    message_type: i32,
    message: *const c_void,
}

/// One of the forms in which NVTX takes a name.
pub trait Message: Copy {
    /// # Safety
    /// The pointer must be null or valid, as NVTX requires, for as long as the text is used.
    unsafe fn text<'a>(self) -> Option<Cow<'a, [u8]>>;

    /// Whether [`Self::text`] has to convert it, which allocates.
    ///
    /// # Safety
    /// As for [`Self::text`].
    unsafe fn is_wide(self) -> bool;

    /// The first of the payloads that come with it.
    ///
    /// # Safety
    /// As for [`Self::text`].
    unsafe fn payload<'a>(self) -> Option<&'a Data> {
        None
    }
}

impl Message for *const c_char {
    unsafe fn is_wide(self) -> bool {
        false
    }

    unsafe fn text<'a>(self) -> Option<Cow<'a, [u8]>> {
        // SAFETY: by the contract it is a C string.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self) }.to_bytes().into())
    }
}

/// A `wchar_t` is 32 bits.
impl Message for *const u32 {
    unsafe fn is_wide(self) -> bool {
        true
    }

    unsafe fn text<'a>(self) -> Option<Cow<'a, [u8]>> {
        // SAFETY: by the contract it is a wide C string.
        let units = (!self.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(self, libc::wcslen(self.cast())) })?;
        let character = |&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER);
        Some(
            units
                .iter()
                .map(character)
                .collect::<String>()
                .into_bytes()
                .into(),
        )
    }
}

impl Attributes {
    /// The type of the message and the message, unless the structure is too old to have them.
    ///
    /// # Safety
    /// It must be null, or as large as it says.
    unsafe fn message(this: *const Self) -> Option<(i32, *const c_void)> {
        // SAFETY: by the contract.
        unsafe {
            let is_whole = !this.is_null() && usize::from((*this).size) >= size_of::<Self>();
            is_whole.then(|| ((*this).message_type, (*this).message))
        }
    }
}

impl Message for *const Attributes {
    unsafe fn payload<'a>(self) -> Option<&'a Data> {
        // SAFETY: one that has a message is whole, and its payload is of the type that it says.
        unsafe {
            Attributes::message(self)?;
            let has_some = (*self).payload_type == EXTENDED && (*self).payload_count > 0;
            has_some.then(|| (*self).payload.as_ref())?
        }
    }

    unsafe fn is_wide(self) -> bool {
        // SAFETY: the caller's contract is passed on.
        matches!(unsafe { Attributes::message(self) }, Some((2, _)))
    }

    unsafe fn text<'a>(self) -> Option<Cow<'a, [u8]>> {
        // SAFETY: by the contract it is as large as it says, and its message is of the type that it says.
        unsafe {
            let (message_type, message) = Attributes::message(self)?;
            match message_type {
                1 => message.cast::<c_char>().text(),
                2 => message.cast::<u32>().text(),
                3 => message
                    .cast::<&'static [u8]>()
                    .as_ref()
                    .map(|&text| text.into()),
                _ => None,
            }
        }
    }
}
