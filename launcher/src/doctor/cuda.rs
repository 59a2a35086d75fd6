//! The checks that call NVIDIA's libraries. They run only in a child.

use std::ffi::CStr;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use cupti_sys::raw::{DeviceAttribute, DriverStatus};
use cupti_sys::{CollectionMode, Cupti, Driver, DriverError, Found, PcSampler, SamplerConfig};
use gpuprof_record::options::Options;
use gpuprof_record::{Notice, wire};

use super::finding::{Finding, Reason};

const PTX: &str = concat!(include_str!("probe.ptx"), "\0");
const KERNEL: &CStr = c"gpuprof_doctor";
pub const LAUNCHES: u64 = 10;
/// Enough to fill the largest GPU for some milliseconds in all.
const BLOCKS: u32 = 4096;
/// By NVIDIA's release notes for 13.0 Update 1.
const CRASHES_IN_FLUSH: cupti_sys::Version = cupti_sys::Version(130_000);

impl From<DriverError> for Reason {
    fn from(error: DriverError) -> Self {
        let status = match error {
            DriverError::NotLoadable(_) => return Notice::NoDriver.into(),
            DriverError::MissingFunction(_) => {
                return Self::new(
                    "driver_old",
                    error,
                    "To use gpuprof, upgrade the driver to one for CUDA 12 or newer",
                );
            }
            DriverError::Call { status, .. } => status,
        };
        let (code, cure) = status.advice();
        if status == DriverStatus::ERROR_NO_DEVICE {
            let error = error.to_string();
            return Notice::NoGpu { error, cure }.into();
        }
        Self::new(code, error, cure)
    }
}

fn started() -> Finding<Driver> {
    let driver = Driver::load()?;
    driver.init()?;
    Ok(driver)
}

/// A description, and the number of GPUs or why there are none.
pub fn driver() -> Finding<(String, Finding<u32>)> {
    let driver = Driver::load()?;
    let described = format!("libcuda.so.1, for CUDA {}", driver.version()?);
    match driver.init().and_then(|()| driver.device_count()) {
        Ok(count) => Ok((described, Ok(count))),
        Err(
            error @ DriverError::Call {
                status: DriverStatus::ERROR_NO_DEVICE,
                ..
            },
        ) => Ok((described, Err(error.into()))),
        Err(error) => Err(error.into()),
    }
}

pub fn gpu(ordinal: u32) -> Finding {
    let driver = started()?;
    let device = driver.device(ordinal)?;
    let attribute = |which| driver.device_attribute(device, which);
    let described = format!(
        "{}, sm_{}{}, {} SMs",
        driver.device_name(device)?,
        attribute(DeviceAttribute::COMPUTE_CAPABILITY_MAJOR)?,
        attribute(DeviceAttribute::COMPUTE_CAPABILITY_MINOR)?,
        attribute(DeviceAttribute::MULTIPROCESSOR_COUNT)?
    );
    driver.create_context(device)?;
    Ok(described)
}

fn find_cupti(driver: Option<cupti_sys::DriverVersion>) -> Finding<Found> {
    let options = Options::from_variables(|name| std::env::var_os(name)).0;
    Cupti::find(options.cupti.as_deref(), driver).map_err(|missing| {
        Notice::NoCupti {
            cure: missing.cure(),
            search: missing.to_string(),
        }
        .into()
    })
}

pub fn cupti() -> Finding {
    let driver = Driver::load().and_then(|driver| driver.version()).ok();
    let Found { cupti, origin } = find_cupti(driver)?;
    let fit = driver.map_or("no driver to check it against".into(), |driver| {
        format!("fits the driver's CUDA {driver}")
    });
    let mut described = format!(
        "{} ({}), CUPTI {}, {fit}",
        origin.path.display(),
        origin.source,
        cupti.version()
    );
    if cupti.version().is_newer_than_checked() {
        described += &format!(
            ". {}",
            Notice::CuptiNewer {
                path: "It".into(),
                version: cupti.version().0
            }
        );
    }
    if cupti.version() == CRASHES_IN_FLUSH {
        described += ". This first release of 13.0 can crash the program when it is flushed: \
            `pip install -U nvidia-cuda-cupti`, or name a later copy with --cupti";
    }
    described.extend(origin.refused.iter().map(|refused| format!("; {refused}")));
    Ok(described)
}

/// The work of a trial recording.
pub fn launch(ordinal: u32) -> Finding<()> {
    let driver = started()?;
    driver.create_context(driver.device(ordinal)?)?;
    let kernel = driver.load_kernel(
        CStr::from_bytes_until_nul(PTX.as_bytes()).unwrap_or_default(),
        KERNEL,
    )?;
    for _ in 0..LAUNCHES {
        // SAFETY: the kernel takes no parameter and touches no memory.
        unsafe { driver.launch(kernel, BLOCKS, 128) }?;
    }
    Ok(driver.synchronize()?)
}

/// CUPTI names them only while a sampler is enabled, so this takes the library's precautions.
pub fn stall_reasons(ordinal: u32) -> Finding<Vec<String>> {
    let failed = |error: &dyn std::fmt::Display| {
        Reason::from(Notice::SamplingFailed {
            error: error.to_string(),
        })
    };
    let driver = started()?;
    let cupti = find_cupti(driver.version().ok())?.cupti;
    let device = driver.device(ordinal)?;
    let context = driver.create_context(device)?;
    let lock =
        SocketAddr::from_abstract_name(wire::sampler_lock_name(driver.device_uuid(device)?))?;
    let _lock = UnixDatagram::bind_addr(&lock).map_err(|_| Notice::SamplingElsewhere)?;
    cupti
        .counters_available(context)
        .map_err(|error| failed(&error))?;
    let config = SamplerConfig {
        mode: CollectionMode::CONTINUOUS,
        period: Some(20),
        hardware_buffer_bytes: None,
        scratch_buffer_bytes: None,
        decoder_sleep: None,
        pc_capacity: 64,
    };
    let sampler = PcSampler::enable(&cupti, context, config).map_err(|error| failed(&error))?;
    let mut names: Vec<String> = sampler
        .stall_reasons()
        .iter()
        .filter_map(|reason| Some(reason.counted_name()?.to_owned()))
        .collect();
    names.sort();
    sampler.disable(|_| {}).map_err(|error| failed(&error))?;
    Ok(names)
}
