//! What must be known of a GPU to sample it.

use cupti_sys::Context;
use cupti_sys::raw::DeviceAttribute;
use gpuprof_record::DeviceId;

use crate::setup::Setup;

#[derive(Clone)]
pub struct Gpu {
    pub id: DeviceId,
    pub ordinal: usize,
    pub uuid: [u8; 16],
    /// For notes, such as `GPU 1 (NVIDIA H100)`.
    pub name: String,
    pub sm_count: u64,
    /// Of its compute capability.
    pub generation: i32,
}

impl Gpu {
    /// `context` is the current one.
    pub fn of(setup: &Setup, context: Context) -> Result<Self, Box<dyn std::error::Error>> {
        let id = setup.cupti.device_id(context)?;
        let driver = (setup.driver).ok_or("the driver is not loaded as libcuda.so.1")?;
        let device = driver.current_device()?;
        let attribute = |which| driver.device_attribute(device, which).unwrap_or(0);
        Ok(Self {
            id: DeviceId(id),
            ordinal: device as usize,
            uuid: driver.device_uuid(device)?,
            name: format!("GPU {id} ({})", driver.device_name(device)?),
            sm_count: attribute(DeviceAttribute::MULTIPROCESSOR_COUNT) as u64,
            generation: attribute(DeviceAttribute::COMPUTE_CAPABILITY_MAJOR),
        })
    }
}
