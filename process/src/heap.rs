//! A heap of our own, for the library.
//!
//! A thread of the program's may be stuck with `malloc`'s lock held, or be interrupted there by the
//! signal that ends it. Our threads must still be able to say so. And no one ever waits for these
//! arenas either: one that is busy, or was left locked by a `fork`, is passed over.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{
    AtomicBool, AtomicPtr,
    Ordering::{Acquire, Relaxed, Release},
};
use std::sync::{Mutex, MutexGuard};

use dlmalloc::Dlmalloc;

/// More than the threads that are ever inside the allocator at once.
const ARENAS: usize = 64;
/// In place of an arena's index: the block is a mapping of its own, or the C library's.
const MAPPED: usize = ARENAS;
const LENT: usize = ARENAS + 1;
/// An arena keeps what is freed in its middle, and so gets nothing larger than an activity buffer.
const LARGE_BYTES: usize = 2 << 20;
/// A fresh mapping is zero without being touched.
const LARGE_ZEROED_BYTES: usize = 128 << 10;
const PAGE_BYTES: usize = 4096;

/// It lies just before each block.
#[repr(C)]
struct Header {
    arena: usize,
    /// The next among those that were freed while the arena was busy.
    next: *mut Header,
    /// With the header, as the arena was asked.
    whole: Layout,
}

struct Arena {
    blocks: Mutex<Dlmalloc>,
    freed: AtomicPtr<Header>,
}

pub struct Heap {
    arenas: [Arena; ARENAS],
    borrows: AtomicBool,
}

fn lead(align: usize) -> usize {
    size_of::<Header>().next_multiple_of(align)
}

fn with_header(size: usize, align: usize) -> Option<Layout> {
    let align = align.max(align_of::<Header>());
    Layout::from_size_align(size.checked_add(lead(align))?, align).ok()
}

/// # Safety
/// `header` is that of a live block of this arena.
unsafe fn free(blocks: &mut Dlmalloc, header: *mut Header) {
    // SAFETY: the caller vouches for it, and the arena's block begins this far before ours.
    unsafe {
        let whole = (*header).whole;
        let start = header.add(1).cast::<u8>().sub(lead(whole.align()));
        blocks.free(start, whole.size(), whole.align());
    }
}

/// # Safety
/// `start` is null or a block with this layout, from where `arena` says.
unsafe fn label(start: *mut u8, arena: usize, whole: Layout) -> *mut u8 {
    if start.is_null() {
        return start;
    }
    // SAFETY: the layout has room for the header before the block, and aligns both.
    unsafe {
        let (block, next) = (start.add(lead(whole.align())), null_mut());
        (block.cast::<Header>().sub(1)).write(Header { arena, next, whole });
        block
    }
}

impl Arena {
    fn try_enter(&self) -> Option<MutexGuard<'_, Dlmalloc>> {
        let mut blocks = self.blocks.try_lock().ok()?;
        if !self.freed.load(Relaxed).is_null() {
            let mut header = self.freed.swap(null_mut(), Acquire);
            while !header.is_null() {
                // SAFETY: the list holds live blocks of this arena, and is now ours alone.
                unsafe {
                    let next = (*header).next;
                    free(&mut blocks, header);
                    header = next;
                }
            }
        }
        Some(blocks)
    }
}

fn map(whole: Layout) -> *mut u8 {
    let (access, flags) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: the kernel chooses the place, and a page is aligned enough: see `is_mapped`.
    match unsafe { libc::mmap(null_mut(), whole.size(), access, flags, -1, 0) } {
        libc::MAP_FAILED => null_mut(),
        // SAFETY: as above.
        start => unsafe { label(start.cast(), MAPPED, whole) },
    }
}

impl Heap {
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self {
            arenas: [const {
                Arena {
                    blocks: Mutex::new(Dlmalloc::new()),
                    freed: AtomicPtr::new(null_mut()),
                }
            }; ARENAS],
            borrows: AtomicBool::new(false),
        }
    }

    /// Takes later blocks from the C library, where a tool that watches `malloc` sees them.
    pub fn borrow_from_libc(&self) {
        self.borrows.store(true, Relaxed);
    }

    fn is_mapped(&self, whole: Layout, from_bytes: usize) -> bool {
        whole.size() >= from_bytes && whole.align() <= PAGE_BYTES && !self.borrows.load(Relaxed)
    }

    fn take(&self, whole: Layout) -> *mut u8 {
        if self.is_mapped(whole, LARGE_BYTES) {
            return map(whole);
        } else if self.borrows.load(Relaxed) {
            // SAFETY: with its header, the size is not zero.
            return unsafe { label(System.alloc(whole), LENT, whole) };
        }
        loop {
            for (index, arena) in self.arenas.iter().enumerate() {
                if let Some(mut blocks) = arena.try_enter() {
                    // SAFETY: as above, and the block is this arena's.
                    return unsafe {
                        label(blocks.malloc(whole.size(), whole.align()), index, whole)
                    };
                }
            }
            std::thread::yield_now();
        }
    }
}

