//! A compiler's command line, as a program hands it over.

use std::ffi::{CStr, c_char};

/// A C string, and a list of them.
pub type Text = *const c_char;
pub type List = *const Text;

pub struct Options<'a>(Vec<&'a CStr>);

/// `None` for a list that the compiler will refuse.
///
/// # Safety
/// `list` is null or has `count` entries, each null or a C string that lives for `'a`.
pub unsafe fn strings<'a>(count: impl TryInto<usize>, list: List) -> Option<Vec<&'a CStr>> {
    (0..count.try_into().ok()?)
        // SAFETY: the caller vouches for the entries.
        .map(|index| unsafe { string(*list.as_ref().map(|_| &*list.add(index))?) })
        .collect()
}

/// # Safety
/// `text` is null or a C string that lives for `'a`.
pub unsafe fn string<'a>(text: Text) -> Option<&'a CStr> {
    // SAFETY: the caller vouches for the string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

impl<'a> Options<'a> {
    /// # Safety
    /// As for [`strings`].
    pub unsafe fn read(count: impl TryInto<usize>, list: List) -> Option<Self> {
        // SAFETY: the caller vouches for the list.
        unsafe { strings(count, list) }.map(Self)
    }

    /// Whether one of these is given, with one dash or two, with a value or without.
    pub fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|option| {
            let option = option.to_string_lossy();
            let name = option
                .trim()
                .trim_start_matches('-')
                .split(['=', ' '])
                .next();
            name.is_some_and(|name| names.contains(&name))
        })
    }

    /// The options that name folders and files to include.
    pub fn includes(&self) -> impl Iterator<Item = &'a CStr> {
        let is_macro = |option: &&CStr| {
            let option = option.to_bytes();
            option.starts_with(b"-D") || option.starts_with(b"--define-macro")
        };
        self.0
            .iter()
            .copied()
            .filter(move |option| !is_macro(option))
    }

    pub fn with_line_info(&self) -> Vec<Text> {
        let options = self.0.iter().copied().chain([c"-lineinfo"]);
        options.map(CStr::as_ptr).collect()
    }
}
