//! One function for each mode: it prepares, and returns the work of one round.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::{CudaFunction, LaunchConfig, sys};

use crate::gpu::{Gpu, KNOWN, Result, Source, VALUES, threads};

const SLOW: Source = (
    "transpose_slow.cu",
    include_str!("../kernels/transpose_slow.ptx"),
);
const FIXED: Source = (
    "transpose_fixed.cu",
    include_str!("../kernels/transpose_fixed.ptx"),
);

/// 512 MiB each way, far more than any GPU's cache.
const COPY_VALUES: u32 = 1 << 27;

type Round<'a> = Box<dyn Fn() -> Result + 'a>;

pub struct Mode {
    pub name: &'static str,
    pub about: &'static str,
    pub values: u32,
    pub prepare: fn(&Gpu) -> Result<Round<'_>>,
}

const fn mode(
    name: &'static str,
    prepare: fn(&Gpu) -> Result<Round<'_>>,
    about: &'static str,
) -> Mode {
    Mode {
        name,
        about,
        values: VALUES,
        prepare,
    }
}

pub const MODES: [Mode; 10] = [
    mode("lines", lines, "four kernels, each with one hot line"),
    mode("graph", graph, "a replayed graph of 20 kernels"),
    mode("streams", streams, "four small kernels that overlap"),
    mode(
        "threads",
        four_threads,
        "four threads that launch 100 kernels each",
    ),
    mode(
        "callers",
        callers,
        "two callers of one kernel, with GPU time 3 : 1",
    ),
    mode("idle", idle, "a GPU that waits 5 ms a round for the host"),
    mode("storm", storm, "1,000 empty kernels"),
    Mode {
        values: COPY_VALUES,
        ..mode("copy", copy, "a kernel that reads and writes 512 MiB")
    },
    mode(
        "transpose-slow",
        |gpu| transpose(gpu, SLOW),
        "a transpose with bank conflicts",
    ),
    mode(
        "transpose-fixed",
        |gpu| transpose(gpu, FIXED),
        "the same, without them",
    ),
];

fn lines(gpu: &Gpu) -> Result<Round<'_>> {
    let [math, scattered, barrier, conflict] = gpu.kernels(
        KNOWN,
        [
            "inlined_math",
            "scattered_load",
            "uneven_barrier",
            "bank_conflict",
        ],
    )?;
    Ok(Box::new(move || {
        gpu.launch(0, &math, threads(VALUES), 100)?;
        gpu.launch(0, &scattered, threads(VALUES), VALUES - 1)?;
        gpu.launch(0, &barrier, threads(VALUES / 4), 400)?;
        gpu.launch(0, &conflict, threads(VALUES / 16), 4)
    }))
}

fn graph(gpu: &Gpu) -> Result<Round<'_>> {
    let [math, scattered] = gpu.kernels(KNOWN, ["inlined_math", "scattered_load"])?;
    gpu.streams[0].begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    for _ in 0..10 {
        gpu.launch(0, &math, threads(VALUES / 16), 100)?;
        gpu.launch(0, &scattered, threads(VALUES / 16), VALUES - 1)?;
    }
    let graph = gpu.streams[0]
        .end_capture(sys::CUgraphInstantiate_flags(0))?
        .ok_or("the capture gave no graph")?;
    Ok(Box::new(move || {
        // The graph needs its module, which lives as long as a kernel of it does.
        black_box(&math);
        Ok(graph.launch()?)
    }))
}

fn streams(gpu: &Gpu) -> Result<Round<'_>> {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    Ok(Box::new(move || {
        (0..4).try_for_each(|stream| gpu.launch(stream, &math, threads(2048), 20_000))
    }))
}

fn four_threads(gpu: &Gpu) -> Result<Round<'_>> {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    let launch_and_wait = move |stream: usize| -> Result {
        for _ in 0..10 {
            (0..10).try_for_each(|_| gpu.launch(stream, &math, threads(1 << 15), 100))?;
            gpu.streams[stream].synchronize()?;
        }
        Ok(())
    };
    Ok(Box::new(move || {
        let work = &launch_and_wait;
        thread::scope(|scope| {
            let workers = [0, 1, 2, 3].map(|stream| scope.spawn(move || work(stream)));
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().map_err(|_| "a thread panicked")?)
        })
    }))
}

// `black_box` keeps these two on the stack: without it each would end in a jump.
#[inline(never)]
fn long_caller(gpu: &Gpu, math: &CudaFunction) -> Result {
    black_box(gpu.launch(0, math, threads(VALUES), 300))
}

#[inline(never)]
fn short_caller(gpu: &Gpu, math: &CudaFunction) -> Result {
    black_box(gpu.launch(0, math, threads(VALUES), 100))
}

fn callers(gpu: &Gpu) -> Result<Round<'_>> {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    Ok(Box::new(move || {
        long_caller(gpu, &math).and_then(|()| short_caller(gpu, &math))
    }))
}

#[inline(never)]
fn keep_gpu_waiting() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(5) {
        for count in 0..10_000 {
            black_box(count);
        }
    }
}

fn idle(gpu: &Gpu) -> Result<Round<'_>> {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    Ok(Box::new(move || {
        keep_gpu_waiting();
        gpu.launch(0, &math, threads(VALUES / 16), 100)?;
        Ok(gpu.context.synchronize()?)
    }))
}

fn storm(gpu: &Gpu) -> Result<Round<'_>> {
    let [nothing] = gpu.kernels(KNOWN, ["nothing"])?;
    Ok(Box::new(move || {
        (0..1000).try_for_each(|_| gpu.launch(0, &nothing, threads(256), 0))
    }))
}

fn copy(gpu: &Gpu) -> Result<Round<'_>> {
    let [copy] = gpu.kernels(KNOWN, ["copy"])?;
    Ok(Box::new(move || {
        gpu.launch(0, &copy, threads(COPY_VALUES / 4), 0)
    }))
}

fn transpose(gpu: &Gpu, source: Source) -> Result<Round<'_>> {
    let [transpose] = gpu.kernels(source, ["transpose"])?;
    let side = VALUES.isqrt();
    let shape = LaunchConfig {
        grid_dim: (side / 32, side / 32, 1),
        block_dim: (32, 8, 1),
        shared_mem_bytes: 0,
    };
    Ok(Box::new(move || gpu.launch(0, &transpose, shape, side)))
}
