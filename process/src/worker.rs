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

#[derive(Clone, Copy)]
pub struct Posted<R>(R, u64);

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
        self.wait(aside, self.post(request), limit)
    }

    /// Asks without waiting.
    pub fn post(&self, request: R) -> Posted<R> {
        let ticket = self.counts[request.index()].0.fetch_add(1, AcqRel) + 1;
        self.wake();
        Posted(request, ticket)
    }

    /// Returns whether it was done within `limit`.
    pub fn wait(&self, aside: Aside, posted: Posted<R>, limit: Duration) -> bool {
        self.thread.get().is_some() && aside.wait_until(limit, || self.is_done(posted))
    }

    pub fn is_done(&self, Posted(request, ticket): Posted<R>) -> bool {
        self.counts[request.index()].1.load(Acquire) >= ticket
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
