//! Whose code a device source file is, told from its path. It decides which line leads, never a figure.

use crate::kernel::{Line, Place};

/// Ordered by how much a line there tells the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    User,
    /// CUB, Thrust, CUTLASS, or a Python package's.
    Library,
    /// Intrinsics, number types and the standard library.
    Toolkit,
}

/// How the toolkit's own headers begin, wherever they are installed. NVRTC gives them no folder.
const TOOLKIT_FILES: &str = "sm_20_ sm_30_ sm_32_ sm_35_ sm_60_ sm_61_ sm_70_ sm_80_ sm_90_ sm_100_ \
    cuda_fp16. cuda_bf16. cuda_fp8. cuda_fp6. cuda_fp4. cuda_pipeline cuda_awbarrier cooperative_groups. \
    device_functions. device_atomic_functions. device_double_functions. math_functions. vector_functions. \
    texture_indirect_functions. surface_indirect_functions. cuComplex. curand_kernel. curand_uniform. \
    curand_normal curand_philox __nv_nvrtc_ __clang_cuda_";
const TEMPLATE_LIBRARIES: [&str; 4] = ["cub", "thrust", "cutlass", "cute"];
/// The folders that hold theirs, installed or in a checkout.
const TEMPLATE_ROOTS: [&str; 4] = ["include", "cccl", "cub", "thrust"];
const PACKAGES: [&str; 9] = [
    "triton",
    "torch",
    "numba",
    "numba_cuda",
    "cupy",
    "warp",
    "jax",
    "nvidia",
    "nvidia_cutlass_dsl",
];

impl Origin {
    pub fn of(path: &str) -> Self {
        let parts: Vec<&str> = path
            .split(['/', '\\'])
            .filter(|&part| part != ".")
            .collect();
        let Some((name, folders)) = parts.split_last() else {
            return Self::User;
        };
        let any_pair = |test: &dyn Fn(&str, &str) -> bool| {
            folders.windows(2).any(|pair| test(pair[0], pair[1]))
        };
        let is_packaged =
            any_pair(&|outer, inner| outer.ends_with("-packages") && PACKAGES.contains(&inner));
        // A checkout of a library also holds examples, which people edit.
        if [".cu", ".cpp", ".cc", ".c", ".py"]
            .iter()
            .any(|end| name.ends_with(end))
        {
            return if is_packaged {
                Self::Library
            } else {
                Self::User
            };
        }
        // NVRTC names a header as it was included.
        let is_template = folders
            .first()
            .is_some_and(|first| TEMPLATE_LIBRARIES.contains(first))
            || any_pair(&|outer, inner| {
                TEMPLATE_ROOTS.contains(&outer) && TEMPLATE_LIBRARIES.contains(&inner)
            });
        let is_standard = any_pair(&|outer, inner| {
            outer == "cuda" && (inner == "std" || inner.starts_with("__"))
        });
        if is_template {
            Self::Library
        } else if is_standard
            || is_toolkit_folder(folders)
            || TOOLKIT_FILES
                .split(' ')
                .any(|start| name.starts_with(start))
        {
            Self::Toolkit
        } else if is_packaged {
            Self::Library
        } else {
            Self::User
        }
    }
}

fn is_toolkit_folder(folders: &[&str]) -> bool {
    (0..folders.len())
        .filter(|&at| folders[at] == "include")
        .any(|at| {
            match (&folders[..at], &folders[at + 1..]) {
                // The first is how nvcc finds its headers.
                ([.., "bin", ".."] | [.., "targets", _] | ["", "usr"], _) => true,
                (_, ["crt" | "c++" | "cccl" | "cooperative_groups" | "nv", ..]) => true,
                (["", "usr", "local", toolkit] | ["", "opt", toolkit], _) => {
                    toolkit.starts_with("cuda")
                }
                (outer, _) => outer.contains(&"NVIDIA GPU Computing Toolkit"),
            }
        })
}

impl Line {
    /// Innermost first.
    pub fn chain(&self) -> impl DoubleEndedIterator<Item = &Place> {
        std::iter::once(&self.place).chain(&self.inlined_at)
    }

    /// The innermost place in the user's own code, or failing that in a library's.
    pub fn own_place(&self) -> &Place {
        self.chain().nth(self.own_depth).unwrap_or(&self.place)
    }

    /// The outermost such place: in the kernel itself, or in the functor that a library's kernel calls.
    pub fn outermost(&self) -> &Place {
        self.chain()
            .nth(self.outermost_depth)
            .unwrap_or(&self.place)
    }

    /// With no samples yet. `chain` is innermost first.
    pub fn at(chain: &[Place], mut origin: impl FnMut(&Place) -> Origin) -> Option<Self> {
        let (place, inlined_at) = chain.split_first()?;
        let origins: Vec<Origin> = chain.iter().map(&mut origin).collect();
        let best = origins.iter().min()?;
        Some(Self {
            place: place.clone(),
            inlined_at: inlined_at.to_vec(),
            own_depth: origins.iter().position(|origin| origin == best)?,
            outermost_depth: origins.iter().rposition(|origin| origin == best)?,
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Origin::{self, *};

    #[test]
    fn a_path_tells_whose_code_it_is() {
        for (path, origin) in [
            (
                "/usr/local/cuda/bin/../targets/x86_64-linux/include/mma.h",
                Toolkit,
            ),
            ("/usr/local/cuda-12.4/include/crt/mma.hpp", Toolkit),
            ("/envs/ml/include/cuda_fp16.hpp", Toolkit),
            (
                r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v12.4\include\mma.h",
                Toolkit,
            ),
            (
                "/deps/cccl/libcudacxx/include/cuda/std/__functional/operations.h",
                Toolkit,
            ),
            ("/usr/include/c++/12/bits/stl_algobase.h", Toolkit),
            ("sm_32_intrinsics.hpp", Toolkit),
            (
                "/opt/sdk/bin/../include/cccl/cub/block/block_reduce.cuh",
                Library,
            ),
            ("/deps/cccl/thrust/thrust/functional.h", Library),
            (
                "/app/third_party/cutlass/include/cute/arch/copy_sm80.hpp",
                Library,
            ),
            ("cub/warp/warp_reduce.cuh", Library),
            (
                "/venv/lib/python3.12/site-packages/triton/language/standard.py",
                Library,
            ),
            (
                "/venv/lib/python3.12/site-packages/torch/include/c10/util/Half-inl.h",
                Library,
            ),
            (
                "/venv/lib/python3.12/site-packages/my_model/kernels.py",
                User,
            ),
            ("/home/ann/cutlass/examples/00_basic/gemm.cu", User),
            (
                "/home/ann/cutlass/examples/41_attention/kernel_forward.h",
                User,
            ),
            ("/home/ann/thrust/functors.cuh", User),
            ("/home/ann/app/cuda/include/tile.cuh", User),
            ("/home/ann/app/include/cuda/tile.cuh", User),
            ("default_program", User),
            ("", User),
        ] {
            assert_eq!(Origin::of(path), origin, "{path}");
        }
    }
}