// SAFETY: each block is aligned as asked, and its header says where it goes back to.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_header(layout.size(), layout.align()).map_or(null_mut(), |whole| self.take(whole))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match with_header(layout.size(), layout.align()) {
            None => null_mut(),
            Some(whole) if self.is_mapped(whole, LARGE_ZEROED_BYTES) => map(whole),
            Some(whole) => {
                let block = self.take(whole);
                if !block.is_null() {
                    // SAFETY: the block is this large.
                    unsafe { block.write_bytes(0, layout.size()) };
                }
                block
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: a live block has its header before it, and is ours from here on.
        unsafe {
            let header = block.cast::<Header>().sub(1);
            let Header { arena, whole, .. } = header.read();
            let start = block.sub(lead(whole.align()));
            match self.arenas.get(arena) {
                None if arena == LENT => System.dealloc(start, whole),
                None => _ = libc::munmap(start.cast(), whole.size()),
                Some(arena) if let Some(mut blocks) = arena.try_enter() => {
                    free(&mut blocks, header)
                }
                Some(arena) => {
                    let link = |first| {
                        (*header).next = first;
                        Some(header)
                    };
                    arena.freed.fetch_update(Release, Relaxed, link).ok();
                }
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Some(new) = with_header(size, layout.align()) else {
            return null_mut();
        };
        // SAFETY: a live block has its header before it, and the caller vouches for the sizes.
        unsafe {
            let Header { arena, whole, .. } = block.cast::<Header>().sub(1).read();
            let (start, is_large) = (block.sub(lead(whole.align())), new.size() >= LARGE_BYTES);
            if arena == MAPPED && is_large {
                let flags = libc::MREMAP_MAYMOVE;
                return match libc::mremap(start.cast(), whole.size(), new.size(), flags) {
                    libc::MAP_FAILED => null_mut(),
                    moved => label(moved.cast(), MAPPED, new),
                };
            }
            let stays = !is_large && !self.borrows.load(Relaxed);
            if let Some(own) = self.arenas.get(arena).filter(|_| stays)
                && let Some(mut blocks) = own.try_enter()
            {
                let moved = blocks.realloc(start, whole.size(), whole.align(), new.size());
                return label(moved, arena, new);
            }
            let moved = self.take(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_alignment_and_bytes_while_an_arena_stays_locked() {
        let heap = Heap::new();
        for align in [1, 8, 16, 128, 4096] {
            let [small, large] =
                [100, 100_000].map(|size| Layout::from_size_align(size, align).unwrap());
            // SAFETY: each block is used within its layout, and freed once.
            unsafe {
                let first = heap.alloc(small);
                first.write_bytes(7, small.size());
                let grown = heap.realloc(first, small, large.size());
                let stuck = heap.arenas[0].try_enter().unwrap();
                let moved = heap.realloc(grown, large, small.size());
                assert!(
                    [first, grown, moved]
                        .iter()
                        .all(|it| it.addr() % align == 0)
                );
                assert_eq!(std::slice::from_raw_parts(moved, 100), [7; 100]);
                assert!(!heap.arenas[0].freed.load(Relaxed).is_null());
                heap.dealloc(moved, small);
                drop(stuck);
                drop(heap.arenas[0].try_enter());
                assert!(heap.arenas[0].freed.load(Relaxed).is_null());
            }
        }
    }

    #[test]
    fn a_block_keeps_its_bytes_on_its_way_through_every_home() {
        let heap = Heap::new();
        let layout = |size| Layout::from_size_align(size, 64).unwrap();
        let sizes = [100, LARGE_BYTES, 3 * LARGE_BYTES, 200, 300];
        // SAFETY: the block is used within its layout, and freed once.
        unsafe {
            let (mut block, mut homes) = (heap.alloc_zeroed(layout(100)), Vec::new());
            block.write_bytes(7, 50);
            for pair in sizes.windows(2) {
                if pair[1] == 300 {
                    heap.borrow_from_libc();
                }
                block = heap.realloc(block, layout(pair[0]), pair[1]);
                homes.push(block.cast::<Header>().sub(1).read().arena);
                let bytes = std::slice::from_raw_parts(block, 100);
                assert!(block.addr() % 64 == 0 && bytes == [[7; 50], [0; 50]].concat());
            }
            assert_eq!(homes, [MAPPED, MAPPED, 0, LENT]);
            heap.dealloc(block, layout(300));
        }
    }

    #[test]
    fn a_large_zeroed_block_is_a_fresh_mapping() {
        let (heap, layout) = (Heap::new(), Layout::new::<[u8; LARGE_ZEROED_BYTES]>());
        // SAFETY: as above.
        unsafe {
            let block = heap.alloc_zeroed(layout);
            assert_eq!(block.cast::<Header>().sub(1).read().arena, MAPPED);
            heap.dealloc(block, layout);
        }
    }
}
