//! What a GPU can do at most, from NVIDIA's data sheets: at the boost clock, without sparsity, and on
//! tensor cores where they take the type. A GPU that is not here has no peak.

use gpuprof_model::Gpu;

use super::precision::Precision;

/// The name, the SMs, GB/s of memory, and TFLOP/s in FP64, FP32, TF32, FP16, BF16 and FP8. 0 is not known.
#[rustfmt::skip]
const GPUS: &[(&str, u32, f64, [f64; 6])] = &[
    ("V100-SXM2",       80,  900.0, [ 7.8, 15.7,   0.0, 125.0,   0.0,    0.0]),
    ("V100-PCIE",       80,  900.0, [ 7.0, 14.0,   0.0, 112.0,   0.0,    0.0]),
    ("T4",              40,  320.0, [ 0.0,  8.1,   0.0,  65.0,   0.0,    0.0]),
    ("A100-SXM4-40GB", 108, 1555.0, [19.5, 19.5, 156.0, 312.0, 312.0,    0.0]),
    ("A100-SXM4-80GB", 108, 2039.0, [19.5, 19.5, 156.0, 312.0, 312.0,    0.0]),
    ("A100-PCIE-40GB", 108, 1555.0, [19.5, 19.5, 156.0, 312.0, 312.0,    0.0]),
    ("A100 80GB PCIe", 108, 1935.0, [19.5, 19.5, 156.0, 312.0, 312.0,    0.0]),
    ("A10",             72,  600.0, [ 0.0, 31.2,  62.5, 125.0, 125.0,    0.0]),
    ("A40",             84,  696.0, [ 0.0, 37.4,  74.8, 149.7, 149.7,    0.0]),
    ("L4",              58,  300.0, [ 0.0, 30.3,  60.0, 121.0, 121.0,  242.0]),
    ("L40S",           142,  864.0, [ 0.0, 91.6, 183.0, 362.0, 362.0,  733.0]),
    ("H100 80GB HBM3", 132, 3350.0, [67.0, 67.0, 494.5, 989.5, 989.5, 1979.0]),
    ("H100 PCIe",      114, 2000.0, [51.0, 51.0, 378.0, 756.5, 756.5, 1513.0]),
    ("H100 NVL",       132, 3900.0, [60.0, 60.0, 417.5, 835.5, 835.5, 1670.5]),
    ("H200",           132, 4800.0, [67.0, 67.0, 494.5, 989.5, 989.5, 1979.0]),
    ("H200 NVL",       132, 4800.0, [60.0, 60.0, 417.5, 835.5, 835.5, 1670.5]),
    ("GH200 480GB",    132, 4000.0, [67.0, 67.0, 494.5, 989.5, 989.5, 1979.0]),
    ("B200",           148, 7700.0, [37.0, 75.0, 1100.0, 2250.0, 2250.0, 4500.0]),
];

/// A part of a GPU, as MIG makes, has fewer SMs.
fn row(gpu: &Gpu) -> Option<&'static (&'static str, u32, f64, [f64; 6])> {
    let device = &gpu.device;
    let name = device
        .name
        .trim_start_matches("NVIDIA ")
        .trim_start_matches("Tesla ");
    let is_named = |own: &str| {
        name.strip_prefix(own)
            .is_some_and(|rest| ["", "-16GB", "-32GB"].contains(&rest))
    };
    GPUS.iter()
        .find(|row| is_named(row.0) && row.1 == device.sm_count)
}

pub fn is_known(gpu: &Gpu) -> bool {
    row(gpu).is_some()
}

pub fn flops_per_s(gpu: &Gpu, precision: Precision) -> Option<f64> {
    Some(row(gpu)?.3[precision as usize] * 1e12).filter(|&peak| peak > 0.0)
}

/// The driver's own figure, which a trace lacks.
pub fn bytes_per_s(gpu: &Gpu) -> Option<f64> {
    match gpu.device.memory_bandwidth_kb_per_s {
        0 => Some(row(gpu)?.2 * 1e9).filter(|&peak| peak > 0.0),
        known => Some(known as f64 * 1e3),
    }
}
