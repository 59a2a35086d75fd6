//! Lines for the loads that take no options: the driver gets a copy of the image that asks for them.

use std::any::Any;
use std::ffi::{CStr, CString, OsStr, c_void};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;

use cupti_sys::ModuleSource;

use super::{bare_ptx, fat_binary, image};

/// Of a file or a fat binary.
const MOST_BYTES: u64 = 64 << 20;

/// What the driver gets in the place of an image or a path.
pub struct Substitute {
    pub argument: *const c_void,
    _owner: Box<dyn Any>,
}

impl Substitute {
    /// `argument` points into heap memory that `owner` holds.
    fn new<T>(argument: *const T, owner: impl Any) -> Self {
        Self {
            argument: argument.cast(),
            _owner: Box::new(owner),
        }
    }
}

/// `None` where a copy would gain nothing, or cannot be made.
///
/// # Safety
/// `argument` is what the function that loads from this source takes.
pub unsafe fn of(source: ModuleSource, argument: *const c_void) -> Option<Substitute> {
    // SAFETY: the caller vouches for the argument.
    unsafe {
        match source {
            _ if argument.is_null() => None,
            ModuleSource::File => of_file(CStr::from_ptr(argument.cast())),
            ModuleSource::Data if image::is_text(argument) => {
                bare_ptx::with_appendix(CStr::from_ptr(argument.cast()))
                    .map(|text| Substitute::new(text.as_ptr(), text))
            }
            _ => of_fat_binary(argument),
        }
    }
}

/// # Safety
/// `image` is what the driver's load functions take.
unsafe fn of_fat_binary(image: *const c_void) -> Option<Substitute> {
    // SAFETY: the caller vouches for the image.
    let wrapper = unsafe { image::wrapper(image) };
    // SAFETY: a wrapper points to a fat binary.
    let own = unsafe { image::fat_binary(wrapper.map_or(image, |it| it.image), MOST_BYTES) }?;
    // The driver reads its fields in place, so it is aligned as they are.
    let copy: Vec<u64> = fat_binary::with_line_info(own)?
        .chunks(size_of::<u64>())
        .map(|bytes| bytes.try_into().ok().map(u64::from_ne_bytes))
        .collect::<Option<_>>()?;
    Some(match wrapper {
        Some(mut wrapper) => {
            wrapper.image = copy.as_ptr().cast();
            let wrapper = vec![wrapper];
            Substitute::new(wrapper.as_ptr(), (wrapper, copy))
        }
        None => Substitute::new(copy.as_ptr(), copy),
    })
}

fn of_file(path: &CStr) -> Option<Substitute> {
    let path = OsStr::from_bytes(path.to_bytes());
    // A pipe can be read only once, and that is the driver's turn.
    let about = std::fs::metadata(path).ok()?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return None;
    }
    let (mut file, mut own) = (File::open(path).ok()?, vec![0; image::ELF_MAGIC.len()]);
    file.read_exact(&mut own).ok()?;
    if own == image::ELF_MAGIC {
        return None;
    }
    file.read_to_end(&mut own).ok()?;
    let copy = if own.starts_with(&fat_binary::MAGIC) {
        fat_binary::with_line_info(&own)?
    } else {
        own.push(0);
        bare_ptx::with_appendix(CStr::from_bytes_until_nul(&own).ok()?)?.into_bytes()
    };
    let file = in_memory(&copy)?;
    let path = format!("/proc/self/fd/{}", file.as_raw_fd());
    // There may be no /proc, or the main thread may have ended.
    File::open(&path).ok()?;
    let path = CString::new(path).ok()?;
    Some(Substitute::new(path.as_ptr(), (path, file)))
}

fn in_memory(content: &[u8]) -> Option<File> {
    // SAFETY: all zeros is a valid limit, the name is a C string, and the new descriptor is ours.
    let mut file = unsafe {
        let mut limit: libc::rlimit = std::mem::zeroed();
        libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
        // Writing past the limit would kill the program.
        if content.len() as u64 > limit.rlim_cur {
            return None;
        }
        let made = libc::syscall(
            libc::SYS_memfd_create,
            c"gpuprof".as_ptr(),
            libc::MFD_CLOEXEC,
        );
        (made >= 0).then(|| File::from_raw_fd(made as i32))?
    };
    file.write_all(content).ok().map(|()| file)
}
