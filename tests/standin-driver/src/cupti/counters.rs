//! PM sampling. The images are ours to define: a configuration is its number of passes, and counter data is a
//! count followed by samples.

use super::errors::INVALID_OPERATION;
use super::profiler::{check_profiler, permitted};
use crate::clock::{now_ns, read_ns};
use crate::ffi::{Code, INVALID_VALUE, Outcome, Ptr, sized};
use crate::gpu::gpu;
use crate::overlap::while_stopping_sampler;
use crate::sampler::claim::{self, Claim};
use crate::settings::{Counters, SETTINGS};
use crate::work::{Run, Work};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

const OUT_OF_MEMORY: Code = 8;
const INVALID_METRIC_NAME: Code = 17;
const HARDWARE_BUSY: Code = 26;
const NOT_SUPPORTED: Code = 27;
const UNKNOWN: Code = 999;

/// An H100's metrics: each one's value while a kernel runs, and whether that is for each nanosecond.
#[rustfmt::skip]
const METRICS: [(&str, f64, bool); 7] = [
    ("dram__bytes_read.sum", 1000.0, true),
    ("dram__bytes_write.sum", 500.0, true),
    ("dram__read_throughput.avg.pct_of_peak_sustained_elapsed", 30.0, false),
    ("dram__write_throughput.avg.pct_of_peak_sustained_elapsed", 15.0, false),
    ("sm__cycles_active.avg.pct_of_peak_sustained_elapsed", 100.0, false),
    ("sm__inst_executed_realtime.sum", 200.0, true),
    ("sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed", 25.0, false),
];

/// Start, end, and how long a kernel ran between them.
type Sample = [u64; 3];
/// A parameter block whose fields are all words, after its size and private pointer.
type Words<const N: usize> = Ptr<[usize; N]>;

struct Sampler {
    _claim: Option<Arc<Claim>>,
    interval_ns: u64,
    /// The first moment not yet decoded, once started.
    next_ns: Option<u64>,
    stopped_ns: Option<u64>,
    decoded_any: bool,
    kernels: Vec<(u64, u64)>,
}

/// By device. A sampler's handle is its device plus one.
static SAMPLERS: Mutex<BTreeMap<usize, Sampler>> = Mutex::new(BTreeMap::new());
/// The metrics of each host object, whose handle is its place plus one.
static HOSTS: Mutex<Vec<Vec<usize>>> = Mutex::new(Vec::new());

/// An interrupted reading comes out too large.
static WALL_OFFSET_NS: LazyLock<u64> = LazyLock::new(|| {
    let read = |_| {
        let before_ns = now_ns();
        read_ns(libc::CLOCK_REALTIME) - before_ns
    };
    (0..4).map(read).min().unwrap_or_default()
});

pub fn observe(run: &Run) {
    if let (Work::Kernel { .. }, Some(sampler)) = (
        run.work,
        SAMPLERS.lock().unwrap().get_mut(&(run.device as usize)),
    ) {
        sampler.kernels.push((run.start_ns, run.end_ns));
    }
}

pub fn enabled_on(device: u32) -> bool {
    SAMPLERS.lock().unwrap().contains_key(&(device as usize))
}

fn with_sampler<T>(handle: usize, serve: impl FnOnce(&mut Sampler) -> Outcome<T>) -> Outcome<T> {
    serve(
        SAMPLERS
            .lock()
            .unwrap()
            .get_mut(&handle.wrapping_sub(1))
            .ok_or(INVALID_OPERATION)?,
    )
}

fn with_host<T>(handle: usize, serve: impl FnOnce(&mut Vec<usize>) -> Outcome<T>) -> Outcome<T> {
    serve(
        HOSTS
            .lock()
            .unwrap()
            .get_mut(handle.wrapping_sub(1))
            .ok_or(INVALID_VALUE)?,
    )
}

fn word<T, const N: usize>(block: Words<N>, place: usize) -> Ptr<T> {
    block.cast::<usize>().at(place).cast()
}

/// The pointer that is word number `place` of a block.
fn pointer<T, const N: usize>(block: Words<N>, place: usize) -> Outcome<Ptr<T>> {
    word(block, place).get()
}

