//! The right to sample a GPU: its lock, and CUPTI's word that nobody else has the hardware.

use std::sync::Arc;

use cupti_sys::Context;
use cupti_sys::raw::DeviceAttribute;
use gpuprof_record::{DeviceId, Notice};

use super::gpu_lock::GpuLock;
use super::running::refusal;
use crate::cuda::Cuda;

/// A GPU that this process may sample.
pub struct Gpu {
    pub id: DeviceId,
    pub uuid: [u8; 16],
    pub sm_count: u64,
    _lock: GpuLock,
}

fn failed(error: impl ToString) -> Notice {
    Notice::SamplingFailed {
        error: error.to_string(),
    }
}

pub fn id_of(cuda: &Cuda, context: Context) -> Result<DeviceId, Notice> {
    cuda.cupti.device_id(context).map(DeviceId).map_err(failed)
}

/// Fails if another process or tool has the sampler. It must not be one of ours that is running.
pub fn ask_whether_free(cuda: &Cuda, context: Context) -> Result<(), Notice> {
    cuda.cupti.counters_available(context).map_err(refusal)
}

/// `context` is the current one.
pub fn claim(cuda: &Cuda, context: Context) -> Result<Arc<Gpu>, Notice> {
    let driver = cuda
        .driver
        .ok_or_else(|| failed("the driver is not loaded as libcuda.so.1"))?;
    let device = driver.current_device().map_err(failed)?;
    let uuid = driver.device_uuid(device).map_err(failed)?;
    let lock = GpuLock::acquire(uuid).ok_or(Notice::SamplingElsewhere)?;
    ask_whether_free(cuda, context)?;
    let sm_count = driver.device_attribute(device, DeviceAttribute::MULTIPROCESSOR_COUNT);
    Ok(Arc::new(Gpu {
        id: id_of(cuda, context)?,
        uuid,
        sm_count: sm_count.unwrap_or(0) as u64,
        _lock: lock,
    }))
}
