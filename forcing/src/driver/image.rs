//! Tells what a program hands to the driver: PTX, machine code, or a fat binary with both.

use std::ffi::{CStr, c_void};

use super::fat_binary::{self, MAGIC as FAT_BINARY_MAGIC};

pub const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
/// The runtime's wrapper: this, a version, and a pointer to the fat binary.
const WRAPPER_MAGIC: [u8; 4] = 0x4662_43b1_u32.to_le_bytes();
const PTX_ENTRY: u16 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// It will be compiled.
    Ptx,
    /// It is compiled only if none of the machine code suits the GPU.
    Both,
    Machine,
}

/// # Safety
/// `image` is null or what the driver's load functions take.
pub unsafe fn classify(image: *const c_void) -> Code {
    let image = image.cast::<u8>();
    if image.is_null() {
        return Code::Machine;
    }
    // SAFETY: each magic number vouches for the header behind it, and that for its stated size.
    unsafe {
        if starts_with(image, WRAPPER_MAGIC) {
            classify(image.add(8).cast::<*const c_void>().read_unaligned())
        } else if starts_with(image, FAT_BINARY_MAGIC) {
            let (header_bytes, body_bytes) = (
                image.add(6).cast::<u16>().read_unaligned(),
                image.add(8).cast::<u64>().read_unaligned(),
            );
            classify_entries(std::slice::from_raw_parts(
                image.add(header_bytes.into()),
                body_bytes as usize,
            ))
        } else if starts_with(image, ELF_MAGIC) {
            Code::Machine
        } else {
            Code::Ptx
        }
    }
}

/// Whether the compiler can be seen to refuse debug info for it. Compressed PTX hides its text.
///
/// # Safety
/// As for [`classify`].
pub unsafe fn refuses_debug_info(image: *const c_void) -> bool {
    const PRAGMA: &[u8] = b"\"enable_smem_spilling\"";
    // SAFETY: the caller vouches for the image, and a wrapper points to a fat binary.
    let (bytes, options) = unsafe {
        if is_text(image) {
            (CStr::from_ptr(image.cast()).to_bytes(), Vec::new())
        } else {
            let image = wrapper(image).map_or(image, |wrapper| wrapper.image);
            let bytes = fat_binary(image, u64::MAX).unwrap_or_default();
            (bytes, fat_binary::options(bytes))
        }
    };
    let is_conflict = |option: &&str| {
        let level = (option.strip_prefix("-O")).or_else(|| option.strip_prefix("--opt-level"));
        // Debug info always comes with warnings.
        matches!(*option, "-Werror" | "--warning-as-error")
            || level.is_some_and(|level| !level.ends_with('0') && !level.starts_with("fc"))
    };
    options.iter().any(is_conflict) || bytes.windows(PRAGMA.len()).any(|it| it == PRAGMA)
}

/// Whether it is PTX as a C string, with no container around it.
///
/// # Safety
/// As for [`classify`].
pub unsafe fn is_text(image: *const c_void) -> bool {
    // SAFETY: the caller vouches for the image.
    let has = |magic| unsafe { starts_with(image.cast(), magic) };
    !image.is_null()
        && ![WRAPPER_MAGIC, FAT_BINARY_MAGIC, ELF_MAGIC]
            .into_iter()
            .any(has)
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wrapper {
    magic: [u8; 4],
    version: u32,
    pub image: *const c_void,
    file_name: *const c_void,
}

/// `None` also for a wrapper of version 2, which comes with more fat binaries to link.
///
/// # Safety
/// `image` is what the driver's load functions take.
pub unsafe fn wrapper(image: *const c_void) -> Option<Wrapper> {
    // SAFETY: the magic number vouches for the rest.
    let read = || unsafe { image.cast::<Wrapper>().read_unaligned() };
    // SAFETY: the caller vouches for the image.
    let found = unsafe { starts_with(image.cast(), WRAPPER_MAGIC) }.then(read);
    found.filter(|wrapper| wrapper.version == 1)
}

/// The whole of a fat binary, if that is what this is.
///
/// # Safety
/// As for [`classify`], and the image lives for `'a`.
pub unsafe fn fat_binary<'a>(image: *const c_void, most_bytes: u64) -> Option<&'a [u8]> {
    let image = image.cast::<u8>();
    // SAFETY: the magic number vouches for the header, and that for its stated size.
    unsafe {
        if image.is_null() || !starts_with(image, fat_binary::START) {
            return None;
        }
        let bytes = image.add(8).cast::<u64>().read_unaligned();
        (bytes <= most_bytes)
            .then(|| std::slice::from_raw_parts(image, fat_binary::HEADER_BYTES + bytes as usize))
    }
}

unsafe fn starts_with<const N: usize>(image: *const u8, magic: [u8; N]) -> bool {
    // SAFETY: comparing stops at the first byte that differs, so it never passes the end of a text.
    (0..N).all(|index| unsafe { *image.add(index) } == magic[index])
}

/// An entry is `kind:u16 version:u16 header_bytes:u32 payload_bytes:u64 …`.
fn classify_entries(mut body: &[u8]) -> Code {
    let (mut ptx, mut other) = (false, false);
    while let Some((&[kind_low, kind_high, _, _, a, b, c, d], rest)) = body.split_first_chunk()
        && let Some(&payload_bytes) = rest.first_chunk()
    {
        *(if u16::from_le_bytes([kind_low, kind_high]) == PTX_ENTRY {
            &mut ptx
        } else {
            &mut other
        }) = true;
        let entry_bytes = u64::from_le_bytes(payload_bytes)
            .saturating_add(u32::from_le_bytes([a, b, c, d]).into());
        body = body.get(entry_bytes.max(16) as usize..).unwrap_or_default();
    }
    match (ptx, other) {
        (true, false) => Code::Ptx,
        (true, true) => Code::Both,
        (false, _) => Code::Machine,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fat_binary(kinds: &[u8]) -> Vec<u8> {
        let body: Vec<u8> = kinds
            .iter()
            .flat_map(|&kind| {
                [[kind, 0, 1, 1, 16, 0, 0, 0], 8u64.to_le_bytes(), [0xff; 8]].concat()
            })
            .collect();
        [
            &FAT_BINARY_MAGIC[..],
            &[1, 0, 16, 0],
            &(body.len() as u64).to_le_bytes(),
            &body,
        ]
        .concat()
    }

    fn code(image: &[u8]) -> Code {
        // SAFETY: the tests pass whole images.
        unsafe { classify(image.as_ptr().cast()) }
    }

    #[test]
    fn each_kind_of_image_is_known() {
        assert_eq!(code(b".version 8.0\0"), Code::Ptx);
        assert_eq!(code(b"\0"), Code::Ptx);
        assert_eq!(code(b"\x7fELF\x02"), Code::Machine);
        assert_eq!(code(&fat_binary(&[1, 1])), Code::Ptx);
        assert_eq!(code(&fat_binary(&[2, 2])), Code::Machine);
        let mixed = fat_binary(&[2, 1]);
        let wrapper = [
            &WRAPPER_MAGIC[..],
            &[1, 0, 0, 0],
            &mixed.as_ptr().expose_provenance().to_le_bytes(),
        ]
        .concat();
        assert_eq!(code(&wrapper), Code::Both);
    }
}
