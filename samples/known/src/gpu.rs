//! The context, buffers and kernels that all modes share.

use std::error::Error;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, sys,
};
use cudarc::nvrtc::Ptx;

use crate::source_path::with_real_source;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A source file's name, and the PTX made from it.
pub type Source = (&'static str, &'static str);

pub const KNOWN: Source = ("known.cu", include_str!("../kernels/known.ptx"));
/// How many floats a buffer usually holds.
pub const VALUES: u32 = 1 << 24;
const THREADS_PER_BLOCK: u32 = 256;

pub struct Gpu {
    pub context: Arc<CudaContext>,
    pub streams: Vec<Arc<CudaStream>>,
    pub from: CudaSlice<f32>,
    pub to: CudaSlice<f32>,
}

/// Enough blocks for this many threads.
pub fn threads(count: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (count / THREADS_PER_BLOCK, 1, 1),
        block_dim: (THREADS_PER_BLOCK, 1, 1),
        shared_mem_bytes: 0,
    }
}

impl Gpu {
    /// Opens the first GPU, with an input and an output of `values` floats each.
    pub fn open(values: u32) -> Result<Self> {
        // SAFETY: the driver's constructors may run in any process. cudarc would panic without it.
        if !unsafe { sys::is_culib_present() } {
            return Err(
                "libcuda.so.1 cannot be loaded: this sample needs an NVIDIA GPU and its driver"
                    .into(),
            );
        }
        let context = CudaContext::new(0)?;
        // SAFETY: nothing reads the output, so streams may overwrite each other's. Tracking
        // would add calls to every launch.
        unsafe { context.disable_event_tracking() };
        let streams = (0..4)
            .map(|_| context.new_stream())
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let from = streams[0].clone_htod(&vec![0.5; values as usize])?;
        let to = streams[0].alloc_zeros(values as usize)?;
        context.synchronize()?;
        Ok(Self {
            context,
            streams,
            from,
            to,
        })
    }

    pub fn kernels<const N: usize>(
        &self,
        (file, ptx): Source,
        names: [&str; N],
    ) -> Result<[CudaFunction; N]> {
        let module = self
            .context
            .load_module(Ptx::from_src(with_real_source(ptx, file)))?;
        let kernels = names
            .iter()
            .map(|name| module.load_function(name))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(std::array::from_fn(|index| kernels[index].clone()))
    }

    /// Every kernel takes the input, the output and one number.
    pub fn launch(
        &self,
        stream: usize,
        kernel: &CudaFunction,
        shape: LaunchConfig,
        number: u32,
    ) -> Result {
        let mut launch = self.streams[stream].launch_builder(kernel);
        // SAFETY: those are the kernels' arguments, and each mode's shapes fit its buffers.
        unsafe {
            launch
                .arg(&self.from)
                .arg(&self.to)
                .arg(&number)
                .launch(shape)
        }?;
        Ok(())
    }
}
