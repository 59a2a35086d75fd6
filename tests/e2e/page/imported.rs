//! The page of a small trace in `torch.profiler`'s format.

use serde_json::{Value, json};

use super::recorded::HOSTILE;
use crate::harness::{Run, Sandbox};

pub fn make(sandbox: &Sandbox) {
    let events: Vec<Value> = (0..6).flat_map(step).collect();
    let gpu = json!({"id": 0, "name": "NVIDIA H100 80GB HBM3", "computeMajor": 9, "computeMinor": 0, "numSms": 132});
    let trace = json!({"schemaVersion": 1, "deviceProperties": [gpu], "traceEvents": events});
    std::fs::write(sandbox.path("imported.pt.json"), trace.to_string()).unwrap();
    for format in ["html", "json"] {
        let file = format!("imported.{format}");
        let arguments = ["report", "imported.pt.json", "-f", format, "-o", &file];
        sandbox.gpuprof(&arguments).succeeds();
    }
}

/// It takes 2 ms, and step 4 of 3 to 8 takes 6 ms. Times are in microseconds.
fn step(index: u64) -> Vec<Value> {
    let began = 1_000 + 2_000 * index + 4_000 * u64::from(index > 1);
    let on_host = |category: &str, name: &str, start: u64, length: u64, args: Value| json!({"ph": "X", "cat": category, "name": name, "pid": 7, "tid": 7, "ts": began + start, "dur": length, "args": args});
    let (mark, length) = (
        format!("ProfilerStep#{}", index + 3),
        if index == 1 { 6_000 } else { 2_000 },
    );
    let mut events = vec![on_host("user_annotation", &mark, 0, length, json!({}))];
    let operators = [
        (
            "aten::mm",
            json!([[4096, 4096], [4096, 4096]]),
            "sm90_xmma_gemm_bf16",
            400,
        ),
        (
            "aten::mm",
            json!([[4096, 1024], [1024, 4096]]),
            "sm90_xmma_gemm_bf16",
            100,
        ),
        (
            "aten::add",
            json!([[4096, 4096], [4096, 4096]]),
            "vectorized_elementwise_kernel",
            50,
        ),
        (HOSTILE, json!([[8], [8]]), HOSTILE, 20),
    ];
    for (position, (operator, sizes, kernel, length)) in (0..).zip(operators) {
        let (start, correlation) = (10 + 450 * position, 10 * index + position + 1);
        let shapes = json!({"Input Dims": sizes, "Input type": ["c10::BFloat16", "c10::BFloat16"]});
        let call = json!({"correlation": correlation});
        let launch = json!({"correlation": correlation, "device": 0, "stream": 7, "grid": [1024, 1, 1], "block": [256, 1, 1], "registers per thread": 32});
        events.extend([
            on_host("cpu_op", operator, start, 30, shapes),
            on_host("cuda_runtime", "cudaLaunchKernel", start + 10, 10, call),
            json!({"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7, "ts": began + start + 25, "dur": length, "args": launch}),
        ]);
    }
    events
}
