//! Asks one of our threads to do something, and waits for it under a limit.

use std::io;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicU64,
    Ordering::{AcqRel, Acquire, Release},
};
use std::time::Duration;

use crate::aside::Aside;
use crate::threads::{self, Descriptors, Handle};

/// What a [`Worker`] can be asked for.
pub trait Request: Copy {
    /// Below 4.
    fn index(self) -> usize;
}

/// Asking takes no lock and no memory, so a signal handler may.
pub struct Worker<R> {
    thread: OnceLock<Handle>,
    /// For each kind of request, how many were made and how many are done.
    counts: [(AtomicU64, AtomicU64); 4],
    kind: PhantomData<R>,
}

impl<R> Default for Worker<R> {
    fn default() -> Self {
        Self {
            thread: OnceLock::new(),
            counts: Default::default(),
            kind: PhantomData,
        }
    }
}

impl<R: Request> Worker<R> {
    /// `body` parks between its rounds, and [serves](Self::serve) each kind of request in each.
    pub fn start(
        &self,
        name: &str,
        descriptors: Descriptors,
        body: impl FnOnce(Aside) + Send + 'static,
    ) -> io::Result<()> {
        let thread = threads::spawn(name, descriptors, body)?;
        self.thread.get_or_init(|| thread);
        Ok(())
    }

    pub fn wake(&self) {
        if let Some(thread) = self.thread.get() {
            thread.unpark();
        }
    }

    /// Returns whether it was done within `limit`.
    pub fn ask(&self, aside: Aside, request: R, limit: Duration) -> bool {
        let (made, done) = &self.counts[request.index()];
        let ticket = made.fetch_add(1, AcqRel) + 1;
        self.wake();
        self.thread.get().is_some() && aside.wait_until(limit, || done.load(Acquire) >= ticket)
    }

    /// On the worker's thread: does `work` if it has been asked for.
    pub fn serve(&self, request: R, work: impl FnOnce()) {
        let (made, done) = &self.counts[request.index()];
        let ticket = made.load(Acquire);
        if ticket > done.load(Acquire) {
            work();
            done.store(ticket, Release);
        }
    }
}
