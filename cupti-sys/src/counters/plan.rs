//! Chooses the metrics that a chip can count in one pass. This does not take the sampling hardware.

use std::ffi::{CStr, c_char};

use crate::raw::*;
use crate::{Cupti, Error, Result};

#[derive(Debug)]
pub struct CounterPlan {
    pub(super) cupti: Cupti,
    pub(super) device_index: usize,
    pub(super) host: Handle,
    pub(super) config: Vec<u8>,
    /// Turing and GA100 can trigger only on a count of system clock cycles.
    pub(super) trigger: TriggerMode,
    chosen: Vec<(usize, &'static CStr)>,
    /// The host object may go on reading this.
    _availability: Vec<u8>,
}

impl CounterPlan {
    /// Each entry of `wanted` lists the names of one counter. Counters that the chip lacks are left
    /// out, and then the last ones until the rest fit one pass.
    ///
    /// This first asks what [`Cupti::counters_available`] asks, about `context` on that device. Unlike that, it
    /// leaves the profiler initialized, which the samplers of other GPUs need too.
    pub fn new(
        cupti: &Cupti,
        context: Context,
        device_index: usize,
        wanted: &[&[&'static CStr]],
    ) -> Result<Self> {
        // SAFETY: the block holds no pointer.
        unsafe { call!(cupti, cuptiProfilerInitialize, ProfilerInitializeParams {}) }?;
        cupti.fetch_availability_image(context)?;
        // SAFETY: the block holds no pointer.
        let chip = unsafe {
            call!(
                cupti,
                cuptiDeviceGetChipName,
                ChipNameParams {
                    device_index: device_index
                }
            )
        }?
        .chip;
        if chip.is_null() {
            return Err(Error {
                call: "cuptiDeviceGetChipName",
                status: Status::NOT_SUPPORTED,
            });
        }
        // SAFETY: the name is a constant of a library that is never unloaded.
        let chip = unsafe { CStr::from_ptr(chip) };
        let availability = availability(cupti, device_index)?;
        for count in (1..=wanted.len()).rev() {
            let mut plan = Self::empty(cupti, device_index, chip, availability.clone())?;
            for (place, names) in wanted[..count].iter().enumerate() {
                let name = names.iter().find(|name| plan.add(name).is_ok());
                plan.chosen.extend(name.map(|&name| (place, name)));
            }
            if plan.chosen.is_empty() {
                break;
            }
            if plan.configure()? == 1 {
                return Ok(plan);
            }
        }
        Err(Error {
            call: "cuptiProfilerHostConfigAddMetrics",
            status: Status::NOT_SUPPORTED,
        })
    }

    /// The places in `wanted` of the counters that will be sampled, in the order of a sample's values.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        self.chosen.iter().map(|&(place, _)| place)
    }

    pub(super) fn metrics(&self) -> Vec<*const c_char> {
        self.chosen.iter().map(|(_, name)| name.as_ptr()).collect()
    }

    fn empty(
        cupti: &Cupti,
        device_index: usize,
        chip: &CStr,
        availability: Vec<u8>,
    ) -> Result<Self> {
        // SAFETY: the name and the image outlive the call.
        let made = unsafe {
            call!(
                cupti,
                cuptiProfilerHostInitialize,
                HostInitializeParams {
                    kind: ProfilerType::PM_SAMPLING,
                    chip: chip.as_ptr(),
                    availability: availability.as_ptr(),
                }
            )
        }?;
        let name = chip.to_bytes().to_ascii_uppercase();
        let counts_cycles = name.starts_with(b"TU") || name == b"GA100";
        let trigger = if counts_cycles {
            TriggerMode::SYSCLK_INTERVAL
        } else {
            TriggerMode::TIME_INTERVAL
        };
        Ok(Self {
            cupti: *cupti,
            device_index,
            host: made.host,
            config: Vec::new(),
            trigger,
            chosen: Vec::new(),
            _availability: availability,
        })
    }

    fn add(&self, name: &'static CStr) -> Result<()> {
        let metrics = [name.as_ptr()];
        // SAFETY: the list holds one C string, and the host object is live.
        unsafe {
            call!(
                self.cupti,
                cuptiProfilerHostConfigAddMetrics,
                HostAddMetricsParams {
                    host: self.host,
                    metrics: metrics.as_ptr(),
                    metric_count: 1,
                }
            )
        }
        .map(drop)
    }

    /// Returns how many passes the metrics need.
    fn configure(&mut self) -> Result<usize> {
        // SAFETY: the host object is live.
        let config_size = unsafe {
            call!(
                self.cupti,
                cuptiProfilerHostGetConfigImageSize,
                HostConfigSizeParams { host: self.host }
            )
        }?
        .config_size;
        self.config = vec![0; config_size];
        let config = self.config.as_mut_ptr();
        // SAFETY: the image has the size that CUPTI asked for.
        unsafe {
            call!(
                self.cupti,
                cuptiProfilerHostGetConfigImage,
                HostConfigParams {
                    host: self.host,
                    config_size: config_size,
                    config: config
                }
            )?;
            Ok(call!(
                self.cupti,
                cuptiProfilerHostGetNumOfPasses,
                HostPassesParams {
                    config_size: config_size,
                    config: config
                }
            )?
            .passes)
        }
    }
}

impl Drop for CounterPlan {
    fn drop(&mut self) {
        // SAFETY: the host object is live, and is not used again.
        let _ = unsafe {
            call!(
                self.cupti,
                cuptiProfilerHostDeinitialize,
                HostDeinitializeParams { host: self.host }
            )
        };
    }
}

fn availability(cupti: &Cupti, device_index: usize) -> Result<Vec<u8>> {
    // SAFETY: with a null image, CUPTI gives only the size.
    let image_size = unsafe {
        call!(
            cupti,
            cuptiPmSamplingGetCounterAvailability,
            PmAvailabilityParams {
                device_index: device_index
            }
        )
    }?
    .image_size;
    let mut image = vec![0; image_size];
    // SAFETY: the image has the size that CUPTI asked for.
    unsafe {
        call!(
            cupti,
            cuptiPmSamplingGetCounterAvailability,
            PmAvailabilityParams {
                device_index: device_index,
                image_size: image_size,
                image: image.as_mut_ptr(),
            }
        )
    }?;
    Ok(image)
}
