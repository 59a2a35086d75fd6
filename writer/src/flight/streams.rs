//! Works out what has finished, without asking the driver: that could block, or ruin a capture.
//!
//! A stream runs in order. So a launch has finished when the GPU has given its record or that of a
//! later one, or when the program has waited for its stream, its context, an event behind it, or
//! another stream that waited for such an event. Threads race, so "later" means a call that began
//! after the launch's had returned.

use std::num::NonZeroU32;

use gpuprof_record::snapshot::{Backlog, StreamName, Unfinished};
use rustc_hash::FxHashMap;

use super::queue::{Mark, Queue};
use crate::order::{Order, Place, Step};
use crate::recent::Recent;

const MAX_STREAMS: usize = 512;
/// Over all streams.
const CROWD: usize = 32 << 10;

/// By which a launch's records find it.
#[derive(Clone, Copy)]
pub struct Ticket {
    queue: NonZeroU32,
    serial: u32,
    start_ns: u64,
}

#[derive(Clone)]
pub struct Flight {
    ids: FxHashMap<StreamName, NonZeroU32>,
    queues: FxHashMap<NonZeroU32, Queue>,
    next_id: NonZeroU32,
    entries: usize,
    /// What each event stands behind.
    events: Recent<u64, Mark>,
    implied: Vec<Mark>,
}

impl Default for Flight {
    fn default() -> Self {
        Self {
            ids: FxHashMap::default(),
            queues: FxHashMap::default(),
            next_id: NonZeroU32::MIN,
            entries: 0,
            events: Recent::new(4096),
            implied: Vec::new(),
        }
    }
}

impl Flight {
    /// A launch gets a ticket.
    #[inline]
    pub fn add(&mut self, order: &Order) -> Option<Ticket> {
        let (start_ns, thread) = (order.start_ns, order.thread);
        let mark = |queue| Mark {
            queue,
            time_ns: start_ns,
        };
        // Another thread may have recorded the event anew since this call began.
        let mut behind = |event| (self.events.get(&event)).filter(|it| it.time_ns <= start_ns);
        match order.step {
            Step::Launched(work, stack) => {
                let launch = Unfinished {
                    time_ns: order.end_ns,
                    thread,
                    work,
                    stack,
                };
                let is_crowded = self.entries >= CROWD;
                let (queue, own) = self.queue(order);
                let (before, serial) = (own.len(), own.push(launch, is_crowded));
                self.entries += own.len() - before;
                return Some(Ticket {
                    queue,
                    serial,
                    start_ns,
                });
            }
            Step::StreamDone => {
                let queue = *self.ids.get(&order.place.stream(thread))?;
                self.finish(mark(queue));
            }
            Step::ContextDone => {
                let own = (self.queues.iter()).filter(|it| it.1.context == order.place.context);
                self.implied.extend(own.map(|(&queue, _)| mark(queue)));
                let first = self.implied.pop()?;
                self.finish(first);
            }
            Step::Recorded(event) => {
                let queue = self.queue(order).0;
                self.events.insert(event, mark(queue));
            }
            Step::Awaited(event) => {
                let mark = behind(event)?;
                self.queue(order).1.wait_for(order.end_ns, mark);
            }
            Step::Reached(event) => {
                let mark = behind(event)?;
                self.finish(mark);
            }
        }
        None
    }

    /// One of the launch's kernels has run to its end.
    #[inline]
    pub fn ran(&mut self, ticket: Ticket) {
        if let Some(queue) = self.queues.get_mut(&ticket.queue) {
            queue.count_record(ticket.serial);
            self.finish(Mark {
                queue: ticket.queue,
                time_ns: ticket.start_ns,
            });
        }
    }

    #[inline]
    fn finish(&mut self, first: Mark) {
        let mut next = Some(first);
        while let Some(mark) = next {
            if let Some(queue) = self.queues.get_mut(&mark.queue) {
                let before = queue.len();
                queue.finish_until(mark.time_ns, &mut self.implied);
                self.entries -= before - queue.len();
            }
            next = self.implied.pop();
        }
    }

    #[inline]
    fn queue(&mut self, order: &Order) -> (NonZeroU32, &mut Queue) {
        let (Place { context, .. }, name) = (order.place, order.place.stream(order.thread));
        let id = (self.ids.get(&name).copied()).unwrap_or_else(|| self.admit(name));
        let queue = (self.queues.entry(id)).or_insert_with(|| Queue::new(name, context));
        (queue.context, queue.used_ns) = (context, order.end_ns);
        (id, queue)
    }

    /// An empty stream makes room if there is one, and otherwise the one unused for longest.
    #[cold]
    fn admit(&mut self, name: StreamName) -> NonZeroU32 {
        if self.queues.len() >= MAX_STREAMS
            && let Some((&id, _)) =
                (self.queues.iter()).min_by_key(|(_, it)| (it.len() > 0, it.used_ns))
            && let Some(queue) = self.queues.remove(&id)
        {
            self.ids.remove(&queue.name);
            self.entries -= queue.len();
        }
        self.next_id = self.next_id.checked_add(1).unwrap_or(NonZeroU32::MIN);
        self.ids.insert(name, self.next_id);
        self.next_id
    }

    /// Gives back the memory of bursts that are over.
    pub fn trim(&mut self) {
        self.queues.values_mut().for_each(Queue::trim);
    }

    /// The stream with the oldest launch comes first.
    pub fn backlogs(&self, time_ns: u64) -> Vec<Backlog> {
        let queues = self.queues.values();
        let mut backlogs: Vec<_> = queues.filter_map(|it| it.backlog(time_ns)).collect();
        backlogs.sort_by_key(|backlog| backlog.launches[0].time_ns);
        backlogs
    }
}
