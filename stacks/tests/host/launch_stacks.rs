use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::hint::black_box;

use gpuprof_record::{StackId, limits};

use crate::recorder::{Recorder, callers_by_glibc, page_offsets};

struct CountingAllocator;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Calls `leaf` under `depth` more frames of one size. The bits of `path` choose between two call sites.
#[inline(never)]
fn descend(depth: u32, path: u64, leaf: &mut dyn FnMut()) -> u64 {
    if depth == 0 {
        leaf();
        0
    } else if path & 1 == 0 {
        black_box(descend(depth - 1, path >> 1, leaf)) + 1
    } else {
        black_box(descend(depth - 1, path >> 1, black_box(leaf))) ^ 7
    }
}

#[inline(never)]
fn launch(recorder: &Recorder) -> StackId {
    black_box(recorder.call(true).unwrap())
}

#[test]
fn stacks_that_differ_in_one_frame_equal_glibcs_and_are_defined_once() {
    let mut recorder = Recorder::new();
    let mut taken = Vec::new();
    for path in (0..64).cycle().take(3 * 64) {
        descend(6, path, &mut || {
            taken.push((launch(&recorder), callers_by_glibc()))
        });
    }
    let stacks = &recorder.read().stacks;
    assert_eq!(stacks.len(), 64);
    assert_eq!(
        taken.iter().map(|(id, _)| id).collect::<HashSet<_>>().len(),
        64
    );
    for (id, callers) in taken {
        assert!(page_offsets(&stacks[&id]).starts_with(&callers));
        assert!(!stacks[&id].truncated);
    }
}

#[test]
fn a_known_stack_allocates_nothing() {
    let recorder = Recorder::new();
    let allocations = [0, 1].map(|_| {
        let before = ALLOCATIONS.get();
        for path in 0..100 {
            descend(60, path, &mut || _ = launch(&recorder));
        }
        ALLOCATIONS.get() - before
    });
    assert!(allocations[0] > 0);
    assert_eq!(allocations[1], 0);
}

#[test]
fn deep_recursion_keeps_its_innermost_frames() {
    let mut recorder = Recorder::new();
    let mut id = None;
    descend(10_000, 0, &mut || id = Some(launch(&recorder)));
    let stack = &recorder.read().stacks[&id.unwrap()];
    assert!(stack.truncated);
    assert_eq!(stack.frames.len(), limits::STACK_DEPTH);
    assert_ne!(stack.frames.first(), stack.frames.last());
}

#[test]
fn stacks_stay_right_when_the_tables_start_afresh() {
    let mut recorder = Recorder::new();
    let mut taken = Vec::new();
    for path in (0..1500).chain(0..10) {
        descend(200, path, &mut || taken.push(launch(&recorder)));
    }
    assert_eq!(recorder.read().stacks.len(), 1500);
    assert_eq!(taken[..10], taken[1500..]);
}
