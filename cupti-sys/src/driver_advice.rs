//! What to tell a user whose driver will not start, in a report's notes and in `gpuprof doctor` alike.

use crate::raw::DriverStatus;

impl DriverStatus {
    /// A code for the cause, and its cure as a sentence without its full stop.
    pub fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::ERROR_NO_DEVICE if std::env::var_os("CUDA_VISIBLE_DEVICES").is_some() => (
                "no_gpu",
                "CUDA_VISIBLE_DEVICES is set and shows no GPU: `unset CUDA_VISIBLE_DEVICES`, or ask the scheduler for one",
            ),
            Self::ERROR_NO_DEVICE => (
                "no_gpu",
                "Check `nvidia-smi`; in a container, start it with `--gpus all`",
            ),
            Self::ERROR_STUB_LIBRARY => (
                "driver_stub",
                "This libcuda is the toolkit's stub: take its `stubs` folder out of LD_LIBRARY_PATH",
            ),
            Self::ERROR_SYSTEM_DRIVER_MISMATCH => (
                "driver_mismatch",
                "libcuda and the kernel module are of different versions: reboot, or take `compat` folders out of LD_LIBRARY_PATH",
            ),
            Self::ERROR_DEVICE_UNAVAILABLE => (
                "gpu_taken",
                "Another process holds the GPU exclusively: wait for it, or run `sudo nvidia-smi -c DEFAULT`",
            ),
            Self::ERROR_OUT_OF_MEMORY => (
                "gpu_full",
                "The GPU's memory is full: `nvidia-smi` shows who holds it",
            ),
            _ => ("driver_failed", "Check `nvidia-smi` and `sudo dmesg`"),
        }
    }
}
