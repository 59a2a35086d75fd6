//! Leaves word when the environment has lost the variables by which we get in.
//!
//! It runs at the end of a process that never started CUDA, perhaps after `vfork` or in a signal
//! handler. So it allocates nothing and keeps no descriptor: the word is a symbolic link in the
//! launcher's private folder.

use std::ffi::{CStr, OsStr};
use std::hash::BuildHasher;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gpuprof_process::environment::Block;
use gpuprof_process::{Aside, Guest};
use gpuprof_record::wire::Unseen;
use gpuprof_writer::identity_of;

pub const INJECTION_VARIABLE: &str = "CUDA_INJECTION64_PATH";
const PATH_BYTES: usize = libc::PATH_MAX as usize;

pub struct Witness {
    /// The launcher's, if it is on this host.
    pub folder: Option<Box<Path>>,
    /// The device and inode of stderr at load.
    pub stderr: Option<(u64, u64)>,
}

impl Witness {
    /// For a process that is ending, and that the driver never called.
    pub fn check_own(&self, guest: Guest) {
        if Block::own().get(INJECTION_VARIABLE).is_some() {
            return;
        }
        guest.aside(|aside| match &self.folder {
            _ if !driver_is_mapped(aside) => {}
            Some(folder) => {
                let mut program = [0; PATH_BYTES];
                // SAFETY: the path is a C string, and the last byte of the output is left as it is.
                unsafe {
                    let output = program.as_mut_ptr().cast();
                    libc::readlink(c"/proc/self/exe".as_ptr(), output, PATH_BYTES - 1)
                };
                leave_word(aside, folder, Unseen::ClearedItsOwn, &program);
            }
            None => self.say(aside),
        });
    }

    /// Before an exec of `program` with this environment.
    pub fn check_exec(&self, guest: Guest, program: &CStr, environment: Block) {
        let names_us = |name| {
            let value = environment.get(name).unwrap_or_default();
            let mut entries = value.split(|byte| b" :".contains(byte));
            entries.any(|entry| entry.ends_with(b"libgpuprof.so"))
        };
        let Some(folder) = &self.folder else { return };
        if names_us("LD_PRELOAD") || names_us(INJECTION_VARIABLE) {
            return;
        }
        guest.aside(|aside| {
            let name = program.to_bytes();
            let mut path = [0; PATH_BYTES];
            if name.contains(&b'/') && !name.starts_with(b"/") {
                // SAFETY: the output has that much room.
                unsafe { libc::getcwd(path.as_mut_ptr().cast(), PATH_BYTES / 2) };
            }
            let used = path.iter().take_while(|&&byte| byte != 0).count();
            let separator = &b"/"[..used.min(1)];
            let mut rest = &mut path[used..PATH_BYTES - 1];
            if rest.write_all(separator).and(rest.write_all(name)).is_ok() {
                leave_word(aside, folder, Unseen::StartedWithoutUs, &path);
            }
        });
    }

    fn say(&self, _: Aside) {
        let line = "gpuprof: nothing was recorded, because the program removed CUDA_INJECTION64_PATH from its environment before any use of CUDA; keep that variable, or call cuInit first\n";
        let mut stderr = libc::pollfd {
            fd: libc::STDERR_FILENO,
            events: libc::POLLOUT,
            revents: 0,
        };
        // SAFETY: both pointers are valid for their lengths. A full or broken pipe is left alone.
        unsafe {
            libc::poll(&mut stderr, 1, 0);
            if stderr.revents == libc::POLLOUT && identity_of(stderr.fd) == self.stderr {
                libc::write(stderr.fd, line.as_ptr().cast(), line.len());
            }
        }
    }
}

/// `program` holds a C string. The link is named by its hash, so a program gets one however often it runs.
fn leave_word(_: Aside, folder: &Path, what: Unseen, program: &[u8; PATH_BYTES]) {
    let mut link = [0; PATH_BYTES];
    let mut rest = &mut link[..PATH_BYTES - 1];
    let hash = rustc_hash::FxBuildHasher.hash_one(program);
    let named = rest.write_all(folder.as_os_str().as_bytes());
    if named
        .and(write!(rest, "/{}{hash:x}", what.prefix()))
        .is_ok()
    {
        // SAFETY: both end in a NUL.
        unsafe { libc::symlink(program.as_ptr().cast(), link.as_ptr().cast()) };
    }
}

fn driver_is_mapped(_: Aside) -> bool {
    const NAME: &[u8] = b"/libcuda.so";
    let Ok(mut maps) = std::fs::File::open(OsStr::new("/proc/self/maps")) else {
        return false;
    };
    let mut text = [0; 16 << 10];
    // The kernel hands out whole lines.
    while let Ok(length @ 1..) = maps.read(&mut text) {
        if text[..length].windows(NAME.len()).any(|part| part == NAME) {
            return true;
        }
    }
    false
}
