//! The state of this process. It is made on first use, starts no thread, and is never freed.
//!
//! A forked child forgets its parent's state and makes its own, because the parent's locks may be
//! held by threads that the child does not have. So nothing else in the library may be a static
//! with a lock, and a thread-local must remember which [`Process`] it was filled for.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use gpuprof_forcing::compilers::Texts;
use gpuprof_record::Notice;
use gpuprof_record::options::Options;

use crate::host::Host;
use crate::outbox::Outbox;
use crate::session::Session;

pub struct Process {
    pub options: Options,
    pub outbox: &'static Outbox,
    pub host: Host,
    pub(crate) texts: Texts,
    /// Set once recording has started, or has been found not to be wanted.
    pub(crate) session: OnceLock<Option<&'static Session>>,
}

static CURRENT: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

#[inline]
pub fn existing() -> Option<&'static Process> {
    // SAFETY: the pointer is null or a leaked box.
    unsafe { CURRENT.load(Ordering::Acquire).as_ref() }
}

#[inline]
pub fn current() -> &'static Process {
    existing().unwrap_or_else(create)
}

pub(crate) fn forget() {
    CURRENT.store(std::ptr::null_mut(), Ordering::Release);
}

#[cold]
fn create() -> &'static Process {
    note_panics();
    let (options, errors) = Options::from_variables(|name| std::env::var_os(name));
    let outbox: &'static Outbox = Box::leak(Box::default());
    errors
        .into_iter()
        .for_each(|error| outbox.note(Notice::BadOption { error }));
    let host = Host::new(outbox, &options, crate::load::start_ns());
    let made = Box::into_raw(Box::new(Process {
        options,
        outbox,
        host,
        texts: Texts::default(),
        session: OnceLock::new(),
    }));
    let winner = CURRENT
        .compare_exchange(
            std::ptr::null_mut(),
            made,
            Ordering::AcqRel,
            Ordering::Acquire,
        )
        .err()
        .unwrap_or(made);
    // SAFETY: both are leaked boxes.
    unsafe { &*winner }
}

/// Sends panics to the profile instead of the program's stderr. The hook belongs to this library's
/// own copy of the standard library, so a Rust program keeps its own.
fn note_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if let Some(process) = existing() {
            process.outbox.note(Notice::InternalError {
                what: panic.to_string().replace('\n', " "),
            });
        }
    }));
}

impl gpuprof_writer::Sources for Process {
    fn collect(&self) -> bool {
        self.host.collect()
    }

    fn texts_of(&self, cubin: &[u8]) -> Vec<(String, std::sync::Arc<[u8]>)> {
        self.texts.of_cubin(cubin, self.outbox)
    }
}
