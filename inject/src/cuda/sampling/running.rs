//! One context's sampler: enabling it, passing its samples on, and disabling it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cupti_sys::{
    Batch, CollectionMode, Context, EnableError, Error, PcSampler, SamplerConfig, Status,
};
use gpuprof_record::{CubinCrc, DeviceId, NameId, Notice, PcBatch, PcCount, Record, Sampler};
use rustc_hash::FxHashMap;

use super::gpu::Gpu;
use crate::cuda::Cuda;
use crate::events::{Event, PcOrigin, SymbolHash};
use crate::{clock, load};

/// This is host memory. CUPTI's own 512 MB would add 0.5 s to start-up.
const HARDWARE_BUFFER_BYTES: usize = 32 << 20;
/// A short run's samples all come in one batch, and PCs that do not fit it are lost.
const PCS_PER_BATCH: usize = 16 << 10;

pub struct Running {
    pub gpu: Arc<Gpu>,
    sampler: PcSampler,
    sink: Sink,
    failed: bool,
}

/// What is needed to pass a batch on.
struct Sink {
    device: DeviceId,
    period: u8,
    /// The reasons that count, by CUPTI's index.
    reasons: FxHashMap<u32, NameId>,
}

pub fn refusal(error: Error) -> Notice {
    match error.status {
        Status::HARDWARE_BUSY => Notice::SamplingBusy,
        status if status.is_forbidden() => Notice::SamplingForbidden,
        status if status.is_unsupported() => Notice::SamplingUnsupported {
            error: error.to_string(),
        },
        _ => Notice::SamplingFailed {
            error: error.to_string(),
        },
    }
}

impl Running {
    /// A failure is noted. It can still leave a sampler, which gives nothing but must be stopped.
    pub fn enable(cuda: &Cuda, context: Context, gpu: Arc<Gpu>, period: u32) -> Option<Self> {
        let process = cuda.session.process;
        let serialized = process.options.exact;
        let mode = if serialized {
            CollectionMode::KERNEL_SERIALIZED
        } else {
            CollectionMode::CONTINUOUS
        };
        let config = SamplerConfig {
            mode,
            period,
            hardware_buffer_bytes: HARDWARE_BUFFER_BYTES,
            pc_capacity: PCS_PER_BATCH,
        };
        let (sampler, failed) = match PcSampler::enable(&cuda.cupti, context, config) {
            Ok(sampler) => (sampler, false),
            Err(failure) => {
                process.outbox.note(match failure.cause {
                    EnableError::Call(error) => refusal(error),
                    EnableError::NoStallReasons => Notice::NoStallReasons,
                });
                (*failure.left_enabled?, true)
            }
        };
        let period = sampler.period() as u8;
        let reasons = sampler.stall_reasons().iter().filter_map(|reason| {
            Some((
                reason.index,
                process.outbox.name(reason.counted_name()?.as_bytes()),
            ))
        });
        let sink = Sink {
            device: gpu.id,
            period,
            reasons: reasons.collect(),
        };
        if !failed {
            process.outbox.send(Record::Sampler(Sampler {
                time_ns: clock::now_ns(),
                device: gpu.id,
                device_uuid: gpu.uuid,
                serialized,
                period,
            }));
        }
        Some(Self {
            gpu,
            sampler,
            sink,
            failed,
        })
    }

    pub fn context(&self) -> Context {
        self.sampler.context()
    }

    /// It gives nothing more, as after an overflow, until it is restarted.
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    /// Returns whether any samples came. Unless `keep`, they are thrown away.
    pub fn drain(&mut self, cuda: &Cuda, keep: bool) -> bool {
        let mut delivered = false;
        if !self.failed {
            let drained = self.sampler.drain(|batch| {
                delivered = true;
                if keep {
                    self.sink.pass_on(cuda, &batch);
                }
            });
            self.failed = drained
                .inspect_err(|&error| self.sink.note_failure(cuda, error))
                .is_err();
        }
        delivered
    }

    /// Only while no other thread uses the GPU and no capture is open.
    pub fn disable(mut self, cuda: &Cuda, keep: bool) {
        self.drain(cuda, keep);
        let mut discarded = 0;
        let disabled = self.sampler.disable(|batch| {
            if keep {
                discarded = batch.remaining_pcs as u64;
                self.sink.pass_on(cuda, &batch);
            }
        });
        if discarded > 0 {
            cuda.session.note(Notice::PcsDiscarded { pcs: discarded });
        }
        if let (Err(error), false) = (disabled, self.failed) {
            self.sink.note_failure(cuda, error);
        }
    }
}

impl Sink {
    fn pass_on(&self, cuda: &Cuda, batch: &Batch) {
        let outbox = cuda.session.process.outbox;
        if batch.hardware_buffer_full {
            outbox.note(self.overflow());
        }
        let mut functions = FxHashMap::default();
        let (pcs, origins): (Vec<_>, _) = batch
            .pcs()
            .map(|pc| {
                let (function, symbol) =
                    *functions.entry(pc.function.as_ptr()).or_insert_with(|| {
                        let name = pc.function.to_bytes();
                        (outbox.name(name), SymbolHash::of(name))
                    });
                let stalls = pc
                    .stalls
                    .iter()
                    .filter_map(|stall| {
                        Some((*self.reasons.get(&stall.reason)?, stall.samples.into()))
                    })
                    .collect();
                (
                    PcCount {
                        cubin: CubinCrc(pc.cubin_crc),
                        function,
                        offset: pc.offset,
                        site: None,
                        stalls,
                    },
                    PcOrigin {
                        symbol,
                        correlation: pc.correlation,
                    },
                )
            })
            .unzip();
        if !cuda.session.queues.has_room() {
            let samples = pcs
                .iter()
                .flat_map(|pc| &pc.stalls)
                .map(|(_, samples)| samples)
                .sum();
            outbox.losses.pc_samples.fetch_add(samples, Relaxed);
            return;
        }
        let batch = PcBatch {
            time_ns: clock::now_ns(),
            device: self.device,
            period: self.period,
            dropped: batch.dropped_samples,
            non_user: batch.non_user_samples,
            pcs,
        };
        cuda.session.queues.send(Event::Samples(batch, origins));
    }

    fn overflow(&self) -> Notice {
        Notice::SamplerOverflow {
            after_ms: (clock::now_ns() - load::start_ns()) / 100_000_000 * 100,
            period: self.period,
        }
    }

    fn note_failure(&self, cuda: &Cuda, error: Error) {
        cuda.session.note(match error.status {
            Status::OUT_OF_MEMORY => self.overflow(),
            Status::UNKNOWN => Notice::CuptiStopped {
                error: error.to_string(),
            },
            _ => refusal(error),
        });
    }
}
