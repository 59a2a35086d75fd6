//! Counts launches in [a page that outlives the process](gpuprof_record::counts).

use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use gpuprof_record::counts::{self, ENDED_WORD, Made, PAGE_BYTES, SLOT_WORDS, SLOTS};

#[repr(C, align(128))]
struct Page([AtomicU64; SLOTS * SLOT_WORDS]);

impl Page {
    fn made(&self) -> Made {
        Made::in_page(|place| self.0[place].load(Relaxed))
    }
}

pub struct Counts {
    /// Used until there is a shared page, whose first slot then gets its sums.
    private: Page,
    shared: OnceLock<&'static Page>,
    /// The shared page's file, where that is outside the profile.
    outside: OnceLock<PathBuf>,
    threads: AtomicUsize,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            private: Page([const { AtomicU64::new(0) }; _]),
            shared: OnceLock::new(),
            outside: OnceLock::new(),
            threads: AtomicUsize::new(0),
        }
    }
}

/// One thread's way to count.
pub struct Counter {
    counts: &'static Counts,
    slot: usize,
}

impl Counter {
    #[inline]
    pub fn launched_kernel(&self) {
        self.add(0, 1);
    }

    #[inline]
    pub fn launched_graph(&self, kernels: Option<u64>) {
        match kernels {
            Some(kernels) => self.add(1, kernels),
            None => self.add(2, 1),
        }
    }

    #[inline]
    fn add(&self, field: usize, amount: u64) {
        let page = self.counts.shared.get().copied();
        let word = &page.unwrap_or(&self.counts.private).0[self.slot * SLOT_WORDS + field];
        // Only the last slot is shared between threads, and pays for a locked instruction.
        if self.slot < SLOTS - 1 {
            word.store(word.load(Relaxed) + amount, Relaxed);
        } else {
            word.fetch_add(amount, Relaxed);
        }
    }
}

impl Counts {
    pub fn counter(&'static self) -> Counter {
        Counter {
            counts: self,
            slot: (self.threads.fetch_add(1, Relaxed) + 1).min(SLOTS - 1),
        }
    }

    /// Without a shared page, a reader has only the tally of the last flush.
    pub(crate) fn share(&self, process_file: &Path) {
        let beside = counts::beside(process_file);
        let page = process_file
            .parent()
            .filter(|folder| is_safe_to_map(folder))
            .and_then(|_| map(&beside))
            .or_else(|| {
                let path = counts::in_memory(process_file);
                map(&path).inspect(|_| drop(self.outside.set(path)))
            });
        if let Some(page) = page {
            self.shared.set(page).ok();
        }
    }

    /// For the writer, which thereby keeps the shared page whole.
    pub(crate) fn made(&self) -> Made {
        let early = self.private.made();
        self.shared.get().map_or(early, |shared| {
            for (word, count) in shared.0.iter().zip(early.words()) {
                word.store(count, Relaxed);
            }
            shared.made()
        })
    }

    /// The tally now holds the counts, so nothing need be left outside the profile.
    pub(crate) fn end(&self) {
        if let Some(shared) = self.shared.get() {
            shared.0[ENDED_WORD].store(1, Relaxed);
        }
        if let Some(path) = self.outside.get() {
            std::fs::remove_file(path).ok();
        }
    }
}

/// On a network or copy-on-write file system, a store to a mapped page can stall the program's
/// thread, or kill it when the disk is full.
fn is_safe_to_map(folder: &Path) -> bool {
    let safe = [
        libc::EXT4_SUPER_MAGIC,
        libc::XFS_SUPER_MAGIC,
        libc::TMPFS_MAGIC,
        libc::OVERLAYFS_SUPER_MAGIC,
    ];
    CString::new(folder.as_os_str().as_bytes()).is_ok_and(|folder| {
        // SAFETY: the path is a C string, and all zeros is a valid `statfs`.
        unsafe {
            let mut status: libc::statfs = std::mem::zeroed();
            libc::statfs(folder.as_ptr(), &mut status) == 0 && safe.contains(&status.f_type)
        }
    })
}

fn map(path: &Path) -> Option<&'static Page> {
    let mut file = File::create_new(path).ok()?;
    // Written out, so that no later store needs room on the disk.
    let page = file.write_all(&[0; PAGE_BYTES]).ok().and_then(|()| {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let (anywhere, file) = (std::ptr::null_mut(), file.as_raw_fd());
        // SAFETY: the file is as long as a `Page`, any bytes make one, and it is never unmapped.
        unsafe {
            let page = libc::mmap(anywhere, PAGE_BYTES, access, libc::MAP_SHARED, file, 0);
            (page != libc::MAP_FAILED).then(|| &*page.cast::<Page>())
        }
    });
    if page.is_none() {
        std::fs::remove_file(path).ok();
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_sees_every_thread_s_launches_from_before_and_after_the_sharing() {
        let folder = tempfile::tempdir().unwrap();
        let file = (folder.path()).join(format!("test-{}.frames", std::process::id()));
        let counts: &'static Counts = Box::leak(Box::default());
        counts.counter().launched_kernel();
        counts.share(&file);
        counts.made();
        std::thread::scope(|scope| {
            for _ in 0..2 * SLOTS {
                scope.spawn(|| {
                    let counter = counts.counter();
                    (0..1000).for_each(|_| counter.launched_kernel());
                    counter.launched_graph(Some(3));
                    counter.launched_graph(None);
                });
            }
        });
        let read = counts::read(&file, std::process::id()).unwrap();
        counts.end();
        assert_eq!((read.made.words(), read.ended), ([64_001, 192, 64], false));
    }
}
