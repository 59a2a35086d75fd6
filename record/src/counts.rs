//! The page of shared memory in which a process counts its launches as it makes them.
//!
//! It outlives the process, so a reader knows what a SIGKILL took. The page is 32 slots of 16
//! little-endian words. Threads count in slots of their own, whose first three words are the fields
//! of [`Made`] and add up. One more word of the first slot says whether the process ended in order.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, test_kill_process};

use crate::folder;

pub const SLOTS: usize = 32;
pub const SLOT_WORDS: usize = 16;
pub const PAGE_BYTES: usize = SLOTS * SLOT_WORDS * size_of::<u64>();
/// Not 0 once the process has flushed for the last time.
pub const ENDED_WORD: usize = 3;

/// What the program launched inside the capture windows, by calls that succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Made {
    /// Kernels launched one by one.
    pub launches: u64,
    pub graph_kernels: u64,
    /// Launches of graphs whose number of kernels is not known.
    pub unsized_graphs: u64,
}

impl Made {
    pub fn words(self) -> [u64; 3] {
        [self.launches, self.graph_kernels, self.unsized_graphs]
    }

    /// Adds up a page, whose words `word` gives by their place.
    pub fn in_page(word: impl Fn(usize) -> u64) -> Self {
        let [launches, graph_kernels, unsized_graphs] = [0, 1, 2].map(|field| {
            (0..SLOTS)
                .map(|slot| word(slot * SLOT_WORDS + field))
                .fold(0, u64::saturating_add)
        });
        Self {
            launches,
            graph_kernels,
            unsized_graphs,
        }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            launches: self.launches.saturating_sub(earlier.launches),
            graph_kernels: self.graph_kernels.saturating_sub(earlier.graph_kernels),
            unsized_graphs: self.unsized_graphs.saturating_sub(earlier.unsized_graphs),
        }
    }

    pub fn kernels(self) -> u64 {
        self.launches.saturating_add(self.graph_kernels)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub made: Made,
    pub ended: bool,
}

/// Where the page of this process file belongs.
pub fn beside(process_file: &Path) -> PathBuf {
    process_file.with_extension("counts")
}

/// Where it is kept meanwhile, if the profile's file system is no safe place for mapped memory.
pub fn in_memory(process_file: &Path) -> PathBuf {
    let name = beside(process_file);
    let name = name.file_name().unwrap_or_default().display();
    format!("/dev/shm/gpuprof-{name}").into()
}

/// Reads the page of process `pid`'s file. One that a dead process left in memory is moved into the
/// profile.
pub fn read(process_file: &Path, pid: u32) -> Option<Counts> {
    let page = read_page(&beside(process_file)).or_else(|| fetch(process_file, pid))?;
    let word = |place: usize| u64::from_le_bytes(page.as_chunks().0[place]);
    Some(Counts {
        made: Made::in_page(word),
        ended: word(ENDED_WORD) != 0,
    })
}

fn fetch(process_file: &Path, pid: u32) -> Option<[u8; PAGE_BYTES]> {
    let path = in_memory(process_file);
    let owner = |path: &Path| path.symlink_metadata().ok().map(|file| file.uid());
    let page = read_page(&path).filter(|_| owner(&path) == owner(process_file))?;
    let is_gone = Pid::from_raw(pid.try_into().ok()?)
        .is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH));
    if is_gone && folder::write_atomically(&beside(process_file), &page).is_ok() {
        std::fs::remove_file(path).ok();
    }
    Some(page)
}

fn read_page(path: &Path) -> Option<[u8; PAGE_BYTES]> {
    let mut page = [0; PAGE_BYTES];
    folder::open_inside(path).ok()?.read_exact(&mut page).ok()?;
    Some(page)
}