fn metrics(names: Ptr<Ptr<u8>>, count: usize) -> Outcome<Vec<usize>> {
    let find = |name: Vec<u8>| {
        METRICS
            .iter()
            .position(|metric| metric.0.as_bytes() == name)
            .ok_or(INVALID_METRIC_NAME)
    };
    (0..count)
        .map(|at| find(names.at(at).get()?.text()?))
        .collect()
}

fn sample_at(data: Ptr<u64>, index: usize) -> Outcome<Sample> {
    if index as u64 >= data.get()? {
        Err(INVALID_VALUE)
    } else {
        data.at(1).cast::<Sample>().at(index).get()
    }
}

/// Returns whether the image filled up.
fn decode(sampler: &mut Sampler, data: Ptr<u64>, capacity: u64) -> Outcome<bool> {
    let until_ns = sampler.stopped_ns.unwrap_or_else(now_ns);
    let shift_ns = match SETTINGS.counters {
        Counters::UnknownClock => 1 << 50,
        _ => *WALL_OFFSET_NS,
    };
    let mut start_ns = sampler.next_ns.ok_or(INVALID_OPERATION)?;
    let mut count = data.get()?;
    while count < capacity && start_ns + sampler.interval_ns <= until_ns {
        let end_ns = start_ns + sampler.interval_ns;
        sampler.kernels.retain(|&(_, end)| end > start_ns);
        let busy_ns: u64 = sampler
            .kernels
            .iter()
            .map(|&(start, end)| end.min(end_ns).saturating_sub(start.max(start_ns)))
            .sum();
        // The first sample also holds what came before it, and has no true start.
        let sample = match std::mem::replace(&mut sampler.decoded_any, true) {
            true => [
                start_ns + shift_ns,
                end_ns + shift_ns,
                busy_ns.min(sampler.interval_ns),
            ],
            false => [0, end_ns + shift_ns, 1 << 40],
        };
        data.at(1).cast::<Sample>().at(count as usize).set(sample)?;
        (count, start_ns) = (count + 1, end_ns);
    }
    sampler.next_ns = Some(start_ns);
    data.set(count).map(|()| count == capacity)
}

