//! Arguments as C callers pass them.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

/// A `CUresult` or `CUptiResult` other than success.
pub type Code = i32;
pub type Outcome<T = ()> = Result<T, Code>;

/// The driver and CUPTI agree on this number.
pub const INVALID_VALUE: Code = 1;
/// The driver's number.
pub const NOT_SUPPORTED: Code = 801;

pub fn status(outcome: Outcome) -> Code {
    outcome.err().unwrap_or(0)
}

/// A pointer that is null or valid as NVIDIA's API demands. Only C callers make non-null ones.
#[repr(transparent)]
pub struct Ptr<T>(*mut T);

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Ptr<T> {}

// SAFETY: the API lets any thread use the memory that a caller lends.
unsafe impl<T> Send for Ptr<T> {}

impl<T> Ptr<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0.cast())
    }

    pub fn at(self, index: usize) -> Self {
        if self.is_null() {
            self
        } else {
            Self(self.0.wrapping_add(index))
        }
    }

    pub fn get(self) -> Outcome<T>
    where
        T: Copy,
    {
        if self.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: not null, so valid by the type's invariant.
        Ok(unsafe { self.0.read_unaligned() })
    }

    pub fn set(self, value: T) -> Outcome {
        if self.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: not null, so valid by the type's invariant.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// For the outputs that a caller may decline by passing null.
    pub fn set_if_wanted(self, value: T) {
        self.set(value).ok();
    }
}

impl Ptr<u8> {
    pub fn text(self) -> Outcome<Vec<u8>> {
        if self.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: the API passes names and PTX as NUL-terminated strings.
        Ok(unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes().to_vec())
    }

    pub fn bytes(self, count: usize) -> Outcome<Vec<u8>> {
        if self.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: `count` is the length that the caller gave or that its data declares.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    pub fn write(self, bytes: &[u8]) -> Outcome {
        if self.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: callers keep `bytes` within the capacity that came with this pointer.
        unsafe { self.0.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Writes a NUL-terminated string, cut to fit, and returns its length.
    pub fn write_text(self, text: &str, capacity: usize) -> Outcome<usize> {
        let length = text
            .len()
            .min(capacity.checked_sub(1).ok_or(INVALID_VALUE)?);
        self.write(&text.as_bytes()[..length])?;
        self.at(length).set(0)?;
        Ok(length)
    }
}

/// A C string that lives as long as the process, like the names that CUPTI hands out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(pub &'static CStr);

impl Name {
    pub fn intern(text: impl AsRef<[u8]>) -> Self {
        static NAMES: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
        let text = CString::new(text.as_ref()).unwrap_or_default();
        let mut names = NAMES.lock().unwrap();
        if let Some(known) = names.get(text.as_c_str()) {
            return Self(known);
        }
        let leaked = &*Box::leak(text.into_boxed_c_str());
        names.insert(leaked);
        Self(leaked)
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0.as_ptr()
    }
}

/// Reads a parameter struct, whose first field must give its size.
pub fn sized<T: Copy>(parameters: Ptr<T>) -> Outcome<T> {
    if parameters.cast::<usize>().get()? == size_of::<T>() {
        parameters.get()
    } else {
        Err(INVALID_VALUE)
    }
}
