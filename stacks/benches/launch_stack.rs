//! The cost of a launch stack 60 frames deep, beside glibc's `backtrace` of the same stack.
//!
//! Times are the thread's own CPU time, so that they hold on a busy machine.

use std::hint::black_box;

use gpuprof_process::{clock, guest, threads};
use gpuprof_stacks::{Program, ThreadStacks};

const DEPTH: u32 = 60;
const ROUNDS: usize = 9;

/// Calls `leaf` under `depth` more frames. The bits of `path` choose between two call sites.
#[inline(never)]
fn descend(depth: u32, path: u64, leaf: &mut dyn FnMut()) -> u64 {
    if depth == 0 {
        leaf();
        0
    } else if path & 1 == 0 {
        black_box(descend(depth - 1, path >> 1, leaf)) + 1
    } else {
        black_box(descend(depth - 1, path >> 1, black_box(leaf))) ^ 7
    }
}

fn backtrace() -> usize {
    let mut frames = [const { std::mem::MaybeUninit::<*mut libc::c_void>::uninit() }; 256];
    // SAFETY: there is room for as many frames as are asked for.
    unsafe { libc::backtrace(frames.as_mut_ptr().cast(), 256) as usize }
}

/// The median cost of `work` in nanoseconds, taking `paths` different stacks in turn, less that of
/// getting there.
fn cost_ns(calls: u64, paths: u64, mut work: impl FnMut()) -> f64 {
    let thread = threads::current_id();
    let depth = DEPTH.saturating_sub(backtrace() as u32 + 2);
    let time_ns = |work: &mut dyn FnMut()| {
        let start_ns = clock::thread_cpu_ns(thread).unwrap();
        for call in 0..calls {
            descend(depth, call % paths, work);
        }
        (clock::thread_cpu_ns(thread).unwrap() - start_ns) as f64 / calls as f64
    };
    let mut rounds: Vec<f64> = (0..ROUNDS)
        .map(|_| time_ns(&mut work) - time_ns(&mut || {}))
        .collect();
    rounds.sort_by(f64::total_cmp);
    rounds[ROUNDS / 2]
}

fn main() {
    let outbox = Box::leak(Box::default());
    let program: &'static Program = Box::leak(Box::new(Program::own(outbox)));
    println!(
        "{:<34} {:>10} {:>12} {:>7}",
        format!("{DEPTH} frames, ns a stack"),
        "gpuprof",
        "backtrace",
        "share"
    );
    for (name, threads, paths) in [
        ("one stack", 1, 1),
        ("1,000 stacks in turn", 1, 1000),
        ("one stack on each of 8 threads", 8, 1),
    ] {
        let measure = move || {
            let mut stacks = guest::enter_aside(|aside| ThreadStacks::new(aside, program)).unwrap();
            let ours = guest::enter(|guest| {
                cost_ns(50_000, paths, || {
                    _ = black_box(stacks.capture(guest, program, true))
                })
            });
            let ours = ours.unwrap();
            (ours, cost_ns(2_000, paths, || _ = black_box(backtrace())))
        };
        let running: Vec<_> = (0..threads).map(|_| std::thread::spawn(measure)).collect();
        let (mut ours, mut glibc) = (0.0, 0.0);
        for thread in running {
            let costs = thread.join().unwrap();
            ours += costs.0 / f64::from(threads);
            glibc += costs.1 / f64::from(threads);
        }
        println!(
            "{name:<34} {ours:>10.0} {glibc:>12.0} {:>6.1}%",
            100.0 * ours / glibc
        );
    }
    println!("goal: a share of 10% or less");
}
