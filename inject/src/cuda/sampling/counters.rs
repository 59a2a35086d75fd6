//! `--gpu-counters`: PM sampling, in place of PC sampling.
//!
//! A counter sampler belongs to a GPU and not to a context, so it runs from the first launch on that GPU to the
//! end of the process. It takes the same hardware as a PC sampler, and so the same precautions.

use std::time::Duration;

use cupti_sys::{Context, CounterPlan, CounterSample, CounterSampler, Drained, Error, Status};
use gpuprof_record::{DeviceId, GpuCounter, GpuCounterBatch, GpuCounterSample, Notice, Record};

use super::counter_clock::{CounterClock, SLACK_NS, wall_offset_ns};
use super::gpu_lock::GpuLock;
use crate::clock;
use crate::cuda::Cuda;

const DEFAULT_INTERVAL: Duration = Duration::from_millis(1);
/// A sample from further in the future than this has no true time.
const MAX_DRIFT_NS: u64 = 1_000_000_000;
const BATCH_SAMPLES: usize = 4096;
/// What one sample takes in memory, and at most on disk.
const SAMPLE_BYTES: usize = size_of::<GpuCounterSample>() + 4 * GpuCounter::ALL.len();

/// One GPU's counter sampler.
pub struct Counting {
    pub device: DeviceId,
    sampler: CounterSampler,
    sink: Sink,
    /// It gives nothing more, but must still be stopped.
    failed: bool,
    _lock: GpuLock,
}

struct Sink {
    counters: Vec<GpuCounter>,
    /// Just before sampling was started.
    began_ns: u64,
    interval_ns: u64,
    wall_offset_ns: u64,
    /// The first sample has no true start, and is left out.
    seen_first: bool,
    clock: Option<CounterClock>,
    window_was_open: bool,
    sent_bytes: u64,
}

fn refusal(error: Error) -> Notice {
    match error.status {
        Status::HARDWARE_BUSY => Notice::CountersBusy,
        status if status.is_forbidden() => Notice::CountersForbidden,
        status if status.is_unsupported() => Notice::CountersUnsupported {
            error: error.to_string(),
        },
        _ => failure(error),
    }
}

fn failure(error: impl ToString) -> Notice {
    Notice::CountersFailed {
        error: error.to_string(),
    }
}

/// Starts counting on the GPU of `context`, unless that is among `counting`.
pub fn start(cuda: &Cuda, context: Context, counting: &mut Vec<Counting>) -> Result<(), Notice> {
    let device = DeviceId(cuda.cupti.device_id(context).map_err(failure)?);
    if counting.iter().any(|known| known.device == device) {
        return Ok(());
    }
    let driver = cuda
        .driver
        .ok_or_else(|| failure("the driver is not loaded as libcuda.so.1"))?;
    let ordinal = driver.current_device().map_err(failure)?;
    let lock = GpuLock::acquire(driver.device_uuid(ordinal).map_err(failure)?)
        .ok_or(Notice::CountersElsewhere)?;
    let plan = CounterPlan::new(
        &cuda.cupti,
        context,
        ordinal as usize,
        &GpuCounter::ALL.map(GpuCounter::metrics),
    )
    .map_err(refusal)?;
    let counters: Vec<GpuCounter> = plan.chosen().map(|place| GpuCounter::ALL[place]).collect();
    let left_out: Vec<&str> = GpuCounter::ALL
        .into_iter()
        .filter(|counter| !counters.contains(counter))
        .map(GpuCounter::name)
        .collect();
    if !left_out.is_empty() {
        cuda.session.note(Notice::CountersLeftOut {
            names: left_out.join(", "),
        });
    }

    let interval_ns = cuda
        .session
        .process
        .options
        .counter_interval
        .unwrap_or(DEFAULT_INTERVAL)
        .as_nanos() as u64;
    let mut sampler = CounterSampler::enable(plan).map_err(refusal)?;
    let configured = sampler.configure(interval_ns);
    let sink = Sink {
        counters,
        began_ns: clock::now_ns(),
        interval_ns,
        wall_offset_ns: wall_offset_ns(),
        seen_first: false,
        clock: None,
        window_was_open: true,
        sent_bytes: 0,
    };
    let started = configured.and_then(|()| sampler.start());
    counting.push(Counting {
        device,
        sampler,
        sink,
        failed: started.is_err(),
        _lock: lock,
    });
    started.map_err(refusal)
}

