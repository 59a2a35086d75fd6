//! The PC sampler of one context.

use std::ffi::{CStr, c_char};
use std::time::Duration;

use crate::raw::*;
use crate::sample_buffer::{Batch, SampleBuffer};
use crate::{Cupti, Error, Result};

/// What is `None` is left to CUPTI.
#[derive(Debug, Clone, Copy)]
pub struct SamplerConfig {
    pub mode: CollectionMode,
    /// Each SM takes a sample every 2^`period` cycles; 5 to 31.
    pub period: Option<u32>,
    /// Host memory for samples not yet decoded. An overflow loses all that it holds.
    pub hardware_buffer_bytes: Option<usize>,
    /// Host memory for samples that are decoded but not yet read.
    pub scratch_buffer_bytes: Option<usize>,
    /// Between two rounds of CUPTI's decoder; whole milliseconds.
    pub decoder_sleep: Option<Duration>,
    /// PCs in one batch. Those that do not fit the batch made by disabling are lost.
    pub pc_capacity: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StallReason {
    /// What [`PcStall::reason`] holds.
    pub index: u32,
    pub name: String,
}

impl StallReason {
    /// The short name, such as `long_scoreboard`. `None` for the entries that repeat other
    /// entries' samples, and so must not be added in: totals, and the `_not_issued` twins.
    pub fn counted_name(&self) -> Option<&str> {
        let (_, short) = self.name.split_once("stalled_")?;
        (!short.ends_with("_not_issued")).then_some(short)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum EnableError {
    #[error(transparent)]
    Call(#[from] Error),
    #[error("CUPTI lists no stall reasons for this GPU")]
    NoStallReasons,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct EnableFailure {
    pub cause: EnableError,
    /// Set if the failure came after the hardware was taken. This sampler gives no samples; it
    /// is left to the caller because only the caller knows when disabling is safe.
    pub left_enabled: Option<Box<PcSampler>>,
}

/// Dropping a sampler neither disables it nor frees its buffers, which CUPTI goes on using.
#[derive(Debug)]
pub struct PcSampler {
    cupti: Cupti,
    context: Context,
    period: u32,
    reasons: Vec<StallReason>,
    buffers: Option<Buffers>,
}

#[derive(Debug)]
struct Buffers {
    /// Given to CUPTI with the configuration. Disabling leaves the last samples here.
    configured: SampleBuffer,
    drained: SampleBuffer,
}

/// A parameter block that states its own size and names the sampler's context.
macro_rules! params {
    ($sampler:ident, $type:ident { $($field:ident: $value:expr),* }) => {
        &mut $type { size: size_of::<$type>(), private: std::ptr::null_mut(), context: $sampler.context, $($field: $value),* }
    };
}

fn setting(attribute: SamplingAttribute, first: usize, second: usize) -> PcConfiguration {
    PcConfiguration {
        attribute,
        status: Status::SUCCESS,
        data: [first as u64, second as u64, 0],
    }
}

impl PcSampler {
    /// Starts sampling. Ask [`Cupti::counters_available`] first.
    pub fn enable(
        cupti: &Cupti,
        context: Context,
        config: SamplerConfig,
    ) -> std::result::Result<Self, EnableFailure> {
        let mut sampler = Self {
            cupti: *cupti,
            context,
            period: 0,
            reasons: Vec::new(),
            buffers: None,
        };
        // SAFETY: the parameters outlive the call, and CUPTI rejects an unknown context.
        if let Err(error) = unsafe {
            cupti
                .table
                .cuptiPCSamplingEnable(params!(sampler, PcEnableParams {}))
        } {
            return Err(EnableFailure {
                cause: error.into(),
                left_enabled: None,
            });
        }
        match sampler.configure(config) {
            Ok(()) => Ok(sampler),
            Err(cause) => Err(EnableFailure {
                cause,
                left_enabled: Some(Box::new(sampler)),
            }),
        }
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// The period in force, as CUPTI reports it.
    pub fn period(&self) -> u32 {
        self.period
    }

    pub fn stall_reasons(&self) -> &[StallReason] {
        &self.reasons
    }

    /// CUPTI knows the reasons only once sampling is enabled.
    fn read_stall_reasons(&self) -> Result<Vec<StallReason>> {
        let table = self.cupti.table;
        let mut count = 0;
        // SAFETY: the output is a live local.
        unsafe {
            table.cuptiPCSamplingGetNumStallReasons(params!(
                self,
                PcStallCountParams { count: &mut count }
            ))
        }?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut indices = vec![0; count];
        let mut names = vec![[0_u8; STALL_REASON_NAME_BYTES]; count];
        let mut pointers: Vec<*mut c_char> = names
            .iter_mut()
            .map(|name| name.as_mut_ptr().cast())
            .collect();
        let params = params!(
            self,
            PcStallReasonsParams {
                count: count,
                indices: indices.as_mut_ptr(),
                names: pointers.as_mut_ptr()
            }
        );
        // SAFETY: both arrays have `count` entries, and each name has the documented room.
        unsafe { table.cuptiPCSamplingGetStallReasons(params) }?;
        let text = |name: &[u8]| {
            CStr::from_bytes_until_nul(name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        Ok(indices
            .into_iter()
            .zip(&names)
            .map(|(index, name)| StallReason {
                index,
                name: text(name),
            })
            .collect())
    }

    fn configure(&mut self, config: SamplerConfig) -> std::result::Result<(), EnableError> {
        self.reasons = self.read_stall_reasons()?;
        if self.reasons.is_empty() {
            return Err(EnableError::NoStallReasons);
        }
        let buffer = || {
            SampleBuffer::new(
                self.cupti.version,
                config.pc_capacity.max(1),
                self.reasons.len(),
            )
        };
        let buffers = Buffers {
            configured: buffer(),
            drained: buffer(),
        };
        let mut indices: Vec<u32> = self.reasons.iter().map(|reason| reason.index).collect();
        let mut settings = vec![
            setting(
                SamplingAttribute::STALL_REASON,
                indices.len(),
                indices.as_mut_ptr().expose_provenance(),
            ),
            setting(
                SamplingAttribute::SAMPLING_DATA_BUFFER,
                buffers.configured.as_ptr().expose_provenance(),
                0,
            ),
            setting(
                SamplingAttribute::COLLECTION_MODE,
                config.mode.0 as usize,
                0,
            ),
        ];
        let required = settings.len();
        let optional = [
            (
                SamplingAttribute::SAMPLING_PERIOD,
                config.period.map(|period| period as usize),
            ),
            (
                SamplingAttribute::SCRATCH_BUFFER_SIZE,
                config.scratch_buffer_bytes,
            ),
            (
                SamplingAttribute::WORKER_THREAD_PERIODIC_SLEEP_SPAN,
                config.decoder_sleep.map(|sleep| sleep.as_millis() as usize),
            ),
            (
                SamplingAttribute::HARDWARE_BUFFER_SIZE,
                config.hardware_buffer_bytes,
            ),
        ];
        settings.extend(
            (optional.into_iter()).filter_map(|(which, value)| Some(setting(which, value?, 0))),
        );
        // Some GPUs are reported to refuse the optional settings; CUPTI's own values then serve.
        self.apply(&mut settings).or_else(|first| {
            (required..settings.len())
                .rev()
                .find_map(|count| self.apply(&mut settings[..count]).ok())
                .ok_or(first)
        })?;
        self.period = self.read_period()?;
        self.buffers = Some(buffers);
        Ok(())
    }

    fn apply(&self, settings: &mut [PcConfiguration]) -> Result<()> {
        let params = params!(
            self,
            PcConfigurationParams {
                count: settings.len(),
                attributes: settings.as_mut_ptr()
            }
        );
        // SAFETY: CUPTI copies the settings, and keeps only the buffer, which is not freed before disabling.
        unsafe {
            self.cupti
                .table
                .cuptiPCSamplingSetConfigurationAttribute(params)
        }
    }

    fn read_period(&self) -> Result<u32> {
        let mut period = setting(SamplingAttribute::SAMPLING_PERIOD, 0, 0);
        let params = params!(
            self,
            PcConfigurationParams {
                count: 1,
                attributes: &mut period
            }
        );
        // SAFETY: the one setting is a live local.
        unsafe {
            self.cupti
                .table
                .cuptiPCSamplingGetConfigurationAttribute(params)
        }?;
        Ok(period.data[0] as u32)
    }

    /// Hands over all that CUPTI has decoded. Any thread may do so while the GPU is in use, but
    /// not while a module is being loaded or unloaded.
    ///
    /// [`Status::OUT_OF_MEMORY`] is an overflow, which lasts until the sampler is enabled anew.
    /// [`Status::UNKNOWN`] means that another process has the hardware.
    pub fn drain(&mut self, mut take: impl FnMut(Batch<'_>)) -> Result<()> {
        // A GPU that makes samples as fast as we read them must not keep the caller for ever.
        const MAX_READS: usize = 4096;
        let Some(Buffers { drained, .. }) = &mut self.buffers else {
            return Ok(());
        };
        for _ in 0..MAX_READS {
            drained.reset();
            let params = params!(
                self,
                PcGetDataParams {
                    data: drained.as_ptr()
                }
            );
            // SAFETY: the buffer has the room that its header states.
            unsafe { self.cupti.table.cuptiPCSamplingGetData(params) }?;
            let batch = drained.batch();
            if !batch.is_empty() {
                take(batch);
            }
            if batch.pc_count == 0 && batch.remaining_pcs == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Drains, stops sampling, and hands over the samples that only stopping releases: for a
    /// short run, all of them. A failed drain does not prevent the rest, and is returned after it.
    ///
    /// This hangs the program if another thread is using the GPU, and ruins an open stream capture.
    /// It may also wait for the context's kernels, which need never end.
    pub fn disable(mut self, mut take: impl FnMut(Batch<'_>)) -> Result<()> {
        let drained = self.drain(&mut take);
        if let Some(buffers) = &mut self.buffers {
            buffers.configured.clear_totals();
        }
        // SAFETY: the parameters outlive the call, and the configured buffer is still live.
        unsafe {
            self.cupti
                .table
                .cuptiPCSamplingDisable(params!(self, PcDisableParams {}))
        }?;
        if let Some(buffers) = self.buffers {
            let batch = buffers.configured.batch();
            if !batch.is_empty() || batch.remaining_pcs != 0 {
                take(batch);
            }
            // SAFETY: a disabled sampler forgets its buffers.
            unsafe {
                buffers.configured.free();
                buffers.drained.free();
            }
        }
        drained
    }
}
