//! One context's PC sampler: enabling it, reading it and disabling it.

use std::time::Duration;

use cupti_sys::{
    Batch, CollectionMode, Context, EnableError, Error, PcSampler, SamplerConfig, Status,
};
use gpuprof_process::clock;
use gpuprof_record::{Notice, Record, Sampler};
use gpuprof_sampler_rules::Reading;

use crate::gpu::Gpu;
use crate::setup::Setup;
use crate::sink::Sink;

/// At a fine period, for our drains and for CUPTI's decoder, which otherwise sleeps for 100 ms.
pub const FINE_INTERVAL: Duration = Duration::from_millis(10);
/// This is host memory. CUPTI's own 512 MB would add 0.5 s to start-up.
const HARDWARE_BUFFER_BYTES: usize = 32 << 20;
/// From this compute capability on, any size of that buffer is reported to make every read fail.
const FIRST_GENERATION_WITHOUT_SIZE: i32 = 12;
/// CUPTI's own 1 MB holds about 5,500 PCs, and one batch of a PyTorch run has had 4,955.
const SCRATCH_BUFFER_BYTES: usize = 16 << 20;
/// A short run's samples all come in one batch, and PCs that do not fit it are lost.
const PCS_PER_BATCH: usize = 16 << 10;
/// Some milliseconds of work at a fine period.
const PLENTY_OF_SAMPLES: u64 = 500_000;
const LONG_LIFE_NS: u64 = 10_000_000_000;

pub struct Running {
    sampler: PcSampler,
    intake: Intake,
}

struct Intake {
    sink: Sink,
    gpu: String,
    is_fine: bool,
    enabled_ns: u64,
    samples: u64,
    /// How it came to give nothing more.
    end: Option<Reading>,
}

pub fn refusal(gpu: &str, error: Error) -> Notice {
    let gpu = gpu.to_owned();
    match error.status {
        Status::HARDWARE_BUSY => Notice::SamplingBusy { gpu },
        status if status.is_forbidden() => Notice::SamplingForbidden,
        status if status.is_unsupported() => Notice::SamplingUnsupported {
            gpu,
            error: error.to_string(),
        },
        _ => Notice::SamplingFailed {
            error: format!("{gpu}: {error}"),
        },
    }
}

impl Running {
    /// A failure is noted. It can still leave a sampler, which gives nothing but must be stopped.
    pub fn enable(
        setup: &Setup,
        context: Context,
        gpu: &Gpu,
        period: Option<u32>,
        is_fine: bool,
    ) -> Option<Self> {
        let serialized = setup.options.exact;
        let sets_size =
            !setup.options.sampler_defaults && gpu.generation < FIRST_GENERATION_WITHOUT_SIZE;
        let config = SamplerConfig {
            mode: match serialized {
                true => CollectionMode::KERNEL_SERIALIZED,
                false => CollectionMode::CONTINUOUS,
            },
            period,
            hardware_buffer_bytes: sets_size.then_some(HARDWARE_BUFFER_BYTES),
            scratch_buffer_bytes: Some(SCRATCH_BUFFER_BYTES),
            decoder_sleep: is_fine.then_some(FINE_INTERVAL),
            pc_capacity: PCS_PER_BATCH,
        };
        let (sampler, end) = match PcSampler::enable(&setup.cupti, context, config) {
            Ok(sampler) => (sampler, None),
            Err(failure) => {
                setup.outbox.note(match failure.cause {
                    EnableError::Call(error) => refusal(&gpu.name, error),
                    EnableError::NoStallReasons => Notice::NoStallReasons {
                        gpu: gpu.name.clone(),
                    },
                });
                (*failure.left_enabled?, Some(Reading::Failed))
            }
        };
        let intake = Intake {
            sink: Sink::new(setup, gpu.id, &sampler),
            gpu: gpu.name.clone(),
            is_fine,
            enabled_ns: clock::now_ns(),
            samples: 0,
            end,
        };
        if end.is_none() {
            setup.outbox.send(Record::Sampler(Sampler {
                time_ns: intake.enabled_ns,
                device: gpu.id,
                device_uuid: gpu.uuid,
                serialized,
                period: intake.sink.period,
            }));
        }
        Some(Self { sampler, intake })
    }

    pub fn has_failed(&self) -> bool {
        self.intake.end.is_some()
    }

    /// All that have come, kept or not.
    pub fn samples(&self) -> u64 {
        self.intake.samples
    }

    /// Unless `keep`, the samples are thrown away.
    pub fn drain(&mut self, setup: &Setup, keep: bool) -> Reading {
        let Self { sampler, intake } = self;
        if intake.end.is_none()
            && let Err(error) = sampler.drain(|batch| intake.take(setup, &batch, keep))
        {
            intake.fail(setup, error);
        }
        intake.end.unwrap_or(match intake.samples {
            PLENTY_OF_SAMPLES.. => Reading::Plenty,
            _ => Reading::Normal,
        })
    }

    /// Returns whether it gave no sample and no error in all its life.
    pub fn disable(mut self, setup: &Setup, keep: bool) -> bool {
        self.drain(setup, keep);
        let (mut intake, mut discarded) = (self.intake, 0);
        let disabled = self.sampler.disable(|batch| {
            discarded = batch.remaining_pcs as u64;
            intake.take(setup, &batch, keep);
        });
        if keep && discarded > 0 {
            setup.outbox.note(Notice::PcsDiscarded { pcs: discarded });
        }
        if let Err(error) = disabled {
            intake.fail(setup, error);
        }
        intake.samples == 0 && intake.end.is_none()
    }
}

impl Intake {
    fn take(&mut self, setup: &Setup, batch: &Batch, keep: bool) {
        self.samples += batch.total_samples.max(batch.pc_count as u64);
        if batch.hardware_buffer_full {
            self.overflow(setup);
        }
        if keep {
            self.sink.pass_on(setup, batch);
        }
    }

    fn fail(&mut self, setup: &Setup, error: Error) {
        if error.status == Status::OUT_OF_MEMORY {
            self.overflow(setup);
        } else if self.end.is_none() {
            self.end = Some(Reading::Failed);
            setup.outbox.note(match error.status {
                Status::UNKNOWN => Notice::CuptiStopped {
                    error: error.to_string(),
                },
                _ => refusal(&self.gpu, error),
            });
        }
    }

    fn overflow(&mut self, setup: &Setup) {
        if self.end.is_some() {
            return;
        }
        let (now_ns, period) = (clock::now_ns(), self.sink.period);
        self.end = Some(Reading::Overflow {
            lasted_long: now_ns - self.enabled_ns >= LONG_LIFE_NS,
        });
        let after_ms = (now_ns - setup.start_ns) / 100_000_000 * 100;
        setup.outbox.note(match self.is_fine {
            true => Notice::FinePeriodOverflow { after_ms, period },
            false => Notice::SamplerOverflow { after_ms, period },
        });
        if self.samples == 0 && !setup.options.sampler_defaults {
            let gpu = self.gpu.clone();
            setup.outbox.note(Notice::SamplerFullAtOnce { gpu });
        }
    }
}
