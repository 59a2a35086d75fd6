//! Shares a fixed amount of locked memory among the threads' perf buffers.
//!
//! Most threads of a large program never run. They get the smallest buffer, whose samples have no
//! stack, and a larger one from their first sample on.

use std::io;
use std::os::fd::OwnedFd;

use gpuprof_record::{Notice, ThreadId};

use super::event::Event;
use super::ring::Ring;
use crate::target::Target;
use gpuprof_process::{clock, threads};
use gpuprof_record::outbox::Outbox;

const BUDGET_BYTES: usize = 16 << 20;
/// While less than this is mapped, a new thread gets a buffer with stacks at once.
const PLENTY_BYTES: usize = 2 << 20;
/// Until it has handed over, the launcher's buffers take the same user's allowance of locked memory.
const SECOND_TRY_AFTER_NS: u64 = 100_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Idle,
    /// For when memory is short.
    Small,
    Busy,
    /// For the threads that call CUDA, whose stacks are the deepest and matter most.
    Launching,
}

impl Size {
    /// The buffer, and the copy of the stack in each sample. The rest of a sample takes under 128 bytes.
    fn bytes(self) -> (usize, u32) {
        match self {
            Self::Idle => (4 << 10, 0),
            Self::Small => (32 << 10, (4 << 10) - 128),
            Self::Busy => (256 << 10, (16 << 10) - 128),
            Self::Launching => (1 << 20, (32 << 10) - 128),
        }
    }
}

pub struct Buffer {
    pub ring: Ring,
    /// Kept only to wait on, and only where the program cannot close it and reuse its number.
    pub descriptor: Option<OwnedFd>,
}

pub struct Buffers {
    outbox: &'static Outbox,
    pub event: Event,
    mapped_bytes: usize,
    has_private_descriptors: bool,
    last_errno: Option<i32>,
    target: Target,
    was_locked_out: bool,
    second_try_ns: Option<u64>,
}

impl Buffers {
    /// Takes the first of the events that opens, or notes why none does.
    pub fn new(outbox: &'static Outbox, events: Vec<Event>, target: Target) -> Option<Self> {
        // SAFETY: asking for a descriptor's flags changes nothing.
        let has_private_descriptors = !target.is_own()
            || (0..3).all(|number| unsafe { libc::fcntl(number, libc::F_GETFD) } < 0);
        let mut refusal = None;
        for event in events {
            match event.open(threads::current_id(), 0) {
                Ok(_) => {
                    return Some(Self {
                        outbox,
                        event,
                        mapped_bytes: 0,
                        has_private_descriptors,
                        last_errno: None,
                        target,
                        was_locked_out: false,
                        second_try_ns: target
                            .is_own()
                            .then(|| clock::now_ns() + SECOND_TRY_AFTER_NS),
                    });
                }
                Err(error) => refusal = Some((event, error)),
            }
        }
        let (event, error) = refusal?;
        outbox.note(event.explain(&error));
        None
    }

    pub fn size_for_new_thread(&self) -> Size {
        if self.mapped_bytes < PLENTY_BYTES {
            Size::Busy
        } else {
            Size::Idle
        }
    }

    /// True once at most, if buffers that could not be had at first may be had now.
    pub fn is_due_for_second_try(&mut self, now_ns: u64) -> bool {
        self.second_try_ns
            .take_if(|due_ns| now_ns >= *due_ns)
            .is_some()
            && self.was_locked_out
    }

    pub fn is_short(&self) -> bool {
        self.mapped_bytes > BUDGET_BYTES / 4
    }

    /// Opens the largest buffer up to `wanted` that can be had, and notes what stands in the way.
    pub fn open(&mut self, thread: ThreadId, wanted: Size) -> Option<Buffer> {
        let mut is_memory_locked_out = false;
        for size in [Size::Launching, Size::Busy, Size::Small, Size::Idle] {
            let (ring_bytes, copy_bytes) = size.bytes();
            // Large buffers stop at half, which leaves small ones for 200 more threads.
            let budget = if size > Size::Small {
                BUDGET_BYTES / 2
            } else {
                BUDGET_BYTES
            };
            if size > wanted || size > Size::Idle && self.mapped_bytes + ring_bytes > budget {
                continue;
            }
            let descriptor = self
                .event
                .open(thread, copy_bytes)
                .map_err(|error| self.note(thread, &error))
                .ok()?;
            let Ok(ring) = Ring::map(&descriptor, ring_bytes) else {
                (is_memory_locked_out, self.was_locked_out) = (true, true);
                continue;
            };
            if size == Size::Idle && wanted > size {
                self.outbox.note(if is_memory_locked_out {
                    Notice::HostMemoryLimit
                } else {
                    Notice::ManyBusyThreads
                });
            }
            self.mapped_bytes += ring.mapped_bytes();
            let descriptor =
                (wanted == Size::Launching && self.has_private_descriptors).then_some(descriptor);
            return Some(Buffer { ring, descriptor });
        }
        self.outbox.note(Notice::HostMemoryLimit);
        None
    }

    pub fn close(&mut self, buffer: Buffer) {
        self.mapped_bytes -= buffer.ring.mapped_bytes();
    }

    fn note(&mut self, thread: ThreadId, error: &io::Error) {
        let errno = error.raw_os_error();
        // A thread that has just ended is no failure.
        let has_ended = matches!(errno, Some(libc::ESRCH | libc::ENOENT));
        if has_ended || errno == self.last_errno || self.target.has_ended(thread) {
            return;
        }
        self.last_errno = errno;
        self.outbox.note(match (self.target, error.kind()) {
            // The same event opened on a thread of the launcher's.
            (Target::Other(_), io::ErrorKind::PermissionDenied) => Notice::ProgramUnreadable {
                error: format!("perf_event_open: {error}"),
            },
            _ => self.event.explain(error),
        });
    }
}
