//! Both ends in one process, which takes its own parent for the launcher.

use std::os::unix::process::parent_id;

use gpuprof_handover::{Message, Receiver, Sender};
use gpuprof_process::guest;
use gpuprof_record::{NameId, RangeId, RangeSpan, Record, ThreadId};
use tempfile::NamedTempFile;

fn ends(is_admitted: bool) -> (Sender, Receiver) {
    let file = NamedTempFile::new().unwrap();
    let receiver = Receiver::create(file.as_file()).unwrap();
    if is_admitted {
        receiver.admit_this_process();
    }
    let sender = Sender::new(Some((parent_id(), file.path().into())), 7);
    guest::enter_aside(|aside| sender.attach(aside));
    (sender, receiver)
}

fn send(sender: &Sender, message: &Message) -> bool {
    guest::enter_aside(|aside| sender.send(aside.into(), message)).unwrap()
}

fn span(start_ns: u64) -> Message {
    Message::Closed(RangeSpan {
        start_ns,
        duration_ns: 3,
        thread: ThreadId(u32::MAX),
        range: RangeId(5),
    })
}

#[test]
fn messages_of_any_length_come_whole_and_in_order_as_the_ring_goes_round() {
    let (sender, receiver) = ends(true);
    assert_eq!(receiver.receive(), [Message::Attached { start_ns: 7 }]);
    for round in 0..300 {
        let name = Record::Name {
            id: NameId(round),
            text: "é".repeat(round as usize),
        };
        let mut sent: Vec<_> = (0..1000).map(span).collect();
        sent.push(Message::Record(Box::new(name)));
        assert!(sent.iter().all(|message| send(&sender, message)));
        assert_eq!(receiver.receive(), sent);
    }
    assert_eq!(receiver.take_unsent(), None);
}

#[test]
fn a_launcher_that_does_not_read_is_given_up_and_can_still_be_taken_over_from() {
    let (sender, receiver) = ends(true);
    let sent = (0..)
        .take_while(|&number| send(&sender, &span(number)))
        .count();
    assert!(!sender.is_open());
    sender.count_unsent();
    assert_eq!(
        guest::enter_aside(|aside| sender.begin_taking_over(aside)),
        Some(true)
    );
    let received = receiver.receive();
    assert_eq!(
        (received.len(), received.last()),
        (sent + 2, Some(&Message::TakingOver))
    );
    assert_eq!(receiver.take_unsent(), Some(1));
}

#[test]
fn only_the_admitted_process_is_heard() {
    let (sender, receiver) = ends(false);
    assert!(!send(&sender, &span(1)));
    assert_eq!(receiver.receive(), []);
}