impl Counting {
    /// Returns whether more samples are waiting.
    pub fn drain(&mut self, cuda: &Cuda) -> bool {
        if self.failed {
            return false;
        }
        // A report cuts samples to the window by their times. This only saves the space of those far outside it.
        let is_open = cuda.session.window.is_open();
        let keep = std::mem::replace(&mut self.sink.window_was_open, is_open) || is_open;
        let mut samples = Vec::new();
        let drained = self.sampler.drain(|sample| {
            samples.extend(self.sink.convert(&sample).filter(|_| keep));
            if samples.len() >= BATCH_SAMPLES {
                self.sink
                    .send(cuda, self.device, std::mem::take(&mut samples));
            }
        });
        self.sink.send(cuda, self.device, samples);
        match drained {
            Ok(Drained {
                overflowed: false, ..
            }) => {}
            Ok(_) => cuda.session.note(Notice::CountersOverflow),
            Err(error) => {
                self.failed = true;
                cuda.session.note(refusal(error));
            }
        }
        drained.is_ok_and(|drained| drained.is_behind)
    }

    /// The program is ending, and does not wait for more than one drain.
    pub fn drain_last(&mut self, cuda: &Cuda) {
        if self.drain(cuda) {
            cuda.session.note(Notice::CountersOverflow);
        }
    }

    /// Only while no other thread uses the GPU and no capture is open.
    pub fn disable(mut self, cuda: &Cuda) {
        let stopped = self.sampler.stop();
        self.drain_last(cuda);
        if let (Err(error), false) = (stopped.and(self.sampler.disable()), self.failed) {
            cuda.session.note(failure(error));
        }
    }
}

impl Sink {
    fn convert(&mut self, sample: &CounterSample) -> Option<GpuCounterSample> {
        if !std::mem::replace(&mut self.seen_first, true)
            || sample.start == 0
            || sample.end <= sample.start
        {
            return None;
        }
        let find = || {
            CounterClock::find(
                sample.start,
                self.began_ns + self.interval_ns,
                self.began_ns..=clock::now_ns(),
                self.wall_offset_ns,
            )
        };
        let clock = *self.clock.get_or_insert_with(find);
        let start_ns = Some(clock.to_ours(sample.start)).filter(|start_ns| {
            (self.began_ns.saturating_sub(SLACK_NS)..clock::now_ns() + MAX_DRIFT_NS)
                .contains(start_ns)
        })?;
        let values = sample.values.iter().map(|&value| value as f32).collect();
        Some(GpuCounterSample {
            start_ns,
            duration_ns: sample.end - sample.start,
            values,
        })
    }

    fn send(&mut self, cuda: &Cuda, device: DeviceId, samples: Vec<GpuCounterSample>) {
        let Some(CounterClock { aligned, .. }) = self.clock.filter(|_| !samples.is_empty()) else {
            return;
        };
        let (process, bytes) = (cuda.session.process, samples.len() * SAMPLE_BYTES);
        self.sent_bytes += bytes as u64;
        if process
            .options
            .max_size_bytes
            .is_some_and(|max| self.sent_bytes > max / 2)
        {
            return process.outbox.note(Notice::CountersCapped);
        }
        if !aligned {
            process.outbox.note(Notice::CountersUnaligned);
        }
        let batch = GpuCounterBatch {
            device,
            aligned,
            counters: self.counters.clone(),
            samples,
        };
        if !process.outbox.offer(Record::GpuCounters(batch), bytes) {
            process.outbox.note(Notice::CountersOverflow);
        }
    }
}
