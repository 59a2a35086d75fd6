//! Runs a [`CounterPlan`] on the GPU.

use super::CounterPlan;
use crate::Result;
use crate::raw::*;

const HARDWARE_BUFFER_BYTES: usize = 64 << 20;
/// Samples decoded at a time.
const IMAGE_SAMPLES: u32 = 4096;

/// At a short interval, samples can come faster than they are evaluated. A drain must end all the same.
const IMAGES_PER_DRAIN: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Drained {
    /// The hardware buffer was full, and samples were lost.
    pub overflowed: bool,
    /// More samples are waiting.
    pub is_behind: bool,
}

/// CUPTI does not say which clock the times are on.
#[derive(Debug)]
pub struct CounterSample<'a> {
    pub start: u64,
    pub end: u64,
    pub values: &'a [f64],
}

/// Dropping a sampler does not disable it.
#[derive(Debug)]
pub struct CounterSampler {
    plan: CounterPlan,
    sampler: Handle,
    data: Vec<u8>,
}

impl CounterSampler {
    /// Takes the GPU's sampling hardware; [`Self::start`] then sets it going.
    pub fn enable(plan: CounterPlan) -> Result<Self> {
        // SAFETY: the block holds no pointer.
        let enabled = unsafe {
            call!(
                plan.cupti,
                cuptiPmSamplingEnable,
                PmEnableParams {
                    device_index: plan.device_index
                }
            )
        }?;
        Ok(Self {
            plan,
            sampler: enabled.sampler,
            data: Vec::new(),
        })
    }

    /// Where the trigger counts cycles, a cycle is taken for a nanosecond: samples carry their true times.
    pub fn configure(&mut self, interval_ns: u64) -> Result<()> {
        let (plan, metrics) = (&self.plan, self.plan.metrics());
        // SAFETY: the sampler is enabled, and each pointer comes with the length of its vector.
        let needed = unsafe {
            call!(
                plan.cupti,
                cuptiPmSamplingSetConfig,
                PmConfigParams {
                    sampler: self.sampler,
                    config_size: plan.config.len(),
                    config: plan.config.as_ptr(),
                    hardware_buffer_bytes: HARDWARE_BUFFER_BYTES,
                    interval: interval_ns,
                    trigger: plan.trigger,
                }
            )?;
            call!(
                plan.cupti,
                cuptiPmSamplingGetCounterDataSize,
                PmDataSizeParams {
                    sampler: self.sampler,
                    metrics: metrics.as_ptr(),
                    metric_count: metrics.len(),
                    max_samples: IMAGE_SAMPLES,
                }
            )?
        };
        self.data = vec![0; needed.data_size];
        self.clear()
    }

    pub fn start(&self) -> Result<()> {
        // SAFETY: the sampler is enabled.
        unsafe {
            call!(
                self.plan.cupti,
                cuptiPmSamplingStart,
                PmStartParams {
                    sampler: self.sampler
                }
            )
        }
        .map(drop)
    }

    /// Hands over the samples taken so far.
    pub fn drain(&mut self, mut take: impl FnMut(CounterSample)) -> Result<Drained> {
        let mut overflowed = false;
        for _ in 0..IMAGES_PER_DRAIN {
            let mut decode = PmDecodeParams {
                size: PM_DECODE_PARAMS_BYTES,
                sampler: self.sampler,
                data: self.data.as_mut_ptr(),
                data_size: self.data.len(),
                ..Default::default()
            };
            // SAFETY: the sampler is enabled, and the image was sized and cleared for it.
            match unsafe { self.plan.cupti.table.cuptiPmSamplingDecodeData(&mut decode) } {
                Err(error) if error.status == Status::OUT_OF_MEMORY => overflowed = true,
                decoded => decoded?,
            }
            overflowed |= decode.overflow != 0;
            let delivered = self.deliver(&mut take)?;
            self.clear()?;
            if decode.stop != DecodeStop::COUNTER_DATA_FULL || delivered == 0 {
                return Ok(Drained {
                    overflowed,
                    is_behind: false,
                });
            }
        }
        Ok(Drained {
            overflowed,
            is_behind: true,
        })
    }

    /// Call it, like [`Self::disable`], only while no other thread uses the GPU and no capture is open.
    pub fn stop(&self) -> Result<()> {
        // SAFETY: the sampler is enabled.
        unsafe {
            call!(
                self.plan.cupti,
                cuptiPmSamplingStop,
                PmStopParams {
                    sampler: self.sampler
                }
            )
        }
        .map(drop)
    }

    pub fn disable(self) -> Result<()> {
        // SAFETY: the sampler is enabled, and is not used again.
        unsafe {
            call!(
                self.plan.cupti,
                cuptiPmSamplingDisable,
                PmDisableParams {
                    sampler: self.sampler
                }
            )
        }
        .map(drop)
    }

    fn deliver(&self, take: &mut impl FnMut(CounterSample)) -> Result<usize> {
        let (cupti, metrics) = (self.plan.cupti, self.plan.metrics());
        let (data, data_size) = (self.data.as_ptr(), self.data.len());
        let mut values = vec![0.0; metrics.len()];
        // SAFETY: the pointer and size are those of the image.
        let completed = unsafe {
            call!(
                cupti,
                cuptiPmSamplingGetCounterDataInfo,
                PmDataInfoParams {
                    data: data,
                    data_size: data_size
                }
            )
        }?
        .completed;
        for index in 0..completed {
            // SAFETY: the image holds this sample, and `values` has a place for each metric.
            let times = unsafe {
                call!(
                    cupti,
                    cuptiProfilerHostEvaluateToGpuValues,
                    HostEvaluateParams {
                        host: self.plan.host,
                        data: data,
                        data_size: data_size,
                        index: index,
                        metrics: metrics.as_ptr(),
                        metric_count: metrics.len(),
                        values: values.as_mut_ptr(),
                    }
                )?;
                call!(
                    cupti,
                    cuptiPmSamplingCounterDataGetSampleInfo,
                    PmSampleInfoParams {
                        sampler: self.sampler,
                        data: data,
                        data_size: data_size,
                        index: index,
                    }
                )?
            };
            take(CounterSample {
                start: times.start,
                end: times.end,
                values: &values,
            });
        }
        Ok(completed)
    }

    fn clear(&mut self) -> Result<()> {
        // SAFETY: the image has the size that CUPTI asked for.
        unsafe {
            call!(
                self.plan.cupti,
                cuptiPmSamplingCounterDataImageInitialize,
                PmClearParams {
                    sampler: self.sampler,
                    data_size: self.data.len(),
                    data: self.data.as_mut_ptr(),
                }
            )
        }
        .map(drop)
    }
}
