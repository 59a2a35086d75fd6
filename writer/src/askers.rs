//! The commands that wait for this process's status.

use gpuprof_process::clock;
use gpuprof_process::worker::Posted;
use gpuprof_record::requests::Ticket;

use crate::inbox::{Inbox, Look};

pub struct Asker {
    ticket: Ticket,
    asked_ns: u64,
    look: Posted<Look>,
}

impl Asker {
    /// The answer is a time, and the status the file's last snapshot if that is no older.
    pub fn answer(self) {
        self.ticket.answer(&self.asked_ns.to_le_bytes());
    }
}

#[derive(Default)]
pub struct Askers(Vec<Asker>);

impl Askers {
    pub fn add(&mut self, ticket: Ticket, inbox: &Inbox) {
        self.0.retain(|asker| !asker.ticket.is_withdrawn());
        self.0.push(Asker {
            ticket,
            asked_ns: clock::now_ns(),
            look: inbox.onlooker.post(Look::Asked),
        });
    }

    /// Those whose snapshot has been queued.
    pub fn take_served(&mut self, inbox: &Inbox) -> Vec<Asker> {
        let is_served = |asker: &mut Asker| inbox.onlooker.is_done(asker.look);
        self.0.extract_if(.., is_served).collect()
    }
}
