//! How far loading has come.

use std::io::Read;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Another thread may watch it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    reading: AtomicBool,
}

impl Progress {
    /// The present step, and the fraction of it that is done.
    pub fn step(&self) -> (&'static str, f64) {
        let step = if self.reading.load(Ordering::Relaxed) {
            "Reading the profile"
        } else {
            "Looking up symbols and source"
        };
        (
            step,
            gpuprof_terms::sum::ratio(
                self.done.load(Ordering::Relaxed),
                self.total.load(Ordering::Relaxed),
            )
            .min(1.0),
        )
    }

    pub(crate) fn set(&self, reading: bool, done: u64, total: u64) {
        self.reading.store(reading, Ordering::Relaxed);
        self.done.store(done, Ordering::Relaxed);
        self.total.store(total, Ordering::Relaxed);
    }
}

pub struct Counted<'a, R>(pub R, pub &'a Progress);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let bytes = self.0.read(buffer)?;
        self.1.done.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(bytes)
    }
}
