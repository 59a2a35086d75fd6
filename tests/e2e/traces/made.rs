//! Small traces in Kineto's layout. Times are microseconds.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::{Report, Sandbox};

pub const STEPS: u64 = 4;
pub const MAIN: u64 = 41;
pub const AUTOGRAD: u64 = 57;
pub const GEMM: &str = "ampere_sgemm_128x64_tn";
pub const NCCL: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long)";
const FIRST_US: u64 = 4_000_000_000_000;
const DEVICE: &str = r#""deviceProperties": [{"id": 0, "name": "NVIDIA A100-SXM4-80GB",
    "totalGlobalMem": 85051572224, "computeMajor": 8, "computeMinor": 0, "warpSize": 32, "numSms": 108,
    "maxThreadsPerMultiprocessor": 2048, "regsPerMultiprocessor": 65536,
    "sharedMemPerMultiprocessor": 167936}]"#;

#[derive(Clone)]
pub struct Trace {
    /// Fields beside the events.
    pub header: Vec<String>,
    pub events: Vec<String>,
    pub pid: u64,
    /// The thread of the host events that follow, and what their times count from.
    pub thread: u64,
    pub zero_us: u64,
    correlation: u64,
}

/// A start and a duration.
type Time = (u64, u64);

impl Trace {
    pub fn new() -> Self {
        let base = r#""baseTimeNanoseconds": 1700000000000000000"#;
        Self {
            header: [r#""schemaVersion": 1"#, DEVICE, base]
                .map(String::from)
                .into(),
            events: Vec::new(),
            pid: MAIN,
            thread: MAIN,
            zero_us: 0,
            correlation: 100,
        }
    }

    pub fn rank(rank: u64, of: u64) -> Self {
        let mut trace = Self::new();
        trace.pid += rank;
        let job = format!(r#"{{"backend": "nccl", "rank": {rank}, "world_size": {of}}}"#);
        trace.header.push(format!(r#""distributedInfo": {job}"#));
        trace
    }

    fn event(&mut self, category: &str, name: &str, lane: (u64, u64), time: Time, args: &str) {
        let ((pid, tid), start) = (lane, FIRST_US + self.zero_us + time.0);
        self.events.push(format!(
            r#"  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
    "ts": {start}.000, "dur": {}.000,
    "args": {{
      {args}
    }}
  }}"#,
            time.1
        ));
    }

    pub fn host(&mut self, category: &str, name: &str, time: Time, args: &str) {
        self.event(category, name, (self.pid, self.thread), time, args);
    }

    pub fn operator(&mut self, name: &str, time: Time, dims: Value) {
        let types = json!(vec!["float"; dims.as_array().unwrap().len()]);
        let args = format!(r#""Input type": {types}, "Input Dims": {dims}"#);
        self.host("cpu_op", name, time, &args);
    }

    /// The work that follows is this call's.
    pub fn call(&mut self, name: &str, time: Time) {
        self.correlation += 1;
        let args = format!(r#""correlation": {}"#, self.correlation);
        self.host("cuda_runtime", name, time, &args);
    }

    pub fn work(&mut self, category: &str, name: &str, stream: u64, time: Time, more: &str) {
        let correlation = self.correlation;
        let args =
            format!(r#""device": 0, "stream": {stream}, "correlation": {correlation}, {more}"#);
        self.event(category, name, (0, stream), time, &args);
    }

    pub fn kernel(&mut self, name: &str, stream: u64, time: Time) {
        let config = r#""registers per thread": 32, "shared memory": 0, "blocks per SM": 1.5, "grid": [162, 1, 1], "block": [128, 1, 1]"#;
        self.work("kernel", name, stream, time, config);
    }

    pub fn launch(&mut self, called_us: u64, name: &str, time: Time) {
        self.call("cudaLaunchKernel", (called_us, 10));
        self.kernel(name, 7, time);
    }

    /// Adds a step of 1 ms. Its five kernels take 840 µs, if `gemm_us` is 200, and 150 µs of the
    /// all-reduce's 250 are exposed.
    pub fn step(&mut self, number: u64, gemm_us: u64) {
        let mark = format!("ProfilerStep#{number}");
        self.host("user_annotation", &mark, (0, 990), "");
        self.host("python_function", "train.py(12): step", (5, 980), "");
        self.call("cudaMemcpyAsync", (10, 8));
        let copy = "Memcpy HtoD (Pageable -> Device)";
        self.work("gpu_memcpy", copy, 7, (20, 20), r#""bytes": 4096"#);
        self.host("python_function", "net.py(7): forward", (45, 100), "");
        self.operator("aten::addmm", (50, 40), json!([[16], [8, 64], [64, 16]]));
        self.launch(60, GEMM, (100, gemm_us));
        self.operator("aten::relu", (100, 30), json!([[8, 16]]));
        self.launch(110, "void clamp<float>(float*)", (300, 50));

        self.host("python_function", "train.py(30): learn", (190, 150), "");
        self.thread = AUTOGRAD;
        let engine = "autograd::engine::evaluate_function: AddmmBackward0";
        self.host("cpu_op", engine, (200, 135), r#""Fwd thread id": 1"#);
        self.operator("aten::mm", (210, 60), json!([[64, 8], [8, 16]]));
        self.launch(220, "ampere_sgemm_128x64_nt", (350, 300));
        let sizes = r#""Collective name": "allreduce", "In msg nelems": 1024, "Out msg nelems": 1024, "Group size": 2, "dtype": "Float", "Process Group Name": "0""#;
        self.host("cpu_op", "record_param_comms", (290, 40), sizes);
        self.call("cudaLaunchKernelExC", (300, 10));
        self.kernel(NCCL, 20, (550, 250));
        self.thread = MAIN;

        self.host("user_annotation", "Optimizer.step#SGD.step", (400, 80), "");
        self.operator("aten::add_", (410, 50), json!([[64, 16], [64, 16]]));
        self.launch(420, "add_scaled", (800, 40));
        self.call("cudaStreamSynchronize", (500, 345));
        self.zero_us += 1_000;
    }

    /// With [`STEPS`] steps, numbered from 10.
    pub fn trained(mut self) -> Self {
        (0..STEPS).for_each(|step| self.step(10 + step, 200));
        self
    }

    pub fn text(&self) -> String {
        let (header, events) = (self.header.join(",\n  "), self.events.join(",\n"));
        format!(
            "\n{{\n  {header},\n  \"traceEvents\": [\n{events}\n  ],\n  \"traceName\": \"run\"\n}}"
        )
    }
}

pub fn training() -> String {
    Trace::new().trained().text()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub fn save(sandbox: &Sandbox, name: &str, bytes: impl AsRef<[u8]>) {
    let path = sandbox.path(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

#[track_caller]
pub fn report_of(bytes: impl AsRef<[u8]>) -> Report {
    let sandbox = Sandbox::new();
    save(&sandbox, "trace.json", bytes);
    sandbox.report(&["trace.json"])
}

/// The one row with this value in a field.
#[track_caller]
pub fn row<'a>(report: &'a Report, list: &str, field: &str, value: &str) -> &'a Value {
    let rows: Vec<_> = (report.rows(list).iter())
        .filter(|row| row[field] == value)
        .collect();
    assert_eq!(rows.len(), 1, "{value} in {:#}", report.0[list]);
    rows[0]
}
