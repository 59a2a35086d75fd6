//! Which library a kernel comes from, told from its name. It decides advice only, never a figure.

use crate::kernel::Kernel;
use crate::maker::Maker;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    PyTorch,
    /// It writes the kernel from the caller's operations.
    TorchCompile,
    Jax,
    CuPy,
    /// Matrix products, convolutions and attention.
    Products,
    /// CUB and Thrust.
    Primitives,
    Other,
}

/// How their kernels' demangled names begin.
const BEGINNINGS: [(Library, &str); 5] = [
    (Library::PyTorch, "at:: at_cuda_detail:: c10:: c10d::"),
    (Library::CuPy, "cupy_ cupyx_"),
    (
        Library::Products,
        "nvjet_ cublas cudnn cutlass:: cutlass_ cutlass3x_ xmma_ volta_ turing_ ampere_ gemv2 gemvx:: gemvNSP \
         internal::gemvx splitKreduce_ pytorch_flash:: fmha_cutlass implicit_convolve_",
    ),
    (Library::Primitives, "cub:: thrust::"),
    (
        Library::Other,
        "nccl nvshmem cusparse cusolver curand cufft regular_fft< vector_fft< Eigen:: tensorflow:: onnxruntime::",
    ),
];

impl Library {
    fn of(demangled: &str) -> Option<Self> {
        // Some return types are spelt `std::enable_if<…>::type`.
        let name = demangled.strip_prefix("void ").unwrap_or(demangled);
        let name = match name.starts_with("std::enable_if<") {
            true => name.split_once("::type ").map_or(name, |(_, name)| name),
            false => name,
        };
        let begins = |starts: &str| starts.split(' ').any(|start| name.starts_with(start));
        let named = BEGINNINGS.iter().find(|(_, starts)| begins(starts));
        let is_product = name.starts_with("sm") && name.contains("_xmma_");
        named
            .map(|&(library, _)| library)
            .or(is_product.then_some(Self::Products))
    }
}

impl Kernel {
    pub fn library(&self) -> Option<Library> {
        match self.maker() {
            Maker::Jax => Some(Library::Jax),
            Maker::TorchCompile => Some(Library::TorchCompile),
            Maker::Numba => None,
            Maker::Other => Library::of(&self.demangled),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Library::{self, *};

    #[test]
    fn a_name_tells_its_library() {
        for (name, library) in [
            ("void at::native::reduce_kernel<512, 1>(int)", Some(PyTorch)),
            ("nvjet_sm90_tst_96x64_64x10_1x2_h_bz_TNN", Some(Products)),
            ("sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n", Some(Products)),
            (
                "std::enable_if<true, void>::type internal::gemvx::kernel<int>(int)",
                Some(Products),
            ),
            (
                "void cub::CUB_200802_SM_900::DeviceScanKernel<int>(int)",
                Some(Primitives),
            ),
            ("cupy_fill", Some(CuPy)),
            ("my_gemm(at::Half const*, thrust::complex<float>*)", None),
            ("smooth", None),
        ] {
            assert_eq!(Library::of(name), library, "{name}");
        }
    }
}
