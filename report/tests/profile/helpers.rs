//! A range gets the work of a thread that it waits for, and of no other.

use gpuprof_record::{ShapeId, ThreadId, ThreadState};
use gpuprof_report::analysis::ranges;
use gpuprof_report::synthetic::Recording;

use crate::ranges::{rows, selecting};
use crate::{MS, US, text};

const MAIN: u32 = 1;
const HELPER: u32 = 2;

struct Threads(Recording, ShapeId);

/// Times are in milliseconds.
impl Threads {
    fn new() -> Self {
        let mut run = Recording::new(MAIN);
        let kernel = run.kernel("k");
        Self(run, kernel)
    }

    /// What follows is of this thread, outside any range.
    fn on(&mut self, thread: u32) -> &mut Self {
        (self.0.thread, self.0.range) = (ThreadId(thread), None);
        self
    }

    fn range(&mut self, name: &str, from: u64, to: u64) -> &mut Self {
        let range = self.0.enter_range(name);
        self.0.range_span(range, from * MS, (to - from) * MS);
        self
    }

    /// One in the middle of each millisecond.
    fn launch(&mut self, from: u64, to: u64) -> &mut Self {
        let site = self.0.launch_site(&["run"]);
        (from..to).for_each(|ms| _ = self.0.launch(site, self.1, ms * MS + MS / 2, 100 * US));
        self
    }

    fn sampled(&mut self, state: ThreadState, leaf: &str, from: u64, to: u64) -> &mut Self {
        self.0
            .host_samples(state, &["main", leaf], from * MS..to * MS, MS);
        self
    }

    fn rows(&mut self) -> Vec<String> {
        rows(&self.0.end(1000 * MS).load())
    }
}

#[test]
fn each_backward_gets_its_helpers_work_and_so_does_the_step_around_it() {
    let mut run = Threads::new();
    for step in 0..3 {
        let at = step * 20;
        run.on(MAIN)
            .range(&format!("step {step}"), at, at + 20)
            .launch(at, at + 4);
        run.range("backward", at + 5, at + 15)
            .launch(at + 5, at + 6);
        run.on(HELPER).launch(at + 6, at + 14);
    }
    assert_eq!(run.rows(), ["step: 3, 39", " backward: 3, 27"]);
    let profile = run.0.load();
    let foreign: Vec<_> = (ranges(&profile).iter())
        .map(|row| row.from_other_threads.count)
        .collect();
    assert_eq!(foreign, [24, 24]);
    assert!(text(&profile, &Default::default()).contains("from another thread"));
    assert_eq!(selecting(&run.0, "backward").kernels[0].launches.count, 27);
}

#[test]
fn a_pool_of_helpers_and_their_own_ranges_lie_inside_the_waiting_range() {
    let mut run = Threads::new();
    run.on(MAIN).range("solve", 10, 30);
    for thread in 2..5 {
        run.on(thread).range("tile", 11, 20).launch(12, 17);
    }
    assert_eq!(run.rows(), ["solve: 1, 15", " tile: 3, 15"]);
    assert_eq!(selecting(&run.0, "tile").kernels[0].launches.count, 15);
}

#[test]
fn a_thread_that_goes_on_launching_is_unrelated() {
    let mut run = Threads::new();
    for at in (0..100).step_by(10) {
        run.on(MAIN).range("load", at, at + 10);
    }
    run.sampled(ThreadState::Blocked, "pthread_cond_wait", 0, 100);
    assert_eq!(run.on(HELPER).launch(0, 120).rows(), ["load: 10, 0"]);
}

#[test]
fn a_thread_that_computes_sleeps_or_launches_waits_for_no_one() {
    let beside = |main: fn(&mut Threads) -> &mut Threads| {
        let mut run = Threads::new();
        main(run.on(MAIN).range("own", 10, 30));
        run.on(HELPER).launch(11, 29).rows()
    };
    assert_eq!(
        beside(|run| run.sampled(ThreadState::Blocked, "pthread_join", 10, 30)),
        ["own: 1, 18"]
    );
    assert_eq!(
        beside(|run| run.sampled(ThreadState::Running, "parse", 10, 30)),
        ["own: 1, 0"]
    );
    assert_eq!(
        beside(|run| run.sampled(ThreadState::Blocked, "clock_nanosleep", 10, 30)),
        ["own: 1, 0"]
    );
    assert_eq!(beside(|run| run.launch(10, 30)), ["own: 1, 20"]);
}

#[test]
fn work_in_an_older_range_of_its_own_thread_stays_there() {
    let mut run = Threads::new();
    run.on(HELPER).range("serve", 0, 40).launch(11, 29);
    assert_eq!(
        run.on(MAIN).range("wait", 10, 30).rows(),
        ["serve: 1, 18", "wait: 1, 0"]
    );
}

#[test]
fn of_two_waiters_only_a_much_shorter_one_gets_the_work() {
    let with_other = |from, to| {
        let mut run = Threads::new();
        run.on(MAIN).range("a", 10, 20).on(3).range("b", from, to);
        run.on(HELPER).launch(11, 19).rows()
    };
    assert_eq!(with_other(0, 35), ["a: 1, 8", "b: 1, 0"]);
    assert_eq!(with_other(9, 21), ["b: 1, 0", "a: 1, 0"]);
}

#[test]
fn a_rare_launch_that_falls_in_a_range_by_chance_is_not_its_own() {
    let mut run = Threads::new();
    for at in (0..200).step_by(20) {
        run.on(MAIN).range("fetch", at, at + 5);
    }
    for at in [2, 50, 95, 133, 170] {
        run.on(HELPER).launch(at, at + 1);
    }
    assert_eq!(run.rows(), ["fetch: 10, 0"]);
}

#[test]
fn threads_that_take_turns_on_one_cpu_are_unrelated() {
    let mut run = Threads::new();
    run.on(MAIN).range("own", 0, 50);
    (0..50)
        .step_by(10)
        .for_each(|at| _ = run.launch(at, at + 5));
    run.on(HELPER);
    (5..40)
        .step_by(10)
        .for_each(|at| _ = run.launch(at, at + 5));
    assert_eq!(run.rows(), ["own: 1, 25"]);
}

#[test]
fn a_new_helper_for_each_span_is_waited_for_too() {
    let mut run = Threads::new();
    for step in 0..5 {
        let at = u64::from(step) * 20;
        run.on(MAIN).range("backward", at, at + 10);
        run.on(HELPER + step).launch(at + 1, at + 9);
    }
    assert_eq!(run.rows(), ["backward: 5, 40"]);
}

#[test]
fn a_sample_taken_after_a_short_wait_says_nothing_of_it() {
    let mut run = Threads::new();
    run.on(MAIN).range("backward", 2, 5);
    run.0
        .host_samples(ThreadState::Running, &["main"], 0..10 * MS, 10 * MS);
    assert_eq!(run.on(HELPER).launch(2, 5).rows(), ["backward: 1, 3"]);
}
