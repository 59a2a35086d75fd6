//! The process's end. It keeps no descriptor.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use gpuprof_process::{Aside, Guest, Lock};

use crate::mailbox::{Mailbox, RING_BYTES};
use crate::message::{HEAD_BYTES, Message};

/// A launcher that leaves the ring full for this long, such as a stopped one, is done without.
const PATIENCE: Duration = Duration::from_millis(500);
/// Ranges leave this much of the ring to the other messages.
const RESERVED_BYTES: usize = 64 << 10;

pub struct Sender {
    /// The launcher's pid, and the shared file.
    offer: Option<(u32, PathBuf)>,
    pub(crate) start_ns: u64,
    mailbox: OnceLock<Option<Mailbox>>,
    /// Whether ranges go to the launcher. It turns false only while `turn` is held, or cannot be had.
    is_open: AtomicBool,
    turn: Lock<()>,
}

impl Sender {
    /// For a program that was loaded at `start_ns`. It does nothing until it is attached.
    pub fn new(offer: Option<(u32, PathBuf)>, start_ns: u64) -> Self {
        Self {
            offer,
            start_ns,
            mailbox: OnceLock::new(),
            is_open: AtomicBool::new(false),
            turn: Lock::default(),
        }
    }

    /// Maps the file, once, if this is the process that the launcher started.
    pub fn attach(&self, _: Aside) {
        self.mailbox.get_or_init(|| {
            let (_, path) = self.offer.as_ref().filter(|_| self.has_launcher())?;
            let mailbox =
                Mailbox::map(&File::options().read(true).write(true).open(path).ok()?).ok()?;
            let is_ours = mailbox.header().child.load(Acquire) == std::process::id();
            let start_ns = self.start_ns;
            let is_attached = is_ours && write(&mailbox, &Message::Attached { start_ns }, 0);
            self.is_open.store(is_attached, Relaxed);
            is_attached.then_some(mailbox)
        });
    }

    pub(crate) fn has_launcher(&self) -> bool {
        self.offer
            .as_ref()
            .is_some_and(|offer| offer.0 == parent_id())
    }

    fn mailbox(&self) -> Option<&Mailbox> {
        self.mailbox.get()?.as_ref()
    }

    /// Whether [`Self::send`] is worth calling.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    /// For ranges. On `false` the launcher does not get it. A record must be sent from aside.
    #[inline(never)]
    pub fn send(&self, guest: Guest, message: &Message) -> bool {
        let Some(mailbox) = self.mailbox() else {
            return false;
        };
        // `None` while it has to wait.
        let attempt = || {
            let _turn = self.turn.try_lock()?;
            let is_open = self.is_open();
            (!is_open || write(mailbox, message, RESERVED_BYTES)).then_some(is_open)
        };
        let mut sent = attempt();
        if sent.is_none() && self.is_open() {
            let mut retry = || {
                sent = attempt();
                sent.is_some()
            };
            if !guest.aside(|aside| aside.wait_until(PATIENCE, &mut retry)) {
                self.is_open.store(false, Relaxed);
                mailbox.header().has_given_up.store(1, Relaxed);
            }
        }
        sent == Some(true)
    }

    /// Counts a span that the launcher did not get, and would miss if CUDA never started.
    #[inline]
    pub fn count_unsent(&self) {
        if let Some(header) = self.mailbox().map(Mailbox::header)
            && header.has_given_up.load(Relaxed) != 0
        {
            header.unsent_spans.fetch_add(1, Relaxed);
        }
    }

    /// From now on ranges stay here. Returns whether there is a launcher to take over from.
    pub fn begin_taking_over(&self, aside: Aside) -> bool {
        self.attach(aside);
        self.say_last(aside, &Message::TakingOver)
    }

    /// Samples from `time_ns` on are this process's to take.
    pub fn took_over(&self, aside: Aside, time_ns: u64) {
        self.say_last(aside, &Message::TookOver { time_ns });
    }

    fn say_last(&self, aside: Aside, message: &Message) -> bool {
        self.mailbox().is_some_and(|mailbox| {
            let turn = self.turn.lock(aside, PATIENCE);
            self.is_open.store(false, Relaxed);
            turn.is_some() && write(mailbox, message, 0)
        })
    }

    /// Once the launcher has finished its file. The path is empty if it has none.
    pub(crate) fn finished_file(&self) -> Option<PathBuf> {
        let header = self.mailbox()?.header();
        (header.finished_for.load(Acquire) == self.start_ns).then(|| {
            let bytes = header.path.iter().map(|byte| byte.load(Relaxed));
            OsString::from_vec(bytes.take_while(|&byte| byte != 0).collect()).into()
        })
    }
}

fn write(mailbox: &Mailbox, message: &Message, spare_bytes: usize) -> bool {
    let (head, body) = message.encode();
    let fits = HEAD_BYTES + body.len() + spare_bytes <= RING_BYTES.saturating_sub(mailbox.used());
    if fits {
        mailbox.write(head.as_flattened(), &body);
    }
    fits
}
