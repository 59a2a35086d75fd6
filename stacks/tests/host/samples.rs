use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gpuprof_process::{clock, threads};
use gpuprof_record::{HostSample, ThreadId, ThreadState};

use crate::recorder::{Recorder, callers_by_glibc, page_offsets};

#[inline(never)]
fn spin(cpu_ms: u64) -> Vec<u64> {
    let cpu_ns = || clock::thread_cpu_ns(threads::current_id()).unwrap();
    let end_ns = cpu_ns() + cpu_ms * 1_000_000;
    while cpu_ns() < end_ns {
        (0..20_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
    callers_by_glibc()
}

#[inline(never)]
fn nap(times: u32, each_ms: u64) -> Vec<u64> {
    (0..times).for_each(|_| std::thread::sleep(Duration::from_millis(each_ms)));
    callers_by_glibc()
}

fn milliseconds_under(
    recorder: &Recorder,
    thread: ThreadId,
    state: ThreadState,
    callers: &[u64],
) -> u64 {
    let is_wanted = |sample: &&HostSample| {
        (sample.thread, sample.state) == (thread, state)
            && page_offsets(&recorder.stacks[&sample.stack]).starts_with(callers)
    };
    recorder
        .samples
        .iter()
        .filter(is_wanted)
        .map(|sample| sample.weight_ns)
        .sum::<u64>()
        / 1_000_000
}

/// One at a time, since each sampler follows every thread and they share the locked memory.
fn started() -> (MutexGuard<'static, ()>, Recorder) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut recorder = Recorder::new();
    recorder.call(false);
    recorder.start_sampling();
    recorder.read();
    (turn, recorder)
}

#[test]
fn a_thread_started_later_has_samples_for_its_cpu_time() {
    let (_turn, mut recorder) = started();
    let (thread, callers) = std::thread::spawn(|| (threads::current_id(), spin(300)))
        .join()
        .unwrap();
    let sampled_ms = milliseconds_under(recorder.read(), thread, ThreadState::Running, &callers);
    assert!((200..=400).contains(&sampled_ms), "{sampled_ms}");
}

#[test]
fn many_short_sleeps_weigh_as_much_as_one_long_one() {
    let (_turn, mut recorder) = started();
    let start_ns = clock::now_ns();
    let (short, long) = (nap(400, 1), nap(1, 400));
    let elapsed_ms = (clock::now_ns() - start_ns) / 1_000_000;
    recorder.read();
    let [short_ms, long_ms] = [short, long].map(|callers| {
        milliseconds_under(
            &recorder,
            threads::current_id(),
            ThreadState::Blocked,
            &callers,
        )
    });
    assert!(
        short_ms >= 250 && long_ms >= 320,
        "{short_ms} and {long_ms}"
    );
    assert!(
        short_ms + long_ms <= elapsed_ms + 20,
        "{short_ms} and {long_ms} of {elapsed_ms}"
    );
}

#[test]
fn nothing_is_sampled_while_the_window_is_closed() {
    let (_turn, mut recorder) = started();
    recorder.set_recording(false);
    let outside = spin(50);
    let slept = nap(1, 50);
    recorder.set_recording(true);
    recorder.read();
    let inside = spin(50);
    recorder.read();
    let under =
        |state, callers| milliseconds_under(&recorder, threads::current_id(), state, callers);
    assert_eq!(
        (
            under(ThreadState::Running, &outside),
            under(ThreadState::Blocked, &slept)
        ),
        (0, 0)
    );
    assert!(under(ThreadState::Running, &inside) > 0);
}
