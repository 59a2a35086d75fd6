//! A lock that cannot be waited for without a bound.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use crate::aside::Aside;

/// For state that is held across a wait, or across a call into NVIDIA's code.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(held) => Some(held),
            Err(TryLockError::Poisoned(held)) => Some(held.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// `None` if it is still held after `limit`.
    pub fn lock(&self, aside: Aside, limit: Duration) -> Option<MutexGuard<'_, T>> {
        let mut held = None;
        aside.wait_until(limit, || {
            held = self.try_lock();
            held.is_some()
        });
        held
    }
}
