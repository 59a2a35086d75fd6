use gpuprof_record::snapshot::Launched;
use gpuprof_record::{NameId, ThreadId};

use super::{Flight, Ticket};
use crate::order::{Order, Place, Step};

/// Each call takes a nanosecond, and begins one after the last.
#[derive(Default)]
struct Program {
    flight: Flight,
    now_ns: u64,
    context: usize,
    thread: u32,
}

impl Program {
    fn call(&mut self, stream: usize, step: Step) -> Option<Ticket> {
        self.now_ns += 2;
        self.flight.add(&Order {
            start_ns: self.now_ns - 1,
            end_ns: self.now_ns,
            thread: ThreadId(self.thread),
            place: Place::new(self.context, stream, false),
            step,
        })
    }

    fn launch(&mut self, stream: usize, name: u32) -> Ticket {
        let kernel = Launched::Kernel(Some(NameId(name)));
        self.call(stream, Step::Launched(kernel, None)).unwrap()
    }

    /// A graph counts as 0.
    fn unfinished(&self) -> Vec<Vec<u32>> {
        let name = |work| match work {
            Launched::Kernel(name) => name.unwrap().0,
            Launched::Graph(_) => 0,
        };
        (self.flight.backlogs(self.now_ns).iter())
            .map(|backlog| backlog.launches.iter().map(|it| name(it.work)).collect())
            .collect()
    }
}

#[test]
fn a_record_finishes_its_launch_and_those_before_it_on_that_stream() {
    let mut program = Program::default();
    let tickets = [(16, 1), (32, 2), (16, 3), (16, 4)].map(|(on, name)| program.launch(on, name));
    assert_eq!(program.unfinished(), [vec![1, 3, 4], vec![2]]);
    program.flight.ran(tickets[2]);
    assert_eq!(program.unfinished(), [[2], [4]]);
}

#[test]
fn a_graph_has_finished_with_the_last_of_its_kernels() {
    for (kernels, left) in [(Some(2), 0), (Some(3), 1), (None, 1)] {
        let mut program = Program::default();
        let graph = program.call(16, Step::Launched(Launched::Graph(kernels), None));
        (0..2).for_each(|_| program.flight.ran(graph.unwrap()));
        assert_eq!(program.unfinished().len(), left);
    }
}

#[test]
fn a_wait_covers_its_own_stream_or_context_alone() {
    let mut program = Program::default();
    for (context, thread, stream, name) in [(7, 1, 0, 1), (8, 1, 0, 2), (8, 1, 2, 3), (8, 2, 2, 4)]
    {
        (program.context, program.thread) = (context, thread);
        program.launch(stream, name);
    }
    program.call(2, Step::StreamDone);
    assert_eq!(program.unfinished(), [[1], [2], [3]]);
    program.call(0, Step::ContextDone);
    assert_eq!(program.unfinished(), [[1]]);
}

#[test]
fn a_launch_that_came_during_a_wait_is_not_covered_by_it() {
    let mut program = Program::default();
    program.launch(16, 1);
    let began_ns = program.now_ns;
    program.launch(16, 2);
    program.now_ns = began_ns;
    program.call(16, Step::StreamDone);
    assert_eq!(program.unfinished(), [[2]]);
}

#[test]
fn events_carry_the_news_from_stream_to_stream() {
    let mut program = Program::default();
    program.launch(16, 1);
    program.call(16, Step::Recorded(100));
    program.launch(16, 2);
    program.call(32, Step::Awaited(100));
    program.launch(32, 3);
    program.call(32, Step::Recorded(200));
    program.launch(32, 4);
    program.call(0, Step::Reached(300));
    assert_eq!(program.unfinished(), [[1, 2], [3, 4]]);
    program.call(0, Step::Reached(200));
    assert_eq!(program.unfinished(), [[2], [4]]);
}

#[test]
fn a_program_that_never_waits_keeps_a_bounded_list_that_says_so() {
    let mut program = Program::default();
    (0..100_000).for_each(|name| _ = program.launch(16, name));
    let backlog = &program.flight.backlogs(u64::MAX)[0];
    assert!(backlog.has_forgotten);
    assert_eq!(backlog.launches.len() as u64 + backlog.omitted, 16 << 10);
    assert_eq!(program.unfinished()[0].last(), Some(&99_999));
    program.call(16, Step::StreamDone);
    program.launch(16, 1);
    assert!(!program.flight.backlogs(u64::MAX)[0].has_forgotten);
}

#[test]
fn streams_that_come_and_go_do_not_push_out_the_one_that_is_stuck() {
    let mut program = Program::default();
    program.launch(16, 1);
    for stream in 2..2000 {
        program.launch(16 * stream, 2);
        program.call(16 * stream, Step::StreamDone);
    }
    assert_eq!(program.unfinished(), [[1]]);
}
