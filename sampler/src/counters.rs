//! `--gpu-counters`: PM sampling, in place of PC sampling.
//!
//! A counter sampler belongs to a GPU and not to a context, so it runs from the first launch on that GPU to the
//! end of the process. It takes the same hardware as a PC sampler, and so the same precautions.

use std::time::Duration;

use cupti_sys::{Context, CounterPlan, CounterSample, CounterSampler, Drained, Error, Status};
use gpuprof_process::clock;
use gpuprof_record::{DeviceId, GpuCounter, GpuCounterBatch, GpuCounterSample, Notice, Record};

use crate::counter_clock::{CounterClock, SLACK_NS, wall_offset_ns};
use crate::gpu::Gpu;
use crate::setup::Setup;
use crate::shared::Shared;

const DEFAULT_INTERVAL: Duration = Duration::from_millis(1);
/// A sample from further in the future than this has no true time.
const MAX_DRIFT_NS: u64 = 1_000_000_000;
const BATCH_SAMPLES: usize = 4096;
/// What one sample takes in memory, and at most on disk.
const SAMPLE_BYTES: usize = size_of::<GpuCounterSample>() + 4 * GpuCounter::ALL.len();

/// One GPU's counter sampler.
pub struct Counting {
    gpu: Gpu,
    sampler: CounterSampler,
    sink: Sink,
    /// It gives nothing more, but must still be stopped.
    failed: bool,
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

fn refusal(gpu: &Gpu, error: Error) -> Notice {
    let gpu = gpu.name.clone();
    match error.status {
        Status::HARDWARE_BUSY => Notice::CountersBusy { gpu },
        status if status.is_forbidden() => Notice::CountersForbidden,
        status if status.is_unsupported() => Notice::CountersUnsupported {
            gpu,
            error: error.to_string(),
        },
        _ => Notice::CountersFailed {
            error: format!("{gpu}: {error}"),
        },
    }
}

/// Asks whether the GPU's hardware is free, and which counters it can take in one pass.
pub fn plan(setup: &Setup, context: Context, gpu: &Gpu) -> Result<CounterPlan, Notice> {
    let metrics = GpuCounter::ALL.map(GpuCounter::metrics);
    CounterPlan::new(&setup.cupti, context, gpu.ordinal, &metrics)
        .map_err(|error| refusal(gpu, error))
}

impl Counting {
    /// A failure is noted. It can still leave a sampler, which gives nothing but must be stopped.
    pub fn enable(setup: &Setup, plan: CounterPlan, gpu: &Gpu) -> Option<Self> {
        let note = |error| setup.outbox.note(refusal(gpu, error));
        let counters: Vec<GpuCounter> = plan.chosen().map(|place| GpuCounter::ALL[place]).collect();
        let left_out: Vec<&str> = GpuCounter::ALL
            .into_iter()
            .filter(|counter| !counters.contains(counter))
            .map(GpuCounter::name)
            .collect();
        if !left_out.is_empty() {
            setup.outbox.note(Notice::CountersLeftOut {
                gpu: gpu.name.clone(),
                names: left_out.join(", "),
            });
        }
        let interval = setup.options.counter_interval.unwrap_or(DEFAULT_INTERVAL);
        let interval_ns = interval.as_nanos() as u64;
        let mut sampler = CounterSampler::enable(plan).map_err(note).ok()?;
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
        Some(Self {
            gpu: gpu.clone(),
            sampler,
            sink,
            failed: started.map_err(note).is_err(),
        })
    }

    /// Returns whether more samples are waiting.
    pub fn drain(&mut self, shared: &Shared) -> bool {
        if self.failed {
            return false;
        }
        // A report cuts samples to the window by their times. This only saves the space of those far outside it.
        let is_open = shared.closed_ns().is_none();
        let keep = std::mem::replace(&mut self.sink.window_was_open, is_open) || is_open;
        let mut samples = Vec::new();
        let drained = self.sampler.drain(|sample| {
            samples.extend(self.sink.convert(&sample).filter(|_| keep));
            if samples.len() >= BATCH_SAMPLES {
                self.sink
                    .send(&shared.setup, self.gpu.id, std::mem::take(&mut samples));
            }
        });
        self.sink.send(&shared.setup, self.gpu.id, samples);
        match drained {
            Ok(Drained {
                overflowed: false, ..
            }) => {}
            Ok(_) => shared.setup.outbox.note(Notice::CountersOverflow),
            Err(error) => {
                self.failed = true;
                shared.setup.outbox.note(refusal(&self.gpu, error));
            }
        }
        drained.is_ok_and(|drained| drained.is_behind)
    }

    /// The program is ending, and does not wait for more than one drain.
    pub fn drain_last(&mut self, shared: &Shared) {
        if self.drain(shared) {
            shared.setup.outbox.note(Notice::CountersOverflow);
        }
    }

    pub fn disable(mut self, shared: &Shared) {
        let stopped = self.sampler.stop();
        self.drain_last(shared);
        if let (Err(error), false) = (stopped.and(self.sampler.disable()), self.failed) {
            shared.setup.outbox.note(refusal(&self.gpu, error));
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

    fn send(&mut self, setup: &Setup, device: DeviceId, samples: Vec<GpuCounterSample>) {
        let Some(CounterClock { aligned, .. }) = self.clock.filter(|_| !samples.is_empty()) else {
            return;
        };
        let bytes = samples.len() * SAMPLE_BYTES;
        self.sent_bytes += bytes as u64;
        if setup
            .options
            .max_size_bytes
            .is_some_and(|max| self.sent_bytes > max / 2)
        {
            return setup.outbox.note(Notice::CountersCapped);
        }
        if !aligned {
            setup.outbox.note(Notice::CountersUnaligned);
        }
        let batch = GpuCounterBatch {
            device,
            aligned,
            counters: self.counters.clone(),
            samples,
        };
        if !setup.outbox.offer(Record::GpuCounters(batch), bytes) {
            setup.outbox.note(Notice::CountersOverflow);
        }
    }
}