cupti_api! {
    cuptiDeviceGetChipName(block: Words<4>) { permitted(sized(block)?[2] as u32).and_then(|_| word(block, 3).set(c"GH100".as_ptr())) }
    cuptiPmSamplingGetCounterAvailability(block: Words<5>) {
        let device = permitted(sized(block)?[2] as u32)?;
        check_profiler()?;
        let image = pointer::<u8, 5>(block, 4)?;
        if image.is_null() {
            return word(block, 3).set(1_usize);
        }
        if claim::held_elsewhere(device) { Err(HARDWARE_BUSY) } else { image.set(1) }
    }
    cuptiProfilerHostInitialize(block: Words<6>) {
        if sized(block)?[2] as u32 != 1 || pointer::<u8, 6>(block, 3)?.text()? != b"GH100" || pointer::<u8, 6>(block, 4)?.get()? != 1 {
            return Err(INVALID_VALUE);
        }
        let mut hosts = HOSTS.lock().unwrap();
        hosts.push(Vec::new());
        word(block, 5).set(hosts.len())
    }
    cuptiProfilerHostDeinitialize(block: Words<3>) { with_host(sized(block)?[2], |host| Ok(std::mem::take(host))).map(drop) }
    cuptiProfilerHostConfigAddMetrics(block: Words<5>) {
        let [_, _, host, _, count] = sized(block)?;
        let mut added = metrics(pointer(block, 3)?, count)?;
        with_host(host, |host| { host.append(&mut added); Ok(()) })
    }
    cuptiProfilerHostGetConfigImageSize(block: Words<4>) { with_host(sized(block)?[2], |_| word(block, 3).set(1_usize)) }
    cuptiProfilerHostGetConfigImage(block: Words<5>) {
        let too_many = |host: &[usize]| SETTINGS.counters == Counters::TwoPasses && host.len() == METRICS.len();
        with_host(sized(block)?[2], |host| pointer(block, 4)?.set(1 + u8::from(too_many(host))))
    }
    cuptiProfilerHostGetNumOfPasses(block: Words<5>) { sized(block)?; word(block, 4).set(usize::from(pointer::<u8, 5>(block, 3)?.get()?)) }
    cuptiPmSamplingEnable(block: Words<4>) {
        let device = permitted(sized(block)?[2] as u32)?;
        check_profiler()?;
        if enabled_on(device) {
            return Err(INVALID_OPERATION);
        }
        if !gpu().contexts.matching(|context| context.device == device && context.sampler.is_some()).is_empty() {
            claim::poison();
        }
        let sampler = Sampler { _claim: claim::take(device), interval_ns: 0, next_ns: None, stopped_ns: None, decoded_any: false, kernels: Vec::new() };
        SAMPLERS.lock().unwrap().insert(device as usize, sampler);
        word(block, 3).set(device as usize + 1)
    }
    cuptiPmSamplingSetConfig(block: Words<8>) {
        let [_, _, sampler, _, _, _, interval_ns, _] = sized(block)?;
        if pointer::<u8, 8>(block, 4)?.get()? != 1 {
            return Err(NOT_SUPPORTED);
        }
        with_sampler(sampler, |sampler| { sampler.interval_ns = interval_ns as u64; Ok(()) })
    }
    cuptiPmSamplingGetCounterDataSize(block: Words<7>) {
        let [_, _, sampler, _, count, max_samples, _] = sized(block)?;
        metrics(pointer(block, 3)?, count)?;
        with_sampler(sampler, |_| word(block, 6).set(8 + max_samples as u32 as usize * size_of::<Sample>()))
    }
    cuptiPmSamplingCounterDataImageInitialize(block: Words<5>) { with_sampler(sized(block)?[2], |_| pointer(block, 4)?.set(0_u64)) }
    cuptiPmSamplingStart(block: Words<3>) {
        with_sampler(sized(block)?[2], |sampler| match (sampler.interval_ns, sampler.next_ns.replace(now_ns())) {
            (1.., None) => Ok(()),
            _ => Err(INVALID_OPERATION),
        })
    }
    cuptiPmSamplingStop(block: Words<3>) {
        let sampler = sized(block)?[2];
        while_stopping_sampler(|| with_sampler(sampler, |sampler| sampler.stopped_ns.replace(now_ns()).map_or(Ok(()), |_| Err(INVALID_OPERATION))))
    }
    cuptiPmSamplingDisable(block: Words<3>) {
        let device = sized(block)?[2].wrapping_sub(1);
        while_stopping_sampler(|| SAMPLERS.lock().unwrap().remove(&device).map(drop).ok_or(INVALID_OPERATION))
    }
    cuptiPmSamplingDecodeData(block: Words<6>) {
        let [45, _, sampler, _, data_size, _] = block.get()? else { return Err(INVALID_VALUE) };
        if claim::poisoned() {
            return Err(UNKNOWN);
        }
        let capacity = (data_size.saturating_sub(8) / size_of::<Sample>()) as u64;
        let full = with_sampler(sampler, |sampler| decode(sampler, pointer(block, 3)?, capacity))?;
        let overflow = SETTINGS.counters == Counters::Overflow;
        word(block, 5).set(if full { 1_u32 } else { 2 })?;
        word::<u8, 6>(block, 5).at(4).set(overflow.into())?;
        if overflow { Err(OUT_OF_MEMORY) } else { Ok(()) }
    }
    cuptiPmSamplingGetCounterDataInfo(block: Words<7>) {
        sized(block)?;
        word(block, 4).set([pointer::<u64, 7>(block, 2)?.get()?; 3])
    }
    cuptiPmSamplingCounterDataGetSampleInfo(block: Words<8>) {
        let [start_ns, end_ns, _] = sample_at(pointer(block, 3)?, sized(block)?[5])?;
        word(block, 6).set([start_ns, end_ns])
    }
    cuptiProfilerHostEvaluateToGpuValues(block: Words<9>) {
        let [_, _, host, _, _, index, _, count, _] = sized(block)?;
        let [start_ns, end_ns, busy_ns] = sample_at(pointer(block, 3)?, index)?;
        metrics(pointer(block, 6)?, count)?.into_iter().enumerate().try_for_each(|(at, metric)| {
            with_host(host, |host| host.contains(&metric).then_some(()).ok_or(INVALID_METRIC_NAME))?;
            let (_, value, accumulates) = METRICS[metric];
            let span_ns = if accumulates { 1 } else { end_ns - start_ns };
            pointer::<f64, 9>(block, 8)?.at(at).set(value * busy_ns as f64 / span_ns as f64)
        })
    }
}
