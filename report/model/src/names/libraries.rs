//! What is known of template libraries: which of their names only pass on the work of others.
//!
//! Each list is of patterns with spaces between them, and a `*` for any text.

/// Namespaces whose classes and functions are never the user's.
pub const NAMESPACES: &str = "std cuda thrust cub at_cuda_detail c10 Kokkos RAJA camp amrex alpaka \
    Eigen matx sycl cl nvexec stdexec mgpu cute __gnu_cxx";

/// Kernels that do nothing but call a functor, by a namespace that they are in.
pub const LAUNCHERS: [(&str, &str); 14] = [
    ("at", "*elementwise* reduce_kernel kernelPointwiseApply*"),
    (
        "*",
        "multi_tensor_apply_kernel elementwise_kernel_with_index",
    ),
    (
        "cub",
        "static_kernel dynamic_kernel for_each_kernel transform_kernel",
    ),
    ("thrust", "_kernel_agent*"),
    ("Kokkos", "cuda_parallel_launch_*"),
    ("RAJA", "*"),
    ("amrex", "launch_global"),
    ("mfem", "CuKernel*"),
    ("alpaka", "*Kernel"),
    ("Eigen", "EigenMetaKernel*"),
    ("matx", "matxOp*"),
    ("mgpu", "launch_box_cta_k"),
    ("sycl", "RoundedRangeKernel* __pf_kernel_wrapper"),
    ("oneflow", "ApplyPacked ApplyGeneric"),
];

/// CUTLASS's launchers, whose one argument is the kernel. cuDNN and others rename the namespace.
pub const CUTLASS: (&str, &str) = ("cutlass* *_cutlass", "Kernel Kernel2 device_kernel");

/// Classes around a CUTLASS kernel that compile it for some GPUs only.
pub const GUARDS: &str = "enable_sm*";

/// Outside [`NAMESPACES`], what holds a functor or calls one. These are PyTorch's.
pub const ADAPTERS: &str = "AUnaryFunctor BUnaryFunctor BinaryFunctor ReduceOp func_wrapper_t \
    gpu_kernel* gpu_index_kernel opmath_* *_and_transform distribution_*_kernel __nv_*";

/// What describes data or tuning, and so holds no operation, whatever its arguments are.
pub const DATA: &str = "Array array *OffsetCalculator LoadWith* StoreWith* *Metadata OpaqueType \
    TensorInfo policy_* Policy* Agent*Policy Device*Policy *TileState device_ptr pointer \
    normal_iterator __wrap_iter View complex pair TensorMap FunctorAnalysis __half* __nv_bfloat* \
    __nv_fp* dim3 adamMode_t";

/// Types of the language, and the vectors of them that end in a digit.
pub const SCALARS: &str = "void bool char short int long float double __int _Float uchar ushort \
    uint ulong longlong ulonglong true false decltype nullptr";

/// Within [`NAMESPACES`], what names an operation.
pub const OPERATIONS: &str = "plus minus multiplies divides modulus negate minimum maximum equal_to \
    less greater logical_* bit_* square *_functor __return_constant compute_sequence_value \
    ViewFill ViewCopy ViewValueFunctor ViewRemap scalar_* Tensor*ReductionOp";

/// The ways to launch one functor, each in a word.
pub const LAUNCHES: [(&str, &str); 7] = [
    ("vectorized_elementwise_kernel", "vectorized"),
    ("unrolled_elementwise_kernel", "unrolled"),
    ("elementwise_kernel", "strided"),
    ("gpu_kernel_impl_nocast", "nocast"),
    ("LoadWithCast", "cast"),
    ("cuda_parallel_launch_local_memory", "local"),
    ("cuda_parallel_launch_constant_memory", "constant"),
];

/// The types of elements, which tell more about a kernel than any other word of its name.
pub const ELEMENTS: &str = "float double long short bool complex Half BFloat16 Float8* __half \
    __nv_bfloat16 half_t bfloat16_t tfloat32_t Float16 Float32 Float64";

pub fn is_in(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| {
        match pattern
            .strip_prefix('*')
            .and_then(|rest| rest.strip_suffix('*'))
        {
            Some(middle) => name.contains(middle),
            None => pattern
                .split_once('*')
                .map_or(name == pattern, |(start, end)| {
                    name.strip_prefix(start)
                        .is_some_and(|rest| rest.ends_with(end))
                }),
        }
    })
}
