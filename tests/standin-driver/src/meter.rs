//! Measures a tool's callbacks, as `STANDIN_METER` asks. Each thread reads back its own figure.

use crate::clock::now_ns;
use crate::settings::{Meter, SETTINGS};
use std::cell::Cell;
use std::hint::black_box;

const PAINTED_WORDS: usize = 8 << 10;
const PAINT: u64 = 0x5afe_57ac_5afe_57ac;

thread_local!(static READING: Cell<u64> = const { Cell::new(0) });

pub fn around(callback: impl Fn()) {
    match SETTINGS.meter {
        None => callback(),
        Some(Meter::Time) => {
            let began_ns = now_ns();
            callback();
            READING.set(READING.get() + (now_ns() - began_ns));
        }
        Some(Meter::Stack) => {
            let painted = paint();
            callback();
            // SAFETY: the words are part of this thread's stack, which `paint` has touched.
            let is_paint = |word: &usize| unsafe { painted.add(*word).read_volatile() } == PAINT;
            let untouched = (0..PAINTED_WORDS).take_while(is_paint).count();
            READING.set(READING.get().max(8 * (PAINTED_WORDS - untouched) as u64));
        }
    }
}

/// Fills the stack below the caller's frame, and returns the deepest word.
#[inline(never)]
fn paint() -> *const u64 {
    let words = [PAINT; PAINTED_WORDS];
    black_box(&words).as_ptr()
}

/// The nanoseconds that this thread has spent in callbacks, or the most stack that one has used.
#[unsafe(no_mangle)]
extern "C" fn standin_meter() -> u64 {
    READING.get()
}
