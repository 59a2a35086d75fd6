//! The arithmetic of a matrix product, which decides its peak. A trace gives its operands' type, and
//! the libraries write it into their kernels' names.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Fp64,
    Fp32,
    Tf32,
    Fp16,
    Bf16,
    Fp8,
}
use Precision::*;

/// The first that fits counts, since a name may also hold the type of the sums.
#[rustfmt::skip]
const IN_NAMES: &[(Precision, &[&str])] = &[
    (Fp8, &["e4m3", "e5m2", "nvjet_q"]),
    (Bf16, &["bf16", "bfp16", "bfloat16", "nvjet_t"]),
    (Fp16, &["f16", "fp16", "half", "hgemm", "_h884", "_h1688", "_h16816", "nvjet_h"]),
    (Tf32, &["tf32", "tensorop_s1688gemm_1", "tensorop_s1688gemm_2", "tensorop_s1688gemm_6"]),
    (Fp32, &["sgemm", "scudnn", "f32f32_f32f32"]),
    (Fp64, &["dgemm", "d884gemm", "f64f64"]),
];

impl Precision {
    pub fn name(self) -> &'static str {
        ["FP64", "FP32", "TF32", "FP16", "BF16", "FP8"][self as usize]
    }

    /// Of an operand's element, in bytes.
    pub fn width(self) -> f64 {
        [8.0, 4.0, 4.0, 2.0, 2.0, 1.0][self as usize]
    }

    /// A `float` may be multiplied as FP32 or as TF32, so its type does not tell.
    pub fn of_type(name: &str) -> Option<Self> {
        match name {
            "double" => Some(Fp64),
            "c10::Half" => Some(Fp16),
            "c10::BFloat16" => Some(Bf16),
            _ => name.starts_with("c10::Float8").then_some(Fp8),
        }
    }

    /// Helpers such as a split product's reduction name none. Those that do must agree.
    pub fn of_kernels(names: &[&str]) -> Option<Self> {
        let mut named = names.iter().filter_map(|name| Self::of_kernel(name));
        let first = named.next()?;
        named.all(|other| other == first).then_some(first)
    }

    fn of_kernel(name: &str) -> Option<Self> {
        let mut name = name.to_ascii_lowercase();
        // Newer releases of cuBLAS put the architecture first: nvjet_sm90_tst.
        if let Some((_, rest)) = name
            .strip_prefix("nvjet_sm")
            .and_then(|it| it.split_once('_'))
        {
            name = format!("nvjet_{rest}");
        }
        // cuDNN's kernel of that name takes any type.
        if name.contains("convolve_sgemm<") && !name.contains("convolve_sgemm<float") {
            return None;
        }
        let fits = |row: &&(_, &[&str])| row.1.iter().any(|part| name.contains(part));
        IN_NAMES.iter().find(fits).map(|row| row.0)
    }
}

/// In bytes, by the name that PyTorch gives the type.
pub fn width_of_type(name: &str) -> Option<f64> {
    match name {
        "long int" | "long" => Some(8.0),
        "float" | "int" => Some(4.0),
        "short int" | "short" => Some(2.0),
        "bool" | "unsigned char" | "signed char" => Some(1.0),
        _ => Precision::of_type(name).map(Precision::width),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_name_their_arithmetic() {
        for (name, expected) in [
            (
                "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64",
                Some(Bf16),
            ),
            (
                "sm80_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x16",
                Some(Tf32),
            ),
            (
                "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8",
                Some(Fp32),
            ),
            (
                "cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_128x128_32x3_nt_align4>",
                Some(Tf32),
            ),
            (
                "cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nt_align1>",
                Some(Fp32),
            ),
            (
                "ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f_tn",
                Some(Fp16),
            ),
            ("nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT", Some(Bf16)),
            ("nvjet_hsh_128x256_64x4_2x1_v_bz_coopA_NNN", Some(Fp16)),
            (
                "flash_fwd_kernel<Flash_fwd_kernel_traits<64, cutlass::bfloat16_t>>",
                Some(Bf16),
            ),
            ("splitKreduce_kernel<32, 16, int, float, float>", None),
            ("my_matmul", None),
        ] {
            assert_eq!(Precision::of_kernels(&[name]), expected, "{name}");
        }
        assert_eq!(Precision::of_kernels(&["volta_sgemm", "volta_hgemm"]), None);
    }
}
